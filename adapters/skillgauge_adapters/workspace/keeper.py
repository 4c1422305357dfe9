"""Ends the processes of a skillgauge that was killed before it could end them itself.

It runs as a program of its own, which is told of each process on its standard input. That input
closes when skillgauge ends, however it ends.
"""

import functools
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil


@contextmanager
def kept(pid: int) -> Iterator[None]:
    _tell(pid)
    try:
        yield
    finally:
        _tell(-pid)


def family_of(pid: int) -> list["psutil.Process"]:
    """A process and its descendants.

    List them before ending the process: hosts give each shell its own session, which cannot be
    found once the host is gone.
    """
    import psutil

    with suppress(psutil.Error):
        leader = psutil.Process(pid)
        return [leader, *leader.children(recursive=True)]
    return []


def ask_to_end(family: Sequence["psutil.Process"]) -> None:
    """Signals the program itself. bubblewrap would not pass that on, but kill it."""
    import psutil

    with suppress(psutil.Error):
        next((each for each in family if each.name() != "bwrap"), family[0]).terminate()


def kill(leader: int, family: Sequence["psutil.Process"]) -> None:
    import psutil

    if sys.platform != "win32":
        # A group also holds the background jobs whose shell has exited.
        for group in {leader, *(member.pid for member in family)}:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()


def _tell(number: int) -> None:
    with suppress(OSError):
        os.write(_start(os.getpid())[0], b"%d\n" % number)


@functools.cache
def _start(owner: int) -> tuple[int, "subprocess.Popen[bytes]"]:
    """Start a keeper: one for each process, including a forked one."""
    reading, writing = os.pipe()
    keeper = subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=reading,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.path.abspath(os.sep),
        start_new_session=True,
    )
    os.close(reading)
    return writing, keeper


if __name__ == "__main__":
    running: set[int] = set()
    for number in map(int, sys.stdin):
        running = running | {number} if number > 0 else running - {-number}
    for pid in running:
        kill(pid, family_of(pid))
