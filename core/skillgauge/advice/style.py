"""A judge's opinion of how well a skill's style suits the user. It only ever breaks ties."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean

from attrs import frozen

from skillgauge.files.answers import json_in_answer
from skillgauge.files.masking import Masker
from skillgauge.files.quoting import quoted
from skillgauge.files.text import read_text
from skillgauge.history.reactions import reaction
from skillgauge.kernel import NoAnswerError, Snapshot
from skillgauge.kernel.episodes import LOCAL
from skillgauge.replay.options import Context
from skillgauge.store.episodes import Selection
from skillgauge.study import PlannedArm, Question, Session

PROFILE = "USER.md"

_ANSWERS = 5
_ANSWER_CHARACTERS = 1_500
_DOCUMENT_CHARACTERS = 8_000
_ASPECTS = ("format", "language", "verbosity")
_INSTRUCTIONS = """\
Would the answers that a skill leads an assistant to give suit this user's style?

{materials}

Compare what the skill prescribes with the user's profile and the answers that they adopted. Ignore
subject and quality. Score each aspect from 0 (clashes) through 2 (no telling) to 4 (matches), and
reply with one JSON object and nothing else:

{{"reason": "one sentence", "format": 2, "language": 2, "verbosity": 2}}"""


@frozen(kw_only=True)
class StyleMatch:
    score: float | None
    """The score, from 0 to 1. None if no judge answered."""
    reason: str
    adopted_answers: int
    profile: str | None


@frozen
class Taste:
    answers: dict[str, str]
    """The answers, by episode."""
    profile: Path | None
    profile_text: str


def read_taste(context: Context, host_folders: Sequence[Path]) -> Taste | None:
    store = context.store
    recent = store.episodes.select(Selection(environment=LOCAL), newest_first=True)
    adopted = (
        e for e in recent if e.output and reaction(e, store.grades.latest(e.id)) == "adopted"
    )
    answers = {each.id: each.output[:_ANSWER_CHARACTERS] for each in islice(adopted, _ANSWERS)}
    places = (folder / PROFILE for folder in (context.machine.cwd, store.home, *host_folders))
    profile = next(filter(os.path.isfile, places), None)
    mask = Masker(context.machine.environ).history
    text = mask(read_text(profile))[:_DOCUMENT_CHARACTERS].strip() if profile else ""
    return Taste(answers, profile if text else None, text) if answers or text else None


class Styling:
    def __init__(self, session: Session, skill: Snapshot, taste: Taste) -> None:
        self._session = session
        self._taste = taste
        prompt = _prompt(skill, taste)
        self._questions = [
            Question(asset=skill.name, purpose="style", target=judge, prompt=prompt)
            for judge in session.judges
        ]
        for question in self._questions:
            session.quote(question, taste.answers)

    async def plan(self) -> list[PlannedArm]:
        return [self._session.questions.plan(question, 1, 1) for question in self._questions]

    async def measure(self) -> StyleMatch:
        opinions: list[tuple[float, str]] = []
        for question in self._questions:
            try:
                opinions.append(await self._session.questions.ask(question, _parse))
            except NoAnswerError as error:
                self._session.warn(f"{question.asset}: no style match: {error}.")
        return StyleMatch(
            score=fmean(score for score, _ in opinions) if opinions else None,
            reason=opinions[0][1] if opinions else "no judge answered",
            adopted_answers=len(self._taste.answers),
            profile=str(self._taste.profile) if self._taste.profile else None,
        )


def _prompt(skill: Snapshot, taste: Taste) -> str:
    materials = [("skill", skill.body[:_DOCUMENT_CHARACTERS]), ("profile", taste.profile_text)]
    materials += [("adopted_answer", answer) for answer in taste.answers.values()]
    return _INSTRUCTIONS.format(materials=quoted((tag, text) for tag, text in materials if text))


def _parse(answer: str) -> tuple[float, str]:
    fields = json_in_answer(answer)
    for aspect in _ASPECTS:
        if type(fields.get(aspect)) is not int or not 0 <= fields[aspect] <= 4:
            raise ValueError(f"`{aspect}` is not a whole number from 0 to 4")
    return fmean(fields[aspect] for aspect in _ASPECTS) / 4, str(fields.get("reason", ""))[:300]
