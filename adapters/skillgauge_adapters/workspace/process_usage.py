"""Finding the processes of one trial, and measuring them. It is cheap enough to do very often."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from skillgauge_adapters.workspace import keeper

_OWN_MEMORY = re.compile(r"^(?:Pss_Anon|Pss_Shmem|SwapPss): +(\d+) kB", re.MULTILINE)


class Census:
    """Tracks a trial's processes.

    A process is looked up once, when it is new. A member stays one if its parent exits.
    """

    def __init__(self, leaders: set[int]) -> None:
        self.members: dict[int, psutil.Process] = {}
        self._leaders = leaders
        self._older = set(psutil.pids())
        self._others: dict[int, tuple[psutil.Process, int, int]] = {}
        """Processes that are new and not known to be members, with their parent and session."""

    def update(self, most: int) -> None:
        """Stops once there are more than `most` members, since a fork loop would outrun it."""
        alive = set(psutil.pids())
        self._older &= alive
        self.members = {pid: each for pid, each in self.members.items() if pid in alive}
        # A process whose parent has gone has another now, so it is looked up again.
        self._others = {p: row for p, row in self._others.items() if {p, row[1]} <= alive}
        known = -1
        while known != len(self.members):
            known = len(self.members)
            for pid in sorted(alive - self._older - self.members.keys()):
                with suppress(psutil.Error, OSError):
                    self._place(pid)
                if len(self.members) > most:
                    return

    def threads(self) -> int:
        total = 0
        for member in self.members.values():
            with suppress(psutil.Error):
                total += member.num_threads()
        return total

    def holds_over(self, most: int) -> bool:
        """Whether they use more than `most` bytes. Address space that is only reserved is free."""
        resident = dict(self._resident())
        if sum(resident.values()) <= most:
            return False
        return sum(_own_memory(pid, size) for pid, size in resident.items()) > most

    def kill(self) -> None:
        # Oldest first: the end of a sandbox's first process is the end of all that is in it.
        for leader in tuple(self._leaders):
            keeper.kill(leader, ())
        for member in self.members.values():
            keeper.kill(member.pid, [member])

    def _place(self, pid: int) -> None:
        if pid not in self._others:
            process = psutil.Process(pid)
            session = pid
            if sys.platform != "win32":
                session = os.getsid(pid)
            self._others[pid] = process, process.ppid(), session
        process, parent, session = self._others[pid]
        if session in self._leaders or parent in self.members or session in self.members:
            self.members[pid] = process
            del self._others[pid]

    def _resident(self) -> Iterator[tuple[int, int]]:
        for pid, member in self.members.items():
            with suppress(psutil.Error):
                yield pid, member.memory_info().rss


def _own_memory(pid: int, resident: int) -> int:
    """A slower, fairer measure of memory: shared pages count once, and mapped files not at all."""
    try:
        text = Path(f"/proc/{pid}/smaps_rollup").read_text(encoding="ascii")
    except ProcessLookupError:
        return 0
    except OSError:  # This is not Linux, or the process hides its memory.
        return resident if psutil.pid_exists(pid) else 0
    return sum(map(int, _OWN_MEMORY.findall(text))) * 1024 if "Pss_Anon" in text else resident
