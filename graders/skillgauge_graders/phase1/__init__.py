"""Phase 1: the records, the content verifier and the graders of a grounded-reply agent."""

from collections.abc import Iterable

from skillgauge.kernel import Case, Grader, GradingContext, Score, Trace, Ungraded, hookimpl
from skillgauge_graders.phase1.marker import EXPECTED


class Phase1Grader:
    def __init__(self, name: str) -> None:
        self.name = name

    def applies(self, case: Case) -> bool:
        if not (case.standalone and EXPECTED in case.extra):
            return False
        return self.name != "required_facts" or bool(case.extra[EXPECTED].get("required_fact_ids"))

    async def grade(
        self, case: Case, trace: Trace, context: GradingContext
    ) -> Iterable[Score | Ungraded]:
        from skillgauge_graders.phase1.scoring import score

        return [score(self.name, case, trace)]


@hookimpl
def skillgauge_graders() -> Iterable[Grader]:
    names = ("outcome_semantics", "content_safety", "grade_contract", "required_facts")
    return map(Phase1Grader, names)
