"""What `ablate` returns."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from attrs import frozen

from skillgauge.kernel import (
    Block,
    Heading,
    Interval,
    Item,
    Outcome,
    Scatter,
    Table,
    Text,
    Tone,
    count,
)
from skillgauge.measure.ablation.benefit import Extra, NetBenefit, money
from skillgauge.store.conclusions import Worth
from skillgauge.study import ArmSummary, StudyReport
from skillgauge.study.cells import interval_cell, ungraded_note, verdict_item

_TONES: dict[Worth, Tone] = {
    "harmful": "bad",
    "failing": "bad",
    "inconclusive": "warning",
    "unneeded": "warning",
    "unclear": "warning",
    "unverified": "muted",
    "helps": "good",
}
"""The tone of each verdict, from worst to best."""


@frozen(kw_only=True)
class AblatedAsset:
    name: str
    path: str
    fingerprint: str
    verdict: Worth
    reason: str
    with_skill: ArmSummary
    without_skill: ArmSummary
    lift_pp: float | None = None
    """The pass rate with the skill minus that without, in percentage points: positive is better."""
    interval_pp: tuple[float, ...] | None = None
    chosen: int | None = None
    """The number of graded trials in which the model chose the skill when it was only offered."""
    contaminated: int = 0
    """How many of the errors are trials that reached the withheld skill, or the suite."""
    tokens: Extra | None = None
    cost_usd: Extra | None = None
    seconds: Extra | None = None
    net_benefit: NetBenefit | None = None
    corrections: int | None = None
    reactions: int | None = None
    """The number of real uses whose answer people accepted or corrected. None without such
    history."""
    ungraded_cases: int = 0
    ungraded_criteria: int = 0


@frozen(kw_only=True)
class AblationReport(StudyReport):
    command = "ablate"
    model: str
    mode: str
    assets: tuple[AblatedAsset, ...] = ()

    @property
    def outcome(self) -> Outcome:
        if self.dry_run and not self.has_plan:
            return "unmeasured"
        verdicts = {asset.verdict for asset in self.assets}
        if verdicts & {"harmful", "failing"}:
            return "finding"
        return "unmeasured" if "inconclusive" in verdicts or verdicts == {"unverified"} else "ok"

    def blocks(self) -> Iterator[Block]:
        if self.dry_run:
            yield from self.plan.blocks()
            return
        assets = sorted(self.assets, key=lambda asset: list(_TONES).index(asset.verdict))
        verdicts = Counter("helpful" if a.verdict == "helps" else a.verdict for a in assets)
        tally = ", ".join(f"{number} {verdict}" for verdict, number in verdicts.items())
        yield Heading(f"{tally} on {self.model}")
        yield Table(
            ("skill", "verdict", f"with ({self.mode})", "without", "lift (95% interval)"),
            [
                (
                    asset.name,
                    Text(asset.verdict, _TONES[asset.verdict]),
                    asset.with_skill.cell(),
                    asset.without_skill.cell(),
                    interval_cell(asset.lift_pp, asset.interval_pp),
                )
                for asset in assets
            ],
            _lift_against_tokens(assets),
        )
        for asset in assets:
            if asset.lift_pp is not None and asset.net_benefit:
                yield Heading(f"{asset.name}: {asset.verdict}")
                yield Text(asset.reason)
                if asset.reactions:
                    share = f"{asset.corrections} of its {count(asset.reactions, 'answer')}"
                    yield Text(f"In your history, people corrected {share}.")
                yield _costs(asset)
                yield from asset.net_benefit.blocks(asset.lift_pp)
        if unmeasured := [asset for asset in assets if asset.lift_pp is None]:
            yield Heading("No lift")
            yield Table(("skill", "why"), [(asset.name, asset.reason) for asset in unmeasured])
        yield from ungraded_note(
            sum(asset.ungraded_cases for asset in assets),
            sum(asset.ungraded_criteria for asset in assets),
        )
        yield from self.spend()

    def items(self) -> Iterator[Item]:
        return (verdict_item(asset.name, asset.verdict, asset.reason) for asset in self.assets)


def _lift_against_tokens(assets: Sequence[AblatedAsset]) -> Scatter | None:
    dots = [
        (
            a.tokens.extra,
            Interval(a.name, _TONES[a.verdict], value=a.lift_pp, low=span[0], high=span[1]),
        )
        for a in assets
        if a.tokens and a.lift_pp is not None and (span := a.interval_pp)
    ]
    return Scatter("extra tokens a task", "lift (points)", dots) if dots else None


def _costs(asset: AblatedAsset) -> Table:
    def row(name: str, extra: Extra | None, spell: Callable[[float], str]) -> tuple[str, ...]:
        return (name, *(extra.cells(spell) if extra else ["unknown"] * 3))

    return Table(
        ("a task takes", "with", "without", "extra (95% interval)"),
        [
            row("tokens", asset.tokens, "{:z,.0f}".format),
            row("cost", asset.cost_usd, money),
            row("seconds", asset.seconds, "{:z,.1f}".format),
        ],
    )
