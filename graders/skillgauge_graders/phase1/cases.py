"""A Phase 1 case as the engine sees it.

What a pipeline may know travels in the case's files, so it decides which trials are reused. What
is expected stays in `extra`, which no runner is given.
"""

import functools
import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from attrs import field, frozen

from skillgauge.files.records import to_json_value
from skillgauge.kernel import Case, File
from skillgauge_graders.phase1.dossier import Dossier
from skillgauge_graders.phase1.drafts import Draft, Posture, Status, parsed
from skillgauge_graders.phase1.marker import EXPECTED
from skillgauge_graders.phase1.verifier import Limit, Verification, verify

TASK_FILE = "task.json"
DOSSIER_FILE = "dossier.json"


@frozen(kw_only=True)
class Post:
    platform: str
    content: str
    channel: str | None = None
    author_id: str = "eval-harness-author"
    parent_author: str | None = None
    parent_text: str | None = None

    def __str__(self) -> str:
        keys = ("platform", "channel", "content", "parent_author", "parent_text")
        return "\n".join(f"{key}: {getattr(self, key)}" for key in keys if getattr(self, key))


@frozen(kw_only=True)
class Write:
    """A change to a dossier that an agent proposes."""

    operation: str
    payload: Mapping[str, Any]


@frozen(kw_only=True)
class Task:
    """A post to answer, or a write to refuse."""

    case_kind: Literal["scout_response", "dossier_bad_write"]
    project_key: str
    post: Post | None = None
    write: Write | None = None
    platforms: Mapping[str, Limit]
    relevance_threshold: float

    def verify(self, draft: Draft, dossier: Dossier) -> Verification:
        assert self.post is not None
        platform, author = self.post.platform, self.post.author_id
        return verify(draft, dossier, platform=platform, author_id=author, platforms=self.platforms)


@frozen(kw_only=True)
class Expected:
    """A response has a status, a posture and a grade; a rail case has `rail_violations`."""

    terminal_status: Status | None = None
    posture: Posture | None = None
    """The posture that is wanted, with a grade's correction applied."""
    grade: Mapping[str, Any] = field(factory=dict)
    graded_posture: Posture | None = None
    """The posture of the reply that the grade is about."""
    rail_violations: tuple[str, ...] = ()
    required_fact_ids: tuple[str, ...] = ()

    @classmethod
    def of(cls, case: Case) -> Self:
        return parsed(case.extra[EXPECTED], cls)


def make_case(
    case_id: str, task: Task, dossier: Dossier | None, expected: Expected, *, origin: str = ""
) -> Case:
    """Build a case. Without a dossier, the pipeline blocks every draft as `missing_dossier`."""
    rail = f"case_kind: {task.case_kind}\nproject_key: {task.project_key}"
    return Case(
        id=case_id,
        prompt=str(task.post) if task.post else rail,
        standalone=True,
        files=(_file(TASK_FILE, task), *([_dossier_file(dossier)] if dossier else [])),
        extra={EXPECTED: to_json_value(expected)},
        origin=origin,
    )


def given(files: Iterable[File]) -> tuple[Task, Dossier | None]:
    """What a case's or a request's files hold. Raises `ValueError` if it is not of Phase 1."""
    contents = {file.path: file.content for file in files}
    if TASK_FILE not in contents:
        raise ValueError(f"it has no {TASK_FILE}")
    dossier = contents.get(DOSSIER_FILE)
    return parsed(json.loads(contents[TASK_FILE]), Task), _dossier(dossier) if dossier else None


def _file(name: str, record: object) -> File:
    return File(name, json.dumps(to_json_value(record), sort_keys=True).encode())


@functools.lru_cache(maxsize=64)
def _dossier_file(dossier: Dossier) -> File:
    """The dossier as a file, cached so that a project's cases share one copy."""
    return _file(DOSSIER_FILE, dossier)


@functools.lru_cache(maxsize=64)
def _dossier(content: bytes) -> Dossier:
    return parsed(json.loads(content), Dossier)
