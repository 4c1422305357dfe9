"""What was measured of one skill, and when."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from skillgauge.findings.present import Grades
from skillgauge.findings.records import Counts
from skillgauge.findings.trials import passed_and_failed, share_of
from skillgauge.store.fact_records import Fact, Observation, Side, TrialFact


class Result(NamedTuple):
    """One version on one model, as the last study that used these trials saw it."""

    at: float
    """When its first trial was taken. A study that reuses the trials does not move it."""
    trials: frozenset[int]
    side: Side
    observation: Observation
    counts: Counts
    share: float | None
    """The share of its checks that pass."""

    @property
    def is_of_tasks(self) -> bool:
        """Whether only instructions are checked. A trial then fails if it misses one of many."""
        return {each.is_task for each in self.side.cases.values() if each.is_positive} == {True}

    @property
    def id(self) -> int | None:
        return min(self.trials, default=None)

    @property
    def is_of_choice(self) -> bool:
        return self.observation.setting.choice_only

    @property
    def last_at(self) -> float:
        return max((each.at for each in trials_in(self.side)), default=self.at)

    @property
    def tokens(self) -> float | None:
        """What the middle task takes, with each case counting the same."""
        cases = (case.trials for case in self.side.cases.values() if case.is_positive)
        known = ([each.tokens for each in own if each.tokens] for own in cases)
        middles = [median(own) for own in known if own]
        return median(middles) if middles and not self.is_of_choice else None


def trials_in(side: Side) -> Iterator[TrialFact]:
    return (trial for case in side.cases.values() for trial in case.trials)


def results_of(facts: Sequence[Fact], grades: Grades) -> list[Result]:
    """The results in these facts, oldest first. Studies that share trials give one result."""
    found: list[Result] = []
    for fact in (each for each in facts if not each.is_partial):
        for seen in fact.observations:
            if seen.is_follow_up or seen.setting.pairwise:
                continue
            for side in filter(None, (seen.baseline, seen.candidate)):
                passed, failed = passed_and_failed(side, grades)
                if passed or failed or side.errors:
                    own = list(trials_in(side))
                    at = min((each.at for each in own), default=fact.at)
                    ids = frozenset(each.id for each in own if each.id)
                    counts, share = Counts(passed, passed + failed), share_of(side, grades)
                    _add(found, Result(at, ids, side, seen, counts, share))
    return sorted(found, key=lambda each: each.at)


def _add(found: list[Result], new: Result) -> None:
    def setup(each: Result) -> object:
        return each.side.target, each.side.version, each.is_of_choice

    for place, old in reversed([*enumerate(found)]):
        is_repeat = old.trials & new.trials or (not new.trials and old.counts == new.counts)
        if setup(old) == setup(new) and is_repeat:
            # A baseline has only the cases that were compared.
            kept = old if new.side is new.observation.baseline else new
            found[place] = kept._replace(at=min(old.at, new.at), trials=old.trials | new.trials)
            return
    rivals = list(trials_in(new.observation.candidate))
    are_new = not any(trial.id in each.trials for each in found for trial in rivals)
    if new.side is new.observation.baseline and are_new:
        # The arms of one study take turns, but the baseline is what came before.
        new = new._replace(at=min([new.at, *(each.at for each in rivals)]))
    found.append(new)


def newest_by_target(results: Sequence[Result]) -> dict[str, Result]:
    """For each target, its newest result that has a pass rate."""
    rated = (each for each in results if each.counts.trials and not each.is_of_choice)
    return {each.side.target: each for each in sorted(rated, key=lambda each: each.last_at)}


def present_result(results: Sequence[Result], version: str, target: str | None) -> Result | None:
    own = [each for each in results if each.side.version == version]
    return newest_by_target(own).get(target or "")
