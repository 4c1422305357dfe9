"""The programs on the user's PATH, and the packages of the Python among them."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from functools import cached_property
from importlib.machinery import PathFinder
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

_DESCRIBE_PYTHON = "import json, sys; print(json.dumps([sys.version.split()[0], sys.path[1:]]))"
_TIMEOUT_SECONDS = 20


class Python(NamedTuple):
    program: str
    version: str
    path: list[str]

    def version_of(self, distribution: str) -> str | None:
        return next((d.version for d in distributions(name=distribution, path=self.path)), None)

    def has_module(self, name: str) -> bool:
        return name.isidentifier() and PathFinder.find_spec(name, self.path) is not None


class Programs:
    """Finds programs and their versions.

    Only the user's own Python and Node are ever started, each once, with our arguments.
    """

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        # A relative entry would find a program in whatever folder is being examined.
        folders = environ.get("PATH", "").split(os.pathsep)
        self._path = os.pathsep.join(filter(os.path.isabs, folders))

    def find(self, *names: str) -> str | None:
        """The path of the first of these programs on PATH.

        A name that includes a folder is skipped.
        """
        bare = (name for name in names if os.path.basename(name) == name)
        return next(filter(None, (shutil.which(name, path=self._path) for name in bare)), None)

    def version(self, name: str) -> str | None:
        if name == "node":
            return self._node_version
        return self.python.version if name == "python3" and self.python else None

    @cached_property
    def python(self) -> Python | None:
        """The user's Python, or None if there is none or it does not answer."""
        program = self.find("python3", "python") or ""
        try:
            return Python(program, *json.loads(self._ask(program, "-c", _DESCRIBE_PYTHON)))
        except (ValueError, TypeError):
            return None

    @cached_property
    def node_folders(self) -> list[Path]:
        """Where globally installed packages lie."""
        prefixes = [Path(folder).parent for folder in self._path.split(os.pathsep) if folder]
        listed = filter(None, self._environ.get("NODE_PATH", "").split(os.pathsep))
        return [*(prefix / "lib/node_modules" for prefix in prefixes), *map(Path, listed)]

    @cached_property
    def _node_version(self) -> str | None:
        return self._ask(self.find("node"), "--version").strip().removeprefix("v") or None

    def _ask(self, program: str | None, *arguments: str) -> str:
        if not program:
            return ""
        # In an empty folder, since Python imports from the one that it starts in.
        with tempfile.TemporaryDirectory() as folder:
            try:
                return subprocess.run(
                    [program, *arguments],
                    cwd=folder,
                    env={**self._environ, "PATH": self._path},
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=_TIMEOUT_SECONDS,
                    check=True,
                ).stdout.decode(errors="replace")
            except (OSError, subprocess.SubprocessError):
                return ""
