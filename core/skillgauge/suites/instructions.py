"""A skill's instructions: those in its file, or else those that were drafted from it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from attrs import evolve

from skillgauge.discovery.lineage import Identity, drafted_instructions, saved_instructions
from skillgauge.kernel.assets import SUITE_FOLDER
from skillgauge.kernel.cases import Instruction
from skillgauge.store import Store

_FILE = f"{SUITE_FOLDER}/instructions.yaml"


def instructions_of(store: Store, skill: Identity) -> tuple[Instruction, ...]:
    """Each has its file and line, unless it is stale. Raises `InputError` for a malformed file."""
    if os.path.lexists(path := Path(skill.path, _FILE)):
        from skillgauge.suites.instruction_files import read_instructions

        return located(read_instructions(path), Path(skill.path))
    return located(drafted_for(store, skill), Path(skill.path))


def drafted_for(store: Store, skill: Identity) -> tuple[Instruction, ...]:
    """The store's instructions for the skill, but for the dropped ones."""
    return tuple(
        evolve(
            each.instruction,
            by_model=True,
            draft=each.state == "draft",
            is_reworded=each.reworded is not None,
        )
        for each in drafted_instructions(store, skill)
        if each.state != "dropped"
    )


def located(instructions: Iterable[Instruction], folder: Path) -> tuple[Instruction, ...]:
    """The instructions, with the place at which each quote stands in this skill."""
    if not (instructions := tuple(instructions)):
        return ()
    from skillgauge.suites.quotes import find_quote, skill_texts

    texts = skill_texts(folder)
    places = (find_quote(each.quote, texts) or (None, None) for each in instructions)
    return tuple(
        evolve(each, file=file, line=line)
        for each, (file, line) in zip(instructions, places, strict=True)
    )


def has_instruction_file(folder: str | Path) -> bool:
    return os.path.lexists(os.path.join(folder, _FILE))


def instructions_signature(store: Store, skill: Identity) -> object:
    """A value that changes whenever `instructions_of` may, for one version of the skill."""
    with suppress(OSError):
        status = os.stat(Path(skill.path, _FILE))
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size
    return (saved := saved_instructions(store, skill)) and saved.saved_at
