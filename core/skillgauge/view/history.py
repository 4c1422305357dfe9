"""One skill over time: what each study measured, and how its versions differ."""

import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from attrs import astuple

from skillgauge.store.conclusions import (
    ACCEPTANCE,
    AUDITS,
    FIRST_BASELINE,
    ArmRecord,
    AuditRecord,
    RunRecord,
)
from skillgauge.study import Stored, StudyRecord

_SAMPLED_TRIALS = 10
_LARGEST_FILE = 500_000


class Measure(NamedTuple):
    """One arm of one study."""

    study: StudyRecord
    arm: str
    model: str
    fingerprint: str
    passed: int
    failed: int

    @property
    def rate(self) -> float:
        return self.passed / (self.passed + self.failed)

    @property
    def result(self) -> tuple[int, int]:
        return self.passed, self.failed

    def spend(self, stored: Stored) -> tuple[float | None, float | None]:
        """A task's tokens and cost: the mean of the first trial of each case, up to ten."""
        firsts = [own[0] for own in self.study.how.trials.get(self.arm, {}).values() if own]
        traces = [stored.trace(trial) for trial in firsts[:_SAMPLED_TRIALS]]
        tokens = [sum(astuple(t.usage)) if t.usage else None for t in traces]
        return _mean(tokens), _mean([trace.cost_usd for trace in traces])


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known and len(known) == len(values) else None


def measures(studies: Sequence[StudyRecord]) -> list[Measure]:
    """The measures in these studies, oldest first.

    A baseline adds nothing on an earlier model, nor does an identical rerun.
    """
    found: list[Measure] = []
    for study in (each for each in reversed(studies) if each.is_finished):
        for each in _of_study(study):
            same = [m for m in found if (m.model, m.fingerprint) == (each.model, each.fingerprint)]
            is_behind = any(m.model == each.model != found[-1].model for m in found)
            if not each.passed + each.failed or (each.arm == "baseline" and (same or is_behind)):
                continue
            if same and same[-1].result == each.result:
                found[found.index(same[-1])] = each
            else:
                found.append(each)
    return found


def _of_study(study: StudyRecord) -> Iterator[Measure]:
    def of(arm: str, summary: ArmRecord, version: str) -> Measure:
        model = summary.model or summary.target
        return Measure(study, arm, model, version, summary.passed, summary.failed)

    if study.kind in AUDITS:
        asset = study.conclusion(AuditRecord)
        yield of("baseline", asset.baseline, asset.old_fingerprint or study.fingerprint)
        yield of("candidate", asset.candidate, study.fingerprint)
    elif study.kind in ("run", ACCEPTANCE, FIRST_BASELINE) and study.how.model:
        found = study.conclusion(RunRecord) if study.kind == "run" else study.conclusion(ArmRecord)
        counts = found.passed, found.failed
        yield Measure(study, "candidate", study.how.model, study.fingerprint, *counts)


def version_diff(old: Path, new: Path) -> Iterator[tuple[str, list[str]]]:
    """Each file that differs, with the lines of its unified diff."""
    names = {p.relative_to(root) for root in (old, new) for p in root.rglob("*") if p.is_file()}
    for name in sorted(names):
        before, after = (p.read_bytes() if p.is_file() else b"" for p in (old / name, new / name))
        if before == after:
            continue
        if b"\0" in before + after or len(before + after) > _LARGEST_FILE:
            yield name.as_posix(), ["It differs, and is too large to show, or is not text."]
            continue
        was, now = (each.decode(errors="replace").splitlines() for each in (before, after))
        yield name.as_posix(), list(difflib.unified_diff(was, now, lineterm=""))[2:]
