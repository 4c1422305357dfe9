"""CodeBuddy's `stream-json` events."""

import re
from collections.abc import Mapping
from typing import Any

from skillgauge.kernel import Usage
from skillgauge_adapters.driver import HostFailure
from skillgauge_adapters.hosts.print_mode.events import MessageActivity, failure_text


class WorkBuddyActivity(MessageActivity):
    def read(self, event: Mapping[str, Any]) -> None:
        super().read(event)
        match event:
            case {"type": "assistant", "message": {"id": str(message_id), "usage": dict(counts)}}:
                self.count(message_id, _usage(counts))

    def succeeded(self, output: str, result: Mapping[str, Any]) -> bool:
        # An unknown skill or a denied call is marked only in its text.
        return not result.get("is_error") and not output.startswith("Error: ")

    def read_result(self, result: Mapping[str, Any]) -> None:
        self.usage = _usage(result["usage"])
        if result["is_error"]:  # It still exits with 0.
            text = failure_text(result)
            self.failure = HostFailure(text, _status(text))
        elif not self.served:
            self.failure = HostFailure(f"no model was called: {failure_text(result)}")


def _usage(counts: Mapping[str, Any]) -> Usage:
    """Convert WorkBuddy's token counts.

    Its input count includes cache reads, and it reports every cache miss as a write.
    """
    cached = counts.get("cache_read_input_tokens") or 0
    return Usage(counts["input_tokens"] - cached, counts["output_tokens"], cached)


def _status(text: str) -> int | None:
    if status := re.match(r"[45]\d\d\b", text):
        return int(status[0])
    return 401 if text.startswith("Authentication required") else None
