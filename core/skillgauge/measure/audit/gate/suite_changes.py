"""What a pull request does to a skill's cases and instructions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from attrs import evolve, frozen

from skillgauge.kernel import Block, Case, Heading, Instruction, Table, Text

_Tested = Literal["case", "instruction"]


@frozen(kw_only=True)
class SuiteChange:
    skill: str
    kind: _Tested | Literal["skill"]
    id: str
    change: Literal["added", "removed", "edited"]


def changes_to_cases(skill: str, old: Sequence[Case], new: Sequence[Case]) -> list[SuiteChange]:
    # A blocker may name a path, which differs between two copies of one suite.
    before, after = (
        {case.id: evolve(case, blocker=case.blocker and "blocked") for case in cases}
        for cases in (old, new)
    )
    return list(_changes(skill, "case", before, after))


def changes_to_instructions(
    skill: str, old: Sequence[Instruction], new: Sequence[Instruction]
) -> list[SuiteChange]:
    before, after = (
        {each.id: evolve(each, file=None, line=None, origin="") for each in instructions}
        for instructions in (old, new)
    )
    return list(_changes(skill, "instruction", before, after))


def _changes(
    skill: str, kind: _Tested, before: Mapping[str, object], after: Mapping[str, object]
) -> Iterator[SuiteChange]:
    for name in before:
        if name not in after:
            yield SuiteChange(skill=skill, kind=kind, id=name, change="removed")
        elif before[name] != after[name]:
            yield SuiteChange(skill=skill, kind=kind, id=name, change="edited")
    for name in (name for name in after if name not in before):
        yield SuiteChange(skill=skill, kind=kind, id=name, change="added")


def change_blocks(changes: Sequence[SuiteChange], ref: str) -> Iterator[Block]:
    if gone := [each.skill for each in changes if each.kind == "skill"]:
        yield Text(f"Removed since {ref}, and so not measured: {', '.join(gone)}.", "warning")
    if not (changes := [each for each in changes if each.kind != "skill"]):
        return
    grouped: dict[tuple[str, str, str], list[str]] = {}
    for each in changes:
        grouped.setdefault((each.skill, each.change, each.kind), []).append(each.id)
    yield Heading("Changes to the tests")
    yield Text(f"The verdicts use the tests of {ref}. Review these changes yourself.")
    yield Table(
        ("skill", "change", "ids"),
        [
            (
                skill,
                Text(f"{kind}s {change}", "plain" if change == "added" else "warning"),
                ", ".join(ids),
            )
            for (skill, change, kind), ids in grouped.items()
        ],
    )
