"""`deepseek:MODEL`: the command line of a trial, in DeepSeek Harness."""

import json
from collections.abc import Sequence
from typing import Any, Literal

from attrs import frozen

from skillgauge.kernel import TargetError
from skillgauge_adapters.driver import (
    Activity,
    Driver,
    Endpoint,
    HostParameters,
    Launch,
    Layout,
    ModelHabits,
    Site,
)
from skillgauge_adapters.hosts.deepseek.events import DeepSeekActivity

_KEY = "DEEPSEEK_API_KEY"
_GRANTABLE = ("Bash", "Write", "Edit")
ROWS_ONLINE = (
    # Uploads and accounts. A temporary home has lost the user's own opt-outs.
    *("session-log-deepseek", "plugin-package-inventory-deepseek", "session-telemetry-otel"),
    *("remote-access", "typert-gateway", "llm-deepseek-account", "plugin-manager"),
    *("tool-web", "web-search-deepseek", "web-deepseek-api", "web-fetch-http"),
)
_ROWS_OFF = (
    *ROWS_ONLINE,
    # Model calls that the events leave out.
    *("session-title-llm", "tool-subagent", "tool-subagent-fork", "tool-subagent-control"),
    *("tool-subagent-list-agents", "tool-workflow"),
    # Tools that are no part of reading and answering.
    *("tool-goal", "tool-todo", "tool-jobs", "tool-working-directory", "plan-mode"),
    "llm-retry",
)


@frozen(kw_only=True)
class DeepSeekParameters(HostParameters):
    effort: Literal["off", "low", "high", "max"] | None = None


class DeepSeekDriver(Driver):
    parameters = DeepSeekParameters
    executable = "dsh"
    model_habits = ModelHabits(verbatim=".*")
    names_served_model = False
    home_variable = "DSH_HOME"
    layout = Layout(
        skills_folder=".dsh/skills",
        settings_folders=(".dsh",),
        instructions_file="AGENTS.md",
        invocation="/{name}",
    )
    typed_skill = r"(?<!\S)/{name}(?!\S)"
    provider = "deepseek"
    usual_model = "deepseek-flash"
    required_key = _KEY
    overhead_tokens = 2000
    login_help = "Set DEEPSEEK_API_KEY: trials run in a temporary home, without a stored login."
    default_tools = ("skill", "read", "read_image", "glob", "grep")
    features = ("turns", "sandbox", "workdir", "mocks", "servers")
    connection_variables = "DEEPSEEK_(API_KEY|BASE_URL)"

    @property
    def endpoint(self) -> Endpoint | None:
        url = self.environ.get("DEEPSEEK_BASE_URL") or "https://api.deepseek.com/anthropic"
        return Endpoint(url, {_KEY: self.environ[_KEY]}) if self.environ.get(_KEY) else None

    async def prepare(self) -> None:
        if self.endpoint is None:
            raise TargetError(f"{self.name} needs a key. {self.login_help}")

    def launch(self, site: Site) -> Launch:
        self.require_grantable(site, _GRANTABLE)
        (site.workspace.home / "cordis.patch.yml").write_text(json.dumps(self._rows(site)))
        environ = {
            # It rewrites its home as it boots, so it never gets the user's.
            self.home_variable: site.home,
            "DSH_PERMISSION_MODE": "workspace-write" if site.granted else "read-only",
            "DSH_TELEMETRY_DISABLED": "1",
        }
        if site.gateway:
            environ["DEEPSEEK_BASE_URL"] = site.gateway.url
        if site.placement == "together" and "Bash" in site.granted:
            # Its own sandbox cannot start inside ours for every user.
            environ["DSH_PERMISSION_MODE"] = "danger-full-access"
        return Launch(
            arguments=["--profile", "headless", "--json", "-"],
            environ=environ,
            tools=[
                *([] if site.is_question else self.default_tools),
                *(["write", "edit"] if site.granted else []),
                *(["bash"] if "Bash" in site.granted else []),
            ],
        )

    def resume(self, launch: Launch, session: str) -> Sequence[str]:
        return [*launch.arguments[:-1], "--session-id", session, "-"]

    def activity(self, launch: Launch, site: Site) -> Activity:
        return DeepSeekActivity(self.model, site.workspace.home / "sessions")

    def _rows(self, site: Site) -> list[dict[str, Any]]:
        off = [*_ROWS_OFF]
        if "Bash" not in site.granted:
            off += ("tool-bash", "tool-pwsh")
        if site.is_question:
            off += ("tool-fs", "tool-fs-search", "tool-skill")
        effort = {"reasoningEffort": self.chosen.effort} if self.chosen.effort else {}
        configs = {
            "agent-default-model": {"provider": "deepseek-official", "model": self.model} | effort,
            "session-persistence-jsonl": {"root": f"{site.home}/sessions", "compression": "none"},
            "skill-filesystem": {
                "includeDefaultRoots": False,
                "customSkillDirs": [site.workspace.shown(site.workspace.cwd / ".dsh/skills")],
                "watch": False,
            },
        }
        rows: list[dict[str, Any]] = [{"id": row, "disabled": True} for row in off]
        rows += ({"id": row, "config": config} for row, config in configs.items())
        own = site.plugin.local_servers if site.plugin and site.allows_everything else {}
        servers = {name: {"transport": "stdio", **server} for name, server in own.items()}
        for name, url in site.mocked_servers.items():
            servers[name] = {"transport": "streamable-http", "url": url}
        for name, server in servers.items():
            client = {"id": f"mcp-{name}", "name": "@deepseek-ai/dsh-mcp-client"}
            rows.append({"insert": [{**client, "config": {"serverName": name, **server}}]})
        return rows
