"""One trial as a driver sees it: what was asked, and where the host runs."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from attrs import frozen

from skillgauge.kernel import Request
from skillgauge_adapters.hosts.driving.confinement.commands import Commands
from skillgauge_adapters.hosts.driving.gateway.server import Gateway
from skillgauge_adapters.hosts.driving.plugins import StagedPlugin
from skillgauge_adapters.mocks.serving import Mocks
from skillgauge_adapters.mocks.steps import usual_name
from skillgauge_adapters.workspace.staging import Workspace

_SANDBOX_TOOLS = ("Bash", "Write", "Edit")

Placement = Literal["together", "apart", "outside", "unconfined"]
"""
- `together`: the host and its commands share one sandbox. The key stays out, in the gateway.
- `apart`: the host needs its login or the network, so it has a sandbox to itself. Its commands run
  in another, which has neither.
- `outside`: no sandbox of ours can hold the host. It keeps its own tools to the workspace.
- `unconfined`: the user gave `--unconfined`.
"""
GUARDED = ("apart", "outside")


@frozen(kw_only=True, slots=False)
class Site:
    """One trial of a host."""

    request: Request
    workspace: Workspace
    placement: Placement
    gateway: Gateway | None = None
    """Set if the driver has an `endpoint`. The host must then call `gateway.url`."""
    commands: Commands | None = None
    """Set if the host must have us start its commands, or its login helpers."""
    mocks: Mocks | None = None

    @property
    def mocked_servers(self) -> Mapping[str, str]:
        """The URL of each mocked MCP server, by name. A driver with the feature `mocks` must offer
        their tools from the first request on, and allow every call to them."""
        return self.mocks.server_urls if self.mocks else {}

    @property
    def has_failed_a_mock(self) -> bool:
        return self.mocks is not None and self.mocks.services.has_failed_trial

    def is_mocked(self, tool: str) -> bool:
        """Whether this is the host's name for a tool of a mocked server."""
        tools = self.mocks.services.tools if self.mocks else {}
        return usual_name(tool, tools) in tools

    @property
    def allows_everything(self) -> bool:
        """`--sandbox` with a key: the sandbox holds nothing that the host's tools must avoid."""
        return self.placement == "together" and self.request.isolation is not None

    @property
    def is_guarded(self) -> bool:
        """The host can reach more than its tools may, such as its login."""
        return self.placement in GUARDED

    @property
    def granted(self) -> tuple[str, ...]:
        """Tools, rules for tools, and `hooks`."""
        added = _SANDBOX_TOOLS if self.request.isolation else ()
        return tuple(dict.fromkeys((*added, *self.request.allowed_tools)))

    @property
    def is_question(self) -> bool:
        """A judge's or a generator's request. It quotes untrusted text, and gets no tool."""
        asked = self.request
        given = (asked.skill, asked.withheld, asked.rivals, asked.files, asked.mocks, self.granted)
        return not any(given)

    @property
    def home(self) -> str:
        """A folder for the host's own state, as the host sees it."""
        return self.workspace.shown(self.workspace.home)

    @cached_property
    def plugin(self) -> StagedPlugin | None:
        skill, mocks = self.request.skill, self.request.mocks
        return StagedPlugin(skill, self.workspace, mocks) if skill and skill.plugin else None

    @property
    def variables(self) -> dict[str, str]:
        """The environment of a confined command."""
        return self.workspace.environ | (self.plugin.variables if self.plugin else {})

    def login_helper(self, command: str) -> str:
        """What the host must run in place of this command of the user's, which needs their home."""
        return self.commands.login_helper(command) if self.commands else command
