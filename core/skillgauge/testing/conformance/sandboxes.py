"""What every sandbox must do."""

import asyncio
import os
import socket
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from skillgauge.files.programs import PYTHON, interpreter_paths, outermost, system_paths
from skillgauge.kernel import Confinement, Mount, Sandbox
from skillgauge.testing.conformance.expecting import expect, folder_with, only_if
from skillgauge.testing.server import ScriptedServer


@frozen(kw_only=True)
class SandboxRig:
    sandbox: Sandbox


def keeps_streams_variables_and_the_exit_code(rig: SandboxRig) -> None:
    with folder_with({}) as root:
        ran = _run(rig, root, 'read line; echo "$line $GIVEN" | tee made; exit 7')
        expect(ran, (7, "typed given\n"), "the exit code and the output")
        expect((root / "work/made").exists(), True, "whether it wrote in its working folder")


def shows_only_its_mounts(rig: SandboxRig) -> None:
    files = {"shown/a": "SHOWN\n", "shown/hidden/a": "HIDDEN\n", "other/a": "OTHER\n"}
    with folder_with(files) as root:
        shown = root / "shown"
        script = f"cat {shown}/a {shown}/hidden/a {root}/other/a; echo x > {shown}/a"
        _, output = _run(rig, root, script, [Mount(shown, str(shown))], hidden=[shown / "hidden"])
        expect(output, "SHOWN\n", "what it could read")
        expect((shown / "a").read_text(), "SHOWN\n", "a file in a read-only mount")


def moves_a_mount(rig: SandboxRig) -> None:
    only_if(rig.sandbox.moves_paths, "it does not move paths")
    with folder_with({"shown/a": "SHOWN"}) as root:
        ran = _run(rig, root, "cat /moved/a", [Mount(root / "shown", "/moved")])
        expect(ran, (0, "SHOWN"), "the file at the mount's target")


def reaches_only_its_ports(rig: SandboxRig) -> None:
    post = "import sys, urllib.request as web; web.urlopen(sys.argv[1], b'{}', 10)"
    with (
        folder_with({}) as root,
        ScriptedServer(lambda request: "") as allowed,
        socket.create_server(("127.0.0.1", 0)) as other,
    ):
        urls = f"{allowed.url}/responses http://127.0.0.1:{other.getsockname()[1]}"
        port = int(allowed.url.rpartition(":")[2])
        _run(rig, root, f'for url in {urls}; do {PYTHON} -c "{post}" $url; done', ports=[port])
        expect(len(allowed.requests), 1, "the requests to the allowed port")
        other.setblocking(False)
        with suppress(BlockingIOError):
            expect(other.accept()[1], None, "a connection to another port")


SANDBOX_CHECKS: Sequence[Callable[[SandboxRig], None]] = (
    keeps_streams_variables_and_the_exit_code,
    shows_only_its_mounts,
    moves_a_mount,
    reaches_only_its_ports,
)


def _run(
    rig: SandboxRig,
    root: Path,
    script: str,
    mounts: Sequence[Mount] = (),
    hidden: Sequence[Path] = (),
    ports: Sequence[int] = (),
) -> tuple[int, str]:
    work, scratch = root / "work", root / "scratch"
    work.mkdir()
    scratch.mkdir()
    shared = outermost((*system_paths(), *interpreter_paths((), Path.home())))
    confinement = Confinement(
        mounts=(
            *(Mount(path, str(path)) for path in shared),
            *mounts,
            Mount(work, str(work), True),
        ),
        hidden=tuple(hidden),
        workdir=str(work),
        ports=tuple(ports),
        scratch=scratch,
    )
    environ = {"PATH": os.defpath, "HOME": str(work), "TMPDIR": str(work), "GIVEN": "given"}

    async def run() -> tuple[int, str]:
        async with rig.sandbox.confine(confinement) as words:
            # In a thread, since the sandbox may serve its ports on this event loop.
            done = await asyncio.to_thread(
                subprocess.run,
                [*words, "/bin/sh", "-c", script],
                cwd=work,
                env=environ,
                input="typed\n",
                capture_output=True,
                text=True,
                timeout=120,
                start_new_session=True,
            )
        return done.returncode, done.stdout

    return asyncio.run(run())
