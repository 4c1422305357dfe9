"""A runner whose trials run on Dask workers. The replay still orders, retries and stores them."""

import asyncio
import concurrent.futures
import random
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from functools import partial
from importlib.metadata import version
from typing import Any, NoReturn, TypeVar

from attrs import evolve, frozen
from distributed import Client, KilledWorker

from skillgauge.kernel import (
    Confinement,
    Gate,
    InputError,
    Isolation,
    ModelInfo,
    Request,
    Runner,
    RunTrial,
    SkillgaugeError,
    Target,
    TargetError,
    Trace,
    TrialError,
    explain,
)
from skillgauge.kernel.executors import CheckJob, Ran, SandboxRequest, WorkingSandbox
from skillgauge.replay.worker import has_live_user
from skillgauge_adapters.executors.dask import remote_calls, worker
from skillgauge_adapters.executors.dask.parcels import Parcel, pack

T = TypeVar("T")

_POLL_SECONDS = 0.25
_PROGRESS_SECONDS = 2.0
_is_within_trial = ContextVar("is_within_trial", default=False)


class Cluster:
    """One command's connection. The client has a thread and an event loop of its own."""

    def __init__(self, address: str) -> None:
        self.command = uuid.uuid4().hex
        self._address = address
        try:
            self._client: Any = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
        except (ValueError, TypeError) as error:
            raise InputError(f"--executor: {address!r} cannot be used: {error}.") from error
        except OSError as error:
            raise TargetError(
                f"No Dask scheduler answers at {address}. Start one, or correct --executor."
            ) from error
        self.gates_asked: dict[str, bool] = {}
        """For each running trial, whether its worker waits to repeat a request."""
        self._client.subscribe_topic(remote_calls.RETRIES_TOPIC, self._note_question)  # type: ignore[no-untyped-call]

    def _note_question(self, event: tuple[float, str]) -> None:
        if (key := event[1]) in self.gates_asked:  # Other commands may share the cluster.
            self.gates_asked[key] = True

    def close(self) -> None:
        self._client.close()

    def stand_in(self, runner: Runner, target: Target) -> Runner:
        return _RemoteRunner(self, runner, target)

    def start(self, work: Coroutine[Any, Any, T]) -> concurrent.futures.Future[T]:
        """Run one of the coroutines below where the client's methods can be awaited."""
        return asyncio.run_coroutine_threadsafe(work, self._client.loop.asyncio_loop)

    async def slots(self, per_worker: int | None) -> int:
        threads = (await self._client.nthreads()).values()
        return sum(min(each, per_worker or each) for each in threads)

    async def on_every_worker(self, function: Callable[..., Any], *given: object) -> dict[str, Any]:
        answers = await self._client.run(function, *given, on_error="return")
        # One that has just died is no fault: the scheduler drops it.
        answers = {name: each for name, each in answers.items() if not isinstance(each, OSError)}
        if not answers:
            raise TargetError(f"The cluster at {self._address} has no workers. Start some.")
        for name, answer in answers.items():
            if isinstance(answer, Exception):
                raise _blame(name, answer)
        return answers

    def sandbox(self, request: SandboxRequest) -> WorkingSandbox:
        asking = self.on_every_worker(worker.describe_sandbox, self.command)
        (name, moves_paths, policy), *others = self.start(asking).result().values()
        if any(other != (name, moves_paths, policy) for other in others):
            raise TargetError(
                "The workers have different sandboxes, or different [sandbox] settings. Make them "
                "the same, or a difference would be blamed on the model."
            )
        return WorkingSandbox(
            Isolation(sandbox=_WorkersSandbox(name, moves_paths), disk_bytes=0),
            policy,
            lambda wanted, job: asyncio.wrap_future(self.start(self._check(wanted, job))),
        )

    async def _check(self, wanted: Isolation, job: CheckJob) -> Ran:
        ending: Ran | SkillgaugeError = await self._task(
            f"check-{uuid.uuid4().hex}", partial(worker.take_check, self.command, wanted, job)
        )
        if isinstance(ending, SkillgaugeError):
            raise ending
        return ending

    async def aside(self, errand: worker.Errand, request: Request) -> Trace:
        name = random.choice(list(await self._client.nthreads()))
        answers = await self._client.run(worker.take_aside, errand, request, workers=[name])
        return _trace(name, answers[name])

    async def trial(self, errand: worker.Errand, key: str, request: Request) -> Trace:
        # The files go only to a worker that lacks them. As a dependency of the task, they
        # would draw every trial to the one worker that has them.
        name, ending, charges = await self._submit(errand, key, request, {})
        if ending is None:
            parcels = {
                each.fingerprint: pack(each.root or each.folder)
                for each in worker.snapshots_in(request)
            }
            name, ending, charges = await self._submit(
                errand, f"{key}-files", request, parcels, workers=[name], allow_other_workers=True
            )
        request.progress.charges += charges
        return _trace(name, ending)

    async def _submit(
        self,
        errand: worker.Errand,
        key: str,
        request: Request,
        parcels: Mapping[str, Parcel],
        **where: Any,
    ) -> Any:
        # Bound here, because Dask takes an argument that equals a task's key for its result.
        return await self._task(
            key, partial(worker.take_trial, errand, key, request, parcels), **where
        )

    async def _task(self, key: str, take: Callable[[], Any], **where: Any) -> Any:
        lost = TargetError(
            f"The Dask scheduler at {self._address} is gone. Finished trials are stored: "
            "the same command resumes."
        )
        if self._client.status != "running":
            raise lost
        task = self._client.submit(take, key=key, **where)
        try:
            return await task
        except KilledWorker as error:
            raise TrialError("every worker that took this trial died", "crash") from error
        except concurrent.futures.CancelledError as error:
            raise lost from error
        finally:
            task.release()


