"""The cells and lines from which studies' reports are made."""

from collections.abc import Iterator

from skillgauge.kernel.reports import (
    Block,
    Interval,
    Item,
    Outcome,
    Rate,
    Text,
    Tone,
    count,
)
from skillgauge.replay.plan import dollars as dollars
from skillgauge.stats.rates import Estimate
from skillgauge.stats.verdicts import Verdict

TONES: dict[Verdict, Tone] = {
    "degraded": "bad",
    "failing": "bad",
    "inconclusive": "warning",
    "watch": "warning",
    "drift": "warning",
    "unverified": "muted",
    "stable": "good",
    "improved": "good",
}
"""The tone of each verdict, from worst to best."""


_ITEM_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("degraded", "failing", "harmful"), "finding"),
    **dict.fromkeys(("stable", "improved", "helps", "unneeded"), "ok"),
    "inconclusive": "unmeasured",
}


def points(estimate: Estimate) -> tuple[float, tuple[float, ...]]:
    """An estimate and its interval, in percentage points."""
    value, low, high = (round(100 * float(number), 2) + 0.0 for number in estimate)
    return value, (low, high)


def with_interval(value: float | None, interval: tuple[float, ...] | None) -> str:
    if value is None or interval is None:
        return "-"
    return f"{round(value)} pp ({round(interval[0])} to {round(interval[1])})"


def interval_cell(value: float | None, interval: tuple[float, ...] | None) -> str | Interval:
    text = with_interval(value, interval)
    if value is None or interval is None:
        return text
    return Interval(text, value=value, low=interval[0], high=interval[1])


def rate_cell(text: str, rate: float | None) -> str | Rate:
    return text if rate is None else Rate(text, value=rate)


def verdict_cell(verdict: Verdict) -> Text:
    return Text("FINGERPRINT-DRIFT" if verdict == "drift" else verdict, TONES[verdict])


def verdict_item(name: str, verdict: str, reason: str, detail: str = "") -> Item:
    """A skill as a CI system lists it. What proves nothing either way is not green."""
    return Item(name, _ITEM_OUTCOMES.get(verdict, "skipped"), f"{verdict}: {reason}", detail)


def rate_with_count(passed: int, failed: int) -> str:
    graded = passed + failed
    return f"{passed / graded:.0%} ({passed}/{graded})" if graded else "-"


def ungraded_note(cases: int, criteria: int) -> Iterator[Block]:
    checks = f"{criteria:,} {'criterion' if criteria == 1 else 'criteria'}"
    parts = ([count(cases, "case")] if cases else []) + ([checks] if criteria else [])
    if parts:
        hint = " --judge TARGET grades those in prose." if criteria else ""
        yield Text(f"Not graded, so not counted: {' and '.join(parts)}.{hint}", "muted")
