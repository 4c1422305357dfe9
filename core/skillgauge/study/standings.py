"""Where every command gets a skill's standing, and files its facts."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version as release_of
from typing import TYPE_CHECKING

from attrs import astuple, evolve

from skillgauge.discovery.lineage import Identity, Lineage, lineage_of
from skillgauge.findings.present import InUse, Present, Shapes
from skillgauge.findings.records import Standing
from skillgauge.replay.arms import digest
from skillgauge.store import Store
from skillgauge.store.fact_records import Fact
from skillgauge.store.facts import FiledFact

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
    ) -> Standing:
        """`cases` are asked for only if the skill has been studied."""
        lineage = self.lineage(identity)
        if not lineage.is_known:
            return Standing(target=in_use.target)
        present = Present(identity.version, cases() if callable(cases) else cases, source)

        def derive() -> Standing:
            # Only now, since a cached standing needs no statistics.
            from skillgauge.findings.standing import standing

            return standing(self.facts(identity), self._store.rulings.all(), present, in_use)

        if len(lineage.names) > 1:
            return derive()  # A change to a fact of its former name would not empty the cache.
        shapes = present.cases and [(name, astuple(each)) for name, each in present.cases.items()]
        inputs = (
            (_release(), lineage.places, sorted(lineage.versions)),
            (identity.version, shapes, source),
            (in_use.target, in_use.host, sorted(in_use.models), in_use.changed_at),
        )
        return self._store.facts.cached(lineage.place, digest(inputs), Standing, derive)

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
