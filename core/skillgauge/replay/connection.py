"""One target during one study: its session, its prices, and the model that it really serves."""

import asyncio
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import cached_property, partial
from typing import Any

import cattrs
from attrs import evolve

from skillgauge.files.masking import Masker
from skillgauge.kernel.cases import File
from skillgauge.kernel.codec import from_json_value, to_json_value
from skillgauge.kernel.errors import (
    SkillgaugeError,
    StoreError,
    TargetError,
    TrialError,
    UnknownModelError,
)
from skillgauge.kernel.manager import explain
from skillgauge.kernel.protocols import DescribesModels, RejectsStoredTrials, Runner, RunTrial
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Mode, ModelInfo, Price, Request, Trace, Usage
from skillgauge.replay.billing import bill
from skillgauge.replay.budget import Budget, Tab
from skillgauge.replay.endings import masked_ending
from skillgauge.replay.lifecycles import note_lifecycle
from skillgauge.replay.missing_software import MissingSoftware
from skillgauge.replay.options import Context, Notice
from skillgauge.replay.plan import estimate_usage
from skillgauge.replay.retries import CallGate, Server
from skillgauge.replay.stops import StoppedError
from skillgauge.replay.targets import options_of

OUTAGE_AFTER_ERRORS = 8
OUTAGE_AFTER_ASSETS = 3


