"""`evals/evals.json`, as skill-creator, agentskills.io and the tools that extend them write it."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from skillgauge.kernel import COMMAND, SKILL_FILE, Case
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.documents import (
    NATIVE_NAME,
    each_case,
    files_named,
    keys_of,
    load,
    located,
)
from skillgauge_adapters.suites.fields import FieldError, Fields
from skillgauge_adapters.suites.fixtures import Fixtures

_NAME = re.compile(r"evals\.(jsonl?|ya?ml)", re.IGNORECASE)
_PROMPT_KEYS = ("prompt", "question")
_TELLING_KEYS = {"question", "expected_output", "expectations"}
_DEFAULT_FIXTURES = "files"
_USUAL_TESTS = "if [ -f package.json ]; then npm test; else python3 -m pytest -q; fi"


class EvalsJsonReader:
    name = "evals.json"

    def find(self, evals: Path) -> Iterable[Path]:
        return files_named(evals, _NAME)

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        document = None if NATIVE_NAME.fullmatch(path.name) else load(path)
        if not _NAME.fullmatch(path.name) and not _looks_like_ours(document):
            return None
        with located(path):
            skill, entries = _unwrap(document)
        fixtures = Fixtures(path, root)
        is_own = (root / SKILL_FILE).exists()

        def read_case(fields: Fields, number: int) -> Case:
            builder = CaseBuilder(path, fields.line, fixtures)
            _add_fixtures(fields, builder)
            _add_checks(fields, builder)
            wanted, named = _trigger(fields, skill, root.name if is_own else None)
            return builder.build(
                fields.name("id", "eval_id", "eval_name", "name") or str(number),
                fields.text(*_PROMPT_KEYS),
                should_trigger=wanted,
                skill=named,
                extra=fields.rest(),
            )

        return each_case(path, entries, read_case)


def _looks_like_ours(document: Any) -> bool:
    keys = keys_of(document)
    if isinstance(document, list):
        return any(keys_of(entry).intersection(_PROMPT_KEYS) for entry in document)
    cases = document.get("cases") if keys else None
    is_old = isinstance(cases, list) and any(keys_of(entry) & _TELLING_KEYS for entry in cases)
    return is_old or "evals" in keys or {"eval_id", "prompt"} <= keys


def _unwrap(document: Any) -> tuple[str | None, list[Any]]:
    if isinstance(document, list):
        skill, entries = None, [entry for entry in document if entry is not None]
    else:
        suite = Fields(document, "a suite, with its `evals` list,", 1)
        skill = suite.name("skill_name", "skill")
        is_one_case = "prompt" in suite.keys
        entries = [document] if is_one_case else suite.items("evals") + suite.items("cases")
    if not entries:
        raise FieldError(1, "`evals` is missing or empty")
    return skill, entries


def _trigger(fields: Fields, suite_skill: str | None, owner: str | None) -> tuple[bool, str | None]:
    """Whether a skill should be chosen, and which. `owner` is the one that holds the file."""
    skill = fields.name("skill") or suite_skill
    wanted = True
    if "expected_skill" in fields.keys:
        expected = fields.name("expected_skill")
        accepted = {expected, *fields.texts("acceptable_skills")}
        accepted.update(fields.texts("acceptable_alternates"))
        if expected and owner:
            wanted = bool(accepted & {owner, skill or owner})
        else:
            wanted, skill = expected is not None, expected or skill
    return fields.flag("should_trigger", wanted), skill


def _add_fixtures(fields: Fields, builder: CaseBuilder) -> None:
    if "files" not in fields.keys and (builder.path.parent / _DEFAULT_FIXTURES).is_dir():
        builder.stage(_DEFAULT_FIXTURES)
    for entry in fields.entries("files", "path"):
        if isinstance(entry, str):
            builder.stage(entry)
        elif (content := entry.spelling("content")) is not None:
            builder.stage_text(entry.text("path"), content)
        else:
            builder.stage(entry.text("path"))


def _add_checks(fields: Fields, builder: CaseBuilder) -> None:
    for key in ("expected_output", "ground_truth"):
        # Prose about success, and never a literal to match.
        builder.rubric += (f"The answer agrees with this: {text}" for text in fields.texts(key))
    for key in ("expectations", "assertions", "expected_behavior", "rubric", "criteria", "checks"):
        for entry in fields.entries(key, "type", "text"):
            if isinstance(entry, str):
                builder.rubric.append(entry)
            else:
                _add_object(entry, builder)
    if script := fields.optional("expected_script"):
        builder.check("calls_tool", "Bash", input_match=_in_json(script))


def _add_object(fields: Fields, builder: CaseBuilder) -> None:
    """agent-skill-eval's typed assertions, or a sentence wrapped in an object."""
    match kind := (fields.name("type") or "").lower():
        case "file_exists" | "file_not_exists":
            builder.check_file(fields.text("path"), exists=kind == "file_exists")
        case "file_unchanged":
            builder.check("file_not_exists", fields.text("path"))
        case "file_contains" | "file_not_contains":
            text, path = fields.text("contains"), fields.text("path")
            builder.check(kind.removeprefix("file_"), text, file=path, case_sensitive=True)
        case "command_ran" | "command_not_ran":
            pattern = _in_json(fields.text("command", "contains"))
            most = None if kind == "command_ran" else 0
            builder.check("calls_tool", "Bash", input_match=pattern, max=most)
        case "tests_pass":
            builder.check(COMMAND, fields.optional("command") or _USUAL_TESTS)
        case "git_clean":
            builder.cannot_decide(kind)
        case "" if sentence := fields.optional("text", "description", "assertion"):
            builder.rubric.append(sentence)
        case _:
            detail = json.dumps(fields.rest(), ensure_ascii=False)
            builder.cannot_run(f"{kind or 'the assertion'} {detail[:100]}")


def _in_json(text: str) -> str:
    """A pattern that finds this text in a tool call's input."""
    return re.escape(json.dumps(text, ensure_ascii=False)[1:-1])
