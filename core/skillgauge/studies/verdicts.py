"""A pair's verdict, with its reason in words."""

from skillgauge.kernel.errors import InputError
from skillgauge.kernel.reports import count
from skillgauge.kernel.trials import Target
from skillgauge.replay.engine import Replay
from skillgauge.replay.lane import Reuse
from skillgauge.stats.verdicts import Comparison, Rule, Verdict
from skillgauge.studies.excuses import excuse_in
from skillgauge.studies.pairing import Pair, Reading, paired_tallies
from skillgauge.studies.summaries import lane_warnings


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
    for lane, results in zip(pair.lanes, reading.results, strict=True):
        warnings += lane_warnings(lane, results)
    paired = paired_tallies(reading.baseline, reading.candidate)
    if paired and (left_out := [case for case in reading.candidate if case not in paired]):
        warnings.append(
            f"{pair.candidate.arm.asset}: the verdict leaves out {', '.join(left_out)}, "
            "not graded on both arms."
        )


def verdict_of(pair: Pair, reading: Reading) -> tuple[Verdict, str]:
    if reading.obstacle:
        return "inconclusive", reading.obstacle
    if reading.comparison is None:
        return _why_not_compared(pair, reading)
    cases = len(paired_tallies(reading.baseline, reading.candidate))
    return reading.comparison.verdict, _reason(reading.comparison, pair.rule, cases)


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


def _reason(comparison: Comparison, rule: Rule, cases: int) -> str:
    if comparison.verdict == "failing":
        return "It passes under 20% on both arms: already broken."
    if comparison.verdict == "stable":
        return f"A drop of {1.5 * rule.threshold_pp:g} points or more is unlikely."
    if comparison.verdict == "improved":
        return f"{comparison.better} of {count(cases, 'case')} got better, significantly."
    significance = f"p = {comparison.p_value:.2g}, limit {rule.alpha:.2g}"
    if comparison.verdict == "degraded":
        return f"{comparison.worse} of {count(cases, 'case')} got worse ({significance})."
    if comparison.repeats < rule.min_repeats:
        return f"a drop takes at least {rule.min_repeats} repeats to prove, and is not ruled out"
    return f"a drop is neither proven nor ruled out ({significance}); add cases or repeats"
