"""A pair's verdict, with its reason in words."""

from collections.abc import Sequence

from skillgauge.kernel.errors import InputError
from skillgauge.kernel.reports import count
from skillgauge.kernel.targets import Target
from skillgauge.replay.results import tally
from skillgauge.replay.reuse import Reuse
from skillgauge.replay.session import Session
from skillgauge.stats.verdicts import Decision, Verdict
from skillgauge.study.comparison import Comparison
from skillgauge.study.harness_gaps import excuse_in
from skillgauge.study.pair import Pair
from skillgauge.study.summaries import lane_warnings

_MAX_NAMED_CASES = 8


def baseline_reuse(session: Session, baseline: Target, model: Target) -> Reuse:
    if baseline != model:
        return "any"
    if not session.options.fresh:
        raise InputError(
            f"--baseline and --model are both {model}. Name two models, or add --fresh to compare "
            "this one today with its own stored trials."
        )
    return "only"


def warn_of_losses(pair: Pair, comparison: Comparison) -> None:
    """Name the trials and the cases that a conclusion has to do without."""
    warnings = pair.session.warnings
    for lane, results in zip(pair.lanes, comparison.trials, strict=True):
        warnings += lane_warnings(lane, results)
    if comparison.cases and (
        left_out := [c for c in comparison.candidate if c not in comparison.cases]
    ):
        warnings.append(
            f"{pair.candidate.arm.asset}: the verdict leaves out {', '.join(left_out)}, "
            "not graded on both arms."
        )


def verdict_of(pair: Pair, comparison: Comparison) -> tuple[Verdict, str]:
    if comparison.inconclusive_reason:
        return "inconclusive", comparison.inconclusive_reason
    if comparison.decision is None:
        return _why_not_compared(pair, comparison)
    return comparison.decision.verdict, _reason(comparison, comparison.decision)


def why_none_graded(comparison: Comparison) -> str:
    return excuse_in(comparison.baseline) or "no case could be graded on both arms"


def _why_not_compared(pair: Pair, comparison: Comparison) -> tuple[Verdict, str]:
    if not pair.baseline.is_closed or any(comparison.baseline.values()):
        return "unverified", why_none_graded(comparison)
    key = next(iter(pair.baseline.keys.values()))
    for stored, served in pair.session.context.store.trials.arms(key.asset):
        same_model = (stored.runner, served) == (key.runner, pair.baseline.served)
        edited = stored.fingerprint not in ("", key.fingerprint)
        if same_model and edited and stored.setup == key.setup:
            return "drift", "the skill was edited after its baseline was stored"
    return "unverified", "no baseline is stored for these cases, and none can be taken"


def _reason(comparison: Comparison, decision: Decision) -> str:
    rule, cases = comparison.rule, count(len(comparison.cases), "case")
    rates = [
        (tally(comparison.baseline[c]).rate, tally(comparison.candidate[c]).rate)
        for c in comparison.cases
    ]
    if decision.verdict == "failing":
        return "It passes under 20% on both arms: already broken."
    if decision.verdict == "stable":
        return f"No case looks broken, and a drop of {100 * rule.ruled_out:g} points is unlikely."
    if decision.verdict == "improved":
        return f"{sum(new > old for old, new in rates)} of {cases} got better, significantly."
    significance = f"p = {decision.p_value:.2g}, limit {rule.alpha:.2g}"
    if broken := comparison.broken:
        return f"{len(broken)} of {cases} broke: {listed(broken)} ({significance})."
    if decision.verdict == "degraded":
        return f"{sum(new < old for old, new in rates)} of {cases} got worse ({significance})."
    way_out = {
        "adaptive": "add cases, or --repeats",
        "fixed": "raise --repeats, or leave it out",
        "closed": "the stored baseline is too shallow to tell",
    }[rule.design]
    if decision.suspects:
        return f"{listed(comparison.suspects)} may be broken, which is not proven; {way_out}"
    if rule.design == "fixed" and min(map(len, comparison.candidate.values())) < rule.min_repeats:
        return f"a drop takes at least {rule.min_repeats} repeats to prove, and is not ruled out"
    return f"a drop is neither proven nor ruled out ({significance}); {way_out}"


def listed(cases: Sequence[str]) -> str:
    rest = len(cases) - _MAX_NAMED_CASES
    return ", ".join(cases[:_MAX_NAMED_CASES]) + (f" and {rest} more" if rest > 0 else "")
