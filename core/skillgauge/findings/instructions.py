"""How each of a skill's instructions stands."""

from collections.abc import Sequence
from statistics import fmean

from attrs import evolve

from skillgauge.findings.present import Grades
from skillgauge.findings.records import Counts, Finding, InstructionStanding
from skillgauge.findings.steps import Step
from skillgauge.findings.trials import graded
from skillgauge.findings.wording import counts_of
from skillgauge.kernel.cases import Instruction
from skillgauge.store.fact_records import Observation, Side

_Results = dict[str, list[tuple[int, bool]]]
"""By case, each trial in which an instruction applied, and whether it was followed."""


def instruction_standing(
    instruction: Instruction, steps: Sequence[Step], findings: Sequence[Finding], grades: Grades
) -> InstructionStanding:
    """`steps` are those of the present version on the target in use. `findings` are open."""
    blank = InstructionStanding(
        id=instruction.id,
        quote=instruction.quote,
        file=instruction.file,
        line=instruction.line,
        state="untested" if instruction.file else "stale",
    )
    found = blank
    # A study of a few cases speaks only where no other has.
    for step in sorted(steps, key=lambda each: (each.fact.is_partial, -each.fact.at)):
        then = next((each for each in step.fact.instructions if each.id == instruction.id), None)
        is_comparable = instruction.file and then and then.question == instruction.question
        if is_comparable and (found := _in_step(blank, instruction.check, step, grades)) != blank:
            break
    if (finding := next((f for f in findings if f.instruction == instruction.id), None)) is None:
        return found
    return evolve(
        found,
        state="broken" if instruction.file else "stale",
        is_suspect=False,
        now=finding.now,
        before=finding.before,
        cases=found.cases or finding.cases,
        reason=finding.reason,
        finding=finding.id,
    )


def _in_step(
    blank: InstructionStanding, check: str, step: Step, grades: Grades
) -> InstructionStanding:
    suspects = [each for each in step.suspects if each.check == check]
    for observation in sorted(step.fact.observations, key=lambda each: each.is_follow_up):
        if now := _results(observation.candidate, check, grades):
            found = _measured(blank, check, observation, now, grades)
            if not suspects:
                return found
            before, after = counts_of(suspects)
            return evolve(found, state="not_followed", is_suspect=True, before=before, now=after)
    return blank


def _measured(
    blank: InstructionStanding, check: str, seen: Observation, now: _Results, grades: Grades
) -> InstructionStanding:
    before = _results(seen.baseline, check, grades) if seen.baseline else {}
    # Each case counts the same, since a miss gets more trials.
    rate = fmean(fmean(passed for _, passed in trials) for trials in now.values())
    missed = [case for case, trials in now.items() if not all(passed for _, passed in trials)]
    return evolve(
        blank,
        state="followed" if rate >= 0.5 else "not_followed",
        now=_counts(now),
        before=_counts(before),
        cases=tuple(now),
        followed_in=_latest(now, is_followed=True) or _latest(before, is_followed=True),
        not_followed_in=_latest(now, is_followed=False),
        reason=seen.candidate.cases[missed[0]].reasons.get(check, "") if missed else "",
    )


def _results(side: Side, check: str, grades: Grades) -> _Results:
    found: _Results = {}
    for name, case in side.cases.items():
        for trial in case.trials if check in case.checks else ():
            if (passed := graded(case, trial, grades.get(trial.id, {})).result(check)) is not None:
                found.setdefault(name, []).append((trial.id, passed))
    return found


def _counts(results: _Results) -> Counts | None:
    every = [passed for trials in results.values() for _, passed in trials]
    return Counts(sum(every), len(every)) if every else None


def _latest(results: _Results, *, is_followed: bool) -> int | None:
    ids = (
        trial for trials in results.values() for trial, passed in trials if passed == is_followed
    )
    return max(ids, default=0) or None
