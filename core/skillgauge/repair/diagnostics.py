"""What one failing trial shows, without a model: each failed check, its line and its reason."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from attrs import frozen

from skillgauge.files.text import both_ends
from skillgauge.kernel import Case, Instruction, Trace
from skillgauge.measure.causes import (
    Miss,
    Nature,
    misses,
    was_cut_short,
    was_passed_over,
    wording_of,
)
from skillgauge.repair.skill_text import FORMAT_NAMES, INSTRUCTIONS, Definition, Promise, clip
from skillgauge.study import Result
from skillgauge.suites.trace_grades import CheckResult
from skillgauge.suites.transcript import all_replies, steps_of

Category = Literal[
    "missing_capability",
    "format_mismatch",
    "hallucinated_content",
    "incomplete_output",
    "wrong_tool_use",
    "partial_success",
]
Severity = Literal["HIGH", "MEDIUM", "LOW"]

CATEGORIES: dict[Category, Severity] = {
    "missing_capability": "HIGH",
    "format_mismatch": "HIGH",
    "hallucinated_content": "HIGH",
    "incomplete_output": "MEDIUM",
    "wrong_tool_use": "MEDIUM",
    "partial_success": "LOW",
}
"""A failed assertion's kind, by which scripts can group failures. It names no cause."""

_BY_NATURE: dict[Nature, Category] = {
    "trigger": "wrong_tool_use",
    "tool": "wrong_tool_use",
    "format": "format_mismatch",
    "forbidden": "hallucinated_content",
    "wrong_value": "hallucinated_content",
}
_IN_A_PIPELINE: dict[str, tuple[Category, str]] = {
    "ended drafting_failed": ("format_mismatch", "A phase did not answer in its form."),
    "ended gate_blocked|^content_safety": (
        "hallucinated_content",
        "The draft says what the dossier does not allow.",
    ),
    "ended (not_relevant|low_relevance)|, not not_relevant$": (
        "missing_capability",
        "The relevance phase misjudged the post.",
    ),
    "ended critic_rejected": ("missing_capability", "The critic rejected the draft."),
    "^required_facts": (
        "incomplete_output",
        "The reply leaves out a fact that the post calls for.",
    ),
}
"""The category and the meaning of a pipeline's failure, by a pattern of the failed check."""
_FORM_WORDS = ("format", "output", "reply", "respon", "answer", "only", "whole", "exactly")
_COMMON_WORDS = {"the", "and", "for", "with", "that", "has", "are", "from", "not", "const", "type"}
_MAX_WORDS = 30
_MAX_QUOTED_BYTES = 16_000
_SUMMARY_CHARACTERS = 80
_STEP_CHARACTERS = 200


@frozen(kw_only=True)
class FailedCheck:
    check: str
    """The check or the instruction, and then what the assertion found or the judge said."""
    category: Category | None = None
    """None for what a judge graded."""
    severity: Severity | None = None
    promise: Promise | None = None
    """An instruction's line. For another check, the line that shares most of its words, if any."""
    instruction: str | None = None
    step: str | None = None
    """The step of the trial that the judge pointed at."""

    def __str__(self) -> str:
        lines = [self.check]
        if self.promise and not self.instruction:
            lines.append(f"The nearest line: {self.promise}")
        if self.step:
            lines.append(f"At this step: {self.step}")
        return "\n     ".join(lines)


@frozen(kw_only=True)
class Diagnostic:
    skill: str
    case: str
    prompt: str
    output: str
    checks: int
    failed_checks: tuple[FailedCheck, ...]
    root_causes: tuple[str, ...]
    """What the trace shows beyond the checks, and what a verifier said."""
    remediation: tuple[str, ...] = ()
    """A verifier's proposals."""

    def __str__(self) -> str:
        task = " ".join(self.prompt.split())
        task = task[:_SUMMARY_CHARACTERS] + ("…" if len(task) > _SUMMARY_CHARACTERS else "")
        parts = {
            f"FAILED CHECKS ({len(self.failed_checks)}/{self.checks})": [
                f"{number}. {check}" for number, check in enumerate(self.failed_checks, 1)
            ],
            "ROOT CAUSES": [f"- {cause}" for cause in self.root_causes],
            "REMEDIATION": [f"{n}. {step}" for n, step in enumerate(self.remediation, 1)],
        }
        told = ("\n  ".join((f"{title}:", *lines)) for title, lines in parts.items() if lines)
        return "\n\n".join((f'DIAGNOSTIC: {self.skill} failed on {self.case}: "{task}"', *told))


