"""What a pipeline makes: a structured draft, and the outcome of a run."""

import json
from typing import Any, Literal, TypeVar

import cattrs
from attrs import frozen

from skillgauge.files.records import from_json_value, reasons, to_json_value

T = TypeVar("T")

Posture = Literal["answer", "engage", "ask", "abstain"]
Status = Literal[
    "not_relevant",
    "low_relevance",
    "abstained",
    "surfaced",
    "gate_blocked",
    "critic_rejected",
    "drafting_failed",
]

_SEGMENT_KEYS = {
    "declarative": ("fact_id", "text"),
    "resource": ("resource_id",),
    "question": ("text",),
}


@frozen(kw_only=True)
class Segment:
    type: Literal["declarative", "resource", "question"]
    text: str = ""
    fact_id: str = ""
    resource_id: str = ""

    def __attrs_post_init__(self) -> None:
        needed = _SEGMENT_KEYS[self.type]
        for key in ("text", "fact_id", "resource_id"):
            if bool(getattr(self, key).strip()) != (key in needed):
                raise ValueError(f"a {self.type} segment has just {' and '.join(needed)}")


@frozen(kw_only=True)
class Draft:
    posture: Posture
    segments: tuple[Segment, ...] = ()
    claims: tuple[str, ...] = ()
    resources_used: tuple[str, ...] = ()
    abstain_reason: str | None = None

    def __attrs_post_init__(self) -> None:
        if self.posture != "abstain":
            if self.abstain_reason is not None:
                raise ValueError("only an abstention has an abstain_reason")
        elif self.segments or self.claims or self.resources_used:
            raise ValueError("an abstention has no segments, claims or resources")
        elif not (self.abstain_reason or "").strip():
            raise ValueError("an abstention needs an abstain_reason")


@frozen(kw_only=True)
class Outcome:
    """A pipeline's output, as JSON. A rail case has only `rail_violations`."""

    terminal_status: Status | None = None
    terminal_reason: str | None = None
    source_relevant: bool | None = None
    posture: Posture | None = None
    structured_draft: Draft | None = None
    validated_text: str | None = None
    """The text that is published if the status is `surfaced`, or else that a gate held back."""
    gate_violation_codes: tuple[str, ...] = ()
    rail_violations: tuple[str, ...] = ()

    def as_json(self) -> str:
        return json.dumps(to_json_value(self), ensure_ascii=False, indent=1)


def parsed(value: Any, record_type: type[T], place: str = "$") -> T:
    """A JSON value as a record, skipping unknown keys. Raises `ValueError`, which says where."""
    if not isinstance(value, dict):
        raise ValueError(f"expected a mapping @ {place}")
    try:
        return from_json_value(value, record_type)
    except cattrs.BaseValidationError as error:
        raise ValueError("; ".join(reasons(error, place))) from None
