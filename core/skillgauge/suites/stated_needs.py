"""A case's `needs`: what its task takes from the machine or from an outside service."""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from skillgauge.discovery.programs import Programs
from skillgauge.kernel.cases import Case
from skillgauge.kernel.sandboxes import Isolation

NEEDS = "needs"
"""The key in `Case.extra` for a list of texts such as `program ffmpeg`."""
SHELL_NEED = "shell"
_SERVICES = {"service": "command", "mcp-server": "mcp", "web-api": "http"}
"""The needs that a mock meets, each with the kind of its `Service`."""
_KINDS = (SHELL_NEED, "program", "python-package", "node-package", "variable", "os", *_SERVICES)
_STATED = re.compile(rf"({'|'.join(_KINDS)})(?: ([\w@][\w@./+ -]{{0,79}}))?")
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH")


class StatedNeed(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return "a shell" if self.kind == SHELL_NEED else f"the {self.kind} {self.name}"

    @property
    def takes_shell(self) -> bool:
        return self.kind not in ("os", "mcp-server")

    def is_mocked(self, case: Case) -> bool:
        kind = "command" if self.kind == "program" else _SERVICES.get(self.kind)
        names = (each.name.casefold() for each in case.mocks if each.kind == kind)
        # A plugin's server is mocked as `plugin_PLUGIN_SERVER`.
        return any(f"_{name}".endswith(f"_{self.name.casefold()}") for name in names)


def stated_need(text: str) -> StatedNeed | None:
    """The need in a text such as `program ffmpeg`."""
    found = _STATED.fullmatch(text)
    is_whole = found and (found[2] or found[1] == SHELL_NEED)
    return StatedNeed(found[1], found[2] or SHELL_NEED) if found and is_whole else None


def stated_needs(case: Case) -> Iterator[StatedNeed]:
    given = case.extra.get(NEEDS)
    texts = (each for each in given if isinstance(each, str)) if isinstance(given, list) else ()
    return filter(None, map(stated_need, texts))


def lacking_service(need: StatedNeed, isolation: Isolation | None) -> str | None:
    """How to supply an outside service that is not mocked. None for any other need."""
    if need.kind not in _SERVICES:
        return None
    domains = isolation.domains if isolation else ()
    if need.kind == "web-api" and any(fnmatchcase(need.name.lower(), d.lower()) for d in domains):
        return None
    return "Trials cannot reach it: give the case `mocks`"


def lacking_here(need: StatedNeed, case: Case, isolation: Isolation) -> str | None:
    """How to supply a need of the machine, if a trial in this sandbox would lack it."""
    environ, name = isolation.environ, need.name
    programs = _programs(*(environ.get(each, "") for each in _SEARCH_PATHS))
    match need.kind:
        case "program" if not programs.find(name):
            return "But it is not on PATH: install it"
        case "python-package":
            if (python := programs.python) is None:
                return "But there is no Python on PATH: install it"
            if not (python.has_module(name.partition(".")[0]) or python.version_of(name)):
                return f"But {python.program} does not have it: install it"
        case "node-package" if not any((each / name).is_dir() for each in programs.node_folders):
            return f"But it is not installed: npm install -g {name}"
        case "variable" if name not in environ and name not in case.env:
            return "Set it, and add it to `variables` under [sandbox] in skillgauge.toml"
    return None


def lacking_system(need: StatedNeed) -> str | None:
    is_other = need.kind == "os" and need.name != sys.platform
    return f"But this is {sys.platform}: run it there" if is_other else None


@cache
def _programs(*search_paths: str) -> Programs:
    # A trial has a home of its own, without the user's packages.
    own = dict(zip(_SEARCH_PATHS, search_paths, strict=True))
    return Programs(own | {"PYTHONNOUSERSITE": "1"})
