"""Planning a session: what each lane will cost, and the plan that the user has approved."""

from collections.abc import Iterable, Iterator, Sequence
from math import ceil
from statistics import fmean

from skillgauge.kernel.targets import Target
from skillgauge.replay.asking import Questions
from skillgauge.replay.calls import Calls
from skillgauge.replay.lane import Lane
from skillgauge.replay.pipelines import Phases
from skillgauge.replay.plan import TYPICAL_OUTPUT, Plan, PlannedArm
from skillgauge.replay.played_services import MOST_PLAYED, USUALLY_PLAYED
from skillgauge.replay.questions import JUDGING, Question, question_to_service, question_to_user


class Planner:
    def __init__(
        self,
        calls: Calls,
        questions: Questions,
        phases: Phases,
        judges: Sequence[Target],
        *,
        is_dry_run: bool,
    ) -> None:
        self._calls = calls
        self._questions = questions
        self._phases = phases
        self._judges = judges
        self._is_dry_run = is_dry_run
        self._planned: list[PlannedArm] = []
        self._is_planned_ahead = False
        self._controlled: set[Target] = set()

    @property
    def whole_plan(self) -> Plan:
        return self._calls.consent.plan(self._planned)

    async def rows(self, lane: Lane, likely_rounds: float, worst_rounds: int) -> list[PlannedArm]:
        own, unjudged = await lane.plan(likely_rounds, worst_rounds)
        pipeline = self._phases.pipeline(lane)
        rows = await pipeline.plan(likely_rounds, worst_rounds) if pipeline else [own]
        rows += (*self._user_rows(lane, own), *self._service_rows(lane, own))
        return [*rows, *self._judge_rows(lane, own, unjudged)]

    def approve(self, arms: Iterable[PlannedArm], *, ahead: bool) -> Plan:
        plan = self._calls.consent.approve(arms)
        if not self._is_planned_ahead:
            self._planned += plan.arms
            whole = self.whole_plan
            self._calls.expect(whole.likely_calls)
            if not self._is_dry_run:
                self._calls.context.emit(whole)
        self._is_planned_ahead |= ahead
        return plan

    def _user_rows(self, lane: Lane, own: PlannedArm) -> Iterator[PlannedArm]:
        users = [case.user for case in lane.cases if case.user and lane.requests[case.id].user]
        if users and (model := lane.arm.user_model):
            example = question_to_user(own.asset, model, users[0].brief + TYPICAL_OUTPUT)
            most = max(user.max_turns for user in users) * own.worst_calls
            usual = sum(user.max_turns for user in users) * own.likely_calls / len(lane.cases)
            yield self._questions.plan(example, ceil(usual), most)

    def _service_rows(self, lane: Lane, own: PlannedArm) -> Iterator[PlannedArm]:
        played = [case for case in lane.cases if lane.requests[case.id].play_service]
        if played and (model := lane.arm.user_model):
            example = question_to_service(own.asset, model, played[0].prompt + TYPICAL_OUTPUT)
            usual = USUALLY_PLAYED * own.likely_calls * len(played) / len(lane.cases)
            yield self._questions.plan(example, ceil(usual), MOST_PLAYED * own.worst_calls)

    def _judge_rows(self, lane: Lane, own: PlannedArm, unjudged: int) -> Iterator[PlannedArm]:
        if not lane.is_judged:
            return
        each = fmean(map(lane.grading.questions, lane.cases))
        likely = unjudged + ceil(each * own.likely_calls)
        worst = unjudged + ceil(each * own.worst_calls)
        case = max(lane.cases, key=lane.grading.questions)
        text = "".join((case.prompt, *case.rubric, TYPICAL_OUTPUT))
        for judge in self._judges:
            question = Question(asset=own.asset, purpose=JUDGING, target=judge, prompt=text)
            # If an alias has moved, every stored trial is judged again.
            moved = self._calls.connection(judge).served is None
            most = ceil(each * (own.stored + own.worst_calls)) if moved else worst
            if most and judge not in self._controlled:  # It may be asked two control questions.
                self._controlled.add(judge)
                most += 2
            yield self._questions.plan(question, likely, most)
