"""The events of `dsh --json`. They never name the model that was served."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from skillgauge.kernel import Message, TargetError, ToolCall, Usage
from skillgauge_adapters.driver import Activity, HostFailure, ToolStep
from skillgauge_adapters.manifests.untyped_json import tables, text

_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_STATUSES = {"MISSING_CREDENTIAL": 401, "TRANSPORT": 503, "TIMEOUT": 503, "EMPTY_RESPONSE": 503}


class DeepSeekActivity(Activity):
    def __init__(self, model: str, sessions: Path) -> None:
        super().__init__(model)
        self._sessions = sessions
        self._waiting: dict[str, ToolCall] = {}

    def read(self, event: Mapping[str, Any]) -> None:
        match event:
            case {"type": "session", "sessionId": str(session)}:
                self.session = session
            case {"type": "text", "text": str(said)}:
                self.messages.append(Message("assistant", said))
            case {"type": "tool_call", "callId": call_id, "tool": tool}:
                given = event.get("input")
                call = ToolCall(tool, given if isinstance(given, dict) else {"input": given})
                self.messages.append(Message("assistant", tool_calls=(call,)))
                self._waiting[call_id] = call
            case {"type": "tool_result", "callId": call_id, "status": status, "result": output}:
                call, succeeded = self._waiting.pop(call_id), status == "completed"
                skill = call.input.get("name") if call.name == "skill" else None
                self.add_step(ToolStep(call, output, succeeded, skill))
                if not succeeded and "no sandbox backend is usable" in output:
                    raise TargetError(f"deepseek cannot grant Bash on this machine. {output}")
            case {"type": "final", "text": str(said)}:  # Only this one is never cut short.
                if self.messages[-1].role == "assistant" and self.messages[-1].text:
                    self.messages[-1] = Message("assistant", said)
                elif said:
                    self.messages.append(Message("assistant", said))
            case {"type": "status", "phase": "step_start"}:
                self.usage_due = True
            case {"type": "status", "phase": "step_end"}:
                self.usage_due = False
                if counts := event.get("usage"):
                    spent = Usage(*(counts.get(key, 0) for key in _COUNTS))
                    self.usage = (self.usage or Usage()) + spent
            case {"type": "status", "phase": "turn_end", "reason": reason}:
                self._end(reason)

    def rejection(self, skill: str, stderr: str) -> str | None:
        # It drops a skill without a word. Only its session shows what the model was offered.
        if skill in offered_skills(self._sessions):
            return None
        return "it lists only skills with valid YAML, a kebab-case name and a description"

    def _end(self, reason: Mapping[str, Any]) -> None:
        self.ended = True
        match reason:
            case {"kind": "max-tokens"}:
                self.truncated = True
            case {"error": error}:
                status = error.get("status") or _STATUSES.get(error.get("code"))
                self.failure = HostFailure(f"{error.get('code')}: {error['message']}", status)
            case {"kind": kind} if kind != "completed":
                self.failure = HostFailure(f"the turn ended as {kind!r}")


def offered_skills(sessions: Path) -> Iterator[str]:
    """The names that the model was shown, by the uncompressed sessions in this folder."""
    for path in sessions.rglob("session*.jsonl"):
        for row in map(json.loads, path.read_bytes().splitlines()):
            if text(row, "data", "source", "kind") == "skill-catalog":
                yield from (text(each, "name") for each in tables(row, "data", "source", "entries"))
