"""What runs on a worker's event loop, with the worker's own plugins, settings and environment.

Failures are returned, not raised: Dask would log them beside the task's arguments, and a
prompt may hold text from a user's history.
"""

import asyncio
import functools
import os
import tempfile
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve
from distributed import get_worker

from skillgauge.files.masking import Masker
from skillgauge.kernel import (
    Charge,
    Isolation,
    ModelInfo,
    Progress,
    Request,
    RunTrial,
    SkillgaugeError,
    Snapshot,
    Target,
    TargetError,
    Trace,
    TrialError,
    explain,
)
from skillgauge.kernel.executors import CheckJob, Ran, SandboxRequest, WorkingSandbox
from skillgauge.replay.worker import Installation, masked
from skillgauge_adapters.executors.dask.parcels import Parcel, unpack
from skillgauge_adapters.executors.dask.remote_calls import RemoteGate
from skillgauge_adapters.workspace.command_checks import run_check
from skillgauge_adapters.workspace.isolation import find_sandbox

IDLE_SECONDS = 60.0
_POLL_SECONDS = 0.1


class Errand(NamedTuple):
    """One target of one command. Commands that share a cluster share no session."""

    command: str
    target: Target
    version: str
    """The coordinator's skillgauge."""


class _OpenRunner:
    """An open runner. It closes once idle: a killed coordinator cannot say that it is done."""

    def __init__(self, errand: Errand, scratch: str) -> None:
        self.trials: set[asyncio.Task[Trace | None]] = set()
        self.used = asyncio.Event()
        self.opened: asyncio.Future[tuple[RunTrial, Path]] = asyncio.Future()
        self._task = asyncio.create_task(self._serve(errand, scratch))

    async def _serve(self, errand: Errand, scratch: str) -> None:
        async with AsyncExitStack() as stack:
            try:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch)))
                installation = await asyncio.to_thread(_installation, errand)
                runner, options = installation.runner(errand.target)
                run = await stack.enter_async_context(runner.open(errand.target.model, options))
                self.opened.set_result((run, folder))
                await self._until_idle()
            except Exception as error:
                self.opened.set_exception(error)
            finally:
                del _sessions[errand, scratch]

    async def _until_idle(self) -> None:
        while self.used.is_set() or self.trials:
            self.used.clear()
            await asyncio.sleep(IDLE_SECONDS)


# Dask calls plain functions, so what outlives a call belongs to the worker's process.
_sessions: dict[tuple[Errand, str], _OpenRunner] = {}
_under_way: dict[str, Request] = {}


def _session(errand: Errand, worker: Any) -> _OpenRunner:
    key = (errand, worker.local_directory)
    if key not in _sessions:
        _sessions[key] = _OpenRunner(*key)
    _sessions[key].used.set()
    return _sessions[key]


def _installation(errand: Errand) -> Installation:
    if (own := version("skillgauge")) != errand.version:
        raise TargetError(f"it has skillgauge {own}, not {errand.version}. Install the same.")
    return Installation()


@functools.lru_cache(maxsize=16)
def _sandboxing(command: str) -> WorkingSandbox:
    """The worker's sandbox, tested once for each command with the worker's own settings."""
    return find_sandbox(_confinement(command))


@functools.lru_cache(maxsize=16)
def _confinement(command: str) -> SandboxRequest:
    return Installation().sandbox_request()


async def _isolation(command: str, wanted: Isolation) -> Isolation:
    own = (await asyncio.to_thread(_sandboxing, command)).isolation
    return evolve(own, hidden=(*own.hidden, *wanted.hidden))


async def describe_sandbox(
    command: str,
) -> tuple[str, bool, Mapping[str, object]] | SkillgaugeError:
    try:
        found = await asyncio.to_thread(_sandboxing, command)
    except SkillgaugeError as error:
        return error
    return found.isolation.sandbox.name, found.isolation.sandbox.moves_paths, found.policy


async def take_check(command: str, wanted: Isolation, job: CheckJob) -> Ran | SkillgaugeError:
    try:
        return await run_check(await _isolation(command, wanted), job)
    except Exception as error:
        return _expected(error)


