"""`workbuddy:MODEL`: the command line of a trial, in the CodeBuddy engine."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from attrs import frozen

from skillgauge.files.text import read_text
from skillgauge.kernel import ModelInfo, Request, TargetError, Trace
from skillgauge_adapters.driver import (
    HOOKS,
    Activity,
    Endpoint,
    HostParameters,
    Launch,
    Layout,
    Login,
    ModelHabits,
    Site,
    StagedPlugin,
    Workspace,
    share_secret,
    with_plugin_root,
)
from skillgauge_adapters.hosts.print_mode.runner import PrintModeDriver, named_headers
from skillgauge_adapters.hosts.workbuddy.events import WorkBuddyActivity
from skillgauge_adapters.hosts.workbuddy.layout import home

_CONNECTION = (
    r"CODEBUDDY_(API_KEY|AUTH_TOKEN|\w*BASE_URL|CUSTOM_HEADERS|INTERNET_ENVIRONMENT)"
    r"|REMOTE_CONTROL_BASE_URL|ACC_PRODUCT_CONFIG\w*|GALILEO_ENABLE"
)
_LOGIN_FOLDER = ".local/share/CodeBuddyExtension/Data/Public/auth"
_HAS_SERVERS = "workbuddy.servers_loaded"
"""The `extra` key of a trial whose MCP tools were not deferred, and so reached the model."""
_SWITCHES = (
    "DISABLE_TELEMETRY",
    "DISABLE_GALILEO",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_AUTOUPDATER",
    "CODEBUDDY_SANDBOX_CLOUD_AUDIT_DISABLED",
    "CODEBUDDY_SKIP_BUILTIN_MARKETPLACE",
    "CODEBUDDY_DISABLE_AUTO_MEMORY",
    "CODEBUDDY_DISABLE_BACKGROUND_TASKS",
)


@frozen(kw_only=True)
class WorkBuddyParameters(HostParameters):
    effort: Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None


_REASONING = r"claude-opus-[\d.]+(-1m)?|gemini-[\d.]+-pro|gpt-[\d.]+(-sol|-astra)?"


class WorkBuddyDriver(PrintModeDriver):
    parameters = WorkBuddyParameters
    executable = "codebuddy"
    model_habits = ModelHabits(
        aliases={"reasoning": _REASONING},
        helpers=r"claude-haiku-[\d.]+|(deepseek-v|gemini-|glm-)[\d.]+-flash|gpt-[\d.]+-luna",
        subagents=_REASONING,
        obeys_skills=True,
    )
    home_variable = "CODEBUDDY_CONFIG_DIR"
    layout = Layout(
        skills_folder=".codebuddy/skills",
        settings_folders=(".codebuddy",),
        instructions_file="AGENTS.md",
        invocation="/{name}",
    )
    overhead_tokens = 6500
    login_help = "Run `codebuddy` and type /login, or set CODEBUDDY_API_KEY."
    features = ("turns", "sandbox", "mocks", "subagents", "commands")
    features_with_key = ("workdir", "hooks", "servers")
    login_settings = ("endpoint",)
    asking_mode = ("--permission-mode", "default")

    @property
    def settings_file(self) -> Path:
        return home(self.machine) / "settings.json"

    @cached_property
    def connection_variables(self) -> str:
        """Whether the user has custom models, which may take their keys from any variable."""
        models = read_text(self._custom_models) if self._custom_models.is_file() else ""
        return "|".join((_CONNECTION, *re.findall(r"\$\{(\w+)", models)))

    @property
    def logins(self) -> Sequence[Login]:
        return [Login(self.machine.home / _LOGIN_FOLDER), Login(self._custom_models)]

    @cached_property
    def endpoint(self) -> Endpoint | None:
        key, url = self.environ.get("CODEBUDDY_API_KEY"), self.environ.get("CODEBUDDY_BASE_URL")
        if not (key and url) or self._custom_models.is_file():
            return None
        headers = named_headers(self.environ.get("CODEBUDDY_CUSTOM_HEADERS", ""))
        return Endpoint(url, {"CODEBUDDY_API_KEY": key}, headers)

    @property
    def _custom_models(self) -> Path:
        return home(self.machine) / "models.json"

    @staticmethod
    def was_wrong(request: Request, trace: Trace, info: ModelInfo) -> bool:
        plugin = request.skill and request.skill.plugin
        if not (plugin and plugin.servers and request.isolation and "servers" in info.supports):
            return False
        has_called = any(call.name.startswith("mcp__") for call in trace.tool_calls or ())
        return not (has_called or _HAS_SERVERS in trace.extra)

    def launch(self, site: Site) -> Launch:
        for rule in site.granted:
            if rule == HOOKS or rule.startswith("Bash("):
                raise TargetError(
                    f"{self.name} cannot grant {rule!r}. It runs hooks only with --sandbox, and "
                    "its shell is on or off as a whole: use --allow-tool Bash."
                )
        plugin = site.plugin
        settings: dict[str, Any] = {
            "disableAllHooks": not site.allows_everything,
            "skillOverrides": {} if "loop" in site.workspace.offered else {"loop": "off"},
        }
        if plugin:
            _unpack(plugin, site.workspace)
        if plugin and site.allows_everything:
            settings["hooks"] = plugin.hooks
        effort = ("--effort", self.chosen.effort) if self.chosen.effort else ()
        arguments = self.arguments(site, settings, "--strict-mcp-config", *effort)
        own = plugin.servers if plugin and site.allows_everything else {}
        if servers := own | self.mocked_servers(site):
            # A deferred tool is behind two others, which a trial does not have.
            servers = {n: each | {"defer_loading": False} for n, each in servers.items()}
            arguments += ("--mcp-config", json.dumps({"mcpServers": servers}))
        asks = self.stays_open(site)
        abilities = {"askUserQuestion": site.request.user is not None}
        return Launch(
            arguments=arguments,
            environ=self._variables(site),
            tools=self.tools(site),
            opening=self.opening(site, capabilities=abilities, hasPrompt=True) if asks else "",
            stays_open=asks,
            extra={_HAS_SERVERS: True} if plugin and site.allows_everything else {},
        )

    def activity(self, launch: Launch, site: Site) -> Activity:
        return WorkBuddyActivity(self.model, launch.tools, site, self.guard(site))

    def command_for(self, name: str, site: Site) -> str | None:
        is_whole = site.plugin is not None and site.plugin.is_subject
        own = site.plugin.documents("commands") if site.plugin and is_whole else []
        return name if name in (*site.workspace.offered, *(path.stem for path in own)) else None

    def _variables(self, site: Site) -> dict[str, str]:
        # No flag hides installed skills, but an empty folder does, and the login is kept elsewhere.
        environ = dict.fromkeys(_SWITCHES, "1") | {self.home_variable: site.home}
        if self._custom_models.is_file():
            share_secret(self._custom_models, site.workspace.home / self._custom_models.name)
        if site.gateway:
            environ["CODEBUDDY_BASE_URL"] = site.gateway.url
        if "Bash" not in site.granted:
            # No setting turns inline shell off, so every command becomes an argument of `false`.
            environ["CODEBUDDY_CODE_SHELL_PREFIX"] = "false"
        elif site.commands:
            wrapper = str(site.commands.wrapper)
            environ |= {"CODEBUDDY_CODE_SHELL_PREFIX": wrapper, "SHELL": "/bin/bash"}
            environ |= self.path_script(site, "CODEBUDDY_ENV_FILE", site.workspace.home)
        return environ


def _unpack(plugin: StagedPlugin, workspace: Workspace) -> None:
    """Copy the plugin's agents and commands into the workspace.

    WorkBuddy does not wait for its own plugin loader, so a prompt could arrive before them.
    """
    for kind in ("agents", *(["commands"] if plugin.is_subject else [])):
        for path in plugin.documents(kind):
            text = with_plugin_root(read_text(path), plugin.root)
            workspace.add_own(f".codebuddy/{kind}/{path.name}", text)
