"""Which of a skill's instructions grade which of its cases."""

from collections.abc import Callable, Sequence

from attrs import evolve

from skillgauge.kernel.cases import Case, Instruction
from skillgauge.kernel.reports import count
from skillgauge.suites.grading import Grading
from skillgauge.suites.instruction_grading import may_need_judge


def attached(
    instructions: Sequence[Instruction],
    cases: Sequence[Case],
    grading: Grading,
    gap_in: Callable[[Case], str | None],
    warn: Callable[[str], None],
    *,
    with_drafts: bool,
) -> list[Case]:
    """The cases, of which each positive one has the instructions that its trials can show.

    A draft grades only the cases that have no check of their own, unless `with_drafts` is set.
    """
    usable = []
    for each in instructions:
        if each.file is None:
            continue
        criteria = (each.requirement,) if may_need_judge(each) else ()
        if gap := gap_in(Case(id="", prompt="", assertions=each.assertions, rubric=criteria)):
            warn(f"{each.label} is not tested: {gap}.")
        else:
            usable.append(each)
    approved = tuple(each for each in usable if with_drafts or not each.draft)

    def own(case: Case) -> tuple[Instruction, ...]:
        return approved if case.rubric or grading.has_own_checks(case) else tuple(usable)

    cases = [evolve(c, instructions=own(c)) if c.should_trigger else c for c in cases]
    unjudged = {
        each.id
        for case in cases
        if not grading.questions(case)
        for each in filter(may_need_judge, case.instructions)
    }
    if unjudged:
        warn(f"{count(len(unjudged), 'instruction')} cannot be graded without --judge.")
    return cases
