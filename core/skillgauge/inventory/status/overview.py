"""`status`: one row for each installed asset, and the next useful command."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import frozen

from skillgauge.discovery.installed import survey_hosts
from skillgauge.findings.rows import StandingRow, row_of, what_broke, what_has_passed
from skillgauge.history.host_models import model_state
from skillgauge.history.transcripts import catch_up
from skillgauge.inventory.logs import read_logs
from skillgauge.inventory.scan import NOTHING_INSTALLED, problem_lines, tally_of_kinds
from skillgauge.inventory.status.recommend import Advice, Facts, Recommendation, recommend, risk_of
from skillgauge.inventory.status.retirement import retirement_warnings
from skillgauge.inventory.status.stored_results import Archive
from skillgauge.inventory.usage.cards import cards_by_path
from skillgauge.kernel import (
    AssetKind,
    Block,
    Heading,
    Item,
    Outcome,
    Problem,
    Report,
    Table,
    Text,
    Tone,
)
from skillgauge.replay.options import Context
from skillgauge.store.stamps import Mark
from skillgauge.study.cells import verdict_cell
from skillgauge.study.standings_today import StandingsToday

_TONES: dict[Recommendation, Tone] = {
    "rewrite": "bad",
    "fix-environment": "bad",
    "retire": "warning",
    "evaluate": "plain",
    "watch": "warning",
    "keep": "good",
}
"""The tone of each recommendation, the most urgent first."""


@frozen(kw_only=True)
class AssetStatus(StandingRow):
    host: str
    kind: AssetKind
    path: str
    fingerprint: str | None
    recorded: bool
    """Whether the verdict rests on results that someone wrote down."""
    problems: tuple[Problem, ...]
    risk: int | None
    invocations: int | None
    """None if no transcript gives the number."""
    offered_in: int | None
    """How many conversations listed it."""
    recommendation: Recommendation
    next_command: str | None
    note: str | None
    retired: bool


@frozen(kw_only=True)
class HostStatus:
    name: str
    model: str | None
    model_changed: bool
    """Whether the host's settings name a different model than at the last stamp."""
    problems: tuple[Problem, ...]


@frozen(kw_only=True)
class StatusReport(Report):
    command = "status"
    hosts: tuple[HostStatus, ...]
    assets: tuple[AssetStatus, ...]
    """The assets, the most urgent first."""
    next_command: str

    @property
    def outcome(self) -> Outcome:
        found = any(asset.is_finding and not asset.retired for asset in self.assets)
        return "finding" if found else "ok"

    def items(self) -> Iterator[Item]:
        for asset in self.assets:
            name = f"{asset.host}/{asset.name}"
            yield Item(name, "skipped", asset.reason) if asset.retired else asset.item(name)

    def blocks(self) -> Iterator[Block]:
        kept = [asset for asset in self.assets if not asset.retired]
        yield from what_broke(kept)
        tally = Counter(asset.recommendation for asset in self.assets)
        advice = ", ".join(f"{tally[each]} to {_words(each)}" for each in _TONES if tally[each])
        yield Heading(f"Advice: {advice}") if advice else Text(NOTHING_INSTALLED)
        for host in self.hosts:
            assets = [asset for asset in self.assets if asset.host == host.name]
            model = f", on {host.model}" if host.model else ""
            yield Heading(f"{host.name}: {tally_of_kinds(a.kind for a in assets)}{model}")
            columns = ("name", "verdict", "problems", "calls", "risk", "advice", "why")
            yield Table(columns, [*map(_row, assets)])
            yield from problem_lines("", host.problems)
            if host.model_changed:
                yield Text("Its model has changed: see `skillgauge model check`.", "warning")
        yield from what_has_passed(kept)
        if self.assets:
            legend = "`calls` counts real uses (? is unknown). `risk` estimates the upkeep needed."
            yield Text(legend, "muted")
        yield Text(f"Next: {self.next_command}")


def _words(recommendation: Recommendation) -> str:
    return recommendation.replace("-", " the ")


