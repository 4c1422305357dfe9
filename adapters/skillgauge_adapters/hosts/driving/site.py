"""One trial as a driver sees it: what was asked, and where the host runs."""

from functools import cached_property
from typing import Literal

from attrs import frozen

from skillgauge.kernel import Request
from skillgauge_adapters.hosts.driving.confinement.commands import Commands
from skillgauge_adapters.hosts.driving.gateway.server import Gateway
from skillgauge_adapters.hosts.driving.plugins import StagedPlugin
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


@frozen(kw_only=True, slots=False)
class Site:
    request: Request
    workspace: Workspace
    placement: Placement
    gateway: Gateway | None = None
    """Set if the driver has an `endpoint`. The host must then call `gateway.url`."""
    commands: Commands | None = None
    """Set if the host must have us start its commands, or its login helpers."""

    @property
    def allows_everything(self) -> bool:
        """`--sandbox` with a key: the sandbox holds nothing that the host's tools must avoid."""
        return self.placement == "together" and self.request.isolation is not None

    @property
    def is_guarded(self) -> bool:
        """The host can reach more than its tools may, such as its login."""
        return self.placement in ("apart", "outside")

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
        """The environment of a confined command."""
        return self.workspace.environ | (self.plugin.variables if self.plugin else {})

    def login_helper(self, command: str) -> str:
        """What the host must run in place of this command of the user's, which needs their home."""
        return self.commands.login_helper(command) if self.commands else command
