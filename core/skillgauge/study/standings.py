"""Where every command gets a skill's standing, and files its facts."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version as release_of
from typing import TYPE_CHECKING

from attrs import astuple, evolve

from skillgauge.discovery.lineage import Identity, Lineage, lineage_of
from skillgauge.findings.present import InUse, Present, Shapes
from skillgauge.findings.records import Standing
from skillgauge.store import Store
from skillgauge.store.fact_records import Fact
from skillgauge.store.facts import FiledFact
from skillgauge.store.inputs import digest

if TYPE_CHECKING:
    from skillgauge.study.subjects import Subject

_ANY = InUse()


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
        lineage = self.lineage(identity)
        if not lineage.is_known:
            return Standing(target=in_use.target)

        @cache
        def read() -> Shapes | None:
            return cases() if callable(cases) else cases

        def derive() -> Standing:
            present = Present(identity.version, read(), source)
            return self._derive(self.facts(identity), present, in_use)

        if (of_cases := signature and signature()) is None:
            of_cases = (own := read()) and [(name, astuple(each)) for name, each in own.items()]
        host = (
            in_use.target,
            in_use.host,
            sorted(in_use.models),
            in_use.changed_at,
            in_use.previous,
        )
        return self._cached(lineage, (identity.version, of_cases, source, host), derive)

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

        return standing(facts, self._store.rulings.all(), present, in_use)

    def _cached(self, lineage: Lineage, inputs: object, derive: Callable[[], Standing]) -> Standing:
        if len(lineage.names) > 1:
            return derive()  # A change to a fact of its former name would not empty the cache.
        key = digest((_release(), lineage.places, sorted(lineage.versions), inputs))
        return self._store.facts.cached(lineage.place, key, Standing, derive)

    def of_subject(self, subject: "Subject", in_use: InUse = _ANY) -> Standing:
        return self.of(subject.identity, subject.shapes, in_use, subject.source)

    def lineage(self, identity: Identity) -> Lineage:
        return lineage_of(self._store, identity)

    def facts(self, identity: Identity) -> list[Fact]:
        """The skill's facts, oldest first."""
        return [each.fact for each in self._filed(identity)]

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
def _release() -> str:
    return release_of("skillgauge")


def _essence(fact: Fact) -> Fact:
    observations = tuple(evolve(each, shared_rises={}) for each in fact.observations)
    return evolve(fact, at=0, observations=observations)
