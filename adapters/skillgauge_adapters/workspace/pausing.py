"""Holding a trial's processes still, so that none can swap a path while it is in use."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from skillgauge_adapters.workspace.keeper import family_of

if TYPE_CHECKING:
    import psutil


class Pause:
    def __init__(self) -> None:
        self._paused: set[psutil.Process] = set()

    def begin(self, leaders: Iterable[int]) -> None:
        import psutil

        leaders = list(leaders)
        # Again and again, since one that still runs may start another, or wake one.
        for _ in range(50):
            family = [member for leader in leaders for member in family_of(leader)]
            if not (awake := [member for member in family if not _is_at_rest(member)]):
                return
            self._paused.update(awake)
            for member in awake:
                with suppress(psutil.Error):
                    member.suspend()

    def end(self) -> None:
        while self._paused:
            import psutil

            with suppress(psutil.Error):
                self._paused.pop().resume()


def _is_at_rest(process: "psutil.Process") -> bool:
    import psutil

    try:
        return process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return True
