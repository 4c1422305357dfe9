"""`--pairwise`: a judge compares the two arms' results, pair by pair, until the rule decides."""

from collections.abc import Sequence
from contextlib import suppress
from math import ceil
from typing import NamedTuple

from attrs import evolve

from skillgauge.findings.preferences import is_same_arm, pairs_in, preference_answer
from skillgauge.findings.present import shown
from skillgauge.findings.tracks import Track
from skillgauge.kernel import Case, NoAnswerError, Preference, count
from skillgauge.replay.plan import TYPICAL_OUTPUT
from skillgauge.replay.questions import JUDGING
from skillgauge.stats.preference import LIKELY_PAIRS, MOST_PAIRS, state_of
from skillgauge.stats.verdicts import too_many_errors
from skillgauge.store.fact_records import (
    FAILED,
    NOT_BEATEN,
    PASSED,
    CaseTrials,
    Observation,
    Proof,
    Side,
    TrialFact,
)
from skillgauge.study import Comparison, Lane, Pair, PlannedArm, Question, Result, Rule, Subject
from skillgauge.study.concurrent_questions import together
from skillgauge.study.examination import Examination

_ORDERS = 2
_IN_VAIN = 2
_LONGEST_REASON = 300


class _Judged(NamedTuple):
    case: str
    old: Result
    new: Result
    preference: Preference


def declared_cases(subject: Subject) -> list[Case]:
    """The cases that ask for the arms to be compared, with or without `--pairwise`."""
    return [case for case in subject.positives if any(not each.against for each in case.pairwise)]


def pairwise_comparison(
    examination: Examination, pair: Pair, findings: Sequence[tuple[Track, Proof]], *, is_asked: bool
) -> "PairwiseComparison | None":
    """None unless the user, a case or an open finding asks for one, and there is a judge."""
    subject, baseline = examination.subject, examination.observation_of(pair.baseline, {}).candidate
    finding = next(
        (
            (track, proof)
            for track, proof in findings
            if proof.kind == "preference" and track.target == examination.target
            if is_same_arm(track.baseline, baseline)
        ),
        None,
    )
    wanted = {case.id for case in (subject.positives if is_asked else declared_cases(subject))}
    wanted.update(change.case for change in (finding[1].changes if finding else ()))
    if not (cases := [case for case in pair.candidate.cases if case.id in wanted]):
        return None
    if not pair.candidate.grading.can_compare:
        warning = f"{subject.name}: its results are not compared pairwise without --judge."
        if warning not in pair.session.warnings:
            pair.session.warn(warning)
        return None
    return PairwiseComparison(examination, pair, cases, finding)