class Connection:
    def __init__(
        self,
        context: Context,
        target: Target,
        runner: Runner,
        sessions: AsyncExitStack,
        route: Callable[["Connection"], str],
        missing_software: MissingSoftware,
        *,
        assumes_price: bool,
    ) -> None:
        self.missing_software = missing_software
        self._find_route = route
        self.target = target
        self.runner = runner
        own = context.kernel.runners[target.runner]  # `runner` may stand in for a worker's.
        self._reviewer = own if isinstance(own, RejectsStoredTrials) else None
        self._settings = context.settings
        self._store = context.store
        self._lifecycle: asyncio.Task[None] | None = None
        self._options = options_of(context.settings, target)
        self._described: dict[str, ModelInfo] = {}

        self.last_served = context.store.trials.last_served(target)
        # What an alias meant last time proves nothing about today: only a new trial tells.
        self._served = self.last_served if self.last_served == self.filed(target.model) else None
        self._assumes_price = assumes_price
        self._may_retire = True
        self._retired = False
        self._assets: set[str] = set()

        self._first_trial: asyncio.Event | None = None
        self._sessions = sessions
        self._session = AsyncExitStack()
        self._opening = asyncio.Lock()
        self._run: RunTrial | None = None
        self._masker = Masker(os.environ)
        self._server = Server(target, lambda text: context.emit(Notice(text, is_warning=False)))
        self.dearest_failure_usd = 0.0
        self._failing_assets: list[str] = []

    @property
    def served(self) -> str | None:
        """The served model with the target's parameters, as the store names it."""
        return self._served

    @property
    def retired(self) -> bool:
        return self._retired

    def note_served(self, served: str | None) -> None:
        """Note which model answers for this target, unless that is known."""
        self._served = self._served or served

    def note_asset(self, asset: str) -> None:
        """Note that this asset's calls come here, to tell an outage from one awkward skill."""
        self._assets.add(asset)

    def require_live_model(self) -> None:
        """Make it an error if the model has retired. Only baselines can do with stored trials."""
        self._may_retire = False

    @contextmanager
    def probed(self) -> Iterator[None]:
        """For a question whose failure ends no study. The model can then still be a baseline."""
        may_retire = self._may_retire
        try:
            yield
        finally:
            self._may_retire = may_retire
            if self._first_trial and not self._first_trial.is_set():
                self._first_trial = None  # Or the next call would wait for ever.

    @property
    def info(self) -> ModelInfo:
        """The model's description, fetched only when needed.

        Reading a judge's stored answers needs no host program.
        """
        return self._describe(self.target.model)

    @cached_property
    def route(self) -> str:
        return self._find_route(self)

    @property
    def modes(self) -> Sequence[Mode]:
        return self.info.modes or self.runner.modes

    def was_wrong(self, request: Request, trace: Trace) -> bool:
        """Whether the runner knows that this stored trace was made wrongly."""
        return self._reviewer is not None and self._reviewer.was_wrong(request, trace, self.info)

    def filed(self, model: str) -> str:
        return model + self.target.variant

    def bare(self, served: str) -> str:
        return served.removesuffix(self.target.variant)

    def price(self, served: str | None = None) -> Price | None:
        model = self.bare(served or self.target.model)
        prices = self._settings.prices
        return prices.get(model) or prices.get(self.target.model) or self._describe(model).price

    def budgeted(self, usage: Usage, served: str | None) -> float | None:
        """What one request counts for against `--max-cost`."""
        return self._cost(served and self.bare(served), usage, True, may_assume=True)

    def _cost(
        self, model: str | None, usage: Usage, is_one_request: bool, *, may_assume: bool = False
    ) -> float | None:
        own = self.bare(self.served or self.target.model)
        # One model has several names: an alias, a dated one, one with its provider's prefix.
        is_own = not (model and self.served) or any(
            name in str(model) or str(model) in name for name in (own, self.target.model)
        )
        names = [model or own, *([own, self.target.model] if is_own else [])]
        chosen = self._settings.prices
        price = next((chosen[name] for name in names if name in chosen), None)
        prompt_tokens = usage.prompt_tokens if is_one_request else 0
        price = price or self._listed(names, prompt_tokens) or chosen.get(self.target.model)
        if price is None and may_assume and self._assumes_price:
            alike = filter(None, (own, self.target.model, self.info.priced_like))
            price = self._listed(list(alike), prompt_tokens)
        return price.of(usage) if price else None

    def _listed(self, names: Sequence[str], prompt_tokens: int) -> Price | None:
        """The list price of the first of these models that has one, for a prompt of this size."""
        for name in names:
            with suppress(SkillgaugeError):  # A host may call a model that is no valid target.
                info = self._describe(name)
                passed = [start for start in info.long_prices if prompt_tokens > start]
                if info.price:
                    return info.long_prices[max(passed)] if passed else info.price
        return None

    def tab(self, estimate: float | None) -> Tab:
        return Tab(estimate, self._cost, partial(self._cost, may_assume=True))

    def estimate(self, request: Request, served: str | None = None) -> float | None:
        return self.budgeted(estimate_usage(request, self.info.overhead_tokens), served)

    @property
    def outage(self) -> str | None:
        """A message if all recent calls failed, and not just those of one awkward skill."""
        spread = min(OUTAGE_AFTER_ASSETS, len(self._assets))
        failing = self._failing_assets
        is_down = len(failing) >= OUTAGE_AFTER_ERRORS and len(set(failing)) >= spread
        return f"{self.target} is not answering" if is_down else self._server.outage

    async def waited_for_first_trial(self) -> bool:
        """A target's first trial goes alone: it tells which model this is, and a bad key costs
        one call. Whoever had to wait should look in the store again before paying for another.
        """
        if self._first_trial is None or self._first_trial.is_set():
            return False
        return await self._first_trial.wait()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        first_trial = self._first_trial = self._first_trial or asyncio.Event()
        try:
            yield
        except UnknownModelError:
            if self.last_served is None or not self._may_retire:
                raise
            self._retired = True
        except StoppedError:
            first_trial.set()
            raise
        # Any other error ends the study, and those who wait are cancelled with it.
        first_trial.set()

    def substitution(self, trace: Trace) -> str | None:
        """A message if another model answered."""
        if self.filed(trace.model) == self.served:
            return self.wrong_family
        return f"{trace.model} answered in place of {self.served or self.target}"

    async def trial(
        self, asset: str, request: Request, timeout: float, budget: Budget, tab: Tab
    ) -> tuple[Trace | TrialError, float]:
        """How the trial ended, and the seconds that its last attempt took.

        A runner that sees its requests repeats a failed one itself, through the gate. The trial of
        any other starts over. Every attempt goes on the tab.
        """
        async with self._opening:
            run = self._run or await self._open()
        gate = CallGate(self._server, budget)
        while True:
            try:
                await gate.admit()
            except TrialError as stop:
                return stop, gate.seconds
            request = evolve(request, progress=tab.begin_attempt(), gate=gate)
            ending = await _attempt(run, request, gate, timeout)
            if isinstance(ending, Trace):
                break
            ending = masked_ending(ending, request, self._masker)
            assert isinstance(ending, TrialError)
            tab.end_attempt(request, ending)
            if self.outage or not await gate.wait_to_start_over(ending):
                if ending.kind in ("rate_limit", "overloaded", "unavailable", "timeout"):
                    self._failing_assets.append(asset)
                self.dearest_failure_usd = max(self.dearest_failure_usd, tab.known_usd)
                return ending, gate.seconds
        gate.note_answer()
        self._failing_assets.clear()
        if not ending.fell_back:
            self.note_served(self.filed(ending.model))
            if self._lifecycle is None:
                self._lifecycle = asyncio.create_task(
                    note_lifecycle(self._store, run, ending.model)
                )
        trace = self._complete(ending, request)
        tab.end_attempt(request, trace)
        return await self.missing_software.noted(trace, request.isolation), gate.seconds

    @property
    def wrong_family(self) -> str | None:
        if self.served is None or not self._is_other_family(self.bare(self.served)):
            return None
        return f"{self.served} answered in place of {self.target}"

    def _is_other_family(self, served: str) -> bool:
        if served == self.target.model or (asked := self.info.family) is None:
            return False
        return self._describe(served).family not in (None, asked)

    def _describe(self, model: str) -> ModelInfo:
        if model not in self._described:
            info = ModelInfo()
            if isinstance(self.runner, DescribesModels):
                try:
                    info = self.runner.describe(model, self._options)
                except SkillgaugeError:
                    raise
                except (Exception, SystemExit) as error:
                    raise TargetError(f"{self.target} failed: {explain(error)}") from error
            self._described[model] = info
        return self._described[model]

    async def _open(self) -> RunTrial:
        try:
            self._run = await self._session.enter_async_context(
                self.runner.open(self.target.model, self._options)
            )
        except SkillgaugeError:
            raise
        except (Exception, SystemExit) as error:
            raise TargetError(f"{self.target} cannot start: {explain(error)}") from error
        self._sessions.push_async_callback(self._close)
        return self._run

    async def _close(self) -> None:
        if self._lifecycle:
            await asyncio.wait([self._lifecycle])
        try:
            await self._session.aclose()
        except (Exception, SystemExit) as error:
            raise TargetError(f"{self.target} failed as it closed: {explain(error)}") from error

    def _complete(self, trace: Trace, request: Request) -> Trace:
        if trace.host_version is None and self.info.host_version is not None:
            trace = evolve(trace, host_version=self.info.host_version)
        if trace.usage is None:
            is_free = trace.cost_usd is None and self.price(trace.model) == Price(0, 0)
            return evolve(trace, cost_usd=0.0) if is_free else trace
        # A lost answer is on the study's bill, but says nothing of what the task costs.
        answered = [each for each in request.progress.charges if each.is_whole]
        if trace.cost_usd is not None and not answered:
            return trace
        listed = bill(answered, trace.usage, lambda m, *more: self._cost(m or trace.model, *more))
        if trace.cost_usd is None and (listed.lacks_price or not self.price(trace.model)):
            return trace
        # A host's own figure may hold fees that list prices lack.
        return evolve(trace, cost_usd=max(listed.known_usd, trace.cost_usd or 0))


