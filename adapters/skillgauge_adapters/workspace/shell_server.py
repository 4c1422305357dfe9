"""Runs inside a sandbox, on a bare Python: one JSON request a line, and one answer to each.

Files are read and written here, so that a path or a link means what it means to the trial.
"""

import base64
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

assert sys.platform != "win32"  # No sandbox runs there.

_KEPT_BYTES = 15_000
"""How many bytes are kept from the start of a command's output, and from its end."""
_MOST_BYTES = 64 * 1024 * 1024
_SETTLING_SECONDS = 10


def run(command: str, seconds: float | None) -> dict[str, Any]:
    process = subprocess.Popen(
        ["bash", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    start, end, size = b"", b"", 0

    def stop() -> None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)

    def drain() -> None:
        nonlocal start, end, size
        while process.stdout and (chunk := os.read(process.stdout.fileno(), 65536)):
            room = _KEPT_BYTES - len(start)
            start, end = start + chunk[:room], (end + chunk[room:])[-_KEPT_BYTES:]
            if (size := size + len(chunk)) > _MOST_BYTES:
                stop()

    reader = threading.Thread(target=drain, daemon=True)
    reader.start()
    try:
        code: int | None = process.wait(seconds)
    except subprocess.TimeoutExpired:
        code = None
        stop()
    reader.join(0.5)  # A server that it left in the background keeps the pipe open.
    left_out = size - len(start) - len(end)
    gap = f"\n({left_out} bytes left out)\n".encode() if left_out > 0 else b""
    return {"exit_code": code, "output": (start + gap + end).decode(errors="replace")}


def settle() -> dict[str, Any]:
    """A server that waits for its first request is asleep."""
    deadline, quiet = time.monotonic() + _SETTLING_SECONDS, 0
    while (states := _states_of(_processes() - _OUR_OWN)) and time.monotonic() < deadline:
        if (quiet := 0 if states & {"R", "D"} else quiet + 1) == 5:
            break
        time.sleep(0.02)
    return {"left": bool(states)}


def _processes() -> set[str]:
    return set(filter(str.isdigit, os.listdir("/proc"))) if sys.platform == "linux" else set()


def _states_of(processes: set[str]) -> set[str]:
    states = set()
    for process in processes:
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{process}/task"):
                with open(f"/proc/{process}/task/{thread}/stat", "rb") as status:
                    states.add(chr(status.read().rpartition(b") ")[2][0]))
    return states - {"Z"}


_OUR_OWN = _processes()


def read(path: str, most: int) -> dict[str, Any]:
    if os.path.isdir(path):
        content = os.fsencode("\n".join(sorted(os.listdir(path))))
    else:
        # Without waiting, in case it is a FIFO.
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            content = file.read(most) or b""
    return {"content": base64.b64encode(content).decode()}


def write(path: str, content: str) -> dict[str, Any]:
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK
    with open(os.open(path, flags, 0o644), "wb") as file:
        file.write(base64.b64decode(content))
    return {}


if __name__ == "__main__":
    actions: dict[str, Any] = {"run": run, "read": read, "write": write, "settle": settle}
    for line in sys.stdin:
        action, *arguments = json.loads(line)
        try:
            answer = actions[action](*arguments)
        except (OSError, ValueError) as error:
            answer = {"error": getattr(error, "strerror", None) or str(error)}
        sys.stdout.write(json.dumps(answer) + "\n")
        sys.stdout.flush()
