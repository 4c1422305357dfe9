"""The needs that a model found when it read a skill, beside those that patterns found."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from skillgauge.advice.blocking_needs import spelling
from skillgauge.discovery.assets import Asset
from skillgauge.discovery.lineage import Identity, stored_reading
from skillgauge.kernel import Need, NeedKind
from skillgauge.store import Store
from skillgauge.suites.quotes import find_quote, skill_texts

_KINDS: dict[str, NeedKind] = {
    "program": "program",
    "service": "program",
    "python-package": "python-package",
    "node-package": "node-package",
    "variable": "variable",
    "mcp-server": "mcp-server",
    "os": "os",
}


def with_read_needs(needs: Sequence[Need], asset: Asset, store: Store) -> list[Need]:
    """Whether a need is optional is for its author to say, then the model, then the patterns."""
    known = {_key(need): need for need in needs}
    added: dict[tuple[str, str], Need] = {}
    for read in _read(asset, store):
        own = known.get(_key(read), read)
        added[_key(read)] = own if own.declared else evolve(own, optional=read.optional)
    return [*(need for need in needs if _key(need) not in added), *added.values()]


def _read(asset: Asset, store: Store) -> Iterator[Need]:
    folder, version = asset.location.folder, store.fingerprints.filed_as(asset.fingerprint)
    reading = stored_reading(
        store, Identity(asset.name, folder, version, asset.manifest.description)
    )
    if reading and reading.needs:
        texts = skill_texts(folder)
        for need in reading.needs:
            if need.kind in _KINDS and (place := find_quote(need.quote, texts)):
                yield Need(_KINDS[need.kind], need.name, *place, optional=not need.is_essential)


def _key(need: Need) -> tuple[str, str]:
    return need.kind, spelling(need).casefold()
