"""What `fit` returns."""

from collections import Counter
from collections.abc import Iterator

from attrs import frozen

from skillgauge.advice.earlier_results import TriggerRates
from skillgauge.advice.environment import CheckedNeed, Readiness, Reconciled
from skillgauge.advice.style import StyleMatch
from skillgauge.discovery.needs.commands import BASIC_PROGRAMS
from skillgauge.inventory.scan import problem_lines
from skillgauge.kernel import AssetKind, Block, Heading, Item, Outcome, Table, Text, Tone
from skillgauge.study import StudyReport

_TONES: dict[Readiness, Tone] = {"ready": "good", "unclear": "warning", "blocked": "bad"}
_MOST_ALIKE = 3
"""The most rows to show that differ only in name. A plugin may list dozens of packages."""


@frozen(kw_only=True)
class AssetFit:
    name: str
    kind: AssetKind
    host: str | None
    """None for an asset that was named by its path."""
    path: str
    fingerprint: str
    environment: Reconciled
    triggers: TriggerRates | None = None
    style: StyleMatch | None = None

    @property
    def title(self) -> str:
        return f"{self.name} ({self.host})" if self.host else self.name


@frozen(kw_only=True)
class FitReport(StudyReport):
    command = "fit"
    model: str | None
    assets: tuple[AssetFit, ...]
    """The best fit first: by environment, then triggering, and in a tie by style."""
    verbose: bool = False

    @property
    def outcome(self) -> Outcome:
        if any(asset.environment.red_flags for asset in self.assets):
            return "finding"
        stopped = any(asset.triggers and asset.triggers.inconclusive for asset in self.assets)
        return "unmeasured" if stopped or not self.assets else "ok"

    def blocks(self) -> Iterator[Block]:
        if not self.assets:
            yield Text("No installed skill or plugin was found. Name one's folder.")
            return
        verdicts = Counter(asset.environment.verdict for asset in self.assets)
        yield Heading(", ".join(f"{number} {verdict}" for verdict, number in verdicts.items()))
        yield Table(
            ("asset", "environment", "needs met", "red flags", "recall", "precision", "style"),
            [*map(_summary, self.assets)],
        )
        for asset in self.assets:
            if details := list(_details(asset, self.verbose)):
                yield Heading(f"{asset.title}: {asset.environment.verdict}")
                yield from details
        if self.outcome == "finding":
            yield Text("If a red flag is wrong: skillgauge fit PATH --waive NEED", "muted")
        yield from self.plan.blocks() if self.dry_run and self.model else self.spend()
        if not self.model:
            yield Text("--model TARGET measures triggering; --judge TARGET adds style.", "muted")

    def items(self) -> Iterator[Item]:
        for asset in self.assets:
            if flags := asset.environment.red_flags:
                yield Item(asset.title, "finding", flags[0], "\n".join(flags))
            elif asset.triggers and asset.triggers.inconclusive:
                yield Item(asset.title, "unmeasured", asset.triggers.note or "")
            elif asset.environment.verdict == "unclear":
                yield Item(asset.title, "skipped", "some of its needs could not be checked")
            else:
                yield Item(asset.title, "ok")


def _summary(asset: AssetFit) -> tuple[str | Text, ...]:
    environment, rates, style = asset.environment, asset.triggers, asset.style
    required = [need for need in environment.needs if not (need.optional or need.waived)]
    met = sum(need.status == "met" for need in required)
    shares = (rates.recall_basis, rates.precision_basis) if rates else (None, None)
    return (
        asset.title,
        Text(environment.verdict, _TONES[environment.verdict]),
        f"{met}/{len(required)}" if required else "none found",
        Text(str(len(environment.red_flags) or ""), "bad"),
        *(f"{each.rate:.0%} ({each.hits}/{each.trials})" if each else "-" for each in shares),
        f"{style.score:.2f}" if style and style.score is not None else "-",
    )


def _details(asset: AssetFit, verbose: bool) -> Iterator[Block]:
    yield from environment_blocks(asset.environment, verbose)
    if asset.triggers:
        yield Text(f"Triggering: {asset.triggers}.")
    if asset.style and asset.style.score is not None:
        yield Text(f"Style, which only breaks ties: {asset.style.reason}", "muted")


def environment_blocks(environment: Reconciled, verbose: bool = False) -> Iterator[Block]:
    groups: dict[object, list[CheckedNeed]] = {}
    for need in (each for each in environment.needs if verbose or _is_news(each)):
        alike = (
            need
            if need.is_red_flag or need.waived or verbose
            else (need.kind, need.file, need.detail, need.optional)
        )
        groups.setdefault(alike, []).append(need)
    rows = []
    for group in groups.values():
        is_long = len(group) > _MOST_ALIKE
        rows += [_row(group[0], len(group) - 1)] if is_long else [_row(need, 0) for need in group]
    if rows:
        yield Table(("status", "kind", "need", "from", "here"), rows)
    yield from problem_lines("", environment.problems)


def _is_news(need: CheckedNeed) -> bool:
    is_basic = need.kind == "program" and BASIC_PROGRAMS.fullmatch(need.name)
    return need.is_open or (need.status == "missing" and not is_basic)


def _row(need: CheckedNeed, more: int) -> tuple[str | Text, ...]:
    if need.is_red_flag:
        status = Text("RED FLAG", "bad")
    elif need.status == "met":
        status = Text("met", "good")
    else:
        why = ", waived" if need.waived else ", optional" if need.optional else ""
        status = Text(need.status + why, "warning")
    origin = f"{'declared' if need.declared else 'inferred'}, {need.file}:{need.line}"
    return (
        status,
        need.kind,
        need.label + (f" and {more} more" if more else ""),
        origin,
        need.detail,
    )
