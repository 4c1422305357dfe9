"""What the agents' drivers share, and `acp:MODEL`, for an agent that the settings describe."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from attrs import field, frozen, validators

from skillgauge.kernel import Feature, InputError, Machine
from skillgauge_adapters.driver import Activity, Driver, HostFailure, Launch, Layout, Login, Site
from skillgauge_adapters.hosts.acp.session import AcpActivity, opening

SKILLS = ".agents/skills"


class AcpDriver(Driver):
    home_variable = "HOME"
    features = ("turns", "mocks")
    features_with_key: ClassVar[tuple[Feature, ...]] = ("sandbox", "workdir")
    shell_tool: ClassVar[str] = "Bash"
    writing_tools: ClassVar[Sequence[str]] = ("Write", "Edit")

    def tools(self, site: Site) -> list[str]:
        self.require_grantable(site, ("Bash", "Write", "Edit"))
        return [
            *(() if site.is_question else self.default_tools),
            *([self.shell_tool] if "Bash" in site.granted else ()),
            *(self.writing_tools if {"Write", "Edit"}.intersection(site.granted) else ()),
        ]

    def launched(self, site: Site, arguments: Sequence[str], environ: Mapping[str, str]) -> Launch:
        """Launch the agent in a home of its own, where it finds none of the user's skills."""
        homes = {"HOME": site.home, "USERPROFILE": site.home, "XDG_CONFIG_HOME": site.home}
        return Launch(
            arguments=arguments,
            environ=({} if site.allows_everything else homes) | dict(environ),
            tools=self.tools(site),
            opening=opening(),
            stays_open=True,
        )


def rows_of(folder: Path, pattern: str) -> Iterator[dict[str, Any]]:
    """The complete rows of the JSON Lines files that an agent is still writing."""
    for path in sorted(folder.glob(pattern)):
        if path.is_file() and not path.is_symlink():
            *whole, _ = path.read_bytes().split(b"\n")
            yield from map(json.loads, filter(None, whole))


def _pattern(_: object, __: object, text: str) -> None:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"`error_pattern` is no regular expression: {error}") from None


def _command_line(_: object, __: object, text: str) -> None:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise ValueError(f"`command` cannot be split into words: {error}") from None
    if not words:
        raise ValueError("`command` must name a program")


@frozen(kw_only=True)
class CustomParameters:
    command: str = field(validator=_command_line)
    """The agent's command line, in which `{model}` stands for the model."""
    model_variable: str | None = None
    variables: str = ""
    """The names of the variables that the agent needs, separated by spaces."""
    skills_folder: str = field(default=SKILLS, validator=validators.matches_re(r"\.?\w[\w-]*/\w+"))
    error_pattern: str = field(default=r"\A(API )?Error: ", validator=_pattern)


class CustomDriver(AcpDriver):
    parameters = CustomParameters
    login_help = "Name the variable that holds its key in `variables`."
    features_with_key = ()

    def __init__(self, name: str, model: str, options: Mapping[str, Any], machine: Machine) -> None:
        own = CustomParameters(**options)
        if not (own.model_variable or "{model}" in own.command):
            raise InputError(f"{name}:{model} needs `model_variable`, or {{model}} in `command`.")
        program, *self._arguments = (w.replace("{model}", model) for w in shlex.split(own.command))
        self.executable = os.path.expanduser(program)
        self.layout = Layout(
            instructions_file="AGENTS.md",
            skills_folder=own.skills_folder,
            settings_folders=(own.skills_folder.partition("/")[0],),
        )
        super().__init__(name, model, options, machine)

    @property
    def connection_variables(self) -> str:
        return "|".join(map(re.escape, self.chosen.variables.split()))

    @property
    def logins(self) -> Sequence[Login]:
        """The folders that its `variables` name, unless they hold the whole home."""
        named = (Path(self.environ.get(name, "")) for name in self.chosen.variables.split())
        folders = (path for path in named if path.is_absolute() and path.is_dir())
        return [Login(path) for path in folders if not self.machine.home.is_relative_to(path)]

    def launch(self, site: Site) -> Launch:
        variable = self.chosen.model_variable
        return self.launched(site, self._arguments, {variable: self.model} if variable else {})

    def activity(self, launch: Launch, site: Site) -> Activity:
        return _CustomActivity(self.model, site, self.chosen.error_pattern)


class _CustomActivity(AcpActivity):
    def __init__(self, model: str, site: Site, error_pattern: str) -> None:
        super().__init__(model, site)
        self._error_pattern = error_pattern

    def read_record(self) -> bool:
        if re.search(self._error_pattern, text := "".join(self.said)):
            status = re.search(r"\b[45]\d\d\b", text)
            self.failure = HostFailure(text, int(status[0]) if status else None)
        return True
