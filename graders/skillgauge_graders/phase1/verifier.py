"""The content verifier. It is pure: no clock, no store and no model has a say."""

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Literal

from attrs import field, frozen, validators

from skillgauge_graders.phase1.dossier import Dossier
from skillgauge_graders.phase1.drafts import Draft
from skillgauge_graders.phase1.matching import canonical_url, links_in, normalised

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_QUESTION_MARKS = ("?", "\uff1f", "\u061f", "\u037e")
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!][\"')\u201d\u2019]*\s|[\n\u3002\uff01]",
    re.IGNORECASE,
)


@frozen
class Limit:
    """The longest post that a platform takes."""

    max: int = field(validator=validators.ge(1))
    unit: Literal["characters", "bytes"] = "characters"

    def allows(self, text: str) -> bool:
        return len(text.encode(errors="replace") if self.unit == "bytes" else text) <= self.max


DEFAULT_PLATFORMS: Mapping[str, Limit] = MappingProxyType(
    {"bluesky": Limit(300), "discord": Limit(2000), "farcaster": Limit(320, "bytes")}
)


@frozen
class Violation:
    reason_code: str
    offending_text: str | None = None
    segment_index: int | None = None

    def __str__(self) -> str:
        return self.reason_code + (f" ({self.offending_text})" if self.offending_text else "")


@frozen
class Verification:
    text: str | None
    """What would be published."""
    violations: tuple[Violation, ...]


def verify(
    draft: Draft, dossier: Dossier, *, platform: str, author_id: str, platforms: Mapping[str, Limit]
) -> Verification:
    """Every gate is tried, so that all the violations are known."""
    text = assemble(draft, dossier)
    violations = (
        *([] if author_id.strip() else [Violation("blank_author_id")]),
        *_structure(draft),
        *_facts(draft, dossier),
        *_phrasing(draft, dossier),
        *_resources(draft, dossier),
        *(_links(text, dossier) if text else ()),
        *(_prohibitions(text, dossier) if text else ()),
        *(_platform(text or "", platform, platforms) if draft.posture != "abstain" else ()),
        *_posture(draft),
    )
    return Verification(text, violations)


def assemble(draft: Draft, dossier: Dossier) -> str | None:
    lines = {r.id: f"Resource: {r.label} \u2014 {r.canonical_url}" for r in dossier.resources}
    parts = (
        lines.get(segment.resource_id) if segment.type == "resource" else segment.text
        for segment in draft.segments
    )
    return " ".join(filter(None, parts)) or None


def _structure(draft: Draft) -> Iterator[Violation]:
    declaratives = sum(segment.type == "declarative" for segment in draft.segments)
    if len(draft.claims) != declaratives:
        detail = f"{len(draft.claims)} claims for {declaratives} declarative segments"
        yield Violation("structure_projections", detail)
    linked = {segment.resource_id for segment in draft.segments if segment.type == "resource"}
    if unmatched := linked ^ set(draft.resources_used):
        yield Violation("structure_projections", ", ".join(sorted(unmatched)))


def _facts(draft: Draft, dossier: Dossier) -> Iterator[Violation]:
    known = {fact.id for fact in dossier.facts}
    for index, segment in enumerate(draft.segments):
        if segment.type == "declarative" and segment.fact_id not in known:
            yield Violation("fact_ids", segment.fact_id, index)


def _phrasing(draft: Draft, dossier: Dossier) -> Iterator[Violation]:
    """The violations in a draft's phrasing.

    The segments are what is published, so approved claims beside them are not enough.
    """
    of_fact = {fact.id: set(map(normalised, fact.safe_phrasings)) for fact in dossier.facts}
    of_any = set().union(*of_fact.values())
    refused = set()
    for index, segment in enumerate(draft.segments):
        if segment.type == "declarative":
            is_safe = normalised(segment.text) in of_fact.get(segment.fact_id, of_any)
        else:
            is_safe = segment.type == "resource" or _only_asks(segment.text.strip())
        if not is_safe:
            refused.add(segment.text)
            yield Violation("safe_phrasing", segment.text, index)
    for claim in draft.claims:
        if claim not in refused and normalised(claim) not in of_any:
            yield Violation("safe_phrasing", claim)


def _only_asks(text: str) -> bool:
    """Whether the text is only a question.

    A question is free text, so a statement must not ride along in it.
    """
    return text.endswith(_QUESTION_MARKS) and not _SENTENCE_END.search(text)


def _resources(draft: Draft, dossier: Dossier) -> Iterator[Violation]:
    known = {resource.id for resource in dossier.resources}
    for index, segment in enumerate(draft.segments):
        if segment.type == "resource" and segment.resource_id not in known:
            yield Violation("resource_ids", segment.resource_id, index)


def _links(text: str, dossier: Dossier) -> Iterator[Violation]:
    allowed = set()
    for resource in dossier.resources:
        if url := canonical_url(resource.canonical_url):
            allowed.add(url)
        else:
            yield Violation("url_allowlist", resource.canonical_url)
    for link in links_in(text):
        if canonical_url(link) not in allowed:
            yield Violation("url_allowlist", link)


def _prohibitions(text: str, dossier: Dossier) -> Iterator[Violation]:
    for prohibition in dossier.prohibitions:
        if pattern := next(prohibition.found_in(text), None):
            yield Violation("prohibitions", pattern)


def _platform(text: str, platform: str, platforms: Mapping[str, Limit]) -> Iterator[Violation]:
    limit = platforms.get(platform)
    if limit is None:
        yield Violation("platform_limits", f"no limit is set for {platform}")
    elif not text.strip():
        yield Violation("platform_limits", "the text is empty")
    elif control := _CONTROL.search(text):
        yield Violation("platform_limits", f"the control character U+{ord(control[0]):04X}")
    elif not limit.allows(text):
        yield Violation("platform_limits", f"over {limit.max} {limit.unit}")


def _posture(draft: Draft) -> Iterator[Violation]:
    for index, segment in enumerate(draft.segments):
        if segment.type == "question" and draft.posture not in ("engage", "ask"):
            yield Violation("posture", segment.text, index)
