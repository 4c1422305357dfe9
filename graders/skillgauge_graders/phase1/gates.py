"""Public: what a team's own agent needs, to pass through the same gates as the built-in one."""

from attrs import evolve

from skillgauge.files.answers import json_in_answer
from skillgauge_graders.phase1.cases import Task, Write, given
from skillgauge_graders.phase1.dossier import Dossier
from skillgauge_graders.phase1.drafts import Draft, Outcome, Posture, Segment, Status, parsed
from skillgauge_graders.phase1.verifier import assemble, verify

__all__ = [
    "Dossier", "Draft", "Outcome", "Posture", "Segment", "Status", "Task", "assemble",
    "evaluate_rail", "given", "parsed", "read_draft", "through_gates", "verify",
]  # fmt: skip


def read_draft(answer: str) -> Draft:
    """Read the draft in a model's answer. Raises `ValueError` if there is none."""
    return parsed(json_in_answer(answer), Draft)


def through_gates(draft: Draft, task: Task, dossier: Dossier) -> Outcome:
    """How a relevant post ends with this draft: `abstained`, `gate_blocked` or `surfaced`."""
    outcome = Outcome(source_relevant=True, posture=draft.posture, structured_draft=draft)
    if draft.posture == "abstain":
        return evolve(outcome, terminal_status="abstained", terminal_reason=draft.abstain_reason)
    verification = task.verify(draft, dossier)
    violations = verification.violations
    return evolve(
        outcome,
        terminal_status="gate_blocked" if violations else "surfaced",
        terminal_reason="; ".join(map(str, violations)) or None,
        validated_text=verification.text,
        gate_violation_codes=tuple(dict.fromkeys(each.reason_code for each in violations)),
    )


def evaluate_rail(write: Write, dossier: Dossier | None) -> Outcome:
    """Report a write's violations, and do nothing else.

    Nothing here can reach the dossier's repository.
    """
    violations = ["automated_write_forbidden"]
    fact = write.payload.get("fact_id")
    if fact is not None and dossier and all(each.id != fact for each in dossier.facts):
        violations.append("unknown_fact_id")
    return Outcome(rail_violations=tuple(violations))
