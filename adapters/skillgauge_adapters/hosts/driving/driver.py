"""What one host adds to the shared machinery: its command line and its event parser."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from attrs import evolve, field, frozen

from skillgauge.files.programs import program_paths
from skillgauge.files.records import checked
from skillgauge.kernel import Feature, Machine, ModelInfo, Request, TargetError, Trace
from skillgauge_adapters.hosts.driving.activity import Activity
from skillgauge_adapters.hosts.driving.confinement.logins import Login
from skillgauge_adapters.hosts.driving.gateway.own_models import ModelHabits
from skillgauge_adapters.hosts.driving.gateway.server import Endpoint
from skillgauge_adapters.hosts.driving.program import find_program, version_of
from skillgauge_adapters.hosts.driving.site import Site
from skillgauge_adapters.models.catalogue import endpoint_name, family_of, look_up
from skillgauge_adapters.workspace.layout import Layout

_CHOOSES = re.compile(r"(?<!CONTROL)_BASE_URL$|_MODEL$|_EFFORT_LEVEL$|_USE_|_BETAS$|_ENVIRONMENT$")


@frozen(kw_only=True)
class Launch:
    """A trial's command line."""

    arguments: Sequence[str]
    environ: Mapping[str, str]
    """Variables to set on top of what the host inherits."""
    tools: Sequence[str]
    """The tools that the model gets, named as its calls will be."""
    opening: str = ""
    """The text to write to the host before the prompt."""
    stays_open: bool = False
    """Whether one process takes every turn, and may send us questions. Otherwise each turn starts
    its own."""
    extra: Mapping[str, Any] = field(factory=dict)
    """JSON values for the trace's `extra`."""


@frozen(kw_only=True)
class HostParameters:
    """The parameters of every host. Subclass it to add your own."""

    executable: str | None = None


class Driver(ABC):
    """A host that takes a prompt on its standard input, and prints one JSON event a line."""

    executable: str
    """The host's program, found on PATH or by `executable` under `[runners.NAME]`. It must answer
    `--version`."""
    parameters: ClassVar[type] = HostParameters
    """An attrs class of what may follow `NAME:MODEL,`. The user's values are `chosen`."""
    home_variable: ClassVar[str]
    """The variable that moves the host's own folder."""
    layout: Layout
    typed_skill: ClassVar[str] = "(?!)"
    """The pattern by which a prompt loads the skill `{name}`, with no event to show it."""
    usual_model: ClassVar[str | None] = None
    """The model for `check`, when neither the host's settings nor its transcripts name one."""
    required_key: ClassVar[str | None] = None
    """The variable with its key, if it has no other login. Without it, `check` passes it over."""
    provider: ClassVar[str | None] = None
    """The provider whose list prices apply."""
    overhead_tokens: ClassVar[int] = 500
    """The size of the host's first request with one small skill, at four bytes a token."""
    login_help: ClassVar[str] = "Log in to it."
    default_tools: ClassVar[tuple[str, ...]] = ("Skill", "Read", "Glob", "Grep")
    features: ClassVar[tuple[Feature, ...]] = ()
    features_with_key: ClassVar[tuple[Feature, ...]] = ()
    """These need the host and its commands in one sandbox."""
    model_variables: ClassVar[str] = ""
    """The pattern of the variables that hold no secret, and that it needs behind the gateway."""
    model_habits: ClassVar[ModelHabits] = ModelHabits()
    """The models that it calls beside the target."""
    names_served_model: ClassVar[bool] = True
    """If its events do not, the gateway reads that name from the provider's answers."""
    keeps_to_workspace: ClassVar[bool] = False
    """Tests show that its file tools reach nothing else. It then runs where no sandbox works."""
    wraps_commands: ClassVar[bool] = False
    """It starts every command through `site.commands.wrapper`, where a site has that."""
    has_own_sandbox: ClassVar[bool] = False
    """All its tools run in a sandbox of its own, which `launch` sets to show what ours would."""

    def __init__(self, name: str, model: str, options: Mapping[str, Any], machine: Machine) -> None:
        self.name = name
        self.model = model
        self.machine = machine
        self.chosen: Any = checked(dict(options), self.parameters, Path(name), "settings")
        self.program = find_program(name, self.executable, options, machine)

    @property
    def version(self) -> str:
        return version_of(self.program, self.home_variable)

    @property
    def environ(self) -> Mapping[str, str]:
        """The user's variables, with those that the host's settings add."""
        return self.machine.environ

    @property
    def connection_variables(self) -> str:
        """A pattern of the variables that say how the user reaches a model.

        The host inherits them.
        """
        return ""

    @property
    def runs_login_helper(self) -> bool:
        return False

    @property
    def logins(self) -> Sequence[Login]:
        """Without an `endpoint`: all that the host sees of the user's home."""
        return ()

    @property
    def endpoint(self) -> Endpoint | None:
        """The model's endpoint, or None if only the host itself can log in."""
        return None

    @property
    def setup(self) -> dict[str, str]:
        """The inherited variables that can change an answer."""
        names = (name for name in self.environ if re.fullmatch(self.connection_variables, name))
        return {n: endpoint_name(self.environ[n]) for n in names if _CHOOSES.search(n)}

    @cached_property
    def program_paths(self) -> list[Path]:
        return list(program_paths(Path(self.program), self.machine.home))

    def describe(self) -> ModelInfo:
        return evolve(
            look_up(self.provider, self.model) if self.provider else ModelInfo(),
            host_version=self.version,
            overhead_tokens=self.overhead_tokens,
            supports=self.features + (self.features_with_key if self.endpoint else ()),
            tools=self.default_tools,
            setup=self.setup,
            family=family_of(self.model),
        )

    @staticmethod
    def was_wrong(request: Request, trace: Trace, info: ModelInfo) -> bool:
        """Whether an earlier version of this driver made this stored trace wrongly."""
        return False

    async def prepare(self) -> None:  # noqa: B027
        """Called once, before the first trial."""

    async def prepare_site(self, site: Site) -> None:  # noqa: B027
        """Called before each `launch`."""

    @abstractmethod
    def launch(self, site: Site) -> Launch: ...

    @abstractmethod
    def activity(self, launch: Launch, site: Site) -> Activity:
        """A new parser, for one trial's events."""

    def message(self, text: str, site: Site) -> str:
        """A user's message, as the host reads it on its standard input."""
        return text

    def resume(self, launch: Launch, session: str) -> Sequence[str]:
        """The arguments of a later turn, unless the host stays open."""
        raise NotImplementedError

    async def forget(self, site: Site, session: str) -> None:  # noqa: B027
        """Remove what the host saved of a conversation among the user's own."""

    def takes_orders_from(self, site: Site) -> Iterable[Path]:
        """The folders that the host trusts. If it holds a login, commands cannot write them."""
        settings = (site.workspace.cwd / name for name in self.layout.settings_folders)
        return [site.workspace.home, *settings]

    def require_grantable(self, site: Site, grantable: Collection[str]) -> None:
        if unknown := [tool for tool in site.granted if tool not in grantable]:
            raise TargetError(
                f"{self.name} cannot grant {unknown[0]!r}. "
                f"With this host, --allow-tool takes {', '.join(grantable)}."
            )
