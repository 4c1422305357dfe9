"""A pair's verdict, with its reason in words."""

from collections.abc import Sequence

from skillgauge.findings.steps import NEVER_CHOSEN
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.reports import count
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import TRIGGER
from skillgauge.replay.results import check_rate
from skillgauge.replay.reuse import Reuse
from skillgauge.replay.session import Session
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.stats.verdicts import Decision, Growth, RateName, Verdict
from skillgauge.study.comparison import CheckCounts, Comparison
from skillgauge.study.harness_gaps import excuse_in
from skillgauge.study.pair import Pair
from skillgauge.study.summaries import lane_warnings

_MAX_NAMED_CHECKS = 4
_MAX_NAMED_CASES = 8
_CHOICE: dict[RateName, str] = {
    "chosen": "It is chosen less often for its own prompts",
    "near_misses": "It is chosen more often for its near misses",
}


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
    stop = next((lane.stopped for lane in pair.lanes if lane.stopped), None)
    if stop and not comparison.inconclusive_reason:
        note = _still_suspect(comparison, (*comparison.fails_now, *comparison.suspect_checks))
        name = pair.candidate.arm.asset
        warnings.append(f"{name}: more may be broken, since its study ended early: {stop}{note}")
    if comparison.cases and (
        left_out := [c for c in comparison.candidate if c not in comparison.cases]
    ):
        warnings.append(
            f"{pair.candidate.arm.asset}: the verdict leaves out {', '.join(left_out)}, "
            "not graded on both arms."
        )


def verdict_of(pair: Pair, comparison: Comparison) -> tuple[Verdict, str]:
    """A comparison's verdict, with its reason."""
    if comparison.inconclusive_reason:
        # Only a stop leaves the trials so far fit to suspect anything.
        checks = (*comparison.broken_checks, *comparison.fails_now, *comparison.suspect_checks)
        is_stopped = any(lane.stopped for lane in pair.lanes)
        note = _still_suspect(comparison, checks) if is_stopped else ""
        return "inconclusive", comparison.inconclusive_reason + note
    if comparison.decision is None:
        return _why_not_compared(pair, comparison)
    decision = comparison.decision
    reason = reason_on_checks(comparison, decision)
    if decision.verdict == decision.on_checks and not decision.grown:
        return decision.verdict, reason
    if not decision.grown:
        suspects = (g for g in decision.growth if g.state == "suspect" and g.measure != "cost_usd")
        return decision.verdict, f"{_grown(next(suspects)).lower()}, which is not proven"
    grown = " ".join(f"{_grown(each)}." for each in decision.grown)
    return decision.verdict, f"{reason} {grown}" if decision.on_checks == "degraded" else grown


def _still_suspect(comparison: Comparison, checks: Sequence[CheckCounts]) -> str:
    return f"; still suspect: {_named(comparison, checks)}" if checks else ""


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


def reason_on_checks(comparison: Comparison, decision: Decision) -> str:
    """The reason for the verdict that leaves tokens and length out."""
    rule, cases = comparison.rule, count(len(comparison.cases), "case")
    before, after = comparison.rounds[0], comparison.rounds[-1]
    rates = [(check_rate(before[c]) or 0, check_rate(after[c]) or 0) for c in comparison.cases]
    if decision.on_checks == "unverified":
        return NEVER_CHOSEN
    if named := _of_instructions(comparison, decision):
        return named
    if decision.on_checks == "failing" and decision.fails_now:
        return (
            f"It now fails nearly always in {_named(comparison, comparison.fails_now)}. Its "
            "baseline passed, but is too shallow for a proof."
        )
    if decision.on_checks == "failing":
        return "It passes under 20% on both arms: already broken."
    if decision.on_checks == "stable" and rule.screens:
        return "Nothing looks broken in its tasks."
    if decision.on_checks == "stable":
        return f"No case looks broken, and a drop of {100 * rule.ruled_out:g} points is unlikely."
    if decision.on_checks == "improved":
        return f"{sum(new > old for old, new in rates)} of {cases} got better, significantly."
    limit = rule.alpha if decision.broken else rule.rate_alpha
    significance = f"p = {decision.p_value:.2g}, limit {limit:.2g}"
    if broken := comparison.broken:
        named = _named(comparison, comparison.broken_checks)
        return f"{len(broken)} of {cases} broke: {named} ({significance})."
    if choice := next((_CHOICE[name] for name in decision.dropped if name in _CHOICE), None):
        return f"{choice} ({significance})."
    if decision.on_checks == "degraded":
        return f"{sum(new < old for old, new in rates)} of {cases} got worse ({significance})."
    way_out = {
        "adaptive": "add cases, or --repeats",
        "fixed": "raise --repeats, or leave it out",
        "closed": "the stored baseline is too shallow to tell",
    }[rule.design]
    if decision.suspects:
        named = _named(comparison, comparison.suspect_checks)
        return f"{named} may be broken, which is not proven; {way_out}"
    if rule.design == "fixed" and min(map(len, comparison.candidate.values())) < rule.min_repeats:
        return f"a drop takes at least {rule.min_repeats} repeats to prove, and is not ruled out"
    return f"a drop is neither proven nor ruled out ({significance}); {way_out}"


def _of_instructions(comparison: Comparison, decision: Decision) -> str | None:
    """The reason, where only instructions decide the verdict."""
    checks = comparison.broken_checks or comparison.fails_now or comparison.suspect_checks
    labels = list(dict.fromkeys(each.instruction for each in checks))
    if not labels or None in labels or (decision.dropped and not decision.broken):
        return None
    more = f", and {count(len(labels) - 1, 'more instruction')}" if labels[1:] else ""
    if decision.on_checks == "watch":
        return f"it may no longer follow {labels[0]}{more}, which is not proven"
    if decision.broken:
        return f"It no longer follows {labels[0]}{more} (p = {decision.p_value:.2g})."
    if decision.fails_now:
        return f"It no longer follows {labels[0]}{more}. Its baseline is too shallow for a proof."
    return None


def _grown(growth: Growth) -> str:
    if growth.measure == "tokens":
        what, unit = f"A task takes {growth.ratio:.1f} times the tokens", ""
    else:
        what, unit = f"An answer is {growth.ratio:.1f} times as long", " characters"
    return f"{what}: {growth.after:,.0f}{unit}, and {growth.before:,.0f} before"


def _named(comparison: Comparison, checks: Sequence[CheckCounts]) -> str:
    """The cases of these checks. If they are few, a case that has several also says which."""
    by_case: dict[str, list[str]] = {}
    for each in checks:
        has_several = any(len(result.checks) > 1 for result in comparison.trials[0][each.case])
        own = by_case.setdefault(each.case, [])
        name = "not chosen" if each.check == TRIGGER else each.instruction or each.check
        if has_several and each.check != WHOLE_CASE and len(checks) <= _MAX_NAMED_CHECKS:
            own.append(name)
    return listed([f"{case} ({'; '.join(own)})" if own else case for case, own in by_case.items()])


def listed(cases: Sequence[str]) -> str:
    rest = len(cases) - _MAX_NAMED_CASES
    return ", ".join(cases[:_MAX_NAMED_CASES]) + (f" and {rest} more" if rest > 0 else "")
