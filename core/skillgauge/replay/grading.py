"""The grading of stored trials, with or without a session that can pay for what is missing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Protocol, TypeVar

from skillgauge.kernel.cases import File
from skillgauge.kernel.errors import NoAnswerError
from skillgauge.kernel.protocols import EarlierQuestion, Judge
from skillgauge.kernel.targets import Target
from skillgauge.replay.checks import CommandChecks
from skillgauge.replay.options import Context
from skillgauge.replay.questions import (
    JUDGING,
    Question,
    first_parsed,
    no_pictures,
    not_asked,
    stored_answers,
)
from skillgauge.replay.targets import resolve
from skillgauge.store import Store
from skillgauge.suites.grading import Grading
from skillgauge.suites.masked_grades import MaskedGrades

T = TypeVar("T")


class Answers(Protocol):
    """Where the judges' answers come from."""

    async def ask(self, question: Question, parse: Callable[[str], T]) -> T: ...

    async def ask_control(self, question: Question, parse: Callable[[str], T]) -> T: ...


class StoredAnswers:
    """The answers of the model that each judge last was. The judge's plugin may be gone."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._last_used: dict[Target, tuple[str, str | None]] = {}

    async def ask(self, question: Question, parse: Callable[[str], T]) -> T:
        for asked in dict.fromkeys((question, question.as_asked_earlier())):
            with suppress(NoAnswerError):  # A malformed answer would be asked for again.
                return first_parsed(asked, self._answers(asked), parse)
        # Whether the judge takes pictures is not known here. It may have been asked without them.
        raise no_pictures(question) if question.pictures else not_asked(question)

    async def ask_control(self, question: Question, parse: Callable[[str], T]) -> T:
        return first_parsed(question, self._answers(question), parse)

    def _answers(self, question: Question) -> list[str]:
        store, judge = self._store, question.target
        if judge not in self._last_used:
            self._last_used[judge] = store.routes.last_used(judge), store.trials.last_served(judge)
        route, served = self._last_used[judge]
        return stored_answers(store, question, route, served) if served else []


class Gradings:
    """Makes each asset's `Grading`, from one panel of judges."""

    def __init__(
        self, context: Context, judges: Sequence[Target], answers: Answers, checks: CommandChecks
    ) -> None:
        self._context = context
        self._judges = judges
        self._answers = answers
        self._checks = checks

    def of(self, asset: str, *, choice_only: bool = False, name: str | None = None) -> Grading:
        """`name` is that of the version that is graded, if an edit has changed it."""
        context = self._context
        return Grading(
            context.kernel,
            name or asset,
            partial(self._panel, asset) if self._judges else None,
            choice_only=choice_only,
            run_command=self._checks.check,
            settings=context.plugin_settings,
            people=context.store.rulings.of_trial,
            masked_grades=MaskedGrades(context.store.checks),
        )

    def _panel(self, asset: str, trial: int | None) -> list[Judge]:
        if trial is None:
            return [partial(self._judge, judge, "", None) for judge in self._judges]
        return [partial(self._judge, judge, asset, trial) for judge in self._judges]

    async def _judge(
        self,
        judge: Target,
        asset: str,
        trial: int | None,
        prompt: str,
        parse: Callable[[str], T],
        *,
        pictures: Sequence[File] = (),
        earlier: EarlierQuestion | None = None,
    ) -> T:
        # Each trial is judged afresh even if its text is another's. Shared, one slip of the judge
        # would count as many independent failures.
        question = Question(
            asset=asset,
            purpose=JUDGING,
            target=judge,
            prompt=prompt,
            pictures=tuple(pictures),
            earlier=earlier,
            sample=trial or 0,
        )
        ask = self._answers.ask_control if trial is None else self._answers.ask
        return await ask(question, parse)


def stored_grading(
    context: Context, asset: str, choice_only: bool = False, judges: Sequence[str] | None = None
) -> Grading:
    """A grading from the store alone. It asks no judge, runs no command and writes nothing.

    By default, it has the stored answers of the judges that were last used.
    """
    store = context.store
    if judges is None:
        used = (study.how.judges for study in store.studies.of_asset(asset))
        judges = next(filter(None, used), ())
    panel = tuple(dict.fromkeys(resolve(context.settings, judge) for judge in judges))
    gradings = Gradings(context, panel, StoredAnswers(store), CommandChecks(store))
    return gradings.of(asset, choice_only=choice_only)
