"""Everything that one host has installed, as that host sees it."""

import os
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from pathlib import Path

from attrs import evolve, field, frozen

from skillgauge.discovery.assets import Asset, PlacesAndSiblings, read_asset
from skillgauge.discovery.hosts import Host, Surroundings, choose_hosts, failure
from skillgauge.discovery.scan_cache import AssetReading, Readings
from skillgauge.discovery.snapshots import adopt_old_results
from skillgauge.kernel.assets import AssetKind, Problem
from skillgauge.kernel.codec import from_json_value, to_json_value
from skillgauge.kernel.hosts import Location, Review, ReviewsAssets, Treatment


@frozen(kw_only=True)
class InstalledAsset:
    name: str
    """The asset's name, as its host spells it."""
    host: str
    kind: AssetKind
    source: str
    plugin: str | None = None
    path: str
    description: str = ""
    version: str | None = None
    fingerprint: str | None = None
    """None if the asset's manifest cannot be read."""
    capabilities: Mapping[str, tuple[str, ...]] = field(factory=dict)
    enabled: bool = True
    loaded: bool = True
    """False if the asset is switched off, rejected or shadowed."""
    undecided: str | None = None
    """If set, it is unknown whether the host loads the asset, and this says why."""
    problems: tuple[Problem, ...] = ()


@frozen(kw_only=True)
class Seen:
    """One asset in a stored inventory."""

    name: str
    kind: AssetKind
    source: str
    path: str
    manifest: str
    reading: AssetReading


@frozen
class Found:
    asset: InstalledAsset
    location: Location
    reading: AssetReading
    on_demand: bool

    @property
    def filed_as(self) -> str:
        """The name that its cases and trials have, on every host."""
        return self.reading.manifest.name if self.reading.manifest else self.asset.name

    def as_seen(self) -> Seen:
        return Seen(
            name=self.asset.name,
            kind=self.asset.kind,
            source=self.asset.source,
            path=self.asset.path,
            manifest=str(self.location.manifest),
            reading=self.reading,
        )


@frozen
class Survey:
    host: Host
    found: Sequence[Found]
    problems: Sequence[Problem]
    """Problems that belong to no single asset."""
    earlier: Sequence[Seen] | None
    """What the last scan saw, if there was one."""


def survey(
    context: Surroundings, host: Host, readings: Readings | None = None, *, is_routine: bool = False
) -> Survey:
    """Survey a host's assets.

    This stores no inventory, so only `scan` decides what the next scan calls a change. A command
    that `is_routine` keeps what it had to read, so that it is quick for a user who never scans.
    """
    store, earlier = context.store, _last_seen(context, host)
    scanned = {seen.path: seen.reading for seen in earlier or ()}
    kept = store.inventories.read_since(host.name, host.root) if is_routine else []
    since = [from_json_value(each, Seen) for each in kept]
    known = scanned | {seen.path: seen.reading for seen in since}
    readings = readings or Readings(context.kernel.manifest_readers)
    read: list[tuple[Location, AssetReading]] = []
    problems: list[Problem] = []
    for item in host.locate():
        if isinstance(item, Problem):
            problems.append(item)
        else:
            read.append((item, readings.read(item, known.get(str(item.folder)))))

    to_compare = store.old_versions.to_compare
    if old := [at for at, r in read if r.manifest and to_compare(r.manifest.name, r.fingerprint)]:
        for location in old:
            adopt_old_results(read_asset(location, context.kernel.manifest_readers), store)
        earlier = _last_seen(context, host)
    review = _review(host, read)
    treatments = iter(_past_link_loops(read, review.treatments, problems))
    found = [
        _found(host, location, reading, next(treatments) if reading.manifest else None)
        for location, reading in read
    ]
    if is_routine:
        unscanned = [
            each.as_seen()
            for each in found
            if each.reading.signature and each.reading != scanned.get(each.asset.path)
        ]
        if unscanned != since:
            store.inventories.put_read_since(host.name, host.root, [*map(to_json_value, unscanned)])
    return Survey(host, found, [*problems, *review.problems], earlier)


def _last_seen(context: Surroundings, host: Host) -> list[Seen] | None:
    stored = context.store.inventories.get(host.name, host.root)
    return None if stored is None else [from_json_value(each, Seen) for each in stored]


