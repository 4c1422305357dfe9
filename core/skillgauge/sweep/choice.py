"""Which model is enough: for one skill, the cheapest target that is shown to be no worse."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from skillgauge.kernel import Block, Heading, Interval, Scatter, Table, Text
from skillgauge.study import Verdict
from skillgauge.study.cells import TONES, dollars, interval_cell

DAYS = 30


@frozen(kw_only=True)
class Contender:
    config_name: str
    target: str
    verdict: Verdict | None
    """None for the baseline."""
    is_enough: bool
    """Whether the audit's rule cleared this contender, and it raised no alert."""
    cost_usd: float | None
    """The cost of one task."""
    pass_rate: float | None
    pass_interval: tuple[float, ...] | None
    drop_pp: float | None = None
    interval_pp: tuple[float, ...] | None = None


@frozen(kw_only=True)
class CheapestEnough:
    asset: str
    config_name: str
    target: str
    reason: str
    saving_per_use_usd: float | None
    uses_per_month: int | None
    """The uses in the last 30 days of the user's transcripts. None if there are none."""
    monthly_saving_usd: float | None
    contenders: tuple[Contender, ...]


def choose(asset: str, contenders: Sequence[Contender], uses: int | None) -> CheapestEnough:
    """Choose the cheapest contender that is enough.

    The baseline comes first, and stays unless another is both enough and cheaper.
    """
    baseline, *others = contenders
    enough = [each for each in others if each.is_enough]
    unpriced = [each.config_name for each in (baseline, *enough) if each.cost_usd is None]
    chosen, saving = baseline, None
    if baseline.cost_usd is not None:
        priced = (each for each in (baseline, *enough) if each.cost_usd is not None)
        chosen = min(priced, key=lambda each: each.cost_usd or 0)
        saving = baseline.cost_usd - (chosen.cost_usd or 0)
    reasons = []
    if chosen is baseline and not (enough and unpriced):
        reasons.append(
            "none that is no worse is cheaper" if enough else "none is shown to be no worse"
        )
    if enough and unpriced:
        reasons.append(f"the price of {', '.join(unpriced)} is unknown: add it to the settings")
    if undecided := [each.config_name for each in others if each.verdict == "watch"]:
        way_out = "use `seeds: auto`, or add cases"
        reasons.append(f"{', '.join(undecided)} may be enough too: {way_out}")
    return CheapestEnough(
        asset=asset,
        config_name=chosen.config_name,
        target=chosen.target,
        reason="; ".join(reasons),
        saving_per_use_usd=saving,
        uses_per_month=uses,
        monthly_saving_usd=None if saving is None or uses is None else saving * uses,
        contenders=tuple(contenders),
    )


def blocks(choices: Sequence[CheapestEnough]) -> Iterator[Block]:
    if not choices:
        return
    yield Heading("Which model is enough")
    yield Table(
        ("skill", "cheapest that is no worse", "drop (95% interval)", "saves a use", "a month"),
        [_row(choice) for choice in choices],
    )
    yield from (Text(f"{each.asset}: {each.reason}.", "muted") for each in choices if each.reason)


def _row(choice: CheapestEnough) -> tuple[str | Text, ...]:
    own = next(each for each in choice.contenders if each.config_name == choice.config_name)
    if own.verdict is None:
        return (choice.asset, f"{own.config_name} (the baseline)", "-", "-", "-")
    monthly = "use unknown"
    if choice.monthly_saving_usd is not None:
        amount = dollars(choice.monthly_saving_usd) if choice.monthly_saving_usd else "nothing"
        monthly = f"{amount} at {choice.uses_per_month:,} uses"
    return (
        choice.asset,
        Text(f"{own.config_name} ({own.target})", "good"),
        interval_cell(own.drop_pp, own.interval_pp),
        dollars(choice.saving_per_use_usd),
        monthly,
    )


def chart(choice: CheapestEnough) -> Scatter:
    points = [
        (
            1000 * each.cost_usd,
            Interval(
                each.config_name,
                TONES[each.verdict] if each.verdict else "plain",
                value=100 * each.pass_rate,
                low=100 * each.pass_interval[0],
                high=100 * each.pass_interval[1],
            ),
        )
        for each in choice.contenders
        if each.cost_usd is not None and each.pass_rate is not None and each.pass_interval
    ]
    return Scatter("dollars for 1,000 tasks", "pass rate (%)", points)
