"""The six grader types of `claude plugin eval`, as our checks."""

import json
import re
from pathlib import Path, PurePosixPath
from typing import Any

from skillgauge.files import documents, javascript_patterns
from skillgauge.kernel import MAX_WEIGHT
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.documents import load, under_key
from skillgauge_adapters.suites.fields import Fields
from skillgauge_adapters.suites.finding.skills import names_of, skills_in

_OUTPUT = "last_message"
_JUDGE_SEES = {
    "trace": "the tool calls and the answer",
    "files": "the files written",
    "mock_calls": "the calls to MCP tools",
}
_LISTINGS = {"files": "created_files", "mock_calls": "mock_calls"}
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_TOOL_NAME = re.compile(r"[A-Z][a-z]\w*|mcp__[\w-]+")


class _Ungradable(Exception):
    """The grader cannot be run as it is meant, for this reason."""


class Graders:
    """Add the case's mocks before its graders."""

    def __init__(self, builder: CaseBuilder, root: Path) -> None:
        self.triggers: dict[str | None, bool] = {}
        """Whether each skill should be chosen. None stands for one that is not named."""
        self.with_skill_only: list[str] = []
        self._builder = builder
        self._root = root

    def add(self, name: str, grader: Fields, body: str) -> None:
        assertions, rubric = self._builder.assertions, self._builder.rubric
        had_assertions, had_criteria = len(assertions), len(rubric)
        kind, arm = grader.text("type").strip().lower(), grader.name("arm")
        label = f"{kind} grader {grader.name('name') or name!r}"
        try:
            self._add(kind, grader, body, grader.number("weight", MAX_WEIGHT, 1.0))
            self._builder.name_the_rest(grader, f"{label}:")
        except _Ungradable as reason:
            self._builder.cannot_run(label, str(reason))
        if arm == "with-only":
            self.with_skill_only += map(str, (*assertions[had_assertions:], *rubric[had_criteria:]))

    def _add(self, kind: str, grader: Fields, body: str, weight: float) -> None:
        match kind:
            case "regex":
                self._regex(grader, _own_or_body(grader, "pattern", body), weight)
            case "llm":
                self._llm(grader, _own_or_body(grader, "criteria", body), weight)
            case "tool_used":
                self._tool_used(grader, weight)
            case "tool_order":
                self._tool_order(grader, weight)
            case "file_exists":
                own = "file_exists" if grader.flag("exists", True) else "file_not_exists"
                if (glob := grader.text("path")) != _inside(glob):
                    raise _Ungradable(f"no created file's path is ever spelt like {glob!r}")
                self._builder.check(own, glob, weight, created=True, glob="plain", raw=True)
            case "baseline":
                criteria = _own_or_body(grader, "criteria", body)
                session = self._builder.find(grader.text("baseline_file"))
                if not (session and (text := "\n".join(_said_in(load(session))))):
                    raise _Ungradable("its `baseline_file` is missing, or holds no session")
                self._builder.pairwise(criteria, text, weight)
            case _:
                raise _Ungradable("skillgauge has no such check")

    def _regex(self, grader: Fields, pattern: str, weight: float) -> None:
        match = (grader.name("match") or "contains").lower()
        counted = re.fullmatch(r"count: ?(\d{1,9})", match)
        if not counted and match not in ("contains", "not_contains"):
            raise grader.error("match", "must be contains, not_contains or count:N")
        source, file = self._source(grader, "target")
        where: dict[str, Any]
        if file:
            where = {"file": file, "raw": True}
        elif source == _OUTPUT:
            where = {"message": "last"}
        elif source in _LISTINGS:
            where = {"listing": _LISTINGS[source]}
        else:
            raise _Ungradable(f"it searches `{source}` as Claude Code prints it")
        flags = grader.name("flags") or ""
        self._builder.check(
            "not_matches_regex" if match == "not_contains" else "matches_regex",
            _valid(pattern, flags),
            weight,
            syntax="javascript",
            flags=flags or None,
            count=int(counted[1]) if counted else None,
            **where,
        )

    def _llm(self, grader: Fields, criteria: str, weight: float) -> None:
        source, file = self._source(grader, "focus")
        # No judge is asked there unless the file is a picture or text. Otherwise it fails.
        if file and file.lower().endswith(_PICTURES):
            self._builder.check("file_exists", file, 0, anywhere=True, raw=True)
        elif file:
            self._builder.check("not_matches_regex", r"\x00", 0, file=file, raw=True)
        if file and documents.is_document(file):
            raise _Ungradable("Claude Code's judge cannot read a PDF or an Office file")
        if source == _OUTPUT:
            self._builder.criterion(criteria, weight)
        elif subject := f"the file {file}" if file else _JUDGE_SEES.get(source):
            self._builder.criterion(f"Judge {subject}. {criteria}", weight)
        else:
            raise _Ungradable(f"a judge is not shown `{source}`")

    def _tool_used(self, grader: Fields, weight: float) -> None:
        (tool, pattern), least, most = _call(grader), grader.whole("min"), grader.whole("max")
        least = 1 if least is None else least
        if tool == "Skill":
            self._skill_used(pattern, least, most)
        if most is not None and least > most:
            raise _Ungradable("it can never pass, as `min` is 1 unless given: add `min: 0`")
        if tool != "Skill":
            options = {"input_match": pattern, "syntax": pattern and "javascript"}
            attempts = bool(least) or None
            self._builder.check(
                "calls_tool", tool, weight, **options, min=least, max=most, attempts=attempts
            )

    def _skill_used(self, pattern: str | None, least: int, most: int | None) -> None:
        """As an assertion, it could not be graded with the skill loaded, nor passed without it."""
        if not (skills := self._skills_matching(pattern)):
            raise _Ungradable("it is about a skill from elsewhere")
        if least or most == 0:
            self.triggers |= dict.fromkeys(skills, most != 0)
        if least > 1 or most:
            raise _Ungradable("only whether a skill is chosen counts, not how often")

    def _tool_order(self, grader: Fields, weight: float) -> None:
        (before, first), (after, last) = (
            _call(call) if (call := grader.section_or_none(key)) else (_tool(grader, key), None)
            for key in ("before", "after")
        )
        self._builder.check(
            "tool_order",
            [before, after],
            weight,
            match="first_use",
            first_input=first,
            last_input=last,
            syntax=(first or last) and "javascript",
        )

    def _source(self, grader: Fields, key: str) -> tuple[str, str | None]:
        """What a grader looks at, and the path if that is one file."""
        if file := grader.section_or_none(key):
            if (path := _inside(file.text("path"))) is None:
                raise _Ungradable("its file is outside the workspace")
            return "file", path
        source = (grader.name(key) or _OUTPUT).lower()
        if source == "mock_calls" and not self._builder.mocks:
            raise _Ungradable("it can never pass, as no mocks apply to the case")
        return source, None

    def _skills_matching(self, pattern: str | None) -> list[str | None]:
        skills = skills_in(self._root)
        if not (pattern and skills):
            return [None]
        # A host calls a plugin's skill `plugin:skill`, and the pattern may spell that out.
        prefixes = ["", "plugin:", *re.findall(r"[\w-]+:", pattern.replace("\\", ""))]
        try:
            return [
                folder.name
                for folder in skills
                if any(
                    javascript_patterns.search(pattern, f'{{"skill":{json.dumps(prefix + name)}}}')
                    for prefix in prefixes
                    for name in names_of(folder)
                )
            ]
        except TimeoutError:
            raise _Ungradable("its `input_match` takes too long") from None


