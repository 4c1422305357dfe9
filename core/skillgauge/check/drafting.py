"""What `check` drafts for one skill: its instructions, its tasks, and what an edit changed."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from attrs import evolve

from skillgauge.cases.drafting.drafter import (
    Drafter,
    Order,
    marked,
    with_free_ids,
)
from skillgauge.cases.drafting.reading import SkillReading
from skillgauge.cases.drafting.services import with_real_answers
from skillgauge.cases.drafts import write_drafts
from skillgauge.cases.mining.drafting import MINED, needed_its_folder
from skillgauge.cases.mining.mine import DISMISSED, mine
from skillgauge.check.report import DroppedDraft
from skillgauge.discovery.lineage import stored_cases
from skillgauge.history.traces import trace_of
from skillgauge.kernel import SUITE_FOLDER, Case, InputError, NoAnswerError, Target, count
from skillgauge.kernel.cases import TRIED
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.study import PlannedArm, Question, Session, Subject, with_cases
from skillgauge.study.model_questions import NoRoomError
from skillgauge.study.subjects import with_instructions
from skillgauge.suites.instruction_files import write_instructions
from skillgauge.suites.instructions import has_instruction_file

TASKS, NEAR_MISSES = 5, 2
_FROM_HISTORY = 2
"""More would leave too few tasks that are written to exercise the instructions."""
_MINED = 10
_VAGUE = "no instruction was found in it: say what the agent must do, or try again with --fresh"
_NO_TASK = "no task that a trial can do was drafted. --fresh tries again"


class Drafted(NamedTuple):
    subject: Subject
    dropped: list[DroppedDraft]


class Drafting:
    def __init__(
        self,
        session: Session,
        subject: Subject,
        generator: Target,
        targets: Sequence[Target],
        *,
        from_history: bool,
        more_for: Collection[str] = (),
        needs_instructions: bool = False,
    ) -> None:
        """`more_for` holds the ids of the instructions for which more tasks are wanted.

        With `needs_instructions`, even a skill that has cases of its own is read.
        """
        self._session, self._subject, self._targets = session, subject, targets
        self._more_for = more_for
        self._drafter = Drafter(session, subject, generator, targets)
        self._reading = reading = SkillReading(self._drafter)
        self._obstacle: str | None = None
        # `--case` hides the other cases, and would not run a new one.
        is_bare = _is_bare(subject) and not subject.is_partial
        if is_bare and not self._drafter.texts:
            self._obstacle = "it has no SKILL.md to draft from: add evals/cases.yaml"
        elif is_bare and (gap := _gap_of_any_task(session, subject, targets)):
            self._obstacle = gap
        elif is_bare and reading.was_in_vain and not session.options.fresh:
            self._obstacle = _NO_TASK if reading.has_instructions else _VAGUE
        self._is_first = is_bare and not self._obstacle
        self._from_history = from_history and self._is_first
        self._is_edited = reading.is_edited and not (subject.fault or self._obstacle)
        self._wanted = TASKS if self._is_first else min(TASKS, len(more_for))
        is_unread = needs_instructions and self._drafter.texts and not reading.has_instructions
        self._only_reads = bool(is_unread) and not (is_bare or subject.fault or self._wanted)
        can_be_chosen = subject.snapshot.kind == "skill" and not subject.snapshot.manual
        has_negatives = any(not case.should_trigger for case in subject.suite)
        self.new_near_misses = NEAR_MISSES * (
            self._is_first and can_be_chosen and not has_negatives
        )
        self._refusal: NoRoomError | None = None
        self._rows = self._plan()

    @property
    def is_needed(self) -> bool:
        return bool(self._rows or self._refusal)

    @property
    def new_tasks(self) -> int:
        """The tasks to be drafted, and the cases with no check, which instructions make tasks."""
        positives = sum(case.should_trigger and not case.blocker for case in self._subject.suite)
        return self._wanted + positives - len(self._subject.positives)

    @property
    def why_no_tasks(self) -> str | None:
        """Why the skill got no tasks, or why they cannot run."""
        gaps = (c.blocker for c in self._subject.suite if TRIED in c.extra and c.should_trigger)
        gap = next(filter(None, gaps), None)
        return self._obstacle or (gap and f"its tasks are skipped: {gap}")

    def plan(self) -> list[PlannedArm]:
        if self._from_history and self._rows:  # The tasks from history need the user's consent.
            asset, target = self._subject.name, self._targets[0]
            self._session.quote(Question(asset=asset, purpose="", target=target, prompt=""), ())
        return self._rows

    async def draft(self) -> Drafted:
        """Raises `NoAnswerError`, and then stores nothing."""
        if self._refusal:
            raise NoAnswerError(str(self._refusal))
        session, subject, reading = self._session, self._subject, self._reading
        if self._is_edited:
            await reading.read_edit()
        if self._only_reads:
            await reading.draft(Order(read=self._drafter.texts))
        cases = await self._new_cases() if self._wanted else []
        store = session.context.store
        with store.transaction():
            # Another command may have stored the same answer's tasks meanwhile.
            known = {c.prompt for c in stored_cases(store, subject.identity) if not c.draft}
            reading.save(in_vain=self._is_first and not cases)
            store.cases.put(subject.name, [case for case in cases if case.prompt not in known])
        if self._is_first and not cases:
            self._obstacle = _NO_TASK if reading.has_instructions else _VAGUE
        written = {case.id: case for case in subject.written or () if case.origin}
        for case in stored_cases(store, subject.identity):
            written.setdefault(case.id, case)
        subject = evolve(subject, written=tuple(written.values()))
        self._subject = subject = with_instructions(session, subject, None, self._targets)
        new = {case.id for case in cases}
        for reason in dict.fromkeys(c.blocker for c in subject.suite if c.blocker and c.id in new):
            session.warn(f"{subject.name}: a task is skipped: {reason}.")
        return Drafted(subject, [DroppedDraft(*each) for each in self._drafter.dropped])

    def _plan(self) -> list[PlannedArm]:
        orders = [self._reading.edit_order()] if self._is_edited else []
        if self._wanted:
            orders.append(self._order(self._wanted))
        if self._only_reads:
            orders.append(Order(read=self._drafter.texts))
        try:
            return [row for order in orders for row in self._drafter.plan(order)]
        except NoRoomError as error:
            self._refusal, self._wanted, self.new_near_misses = error, 0, 0
            return []

    def _order(self, tasks: int) -> Order:
        dismissed = self._session.context.store.cases.of_asset(DISMISSED + self._subject.name)
        known = [*self._subject.suite, *dismissed]
        focus = [each for each in self._reading.instructions if each.id in self._more_for]
        order = Order(tasks=tasks, near_misses=self.new_near_misses, known=known)
        if self._reading.has_instructions:
            return order._replace(focus=focus or self._reading.instructions)
        return order._replace(read=self._drafter.texts)

    async def _new_cases(self) -> list[Case]:
        session, subject, reading = self._session, self._subject, self._reading
        typed = self._tasks_from_history() if self._from_history else []
        drafted = await reading.draft(self._order(self._wanted - len(typed)))
        if not reading.instructions:
            return []
        return [*map(self.as_task, typed), *with_free_ids(session, subject, drafted)]

    def as_task(self, real: Case) -> Case:
        """A prompt from the user's history, with what every task of the skill needs."""
        return marked(self._subject, self._answered_as_before(self._reading.supplied(real)))

    def _answered_as_before(self, task: Case) -> Case:
        trace = trace_of(self._session.context.store, task.extra[PROVENANCE][:1])
        return with_real_answers(task, trace.messages or ()) if trace and task.mocks else task

    def _tasks_from_history(self) -> list[Case]:
        """Prompts that needed no command to invoke the skill, and none of the user's files."""
        store = self._session.context.store
        mine(self._session.context, [self._subject.path], host=None, limit=_MINED)
        tasks = []
        for case in store.cases.of_asset(self._subject.name):
            if case.draft and case.should_trigger and MINED in case.extra:
                episode = store.episodes.get(case.extra[PROVENANCE][0])
                if episode and not (
                    needed_its_folder(episode) or any(u.typed for u in episode.uses)
                ):
                    tasks.append(Case(id=case.id, prompt=case.prompt, extra=case.extra))
        return tasks[:_FROM_HISTORY]


