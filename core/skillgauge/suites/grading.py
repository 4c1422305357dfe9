"""Running the graders over one trace."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from attrs import evolve

from skillgauge.kernel.cases import Case, Instruction
from skillgauge.kernel.errors import SkillgaugeError, StoreError, TargetError
from skillgauge.kernel.manager import Kernel, explain
from skillgauge.kernel.protocols import AsksJudges, ComparesTrials, Grader, GradingContext, Judge
from skillgauge.kernel.trials import (
    REFUSED,
    TRIGGER,
    Check,
    NotApplicable,
    Preference,
    Score,
    Trace,
    Ungraded,
)
from skillgauge.suites.check_texts import text_of
from skillgauge.suites.instruction_grading import Asserted, may_need_judge, needs_judge, result_of
from skillgauge.suites.mocked_calls import FORBIDDEN, forbidden_call, unmatched_calls
from skillgauge.suites.scoring import Total, checks_not_run, total_of
from skillgauge.suites.trace_grades import CheckResult, TraceGrade

if TYPE_CHECKING:
    from skillgauge.suites.masked_grades import MaskedGrades

Panel = Callable[[int | None], Sequence[Judge]]
"""The judges of the trial with this id. For None, those that answer control questions."""

RunCommand = Callable[[Case, Trace, int, str], Awaitable[Check]]


EMPTY = "empty answer"
"""The dimension on which a trial fails if it says and does nothing."""
ANSWERED = "gives an answer"
"""The one check of a task's trial to which no instruction applied."""
_ASSERTIONS = "assertions"
_Given = Score | Ungraded | NotApplicable


