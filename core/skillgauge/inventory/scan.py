"""`scan`: what each host has installed, what is broken, and what changed since the last scan."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from attrs import frozen

from skillgauge.discovery.hosts import HOST_FAILED, Surroundings
from skillgauge.discovery.installed import InstalledAsset, Survey, survey_hosts
from skillgauge.files.records import to_json_value
from skillgauge.inventory.changes import Change, changes, out_of_view
from skillgauge.kernel import Block, Heading, Problem, Report, Table, Text, count

NOTHING_INSTALLED = (
    "No skill or plugin was found. `skillgauge hosts` shows where it looked, and "
    "`--root FOLDER` looks elsewhere."
)


@frozen(kw_only=True)
class ScannedHost:
    name: str
    roots: tuple[str, ...]
    first_scan: bool
    problems: tuple[Problem, ...]
    """Problems that belong to no single asset."""


@frozen(kw_only=True)
class ScanReport(Report):
    command = "scan"
    hosts: tuple[ScannedHost, ...]
    assets: tuple[InstalledAsset, ...]
    changes: tuple[Change, ...]
    """The changes since each host's last scan. A first scan has none."""

    def blocks(self) -> Iterator[Block]:
        for host in self.hosts:
            assets = [asset for asset in self.assets if asset.host == host.name]
            yield Heading(f"{host.name}: {tally_of_kinds(asset.kind for asset in assets)}")
            yield Table(
                ("name", "kind", "source", "fingerprint", "offers", "state"), [*map(_row, assets)]
            )
            yield from problem_lines("", host.problems)
            for asset in assets:
                yield from problem_lines(f"{asset.name}: ", asset.problems)
                if asset.undecided:
                    way_out = "`skillgauge probe --active` asks the host"
                    yield Text(f"{asset.name}: {asset.undecided}. {way_out}.", "muted")
            if changed := [change for change in self.changes if change.host == host.name]:
                yield Heading(f"Changed on {host.name} since the last scan")
                for each in changed:
                    surfaces = "".join(f" {surface}" for surface in each.capabilities)
                    yield Text(f"{each.change:8} {each.name}{surfaces}")
            elif assets:
                note = "The next scan shows what changed." if host.first_scan else "No change."
                yield Text(note, "muted")
        if not self.assets:
            yield Text(NOTHING_INSTALLED)


def scan(context: Surroundings, host: str | None, root: Path | None) -> ScanReport:
    surveys = survey_hosts(context, host, root)
    return ScanReport(
        hosts=tuple(
            ScannedHost(
                name=each.host.name,
                roots=tuple(map(str, each.host.roots)),
                first_scan=each.earlier is None,
                problems=tuple(each.problems),
            )
            for each in surveys
        ),
        assets=tuple(found.asset for each in surveys for found in each.found),
        changes=tuple(change for each in surveys for change in _remember(context, each)),
    )


def _remember(context: Surroundings, survey: Survey) -> list[Change]:
    host, earlier = survey.host, survey.earlier or []
    # A host that could not be listed has not lost its assets.
    if any(problem.code == HOST_FAILED for problem in survey.problems):
        return []
    now = [found.as_seen() for found in survey.found]
    aside = out_of_view(earlier, now)
    if now + aside != survey.earlier:
        context.store.inventories.put(host.name, host.root, [*map(to_json_value, now + aside)])
    if survey.earlier is None:
        return []
    paths = {seen.path for seen in aside}
    return list(changes(host.name, [seen for seen in earlier if seen.path not in paths], now))


def tally_of_kinds(found: Iterable[str]) -> str:
    kinds = Counter(found)
    tally = ", ".join(count(kinds[kind], kind) for kind in sorted(kinds, reverse=True))
    return tally or "no skills or plugins"


def problem_lines(prefix: str, problems: Sequence[Problem]) -> Iterator[Text]:
    for problem in problems:
        yield Text(f"{prefix}{problem}", "bad" if problem.severity == "error" else "warning")


def _row(asset: InstalledAsset) -> Sequence[str | Text]:
    if not asset.loaded:
        state = Text("not loaded", "bad") if asset.enabled else Text("disabled", "muted")
    elif asset.undecided:
        state = Text("unknown", "muted")
    else:
        state = Text(count(len(asset.problems), "problem") if asset.problems else "", "warning")
    offers = ", ".join(f"{surface} {len(items)}" for surface, items in asset.capabilities.items())
    return (asset.name, asset.kind, asset.source, (asset.fingerprint or "-")[:8], offers, state)
