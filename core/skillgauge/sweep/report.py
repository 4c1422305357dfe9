"""What `sweep` returns."""

from collections.abc import Iterator, Mapping

from attrs import frozen

from skillgauge.kernel import Block, Heading, Interval, Item, Outcome, Table, Text, count
from skillgauge.replay.plan import cost_text
from skillgauge.study import StudyReport, Verdict
from skillgauge.study.cells import TONES, rate_cell
from skillgauge.study.comparison import CaseCounts
from skillgauge.study.summaries import Failure
from skillgauge.study.verdicts import listed
from skillgauge.sweep import choice
from skillgauge.sweep.choice import CheapestEnough


@frozen(kw_only=True)
class Rollup:
    """One configuration on one suite. The means are of graded runs, and None is unknown."""

    asset: str
    config_name: str
    target: str
    n: int
    graded: int
    errors: int
    avg_scores: Mapping[str, float]
    scored: Mapping[str, int]
    """How many runs each dimension's mean is of."""
    avg_cost_usd: float | None
    avg_cost_at_least_usd: float | None
    """The known part of that mean, if some runs' cost is unknown."""
    avg_latency_ms: float | None
    success_rate: float | None
    """The share of its `n` runs that ended without an error."""
    error_categories: Mapping[str, int]
    inconclusive: str | None
    """Why it was compared with nothing."""
    verdict: Verdict | None = None
    """The verdict on a skill under a candidate, as an audit gives it."""
    broken_cases: tuple[CaseCounts, ...] = ()

    @property
    def trouble(self) -> str | None:
        kinds = ", ".join(f"{number} {kind}" for kind, number in self.error_categories.items())
        return self.inconclusive or (f"errors: {kinds}" if self.errors else None)


@frozen(kw_only=True)
class Alert:
    """A drop past the threshold, over the cases that both configurations were graded on."""

    asset: str
    config_name: str
    dimension: str
    baseline_avg: float
    candidate_avg: float
    delta: float
    interval: tuple[float, ...]
    """The 95% interval of `delta`."""
    threshold: float
    cases: int
    worse: tuple[str, ...]
    failure: Failure | None

    def __str__(self) -> str:
        return (
            f"{self.dimension} fell from {self.baseline_avg:.3f} to {self.candidate_avg:.3f}: "
            f"{self.change.text}"
        )

    @property
    def change(self) -> Interval:
        low, high = self.interval
        text = f"{self.delta:+.3f} ({low:+.3f} to {high:+.3f})"
        return Interval(text, "bad", value=100 * self.delta, low=100 * low, high=100 * high)


@frozen(kw_only=True)
class SweepReport(StudyReport):
    command = "sweep"
    sweep_id: str
    """An id that is the same for the same configurations, seeds and inputs."""
    threshold: float
    rollup: tuple[Rollup, ...]
    """The rows of each suite, with its baseline first."""
    regressions: tuple[Alert, ...]
    choices: tuple[CheapestEnough, ...] = ()

    @property
    def outcome(self) -> Outcome:
        if self.regressions or any(rollup.verdict == "degraded" for rollup in self.rollup):
            return "finding"
        measured = self.rollup and not any(rollup.trouble for rollup in self.rollup)
        return "ok" if measured or self.has_plan else "unmeasured"

    def blocks(self) -> Iterator[Block]:
        if self.dry_run:
            yield from self.plan.blocks()
            return
        found = f"{count(len(self.regressions), 'regression')} past a drop of {self.threshold:g}"
        yield Heading(f"Not fully measured: {found}" if self.outcome == "unmeasured" else found)
        for asset in dict.fromkeys(rollup.asset for rollup in self.rollup):
            yield from self._suite(asset)
        if any(alert.interval[1] >= 0 for alert in self.regressions):
            yield Text("An interval that reaches 0 may be chance: more seeds tell.", "muted")
        yield from choice.blocks(self.choices)
        yield from self.spend()

    def _suite(self, asset: str) -> Iterator[Block]:
        rollups = [rollup for rollup in self.rollup if rollup.asset == asset]
        dimensions = dict.fromkeys(name for rollup in rollups for name in rollup.avg_scores)
        yield Table(
            (asset, *(rollup.config_name for rollup in rollups)),
            [
                *((name, *(_mean(rollup, name) for rollup in rollups)) for name in dimensions),
                *([("verdict", *map(_verdict, rollups))] if rollups[-1].verdict else ()),
                (
                    "cost a run",
                    *map(_cost, rollups),
                ),
                ("latency", *map(_latency, rollups)),
                ("errors", *(f"{rollup.errors} of {rollup.n}" for rollup in rollups)),
            ],
            next((choice.chart(each) for each in self.choices if each.asset == asset), None),
        )
        for rollup in rollups:
            if rollup.trouble:
                verdict = " is inconclusive" if rollup.inconclusive else ""
                yield Text(f"{rollup.config_name}{verdict}: {rollup.trouble}", "warning")
        alerts = [alert for alert in self.regressions if alert.asset == asset]
        yield Table(
            ("regression", "dimension", "change (95% interval)", "worse"),
            [(a.config_name, a.dimension, a.change, listed(a.worse)) for a in alerts],
        )
        for alert in alerts:
            if alert.failure:
                yield from alert.failure.blocks(in_full_only=True)

    def items(self) -> Iterator[Item]:
        for rollup in self.rollup:
            name = f"{rollup.asset}/{rollup.config_name}"
            alerts = [a for a in self.regressions if f"{a.asset}/{a.config_name}" == name]
            for alert in alerts:
                detail = f"worse: {listed(alert.worse)}\n\n{alert.failure or ''}"
                yield Item(f"{name}/{alert.dimension}", "finding", str(alert), detail)
            baseline = next(each for each in self.rollup if each.asset == rollup.asset)
            if rollup.trouble:
                yield Item(name, "unmeasured", rollup.trouble)
            elif baseline.inconclusive:
                yield Item(name, "unmeasured", "its baseline is inconclusive")
            elif rollup.verdict == "degraded" and not alerts:
                yield Item(name, "finding", _verdict(rollup).text)
            elif rollup.verdict == "inconclusive":
                yield Item(name, "skipped", "it could not be compared with its baseline")
            elif not alerts:
                yield Item(name, "ok")


def _mean(rollup: Rollup, dimension: str) -> str | Text:
    mean = rollup.avg_scores.get(dimension)
    return "-" if mean is None else rate_cell(f"{mean:.3f} (n={rollup.scored[dimension]})", mean)


def _verdict(rollup: Rollup) -> Text:
    if rollup.verdict is None:
        return Text("baseline", "muted")
    broken = listed([case.id for case in rollup.broken_cases])
    return Text(f"{rollup.verdict}: {broken}" if broken else rollup.verdict, TONES[rollup.verdict])


def _cost(rollup: Rollup) -> str:
    return cost_text(rollup.avg_cost_usd, rollup.avg_cost_at_least_usd)


def _latency(rollup: Rollup) -> str:
    return "-" if rollup.avg_latency_ms is None else f"{rollup.avg_latency_ms:,.0f} ms"
