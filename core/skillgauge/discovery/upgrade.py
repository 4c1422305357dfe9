"""Keeping the results of store format 1, whose fingerprints counted fewer files."""

import json
import posixpath
from pathlib import Path

from skillgauge.discovery.assets import Asset
from skillgauge.discovery.fingerprint import Contents, is_staged
from skillgauge.discovery.listing import Listing
from skillgauge.kernel.assets import SKILL_FILE
from skillgauge.store import Store


def refile_results(asset: Asset, store: Store) -> None:
    """Move them to today's fingerprint, except trials that looked for a file that differs."""
    earlier = store.fingerprints.of_format_1.get(asset.name, set()) - {asset.fingerprint}
    if not earlier:
        return
    location = asset.location
    listing = Listing(location.folder, location.manifest, asset.manifest.links)
    if (old := Contents().fingerprint(listing.entries)) not in earlier:
        return
    differing = _differing(asset, store.snapshots.find(old))

    def still_holds(trial: int) -> bool:
        calls = store.trials.trace(trial).tool_calls or ()
        asked = json.dumps([call.input for call in calls], ensure_ascii=False)
        return not any(name in asked for name in differing)

    store.fingerprints.refile(asset.name, old, asset.fingerprint, still_holds)
    store.fingerprints.of_format_1[asset.name].discard(old)


def _differing(asset: Asset, snapshot: Path | None) -> set[str]:
    """The names of the files that those trials lacked, had otherwise, or should not have had."""
    then = (
        Listing(snapshot, snapshot / SKILL_FILE, (e.name for e in asset.entries))
        if snapshot
        else None
    )
    versions = (
        filter(is_staged, entries) for entries in (asset.entries, then.entries if then else ())
    )
    now, before = (
        {(e.name, Contents().fingerprint([e._replace(role="behaviour")])) for e in entries}
        for entries in versions
    )
    return {posixpath.basename(name) for name, _ in now ^ before}
