"""The exported file: gzipped JSON lines, in which a record follows those that it refers to.

Its records spell cases, traces and conclusions as store format 2 does.
"""

import hashlib
import json
from typing import Annotated

from msgspec import Meta, Struct

FORMAT = 2
POORLY_MASKED = 1
"""The earlier format, whose records may hold secrets."""

_Digest = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
_Fingerprint = Annotated[str, Meta(pattern=r"\A([0-9a-f]{64})?\Z")]
_Name = Annotated[str, Meta(max_length=10_000)]
_Id = Annotated[int, Meta(ge=1, lt=2**62)]
_Seconds = Annotated[float, Meta(ge=0)]


class _ArchiveLine(Struct, forbid_unknown_fields=True, tag_field="is"):
    pass


class StartLine(_ArchiveLine, tag="skillgauge export"):
    format: int


class BlobLine(_ArchiveLine, tag="file"):
    content: bytes


class VersionLine(_ArchiveLine, tag="version"):
    fingerprint: _Digest
    files: dict[str, bytes]
    programs: list[str]
    is_old: bool = True
    """A store of format 1 or 2 took it, by older rules for fingerprints and private files."""


class SuiteLine(_ArchiveLine, tag="suite"):
    cases: str


class CaseLine(_ArchiveLine, tag="case"):
    asset: _Name
    case: str


class InstructionsLine(_ArchiveLine, tag="instructions"):
    asset: _Name
    version: _Fingerprint
    saved_at: _Seconds
    drafted: str


class TrialLine(_ArchiveLine, tag="trial"):
    id: _Id
    asset: _Name
    fingerprint: _Fingerprint
    runner: _Name
    setup: _Name
    input: _Name
    ended_at: _Seconds
    asked: _Name
    served: _Name | None
    fell_back: bool
    host_version: _Name | None
    seconds: _Seconds
    pinned: bool
    restarts: bool
    error_kind: _Name | None
    error: str | None
    trace: str | None
    messages: str | None = None
    """The conversation before an error. It was masked before it was stored."""


class CheckLine(_ArchiveLine, tag="check"):
    trial: _Id
    key: _Name
    exit_code: Annotated[int, Meta(ge=-(2**32), le=2**32)]
    output: str


class RulingLine(_ArchiveLine, tag="person's grade"):
    trial: _Id
    criterion: str
    met: bool
    votes: dict[str, bool]
    note: str = ""


class StudyLine(_ArchiveLine, tag="study"):
    kind: _Name
    asset: _Name
    fingerprint: _Fingerprint
    suite: _Digest
    started_at: _Seconds
    how: str
    result: str | None


class SightingLine(_ArchiveLine, tag="place"):
    name: _Name
    path: _Name
    version: _Fingerprint
    description: _Name
    body: _Name


class FactLine(_ArchiveLine, tag="fact"):
    name: _Name
    path: _Name
    fact: str


class UseResultLine(_ArchiveLine, tag="result of a use"):
    skill: _Name
    episode: _Name
    question: _Name
    turns: Annotated[int, Meta(ge=0, lt=2**31)]
    followed: bool | None


class SettlementLine(_ArchiveLine, tag="settled lead"):
    skill: _Name
    settlement: str


class EndLine(_ArchiveLine, tag="end"):
    lines: int


ArchiveRecord = (
    StartLine
    | BlobLine
    | VersionLine
    | SuiteLine
    | CaseLine
    | InstructionsLine
    | TrialLine
    | CheckLine
    | RulingLine
    | StudyLine
    | SightingLine
    | FactLine
    | UseResultLine
    | SettlementLine
    | EndLine
)


def judged_trial(setup: str, asked: str) -> int | None:
    """If this is a judge's answer, the trial that it is about; 0 for a control question."""
    return int(asked.partition(":")[0]) if '"asks": "judge"' in setup else None


def is_played_answer(setup: str) -> bool:
    """Whether this is the answer of a model that played a service."""
    return '"asks": "service"' in setup


def rerouted(setup: str, unnamed: str, to_unnamed: str) -> str:
    """The setup, with its route named as the other store names it.

    Each store leaves one route of a runner unnamed, and not always the same one.
    """
    fields = json.loads(setup)
    if (route := fields.pop("via", unnamed)) != to_unnamed:
        fields["via"] = route
    return setup if unnamed == to_unnamed else json.dumps(fields, sort_keys=True)


def suite_digest(cases: str) -> str:
    return hashlib.sha256(cases.encode()).hexdigest()
