"""Asking questions of judges and generators. Each is budgeted and retried as a trial is."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import TypeVar

from skillgauge.kernel.errors import NoAnswerError, TrialError
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Trace
from skillgauge.replay.calls import Calls
from skillgauge.replay.connection import Connection
from skillgauge.replay.endings import TraceMasking
from skillgauge.replay.options import TrialEnded
from skillgauge.replay.plan import PlannedArm, estimate_usage, tokens_of
from skillgauge.replay.questions import (
    JUDGING,
    Question,
    first_parsed,
    no_pictures,
    not_asked,
    stored_answers,
)
from skillgauge.replay.stops import StoppedError, SubstitutedError
from skillgauge.replay.work_queue import WorkQueue
from skillgauge.store.trials import StoredTrial

T = TypeVar("T")


class Questions:
    def __init__(self, calls: Calls, queue: WorkQueue) -> None:
        self.asked = 0
        self.refusals: dict[str, str] = {}
        """Why a question was not allowed, by asset."""
        self._queue = queue
        self._calls = calls
        self._called: set[Target] = set()
        self._control_lock = asyncio.Lock()
        self._spoilt_controls: dict[Question, NoAnswerError] = {}

    def plan(self, example: Question, likely_calls: int, worst_calls: int) -> PlannedArm:
        """A row of the plan, for questions of about this size."""
        connection = self._calls.connection(example.target)  # It may be a baseline, and retire.
        usage = estimate_usage(example.request, connection.info.overhead_tokens)
        return PlannedArm(
            asset=example.asset,
            target=str(example.target),
            purpose=example.purpose,
            cases=0,
            stored=0,
            likely_calls=likely_calls,
            worst_calls=worst_calls,
            cost_per_call_usd=connection.estimate(example.request),
            tokens_per_call=tokens_of(usage),
        )

    async def ask(self, question: Question, parse: Callable[[str], T]) -> T:
        """The parsed answer. Raises `NoAnswerError`, also when `parse` raises `ValueError`.

        Until the session is driven, only the store answers.
        """
        # A judge and a simulated user are asked for a trial, in that trial's turn.
        is_for_trial = question.within_trial or question.purpose == JUDGING
        async with (
            self._queue.turn() if self._calls.has_begun and not is_for_trial else nullcontext()
        ):
            return await self._ask(question, parse)

    async def _ask(self, question: Question, parse: Callable[[str], T]) -> T:
        connection = self._connection(question.target)
        while True:
            with suppress(NoAnswerError):
                return first_parsed(question, self._stored(connection, question), parse)
            if question.within_trial or not await connection.waited_for_first_trial():
                break
        trace = await self._call(connection, question)
        # The call may only have confirmed an alias. An earlier answer then still stands.
        answers = self._stored(connection, question) or [trace.output]
        return first_parsed(question, answers, parse, is_cut=trace.truncated)

    async def ask_control(self, question: Question, parse: Callable[[str], T]) -> T:
        """Like `ask`, for a question that tests a judge. It is paid for only if the judge is."""
        async with self._control_lock:  # Many trials ask at once, and one answer serves all.
            if question in self._spoilt_controls:
                raise self._spoilt_controls[question]
            if question.target not in self._called:
                return await self._recall(question, parse)
            try:
                return await self.ask(question, parse)
            except NoAnswerError as error:
                self._spoilt_controls[question] = error
                raise

    async def _recall(self, question: Question, parse: Callable[[str], T]) -> T:
        connection = self._connection(question.target)
        with suppress(NoAnswerError):
            return first_parsed(question, self._stored(connection, question), parse)
        await connection.waited_for_first_trial()  # It may tell which model's answers count.
        return first_parsed(question, self._stored(connection, question), parse)

    def _connection(self, target: Target) -> Connection:
        connection = self._calls.connection(target)
        connection.require_live_model()
        return connection

    def _stored(self, connection: Connection, question: Question) -> list[str]:
        served = connection.served or (None if self._calls.has_begun else connection.last_served)
        if served is None:
            return []
        return stored_answers(self._calls.context.store, question, connection.route, served)

    async def _call(self, connection: Connection, question: Question) -> Trace:
        if question.pictures and not (
            connection.info.images and "pictures" in connection.info.supports
        ):
            raise no_pictures(question)
        if not self._calls.has_begun:
            raise not_asked(question)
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
            self.refusals[question.asset] = str(stop)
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
            raise NoAnswerError(f"{question.addressee} did not answer: {error}")
        return trace
