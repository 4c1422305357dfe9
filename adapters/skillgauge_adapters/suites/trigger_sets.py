"""Prompts with no check but whether the skill is chosen."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from skillgauge.files.yaml import YamlMap
from skillgauge.kernel import Case
from skillgauge_adapters.suites.documents import (
    NATIVE_NAME,
    each_case,
    files_named,
    is_other_data,
    keys_of,
    load,
    located,
    shaped,
    under_key,
)
from skillgauge_adapters.suites.fields import Fields

KEYS = ("trigger_evals", "trigger_tests", "triggers", "triggering")
"""The keys under which a file may hold a trigger set beside its other cases."""

_TELLING_NAME = re.compile(r".*(trigger|quer(y|ies)).*\.(json|ya?ml)", re.IGNORECASE)
_PROMPT_KEYS = ("query", "prompt", "text", "input")
_FLAGS = ("should_trigger", "trigger", "expect_trigger", "should_activate", "should_fire")
_NOTES = {
    "id",
    "name",
    "note",
    "notes",
    "reason",
    "why",
    "rationale",
    "confidence",
    "category",
    "description",
    "tags",
}
_TWO_LISTS = {
    "should_trigger_prompts": True,
    "should_not_trigger_prompts": False,
    "should_trigger": True,
    "should_not_trigger": False,
    "positive": True,
    "negative": False,
}
_CASE_LISTS = ("queries", "cases", "prompts", "evals", "tests", *KEYS)


class TriggerSetReader:
    name = "trigger set"

    def find(self, evals: Path) -> Iterable[Path]:
        """Find trigger sets.

        The format has no fixed name. A broken file is a fault only if its name says so.
        """
        named = files_named(evals, _TELLING_NAME)
        own = (p for p in named if not (NATIVE_NAME.fullmatch(p.name) or is_other_data(p)))
        return {*own, *shaped(evals, lambda each: _two_lists(each) or _one_list(each))}

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        document = None if NATIVE_NAME.fullmatch(path.name) else load(path)
        has_both = _two_lists(document) and under_key(document, "evals", "cases", "test_cases")
        if has_both or (path.stem.lower() == "evals" and under_key(document, "evals")):
            return None  # The reader of evals.json takes all of it.
        with located(path):
            suite = Fields(document, "", 1) if isinstance(document, YamlMap) else None
            skill = suite.name("skill", "skill_name") if suite else None
            return _cases(path, document, skill)


def beside_evals(path: Path, document: Any, skill: str | None) -> list[Case]:
    return _cases(path, under_key(document, *KEYS), skill) or _from_two_lists(path, document, skill)


def _cases(path: Path, document: Any, skill: str | None) -> list[Case] | None:
    if _two_lists(document):
        if cases := _from_two_lists(path, document, skill):
            return cases
        raise Fields(document, "", 1).error("should_trigger_prompts", "is empty")
    if entries := _one_list(document):
        return each_case(
            path, entries, lambda fields, number: _flagged(path, fields, number, skill)
        )
    return None


def _two_lists(document: Any) -> Any:
    """The mapping that holds a trigger set's two lists."""
    for holder in (document, under_key(document, *KEYS)):
        keys = {
            key
            for key in keys_of(holder) & _TWO_LISTS.keys()
            if not isinstance(under_key(holder, key), bool)
        }
        is_told = holder is not document or under_key(document, "kind") == "trigger"
        if keys - {"positive", "negative"} or (keys and is_told):
            return holder
    return None


def _one_list(document: Any) -> list[Any] | None:
    listed = under_key(document, *_CASE_LISTS) if isinstance(document, dict) else document
    entries = [each for each in listed if each is not None] if isinstance(listed, list) else []
    keys = set().union(*map(keys_of, entries))
    # Any other key may be a check, which is for another reader.
    is_bare = keys <= {*_PROMPT_KEYS, *_FLAGS, *_NOTES}
    has_checks = keys & {"assertions", "expectations", "expected_output", "expected_behavior"}
    is_ours = keys.intersection(_FLAGS) and (is_bare or ("query" in keys and not has_checks))
    return entries if is_ours or keys == {"query"} else None


def _flagged(path: Path, fields: Fields, number: int, skill: str | None) -> Case:
    if (flag := next((key for key in _FLAGS if fields.value(key) is not None), None)) is None:
        raise fields.error("should_trigger", "is missing")
    return _case(path, fields, str(number), fields.flag(flag, True), skill)


def _from_two_lists(path: Path, document: Any, skill: str | None) -> list[Case]:
    holder = _two_lists(document)
    return list(_listed(path, Fields(holder, "", 1), skill)) if holder else []


def _listed(path: Path, suite: Fields, skill: str | None) -> Iterator[Case]:
    for key, wanted in _TWO_LISTS.items():
        for number, entry in enumerate(suite.entries(key, *_PROMPT_KEYS), 1):
            label = f"{'yes' if wanted else 'no'}-{number}"
            if isinstance(entry, Fields):
                yield _case(path, entry, label, wanted, skill)
            else:
                yield Case(
                    id=f"{path.stem}-{label}",
                    prompt=entry,
                    should_trigger=wanted,
                    skill=skill,
                    origin=f"{path}:{suite.line}",
                )


def _case(path: Path, fields: Fields, label: str, wanted: bool, skill: str | None) -> Case:
    key = next((key for key in _PROMPT_KEYS if key in fields.keys), "prompt")
    # The file's name is part of each id, since evals.json beside it numbers its cases too.
    return Case(
        id=f"{path.stem}-{fields.name('id') or label}",
        prompt=fields.text(key, *_PROMPT_KEYS),
        should_trigger=wanted,
        skill=skill,
        extra=fields.rest(),
        origin=f"{path}:{fields.line}",
    )
