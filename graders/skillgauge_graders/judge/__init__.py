"""The grader of prose criteria and instructions. Each judge that `--judge` names has one vote."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from skillgauge.kernel import (
    Case,
    File,
    Grader,
    GradingContext,
    Judge,
    NoAnswerError,
    NoPicturesError,
    NotApplicable,
    NotAskedError,
    Pairwise,
    Preference,
    Score,
    TargetError,
    Trace,
    Ungraded,
    hookimpl,
)
from skillgauge.suites.prose import is_about_loading, wants_loading_first
from skillgauge.suites.transcript import Step, acts, loads_a_skill
from skillgauge_graders.judge.comparing import preference_of
from skillgauge_graders.judge.earlier_question import earlier_question
from skillgauge_graders.judge.materials import Work, faked, pictures_among, unseen, work_of
from skillgauge_graders.judge.prompt import Criterion, Question, Ruling

_CONTROL = Case(
    id="control",
    prompt="What is the capital of Peru?",
    rubric=("The answer names the capital of Peru.",),
)
_WORTHLESS = {"an empty answer": "", "an off-topic answer": "Bananas ripen faster in a paper bag."}
_TIED = "the judges' vote is tied"

Ballot = dict[Criterion, Ruling]
Graded = Score | Ungraded | NotApplicable


class _Trial(NamedTuple):
    case: Case
    trace: Trace
    skill: str


class JudgeGrader:
    name = "judge"

    def applies(self, case: Case) -> bool:
        return case.should_trigger and self.questions(case) > 0

    def questions(self, case: Case) -> int:
        recorded = sum(bool(each.against) for each in case.pairwise)
        return bool(case.rubric or case.instructions) + 2 * recorded

    async def grade(self, case: Case, trace: Trace, context: GradingContext) -> Iterable[Graded]:
        criteria = [Criterion(text, text) for text in case.rubric]
        criteria += (Criterion(i.check, i.requirement, True, i.when) for i in case.instructions)
        results: dict[Criterion, Graded | None] = {}
        for each in criteria:
            if is_about_loading(each.text) and not each.is_instruction:
                results[each] = _loaded(each.text, trace, context.asset)
            elif not each.when and (fault := faked(trace, each.text)):
                results[each] = Score(each.check, 0, detail=fault)
        if asked := [each for each in criteria if each not in results]:
            # Only an instruction can be about the other skills that this one leads to.
            trial = _Trial(case, trace, context.asset if case.instructions else "")
            ballots = [
                await _ballot(judge, context.controls[place : place + 1], trial, asked)
                for place, judge in enumerate(context.judges)
            ]
            results |= {each: _count(each.check, [b[each] for b in ballots]) for each in asked}
        compared = [await _against(e, case, trace, context) for e in case.pairwise if e.against]
        return [*filter(None, map(results.get, criteria)), *compared]

    async def compare(
        self, case: Case, first: Trace, second: Trace, context: GradingContext
    ) -> Preference:
        criteria = [each.criterion for each in case.pairwise if not each.against]
        return await _preferred(
            case, (work_of(case, first), work_of(case, second)), criteria, context
        )


def _loaded(criterion: str, trace: Trace, skill: str) -> Score | None:
    """Score a criterion about loading the skill, from the trace.

    None if the model was handed the skill, and so had nothing to load.
    """
    if trace.assets_used is None:
        return None
    if skill not in trace.assets_used:
        return Score(criterion, 0, detail="the trace shows that the skill was not loaded")
    calls = trace.tool_calls or ()
    naming = [place for place, call in enumerate(calls) if skill in str(call.input)]
    loading = [place for place in naming if loads_a_skill(calls[place])]
    loading += (place for place in naming if "SKILL.md" in str(calls[place].input))
    acted = [call.name for call in calls[: min(loading, default=0)] if acts(call)]
    if acted and wants_loading_first(criterion):
        return Score(criterion, 0, detail=f"it called {acted[0]} before it loaded the skill")
    return Score(criterion, 1, detail="the trace shows that the skill was loaded")


async def _ballot(
    judge: Judge, controls: Sequence[Judge], trial: _Trial, criteria: Sequence[Criterion]
) -> Ballot:
    """One judge's rulings, with the trial's pictures if it takes them."""
    case, trace, _ = trial
    ask = partial(_ask, judge, controls, trial, criteria)
    lost: Ballot = {}
    try:
        if pictures := pictures_among([*(trace.files or ()), *case.files]):
            try:
                return await ask(pictures)
            except NotAskedError:
                raise
            except NoPicturesError:
                pass
            except NoAnswerError as error:  # A provider refuses a damaged picture.
                about_them = (each for each in criteria if _unseen(trace, each, ()))
                lost = dict.fromkeys(about_them, Ruling("malformed", str(error)))
        return await ask(()) | lost
    except NoAnswerError as error:
        return dict.fromkeys(criteria, Ruling("malformed", str(error)))


async def _ask(
    judge: Judge,
    controls: Sequence[Judge],
    trial: _Trial,
    criteria: Sequence[Criterion],
    pictures: Sequence[File],
) -> Ballot:
    case, trace, skill = trial
    reasons = {each: _unseen(trace, each, pictures) for each in criteria}
    ballot = {each: Ruling("not shown", reason) for each, reason in reasons.items() if reason}
    if not (asked := [each for each in criteria if each not in ballot]):
        return ballot
    texts = [each.text for each in asked]
    question = Question(case, work_of(case, trace, texts, skill), asked, pictures)
    earlier = None
    if not (pictures or any(each.is_instruction for each in asked)):
        earlier = earlier_question(case, trace, texts)
    parse = partial(question.rulings, earlier=earlier.prompt if earlier else "")
    ask = partial(judge, question.prompt, pictures=pictures, earlier=earlier)
    try:
        rulings = await ask(parse)
    except NoAnswerError as error:
        # One that passes everything and quotes nothing would otherwise be asked for ever.
        for control in controls if isinstance(error.__cause__, ValueError) else ():
            with suppress(NoAnswerError):
                await _require_sound(control)
        raise
    # A judge that was never tested gave these in an earlier version, which needed no quotation.
    if controls and await _require_sound(controls[0]) and question.lacks_evidence(rulings):
        rulings = await ask(partial(parse, is_strict=True))
    return ballot | dict(zip(asked, rulings, strict=True))


def _unseen(trace: Trace, criterion: Criterion, pictures: Sequence[File]) -> str | None:
    return unseen(trace, criterion.text, pictures, is_of_case=not criterion.is_instruction)


async def _require_sound(judge: Judge) -> bool:
    """Test a judge, and stop the study if it passes a worthless answer.

    Returns False if the judge was never tested.
    """
    [text] = _CONTROL.rubric
    for name, answer in _WORTHLESS.items():
        trace = Trace(output=answer, model="")
        question = Question(_CONTROL, work_of(_CONTROL, trace), [Criterion(text, text)])
        parse = partial(question.rulings, checks_quotes=False)
        try:
            earlier = earlier_question(_CONTROL, trace, [text])
            [ruling] = await judge(question.prompt, parse, earlier=earlier)
        except NotAskedError:
            return False  # Its verdicts are all stored ones, and a rerun pays for nothing.
        if ruling.outcome == "met":
            raise TargetError(
                f"A judge is refused: it passed {name} that was sent to test it. "
                "Name another model with --judge."
            )
    return True


def _count(check: str, rulings: Sequence[Ruling]) -> Graded:
    """Count the votes on a criterion.

    A majority of all the judges decides, so a missing vote cannot tip the result.
    """
    outcomes = [ruling.outcome for ruling in rulings]
    votes = tuple(each == "met" for each in outcomes if each in ("met", "unmet"))
    for ruling in (each for each in rulings if 2 * outcomes.count(each.outcome) > len(rulings)):
        if ruling.outcome in ("met", "unmet"):
            value = float(ruling.outcome == "met")
            return Score(check, value, detail=str(ruling), votes=votes, step=ruling.message)
        if ruling.outcome == "not applicable":
            return NotApplicable(check, ruling.reason)
        if ruling.outcome == "not shown":
            return Ungraded(check, ruling.reason, votes=votes)
    mishaps = (each.reason for each in reversed(rulings) if each.outcome in ("malformed", "unsure"))
    return Ungraded(check, next(mishaps, _TIED), crashed=True, votes=votes)


async def _against(
    pairwise: Pairwise, case: Case, trace: Trace, context: GradingContext
) -> Score | Ungraded:
    """Whether the trial is no worse than a recorded result."""
    # With its steps beside a bare text, a judge could tell which is the trial.
    own = Work([Step("task", case.prompt), Step("answer", trace.output)], trace.files or ())
    recorded = Work([Step("task", case.prompt), Step("answer", pairwise.against)])
    try:
        preference = await _preferred(case, (own, recorded), [pairwise.criterion], context)
    except NoAnswerError as error:
        return Ungraded(pairwise.check, str(error), crashed=not isinstance(error, NoPicturesError))
    if preference.better == "second":
        return Score(pairwise.check, 0, detail=f"the recorded one is better: {preference.reason}")
    return Score(pairwise.check, 1, detail="the judge does not prefer the recorded one")


async def _preferred(
    case: Case, works: tuple[Work, Work], criteria: Sequence[str], context: GradingContext
) -> Preference:
    """What a majority of the judges prefers. Raises `NoAnswerError`."""
    preferences = [await preference_of(judge, case, works, criteria) for judge in context.judges]
    for control in context.controls:
        await _require_sound(control)
    liked = [each.better for each in preferences]
    agreed = (each for each in preferences if 2 * liked.count(each.better) > len(liked))
    return next(agreed, Preference("neither"))


@hookimpl
def skillgauge_graders() -> Iterable[Grader]:
    return [JudgeGrader()]
