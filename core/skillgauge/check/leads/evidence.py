"""What a few trials of a lead's own prompts say of it."""

from collections.abc import Sequence
from statistics import fmean, median
from typing import Literal, NamedTuple

from skillgauge.findings.records import Finding
from skillgauge.history.signals import TOOL_CALLS
from skillgauge.kernel import Instruction
from skillgauge.kernel.trials import TRIGGER
from skillgauge.stats.graded import Graded
from skillgauge.store.lead_records import Lead

TRIALS = 4
"""The trials of a lead's prompts on each arm, at least."""
_FEWEST = 3
_MOSTLY = 0.75
_WORSE = 0.5
_ALIKE, _LARGER = 1.4, 1.8
"""By what factor a size may differ and be the same, and from which it is worse."""
_UNEXERCISED = "too few of them exercised it, since they lack your files"
_ONLY_REAL = "they show no loss, but they lack your files and your replies"


class Trial(NamedTuple):
    graded: Graded
    tool_calls: int | None


class Evidence(NamedTuple):
    says: Literal["worse", "cleared", "nothing"]
    note: str


def evidence_on(lead: Lead, old: Sequence[Trial] | None, new: Sequence[Trial]) -> Evidence:
    """Trials lack the user's files, so they clear a lead only if they do what real use did.

    `old` is None if what came before the change cannot be run.
    """
    if lead.signal == "choice":
        return _on_check(TRIGGER, "the skill was chosen", old, new)
    if lead.signal == "instruction":
        check = Instruction(id=lead.aspect, quote="").check
        return _on_check(check, "the instruction was followed", old, new)
    if old is None:
        return Evidence("nothing", _ONLY_REAL)
    for check in dict.fromkeys(check for trial in old for check in trial.graded.checks):
        if (found := _on_check(check, "a check passed", old, new)).says == "worse":
            return found
    if lead.signal == "tokens" or lead.aspect == TOOL_CALLS:
        return _on_size(lead, old, new)
    return Evidence("nothing", _ONLY_REAL)


def confirms(finding: Finding, lead: Lead, *, was_worse: bool) -> bool:
    """`was_worse` says that the lead's own prompts did worse in trials."""
    if lead.signal == "instruction":
        return finding.instruction == lead.aspect
    return finding.kind == lead.signal if lead.signal in ("choice", "tokens") else was_worse


def _results(check: str, arm: Sequence[Trial]) -> list[bool]:
    return [met for trial in arm if (met := trial.graded.result(check)) is not None]


def _on_one_arm(now: Sequence[bool], counts: str) -> Evidence:
    """Real use stands in for the baseline. A failure may be the trial's lack, so it is no proof."""
    if len(now) < _FEWEST:
        return Evidence("nothing", _UNEXERCISED)
    counts += " on today's host"
    if fmean(now) >= _MOSTLY:
        return Evidence("cleared", counts)
    return Evidence("nothing", f"{counts}. That agrees with it, but a proof takes the earlier host")


def _on_check(check: str, what: str, old: Sequence[Trial] | None, new: Sequence[Trial]) -> Evidence:
    now = _results(check, new)
    counts = f"{what} in {sum(now)}/{len(now)} trials"
    if old is None:
        return _on_one_arm(now, counts)
    before = _results(check, old)
    counts += f" (baseline {sum(before)}/{len(before)})"
    if before and now and fmean(before) - fmean(now) >= _WORSE:
        return Evidence("worse", f"{counts}, which is not proven")
    if min(len(before), len(now)) < _FEWEST:
        return Evidence("nothing", _UNEXERCISED)
    if min(fmean(before), fmean(now)) >= _MOSTLY:
        return Evidence("cleared", counts)
    return Evidence("nothing", counts)


def _on_size(lead: Lead, old: Sequence[Trial], new: Sequence[Trial]) -> Evidence:
    is_tokens = lead.signal == "tokens"
    sizes = [
        [size for t in arm if (size := t.graded.tokens if is_tokens else t.tool_calls) is not None]
        for arm in (old, new)
    ]
    if min(map(len, sizes)) < _FEWEST:
        return Evidence("nothing", "too few of them exercised the skill")
    before, now = (median(each) for each in sizes)
    counts = f"a trial took {now:,.0f} {'tokens' if is_tokens else TOOL_CALLS}"
    counts += f" (baseline {before:,.0f})"
    less, more = (before, now) if is_tokens else (now, before)
    if more > less and more >= _LARGER * less:
        return Evidence("worse", f"{counts}, which proves no loss")
    if _LARGER * before < lead.before.typical:
        return Evidence("nothing", f"{counts}, so they do less than your real tasks")
    return Evidence("cleared" if more <= _ALIKE * less else "nothing", counts)
