"""A trial's temporary folder, and clearing those that a killed run left behind."""

import functools
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

TRIAL_PREFIX = "skillgauge-trial-"
"""A prefix in every replay's working directory, which tells replays from real use in a host's
records."""

_LOCKED = "in-use"
"""The name of a file that is written once the folder is locked. A folder that has it and is not
locked was abandoned."""


@contextmanager
def trial_folder(parent: Path | None = None) -> Iterator[Path]:
    """A temporary folder, which is cleared even after a kill."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    _clear_abandoned(parent)
    root = Path(tempfile.mkdtemp(prefix=TRIAL_PREFIX, dir=parent))
    with ExitStack() as stack:
        stack.enter_context(_lock(root))
        stack.callback(_remove, root)
        (root / _LOCKED).touch()
        yield root


def make_readable(folder: Path) -> None:
    """Restore the owner's permissions on subfolders, which a trial may have removed.

    Links are never followed.
    """
    for parent, children, _ in os.walk(folder):
        for child in (Path(parent, name) for name in children):
            with suppress(OSError):
                mode = child.lstat().st_mode
                if stat.S_ISDIR(mode) and mode & 0o700 != 0o700:
                    child.chmod(mode | 0o700)


def empty(folder: Path) -> None:
    folder.chmod(0o700)
    _remove(folder)
    folder.mkdir()


def disk_use(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in (".", *names):
            with suppress(OSError):
                # Even an empty file takes a block, or millions of them would cost nothing.
                total += max(4096, os.lstat(os.path.join(parent, name)).st_size)
    return total


def _remove(root: Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    if root.exists():
        make_readable(root)
        shutil.rmtree(root, ignore_errors=True)


@functools.cache
def _clear_abandoned(parent: Path) -> None:
    if sys.platform != "win32":
        for root in parent.glob(f"{TRIAL_PREFIX}*"):
            with suppress(OSError):
                is_ours = not root.is_symlink() and root.stat().st_uid == os.getuid()
                if is_ours and (root / _LOCKED).exists():
                    with _lock(root):
                        _remove(root)


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    """Lock a folder, or raise `OSError` if another process has it.

    The system releases the lock when the process ends.
    """
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