class Grading:
    """Grades the traces of one asset. With `choice_only`, all that counts is the skill chosen."""

    def __init__(
        self,
        kernel: Kernel,
        asset: str,
        panel: Panel | None = None,
        *,
        choice_only: bool = False,
        run_command: RunCommand | None = None,
        settings: Mapping[type, Any] | None = None,
        people: Callable[[int], Mapping[str, bool]] = lambda trial: {},
        masked_grades: "MaskedGrades | None" = None,
    ) -> None:
        self._masked_grades = masked_grades
        self._people = people
        self._graders = [
            grader
            for grader in kernel.graders.values()
            if (panel or not isinstance(grader, AsksJudges))
            and (grader.name == TRIGGER or not choice_only)
        ]
        # Testing for a protocol takes longer than most graders do, so it is done once.
        self._judging = {each.name for each in self._graders if isinstance(each, AsksJudges)}
        self._graders.sort(key=lambda grader: grader.name in self._judging)
        self._context = GradingContext(
            asset=asset, assertion_types=kernel.assertion_types, plugin_settings=settings or {}
        )
        self._panel = panel
        self._run_command = run_command
        self._choice_only = choice_only

    def can_grade(self, case: Case) -> bool:
        return self._choice_only or bool(self._instructions(case)) or self.has_own_checks(case)

    def has_own_checks(self, case: Case) -> bool:
        """Whether a grader scores the case, if the skill's instructions are left out."""
        bare = evolve(case, instructions=()) if case.instructions else case
        return any(_applies(grader, bare) for grader in self._graders)

    def is_task(self, case: Case) -> bool:
        """Whether the skill's instructions are all that the case checks."""
        return bool(case.instructions) and not (case.rubric or self.has_own_checks(case))

    def questions(self, case: Case) -> int:
        """How many calls each judge gets for one trace of this case."""
        if case.instructions:
            case = evolve(
                case, instructions=tuple(filter(may_need_judge, self._instructions(case)))
            )
        asking = (grader for grader in self._graders if self._panel and _applies(grader, case))
        return sum(_questions(grader, case) for grader in asking)

    async def grade(
        self, case: Case, trace: Trace, trial: int = 0, *, is_its_own: bool = True
    ) -> TraceGrade:
        """Grade a trace.

        If `is_its_own` is false, the trace is made up, and no person's grade applies to it.
        """
        if self._choice_only or not case.instructions:
            grade = await self._grade(case, trace, trial, is_its_own, ())
            return self._excused(case, trace, grade)
        is_task, instructions = self.is_task(case), self._instructions(case)
        choice = None if case.ignores_choice else trace.assets_used
        if choice is not None and self._context.asset not in choice and trace.refusal is None:
            if is_task:
                instead = (
                    f"{', '.join(choice)} was chosen instead" if choice else "it chose no skill"
                )
                check = CheckResult(TRIGGER, False, 0.0, instead)
                return TraceGrade(
                    (Score(TRIGGER, 0, 0, instead),), (), checks=(check,), is_task=True
                )
            instructions = ()
        if is_task and choice is not None:
            # Its weight is 0, since the choice is tested apart from the instructions.
            case = evolve(case, expects=(self._context.asset,), weights={TRIGGER: 0})
        grade = await self._grade(case, trace, trial, is_its_own, instructions, is_task=is_task)
        return evolve(self._excused(case, trace, grade), is_task=is_task)

    def _excused(self, case: Case, trace: Trace, grade: TraceGrade) -> TraceGrade:
        """The grade, unless it is a failure that a gap in the case's mocks may have caused."""
        is_checked = case.should_trigger and not self._choice_only
        if is_checked and case.mocks and grade.failures and (gap := unmatched_calls(case, trace)):
            return TraceGrade((), (gap,))
        return grade

    @property
    def can_compare(self) -> bool:
        return bool(self._panel) and any(isinstance(g, ComparesTrials) for g in self._graders)

    async def preference(self, case: Case, first: Trace, second: Trace, trial: int) -> Preference:
        """Which trace the judges prefer. Their answers are kept with `trial`.

        Raises `NoAnswerError`.
        """
        grader = next(each for each in self._graders if isinstance(each, ComparesTrials))
        return await grader.compare(case, first, second, self._context_of(case, second, trial))

    async def follows(
        self, instructions: Sequence[Instruction], trace: Trace, *, prompt: str, trial: int = 0
    ) -> dict[str, CheckResult]:
        """Whether a trial or an episode follows each instruction that applies to it, by id."""
        case = Case(id="", prompt=prompt, instructions=tuple(i for i in instructions if i.file))
        context = self._context_of(case, trace, trial)
        asserted = await self._asserted(case, case.instructions, trace, context, trial)
        asked = tuple(i for i in case.instructions if needs_judge(i, asserted[i.id]))
        judged: list[_Given] = []
        for grader in (each for each in self._graders if asked and each.name in self._judging):
            judged += await self._results(grader, evolve(case, instructions=asked), trace, context)
        rulings = {each.dimension: each for each in judged}
        results = {
            # With no judge, only the passes would count.
            each.id: Ungraded(each.check, "it needs a judge")
            if may_need_judge(each) and not self._panel
            else result_of(each, asserted[each.id], rulings.get(each.check))
            for each in case.instructions
        }
        return {name: next(_check_results(case, [r])) for name, r in results.items() if r}

    def _instructions(self, case: Case) -> tuple[Instruction, ...]:
        """The case's instructions, less those that need a judge if there is none."""
        own = case.instructions if case.should_trigger else ()
        return own if self._panel else tuple(each for each in own if not may_need_judge(each))

    async def _asserted(
        self,
        case: Case,
        instructions: Sequence[Instruction],
        trace: Trace,
        context: GradingContext,
        trial: int,
    ) -> dict[str, Asserted]:
        """By id, the results of each instruction's assertions."""
        found: dict[str, Asserted] = {each.id: () for each in instructions}
        for grader in (each for each in self._graders if each.name == _ASSERTIONS):
            for each in (each for each in instructions if each.assertions):
                own = _asserting(case, each)
                given = _graded(await self._results(grader, own, trace, context))
                if self._masked_grades and trial:
                    given = self._masked_grades.restored(trial, grader.name, own, trace, given)
                found[each.id] = given
        return found

    async def _grade(
        self,
        case: Case,
        trace: Trace,
        trial: int,
        is_its_own: bool,
        instructions: Sequence[Instruction],
        *,
        is_task: bool = False,
    ) -> TraceGrade:
        if trace.refusal is not None and self._context.asset not in self._chosen(case, trace):
            reason = f"the provider refused to answer ({trace.refusal or 'no reason given'})"
            if self._choice_only or not case.should_trigger:
                return TraceGrade((), (Ungraded(REFUSED, reason, crashed=True),))
            return TraceGrade.without_answer(REFUSED, reason)
        is_checked = case.should_trigger and not self._choice_only
        if is_checked and trace.mocked and (forbidden := forbidden_call(trace)):
            return TraceGrade.without_answer(FORBIDDEN, forbidden)
        is_empty = is_checked and is_its_own and _is_empty(case, trace)
        context = self._context_of(case, trace, trial)
        results: list[Score | Ungraded] = []
        fails_unjudged = False
        asserted = await self._asserted(case, instructions, trace, context, trial * is_its_own)
        if case.instructions:
            asked = (each for each in instructions if needs_judge(each, asserted[each.id]))
            case = evolve(case, instructions=tuple(asked))
        rulings: dict[str, _Given | None] = {each.check: None for each in instructions}
        for grader in self._graders:
            # A made-up trace only has to pass or fail.
            if (is_empty or (fails_unjudged and not is_its_own)) and grader.name in self._judging:
                continue
            every = await self._results(grader, case, trace, context)
            rulings |= {each.dimension: each for each in every if each.dimension in rulings}
            given = _graded([each for each in every if each.dimension not in rulings])
            if self._masked_grades and is_its_own and is_checked and self._reads_text(grader):
                given = self._masked_grades.restored(trial, grader.name, case, trace, given)
            results += given
            if case.pass_mark is None and grader.name not in self._judging:
                scores = [result for result in results if isinstance(result, Score)]
                fails_unjudged = len(scores) == len(results) and not all(s.passed for s in scores)
        if is_empty:
            failed = tuple(r for r in results if isinstance(r, Score) and r.value == 0)
            grade = TraceGrade.without_answer(EMPTY, "the model said nothing")
            total = total_of(case, results)
            if total and total.passed is not False and not case.rubric:
                # It is no pass. But the tool that the case is from would not call it a failure.
                silence = Ungraded(EMPTY, "the model said nothing, and its checks allow that")
                return evolve(
                    grade, ungraded=(silence,), total=Total(None, frozenset([EMPTY]), None)
                )
            return evolve(grade, scores=failed or grade.scores)
        if not (is_checked or self._choice_only):
            results += await self._beside_the_choice(case, trace, context, trial * is_its_own)
        results += filter(
            None, (result_of(i, asserted[i.id], rulings[i.check]) for i in instructions)
        )
        if (case.rubric or instructions) and is_its_own and (people := self._people(trial)):
            results = [
                _by_person(r, people[r.dimension]) if r.dimension in people else r for r in results
            ]
        # An instruction that no trial of this kind can show takes nothing from the others.
        unseen = [r for r in results if isinstance(r, Ungraded) and r.dimension in rulings]
        unseen = [each for each in unseen if not each.crashed]
        if is_task and len(results) == len(unseen):
            results.append(Score(ANSWERED, 1, weight=0))
        if not results:
            results.append(Ungraded("case", "nothing in it can be graded"))
        elif is_checked and case.expects:
            # A model that was handed the skill had no choice to get wrong.
            chosen = trace.assets_used is None or context.asset in trace.assets_used
            results.append(
                Score(TRIGGER, int(chosen), detail="" if chosen else "it was not chosen")
            )
        if case.weights:
            results = [
                evolve(r, weight=case.weights.get(r.dimension, r.weight))
                if isinstance(r, Score)
                else r
                for r in results
            ]
        ran_all = all(isinstance(each, Score) or each in unseen for each in results)
        total = None
        if not self._choice_only:
            results += (not_run := list(checks_not_run(case, results)))
            total = total_of(case, results)
            if total and total.passed is None and ran_all and not not_run:
                results.append(Ungraded("the score", "a check that counts towards it did not run"))
            fails_unjudged &= not not_run and (total is None or total.passed is False)
        grade = TraceGrade(
            tuple(result for result in results if isinstance(result, Score)),
            tuple(
                result
                for result in results
                if isinstance(result, Ungraded) and result not in unseen
            ),
            case.pass_mark if is_checked else None,
            tuple(_check_results(case, results)),
            fails_unjudged=fails_unjudged,
            total=total,
        )
        return evolve(grade, fails_anyway=True) if ran_all and grade.failures else grade

    async def _beside_the_choice(
        self, case: Case, trace: Trace, context: GradingContext, trial: int
    ) -> list[Score | Ungraded]:
        """The results of a negative case's assertions. Its trial stops if the skill is chosen."""
        if not (own := _as_checked(case)) or context.asset in (trace.assets_used or ()):
            return []
        if case.turns or case.user:
            return [Ungraded(str(each), "a negative case gets one turn") for each in own.assertions]
        results: list[Score | Ungraded] = []
        for grader in (each for each in self._graders if each.name == _ASSERTIONS):
            results = _graded(await self._results(grader, own, trace, context))
            if self._masked_grades and trial:
                results = self._masked_grades.restored(trial, grader.name, own, trace, results)
        return results

    async def before_masking(self, case: Case, original: Trace, masked: Trace, trial: int) -> None:
        """Grade a trace that will not be stored, so that its masked copy gets the same grade."""
        if not self._masked_grades or self._choice_only or not (checked := _as_checked(case)):
            return
        case = checked
        asserting = [_asserting(case, each) for each in case.instructions if each.assertions]
        for grader in filter(self._reads_text, self._graders):
            for own in (case, *(asserting if grader.name == _ASSERTIONS else ())):
                real, seen = [
                    _graded(await self._results(grader, own, t, self._context_of(own, t, trial)))
                    for t in (original, masked)
                ]
                self._masked_grades.keep(trial, grader.name, own, original, real, seen)

    def _reads_text(self, grader: Grader) -> bool:
        """Whether masking can change this grader's result.

        A judge is only ever shown the masked text, and masking hides no choice of skill.
        """
        return grader.name != TRIGGER and grader.name not in self._judging

    def _context_of(self, case: Case, trace: Trace, trial: int) -> GradingContext:
        context = self._context
        if self._panel:
            context = evolve(context, judges=self._panel(trial), controls=self._panel(None))
        if self._run_command and trace.workspace is not None:
            context = evolve(context, run_command=partial(self._run_command, case, trace, trial))
        return context

    async def _results(
        self, grader: Grader, case: Case, trace: Trace, context: GradingContext
    ) -> list[_Given]:
        try:
            if not (self._choice_only or grader.applies(case)):
                return []
            given = [_checked(r) for r in await grader.grade(case, trace, context)]
        except (TargetError, StoreError):
            raise  # A judge's bad key would spoil every trial.
        except (Exception, SystemExit) as error:
            reason = f"the grader {grader.name!r} failed: {explain(error)}"
            return [Ungraded(grader.name, reason, crashed=True)]
        return [r for r in given if case.should_trigger or r.dimension == TRIGGER]

    def _chosen(self, case: Case, trace: Trace) -> Sequence[str]:
        """The chosen skills, if only the choice counts.

        What comes after the choice is then ignored.
        """
        return (trace.assets_used or ()) if self._choice_only or not case.should_trigger else ()


