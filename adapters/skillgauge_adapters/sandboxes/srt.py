"""Anthropic's sandbox runtime: Seatbelt on macOS, and bubblewrap on Linux."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from skillgauge.files.programs import program_paths, without_links
from skillgauge.kernel import Confinement, TargetError
from skillgauge_adapters.workspace.folders import trial_folder

_MACOS_PRIVATE = ("/Users", "/Volumes", "/private/tmp", "/private/var/folders", "/private/var/root")
_SHARED_TMP = "/tmp/claude"
"""srt lets every sandbox write here unless it is told not to."""

# srt protects dotfiles in its own working folder, and leaves placeholders of them there. So it
# starts elsewhere. It also sets TMPDIR.
_OUTSIDE = """\
start={start}; tmp=$TMPDIR; cd {scratch} || exit
TMPDIR={sockets} PATH={path} exec {srt} --settings settings.json -- \
    /bin/sh -c {inside} sh "$start" "$tmp" "$PATH" "$@"
"""
_INSIDE = 'cd "$1" && export TMPDIR="$2" PATH="$3" && shift 3 && exec "$@"'
# On Linux its proxy is the only way out, and some hosts never use a proxy for loopback.
_FORWARD = """\
login=${{HTTP_PROXY#http://}} port={port}
socat TCP-LISTEN:$port,bind=127.0.0.1,fork \\
    "PROXY:localhost:127.0.0.1:$port,proxyport=${{HTTP_PROXY##*:}},proxyauth=$(
        echo "${{login%@*}}" | sed s/%3D/=/g)" < /dev/null > /dev/null 2>&1 &
until grep -qi ":{port:04x} 0*:0000 0A" /proc/net/tcp; do kill -0 $! || exit; sleep 0.01; done
"""


@asynccontextmanager
async def confine(confinement: Confinement) -> AsyncIterator[Sequence[str]]:
    if sys.platform == "win32":
        raise TargetError("it is not supported on Windows. Use WSL.")
    if (program := shutil.which("srt")) is None:
        raise TargetError(
            "`srt` is not on PATH. Install it: npm install -g @anthropic-ai/sandbox-runtime"
        )
    # Commands must see the sockets of its proxy, whose paths must be short.
    with trial_folder(Path("/tmp")) as sockets:
        yield _words(program, confinement, sockets)


def _words(program: str, confinement: Confinement, sockets: Path) -> list[str]:
    mounts = confinement.mounts
    writable = [str(mount.source) for mount in mounts if mount.writable]
    read_only = [mount.source for mount in mounts if not mount.writable]
    private = _MACOS_PRIVATE if sys.platform == "darwin" else ("/",)
    locked = [path for path in read_only if any(map(path.is_relative_to, writable))]
    shared = [*set(read_only).difference(locked), *program_paths(Path(program), Path.home())]
    settings: dict[str, dict[str, object]] = {
        "network": {
            "allowedDomains": [
                *confinement.domains,
                *(f"127.0.0.1:{p}" for p in confinement.ports),
            ],
            "deniedDomains": [],
        },
        "filesystem": {
            "denyRead": [*private, _SHARED_TMP, *map(str, confinement.hidden)],
            "allowRead": [*writable, *without_links([*shared, sockets])],
            "allowWrite": writable,
            "denyWrite": [_SHARED_TMP, *map(str, locked)],
            "allowGitConfig": True,
        },
    }
    inside = _INSIDE
    if sys.platform != "darwin":
        inside = "".join(_FORWARD.format(port=port) for port in confinement.ports) + inside
    elif confinement.ports:
        # Seatbelt lets a command connect to a proxy's port, and to no other.
        kinds = ("socksProxyPort", "httpProxyPort")
        settings["network"].update(zip(kinds, confinement.ports, strict=False))
    (confinement.scratch / "settings.json").write_text(json.dumps(settings))
    script = _OUTSIDE.format(
        start=shlex.quote(confinement.workdir) if confinement.workdir else "$PWD",
        scratch=shlex.quote(str(confinement.scratch)),
        sockets=shlex.quote(str(sockets)),
        path=shlex.quote(os.environ.get("PATH", os.defpath)),
        srt=shlex.quote(os.path.abspath(program)),
        inside=shlex.quote(inside),
    )
    return ["/bin/sh", "-c", script, "sh"]
