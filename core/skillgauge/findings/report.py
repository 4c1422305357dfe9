"""The lines in which every report tells of findings."""

from collections.abc import Iterable, Iterator, Sequence
from textwrap import shorten

from skillgauge.findings.records import Closing, Finding, InstructionStanding
from skillgauge.findings.wording import suspicion
from skillgauge.kernel.reports import Block, Text, count
from skillgauge.store.fact_records import Cause

CAUSES: dict[Cause, str] = {
    "model": "the model",
    "host": "the host",
    "edit": "an edit",
    "both": "the model and an edit",
    "unknown": "unknown",
}
_SHOWN = 8
_TOLD_SINGLY = 3
_LABEL_WIDTH = 76
_CLOSINGS: dict[Closing, str] = {"fixed": "Fixed", "accepted": "Accepted", "deleted": "Deleted"}


def headline(finding: Finding) -> str:
    """What broke, the counts, the cause and the date."""
    since, last_seen = finding.since[:10], finding.last_seen[:10]
    seen = f", last seen {last_seen}" if last_seen > since else ""
    return f"{finding.summary}. Cause: {CAUSES[finding.cause]}. Since {since}{seen}."


def lost_together(findings: Sequence[Finding]) -> list[list[Finding]]:
    """One skill's open findings, each alone, but for many instructions that broke at once.

    An agent that stops halfway loses every later instruction, which is one thing to mend.
    """
    groups: dict[object, list[Finding]] = {}
    for each in findings:
        event = (each.target, each.cause, each.since, each.note)
        groups.setdefault(event if each.instruction else each.id, []).append(each)
    return [
        part
        for group in groups.values()
        for part in ([group] if len(group) > _TOLD_SINGLY else ([each] for each in group))
    ]


def finding_blocks(
    name: str,
    findings: Sequence[Finding],
    closed: Sequence[Finding] = (),
    elsewhere: Sequence[Finding] = (),
) -> Iterator[Block]:
    """What is broken, then what has closed, then what is broken on other targets."""
    groups = lost_together(findings)
    for finding, *others in groups[:_SHOWN]:
        yield Text(f"Broken: {name}: {headline(finding)}", "bad")
        yield from (Text(f"  {line}") for line in (finding.reason, finding.note) if line)
        if others:
            yield Text(f"  {count(len(others), 'more instruction')} broke with it:", "bad")
        for each in others:
            label = shorten(each.label, _LABEL_WIDTH, placeholder='…"')
            yield Text(f"    {label} ({each.now}, was {each.before})")
    yield from _more(name, sum(map(len, groups[_SHOWN:])), "finding")
    for finding in closed[:_SHOWN]:
        assert finding.closed is not None
        when = f" on {finding.closed_at[:10]}" if finding.closed_at else ""
        note = f" {finding.closed_note.capitalize()}." if finding.closed_note else ""
        was = "" if finding.closed == "fixed" else "The finding was: "
        yield Text(
            f"{_CLOSINGS[finding.closed]}{when}: {name}: {was}{finding.summary}.{note}",
            "good" if finding.closed == "fixed" else "muted",
        )
    yield from _rest(name, closed, "closed finding")
    for target in dict.fromkeys(each.target for each in elsewhere):
        first, *more = (each for each in elsewhere if each.target == target)
        rest = f" And {count(len(more), 'more finding')}." if more else ""
        yield Text(f"On {target}, which is not in use: {name}: {headline(first)}{rest}", "muted")


def suspect_blocks(name: str, instructions: Sequence[InstructionStanding]) -> Iterator[Block]:
    suspects = [each for each in instructions if each.is_suspect]
    for each in suspects[:_SHOWN]:
        yield Text(f"Suspect: {name}: {suspicion(each.label, each.before, each.now)}.", "warning")
        yield from (Text(f"  {line}") for line in [each.reason] if line)
    yield from _rest(name, suspects, "suspect")


def instruction_blocks(name: str, instructions: Sequence[InstructionStanding]) -> Iterator[Block]:
    """The instructions that the baseline does not follow either, and those that are gone."""
    missed = [each for each in instructions if each.state == "not_followed" and not each.is_suspect]
    for each in missed[:_SHOWN]:
        before = f", and {each.before} on the baseline" if each.before else ""
        yield Text(f"Not followed: {name}: {each.label} ({each.now}{before}).", "warning")
        yield from (Text(f"  {line}") for line in [each.reason] if line)
    yield from _rest(name, missed, "unfollowed instruction")
    gone = [each for each in instructions if each.state == "stale" and not each.finding]
    for each in gone[:_SHOWN]:
        yield Text(f"No longer in the skill, so not tested: {name}: {each.label}.", "muted")
    yield from _rest(name, gone, "stale instruction")


def model_blocks(findings: Iterable[Finding]) -> Iterator[Block]:
    """One line for each rise that most skills share, with the first skill's figures."""
    by_id: dict[str, list[Finding]] = {}
    for finding in findings:
        by_id.setdefault(finding.id, []).append(finding)
    for first, *others in by_id.values():
        skills = count(1 + len(others), "skill")
        rise = f"{first.target} uses more tokens or gives longer answers in {skills}."
        yield Text(f"{rise} For example: {headline(first)}", "bad")


def _rest(name: str, findings: Sequence[object], noun: str) -> Iterator[Block]:
    return _more(name, len(findings[_SHOWN:]), noun)


def _more(name: str, number: int, noun: str) -> Iterator[Block]:
    if number:
        yield Text(f"{name} has {count(number, f'more {noun}')}: see --format json.", "muted")
