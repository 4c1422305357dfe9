"""One failing trial, classified without a model, and the form in which it is printed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from attrs import frozen

from skillgauge.kernel import Case, Trace
from skillgauge.measure.causes import (
    Miss,
    Nature,
    misses,
    was_cut_short,
    was_passed_over,
    wording_of,
)
from skillgauge.repair.skill_text import FORMAT_NAMES, Definition, Promise, clip
from skillgauge.study import Result

Category = Literal[
    "missing_capability",
    "format_mismatch",
    "hallucinated_content",
    "incomplete_output",
    "wrong_tool_use",
    "partial_success",
]
Severity = Literal["HIGH", "MEDIUM", "LOW"]

CATEGORIES: dict[Category, tuple[Severity, str, str]] = {
    "missing_capability": (
        "HIGH",
        "the answer lacks something that is expected of it",
        "Add a step that explicitly produces what is missing, with an example",
    ),
    "format_mismatch": (
        "HIGH",
        "the answer is not in the expected form",
        "State the exact form, show one whole answer, and forbid any text around it",
    ),
    "hallucinated_content": (
        "HIGH",
        "the answer holds something that it must not",
        "Say what to leave out, and to use only what the task gives",
    ),
    "incomplete_output": (
        "MEDIUM",
        "the answer leaves out several parts, or stops early",
        "List every required part as a checklist",
    ),
    "wrong_tool_use": (
        "MEDIUM",
        "the tools were not used as expected",
        "Name the tool for each step, and say when not to use it",
    ),
    "partial_success": (
        "LOW",
        "the answer has the rest of what this section asks for",
        "Make the missing part a requirement of its own",
    ),
}
"""Each category's severity, meaning and usual remedy. The most severe come first."""

_BY_NATURE: dict[Nature, Category] = {
    "trigger": "wrong_tool_use",
    "tool": "wrong_tool_use",
    "format": "format_mismatch",
    "forbidden": "hallucinated_content",
    "wrong_value": "hallucinated_content",
}
_IN_A_PIPELINE: dict[str, tuple[Category, str, str]] = {
    "ended drafting_failed": (
        "format_mismatch",
        "A phase did not answer in its form.",
        "Show that phase one whole answer, and forbid any text around it.",
    ),
    "ended gate_blocked|^content_safety": (
        "hallucinated_content",
        "The draft says what the dossier does not allow.",
        "Have the draft phase copy safe phrasings word for word, and keep to the gates named.",
    ),
    "ended (not_relevant|low_relevance)|, not not_relevant$": (
        "missing_capability",
        "The relevance phase misjudged the post.",
        "Say in its prompt what makes a post relevant, with a near miss as an example.",
    ),
    "ended critic_rejected": (
        "missing_capability",
        "The critic rejected the draft.",
        "Read its feedback, and mend the draft's prompt if it is right, or else the critic's.",
    ),
    "posture is|abstained": (
        "missing_capability",
        "The draft took another posture than the one that is wanted.",
        "Say in its prompt when to answer, engage, ask and abstain.",
    ),
    "^required_facts": (
        "incomplete_output",
        "The reply leaves out a fact that the post calls for.",
        "Have the draft phase first pick the facts that answer the post.",
    ),
}
"""The category, cause and remedy of a pipeline's failure, by a pattern of the failed check."""
_FORM_WORDS = ("format", "output", "reply", "respon", "answer", "only", "whole", "exactly")
_COMMON_WORDS = {"the", "and", "for", "with", "that", "has", "are", "from", "not", "const", "type"}
_MAX_WORDS = 30
_MAX_QUOTED_BYTES = 16_000
_SUMMARY_CHARACTERS = 80


@frozen(kw_only=True)
class FailedCheck:
    check: str
    category: Category
    severity: Severity
    promise: Promise | None
    """The line of the skill that asks for what was checked, if one was found."""

    def __str__(self) -> str:
        return f"[{self.severity}] {self.check} - {label(self.category)}"


