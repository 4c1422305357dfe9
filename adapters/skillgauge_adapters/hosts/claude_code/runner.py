"""`claude-code:MODEL`: the command line of a trial."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from attrs import field, frozen
from attrs.validators import ge, optional

from skillgauge.kernel import ModelInfo, Request, Trace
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
)
from skillgauge_adapters.hosts.claude_code.events import (
    BEFORE_NEXT_REQUEST,
    FREE_RETRIES,
    ClaudeCodeActivity,
)
from skillgauge_adapters.hosts.claude_code.layout import home
from skillgauge_adapters.hosts.claude_code.limits import subagent_failure
from skillgauge_adapters.hosts.loading.folders import home_folder
from skillgauge_adapters.hosts.print_mode.runner import PrintModeDriver, named_headers
from skillgauge_adapters.manifests.untyped_json import read_object, text

_LOGIN_HELPERS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
_KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_OWN_CONNECTION = "CLAUDE_CODE_(USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_AWS)|CLIENT_CERT)"
"""Variables that make Claude Code reach its model in a way that our gateway cannot."""
_LOGIN_FOLDER = "CLAUDE_SECURESTORAGE_CONFIG_DIR"
_CLOUD_LOGINS = {
    "BEDROCK|MANTLE|ANTHROPIC_AWS": ".aws",
    "VERTEX": ".config/gcloud",
    "FOUNDRY": ".azure",
}
_SWITCHES = (
    "CLAUDE_CODE_NO_MODEL_FALLBACK",
    "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
)
_MOST_RETRIES = 15
"""With no gateway, only the host can repeat a request. The study says when to give up."""


@frozen(kw_only=True)
class ClaudeCodeParameters(HostParameters):
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    thinking: Literal["on", "off"] | None = None
    max_tokens: int | None = field(default=None, validator=optional(ge(1)))


_FAMILIES = ("haiku", "sonnet", "opus", "fable")


def _models_of(families: str) -> str:
    return rf"claude-(({families})(-\d+)+|(\d+-)+({families}))"


class ClaudeCodeDriver(PrintModeDriver):
    parameters = ClaudeCodeParameters
    executable = "claude"
    model_habits = ModelHabits(
        verbatim=r"claude-.*",
        aliases={name: _models_of(name) for name in _FAMILIES}
        | {"opusplan": _models_of("opus|sonnet"), "best": _models_of("opus|fable")},
        helpers=_models_of("haiku"),
        subagents=_models_of("|".join(_FAMILIES)),
        obeys_skills=True,
    )
    home_variable = "CLAUDE_CONFIG_DIR"
    layout = Layout(
        skills_folder=".claude/skills",
        settings_folders=(".claude",),
        instructions_file="CLAUDE.md",
        invocation="/{name}",
        has_commands=True,
        loads_plugins=True,
    )
    provider = "anthropic"
    usual_model = "default"
    overhead_tokens = 4000
    login_help = "Run `claude auth login`, or set ANTHROPIC_API_KEY."
    features = (
        "pictures",
        "turns",
        "sandbox",
        "mocks",
        "hooks",
        "servers",
        "subagents",
        "commands",
    )
    features_with_key = ("workdir",)
    model_variables = (
        r"ANTHROPIC_(DEFAULT_\w+|SMALL_FAST)_MODEL|API_TIMEOUT_MS"
        "|CLAUDE_CODE_(EFFORT_LEVEL|MAX_RETRIES|DISABLE_EXPERIMENTAL_BETAS)"
    )
    connection_variables = (
        rf"{model_variables}|{_OWN_CONNECTION}|CLAUDE_CONFIG_DIR|CLOUD_ML_REGION"
        r"|ANTHROPIC_(?!MODEL$|BETAS$|LOG$)\w+|(AWS|AZURE|GOOGLE|GCLOUD|CLOUDSDK|VERTEX)_\w+"
        r"|CLAUDE_CODE_(OAUTH_\w+|SKIP_\w+_AUTH|CLIENT_KEY\w*|CERT_STORE|PROXY_\w+|GIT_BASH_PATH)"
    )
    login_settings = (*_LOGIN_HELPERS, "modelOverrides")
    asking_mode = ("--permission-mode", "manual", "--permission-prompt-tool", "stdio")

    @property
    def settings_file(self) -> Path:
        return home(self.machine) / "settings.json"

    @property
    def runs_login_helper(self) -> bool:
        return not self.login.keys().isdisjoint(_LOGIN_HELPERS)

    @cached_property
    def endpoint(self) -> Endpoint | None:
        environ = {name: value for name, value in self.environ.items() if value not in ("", "0")}
        keys = {name: environ[name] for name in _KEY_VARIABLES if name in environ}
        if not (keys or self.runs_login_helper or self._stored_login.exists()):
            keys = self._console_key
        if not keys or any(re.fullmatch(_OWN_CONNECTION, name) for name in environ):
            return None
        headers = named_headers(environ.get("ANTHROPIC_CUSTOM_HEADERS", ""))
        url = environ.get("ANTHROPIC_BASE_URL", "https://api.anthropic.com")
        return Endpoint(url, keys, headers)

    @property
    def logins(self) -> Sequence[Login]:
        clouds = [
            Login(self.machine.home / folder)
            for names, folder in _CLOUD_LOGINS.items()
            if any(self.environ.get(f"CLAUDE_CODE_USE_{name}") for name in names.split("|"))
        ]
        return clouds or [Login(self._stored_login, is_replaced=True)]

    @property
    def _login_folder(self) -> str:
        """Empty for the usual one. It also names the entry in macOS's keychain."""
        return self.environ.get(_LOGIN_FOLDER, self.machine.environ.get(self.home_variable, ""))

    @property
    def _stored_login(self) -> Path:
        return Path(self._login_folder or self.machine.home / ".claude", ".credentials.json")

    @property
    def _console_key(self) -> dict[str, str]:
        """A login to the Console leaves a key among the user's projects, which stay out."""
        path = home_folder(self.machine, self.home_variable, "") / ".claude.json"
        key = text(read_object(path), "primaryApiKey") if path.is_file() else ""
        return {"ANTHROPIC_API_KEY": key} if key else {}

    def login_for(self, site: Site) -> dict[str, Any]:
        return {
            name: site.login_helper(str(value)) if name in _LOGIN_HELPERS else value
            for name, value in ({} if site.gateway else self.login).items()
        }

    def asks(self, site: Site) -> bool:
        return super().asks(site) or (site.is_guarded and _runs_hooks(site))

    def callbacks(self, site: Site) -> Sequence[str]:
        return (*super().callbacks(site), *([BEFORE_NEXT_REQUEST] if _is_followed(site) else ()))

    @staticmethod
    def was_wrong(request: Request, trace: Trace, info: ModelInfo) -> bool:
        return any(map(subagent_failure, trace.messages or ()))

    def launch(self, site: Site) -> Launch:
        runs_hooks = _runs_hooks(site)
        reads_all = any(rule.startswith(("Read", "Bash")) for rule in site.granted)
        settings: dict[str, Any] = {
            "disableAllHooks": not runs_hooks,
            "disableSkillShellExecution": "Bash" not in site.granted,
            "disableBundledSkills": True,
            "autoMemoryEnabled": False,
            # Otherwise a skill that declares `allowed-tools: Read` opens the whole disk.
            "permissions": {"blockReadsOutsideWorkingDirectories": not reads_all},
        }
        if overrides := self.login.get("modelOverrides"):
            settings["modelOverrides"] = overrides
        servers = _servers(site)
        if site.is_guarded:
            # Neither would go through the sandbox.
            settings |= {"allowedHttpHookUrls": [], "disableClaudeAiConnectors": True}
            settings["allowedMcpServers"] = [
                {"serverCommand": [each["command"], *each["args"]]} for each in servers.values()
            ] + [{"serverUrl": url} for url in site.mocked_servers.values()]
        more = [] if servers else ["--strict-mcp-config"]  # It would drop the plugin's too.
        if mocked := self.mocked_servers(site):
            more += ("--mcp-config", json.dumps({"mcpServers": mocked}))
        if site.plugin:
            more += ("--plugin-dir", site.plugin.root)
            hooks = site.plugin.hooks if runs_hooks else {}
            site.plugin.write_manifest(".claude-plugin", hooks=hooks, mcpServers=servers)
        arguments = self.arguments(site, settings, *more)
        if _is_followed(site):
            # Otherwise output tokens are counted only in the result, which a stopped trial lacks.
            arguments.append("--include-partial-messages")
        names = [site.workspace.folders[name].name for name in site.workspace.offered]
        return Launch(
            arguments=arguments,
            environ=self._variables(site),
            tools=self.tools(site),
            opening=self.opening(site, skills=[*names, *_plugin_prompts(site)]),
            stays_open=self.stays_open(site),
        )

    def activity(self, launch: Launch, site: Site) -> Activity:
        activity = ClaudeCodeActivity(self.model, launch.tools, site, self.guard(site))
        activity.runs_hooks = _runs_hooks(site)
        return activity

    def command_for(self, name: str, site: Site) -> str | None:
        if site.plugin and name in _plugin_prompts(site):
            return f"{site.plugin.name}:{name}"
        return name if name in site.workspace.offered else None

    def takes_orders_from(self, site: Site) -> Iterable[Path]:
        # A command must tell it the new working folder, in a file beside this one of its own.
        user = 0
        if sys.platform != "win32":
            user = os.getuid()
        return [site.workspace.home / f"claude-{user}", site.workspace.cwd / ".claude"]

    def _variables(self, site: Site) -> dict[str, str]:
        environ = dict.fromkeys(_SWITCHES, "1") | {"CLAUDE_CODE_TMPDIR": site.home}
        retries = str(FREE_RETRIES if site.gateway else _MOST_RETRIES)
        environ["CLAUDE_CODE_MAX_RETRIES"] = self.environ.get("CLAUDE_CODE_MAX_RETRIES", retries)
        # As variables, since the user's own would win over a flag.
        chosen = {
            "CLAUDE_CODE_EFFORT_LEVEL": self.chosen.effort,
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": self.chosen.max_tokens,
            "MAX_THINKING_TOKENS": "0" if self.chosen.thinking == "off" else None,
        }
        environ |= {name: str(value) for name, value in chosen.items() if value}
        if site.gateway:
            environ["ANTHROPIC_BASE_URL"] = site.gateway.url
        else:
            environ[_LOGIN_FOLDER] = self._login_folder
        if site.commands:
            wrapper = str(site.commands.wrapper)
            environ |= {"CLAUDE_CODE_SHELL_PREFIX": wrapper, "SHELL": "/bin/bash"}
            environ |= self.path_script(site, "CLAUDE_ENV_FILE", site.commands.folder)
        return environ | {self.home_variable: site.home}


def _is_followed(site: Site) -> bool:
    """Whether each request must be followed through the host's own events."""
    return site.request.stop_on_trigger or not site.gateway


def _runs_hooks(site: Site) -> bool:
    return site.request.isolation is not None or HOOKS in site.granted


def _plugin_prompts(site: Site) -> list[str]:
    """The plugin's skills and commands that the host finds, and that the trial may use."""
    skill, workspace = site.request.skill, site.workspace
    if site.plugin is None or skill is None:
        return []
    is_given_otherwise = not (site.plugin.is_subject or workspace.in_plugin)
    own = {skill.folder.name, "SKILL"} if is_given_otherwise else set()
    names = [name for name in site.plugin.prompts if name not in own]
    return [*names, skill.name] if workspace.in_plugin else names


def _servers(site: Site) -> dict[str, dict[str, Any]]:
    if site.plugin is None or site.request.isolation is None:
        return {}
    if site.allows_everything:
        return site.plugin.servers
    commands = site.plugin.server_commands
    return {name: {"command": words[0], "args": words[1:]} for name, words in commands.items()}
