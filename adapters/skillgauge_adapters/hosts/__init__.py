"""The hosts: where each keeps its assets, and what it makes of them."""

from collections.abc import Iterable

from skillgauge.kernel import HostAdapter, hookimpl
from skillgauge_adapters.hosts.acp.hosts import Copilot, Gemini, OpenCode
from skillgauge_adapters.hosts.claude_code.adapter import ClaudeCode
from skillgauge_adapters.hosts.codex.adapter import Codex
from skillgauge_adapters.hosts.deepseek.adapter import DeepSeek
from skillgauge_adapters.hosts.workbuddy.adapter import WorkBuddy


@hookimpl
def skillgauge_host_adapters() -> Iterable[HostAdapter]:
    return [ClaudeCode(), Codex(), DeepSeek(), WorkBuddy(), OpenCode(), Copilot(), Gemini()]
