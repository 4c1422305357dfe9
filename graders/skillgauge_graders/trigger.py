"""Whether the skill was chosen: for negative cases, and for every case of a trigger study."""

from collections.abc import Iterable

from skillgauge.kernel import (
    TRIGGER,
    Case,
    Grader,
    GradingContext,
    Score,
    Trace,
    Ungraded,
    hookimpl,
)


class TriggerGrader:
    name = TRIGGER

    def applies(self, case: Case) -> bool:
        return not case.should_trigger

    async def grade(
        self, case: Case, trace: Trace, context: GradingContext
    ) -> Iterable[Score | Ungraded]:
        if trace.assets_used is None:
            return [Ungraded(TRIGGER, "nothing shows whether the skill was chosen")]
        chosen = context.asset in trace.assets_used
        if chosen == case.should_trigger:
            return [Score(TRIGGER, 1)]
        if chosen:
            return [Score(TRIGGER, 0, detail="the skill was chosen, and should not have been")]
        instead = ", ".join(trace.assets_used)
        detail = f"{instead} was chosen instead" if instead else "it chose no skill"
        return [Score(TRIGGER, 0, detail=detail)]


@hookimpl
def skillgauge_graders() -> Iterable[Grader]:
    return [TriggerGrader()]
