"""Trials by case and arm, and the two of them that best show a difference."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillgauge.findings.present import Grades
from skillgauge.findings.records import Counts
from skillgauge.findings.tracks import Track
from skillgauge.findings.trials import SIZES, graded, values
from skillgauge.kernel import TRIGGER
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.store.fact_records import (
    PASSED,
    UNGRADED,
    Aspect,
    CaseTrials,
    Change,
    Observation,
    Side,
    TrialFact,
)


class Dot(NamedTuple):
    """One trial's result for one check."""

    trial: int
    """0 if the trial is not in this store."""
    is_good: bool | None
    size: float | None
    is_overruled: bool
    """Whether a person's grade of that check differs from the judge's."""
    followed: Counts | None = None
    """For a task as a whole, its instructions that applied."""


class GridRow(NamedTuple):
    case: str
    check: str
    arms: Sequence[Sequence[Dot]]

    @property
    def dots(self) -> list[Dot]:
        return [dot for arm in self.arms for dot in arm]


class Grid(NamedTuple):
    sides: Sequence[Side]
    """The baseline, if there is one, and then the candidate."""
    rows: Sequence[GridRow]
    aspect: Aspect = ""
    is_pairwise: bool = False

    def row_of(self, trial: int) -> GridRow | None:
        return next((r for r in self.rows if any(d.trial == trial for d in r.dots)), None)

    def pair(self, chosen: int | None = None) -> list[int]:
        """A good trial and a bad one of one case, or as much of that as there is.

        The earliest are taken, so that more trials do not change the pair.
        """
        rows = [self.row_of(chosen)] if chosen else self.rows
        pairs = [self._pair_in(row, chosen) for row in rows if row]
        best = max(pairs, key=lambda p: (len(p), any(d.is_good is False for d in p)), default=[])
        return [dot.trial for dot in best]

    def _pair_in(self, row: GridRow, chosen: int | None) -> list[Dot]:
        old, new = row.arms[0], row.arms[-1]
        if self.is_pairwise:
            pairs = [[a, b] for a, b in zip(old, new, strict=False) if a.trial and b.trial]
            own = (p for p in pairs if chosen in (p[0].trial, p[1].trial))
            return next(own, None) or next((p for p in pairs if not p[1].is_good), [])
        old, new = ([dot for dot in arm if dot.trial] for arm in (old, new))
        if self.aspect in SIZES:
            good, bad = _middle(old), _middle(new)
            is_left = any(dot.trial == chosen for dot in old)
        else:
            good = [dot for dot in (*old, *new) if dot.is_good]
            bad = [dot for dot in (*new, *old) if dot.is_good is False]
            is_left = any(dot.trial == chosen for dot in good)
        if named := [dot for dot in row.dots if dot.trial == chosen]:
            good, bad = (named, bad) if is_left else (good, named)
        if not good and (better := [dot for dot in old if bad and _share(dot) > _share(bad[0])]):
            good = better
        elif not good and (worse := [dot for dot in new if bad and _share(dot) < _share(bad[0])]):
            good, bad = bad, worse
        return [*good[:1], *bad[:1]]


def _share(dot: Dot) -> float:
    return dot.followed.passed / dot.followed.trials if dot.followed else 0


def _middle(dots: Sequence[Dot]) -> list[Dot]:
    return sorted(dots, key=lambda dot: dot.size or 0)[len(dots) // 2 :][:1]


def grid_of(
    sides: Sequence[Side], checks: Mapping[str, str], grades: Grades, aspect: Aspect = ""
) -> Grid:
    """`checks` gives the check to show for each case. A case without a result is left out."""
    rows = (
        GridRow(case, check, [_dots(s.cases.get(case), check, aspect, grades) for s in sides])
        for case, check in checks.items()
    )
    return Grid(sides, [row for row in rows if row.dots], aspect)


def grid_of_check(seen: Observation, check: str, grades: Grades) -> Grid:
    sides = [*filter(None, (seen.baseline, seen.candidate))]
    return grid_of(sides, dict.fromkeys(seen.candidate.cases, check), grades)


def grid_of_proof(track: Track, grades: Grades) -> Grid:
    """The cases of a finding, each with the check that fell most, the worst first."""
    proof, seen = track.proof, track.observation

    def fall(change: Change) -> float:
        if proof.aspect in SIZES:
            return change.now / (change.before or 1)
        return change.before - change.now

    checks: dict[str, str] = {}
    for change in sorted(proof.changes, key=fall, reverse=True):
        checks.setdefault(change.case, change.check)
    grid = grid_of([track.baseline, seen.candidate], checks, grades, proof.aspect)
    return grid._replace(is_pairwise=seen.setting.pairwise)


def _dots(case: CaseTrials | None, check: str, aspect: Aspect, grades: Grades) -> list[Dot]:
    if case is None:
        return []
    dots: list[Dot] = []
    for trial in case.trials:
        people = grades.get(trial.id, {})
        own = graded(case, trial, people)
        is_overruled = any(check in (each, WHOLE_CASE) for each in overruled(case, trial, people))
        found = values([own], check, aspect)
        if aspect in SIZES:
            dots += (Dot(trial.id, None, size, False) for size in found)
        elif check == WHOLE_CASE and (met := [v for c, v in own.checks.items() if c != TRIGGER]):
            followed = Counts(sum(met), len(met)) if case.is_task else None
            dots.append(Dot(trial.id, own.passed, None, is_overruled, followed))
        elif found:
            dots.append(Dot(trial.id, bool(found[0]), None, is_overruled))
        elif check == WHOLE_CASE:
            dots.append(Dot(trial.id, own.passed, None, is_overruled))
    return dots


def overruled(case: CaseTrials, trial: TrialFact, people: Mapping[str, bool]) -> list[str]:
    """The checks of this trial on which a person differs from the judges."""
    return [
        check
        for check, result in zip(case.checks, trial.results, strict=True)
        if check in people and result != UNGRADED and people[check] != (result == PASSED)
    ]
