"""The uses of every skill, read once for all the skills of a command."""

import os
from collections.abc import Collection, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillgauge.files.text import MIB
from skillgauge.history.skill_uses import SkillUse, skill_uses
from skillgauge.kernel.assets import SKILL_FILE
from skillgauge.kernel.episodes import skill_version
from skillgauge.store import Store
from skillgauge.store.episodes import Selection
from skillgauge.store.summaries import Summary

if TYPE_CHECKING:
    from skillgauge.history.choices import Requests

_NEWEST_REQUESTS = 5000


class Source(NamedTuple):
    """A host, and a name by which it lists a skill."""

    host: str
    name: str


class UseLibrary:
    def __init__(self, store: Store, revision: str) -> None:
        self._store, self.revision = store, revision
        self.requests = cache(self._requests)

    @classmethod
    def of(cls, store: Store) -> "UseLibrary":
        revision, kept = store.summaries.revision(), store.leads.history
        if not (isinstance(kept, cls) and kept.revision == revision):
            store.leads.history = kept = cls(store, revision)
        return kept

    @cached_property
    def names(self) -> frozenset[str]:
        """The skills that were ever used, without their plugins' names."""
        return frozenset(map(_short, self._store.leads.used_assets()))

    def uses(
        self, names: Collection[str], folder: Path, own: Source | None
    ) -> dict[str, list[SkillUse]]:
        """By host, the uses of the skill in this folder, oldest first.

        A transcript has only a name, so a namesake is told apart by its text and its project.
        """
        sources = {s: uses for s, uses in self._uses.items() if _short(s.name) in names}
        present = text_version(folder)
        known = {present, *(use.version for use in (sources.get(own, []) if own else []))} - {None}
        alike = [s for s, uses in sources.items() if any(use.version in known for use in uses)]
        chosen = {*alike, own} if own or alike else set(sources)
        every = [use for source, uses in sources.items() if source in chosen for use in uses]
        foreign = self._of_namesakes([use for use in every if use.version != present], folder)
        by_host: dict[str, list[SkillUse]] = {}
        for use in sorted(every, key=lambda each: each.started_at):
            if use.id not in foreign:
                by_host.setdefault(use.host, []).append(use)
        return by_host

    def _of_namesakes(self, uses: Sequence[SkillUse], folder: Path) -> set[str]:
        """The uses in a project that has another skill of this name in its own folder."""
        folder = Path(os.path.abspath(folder))
        place = Path(*folder.parts[-3:])
        if not (uses and place.parent.name == "skills" and place.parts[0].startswith(".")):
            return set()

        @cache
        def has_another(project: str) -> bool:
            nearest = (each / place for each in (Path(project), *Path(project).parents))
            found = next(filter(os.path.isdir, nearest), folder)
            return os.path.realpath(found) != os.path.realpath(folder)

        projects = self._store.summaries.folders([use.id for use in uses])
        return {name for name, project in projects.items() if project and has_another(project)}

    @cached_property
    def _turns(self) -> list[Summary]:
        return self._store.summaries.select(Selection())

    @cached_property
    def _uses(self) -> dict[Source, list[SkillUse]]:
        found: dict[Source, list[SkillUse]] = {}
        for use in skill_uses(self._turns):
            found.setdefault(Source(use.host, use.asset), []).append(use)
        return found

    def _requests(self, host: str) -> "Requests":
        # Only now, since its patterns are slow to compile.
        from skillgauge.history.choices import Requests

        turns = [turn for turn in self._turns if turn.host == host]
        new = [turn.id for turn in turns if turn.relation == "new"][-_NEWEST_REQUESTS:]
        return Requests(turns, self._store.summaries.prompts(new))


def text_version(folder: Path) -> str | None:
    """The version that a transcript would record for the skill in this folder."""
    try:
        with (folder / SKILL_FILE).open("rb") as file:
            text = file.read(MIB).decode("utf-8-sig", errors="replace")
    except OSError:
        return None
    return skill_version(text.split("\n---", 1)[-1] if text.startswith("---") else text)


def _short(listed: str) -> str:
    return listed.rpartition(":")[2]
