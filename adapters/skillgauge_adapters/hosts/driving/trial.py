"""One trial in a real host: stage it, start the host in the right place, and make the trace."""

import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager

from attrs import evolve

from skillgauge.kernel import Request, Trace, Usage
from skillgauge_adapters.hosts.driving.conversation import Conversation
from skillgauge_adapters.hosts.driving.driver import Driver
from skillgauge_adapters.hosts.driving.gateway import Gateway
from skillgauge_adapters.hosts.driving.meter import Meter
from skillgauge_adapters.hosts.driving.site import HOOKS, Site, guarding
from skillgauge_adapters.hosts.driving.surroundings import inherited, neutral_folder
from skillgauge_adapters.workspace.staging import open_workspace

_NEVER_WRITE = frozenset({"Read", "Glob", "Grep", "Skill", "WebFetch", "WebSearch"})


class HostTrials:
    def __init__(self, driver: Driver, stack: ExitStack) -> None:
        self._driver = driver
        self._meter = Meter(driver, stack)
        self._parent = neutral_folder()

    async def run(self, request: Request) -> Trace:
        if request.isolation is None:
            return await self._run(request, None)
        return await self._meter.run(request, self._run)

    async def _run(self, request: Request, gateway: Gateway | None) -> Trace:
        driver, version = self._driver, self._driver.version
        async with open_workspace(
            request, driver.layout, real_paths=gateway is None, parent=self._parent
        ) as workspace:
            site = Site(request=request, workspace=workspace, gateway=gateway)
            if site.plugin and request.isolation and not request.stop_on_trigger:
                await site.plugin.try_servers()
            launch = driver.launch(site)
            async with self._placed(site) as (words, environ):
                talk = Conversation(driver, site, launch, words, {**environ, **launch.environ})
                await talk.hold()
            could_write = {tool.partition("(")[0] for tool in site.granted} - _NEVER_WRITE
            left, written = await workspace.collect() if could_write else (None, None)

        activity = talk.activity
        # Behind a gateway that reports no tokens, hosts report zeros.
        counted = activity.usage != Usage()
        trace = Trace(
            output="",
            model=activity.model,
            tool_calls=tuple(call for each in activity.messages for call in each.tool_calls),
            tools_offered=tuple(tool for tool in launch.tools if tool not in activity.lacks),
            assets_used=tuple(talk.watch.used) if request.mode == "offered" else None,
            files=written,
            usage=activity.usage if counted else None,
            cost_usd=activity.cost_usd if counted else None,
            truncated=activity.truncated,
            refusal=activity.refusal,
            fell_back=activity.fell_back,
            host_version=version,
            messages=tuple(activity.messages),
            workspace=left,
        )
        return evolve(trace, output="\n\n".join(trace.last_turn()))

    @asynccontextmanager
    async def _placed(self, site: Site) -> AsyncIterator[tuple[Sequence[str], Mapping[str, str]]]:
        """The words to put before the host's command, and the variables that it inherits."""
        driver, workspace = self._driver, site.workspace
        if site.gateway:
            own = driver.environ.items()
            environ = {k: v for k, v in own if re.fullmatch(driver.model_variables, k)}
            ports = [site.gateway.server_port]
            async with workspace.confined(readable=driver.program_paths, ports=ports) as words:
                yield words, environ | site.variables | site.gateway.endpoint.placeholders
            return
        has_shell = any(rule.startswith(("Bash", HOOKS)) for rule in site.granted)
        runs_own = driver.runs_login_helper or (has_shell and not site.is_guarded)
        environ = inherited(driver.environ, driver.connection_variables, runs_own=runs_own)
        environ |= {"PWD": str(workspace.cwd), "TMPDIR": str(workspace.home)}
        if not site.is_guarded:
            yield (), environ
            return
        async with guarding(site, driver.takes_orders_from(site)):
            # A host runs git by itself, and a repository's settings can name a program.
            yield (), environ | {"GIT_DIR": "/dev/null"}
