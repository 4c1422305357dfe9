"""Telling a subscription's usage limit from a passing 429, by the provider's own answer."""

import json
from collections.abc import Mapping

from skillgauge.kernel import TrialError
from skillgauge_adapters.manifests.untyped_json import dig, text

_ANTHROPIC = "anthropic-ratelimit-unified"
_WITHOUT_RESET = {
    "credits_depleted": "the workspace is out of credits",
    "usage_limit_reached": "the workspace is at its spend cap",
}
"""What each limit means, by the end of OpenAI's name for it."""


def usage_limit_in(status: int, headers: Mapping[str, str], content: bytes) -> TrialError | None:
    if status != 429:
        return None
    if limit := _spent_window(headers, ""):
        return limit
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        return None
    if text(body, "error", "type") != "usage_limit_reached":
        return None
    name = headers.get("x-codex-rate-limit-reached-type", "")
    for end, said in _WITHOUT_RESET.items():
        if name.startswith("workspace_") and name.endswith(end):
            return TrialError(said, "usage_limit")
    resets_at = _time(dig(body, "error", "resets_at"))
    return TrialError("the plan's limit", "usage_limit", resets_at=resets_at)


def extra_usage_in(headers: Mapping[str, str]) -> TrialError | None:
    """The limit past which a request was answered, and so paid for."""
    return _spent_window(headers, ", past which use is paid: --extra-usage allows that")


def _spent_window(headers: Mapping[str, str], remark: str) -> TrialError | None:
    window = headers.get(f"{_ANTHROPIC}-representative-claim")
    if not window or headers.get(f"{_ANTHROPIC}-status") != "rejected":
        return None
    said = f"the {window[:40].replace('_', ' ')} limit{remark}"
    return TrialError(said, "usage_limit", resets_at=_time(headers.get(f"{_ANTHROPIC}-reset")))


def _time(seconds: object) -> float | None:
    digits = str(seconds)
    return float(digits) if digits.isdecimal() and len(digits) <= 10 else None
