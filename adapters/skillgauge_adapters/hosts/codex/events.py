"""The events of `codex exec --json`. Codex has no skill tool: it reads SKILL.md in a shell."""

import os
import re
from collections.abc import Mapping
from typing import Any

from skillgauge.kernel import Message, ToolCall, Usage
from skillgauge_adapters.driver import Activity, HostFailure, ToolStep
from skillgauge_adapters.manifests.untyped_json import table, tables, text

_REROUTED = re.compile(r"model rerouted: \S+ -> (\S+)")
_STATUS = re.compile(r"status:? ([45]\d\d)\b")
# It gives no status for these.
_MEANINGS = {
    401: re.compile("Missing environment variable|(log|sign) in again", re.IGNORECASE),
    402: re.compile("usage limit|quota exceeded", re.IGNORECASE),
    404: re.compile("model_not_found|model is not supported"),
    503: re.compile(
        "high demand|at capacity|stream disconnected|sending request|Connection failed"
    ),
}


class CodexActivity(Activity):
    def __init__(self, model: str, folders: Mapping[str, str]) -> None:
        super().__init__(model)
        self._folders = folders

    def read(self, event: Mapping[str, Any]) -> None:
        # Events of the type `error` are only warnings: runs that succeed have them too.
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                self.session = thread
            case {"type": "item.completed", "item": item}:
                self._read_item(item)
            case {"type": "turn.completed", "usage": counts}:
                read = counts["cached_input_tokens"]
                written = counts.get("cache_write_input_tokens", 0)
                fresh = counts["input_tokens"] - read - written
                self.usage = Usage(fresh, counts["output_tokens"], read, written)
                self.ended = True
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.ended = True
                self.truncated = "max_output_tokens" in message and "Incomplete" in message
                if "content_filter" in message:
                    self.refusal = "content_filter"
                elif not self.truncated:
                    self.failure = HostFailure(message, _status(message))

    def rejection(self, skill: str, stderr: str) -> str | None:
        manifest = re.escape(os.path.join(self._folders[skill], "SKILL.md"))
        found = re.search(rf"failed to load skill {manifest}: (.*)", stderr)
        return found[1] if found else None

    def _read_item(self, item: Mapping[str, Any]) -> None:
        match item:
            case {"type": "agent_message", "text": str(answer)}:
                self.messages.append(Message("assistant", answer))
            case {"type": "command_execution", "command": command, "aggregated_output": output}:
                self._add(ToolCall("Bash", {"command": command}), output, item["exit_code"] == 0)
            case {"type": "file_change", "changes": changes}:
                self._add(ToolCall("Edit", {"changes": changes}), "", item["status"] == "completed")
            case {"type": "mcp_tool_call", "server": server, "tool": tool}:
                call = ToolCall(f"mcp__{server}__{tool}", table(item, "arguments"))
                said = (text(block, "text") for block in tables(item, "result", "content"))
                output = "".join(said) or text(item, "error", "message")
                self._add(call, output, item["status"] == "completed")
            case {"type": "web_search", "query": query}:
                self._add(ToolCall("WebSearch", {"query": query}), "", succeeded=True)
            case {"type": "error", "message": str(message)}:
                if rerouted := _REROUTED.match(message):
                    self.model, self.fell_back = rerouted[1], True

    def _add(self, call: ToolCall, output: str, succeeded: bool) -> None:
        self.messages.append(Message("assistant", tool_calls=(call,)))
        self.add_step(ToolStep(call, output, succeeded))


def _status(message: str) -> int | None:
    if status := _STATUS.search(message):
        return int(status[1])
    return next((status for status, words in _MEANINGS.items() if words.search(message)), None)
