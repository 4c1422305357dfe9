"""The drafted instructions that wait for review, and what a person can do with one."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from skillgauge.discovery.lineage import Identity, drafted_instructions, saved_instructions
from skillgauge.kernel import InputError, Instruction, Kernel
from skillgauge.store import Store
from skillgauge.store.instructions import DraftedInstruction
from skillgauge.suites.instruction_files import instructions_as_yaml, read_instructions
from skillgauge.suites.instructions import has_instruction_file, located
from skillgauge.suites.loading import instruction_faults


class WaitingInstruction(NamedTuple):
    skill: Identity
    drafted: DraftedInstruction
    placed: Instruction
    """The instruction with its file and line, unless it is stale."""

    @property
    def editable(self) -> str:
        return instructions_as_yaml([evolve(self.drafted.accepted().instruction, by_model=False)])


def waiting_instructions(store: Store, folders: Sequence[Path]) -> Iterator[WaitingInstruction]:
    """The drafts, the reworded and the stale, of these skills or else of all that were read."""
    wanted = {os.path.realpath(folder) for folder in folders}
    seen = set()
    for place, version in {each.place: each.version for each in store.facts.sightings()}.items():
        skill = Identity(place.name, place.path, version)
        is_meant = place.path in wanted or not wanted
        if not is_meant or not os.path.exists(place.path) or has_instruction_file(place.path):
            continue
        if (saved := saved_instructions(store, skill)) is None or saved in seen:
            continue
        seen.add(saved)  # A copy of a skill shares its list.
        own = [each for each in store.instructions.read(saved) if each.state != "dropped"]
        places = located((each.instruction for each in own), Path(place.path))
        for each, placed in zip(own, places, strict=True):
            if each.state == "draft" or each.reworded or not placed.file:
                yield WaitingInstruction(skill, each, placed)


def settle_instruction(
    store: Store, kernel: Kernel, waiting: WaitingInstruction, action: str, text: str = ""
) -> None:
    """`yes`, `no`, or `edit` with its new text. An edit keeps the id."""
    old = waiting.drafted
    new = (
        evolve(old, state="dropped") if action == "no" else evolve(old.accepted(), state="approved")
    )
    if action == "edit":
        new = evolve(
            new, instruction=evolve(parse_instruction(kernel, text), id=old.instruction.id)
        )
    with store.transaction():
        if saved := saved_instructions(store, waiting.skill):
            now = drafted_instructions(store, waiting.skill)
            settled = [new if each == old else each for each in now]
            store.instructions.save(waiting.skill.name, saved.version, settled)


def parse_instruction(kernel: Kernel, text: str) -> Instruction:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "instructions.yaml")).write_bytes(text.encode(errors="replace"))
        try:
            found = read_instructions(path)
            if faults := list(instruction_faults(kernel, found)):
                raise InputError(faults[0])
        except InputError as error:
            raise InputError(str(error).replace(f"{path}:", "Line ")) from None
    if len(found) != 1:
        raise InputError("The text must hold one instruction, under `instructions:`.")
    return evolve(found[0], origin="")
