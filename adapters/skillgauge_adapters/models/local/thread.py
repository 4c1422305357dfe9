"""The one thread that a model lives on."""

import atexit
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

_GRACE_SECONDS = 5


class ModelThread:
    """A daemon thread. Python would wait at exit for a `ThreadPoolExecutor`'s threads.

    A download or a call into the model cannot be interrupted, and may never return.
    """

    def __init__(self) -> None:
        self._work: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]
        self._work = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        atexit.register(self._wind_down)

    def submit(self, work: Callable[[], T]) -> Future[T]:
        result: Future[T] = Future()
        self._work.put((result, work))
        return result

    def close(self) -> None:
        self._work.put(None)

    def _wind_down(self) -> None:
        # A call that returns from Rust while Python is shutting down aborts the process.
        self._thread.join(_GRACE_SECONDS)

    def _serve(self) -> None:
        while job := self._work.get():
            result, work = job
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(work())
                except BaseException as error:  # A panic in Rust is no `Exception`.
                    result.set_exception(error)
        atexit.unregister(self._wind_down)
