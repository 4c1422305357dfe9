"""A post through relevance, draft, critic and verifier; a proposed write through the rail."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve

from skillgauge.files.records import checked
from skillgauge.kernel import Ask, InputError, Request
from skillgauge_adapters.phase1.prompts import Critique, Prompts, Relevance, read_answer
from skillgauge_graders.phase1.gates import (
    Dossier,
    Draft,
    Outcome,
    Segment,
    Task,
    evaluate_rail,
    given,
    through_gates,
)

T = TypeVar("T")

_TYPICAL_DRAFT = Draft(posture="ask", segments=(Segment(type="question", text="x" * 600),))


class _MalformedError(Exception):
    """A model gave a malformed answer. Unlike an outage, that is its own doing, and is scored."""


def foresee(request: Request, options: Mapping[str, Any]) -> dict[str, str]:
    task, dossier, prompts = _read(request, options)
    if task.post is None or dossier is None:
        return {}
    drafts = {"relevance": None, "reply_draft": None, "critic": _TYPICAL_DRAFT}
    return {name: "".join(prompts.of(name, task, dossier, drafts[name])) for name in drafts}


async def conduct(request: Request, options: Mapping[str, Any], ask: Ask) -> str:
    task, dossier, prompts = _read(request, options)
    if task.write:
        outcome = evaluate_rail(task.write, dossier)
    elif dossier is None:
        outcome = Outcome(terminal_status="gate_blocked", gate_violation_codes=("missing_dossier",))
    else:
        try:
            outcome = await _respond(task, dossier, prompts, ask)
        except _MalformedError as error:
            outcome = Outcome(terminal_status="drafting_failed", terminal_reason=str(error))
    return outcome.as_json()


async def _respond(task: Task, dossier: Dossier, prompts: Prompts, ask: Ask) -> Outcome:
    async def phase(name: str, record_type: type[T], draft: Draft | None = None) -> T:
        system, message = prompts.of(name, task, dossier, draft)
        answer = await (ask(name, message, system=system) if system else ask(name, message))
        try:
            return read_answer(answer, record_type)
        except ValueError as error:
            raise _MalformedError(f"the answer of {name} is malformed: {error}") from None

    relevance = await phase("relevance", Relevance)
    if not relevance.relevant:
        reason = relevance.reason
        return Outcome(
            terminal_status="not_relevant", terminal_reason=reason, source_relevant=False
        )
    draft = await phase("reply_draft", Draft)
    critique = None if draft.posture == "abstain" else await phase("critic", Critique, draft)
    if critique and critique.verdict == "revise":
        draft = critique.revised_draft or draft

    outcome = Outcome(source_relevant=True, posture=draft.posture, structured_draft=draft)
    if critique and critique.verdict == "reject":
        return evolve(outcome, terminal_status="critic_rejected", terminal_reason=critique.feedback)
    if draft.posture != "abstain" and relevance.score < task.relevance_threshold:
        reason = f"its score, {relevance.score:g}, is under {task.relevance_threshold:g}"
        return evolve(outcome, terminal_status="low_relevance", terminal_reason=reason)
    return through_gates(draft, task, dossier)


def _read(request: Request, options: Mapping[str, Any]) -> tuple[Task, Dossier | None, Prompts]:
    try:
        task, dossier = given(request.files)
    except ValueError as error:
        raise InputError(f"it is not of a Phase 1 corpus: {error}.") from error
    return task, dossier, checked(options, Prompts, Path("its options"), "phase1")
