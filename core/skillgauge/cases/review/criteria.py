"""A judge's verdicts, for a person to agree or disagree with. They are read from the facts."""

import asyncio
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from skillgauge.findings.present import Grades, InUse, Present
from skillgauge.findings.standing import standing
from skillgauge.findings.tracking import Tracker
from skillgauge.findings.trials import graded_case, values
from skillgauge.kernel import Case, Score
from skillgauge.replay.grading import stored_grading
from skillgauge.stats.checks import looks_broken
from skillgauge.stats.rates import PassCount
from skillgauge.store.fact_records import FAILED, PASSED, Fact, Observation, Side
from skillgauge.store.facts import Place
from skillgauge.study import Stored
from skillgauge.suites.instruction_grading import needs_judge

STAKES = ("It could change the verdict.", "Its case is broken or suspect.", "The judges split.", "")


class JudgedCriterion(NamedTuple):
    """One criterion or instruction in one trial."""

    skill: str
    suite: str
    """The digest of the stored cases. A case's files cannot be read once its store has closed."""
    case: str
    check: str
    """The key of its scores and of people's grades."""
    words: str
    """What the judge was asked."""
    target: str
    version: str
    met: bool | None
    """What the judges said. None if they gave no verdict."""
    trial: int
    judges: tuple[str, ...]
    stake: int = len(STAKES) - 1
    """An index into `STAKES`."""

    @property
    def kind(self) -> tuple[object, ...]:
        """What like trials share: the case, the check, the arm and the judges' verdict."""
        return self.skill, self.case, self.check, self.target, self.version, bool(self.met)


class Waiting(NamedTuple):
    """The judges' verdicts that no person has graded, the most important first."""

    every: Sequence[JudgedCriterion]
    by_kind: Mapping[object, Sequence[JudgedCriterion]]
    deciding: int
    """How many could change a verdict."""


