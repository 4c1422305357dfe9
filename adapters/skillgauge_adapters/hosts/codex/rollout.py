"""What Codex saves of a trial and leaves out of its events: its limits, and its tokens so far."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillgauge.files.text import MIB, read_bytes
from skillgauge.kernel import InputError, Usage, UsageWindow
from skillgauge_adapters.manifests.untyped_json import table, text

_MOST_BYTES = 256 * MIB
_WINDOW_NAMES = {7 * 24 * 60: "weekly", 24 * 60: "daily"}


def usage_of(counts: Mapping[str, Any]) -> Usage:
    read = counts["cached_input_tokens"]
    written = counts.get("cache_write_input_tokens", 0)
    return Usage(counts["input_tokens"] - read - written, counts["output_tokens"], read, written)


class Rollout:
    """The one conversation under a trial's own CODEX_HOME, which Codex may still be writing."""

    def __init__(self, home: Path) -> None:
        self.usage: Usage | None = None
        self.is_counted = False
        """Whether `usage` includes the model's latest tool call."""
        self.windows: tuple[UsageWindow, ...] = ()
        self.error_code = ""
        for path in home.glob("sessions/*/*/*/rollout-*.jsonl"):
            with suppress(InputError):
                for line in read_bytes(path, _MOST_BYTES).splitlines():
                    # The last line may be half written, and a trial's commands can add any.
                    with suppress(ValueError, KeyError, TypeError, RecursionError):
                        self._read(json.loads(line))

    def _read(self, row: Any) -> None:
        match row:
            case {"type": "response_item", "payload": {"type": str(kind)}} if kind.endswith(
                "_call"
            ):
                self.is_counted = False
            case {"type": "token_usage_record", "payload": {"thread_token_usage": dict(counts)}}:
                self.usage, self.is_counted = usage_of(counts), True
            case {"payload": {"type": "token_count"} as counted}:
                limits = (table(counted, "rate_limits", key) for key in ("primary", "secondary"))
                self.windows = tuple(map(_window, filter(None, limits))) or self.windows
                if counts := table(counted, "info", "total_token_usage"):
                    self.usage, self.is_counted = usage_of(counts), True
            case {"payload": {"type": "task_complete"} as ended}:
                self.error_code = text(ended, "error", "codex_error_info")


def _window(limit: Mapping[str, Any]) -> UsageWindow:
    minutes, resets_at = limit.get("window_minutes"), limit.get("resets_at")
    name = _WINDOW_NAMES.get(minutes, f"{minutes / 60:g}-hour") if minutes else "usage"
    return UsageWindow(name, float(limit["used_percent"]), float(resets_at) if resets_at else None)
