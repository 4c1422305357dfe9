"""What an imported record must satisfy, so that it can harm neither the store nor the machine.

Each function raises `ValueError`, or the store's own error for a record that it cannot read.
"""

import json
import re
import time
from collections.abc import Iterable, Mapping
from math import inf
from pathlib import PureWindowsPath
from typing import Any

from attrs import frozen

from skillgauge.files.times import DAY
from skillgauge.kernel import File, Target
from skillgauge.stats.verdicts import Rule
from skillgauge.store.conclusions import (
    CheckRecord,
    record_of,
)
from skillgauge.store.fact_records import Fact
from skillgauge.store.lead_records import Settlement
from skillgauge.store.studies import StudyRecord

_SNAPSHOT_RECORD = ".skillgauge-snapshot.json"


@frozen
class TrialSetup:
    """The keys that are read back."""

    mode: str = ""
    asks: str = ""
    via: str = ""
    tools: tuple[str, ...] = ()
    sandbox: str = ""
    rivals: str = ""


def require_past(moment: float) -> None:
    """Refuse a date in the future, since that record would stay the latest for ever."""
    if moment > time.time() + DAY:
        raise ValueError("it is dated in the future")


def require_inside(path: Any) -> None:
    # By the rules of Windows, which also take a backslash or a drive as a way out.
    as_path = PureWindowsPath(path)
    if not as_path.parts or as_path.anchor or ".." in as_path.parts or "\0" in path:
        raise ValueError(f"the path {path!r} leads out of its folder")


def require_files(files: Iterable[File]) -> None:
    for file in files:
        require_inside(file.path)
        bytes(file.content)  # It is read from the store, which raises if it is missing.


def require_version(files: Mapping[str, bytes]) -> None:
    for name in files:
        require_inside(name)
        if re.sub(r"^(\.[/\\]+)+|[. ]+$", "", name.lower()) == _SNAPSHOT_RECORD:
            record = json.loads(files[name])
            for folder in (record["folder"], record.get("root") or "tree"):
                require_inside(folder)


def require_conclusion(study: StudyRecord) -> None:
    if study.is_finished and (record := record_of(study.kind)):
        found: object = study.conclusion(record)
        if isinstance(found, CheckRecord):
            Target.parse(found.target)


def require_settlement(settlement: Settlement) -> None:
    if not settlement.lead.changes:
        raise ValueError("its lead names no change")
    for moment in (settlement.at, settlement.lead.since, settlement.lead.through):
        require_past(moment if moment >= 0 else inf)


def require_fact(fact: Fact) -> None:
    """A fact is read by every later command, so it must not be able to fail there."""
    times = [fact.at]
    for observation in fact.observations:
        rule = observation.rule or Rule()
        is_sound = 1 <= rule.threshold_pp <= 100 and 0 < rule.ruled_out < 1 and rule.family < 1e9
        for side in observation.sides:
            Target.parse(side.asked)
            for case in side.cases.values():
                times += (trial.at for trial in case.trials)
                lengths = {len(case.weights), *(len(trial.results) for trial in case.trials)}
                sizes = [size or 0 for t in case.trials for size in (t.tokens, t.length)]
                is_sound &= lengths == {len(case.checks)}
                is_sound &= all(0 <= number < 1e18 for number in (*case.weights, *sizes))
        for proof in observation.reading.proofs if observation.reading else ():
            times += (proof.first_at, proof.last_at)
            is_sound &= bool(proof.changes and observation.baseline)
            is_sound &= all(
                0 <= each.before <= 1 and 0 <= each.now <= 1 and 0 <= each.weight <= 1
                and each.before_trials > 0 and each.now_trials > 0
                for each in proof.changes
            )  # fmt: skip
        if not is_sound:
            raise ValueError("its results do not fit together")
    Target.parse(fact.asked)
    for moment in times:
        require_past(moment if moment >= 0 else inf)
