"""What each of a skill's facts showed at its time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillgauge.findings.present import Grades, Present
from skillgauge.findings.records import UNDECIDED, WORST_FIRST
from skillgauge.findings.tracking import Tracker
from skillgauge.findings.trials import share_of
from skillgauge.findings.wording import counts_of, suspicion
from skillgauge.stats.verdicts import FAILING_BELOW, Verdict
from skillgauge.store.fact_records import Change, Fact, Observation, Reading

RECORDED = "its baseline is recorded, and the next check compares with it"
NEVER_CHOSEN = (
    "it was not chosen for its tasks, so no instruction was tested: mend its description, or add "
    "--mode loaded"
)
_REASONS: dict[Verdict, str] = {
    "failing": "It passes under 20% of its checks.",
    "watch": "a drop is neither proven nor ruled out",
    "stable": "No check looks broken, and a large drop is unlikely.",
    "improved": "It passes more often than before.",
}


class Conclusion(NamedTuple):
    verdict: Verdict
    reason: str


AS_ACCEPTED = Conclusion("stable", "Nothing is worse, but for what you accepted.")
_MAY_BE_PREFERRED = Conclusion("watch", "the judge may prefer the baseline, which is not proven")
_CLOSED_SINCE = Conclusion("unverified", "its findings have closed since its last check")


class Step(NamedTuple):
    """A fact, with what it showed at its time."""

    fact: Fact
    on_answers: Conclusion | None
    on_choice: Conclusion | None
    is_good: bool
    open_ids: frozenset[str]
    suspects: tuple[Change, ...]
    """The instructions that look lost, in the first comparison that has any."""

    @property
    def observed(self) -> Observation | None:
        """The observation that gives the skill's pass rate."""
        own = (
            o
            for o in self.fact.observations
            if not (o.is_follow_up or o.setting.choice_only or o.setting.pairwise)
        )
        first = min(own, key=lambda each: each.obstacle is not None, default=None)
        return None if self.fact.is_partial else first


def steps_of(facts: Sequence[Fact], grades: Grades, tracker: Tracker) -> Iterator[Step]:
    accepted: set[tuple[str, str]] = set()
    for fact in facts:
        readings = tracker.add(fact)
        if fact.command == "accept" and not fact.is_partial:
            accepted.add((fact.version, fact.target))
        tracks = tracker.open_tracks(Present.at(fact))
        is_broken = any(each.target == fact.target and not each.is_shared for each in tracks)
        answers: list[Conclusion] = []
        choices: list[Conclusion] = []
        for observation, reading in zip(fact.observations, readings, strict=True):
            if not (found := _conclusion(fact, observation, reading, grades)):
                continue
            if found.verdict == "failing" and (fact.version, fact.target) in accepted:
                found = AS_ACCEPTED if reading else Conclusion("unverified", RECORDED)
            if reading and reading.proofs and found.verdict in ("degraded", "failing"):
                # The findings speak for themselves while they are open.
                found = _CLOSED_SINCE if is_broken else AS_ACCEPTED
            (choices if observation.setting.choice_only else answers).append(found)
        on_answers = _worst(answers)
        is_sound = on_answers is not None and on_answers.verdict not in ("failing", "inconclusive")
        ids = frozenset(track.id for track in tracks)
        suspects = next((each.suspects for each in readings if each and each.suspects), ())
        yield Step(fact, on_answers, _worst(choices), is_sound and not is_broken, ids, suspects)


def _conclusion(
    fact: Fact, observation: Observation, reading: Reading | None, grades: Grades
) -> Conclusion | None:
    if fact.is_partial or observation.is_follow_up or observation.host_only:
        return None
    if fact.command not in ("check", "accept") and not observation.baseline:
        return None
    if observation.setting.pairwise and reading and not reading.proofs:
        # To find no preference says nothing of the checks.
        return _MAY_BE_PREFERRED if reading.verdict == "watch" else None
    if observation.obstacle:
        return Conclusion(observation.obstacle, observation.note)
    if reading and observation.note and reading.verdict in ("stable", "improved"):
        return Conclusion("unverified", observation.note)
    if reading:
        usual = _REASONS.get(reading.verdict, "nothing was compared")
        return Conclusion(reading.verdict, _first_suspect(fact, reading) or usual)
    if observation.setting.choice_only:
        return None
    share = share_of(side := observation.candidate, grades)
    if share is None and any(case.is_task for case in side.cases.values()):
        return Conclusion("unverified", NEVER_CHOSEN)
    if (
        share is not None
        and max(share + 1e-9, side.passed / max(1, side.passed + side.failed)) < FAILING_BELOW
    ):
        return Conclusion("failing", _REASONS["failing"])
    return Conclusion("unverified", RECORDED)


def _first_suspect(fact: Fact, reading: Reading) -> str | None:
    for each in fact.instructions if reading.verdict == "watch" else ():
        if changes := [change for change in reading.suspects if change.check == each.check]:
            return suspicion(each.label, *counts_of(changes))
    return None


def _worst(found: Sequence[Conclusion]) -> Conclusion | None:
    """A baseline that could not be compared with takes nothing from one that could."""
    decided = [each for each in found if each.verdict not in UNDECIDED]
    return min(decided or found, key=lambda each: WORST_FIRST.index(each.verdict), default=None)
