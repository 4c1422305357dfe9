"""Scheduling a session: which trial is taken next, and by which of its workers."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from skillgauge.kernel.cases import Case
from skillgauge.kernel.errors import TrialError
from skillgauge.replay.calls import Calls, StoppedError, SubstitutedError
from skillgauge.replay.endings import TraceMasking
from skillgauge.replay.lane import Lane
from skillgauge.replay.options import TrialEnded
from skillgauge.replay.pipelines import Phases
from skillgauge.replay.results import grade_trial
from skillgauge.replay.turn_taking import Sharing
from skillgauge.store.trials import StoredTrial

T = TypeVar("T")


class _Job(NamedTuple):
    priority: int
    order: int
    lane: Lane
    case: Case
    repeats: int
    peers: Sequence[Lane]
    done: asyncio.Future[None]


class Scheduler:
    def __init__(self, calls: Calls, phases: Phases) -> None:
        self._calls = calls
        self._phases = phases
        self._trials = calls.context.store.trials
        self._last_visible = self._trials.latest_id()
        self._sharing = Sharing(calls.context.store.claims, self._catch_up)
        self._caught_up: set[str] = set()
        self._new_lanes: defaultdict[str, list[Lane]] = defaultdict(list)
        """The lanes of this stage, by asset."""
        self._places: dict[str, int] = {}
        """The assets, numbered in the order of their first lanes."""
        self._queue: asyncio.PriorityQueue[_Job] = asyncio.PriorityQueue()
        self._order = itertools.count()

    @property
    def last_visible(self) -> int:
        """The id of the last trial that was stored before this stage."""
        return self._last_visible

    def add(self, lane: Lane) -> None:
        self._places.setdefault(lane.arm.asset, len(self._places))
        self._new_lanes[lane.arm.asset].append(lane)

    async def drive(self, studies: Iterable[Coroutine[Any, Any, T]], jobs: int) -> list[T]:
        """Run the studies of one stage, with `jobs` workers to take their trials."""
        for lane in (lane for lanes in self._new_lanes.values() for lane in lanes):
            if lane.waits_to_grade:
                lane.unload()  # While planning, only stored results were at hand.
        try:
            async with asyncio.TaskGroup() as group:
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
            self._queue = asyncio.PriorityQueue()
            self._new_lanes.clear()
            self._caught_up.clear()
        self._last_visible = self._trials.latest_id()
        return [task.result() for task in tasks]

    async def fill(self, wanted: Mapping[Lane, Mapping[str, int]]) -> None:
        if not self._calls.has_begun:
            raise RuntimeError("Trials can be taken only inside `conduct`, or `Session.drive`.")
        self._calls.consent.require()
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
                _Job(self._priority(lane), next(self._order), lane, case, repeats, lanes, done)
            )
        for done in waiting:
            await done
        await self._load(lanes)

    def _priority(self, lane: Lane) -> int:
        # Under a budget, earlier assets go first, so a stop leaves verdicts and not fragments.
        # Otherwise the last asset's long chain of follow-ups would run alone at the end.
        return self._places[lane.arm.asset] if self._calls.budget.is_bounded else 0

    async def _load(self, lanes: Iterable[Lane]) -> None:
        for lane in lanes:
            await lane.load_stored()
            lane.pin()
            if not lane.stopped and (reason := lane.connection.wrong_family):
                lane.stop(reason)

    def _catch_up(self, asset: str) -> None:
        if asset not in self._caught_up and self._trials.has_newer(asset, self._last_visible):
            for lane in self._new_lanes[asset]:
                lane.catch_up()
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
