"""bubblewrap: new Linux namespaces that hold only what is mounted, and no network."""

import shutil
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import PurePosixPath

from skillgauge.files.programs import PYTHON
from skillgauge.kernel import Confinement, TargetError
from skillgauge_adapters.sandboxes.relay import HAND_OVER, PROXY_PORT, relaying

_SOCKET = "/run/relay.sock"
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")


@asynccontextmanager
async def confine(confinement: Confinement) -> AsyncIterator[Sequence[str]]:
    if sys.platform != "linux":
        raise TargetError("it is only for Linux")
    if (program := shutil.which("bwrap")) is None:
        raise TargetError("`bwrap` is not on PATH. Install it: apt install bubblewrap")
    words = [
        *(program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
        *("--hostname", "localhost", "--proc", "/proc", "--dev", "/dev"),
        *_mounts(confinement),
        *(("--chdir", confinement.workdir) if confinement.workdir else ()),
    ]
    # Both are in memory, where no limit on disk use would see what is written.
    sealed = ("--remount-ro", "/dev", "--remount-ro", "/", "--")
    if confinement.online:
        yield [*words, "--share-net", *sealed]
        return
    if not (confinement.ports or confinement.domains):
        yield [*words, *sealed]
        return
    ports = list(confinement.ports)
    if confinement.domains:
        ports.append(PROXY_PORT)
        for name in _PROXY_VARIABLES:
            words += ("--setenv", name, f"http://127.0.0.1:{PROXY_PORT}")
        for name in ("NO_PROXY", "no_proxy"):
            words += ("--setenv", name, "127.0.0.1")
    async with relaying(confinement) as address:
        helper = (PYTHON, "-I", "-S", "-c", HAND_OVER, _SOCKET, ",".join(map(str, ports)))
        yield [*words, "--ro-bind", str(address), _SOCKET, *sealed, *helper]


def _mounts(confinement: Confinement) -> Iterator[str]:
    """The mount arguments, outermost first, since a mount covers whatever was below it."""
    steps: list[tuple[str, tuple[str, ...]]] = [
        (mount.target, ("--bind" if mount.writable else "--ro-bind", str(mount.source)))
        for mount in confinement.mounts
    ]
    covers = [path for path in confinement.hidden if path.is_dir()]
    steps += (
        (str(path), ("--tmpfs",) if path in covers else ("--ro-bind", "/dev/null"))
        for path in confinement.hidden
    )
    for target, words in sorted(steps, key=lambda step: PurePosixPath(step[0]).parts):
        yield from (*words, target)
    for path in covers:
        yield from ("--remount-ro", str(path))
