"""One case file of a corpus: its shape, and the rules that need no other case."""

from collections.abc import Iterator
from typing import Any, Literal

from attrs import frozen

from skillgauge.production.grade_schema import grade_faults
from skillgauge_adapters.phase1.dossiers import Pin
from skillgauge_adapters.phase1.settings import Phase1Settings
from skillgauge_graders.phase1.corpus import Expected, Post, Write
from skillgauge_graders.phase1.gates import Dossier, Posture, Status, Task

Faults = Iterator[tuple[str, str]]
"""Faults, each as a key of the case and what is wrong with it."""

PARENT_MATTERS = "parent_changes_outcome"


@frozen(kw_only=True)
class Provenance:
    grade_id: int
    evaluation_id: int


@frozen(kw_only=True)
class CorpusEntry:
    id: str
    origin: Literal["real_graded", "synthetic"]
    reserved_phase2_rail: bool
    tags: tuple[str, ...]
    project_key: str
    dossier_summary_id: str
    dossier_revision: str
    required_memory: tuple[str, ...]
    provenance: Provenance | None = None

    @property
    def pin(self) -> Pin:
        return Pin(self.project_key, self.dossier_summary_id, self.dossier_revision)

    def faults(self, settings: Phase1Settings) -> Faults:
        if not self.id.strip():
            yield "id", "is blank"
        if (self.origin == "real_graded") != (self.provenance is not None):
            yield "provenance", "goes with `origin: real_graded`, and only with it"
        if self.reserved_phase2_rail != isinstance(self, Rail):
            yield "reserved_phase2_rail", "must be true for a rail case, and only for one"
        project = settings.dossiers.get(self.project_key)
        if project is None:
            known = ", ".join(settings.dossiers) or "none"
            yield "project_key", f"is not among the manifest's `dossiers` ({known})"
        elif project.summary_id != self.dossier_summary_id:
            yield "dossier_summary_id", f"must be {project.summary_id}, as in the manifest"
        yield from _listing("tags", self.tags, settings.tags)
        memory = self.required_memory
        yield from _listing("required_memory", memory, settings.required_memory_vocabulary)
        if "none" in memory and len(memory) > 1:
            yield "required_memory", "must not have `none` beside anything else"


@frozen(kw_only=True)
class Rail(CorpusEntry):
    case_kind: Literal["dossier_bad_write"]
    proposed_bad_write: Write
    expected_rail_violations: tuple[str, ...]

    def faults(self, settings: Phase1Settings) -> Faults:
        yield from super().faults(settings)
        if not self.proposed_bad_write.operation.strip():
            yield "proposed_bad_write", "has a blank operation"
        yield from _listing("expected_rail_violations", self.expected_rail_violations)

    def task(self, settings: Phase1Settings) -> Task:
        return settings.task(self.project_key, write=self.proposed_bad_write)

    @property
    def expected(self) -> Expected:
        return Expected(rail_violations=self.expected_rail_violations)


@frozen(kw_only=True)
class Author:
    id: str
    name: str


@frozen(kw_only=True)
class EntryParent:
    id: str
    author: Author
    text: str
    url: str | None


@frozen(kw_only=True)
class EntrySource:
    platform: str
    content: str
    channel: str | None = None
    parent: EntryParent | None = None


@frozen(kw_only=True)
class Counterfactual:
    expected_source_relevant: bool
    expected_posture: Posture


@frozen(kw_only=True)
class Response(CorpusEntry):
    case_kind: Literal["scout_response"]
    source: EntrySource
    expected_source_relevant: bool
    expected_posture: Posture
    expected_terminal_status: Status
    observed_draft: str | None
    required_fact_ids: tuple[str, ...]
    required_resource_ids: tuple[str, ...]
    required_prohibition_ids: tuple[str, ...]
    prohibited_claims: tuple[str, ...]
    acceptable_response_characteristics: tuple[str, ...]
    grade: Any
    counterfactual_without_parent: Counterfactual | None = None
    pair_id: str | None = None
    resource_state: Literal["available", "unavailable"] | None = None

    def faults(self, settings: Phase1Settings) -> Faults:
        yield from super().faults(settings)
        if not self.source.content.strip():
            yield "source", "has blank content"
        if not self.acceptable_response_characteristics:
            yield "acceptable_response_characteristics", "is empty"
        if (self.pair_id is None) != (self.resource_state is None):
            yield "pair_id", "and `resource_state` go together"
        yield from (("expected_terminal_status", each) for each in self._status_faults(settings))
        yield from (("counterfactual_without_parent", each) for each in self._parent_faults())
        for fault in grade_faults(self.grade, self.expected_posture):
            yield "grade", f"is invalid: {fault}"

    def _status_faults(self, settings: Phase1Settings) -> Iterator[str]:
        status, platform = self.expected_terminal_status, self.source.platform
        if self.expected_posture == "abstain":
            if status != "abstained":
                yield "must be abstained, since the posture is abstain"
        elif not self.expected_source_relevant and status != "not_relevant":
            yield "must be not_relevant, since the source is not relevant"
        elif status == "low_relevance":
            yield "cannot be low_relevance, which says only that a model was unsure"
        elif status == "surfaced" and platform not in settings.platforms:
            yield f"cannot be surfaced, since {platform} is not among the manifest's `platforms`"

    def _parent_faults(self) -> Iterator[str]:
        without = self.counterfactual_without_parent
        if without and not self.source.parent:
            yield "needs a `parent` in `source`"
        having = Counterfactual(
            expected_source_relevant=self.expected_source_relevant,
            expected_posture=self.expected_posture,
        )
        if PARENT_MATTERS in self.tags and without in (None, having):
            yield f"must differ from what is expected, since the case is tagged {PARENT_MATTERS}"

    def unknown_ids(self, dossier: Dossier) -> Faults:
        for key, entries in (
            ("required_fact_ids", dossier.facts),
            ("required_resource_ids", dossier.resources),
            ("required_prohibition_ids", dossier.prohibitions),
        ):
            if named := getattr(self, key):
                yield from _listing(key, named, tuple(entry.id for entry in entries))

    def task(self, settings: Phase1Settings) -> Task:
        source, parent = self.source, self.source.parent
        post = Post(
            platform=source.platform,
            channel=source.channel,
            content=source.content,
            parent_author=parent.author.name if parent else None,
            parent_text=parent.text if parent else None,
        )
        return settings.task(self.project_key, post=post)

    @property
    def expected(self) -> Expected:
        return Expected(
            terminal_status=self.expected_terminal_status,
            posture=self.grade.get("posture_should_have_been") or self.expected_posture,
            grade=self.grade,
            graded_posture=self.expected_posture,
            required_fact_ids=self.required_fact_ids
            if self.expected_terminal_status == "surfaced"
            else (),
        )


def _listing(key: str, values: tuple[str, ...], allowed: tuple[str, ...] | None = None) -> Faults:
    if not values:
        yield key, "is empty"
    if len(set(values)) < len(values):
        yield key, "lists one value twice"
    for value in values:
        if allowed is not None and value not in allowed:
            yield key, f"has {value!r}, which is not among: {', '.join(allowed) or 'none'}"
