"""A child process. However its block is left, nothing that it started is still running."""

import asyncio
import json
import os
import subprocess
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO, Any

from skillgauge.files.text import MIB
from skillgauge.kernel import TargetError, TrialError
from skillgauge_adapters.workspace import keeper
from skillgauge_adapters.workspace.limits import counted

MAX_LINE_BYTES = 64 * MIB
MAX_OUTPUT_BYTES = 256 * MIB
GRACE_SECONDS = 2.0
_STDERR_BYTES = 64 * 1024


class Child:
    def __init__(self, process: asyncio.subprocess.Process, stderr: IO[bytes]) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self.pid = process.pid
        self._process = process
        self._stdin = process.stdin
        self._stdout = process.stdout
        self._stderr = stderr
        self._printed = 0

    def send(self, text: str, *, last: bool = False) -> None:
        """Write to the child's input, without blocking however long the text is.

        `last` closes the input.
        """
        self._stdin.write(text.encode())
        if last:
            self._stdin.close()

    async def lines(self) -> AsyncIterator[str]:
        try:
            async for line in self._stdout:
                self._printed += len(line)
                if self._printed > MAX_OUTPUT_BYTES:
                    raise TrialError(f"the trial printed over {MAX_OUTPUT_BYTES // MIB} MiB")
                yield line.decode(errors="replace")
        except ValueError:
            raise TrialError(f"the host printed a line over {MAX_LINE_BYTES // MIB} MiB") from None

    async def events(self) -> AsyncIterator[dict[str, Any]]:
        """The lines that are JSON objects. Hosts print warnings between them."""
        async for line in self.lines():
            if line.startswith("{"):
                try:
                    event = json.loads(line)
                except ValueError:
                    continue
                yield event

    async def wait(self) -> int:
        """Wait for the child's exit code. Read its output to the end first."""
        return await self._process.wait()

    @property
    def stderr(self) -> str:
        """The end of what the child wrote to stderr.

        Read it once the host has answered or exited.
        """
        self._stderr.seek(max(0, os.fstat(self._stderr.fileno()).st_size - _STDERR_BYTES))
        return self._stderr.read().decode(errors="replace")

    @property
    def complaint(self) -> str:
        """The end of `stderr`, short enough to quote in an error message."""
        return self.stderr.strip()[-300:] or "no message"


@asynccontextmanager
async def running(
    command: Sequence[str | Path], *, cwd: Path, environ: Mapping[str, str]
) -> AsyncIterator[Child]:
    """Start a program with exactly this environment. Bound it with `asyncio.timeout`."""
    with tempfile.TemporaryFile() as stderr:
        streams = (subprocess.PIPE, subprocess.PIPE, stderr.fileno())
        async with running_on(streams, command, cwd=cwd, environ=environ) as process:
            yield Child(process, stderr)


@asynccontextmanager
async def running_on(
    streams: Sequence[int], command: Sequence[str | Path], *, cwd: Path, environ: Mapping[str, str]
) -> AsyncIterator[asyncio.subprocess.Process]:
    """The same, with these descriptors for its input, output and errors."""
    try:
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=cwd,
            env=environ,
            stdin=streams[0],
            stdout=streams[1],
            stderr=streams[2],
            limit=MAX_LINE_BYTES,
            start_new_session=True,
        )
    except OSError as error:
        raise TargetError(
            f"{command[0]} cannot be started: {error.strerror}. Reinstall it."
        ) from error
    with keeper.kept(process.pid), counted(process.pid):
        try:
            yield process
        finally:
            await _end(process)


async def _end(process: asyncio.subprocess.Process) -> None:
    family = keeper.family_of(process.pid) if process.returncode is None else []
    try:
        if process.stdin:
            process.stdin.close()
        if family:
            # Asked before it is forced, since it may be saving a renewed login.
            keeper.ask_to_end(family)
            await _wait_briefly(process)
    finally:
        keeper.kill(process.pid, family)
    # Its pipes close only once they are read to the end.
    with suppress(TimeoutError):
        async with asyncio.timeout(GRACE_SECONDS):
            await process.communicate()


async def _wait_briefly(process: asyncio.subprocess.Process) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(GRACE_SECONDS):
            await process.wait()
