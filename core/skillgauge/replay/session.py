"""A session: studies ask for trials, and it finds them in the store or runs them."""

from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from math import inf
from pathlib import Path
from typing import Any, Self, TypeVar

from attrs import evolve

from skillgauge.kernel.cases import Case
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.kernel.errors import InputError, TargetError
from skillgauge.kernel.mocks import MockReply, PlayService
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Mode, NextMessage
from skillgauge.replay.arms import Arm
from skillgauge.replay.asking import Questions
from skillgauge.replay.calls import Calls
from skillgauge.replay.checks import CommandChecks
from skillgauge.replay.connection import Connection
from skillgauge.replay.grading import Gradings
from skillgauge.replay.lane import Lane
from skillgauge.replay.options import Context, Notice, ReplayOptions
from skillgauge.replay.pipelines import Phases
from skillgauge.replay.plan import Plan, PlannedArm
from skillgauge.replay.planning import Planner
from skillgauge.replay.played_services import ModelAsService
from skillgauge.replay.questions import Question, question_to_service, question_to_user
from skillgauge.replay.reuse import Reuse
from skillgauge.replay.sandboxing import Sandboxing
from skillgauge.replay.scheduling import Scheduler
from skillgauge.replay.simulated_users import ModelAsUser
from skillgauge.replay.targets import resolve
from skillgauge.replay.usage_limit import LimitReached
from skillgauge.replay.work_queue import WorkQueue
from skillgauge.store.inputs import digest
from skillgauge.suites.grading import Grading

T = TypeVar("T")


