"""Calls a function in a helper process that ends when its time is up.

It is for engines that cannot be interrupted, such as a pattern matcher written in Rust.
"""

import atexit
import faulthandler
import json
import os
import pkgutil
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


class _Helper:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        atexit.register(self._end)

    def ask(self, request: bytes) -> bytes:
        """The helper's answer, which is empty if it ended first."""
        with self._lock:
            answer = b""
            try:
                process = self._process = self._process or self._start()
                assert process.stdin
                assert process.stdout
                process.stdin.write(request)
                process.stdin.flush()
                answer = process.stdout.readline()
            finally:
                if not answer:  # After Ctrl-C too, or the next call would get this one's answer.
                    self._end()
            return answer

    def _start(self) -> "subprocess.Popen[bytes]":
        # -P: a module in the user's folder must not be imported in place of ours.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def _end(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


_HELPER = _Helper()


def within(seconds: float, function: Callable[..., T], *arguments: Any) -> T:
    """Call a module's function with JSON values. A `ValueError` that it raises is raised here.

    Raises `TimeoutError` if it does not return in time.
    """
    request = [f"{function.__module__}:{function.__name__}", seconds, arguments]
    if not (answer := _HELPER.ask(json.dumps(request).encode() + b"\n")):
        raise TimeoutError(f"it did not finish within {seconds:g} s")
    result: T
    error, result = json.loads(answer)
    if error is not None:
        raise ValueError(error)
    return result


def _serve() -> None:
    with open(os.devnull, "w") as nowhere:
        for line in sys.stdin.buffer:
            name, seconds, arguments = json.loads(line)
            function = pkgutil.resolve_name(name)
            # This watchdog needs no GIL, and works even if the parent has been killed.
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            try:
                answer = json.dumps([None, function(*arguments)])
            except Exception as error:
                answer = json.dumps([str(error), None])
            faulthandler.cancel_dump_traceback_later()
            sys.stdout.write(answer + "\n")
            sys.stdout.flush()


if __name__ == "__main__":
    _serve()
