"""What one comparison proves: the rule, applied to its stored results and people's grades."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean

from attrs import evolve

from skillgauge.findings.causes import cause_of
from skillgauge.findings.present import Grades
from skillgauge.findings.trials import SIZES, Trials, graded_side, values
from skillgauge.kernel.cases import instruction_id
from skillgauge.kernel.trials import TRIGGER
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.stats.instructions import is_pooled
from skillgauge.stats.rule import decide
from skillgauge.stats.verdicts import CheckEvidence, Decision, Rule
from skillgauge.store.fact_records import (
    Aspect,
    Change,
    Kind,
    Observation,
    Proof,
    Reading,
    Side,
    TrialFact,
)


def read(observation: Observation, grades: Grades) -> Reading | None:
    """None unless the observation is a comparison."""
    if observation.reading or not observation.baseline:
        return observation.reading
    old, new = (graded_side(s, grades) for s in (observation.baseline, observation.candidate))
    cases = [case for case in new if new[case] and old.get(case)]
    if observation.obstacle or not (cases and observation.rule):
        return Reading(verdict=observation.obstacle or "unverified")
    decision = decide([old[c] for c in cases], [new[c] for c in cases], observation.rule)
    prover = _Prover(observation, old, new, cases)
    every = list(prover.proofs(decision))
    proofs = [each for each in every if not _is_explained(each, every, observation.rule)]
    is_open = decision.verdict == "watch" or (
        # People's grades may have raised a doubt that the trials were not taken to settle.
        decision.wanted is not None and any(t.id in grades for t in _trials(observation))
    )
    is_good = decision.on_checks in ("stable", "improved")
    caused = (evolve(each, cause=cause_of(observation, each, every, grades)) for each in proofs)
    return Reading(
        verdict="watch" if is_open and is_good else decision.on_checks,
        # What the host is not to blame for is left to the comparison on today's host.
        proofs=tuple(p for p in caused if p.cause == "host" or not observation.host_only),
        suspects=prover.suspects(decision),
    )


def _is_explained(proof: Proof, every: Sequence[Proof], rule: Rule) -> bool:
    """Whether a drop of a rate only repeats the checks that are named."""
    named = [change for each in every if each.is_of_one_check for change in each.changes]
    if not named or proof.is_of_one_check or proof.aspect in SIZES:
        return False

    def is_named(change: Change) -> bool:
        checks = {each.check for each in named if each.case == change.case}
        return bool(checks) and (change.check in checks or WHOLE_CASE in (change.check, *checks))

    rest = sum(c.weight * (c.before - c.now) for c in proof.changes if not is_named(c))
    return rest < rule.threshold / 2 * sum(change.weight for change in proof.changes)


def _trials(observation: Observation) -> Iterator[TrialFact]:
    return (t for side in observation.sides for case in side.cases.values() for t in case.trials)


class _Prover:
    def __init__(
        self,
        observation: Observation,
        old: Mapping[str, Trials],
        new: Mapping[str, Trials],
        cases: Sequence[str],
    ) -> None:
        self._candidate: Side = observation.candidate
        self._choice_only = observation.setting.choice_only
        self._old, self._new, self._cases = old, new, cases

    def proofs(self, decision: Decision) -> Iterator[Proof]:
        found: dict[tuple[str, str], list[CheckEvidence]] = {}
        for each in (*decision.broken_checks, *decision.fails_now):
            case = self._cases[each.case]
            is_one = is_pooled(each.check, of_task=self._candidate.cases[case].is_task)
            found.setdefault(("" if is_one else case, each.check), []).append(each)
        for (only_case, _), evidence in found.items():
            each, cases = evidence[0], [self._cases[one.case] for one in evidence]
            case = cases[0]
            is_choice = self._choice_only or each.check == TRIGGER
            kind: Kind = "choice" if is_choice else "check"
            kind = "instruction" if instruction_id(each.check) else kind
            own = [self._candidate.cases[name].reasons for name in cases]
            proof = self._proof(
                "fails_now" if each.state == "fails_now" else kind,
                self._direction(case) if is_choice else "",
                self._changes((name, each.check, 1.0) for name in cases),
            )
            said = (reasons.get(key) for key in (each.check, WHOLE_CASE) for reasons in own)
            reason = next(filter(None, said), "")
            yield evolve(proof, is_of_one_check=True, is_pooled=not only_case, reason=reason)
        if decision.dropped and self._choice_only:
            yield from self._choices(decision)
        elif decision.dropped:
            whole = [(case, WHOLE_CASE, 1.0) for case in self._cases]
            asked = self._every_check() if "checks" in decision.dropped else whole
            yield self._proof("rate", "", self._changes(asked))
        for growth in decision.grown:
            size: Aspect = "tokens" if growth.measure == "tokens" else "length"
            changes = self._changes(((case, WHOLE_CASE, 1.0) for case in self._cases), size)
            yield self._proof("tokens", size, changes)

    def suspects(self, decision: Decision) -> tuple[Change, ...]:
        own = (each for each in decision.suspect_checks if instruction_id(each.check))
        return tuple(self._changes((self._cases[each.case], each.check, 1.0) for each in own))

    def _choices(self, decision: Decision) -> Iterator[Proof]:
        every = self._changes((case, WHOLE_CASE, 1.0) for case in self._cases)
        ways: dict[Aspect, list[Change]] = {}
        for change in every:
            ways.setdefault(self._direction(change.case), []).append(change)
        names = {"too seldom": "chosen", "too often": "near_misses"}
        worst = max(ways, key=lambda way: fmean(c.before - c.now for c in ways[way]))
        for way in [way for way in ways if names[way] in decision.dropped] or [worst]:
            yield self._proof("choice", way, ways[way])

    def _direction(self, case: str) -> Aspect:
        return "too seldom" if self._candidate.cases[case].is_positive else "too often"

    def _every_check(self) -> Iterator[tuple[str, str, float]]:
        """Each check with its part of its case's weight."""
        for case in self._cases:
            weights = {c: w for trial in self._old[case] for c, w in trial.weights.items()}
            total = sum(weights.values())
            for check, weight in weights.items():
                yield case, check, weight / total if total else 1 / len(weights)
            if not weights:
                yield case, WHOLE_CASE, 1.0

    def _changes(self, asked: Iterable[tuple[str, str, float]], size: Aspect = "") -> list[Change]:
        changes = []
        for case, check, weight in asked:
            before, now = (values(arm[case], check, size) for arm in (self._old, self._new))
            if before and now:
                changes.append(
                    Change(
                        case=case,
                        check=check,
                        weight=weight,
                        before=fmean(before),
                        before_trials=len(before),
                        now=fmean(now),
                        now_trials=len(now),
                    )
                )
        return changes

    def _proof(self, kind: Kind, aspect: Aspect, changes: Sequence[Change]) -> Proof:
        cases = dict.fromkeys(change.case for change in changes)
        trials = [trial for case in cases for trial in self._candidate.cases[case].trials]
        return Proof(
            kind=kind,
            aspect=aspect,
            changes=tuple(changes),
            trials=tuple(trial.id for trial in trials if trial.id),
            first_at=min(trial.at for trial in trials),
            last_at=max(trial.at for trial in trials),
        )