@frozen(kw_only=True)
class Diagnostic:
    skill: str
    case: str
    prompt: str
    output: str
    checks: int
    failed_checks: tuple[FailedCheck, ...]
    root_causes: tuple[str, ...]
    remediation: tuple[str, ...]

    def __str__(self) -> str:
        task = " ".join(self.prompt.split())
        task = task[:_SUMMARY_CHARACTERS] + ("…" if len(task) > _SUMMARY_CHARACTERS else "")
        return "\n".join(
            (
                f'DIAGNOSTIC: {self.skill} failed on {self.case}: "{task}"',
                f"\nFAILED ASSERTIONS ({len(self.failed_checks)}/{self.checks}):",
                *(f"  {number}. {check}" for number, check in enumerate(self.failed_checks, 1)),
                "\nROOT CAUSES:",
                *(f"  - {cause}" for cause in self.root_causes),
                "\nREMEDIATION:",
                *(f"  {number}. {step}" for number, step in enumerate(self.remediation, 1)),
            )
        )


def label(category: Category) -> str:
    return category.replace("_", " ").capitalize()


def classify(
    skill: str, definition: Definition, case: Case, result: Result, trace: Trace, *, offered: bool
) -> Diagnostic:
    """Classify a trial's failure. `result` must have failed checks."""
    found = misses(case, result, trace)
    if case.standalone:
        failed = [_graded_as(miss.text, _of_pipeline(miss.text)[0]) for miss in found]
    else:
        failed = _categorise(definition, case, found, trace)
    place = _place(definition.description)
    if not case.should_trigger:
        advice = {f"Over-triggered: {place}": "Say in the description what the skill is not for."}
    elif trace.refusal is not None:
        advice = {"Refused by the provider's safety filter.": "See which words set it off."}
    elif case.standalone:
        advice = dict(_of_pipeline(miss.text)[1:] for miss in found)
    elif result.asked:
        advice = {"The model asked a question.": "Say what to assume, or give the case `turns`."}
    elif offered and was_passed_over(skill, trace):
        # The model never read the instructions, so nothing in them is to blame.
        advice = {f"Not triggered: {place}": "Name this kind of task in the description."}
    else:
        advice = dict(_advice(failed))
        if was_cut_short(case, trace):
            advice["The answer reached the token or turn limit."] = (
                "Ask for the result first, or raise the case's max_tokens."
            )
    return Diagnostic(
        skill=skill,
        case=case.id,
        prompt=clip(case.prompt, _MAX_QUOTED_BYTES),
        output=clip(trace.output, _MAX_QUOTED_BYTES),
        checks=max(len(found), len(case.assertions) + len(result.votes)),
        failed_checks=tuple(failed),
        root_causes=tuple(advice),
        remediation=tuple(advice.values()),
    )


def _of_pipeline(check: str) -> tuple[Category, str, str]:
    found = (row for pattern, row in _IN_A_PIPELINE.items() if re.search(pattern, check))
    return next(found, ("missing_capability", check, "Compare it with a passing output."))


def _graded_as(check: str, category: Category, promise: Promise | None = None) -> FailedCheck:
    severity = CATEGORIES[category][0]
    return FailedCheck(check=check, category=category, severity=severity, promise=promise)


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
    return sorted(checks, key=lambda check: list(CATEGORIES).index(check.category))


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


def _advice(failed: Sequence[FailedCheck]) -> Iterator[tuple[str, str]]:
    """A root cause and a remedy for each category, with the lines that it concerns."""
    for category, checks in groupby(failed, lambda check: check.category):
        _, meaning, remedy = CATEGORIES[category]
        promises = sorted({c.promise for c in checks if c.promise}, key=lambda each: each.line)
        lines = ", ".join(str(promise.line) for promise in promises)
        where = f" (at line{'s' if len(promises) > 1 else ''} {lines})" if promises else ""
        yield f"{label(category)}: {meaning}; {_place(*promises)}", f"{remedy}{where}."


def _place(*promises: Promise | None) -> str:
    found = "; ".join(str(promise) for promise in promises if promise)
    return f"see {found}" if found else "no line of the skill was found that speaks of it."
