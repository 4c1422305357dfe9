"""A session: studies ask for trials, and it finds them in the store or runs them."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from functools import partial
from math import ceil
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Self, TypeVar

from attrs import evolve

from skillgauge.kernel.cases import Case
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.kernel.errors import InputError, TargetError, TrialError
from skillgauge.kernel.pipelines import RunsPhases
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Mode, NextMessage
from skillgauge.replay.arms import Arm, digest
from skillgauge.replay.calls import Calls, StoppedError, SubstitutedError
from skillgauge.replay.checks import CommandChecks
from skillgauge.replay.connection import Connection
from skillgauge.replay.endings import TraceMasking
from skillgauge.replay.lane import Lane
from skillgauge.replay.options import Context, Notice, ReplayOptions, TrialEnded
from skillgauge.replay.pipelines import Phases, Pipeline
from skillgauge.replay.plan import TYPICAL_OUTPUT, Plan, PlannedArm, make_plan
from skillgauge.replay.questions import JUDGING, Question, Questions
from skillgauge.replay.results import grade_trial
from skillgauge.replay.reuse import Reuse
from skillgauge.replay.sandboxing import Sandboxing
from skillgauge.replay.simulated_users import PLAYING, ModelAsUser
from skillgauge.replay.targets import resolve
from skillgauge.replay.turn_taking import Sharing
from skillgauge.store.trials import StoredTrial
from skillgauge.suites.grading import Grading
from skillgauge.suites.masked_grades import MaskedGrades

T = TypeVar("T")


class _Job(NamedTuple):
    priority: int
    order: int
    lane: Lane
    case: Case
    repeats: int
    peers: Sequence[Lane]
    done: asyncio.Future[None]


class Session:
    """The trials of one command, which `Gauge.session` opens.

    Add lanes, have their plan approved, then `drive` the study. That can be done in several
    stages. They share connections, the budget and the user's consent, and a later stage's lanes
    count the trials of an earlier one.
    """

    def __init__(
        self, context: Context, options: ReplayOptions, *, is_reader: bool = False
    ) -> None:
        """With `is_reader`, the session is never driven, and has only its judges' stored
        verdicts."""
        self.context = context
        self.options = options
        self.warnings: list[str] = []
        self.lanes: list[Lane] = []
        self.judges = tuple(dict.fromkeys(map(self.target, options.judges)))
        playing = options.user_model or next(iter(options.judges), None)
        self.user_model = self.target(playing) if playing else None
        self._calls = Calls(context, options, self.warn, is_reader)
        self._checks = CommandChecks(context.store, self._calls.timeout)
        self.budget = self._calls.budget
        self.questions = Questions(self._calls)
        self._phases = Phases(self._calls)
        self._pipelines: dict[Lane, Pipeline] = {}
        self._consent = self._calls.consent
        # Later trials are this run's own, or another process's.
        self._last_trial_id_at_start = context.store.trials.latest_id()
        self._last_visible = self._last_trial_id_at_start
        self._sharing = Sharing(context.store.claims, self._catch_up)
        self._caught_up: set[str] = set()
        self._new_lanes: defaultdict[str, list[Lane]] = defaultdict(list)
        """The lanes of this stage, by asset."""
        self._priorities: dict[str, int] = {}
        self._queue: asyncio.PriorityQueue[_Job] = asyncio.PriorityQueue()
        self._order = itertools.count()
        self._planned: list[PlannedArm] = []
        self._is_planned_ahead = False
        self._controlled: set[Target] = set()
        try:
            for target in filter(None, (*self.judges, self.user_model)):
                self.connection(target)  # A mistyped one is refused before anything else is done.
        except BaseException:
            self._calls.close()
            raise

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self._calls.sessions.aclose()
        finally:
            self._calls.close()

    def target(self, text: str) -> Target:
        """`RUNNER:MODEL`, or the name of a `[targets.NAME]`, with any parameters."""
        return resolve(self.context.settings, text)

    def connection(self, target: Target) -> Connection:
        return self._calls.connection(target)

    @property
    def sandboxing(self) -> Sandboxing | None:
        """Raises `TargetError` if `--sandbox` was given and none works."""
        return self.try_sandbox() if self.options.sandbox else None

    def hide(self, paths: Sequence[Path]) -> None:
        """Keep every trial from reading these skills or suites where they lie."""
        self._calls.hide(paths)
        if sandboxing := self.sandboxing:
            sandboxing.hide(paths)

    def try_sandbox(self) -> Sandboxing:
        return self._calls.sandboxing

    @property
    def served(self) -> dict[str, str]:
        """The model that answers for each target."""
        return {str(c.target): c.bare(c.served) for c in self._calls.connections if c.served}

    @property
    def whole_plan(self) -> Plan:
        """The plan of all stages so far."""
        return make_plan(self._planned, holds_history=self._consent.holds_history)

    def grading(self, asset: str, *, choice_only: bool = False, name: str | None = None) -> Grading:
        """`name` is that of the version that is graded, if an edit has changed it."""
        panel = self.questions.panel(asset, self.judges)
        return Grading(
            self.context.kernel,
            name or asset,
            panel,
            choice_only=choice_only,
            run_command=self._checks.check,
            settings=self.context.plugin_settings,
            people=self.context.store.rulings.of_trial,
            masked_grades=MaskedGrades(self.context.store.checks),
        )

    def mode(self, *targets: Target, wanted: Mode | None = None) -> Mode:
        """One mode for all the arms that are compared; by default the first target's."""
        modes = {
            target.runner + target.variant: self.connection(target).modes for target in targets
        }
        wanted = wanted or self.options.mode
        for mode in [wanted] if wanted else self.connection(targets[0]).modes:
            if all(mode in own for own in modes.values()):
                return mode
        abilities = "; ".join(f"{name} has {', '.join(own)}" for name, own in modes.items())
        needed = f"the {wanted} mode" if wanted else "a mode that they share"
        raise InputError(f"This needs runners with {needed}, but {abilities}. Use another target.")

    def lane(self, arm: Arm, cases: Sequence[Case], reuse: Reuse | None = None) -> Lane:
        connection = self.connection(arm.target)
        connection.assets.add(arm.asset)
        connection.may_retire &= reuse == "any"
        arm = evolve(arm, allowed_tools=self.options.allowed_tools, user_model=self.user_model)
        if (sandboxing := self.sandboxing) and "sandbox" in connection.info.supports:
            arm = evolve(arm, isolation=sandboxing.isolation, policy=sandboxing.key)
        elif sandboxing and connection.info.tools != ():
            raise TargetError(f"{arm.target} cannot run in a sandbox. Leave out --sandbox.")
        elif arm.allowed_tools and not self.options.unconfined:
            given = self.context.settings.sandbox
            added = [sorted(each) for each in (given.read, given.variables, given.domains)]
            arm = evolve(arm, granted_access=digest(added)[:8] if any(added) else "")
        place = self._priorities.setdefault(arm.asset, len(self._priorities))
        lane = Lane(
            self.context,
            connection,
            arm,
            cases,
            self.grading(
                arm.asset,
                choice_only=arm.choice_only,
                name=arm.snapshot.name if arm.snapshot else None,
            ),
            reuse=reuse or ("none" if self.options.fresh else "recent"),
            last_trial_id_at_start=self._last_trial_id_at_start,
            last_visible=self._last_visible,
            # Under a budget, earlier assets go first, so a stop leaves verdicts and not fragments.
            # Otherwise the last asset's long chain of follow-ups would run alone at the end.
            priority=place if self.budget.is_bounded else 0,
            simulated_user=partial(self._simulated_user, arm.asset),
        )
        if isinstance(connection.runner, RunsPhases):
            self._pipelines[lane] = Pipeline(connection.runner, lane, self._phases)
        lane.restarts = self.options.fresh and reuse is None
        self.lanes.append(lane)
        self._new_lanes[arm.asset].append(lane)
        self._consent.holds_history |= any(PROVENANCE in case.extra for case in cases)
        return lane

    def _simulated_user(self, asset: str, case: Case) -> NextMessage | None:
        def ask(prompt: str, parse: Callable[[str], str | None]) -> Awaitable[str | None]:
            return self.questions.ask(self._question_to_user(asset, prompt), parse)

        return ModelAsUser(case.user, ask) if case.user and self.user_model else None

    def _question_to_user(self, asset: str, prompt: str) -> Question:
        assert self.user_model is not None
        # Never reused: trials that shared their user's answers would not be independent.
        return Question(
            asset=asset,
            purpose=PLAYING,
            target=self.user_model,
            prompt=prompt,
            reuse=False,
            within_trial=True,
        )

    def quote(self, question: Question, episodes: Iterable[str]) -> None:
        """Declare that this question quotes these episodes.

        Call it before `approve`. The question then needs the user's consent, and its answer is
        forgotten when one of the episodes is.

        It then needs the user's consent, and its answer is forgotten when one of them is.
        """
        self._consent.holds_history = True
        if self._calls.has_begun:
            self._consent.require(question.target)
        self.context.store.episodes.quoted_in(question.input, episodes)

    def warn(self, message: str) -> None:
        """Say it now, before money is spent, and again in the report."""
        self.warnings.append(message)
        self.context.emit(Notice(message))

    def say(self, message: str) -> None:
        self.context.emit(Notice(message, is_warning=False))

    async def plan(self, lane: Lane, likely_rounds: int, worst_rounds: int) -> list[PlannedArm]:
        """The lane's row of the plan (or its phases'), then one for each judge of its trials."""
        own, unjudged = await lane.plan(likely_rounds, worst_rounds)
        pipeline = self._pipelines.get(lane)
        rows = await pipeline.plan(likely_rounds, worst_rounds) if pipeline else [own]
        if users := [c.user for c in lane.cases if c.user and lane.requests[c.id].user]:
            example = self._question_to_user(own.asset, users[0].brief + TYPICAL_OUTPUT)
            most = max(user.max_turns for user in users) * own.worst_calls
            usual = sum(user.max_turns for user in users) * own.likely_calls / len(lane.cases)
            rows.append(self.questions.plan(example, ceil(usual), most))
        if not lane.is_judged:
            return rows
        each = fmean(map(lane.grading.questions, lane.cases))
        likely = unjudged + ceil(each * own.likely_calls)
        worst = unjudged + ceil(each * own.worst_calls)
        case = max(lane.cases, key=lane.grading.questions)
        text = "".join((case.prompt, *case.rubric, TYPICAL_OUTPUT))
        for judge in self.judges:
            question = Question(asset=own.asset, purpose=JUDGING, target=judge, prompt=text)
            # If an alias has moved, every stored trial is judged again.
            moved = self.connection(judge).served is None
            most = ceil(each * (own.stored + own.worst_calls)) if moved else worst
            if most and judge not in self._controlled:  # It may be asked two control questions.
                self._controlled.add(judge)
                most += 2
            rows.append(self.questions.plan(question, likely, most))
        return rows

    def approve(self, arms: Iterable[PlannedArm], *, ahead: bool = False) -> Plan:
        """Raise unless the user agrees, or need not be asked.

        With `ahead`, the rows estimate all the stages to come, which then ask nothing more while
        they stay within them.
        """
        plan = self._consent.approve(arms)
        if not self._is_planned_ahead:
            self._planned += plan.arms
            self._calls.likely += plan.likely_calls
            if not self.options.dry_run:
                self.context.emit(self.whole_plan)
        self._is_planned_ahead |= ahead
        return plan

    async def drive(self, studies: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
        """Run one stage: the coroutines that call `fill` or ask questions. An error cancels all."""
        for lane in (lane for lanes in self._new_lanes.values() for lane in lanes):
            if lane.waits_to_grade:
                lane.unload()  # While planning, only stored results were at hand.
        jobs = self._calls.begin()
        if sandboxing := self.sandboxing:
            self._checks.begin(sandboxing, jobs)
        try:
            async with asyncio.TaskGroup() as group:
                self._consent.require()
                tasks = [group.create_task(self._sharing.study(each)) for each in studies]
                workers = [group.create_task(self._work()) for _ in range(jobs)]
                if tasks:
                    await asyncio.wait(tasks)
                for worker in workers:
                    worker.cancel()
        except BaseExceptionGroup as errors:
            first = errors.exceptions[0]
            raise first from first.__cause__
        finally:
            self._calls.end()
            self._queue = asyncio.PriorityQueue()
            self._new_lanes.clear()
            self._caught_up.clear()
        self._last_visible = self.context.store.trials.latest_id()
        return [task.result() for task in tasks]

    async def fill(self, lanes: Sequence[Lane], repeats: int) -> None:
        """Bring every case of every lane up to `repeats` trials, as far as that can be done."""
        await self.fill_cases({lane: dict.fromkeys(lane.results, repeats) for lane in lanes})

    async def fill_cases(self, wanted: Mapping[Lane, Mapping[str, int]]) -> None:
        """Like `fill`, with a number of trials for each case id.

        The lanes are to be compared, so when one stops, the others spend no more either.
        """
        if not self._calls.has_begun:
            raise RuntimeError("Trials can be taken only inside `conduct`, or `Session.drive`.")
        self._consent.require()
        lanes = list(wanted)
        if lanes:
            own = [*lanes, *self._new_lanes[asset := lanes[0].arm.asset]]
            await self._sharing.wait_for(asset, lambda: {str(lane.arm.target) for lane in own})
        await self._load(lanes)
        # Round by round, and arm beside arm, so that both meet the same conditions.
        missing = sorted(
            (depth, place, side)
            for side, lane in enumerate(lanes)
            for place, case in enumerate(lane.cases)
            if (repeats := wanted[lane].get(case.id, 0)) and lane.needs(case, repeats)
            for depth in range(lane.attempts(case.id), repeats)
        )
        loop = asyncio.get_running_loop()
        waiting = [loop.create_future() for _ in missing]
        for (_, place, side), done in zip(missing, waiting, strict=True):
            lane = lanes[side]
            case = lane.cases[place]
            repeats = wanted[lane][case.id]
            self._queue.put_nowait(
                _Job(lane.priority, next(self._order), lane, case, repeats, lanes, done)
            )
        for done in waiting:
            await done
        await self._load(lanes)

    async def _load(self, lanes: Iterable[Lane]) -> None:
        for lane in lanes:
            await lane.load_stored()
            lane.pin()
            lane.stopped = lane.stopped or lane.connection.wrong_family

    def _catch_up(self, asset: str) -> None:
        trials = self.context.store.trials
        if asset not in self._caught_up and trials.has_newer(asset, self._last_visible):
            for lane in self._new_lanes[asset]:
                connection = lane.connection
                just_now = trials.served_since(connection.target, self._last_trial_id_at_start)
                connection.served = connection.served or just_now
                lane.catch_up(trials.latest_id())
        self._caught_up.add(asset)

    async def _work(self) -> None:
        while True:
            job = await self._queue.get()
            await self._take(job)
            if not job.done.cancelled():
                job.done.set_result(None)

    async def _take(self, job: _Job) -> None:
        lane, case, connection = job.lane, job.case, job.lane.connection
        while True:
            await lane.load_stored()
            lane.pin()
            if not lane.needs(case, job.repeats):
                return
            if not await connection.waited_for_first_trial():
                break
        stops = (p.stopped or p.connection.outage for p in job.peers)
        if refusal := next(filter(None, stops), None):
            lane.stopped = refusal
            return
        lane.running[case.id] += 1
        try:
            pipeline = self._pipelines.get(lane)
            ending = await (pipeline.trial(case) if pipeline else self._call(lane, case))
            if isinstance(ending, TrialError):
                self._ended(lane, case, None, str(ending), ending.kind)
            elif ending is not None:
                lane.add(case, result := await grade_trial(lane.grading, case, ending))
                self._ended(lane, case, result.passed)
        except StoppedError as stop:
            lane.stopped = str(stop)
            if isinstance(stop, SubstitutedError):
                self._ended(lane, case, None, str(stop), "substituted")
        finally:
            lane.running[case.id] -= 1

    async def _call(self, lane: Lane, case: Case) -> StoredTrial | TrialError | None:
        estimate = lane.estimate(case) if self.options.max_cost is not None else None
        key, case_input = lane.keys[case.id], lane.inputs[case.id]
        request = lane.requests[case.id]
        masking = TraceMasking(self._calls.masker, request, case)
        role = partial(lane.role, case)
        ending = await self._calls.pay(
            lane.connection, key, case_input, request, estimate, role=role, mask=masking
        )
        if masking.original and isinstance(ending, StoredTrial):
            await lane.grading.before_masking(case, masking.original, ending.trace, ending.id)
        return ending

    def _ended(
        self, lane: Lane, case: Case, passed: bool | None, error: str | None = None, kind: str = ""
    ) -> None:
        if error is not None:
            lane.errors[case.id].append(error)
            lane.error_kinds[kind] += 1
        self.context.emit(
            TrialEnded(
                asset=lane.arm.asset,
                case=case.id,
                target=str(lane.arm.target),
                passed=passed,
                error=error,
                calls=self.budget.calls,
            )
        )