async def _attempt(
    run: RunTrial, request: Request, gate: CallGate, timeout: float
) -> Trace | TrialError:
    try:
        async with gate.timing(timeout):
            trace: object = await run(request)
    except TimeoutError:
        return TrialError(f"no answer within {timeout:g} s (raise --timeout?)", "timeout")
    except TrialError as error:
        return error
    except (TargetError, StoreError):
        raise
    except (Exception, SystemExit) as error:
        return TrialError(f"the runner failed: {explain(error)}", "crash")
    if not (isinstance(trace, Trace) and isinstance(trace.output, str) and trace.model):
        return TrialError("the runner gave no Trace with an output and a model", "crash")
    try:
        # Stored with a field of the wrong type, it would stop every later study of this arm.
        checked = evolve(trace, files=_emptied(trace.files), workspace=_emptied(trace.workspace))
        from_json_value(json.loads(json.dumps(to_json_value(checked))), Trace)
    except Exception as error:
        reasons = "; ".join(cattrs.transform_error(error, "trace"))
        return TrialError(f"the runner gave a Trace that cannot be stored: {reasons}", "crash")
    request.progress.messages, request.progress.usage = trace.messages or (), trace.usage
    if trace.was_cut_before_any_text:
        return TrialError("the token limit was reached before any text (raise max_tokens?)")
    if request.withheld in (trace.assets_used or ()):
        reason = f"it reached {request.withheld}, which this arm goes without"
        return TrialError(reason, "contaminated")
    return trace


def _emptied(files: Sequence[File] | None) -> Any:
    """The files without their content, which is stored as it is: JSON would be slow."""
    return files and tuple(evolve(file, content=file.content[:0]) for file in files)
