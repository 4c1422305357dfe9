"""Paying for one call, whether a trial or a question: its budget, its slot and its record."""

import asyncio
import os
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, nullcontext

from attrs import evolve

from skillgauge.files.masking import Masker
from skillgauge.kernel.errors import InputError, TrialError
from skillgauge.kernel.executors import LOCAL_EXECUTOR, Workers
from skillgauge.kernel.manager import Kernel, pick
from skillgauge.kernel.pipelines import RunsPhases
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Price, Request, Trace
from skillgauge.replay.budget import Budget, Tab
from skillgauge.replay.connection import Connection
from skillgauge.replay.consent import Consent
from skillgauge.replay.missing_software import MissingSoftware
from skillgauge.replay.options import Context, ReplayOptions
from skillgauge.replay.routes import route_of, setup_of
from skillgauge.replay.sandboxing import Sandboxing
from skillgauge.replay.stops import StoppedError, SubstitutedError
from skillgauge.replay.targets import require_valid
from skillgauge.replay.usage_limit import Ending, UsageLimit
from skillgauge.store.runs import Progress, Runs
from skillgauge.store.trials import ArmKey, Role, StoredTrial


class Calls:
    def __init__(
        self, context: Context, options: ReplayOptions, warn: Callable[[str], None]
    ) -> None:
        self._warn = warn
        self._is_dry_run = options.dry_run
        self.context = context
        self.masker = Masker(os.environ)
        self.budget = Budget(options)
        self.consent = Consent(options, self.budget, context.confirm, warn, lambda: self.jobs)
        self.usage_limit = UsageLimit(context, options)
        self._extra_usage = options.extra_usage
        self.sandboxing = Sandboxing(context, options, self._connected)
        self.timeout = options.timeout or context.settings.timeout
        self._jobs = options.jobs or context.settings.jobs
        self._executor = options.executor
        self._sessions = AsyncExitStack()
        self._workers: Workers | None = None
        self._connections: dict[Target, Connection] = {}
        self._likely = 0
        self._runs = Runs(context.store)
        self._slots: asyncio.Semaphore | None = None
        self._missing = MissingSoftware(lambda: self.sandboxing, context.machine.environ)

    def connection(self, target: Target) -> Connection:
        if target not in self._connections:
            runner = pick(self.context.kernel.runners, target.runner, "runner")
            require_valid(self.context.settings, target, runner)
            # A pipeline's own steps stay here, where the budget is. Its phases go to the workers.
            if self._executor is not None and not isinstance(runner, RunsPhases):
                runner = self._connected().stand_in(runner, target)
            self._connections[target] = Connection(
                self.context,
                target,
                runner,
                self._sessions,
                self._route,
                self._missing,
                assumes_price=self.budget.limits_cost,
            )
        return self._connections[target]

    def forget_connections(self) -> None:
        """Connect anew from now on. What is open is closed with the rest."""
        self._connections.clear()

    @property
    def connections(self) -> Iterable[Connection]:
        return self._connections.values()

    def _route(self, connection: Connection) -> str:
        store, runner = self.context.store, connection.target.runner
        if isinstance(connection.runner, RunsPhases):
            return ""  # Each of its phases has its own.

        def adopt(route: str) -> None:
            self._warn(
                f"The stored trials of {runner}: are from a version that recorded no endpoint or "
                "options. They now count for today's. If those differ, add --fresh."
            )
            if not self._is_dry_run:
                store.routes.adopt(runner, route)

        if self.budget.limits_cost and not connection.price() and connection.info.priced_like:
            self._warn(
                f"The price of {connection.target} is unknown. --max-cost assumes that of "
                f'{connection.info.priced_like}. Add [prices."{connection.target.model}"] to '
                "skillgauge.toml to give its own."
            )
        # A worker's description includes its own options.
        options = {} if self._executor else self.context.settings.runners.get(runner, {})
        return route_of(store, connection.target, setup_of(connection.info, options), adopt)

    def _connected(self) -> Workers:
        self._workers = self._workers or _connect(self.context.kernel, self._executor)
        return self._workers

    async def aclose(self, error: BaseException | None) -> None:
        """`error` is what ended the command, if anything did."""
        try:
            self._runs.end(self._progress(), error)
            await self._sessions.aclose()
        finally:
            self.close()

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def expect(self, likely_calls: int) -> None:
        """Note how many calls the plan expects, for other commands to show as progress."""
        self._likely = likely_calls

    @property
    def jobs(self) -> int:
        limits = [c.info.max_jobs for c in self._connections.values() if c.info.max_jobs]
        return min([self._jobs, *limits])

    def begin(self) -> int:
        """Allow calls, now that the plan is approved. Returns how many may run at once."""
        self._slots = asyncio.Semaphore(jobs := self.jobs)
        return jobs

    def end(self) -> None:
        self._slots = None

    @property
    def has_begun(self) -> bool:
        return self._slots is not None

    async def pay(
        self,
        connection: Connection,
        key: ArmKey,
        case_input: str,
        request: Request,
        estimate: float | None,
        *,
        needs_slot: bool = True,
        role: Callable[[], Role] = Role,
        mask: Callable[[Trace], Trace] | None = None,
    ) -> StoredTrial | TrialError | None:
        """Call and store, or raise `StoppedError`. None if the model turns out to have retired.

        Without `mask`, only this machine's keys are masked. That suits a question: its prompt has
        been masked, and its answer may be a draft that must stay whole.
        """
        assert self._slots is not None
        if self._is_dry_run:
            raise StoppedError("a dry run calls no model")
        if estimate is not None:
            estimate = max(estimate, connection.dearest_failure_usd)
        if refusal := connection.outage or self.budget.refusal(estimate):
            raise StoppedError(refusal)
        self.consent.require(connection.target)
        is_paid = connection.price() != Price(0, 0)
        tab = connection.tab(estimate)
        request = self.sandboxing.confined(request)
        if self._extra_usage:
            request = evolve(request, extra_usage=True)
        ending = None
        with self.budget.spending(tab, is_paid=is_paid), connection.in_use():
            self._runs.tell(key.asset, self._progress())
            async with self._slots if needs_slot else nullcontext():
                outcome = await self._call(
                    connection,
                    key.asset,
                    request,
                    tab,
                    is_paid=is_paid,
                    within_trial=not needs_slot,
                )
            if isinstance(outcome, str):
                tab.is_withdrawn = True
                raise StoppedError(outcome)
            ending, seconds = outcome
            if isinstance(ending, Trace):
                ending = (mask or self.masker.keys_only)(ending)
            substitution = connection.substitution(ending) if isinstance(ending, Trace) else None
            trial_id, ended_at = self.context.store.trials.add(
                *(key, connection.target, case_input, seconds, ending),
                role() if isinstance(ending, Trace) and not substitution else Role(),
            )
        if not isinstance(ending, Trace):
            return ending
        if substitution:
            raise SubstitutedError(substitution)
        return StoredTrial(trial_id, ended_at, case_input, seconds, ending)

    async def _call(
        self,
        connection: Connection,
        asset: str,
        request: Request,
        tab: Tab,
        *,
        is_paid: bool,
        within_trial: bool,
    ) -> Ending | str:
        """The call's ending, or why a limit forbids it."""

        async def attempt() -> Ending:
            with self.consent.under_way.one_more():
                return await connection.trial(asset, request, self.timeout, self.budget, tab)

        # The user is not asked for more calls while none could be made.
        refusal = await self.usage_limit.refusal(within_trial=within_trial)
        if is_paid and not refusal:
            refusal = await self.consent.spend(within_trial=within_trial)
        return refusal or await self.usage_limit.call(
            connection.target, attempt, within_trial=within_trial
        )

    def _progress(self) -> Progress:
        budget = self.budget
        return Progress(budget.calls, self._likely, budget.cost_usd, budget.cost_at_least_usd)


def _connect(kernel: Kernel, executor: str | None) -> Workers:
    # An embedder's kernel may hold nothing but their own runner.
    executors = kernel.executors or kernel.built_in("executors", "executors")
    if executor is None:
        return pick(executors, LOCAL_EXECUTOR, "executor").connect("")
    name, _, address = executor.strip().partition("://")
    if name.lower() not in executors or not address.strip("/"):
        forms = " or ".join(f"{each}://HOST:PORT" for each in executors if each != LOCAL_EXECUTOR)
        raise InputError(f"{executor!r} is not an executor. Write --executor {forms}.")
    return executors[name.lower()].connect(address.rstrip("/"))
