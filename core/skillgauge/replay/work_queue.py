"""The order of a stage's work: an earlier study's goes first, and later ones fill the free jobs.

So studies finish one after another, and a stop leaves verdicts and not fragments.
"""

import asyncio
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

T = TypeVar("T")

_rank: ContextVar[int] = ContextVar("rank")
"""The place of the study that the current task belongs to."""


class _Job(NamedTuple):
    rank: int
    order: int
    work: Callable[[], Awaitable[object]]
    done: asyncio.Future[None]


class WorkQueue:
    def __init__(self) -> None:
        self._jobs: asyncio.PriorityQueue[_Job] = asyncio.PriorityQueue()
        self._order = itertools.count()

    async def run(
        self, studies: Iterable[Callable[[], Awaitable[T]]], jobs: int, room: Callable[[], float]
    ) -> list[T]:
        """Run the studies, with `jobs` workers for what they queue. An error cancels all.

        `room` says how many studies may be unfinished at once. One always may.
        """
        tasks: list[asyncio.Task[T]] = []
        unfinished: set[asyncio.Task[T]] = set()
        self._jobs = asyncio.PriorityQueue()
        try:
            async with asyncio.TaskGroup() as group:
                workers = [group.create_task(self._work()) for _ in range(jobs)]
                most = room()
                for rank, study in enumerate(studies):
                    while unfinished and len(unfinished) + 1 > most:
                        _, unfinished = await asyncio.wait(
                            unfinished, return_when="FIRST_COMPLETED"
                        )
                        most = room()
                    tasks.append(group.create_task(_ranked(rank, study)))
                    unfinished.add(tasks[-1])
                if tasks:
                    await asyncio.wait(tasks)
                for worker in workers:
                    worker.cancel()
        except BaseExceptionGroup as errors:
            first = errors.exceptions[0]
            raise first from first.__cause__
        return [task.result() for task in tasks]

    def add(self, work: Callable[[], Awaitable[object]]) -> asyncio.Future[None]:
        """Queue work of the current study. The future is set when it is done."""
        done = asyncio.get_running_loop().create_future()
        self._jobs.put_nowait(_Job(_rank.get(), next(self._order), work, done))
        return done

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait for a worker, and keep it for the block. Queued work must never ask for one."""
        begun, ended = asyncio.Event(), asyncio.Event()

        async def lend() -> None:
            begun.set()
            await ended.wait()

        self.add(lend)
        try:
            await begun.wait()
            yield
        finally:
            ended.set()

    async def _work(self) -> None:
        while True:
            job = await self._jobs.get()
            await job.work()
            if not job.done.cancelled():
                job.done.set_result(None)
            await asyncio.sleep(0)  # Its study may now queue more, which outranks what waits.


async def _ranked(rank: int, study: Callable[[], Awaitable[T]]) -> T:
    _rank.set(rank)
    return await study()
