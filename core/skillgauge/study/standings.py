"""Where every command gets a skill's standing, and files its facts."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version as release_of
from itertools import islice
from typing import Protocol

from attrs import astuple, evolve

from skillgauge.discovery.lineage import Identity, Lineage, lineage_of
from skillgauge.findings.present import InUse, Present, Shapes
from skillgauge.findings.records import Standing
from skillgauge.kernel.cases import Instruction
from skillgauge.kernel.errors import InputError
from skillgauge.store import Store
from skillgauge.store.fact_records import Fact
from skillgauge.store.facts import FiledFact
from skillgauge.store.inputs import digest
from skillgauge.suites.instructions import instructions_of, instructions_signature

_ANY = InUse()


class Loaded(Protocol):
    """A skill as a study has loaded it."""

    @property
    def identity(self) -> Identity: ...
    @property
    def shapes(self) -> Shapes | None: ...
    @property
    def source(self) -> str | None: ...
    @property
    def instructions(self) -> tuple[Instruction, ...] | None: ...


class Standings:
    """Needs no grader, no trace and no model."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def of(
        self,
        identity: Identity,
        cases: Shapes | Callable[[], Shapes | None] | None,
        in_use: InUse = _ANY,
        source: str | None = None,
        signature: Callable[[], object] | None = None,
    ) -> Standing:
        """`cases` are asked for only if the skill has been studied.

        A `signature` that is not None changes whenever they do, so a cached standing needs none.
        """
        own = cache(lambda: self._instructions(identity))
        key = instructions_signature(self._store, identity)
        return self._of(identity, cases, in_use, source, signature, own, key)

    def _of(
        self,
        identity: Identity,
        cases: Shapes | Callable[[], Shapes | None] | None,
        in_use: InUse,
        source: str | None,
        signature: Callable[[], object] | None,
        instructions: Callable[[], tuple[Instruction, ...] | None],
        of_instructions: object,
    ) -> Standing:
        lineage = self.lineage(identity)
        if not lineage.is_known:
            if not of_instructions:
                return Standing(target=in_use.target)
            return self._derive([], Present(identity.version, instructions=instructions()), in_use)

        @cache
        def read() -> Shapes | None:
            return cases() if callable(cases) else cases

        def derive() -> Standing:
            present = Present(identity.version, read(), source, instructions())
            return self._derive(self.facts(identity), present, in_use)

        if (of_cases := signature and signature()) is None:
            of_cases = (own := read()) and [(name, astuple(each)) for name, each in own.items()]
        host = (
            in_use.target,
            in_use.host,
            sorted(in_use.models),
            in_use.meant,
            in_use.changed_at,
            in_use.previous,
        )
        inputs = (identity.version, of_cases, of_instructions, source, host)
        return self._cached(lineage, inputs, derive)

    def _instructions(self, identity: Identity) -> tuple[Instruction, ...] | None:
        with suppress(InputError):  # A study, or `cases lint`, says what is wrong with them.
            if identity.version and os.path.exists(identity.path):
                return instructions_of(self._store, identity)
        return None

    def when_left(self, identity: Identity, version: str, target: str) -> Standing:
        """How an earlier version stood on a target, after the last study of that version."""

        def derive() -> Standing:
            facts = self.facts(identity)
            end = max((n for n, each in enumerate(facts, 1) if each.version == version), default=0)
            return self._derive(facts[:end], Present(version), InUse(target))

        return self._cached(self.lineage(identity), ("left", version, target), derive)

    def _derive(self, facts: Sequence[Fact], present: Present, in_use: InUse) -> Standing:
        # Only now, since a cached standing needs no statistics.
        from skillgauge.findings.standing import standing

        found = standing(facts, grades := self._store.rulings.all(), present, in_use)
        if grades and any(not fact.trial_ids.isdisjoint(grades) for fact in facts):
            by_judges = standing(facts, {}, present, in_use).verdict
            return evolve(found, without_grades=by_judges if by_judges != found.verdict else None)
        return found

    def _cached(self, lineage: Lineage, inputs: object, derive: Callable[[], Standing]) -> Standing:
        if len(lineage.names) > 1:
            return derive()  # A change to a fact of its former name would not empty the cache.
        key = digest((release(), lineage.places, sorted(lineage.versions), inputs))
        return self._store.facts.cached(lineage.place, key, Standing, derive)

    def of_subject(self, subject: Loaded, in_use: InUse = _ANY) -> Standing:
        own, shapes = subject.instructions, subject.shapes
        key = own and repr(own)
        return self._of(subject.identity, shapes, in_use, subject.source, None, lambda: own, key)

    def lineage(self, identity: Identity) -> Lineage:
        return lineage_of(self._store, identity)

    def facts(self, identity: Identity) -> list[Fact]:
        """The skill's facts, oldest first."""
        return [each.fact for each in self._filed(identity)]

    def held_to_findings(
        self, identity: Identity, instructions: tuple[Instruction, ...]
    ) -> tuple[Instruction, ...]:
        """The instructions, of which one with an open finding asks what it asked before.

        So a rewording fixes nothing, unless the user accepts it.
        """
        known = (each for each in reversed(self.facts(identity)) if each.lists_every_case)
        before = {each.id: each for fact in islice(known, 1) for each in fact.instructions}
        edited = {i.id for i in instructions if before.get(i.id, i).question != i.question}
        findings = self.of(identity, None).findings if edited else ()
        held = edited.intersection(each.instruction for each in findings)
        return tuple(_asking_as(before[i.id], i) if i.id in held else i for i in instructions)

    def identities(self) -> list[Identity]:
        """Every skill that has a fact, as it was last seen."""
        return [Identity(*place, version) for place, version in self._store.facts.latest_places()]

    def add(self, identity: Identity, fact: Fact) -> FiledFact:
        """File a fact, unless it only repeats the last one."""
        place, last = identity.place, next(iter(self._filed(identity, last=1)), None)
        if last:
            # The clock may have been set back.
            fact = evolve(fact, skill=last.fact.skill, at=max(fact.at, last.fact.at + 1e-6))
            if _essence(last.fact) == _essence(fact) and last.fact.at > self._last_stamp:
                return last
        return FiledFact(self._store.facts.add(place, fact), place, fact)

    def _filed(self, identity: Identity, last: int = -1) -> list[FiledFact]:
        lineage = self.lineage(identity)
        return self._store.facts.of(lineage.places, identity.name, lineage.versions, last)

    @property
    def _last_stamp(self) -> float:
        return self._store.stamps.last_at()


@cache
def release() -> str:
    return release_of("skillgauge")


def _asking_as(earlier: Instruction, now: Instruction) -> Instruction:
    return evolve(
        now,
        when=earlier.when,
        criterion=earlier.criterion if earlier.assertions else earlier.requirement,
        assertions=earlier.assertions,
        by_model=earlier.by_model,
        is_reworded=True,
    )


def _essence(fact: Fact) -> Fact:
    observations = tuple(evolve(each, shared_rises={}) for each in fact.observations)
    return evolve(fact, at=0, observations=observations)
