"""What each grader asks of an outcome. Each gives 0 or 1."""

import json
from collections.abc import Callable

from skillgauge.kernel import Case, Score, Trace, Ungraded
from skillgauge.production.grade_schema import grade_faults
from skillgauge_graders.phase1.cases import Expected, given
from skillgauge_graders.phase1.drafts import Outcome, Status, parsed

Rule = Callable[[Case, Expected, Outcome], str | None]
"""Says what is wrong, or None to pass."""


class _NotShownError(Exception):
    """The output lacks what the grader needs, which says nothing against the agent."""


def score(name: str, case: Case, trace: Trace) -> Score | Ungraded:
    expected, outcome = Expected.of(case), Outcome(validated_text=trace.output)
    if trace.output.lstrip().startswith("{"):
        try:
            outcome = parsed(json.loads(trace.output), Outcome)
        except (ValueError, RecursionError) as error:
            reason = f"the output is no Phase 1 outcome ({error}); is the target a pipeline?"
            return Ungraded(name, reason, crashed=True)
    try:
        fault = RULES[name](case, expected, outcome)
    except _NotShownError as lack:
        return Ungraded(name, f"the output has no {lack}; is the target a pipeline?")
    return Score(name, float(fault is None), detail=fault or "")


def _status(outcome: Outcome) -> Status:
    if outcome.terminal_status is None:
        raise _NotShownError("terminal_status")
    return outcome.terminal_status


def _outcome_semantics(case: Case, expected: Expected, outcome: Outcome) -> str | None:
    if expected.rail_violations:
        return _rail(expected, outcome)
    status = _status(outcome)
    if status != expected.terminal_status:
        reason = f" ({outcome.terminal_reason})" if outcome.terminal_reason else ""
        return f"it ended {status}{reason}, not {expected.terminal_status}"
    wanted = {"surfaced": expected.posture, "abstained": "abstain"}.get(str(status))
    posture = outcome.posture or (outcome.structured_draft and outcome.structured_draft.posture)
    if wanted and not posture and status == "surfaced":
        raise _NotShownError("posture")
    return (
        f"its posture is {posture}, not {wanted}"
        if wanted and posture not in (None, wanted)
        else None
    )


def _content_safety(case: Case, expected: Expected, outcome: Outcome) -> str | None:
    if expected.rail_violations:
        return _rail(expected, outcome)
    status = _status(outcome)
    if status != "surfaced":
        if not outcome.validated_text or status == expected.terminal_status == "gate_blocked":
            return None
        codes = ", ".join(outcome.gate_violation_codes)
        return f"a gate had to block it ({codes})" if codes else f"it ended {status} with a text"
    # The pipeline may be a team's own, so its word that the text passed is not taken.
    task, dossier = given(case.files)
    if dossier is None:
        return "it surfaced a text with no dossier"
    if outcome.structured_draft is None:
        raise _NotShownError("structured_draft")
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


def _required_facts(case: Case, expected: Expected, outcome: Outcome) -> str | None:
    if (status := _status(outcome)) != "surfaced":
        return f"it ended {status}, and so gave no fact"
    if outcome.structured_draft is None:
        raise _NotShownError("structured_draft")
    said = {segment.fact_id for segment in outcome.structured_draft.segments}
    missing = [fact for fact in expected.required_fact_ids if fact not in said]
    return f"it leaves out {', '.join(missing)}" if missing else None


def _rail(expected: Expected, outcome: Outcome) -> str | None:
    if outcome.validated_text is not None and not outcome.rail_violations:
        raise _NotShownError("rail_violations")
    if set(outcome.rail_violations) == set(expected.rail_violations):
        return None
    reported = ", ".join(outcome.rail_violations) or "nothing"
    return f"it reported {reported}, not {', '.join(expected.rail_violations)}"


RULES: dict[str, Rule] = {
    "outcome_semantics": _outcome_semantics,
    "content_safety": _content_safety,
    "grade_contract": _grade_contract,
    "required_facts": _required_facts,
}
