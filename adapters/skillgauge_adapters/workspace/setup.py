"""A case's `setup`, and the servers that it leaves running for the trial."""

from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from skillgauge.kernel import TrialError
from skillgauge_adapters.workspace.box import Box
from skillgauge_adapters.workspace.pausing import Pause
from skillgauge_adapters.workspace.ports import offer_ports
from skillgauge_adapters.workspace.shell import Shell, ShellError

_QUOTED_CHARACTERS = 300


class Setup:
    """The setup has a sandbox of its own, which lasts if it leaves a process running.

    Its ports then show in the trial's sandboxes too.
    """

    def __init__(self, box: Box) -> None:
        self._box = box
        self._stack = AsyncExitStack()
        self._shell: Shell | None = None
        self._pause = Pause()

    @property
    def leaders(self) -> list[int]:
        """The process at the top of its sandbox, while that lasts."""
        return [self._shell.pid] if self._shell else []

    async def run(self, commands: Sequence[str], read_only: Iterable[Path] = ()) -> None:
        """Whatever it leaves running is paused."""
        folder = self._box.add_folder("setup")
        shell = Shell(self._box, self._stack, {}, read_only)
        for command in commands:
            await _require(shell, command)
        if not await shell.has_left_processes():
            await self.end()
            return
        await offer_ports(shell, self._box, folder)
        self._shell = shell
        self.pause()

    def pause(self) -> None:
        if self._shell:
            self._pause.begin(self.leaders)

    def resume(self) -> None:
        self._pause.end()

    async def end(self) -> None:
        self.resume()
        self._shell, self._box.starter = None, []
        await self._stack.aclose()


async def _require(shell: Shell, command: str) -> None:
    failed = f"the setup `{command.strip()[:100]}` failed"
    try:
        code, output = await shell.run(f"set -e\n{command}")
    except ShellError as error:
        raise TrialError(f"{failed}: {error}", "setup") from error
    if code != 0:
        said = output.strip()[-_QUOTED_CHARACTERS:]
        raise TrialError(f"{failed} with exit code {code}: {said}".removesuffix(": "), "setup")
