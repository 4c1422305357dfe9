"""Paying for one call, whether a trial or a question: its budget, its slot and its record."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING

from skillgauge.kernel.errors import TrialError
from skillgauge.kernel.manager import pick
from skillgauge.kernel.pipelines import RunsPhases
from skillgauge.kernel.trials import Price, Request, Target, Trace
from skillgauge.replay.budget import Budget
from skillgauge.replay.cluster import connect
from skillgauge.replay.connection import Connection
from skillgauge.replay.options import Context, ReplayOptions
from skillgauge.replay.routes import route_of, setup_of
from skillgauge.store.trials import ArmKey, Role, StoredTrial

if TYPE_CHECKING:
    from skillgauge.replay.cluster.coordinator import Cluster
    from skillgauge.replay.sandboxing import Sandboxing


class Calls:
    def __init__(
        self, context: Context, options: ReplayOptions, warn: Callable[[str], None], is_reader: bool
    ) -> None:
        self._warn = warn
        self._is_reader = is_reader
        self._is_dry_run = options.dry_run
        self.context = context
        self.budget = Budget(options)
        self.sessions = AsyncExitStack()
        self.timeout = options.timeout or context.settings.timeout
        self._jobs = options.jobs or context.settings.jobs
        self._executor = options.executor
        self._cluster: Cluster | None = None
        self._connections: dict[Target, Connection] = {}
        self._slots: asyncio.Semaphore | None = None

    def connection(self, target: Target) -> Connection:
        if target not in self._connections:
            runner = pick(self.context.kernel.runners, target.runner, "runner")
            # A pipeline's own steps stay here, where the budget is. Its phases go to the workers.
            if self._executor is not None and not isinstance(runner, RunsPhases):
                runner = self._connected().stand_in(runner, target)
            self._connections[target] = Connection(
                self.context, target, runner, self.sessions, self._route
            )
        return self._connections[target]

    @property
    def connections(self) -> Iterable[Connection]:
        return self._connections.values()

    def _route(self, connection: Connection) -> str:
        store, runner = self.context.store, connection.target.runner
        if self._is_reader:  # It needs neither the host's program nor its variables.
            return store.routes.last_used(connection.target)
        if isinstance(connection.runner, RunsPhases):
            return ""  # Each of its phases has its own.

        def adopt(route: str) -> None:
            self._warn(
                f"The stored trials of {runner}: are from a version that recorded no endpoint or "
                "options. They now count for today's. If those differ, add --fresh."
            )
            if not self._is_dry_run:
                store.routes.adopt(runner, route)

        # A worker's description includes its own options.
        options = {} if self._executor else self.context.settings.runners.get(runner, {})
        return route_of(store, runner, setup_of(connection.info, options), adopt)

    @cached_property
    def sandboxing(self) -> "Sandboxing":
        """Tested on first use, on the machines that will run the trials."""
        from skillgauge.replay.sandboxing import local_sandboxing

        if self._executor is None:
            return local_sandboxing(self.context)
        return self._connected().sandboxing()

    def _connected(self) -> "Cluster":
        self._cluster = self._cluster or connect(self._executor or "")
        return self._cluster

    def close(self) -> None:
        if self._cluster:
            self._cluster.close()

    def begin(self) -> int:
        """Allow calls, now that the plan is approved. Returns how many may run at once."""
        limits = [c.info.max_jobs for c in self._connections.values() if c.info.max_jobs]
        jobs = min([self._jobs, *limits])
        self._slots = asyncio.Semaphore(jobs)
        return jobs

    @property
    def has_begun(self) -> bool:
        return self._slots is not None

    async def make(
        self,
        connection: Connection,
        key: ArmKey,
        case_input: str,
        request: Request,
        estimate: float | None,
        *,
        needs_slot: bool = True,
        role: Callable[[], Role] = Role,
    ) -> StoredTrial | TrialError | None:
        """Call and store. None if the model turns out to have retired."""
        assert self._slots is not None
        self.budget.start(estimate)
        with connection.in_use():
            async with self._slots if needs_slot else nullcontext():
                ending, seconds = await connection.trial(key.asset, request, self.timeout)
            is_counted = isinstance(ending, Trace) and not connection.substitution(ending)
            trial_id = self.context.store.trials.add(
                *(key, connection.target.model, case_input, seconds, ending),
                role() if is_counted else Role(),
            )
            if isinstance(ending, Trace):
                self.budget.end(estimate, ending.cost_usd)
                return StoredTrial(trial_id, time.time(), case_input, seconds, ending)
            if connection.price() != Price(0, 0):
                self.budget.fail(estimate, ending)
            return ending
        self.budget.end(estimate, 0.0)
        return None
