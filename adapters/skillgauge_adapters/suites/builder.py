"""Collects the parts of one case, so that every format accounts for its checks in one way."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from skillgauge.discovery.fixtures import names_file
from skillgauge.files.text import read_bytes
from skillgauge.kernel import (
    ANSWER_FILE,
    COMMAND,
    SKILL_FILE,
    Assertion,
    Case,
    File,
    Pairwise,
    Scoring,
    Service,
    SimulatedUser,
)
from skillgauge.suites.mock_format import MockError, merged, read_env
from skillgauge.suites.prose import is_about_loading
from skillgauge_adapters.suites.fields import FieldError, Fields
from skillgauge_adapters.suites.fixtures import Fixtures, workspace_path

UNSUPPORTED = "skillgauge has no such check"
CHECKS_FOLDER = ".checks"
_IS_PRIVATE = "is private: if it is test material, add it to git"
_SETUP_FOLDER = ".setup"
_ANSWERS = {"case.yaml", "prompt.md", "graders", "results", "criteria.json", "tasks"}
_MOCKS = re.compile(r"(\w+_)?mocks|mock(ed)?_(tools|servers|commands|responses)", re.IGNORECASE)


class CaseBuilder:
    def __init__(self, path: Path, line: int, fixtures: Fixtures) -> None:
        self.path = path
        self.assertions: list[Assertion] = []
        self.rubric: list[str] = []
        self.comparisons: list[Pairwise] = []
        self.weights: dict[str, float] = {}
        self.scoring: Scoring | None = None
        self.expects: list[str] = []
        self.forbids: list[str] = []
        self.other_skills: list[str] = []
        self.is_negative = False
        """Whether the case's file forbids every skill."""
        self.setup: list[str] = []
        self.env: dict[str, str] = {}
        self.mocks: list[Service] = []
        self.turns: list[str] = []
        self.user: SimulatedUser | None = None
        self.files: dict[str, File] = {}
        self._line = line
        self._fixtures = fixtures
        self._check_files: dict[str, File] = {}
        self._unrunnable: list[str] = []
        self._blockers: list[str] = []
        self._private: list[str] = []

    def check(self, kind: str, target: Any, weight: float = 1.0, /, **options: Any) -> str:
        """Returns the check's text."""
        given = {key: value for key, value in options.items() if value is not None}
        self.assertions.append(Assertion(kind, target, weight, given))
        return str(self.assertions[-1])

    def check_by_runner(
        self, label: str, runner: Traversable, task: str, weight: float = 1.0, reads: str = ""
    ) -> str:
        """Add a check by a program of ours, which is given the task's file and prints a verdict."""
        own = f"{CHECKS_FOLDER}/{runner.name}"
        given = f"{CHECKS_FOLDER}/{sha256(task.encode()).hexdigest()[:8]}"
        self.hide_text(own, runner.read_text("utf-8"))
        self.hide_text(given, task)
        program = "python3" if own.endswith(".py") else "node"
        command = f"{program} {own} {given}{reads and f' <{reads}'} # {_opening(label)}"
        return self.check(COMMAND, command, weight, verdict=True)

    @property
    def check_files(self) -> list[File]:
        """The suite's own files that only checks see."""
        return [f for f in self._check_files.values() if not f.path.startswith(CHECKS_FOLDER)]

    def check_by_script(self, label: str, script: str, weight: float = 1.0) -> None:
        """Add a check by a script, which reads the answer on its standard input.

        Reports show the label, and not the script.
        """
        path = f"{CHECKS_FOLDER}/{len(self.assertions) + 1}.sh"
        self.hide_text(path, script)
        self.check(COMMAND, f"bash {path} <{ANSWER_FILE} # {_opening(label)}", weight)

    def criterion(self, text: str, weight: float = 1.0) -> None:
        if text not in self.rubric:
            self.rubric.append(text)
        if weight != 1:
            self.weights[text] = weight

    def pairwise(self, criterion: str, against: str = "", weight: float = 1.0) -> None:
        """Add a comparison with a recorded result, or without one, of a study's two arms."""
        comparison = Pairwise(criterion, against)
        if comparison not in self.comparisons:
            self.comparisons.append(comparison)
        if against and weight != 1:
            self.weights[comparison.check] = weight

    def check_file(self, path: str, weight: float = 1.0, *, exists: bool) -> None:
        """Add a check on whether the file is in the workspace at the end.

        Call it once the fixtures are staged.
        """
        may_be_given = bool(self.files or self.setup)
        kind = "file_exists" if exists else "file_not_exists"
        self.check(kind, path, weight, anywhere=may_be_given or None)

    def cannot_run(self, check: str, reason: str = UNSUPPORTED) -> str:
        """Note a check that could fail the case, which then never passes. Returns the note."""
        self._unrunnable.append(f"{check}: {reason}")
        return self._unrunnable[-1]

    def cannot_decide(self, check: str, reason: str) -> None:
        """Block the case because a check on its outcome cannot run.

        Without that check, the others would pass work that failed.
        """
        self.block(f"its check {check} cannot run: {reason}")

    def name_the_rest(self, fields: Fields, label: str) -> None:
        """Note each unread key in a mapping of checks as a check that we do not know."""
        for key, value in fields.rest().items():
            if value not in (None, "", [], {}):
                self.cannot_run(f"{label} `{key}`")

    def block(self, reason: str) -> None:
        """Block a case that lacks something it needs: a trial would measure our gap, not the
        skill."""
        self._blockers.append(reason)

    def block_for(self, keys: Sequence[str], *sections: Fields) -> None:
        for key in keys:
            if any([section.value(key) for section in sections]):  # noqa: C419
                self.block(f"it needs `{key}`, which trials are not given")

    def block_if_mocked(self, keys: Iterable[str]) -> None:
        """Block a case that needs mocks: without them, it would call the real service."""
        for key in sorted(filter(_MOCKS.fullmatch, map(str, keys))):
            self.block(f"it needs `{key}`, which trials are not given")

    def add_env(self, variables: object) -> None:
        try:
            self.env |= read_env(variables)
        except MockError as error:
            self.block(f"its variables cannot be set: {error}")

    def stage(self, written: str, *bases: Path, to: str | None = None) -> None:
        files = self._read(written, bases, to)
        if files is None:
            self.block(f"its fixture {written} is missing")
        self.files |= {file.path: file for file in files or ()}

    def hide(self, written: str, *bases: Path, to: str | None = None) -> list[File]:
        """A file or folder that only checks see."""
        files = self._read(written, bases, to)
        if files is None:
            self.block(f"its check file {written} is missing")
        self._check_files |= {file.path: file for file in files or ()}
        return files or []

    def hide_text(self, written: str, text: str) -> None:
        file = self._inline(written, text)
        self._check_files[file.path] = file

    def stage_text(self, written: str, text: str) -> None:
        file = self._inline(written, text)
        self.files[file.path] = file

    def set_up_by(self, written: str, *bases: Path) -> None:
        """Runs a script before the trial. What lies beside it is there only meanwhile."""
        if (script := self.find(written, *bases)) is None:
            self.block(f"its set-up script {written} is missing")
            return
        text = read_bytes(script).decode(errors="replace")
        for each in sorted(script.parent.iterdir()):
            if each == script or (
                each.name in text and each.name not in _ANSWERS and each != self.path
            ):
                self.stage(each.name, script.parent, to=f"{_SETUP_FOLDER}/{each.name}")
        program = "python3" if script.suffix == ".py" else "bash"
        # Out of the workspace first, or a script's `git add -A` would commit it.
        self.setup.append(
            f'own=$(mktemp -d); mv {_SETUP_FOLDER} "$own/s"\n'
            f'{program} "$own/s/"{shlex.quote(script.name)}; rm -rf "$own"'
        )

    def add_skills(self, written: str, base: Path) -> None:
        """A skill that its trials need, or a folder of them."""
        folder = base / written.strip().removesuffix(SKILL_FILE)
        inner = [file.parent for file in sorted(folder.glob(f"[!.]*/{SKILL_FILE}"))]
        for each in [folder] if (folder / SKILL_FILE).is_file() or not inner else inner:
            self.other_skills.append(Path(os.path.relpath(each, self.path.parent)).as_posix())

    def find(self, written: str, *bases: Path) -> Path | None:
        with self._paths():
            return self._fixtures.locate(written, *bases)

    def locate(self, written: str, *bases: Path) -> Path:
        """A file that is part of the suite itself."""
        if (path := self.find(written, *bases)) is None:
            raise FieldError(self._line, f"the file {written!r} is missing")
        return path

    def build(
        self,
        case_id: str,
        prompt: str,
        *,
        should_trigger: bool = True,
        skill: str | None = None,
        extra: Mapping[str, Any] | None = None,
    ) -> Case:
        should_trigger = should_trigger and not self.is_negative
        if not (self.assertions or self.rubric or any(each.against for each in self.comparisons)):
            # A case with no check of its own would get no trial to compare.
            self.rubric += (each.criterion for each in self.comparisons)
        self.block_if_mocked(key for key, value in (extra or {}).items() if value)
        said = "\n".join(
            (prompt, *self.turns, *self.setup, *self.rubric, *map(str, self.assertions))
        )
        for name in (name for name in self._private if names_file(name, said)):
            self.block(f"it names the fixture {name}, which {_IS_PRIVATE}")
        return Case(
            id=case_id.strip(),
            prompt=prompt,
            should_trigger=should_trigger,
            assertions=tuple(self.assertions),
            rubric=tuple(self.rubric) if should_trigger else (),
            pairwise=tuple(self.comparisons) if should_trigger else (),
            unrunnable=(*self._unrunnable, *unjudged(() if should_trigger else self.rubric)),
            skill=skill,
            files=tuple(self.files.values()),
            check_files=tuple(self._check_files.values()),
            setup=tuple(self.setup),
            env=self.env,
            mocks=merged(self.mocks),
            turns=tuple(self.turns),
            user=self.user,
            other_skills=tuple(dict.fromkeys(self.other_skills)),
            expects=tuple(dict.fromkeys(self.expects)),
            forbids=tuple(dict.fromkeys(self.forbids)),
            scoring=self.scoring,
            needs_every_check=True,
            weights=self.weights,
            blocker="; ".join(dict.fromkeys(self._blockers)) or None,
            extra=extra or {},
            origin=f"{self.path}:{self._line}",
        )

    def _read(self, written: str, bases: Sequence[Path], to: str | None) -> list[File] | None:
        left_out: list[str] = []
        with self._paths():
            files = self._fixtures.read(written, *bases, to=to, left_out=left_out)
        if left_out and not files:
            self.block(f"its fixture {written} {_IS_PRIVATE}")
        else:
            self._private += left_out
        return files

    def _inline(self, written: str, text: str) -> File:
        with self._paths():
            return File(workspace_path(written), text.encode())

    @contextmanager
    def _paths(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise FieldError(self._line, str(error)) from None


def unjudged(criteria: Sequence[str]) -> list[str]:
    reason = "a negative case tests only that the skill is not chosen"
    return [f"{_opening(text)!r}: {reason}" for text in criteria if not is_about_loading(text)]


def _opening(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= 60 else f"{words[:59]}…"
