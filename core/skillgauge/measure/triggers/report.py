"""What `triggers` returns."""

from collections.abc import Iterator, Mapping

from attrs import frozen

from skillgauge.findings.records import Finding
from skillgauge.findings.report import finding_blocks
from skillgauge.kernel import Block, Heading, Item, Outcome, Table, Text, count
from skillgauge.measure.audit.report import TriggeringComparison, outcome_of, tally_of
from skillgauge.study import ArmSummary, StudyReport, Verdict
from skillgauge.study.cells import dollars, interval_cell, rate_cell, verdict_cell, verdict_item
from skillgauge.study.comparison import CaseCounts

_PROMPT_CHARACTERS = 70


@frozen(kw_only=True)
class TriggerCase:
    id: str
    prompt: str
    should_trigger: bool
    triggered: int
    trials: int
    """The number of trials that show whether the skill triggered. Errors do not count."""
    errors: int
    taken_by: Mapping[str, int]
    """For a positive case, the skill chosen first in the trials that missed, and how often."""

    @property
    def wrong(self) -> int:
        return self.trials - self.triggered if self.should_trigger else self.triggered

    @property
    def failed(self) -> bool:
        """Whether at least half of the trials chose wrongly.

        Choosing is never quite steady, so one slip in several trials is no failure.
        """
        return self.trials > 0 and 2 * self.wrong >= self.trials

    @property
    def mistakes(self) -> str:
        if not self.should_trigger:
            return "triggered, and should not have"
        fates = [f"taken by {rival} ({times})" for rival, times in self.taken_by.items()]
        if untaken := self.wrong - sum(self.taken_by.values()):
            fates.append(f"no skill was chosen ({untaken})")
        return ", ".join(fates)


@frozen(kw_only=True)
class Share:
    hits: int
    trials: int
    interval: tuple[float, ...]

    @property
    def rate(self) -> float:
        return self.hits / self.trials

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.rate:.0%} ({self.hits}/{self.trials}; {100 * low:.0f} to {high:.0%})"


@frozen(kw_only=True)
class TriggerAsset:
    name: str
    path: str
    fingerprint: str
    served: str | None = None
    precision: float | None = None
    """None if it never triggered, or without graded trials of both kinds of case."""
    recall: float | None = None
    precision_basis: Share | None = None
    recall_basis: Share | None = None
    errors: int = 0
    inconclusive: bool = False
    note: str | None = None
    rivals: tuple[str, ...] = ()
    cases: tuple[TriggerCase, ...] = ()
    verdict: Verdict | None = None
    """The worse of the verdicts on recall and on near misses. It and the fields below need a
    baseline. The baseline's counts and the drop are those of recall."""
    reason: str | None = None
    baseline: ArmSummary | None = None
    broken_cases: tuple[CaseCounts, ...] = ()
    drop_pp: float | None = None
    interval_pp: tuple[float, ...] | None = None
    near_misses: TriggeringComparison | None = None
    """How often it was rightly not chosen, on each arm."""
    findings: tuple[Finding, ...] = ()
    """The open findings on this model, of any kind."""
    closed_findings: tuple[Finding, ...] = ()


@frozen
class Confusion:
    skill: str
    taken_by: str
    times: int
    trials: int
    """The number of trials of the skill's positive cases."""


@frozen(kw_only=True)
class ListingCost:
    """The names and descriptions that a model is sent in every conversation."""

    tokens: int
    cost_usd: float | None
    """The listing's cost, at the price of uncached input."""
    by_skill: Mapping[str, int]
    """Each skill's tokens, the longest first."""

    def __str__(self) -> str:
        cost = f" ({dollars(self.cost_usd)} uncached)" if self.cost_usd else ""
        longest = ", ".join(f"{name} ({size})" for name, size in [*self.by_skill.items()][:3])
        return (
            f"Listing {count(len(self.by_skill), 'skill')} takes about {self.tokens:,} tokens"
            f"{cost} in every conversation. The longest: {longest}."
        )


