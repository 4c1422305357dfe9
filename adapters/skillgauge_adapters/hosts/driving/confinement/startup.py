"""The sandbox and the environment in which a host starts, for each placement."""

import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from skillgauge.kernel import Mount, TrialError
from skillgauge_adapters.hosts.driving.confinement.commands import Commands
from skillgauge_adapters.hosts.driving.confinement.environment import inherited
from skillgauge_adapters.hosts.driving.confinement.logins import beside_logins, login_mounts
from skillgauge_adapters.hosts.driving.confinement.placement import runs_commands
from skillgauge_adapters.hosts.driving.driver import Driver
from skillgauge_adapters.hosts.driving.site import Site


@asynccontextmanager
async def placed(
    driver: Driver, site: Site
) -> AsyncIterator[tuple[Sequence[str], Mapping[str, str]]]:
    """The words to put before the host's command, and the variables that it inherits."""
    workspace = site.workspace
    if site.placement == "together":
        assert site.gateway is not None
        ports = [site.gateway.server_port]
        async with workspace.confined(readable=driver.program_paths, ports=ports) as words:
            yield words, site.variables | _for_the_gateway(driver, site)
        return
    environ = _inherited(driver, site)
    async with AsyncExitStack() as stack:
        if site.commands:
            await _serve(site.commands, driver, site, stack)
        if site.placement != "apart":
            yield (), environ
            return
        # An empty home at the path of the real one, where the host looks for its login.
        (empty := workspace.root / "host-home").mkdir()
        logins = [] if site.gateway else driver.logins
        more = [Mount(empty, str(driver.machine.home), True), *login_mounts(logins, environ)]
        more += [Mount(site.commands.folder, str(site.commands.folder))] if site.commands else []
        confining = workspace.confined(
            readable=driver.program_paths, more=more, hidden=beside_logins(logins), online=True
        )
        yield await stack.enter_async_context(confining), environ


def _for_the_gateway(driver: Driver, site: Site) -> dict[str, str]:
    assert site.gateway is not None
    own = {k: v for k, v in driver.environ.items() if re.fullmatch(driver.model_variables, k)}
    return own | site.gateway.endpoint.placeholders


def _inherited(driver: Driver, site: Site) -> dict[str, str]:
    if site.placement == "unconfined":
        runs_own = driver.runs_login_helper or runs_commands(site.request)
    else:
        runs_own = driver.runs_login_helper and site.commands is None
    connection = "" if site.gateway else driver.connection_variables
    environ = inherited(driver.environ, connection, runs_own=runs_own)
    environ |= {"PWD": str(site.workspace.cwd), "TMPDIR": str(site.workspace.home)}
    if site.gateway:
        direct = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")
        environ |= direct | _for_the_gateway(driver, site)
    elif site.mocked_servers:
        own = environ.get("no_proxy") or environ.get("NO_PROXY")
        environ |= dict.fromkeys(
            ("NO_PROXY", "no_proxy"), f"{own},127.0.0.1" if own else "127.0.0.1"
        )
    if site.is_guarded:
        # A host runs git by itself, and a repository's settings can name a program.
        environ["GIT_DIR"] = "/dev/null"
    return environ


async def _serve(commands: Commands, driver: Driver, site: Site, stack: AsyncExitStack) -> None:
    """What the host takes orders from is read-only to commands."""
    if not runs_commands(site.request):
        await stack.enter_async_context(commands.served(["false"], {}, driver.environ))
        return
    locked = [site.workspace.tree, *driver.takes_orders_from(site)]
    for folder in locked:
        if folder.is_symlink():
            raise TrialError(f"the setup put a link in the way of {folder.name}", "setup")
        folder.mkdir(exist_ok=True)
    words = await stack.enter_async_context(
        site.workspace.confined(read_only=locked, keep_cwd=True)
    )
    variables = {name: value for name, value in site.variables.items() if name != "PWD"}
    serving = commands.served(words, variables, driver.environ, site.workspace.setup)
    await stack.enter_async_context(serving)
