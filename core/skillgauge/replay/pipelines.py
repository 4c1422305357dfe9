"""Trials of a runner that has phases. The phases' calls are what is paid for and reused."""

import asyncio
import json
import re
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from skillgauge.files.text import with_templates
from skillgauge.kernel.cases import Case
from skillgauge.kernel.errors import InputError, SkillgaugeError, TrialError
from skillgauge.kernel.manager import explain
from skillgauge.kernel.pipelines import RunsPhases
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Request, Trace, Usage
from skillgauge.replay.calls import Calls
from skillgauge.replay.lane import Lane
from skillgauge.replay.plan import PlannedArm, estimate_usage, tokens_of, total
from skillgauge.replay.stops import StoppedError
from skillgauge.replay.targets import resolve
from skillgauge.settings import Settings
from skillgauge.store.inputs import digest
from skillgauge.store.trials import ArmKey, StoredTrial


def phase_targets(settings: Settings, target: Target, phases: Sequence[str]) -> dict[str, Target]:
    if "=" not in target.model and (":" in target.model or target.model in settings.targets):
        return dict.fromkeys(phases, resolve(settings, target.model).having(target.options))
    next_phase = rf",(?=\s*(?:{'|'.join(map(re.escape, phases))})\s*=)"
    pairs = [part.partition("=") for part in re.split(next_phase, target.model)]
    named = {phase.strip(): text for phase, _, text in pairs}
    if len(pairs) != len(phases) or named.keys() != set(phases):
        each = ",".join(f"{phase}=TARGET" for phase in phases)
        raise InputError(
            f"{target} does not give each phase a target. Write {target.runner}:RUNNER:MODEL to "
            f"use one for all, or {target.runner}:{each}."
        )
    return {phase: resolve(settings, named[phase]) for phase in phases}


class _PhaseCall(NamedTuple):
    """What identifies a phase's answer. Arms that agree on all of it share the answer."""

    target: Target
    key: ArmKey
    input: str


class _UnansweredError(Exception):
    """Unwinds a pipeline that cannot have its answer, while planning or after a stop."""


