"""The one test of a repair, on cases that had no part in choosing it."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from skillgauge.findings.trials import SIZES
from skillgauge.kernel import count
from skillgauge.repair.aims import Aim, check_name
from skillgauge.repair.descriptions import SideEffects
from skillgauge.repair.evolve_report import Proof
from skillgauge.repair.holdout import MIN_HELD_OUT
from skillgauge.stats.verdicts import MIN_REPEATS
from skillgauge.store.conclusions import AimRecord, SizeRecord
from skillgauge.study import Comparison, Lane, Rule, Session, summarise_lane, warn_of_losses
from skillgauge.study.cells import points
from skillgauge.study.pair import TwoWayPair

RULE = Rule(min_rounds=MIN_REPEATS, most_pairs=120, names_every_case=False)
UNHARMED = ("stable", "improved", "failing")


async def proof_of(
    session: Session,
    revised: Lane,
    original: Lane,
    aims: Sequence[Aim],
    side_effects: SideEffects | None,
) -> Proof | str:
    """The proof, or what stood in its way.

    Both lanes are graded by the original's instructions, and the judge sees neither version. So a
    revision gains nothing by asking for less.
    """
    of_size = any(aim.size for aim in aims)
    is_named = bool(aims) and all(aim.instruction for aim in aims)
    # The audit's rule, mirrored: a repair is proven when going back would be `degraded`.
    rule = evolve(RULE, names_every_case=is_named, tests_size=of_size)
    pair = TwoWayPair(session, revised, original, rule)
    comparison = await pair.measure()
    if comparison.inconclusive_reason:
        return comparison.inconclusive_reason
    warn_of_losses(pair, comparison)
    decision, graded = comparison.decision, len(comparison.cases)
    if decision is None or graded < MIN_HELD_OUT:
        return f"only {count(graded, 'case')} could be graded on both versions"
    lift, interval = points(comparison.drop)
    instructions = tuple(_followed(comparison, aims))
    harms = [each.check for each in pair.mirrored(comparison).checks]
    if is_named:
        gains = any(each.is_proven for each in instructions)
    else:
        gains = decision.verdict == "degraded" and (comparison.lead > 0 or bool(decision.grown))
    is_better = gains and not harms
    version = revised.arm.snapshot
    effects = await side_effects.measure(version) if is_better and side_effects and version else ()
    if stopped := [each.reason for each in effects if each.verdict == "inconclusive"]:
        return stopped[0]
    before = summarise_lane(original, comparison.candidate)
    misses = sum(each.original_trials - each.original_followed for each in instructions)
    every = [each for case in original.cases for each in case.instructions]
    return Proof(
        significant=is_better and all(each.verdict in UNHARMED for each in effects),
        side_effects=effects,
        original=before,
        revised=summarise_lane(revised, comparison.baseline),
        lift_pp=lift,
        interval_pp=interval,
        p_value=decision.p_value,
        instructions=instructions,
        sizes=tuple(
            SizeRecord(measure=g.measure, original=g.after, revised=g.before, p_value=g.p_value)
            for g in decision.growth
            if of_size and g.measure in SIZES
        ),
        harm=check_name(harms[0], every) if harms else "",
        shows_fault=not aims or of_size or bool(misses if is_named else before.failed),
    )


def _followed(comparison: Comparison, aims: Sequence[Aim]) -> Iterator[AimRecord]:
    proven = {each.check for each in comparison.broken_checks}
    for instruction in filter(None, (aim.instruction for aim in aims)):
        revised, original = (
            [
                result.graded.checks[instruction.check]
                for results in arm.values()
                for result in results
                if result.graded and instruction.check in result.graded.checks
            ]
            for arm in comparison.trials
        )
        yield AimRecord(
            instruction=instruction.label,
            original_followed=sum(original),
            original_trials=len(original),
            revised_followed=sum(revised),
            revised_trials=len(revised),
            is_proven=instruction.check in proven,
        )
