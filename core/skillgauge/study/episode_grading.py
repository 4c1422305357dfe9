"""Grading a skill's real uses against its instructions. The results are stored."""

from collections.abc import Coroutine, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from attrs import evolve

from skillgauge.history.series import Series
from skillgauge.history.signals import own_work, samples_of
from skillgauge.history.skill_uses import SkillUse
from skillgauge.history.traces import trace_of
from skillgauge.kernel.cases import Instruction
from skillgauge.replay.options import Context
from skillgauge.store.inputs import digest
from skillgauge.store.leads import UseResult
from skillgauge.suites.grading import Grading

T = TypeVar("T")


class Asked(NamedTuple):
    """An instruction as episodes are graded by it."""

    instruction: Instruction
    question: str


def asserted(instructions: Sequence[Instruction]) -> list[Asked]:
    """The instructions that cost nothing to grade.

    No judge confirms a drafted assertion here. One that asks too much fails on both sides of a
    change alike, and so gives no lead.
    """
    own = (each for each in instructions if each.file and each.assertions and not each.when)
    return [_asked(evolve(each, by_model=False, criterion="")) for each in own]


def in_prose(instructions: Sequence[Instruction]) -> list[Asked]:
    """The instructions that only a judge can grade in full."""
    return [
        _asked(each)
        for each in instructions
        if each.file
        and (each.when or not each.assertions or (each.criterion and not each.by_model))
    ]


def _asked(instruction: Instruction) -> Asked:
    return Asked(instruction, digest(repr(instruction.question))[:16])


class UseGrades:
    """One skill's results. A use is graded once, so they outlast the steps that are pruned."""

    def __init__(self, context: Context, skill: str) -> None:
        self._context, self._store, self._skill = context, context.store, skill
        self._results = context.store.leads.results(skill)

    def missing(self, use: SkillUse, every: Sequence[Asked]) -> list[Asked]:
        """The instructions by which this use can be graded, and has not been."""
        turns = own_work(use)
        if not all(turn.has_steps for turn in turns):
            return []
        stored = ((each, self._results.get((use.id, each.question))) for each in every)
        return [each for each, result in stored if result is None or result.turns != len(turns)]

    def assert_on(self, uses: Sequence[SkillUse], every: Sequence[Asked]) -> None:
        if wanted := [(use, own) for use in uses if (own := self.missing(use, every))]:
            context = self._context
            grading = Grading(context.kernel, self._skill, settings=context.plugin_settings)
            graded = (_at_once(self._graded(grading, use, own)) for use, own in wanted)
            self._keep([result for own in graded for result, _ in own])

    async def judge(self, grading: Grading, use: SkillUse, asked: Sequence[Asked]) -> None:
        """What is ungraded is not kept, since an outage or the budget may be why."""
        graded = await self._graded(grading, use, asked)
        self._keep([result for result, is_ungraded in graded if not is_ungraded])

    async def _graded(
        self, grading: Grading, use: SkillUse, asked: Sequence[Asked]
    ) -> list[tuple[UseResult, bool]]:
        turns = [turn.id for turn in own_work(use)]
        if (trace := trace_of(self._store, turns)) is None:
            return []
        prompt = self._store.summaries.prompts([use.id]).get(use.id, "")
        found = await grading.follows([each.instruction for each in asked], trace, prompt=prompt)
        met = {name: result.passed for name, result in found.items()}
        return [
            (UseResult(use.id, question, len(turns), own), each.id in met and own is None)
            for each, question in asked
            for own in [met.get(each.id)]
        ]

    def _keep(self, results: Sequence[UseResult]) -> None:
        self._results |= {(each.episode, each.question): each for each in results}
        if results and not self._store.is_read_only:
            self._store.leads.add_results(self._skill, results)

    def series(self, uses: Sequence[SkillUse], every: Sequence[Asked]) -> Iterator[Series]:
        for instruction, question in every:

            def is_missed(use: SkillUse, question: str = question) -> bool | None:
                result = self._results.get((use.id, question))
                return None if result is None or result.followed is None else not result.followed

            if samples := samples_of(uses, is_missed):
                yield Series("instruction", instruction.id, "fault", samples)


def _at_once(grading: Coroutine[Any, Any, T]) -> T:
    """Assertions wait for nothing, and `status` may be called from inside an event loop."""
    try:
        grading.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    grading.close()
    raise RuntimeError("The grader of assertions waited for something, with no judge or command.")
