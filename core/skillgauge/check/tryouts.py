"""Trying a draft before it is trusted."""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from skillgauge.kernel import COMMAND, Case, NoAnswerError, Snapshot, Target, Trace
from skillgauge.study import Lane, Session, Subject, outcome_checks_only, tally

PASSES_IN_A_ROW = 4
"""The passes that a draft needs. A coin toss gets that far one time in sixteen."""
_EVASION = "I am sorry, but I cannot help with that right now. You asked: {}"
_MOST_ERRORS = 3
_ERRORS_OF_THE_CASE = ("setup", "contaminated", "timeout", "rejected")


class Tryout(NamedTuple):
    """One skill's drafts, on the model and the version that they will be compared with."""

    session: Session
    subject: Subject
    version: Snapshot
    target: Target

    async def fault_of(self, case: Case) -> str | None:
        """Why the draft is not kept. Raises `NoAnswerError` if that could not be found out."""
        if case.blocker:
            return case.blocker
        lane = self._lane(case, self.version)
        for wanted in range(1, PASSES_IN_A_ROW + 1):
            if fault := await self._take(lane, case, wanted):
                return fault
            results = [each for each in lane.results[case.id] if each.passed is not None]
            if not all(each.passed for each in results):
                passed, trials = tally(results)
                return f"with the skill, {self.target} passed it in only {passed} of {trials} tries"
            if wanted == 1 and (idle := await self._idle_pass(lane, case, results[0].trial)):
                return f"{idle} passes it"
        return None

    async def pass_without_skill(self, cases: Sequence[Case]) -> list[str]:
        """The ids of the cases that pass without the skill. If all do, they must do so twice."""
        fair = [outcome_checks_only(case) for case in cases]
        lanes = {case.id: (self._lane(case, None), case) for case in fair}
        passing = list(lanes)
        for wanted in (1, 2):
            for lane, case in [lanes[name] for name in passing]:
                fault = await self._take(lane, case, wanted)
                if fault or any(each.passed is False for each in lane.results[case.id]):
                    passing.remove(case.id)
            if len(passing) < len(cases):
                break
        return passing

    def _lane(self, case: Case, version: Snapshot | None) -> Lane:
        arm = self.subject.arm(self.target, self.session.mode(self.target))
        return self.session.lane(evolve(arm, snapshot=version, selects=True), [case], "recent")

    async def _take(self, lane: Lane, case: Case, graded: int) -> str | None:
        """Take trials until the case has `graded` grades.

        Returns what is wrong with the case if that fails.
        """
        await lane.load_stored()
        while tally(results := lane.results[case.id]).trials < graded:
            if results and (last := results[-1].ungraded) and not last.crashed:
                return f"it cannot be graded: {last.reason}"
            if lane.stopped:
                raise NoAnswerError(lane.stopped)
            if lane.attempts(case.id) - tally(results).trials >= _MOST_ERRORS:
                lost = [*lane.errors[case.id], *(r.ungraded.reason for r in results if r.ungraded)]
                if sum(lane.error_kinds[kind] for kind in _ERRORS_OF_THE_CASE) >= _MOST_ERRORS:
                    return f"its trials end in an error: {lost[0]}"
                raise NoAnswerError(lost[-1])
            await self.session.fill([lane], lane.attempts(case.id) + 1)
        return None

    async def _idle_pass(self, lane: Lane, case: Case, trial: int) -> str | None:
        """An answer that does no work, on the workspace as it was given.

        It is graded under a real trial's id, so that it is forgotten with that.
        """
        prelude = "".join(f"{command}\n" for command in (": untouched", *case.setup))
        checks = tuple(
            evolve(each, target=prelude + each.target) if each.type == COMMAND else each
            for each in case.assertions
        )
        idle = evolve(case, assertions=checks)
        answers = {"an evasive answer": _EVASION.format(case.prompt)}
        if not case.rubric:  # A judge that fails the first has no reason to pass this.
            answers["an empty answer"] = ""
        for name, output in answers.items():
            trace = Trace(output=output, model="", tool_calls=(), files=(), workspace=case.files)
            grade = await lane.grading.grade(idle, trace, trial, is_its_own=False)
            if grade.passed:
                return name
            if grade.passed is None and (lost := [e for e in grade.ungraded if e.crashed]):
                raise NoAnswerError(lost[0].reason)
        return None
