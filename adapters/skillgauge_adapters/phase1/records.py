"""What a Phase 1 product records of one evaluation, as `extra.phase1` of its episode."""

from typing import Any

import msgspec

from skillgauge.files.times import instant
from skillgauge.kernel import Episode, InputError
from skillgauge_adapters.phase1.dossiers import Pin
from skillgauge_graders.phase1.corpus import EXPECTED
from skillgauge_graders.phase1.gates import Posture, Status

CONTENT_GATES = frozenset(
    (
        *("structure_projections", "fact_ids", "safe_phrasing", "resource_ids"),
        *("url_allowlist", "prohibitions", "platform_limits", "posture"),
    )
)
"""The gates that judge a draft itself, and not the circumstances."""


class _StrictRecord(msgspec.Struct, forbid_unknown_fields=True):
    pass


class Parent(_StrictRecord):
    id: str
    text: str
    author_id: str = ""
    author_name: str | None = None
    url: str | None = None


class Source(_StrictRecord):
    """The post that is answered. Its text is the episode's prompt."""

    platform: str
    post_id: str = ""
    author_id: str = ""
    channel: str | None = None
    url: str | None = None
    parent: Parent | None = None


class Assessment(_StrictRecord):
    relevant: bool
    posture: Posture | None = None


class GateBlock(_StrictRecord):
    reason_code: str
    offending_text: str | None = None
    segment_index: int | None = None


class Event(_StrictRecord):
    """A reply was shown to the public, or to whoever posts it."""

    surfaced_at: str
    platform: str
    author_id: str
    project_key: str

    @property
    def seconds(self) -> float:
        return instant(self.surfaced_at, "surfaced_at")


class ProductRecord(_StrictRecord):
    status: Status
    source: Source
    project_key: str | None = None
    dossier_summary_id: str | None = None
    dossier_revision: str | None = None
    draft: dict[str, Any] | None = None
    """The draft is not checked on import: finding a broken one is the audit's job."""
    without_parent: Assessment | None = None
    gate_blocks: tuple[GateBlock, ...] = ()
    events: tuple[Event, ...] = ()

    @property
    def pin(self) -> Pin | None:
        if self.project_key and self.dossier_summary_id and self.dossier_revision:
            return Pin(self.project_key, self.dossier_summary_id, self.dossier_revision)
        return None


def record_of(episode: Episode) -> ProductRecord:
    """Raises `ValueError`."""
    if EXPECTED not in episode.extra:
        raise ValueError(f"it has no `extra.{EXPECTED}`")
    try:
        record = msgspec.convert(episode.extra[EXPECTED], ProductRecord)
        for event in record.events:
            instant(event.surfaced_at, "surfaced_at")
    except (msgspec.ValidationError, InputError) as error:
        raise ValueError(str(error).replace("`$", f"`$.extra.{EXPECTED}").rstrip(".")) from None
    return record


def attributable_block(episode: Episode, record: ProductRecord) -> GateBlock:
    """A content gate's block that can be traced to a post. Raises `ValueError` if there is none."""
    source = record.source
    if record.status != "gate_blocked":
        raise ValueError(f"it ended {record.status}, not gate_blocked")
    if not (source.post_id.strip() and source.author_id.strip() and episode.prompt.strip()):
        raise ValueError("its post lacks an id, an author or a text")
    for block in record.gate_blocks:
        if block.reason_code in CONTENT_GATES and (block.offending_text or "").strip():
            return block
    raise ValueError("none of its blocks is a content gate's, with the offending text")
