"""Showing the ports of one sandbox in the trial's others."""

import functools
import shlex
from pathlib import Path

from skillgauge.files.programs import PYTHON
from skillgauge.kernel import TrialError
from skillgauge_adapters.workspace.box import Box
from skillgauge_adapters.workspace.shell import Shell


async def offer_ports(shell: Shell, box: Box, folder: Path) -> None:
    """They show in every sandbox that starts later. The shell's sandbox must have the folder."""
    bridge = [PYTHON, "-I", "-S", "-c", _bridge_source()]
    code, output = await shell.run(shlex.join([*bridge, "offer", box.shown(folder)]))
    if code != 0:
        raise TrialError(f"its servers cannot be shown to the trial: {output[-300:]}", "setup")
    box.starter += (*bridge, "show", box.shown(folder))


@functools.cache
def _bridge_source() -> str:
    return Path(__file__).with_name("port_bridge.py").read_text(encoding="utf-8")
