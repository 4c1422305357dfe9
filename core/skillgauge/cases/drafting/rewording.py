"""Adding what was read from an edit to the instructions that a skill had before it."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import chain, count, product

from attrs import evolve

from skillgauge.kernel import Instruction
from skillgauge.store.instructions import DraftedInstruction
from skillgauge.suites.quotes import find_quote, wording

_ALIKE = 0.8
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
    fresh = [each for each in read if wording(each.quote) not in standing]
    left = list(open_to_change)
    pairs = ((_likeness(old, new, texts), old, new) for old, new in product(left, fresh))
    for likeness, old, new in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness >= _ALIKE and old in left and new in fresh:
            left.remove(old)
            fresh.remove(new)
            kept, reworded = evolve(old, quote=new.quote), evolve(new, id=old.id)
            by_id[old.id] = evolve(by_id[old.id], instruction=kept, reworded=reworded)
    for new in fresh:
        names = chain([new.id], (f"{new.id}-{number}" for number in count(2)))
        name = next(each for each in names if each not in by_id)
        by_id[name] = DraftedInstruction(evolve(new, id=name), version=version)
    return list(by_id.values())


def _likeness(old: Instruction, new: Instruction, texts: Mapping[str, str]) -> float:
    """From 0 to 1, which means that the drafter matched the two itself."""
    if old.id == new.id:
        return 1
    if find_quote(old.quote, texts):
        return 0
    return SequenceMatcher(None, wording(old.quote), wording(new.quote), autojunk=False).ratio()
