"""How skills stand as they lie on disk now, for the commands that take no trial."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from skillgauge.discovery.installed import Found, Survey, survey_hosts
from skillgauge.discovery.lineage import Identity, stored_cases
from skillgauge.discovery.scan_cache import AssetReading, Readings
from skillgauge.discovery.search import location_in
from skillgauge.findings.present import InUse, Shapes, shapes_of
from skillgauge.findings.real_use import with_real_use
from skillgauge.findings.records import WORST_FIRST, Standing
from skillgauge.history.host_models import ModelState, model_state
from skillgauge.history.library import Source, UseLibrary
from skillgauge.kernel.assets import SKILL_FILE
from skillgauge.kernel.cases import Case
from skillgauge.kernel.errors import InputError
from skillgauge.replay.options import Context
from skillgauge.store import Store
from skillgauge.store.facts import Place
from skillgauge.study.real_use import SkillHistory
from skillgauge.study.standings import Standings
from skillgauge.suites.loading import faults


class Skill(NamedTuple):
    identity: Identity
    in_use: InUse = InUse()
    found: Found | None = None
    """Set if it is installed."""


def in_use_on(store: Store, host: str, model: ModelState) -> InUse:
    names = frozenset(filter(None, (model.current, model.exact)))
    previous = model.previous if model.changed_at else None
    # A transcript's exact model is newer than what a trial once found behind the name.
    meant = store.trials.meant_by(name) if (name := model.exact or model.current) else []
    return InUse(
        host=host, models=names, meant=tuple(meant), changed_at=model.changed_at, previous=previous
    )


class StandingsToday:
    """A skill that has not changed costs a look at its files' times, and one row of the store."""

    def __init__(self, context: Context) -> None:
        self._context, self._store = context, context.store
        self.standings = Standings(context.store)
        self._signature = cache(self._signature_of)

    def of(self, skill: Skill) -> Standing:
        identity = skill.identity
        standing = self.standings.of(
            identity,
            lambda: self._shapes(identity),
            skill.in_use,
            signature=lambda: self._signature(identity),
        )
        return with_real_use(standing, self.history(skill).real_use(), skill.in_use.target)

    def history(self, skill: Skill) -> SkillHistory:
        source = None
        if asset := skill.found and skill.found.asset:
            # The uses of its name are another's, if it is a plugin or a copy that is shadowed.
            source = Source(
                asset.host, asset.name if asset.kind == "skill" and asset.loaded else ""
            )
        return SkillHistory(self._context, skill.identity, source, self._library)

    @cached_property
    def _library(self) -> UseLibrary:
        return UseLibrary.of(self._store)

    def cases(self, skill: Identity) -> list[Case] | None:
        """All the skill's cases. None if its folder is gone, or its suite cannot be used."""
        if not skill.version or not os.path.exists(skill.path):
            return None
        own = self._context.suites.of(Path(skill.path), skill.name)
        taken = {case.id for case in own.cases}
        cases = own.cases + [c for c in stored_cases(self._store, skill) if c.id not in taken]
        return None if own.errors or any(faults(self._context.kernel, cases)) else cases

    def worst(self, copies: Iterable[Skill]) -> tuple[Skill, Standing]:
        """The copy that stands worst, of one skill that several hosts have."""
        return min(
            ((each, self.of(each)) for each in copies),
            key=lambda each: WORST_FIRST.index(each[1].verdict),
        )

    def on_host(self, survey: Survey, model: ModelState | None = None) -> list[Skill]:
        """Each of the host's assets, in the survey's order."""
        model = model or model_state(self._store, survey.host)
        in_use = in_use_on(self._store, survey.host.name, model)
        return [
            Skill(self._identity(each.filed_as, each.location.folder, each.reading), in_use, each)
            for each in survey.found
        ]

    def installed(self, *, is_routine: bool = True) -> list[Skill]:
        """The skills that some host loads, once for each host."""
        surveys = survey_hosts(self._context, None, is_routine=is_routine)
        return [
            each
            for survey in surveys
            for each in self.on_host(survey)
            if each.found and each.found.asset.kind == "skill" and each.found.asset.loaded
        ]

    def at(self, paths: Sequence[Path]) -> Iterator[Skill]:
        """The assets that the user named, as they would be studied."""
        from skillgauge.discovery.snapshots import adopt_old_results
        from skillgauge.study.asset_paths import as_trials_get_it, find_assets
        from skillgauge.study.subjects import suite_of
        from skillgauge.suites.loading import require_sound

        for asset in find_assets(self._context, paths):
            require_sound(self._context.kernel, cases := suite_of(self._context, asset))
            shown = as_trials_get_it(self._context, asset, cases)
            adopt_old_results(shown, self._store)
            folder, description = asset.location.folder, asset.manifest.description
            yield Skill(Identity(asset.name, folder, shown.fingerprint, description))

    def not_installed(self, installed: Iterable[Skill]) -> list[Identity]:
        """The other skills that have been studied, as they were last seen."""
        taken: set[Place] = set()
        copies: set[tuple[str, str]] = set()
        for identity, *_ in installed:
            taken.update(self.standings.lineage(identity).places)
            copies.add((identity.name, identity.version))
        return [
            each
            for each in self.standings.identities()
            if Place(each.name, str(each.path)) not in taken
            and (each.name, each.version) not in copies
        ]

    def read_again(self, last_seen: Identity, known: dict[Path, AssetReading]) -> Skill:
        """A skill that is not installed, as it is now. `known` keeps what was read."""
        folder, readers = Path(last_seen.path), self._context.kernel.manifest_readers
        if not last_seen.version or not os.path.exists(last_seen.path):
            return Skill(last_seen)
        if location := location_in(folder, [SKILL_FILE]):
            known[folder] = reading = Readings(readers).read(location, known.get(folder))
            name = reading.manifest and reading.manifest.name
            return Skill(self._identity(name, folder, reading) if name else last_seen)
        try:
            return next(each for each in self.at([folder]) if each.identity.path == folder)
        except (InputError, StopIteration):
            return Skill(last_seen)

    def _identity(self, name: str, folder: Path, reading: AssetReading) -> Identity:
        version = self._store.fingerprints.filed_as(reading.fingerprint or "")
        description = reading.manifest.description if reading.manifest else ""
        return Identity(name, folder, version, description)

    def _shapes(self, skill: Identity) -> Shapes | None:
        return None if (cases := self.cases(skill)) is None else shapes_of(cases)

    def _signature_of(self, skill: Identity) -> object:
        if not os.path.exists(skill.path):
            return None
        if not (files := self._context.suites.signature(Path(skill.path), skill.name)):
            return None
        lineage = self.standings.lineage(skill)
        return files, self._store.cases.digest(lineage.names), sorted(lineage.foreign_versions)
