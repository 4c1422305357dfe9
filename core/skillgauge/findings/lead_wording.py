"""What a lead says, in plain words."""

from collections.abc import Mapping

from skillgauge.findings.real_use import change_in_words
from skillgauge.history.signals import TOOL_CALLS
from skillgauge.store.lead_records import Lead, Period


def summary_of(lead: Lead, labels: Mapping[str, str]) -> str:
    """`labels` has the place and the words of each instruction, by its id."""
    changes = " or ".join(change_in_words(change, lead.host) for change in lead.changes)
    doubt = " (the conversations cannot tell which)" if lead.changes[1:] else ""
    return f"{_signal(lead, labels)}, since {changes}{doubt}"


def _signal(lead: Lead, labels: Mapping[str, str]) -> str:
    before, now = lead.before, lead.now
    if lead.signal in ("instruction", "choice"):
        counts = f"in {_good(now)} conversations (was {_good(before)})"
        if lead.signal == "choice":
            return f"it is chosen for its usual prompts {counts}"
        return f"{labels[lead.aspect]} is followed {counts}"
    if lead.signal == "tokens":
        sizes = f"({now.typical:,.0f}, was {before.typical:,.0f})"
        return f"a task takes {now.typical / before.typical:.1f} times the tokens {sizes}"
    if lead.signal == "tool_errors":
        return f"{now.typical:.0%} of its tool calls fail (was {before.typical:.0%})"
    if lead.aspect == TOOL_CALLS:
        return f"it stops after fewer tool calls ({now.typical:g}, was {before.typical:g})"
    what = "corrected it" if lead.signal == "corrections" else "told it to go on"
    return f"you {what} in {_bad(now)} conversations (was {_bad(before)})"


def _good(period: Period) -> str:
    return f"{period.conversations - period.affected}/{period.conversations}"


def _bad(period: Period) -> str:
    return f"{period.affected}/{period.conversations}"
