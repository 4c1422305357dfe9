"""`gemini:MODEL`: Gemini CLI."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from attrs import field, frozen
from attrs.validators import ge, le, optional

from skillgauge.kernel import ToolCall, Usage
from skillgauge_adapters.driver import (
    Activity,
    Endpoint,
    HostParameters,
    Launch,
    Layout,
    Login,
    ModelHabits,
    Site,
    share_secret,
)
from skillgauge_adapters.hosts.acp.driver import SKILLS, AcpDriver, rows_of
from skillgauge_adapters.hosts.acp.session import AcpActivity, ReportedCall
from skillgauge_adapters.hosts.loading.folders import home_folder

_KEY, _URL = "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"
_BUILT_IN_SKILLS = ("skill-creator", "antigravity-support")
_LOGIN = "oauth_creds.json"


@frozen(kw_only=True)
class GeminiParameters(HostParameters):
    effort: Literal["minimal", "low", "medium", "high"] | None = None
    temperature: float | None = field(default=None, validator=optional([ge(0), le(2)]))
    max_tokens: int | None = field(default=None, validator=optional(ge(1)))

    def generation(self) -> dict[str, Any]:
        fields = {
            "temperature": self.temperature,
            "maxOutputTokens": self.max_tokens,
            "thinkingConfig": self.effort and {"thinkingLevel": self.effort.upper()},
        }
        return {name: value for name, value in fields.items() if value is not None}


_PRO = r"gemini-[\d.]+-pro(-preview)?(-customtools)?"


class GeminiDriver(AcpDriver):
    executable = "gemini"
    model_habits = ModelHabits(
        aliases={"auto": _PRO, "pro": _PRO},
        helpers=r"gemini-[\d.]+-flash(-lite)?(-preview)?|gemini-3[\d.]*-pro-preview(-customtools)?",
    )
    parameters = GeminiParameters
    home_variable = "GEMINI_CLI_HOME"
    layout = Layout(
        skills_folder=SKILLS,
        settings_folders=(".agents", ".gemini", ".env"),
        instructions_file="GEMINI.md",
    )
    keeps_to_workspace = True
    provider = "google"
    usual_model = "flash"
    overhead_tokens = 8000
    login_help = "Set GEMINI_API_KEY, or run `gemini` and sign in."
    default_tools = ("activate_skill", "read_file", "list_directory", "glob", "grep_search")
    shell_tool = "run_shell_command"
    writing_tools = ("write_file", "replace")
    connection_variables = rf"{_KEY}|(GOOGLE|CLOUDSDK)_\w+"

    @property
    def _login_kind(self) -> str:
        if self.environ.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
            return "vertex-ai"
        return "gemini-api-key" if self.environ.get(_KEY) or not self._login else "oauth-personal"

    @cached_property
    def _login(self) -> Path | None:
        path = home_folder(self.machine, self.home_variable, "") / ".gemini" / _LOGIN
        return path if path.exists() else None

    @property
    def logins(self) -> Sequence[Login]:
        return [Login(self._login)] if self._login and self._login_kind == "oauth-personal" else []

    @cached_property
    def endpoint(self) -> Endpoint | None:
        if self._login_kind != "gemini-api-key" or not self.environ.get(_KEY):
            return None
        url = self.environ.get(_URL) or "https://generativelanguage.googleapis.com"
        return Endpoint(url, {_KEY: self.environ[_KEY]})

    def launch(self, site: Site) -> Launch:
        own = {"generateContentConfig": self.chosen.generation()}
        mocked = [f"mcp_{s.name}_{tool.name}" for s in site.request.mocks for tool in s.tools]
        settings = {
            "security": {"auth": {"selectedType": self._login_kind}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "maxAttempts": 1},
            "experimental": {"enableAgents": False},
            "tools": {"core": [*self.tools(site), *mocked] or ["none"]},
            "skills": {
                "disabled": [n for n in _BUILT_IN_SKILLS if n not in site.workspace.offered]
            },
            "modelConfigs": {
                "customOverrides": [{"match": {"model": self.model}, "modelConfig": own}]
            },
        }
        (folder := site.workspace.home / ".gemini").mkdir()
        (folder / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
        for login in self.logins:
            share_secret(login.path, folder / _LOGIN)
        environ = {
            self.home_variable: site.home,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",  # Otherwise it loads no skill from there.
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        if site.gateway:
            environ[_URL] = site.gateway.url
        arguments = ["--acp", f"--model={self.model}"]
        if site.request.skill and site.request.skill.root:
            arguments.append(f"--include-directories={site.workspace.shown(site.workspace.tree)}")
        return self.launched(site, arguments, environ)

    def activity(self, launch: Launch, site: Site) -> Activity:
        return _GeminiActivity(self.model, site)


class _GeminiActivity(AcpActivity):
    """Gemini reports no call's input. Its record has that, and the model that answered."""

    def _replies(self) -> list[dict[str, Any]]:
        rows = rows_of(self.site.workspace.home, ".gemini/tmp/*/chats/*.jsonl")
        return list({row["id"]: row for row in rows if row.get("type") == "gemini"}.values())

    def tool_call(self, reported: ReportedCall) -> ToolCall:
        calls = (call for reply in self._replies() for call in reply.get("toolCalls", ()))
        own: dict[str, Any] = next((call for call in calls if call["id"] == reported.id), {})
        return ToolCall(own.get("name") or reported.id.partition("__")[0], own.get("args") or {})

    def read_record(self) -> bool:
        replies = [reply for reply in self._replies() if reply.get("tokens")]
        self.usage = sum((_usage(reply["tokens"]) for reply in replies), Usage())
        if served := [reply["model"] for reply in replies if reply.get("model")]:
            self.model, self.fell_back = served[-1], len(set(served)) > 1
        return True


def _usage(tokens: dict[str, int]) -> Usage:
    sent, cached = tokens["input"], tokens.get("cached", 0)
    return Usage(sent - cached, tokens["output"] + tokens.get("thoughts", 0), cached)
