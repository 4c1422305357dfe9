"""A host: where it keeps skills, and how to drive it. `program.py` is the host itself."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillgauge.kernel import (
    Location,
    Machine,
    Message,
    ToolCall,
)
from skillgauge_adapters.driver import Activity, Driver, HostFailure, Launch, Layout, Site, ToolStep

if TYPE_CHECKING:
    pass


class HouseAgent:
    """A host that keeps each skill in `~/.house-agent/TEAM/NAME/`, and skips the team `drafts`."""

    name = "house-agent"

    def roots(self, machine: Machine) -> Sequence[Path]:
        return [machine.home / ".house-agent"]

    def locate(self, machine: Machine) -> Iterable[Location]:
        for manifest in sorted(self.roots(machine)[0].glob("*/*/SKILL.md")):
            team = manifest.parent.parent.name
            yield Location(
                manifest=manifest, folder=manifest.parent, source=team, enabled=team != "drafts"
            )


class HouseDriver(Driver):
    executable = "house-agent"
    home_variable = "HOUSE_AGENT_HOME"
    layout = Layout(skills_folder=".house-agent/project", settings_folders=(".house-agent",))
    connection_variables = "HOUSE_AGENT_URL"

    def launch(self, site: Site) -> Launch:
        self.require_grantable(site, ())
        # A home of its own, so that the user's installed skills stay out of the trial.
        return Launch(
            arguments=[self.model], environ={self.home_variable: site.home}, tools=["skill"]
        )

    def activity(self, launch: Launch, site: Site) -> Activity:
        return HouseEvents(self.model)


class HouseEvents(Activity):
    def read(self, event: Mapping[str, Any]) -> None:
        match event:
            case {"skill": str(name)}:
                call = ToolCall("skill", {"name": name})
                self.messages.append(Message("assistant", tool_calls=(call,)))
                self.add_step(ToolStep(call, "loaded", succeeded=True, skill=name))
            case {"answer": str(text)}:
                self.messages.append(Message("assistant", text))
                self.ended = True
            case {"error": str(message), "status": int(status)}:
                self.failure = HostFailure(message, status)