async def take_aside(errand: Errand, request: Request, dask_worker: Any) -> Trace | SkillgaugeError:
    """Ask a question that a trial is waiting for.

    As a Dask task, it could end up waiting for that trial's thread.
    """
    try:
        run, _ = await asyncio.shield(_session(errand, dask_worker).opened)
        request = evolve(request, confinement=await asyncio.to_thread(_confinement, errand.command))
        return masked(await run(request), request)
    except Exception as error:
        return masked(_expected(error), request)


async def describe(errand: Errand, model: str) -> ModelInfo | SkillgaugeError:
    def ask() -> ModelInfo:
        return _installation(errand).describe(errand.target, model)

    try:
        return await asyncio.to_thread(ask)
    except SkillgaugeError as error:
        return error


async def get_ready(errand: Errand, dask_worker: Any) -> SkillgaugeError | None:
    try:
        await asyncio.shield(_session(errand, dask_worker).opened)
    except SkillgaugeError as error:
        return error
    return None


async def take_trial(
    errand: Errand, task_key: str, request: Request, parcels: Mapping[str, Parcel]
) -> tuple[str, Trace | SkillgaugeError | None, list[Charge]]:
    """This worker's address, how the trial ended, and its charges.

    The ending is None if the trial needs the parcels or was cancelled.
    """
    worker = get_worker()
    session = _session(errand, worker)
    request = evolve(request, gate=RemoteGate(task_key.removesuffix("-files"), worker.log_event))
    trial = asyncio.create_task(_run(errand, session, request, parcels))
    session.trials.add(trial)
    _under_way[task_key] = request
    try:
        # Dask never interrupts a task. It marks one that no client wants any more, which
        # covers a timeout, Ctrl-C and a coordinator that was killed.
        while worker.state.tasks[task_key].state != "cancelled":
            await asyncio.wait([trial], timeout=_POLL_SECONDS)
            if trial.done():
                trace = trial.result()
                return worker.address, trace and masked(trace, request), request.progress.charges
        return worker.address, None, []
    except Exception as error:
        return worker.address, masked(_expected(error), request), request.progress.charges
    finally:
        _under_way.pop(task_key, None)
        trial.cancel()
        with suppress(Exception, asyncio.CancelledError):
            await trial  # The slot stays taken until the host's process has ended.
        session.trials.remove(trial)


async def progress_of(trial: str) -> Progress | None:
    """The trial's progress, or None unless this worker runs it."""
    for task_key, request in _under_way.items():
        if task_key.startswith(trial):
            messages = Masker(os.environ).record(tuple(request.progress.messages), request)
            return evolve(request.progress, messages=messages)
    return None


def _expected(error: BaseException) -> SkillgaugeError:
    if isinstance(error, SkillgaugeError):
        return error
    return TrialError(f"the runner failed: {explain(error)}", "crash")


def snapshots_in(request: Request) -> list[Snapshot]:
    return [each for each in (request.skill, *request.rivals) if each]


async def _run(
    errand: Errand, session: _OpenRunner, request: Request, parcels: Mapping[str, Parcel]
) -> Trace | None:
    run, kept = await asyncio.shield(session.opened)
    for fingerprint, parcel in parcels.items():
        unpack(parcel, kept / fingerprint)
    here = {}
    for snapshot in snapshots_in(request):
        if not (folder := kept / snapshot.fingerprint).is_dir():
            return None
        inside = snapshot.folder.relative_to(snapshot.root or snapshot.folder)
        (folder / inside).mkdir(parents=True, exist_ok=True)
        here[snapshot] = evolve(snapshot, folder=folder / inside, root=snapshot.root and folder)
    if request.isolation:
        request = evolve(request, isolation=await _isolation(errand.command, request.isolation))
    request = evolve(request, confinement=await asyncio.to_thread(_confinement, errand.command))
    skill = request.skill and here[request.skill]
    rivals = tuple(here[rival] for rival in request.rivals)
    try:
        return await run(evolve(request, skill=skill, rivals=rivals))
    except SystemExit as error:  # Out of a task, it would stop the worker's event loop.
        raise _expected(error) from error
