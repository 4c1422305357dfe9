"""A plain question to a model, and the answers that the store has to it.

Each is one fresh request that holds its prompt and nothing else. It is stored as a trial is, so
an interrupted command resumes without paying twice.
"""

import json
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import TypeVar

from attrs import evolve, frozen

from skillgauge.kernel.cases import File
from skillgauge.kernel.errors import NoAnswerError, NoPicturesError, NotAskedError
from skillgauge.kernel.protocols import EarlierQuestion
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Request
from skillgauge.replay.played_services import SERVING
from skillgauge.replay.simulated_users import PLAYING
from skillgauge.store import Store
from skillgauge.store.inputs import digest
from skillgauge.store.trials import ArmKey

T = TypeVar("T")

JUDGING = "judge"


@frozen(kw_only=True)
class Question:
    """A single request to a model, for `session.questions.ask`."""

    asset: str
    purpose: str
    target: Target
    prompt: str
    system: str = ""
    """The system prompt, only for a runner that supports one."""
    pictures: tuple[File, ...] = ()
    earlier: EarlierQuestion | None = None
    max_tokens: int | None = None
    sample: int = 0
    """A sample number. The same prompt with another number gets its own answer."""
    reuse: bool = True
    filed_as: str = ""
    """If set, questions with this name share one answer, whatever their prompts."""
    within_trial: bool = False
    """Whether a running trial waits for this question, which must then not wait for that trial's
    slot."""

    @property
    def addressee(self) -> str:
        """The model's name for a message. A judge's fault must not read as the tested model's."""
        return f"the judge {self.target}" if self.purpose == JUDGING else str(self.target)

    @property
    def request(self) -> Request:
        return Request(
            prompt=self.prompt,
            system=self.system,
            pictures=self.pictures,
            max_tokens=self.max_tokens,
        )

    @property
    def key(self) -> ArmKey:
        return ArmKey(self.asset, "", self.target.runner, json.dumps({"asks": self.purpose}))

    @property
    def input(self) -> str:
        asked = [self.filed_as or self.prompt, self.max_tokens, *filter(None, [self.system])]
        asked += (sha256(picture.content).hexdigest() for picture in self.pictures)
        return f"{self.sample}:{digest(asked)}"

    def as_asked_earlier(self) -> "Question":
        return evolve(self, prompt=self.earlier.prompt, earlier=None) if self.earlier else self


def question_to_user(asset: str, model: Target, prompt: str) -> Question:
    """A question to the model that plays a case's user."""
    # Never reused: trials that shared their user's answers would not be independent.
    return Question(
        asset=asset, purpose=PLAYING, target=model, prompt=prompt, reuse=False, within_trial=True
    )


def question_to_service(asset: str, model: Target, prompt: str, name: str = "") -> Question:
    """A question to the model that plays a case's services."""
    return Question(
        asset=asset, purpose=SERVING, target=model, prompt=prompt, filed_as=name, within_trial=True
    )


def stored_answers(store: Store, question: Question, route: str, served: str) -> list[str]:
    """The answers that the model `served` gave to this question, oldest first."""
    if not question.reuse:
        return []
    trials = store.trials.of_input(question.key.via(route), served, question.input)
    answers = [trial.trace.output for trial in trials]
    if question.earlier and question.earlier.is_as_good:
        return [*stored_answers(store, question.as_asked_earlier(), route, served), *answers]
    return answers


def first_parsed(
    question: Question, answers: Sequence[str], parse: Callable[[str], T], *, is_cut: bool = False
) -> T:
    """The oldest usable answer, so that a rerun reads what the first run did.

    Raises `NotAskedError` if there is no answer, and `NoAnswerError` if all are malformed.
    """
    failure = None
    for answer in answers:
        try:
            return parse(answer)
        except ValueError as error:
            failure = error
    if failure is None:
        raise not_asked(question)
    cut = ", cut at its token limit" if is_cut else ""
    message = f"{question.addressee} gave a malformed answer{cut}: {failure}"
    raise NoAnswerError(message) from failure


def not_asked(question: Question) -> NotAskedError:
    return NotAskedError(f"{question.target} has not been asked yet")


def no_pictures(question: Question) -> NoPicturesError:
    return NoPicturesError(f"{question.target} is not known to take pictures")
