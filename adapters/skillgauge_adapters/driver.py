"""Driving a host program. It stages workspaces, runs and ends processes, and makes the trace.

A plugin subclasses `Driver` and `Activity`, and gives `HostRunner(name, driver)` as a runner.
"""

from skillgauge_adapters.hosts.driving.activity import Activity, HostFailure, ToolStep
from skillgauge_adapters.hosts.driving.driver import Driver, Launch
from skillgauge_adapters.hosts.driving.gateway import Endpoint
from skillgauge_adapters.hosts.driving.logins import Login
from skillgauge_adapters.hosts.driving.site import Site
from skillgauge_adapters.hosts.runners import HostRunner
from skillgauge_adapters.workspace.staging import Layout

__all__ = [
    "Activity",
    "Driver",
    "Endpoint",
    "HostFailure",
    "HostRunner",
    "Launch",
    "Layout",
    "Login",
    "Site",
    "ToolStep",
]
