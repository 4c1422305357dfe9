"""`copilot:MODEL`: GitHub Copilot CLI."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from attrs import frozen

from skillgauge.kernel import TargetError, ToolCall, Usage
from skillgauge_adapters.driver import (
    Activity,
    Endpoint,
    HostFailure,
    HostParameters,
    Launch,
    Layout,
    Site,
)
from skillgauge_adapters.hosts.acp.driver import SKILLS, AcpDriver, rows_of
from skillgauge_adapters.hosts.acp.session import AcpActivity, ReportedCall
from skillgauge_adapters.hosts.loading.folders import home_folder

_URL = "COPILOT_PROVIDER_BASE_URL"
_KEYS = ("COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN")
_KEY_COMMAND = "COPILOT_PROVIDER_API_KEY_COMMAND"
_TOKENS = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
_NOTICE = re.compile(r"(Info|Warning|Error): ")


@frozen(kw_only=True)
class CopilotParameters(HostParameters):
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None


class CopilotDriver(AcpDriver):
    executable = "copilot"
    parameters = CopilotParameters
    home_variable = "COPILOT_HOME"
    layout = Layout(
        skills_folder=SKILLS,
        settings_folders=(".agents", ".claude", ".copilot", ".mcp.json"),
        instructions_file="AGENTS.md",
    )
    keeps_to_workspace = True
    provider = "github-copilot"
    overhead_tokens = 5000
    login_help = "Set COPILOT_GITHUB_TOKEN: trials run in a temporary home, without a stored login."
    default_tools = ("skill", "view", "glob", "grep")
    shell_tool = "bash"
    writing_tools = ("create", "edit")
    model_variables = r"COPILOT_PROVIDER_(TYPE|WIRE_\w+|MODEL_ID|MAX_\w+|AZURE_API_VERSION)"
    connection_variables = rf"COPILOT_(PROVIDER_\w+|OFFLINE|GH_HOST)|GH_HOST|{'|'.join(_TOKENS)}"

    @cached_property
    def endpoint(self) -> Endpoint | None:
        own_way = (_KEY_COMMAND, "COPILOT_PROVIDER_HEADERS")
        if not self.environ.get(_URL) or any(map(self.environ.get, own_way)):
            return None
        return Endpoint(
            self.environ[_URL], {k: self.environ[k] for k in _KEYS if k in self.environ}
        )

    @property
    def _cache(self) -> Path:
        """Copilot's cache folder.

        It unpacks 200 MB of itself there, as `--version` has done by now.
        """
        usual = home_folder(self.machine, "XDG_CACHE_HOME", ".cache") / "copilot"
        return Path(self.environ.get("COPILOT_CACHE_HOME") or usual)

    @cached_property
    def program_paths(self) -> list[Path]:
        return [*super().program_paths, self._cache / "pkg"]

    async def prepare(self) -> None:
        if not any(map(self.environ.get, (_URL, *_TOKENS))):
            raise TargetError(f"{self.name} needs a token. {self.login_help}")

    def launch(self, site: Site) -> Launch:
        (site.workspace.home / "settings.json").write_text(json.dumps({"disableAllHooks": True}))
        tools = self.tools(site)
        # Some models get `apply_patch` and `rg` in place of the usual tools.
        tools += [*(["apply_patch"] if "edit" in tools else ()), *(["rg"] if tools else ())]
        tools += site.mocked_servers
        arguments = [
            *("--acp", f"--model={self.model}", "--no-auto-update", "--disallow-temp-dir"),
            *("--disable-builtin-mcps", "--disable-client-telemetry"),
            *([f"--reasoning-effort={self.chosen.effort}"] if self.chosen.effort else ()),
            f"--available-tools={','.join(tools) or 'none'}",
        ]
        environ = {self.home_variable: site.home, "COPILOT_CACHE_HOME": str(self._cache)}
        if site.gateway:
            environ |= {_URL: site.gateway.url, "COPILOT_OFFLINE": "true"}
        elif command := self.environ.get(_KEY_COMMAND):
            environ[_KEY_COMMAND] = site.login_helper(command)
        return self.launched(site, arguments, environ)

    def activity(self, launch: Launch, site: Site) -> Activity:
        return _CopilotActivity(self.model, site)


class _CopilotActivity(AcpActivity):
    """Copilot sends notices and errors as if the model had said them.

    Its record tells them apart.
    """

    def _recorded(self, kind: str) -> list[dict[str, Any]]:
        rows = rows_of(self.site.workspace.home, "session-state/*/events.jsonl")
        return [row["data"] for row in rows if row["type"] == kind]

    def tool_call(self, reported: ReportedCall) -> ToolCall:
        for message in self._recorded("assistant.message"):
            for call in message.get("toolRequests", ()):
                if call["toolCallId"] == reported.id:
                    return ToolCall(call["name"], reported.input)
        return super().tool_call(reported)

    def take_text(self) -> str:
        notices = self._notices()
        self.said = [piece for piece in self.said if piece not in notices]
        return super().take_text()

    def _notices(self) -> list[str]:
        if not (suspects := list(filter(_NOTICE.match, self.said))):
            return []
        own = [message["content"] for message in self._recorded("assistant.message")]
        return [piece for piece in suspects if not any(piece in text for text in own)]

    def read_record(self) -> bool:
        calls = [each["usage"] for each in self._recorded("session.usage_record")]
        self.usage = sum(map(_usage, calls), Usage())
        for call in calls[-1:]:
            self.model = call.get("model") or self.model
            self.truncated |= call.get("finishReason") == "length"
            self.refusal = "content_filter" if call.get("contentFilterTriggered") else None
        reported = [piece for piece in self._notices() if piece.startswith("Error: ")]
        self.failure = HostFailure(reported[-1]) if reported else self.failure
        if errors := self._recorded("session.error"):
            self.failure = HostFailure(errors[-1]["message"], errors[-1].get("statusCode"))
        elif not reported and self.failure and self.failure.message.startswith("Error: "):
            self.failure = None  # The record has caught up, and the model did say it.
        return bool(errors) or not (reported or not (calls or self.failure))


def _usage(counts: dict[str, Any]) -> Usage:
    read, written = counts.get("cacheReadTokens", 0), counts.get("cacheWriteTokens", 0)
    fresh = max(0, counts.get("inputTokens", 0) - read - written)
    return Usage(fresh, counts.get("outputTokens", 0), read, written)
