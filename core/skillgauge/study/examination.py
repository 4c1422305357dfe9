"""Writing down what one command observes of one skill."""

import time
from collections.abc import Mapping, Sequence
from secrets import token_hex

from attrs import evolve

from skillgauge.findings.present import InUse, shown
from skillgauge.findings.real_use import with_real_use
from skillgauge.findings.records import Standing
from skillgauge.findings.trials import passes
from skillgauge.kernel.cases import Case
from skillgauge.kernel.targets import Target
from skillgauge.replay.lane import Lane
from skillgauge.replay.results import Result, Results, tally
from skillgauge.replay.session import Session
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.store.fact_records import (
    FAILED,
    PASSED,
    UNGRADED,
    CaseTrials,
    Command,
    Fact,
    Observation,
    Setting,
    Side,
    TrialFact,
)
from skillgauge.store.facts import FiledFact
from skillgauge.study.comparison import Comparison
from skillgauge.study.pair import Pair
from skillgauge.study.real_use import SkillHistory
from skillgauge.study.standings import Standings
from skillgauge.study.subjects import Subject
from skillgauge.study.summaries import host_versions
from skillgauge.study.verdicts import verdict_of

_LONGEST_REASON = 300


class Examination:
    """Collects observations, files them as one fact, and then says how the skill stands."""

    def __init__(
        self,
        session: Session,
        subject: Subject,
        command: Command,
        model: Target,
        generator: Target | None = None,
    ) -> None:
        self._generator = generator
        self.subject = subject
        self._session, self._command, self.model = session, command, model
        self._store = session.context.store
        self._observations: list[Observation] = []
        self._filed: FiledFact | None = None

    @property
    def target(self) -> str:
        return served_target(self._session, self.model)

    def standing(self) -> Standing:
        standing = Standings(self._store).of_subject(self.subject, InUse(self.target))
        history = SkillHistory(self._session.context, self.subject.identity)
        return with_real_use(standing, history.real_use(), self.target)

    def measured(
        self,
        lane: Lane,
        results: Results,
        shown: Results | None = None,
        *,
        doubt: str | None = None,
        is_follow_up: bool = False,
    ) -> None:
        """Note one arm's trials. `shown` are those that its rate is made of, if not all."""
        observation = evolve(
            self.observation_of(lane, results, shown),
            obstacle="inconclusive" if doubt else None,
            note=doubt or "",
            is_follow_up=is_follow_up,
        )
        self._observations.append(observation)

    def observation_of(
        self, lane: Lane, results: Results, shown: Results | None = None
    ) -> Observation:
        return Observation(setting=setting_of(lane), candidate=self._side(lane, results, shown))

    def compared(self, pair: Pair, comparison: Comparison, *, left_untested: str = "") -> None:
        """Note a comparison. Call it at once, since its lanes may get more trials.

        `left_untested` says why a good result would not clear the skill.
        """
        observation = self._of_pair(pair, comparison)
        observation = evolve(observation, note=observation.note or left_untested)
        self._observations.append(observation)
        if (earlier := comparison.on_older_host) and not observation.obstacle:
            first = evolve(self._of_pair(pair, earlier), edit_only=None, model_only=None)
            self._observations.append(evolve(first, host_only=observation.baseline))

    @property
    def compared_pairwise(self) -> list[Side]:
        """The baselines that a judge has compared the skill with so far."""
        return [o.baseline for o in self._observations if o.setting.pairwise and o.baseline]

    def add(self, observation: Observation) -> None:
        self._observations.append(observation)

    def file(self, note: str = "") -> None:
        """`note` says why there was nothing to observe."""
        subject, session = self.subject, self._session
        if not (self._observations or self._command in ("check", "accept")):
            return
        used = {case.id for case in subject.suite}
        fact = Fact(
            at=time.time(),
            command=self._command,
            skill=token_hex(8),
            name=subject.name,
            version=subject.snapshot.fingerprint,
            asked=str(self.model),
            target=self.target,
            judges=tuple(map(str, session.judges)),
            sandbox=session.options.sandbox,
            generator=str(self._generator or ""),
            # The checks of a mined draft are private, and `forget` finds only those that were used.
            cases={
                name: shape if name in used or not shape.is_draft else evolve(shape, checks=())
                for name, shape in (subject.shapes or {}).items()
            },
            lists_every_case=subject.shapes is not None,
            instructions=tuple(evolve(each, origin="") for each in subject.instructions or ()),
            source=subject.source,
            suite=self._store.facts.keep_cases(subject.suite),
            is_partial=subject.is_partial,
            observations=tuple(self._observations),
            note="" if self._observations else note,
        )
        self._filed = Standings(self._store).add(subject.identity, fact)

    def note_shared_rises(self, rises: Mapping[str, float]) -> None:
        """Add how much most skills grew, which is known only once all are measured."""
        if self._filed and rises:
            number, _, fact = self._filed
            own = (evolve(o, shared_rises=rises) if o.baseline else o for o in fact.observations)
            if (amended := evolve(fact, observations=tuple(own))) != fact:
                self._store.facts.replace(number, amended)

    def _of_pair(self, pair: Pair, comparison: Comparison) -> Observation:
        verdict, reason = verdict_of(pair, comparison)
        obstacle = verdict if verdict in ("inconclusive", "drift", "unverified") else None
        sides = []
        for lane, trials, rated in zip(
            pair.lanes, comparison.trials, comparison.results, strict=True
        ):
            compared = {case: trials[case] for case in comparison.cases}
            sides.append(self._side(lane, trials if lane is pair.candidate else compared, rated))
        baseline, *mixed, candidate = sides
        return Observation(
            setting=setting_of(pair.candidate),
            baseline=baseline,
            candidate=candidate,
            edit_only=mixed[0] if mixed else None,
            model_only=mixed[1] if mixed else None,
            rule=comparison.rule,
            obstacle=obstacle,
            note=reason if obstacle else "",
        )

    def _side(self, lane: Lane, results: Results, rated: Results | None) -> Side:
        passed, graded = tally([each for own in (rated or results).values() for each in own])
        cases = (case for case in lane.cases if any(r.graded for r in results.get(case.id, ())))
        return Side(
            name=lane.arm.asset,
            version=lane.arm.snapshot.fingerprint if lane.arm.snapshot else "",
            asked=str(lane.arm.target),
            target=served_target(self._session, lane.arm.target),
            hosts=host_versions(results),
            passed=passed,
            failed=graded - passed,
            errors=lane.error_count,
            cases={case.id: self._case(lane, case, results[case.id]) for case in cases},
        )

    def _case(self, lane: Lane, case: Case, results: Sequence[Result]) -> CaseTrials:
        graded = [(each, each.graded) for each in results if each.graded]
        weights = {c.check: 1.0 for each, own in graded if not own.fails_all for c in each.checks}
        for _, own in graded:
            weights |= own.weights
        reasons = {
            check: " ".join(detail.split())[:_LONGEST_REASON]
            for each, own in graded
            for check in (*weights, WHOLE_CASE)
            if own.result(check) is False and (detail := each.detail(check))
        }
        blank = CaseTrials(
            input=shown(lane.inputs[case.id]),
            is_positive=case.should_trigger,
            is_task=any(own.is_task for _, own in graded),
            checks=tuple(weights),
            weights=tuple(weights.values()),
            pass_mark=case.pass_mark,
            reasons=reasons,
        )
        return evolve(blank, trials=tuple(self._trial(blank, case, each) for each, _ in graded))

    def _trial(self, blank: CaseTrials, case: Case, result: Result) -> TrialFact:
        graded = result.graded
        assert graded is not None
        checks, passed = dict(graded.checks), graded.passed
        people = (
            self._store.rulings.of_trial(result.trial) if case.rubric or case.instructions else {}
        )
        # What the judges said is kept, since a person may take a grade back.
        for score in (each for each in result.scores if each.dimension in people):
            checks.pop(score.dimension, None)
            if lead := 2 * sum(score.votes) - len(score.votes):
                checks[score.dimension] = lead > 0
        if checks != graded.checks:
            passed = passes(blank, checks)
        marks = {True: PASSED, False: FAILED, None: UNGRADED}
        return TrialFact(
            id=result.trial,
            at=result.ended_at,
            passed=passed,
            results="".join(marks[checks.get(check)] for check in blank.checks),
            tokens=graded.tokens,
            length=graded.length,
            fails_all=graded.fails_all,
        )


def served_target(session: Session, target: Target) -> str:
    """The runner and the model that answers for a target, as far as that is known."""
    connection = session.connection(target)
    served = connection.served or connection.last_served
    return f"{target.runner}:{served}" if served else str(target)


def setting_of(lane: Lane) -> Setting:
    arm = lane.arm
    return Setting(mode=arm.mode, choice_only=arm.choice_only, among_rivals=bool(arm.rivals))
