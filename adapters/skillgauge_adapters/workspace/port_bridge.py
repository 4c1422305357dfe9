"""Runs inside sandboxes, on a bare Python: shows the ports of one sandbox in another.

They share only a folder. Each connection becomes a pair of named pipes there, since some
sandboxes allow no Unix socket.
"""

import os
import select
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

assert sys.platform != "win32"  # No sandbox runs there.

_POLL_SECONDS = 0.1
_LISTENING = "0A"


def offer(folder: str) -> None:
    """In the sandbox that has the servers. It returns once their ports are published."""

    def admit() -> None:
        for line in door:
            with suppress(ValueError):
                port, name = line.decode().split()
                if name.isalnum():
                    _start(connect, int(port), f"{folder}/{name}")

    def connect(port: int, pipes: str) -> None:
        # The trial can write in the folder, and must reach no file of this sandbox by a link.
        asked = os.open(f"{pipes}.in", os.O_RDONLY | os.O_NOFOLLOW)
        answered = os.open(f"{pipes}.out", os.O_WRONLY | os.O_NOFOLLOW)
        for address in ("127.0.0.1", "::1"):
            with suppress(OSError):
                _join(socket.create_connection((address, port)), asked, answered)
                return
        os.close(asked)
        os.close(answered)

    os.mkfifo(f"{folder}/door")
    with open(f"{folder}/door", "r+b", buffering=0) as door:
        published = _publish(folder, None)
        _leave_the_caller()
        _start(admit)
        while True:
            time.sleep(_POLL_SECONDS)
            published = _publish(folder, published)


def show(folder: str, *command: str) -> None:
    """In a sandbox that needs them. It becomes the command, once the ports are open."""
    listeners: dict[int, socket.socket | None] = {}

    def open_new_ports() -> None:
        with suppress(OSError, ValueError), open(f"{folder}/ports") as ports:
            for port in set(map(int, ports.read().split())).difference(listeners):
                listeners[port] = None  # If it is taken here, it stays so.
                with suppress(OSError):
                    listeners[port] = socket.create_server(("127.0.0.1", port))

    def carry(client: socket.socket, port: int) -> None:
        pipes = f"{folder}/{(name := os.urandom(8).hex())}"
        for end in ("in", "out"):
            os.mkfifo(f"{pipes}.{end}")
        with open(f"{folder}/door", "w") as door:
            door.write(f"{port} {name}\n")
        asked, answered = os.open(f"{pipes}.in", os.O_WRONLY), os.open(f"{pipes}.out", os.O_RDONLY)
        for end in ("in", "out"):
            os.unlink(f"{pipes}.{end}")
        _join(client, answered, asked)

    open_new_ports()
    _leave_the_caller(*command)
    while True:
        for ready in select.select([*filter(None, listeners.values())], [], [], _POLL_SECONDS)[0]:
            _start(carry, ready.accept()[0], ready.getsockname()[1])
        open_new_ports()


def _publish(folder: str, published: set[int] | None) -> set[int]:
    ports = set()
    for table in ("tcp", "tcp6"):
        with suppress(OSError), open(f"/proc/net/{table}") as rows:
            fields = map(str.split, rows)
            ports |= {int(each[1][-4:], 16) for each in fields if each[3] == _LISTENING}
    if ports != published:
        with open(f"{folder}/next", "x") as file:
            file.write(" ".join(map(str, ports)))
        os.replace(f"{folder}/next", f"{folder}/ports")
    return ports


def _leave_the_caller(*command: str) -> None:
    """Go on in the background, while the first process exits or becomes the command."""
    if child := os.fork():
        os.waitpid(child, 0)
        if command:
            import signal

            for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored, signal.SIG_DFL)
            os.execvp(command[0], command)
        os._exit(0)
    os.setsid()
    if os.fork():
        os._exit(0)
    for number in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), number)


def _join(peer: socket.socket, source: int, target: int) -> None:
    def send() -> None:
        with suppress(OSError), open(source, "rb", buffering=0) as pipe:
            while chunk := pipe.read(65536):
                peer.sendall(chunk)
            peer.shutdown(socket.SHUT_WR)

    sending = _start(send)
    with suppress(OSError), open(target, "wb") as pipe:
        while chunk := peer.recv(65536):
            pipe.write(chunk)
            pipe.flush()
    sending.join()
    peer.close()


def _start(work: Callable[..., None], *given: object) -> threading.Thread:
    (thread := threading.Thread(target=work, args=given, daemon=True)).start()
    return thread


if __name__ == "__main__":
    (offer if sys.argv[1] == "offer" else show)(*sys.argv[2:])
