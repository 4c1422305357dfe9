"""Scenarios in prose: a Markdown file with headings, or a task beside a weighted checklist."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillgauge.files.text import read_text
from skillgauge.kernel import MAX_WEIGHT, Case, InputError
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.documents import each_readable_case, files_named, keys_of, load
from skillgauge_adapters.suites.fields import Fields
from skillgauge_adapters.suites.fixtures import Fixtures

_MARKDOWN = re.compile(r"(?!readme|skill\.md).+\.md", re.IGNORECASE)
_HOLDER = re.compile(r"scenarios?|cases", re.IGNORECASE)
_CRITERIA, _TASK = re.compile(r"criteria\.json", re.I), re.compile(r"task\.md", re.I)
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})(.*)")
_ITEM = re.compile(r"^(?:[-*+]|\d+[.)])[ \t]+(?:\[[ xX]\][ \t]*)?", re.MULTILINE)
_ROLES = {
    "prompt": r"(user |test )?(prompt|request|query|message)|task|user input",
    "story": r"scenario|input|situation",
    "must": (
        r"expected( \w+)?|(success|pass|acceptance|grading|evaluation) criteria|criteria"
        r"|assertions|rubric|checks"
    ),
    "must not": (
        r"fail(ure)? (conditions|criteria|modes|signals|indicators)"
        r"|anti-?patterns|must not"
    ),
    "given": (
        r"output( spec\w*)?|inputs?( files.*)?|requirements|context|setup"
        r"|background|constraints"
    ),
    "about": r"grader|target|skill|notes?|tags|purpose|rationale|metadata|description|goal|why.*",
}


class _ScenarioPart(NamedTuple):
    role: str | None
    heading: str
    text: str


class MarkdownScenarioReader:
    name = "markdown scenario"

    def find(self, evals: Path) -> Iterable[Path]:
        for folder in (evals, *filter(Path.is_dir, files_named(evals, _HOLDER))):
            for path in files_named(folder, _MARKDOWN):
                with suppress(InputError):
                    if _is_scenario(_sections(read_text(path))):
                        yield path

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        if not _MARKDOWN.fullmatch(path.name) or not _is_scenario(
            sections := _sections(read_text(path))
        ):
            return None
        builder = CaseBuilder(path, 1, Fixtures(path, root))
        start = "prompt" if any(each.role == "prompt" for each in sections) else "story"
        if sum(each.role == start for each in sections) > 1:
            builder.block("it holds several scenarios: give each a file of its own")
        parts, has_begun, has_ended = [], False, False
        for role, heading, text in sections:
            has_begun |= role == start
            has_ended |= has_begun and role in ("must", "must not")
            if role in ("must", "must not"):
                opening = "" if role == "must" else "This failure does not occur: "
                for item in _items(text):
                    builder.criterion(opening + item)
            elif role == start:
                parts.append(text)
            elif role == "given" or (role in (None, "story") and has_begun and not has_ended):
                parts.append(f"## {heading}\n\n{text}")
            elif role is None and text:
                builder.cannot_run(f"the section {heading!r}", "it is no known prompt or check")
        return [builder.build(path.stem, "\n\n".join(parts))]


def _is_scenario(sections: Sequence[_ScenarioPart]) -> bool:
    roles = {each.role for each in sections if each.text}
    return bool(roles & {"prompt", "story"} and roles & {"must", "must not"})


def _sections(text: str) -> list[_ScenarioPart]:
    """Split the text at second-level headings.

    A heading inside a code block is part of a sample file.
    """
    found: list[tuple[str, list[str]]] = []
    fence = ""
    for line in text.split("\n"):
        mark = _FENCE.fullmatch(line)
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence) and not mark[2].strip():
            fence = ""
        if line.startswith("## ") and not fence:
            found.append((line[3:].strip(" #*:"), []))
        elif found:
            found[-1][1].append(line)
    return [
        _ScenarioPart(_role(name), name, "\n".join(lines).strip().removesuffix("---").strip())
        for name, lines in found
    ]


def _role(heading: str) -> str | None:
    return next(
        (role for role, names in _ROLES.items() if re.fullmatch(names, heading, re.I)), None
    )


def _items(text: str) -> Iterator[str]:
    opening, *items = (each.strip() for each in _ITEM.split(text))
    if "```" in text or not items:
        yield from filter(None, [text])
        return
    # A lead-in such as "The agent must not:" gives each item its meaning.
    yield from (f"{opening} {item}".strip() for item in items if item)


class ChecklistReader:
    name = "weighted checklist"

    def find(self, evals: Path) -> Iterable[Path]:
        for folder in (evals, *filter(Path.is_dir, files_named(evals, _HOLDER))):
            inner = sorted(Path(each.path) for each in os.scandir(folder) if each.is_dir())
            yield from (path for each in (folder, *inner) for path in files_named(each, _CRITERIA))

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        if not _CRITERIA.fullmatch(path.name) or "checklist" not in keys_of(document := load(path)):
            return None

        def read_case(fields: Fields, number: int) -> Iterator[Case]:
            builder, folder = CaseBuilder(path, 1, Fixtures(path, root)), path.parent
            task = next((each.name for each in files_named(folder, _TASK)), "task.md")
            for item in fields.sections("checklist"):
                named = dict.fromkeys(filter(None, (item.name("name"), item.name("description"))))
                builder.criterion(
                    ": ".join(named) or item.text("description"),
                    item.number("max_score", MAX_WEIGHT, 1),
                )
            for name, to in (("inputs", "inputs"), ("resources", ".")):
                if (folder / name).is_dir():
                    builder.stage(name, folder, to=to)
            if (folder / "setup.sh").exists():
                builder.set_up_by("setup.sh", folder)
            if (folder / "scenario.json").exists():
                scenario = Fields(load(folder / "scenario.json"), "scenario.json", 1)
                builder.block_for(("fixture", "fixtures"), scenario)
                for written in scenario.texts("include"):
                    builder.stage(written, folder)
            yield builder.build(
                f"{folder.absolute().name}/task", read_text(builder.locate(task, folder))
            )

        return each_readable_case(path, [document], read_case)
