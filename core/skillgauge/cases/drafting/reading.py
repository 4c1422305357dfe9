"""Keeping what was read from a skill up to date with its text."""

from collections.abc import Sequence

from skillgauge.cases.drafting.drafter import Drafter, Order, essential, with_needs
from skillgauge.cases.drafting.passages import changed_since, excerpts, passages_of
from skillgauge.cases.drafting.rewording import merged, touched
from skillgauge.cases.drafting.services import shared_by
from skillgauge.discovery.lineage import (
    drafted_instructions,
    saved_instructions,
    stored_cases,
    stored_reading,
)
from skillgauge.kernel import Case, Instruction, Service
from skillgauge.kernel.cases import TRIED
from skillgauge.replay.played_services import MOST_PLAYED
from skillgauge.store.readings import Reading, ReadNeed
from skillgauge.suites.instructions import has_instruction_file
from skillgauge.suites.quotes import find_quote


class SkillReading:
    """A skill's drafted instructions and needs. The store changes only at `save`."""

    def __init__(self, drafter: Drafter) -> None:
        self._drafter, self._store = drafter, drafter.session.context.store
        subject, texts = drafter.subject, drafter.texts
        self._version = subject.snapshot.fingerprint
        self._stored = stored = stored_reading(self._store, subject.identity)
        self._earlier = drafted_instructions(self._store, subject.identity)
        self._drafted, self._needs = self._earlier, list(stored.needs) if stored else None
        self._mocks: Sequence[Service] = ()
        self._has_file = has_instruction_file(subject.path)
        # Instructions that were imported from another store come without a reading.
        saved = saved_instructions(self._store, subject.identity)
        may_differ = stored or (saved and saved.version != self._version)
        is_followed = self._earlier and may_differ and not self._has_file
        read = stored.passages if stored else ()
        self._changed = excerpts(changed_since(read, texts)) if is_followed else {}

    @property
    def has_instructions(self) -> bool:
        return self._has_file or bool(self._drafted)

    @property
    def is_edited(self) -> bool:
        """Whether it has drafted instructions, and text that they were not read from."""
        return bool(self._changed)

    @property
    def was_in_vain(self) -> bool:
        """Whether this very text was read, and gave no task."""
        stored, texts = self._stored, self._drafter.texts
        return bool(stored and stored.in_vain and not changed_since(stored.passages, texts))

    @property
    def instructions(self) -> list[Instruction]:
        """The instructions that stand in the skill and are not dropped."""
        if self._has_file:
            return [each for each in self._drafter.subject.instructions or () if each.file]
        own = (each.instruction for each in self._drafted if each.state != "dropped")
        return [each for each in own if find_quote(each.quote, self._drafter.texts)]

    @property
    def essential_needs(self) -> list[str]:
        return essential(self._needs or (), self._drafter.texts)

    def edit_order(self) -> Order:
        earlier = touched(self._drafted, self._drafter.texts, self._changed)
        others = [each.instruction.id for each in self._drafted if each.instruction not in earlier]
        return Order(read=self._changed, earlier=earlier, other_ids=others)

    async def read_edit(self) -> None:
        order, texts = self.edit_order(), self._drafter.texts
        draft = await self._drafter.ask(order)
        self._drafted = merged(
            self._drafted, draft.instructions, order.earlier or (), texts, self._version
        )
        # A passage alone does not tell whether a need that is known is essential.
        self._needs = _distinct([*self._standing_needs(), *draft.needs])
        self._changed = {}

    async def draft(self, order: Order) -> list[Case]:
        """The order's cases. The instructions of its answer are kept if there are none yet."""
        draft = await self._drafter.ask(order)
        if is_first := order.read is not None and not self.has_instructions:
            self._drafted = merged((), draft.instructions, (), self._drafter.texts, self._version)
        if is_first or self._needs is None:
            self._needs = _distinct(draft.needs)
        self._mocks = draft.mocks
        cases = [self._drafter.supplied(c, self.essential_needs, draft.mocks) for c in draft.cases]
        self._tell_of_played_services(cases)
        return cases

    def _tell_of_played_services(self, cases: Sequence[Case]) -> None:
        """The plan came before the draft, so it has these calls only in its worst case."""
        session = self._drafter.session
        names = {each.name for case in cases for each in case.mocks if not each.misses_are_errors}
        if names and session.user_model:
            session.warn(
                f"{self._drafter.subject.name}: {session.user_model} plays "
                f"{', '.join(sorted(names))} where no mock answers. That takes up to "
                f"{MOST_PLAYED} calls a trial."
            )

    def supplied(self, task: Case) -> Case:
        """The task with what every task needs, by the last draft and by the skill's own tasks."""
        mocks = [*self._mocks, *shared_by(self._drafter.subject.written or ())]
        return self._drafter.supplied(task, self.essential_needs, mocks)

    def save(self, *, in_vain: bool = False) -> None:
        """Call it inside a transaction."""
        subject, store = self._drafter.subject, self._store
        if self._drafted != self._earlier:
            store.instructions.save(subject.name, self._version, self._drafted)
        digests = tuple(dict.fromkeys(each.digest for each in passages_of(self._drafter.texts)))
        reading = Reading(digests, tuple(self._standing_needs()), in_vain)
        store.readings.save(subject.name, self._version, reading)
        before = [str(n) for n in (self._stored.needs if self._stored else ()) if n.is_essential]
        if self._stored and before != (now := self.essential_needs):
            tasks = (each for each in stored_cases(store, subject.identity) if TRIED in each.extra)
            store.cases.put(subject.name, [with_needs(each, now, before) for each in tasks])

    def _standing_needs(self) -> list[ReadNeed]:
        texts = self._drafter.texts
        return [n for n in self._needs or () if not n.quote or find_quote(n.quote, texts)]


def _distinct(needs: Sequence[ReadNeed]) -> list[ReadNeed]:
    """The first mention of each need."""
    first: dict[str, ReadNeed] = {}
    for need in needs:
        first.setdefault(str(need).casefold(), need)
    return list(first.values())