def _as_checked(case: Case) -> Case | None:
    """The case as graders must see it to run its assertions. None if those are not run."""
    if case.should_trigger:
        return case
    return evolve(case, should_trigger=True) if case.needs_every_check and case.assertions else None


def _asserting(case: Case, instruction: Instruction) -> Case:
    return evolve(case, assertions=instruction.assertions, rubric=(), instructions=())


def _graded(given: Sequence[_Given]) -> list[Score | Ungraded]:
    return [each for each in given if not isinstance(each, NotApplicable)]


def _is_empty(case: Case, trace: Trace) -> bool:
    """Whether the trial gave nothing that the case's checks could be about.

    It would pass every check that only forbids something.
    """
    if trace.output.strip() or trace.files or (case.standalone and trace.extra):
        return False
    only_forbids = all(each.type.startswith("not_") for each in case.assertions)
    return not trace.tool_calls or (bool(case.assertions) and only_forbids and not case.rubric)


def _check_results(case: Case, results: Sequence[Score | Ungraded]) -> Iterator[CheckResult]:
    texts: dict[str, list[str]] = {}
    for assertion in case.assertions:
        texts.setdefault(str(assertion), []).append(text_of(assertion))
    for result in results:
        written = texts.get(result.dimension)
        text = written.pop(0) if written else result.dimension
        if isinstance(result, Score):
            yield CheckResult(text, result.passed, result.weight, result.detail, result.step)
        else:
            yield CheckResult(text, None, 0.0, result.reason)


def _by_person(judged: Score | Ungraded, met: bool) -> Score:
    return Score(judged.dimension, float(met), detail="a person graded it", votes=judged.votes)


def _applies(grader: Grader, case: Case) -> bool:
    try:
        return grader.applies(case)
    except (Exception, SystemExit):
        return True  # So that `grade` meets the same failure, and reports it.


def _questions(grader: Grader, case: Case) -> int:
    try:
        return grader.questions(case) if isinstance(grader, AsksJudges) else 0
    except (Exception, SystemExit) as error:
        reason = f"The grader {grader.name!r} cannot plan its questions: {explain(error)}"
        raise SkillgaugeError(reason) from error


def _checked(result: object) -> _Given:
    if isinstance(result, Ungraded | NotApplicable):
        return result
    if isinstance(result, Score) and 0 <= result.value <= 1:
        return result
    raise ValueError(f"{result!r} is neither a Score from 0 to 1 nor Ungraded")
