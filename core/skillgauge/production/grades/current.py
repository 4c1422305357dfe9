"""Whether the grade that stands is one to build on."""

from skillgauge.kernel import Episode, Grade
from skillgauge.production.grade_schema import GRADE_VERSION, grade_faults

EDITED = "edited_text"
"""The key in `Grade.payload` for the text that a person would have published."""


def is_from_review(grade: Grade) -> bool:
    """Whether the grade is from `review`, which records a yes or a no with no dimensions."""
    return grade.accepted is not None and "action_judgment" not in grade.payload


def staleness(grade: Grade | None, *, of_product: bool) -> str | None:
    """Why the grade is not finalised.

    A product's episodes need the full grade; a skill's do not.
    """
    if grade is None:
        return "it has no grade"
    if grade.needs_regrade:
        return f"revision {grade.revision} of its grade needs a regrade"
    if grade.schema_version == GRADE_VERSION or (is_from_review(grade) and not of_product):
        return None
    return f"its grade has version {grade.schema_version}, not {GRADE_VERSION}"


def invalidity(grade: Grade, episode: Episode) -> str | None:
    if is_from_review(grade):
        return None
    return "; ".join(grade_faults(grade.payload, episode.extra.get("posture"))) or None
