"""What is wrong in a skill's `instructions.yaml`."""

from pathlib import Path
from typing import NamedTuple

from skillgauge.cases.lint import LintFinding
from skillgauge.kernel import SUITE_FOLDER, InputError, Instruction, Kernel
from skillgauge.suites.instruction_files import FILE_NAME, read_instructions
from skillgauge.suites.instructions import has_instruction_file, located
from skillgauge.suites.loading import instruction_faults


class LintedInstructions(NamedTuple):
    usable: tuple[Instruction, ...] = ()
    errors: tuple[str, ...] = ()
    stale: tuple[LintFinding, ...] = ()


def lint_instructions(kernel: Kernel, skill: Path) -> LintedInstructions:
    if not has_instruction_file(skill):
        return LintedInstructions()
    try:
        every = located(read_instructions(skill / SUITE_FOLDER / FILE_NAME), skill)
    except InputError as error:
        return LintedInstructions(errors=tuple(str(error).splitlines()))
    return LintedInstructions(
        usable=tuple(each for each in every if each.file),
        errors=tuple(instruction_faults(kernel, every)),
        stale=tuple(_stale(each) for each in every if not each.file),
    )


def _stale(instruction: Instruction) -> LintFinding:
    file, _, line = instruction.origin.rpartition(":")
    message = (
        f"instruction {instruction.id!r} grades nothing, since its quote is not in the skill; "
        "quote the skill's words, or delete it"
    )
    return LintFinding(
        severity="warning", code="stale-instruction", message=message, file=file, line=int(line)
    )