def _row(asset: AssetStatus) -> Sequence[str | Text]:
    verdict, note = verdict_cell(asset.verdict), asset.note and f"note: {asset.note}"
    return (
        asset.name + (" (plugin)" if asset.kind == "plugin" else ""),
        Text(verdict.text + (" (recorded)" if asset.recorded else ""), verdict.tone),
        str(len(asset.problems) or ""),
        _calls(asset),
        "-" if asset.risk is None else str(asset.risk),
        Text(_words(asset.recommendation), _TONES[asset.recommendation]),
        "\n".join(map(str, filter(None, (asset.reason, _tested(asset), note)))),
    )


def _tested(asset: AssetStatus) -> str:
    """It names the model, which need not be the one in the host's heading."""
    is_told = not (asset.findings or (asset.coverage and asset.coverage.tested))
    if is_told or not asset.target or asset.target in asset.reason:
        return str(asset.coverage or "")
    return f"{asset.coverage or 'tested'} on {asset.target}"


def _calls(asset: AssetStatus) -> str:
    if asset.invocations is None:
        return "?"
    return "never used" if asset.offered_in and not asset.invocations else f"{asset.invocations:,}"


def status(context: Context, host: str | None, root: Path | None) -> StatusReport:
    warnings = catch_up(context, host, root).warnings
    archive, marks = Archive(context.store), context.store.marks.all()
    today = StandingsToday(context)
    scope = [*(["--host", host] if host else []), *(["--root", str(root)] if root else [])]
    hosts: list[HostStatus] = []
    assets: list[AssetStatus] = []
    for survey in survey_hosts(context, host, root, is_routine=True):
        model = model_state(context.store, survey.host)
        hosts.append(
            HostStatus(
                name=survey.host.name,
                model=model.current,
                model_changed=model.is_unannounced,
                problems=tuple(survey.problems),
            )
        )
        hints = read_logs(survey).hints
        cards = cards_by_path(context.store, survey)
        for found, skill in zip(survey.found, today.on_host(survey, model), strict=True):
            facts = Facts(
                asset=found.asset,
                risk=risk_of(found.reading),
                mark=marks.get(found.asset.name, Mark()),
                evidence=archive.evidence(skill.identity, today.of(skill), model),
                hints=hints.get(found.asset.path, ()),
                card=cards.get((found.asset.path, found.asset.kind)),
            )
            advice = recommend(facts)
            assets.append(_status(facts, advice, _command(advice, facts, scope)))
    assets.sort(key=lambda a: (list(_TONES).index(a.recommendation), a.next_command or "~"))
    troubled = any(each.problems for each in assets) or any(each.problems for each in hosts)
    idle = ["scan", *scope] if troubled else ["model", "check", *scope] if assets else ["hosts"]
    command = next((a.next_command for a in assets if a.next_command), _line(idle))
    if command.startswith("skillgauge check "):  # One check does for all.
        command = _line(["check", *([str(root)] if root else [])])
    return StatusReport(
        hosts=tuple(hosts),
        assets=tuple(assets),
        warnings=(*warnings, *retirement_warnings(context.store)),
        next_command=command,
    )


def _status(facts: Facts, advice: Advice, command: str | None) -> AssetStatus:
    asset, evidence = facts.asset, facts.evidence
    return row_of(
        AssetStatus,
        evidence.standing,
        name=asset.name,
        host=asset.host,
        kind=asset.kind,
        path=asset.path,
        fingerprint=asset.fingerprint,
        verdict=evidence.verdict,
        recorded=evidence.recorded is not None,
        problems=asset.problems,
        risk=facts.risk,
        invocations=facts.card.invocations if facts.card else None,
        offered_in=facts.card.offered_in if facts.card else None,
        recommendation=advice.recommendation,
        reason=advice.reason,
        next_command=command,
        note=facts.mark.note,
        retired=facts.mark.retired,
    )


def _command(advice: Advice, facts: Facts, scope: Sequence[str]) -> str | None:
    if advice.step is None:
        return None
    asset = facts.asset
    words = {
        "probe": ["probe", *scope],
        "diagnose": ["diagnose", asset.path],
        "usage": ["usage", "--host", asset.host],
        "regress": ["regress", asset.path],
        "check": ["check", asset.path],
    }
    return _line(words[advice.step])


def _line(words: Sequence[str]) -> str:
    return shlex.join(["skillgauge", *words])
