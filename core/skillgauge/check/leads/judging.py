"""A judge grades a sample of one skill's episodes against its prose instructions."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, zip_longest
from statistics import fmean
from typing import NamedTuple, TypeVar

from skillgauge.findings.leads import newest_changes
from skillgauge.history.signals import finished, first_of_each_conversation, own_work, samples_of
from skillgauge.history.skill_uses import SkillUse
from skillgauge.history.traces import trace_of
from skillgauge.kernel import Instruction
from skillgauge.replay.checks import CommandChecks
from skillgauge.replay.grading import Gradings
from skillgauge.replay.questions import JUDGING
from skillgauge.stats.shifts import FEWEST, NEAR
from skillgauge.study import PlannedArm, Question, Session
from skillgauge.study.concurrent_questions import together
from skillgauge.study.episode_grading import UseGrades, in_prose
from skillgauge.study.real_use import SkillHistory

T = TypeVar("T")

_FIRST = 8
"""The conversations that are graded on each side of a change. More follow if they look worse."""
_LOOKS_WORSE = 0.25
_CONTROL_QUESTIONS = 2


class _Sides(NamedTuple):
    """The conversations before and after a change, newest first."""

    before: Sequence[SkillUse]
    after: Sequence[SkillUse]

    def newest(self, number: int) -> list[SkillUse]:
        """From each side in turn, so that a budget cuts both alike."""
        pairs = zip_longest(self.before[:number], self.after[:number])
        return list(filter(None, chain.from_iterable(pairs)))


class EpisodeJudging:
    def __init__(self, session: Session, name: str, history: SkillHistory) -> None:
        self._session, self._name = session, name
        self._grades = UseGrades(session.context, name)
        self._changes = [each for uses in history.uses.values() for each in _sides(uses)]

    def wanted(self, instructions: Sequence[Instruction], depth: int = 0) -> list[SkillUse]:
        """The uses that are to be graded next. `depth` overrides how many a side has."""
        asked = in_prose(instructions)

        def looks_worse(sides: _Sides) -> bool:
            for each in asked:
                own = [list(self._grades.series(side, [each])) for side in sides]
                rates = [fmean(s.value for s in series.samples) for side in own for series in side]
                if rates[1:] and rates[1] - rates[0] >= _LOOKS_WORSE:
                    return True
            return False

        every = {
            use.id: use
            for sides in self._changes
            for use in sides.newest(depth or (NEAR if looks_worse(sides) else _FIRST))
        }
        return [use for use in every.values() if self._grades.missing(use, asked)]

    def plan(self, instructions: Sequence[Instruction]) -> list[PlannedArm]:
        session = self._session
        if not (likely := self.wanted(instructions)):
            return []
        worst = len(self.wanted(instructions, NEAR)) + _CONTROL_QUESTIONS
        trace = trace_of(session.context.store, [turn.id for turn in own_work(likely[0])])
        steps = (f"{m.text}{m.tool_calls}" for m in (trace and trace.messages) or ())
        text = "".join((*steps, *(each.requirement for each in instructions)))
        rows = []
        for judge in session.judges:
            question = Question(asset=self._name, purpose=JUDGING, target=judge, prompt=text)
            session.quote(question, ())
            rows.append(session.questions.plan(question, len(likely), worst))
        return rows

    async def judge(self, instructions: Sequence[Instruction]) -> None:
        session, context, asked = self._session, self._session.context, in_prose(instructions)
        checks = CommandChecks(context.store)
        tried: set[str] = set()

        async def grade(use: SkillUse) -> None:
            answers = _QuotingAnswers(session, _episodes_in(session, use))
            grading = Gradings(context, session.judges, answers, checks).of(self._name)
            await self._grades.judge(grading, use, self._grades.missing(use, asked))

        while self._name not in session.questions.refusals:
            if not (uses := [use for use in self.wanted(instructions) if use.id not in tried]):
                break
            tried.update(use.id for use in uses)
            await together(map(grade, uses))
        if left := self.wanted(instructions):
            why = session.questions.refusals.get(self._name) or "the judge gave no ruling"
            session.warn(f"{self._name}: {len(left)} of its conversations lack a grade: {why}.")


class _QuotingAnswers(NamedTuple):
    """A judge's answer then needs consent, is in no export, and is forgotten with its episode."""

    session: Session
    episodes: Sequence[str]

    async def ask(self, question: Question, parse: Callable[[str], T]) -> T:
        self.session.quote(question, self.episodes)
        return await self.session.questions.ask(question, parse)

    async def ask_control(self, question: Question, parse: Callable[[str], T]) -> T:
        return await self.session.questions.ask_control(question, parse)


def _episodes_in(session: Session, use: SkillUse) -> list[str]:
    episodes = session.context.store.episodes
    own = filter(None, (episodes.get(turn.id) for turn in own_work(use)))
    return [each.id for episode in own for each in (episode, *episodes.delegated_by(episode))]


def _sides(uses: Sequence[SkillUse]) -> Iterator[_Sides]:
    done = {use.id: use for use in first_of_each_conversation(finished(uses)) if use.has_steps}
    for order, number in newest_changes(samples_of(done.values(), lambda _: 0)):
        own, place = [done[each.episode] for each in order.samples], order.places[number]
        if FEWEST <= place <= len(own) - FEWEST:
            yield _Sides(own[:place][::-1], own[place:][::-1])