class Session:
    """The trials of one command, which `Gauge.session` opens.

    Add lanes, have their plan approved, then `drive` the study. That can be done in several
    stages. They share connections, the budget and the user's consent, and a later stage's lanes
    count the trials of an earlier one.
    """

    def __init__(self, context: Context, options: ReplayOptions) -> None:
        self.context = context
        self.warnings: list[str] = []
        self._is_muted = False
        self._usual_mode: Mode | None = None
        self._calls = Calls(context, options, self.warn)
        self.budget = self._calls.budget
        self._queue = WorkQueue()
        self.questions = Questions(self._calls, self._queue)
        try:
            self._start(options)
        except BaseException:
            self._calls.close()
            raise

    def _start(self, options: ReplayOptions) -> None:
        self.options = options
        self.lanes: list[Lane] = []
        self.judges = tuple(dict.fromkeys(map(self.target, options.judges)))
        playing = options.user_model or next(iter(options.judges), None)
        self.user_model = self.target(playing) if playing else None
        self._checks = CommandChecks(self.context.store)
        self._gradings = Gradings(self.context, self.judges, self.questions, self._checks)
        self._phases = Phases(self._calls)
        self._planner = Planner(
            self._calls, self.questions, self._phases, self.judges, is_dry_run=options.dry_run
        )
        self._scheduler = Scheduler(self._calls, self._phases, self.questions, self._queue)
        # Later trials are this run's own, or another process's.
        self._last_trial_id_at_start = self._scheduler.last_visible
        for target in filter(None, (*self.judges, self.user_model)):
            self.connection(target)  # A mistyped one is refused before anything else is done.

    def start_over(self, *, judges: Sequence[str], mode: Mode | None, sandbox: bool) -> None:
        """Drop the lanes, the plan and the connections, and go on with these options.

        What was spent still counts against the budget, and the user's consent still holds.
        `mode` is used where neither the user nor a study asks for another.
        """
        self._calls.forget_connections()
        self._calls.consent.forget_history()
        self._start(evolve(self.options, judges=judges, sandbox=sandbox))
        self._usual_mode = mode

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        await self._calls.aclose(error)

    def target(self, text: str) -> Target:
        """`RUNNER:MODEL`, or the name of a `[targets.NAME]`, with any parameters."""
        return resolve(self.context.settings, text)

    def connection(self, target: Target) -> Connection:
        return self._calls.connection(target)

    @property
    def sandboxing(self) -> Sandboxing | None:
        """Raises `TargetError` if `--sandbox` was given and none works."""
        return self.try_sandbox() if self.options.sandbox else None

    def try_sandbox(self) -> Sandboxing:
        """Raises `TargetError` if no sandbox works."""
        self._calls.sandboxing.require()
        return self._calls.sandboxing

    def hide(self, paths: Sequence[Path]) -> None:
        """Keep every trial from reading these skills or suites where they lie."""
        self._calls.sandboxing.hide(paths)

    @property
    def served(self) -> dict[str, str]:
        """The model that answers for each target."""
        return {str(c.target): c.bare(c.served) for c in self._calls.connections if c.served}

    @property
    def limit_reached(self) -> LimitReached | None:
        """The subscription's limit that has kept a call from being made, if one has."""
        return self._calls.usage_limit.stop

    @property
    def whole_plan(self) -> Plan:
        """The plan of all stages so far."""
        return self._planner.whole_plan

    def grading(self, asset: str, *, choice_only: bool = False) -> Grading:
        """The asset's grading, which asks judges and runs commands while the session is driven."""
        return self._gradings.of(asset, choice_only=choice_only)

    def mode(self, *targets: Target, wanted: Mode | None = None) -> Mode:
        """One mode for all the arms that are compared; by default the first target's."""
        modes = {
            target.runner + target.variant: self.connection(target).modes for target in targets
        }
        wanted = wanted or self.options.mode or self._usual_mode
        for mode in [wanted] if wanted else self.connection(targets[0]).modes:
            if all(mode in own for own in modes.values()):
                return mode
        abilities = "; ".join(f"{name} has {', '.join(own)}" for name, own in modes.items())
        needed = f"the {wanted} mode" if wanted else "a mode that they share"
        raise InputError(f"This needs runners with {needed}, but {abilities}. Use another target.")

    def lane(self, arm: Arm, cases: Sequence[Case], reuse: Reuse | None = None) -> Lane:
        connection = self.connection(arm.target)
        name = arm.snapshot.name if arm.snapshot else None
        lane = Lane(
            self.context,
            connection,
            self._equipped(arm, connection),
            cases,
            self._gradings.of(arm.asset, choice_only=arm.choice_only, name=name),
            reuse=reuse or ("none" if self.options.fresh else "recent"),
            last_trial_id_at_start=self._last_trial_id_at_start,
            last_visible=self._scheduler.last_visible,
            restarts=self.options.fresh and reuse is None,
            simulated_user=partial(self._simulated_user, arm.asset),
            played_service=partial(self._played_service, arm.asset),
        )
        self._phases.add(lane)
        self._scheduler.add(lane)
        self.lanes.append(lane)
        if mined := [case for case in cases if PROVENANCE in case.extra]:
            self._calls.consent.note_history()
            if not (self.options.dry_run or self.context.store.is_read_only):
                # By this copy `history forget` finds their trials, whatever becomes of the cases.
                self.context.store.facts.keep_cases(mined)
        return lane

    def _equipped(self, arm: Arm, connection: Connection) -> Arm:
        """The arm with the tools, the user and the sandbox that the options give it."""
        arm = evolve(arm, allowed_tools=self.options.allowed_tools, user_model=self.user_model)
        if (sandboxing := self.sandboxing) and "sandbox" in connection.info.supports:
            arm = evolve(arm, isolation=sandboxing.isolation, policy=sandboxing.key)
        elif sandboxing and connection.info.tools != ():
            raise TargetError(f"{arm.target} cannot run in a sandbox. Leave out --sandbox.")
        elif arm.allowed_tools and not self.options.unconfined:
            given = self.context.settings.sandbox
            added = [sorted(each) for each in (given.read, given.variables, given.domains)]
            arm = evolve(arm, granted_access=digest(added)[:8] if any(added) else "")
        return arm

    def _simulated_user(self, asset: str, case: Case) -> NextMessage | None:
        if not case.user or (model := self.user_model) is None:
            return None

        def ask(prompt: str, parse: Callable[[str], str | None]) -> Awaitable[str | None]:
            return self.questions.ask(question_to_user(asset, model, prompt), parse)

        return ModelAsUser(case.user, ask)

    def _played_service(self, asset: str, case: Case) -> PlayService | None:
        is_open = any(
            not each.misses_are_errors or any(mock.brief for mock in each.mocks)
            for each in case.mocks
        )
        if not is_open or (model := self.user_model) is None:
            return None

        def ask(prompt: str, name: str, parse: Callable[[str], MockReply]) -> Awaitable[MockReply]:
            question = question_to_service(asset, model, prompt, name)
            if PROVENANCE in case.extra:
                self.quote(question, case.extra[PROVENANCE])
            return self.questions.ask(question, parse)

        return ModelAsService(case, ask)

    def quote(self, question: Question, episodes: Iterable[str]) -> None:
        """Declare that this question quotes these episodes.

        Call it before `approve`. The question then needs the user's consent, and its answer is
        forgotten when one of the episodes is.
        """
        self._calls.consent.note_history()
        if self._calls.has_begun:
            self._calls.consent.require(question.target)
        self.context.store.episodes.quoted_in(question.input, episodes)

    def warn(self, message: str) -> None:
        """Say it now, before money is spent, and again in the report."""
        self.warnings.append(message)
        if not self._is_muted:
            self.context.emit(Notice(message))

    def say(self, message: str) -> None:
        self.context.emit(Notice(message, is_warning=False))

    @contextmanager
    def muted(self) -> Iterator[None]:
        """Drop the warnings of a first look, since the study itself will give those that matter."""
        kept, self._is_muted = len(self.warnings), True
        try:
            yield
        finally:
            self._is_muted = False
            del self.warnings[kept:]

    async def plan(self, lane: Lane, likely_rounds: float, worst_rounds: int) -> list[PlannedArm]:
        """The lane's row of the plan (or its phases'), then one for each judge of its trials."""
        return await self._planner.rows(lane, likely_rounds, worst_rounds)

    def approve(self, arms: Iterable[PlannedArm], *, ahead: bool = False) -> Plan:
        """Raise unless the user agrees, or need not be asked.

        With `ahead`, the rows estimate all the stages to come, which then ask nothing more while
        they stay within them.
        """
        return self._planner.approve(arms, ahead=ahead)

    async def drive(self, studies: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
        """Run one stage: the coroutines that call `fill` or ask questions. An error cancels all.

        An earlier one's calls go first, and later ones take the jobs that it leaves free.
        """
        studies = list(studies)
        try:
            self._calls.consent.require()
            jobs = self._calls.begin()
            if sandboxing := self.sandboxing:
                self._checks.begin(
                    sandboxing, jobs, self._calls.timeout, self._calls.consent.under_way
                )
            return await self._scheduler.drive(studies, jobs, self._skills_paid_for)
        finally:
            self._calls.end()
            for study in studies:
                study.close()  # An error may have kept it from starting.

    def _skills_paid_for(self) -> float:
        """How many skills of the usual size the rest of the budget is likely to finish."""
        if not self.budget.is_bounded:
            return inf
        plan, left = self.whole_plan, self.budget.remainder(self.options)
        skills = len({arm.asset for arm in plan.arms if arm.likely_calls})
        limits = ((left.max_calls, plan.likely_calls), (left.max_cost, plan.likely_cost_usd))
        return min(
            (skills * most / need for most, need in limits if most is not None and need),
            default=inf,
        )

    async def fill(self, lanes: Sequence[Lane], repeats: int) -> None:
        """Bring every case of every lane up to `repeats` trials, as far as that can be done."""
        await self.fill_cases({lane: dict.fromkeys(lane.results, repeats) for lane in lanes})

    async def fill_cases(self, wanted: Mapping[Lane, Mapping[str, int]]) -> None:
        """Like `fill`, with a number of trials for each case id.

        The lanes are to be compared, so when one stops, the others spend no more either.
        """
        await self._scheduler.fill(wanted)
