"""One trial in a real host: stage it, start the host in the right place, and make the trace."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from attrs import evolve

from skillgauge.kernel import Isolation, Request, Trace, Usage
from skillgauge_adapters.hosts.driving.confinement.commands import Commands
from skillgauge_adapters.hosts.driving.confinement.default_sandbox import (
    DefaultSandbox,
    MissingSandbox,
)
from skillgauge_adapters.hosts.driving.confinement.environment import neutral_folder
from skillgauge_adapters.hosts.driving.confinement.placement import choose_placement
from skillgauge_adapters.hosts.driving.confinement.startup import placed
from skillgauge_adapters.hosts.driving.conversation import Conversation
from skillgauge_adapters.hosts.driving.driver import Driver, Launch
from skillgauge_adapters.hosts.driving.gateway.meter import Meter
from skillgauge_adapters.hosts.driving.gateway.server import Gateway
from skillgauge_adapters.hosts.driving.site import GUARDED, Placement, Site
from skillgauge_adapters.mocks.serving import serving
from skillgauge_adapters.mocks.steps import with_mocked_calls
from skillgauge_adapters.workspace.folders import trial_folder
from skillgauge_adapters.workspace.staging import open_workspace

_NEVER_WRITE = frozenset({"Read", "Glob", "Grep", "Skill", "WebFetch", "WebSearch"})
_SHORT_PATH = Path("/tmp")


class HostTrials:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._meter = Meter(driver)
        self._parent = neutral_folder()
        self._sandbox = DefaultSandbox(driver.machine)

    async def run(self, request: Request) -> Trace:
        isolation = request.isolation
        if isolation is None and not request.unconfined:
            isolation = await self._sandbox.isolation(request)
        placement = choose_placement(self._driver, request, isolation)
        with ExitStack() as stack:
            commands = None
            has_sandbox = isolation and not isinstance(isolation.sandbox, MissingSandbox)
            if has_sandbox and placement != "together" and not self._driver.has_own_sandbox:
                commands = Commands(stack.enter_context(trial_folder(_SHORT_PATH)))
            trial = partial(self._run, placement, isolation, commands)
            return await self._meter.run(request, trial)

    async def _run(
        self,
        placement: Placement,
        isolation: Isolation | None,
        commands: Commands | None,
        request: Request,
        gateway: Gateway | None,
    ) -> Trace:
        driver, version = self._driver, self._driver.version
        # Paths move only with `--sandbox`, and only if the host itself is inside: a host outside
        # shares them with its commands, and a check of a path needs the real one.
        real_paths = not (placement == "together" and request.isolation)
        async with open_workspace(
            request,
            driver.layout,
            isolation,
            real_paths=real_paths,
            is_guarded=placement in GUARDED,
            parent=self._parent,
        ) as workspace:
            async with serving(request, workspace, to_host=True) as mocks:
                site = Site(
                    request=request,
                    workspace=workspace,
                    placement=placement,
                    gateway=gateway,
                    commands=commands,
                    mocks=mocks,
                )
                launch, talk = await self._converse(site)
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
            prepared=workspace.prepared,
            windows=activity.windows,
            extra=launch.extra,
        )
        trace = evolve(trace, output="\n\n".join(trace.last_turn()))
        return with_mocked_calls(trace, mocks.services) if request.mocks else trace

    async def _converse(self, site: Site) -> tuple[Launch, Conversation]:
        request, setup = site.request, site.workspace.setup
        if site.plugin and request.isolation and not request.stop_on_trigger:
            setup.resume()
            await site.plugin.try_servers()
            setup.pause()
        await self._driver.prepare_site(site)
        launch = self._driver.launch(site)
        async with placed(self._driver, site) as (words, environ):
            if not site.is_guarded:  # Otherwise with the first command, once the host has started.
                setup.resume()
            talk = Conversation(self._driver, site, launch, words, {**environ, **launch.environ})
            await talk.hold()
        return launch, talk