class GradingQueue:
    """Keeps each skill's part of the queue until that skill's facts or grades change."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._parts: dict[Place, _Part] = {}
        self._last: tuple[object, Waiting] | None = None

    def waiting(self, stored: Stored) -> Waiting:
        store = stored.context.store
        with self._lock:
            state = store.facts.revision(), store.trials.count()
            if self._last is None or self._last[0] != state:
                self._last = state, self._read(stored)
            return self._last[1]

    def _read(self, stored: Stored) -> Waiting:
        store = stored.context.store
        signatures, grades = store.facts.signatures(), store.rulings.all()
        parts, self._parts = self._parts, {}
        for place, signature in signatures.items():
            part = parts.get(place)
            if not part or part.inputs != (signature, _among(grades, part.trials)):
                part = _part(stored, place, signature, grades)
            self._parts[place] = part
        kept = store.trials.every_id()
        # Copies of a skill share their trials.
        once = {(e.trial, e.check): e for part in self._parts.values() for e in part.waiting}
        every = [each for each in once.values() if each.trial in kept]
        every.sort(key=lambda each: (each.stake, each.met))
        by_kind: dict[object, list[JudgedCriterion]] = {}
        for each in every:
            by_kind.setdefault(each.kind, []).append(each)
        return Waiting(every, by_kind, sum(each.stake == 0 for each in every))


class _Part(NamedTuple):
    inputs: tuple[object, Grades]
    trials: set[int]
    waiting: list[JudgedCriterion]


def _among(grades: Grades, trials: set[int]) -> Grades:
    return {trial: grades[trial] for trial in trials & grades.keys()}


def _part(stored: Stored, place: Place, signature: object, grades: Grades) -> _Part:
    facts = [each.fact for each in stored.context.store.facts.of([place], place.name, ())]
    trials = {trial for fact in facts for trial in fact.trial_ids}
    found: dict[tuple[int, str], JudgedCriterion] = {}
    for fact in _deciding(facts, grades):
        stakes = _Stakes(stored, fact, grades)
        own = [
            each
            for each in _criteria(stored, place.name, fact)
            if each.met is not None and each.check not in grades.get(each.trial, ())
        ]
        for _, like in groupby(sorted(own, key=lambda each: each.kind), lambda each: each.kind):
            for each in stakes.of(list(like)):
                key = each.trial, each.check
                found[key] = min(found.get(key, each), each, key=lambda each: each.stake)
    return _Part((signature, _among(grades, trials)), trials, list(found.values()))


def _deciding(facts: Sequence[Fact], grades: Grades) -> list[Fact]:
    """The judged facts that count: the last, the last comparison, and those of open findings."""
    judged = [fact for fact in facts if fact.judges and any(_on_answers(fact))]
    if len(judged) < 2:
        return judged
    tracker = Tracker(grades)
    for fact in facts:
        tracker.add(fact)
    compared = [fact for fact in judged if any(each.baseline for each in _on_answers(fact))]
    proving = [track.fact for track in tracker.open_tracks(Present.at(facts[-1]))]
    wanted = {fact.at for fact in (judged[-1], *compared[-1:], *proving)}
    return [fact for fact in reversed(judged) if fact.at in wanted]


def _on_answers(fact: Fact) -> Iterator[Observation]:
    return (o for o in fact.observations if not (o.setting.choice_only or o.setting.pairwise))


def _criteria(stored: Stored, name: str, fact: Fact) -> Iterator[JudgedCriterion]:
    cases = {case.id: case for case in stored.context.store.facts.kept_cases(fact.suite)}
    sides = (side for each in _on_answers(fact) for side in each.sides)
    found = {
        (each.trial, each.check): each
        for side in sides
        for case in side.cases
        if case in cases
        for each in _of_case(name, fact, side, cases[case])
    }
    return iter(found.values())


def _of_case(name: str, fact: Fact, side: Side, case: Case) -> Iterator[JudgedCriterion]:
    own = side.cases[case.id]
    always = {each: each for each in case.rubric}
    always |= {each.check: each.requirement for each in case.instructions if needs_judge(each, ())}
    # A judge must confirm the failure of an assertion that a model wrote.
    on_failure = {each.check: each.requirement for each in case.instructions if each.by_model}
    for trial in (each for each in own.trials if each.id and not each.fails_all):
        for check, result in zip(own.checks, trial.results, strict=True):
            if words := always.get(check) or (on_failure.get(check) if result == FAILED else None):
                met = {PASSED: True, FAILED: False}.get(result)
                asked, arm = (fact.suite, case.id, check, words), (side.target, side.version)
                yield JudgedCriterion(name, *asked, *arm, met, trial.id, fact.judges)


class _Stakes:
    """What a grade decides in the comparisons of one fact."""

    def __init__(self, stored: Stored, fact: Fact, grades: Grades) -> None:
        self._stored, self._fact, self._grades = stored, fact, grades
        self._present_verdict = cache(lambda: self._verdict(grades))

    def of(self, like: Sequence[JudgedCriterion]) -> Iterator[JudgedCriterion]:
        """Like trials are weighed together: if the judge misread one, it may have misread all."""
        first = like[0]
        is_doubted = self._looks_worse(first.case, first.check)
        tips = (is_doubted or not first.met) and self._could_change(like)
        for each in like:
            is_split = len(each.judges) > 1 and not is_doubted and self._is_split(each)
            yield each._replace(stake=(tips, is_doubted, is_split, True).index(True))

    def _looks_worse(self, case: str, check: str) -> bool:
        for seen in _on_answers(self._fact):
            arms = [s.cases[case] for s in (seen.baseline, seen.candidate) if s and case in s.cases]
            results = [values(graded_case(arm, self._grades), check) for arm in arms]
            counts = [PassCount(round(sum(each)), len(each)) for each in results if each]
            if len(counts) == 2 and looks_broken(*counts):
                return True
        return False

    def _could_change(self, like: Sequence[JudgedCriterion]) -> bool:
        flipped = {
            each.trial: {**self._grades.get(each.trial, {}), each.check: not each.met}
            for each in like
        }
        return self._verdict({**self._grades, **flipped}) != self._present_verdict()

    def _verdict(self, grades: Grades) -> str:
        fact = self._fact
        return standing([fact], grades, Present.at(fact), InUse(fact.target)).verdict

    def _is_split(self, judged: JudgedCriterion) -> bool:
        score = score_of(self._stored, judged)
        return score is not None and len(set(score.votes)) > 1


def judged_criteria(stored: Stored, name: str) -> Iterator[JudgedCriterion]:
    """All that judges were ever asked of the skills of this name, the newest first."""
    seen = set()
    for filed in reversed(stored.context.store.facts.named([name])):
        for each in _criteria(stored, name, filed.fact) if filed.fact.judges else ():
            if (each.trial, each.check) not in seen:
                seen.add((each.trial, each.check))
                yield each


def case_of(stored: Stored, judged: JudgedCriterion) -> Case | None:
    """None if it was forgotten."""
    cases = stored.context.store.facts.kept_cases(judged.suite)
    return next((each for each in cases if each.id == judged.case), None)


def score_of(stored: Stored, judged: JudgedCriterion) -> Score | None:
    """The judges' votes and their reason, from their stored answers."""
    asset, case = stored.context.store.trials.asset_of(judged.trial), case_of(stored, judged)
    if asset is None or case is None:
        return None
    grading = stored_grading(stored.context, asset, judges=judged.judges)
    grade = asyncio.run(grading.grade(case, stored.trace(judged.trial), judged.trial))
    return next((each for each in grade.scores if each.dimension == judged.check), None)


def rule_on(
    stored: Stored, criteria: Sequence[JudgedCriterion], met: bool | None, note: str = ""
) -> None:
    """Store a person's grade of each of these, or of none. None takes it back."""
    store = stored.context.store
    votes = [{} if met is None else _votes(stored, each) for each in criteria]
    with store.transaction():
        for each, own in zip(criteria, votes, strict=True):
            if store.trials.asset_of(each.trial):  # It may have been forgotten meanwhile.
                store.rulings.set(each.trial, each.check, met, own, note)


def _votes(stored: Stored, judged: JudgedCriterion) -> Mapping[str, bool]:
    votes = score.votes if (score := score_of(stored, judged)) else ()
    # With a vote missing, it is not known whose the others are.
    return dict(zip(judged.judges, votes, strict=True)) if len(votes) == len(judged.judges) else {}
