"""Which stored results are a skill's own, through renames and moves, and beside its namesakes."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillgauge.files.canonical import sha256
from skillgauge.files.text import MIB
from skillgauge.kernel.assets import SKILL_FILE
from skillgauge.kernel.cases import DRAFTED_FOR, TRIED, Case
from skillgauge.store import Store
from skillgauge.store.facts import Place, Sighting
from skillgauge.store.instructions import DraftedInstruction, SavedInstructions
from skillgauge.store.places import hidden
from skillgauge.store.readings import Reading


class Identity(NamedTuple):
    name: str
    path: str | Path
    version: str
    description: str = ""

    @property
    def place(self) -> Place:
        # A path that is not UTF-8 could not be stored.
        real = os.path.realpath(self.path) if self.path else ""
        return Place(self.name, real.encode(errors="backslashreplace").decode())


class Lineage(NamedTuple):
    place: Place
    vacated: tuple[Place, ...] = ()
    """The places that the skill has left, and whose results are not yet filed under its own."""
    versions: frozenset[str] = frozenset()
    foreign_versions: frozenset[str] = frozenset()
    """The versions that only other skills of its name have had."""
    is_known: bool = False

    @property
    def places(self) -> tuple[Place, ...]:
        return (self.place, *self.vacated)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(place.name for place in self.places))


def sighting_of(identity: Identity, files: Path | None = None) -> Sighting:
    """`files` holds this version, if its own folder no longer does."""
    folder = Path(files or identity.path)
    try:
        with (folder / SKILL_FILE if folder.is_dir() else folder).open("rb") as file:
            body = file.read(MIB).decode(errors="replace").split("\n---", 1)[-1]
    except OSError:
        body = ""
    digests = (_digest(text, identity.name) for text in (identity.description, body))
    return Sighting(*identity.place, identity.version, *digests)


def _digest(text: str, name: str) -> str:
    """A digest that a new name or other line ends do not change. Empty for no text."""
    words = " ".join(text.split()).strip("- ").casefold().replace(name.casefold(), "")
    return sha256(words.encode(errors="replace"))[:16] if words else ""


def _has_text(sighting: Sighting) -> bool:
    return bool(sighting.description or sighting.body)


def lineage_of(store: Store, identity: Identity) -> Lineage:
    return _index(store).of(identity)


def note_place(store: Store, identity: Identity, files: Path | None = None) -> None:
    """Note where this version lies, and bring its results along if the skill has moved.

    `files` holds this version, if its own folder no longer does.
    """
    lineage = lineage_of(store, identity)
    if store.is_read_only or (_index(store).has(identity) and not lineage.vacated):
        return
    cases, sighting = stored_cases(store, identity), sighting_of(identity, files)
    with store.transaction():
        for place in lineage.vacated:
            store.facts.refile(place, lineage.place)
            if place.name != identity.name:
                store.cases.rename(place.name, identity.name, [case.id for case in cases])
                store.instructions.rename(place.name, identity.name, lineage.versions)
                store.readings.rename(place.name, identity.name, lineage.versions)
        store.facts.note(sighting)
    _index(store).add(sighting)


def stored_cases(store: Store, identity: Identity) -> list[Case]:
    """The cases that the store keeps for this skill, and not for a namesake."""
    lineage = lineage_of(store, identity)
    own: dict[str, Case] = {}
    for name in lineage.names:
        for case in store.cases.of_asset(name):
            mark = case.extra.get(TRIED)
            version = mark.get(DRAFTED_FOR) if isinstance(mark, dict) else None
            is_ours = version in lineage.versions or name == identity.name or not version
            if is_ours and version not in lineage.foreign_versions:
                own.setdefault(case.id, case)
    return list(own.values())


def saved_instructions(store: Store, identity: Identity) -> SavedInstructions | None:
    lineage = lineage_of(store, identity)
    every = (each for name in lineage.names for each in store.instructions.saved(name))
    own = (each for each in every if each.version in lineage.versions)
    return max(own, key=lambda each: each.saved_at, default=None)


def drafted_instructions(store: Store, identity: Identity) -> list[DraftedInstruction]:
    """The instructions that were drafted from this skill, with those that the user dropped."""
    return store.instructions.read(saved) if (saved := saved_instructions(store, identity)) else []


def stored_reading(store: Store, identity: Identity) -> Reading | None:
    lineage = lineage_of(store, identity)
    return store.readings.latest(lineage.names, lineage.versions)


def _index(store: Store) -> "_Lineages":
    if not isinstance(store.facts.index, _Lineages):
        store.facts.index = _Lineages(store.facts.sightings())
    return store.facts.index


class _Lineages:
    def __init__(self, sightings: Sequence[Sighting]) -> None:
        self._at: defaultdict[Place, list[Sighting]] = defaultdict(list)
        self._named: defaultdict[str, list[Place]] = defaultdict(list)
        self._lying: defaultdict[str, list[Place]] = defaultdict(list)
        for each in sightings:
            self.add(each)
        known = list(self._at)
        self._gone = cache(lambda: [place for place in known if not os.path.exists(place.path)])

    def add(self, sighting: Sighting) -> None:
        if sighting.place not in self._at:
            self._named[sighting.name].append(sighting.place)
            self._lying[sighting.path].append(sighting.place)
        self._at[sighting.place].append(sighting)

    def has(self, identity: Identity) -> bool:
        own = self._at.get(identity.place, ())
        return any(each.version == identity.version and _has_text(each) for each in own)

    def of(self, identity: Identity) -> Lineage:
        place = identity.place
        versions = {identity.version, *self._versions(place)}
        namesakes = [each for each in self._named.get(place.name, ()) if each != place]
        # An import brought these, and could not tell that they lie here.
        vacated = [each for each in namesakes if each.path == hidden(place.path) != ""]
        vacated = vacated or [
            each
            for each in namesakes
            # Where no text was noted, the name is all that there is to go by.
            if versions & self._versions(each) or not any(map(_has_text, self._at[each]))
            if not os.path.exists(each.path)
        ]
        if not vacated and place not in self._at:
            vacated = self._predecessors(identity)
        versions.update(*map(self._versions, vacated))
        others = {version for each in namesakes for version in self._versions(each)}
        # Suites that need no skill all have the empty version.
        versions.discard("")
        is_known = bool(place in self._at or vacated or versions & others)
        foreign = frozenset(others - versions)
        return Lineage(place, tuple(vacated), frozenset(versions), foreign, is_known)

    def _versions(self, place: Place) -> set[str]:
        return {each.version for each in self._at.get(place, ())}

    def _predecessors(self, identity: Identity) -> list[Place]:
        """The place that a skill with no results of its own has come from, if one can be told."""
        place = identity.place
        left = [*self._lying.get(place.path, ()), *self._gone()]
        if not left:
            return []
        now = sighting_of(identity)

        def is_close(then: Sighting) -> bool:
            """Whether it kept its name or its folder, and some of its text."""
            is_alike = then.body == now.body or then.description == now.description
            return (then.name == now.name or hidden(then.path) == hidden(now.path)) and is_alike

        # Any of its versions may be the last, since an edit can be undone.
        if close := [each for each in left if any(map(is_close, self._at[each]))]:
            return close[-1:]
        alike = [then for each in left for then in self._at[each] if then.body == now.body != ""]
        same = [*dict.fromkeys(then.place for then in alike)]
        described = [*{then.place for then in alike if then.description == now.description}]
        return next((each for each in (described, same) if len(each) == 1), [])