def survey_hosts(
    context: Surroundings, name: str | None, root: Path | None = None, *, is_routine: bool = False
) -> list[Survey]:
    """The host that is named, or else each of which there is or was a trace on this machine."""
    readings = Readings(context.kernel.manifest_readers)
    hosts = choose_hosts(context, name, root)
    surveys = [survey(context, host, readings, is_routine=is_routine) for host in hosts]
    return [s for s in surveys if name or s.found or s.problems or s.earlier or s.host.is_present]


def installed_skills(
    context: Surroundings,
    host: str | None = None,
    only: Container[str] | None = None,
    *,
    named: str | None = None,
    warn: Callable[[str], None] | None = None,
) -> Iterator[Asset]:
    """The skills that a host would load, or any host. One that hosts share comes once.

    `only` holds the real paths of those to read. `named` is a skill's own name, or the one that
    its host gives it, which `status` shows. `warn` is told of each that cannot be read.
    """
    folders: set[str] = set()
    readers = context.kernel.manifest_readers
    places = PlacesAndSiblings(readers)
    for each in survey_hosts(context, host, is_routine=only is not None):
        for found in each.found:
            folder = os.path.realpath(found.location.folder)
            if only is not None and folder not in only:
                continue
            if found.asset.kind != "skill" or folder in folders:
                continue
            if (manifest := found.reading.manifest) is None:
                folders.add(folder)
                if warn and (problems := found.reading.file_problems):
                    warn(f"{found.asset.name} is left out: {problems[0].message}.")
            elif found.asset.loaded and named in (None, manifest.name, found.asset.name):
                folders.add(folder)
                yield read_asset(found.location, readers, places=places)


def _review(host: Host, read: Sequence[tuple[Location, AssetReading]]) -> Review:
    readable = [(location, reading.manifest) for location, reading in read if reading.manifest]
    problems: tuple[Problem, ...] = ()
    if isinstance(host.adapter, ReviewsAssets):
        try:
            review = host.adapter.review(host.machine, readable)
            if len(review.treatments) != len(readable):
                raise ValueError("the review must treat each asset once")
            return review
        except Exception as error:
            problems = (failure(error),)
    treatments = [
        Treatment(name=place.name or read.name, loaded=place.enabled, problems=read.problems)
        for place, read in readable
    ]
    return Review(treatments=treatments, problems=problems)


def _past_link_loops(
    read: Sequence[tuple[Location, AssetReading]],
    treatments: Sequence[Treatment],
    problems: Sequence[Problem],
) -> Iterator[Treatment]:
    """The treatments, corrected for link loops.

    A host calls a link loop an error when it then lists no skill at all.
    """
    fatal = any((each.code, each.severity) == ("link-loop", "error") for each in problems)
    lost = Problem("link-loop", "a link loop keeps the host from listing it", "error")
    manifests = (reading.manifest for _, reading in read if reading.manifest)
    for manifest, each in zip(manifests, treatments, strict=True):
        is_lost = fatal and manifest.kind == "skill" and each.loaded
        yield evolve(each, loaded=False, problems=(*each.problems, lost)) if is_lost else each


def _found(
    host: Host, location: Location, reading: AssetReading, treatment: Treatment | None
) -> Found:
    manifest = reading.manifest
    guessed: AssetKind = "skill" if location.manifest.suffix == ".md" else "plugin"
    treatment = treatment or Treatment(name=location.name or location.folder.name, loaded=False)
    version = manifest.declared.get("version") if manifest else None
    asset = InstalledAsset(
        name=treatment.name,
        host=host.name,
        kind=manifest.kind if manifest else guessed,
        source=location.source,
        plugin=location.plugin,
        path=str(location.folder),
        description=manifest.description if manifest else "",
        version=None if version is None else str(version),
        fingerprint=reading.fingerprint,
        capabilities=manifest.capabilities if manifest else {},
        enabled=location.enabled and not treatment.switched_off,
        loaded=treatment.loaded,
        undecided=location.undecided if treatment.loaded else None,
        problems=treatment.problems + reading.file_problems,
    )
    return Found(asset, location, reading, treatment.on_demand)
