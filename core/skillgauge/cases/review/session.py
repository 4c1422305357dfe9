"""`review`: a person decides on drafts, instructions, shadow verdicts and episodes in turn."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple, get_args

from attrs import frozen

from skillgauge.cases.approval import approve
from skillgauge.cases.mining.drafting import CORRECTION, MINED, is_named
from skillgauge.cases.review.cards import (
    Action,
    Kind,
    ReviewCard,
    criterion_card,
    draft_card,
    episode_card,
    instruction_card,
    shadow_card,
    stored_draft_card,
)
from skillgauge.cases.review.criteria import GradingQueue, JudgedCriterion, judged_criteria, rule_on
from skillgauge.cases.review.drafts import settle_draft, waiting_drafts
from skillgauge.cases.review.instructions import (
    WaitingInstruction,
    settle_instruction,
    waiting_instructions,
)
from skillgauge.history.adoption import (
    ADVISORY,
    ShadowAdoption,
    shadow_adoption,
    standing_verdicts,
)
from skillgauge.history.transcripts import catch_up
from skillgauge.kernel import Block, Case, Grade, InputError, Report, Table, Text
from skillgauge.kernel.episodes import LOCAL, PROVENANCE
from skillgauge.replay.options import Context
from skillgauge.store.episodes import Selection
from skillgauge.study import Stored
from skillgauge.study.asset_paths import find_skills, installed_skills

KINDS: tuple[Kind, ...] = get_args(Kind)
_ON_REQUEST: tuple[Kind, ...] = ("grades", "graded")
"""Kinds shown only on request: there may be thousands."""
_LISTED, _WIDTH = 50, 300

Decide = Callable[[ReviewCard, int], Action | tuple[Action, str]]
"""A function that decides on a card. It also gets the number of cards left, including this one."""


class _ReviewDecision(NamedTuple):
    action: Action
    correction: str = ""


@frozen
class Reviewed:
    kind: Kind
    accepted: int
    rejected: int
    waiting: int


@frozen
class WaitingDraft:
    skill: str
    id: str
    text: str
    """A case's prompt, or an instruction's line and what it asks."""


@frozen
class ShadowedSkill:
    name: str
    fingerprint: str
    adoption: ShadowAdoption


@frozen(kw_only=True)
class ReviewReport(Report):
    command = "review"
    reviewed: tuple[Reviewed, ...]
    shadowed: tuple[ShadowedSkill, ...]
    drafts: tuple[WaitingDraft, ...] = ()
    """If nothing was decided, the drafts that wait, but none that came from the user's history."""

    def blocks(self) -> Iterator[Block]:
        rows = [
            (each.kind, *map("{:,}".format, numbers))
            for each in self.reviewed
            if any(numbers := (each.accepted, each.rejected, each.waiting))
        ]
        if not rows:
            yield Text("Nothing waits for review. `skillgauge check` drafts cases.")
        yield Table(("review", "accepted", "rejected", "waiting"), rows)
        listed = [(d.skill, d.id, shorten(d.text, _WIDTH)) for d in self.drafts[:_LISTED]]
        yield Table(("skill", "draft", "text"), listed)
        if rest := len(self.drafts[_LISTED:]):
            yield Text(f"And {rest:,} more. Name a skill to see only its drafts.", "muted")
        if any(each.waiting for each in self.reviewed):
            yield Text("To decide, run `skillgauge review` in a terminal, or `skillgauge view`.")
        if self.shadowed:
            adoption = [(skill.name, str(skill.adoption)) for skill in self.shadowed]
            yield Table(("in shadow", "adoption"), adoption)
            yield ADVISORY


class _Waiting(NamedTuple):
    kind: Kind
    card: Callable[[], ReviewCard | None]
    """A function that makes the card, or gives None if its subject was forgotten meanwhile."""
    settle: Callable[[_ReviewDecision], None]
    draft: WaitingDraft | None = None