class _RemoteRunner:
    """Stands in for a runner. The `options` that it is given stay here: workers have their own."""

    def __init__(self, cluster: Cluster, runner: Runner, target: Target) -> None:
        self.name = runner.name
        self.modes = runner.modes
        self._cluster = cluster
        self._errand = worker.Errand(cluster.command, target, version("skillgauge"))

    def describe(self, model: str, options: Mapping[str, Any]) -> ModelInfo:
        cluster = self._cluster
        asking = cluster.on_every_worker(worker.describe, self._errand, model)
        infos: dict[str, ModelInfo] = cluster.start(asking).result()
        versions = {info.host_version: name for name, info in infos.items()}
        if len(versions) > 1:
            found = ", ".join(f"{each} on {name}" for each, name in versions.items())
            raise TargetError(
                f"The workers have different versions of {self.name}: {found}. "
                "Install the same on all, or a difference would be blamed on the model."
            )
        info = next(iter(infos.values()))
        entries = sorted({entry for each in infos.values() for entry in each.setup.items()})
        setup = {key: " or ".join(v for k, v in entries if k == key) for key, _ in entries}
        # A trial that waits in Dask's queue would use up its timeout there.
        return evolve(
            info, setup=setup, max_jobs=cluster.start(cluster.slots(info.max_jobs)).result()
        )

    @asynccontextmanager
    async def open(self, model: str, options: Mapping[str, Any]) -> AsyncIterator[RunTrial]:
        cluster = self._cluster
        await asyncio.wrap_future(
            cluster.start(cluster.on_every_worker(worker.get_ready, self._errand))
        )
        yield self._run

    async def _run(self, request: Request) -> Trace:
        cluster = self._cluster
        # The study's own gate cannot leave this process.
        gate, request = request.gate, evolve(request, gate=Gate())
        if _is_within_trial.get():
            return await asyncio.wrap_future(cluster.start(cluster.aside(self._errand, request)))
        key = f"trial-{uuid.uuid4().hex}"
        live = {
            "user": has_live_user(request) and request.user,
            "play_service": request.play_service,
        }
        played: dict[str, Any] = {name: each for name, each in live.items() if each}
        stand_ins: dict[str, Any] = {n: remote_calls.RemoteCall(f"{key}-{n}") for n in played}
        remote = evolve(request, **stand_ins)
        cluster.gates_asked[key] = False
        trial = asyncio.wrap_future(cluster.start(cluster.trial(self._errand, key, remote)))
        try:
            while not (await asyncio.wait([trial], timeout=_POLL_SECONDS))[0]:
                for name, function in played.items():
                    await self._answer(function, stand_ins[name].key)
                if cluster.gates_asked[key]:
                    cluster.gates_asked[key] = False
                    await self._answer(partial(remote_calls.wait_at, gate), key)
            return trial.result()
        finally:
            del cluster.gates_asked[key]
            try:
                if not trial.done():
                    await self._fetch_progress(request, key)
            finally:
                trial.cancel()

    async def _fetch_progress(self, request: Request, key: str) -> None:
        """Fetch a trial's progress before it is cancelled, since Dask then drops its result."""
        # A cluster that has stopped answering must not hide why the trial ended.
        with suppress(Exception):
            async with asyncio.timeout(_PROGRESS_SECONDS):
                answers = await self._ask_workers(worker.progress_of, key)
            for found in filter(None, answers.values()):
                request.progress.messages, request.progress.usage = found.messages, found.usage
                request.progress.charges = found.charges

    def _ask_workers(self, *call: Any) -> asyncio.Future[dict[str, Any]]:
        return asyncio.wrap_future(self._cluster.start(self._cluster.on_every_worker(*call)))

    async def _answer(self, function: Callable[[Any], Awaitable[object]], key: str) -> None:
        for asked in filter(None, (await self._ask_workers(remote_calls.collect, key)).values()):
            token = _is_within_trial.set(True)
            try:
                answer = await function(asked)
            finally:
                _is_within_trial.reset(token)
            await self._ask_workers(remote_calls.deliver, key, answer)


@frozen
class _WorkersSandbox:
    """Stands in for the sandbox that each worker has of its own."""

    name: str
    moves_paths: bool

    def confine(self, confinement: Confinement) -> NoReturn:
        raise TargetError("With --executor, commands run on the workers.")


def _trace(name: str, ending: Trace | SkillgaugeError) -> Trace:
    if isinstance(ending, SkillgaugeError):
        raise ending if isinstance(ending, TrialError) else _blame(name, ending)
    return ending


def _blame(name: str, error: Exception) -> SkillgaugeError:
    """Name the worker in an error.

    The error keeps its type, so that a retired model is still recognised.
    """
    if isinstance(error, SkillgaugeError):
        return type(error)(f"On the worker {name}: {error}")
    way_out = " Install skillgauge there." if isinstance(error, ImportError) else ""
    return TargetError(f"On the worker {name}: {explain(error)}.{way_out}")
