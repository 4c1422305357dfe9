"""The words and times that the pages share."""

from datetime import UTC, datetime
from typing import Any

from skillgauge.findings.report import CAUSES, lost_together
from skillgauge.kernel import count
from skillgauge.store.fact_records import Kind
from skillgauge.view.library import slug
from skillgauge.view.source import STATES

KINDS: dict[Kind, str] = {
    "instruction": "instruction broken",
    "check": "check broken",
    "fails_now": "fails now",
    "choice": "choice of skill",
    "rate": "pass rate fell",
    "preference": "judge prefers the old",
    "tokens": "takes more",
}


def when(at: float | str) -> str:
    """Seconds since 1970, or an ISO 8601 time, on this machine's clock."""
    moment = datetime.fromisoformat(at) if isinstance(at, str) else datetime.fromtimestamp(at, UTC)
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def zone() -> str:
    now = datetime.now().astimezone()
    return f"{now:%Z} (UTC{now:%z})" if now.utcoffset() else "UTC"


WORDS: dict[str, Any] = {
    "CAUSES": CAUSES,
    "KINDS": KINDS,
    "STATES": STATES,
    "count": count,
    "lost_together": lost_together,
    "slug": slug,
    "when": when,
    "zone": zone,
}
