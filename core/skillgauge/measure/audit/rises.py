"""What a trial takes more of than before, for the report. `stats.growth` does the testing."""

from collections.abc import Callable, Iterator, Sequence

from attrs import evolve, frozen

from skillgauge.measure.ablation.benefit import money
from skillgauge.stats.graded import paired
from skillgauge.stats.growth import tested_growth
from skillgauge.stats.verdicts import Growth, Measure
from skillgauge.study import Comparison
from skillgauge.study.comparison import outcomes

_NOTED_FROM: dict[Measure, float] = {
    "tokens": 1.2,
    "length": 1.5,
    "cost_usd": 1.2,
    "seconds": 1.5,  # Time also depends on the day's load.
}
"""The least factor by which each measure is worth a note, when it is no finding."""
_NOTE_ALPHA = 0.01
_SPELLINGS: dict[Measure, Callable[[float], str]] = {
    "tokens": "{:,.0f} tokens".format,
    "length": "{:,.0f} characters".format,
    "cost_usd": money,
    "seconds": "{:.1f} s".format,
}


@frozen(kw_only=True)
class Rise:
    measure: Measure
    baseline: float
    """The baseline's mean for one trial."""
    candidate: float
    percent: float
    is_finding: bool = False

    @classmethod
    def of(cls, growth: Growth, *, is_finding: bool) -> "Rise":
        return cls(
            measure=growth.measure,
            baseline=growth.before,
            candidate=growth.after,
            percent=round(100 * (growth.ratio - 1), 1),
            is_finding=is_finding,
        )

    def __str__(self) -> str:
        spell = _SPELLINGS[self.measure]
        return f"{spell(self.baseline)} to {spell(self.candidate)} (+{self.percent:,.0f}%)"


@frozen(kw_only=True)
class ModelRise:
    """A rise that most skills share, which is one finding, of the model."""

    measure: Measure
    percent: float
    """The median over the skills."""
    skills: int

    def __str__(self) -> str:
        what = "tokens a task" if self.measure == "tokens" else "length of answers"
        return (
            f"The model raises the {what} by {self.percent:,.0f}%, in the median of "
            f"{self.skills} skills."
        )


def rises_in(comparison: Comparison, tested: Sequence[Growth]) -> Iterator[Rise]:
    """The rises that the rule proved, and lesser ones that the trials already paid for show."""
    proven = {growth.measure: growth for growth in tested if growth.state == "proven"}
    old, new = (outcomes(comparison.rounds[end], comparison.cases) for end in (0, -1))
    cases, rule = list(map(paired, old, new)), evolve(comparison.rule, design="fixed")
    for measure, limit in _NOTED_FROM.items():
        if measure in proven:
            yield Rise.of(proven[measure], is_finding=True)
            continue
        growth, _ = tested_growth(cases, measure, limit, _NOTE_ALPHA, rule)
        if growth and growth.state == "proven":
            yield Rise.of(growth, is_finding=False)