def classify(
    skill: str,
    definition: Definition,
    case: Case,
    result: Result,
    trace: Trace,
    *,
    offered: bool,
    first: Collection[str] = (),
) -> Diagnostic:
    """Describe a trial's failure. `result` must have failed checks. Those in `first` lead."""
    instructions = {each.check: each for each in case.instructions}
    judged = [
        c for c in result.checks if c.passed is False and c.check in (*instructions, *case.rubric)
    ]
    labels = tuple(f"{name}: " for name in (*(i.label for i in case.instructions), *case.rubric))
    found = [
        miss for miss in misses(case, result, trace) if not f"{miss.text}: ".startswith(labels)
    ]
    failed = [
        _of_judge(definition, each, instructions.get(each.check), case, trace) for each in judged
    ]
    if case.standalone:
        failed += (_graded_as(miss.text, _of_pipeline(miss.text)[0]) for miss in found)
    else:
        failed += _categorise(definition, case, found, trace)
    failed.sort(key=lambda each: not is_among(each, first))
    return Diagnostic(
        skill=skill,
        case=case.id,
        prompt=clip(case.prompt, _MAX_QUOTED_BYTES),
        output=clip(all_replies(trace) if case.instructions else trace.output, _MAX_QUOTED_BYTES),
        checks=max(len(failed), sum(each.passed is not None for each in result.checks)),
        failed_checks=tuple(failed),
        root_causes=tuple(_shown(skill, definition, case, result, trace, offered=offered)),
    )


def is_among(failed: FailedCheck, checks: Collection[str]) -> bool:
    """Whether it is one of these checks, each given by its text or its instruction's id."""
    return failed.instruction in checks or any(
        f"{failed.check}: ".startswith(f"{c}: ") for c in checks
    )


def _shown(
    skill: str, definition: Definition, case: Case, result: Result, trace: Trace, *, offered: bool
) -> Iterator[str]:
    place = f": see {definition.description}" if definition.description else "."
    if not case.should_trigger:
        yield f"Over-triggered{place}"
    elif trace.refusal is not None:
        yield "Refused by the provider's safety filter."
    elif case.standalone:
        yield from filter(None, dict.fromkeys(_of_pipeline(c)[1] for c in result.failed_checks))
    elif offered and was_passed_over(skill, trace):
        yield f"Not triggered{place}"
    elif result.asked and not case.instructions:
        yield "The model asked a question, and the case has no `turns` that answer it."
    elif was_cut_short(case, trace):
        yield "The answer reached the token or turn limit."


def _of_judge(
    definition: Definition,
    result: CheckResult,
    instruction: Instruction | None,
    case: Case,
    trace: Trace,
) -> FailedCheck:
    steps = steps_of(trace, case.prompt) if result.step else ()
    step = " ".join(" ".join(s.text for s in steps if s.message == result.step).split())
    promise = definition.promise_of(telling_words(result.check))
    if instruction and instruction.file and instruction.line:
        place = {"section": INSTRUCTIONS, "file": instruction.file, "text": instruction.quote}
        promise = Promise(line=instruction.line, **place)
    return FailedCheck(
        check=f"{instruction.label if instruction else result.check}: {result.detail}".rstrip(": "),
        promise=promise,
        instruction=instruction.id if instruction else None,
        step=both_ends(step, _STEP_CHARACTERS).replace("\n", " ") or None,
    )


def _of_pipeline(check: str) -> tuple[Category, str]:
    found = (kind for pattern, kind in _IN_A_PIPELINE.items() if re.search(pattern, check))
    return next(found, ("missing_capability", ""))


def _graded_as(check: str, category: Category, promise: Promise | None = None) -> FailedCheck:
    return FailedCheck(
        check=check, category=category, severity=CATEGORIES[category], promise=promise
    )


def _categorise(
    definition: Definition, case: Case, found: Sequence[Miss], trace: Trace
) -> list[FailedCheck]:
    promises = [_promise(definition, miss) for miss in found]
    # A suite has no groups, so the checks that one section promises are taken as one.
    absent = Counter(
        promise.section
        for miss, promise in zip(found, promises, strict=True)
        if promise and miss.nature == "absent"
    )
    failed = [miss.assertion for miss in found]
    kept = (
        definition.promise_of(telling_words(wording_of(assertion)))
        for assertion in case.assertions
        if assertion not in failed and assertion.type in ("contains", "matches_regex")
    )
    partly_kept = {promise.section for promise in kept if promise}

    checks = []
    for miss, promise in zip(found, promises, strict=True):
        category: Category = "missing_capability"
        if miss.nature != "absent":
            category = _BY_NATURE[miss.nature]
        elif trace.truncated or (promise and absent[promise.section] > 1):
            category = "incomplete_output"
        elif promise and promise.section in partly_kept:
            category = "partial_success"
        checks.append(_graded_as(miss.text, category, promise))
    return sorted(checks, key=lambda check: [*CATEGORIES, None].index(check.category))


def _promise(definition: Definition, miss: Miss) -> Promise | None:
    if miss.nature == "trigger":
        return definition.description
    if miss.assertion is None:
        return definition.promise_of(telling_words(miss.text.partition(": ")[0]))
    wording = wording_of(miss.assertion)
    if miss.nature != "format":
        return definition.promise_of(telling_words(wording))
    names = FORMAT_NAMES.get("json" if miss.assertion.type == "json_schema" else wording.lower())
    named = definition.promise_of(names or telling_words(wording), _FORM_WORDS)
    general = definition.promise_of((), _FORM_WORDS)
    # A pattern's words are its content, which says less about the form than "Reply with only".
    return (named or general) if names else (general or named)


def telling_words(text: str) -> tuple[str, ...]:
    words = dict.fromkeys(re.findall(r"\w+", text.casefold()))
    telling = (w for w in words if w not in _COMMON_WORDS and (len(w) > 2 or not w.isascii()))
    return tuple(telling)[:_MAX_WORDS]
