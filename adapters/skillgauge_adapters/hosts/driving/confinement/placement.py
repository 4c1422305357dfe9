"""Deciding where a trial's host runs, so that it reaches nothing of the user's."""

from skillgauge.kernel import Isolation, Request, SharesNetwork, TargetError
from skillgauge_adapters.hosts.driving.confinement.default_sandbox import MissingSandbox
from skillgauge_adapters.hosts.driving.driver import Driver
from skillgauge_adapters.hosts.driving.site import Placement

HOOKS = "hooks"
"""Granted like a tool, it lets a skill's hooks run."""


def runs_commands(request: Request) -> bool:
    granted = (rule.startswith(("Bash", HOOKS)) for rule in request.allowed_tools)
    return request.isolation is not None or any(granted)


def choose_placement(driver: Driver, request: Request, isolation: Isolation | None) -> Placement:
    """The safest that works, or `TargetError` if none is safe. `--unconfined` has no isolation."""
    if isolation is None:
        return "unconfined"
    if request.isolation and driver.endpoint:
        return "together"
    if driver.has_own_sandbox:
        return "outside"
    if isinstance(isolation.sandbox, MissingSandbox):
        if driver.keeps_to_workspace and not runs_commands(request):
            return "outside"
        raise refusal(driver, f"{isolation.sandbox.reason}\nInstall one")
    browses = any(rule.startswith("WebFetch") for rule in request.allowed_tools)
    if driver.endpoint and not browses:
        return "together"
    if runs_commands(request) and not driver.wraps_commands:
        raise refusal(driver, "Its shell could read the login that it holds. Use an API key")
    if isinstance(isolation.sandbox, SharesNetwork) and isolation.sandbox.shares_network:
        return "apart"
    if driver.keeps_to_workspace:
        return "outside"
    needed = f"It needs the network, which {isolation.sandbox.name} cannot give. Use bubblewrap"
    raise refusal(driver, needed)


def refusal(driver: Driver, reason: str) -> TargetError:
    """The error for a host that cannot be confined. `reason` ends with the better way out."""
    return TargetError(
        f"{driver.name} cannot be confined here, so its trial was not run. {reason}, or add "
        "--unconfined to accept that a skill can read and send your files."
    )
