"""One result for an instruction, from its assertions and from what the judges said."""

from collections.abc import Sequence

from attrs import evolve

from skillgauge.kernel.cases import Instruction
from skillgauge.kernel.trials import NotApplicable, Score, Ungraded

Asserted = Sequence[Score | Ungraded]
"""The results of one instruction's assertions."""


def may_need_judge(instruction: Instruction) -> bool:
    return instruction.by_model or bool(instruction.when) or _is_prose(instruction)


def needs_judge(instruction: Instruction, asserted: Asserted) -> bool:
    if instruction.when or _is_prose(instruction):
        return True
    return instruction.by_model and not _all_pass(asserted)


def result_of(
    instruction: Instruction, asserted: Asserted, judged: Score | Ungraded | NotApplicable | None
) -> Score | Ungraded | None:
    """None if the instruction did not apply."""
    check = instruction.check
    if isinstance(judged, NotApplicable):
        return None
    if judged is None and needs_judge(instruction, asserted):
        return Ungraded(check, "no judge ruled on it")
    if isinstance(judged, Ungraded):
        return judged
    # An assertion that a model wrote may ask for more than the skill does.
    if judged and (not asserted or (instruction.by_model and not _all_pass(asserted))):
        return judged
    for each in asserted:
        if isinstance(each, Score) and not each.passed:
            return Score(check, 0, detail=f"{each.dimension}: {each.detail}".removesuffix(": "))
    if ungraded := next((each for each in asserted if isinstance(each, Ungraded)), None):
        return evolve(ungraded, dimension=check)
    return judged if judged and _is_prose(instruction) else Score(check, 1)


def _is_prose(instruction: Instruction) -> bool:
    """Whether a judge must always say if it was followed."""
    return not instruction.assertions or bool(instruction.criterion and not instruction.by_model)


def _all_pass(asserted: Asserted) -> bool:
    return all(isinstance(each, Score) and each.passed for each in asserted)
