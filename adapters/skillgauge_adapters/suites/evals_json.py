"""`evals.json`, as skill-creator, agentskills.io and the many tools that extend them write it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from skillgauge.kernel import MAX_WEIGHT, Case
from skillgauge_adapters.suites import trigger_sets
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.checks import add_check, add_tool_lists, describe
from skillgauge_adapters.suites.documents import (
    NATIVE_NAME,
    each_case,
    files_named,
    keys_of,
    load,
    located,
    shaped,
    under_key,
)
from skillgauge_adapters.suites.fields import FieldError, Fields
from skillgauge_adapters.suites.fixtures import Fixtures
from skillgauge_adapters.suites.harbor.image import require_environment

_NAME = re.compile(r"evals\.(jsonl?|ya?ml)", re.IGNORECASE)
_PROMPT_KEYS = ("prompt", "question", "task", "query", "user_prompt", "user_message", "input")
_LIST_KEYS = ("evals", "cases", "test_cases", "evaluations", "tests", "scenarios")
_TELLING_KEYS = {"question", "expected_output", "expectations", "expected_behavior", "ground_truth"}
_SHOWN_TO_THE_MODEL = ("system_prompt", "system", "context", "history", "conversation_history")
_DEFAULT_FIXTURES = "files"

_AGREES = re.compile(r"expected(_(output|outcome|result|answer|response))?|ground_truth")
_MUST = re.compile(
    r"(\w+_)?(assertions|expectations|criteria|checks)|rubric|must|should|expected_behaviou?rs?"
    r"|scorers|graders"
)
_INCLUDES = re.compile(r"(must|should)_(include|mention)")
_AVOIDS = re.compile(r"(must|should)_(avoid|not_include|not_mention)")
_MUST_NOT = re.compile(
    r"(must|should)_not(_do)?|anti_?patterns|forbidden(_behaviou?rs?)?|failure_(conditions|criteria)"
    r"|(negative|anti)_(assertions|expectations|criteria)"
)
_PHRASES = re.compile(
    r"(?P<yes>((must|should|expected|output|stdout)_)?contains?|(expected|required)_keywords)"
    r"|((must|should|expected|output|stdout)_)?not_contains?|forbidden_(keywords|phrases|strings)"
)
_KIND_OF_CHECK = re.compile(
    "|".join(each.pattern for each in (_AGREES, _MUST, _MUST_NOT, _INCLUDES, _AVOIDS, _PHRASES))
)
_MAY_CHECK = re.compile(
    r"assert|expect|check|must|should|forbid|criteri|rubric|grad|verif|valid|requir|avoid|anti|pass|fail|scor"
)
_SENTENCE_KEYS = ("text", "description", "assertion", "claim", "criterion", "check", "statement")
_ORDER = (
    "expected_output",
    "ground_truth",
    "expectations",
    "assertions",
    "expected_behavior",
    "rubric",
    "criteria",
    "checks",
)


class EvalsJsonReader:
    name = "evals.json"

    def find(self, evals: Path) -> Iterable[Path]:
        return {*files_named(evals, _NAME), *shaped(evals, _has_checks)}

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        document = None if NATIVE_NAME.fullmatch(path.name) else load(path)
        if not _NAME.fullmatch(path.name) and not _looks_like_ours(document):
            return None
        entries = _entries(document)
        with located(path):
            is_list = isinstance(document, list)
            suite = None if is_list else Fields(document, "a suite, with its `evals` list,", 1)
            skill = suite.name("skill_name", "skill") if suite else None
            triggers = trigger_sets.beside_evals(path, document, skill)
            if not (entries or triggers):
                raise FieldError(1, "`evals` is missing or empty")
        fixtures = Fixtures(path, root)

        def read_case(fields: Fields, number: int) -> Case:
            builder = CaseBuilder(path, fields.line, fixtures)
            case_id = fields.name("id", "eval_id", "eval_name", "name") or str(number)
            prompt = _add_conversation(fields, builder)
            own_skill = fields.name("skill") or skill
            _add_surroundings(fields, builder)
            builder.block_if_mocked(keys_of(document))
            _add_trigger(fields, builder)
            _add_checks(fields, builder)
            if suite and entries[0] is not document:
                shared = Fields(document, "", 1)
                shared.ignore(*_LIST_KEYS, *trigger_sets.KEYS)
                _add_checks(shared, builder)
            return builder.build(case_id, prompt, skill=own_skill, extra=fields.rest())

        return each_case(path, entries, read_case) + triggers


def _entries(document: Any) -> list[Any]:
    if isinstance(document, list):
        return [entry for entry in document if entry is not None]
    lists = (under_key(document, key) for key in _LIST_KEYS)
    entries = [
        entry for each in lists if isinstance(each, list) for entry in each if entry is not None
    ]
    return entries or ([document] if keys_of(document).intersection(_PROMPT_KEYS) else [])


def _looks_like_ours(document: Any) -> bool:
    keys = set().union(*map(keys_of, _entries(document)))
    if isinstance(document, list) or "evals" in keys_of(document):
        return "evals" in keys_of(document) or not keys.isdisjoint(_PROMPT_KEYS[:-1])
    is_telling = keys & {*_TELLING_KEYS, "eval_id"} or "cases" not in keys_of(document)
    return bool(is_telling and keys.intersection(_PROMPT_KEYS))


def _has_checks(document: Any) -> bool:
    """Whether the document has checks.

    In a file not named evals.json, prompts alone could be anything.
    """
    keys = set().union(*map(keys_of, _entries(document)))
    has_check = any(_AGREES.fullmatch(key) or _MUST.fullmatch(key) for key in keys)
    return has_check and _looks_like_ours(document)


def _add_conversation(fields: Fields, builder: CaseBuilder) -> str:
    """Returns the first message."""
    said = []
    for key in ("turns", "messages", "follow_ups", "follow_up_prompts"):
        for turn in fields.entries(key, "prompt", "user", "content", "message"):
            if isinstance(turn, str):
                said.append(turn)
            elif (turn.name("role") or "user").lower() != "user":
                builder.block(f"its `{key}` put words in the model's mouth, which a trial cannot")
            else:
                said.append(turn.text("prompt", "user", "content", "message"))
                builder.name_the_rest(turn, "in one turn,")
    prompt = fields.optional(*_PROMPT_KEYS) or (said[0] if said else fields.text("prompt"))
    builder.turns = said[1:] if said[:1] == [prompt] else said
    return prompt


def _add_trigger(fields: Fields, builder: CaseBuilder) -> None:
    named = fields.texts("expected_skill") + fields.texts("expected_skills")
    also = fields.texts("acceptable_skills") + fields.texts("acceptable_alternates")
    if fields.value("should_trigger") is not None:
        builder.is_negative = not fields.flag("should_trigger", True)
    elif fields.keys & {"expected_skill", "expected_skills"}:
        builder.is_negative = not named or named[0].strip().lower() in ("none", "null")
        builder.expects += () if builder.is_negative else map(str.strip, named + also)


def _add_surroundings(fields: Fields, builder: CaseBuilder) -> None:
    folder = builder.path.parent
    if "files" not in fields.keys and (folder / _DEFAULT_FIXTURES).is_dir():
        builder.stage(_DEFAULT_FIXTURES)
    lists = (fields.entries(key, "path") for key in ("files", "input_files", "fixtures"))
    for entry in (entry for each in lists for entry in each):
        if isinstance(entry, str):
            builder.stage(entry)
        elif (content := entry.spelling("content")) is not None:
            builder.stage_text(entry.text("path"), content)
        else:
            builder.stage(entry.text("path"))
    for key in filter(fields.value, _SHOWN_TO_THE_MODEL):
        builder.block(f"its `{key}` is not given to trials: move it into the prompt")
    builder.add_env(fields.value("env"))
    builder.setup += fields.texts("setup_commands")
    if (script := fields.optional("setup_script")) or (
        isinstance(script := fields.value("setup"), str) and re.fullmatch(r"\S+\.(sh|py)", script)
    ):
        builder.set_up_by(script)
    elif script:
        builder.block("its `setup` may be prose: name a script, or give `setup_commands`")
    require_environment(builder, folder / "environment")


def _add_checks(fields: Fields, builder: CaseBuilder) -> None:
    if script := fields.optional("expected_script"):
        builder.check("calls_tool", "Bash", runs=script)
    add_tool_lists(builder, fields)
    for key in sorted(fields.unread, key=_place):
        if _MUST.fullmatch(key) and (named := fields.section_or_none(key)):
            _add_named_checks(named, key, builder)
        elif not fields.holds_text(key):
            if _MAY_CHECK.search(key) and fields.value(key) not in (None, "", [], {}, False):
                builder.cannot_run(f"`{key}`")
        elif _AGREES.fullmatch(key):
            # Prose about success, and never a literal to match.
            _add_entries(fields, key, builder, "The answer agrees with this: ")
        elif phrases := _PHRASES.fullmatch(key):
            for text in fields.texts(key):
                builder.check("contains" if phrases["yes"] else "not_contains", text)
        elif _INCLUDES.fullmatch(key):
            # Some suites list words under these keys, and others sentences. A judge takes both.
            _add_entries(fields, key, builder, "The answer includes this: ")
        elif _AVOIDS.fullmatch(key):
            _add_entries(fields, key, builder, "The answer does not say or do this: ")
        elif _MUST_NOT.fullmatch(key):
            _add_entries(fields, key, builder, "The answer does not do this: ")
        elif _MUST.fullmatch(key):
            _add_entries(fields, key, builder, "")
        elif _MAY_CHECK.search(key) and fields.value(key):
            builder.cannot_run(f"`{key}`")


def _add_named_checks(checks: Fields, key: str, builder: CaseBuilder) -> None:
    """Add a mapping of checks. Its keys are kinds of check, or names for sentences."""
    for name, text in zip(checks.unread, checks.rest().values(), strict=True):
        if isinstance(text, str) and len(text.split()) > 3 and not _KIND_OF_CHECK.fullmatch(name):
            builder.criterion(f"{name}: {checks.text(name)}")
    _add_checks(checks, builder)
    builder.name_the_rest(checks, f"in `{key}`,")


def _place(key: str) -> int:
    """A key's sort position.

    A judge's stored answers are found by its question, so the criteria keep one order.
    """
    return _ORDER.index(key) if key in _ORDER else len(_ORDER)


def _add_entries(fields: Fields, key: str, builder: CaseBuilder, opening: str) -> None:
    for entry in fields.entries(key, "type", *_SENTENCE_KEYS):
        if isinstance(entry, str):
            builder.rubric.append(opening + entry)
            continue
        kind = entry.name("type") or ""
        weight = entry.number("weight", MAX_WEIGHT, 1.0)
        if kind.lower() == "content" and "pattern" in entry.keys:
            kind = "file_regex" if entry.keys & {"path", "file"} else "regex"
        if not opening and add_check(builder, kind, entry, weight):
            continue
        if sentence := entry.optional(*_SENTENCE_KEYS):
            is_negative = not opening and re.match(r"(?i)not_|must_not|forbid|negative", kind)
            is_plain = not is_negative or re.search(r"(?i)\b(no|not|never|avoid)|n't", sentence)
            builder.criterion(
                f"{opening if is_plain else 'The answer does not do this: '}{sentence}", weight
            )
        else:
            builder.cannot_run(describe(kind, entry))
