"""Counting the work that has a timeout running."""

from collections.abc import Iterator
from contextlib import contextmanager


class UnderWay:
    """A question to the user stops the event loop, so it is put only when this count is 0."""

    def __init__(self) -> None:
        self.count = 0

    @contextmanager
    def one_more(self) -> Iterator[None]:
        self.count += 1
        try:
            yield
        finally:
            self.count -= 1
