"""The limits of a confined trial: disk, memory and processes.

They are watched from outside. The system's own limits cannot say which one a trial met, do not
hold for root, and count address space that Node and the JVM only reserve. They are a second line.

Memory and processes are measured 20 times a second, and the disk twice. On Linux, the kernel also
caps the threads of a user other than root, and ends the trial first if the machine runs out of
memory.
"""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from pathlib import Path

from skillgauge.files.text import MIB
from skillgauge.kernel import Isolation, TrialError
from skillgauge_adapters.workspace.folders import disk_use

_DISK_POLL_SECONDS = 0.5
_PROCESS_POLL_SECONDS = 0.05
_leaders: ContextVar[set[int] | None] = ContextVar("leaders", default=None)
"""The programs that are running for the current trial."""


@contextmanager
def counted(pid: int) -> Iterator[None]:
    """Counts this leader of a session, and all that it starts, towards the current trial."""
    if (leaders := _leaders.get()) is None:
        leaders = set()
    leaders.add(pid)
    try:
        yield
    finally:
        leaders.discard(pid)


def with_system_limits(confining: Sequence[str], isolation: Isolation) -> list[str]:
    """Adds what holds at once, between two looks of the watcher, to a sandbox's words."""
    outside = f"ulimit -c 0; ulimit -f {isolation.disk_bytes // 512 + 1}"
    inside: tuple[str, ...] = ()
    if sys.platform == "linux":
        # If the machine runs out of memory first, the trial is what the kernel ends.
        outside += "; { echo 1000 > /proc/self/oom_score_adj; } 2> /dev/null"
        # Inside, Linux counts only this sandbox's threads. Before 5.14 it counts all the user's.
        running = Path("/proc/loadavg").read_text(encoding="ascii").split()[3].partition("/")[2]
        most = 2 * _most_threads(isolation) + int(running)
        script = f'{{ ulimit -u {most} || ulimit -p {most}; }} 2> /dev/null; exec "$@"'
        inside = ("/bin/sh", "-c", script, "sh")
    return ["/bin/sh", "-c", f'{outside}; exec "$@"', "sh", *confining, *inside]


@asynccontextmanager
async def limited(root: Path, isolation: Isolation | None) -> AsyncIterator[None]:
    """Stops the block with a `TrialError` once its folder or its processes pass a limit."""
    leaders: set[int] = set()
    token = _leaders.set(leaders)
    try:
        if isolation is None:
            yield
            return
        async with stoppable() as stop:
            disk = asyncio.create_task(_watch_disk(root, isolation, stop))
            try:
                with _watching_processes(leaders, isolation, stop):
                    yield
            finally:
                disk.cancel()
        if disk_use(root) > isolation.disk_bytes:
            raise _wrote_too_much(isolation)
    finally:
        _leaders.reset(token)


Stop = Callable[[Exception], None]


@asynccontextmanager
async def stoppable() -> AsyncIterator[Stop]:
    """Yields a function by which any thread ends the block with an error, whatever it returns."""
    loop, errors, is_open = asyncio.get_running_loop(), list[Exception](), True

    def cancel() -> None:
        if is_open and not timeout.expired():
            timeout.reschedule(0)

    def stop(error: Exception) -> None:
        if is_open:
            errors.append(error)
            loop.call_soon_threadsafe(cancel)

    try:
        async with asyncio.timeout(None) as timeout:
            try:
                yield stop
            finally:
                is_open = False
    except Exception:
        # Whatever else went wrong then followed from the first error.
        if not errors:
            raise
    if errors:
        raise errors[0]


async def _watch_disk(root: Path, isolation: Isolation, stop: Stop) -> None:
    while True:
        await asyncio.sleep(_DISK_POLL_SECONDS)
        if await asyncio.to_thread(disk_use, root) > isolation.disk_bytes:
            return stop(_wrote_too_much(isolation))


@contextmanager
def _watching_processes(leaders: set[int], isolation: Isolation, stop: Stop) -> Iterator[None]:
    """Watch the trial's processes from a separate thread.

    That way, a busy event loop gives a fork loop no head start.
    """
    from skillgauge_adapters.workspace.process_usage import Census  # psutil is slow to import.

    census, ended = Census(leaders), threading.Event()

    def excess() -> TrialError | None:
        census.update(isolation.processes)
        if len(census.members) > isolation.processes:
            return _past("processes", f"ran over {isolation.processes:,} processes at once")
        if census.holds_over(isolation.memory_bytes):
            return _past("memory_mb", f"used over {isolation.memory_bytes // MIB:,} MB of memory")
        if census.threads() > _most_threads(isolation):
            return _past("processes", f"ran over {_most_threads(isolation):,} threads at once")
        return None

    def watch() -> None:
        while not ended.wait(_PROCESS_POLL_SECONDS):
            if (leaders or census.members) and (error := excess()):
                stop(error)
                census.kill()
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _most_threads(isolation: Isolation) -> int:
    return 1024 + 8 * isolation.processes


def _wrote_too_much(isolation: Isolation) -> TrialError:
    return _past("disk_mb", f"wrote over {isolation.disk_bytes // MIB:,} MB")


def _past(setting: str, what: str) -> TrialError:
    return TrialError(f"the trial {what} (`{setting}` under [sandbox] in the settings)")