def _is_bare(subject: Subject) -> bool:
    """Whether it has no case that runs, no drafted one, and none that a flag would let run."""
    sound = {case.id for case in subject.written or () if not case.blocker}
    positives = (case for case in subject.suite if case.should_trigger)
    is_waiting = any(TRIED in c.extra or (c.blocker and c.id in sound) for c in positives)
    return not (subject.fault or subject.positives or is_waiting)


def _gap_of_any_task(session: Session, subject: Subject, targets: Sequence[Target]) -> str | None:
    task = Case(id="any", prompt="Any task.")
    return with_cases(session, subject, [task], targets).suite[0].blocker


def save_drafts(session: Session, subject: Subject) -> None:
    """Move the drafted instructions and tasks to the skill's evals/, but none from history."""
    if not subject.path.is_dir():
        return
    evals, written = subject.path / SUITE_FOLDER, subject.written or ()
    cases = [c for c in written if TRIED in c.extra and not (c.origin or PROVENANCE in c.extra)]
    instructions = [each for each in subject.instructions or () if each.file]
    try:
        if instructions and not has_instruction_file(subject.path):
            write_instructions(evals, instructions)
            session.say(f"Wrote {count(len(instructions), 'instruction')} to {evals}.")
        if cases:
            write_drafts(evals, "checked", cases)
            # Or else a case that the user deletes from the file would go on running.
            with (store := session.context.store).transaction():
                for case in cases:
                    store.cases.place(subject.name, case.id, None)
            session.say(f"Wrote {count(len(cases), 'case')} to {evals}.")
    except InputError as error:
        session.warn(f"{subject.name}: its drafts stay in the store. {error}")
