"""The drafter: one question that reads a skill, reads an edit, or writes more tasks."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from attrs import evolve

from skillgauge.cases.drafting.answers import Answer, Entry
from skillgauge.cases.drafting.materials import documents_within, scripts_within
from skillgauge.cases.drafting.prompts import OPENING, Abilities, Wanted, reply_form
from skillgauge.cases.drafting.services import with_services
from skillgauge.cases.drafts import new_drafts
from skillgauge.cases.mining.mine import DISMISSED
from skillgauge.discovery.lineage import stored_cases, stored_reading
from skillgauge.files.answers import json_in_answer
from skillgauge.files.quoting import quoted
from skillgauge.kernel import Case, Instruction, NoAnswerError, Service, Target, Trace, TrialError
from skillgauge.kernel.cases import DRAFTED_FOR, TRIED
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.store.readings import ReadNeed
from skillgauge.study import PlannedArm, Question, Session, Subject, with_cases
from skillgauge.study.model_questions import Channel, NoRoomError
from skillgauge.suites.quotes import find_quote, skill_texts
from skillgauge.suites.stated_needs import NEEDS

MOST_TASKS = 10
"""The most tasks that one answer has room for."""
ATTEMPTS = 2
_ANSWER_TOKENS = 16_000
_ASSUMED_CONTEXT_TOKENS = 128_000
"""For a model whose window is unknown. Such a model is mostly one that has just come out."""
_SHOWN_OF_A_PROMPT = 300
_SETUP_SECONDS = 60


class OwnChecks(Protocol):
    """Asks for checks of each task's own, beside the instructions."""

    @property
    def paragraph(self) -> str: ...

    def added(self, task: Case, entry: Entry) -> Case: ...


class Order(NamedTuple):
    """What one question is about."""

    read: Mapping[str, str] | None = None
    """The texts whose instructions are wanted, by file."""
    earlier: Sequence[Instruction] | None = None
    """For an edit, the instructions that it may have reworded."""
    other_ids: Sequence[str] = ()
    tasks: int = 0
    near_misses: int = 0
    focus: Sequence[Instruction] = ()
    """The instructions that the tasks are to exercise."""
    known: Sequence[Case] = ()
    """The cases that the tasks must be unlike."""
    given: Sequence[Case] = ()
    """The user's tasks that want checks of their own."""


class Draft(NamedTuple):
    instructions: list[Instruction]
    needs: list[ReadNeed]
    cases: list[Case]
    """The given tasks, the new ones, and then the near misses."""
    mocks: tuple[Service, ...] = ()
    """The mocks that every task gets."""


