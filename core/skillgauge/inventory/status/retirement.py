"""Which baselines to deepen before their model retires. It reads only the store."""

import shlex
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from skillgauge.stats.rule import lasting_depth
from skillgauge.store import Store
from skillgauge.store.retirements import RetiringBaseline
from skillgauge.study import Rule

NOTICE_DAYS = 90


def retirement_warnings(store: Store) -> Iterator[str]:
    by_target: dict[str, list[RetiringBaseline]] = defaultdict(list)
    for baseline in store.retirements.baselines():
        by_target[baseline.target].append(baseline)
    for target, baselines in by_target.items():
        when = baselines[0].retires_at
        if when is not None and abs(when - time.time()) > NOTICE_DAYS * 24 * 3600:
            continue
        paths = {each.asset: _path(store, each.asset) for each in baselines}
        present = [each for each in baselines if paths[each.asset]]
        rule = Rule(family=len(present))
        needed = {each: lasting_depth(each.cases, rule) for each in present}
        if shallow := {each.asset: depth for each, depth in needed.items() if each.depth < depth}:
            day = "soon" if when is None else f"on {datetime.fromtimestamp(when, UTC):%Y-%m-%d}"
            flags = ["--model", target, "--repeats", str(max(shallow.values()))]
            words = ["baseline", "deepen", *(paths[name] for name in shallow), *flags]
            yield (
                f"{target} is due to retire {day}. These baselines have too few trials to outlive "
                f"it: {', '.join(shallow)}. With any other flags of their audits, "
                f"run: skillgauge {shlex.join(words)}"
            )


def _path(store: Store, asset: str) -> str:
    """The asset's folder at its last study, or nothing if that is gone."""
    studies = sorted(store.studies.of_asset(asset), key=lambda study: -study.id)
    path = next((study.how.path for study in studies if study.how.path), "")
    return path if path and Path(path).exists() else ""
