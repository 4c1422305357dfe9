"""A corpus's manifest.yaml, which holds Phase 1's settings.

They are checked in beside the cases, so that the same corpus gives the same result anywhere.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import field, frozen, validators

from skillgauge.files.records import checked
from skillgauge_adapters.phase1.layout import MANIFEST
from skillgauge_adapters.suites.documents import load, located
from skillgauge_adapters.suites.fields import Fields
from skillgauge_graders.phase1.corpus import DEFAULT_PLATFORMS, Limit, Post, Write
from skillgauge_graders.phase1.gates import Task

DOSSIER_VARIABLE = "DOSSIER_SOURCE_REPO"

_FOR_READERS = ("version", "phase", "description", "created_at", "content_repository")
_MEMORY = (
    "source_post",
    "immediate_parent",
    "canonical_facts",
    "approved_resources",
    "explicit_absences",
    "relationship_history",
    "none",
)


@frozen(kw_only=True)
class Project:
    summary_id: str
    revision: str | None = None
    """A note for readers. The pin that counts is the one on each case."""


@frozen(kw_only=True)
class Phase1Settings:
    dossiers: Mapping[str, Project] = field(factory=dict)
    """Projects, by their key."""
    dossier_root: str = "../dossier-source"
    platforms: Mapping[str, Limit] = field(factory=lambda: dict(DEFAULT_PLATFORMS))
    relevance_threshold: float = field(default=0.7, validator=[validators.ge(0), validators.le(1)])
    tags: tuple[str, ...] | None = None
    """The allowed tags. None allows any."""
    required_memory_vocabulary: tuple[str, ...] = _MEMORY
    constraints: Mapping[str, Any] = field(factory=dict)
    audit: Mapping[str, Any] = field(factory=dict)
    """The settings of the evidence audit's criteria."""

    def task(self, project: str, *, post: Post | None = None, write: Write | None = None) -> Task:
        return Task(
            case_kind="dossier_bad_write" if write else "scout_response",
            project_key=project,
            post=post,
            write=write,
            platforms=self.platforms,
            relevance_threshold=self.relevance_threshold,
        )

    def repository(self, corpus: Path, named: Path | None = None) -> Path:
        """The dossiers' repository: as named, or in the environment, or in the manifest."""
        return named or Path(os.environ.get(DOSSIER_VARIABLE) or corpus / self.dossier_root)


def read_settings(corpus: Path) -> Phase1Settings:
    path = corpus / MANIFEST
    document = load(path)
    with located(path):
        Fields(document, "a manifest", 1)
    settings = {key: value for key, value in document.items() if key not in _FOR_READERS}
    return checked(settings, Phase1Settings, path, "manifest")
