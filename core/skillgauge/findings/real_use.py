"""What real use adds to a skill's standing, and how reports tell of it."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve, frozen

from skillgauge.files.times import timestamp
from skillgauge.findings.records import WORST_FIRST, Standing
from skillgauge.kernel.reports import Block, Text, count
from skillgauge.store.lead_records import Lead, Period, RealUse, SetupChange, Signal

ENOUGH = 10
"""With fewer conversations on a side of a change, even a glaring loss may go unseen."""
_SHOWN = 2
_WAY_OUT = "  If it is as you want it, run `skillgauge baseline accept` on the skill."


@frozen(kw_only=True)
class LeadRow:
    """A signal, and a change at which it moved. It has a row for each change that may be why."""

    signal: Signal
    change: Mapping[str, str]
    """Its `kind`, `from` and `to`."""
    host: str
    instruction: str | None = None
    summary: str
    since: str
    before: Period
    now: Period
    episodes: tuple[str, ...]
    """Episodes that show it, newest first."""
    earlier_episodes: tuple[str, ...]
    note: str = ""
    """Why trials have not settled it. Empty if it has had none."""


def with_real_use(standing: Standing, real_use: RealUse, target: str | None) -> Standing:
    """A lead gives `watch`, unless the verdict is worse or `target` names another model."""
    standing = evolve(standing, real_use=real_use)
    leads = [lead for lead in real_use.leads if target is None or is_about(lead, target)]
    if not leads or WORST_FIRST.index(standing.verdict) <= WORST_FIRST.index("watch"):
        return standing
    more = f", and {count(len(leads) - 1, 'more lead')}" if leads[1:] else ""
    reason = f"In real use: {leads[0].summary}{more}."
    return evolve(standing, verdict="watch", reason=reason, rests_on_lead=True)


def is_about(lead: Lead, target: str) -> bool:
    """Whether this target has the model on which the lead was seen. A host may add a provider."""
    model = target.partition(":")[2]
    return lead.model is None or lead.model.rpartition("/")[2] == model.rpartition("/")[2]


def untried(real_use: RealUse, target: str) -> list[Lead]:
    """The leads that trials on this target may settle, and have not been asked to."""
    return [lead for lead in real_use.leads if not lead.note and is_about(lead, target)]


def lead_rows(real_use: RealUse) -> tuple[LeadRow, ...]:
    return tuple(
        LeadRow(
            signal=lead.signal,
            change={"kind": change.kind, "from": change.old, "to": change.new},
            host=lead.host,
            instruction=lead.aspect if lead.signal == "instruction" else None,
            summary=lead.summary,
            since=timestamp(lead.since),
            before=lead.before,
            now=lead.now,
            episodes=lead.episodes,
            earlier_episodes=lead.earlier_episodes,
            note=lead.note,
        )
        for lead in real_use.leads
        for change in lead.changes
    )


def note_on(real_use: RealUse) -> str:
    """What real use says of a skill that has no lead."""
    if real_use.leads:
        return ""
    if not real_use.conversations:
        return "no conversation has used it"
    if not real_use.comparisons:
        return f"nothing changed in its {count(real_use.conversations, 'conversation')}"
    thin = [each for each in real_use.comparisons if min(each.before, each.after) < ENOUGH]
    shown = (thin or real_use.comparisons)[0]
    sides = f"{count(shown.before, 'conversation')} before and {shown.after} after"
    if not thin and real_use.settled:
        last = real_use.settled[-1]
        return f"a lead was {last.outcome} on {timestamp(last.at)[:10]}, and there is no new one"
    result = "too little to tell" if thin else "nothing looks worse"
    return f"{result}: {sides} {change_in_words(shown.change, shown.host)}"


def change_in_words(change: SetupChange, host: str) -> str:
    what = {"model": "the change", "host": f"the update of {host}", "edit": "the edit"}
    return f"{what[change.kind]} from {change.old} to {change.new}"


def lead_blocks(name: str, rows: Sequence[LeadRow]) -> Iterator[Block]:
    for row in {(each.host, each.summary): each for each in rows}.values():
        lines = [f"In real use: {name}: {row.summary}."]
        lines += (f"  See `skillgauge show {episode}`" for episode in row.episodes[:_SHOWN])
        lines += [f"  Not settled by trials: {row.note}.", _WAY_OUT] if row.note else []
        yield Text("\n".join(lines), "warning")
