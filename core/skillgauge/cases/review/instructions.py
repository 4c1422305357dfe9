"""The drafted instructions that wait for review, and what a person can do with one."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from skillgauge.cases.lint import unknown_options
from skillgauge.cases.review.drafts import Undo, refuse_keys
from skillgauge.discovery.lineage import Identity, drafted_instructions, saved_instructions
from skillgauge.discovery.scan_cache import tree_signature
from skillgauge.kernel import InputError, Instruction, Kernel
from skillgauge.store import Store
from skillgauge.store.instructions import DraftedInstruction, SavedInstructions
from skillgauge.study import Stored
from skillgauge.suites.instruction_files import instructions_as_yaml, read_instructions
from skillgauge.suites.instructions import has_instruction_file, located
from skillgauge.suites.loading import instruction_faults


class WaitingInstruction(NamedTuple):
    skill: Identity
    drafted: DraftedInstruction

    @property
    def placed(self) -> Instruction:
        """The instruction with its file and line, unless it is stale."""
        return located([self.drafted.instruction], Path(self.skill.path))[0]

    @property
    def is_unread(self) -> bool:
        return self.drafted.state == "draft" or self.drafted.reworded is not None

    @property
    def editable(self) -> str:
        return instructions_as_yaml([evolve(self.drafted.accepted().instruction, by_model=False)])


class _Reading(NamedTuple):
    every: list[WaitingInstruction]
    """The instructions that were not dropped, whether they wait or not."""
    files: str | None
    waiting: list[WaitingInstruction]


Known = dict[object, _Reading]


def waiting_instructions(
    store: Store, folders: Sequence[Path], known: Known | None = None
) -> Iterator[WaitingInstruction]:
    """The drafts, the reworded and the stale, of these skills or else of all that were read.

    `known` spares a later call the reading of the skills that have not changed.
    """
    known = {} if known is None else known
    earlier = known.copy()
    known.clear()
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
        key = skill, saved
        known[key] = reading = _read(store, skill, saved, earlier.get(key))
        yield from reading.waiting


def _read(
    store: Store, skill: Identity, saved: SavedInstructions, earlier: _Reading | None
) -> _Reading:
    if earlier:
        every = earlier.every
    else:
        kept = (each for each in store.instructions.read(saved) if each.state != "dropped")
        every = [WaitingInstruction(skill, each) for each in kept]
    if all(each.is_unread for each in every):
        return _Reading(every, None, every)  # They wait whatever the skill says now.
    files = tree_signature(Path(skill.path))
    if earlier and files and files == earlier.files:
        return earlier
    places = located((each.drafted.instruction for each in every), Path(skill.path))
    waiting = [
        each for each, at in zip(every, places, strict=True) if each.is_unread or not at.file
    ]
    return _Reading(every, files, waiting)


def settle_instruction(
    stored: Stored, waiting: WaitingInstruction, action: str, text: str = ""
) -> Undo:
    """`yes`, `no`, or `edit` with its new text. An edit keeps the id."""
    old, skill = waiting.drafted, waiting.skill
    new = (
        evolve(old, state="dropped") if action == "no" else evolve(old.accepted(), state="approved")
    )
    if action == "edit":
        edited = parse_instruction(stored.context.kernel, text)
        new = evolve(new, instruction=evolve(edited, id=old.instruction.id))
    _replace(stored.context.store, skill, old, new)

    def undo(stored: Stored) -> None:
        if not _replace(stored.context.store, skill, new, old):
            raise InputError(f"{old.instruction.id} has changed since, so it was left as it is.")

    return undo


def _replace(
    store: Store, skill: Identity, old: DraftedInstruction, new: DraftedInstruction
) -> bool:
    with store.transaction():
        saved, now = saved_instructions(store, skill), drafted_instructions(store, skill)
        if not saved or old not in now:
            return False
        store.instructions.save(skill.name, saved.version, [new if i == old else i for i in now])
        return True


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
    refuse_keys(text, unknown_options(kernel, found[0].assertions))
    return evolve(found[0], origin="")