def review(
    context: Context,
    paths: Sequence[Path],
    decide: Decide,
    *,
    only: Kind | None,
    environment: str,
) -> ReviewReport:
    if only not in (None, *KINDS):
        raise InputError(f"--only takes {', '.join(KINDS)}, not {only!r}.")
    desk = _Desk(context, paths, environment)
    warnings = catch_up(context).warnings if environment == LOCAL else ()
    piles: dict[Kind, Callable[[], Iterator[_Waiting]]] = {
        "drafts": desk.drafts,
        "instructions": desk.instructions,
        "shadows": desk.shadows,
        "episodes": desk.episodes,
        "grades": desk.grades,
        "graded": desk.graded,
    }
    asked = [only] if only else [kind for kind in KINDS if kind not in _ON_REQUEST]
    # Drafts and shadow runs come from transcripts alone.
    kinds = [k for k in asked if (environment == LOCAL or k == "episodes")]
    queue = [waiting for kind, pile in piles.items() if kind in kinds for waiting in pile()]
    done = _go_through(queue, decide)
    totals = Counter(waiting.kind for waiting in queue)
    return ReviewReport(
        reviewed=tuple(
            Reviewed(k, done[k, True], done[k, False], totals[k] - done[k, True] - done[k, False])
            for k in kinds
        ),
        shadowed=tuple(
            ShadowedSkill(name, version, shadow_adoption(context.store, name, version))
            for name, version in desk.shadowed()
            if "shadows" in kinds
        ),
        drafts=() if done else tuple(each.draft for each in queue if each.draft),
        warnings=warnings,
    )


def _go_through(queue: Sequence[_Waiting], decide: Decide) -> Counter[tuple[Kind, bool]]:
    """A decision is stored when the next is made or the review ends, so that it can be undone."""
    done: Counter[tuple[Kind, bool]] = Counter()
    pending: list[tuple[int, _ReviewDecision]] = []

    def settle() -> None:
        while pending:
            place, decision = pending.pop()
            if decision.action != "skip":
                queue[place].settle(decision)
                done[queue[place].kind, decision.action != "no"] += 1

    at = 0
    try:
        while at < len(queue):
            card = queue[at].card()
            said = decide(card, len(queue) - at) if card else "skip"
            decision = _ReviewDecision(*said) if isinstance(said, tuple) else _ReviewDecision(said)
            if decision.action == "quit":
                break
            if decision.action == "undo":
                at = pending.pop()[0] if pending else at
                continue
            if card and decision.action not in ("skip", *card.choices):
                raise InputError(
                    f"{decision.action!r} is no choice for {card.id}. "
                    "Choose one that its card lists."
                )
            settle()
            pending.append((at, decision))
            at += 1
    finally:
        settle()
    return done


def _listed(skill: str, case: Case) -> WaitingDraft | None:
    is_private = PROVENANCE in case.extra or MINED in case.extra
    return None if is_private else WaitingDraft(skill, case.id, case.prompt)


