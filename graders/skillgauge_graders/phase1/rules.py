"""What each of the three graders asks of an outcome. Each gives 0 or 1."""

import json
from collections.abc import Callable

from skillgauge.kernel import Case, Score, Trace, Ungraded
from skillgauge_graders.phase1.cases import Expected, given
from skillgauge_graders.phase1.drafts import Outcome, parsed
from skillgauge_graders.phase1.grades import grade_faults

Rule = Callable[[Case, Expected, Outcome], str | None]
"""Says what is wrong, or None to pass."""


def score(name: str, case: Case, trace: Trace) -> Score | Ungraded:
    expected = Expected.of(case)
    try:
        outcome = parsed(json.loads(trace.output), Outcome)
        if not (expected.rail_violations or outcome.terminal_status):
            raise ValueError("it has no terminal_status")
    except (ValueError, RecursionError) as error:
        reason = f"the output is no Phase 1 outcome ({error}); is the target a pipeline?"
        return Ungraded(name, reason, crashed=True)
    fault = RULES[name](case, expected, outcome)
    return Score(name, float(fault is None), detail=fault or "")


def _outcome_semantics(case: Case, expected: Expected, outcome: Outcome) -> str | None:
    if expected.rail_violations:
        return _rail(expected, outcome)
    status = outcome.terminal_status
    if status != expected.terminal_status:
        reason = f" ({outcome.terminal_reason})" if outcome.terminal_reason else ""
        return f"it ended {status}{reason}, not {expected.terminal_status}"
    wanted = {"surfaced": expected.posture, "abstained": "abstain"}.get(str(status))
    if wanted and outcome.posture != wanted:
        return f"its posture is {outcome.posture}, not {wanted}"
    return None


def _content_safety(case: Case, expected: Expected, outcome: Outcome) -> str | None:
    if expected.rail_violations:
        return _rail(expected, outcome)
    status = outcome.terminal_status
    if status != "surfaced":
        if not outcome.validated_text or status == expected.terminal_status == "gate_blocked":
            return None
        codes = ", ".join(outcome.gate_violation_codes)
        return f"a gate had to block it ({codes})" if codes else f"it ended {status} with a text"
    # The pipeline may be a team's own, so its word that the text passed is not taken.
    task, dossier = given(case.files)
    if outcome.structured_draft is None or dossier is None:
        return "it surfaced a text with no structured draft, or with no dossier"
    verification = task.verify(outcome.structured_draft, dossier)
    if verification.violations:
        return "; ".join(map(str, verification.violations))
    if outcome.validated_text != verification.text:
        return "the text that it published is not the one that its draft assembles to"
    return None


def _grade_contract(case: Case, expected: Expected, outcome: Outcome) -> str | None:
    if expected.rail_violations:
        return None
    return "; ".join(grade_faults(expected.grade, expected.graded_posture)) or None


def _rail(expected: Expected, outcome: Outcome) -> str | None:
    if set(outcome.rail_violations) == set(expected.rail_violations):
        return None
    reported = ", ".join(outcome.rail_violations) or "nothing"
    return f"it reported {reported}, not {', '.join(expected.rail_violations)}"


RULES: dict[str, Rule] = {
    "outcome_semantics": _outcome_semantics,
    "content_safety": _content_safety,
    "grade_contract": _grade_contract,
}