def _own_or_body(grader: Fields, key: str, body: str) -> str:
    if not (text := grader.spelling(key) or body):
        raise grader.error(key, "is missing, and the file has no body")
    return text


def _valid(pattern: str, flags: str = "") -> str:
    try:
        javascript_patterns.validate(pattern, flags)
    except ValueError as error:
        raise _Ungradable(str(error)) from None
    return pattern


def _inside(path: str) -> str | None:
    """The usual spelling of a path in the workspace, or None for one outside it."""
    whole = PurePosixPath(path)
    return None if whole.anchor or ".." in whole.parts else str(whole)


def _tool(fields: Fields, key: str) -> str:
    """Our checks would take `read` or `Edit|Write` for a tool. Theirs never match such a name."""
    if not _TOOL_NAME.fullmatch(name := fields.text(key)):
        raise _Ungradable(f"Claude Code has no tool named {name!r}")
    return name


def _call(fields: Fields) -> tuple[str, str | None]:
    pattern = fields.spelling("input_match")
    return _tool(fields, "tool"), _valid(pattern) if pattern else None


def _said_in(session: Any) -> list[str]:
    """A recorded session's messages, calls and results, one after another."""
    lines = []
    for message in (under_key(row, "message") for row in session or ()):
        role, content = under_key(message, "role"), under_key(message, "content")
        for block in content if isinstance(content, list) else filter(None, [content]):
            if isinstance(text := under_key(block, "text") or block, str):
                lines.append(f"{role}: {text}")
            elif (kind := under_key(block, "type")) in ("tool_use", "tool_result"):
                shown = {key: block[key] for key in ("name", "input", "content") if key in block}
                lines.append(f"{kind}: {json.dumps(shown, ensure_ascii=False)}")
    return lines
