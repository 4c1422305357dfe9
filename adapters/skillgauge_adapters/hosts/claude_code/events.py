"""Claude Code's `stream-json` events."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from skillgauge.kernel import Charge, TrialError, Usage
from skillgauge_adapters.driver import HostFailure, Site, ToolStep
from skillgauge_adapters.hosts.claude_code.limits import limit_in, subagent_failure, windows_in
from skillgauge_adapters.hosts.print_mode.events import MessageActivity, failure_text
from skillgauge_adapters.hosts.print_mode.file_guard import Guard

BEFORE_NEXT_REQUEST = "PostToolBatch"
"""The hook event that comes once all of an answer's tool calls have ended."""
FREE_RETRIES = 2
"""The retries that the host makes whatever the study says. They renew an expired login."""

_STATUSES = {
    "authentication_failed": 401,
    "billing_error": 402,
    "model_not_found": 404,
    "rate_limit": 429,
    "server_error": 500,
}
_STREAM_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)
_RESULT_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class ClaudeCodeActivity(MessageActivity):
    def __init__(self, model: str, tools: Collection[str], site: Site, guard: Guard | None) -> None:
        super().__init__(model, tools, site, guard)
        self._expected = model
        self._error: str | None = None
        self._streaming: dict[str, Any] = {}
        self._limit: HostFailure | None = None
        """A limit at which the host is refused, or pays for extra usage that was not allowed."""
        self._is_retrying = False

    def read(self, event: Mapping[str, Any]) -> None:
        super().read(event)
        match event:
            case {"type": "system", "subtype": "init", "model": str(resolved)}:
                if not self._expected.startswith("claude-"):
                    self._expected = resolved
            case {"type": "system", "subtype": "model_fallback" | "model_refusal_fallback"}:
                self.fell_back = True
            case {"type": "rate_limit_event", "rate_limit_info": dict(info)}:
                self._read_limits(info)
            case {"type": "assistant"}:
                self._error = event.get("error")
                self.fell_back |= bool(self.served) and _differs(self._expected, self.model)
            case {"type": "stream_event", "event": {"type": "message_start", "message": message}}:
                self._streaming, self.usage_due = message, True
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": final}}:
                counts = (final.get(k) or self._streaming["usage"].get(k) for k in _STREAM_COUNTS)
                self.count(self._streaming["id"], Usage(*(count or 0 for count in counts)))
                if self._is_retrying:
                    self._is_retrying = False
                    self.site.request.gate.note_answer()
            case {"type": "system", "subtype": "status", "status": "requesting"}:
                self.usage_due = False
                self._abandon_at_limit()
        if any(call.name in ("Agent", "Task") for call in self._waiting.values()):
            self._abandon_at_limit()

    def _abandon_at_limit(self) -> None:
        """Stop the host, since no hook comes before some requests, such as a subagent's first."""
        if self._limit:
            self.failure, self.is_abandoned = self._limit, True

    async def answer(self, event: Mapping[str, Any]) -> str | None:
        if event.get("subtype") == "api_retry" and not self.site.gateway:
            await self._wait_with_host(event)
        return await super().answer(event)

    async def _wait_with_host(self, retry: Mapping[str, Any]) -> None:
        """The host will repeat a request. Its wait is the study's too, and is not timed."""
        self._is_retrying = True
        status, gate = retry.get("error_status") or 500, self.site.request.gate
        said = f"API Error: {retry.get('error_status') or 'no answer'} ({retry.get('error')})"
        if status in (429, 503, 529):
            wait = retry.get("retry_delay_ms", 0) / 1000
            error = TrialError(said, "rate_limit" if status == 429 else "overloaded", wait)
        else:
            error = TrialError(said, "rejected" if status in (401, 403) else "unavailable")
        if await gate.wait_to_retry(error):
            await gate.admit()
        elif retry.get("attempt", 0) > FREE_RETRIES:
            self.failure, self.is_abandoned = HostFailure(said, status), True

    def hook_decision(self, hook: Mapping[str, Any]) -> dict[str, Any]:
        if hook.get("hook_event_name") != BEFORE_NEXT_REQUEST:
            return super().hook_decision(hook)
        self.usage_due = False  # By now it has reported the answer's tokens, and the limits too.
        if self._limit and not self.is_stopping:
            self.failure = self._limit
        # The host is told to stop. If it were only ended, it could send the request as it exits.
        return {"continue": not (self._limit or self.is_stopping)}

    def finish(self) -> None:
        has_subagent = any(each.subagent for each in self.messages)
        if has_subagent and not (self.ended or self.site.gateway):
            self.site.request.progress.charges.append(Charge())  # Only a result has their tokens.

    def add_step(self, step: ToolStep, *, subagent: bool = False) -> None:
        super().add_step(step, subagent=subagent)
        if failure := subagent_failure(self.messages[-1]):
            self.failure, self.is_abandoned = self._limit or failure, True

    def _read_limits(self, info: Mapping[str, Any]) -> None:
        by_name = {window.name: window for window in (*self.windows, *windows_in(info))}
        self.windows = tuple(by_name.values())
        if not (info.get("isUsingOverage") and self.site.request.extra_usage):
            self._limit = limit_in(info) or self._limit

    def read_result(self, result: Mapping[str, Any]) -> None:
        # Only these totals include subagents, and each result repeats those before it.
        models = result.get("modelUsage", {}).values()
        if models:
            self.usage = Usage(*(sum(model[key] for model in models) for key in _RESULT_COUNTS))
        # It makes up a price for a model that it does not know.
        if models and all(model.get("costBasis") != "unknown" for model in models):
            self.cost_usd = result.get("total_cost_usd")

        if result.get("api_error") == "usage_limit_reached":
            resets_at = self._limit.resets_at if self._limit else None
            self.failure = HostFailure(
                failure_text(result), is_usage_limit=True, resets_at=resets_at
            )
        elif self._limit and (self.failure or self.site.request.user):
            self.failure = self._limit  # An answer that ends the trial is kept.
        elif self._error == "max_output_tokens":
            self.truncated = True
        elif result.get("stop_reason") == "refusal":
            self.refusal = ""
        elif result["is_error"]:  # Even where `subtype` is "success".
            status = _STATUSES.get(self._error or "") or result.get("api_error_status")
            self.failure = HostFailure(failure_text(result), status)
        elif not self.served:
            self.failure = HostFailure(f"no model was called: {failure_text(result)}")


def _differs(expected: str, served: str) -> bool:
    """Whether another model was served.

    A dated release counts as the same model, and a gateway's own names prove nothing.
    """
    if not (expected.startswith("claude-") and served.startswith("claude-")):
        return False
    suffixes = re.compile(r"(-0|-latest|[-@]\d{8})?(\[\w+\])?$")
    return suffixes.sub("", expected) != suffixes.sub("", served)