class PairwiseComparison:
    """The k-th trial of a case on one arm meets the k-th on the other, and no other."""

    def __init__(
        self,
        examination: Examination,
        pair: Pair,
        cases: Sequence[Case],
        finding: tuple[Track, Proof] | None,
    ) -> None:
        """With an open `finding`, it goes on until that is proven again or refuted."""
        self.pair, self.finding = pair, finding
        self._examination, self._session = examination, pair.session
        self._cases = cases
        self._lanes = (pair.baseline, pair.candidate)
        self._most_rounds = pair.session.options.repeats or ceil(MOST_PAIRS / len(cases))
        self._judged: list[_Judged] = []
        self._mishaps: list[str] = []

    @property
    def _rule(self) -> Rule:
        """With a finding, no looser than that of its proof, so that the same pairs say the same."""
        rule = self.pair.rule
        return evolve(
            rule, family=max(rule.family, self.finding[0].rule.family if self.finding else 1)
        )

    async def plan(self, own: Sequence[PlannedArm] = ()) -> list[PlannedArm]:
        """The pair's `own` rows, with as many trials as either comparison needs, and its judges."""
        for lane in self._lanes:
            await lane.load_stored()
        if await self._compare(takes_trials=False) and not self._mishaps:
            return list(own)
        session, cases = self._session, len(self._cases)
        worst = self._most_rounds
        likely = session.options.repeats or ceil(LIKELY_PAIRS / cases)
        share = cases / len(self.pair.candidate.cases)
        rows: list[PlannedArm] = []
        for lane in self.pair.lanes:
            is_used = lane in self._lanes
            most = (
                2 * worst if lane.arm.mode == "offered" and not session.options.repeats else worst
            )
            rows += await session.plan(lane, likely * share * is_used, most * is_used)
        rows = [
            evolve(
                first,
                likely_calls=max(first.likely_calls, second.likely_calls),
                worst_calls=max(first.worst_calls, second.worst_calls),
            )
            for first, second in zip(own or rows, rows, strict=True)
        ]
        unasked = max(likely * cases - len(self._judged), cases)
        for judge in session.judges:
            text = self._cases[0].prompt + 2 * TYPICAL_OUTPUT
            example = Question(asset=rows[0].asset, purpose=JUDGING, target=judge, prompt=text)
            row = session.questions.plan(example, _ORDERS * unasked, _ORDERS * (worst * cases + 1))
            rows.append(evolve(row, purpose="pairwise"))
        return rows

    async def measure(self, comparison: Comparison) -> tuple[Observation, Comparison]:
        """What the judge said, and the pair's own `comparison` with any trials that this added."""
        before = self._attempts()
        observation = await self.observe()
        if self._attempts() == before or any(lane.stopped for lane in self._lanes):
            return observation, comparison
        # Otherwise a rerun would be the first to look at them, and might have more to pay for.
        again = await self.pair.measure()
        return observation, evolve(again, on_older_host=comparison.on_older_host)

    def _attempts(self) -> int:
        return sum(lane.attempts(case.id) for lane in self._lanes for case in self._cases)

    async def observe(self) -> Observation:
        is_decided = await self._compare(takes_trials=True)
        observation = self._observation()
        pairs = pairs_in(observation)
        stop = next((lane.stopped for lane in self._lanes if lane.stopped), None)
        if too_many_errors(len(self._mishaps), len(pairs)):
            stop = stop or self._mishaps[-1]
        if not is_decided and (stop or not pairs):
            note = f"the pairwise comparison did not finish: {stop or 'no pair could be made'}"
            return evolve(observation, obstacle="inconclusive", note=note)
        if not is_decided and self.pair.baseline.is_closed:
            self._session.warn(
                f"{self._examination.subject.name}: its baseline can take no more trials, and "
                f"{count(len(pairs), 'pair')} cannot prove or rule out a preference."
            )
        return observation

    async def _compare(self, *, takes_trials: bool) -> bool:
        """Whether the pairs decide it, or are as many as are allowed."""
        self._judged, self._mishaps = [], []
        is_fixed = bool(self._session.options.repeats)
        for place in range(self._most_rounds):
            if takes_trials:
                await self._take(place)
            pairs = [(c, *found) for c in self._cases if (found := self._pair_at(c.id, place))]
            if not pairs:
                return False
            self._judged += filter(None, await together(self._judge(*each) for each in pairs))
            if too_many_errors(len(self._mishaps), max(len(self._judged), LIKELY_PAIRS)):
                return False
            if not is_fixed and self._is_decided():
                return True
        return not too_many_errors(len(self._mishaps), len(self._judged))

    def _is_decided(self) -> bool:
        observation = self._observation()
        state = state_of(pairs_in(observation), self._rule)
        if state == "quiet" and self.finding:
            return preference_answer(*self.finding, [observation]).state == "refuted"
        return state in ("proven", "quiet")

    async def _take(self, place: int) -> None:
        """Take the trials that this round's pairs lack."""
        while not self._session.options.repeats and (wanted := self._lacking(place)):
            before = self._attempts()
            await self._session.fill_cases(wanted)
            if self._attempts() == before:
                return

    def _lacking(self, place: int) -> dict[Lane, dict[str, int]]:
        wanted: dict[Lane, dict[str, int]] = {}
        for case in self._cases:
            short = [lane for lane in self._lanes if len(self._usable(lane, case.id)) <= place]
            # A case that mostly gives nothing to compare is not worth more trials.
            in_vain = (
                lane.attempts(case.id) - 2 * len(self._usable(lane, case.id)) for lane in short
            )
            if not any(lane.is_closed for lane in short) and max(in_vain, default=0) < _IN_VAIN:
                for lane in short:
                    wanted.setdefault(lane, {})[case.id] = lane.attempts(case.id) + 1
        return wanted

    def _usable(self, lane: Lane, case: str) -> list[Result]:
        """The trials in which the skill was at work. Whether it is chosen is tested apart."""
        repeats, name = self._session.options.repeats, lane.arm.snapshot and lane.arm.snapshot.name
        results = lane.results[case][-repeats:] if repeats else lane.results[case]
        return [r for r in results if not name or r.assets_used is None or name in r.assets_used]

    def _pair_at(self, case: str, place: int) -> tuple[Result, Result] | None:
        old, new = (self._usable(lane, case) for lane in self._lanes)
        with suppress(IndexError):
            return old[place], new[place]
        return None

    async def _judge(self, case: Case, old: Result, new: Result) -> _Judged | None:
        trace_of, grading = self._session.context.store.trials.trace, self.pair.candidate.grading
        try:
            found = await grading.preference(
                case, trace_of(old.trial), trace_of(new.trial), new.trial
            )
        except NoAnswerError as error:
            self._mishaps.append(str(error))
            return None
        return _Judged(case.id, old, new, found)

    def _observation(self) -> Observation:
        old, new = (self._examination.observation_of(lane, {}) for lane in self._lanes)
        return Observation(
            setting=evolve(new.setting, pairwise=True),
            baseline=self._side(old.candidate, is_baseline=True),
            candidate=self._side(new.candidate, is_baseline=False),
            rule=self._rule,
        )

    def _side(self, blank: Side, *, is_baseline: bool) -> Side:
        other = "second" if is_baseline else "first"
        cases: dict[str, CaseTrials] = {}
        hosts: set[str | None] = set()
        for case, old, new, preference in self._judged:
            result, is_beaten = old if is_baseline else new, preference.better == other
            hosts.add(result.host_version)
            own = cases.get(case) or CaseTrials(
                input=shown(self.pair.candidate.inputs[case]), checks=(NOT_BEATEN,), weights=(1.0,)
            )
            mark = FAILED if is_beaten else PASSED
            trial = TrialFact(result.trial, result.ended_at, not is_beaten, mark)
            reasons = (
                {NOT_BEATEN: preference.reason[:_LONGEST_REASON]} if is_beaten else own.reasons
            )
            cases[case] = evolve(own, trials=(*own.trials, trial), reasons=reasons)
        return evolve(blank, cases=cases, hosts=tuple(sorted(filter(None, hosts))))
