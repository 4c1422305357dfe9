"""A host's settings files. One that is broken is a problem, and hides nothing else."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self, TypeVar

from skillgauge.kernel import InputError, ModelSetting, Problem
from skillgauge_adapters.manifests.untyped_json import read_object, table, text, texts

_T = TypeVar("_T")


def read_optional(path: Path, read: Callable[[Path], _T], problems: list[Problem]) -> _T | None:
    if not os.path.exists(path):
        return None
    try:
        return read(path)
    except InputError as error:
        problems.append(Problem("broken-settings", str(error), "error"))
        return None


class Layers:
    """Files of one format, of which a later one overrides an earlier."""

    def __init__(self, paths: Iterable[Path], read: Callable[[Path], Any] = read_object) -> None:
        self.problems: list[Problem] = []
        # In the user's home, a project's file is the user's own.
        unique = dict.fromkeys(paths)
        self._files = {path: read_optional(path, read, self.problems) for path in unique}

    def table(self, *keys: str) -> dict[str, Any]:
        layers = (table(fields, *keys) for fields in self._files.values())
        return {name: value for layer in layers for name, value in layer.items()}

    def texts(self, *keys: str) -> tuple[str, ...]:
        """A list to which every file adds."""
        return tuple(item for fields in self._files.values() for item in texts(fields, *keys))

    def whole(self) -> Self:
        """Raises `InputError` if a file is broken, since it may be the one that has the answer."""
        if self.problems:
            raise InputError(self.problems[0].message)
        return self

    def model(self, *keys: str) -> ModelSetting | None:
        self.whole()
        for path, fields in reversed(self._files.items()):
            if model := text(fields, *keys):
                return ModelSetting(model=model, origin=str(path))
        return None
