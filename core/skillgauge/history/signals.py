"""The signals of real use that need no grader, with one value for each conversation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from attrs import astuple

from skillgauge.history.series import Sample, Series, Setup
from skillgauge.history.skill_uses import SkillUse
from skillgauge.store.summaries import Summary

TOOL_CALLS, NUDGED = "tool calls", "nudged"
"""The two aspects of stopping early."""


def signals_of(uses: Sequence[SkillUse]) -> Iterator[Series]:
    """`uses` are one skill's on one host, oldest first."""
    done = finished(uses)
    yield Series("tokens", "", "more", samples_of(done, _tokens))
    yield Series("stopped_early", TOOL_CALLS, "fewer", samples_of(done, _unaided_calls))
    yield Series("stopped_early", NUDGED, "fault", samples_of(done, lambda use: use.nudges > 0))
    yield Series("tool_errors", "", "rate", samples_of(done, _error_rate))
    yield Series("corrections", "", "fault", samples_of(uses, _is_corrected))


def finished(uses: Iterable[SkillUse]) -> list[SkillUse]:
    """The uses that the model ended itself. An outage or an interruption is not its doing."""
    return [use for use in uses if all(turn.ending == "answered" for turn in own_work(use))]


def first_of_each_conversation(uses: Iterable[SkillUse]) -> list[SkillUse]:
    first: dict[str, SkillUse] = {}
    for use in uses:
        first.setdefault(use.conversation, use)
    return list(first.values())


def samples_of(uses: Iterable[SkillUse], value: Callable[[SkillUse], float | None]) -> list[Sample]:
    """Each conversation's first use that has a value."""
    samples: dict[str, Sample] = {}
    for use in uses:
        if use.conversation not in samples and (own := value(use)) is not None:
            samples[use.conversation] = Sample(use.started_at, setup_of(use), float(own), use.id)
    return list(samples.values())


def setup_of(use: SkillUse) -> Setup:
    first = use.turns[0]
    return Setup(first.model, use.version, first.host_version)


def own_work(use: SkillUse) -> list[Summary]:
    """The turns that show what the skill did.

    A step that the user had to ask for was missed, and the answer to "thanks" is no work.
    """
    first, *later = use.turns
    turns = [first, *takewhile(lambda turn: turn.relation != "correction", later)]
    while turns[1:] and not (turns[-1].tool_calls or turns[-1].relation == "nudge"):
        if turns[-2].asks:
            break
        turns.pop()
    return turns


def _tokens(use: SkillUse) -> int | None:
    usages = [turn.usage for turn in own_work(use)]
    return sum(sum(astuple(each)) for each in usages if each) or None if all(usages) else None


def _unaided_calls(use: SkillUse) -> int | None:
    """The tool calls until the user had to say "go on", less the one that loaded the skill."""
    first, *later = own_work(use)
    turns = [first, *takewhile(lambda turn: turn.relation != "nudge", later)]
    if any(turn.tool_calls is None for turn in turns):
        return None
    return max(0, sum(turn.tool_calls or 0 for turn in turns) - (not use.typed))


def _error_rate(use: SkillUse) -> float | None:
    calls, errors = use.tool_calls, use.tool_errors
    return errors / calls if calls and errors is not None else None


def _is_corrected(use: SkillUse) -> bool | None:
    """A user who only writes again when something is wrong shows no other reaction."""
    is_corrected = use.reaction == "corrected"
    return is_corrected if is_corrected or use.ending == "answered" else None
