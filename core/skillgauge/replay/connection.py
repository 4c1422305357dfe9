"""One target during one study: its session, its retries, and the model that it really serves."""

import asyncio
import json
import os
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from functools import cached_property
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
from skillgauge.kernel.protocols import DescribesModels, Runner, RunTrial
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Mode, ModelInfo, Price, Progress, Request, Trace, Usage
from skillgauge.replay.budget import Budget
from skillgauge.replay.endings import masked_ending
from skillgauge.replay.missing_software import MissingSoftware
from skillgauge.replay.options import Context
from skillgauge.replay.plan import estimate_usage
from skillgauge.replay.targets import options_of

MAX_ATTEMPTS = 6
FIRST_BACKOFF_SECONDS = 0.25
MAX_RETRY_AFTER_SECONDS = 120.0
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
        self._settings = context.settings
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
        self._resume_at = 0.0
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

    def filed(self, model: str) -> str:
        return model + self.target.variant

    def bare(self, served: str) -> str:
        return served.removesuffix(self.target.variant)

    def price(self, served: str | None = None) -> Price | None:
        model = self.bare(served or self.target.model)
        prices = self._settings.prices
        return prices.get(model) or prices.get(self.target.model) or self._describe(model).price

    def budgeted(self, usage: Usage | None, served: str | None) -> float | None:
        """What a call counts for against `--max-cost`."""
        price = self.price(served)
        if price is None and self._assumes_price:
            price = self.price() or self.price(self.info.priced_like)
        return price.of(usage) if price and usage else None

    def estimate(self, request: Request, served: str | None = None) -> float | None:
        return self.budgeted(estimate_usage(request, self.info.overhead_tokens), served)

    @property
    def outage(self) -> str | None:
        """A message if all recent calls failed, and not just those of one awkward skill."""
        spread = min(OUTAGE_AFTER_ASSETS, len(self._assets))
        failing = self._failing_assets
        is_down = len(failing) >= OUTAGE_AFTER_ERRORS and len(set(failing)) >= spread
        return f"{self.target} is not answering" if is_down else None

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
        # Any other error ends the study, and those who wait are cancelled with it.
        first_trial.set()

    def substitution(self, trace: Trace) -> str | None:
        """A message if another model answered."""
        if self.filed(trace.model) == self.served:
            return self.wrong_family
        return f"{trace.model} answered in place of {self.served or self.target}"

    async def trial(
        self, asset: str, request: Request, timeout: float, budget: Budget
    ) -> tuple[Trace | TrialError, float]:
        """How the trial ended, and the seconds that its last attempt took. Each attempt that
        fails is billed here, since only the last is returned."""
        async with self._opening:
            run = self._run or await self._open()
        for attempt in range(1, MAX_ATTEMPTS + 1):
            while (wait := self._resume_at - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            started = time.monotonic()
            request = evolve(request, progress=Progress())
            ending = await _attempt(run, request, timeout)
            if isinstance(ending, TrialError):
                ending = masked_ending(ending, request, self._masker)
            seconds = time.monotonic() - started
            if isinstance(ending, Trace):
                self._failing_assets.clear()
                if not ending.fell_back:
                    self.note_served(self.filed(ending.model))
                ending = await self.missing_software.noted(ending, request.isolation)
                return self._complete(ending), seconds
            if usage := ending.usage:
                price = self.price(self.served)
                budget.bill(price.of(usage) if price else None, self.budgeted(usage, self.served))
            if attempt == MAX_ATTEMPTS or self.outage or not _is_worth_retrying(ending):
                break
            backoff = FIRST_BACKOFF_SECONDS * 2 ** (attempt - 1) * random.uniform(0.5, 1)
            delay = backoff if ending.retry_after is None else ending.retry_after
            if ending.kind == "rate_limit":
                # The limit is the account's, so every job waits, not only this one.
                self._resume_at = max(self._resume_at, time.monotonic() + delay)
            else:
                await asyncio.sleep(delay)
        assert isinstance(ending, TrialError)
        if ending.kind in ("rate_limit", "unavailable", "timeout"):
            self._failing_assets.append(asset)
        return ending, seconds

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
        try:
            await self._session.aclose()
        except (Exception, SystemExit) as error:
            raise TargetError(f"{self.target} failed as it closed: {explain(error)}") from error

    def _complete(self, trace: Trace) -> Trace:
        if trace.host_version is None and self.info.host_version is not None:
            trace = evolve(trace, host_version=self.info.host_version)
        if trace.cost_usd is None and (price := self.price(trace.model)):
            if trace.usage is not None:
                return evolve(trace, cost_usd=price.of(trace.usage))
            if price == Price(0, 0):
                return evolve(trace, cost_usd=0.0)
        return trace


async def _attempt(run: RunTrial, request: Request, timeout: float) -> Trace | TrialError:
    try:
        async with asyncio.timeout(timeout):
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


def _is_worth_retrying(error: TrialError) -> bool:
    in_time = (error.retry_after or 0) <= MAX_RETRY_AFTER_SECONDS
    return error.kind in ("rate_limit", "unavailable") and in_time
