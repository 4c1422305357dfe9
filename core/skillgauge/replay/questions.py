"""Plain questions to a model, for judges and generators.

Each is one fresh request that holds its prompt and nothing else. It is budgeted, retried and
stored as a trial is, so an interrupted command resumes without paying twice.
"""

import asyncio
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from attrs import evolve, frozen

from skillgauge.kernel.errors import NoAnswerError, NotAskedError, TrialError
from skillgauge.kernel.protocols import Judge
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Request, Trace
from skillgauge.replay.arms import digest
from skillgauge.replay.calls import Calls, StoppedError, SubstitutedError
from skillgauge.replay.connection import Connection
from skillgauge.replay.endings import TraceMasking
from skillgauge.replay.options import TrialEnded
from skillgauge.replay.plan import PlannedArm
from skillgauge.store.trials import ArmKey, StoredTrial
from skillgauge.suites.grading import Panel

T = TypeVar("T")

JUDGING = "judge"


@frozen(kw_only=True)
class Question:
    asset: str
    purpose: str
    target: Target
    prompt: str
    system: str = ""
    """The system prompt, only for a runner that supports one."""
    max_tokens: int | None = None
    sample: int = 0
    """A sample number. The same prompt with another number gets its own answer."""
    reuse: bool = True
    stored_only: bool = False
    within_trial: bool = False
    """Whether a running trial waits for this question, which must then not wait for that trial's
    slot."""

    @property
    def request(self) -> Request:
        return Request(prompt=self.prompt, system=self.system, max_tokens=self.max_tokens)

    @property
    def key(self) -> ArmKey:
        return ArmKey(self.asset, "", self.target.runner, json.dumps({"asks": self.purpose}))

    @property
    def input(self) -> str:
        asked = [self.prompt, self.max_tokens, *filter(None, [self.system])]
        return f"{self.sample}:{digest(asked)}"


class Questions:
    def __init__(self, calls: Calls) -> None:
        self.asked = 0
        self._calls = calls
        self._called: set[Target] = set()
        self._control_lock = asyncio.Lock()
        self._spoilt_controls: dict[Question, NoAnswerError] = {}

    def plan(self, example: Question, likely_calls: int, worst_calls: int) -> PlannedArm:
        """A row of the plan, for questions of about this size."""
        return PlannedArm(
            asset=example.asset,
            target=str(example.target),
            purpose=example.purpose,
            cases=0,
            stored=0,
            likely_calls=likely_calls,
            worst_calls=worst_calls,
            cost_per_call_usd=self._connection(example.target).estimate(example.request),
        )

    async def ask(self, question: Question, parse: Callable[[str], T]) -> T:
        """The parsed answer. Raises `NoAnswerError`, also when `parse` raises `ValueError`.

        Until the session is driven, only the store answers.
        """
        connection = self._connection(question.target)
        while True:
            with suppress(ValueError):
                return _first_parsed(self._stored(connection, question), parse)
            if question.within_trial or not await connection.waited_for_first_trial():
                break
        if not (question.stored_only and self._stored(connection, question)):
            trace = await self._call(connection, question)
        else:
            trace = Trace(output="", model="")  # What is stored is malformed, and that is said.
        try:
            # The call may only have confirmed an alias. An earlier answer then still stands.
            return _first_parsed(self._stored(connection, question) or [trace.output], parse)
        except ValueError as error:
            cut = ", cut at its token limit" if trace.truncated else ""
            reason = f"{question.target} gave a malformed answer{cut}: {error}"
            raise NoAnswerError(reason) from error

    def panel(self, asset: str, judges: Sequence[Target]) -> Panel | None:
        def judge(target: Target, trial: int) -> Judge:
            # Each trial is judged afresh even if its text is another's. Shared, one slip of the
            # judge would count as many independent failures.
            async def ask(prompt: str, parse: Callable[[str], T]) -> T:
                question = Question(
                    asset=asset, purpose=JUDGING, target=target, prompt=prompt, sample=trial
                )
                return await self.ask(question, parse)

            return ask

        def members(trial: int | None) -> list[Judge]:
            if trial is None:
                return [partial(self._control, target) for target in judges]
            return [judge(target, trial) for target in judges]

        return members if judges else None

    async def _control(self, target: Target, prompt: str, parse: Callable[[str], T]) -> T:
        question = Question(asset="", purpose=JUDGING, target=target, prompt=prompt)
        async with self._control_lock:  # Many trials ask at once, and one answer serves all.
            if question in self._spoilt_controls:
                raise self._spoilt_controls[question]
            if target not in self._called:
                return await self.ask(evolve(question, stored_only=True), parse)
            try:
                return await self.ask(question, parse)
            except NoAnswerError as error:
                self._spoilt_controls[question] = error
                raise

    def _connection(self, target: Target) -> Connection:
        connection = self._calls.connection(target)
        connection.may_retire = False
        return connection

    def _stored(self, connection: Connection, question: Question) -> list[str]:
        served = connection.served or (None if self._calls.has_begun else connection.last_served)
        if served is None or not question.reuse:
            return []
        trials = self._calls.context.store.trials.of_input(
            question.key.via(connection.route), served, question.input
        )
        return [trial.trace.output for trial in trials]

    async def _call(self, connection: Connection, question: Question) -> Trace:
        if question.stored_only or not self._calls.has_begun:
            raise NotAskedError(f"{question.target} has not been asked yet")
        # A trial that waits for an answer has shown it text that was not masked yet.
        masking = TraceMasking(self._calls.masker)
        try:
            ending = await self._calls.pay(
                connection,
                question.key.via(connection.route),
                question.input,
                question.request,
                connection.estimate(question.request),
                needs_slot=not question.within_trial,
                mask=masking if question.within_trial else None,
            )
        except SubstitutedError as substitution:
            ending = TrialError(str(substitution))
        except StoppedError as stop:
            raise NoAnswerError(str(stop)) from None
        self.asked += 1
        self._called.add(question.target)
        trace = (masking.original or ending.trace) if isinstance(ending, StoredTrial) else None
        error = None if trace else str(ending)
        self._calls.context.emit(
            TrialEnded(
                asset=question.asset,
                case=None,
                target=str(question.target),
                passed=None,
                error=error,
                calls=self._calls.budget.calls,
            )
        )
        if trace is None:
            raise NoAnswerError(f"{question.target} did not answer: {error}")
        return trace


def _first_parsed(answers: Sequence[str], parse: Callable[[str], T]) -> T:
    """The oldest usable answer, so that a rerun reads what the first run did."""
    failure = ValueError("there is none")
    for answer in answers:
        try:
            return parse(answer)
        except ValueError as error:
            failure = error
    raise failure