class _Desk:
    """The items that wait for review, for the skills under `paths` or else for all."""

    def __init__(self, context: Context, paths: Sequence[Path], environment: str) -> None:
        self._kernel = context.kernel
        self._suites = context.suites
        self._store, self._stored = context.store, Stored(context)
        self._grades = context.store.grades
        self._verdicts = context.store.shadows
        self._skills = find_skills(context, paths)
        self._environment = environment
        self._with_files = self._skills or list(installed_skills(context))

    def drafts(self) -> Iterator[_Waiting]:
        for name, case in waiting_drafts(self._stored):
            if self._is_meant(name):
                card = partial(stored_draft_card, self._stored, name, case)
                settle = partial(self._settle_stored, name, case)
                yield _Waiting("drafts", card, settle, _listed(name, case))
        for skill in self._with_files:
            folder = skill.location.folder
            found = self._suites.of(folder, skill.name)
            if found.errors and not self._skills:
                continue  # A broken suite is an error only if the user named its skill.
            for case in found.whole():
                if case.draft:
                    card = partial(draft_card, skill.name, case, None, stored=False)
                    settle = partial(self._settle_written, folder, case)
                    yield _Waiting("drafts", card, settle, _listed(skill.name, case))

    def instructions(self) -> Iterator[_Waiting]:
        folders = [skill.location.folder for skill in self._skills]
        for each in waiting_instructions(self._store, folders):
            card = partial(instruction_card, each)
            own = each.placed
            draft = WaitingDraft(each.skill.name, own.id, f"{own.label} {own.criterion or ''}")
            yield _Waiting("instructions", card, partial(self._settle_instruction, each), draft)

    def grades(self) -> Iterator[_Waiting]:
        """The judges' verdicts that no person has graded."""
        for each in GradingQueue().waiting(self._stored).every:
            if self._is_meant(each.skill):
                card = partial(criterion_card, self._stored, each)
                yield _Waiting("grades", card, partial(self._settle_criterion, each))

    def graded(self) -> Iterator[_Waiting]:
        grades = self._store.rulings.all()
        names = dict.fromkeys(place.name for place, _ in self._store.facts.latest_places())
        for name in filter(self._is_meant, names):
            for each in judged_criteria(self._stored, name):
                if each.check in grades.get(each.trial, ()):
                    card = partial(criterion_card, self._stored, each)
                    yield _Waiting("graded", card, partial(self._take_back, each))

    def shadowed(self) -> Iterator[tuple[str, str]]:
        """Each skill with a shadow run, in the version that is named, or else the last tried."""
        named = {skill.fingerprint for skill in self._skills}
        for name in filter(self._is_meant, self._verdicts.subjects()):
            last = max(self._verdicts.of_subject(name), key=lambda v: (v.version in named, v.id))
            episode = self._store.episodes.get(last.episode)
            if episode and episode.environment == LOCAL:
                yield name, last.version

    def shadows(self) -> Iterator[_Waiting]:
        for name, version in self.shadowed():
            verdicts = standing_verdicts(self._store, name, version)
            for verdict in sorted(verdicts, key=lambda verdict: not verdict.eligible):
                episode = self._store.episodes.get(verdict.episode)
                if episode and not self._grades.latest(episode.id, verdict.id):
                    card = partial(shadow_card, episode, verdict)
                    yield _Waiting("shadows", card, partial(self._grade, episode.id, verdict.id))

    def episodes(self) -> Iterator[_Waiting]:
        """The episodes to review, newest first. From a transcript, only those that used a skill."""
        selection = Selection(environment=self._environment)
        takes_all = self._environment != LOCAL and not self._skills
        for each in self._store.episodes.select(selection, newest_first=True):
            is_meant = takes_all or any(self._is_meant(use.asset) for use in each.uses)
            if is_meant and not self._grades.latest(each.id):
                card = partial(self._episode_card, each.id)
                yield _Waiting("episodes", card, partial(self._grade, each.id, None))

    def _is_meant(self, asset: str) -> bool:
        return not self._skills or any(is_named(asset, skill.name) for skill in self._skills)

    def _episode_card(self, episode_id: str) -> ReviewCard | None:
        episode = self._store.episodes.get(episode_id)
        verdicts = self._verdicts.of_episode(episode_id)
        return episode_card(episode, verdicts[-1] if verdicts else None) if episode else None

    def _settle_stored(self, name: str, case: Case, decision: _ReviewDecision) -> None:
        text = decision.correction if decision.action == "edit" else ""
        settle_draft(self._stored, name, case, decision.action, text)

    def _settle_instruction(self, waiting: WaitingInstruction, decision: _ReviewDecision) -> None:
        settle_instruction(self._stored, waiting, *decision)

    def _settle_criterion(self, judged: JudgedCriterion, decision: _ReviewDecision) -> None:
        met = judged.met == (decision.action == "yes")
        rule_on(self._stored, [judged], met, decision.correction)

    def _take_back(self, judged: JudgedCriterion, decision: _ReviewDecision) -> None:
        rule_on(self._stored, [judged], None)

    def _settle_written(self, folder: Path, case: Case, decision: _ReviewDecision) -> None:
        approve(self._kernel, self._store, folder, [case.id])

    def _grade(self, episode: str, shadow: int | None, decision: _ReviewDecision) -> None:
        store = self._store
        with store.episodes.transaction():
            last = self._grades.latest(episode, shadow)
            grade = Grade(
                episode=episode,
                shadow=shadow,
                revision=last.revision + 1 if last else 1,
                graded_at=time.time(),
                accepted=decision.action == "yes",
                payload={CORRECTION: decision.correction} if decision.correction else {},
            )
            if store.episodes.get(episode):
                self._grades.add(grade)