class Phases:
    """What the pipelines of one replay share, so that no call is planned or paid for twice."""

    def __init__(self, calls: Calls) -> None:
        self.calls = calls
        self._pipelines: dict[Lane, Pipeline] = {}
        self._locks: defaultdict[_PhaseCall, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._failed: dict[_PhaseCall, TrialError] = {}
        self._planned: set[str] = set()

    def add(self, lane: Lane) -> None:
        """Give the lane a pipeline, if its runner has phases."""
        if isinstance(runner := lane.connection.runner, RunsPhases):
            self._pipelines[lane] = Pipeline(runner, lane, self)

    def pipeline(self, lane: Lane) -> "Pipeline | None":
        return self._pipelines.get(lane)

    def plan_once(self, entry: str) -> bool:
        """Put an entry in the plan. False if it is there already."""
        is_new = entry not in self._planned
        self._planned.add(entry)
        return is_new

    def lock(self, call: _PhaseCall) -> asyncio.Lock:
        return self._locks[call]

    def note_failure(self, call: _PhaseCall, error: TrialError) -> None:
        self._failed[call] = error

    def failure(self, call: _PhaseCall) -> TrialError | None:
        return self._failed.get(call)


class Pipeline:
    """Takes one lane's trials."""

    def __init__(self, runner: RunsPhases, lane: Lane, shared: Phases) -> None:
        self._runner = runner
        self._lane = lane
        self._shared = shared
        self._store = shared.calls.context.store
        target = lane.arm.target
        settings = shared.calls.context.settings
        own = settings.runners.get(target.runner, {})
        folder = Path(settings.runner_folders.get(target.runner, ""))
        self._options = {**with_templates(own, folder), **lane.arm.options}
        self._connections = {
            phase: shared.calls.connection(each)
            for phase, each in phase_targets(settings, target, runner.phases).items()
        }
        for connection in self._connections.values():
            connection.require_live_model()
            connection.note_asset(lane.arm.asset)
        lane.connection.note_served(lane.connection.filed(target.model))
        self._taken: Counter[str] = Counter()
        self._costs: defaultdict[str, dict[int, float]] = defaultdict(dict)
        """What each phase's answers have cost, by trial: better than an estimate."""

    async def plan(self, likely_rounds: float, worst_rounds: int) -> list[PlannedArm]:
        """A row for each phase. A trial is expected to reach every phase that it may."""
        counts: Counter[tuple[str, str]] = Counter()
        estimates: defaultdict[str, list[float | None]] = defaultdict(list)
        tokens: defaultdict[str, list[int]] = defaultdict(list)
        for case in () if self._lane.is_closed else self._lane.cases:
            prompts = self._foresee(case)
            for phase, prompt in prompts.items():
                request = self._request(case, prompt)
                estimates[phase].append(self._connections[phase].estimate(request))
                overhead = self._connections[phase].info.overhead_tokens
                tokens[phase].append(tokens_of(estimate_usage(request, overhead)))
            for repeat in range(worst_rounds):
                async for phase, kind in self._needs(case, repeat, prompts):
                    counts[phase, kind] += kind != "likely" or repeat < likely_rounds
        return [
            PlannedArm(
                asset=self._lane.arm.asset,
                target=str(self._connections[phase].target),
                purpose=phase,
                cases=len(each),
                stored=counts[phase, "stored"],
                likely_calls=counts[phase, "likely"],
                worst_calls=counts[phase, "worst"],
                cost_per_call_usd=_mean([*self._costs[phase].values()] or each),
                tokens_per_call=round(fmean(tokens[phase])),
            )
            for phase, each in estimates.items()
        ]

    async def _needs(
        self, case: Case, repeat: int, prompts: Mapping[str, str]
    ) -> AsyncIterator[tuple[str, str]]:
        """Walks one trial over the store, and says how each phase counts in the plan."""
        stored: list[str] = []
        is_whole = True

        async def recall(phase: str, prompt: str, /, *, system: str = "") -> str:
            nonlocal is_whole
            call = self._call(case, repeat, phase, self._request(case, prompt, system))
            if not (answer := self._stored(call, self._connections[phase].last_served)):
                is_whole = False
                raise _UnansweredError
            stored.append(phase)
            return self._output(phase, answer)

        with suppress(Exception):  # A crash is for the trial itself to report.
            await self._runner.conduct(self._lane.requests[case.id], self._options, recall)
        path: list[object] = [self._lane.arm.asset, self._lane.inputs[case.id], repeat]
        may_have_moved = False
        for phase, prompt in prompts.items():
            connection = self._connections[phase]
            path += (phase, str(connection.target), prompt)
            is_missing = not is_whole and phase not in stored
            # If an alias has moved, its phase and all that follow are asked again.
            may_have_moved |= connection.served is None and (phase in stored or is_missing)
            kinds = {
                "stored": phase in stored,
                "likely": is_missing,
                "worst": is_missing or may_have_moved,
            }
            for kind in filter(kinds.get, kinds):
                if self._shared.plan_once(digest([kind, path])):
                    yield phase, kind

    async def trial(self, case: Case) -> StoredTrial | TrialError | None:
        """Take one trial of the case. None if the lane had to stop."""
        repeat = self._taken[case.id]
        self._taken[case.id] += 1
        unasked = set(self._foresee(case))
        answers: dict[str, StoredTrial] = {}
        # Noted here, so that a pipeline cannot turn an outage into an outcome by catching it.
        failures: list[Exception] = []

        async def ask(phase: str, prompt: str, /, *, system: str = "") -> str:
            try:
                if phase not in unasked:
                    raise TrialError(f"the phase {phase!r} was asked twice, or unforeseen", "crash")
                unasked.remove(phase)
                request = self._request(case, prompt, system)
                answers[phase] = await self._answer(case, repeat, phase, request)
            except Exception as error:
                failures.append(error)
                raise
            return self._output(phase, answers[phase])

        output: object = None
        try:
            output = await self._runner.conduct(self._lane.requests[case.id], self._options, ask)
        except Exception as error:
            failures.append(error)
        if isinstance(output, str) and not failures:
            return self._file(case, output, answers)
        failure = failures[0] if failures else TypeError("its output is not text")
        if isinstance(failure, _UnansweredError):
            return None
        if isinstance(failure, TrialError):
            return failure
        if isinstance(failure, SkillgaugeError):
            raise failure
        return TrialError(f"the runner failed: {explain(failure)}", "crash")

    async def _answer(self, case: Case, repeat: int, phase: str, request: Request) -> StoredTrial:
        connection, shared = self._connections[phase], self._shared
        if request.system and "system" not in connection.info.supports:
            raise InputError(
                f"{phase} has a system prompt, which {connection.target} cannot be given. "
                "Use a runner that calls a model's API."
            )
        call = self._call(case, repeat, phase, request)
        async with shared.lock(call):
            while not (answer := self._stored(call, connection.served)):
                if failure := shared.failure(call):
                    raise failure
                if not await connection.waited_for_first_trial():
                    break
            ending = answer or await self._pay(phase, call, request)
            if isinstance(ending, TrialError):
                failure = TrialError(f"{phase} on {call.target}: {ending}", ending.kind)
                shared.note_failure(call, failure)
                raise failure
            return ending

    async def _pay(
        self, phase: str, call: _PhaseCall, request: Request
    ) -> StoredTrial | TrialError:
        calls, connection = self._shared.calls, self._connections[phase]
        max_cost_seen = max(self._costs[phase].values(), default=None)
        estimate = max_cost_seen or connection.estimate(request, connection.served)
        try:
            ending = await calls.pay(connection, call.key, call.input, request, estimate)
        except StoppedError as stop:
            self._lane.stop(str(stop))
            raise _UnansweredError from None
        assert ending is not None, "a phase's model may not retire"
        return ending

    def _output(self, phase: str, answer: StoredTrial) -> str:
        if answer.trace.cost_usd is not None:
            self._costs[phase][answer.id] = answer.trace.cost_usd
        return answer.trace.output

    def _stored(self, call: _PhaseCall, served: str | None) -> StoredTrial | None:
        """The newest stored answer, even if it is malformed.

        Asking until a model does well would flatter it.
        """
        connection = self._shared.calls.connection(call.target)
        found = self._store.trials.of_input(call.key, served, call.input) if served else []
        usable = (each for each in reversed(found) if self._lane.may_use(each, connection))
        return next(usable, None)

    def _file(self, case: Case, output: str, answers: Mapping[str, StoredTrial]) -> StoredTrial:
        """Store a trial once, however often it is put together again from the same answers."""
        traces = [answer.trace for answer in answers.values()]
        usages = [trace.usage for trace in traces if trace.usage]
        phases = {phase: {"model": a.trace.model, "trial": a.id} for phase, a in answers.items()}
        trace = Trace(
            output=output,
            model=self._lane.arm.target.model,
            usage=sum(usages, Usage()) if len(usages) == len(traces) else None,
            cost_usd=total(trace.cost_usd for trace in traces),
            truncated=any(trace.truncated for trace in traces),
            extra={"phases": phases},
        )
        key, case_input = self._lane.keys[case.id], self._lane.inputs[case.id]
        for earlier in self._store.trials.of_input(
            key, str(self._lane.connection.served), case_input
        ):
            if earlier.trace == trace:
                return earlier
        seconds = sum(answer.seconds for answer in answers.values())
        filed = self._store.trials.add(key, self._lane.arm.target, case_input, seconds, trace)
        return StoredTrial(*filed, case_input, seconds, trace)

    def _foresee(self, case: Case) -> Mapping[str, str]:
        where = f"{self._lane.arm.target.runner} cannot run the case {case.id!r}"
        try:
            prompts = self._runner.foresee(self._lane.requests[case.id], self._options)
        except Exception as error:
            reason = error if isinstance(error, InputError) else explain(error)
            raise InputError(f"{where}: {reason}") from error
        if unknown := prompts.keys() - self._connections.keys():
            raise InputError(f"{where}: it foresees {min(unknown)!r}, which is none of its phases.")
        return prompts

    def _call(self, case: Case, repeat: int, phase: str, request: Request) -> _PhaseCall:
        target = self._connections[phase].target
        key = ArmKey(self._lane.arm.asset, "", target.runner, json.dumps({"asks": phase}))
        key = key.via(self._connections[phase].route)
        asked = digest([request.system, request.prompt] if request.system else request.prompt)
        # It starts as a trial's input does, so that forgetting a case's history finds it.
        return _PhaseCall(target, key, f"{self._lane.inputs[case.id]}.{repeat}.{asked}")

    def _request(self, case: Case, prompt: str, system: str = "") -> Request:
        return Request(prompt=prompt, system=system, max_tokens=case.max_tokens)


def _mean(costs: Sequence[float | None]) -> float | None:
    return None if (whole := total(costs)) is None else whole / len(costs)
