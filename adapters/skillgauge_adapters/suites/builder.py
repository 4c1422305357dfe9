"""Collects the parts of one case, so that every format accounts for its checks in one way."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skillgauge.kernel import Assertion, Case, File
from skillgauge_adapters.suites.fields import FieldError, Fields
from skillgauge_adapters.suites.fixtures import Fixtures, workspace_path

RUNS_CODE = "it would run code from the suite"
UNSUPPORTED = "skillgauge has no such check"


class CaseBuilder:
    def __init__(self, path: Path, line: int, fixtures: Fixtures) -> None:
        self.path = path
        self.assertions: list[Assertion] = []
        self.rubric: list[str] = []
        self._line = line
        self._fixtures = fixtures
        self._files: dict[str, File] = {}
        self._check_files: dict[str, File] = {}
        self._unrunnable: list[str] = []
        self._blockers: list[str] = []

    def check(self, kind: str, target: Any, weight: float = 1.0, /, **options: Any) -> None:
        given = {key: value for key, value in options.items() if value is not None}
        self.assertions.append(Assertion(kind, target, weight, given))

    def check_file(self, path: str, weight: float = 1.0, *, exists: bool) -> None:
        """Call it once the fixtures are staged."""
        kind = "file_exists" if exists else "file_not_exists"
        if path.removeprefix("./") in self._files:
            self.cannot_run(f"{kind} {path}", "a trace does not show that a fixture was deleted")
        else:
            self.check(kind, path, weight)

    def cannot_run(self, check: str, reason: str = UNSUPPORTED) -> None:
        self._unrunnable.append(f"{check}: {reason}")

    def cannot_decide(self, check: str) -> None:
        """Without this check on the outcome, the others would pass work that failed."""
        self.block(f"its check {check} cannot run here")

    def name_the_rest(self, fields: Fields, label: str) -> None:
        """In a mapping of checks, a key that nothing has read is a check that we do not know."""
        for key, value in fields.rest().items():
            if value not in (None, "", [], {}):
                self.cannot_run(f"{label} `{key}`")

    def block(self, reason: str) -> None:
        """Without something that it needs, a trial would measure our gap and not the skill."""
        self._blockers.append(reason)

    def stage(self, written: str, *bases: Path) -> None:
        with self._paths():
            files = self._fixtures.read(written, *bases)
        if files is None:
            self.block(f"its fixture {written} is missing")
        self._files |= {file.path: file for file in files or ()}

    def hide(self, written: str) -> None:
        """A file or folder that only checks see."""
        with self._paths():
            files = self._fixtures.read(written)
        if files is None:
            self.block(f"its check file {written} is missing")
        self._check_files |= {file.path: file for file in files or ()}

    def hide_text(self, written: str, text: str) -> None:
        file = self._inline(written, text)
        self._check_files[file.path] = file

    def stage_text(self, written: str, text: str) -> None:
        file = self._inline(written, text)
        self._files[file.path] = file

    def locate(self, written: str, *bases: Path) -> Path:
        """A file that is part of the suite itself."""
        with self._paths():
            if (path := self._fixtures.locate(written, *bases)) is None:
                raise ValueError(f"the file {written!r} is missing")
        return path

    def build(
        self,
        case_id: str,
        prompt: str,
        *,
        should_trigger: bool,
        skill: str | None,
        extra: Mapping[str, Any],
    ) -> Case:
        reason = "a negative case tests only that the skill is not chosen"
        unjudged = (f"{_opening(text)!r}: {reason}" for text in self.rubric if not should_trigger)
        return Case(
            id=case_id.strip(),
            prompt=prompt,
            should_trigger=should_trigger,
            assertions=tuple(self.assertions),
            rubric=tuple(self.rubric) if should_trigger else (),
            unrunnable=(*self._unrunnable, *unjudged),
            skill=skill,
            files=tuple(self._files.values()),
            check_files=tuple(self._check_files.values()),
            blocker="; ".join(self._blockers) or None,
            extra=extra,
            origin=f"{self.path}:{self._line}",
        )

    def _inline(self, written: str, text: str) -> File:
        with self._paths():
            return File(workspace_path(written), text.encode())

    @contextmanager
    def _paths(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise FieldError(self._line, str(error)) from None


def _opening(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= 60 else f"{words[:59]}…"
