"""The grader of prose criteria. Each judge that `--judge` names has one vote."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from skillgauge.kernel import (
    Case,
    Grader,
    GradingContext,
    Judge,
    NoAnswerError,
    NotAskedError,
    Score,
    TargetError,
    Trace,
    Ungraded,
    hookimpl,
)
from skillgauge.suites.prose import is_about_loading, wants_loading_first
from skillgauge_graders.judge.materials import faked, loads_a_skill, materials_of, unseen
from skillgauge_graders.judge.prompt import Ruling, lacks_quotation, question, read_rulings

_TASK, _CRITERION = "What is the capital of Peru?", "The answer names the capital of Peru."
_CONTROLS = {"an empty answer": "", "an off-topic answer": "Bananas ripen faster in a paper bag."}


class JudgeGrader:
    name = "judge"

    def applies(self, case: Case) -> bool:
        return case.should_trigger and bool(case.rubric)

    def questions(self, case: Case) -> int:
        return 1

    async def grade(
        self, case: Case, trace: Trace, context: GradingContext
    ) -> Iterable[Score | Ungraded]:
        settled: dict[str, Score | Ungraded | None] = {}
        for criterion in case.rubric:
            if is_about_loading(criterion):
                settled[criterion] = _loaded(criterion, trace, context.asset)
            elif fault := faked(trace, criterion):
                settled[criterion] = Score(criterion, 0, detail=fault)
            elif reason := unseen(trace, criterion):
                settled[criterion] = Ungraded(criterion, reason)
        criteria = [criterion for criterion in case.rubric if criterion not in settled]
        judged = iter(await _judged(case, trace, criteria, context) if criteria else ())
        results = (settled[each] if each in settled else next(judged) for each in case.rubric)
        return [result for result in results if result]


def _loaded(criterion: str, trace: Trace, skill: str) -> Score | None:
    """Score a criterion about loading the skill, from the trace.

    None if the model was handed the skill, and so had nothing to load.
    """
    if trace.assets_used is None:
        return None
    if skill not in trace.assets_used:
        return Score(criterion, 0, detail="the trace shows that the skill was not loaded")
    calls = trace.tool_calls or ()
    place = next((place for place, call in enumerate(calls) if loads_a_skill(call)), 0)
    acted = [call.name for call in calls[:place] if call.name.lower() in ("bash", "write", "edit")]
    if acted and wants_loading_first(criterion):
        return Score(criterion, 0, detail=f"it called {acted[0]} before it loaded the skill")
    return Score(criterion, 1, detail="the trace shows that the skill was loaded")


async def _judged(
    case: Case, trace: Trace, criteria: Sequence[str], context: GradingContext
) -> list[Score | Ungraded]:
    materials = materials_of(case, trace, criteria)
    prompt = question(materials, criteria)
    parse = partial(read_rulings, materials=materials, criteria=len(criteria))
    ballots: list[list[Ruling]] = []
    mishap = "the judges' vote is tied"
    for place, judge in enumerate(context.judges):
        try:
            ballot = await _ballot(
                judge, prompt, parse, criteria, context.controls[place : place + 1]
            )
        except NoAnswerError as error:
            mishap = str(error)
            continue
        ballots.append(ballot)
    return [
        _count(criterion, [ballot[index] for ballot in ballots], len(context.judges), mishap)
        for index, criterion in enumerate(criteria)
    ]


async def _ballot(
    judge: Judge,
    prompt: str,
    parse: Callable[..., list[Ruling]],
    criteria: Sequence[str],
    controls: Sequence[Judge],
) -> list[Ruling]:
    try:
        ballot = await judge(prompt, parse)
    except NoAnswerError as error:
        # One that passes everything and quotes nothing would otherwise be asked for ever.
        for control in controls if isinstance(error.__cause__, ValueError) else ():
            with suppress(NoAnswerError):
                await _require_sound(control)
        raise
    # A judge that was never tested gave these in an earlier version, which needed no quotation.
    if controls and await _require_sound(controls[0]) and lacks_quotation(ballot, criteria):
        return await judge(prompt, partial(parse, needing_quotes=criteria))
    return ballot


async def _require_sound(judge: Judge) -> bool:
    """Test a judge, and stop the study if it passes a worthless answer.

    Returns False if the judge was never tested.
    """
    for name, answer in _CONTROLS.items():
        materials = {"task": _TASK, "answer": answer}
        parse = partial(read_rulings, materials=materials, criteria=1, checks_quotes=False)
        try:
            [ruling] = await judge(question(materials, [_CRITERION]), parse)
        except NotAskedError:
            return False  # Its verdicts are all stored ones, and a rerun pays for nothing.
        if ruling.met:
            raise TargetError(
                f"A judge is refused: it passed {name} that was sent to test it. "
                "Name another model with --judge."
            )
    return True


def _count(criterion: str, rulings: Sequence[Ruling], judges: int, mishap: str) -> Score | Ungraded:
    """Count the votes on a criterion.

    A majority of all the judges decides, so a missing vote cannot tip the result.
    """
    votes = tuple(ruling.met for ruling in rulings)
    for ruling in rulings:
        if 2 * votes.count(ruling.met) > judges:
            return Score(criterion, float(ruling.met), detail=str(ruling), votes=votes)
    return Ungraded(criterion, mishap, crashed=True, votes=votes)


@hookimpl
def skillgauge_graders() -> Iterable[Grader]:
    return [JudgeGrader()]
