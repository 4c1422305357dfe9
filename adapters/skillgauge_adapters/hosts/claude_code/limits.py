"""What Claude Code says of a subscription's limits, and of a subagent that its model failed."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from skillgauge.kernel import Message, UsageWindow
from skillgauge_adapters.driver import HostFailure
from skillgauge_adapters.manifests.untyped_json import table

_NAMES = {
    "five_hour": "5-hour",
    "seven_day": "weekly",
    "seven_day_opus": "weekly Opus",
    "seven_day_sonnet": "weekly Sonnet",
}
_CUT_OFF = "Agent terminated early due to an API error"
_AT_LIMIT = re.compile(r"hit your .{0,40}limit")
_STATUS = re.compile(r"\b(4\d\d|5\d\d)\b")


def windows_in(info: Mapping[str, Any]) -> Iterator[UsageWindow]:
    """The windows of a `rate_limit_event`. The one that the event is about comes last."""
    own = {**info, "utilization": 1} if info.get("isUsingOverage") else info
    for kind, window in (*table(info, "unifiedWindows").items(), (info.get("rateLimitType"), own)):
        if kind in _NAMES and isinstance(used := window.get("utilization"), int | float):
            yield UsageWindow(_NAMES[kind], 100.0 * used, _reset(window))


def limit_in(info: Mapping[str, Any]) -> HostFailure | None:
    """The limit that a `rate_limit_event` says is reached, even if extra usage has taken over."""
    # A passing 429 is `rejected` too, but has no type.
    if info.get("status") != "rejected" or not (kind := info.get("rateLimitType")):
        return None
    said = f"the {_NAMES.get(kind, kind)} limit"
    if info.get("isUsingOverage"):
        said += ", past which use is paid: --extra-usage allows that"
    return HostFailure(said, is_usage_limit=True, resets_at=_reset(info))


def subagent_failure(result: Message) -> HostFailure | None:
    """The API's error that ended a subagent. The main agent goes on without its work."""
    if result.tool not in ("Agent", "Task") or _CUT_OFF not in result.text[:200]:
        return None
    said = result.text.partition("\n")[0]
    status = _STATUS.search(said)
    return HostFailure(
        said, int(status[0]) if status else None, is_usage_limit=bool(_AT_LIMIT.search(said))
    )


def _reset(window: Mapping[str, Any]) -> float | None:
    return float(at) if (at := window.get("resetsAt")) else None
