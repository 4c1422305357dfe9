"""Asking one model about one skill, inside its context window."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from attrs import frozen

from skillgauge.kernel import Case, InputError, NoAnswerError, Target
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.replay.plan import PlannedArm
from skillgauge.replay.questions import Question
from skillgauge.replay.session import Session
from skillgauge.study.prompts import size_of

T = TypeVar("T")

CONTEXT_PERCENT = 70
ASSUMED_CONTEXT_TOKENS = 32_000
BYTES_PER_TOKEN = 3
"""A cautious estimate: English takes about four bytes a token, and Chinese three."""
_ANSWER_TOKENS = 4096


@frozen
class Channel:
    session: Session
    target: Target
    skill: str
    purpose: str
    _cases: Sequence[Case] = ()
    """The cases whose prompts may be quoted. Any that were mined from history need consent."""
    _assumed_tokens: int = ASSUMED_CONTEXT_TOKENS
    """The size of a context that is not known."""

    @property
    def tokens(self) -> int:
        """The share of the context that one question and its answer may take."""
        context = self.session.connection(self.target).info.context_tokens
        return (context or self._assumed_tokens) * CONTEXT_PERCENT // 100

    @property
    def answer_tokens(self) -> int:
        return min(_ANSWER_TOKENS, self.tokens // 4)

    def room(self, prompt: str, answer_tokens: int) -> int:
        """The bytes that could still be added to the prompt."""
        return (self.tokens - answer_tokens) * BYTES_PER_TOKEN - size_of(prompt)

    def question(self, prompt: str, answer_tokens: int) -> Question:
        return Question(
            asset=self.skill,
            purpose=self.purpose,
            target=self.target,
            prompt=prompt,
            max_tokens=answer_tokens,
            reuse=not self.session.options.fresh,
        )

    def plan(self, example: Question, likely: int, worst: int) -> PlannedArm:
        if self._mined:
            self.session.quote(example, ())
        return self.session.questions.plan(example, likely, worst)

    async def ask(self, question: Question, parse: Callable[[str], T]) -> T:
        for case in self._mined:
            self.session.quote(question, case.extra[PROVENANCE])
        return await self.session.questions.ask(question, parse)

    @property
    def _mined(self) -> list[Case]:
        return [case for case in self._cases if PROVENANCE in case.extra]


class NoRoomError(InputError, NoAnswerError):
    """A question does not fit the context.

    While planning, that is bad input. Later, it costs only the one answer.
    """
