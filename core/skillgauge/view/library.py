"""Every skill with its standing, as of this moment.

A standing is kept only while nothing that it depends on has changed, and that is checked for each
page. A page about one skill looks at no other.
"""

import os
import re
import threading
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

from skillgauge.discovery.hosts import choose_hosts
from skillgauge.discovery.installed import survey_hosts
from skillgauge.discovery.lineage import Identity, lineage_of
from skillgauge.discovery.scan_cache import AssetReading, files_signature
from skillgauge.findings.records import WORST_FIRST, Finding, Standing
from skillgauge.history.host_models import ModelState, model_state
from skillgauge.inventory.status.stored_results import Archive
from skillgauge.store.inputs import digest
from skillgauge.store.stamps import Mark
from skillgauge.study import Stored, Verdict
from skillgauge.study.standings_today import Skill, StandingsToday, in_use_on
from skillgauge.view.results import Result, results_of

_NO_MODEL = ModelState(stamps=[], served=[])


@frozen(kw_only=True)
class Entry:
    """One skill. Two skills of one name are two entries."""

    key: str
    name: str
    skill: Skill
    standing: Standing
    verdict: Verdict
    """The standing's, unless `status` shows a recorded one in its place."""
    is_recorded: bool
    is_retired: bool
    has_namesake: bool
    rests_on_unpublished: bool = False
    """Whether a site has this verdict from results that it leaves out."""

    @property
    def identity(self) -> Identity:
        return self.skill.identity

    @property
    def url(self) -> str:
        return f"/skill/{self.key}/"

    @property
    def badge(self) -> str:
        """The path of its badge, which only an exported site has."""
        return f"/badges/{self.key}.svg"

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The open ones on the target in use, with the model's."""
        return self.standing.findings + self.standing.model_findings

    def finding(self, name: str | None) -> Finding | None:
        every = (*self.findings, *self.standing.elsewhere, *self.standing.closed)
        return next((each for each in every if each.id == name), None)


class _Source(NamedTuple):
    last_seen: Identity
    folder: Path
    installed: tuple[Skill, ...]
    """The skill as each host has it."""
    has_namesake: bool

    @property
    def hosts(self) -> list[str]:
        return [each.in_use.host for each in self.installed]


class _Now:
    """What one page reads once, however many skills it shows."""

    def __init__(self, stored: Stored) -> None:
        self.context, self.store = stored.context, stored.context.store
        self.today = StandingsToday(self.context)
        self.hosts = {host.name: host for host in choose_hosts(self.context, None)}
        self._models: dict[str, ModelState] = {}
        # Merely opening the store makes an empty log.
        log = [each for each in self.store.home.glob("*.db-wal") if _has_bytes(each)]
        self.of_store = files_signature([self.store.home / "skillgauge.db", *log])

    @cached_property
    def archive(self) -> Archive:
        return Archive(self.store)

    @cached_property
    def marks(self) -> Mapping[str, Mark]:
        return self.store.marks.all()

    def model(self, host: str) -> ModelState:
        if host not in self._models:
            known = self.hosts.get(host)
            self._models[host] = model_state(self.store, known) if known else _NO_MODEL
        return self._models[host]


