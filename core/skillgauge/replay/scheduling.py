"""Scheduling a session: which trials a study still needs, and taking each."""

from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar

from skillgauge.kernel.cases import Case
from skillgauge.kernel.errors import TrialError
from skillgauge.replay.asking import Questions
from skillgauge.replay.calls import Calls
from skillgauge.replay.endings import TraceMasking
from skillgauge.replay.lane import Lane
from skillgauge.replay.options import TrialEnded
from skillgauge.replay.pipelines import Phases
from skillgauge.replay.results import grade_trial
from skillgauge.replay.stops import StoppedError, SubstitutedError
from skillgauge.replay.turn_taking import Sharing
from skillgauge.replay.work_queue import WorkQueue
from skillgauge.store.trials import StoredTrial

T = TypeVar("T")


class Scheduler:
    def __init__(
        self, calls: Calls, phases: Phases, questions: Questions, queue: WorkQueue
    ) -> None:
        self._questions = questions
        self._queue = queue
        self._calls = calls
        self._phases = phases
        self._trials = calls.context.store.trials
        self._last_visible = self._trials.latest_id()
        self._sharing = Sharing(calls.context.store.claims, self._catch_up)
        self._caught_up: set[str] = set()
        self._new_lanes: defaultdict[str, list[Lane]] = defaultdict(list)
        """The lanes of this stage, by asset."""

    @property
    def last_visible(self) -> int:
        """The id of the last trial that was stored before this stage."""
        return self._last_visible

    def add(self, lane: Lane) -> None:
        self._new_lanes[lane.arm.asset].append(lane)

    async def drive(
        self, studies: Iterable[Coroutine[Any, Any, T]], jobs: int, room: Callable[[], float]
    ) -> list[T]:
        """Run the studies of one stage, with `jobs` workers to take their trials."""
        for lane in (lane for lanes in self._new_lanes.values() for lane in lanes):
            if lane.waits_to_grade:
                lane.unload()  # While planning, only stored results were at hand.
        try:
            found = await self._queue.run(
                [partial(self._sharing.study, s) for s in studies], jobs, room
            )
        finally:
            self._new_lanes.clear()
            self._caught_up.clear()
        self._last_visible = self._trials.latest_id()
        return found

    async def fill(self, wanted: Mapping[Lane, Mapping[str, int]]) -> None:
        if not self._calls.has_begun:
            raise RuntimeError("Trials can be taken only inside `conduct`, or `Session.drive`.")
        self._calls.consent.require()
        lanes = list(wanted)
        if lanes:
            own = [*lanes, *self._new_lanes[asset := lanes[0].arm.asset]]
            await self._sharing.wait_for(asset, lambda: {str(lane.arm.target) for lane in own})
        # Judging the stored trials can take as many calls as new trials do.
        async with self._queue.turn() if any(lane.is_judged for lane in lanes) else nullcontext():
            await self._load(lanes)
        # Round by round, and arm beside arm, so that both meet the same conditions.
        missing = sorted(
            (depth, place, side)
            for side, lane in enumerate(lanes)
            for place, case in enumerate(lane.cases)
            if (repeats := wanted[lane].get(case.id, 0)) and lane.needs(case, repeats)
            for depth in range(lane.attempts(case.id), repeats)
        )
        waiting = []
        for _, place, side in missing:
            lane = lanes[side]
            case = lane.cases[place]
            take = partial(self._take, lane, case, wanted[lane][case.id], lanes)
            waiting.append(self._queue.add(take))
        for done in waiting:
            await done
        await self._load(lanes)

    async def _load(self, lanes: Iterable[Lane]) -> None:
        for lane in lanes:
            await lane.load_stored()
            lane.pin()
            if not lane.stopped and (reason := lane.connection.wrong_family):
                lane.stop(reason)
            if not lane.stopped and (reason := self._unjudged(lane)):
                lane.stop(reason)

    def _unjudged(self, lane: Lane) -> str | None:
        """Why a judge was kept from grading the lane's trials. The rest could give a wrong rate."""
        if not (reason := self._questions.refusals.get(lane.arm.asset)):
            return None
        lost = (each.ungraded for results in lane.results.values() for each in results)
        return reason if any(each and each.crashed for each in lost) else None

    def _catch_up(self, asset: str) -> None:
        if asset not in self._caught_up and self._trials.has_newer(asset, self._last_visible):
            for lane in self._new_lanes[asset]:
                lane.catch_up()
        self._caught_up.add(asset)

    async def _take(self, lane: Lane, case: Case, repeats: int, peers: Sequence[Lane]) -> None:
        connection = lane.connection
        while True:
            await lane.load_stored()
            lane.pin()
            if not lane.needs(case, repeats):
                return
            if not await connection.waited_for_first_trial():
                break
        stops = (p.stopped or p.connection.outage for p in peers)
        if refusal := next(filter(None, stops), None):
            lane.stop(refusal)
            return
        with lane.taking(case):
            await self._trial(lane, case)

    async def _trial(self, lane: Lane, case: Case) -> None:
        try:
            pipeline = self._phases.pipeline(lane)
            ending = await (pipeline.trial(case) if pipeline else self._call(lane, case))
            if isinstance(ending, TrialError):
                self._ended(lane, case, None, str(ending), ending.kind)
            elif ending is not None:
                lane.add(case, result := await grade_trial(lane.grading, case, ending))
                self._ended(lane, case, result.passed)
        except StoppedError as stop:
            lane.stop(str(stop))
            if isinstance(stop, SubstitutedError):
                self._ended(lane, case, None, str(stop), "substituted")

    async def _call(self, lane: Lane, case: Case) -> StoredTrial | TrialError | None:
        estimate = lane.estimate(case) if self._calls.budget.limits_cost else None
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
            lane.add_error(case, error, kind)
        self._calls.context.emit(
            TrialEnded(
                asset=lane.arm.asset,
                case=case.id,
                target=str(lane.arm.target),
                passed=passed,
                error=error,
                calls=self._calls.budget.calls,
            )
        )
