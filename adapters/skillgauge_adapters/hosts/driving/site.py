"""Where one trial's host runs.

With a key, the whole host is inside the sandbox. A stored login must stay out of it, so then the
host stays out too, and each command that it starts goes in.
"""

import shlex
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path

from attrs import frozen

from skillgauge.kernel import Request, TrialError
from skillgauge_adapters.hosts.driving.gateway import Gateway
from skillgauge_adapters.hosts.driving.plugins import StagedPlugin
from skillgauge_adapters.workspace.staging import Workspace

HOOKS = "hooks"
"""Granted like a tool, it lets a skill's hooks run."""
_SANDBOX_TOOLS = ("Bash", "Write", "Edit")


@frozen(kw_only=True, slots=False)
class Site:
    request: Request
    workspace: Workspace
    gateway: Gateway | None = None

    @property
    def is_enclosed(self) -> bool:
        return self.gateway is not None

    @property
    def is_guarded(self) -> bool:
        """The host is outside the sandbox, and its commands must go in."""
        return self.request.isolation is not None and self.gateway is None

    @property
    def granted(self) -> tuple[str, ...]:
        """Tools, rules for tools, and `hooks`."""
        added = _SANDBOX_TOOLS if self.request.isolation else ()
        return tuple(dict.fromkeys((*added, *self.request.allowed_tools)))

    @property
    def is_question(self) -> bool:
        """A judge's or a generator's request. It quotes untrusted text, and gets no tool."""
        asked = self.request
        return not (asked.skill or asked.withheld or asked.rivals or asked.files or self.granted)

    @property
    def home(self) -> str:
        """A folder for the host's own state, as the host sees it."""
        return self.workspace.shown(self.workspace.home)

    @cached_property
    def plugin(self) -> StagedPlugin | None:
        skill = self.request.skill
        return StagedPlugin(skill, self.workspace) if skill and skill.plugin else None

    @property
    def variables(self) -> dict[str, str]:
        """Of a confined command."""
        return self.workspace.environ | (self.plugin.variables if self.plugin else {})

    @property
    def wrapper(self) -> Path:
        """When guarded: a program that runs its one argument as a confined command line."""
        return self.workspace.root / "confine"


@asynccontextmanager
async def guarding(site: Site, host_reads: Iterable[Path]) -> AsyncIterator[None]:
    """Writes the wrapper. What the host takes orders from is read-only to commands."""
    locked = [site.workspace.tree, *host_reads]
    for folder in locked:
        if folder.is_symlink():
            raise TrialError(f"the setup put a link in the way of {folder.name}", "setup")
        folder.mkdir(exist_ok=True)
    async with site.workspace.confined(read_only=locked, keep_cwd=True) as words:
        variables = {name: value for name, value in site.variables.items() if name != "PWD"}
        site.wrapper.write_text(_script(variables, words), encoding="utf-8")
        site.wrapper.chmod(0o700)
        yield


def _script(variables: Mapping[str, str], words: Sequence[str]) -> str:
    # It starts again without the host's variables. Ours stay off a command line, which all can see.
    exports = shlex.join(f"{name}={value}" for name, value in variables.items())
    return (
        '#!/bin/sh\n[ $# = 2 ] || exec /usr/bin/env -i /bin/sh "$0" "$1" cleared\n'
        f'export {exports}\nexec {shlex.join(words)} bash -c "$1"\n'
    )
