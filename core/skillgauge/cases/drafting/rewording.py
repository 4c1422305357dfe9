"""Adding what was read from an edit to the instructions that a skill had before it."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import chain, count

from attrs import evolve

from skillgauge.kernel import Instruction
from skillgauge.store.instructions import DraftedInstruction
from skillgauge.suites.quotes import find_quote, wording

_ALIKE = 0.7
"""The share of its letters that a quote keeps when it is taken for a rewording of another."""


def touched(
    earlier: Sequence[DraftedInstruction], texts: Mapping[str, str], changed: Mapping[str, str]
) -> list[Instruction]:
    """The instructions whose quote is gone, or stands in a `changed` passage."""
    own = (each.instruction for each in earlier)
    return [i for i in own if not find_quote(i.quote, texts) or find_quote(i.quote, changed)]


def merged(
    earlier: Sequence[DraftedInstruction],
    read: Sequence[Instruction],
    open_to_change: Sequence[Instruction],
    texts: Mapping[str, str],
    version: str,
) -> list[DraftedInstruction]:
    """A reworded instruction gets its new quote, and keeps its id and what it is graded by."""
    by_id = {each.instruction.id: each for each in earlier}
    standing = {wording(each.instruction.quote) for each in earlier}
    left = {each.id: each for each in open_to_change}
    fresh = [each for each in read if wording(each.quote) not in standing]
    # Those that the drafter matched itself go first.
    for new in sorted(fresh, key=lambda each: each.id not in left):
        if old := left.get(new.id) or _most_alike(new, list(left.values()), texts):
            kept = evolve(left.pop(old.id), quote=new.quote)
            reworded = evolve(new, id=old.id)
            by_id[old.id] = evolve(by_id[old.id], instruction=kept, reworded=reworded)
        else:
            names = chain([new.id], (f"{new.id}-{number}" for number in count(2)))
            name = next(each for each in names if each not in by_id)
            by_id[name] = DraftedInstruction(evolve(new, id=name), version=version)
    return list(by_id.values())


def _most_alike(
    new: Instruction, others: Sequence[Instruction], texts: Mapping[str, str]
) -> Instruction | None:
    def likeness(old: Instruction) -> float:
        return SequenceMatcher(None, wording(old.quote), wording(new.quote), False).ratio()

    gone = (old for old in others if not find_quote(old.quote, texts))
    return max((old for old in gone if likeness(old) >= _ALIKE), key=likeness, default=None)
