"""The events of `codex exec --json`. Codex has no skill tool: it reads SKILL.md in a shell."""

import asyncio
import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import evolve

from skillgauge.kernel import Message, ToolCall
from skillgauge_adapters.driver import Activity, HostFailure, ToolStep
from skillgauge_adapters.hosts.codex.rollout import Rollout, usage_of
from skillgauge_adapters.manifests.untyped_json import table, tables, text

_REROUTED = re.compile(r"model rerouted: \S+ -> (\S+)")
_STATUS = re.compile(r"status:? ([45]\d\d)\b")
# It gives no status for these.
_MEANINGS = {
    401: re.compile("Missing environment variable|(log|sign) in again", re.IGNORECASE),
    402: re.compile("quota exceeded", re.IGNORECASE),
    403: re.compile("To use Codex with your ChatGPT plan"),
    429: re.compile("rate limit exceeded", re.IGNORECASE),
    404: re.compile("model_not_found|model is not supported"),
    503: re.compile(
        "high demand|at capacity|stream disconnected|sending request|Connection failed"
    ),
}
_USAGE_LIMIT = re.compile("hit your (usage limit|spend cap)|workspace is out of credits")
_RESET = re.compile(r"(?i)try again at (?:(\w{3}) (\d+)\w\w, (\d{4}) )?(\d+):(\d\d) ([AP])M")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_CYBER_POLICY = "cyber_policy"
_POLLS, _POLL_SECONDS = 100, 0.02


class CodexActivity(Activity):
    def __init__(
        self,
        model: str,
        folders: Mapping[str, str],
        home: Path | None,
        *,
        may_be_stopped: bool,
        may_pay: bool = False,
        on_step: Callable[[], None] = lambda: None,
    ) -> None:
        """`home` is where Codex saves this trial alone. With `may_be_stopped`, the trial may end
        at any tool call, and only that record counts its tokens. `may_pay` is `--extra-usage`."""
        super().__init__(model)
        self._on_step = on_step
        self._home = home
        self._may_be_stopped = may_be_stopped
        self._may_pay = may_pay
        self._folders = folders

    def read(self, event: Mapping[str, Any]) -> None:
        # Events of the type `error` are only warnings: runs that succeed have them too.
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                self.session = thread
            case {"type": "item.started"}:
                self._on_step()
            case {"type": "item.completed", "item": item}:
                self._read_item(item)
            case {"type": "turn.completed", "usage": counts}:
                self.usage = usage_of(counts)
                self.ended = True
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.ended = True
                self.truncated = "max_output_tokens" in message and "Incomplete" in message
                if "content_filter" in message:
                    self.refusal = "content_filter"
                elif "flagged for possible cybersecurity risk" in message:
                    self.refusal = _CYBER_POLICY
                elif _USAGE_LIMIT.search(message):
                    self.failure = HostFailure(
                        message, is_usage_limit=True, resets_at=_reset(message)
                    )
                elif not self.truncated:
                    self.failure = HostFailure(message, _status(message))

    async def answer(self, event: Mapping[str, Any]) -> str | None:
        is_step = event.get("type") == "item.completed" and self.messages[-1].role == "tool"
        if is_step and self._home and self._may_be_stopped:
            for _ in range(_POLLS):  # A tool can end before the answer that called it does.
                if Rollout(self._home).is_counted:
                    break
                await asyncio.sleep(_POLL_SECONDS)
        elif is_step and self._home and not self._may_pay:
            self._stop_at_spent_window(Rollout(self._home))
        return None

    def _stop_at_spent_window(self, saved: Rollout) -> None:
        """Codex would go on with the plan's credits. It does not wait for us between requests."""
        for window in (each for each in saved.windows if each.percent_used >= 100):
            said = f"the {window.name} limit, past which use is paid: --extra-usage allows that"
            self.failure = HostFailure(said, is_usage_limit=True, resets_at=window.resets_at)
            self.is_abandoned = True

    def finish(self) -> None:
        if self._home is None:
            return
        saved = Rollout(self._home)
        self.windows = saved.windows
        if self.failure or not self.ended:
            self.usage = saved.usage or self.usage
        if self.failure and saved.error_code == _CYBER_POLICY:
            self.failure, self.refusal = None, _CYBER_POLICY
        if self.failure and (latest := self.failure.resets_at):
            exact = (each.resets_at for each in saved.windows if each.resets_at)
            resets_at = max((at for at in exact if latest - 60 <= at <= latest), default=latest)
            self.failure = evolve(self.failure, resets_at=resets_at)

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


def _reset(message: str) -> float | None:
    """The end of the minute that the message names. Codex and we are in the same time zone."""
    if found := _RESET.search(message):
        month, day, year, hour, minute, half = found.groups()
        with suppress(ValueError, OverflowError):
            on = (int(year), _MONTHS.index(month) + 1, int(day)) if month else time.localtime()[:3]
            hours = int(hour) % 12 + 12 * (half == "P")
            return time.mktime((*on, hours, int(minute), 0, 0, 0, -1)) + 60
    return None


def _status(message: str) -> int | None:
    if status := _STATUS.search(message):
        return int(status[1])
    return next((status for status, words in _MEANINGS.items() if words.search(message)), None)