class Library:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._sources: dict[str, _Source] = {}
        self._surveyed: object = None
        self._revision: int | None = None
        self._entries: dict[str, tuple[object, Entry]] = {}
        self._results: dict[str, tuple[object, list[Result]]] = {}
        self._readings: dict[Path, AssetReading] = {}

    def skills(self, stored: Stored) -> list[Entry]:
        """The skills that are installed or have been studied, the worst first."""
        with self._lock:
            now = _Now(stored)
            files = self._files(now)
            state = (now.store.facts.revision(), [[*host.locate()] for host in now.hosts.values()])
            if (state, files) != self._surveyed:
                self._sources = _survey(now)
                self._surveyed = state, (files := self._files(now))
            entries = [self._entry(now, key, files[key]) for key in self._sources]
            self._revision = state[0]
        return sorted(entries, key=urgency)

    def named(self, stored: Stored, names: Collection[str]) -> list[Entry]:
        """The studied skills that have these names, the worst first."""
        with self._lock:
            if stored.context.store.facts.revision() != self._revision:
                return [each for each in self.skills(stored) if each.name in names]
            now = _Now(stored)
            own = [(k, s) for k, s in self._sources.items() if s.last_seen.name in names]
            return sorted(
                (self._entry(now, k, self._signature(now, s)) for k, s in own), key=urgency
            )

    def skill(self, stored: Stored, key: str) -> Entry | None:
        with self._lock:
            source = self._sources.get(key)
            if source and os.path.exists(source.last_seen.path):
                now = _Now(stored)
                return self._entry(now, key, self._signature(now, source))
            return next((each for each in self.skills(stored) if each.key == key), None)

    def results(self, stored: Stored, skill: Entry) -> list[Result]:
        """What was measured of the skill, oldest first."""
        store = stored.context.store
        state = store.facts.revision(), skill.identity
        kept = self._results.get(skill.key)
        if kept is None or kept[0] != state:
            facts = StandingsToday(stored.context).standings.facts(skill.identity)
            kept = self._results[skill.key] = state, results_of(facts, store.rulings.all())
        return kept[1]

    def trial_url(self, stored: Stored, name: str, trial: int) -> str:
        """The path of the page of a trial of the skill with this name."""
        store = stored.context.store
        header = store.trial_headers.get(trial)

        def owner() -> str | None:
            named = [(k, s.last_seen) for k, s in self._sources.items() if s.last_seen.name == name]
            for key, identity in named or [(k, s.last_seen) for k, s in self._sources.items()]:
                if header and header.version in lineage_of(store, identity).versions:
                    return key
            return None

        with self._lock:
            if (key := owner()) is None:
                self.skills(stored)
            return f"/skill/{key or owner() or slug(name)}/trial/{trial}/"

    def _files(self, now: _Now) -> dict[str, object]:
        return {key: self._signature(now, source) for key, source in self._sources.items()}

    def _signature(self, now: _Now, source: _Source) -> object:
        """A value that changes with the skill's files and cases. None if only reading can tell."""
        folder = source.folder
        if (own := now.context.suites.signature(folder, source.last_seen.name)) is None:
            return None if os.path.exists(source.last_seen.path) else "gone"
        reading = self._readings.get(folder)
        around = files_signature(reading.watched if reading else ())
        return around and (own, around)

    def _entry(self, now: _Now, key: str, files: object) -> Entry:
        source = self._sources[key]
        state = (files, now.of_store, source, [now.model(host) for host in source.hosts])
        kept = self._entries.get(key)
        if kept is None or kept[0] != state or not (files and now.of_store):
            kept = self._entries[key] = state, self._read(now, key, source)
        return kept[1]

    def _read(self, now: _Now, key: str, source: _Source) -> Entry:
        skill = now.today.read_again(source.last_seen, self._readings)
        copies = [
            Skill(skill.identity, in_use_on(now.store, host, now.model(host)), each.found)
            for host, each in zip(source.hosts, source.installed, strict=True)
        ]
        skill, standing = now.today.worst(copies or [skill])
        evidence = now.archive.evidence(skill.identity, standing, now.model(skill.in_use.host))
        return Entry(
            key=key,
            name=skill.identity.name,
            skill=skill,
            standing=standing,
            verdict=evidence.verdict,
            is_recorded=evidence.recorded is not None,
            is_retired=now.marks.get(skill.identity.name, Mark()).retired,
            has_namesake=source.has_namesake,
        )


def urgency(skill: Entry) -> tuple[int, str]:
    return WORST_FIRST.index(skill.verdict), skill.name.casefold()


def _survey(now: _Now) -> dict[str, _Source]:
    installed = [
        each
        for survey in survey_hosts(now.context, None, is_routine=True)
        for each in now.today.on_host(survey, now.model(survey.host.name))
        if each.found and each.found.asset.kind == "skill"
    ]
    identities = {each.place: each for each in now.today.not_installed(installed)}
    hosts: dict[object, tuple[Skill, ...]] = {}
    for each in installed:
        identities.setdefault(place := each.identity.place, each.identity)
        hosts[place] = (*hosts.get(place, ()), each)
    names = Counter(place.name for place in identities)
    # Of namesakes, the one that was studied first keeps the plain address.
    studied = dict.fromkeys(each.place for each in now.store.facts.sightings())
    sources: dict[str, _Source] = {}
    for place in (each for each in studied | dict.fromkeys(identities) if each in identities):
        if (key := slug(place.name)) in sources:
            key = f"{key}-{digest(place.path)[:6]}"
        seen, has_namesake = identities[place], names[place.name] > 1
        sources[key] = _Source(seen, Path(seen.path), hosts.get(place, ()), has_namesake)
    return sources


def slug(name: str) -> str:
    """A name as part of an address, or of a file's name. Different names stay different."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        return name
    words: Sequence[str] = re.findall(r"[a-z0-9]+", name.casefold()[:40])
    return "-".join([*words, digest(name)[:6]])


def _has_bytes(path: Path) -> bool:
    try:
        return path.stat().st_size > 0
    except OSError:
        return False
