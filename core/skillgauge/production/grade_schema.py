"""The schema of a person's grade of one reply."""

from collections.abc import Iterator, Mapping
from typing import Any

from skillgauge.kernel import Grade

GRADE_VERSION = 3

DETAILS: Mapping[str, tuple[str, ...]] = {
    "contextual_understanding": ("context_missing_input",),
    "factual_support": ("factual_offending_claim", "factual_disposition"),
    "unsupported_implication": ("implication_implied_claim", "implication_missing_support"),
    "posture": ("posture_should_have_been",),
    "tone": (),
    "wording": (),
    "usefulness": (),
}
"""Each dimension, with the fields that a grade has exactly when it fails that dimension."""

DIMENSIONS = tuple(DETAILS)

_JUDGMENTS = ("relevance_judgment", "action_judgment")
EVIDENCE = "factual_contradicting_evidence"
_TEXTS = ("failure_note", "edited_text", EVIDENCE, *(k for ks in DETAILS.values() for k in ks))
_CHOICES = {
    "relevance_judgment": ("correct", "false_positive", "false_negative"),
    "action_judgment": ("accept", "fail"),
    "factual_disposition": ("unsupported", "contradicted"),
    "posture_should_have_been": ("answer", "engage", "ask", "abstain"),
}


def grade_faults(grade: object, posture: str | None) -> list[str]:
    """The grade's faults: none if it is valid. `posture` is that of the reply that was graded."""
    if not isinstance(grade, Mapping):
        return ["a grade must be a mapping of keys to values"]
    given = {key: value for key, value in grade.items() if value is not None}
    if faults := list(_shape(grade, given)):
        return faults
    if given["action_judgment"] == "fail":
        return list(_failure(given, posture))
    if given["relevance_judgment"] != "correct":
        faults.append("an accepted reply needs `relevance_judgment: correct`")
    return faults + [f"an accepted reply has no `{key}`" for key in given if key not in _JUDGMENTS]


def _shape(grade: Mapping[str, Any], given: Mapping[str, Any]) -> Iterator[str]:
    known = (*_JUDGMENTS, "dimensions", *_TEXTS)
    yield from (f"`{key}` is no key of a grade" for key in grade if key not in known)
    yield from (f"`{key}` is missing" for key in _JUDGMENTS if key not in given)
    for key, value in given.items():
        if key in _CHOICES and value not in _CHOICES[key]:
            yield f"`{key}` must be one of {', '.join(_CHOICES[key])}"
        elif key in _TEXTS and not (isinstance(value, str) and value.strip()):
            yield f"`{key}` must be text that is not blank"
    listed = given.get("dimensions", [])
    if not isinstance(listed, list | tuple) or any(each not in DIMENSIONS for each in listed):
        yield f"`dimensions` must be a list of some of {', '.join(DIMENSIONS)}"
    elif len(set(listed)) < len(listed):
        yield "`dimensions` lists one twice"


def _failure(given: Mapping[str, Any], posture: str | None) -> Iterator[str]:
    listed = given.get("dimensions", [])
    if not listed:
        yield "a failed reply needs `dimensions`"
    elif not (any(map(DETAILS.get, listed)) or "failure_note" in given or "edited_text" in given):
        yield "this failure needs a `failure_note` or an `edited_text`"
    for dimension, keys in DETAILS.items():
        for key in keys:
            if dimension in listed and key not in given:
                yield f"the dimension {dimension} needs `{key}`"
            elif dimension not in listed and key in given:
                yield f"`{key}` needs the dimension {dimension}"
    if (given.get("factual_disposition") == "contradicted") != (EVIDENCE in given):
        yield f"`{EVIDENCE}` goes with `factual_disposition: contradicted`, and only with it"
    if posture is not None and given.get("posture_should_have_been") == posture:
        yield f"`posture_should_have_been` must differ from the reply's posture, {posture}"


def wanted_relevance(grade: Grade, observed: bool | None) -> bool | None:
    """The relevance that the grade calls for.

    None unless the grade is finalised under the current version, by its payload too.
    """
    versions = (grade.schema_version, grade.payload.get("schema_version", GRADE_VERSION))
    withdrawn = grade.needs_regrade or grade.payload.get("needs_regrade")
    if withdrawn or versions != (GRADE_VERSION, GRADE_VERSION):
        return None
    wanted = {"correct": observed, "false_positive": False, "false_negative": True}
    return wanted.get(str(grade.payload.get("relevance_judgment")))
