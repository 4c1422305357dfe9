"""Commands and files inside one sandbox. What a command leaves running lasts until it closes."""

import base64
import functools
import json
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from skillgauge.files.programs import PYTHON
from skillgauge.kernel import TrialError
from skillgauge.kernel.executors import Ran
from skillgauge_adapters.workspace.box import Box
from skillgauge_adapters.workspace.process import Child, running


class ShellError(Exception):
    """The command could not be started, or the file could not be used."""


class Shell:
    def __init__(
        self,
        box: Box,
        stack: AsyncExitStack,
        variables: Mapping[str, str],
        read_only: Iterable[Path] = (),
    ) -> None:
        self._read_only = tuple(read_only)
        self._box = box
        self._stack = stack
        self._variables = variables
        self._child: Child | None = None

    @property
    def pid(self) -> int:
        assert self._child is not None
        return self._child.pid

    async def has_left_processes(self) -> bool:
        """Whether a command left any running. It waits for them to finish starting."""
        return bool((await self._ask("settle"))["left"])

    async def run(self, command: str, seconds: float | None = None) -> Ran:
        answer = await self._ask("run", command, seconds)
        return Ran(answer["exit_code"], answer["output"])

    async def read(self, path: str, most: int) -> bytes:
        """The start of a file, or the names in a folder."""
        return base64.b64decode((await self._ask("read", path, most))["content"])

    async def write(self, path: str, content: bytes) -> None:
        await self._ask("write", path, base64.b64encode(content).decode())

    async def _ask(self, *request: object) -> dict[str, Any]:
        child = self._child = self._child or await self._start()
        child.send(json.dumps(request) + "\n")
        if (answer := await anext(child.events(), None)) is None:
            # Such as by `pkill python`. The next request starts another.
            self._child = None
            await self._stack.aclose()
            raise ShellError("the shell was killed, with everything that ran in it")
        if "error" in answer:
            raise ShellError(answer["error"])
        return answer

    async def _start(self) -> Child:
        words = await self._stack.enter_async_context(self._box.confined(read_only=self._read_only))
        command = [*words, PYTHON, "-I", "-S", "-c", _server_source()]
        environ = {**self._box.environ, **self._variables}
        child = await self._stack.enter_async_context(
            running(command, cwd=self._box.cwd, environ=environ)
        )
        child.send(json.dumps(["read", ".", 0]) + "\n")
        if await anext(child.events(), None) is None:
            await child.wait()
            raise TrialError(f"the sandbox did not start: {child.complaint}", "setup")
        return child


@asynccontextmanager
async def shell_in(box: Box, variables: Mapping[str, str] | None = None) -> AsyncIterator[Shell]:
    """A shell in the box, which starts with the first request."""
    async with AsyncExitStack() as stack:
        yield Shell(box, stack, variables or {})


@functools.cache
def _server_source() -> str:
    return Path(__file__).with_name("shell_server.py").read_text(encoding="utf-8")
