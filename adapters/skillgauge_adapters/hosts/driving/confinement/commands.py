"""Starting commands for a host that holds a login, in a sandbox that does not.

The host is given a wrapper to put before each command. The wrapper hands its standard streams to
us over a socket that only the host can reach, and we start the command.
"""

import asyncio
import os
import shlex
import socket
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from skillgauge.files.programs import PYTHON
from skillgauge.kernel import TargetError
from skillgauge_adapters.workspace.pausing import Pause
from skillgauge_adapters.workspace.process import running_on
from skillgauge_adapters.workspace.setup import Setup

_WRAPPER = """\
import _socket, os, sys
address, *asked = sys.argv[1:]
way_out = _socket.socket(_socket.AF_UNIX)
way_out.connect(address)
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
way_out.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
way_out.sendall(b"".join(os.fsencode(each) + b"\\0" for each in (*asked, os.getcwd())))
sys.exit((way_out.recv(1) or b"\\1")[0])
"""
_LONGEST_COMMAND_BYTES = 2**22
_LONGEST_PAUSE_SECONDS = 5.0


class Commands:
    def __init__(self, folder: Path) -> None:
        """The path of `folder` must be short enough for a socket."""
        self.folder = folder
        self.wrapper = folder / "confine"
        """A program that runs its one argument as a confined command line."""
        self._helpers: list[str] = []
        self._running: set[int] = set()
        self._setup: Setup | None = None
        self._pause = Pause()
        self._in_progress: dict[str, asyncio.TimerHandle] = {}
        self._may_start = asyncio.Event()
        self._may_start.set()

    def login_helper(self, command: str) -> str:
        """A command line by which the host has this command of the user's run outside."""
        self._helpers.append(command)
        return shlex.join([*self._asking("helper"), str(len(self._helpers) - 1)])

    def pause(self, call: str) -> None:
        """Stop every command during this call of a file tool, so that none swaps its path."""
        if call not in self._in_progress:
            # The host may keep the call's result back until one of those commands has ended.
            loop = asyncio.get_running_loop()
            self._in_progress[call] = loop.call_later(_LONGEST_PAUSE_SECONDS, self.resume, call)
        self._may_start.clear()
        self._pause.begin([*self._running, *(self._setup.leaders if self._setup else ())])

    def resume(self, call: str) -> None:
        if timer := self._in_progress.pop(call, None):
            timer.cancel()
        if not self._in_progress:
            self._pause.end()
            self._may_start.set()

    @asynccontextmanager
    async def served(
        self,
        confining: Sequence[str],
        variables: Mapping[str, str],
        users_variables: Mapping[str, str],
        setup: Setup | None = None,
    ) -> AsyncIterator[None]:
        """Confined commands get `variables`, and login helpers `users_variables`.

        What `setup` left running goes on with the first command, and is paused like a command.
        """
        self._setup = setup
        if sys.platform == "win32":
            raise TargetError("Commands cannot be confined on Windows. Use WSL.")
        script = f'#!/bin/sh\nexec {shlex.join(self._asking("command"))} "$1"\n'
        self.wrapper.write_text(script, encoding="utf-8")
        self.wrapper.chmod(0o700)

        async def start(reader: asyncio.StreamReader, streams: Sequence[int]) -> int:
            kind, line, cwd = [os.fsdecode((await reader.readuntil(b"\0"))[:-1]) for _ in range(3)]
            command, environ = [*confining, "bash", "-c", line], variables
            if kind == "helper":
                command, environ = ["/bin/sh", "-c", self._helpers[int(line)]], users_variables
            else:
                await self._may_start.wait()
                if setup:
                    setup.resume()
            # A helper must not meet a stranger's files, such as a package.json.
            folder = Path(cwd if kind == "command" and os.path.isdir(cwd) else self.folder)
            async with running_on(streams, command, cwd=folder, environ=environ) as process:
                self._running.add(process.pid)
                # The host ends a command by killing the wrapper.
                ends = (asyncio.create_task(process.wait()), asyncio.create_task(reader.read()))
                try:
                    await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
                finally:
                    self._running.discard(process.pid)
                    for each in ends:
                        each.cancel()
            code = process.returncode or 0
            return code if code >= 0 else 128 - code

        async def answer(client: socket.socket) -> None:
            with client, suppress(OSError, EOFError, TargetError):
                streams = await _streams_from(client)
                try:
                    reader, writer = await asyncio.open_connection(
                        sock=client, limit=_LONGEST_COMMAND_BYTES
                    )
                    with closing(writer):
                        writer.write(bytes([await start(reader, streams)]))
                        await writer.drain()
                finally:
                    for stream in streams:
                        os.close(stream)

        async def admit(door: socket.socket) -> None:
            while True:
                client, _ = await asyncio.get_running_loop().sock_accept(door)
                tasks.append(asyncio.create_task(answer(client)))

        with socket.create_server(str(self.folder / "door"), family=socket.AF_UNIX) as door:
            door.setblocking(False)
            tasks = [asyncio.create_task(admit(door))]
            try:
                yield
            finally:
                for call in list(self._in_progress):
                    self.resume(call)
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    def _asking(self, kind: str) -> list[str]:
        return [PYTHON, "-I", "-S", "-c", _WRAPPER, str(self.folder / "door"), kind]


async def _streams_from(client: socket.socket) -> list[int]:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(client, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(client)
    if sys.platform == "win32":
        raise NotImplementedError
    return socket.recv_fds(client, 1, 3)[1]
