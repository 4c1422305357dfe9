"""Driving a host program. It stages workspaces, runs and ends processes, and makes the trace.

A plugin subclasses `Driver` and `Activity`, and gives `HostRunner(name, driver)` as a runner. The
built-in hosts use the same names, and no others.
"""

from skillgauge_adapters.hosts.driving.activity import Activity, HostFailure, ToolStep
from skillgauge_adapters.hosts.driving.confinement.logins import Login
from skillgauge_adapters.hosts.driving.confinement.placement import HOOKS, refusal
from skillgauge_adapters.hosts.driving.driver import Driver, HostParameters, Launch
from skillgauge_adapters.hosts.driving.gateway.own_models import ModelHabits
from skillgauge_adapters.hosts.driving.gateway.server import Endpoint
from skillgauge_adapters.hosts.driving.plugins import StagedPlugin
from skillgauge_adapters.hosts.driving.program import find_program
from skillgauge_adapters.hosts.driving.site import Site
from skillgauge_adapters.hosts.runners import HostRunner
from skillgauge_adapters.models.catalogue import endpoint_name, look_up
from skillgauge_adapters.workspace.folders import trial_folder
from skillgauge_adapters.workspace.layout import Layout
from skillgauge_adapters.workspace.placeholders import with_plugin_root
from skillgauge_adapters.workspace.secret_links import share_secret
from skillgauge_adapters.workspace.staging import Workspace

__all__ = [
    "HOOKS", "Activity", "Driver", "Endpoint", "HostFailure", "HostParameters", "HostRunner",
    "Launch", "Layout", "Login", "ModelHabits", "Site", "StagedPlugin", "ToolStep", "Workspace",
    "endpoint_name", "find_program", "look_up", "refusal", "share_secret", "trial_folder",
    "with_plugin_root",
]  # fmt: skip
