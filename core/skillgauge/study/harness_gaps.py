"""Gaps in the harness that only the trials could show. Such failures count in no rate.

The baseline decides. If it can pass a case as it stands, a failure elsewhere is no gap of ours.
"""

from collections.abc import Sequence

from skillgauge.kernel.trials import Ungraded
from skillgauge.replay.results import Result, Results, check_rate, tally
from skillgauge.stats.verdicts import FAILING_BELOW

GAP = "not measured"
NEEDS_TURNS = "the model asked a question, and the case has no answer to it. Add `turns` or `user`"


def excused(arms: Sequence[Results], doubt: str | None) -> list[Results]:
    """The arms' results, baseline first, with those that prove nothing left ungraded."""
    baseline = arms[0]
    reasons = {case: NEEDS_TURNS for case, results in baseline.items() if _mostly_asks(results)}
    if doubt and is_failing([result for results in baseline.values() for result in results]):
        reasons = dict.fromkeys(baseline, f"it may fail for what it lacks: {doubt}") | reasons
    if not reasons:
        return list(arms)
    return [
        {
            case: [_ungraded(each, reasons[case]) for each in results]
            if case in reasons
            else results
            for case, results in arm.items()
        }
        for arm in arms
    ]


def is_failing(results: Sequence[Result]) -> bool:
    """Whether under a fifth of the checks pass, and of the whole trials too."""
    rate, (passed, graded) = check_rate(results), tally(results)
    return rate is not None and max(rate + 1e-9, passed / max(1, graded)) < float(FAILING_BELOW)


def excuse_in(results: Results) -> str | None:
    found = (result.ungraded for trials in results.values() for result in trials)
    return next((each.reason for each in found if each and each.dimension == GAP), None)


def is_excused(results: Sequence[Result]) -> bool:
    return bool(results and (last := results[-1].ungraded) and last.dimension == GAP)


def _mostly_asks(results: Sequence[Result]) -> bool:
    asked = sum(result.asked for result in results)
    return asked > 0 and 2 * asked >= tally(results).trials


def _ungraded(result: Result, reason: str) -> Result:
    if result.graded is None:
        return result
    gap = Ungraded(GAP, reason)
    return result._replace(passed=None, score=None, scores=(), checks=(), graded=None, ungraded=gap)
