"""A few cases for a skill that has none: from history, then from the skill, each one tried."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import NamedTuple

from attrs import evolve

from skillgauge.cases.drafts import new_drafts
from skillgauge.cases.mining.drafting import MINED
from skillgauge.cases.mining.mine import DISMISSED, mine
from skillgauge.check.report import DroppedDraft
from skillgauge.check.tryouts import PASSES_IN_A_ROW, Tryout
from skillgauge.discovery.lineage import stored_cases
from skillgauge.kernel import Case, NoAnswerError, Target
from skillgauge.kernel.cases import DRAFTED_FOR, TRIED
from skillgauge.repair.drafting import Abilities, Drafter
from skillgauge.repair.skill_text import definition_of
from skillgauge.repair.verifier import Verifier
from skillgauge.study import PlannedArm, Question, Session, Subject, with_cases
from skillgauge.study.model_questions import Channel

KEPT, NEGATIVES = 3, 2
_PROPOSED, _FROM_HISTORY = 6, 3
MOST_DRAFTS = _PROPOSED + _FROM_HISTORY


class Drafted(NamedTuple):
    kept: list[Case]
    dropped: list[DroppedDraft]


class Drafting:
    def __init__(
        self, tryout: Tryout, generator: Target, targets: Sequence[Target], *, from_history: bool
    ) -> None:
        session, subject = self._session, self._subject = tryout.session, tryout.subject
        self._tryout, self._targets, self._from_history = tryout, targets, from_history
        infos = [session.connection(target).info for target in targets]
        abilities = Abilities(
            shell=session.options.sandbox,
            turns=all("turns" in info.supports for info in infos),
            tools=all(info.tools != () for info in infos),
        )
        self._dropped: list[DroppedDraft] = []
        verifier = Verifier(Channel(session, generator, subject.name, "verifier"))
        self._drafter = Drafter(verifier, definition_of(subject), abilities, self._drop)
        self._near_misses: list[Case] = []

    def plan(self) -> list[PlannedArm]:
        session, target = self._session, self._tryout.target
        if self._from_history:
            session.quote(_example(self._subject, target, ""), ())
        likely, worst = KEPT * (PASSES_IN_A_ROW + 1), MOST_DRAFTS * PASSES_IN_A_ROW + 2 * KEPT
        return [
            self._drafter.plan(1 + KEPT, 1 + _PROPOSED),
            estimate(session, self._subject, target, "trying drafts", likely, worst),
            *judging(session, self._subject, likely + KEPT, worst + MOST_DRAFTS),
        ]

    async def draft(self) -> Drafted:
        """Draft cases, and store them only once all are settled, so a rerun finishes the same
        search."""
        session, subject = self._session, self._subject
        kept: list[Case] = []
        async with aclosing(self._drafts()) as drafts:
            async for draft in drafts:
                [ready] = with_cases(session, subject, [draft], self._targets).suite
                if fault := await self._tryout.fault_of(ready):
                    self._drop(draft.id, fault)
                elif len(kept := [*kept, draft]) == KEPT:
                    break
        unaided = await self._tryout.pass_without_skill(kept)
        has_negatives = any(not case.should_trigger for case in subject.suite)
        negatives = self._near_misses[:NEGATIVES] if kept and not has_negatives else []
        marks = {"on": str(self._tryout.target), DRAFTED_FOR: subject.snapshot.fingerprint}
        cases = [
            evolve(c, extra={**c.extra, TRIED: marks | {"passes_without_skill": c.id in unaided}})
            for c in (*kept, *negatives)
        ]
        session.context.store.cases.merge(subject.name, cases)
        return Drafted(cases, self._dropped)

    async def _drafts(self) -> AsyncGenerator[Case, None]:
        session, subject, store = self._session, self._subject, self._session.context.store
        if self._from_history:
            mine(session.context, [subject.path], host=None, limit=_FROM_HISTORY)
            mined = [c for c in store.cases.of_asset(subject.name) if c.draft and MINED in c.extra]
            self._near_misses += (evolve(c, draft=False) for c in mined if not c.should_trigger)
            for case in [c for c in mined if c.rubric or c.assertions][:_FROM_HISTORY]:
                yield evolve(case, draft=False)
        dismissed = store.cases.of_asset(DISMISSED + subject.name)
        known = [case.prompt for case in dismissed if MINED not in case.extra]
        tasks, near_misses = await self._drafter.propose(known, _PROPOSED)
        own = stored_cases(store, subject.identity)
        # A namesake's cases share nothing with these, but their ids are taken.
        others = (Case(id=each.id, prompt="") for each in store.cases.of_asset(subject.name))
        taken = [*subject.suite, *own, *others]
        named = [evolve(case, draft=False) for case in new_drafts([*tasks, *near_misses], taken)]
        self._near_misses += (case for case in named if not case.should_trigger)
        for task in (case for case in named if case.should_trigger):
            try:
                whole = await self._drafter.add_checks(task)
            except NoAnswerError as error:
                if not isinstance(error.__cause__, ValueError):  # An outage is no fault of a draft.
                    raise
                self._drop(task.id, str(error))
            else:
                if whole:
                    yield whole

    def _drop(self, name: str, reason: str) -> None:
        self._dropped.append(DroppedDraft(name, reason))


def estimate(
    session: Session, subject: Subject, target: Target, purpose: str, likely: int, worst: int
) -> PlannedArm:
    """A row of the plan, for cases that are not written yet."""
    return session.questions.plan(_example(subject, target, purpose), likely, worst)


def judging(session: Session, subject: Subject, likely: int, worst: int) -> list[PlannedArm]:
    """The judges' rows for this many trials of drafts, of which half are taken to need one."""
    return [
        estimate(session, subject, judge, "judge", likely // 2, worst) for judge in session.judges
    ]


def _example(subject: Subject, target: Target, purpose: str) -> Question:
    return Question(
        asset=subject.name, purpose=purpose, target=target, prompt=subject.snapshot.body
    )
