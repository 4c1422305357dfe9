"""A pair's verdict, with its reason in words."""

from collections.abc import Sequence

from skillgauge.kernel.errors import InputError
from skillgauge.kernel.reports import count
from skillgauge.kernel.trials import Target
from skillgauge.replay.engine import Replay
from skillgauge.replay.results import tally
from skillgauge.replay.reuse import Reuse
from skillgauge.stats.verdicts import Decision, Verdict
from skillgauge.studies.excuses import excuse_in
from skillgauge.studies.pairing import Pair
from skillgauge.studies.reading import Reading
from skillgauge.studies.summaries import lane_warnings

_MAX_NAMED_CASES = 8


def baseline_reuse(replay: Replay, baseline: Target, model: Target) -> Reuse:
    if baseline != model:
        return "any"
    if not replay.options.fresh:
        raise InputError(
            f"--baseline and --model are both {model}. Name two models, or add --fresh to compare "
            "this one today with its own stored trials."
        )
    return "only"


def warn_of_losses(pair: Pair, reading: Reading) -> None:
    """Name the trials and the cases that a conclusion has to do without."""
    warnings = pair.replay.warnings
    for lane, results in zip(pair.lanes, reading.trials, strict=True):
        warnings += lane_warnings(lane, results)
    if reading.cases and (left_out := [c for c in reading.candidate if c not in reading.cases]):
        warnings.append(
            f"{pair.candidate.arm.asset}: the verdict leaves out {', '.join(left_out)}, "
            "not graded on both arms."
        )


def verdict_of(pair: Pair, reading: Reading) -> tuple[Verdict, str]:
    if reading.obstacle:
        return "inconclusive", reading.obstacle
    if reading.decision is None:
        return _why_not_compared(pair, reading)
    return reading.decision.verdict, _reason(reading, reading.decision)


def why_none_graded(reading: Reading) -> str:
    return excuse_in(reading.baseline) or "no case could be graded on both arms"


def _why_not_compared(pair: Pair, reading: Reading) -> tuple[Verdict, str]:
    if not pair.baseline.is_closed or any(reading.baseline.values()):
        return "unverified", why_none_graded(reading)
    key = next(iter(pair.baseline.keys.values()))
    for stored, served in pair.replay.context.store.trials.arms(key.asset):
        same_model = (stored.runner, served) == (key.runner, pair.baseline.served)
        edited = stored.fingerprint not in ("", key.fingerprint)
        if same_model and edited and stored.setup == key.setup:
            return "drift", "the skill was edited after its baseline was stored"
    return "unverified", "no baseline is stored for these cases, and none can be taken"


def _reason(reading: Reading, decision: Decision) -> str:
    rule, cases = reading.rule, count(len(reading.cases), "case")
    rates = [
        (tally(reading.baseline[c]).rate, tally(reading.candidate[c]).rate) for c in reading.cases
    ]
    if decision.verdict == "failing":
        return "It passes under 20% on both arms: already broken."
    if decision.verdict == "stable":
        return f"No case looks broken, and a drop of {100 * rule.ruled_out:g} points is unlikely."
    if decision.verdict == "improved":
        return f"{sum(new > old for old, new in rates)} of {cases} got better, significantly."
    significance = f"p = {decision.p_value:.2g}, limit {rule.alpha:.2g}"
    if decision.broken:
        return (
            f"{len(decision.broken)} of {cases} broke: {listed(reading.broken)} ({significance})."
        )
    if decision.verdict == "degraded":
        return f"{sum(new < old for old, new in rates)} of {cases} got worse ({significance})."
    way_out = {
        "adaptive": "add cases, or --repeats",
        "fixed": "raise --repeats, or leave it out",
        "closed": "the stored baseline is too shallow to tell",
    }[rule.design]
    if decision.suspects:
        return f"{listed(reading.suspects)} may be broken, which is not proven; {way_out}"
    if rule.design == "fixed" and min(map(len, reading.candidate.values())) < rule.min_repeats:
        return f"a drop takes at least {rule.min_repeats} repeats to prove, and is not ruled out"
    return f"a drop is neither proven nor ruled out ({significance}); {way_out}"


def listed(cases: Sequence[str]) -> str:
    rest = len(cases) - _MAX_NAMED_CASES
    return ", ".join(cases[:_MAX_NAMED_CASES]) + (f" and {rest} more" if rest > 0 else "")
