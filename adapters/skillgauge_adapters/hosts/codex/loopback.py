"""Letting commands in Codex's own sandbox reach a trial's mocks and servers, and nothing else.

That sandbox allows no socket, unless Codex's proxy is on. Each command then has a network of its
own, and the proxy, which is given no domain, refuses everything.
"""

import shlex
import socket
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from skillgauge.files.programs import PYTHON, interpreter_paths, system_paths
from skillgauge.kernel import Machine
from skillgauge_adapters.driver import Site
from skillgauge_adapters.hosts.codex import settings
from skillgauge_adapters.hosts.loading.queries import started

OWN_NETWORK: Mapping[str, Any] = {
    "features.network_proxy": True,
    "permissions.trial.network": {"enabled": True},
}
_TEST = """\
import os, socket, sys
from urllib.parse import urlsplit
socket.create_server(("127.0.0.1", 0))
if socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1]))) == 0:
    sys.exit("it does not block the network")
proxy = urlsplit(os.environ["HTTP_PROXY"])
way_out = socket.create_connection((proxy.hostname, proxy.port))
way_out.sendall(b"CONNECT 127.0.0.1:%s HTTP/1.1\\r\\n\\r\\n" % sys.argv[1].encode())
if b" 403 " not in way_out.recv(100):
    sys.exit("its proxy does not block the network")
"""


def start_up_variables(site: Site) -> dict[str, str]:
    """The variables by which each shell opens the trial's ports, and keeps its mocks on PATH."""
    workspace = site.workspace
    if not (workspace.starter or site.request.mocks):
        return {}
    first = shlex.quote(workspace.environ["PATH"].partition(":")[0])
    lines = [f'case "$PATH" in {first}:*) ;; *) PATH={first}:$PATH ;; esac']
    if workspace.starter:
        direct = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost")
        variables = {**direct, **workspace.proxy, "TRIAL_HAS_PORTS": "1"}
        exported = shlex.join(["export", *map("=".join, variables.items())])
        opened = shlex.join(workspace.starter)
        lines.append(f'if [ -z "${{TRIAL_HAS_PORTS-}}" ]; then {exported}; {opened}; fi')
    (script := workspace.add_folder("shell") / ".zshenv").write_text("\n".join(lines), "utf-8")
    return {"BASH_ENV": str(script), "ZDOTDIR": str(script.parent)}


async def network_fault(program: str, paths: Sequence[Path], machine: Machine) -> str | None:
    """Why commands cannot have a network of their own, or None if they can."""
    shown = [machine.cwd, *paths, *system_paths(), *interpreter_paths([], machine.home)]
    chosen = {**settings.COMMON, **settings.showing(shown), **OWN_NETWORK}
    with socket.create_server(("127.0.0.1", 0)) as outside:
        test = [PYTHON, "-I", "-S", "-c", _TEST, str(outside.getsockname()[1])]
        command = [program, "sandbox", *settings.overrides(chosen), *test]
        async with started(command, machine) as child:
            return None if await child.wait() == 0 else child.complaint