@frozen(kw_only=True)
class TriggersReport(StudyReport):
    command = "triggers"
    model: str
    baseline: str | None
    among_installed: bool
    assets: tuple[TriggerAsset, ...] = ()
    confusions: tuple[Confusion, ...] = ()
    listing: ListingCost | None = None

    @property
    def outcome(self) -> Outcome:
        if self.dry_run:
            return "ok" if self.has_plan else "unmeasured"
        cases = [case for asset in self.assets for case in asset.cases]
        if self.baseline:
            found = outcome_of(asset.verdict or "unverified" for asset in self.assets)
        elif any(case.failed for case in cases):
            found = "finding"
        else:
            found = "ok" if any(case.trials for case in cases) else "unmeasured"
        doubtful = found == "ok" and any(asset.inconclusive for asset in self.assets)
        return "unmeasured" if doubtful else found

    def blocks(self) -> Iterator[Block]:
        if self.dry_run:
            yield from self.plan.blocks()
            return
        setting = "among the installed skills" if self.among_installed else "each skill alone"
        yield Heading(f"Triggering on {self.model}, {setting}")
        for asset in self.assets:
            yield from finding_blocks(asset.name, asset.findings, asset.closed_findings)
        yield Table(
            ("skill", "recall (95% interval)", "precision (95% interval)", "errors", "note"),
            [
                (
                    asset.name,
                    rate_cell(str(asset.recall_basis or "-"), asset.recall),
                    rate_cell(str(asset.precision_basis or "-"), asset.precision),
                    str(asset.errors),
                    Text(
                        ("inconclusive: " if asset.inconclusive else "") + (asset.note or ""),
                        "warning",
                    ),
                )
                for asset in self.assets
            ],
        )
        yield Table(
            ("the prompts of", "are taken by", "in trials"),
            [(c.skill, c.taken_by, f"{c.times}/{c.trials}") for c in self.confusions],
        )
        if self.listing:
            yield Text(str(self.listing))
        if self.baseline:
            yield from self._verdicts()
        for asset in self.assets:
            if wrong := [case for case in asset.cases if case.wrong]:
                yield Heading(f"{asset.name}: a wrong choice in {count(len(wrong), 'case')}")
                yield Table(("case", "prompt", "wrong", "what happened"), [*map(_row, wrong)])
        yield from self.spend()

    def items(self) -> Iterator[Item]:
        for asset in self.assets:
            if asset.verdict:
                yield verdict_item(asset.name, asset.verdict, asset.reason or "")
                continue
            for case in asset.cases:
                name = f"{asset.name}/{case.id}"
                if case.failed:
                    yield Item(name, "finding", case.mistakes, case.prompt)
                else:
                    yield Item(name, "ok") if case.trials else Item(name, "skipped", "not graded")
            if asset.inconclusive or not asset.cases:
                yield Item(asset.name, "unmeasured" if asset.cases else "skipped", asset.note or "")

    def _verdicts(self) -> Iterator[Block]:
        verdicts = [asset.verdict or "unverified" for asset in self.assets]
        yield Heading(f"Choice against {self.baseline}: {tally_of(verdicts)}")
        yield Table(
            ("skill", "verdict", "baseline recall", "drop (95% interval)", "why"),
            [
                (
                    asset.name,
                    verdict_cell(verdict),
                    asset.baseline.cell() if asset.baseline else "-",
                    interval_cell(asset.drop_pp, asset.interval_pp),
                    asset.reason or "",
                )
                for asset, verdict in zip(self.assets, verdicts, strict=True)
            ],
        )


def _row(case: TriggerCase) -> tuple[str | Text, ...]:
    prompt = " ".join(case.prompt.split())
    if len(prompt) > _PROMPT_CHARACTERS:
        prompt = prompt[:_PROMPT_CHARACTERS] + "…"
    wrong = Text(f"{case.wrong}/{case.trials}", "bad" if case.failed else "warning")
    return case.id, prompt, wrong, case.mistakes
