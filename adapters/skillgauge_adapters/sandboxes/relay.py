"""The only way out of a sandbox that has a network of its own.

A helper inside opens the ports and hands the listening sockets out, before it becomes the command.
So we accept each connection here, and no relay has to run inside.
"""

import asyncio
import os
import socket
import sys
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager, closing, suppress
from fnmatch import fnmatchcase
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from skillgauge.kernel import Confinement

PROXY_PORT = 18128

HAND_OVER = """\
import _signal, _socket, os, sys
address, ports, *command = sys.argv[1:]
way_out = _socket.socket(_socket.AF_UNIX)
way_out.connect(address)
for port in ports.split(","):
    listener = _socket.socket()
    listener.bind(("127.0.0.1", int(port)))
    listener.listen(128)
    number = listener.fileno().to_bytes(4, sys.byteorder)
    way_out.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, number)])
for ignored in (_signal.SIGPIPE, _signal.SIGXFSZ):
    _signal.signal(ignored, _signal.SIG_DFL)
os.execvp(command[0], command)
"""
"""This script uses only the C modules, since importing `socket` would double its start-up time."""

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@asynccontextmanager
async def relaying(confinement: Confinement) -> AsyncIterator[Path]:
    """Yields the Unix socket to which the helper connects."""
    if sys.platform == "win32":
        raise NotImplementedError
    relay = _Relay(confinement)
    folder = os.open(confinement.scratch, os.O_RDONLY)
    with closing(socket.socket(socket.AF_UNIX)) as door:
        try:
            # By way of /proc, since the folder's own path may be too long for a socket.
            door.bind(f"/proc/self/fd/{folder}/relay")
        finally:
            os.close(folder)
        door.listen()
        door.setblocking(False)
        relay.start(relay.admit(door))
        try:
            yield confinement.scratch / "relay"
        finally:
            await relay.stop()


class _Relay:
    def __init__(self, confinement: Confinement) -> None:
        self._confinement = confinement
        self._tasks: set[asyncio.Task[None]] = set()
        self._loop = asyncio.get_running_loop()

    def start(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def admit(self, door: socket.socket) -> None:
        while True:
            helper, _ = await self._loop.sock_accept(door)
            self.start(self._take_listeners(helper))

    async def _take_listeners(self, helper: socket.socket) -> None:
        with helper, suppress(OSError):
            while True:
                ready = asyncio.Event()
                self._loop.add_reader(helper, ready.set)
                try:
                    await ready.wait()
                finally:
                    self._loop.remove_reader(helper)
                if sys.platform == "win32":
                    raise NotImplementedError
                if not (numbers := socket.recv_fds(helper, 1, 1)[1]):
                    return
                self.start(self._serve(socket.socket(fileno=numbers[0])))

    async def _serve(self, listener: socket.socket) -> None:
        with listener, suppress(OSError):
            listener.setblocking(False)
            port = listener.getsockname()[1] if listener.family == socket.AF_INET else None
            while port in (*self._confinement.ports, PROXY_PORT):
                client, _ = await self._loop.sock_accept(listener)
                self.start(self._connect(client, port))

    async def _connect(self, client: socket.socket, port: int) -> None:
        with client, suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            inner = await asyncio.open_connection(sock=client)
            with closing(inner[1]):
                if port in self._confinement.ports:
                    await _join(inner, await asyncio.open_connection("127.0.0.1", port))
                else:
                    head = await inner[0].readuntil(b"\r\n\r\n")
                    await pass_on(inner, head, self._confinement.domains)


async def pass_on(inner: Stream, head: bytes, domains: Sequence[str]) -> None:
    """Serve one request to an HTTP proxy, of which the head has been read."""
    if outer := await _proxied(inner, head, domains):
        await _join(inner, outer)


def is_allowed(host: str, port: int, domains: Sequence[str]) -> bool:
    names = [domain.lower() for domain in domains]
    return any(fnmatchcase(host, name) or fnmatchcase(f"{host}:{port}", name) for name in names)


async def _join(inner: Stream, outer: Stream) -> None:
    with closing(outer[1]):
        await asyncio.gather(_copy(inner, outer), _copy(outer, inner))


async def _proxied(inner: Stream, head: bytes, domains: Sequence[str]) -> Stream | None:
    line, *headers = head.decode("latin-1").split("\r\n")[:-2]
    method, target, version = line.split()
    url = urlsplit(f"//{target}" if method == "CONNECT" else target)
    host, port = url.hostname or "", url.port or 80
    if (address := await _allowed_address(host, port, domains)) is None:
        reason = f"The sandbox does not allow {host}.\n".encode("latin-1")
        inner[1].write(b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n" + reason)
        return None
    outer = await asyncio.open_connection(address, port)
    if method == "CONNECT":
        inner[1].write(b"HTTP/1.1 200 OK\r\n\r\n")
        return outer
    # One request a connection, since the next could be for another host.
    kept = (each for each in headers if not each.lower().startswith(("connection", "proxy-")))
    path = url._replace(scheme="", netloc="").geturl() or "/"
    lines = (f"{method} {path} {version}", *kept, "Connection: close", "", "")
    outer[1].write("\r\n".join(lines).encode("latin-1"))
    return outer


async def _allowed_address(host: str, port: int, domains: Sequence[str]) -> str | None:
    if not is_allowed(host, port, domains):
        return None
    found = await asyncio.get_running_loop().getaddrinfo(host, port, family=socket.AF_INET)
    address = ip_address(found[0][4][0])
    # Whoever controls an allowed name could point it at this machine's own services.
    is_local = address.is_loopback or address.is_link_local or address.is_unspecified
    return None if is_local and host not in ("localhost", str(address)) else str(address)


async def _copy(source: Stream, target: Stream) -> None:
    with suppress(OSError):
        while chunk := await source[0].read(65536):
            target[1].write(chunk)
            await target[1].drain()
        target[1].write_eof()
