"""The six grader types of `claude plugin eval`, as our checks."""

import json
import re
from pathlib import Path

from skillgauge.files.javascript_patterns import search, validate
from skillgauge.kernel import MAX_WEIGHT
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.fields import Fields
from skillgauge_adapters.suites.finding.skills import names_of, skills_in

_OUTPUT = "last_message"
_JUDGE_SEES = {"trace": "the tool calls and the answer", "files": "the files written"}


class Graders:
    def __init__(self, builder: CaseBuilder, root: Path) -> None:
        self.triggers: dict[str | None, bool] = {}
        """Whether each skill should be chosen. None stands for one that is not named."""
        self.with_skill_only: list[str] = []
        self._builder = builder
        self._root = root

    def add(self, name: str, grader: Fields, body: str) -> None:
        assertions, rubric = self._builder.assertions, self._builder.rubric
        had_assertions, had_criteria = len(assertions), len(rubric)
        self._add(name, grader, body)
        if grader.name("arm") == "with-only":
            self.with_skill_only += map(str, (*assertions[had_assertions:], *rubric[had_criteria:]))

    def _add(self, name: str, grader: Fields, body: str) -> None:
        kind = grader.text("type").strip().lower()
        label = f"{kind} grader {name!r}"
        weight = grader.number("weight", MAX_WEIGHT, 1.0)
        match kind:
            case "regex":
                self._regex(label, grader, weight)
            case "llm":
                self._llm(label, grader, grader.optional("criteria") or body)
            case "tool_used":
                self._tool_used(label, grader, weight)
            case "tool_order":
                tools = [grader.value("before"), grader.value("after")]
                if any(isinstance(tool, dict) for tool in tools):
                    self._builder.cannot_run(label, "the order is checked by name, not by input")
                else:
                    tools = [grader.text("before"), grader.text("after")]
                    self._builder.check("tool_order", tools, weight, match="first_use")
            case "file_exists":
                exists = grader.flag("exists", True)
                kind = "file_exists" if exists else "file_not_exists"
                self._builder.check(kind, grader.text("path"), weight)
            case "baseline":
                self._builder.cannot_run(label, "it compares with a recorded Claude Code session")
            case _:
                self._builder.cannot_run(label)

    def _regex(self, label: str, grader: Fields, weight: float) -> None:
        pattern = grader.text("pattern")
        match = (grader.name("match") or "contains").lower()
        counted = re.fullmatch(r"count: ?(\d{1,9})", match)
        if not counted and match not in ("contains", "not_contains"):
            raise grader.error("match", "must be contains, not_contains or count:N")
        source, file = _source(grader, "target")
        if source != _OUTPUT and not file:
            self._builder.cannot_run(label, f"it searches `{source}` as Claude Code prints it")
            return
        self._builder.check(
            "not_matches_regex" if match == "not_contains" else "matches_regex",
            pattern,
            weight,
            flags="".join(flag for flag in "ims" if flag in (grader.optional("flags") or "")),
            count=int(counted[1]) if counted else None,
            file=file,
            syntax="javascript",
        )

    def _llm(self, label: str, grader: Fields, criteria: str) -> None:
        if not criteria:
            raise grader.error("criteria", "is missing, and the file has no body")
        source, file = _source(grader, "focus")
        if source == _OUTPUT:
            self._builder.rubric.append(criteria)
        elif subject := f"the file {file}" if file else _JUDGE_SEES.get(source):
            self._builder.rubric.append(f"Judge {subject}. {criteria}")
        else:
            self._builder.cannot_run(label, f"a judge is not shown `{source}`")

    def _tool_used(self, label: str, grader: Fields, weight: float) -> None:
        tool, least, most = grader.text("tool"), grader.whole("min"), grader.whole("max")
        least = int(most != 0) if least is None else least
        pattern = grader.optional("input_match")
        if tool.lower() != "skill":
            syntax = pattern and "javascript"
            self._builder.check(
                "calls_tool", tool, weight, input_match=pattern, min=least, max=most, syntax=syntax
            )
            return
        # As an assertion, it could not be graded with the skill loaded, nor passed without it.
        try:
            skills = self._skills_matching(pattern)
        except (ValueError, TimeoutError) as error:
            raise grader.error("input_match", f"is refused: {error}") from None
        if least or most == 0:
            self.triggers |= dict.fromkeys(skills, bool(least))
        if not skills:
            self._builder.cannot_run(label, "it is about a skill from elsewhere")
        elif least > 1 or most:
            self._builder.cannot_run(label, "only whether a skill is chosen counts, not how often")

    def _skills_matching(self, pattern: str | None) -> list[str | None]:
        if not pattern or not (skills := skills_in(self._root)):
            return [None]
        validate(pattern)
        # A host calls a plugin's skill `plugin:skill`, and the pattern may spell that out.
        prefixes = ["", "plugin:", *re.findall(r"[\w-]+:", pattern.replace("\\", ""))]
        return [
            folder.name
            for folder in skills
            if any(
                search(pattern, json.dumps({"skill": prefix + skill}, separators=(",", ":")))
                for prefix in prefixes
                for skill in names_of(folder)
            )
        ]


def _source(grader: Fields, key: str) -> tuple[str, str | None]:
    """What a grader looks at, and the path if that is one file."""
    if isinstance(grader.value(key), dict):
        return "file", grader.section(key).text("path")
    return (grader.name(key) or _OUTPUT).lower(), None
