"""Proving a cause: the failing cases again, with the skill `loaded` and only `offered`."""

from collections.abc import Iterator, Sequence
from typing import Literal

from attrs import evolve, frozen

from skillgauge.kernel import Block, Case, Mode, Target, Text
from skillgauge.stats.verdicts import MIN_REPEATS
from skillgauge.study import (
    ArmSummary,
    Comparison,
    Lane,
    Pair,
    Rule,
    Session,
    Subject,
    summarise_lane,
    verdict_of,
    warn_of_losses,
)
from skillgauge.study.cells import points, with_interval

Shown = Literal["description", "instructions", "not_reproduced", "unproven", "inconclusive"]


@frozen(kw_only=True)
class Experiment:
    cause: Shown
    reason: str
    loaded: ArmSummary
    offered: ArmSummary
    drop_pp: float | None
    """The pass rate with the skill loaded, minus that with it only offered."""
    interval_pp: tuple[float, ...] | None

    def blocks(self) -> Iterator[Block]:
        drop = f", a drop of {with_interval(self.drop_pp, self.interval_pp)}"
        rates = f"loaded {self.loaded}, offered {self.offered}" + (
            drop if self.drop_pp is not None else ""
        )
        yield Text(f"Experiment: {rates}.\n{self.reason}", "warning")


def design(
    session: Session, subject: Subject, cases: Sequence[Case], model: Target, rule: Rule
) -> Pair:
    def lane(mode: Mode) -> Lane:
        # The stored trials chose these cases by failing, so counting them would bias the test.
        return session.lane(subject.arm(model, session.mode(model, wanted=mode)), cases, "none")

    rule = evolve(rule, min_rounds=MIN_REPEATS, names_every_case=False)
    return Pair(session, lane("loaded"), lane("offered"), rule)


async def experiment(pair: Pair) -> Experiment:
    comparison = await pair.measure()
    is_compared = comparison.decision is not None and not comparison.inconclusive_reason
    drop, interval = points(comparison.drop) if is_compared else (None, None)
    loaded = summarise_lane(pair.baseline, comparison.baseline)
    offered = summarise_lane(pair.candidate, comparison.candidate)
    if is_compared:
        warn_of_losses(pair, comparison)
    cause, reason = _interpret(pair, comparison)
    return Experiment(
        cause=cause,
        reason=reason,
        loaded=loaded,
        offered=offered,
        drop_pp=drop,
        interval_pp=interval,
    )


def _interpret(pair: Pair, comparison: Comparison) -> tuple[Shown, str]:
    loaded, offered = map(summarise_lane, pair.lanes, comparison.rounds)
    verdict, reason = verdict_of(pair, comparison)
    if comparison.inconclusive_reason or comparison.decision is None:
        return "inconclusive", f"Inconclusive: {reason}."
    if verdict == "degraded":
        failing = (r for case in comparison.rounds[-1].values() for r in case if r.passed is False)
        chosen = sum(pair.candidate.arm.asset in (r.assets_used or ()) for r in failing)
        if 2 * chosen > offered.failed:
            return "unproven", "It is worse when offered, though chosen: not by its description."
        return "description", "It passes loaded and fails offered: the cause is its description."
    if not (loaded.failed or offered.failed):
        return "not_reproduced", "The failure did not come back."
    if loaded.failed and verdict != "watch":
        return "instructions", "It fails even when loaded: mend the instructions first."
    return "unproven", "These trials show no cause: add cases or repeats."