class Drafter:
    def __init__(
        self,
        session: Session,
        subject: Subject,
        generator: Target,
        targets: Sequence[Target] = (),
        *,
        shell: bool | None = None,
        own_checks: OwnChecks | None = None,
        texts: Mapping[str, str] | None = None,
        quoting: Sequence[Case] = (),
    ) -> None:
        """The tasks must run on `targets`. `texts` stands in for the whole skill.

        `quoting` holds the cases whose checks an order may have as its focus.
        """
        self.session, self.subject = session, subject
        self.texts = skill_texts(subject.snapshot.folder) if texts is None else texts
        self.dropped: list[tuple[str, str]] = []
        """The id of each draft that was dropped, and why."""
        self._targets, self._own_checks = targets, own_checks
        self._channel = Channel(
            session, generator, subject.name, "drafter", quoting, _ASSUMED_CONTEXT_TOKENS
        )
        infos = [session.connection(target).info for target in targets]
        has_shell = session.options.sandbox and all(info.tools != () for info in infos)
        turns = all("turns" in info.supports for info in infos)
        mocks = bool(session.user_model) and all("mocks" in info.supports for info in infos)
        self._abilities = Abilities(has_shell if shell is None else shell, turns, mocks)

    def plan(self, order: Order | None = None, questions: int = 1) -> list[PlannedArm]:
        """Raises `NoRoomError` if the skill is too long to read."""
        example = self._question(order or Order(tasks=1), lambda _: None)
        return [self._channel.plan(example, questions, questions * ATTEMPTS)]

    async def more_tasks(
        self, instructions: Sequence[Instruction], count: int, known: Sequence[Case] = ()
    ) -> list[Case]:
        """Up to `count` tasks to which the instructions apply, unlike `known`. None is stored."""
        tasks: list[Case] = []
        for start in range(0, count, MOST_TASKS):
            wanted = min(MOST_TASKS, count - start)
            draft = await self.ask(Order(tasks=wanted, focus=instructions, known=[*known, *tasks]))
            read = stored_reading(self.session.context.store, self.subject.identity)
            needs = essential(read.needs if read else draft.needs, self.texts)
            tasks += (self.supplied(case, needs, draft.mocks) for case in draft.cases)
        return with_free_ids(self.session, self.subject, tasks, known)

    def supplied(self, task: Case, needs: Sequence[str], mocks: Sequence[Service]) -> Case:
        """The task with the skill's essential needs, and a mock for each that is a service."""
        task = with_needs(task, needs)
        return with_services(task, mocks) if self._abilities.mocks else task

    async def ask(self, order: Order) -> Draft:
        """Raises `NoAnswerError`, with a reason that is fit to print."""
        question = self._question(order, self._warn_once)
        for attempt in range(1, ATTEMPTS + 1):
            try:
                draft, dropped = await self._channel.ask(question, lambda t: self._parse(order, t))
                break
            except NoAnswerError as error:
                if not isinstance(error.__cause__, ValueError):  # An outage, or the budget.
                    raise
                if attempt == ATTEMPTS:
                    way_out = "Run it again, or have a more capable model draft"
                    raise NoAnswerError(f"{error}. {way_out}") from None
        self.dropped += dropped
        given, new = draft.cases[: len(order.given)], draft.cases[len(order.given) :]
        return draft._replace(cases=[*given, *[c for c in new if await self._can_be_set_up(c)]])

    def _parse(self, order: Order, text: str) -> tuple[Draft, list[tuple[str, str]]]:
        answer = Answer(json_in_answer(text), self.texts)
        finish = self._own_checks.added if self._own_checks else lambda task, _: task
        instructions = answer.instructions() if order.read is not None else []
        is_vague = order.read is not None and not (instructions or self._own_checks)
        tasks = answer.tasks(finish) if order.tasks and not is_vague else []
        seen = {case.prompt for case in (*order.known, *order.given)}
        tasks = _unseen(tasks, seen)[: order.tasks]
        near_misses = _unseen(answer.near_misses(), seen)[: order.near_misses]
        given = answer.given(order.given, finish) if order.given else []
        cases = [*given, *tasks, *(near_misses if tasks else ())]
        mocks = answer.shared_mocks() if tasks else ()
        return Draft(instructions, answer.needs(), cases, mocks), answer.dropped

    def _question(self, order: Order, warn: Callable[[str], None]) -> Question:
        channel, snapshot = self._channel, self.subject.snapshot
        # What the user once typed stays out, so that no draft can carry it into a file.
        known = [case for case in order.known if PROVENANCE not in case.extra]
        wanted = Wanted(
            instructions=order.read is not None,
            is_edit=order.earlier is not None,
            tasks=order.tasks,
            near_misses=order.near_misses,
            has_focus=bool(order.focus),
            has_existing=bool(known),
            has_given=bool(order.given),
        )
        checks = [self._own_checks.paragraph] if self._own_checks else []
        form = reply_form(wanted, self._abilities, checks)
        lists = {
            "earlier_instructions": _listed(order.earlier or ()),
            "other_ids": ", ".join(order.other_ids),
            "instructions_to_exercise": _listed(order.focus),
            "existing_tasks": "\n".join(_line(c.prompt[:_SHOWN_OF_A_PROMPT]) for c in known),
            "given_tasks": "\n".join(map(_described, order.given)),
        }
        about = ("about", f"name: {snapshot.name}\ndescription: {snapshot.description}")
        others = [(name, text) for name, text in lists.items() if text]

        def composed(files: Sequence[tuple[str, str]]) -> str:
            return "\n\n".join((OPENING, quoted([about, *files, *others]), form))

        answer_tokens = min(_ANSWER_TOKENS, channel.tokens // 3)
        room = channel.room(composed(()), answer_tokens)
        if room <= 0 and order.given:
            raise NoRoomError(
                f"its tasks do not fit the context of {channel.target}. Shorten them, or have a "
                "model with a larger one draft"
            )
        shown, left_out = documents_within(order.read or self.texts, room)
        if not shown:
            raise NoRoomError(
                f"it is too long for {channel.target} to read. Move parts of {left_out[0]} to "
                "files that it names, or have a model with a larger context draft"
            )
        if left_out:
            warn(f"{snapshot.name} is too long to read whole. Left out: {', '.join(left_out[:5])}.")
        room = channel.room(composed(shown), answer_tokens)
        scripts = scripts_within(self.subject, order.read or self.texts, room)
        return channel.question(composed([*shown, *scripts]), answer_tokens)

    def _warn_once(self, message: str) -> None:
        if message not in self.session.warnings:
            self.session.warn(message)

    async def _can_be_set_up(self, case: Case) -> bool:
        """Whether its `setup` works, as far as the sandbox can tell. That costs no call."""
        if not (case.setup and (sandboxing := self.session.sandboxing)):
            return True
        if with_cases(self.session, self.subject, [case], self._targets).suite[0].blocker:
            return True  # It may work once its needs are met.
        script = "\n".join(("set -e", *case.setup))
        untouched = Trace(output="", model="", workspace=case.files)
        with suppress(TrialError):
            ran = await sandboxing.check(case, untouched, script, _SETUP_SECONDS)
            if ran.exit_code:
                self.dropped.append((case.id, f"its setup fails: {ran.output.strip()[-200:]}"))
                return False
        return True


def essential(needs: Iterable[ReadNeed], texts: Mapping[str, str]) -> list[str]:
    """What every task of the skill needs."""
    return [str(n) for n in needs if n.is_essential and (not n.quote or find_quote(n.quote, texts))]


def with_needs(case: Case, added: Sequence[str], gone: Sequence[str] = ()) -> Case:
    own = (each for each in case.extra.get(NEEDS, ()) if each not in gone)
    needs = list(dict.fromkeys([*added, *own])) if case.should_trigger else []
    extra = {key: value for key, value in case.extra.items() if key != NEEDS}
    return evolve(case, extra=extra | ({NEEDS: needs} if needs else {}))


def with_free_ids(
    session: Session, subject: Subject, cases: Sequence[Case], known: Sequence[Case] = ()
) -> list[Case]:
    """The cases, marked as model-written, with ids that no other case of that name has."""
    store = session.context.store
    # A namesake's cases share nothing with these, but their ids are taken.
    stored = (*store.cases.of_asset(subject.name), *store.cases.of_asset(DISMISSED + subject.name))
    others = (*known, *(subject.written or ()), *stored_cases(store, subject.identity), *stored)
    taken = [Case(id=each.id, prompt="") for each in others]
    return [marked(subject, case) for case in new_drafts(cases, taken)]


def marked(subject: Subject, case: Case) -> Case:
    """The case as one that counts before anyone has reviewed it."""
    mark = {DRAFTED_FOR: subject.snapshot.fingerprint}
    return evolve(case, draft=False, extra={**case.extra, TRIED: mark})


def store_tasks(session: Session, subject: Subject, tasks: Sequence[Case]) -> None:
    session.context.store.cases.merge(subject.name, tasks)


def _unseen(cases: Iterable[Case], seen: set[str]) -> list[Case]:
    """The cases whose prompts are not in `seen`, to which they are added."""
    kept = []
    for case in cases:
        if case.prompt not in seen:
            seen.add(case.prompt)
            kept.append(case)
    return kept


def _line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _listed(instructions: Iterable[Instruction]) -> str:
    keys = ("id", "quote", "when", "criterion")
    return "\n".join(_line({k: getattr(i, k) for k in keys if getattr(i, k)}) for i in instructions)


def _described(task: Case) -> str:
    files = {file.path: file.content.decode(errors="replace")[:4000] for file in task.files}
    parts = {"prompt": task.prompt, "files": files, "setup": task.setup, "turns": task.turns}
    return _line({key: value for key, value in parts.items() if value})
