"""`probe`: evidence from a host at work, which no reading of files can give.

A log line is a hint if its level is error or fatal or it has a word such as `failed`, `ENOENT` or
`timeout`; its source is an asset's name, or it holds the asset's folder or `[name]`; and a healthy
host does not log it too.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.discovery.hosts import Surroundings
from skillgauge.discovery.installed import Survey, survey_hosts
from skillgauge.inventory.logs import Hint, read_logs
from skillgauge.inventory.registrations import Observation, observe
from skillgauge.inventory.scan import NOTHING_INSTALLED
from skillgauge.kernel import (
    Block,
    Heading,
    InputError,
    Item,
    Outcome,
    ProbesHost,
    Report,
    SkillgaugeError,
    Table,
    Text,
    count,
    explain,
)

STARTS_THINGS = (
    "--active starts each host, and with it your hooks and MCP servers. No model is called."
)
_NO_EVIDENCE = (
    "Absence of evidence is not evidence of health: an asset that logs nothing, that nobody "
    "used, or whose lines were rotated away is invisible here."
)
_HINTS_SHOWN = 3


@frozen(kw_only=True)
class ProbedHost:
    name: str
    logs: tuple[str, ...]
    asked: bool = False
    """Whether the host was started, and said what it registered."""
    error: str | None = None


@frozen(kw_only=True)
class HintedAsset:
    name: str
    host: str
    path: str
    hints: tuple[Hint, ...]


@frozen(kw_only=True)
class ProbeReport(Report):
    command = "probe"
    active: bool
    hosts: tuple[ProbedHost, ...]
    assets: tuple[HintedAsset, ...]
    """The assets for which a log shows a problem."""
    observed: tuple[Observation, ...]
    caveat: str = _NO_EVIDENCE

    @property
    def outcome(self) -> Outcome:
        if self.assets or any(each.is_faulty for each in self.observed):
            return "finding"
        measured = any(host.asked if self.active else host.logs for host in self.hosts)
        return "ok" if measured and not any(host.error for host in self.hosts) else "unmeasured"

    def items(self) -> Iterator[Item]:
        for host in (host for host in self.hosts if host.error):
            yield Item(host.name, "unmeasured", host.error or "")
        for asset in self.assets:
            lines = "\n".join(hint.line for hint in asset.hints)
            yield Item(f"{asset.host}/{asset.name} (log)", "finding", asset.hints[0].message, lines)
        for each in self.observed:
            outcome: Outcome = "finding" if each.is_faulty else "ok"
            yield Item(f"{each.host}/{each.name}", outcome, _state(each), _differences(each))

    def blocks(self) -> Iterator[Block]:
        if not self.hosts:
            yield Text(NOTHING_INSTALLED)
        for host in self.hosts:
            hinted = [asset for asset in self.assets if asset.host == host.name]
            found = f"{count(len(hinted), 'asset')} with hints of failure"
            read = f"{found}, in {count(len(host.logs), 'log')}" if host.logs else "no log to read"
            yield Heading(f"{host.name}: {read}")
            for asset in hinted:
                yield from _hints(asset)
            if host.error:
                yield Text(f"It could not be asked: {host.error}", "bad")
            elif host.asked:
                yield Heading(f"{host.name}: declared against observed")
                rows = [_row(each) for each in self.observed if each.host == host.name]
                yield Table(("name", "kind", "declared", "observed", "difference"), rows)
        yield Heading("What this cannot show")
        yield Text(self.caveat, "muted")
        if not self.active:
            yield Text("`skillgauge probe --active` asks the host what it registered.", "muted")


def _hints(asset: HintedAsset) -> Iterator[Block]:
    yield Text(f"{asset.name}: {count(sum(hint.count for hint in asset.hints), 'hint')}", "bad")
    for hint in asset.hints[:_HINTS_SHOWN]:
        yield Text(f"  {hint.line}")
    yield Text(f"  in {asset.hints[0].file}", "muted")


def _row(each: Observation) -> Sequence[str | Text]:
    agrees = each.declared == "unknown" or each.registered == (each.declared == "loaded")
    state = Text(_state(each), "bad" if each.is_faulty else "plain" if agrees else "warning")
    return each.name, each.kind, each.declared, state, _differences(each)


def _state(each: Observation) -> str:
    return "registered" if each.registered else "not registered"


def _differences(each: Observation) -> str:
    differences = (
        f"{word} {surface}: {', '.join(items)}"
        for word, surfaces in (("missing", each.missing), ("undeclared", each.undeclared))
        for surface, items in surfaces.items()
    )
    return "\n".join([*differences, *each.errors])


async def probe(
    context: Surroundings, host: str | None, root: Path | None, *, active: bool
) -> ProbeReport:
    if active and root:
        raise InputError("--active asks a host about its own folders. Leave out --root.")
    hosts: list[ProbedHost] = []
    assets: list[HintedAsset] = []
    observed: list[Observation] = []
    warnings: list[str] = []
    for survey in survey_hosts(context, host, root):
        logs = read_logs(survey)
        warnings += logs.warnings
        assets += (
            HintedAsset(name=a.name, host=a.host, path=a.path, hints=tuple(logs.hints[a.path]))
            for a in (found.asset for found in survey.found)
            if a.path in logs.hints
        )
        probed = ProbedHost(name=survey.host.name, logs=tuple(logs.files))
        if active and isinstance(survey.host.adapter, ProbesHost):
            try:
                observed += await _ask(context, survey, survey.host.adapter)
                probed = evolve(probed, asked=True)
            except Exception as error:
                expected = isinstance(error, SkillgaugeError)
                probed = evolve(probed, error=str(error) if expected else explain(error))
        elif active:
            warnings.append(f"{probed.name} has no active probe, so only its logs were read.")
        hosts.append(probed)
    return ProbeReport(
        active=active,
        hosts=tuple(hosts),
        assets=tuple(assets),
        observed=tuple(observed),
        warnings=tuple(warnings),
    )


async def _ask(context: Surroundings, survey: Survey, adapter: ProbesHost) -> list[Observation]:
    name = survey.host.name
    registrations = await adapter.probe(context.machine, context.settings.runners.get(name, {}))
    return list(observe(name, survey.found, registrations))
