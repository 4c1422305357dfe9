"""What `slim` returns."""

import shlex
from collections.abc import Iterator
from typing import Literal

from attrs import frozen

from skillgauge.kernel import Block, Excerpt, Heading, Item, Outcome, Table, Text, Tone
from skillgauge.study import ArmSummary, StudyReport
from skillgauge.study.cells import dollars, with_interval

SectionVerdict = Literal["needed", "unneeded", "uncovered", "unclear"]
SlimStatus = Literal["proven", "nothing_to_cut", "unproven", "inconclusive", "unverified"]

_TONES: dict[SectionVerdict, Tone] = {
    "needed": "plain",
    "unneeded": "good",
    "uncovered": "muted",
    "unclear": "warning",
}


@frozen
class JudgedSection:
    heading: str
    line: int
    tokens: int
    verdict: SectionVerdict
    reason: str


@frozen(kw_only=True)
class SlimProof:
    original: ArmSummary
    slimmed: ArmSummary
    drop_pp: float
    interval_pp: tuple[float, ...]


@frozen(kw_only=True)
class SlimmedAsset:
    name: str
    kind: str
    path: str
    fingerprint: str
    status: SlimStatus
    reason: str
    tokens_before: int
    tokens_after: int
    """The token counts are estimates, at four bytes a token."""
    sections: tuple[JudgedSection, ...] = ()
    proof: SlimProof | None = None
    uses_per_month: float | None = None
    monthly_tokens_saved: float | None = None
    monthly_saving_usd: float | None = None
    diff: str = ""
    applied: bool = False

    @property
    def outcome(self) -> Outcome:
        return "ok" if self.status in ("proven", "nothing_to_cut") else "unmeasured"

    def blocks(self, model: str) -> Iterator[Block]:
        saved = self.tokens_before - self.tokens_after
        news = f"{saved:,} of {self.tokens_before:,} tokens can go" if saved else "nothing is cut"
        yield Heading(f"{self.name}: {news}")
        yield Text(self.reason, "plain" if self.outcome == "ok" else "warning")
        if proof := self.proof:
            drop = with_interval(proof.drop_pp, proof.interval_pp)
            yield Text(f"Original {proof.original}, slimmed {proof.slimmed}: a drop of {drop}.")
        yield Table(
            ("section", "line", "tokens", "verdict", "why"),
            [
                (
                    s.heading,
                    str(s.line),
                    f"{s.tokens:,}",
                    Text(s.verdict, _TONES[s.verdict]),
                    s.reason,
                )
                for s in self.sections
            ],
        )
        if uncovered := [each.heading for each in self.sections if each.verdict == "uncovered"]:
            yield Text(self._offer(uncovered, model))
        if saved:
            yield Excerpt("diff", self.diff, whole=True)
            yield Text(f"It saves about {saved:,} tokens a use. {self._monthly()}")
            unchanged = "Your file is unchanged. To write this diff, add --apply."
            yield Text(f"Applied to {self.path}.", "good") if self.applied else Text(unchanged)

    def _offer(self, headings: list[str], model: str) -> str:
        vouch = "If your cases do cover the uncovered sections, add --assume-covered."
        if self.kind != "skill":
            return f"{vouch} Otherwise add cases for them."
        named = (word for heading in headings for word in ("--section", heading))
        command = ["skillgauge", "cases", "generate", self.path, "--model", model, *named]
        return f"{vouch} To draft cases for them:\n  {shlex.join(command)}"

    def _monthly(self) -> str:
        if self.monthly_tokens_saved is None:
            return "Its use is unknown: --frequency N gives the saving a month."
        money = f" ({dollars(self.monthly_saving_usd)})" if self.monthly_saving_usd != 0 else ""
        tokens = f"{self.monthly_tokens_saved:,.0f} tokens{money}"
        return f"At {self.uses_per_month:,g} uses a month, that is {tokens}."


@frozen(kw_only=True)
class SlimReport(StudyReport):
    command = "slim"
    model: str
    assets: tuple[SlimmedAsset, ...] = ()

    @property
    def outcome(self) -> Outcome:
        statuses = {asset.status for asset in self.assets}
        is_open = statuses & {"unproven", "inconclusive"} or statuses == {"unverified"}
        return "unmeasured" if is_open else "ok"

    def blocks(self) -> Iterator[Block]:
        if self.dry_run:
            yield from self.plan.blocks()
            return
        for asset in self.assets:
            yield from asset.blocks(self.model)
        yield from self.spend()

    def items(self) -> Iterator[Item]:
        return (Item(asset.name, asset.outcome, asset.reason) for asset in self.assets)
