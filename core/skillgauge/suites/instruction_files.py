"""Reading and writing `evals/instructions.yaml`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from skillgauge.files.text import read_text, write_text
from skillgauge.files.yaml import YamlError, YamlMap, parse_yaml
from skillgauge.kernel.cases import Assertion, Instruction
from skillgauge.kernel.errors import InputError

FILE_NAME = "instructions.yaml"
MAX_INSTRUCTIONS = 200
ID_PATTERN = r"\w[\w.-]{0,79}"

KEYS: Mapping[str, Mapping[str, Any]] = {
    "id": {
        "type": ["string", "number"],
        "pattern": f"^{ID_PATTERN}$",
        "description": "Unique in the file. Findings are filed under it.",
    },
    "quote": {
        "type": "string",
        "pattern": r"\S",
        "description": "Words of SKILL.md, or of a file that it names.",
    },
    "when": {"type": "string", "description": "When it applies. A judge says whether it did."},
    "criterion": {"type": "string", "description": "What a judge looks for. Default: the quote."},
    "assertions": {"type": ["array", "null"], "items": {"$ref": "#/$defs/assertion"}},
    "by_model": {
        "type": "boolean",
        "description": "A model wrote it, so a judge must confirm a failed assertion.",
    },
}


def read_instructions(path: Path) -> list[Instruction]:
    """Raises `InputError`, with a line for each fault."""
    try:
        document = parse_yaml(read_text(path))
        entries = _entries(document)
    except YamlError as error:
        raise InputError(f"{path}:{error.line}: {error.reason}.") from error
    found: dict[str, Instruction] = {}
    faults = []
    for entry in entries:
        try:
            own = _instruction(entry, path, document.lines["instructions"])
            if found.setdefault(own.id, own) is not own:
                raise YamlError(
                    f"another instruction has the id {own.id!r}; rename one", entry.line
                )
        except YamlError as error:
            faults.append(f"{path}:{error.line}: {error.reason}.")
    if faults:
        raise InputError("\n".join(faults))
    return list(found.values())


def write_instructions(evals: Path, instructions: Sequence[Instruction]) -> Path:
    """Raises `InputError` if the skill has such a file already."""
    if os.path.lexists(path := evals / FILE_NAME):
        raise InputError(f"{path} exists, and is left as it is. Add to it by hand.")
    try:
        evals.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Check the folder's permissions."
        ) from error
    write_text(path, instructions_as_yaml(instructions))
    return path


def instructions_as_yaml(instructions: Sequence[Instruction]) -> str:
    document = {"instructions": [dict(_written(each)) for each in instructions]}
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=100)


def _written(own: Instruction) -> Iterator[tuple[str, object]]:
    assertions = [
        {"type": each.type, "target": each.target, **each.options} for each in own.assertions
    ]
    values = {key: getattr(own, key) for key in KEYS} | {"assertions": assertions}
    return ((key, value) for key, value in values.items() if value)


def _entries(document: object) -> list[Any]:
    if not isinstance(document, YamlMap) or "instructions" not in document:
        raise YamlError("the file must have an `instructions:` list", 1)
    _require_known(document, ["instructions"])
    entries, line = document["instructions"], document.lines["instructions"]
    if not isinstance(entries, list | None):
        raise YamlError("`instructions` must be a list: start each with `- id:`", line)
    if len(entries or ()) > MAX_INSTRUCTIONS:
        raise YamlError(f"it has more than the limit of {MAX_INSTRUCTIONS} instructions", line)
    return [each for each in entries or () if each is not None]


def _instruction(entry: object, path: Path, line: int) -> Instruction:
    if not isinstance(entry, YamlMap):
        raise YamlError("each instruction must be a mapping with an `id` and a `quote`", line)
    _require_known(entry, list(KEYS))
    name, quote = (_text(entry, key, is_required=True) for key in ("id", "quote"))
    if not re.fullmatch(ID_PATTERN, name):
        reason = "`id` must be up to 80 letters, digits, dots and hyphens, such as ask-first"
        raise YamlError(reason, entry.lines["id"])
    if not isinstance(by_model := entry.get("by_model", False), bool):
        raise YamlError("`by_model` must be true or false, unquoted", entry.lines["by_model"])
    if not isinstance(assertions := entry.get("assertions"), list | None):
        raise YamlError("`assertions` must be a list", entry.lines["assertions"])
    return Instruction(
        id=name,
        quote=quote,
        when=_text(entry, "when"),
        criterion=_text(entry, "criterion"),
        assertions=tuple(_assertion(each, entry.lines["assertions"]) for each in assertions or ()),
        by_model=by_model,
        origin=f"{path}:{entry.line}",
    )


def _assertion(entry: object, line: int) -> Assertion:
    if not isinstance(entry, YamlMap):
        raise YamlError("each assertion must be a mapping with a `type`", line)
    if empty := [key for key, value in entry.items() if value is None and not entry.spelling[key]]:
        reason = f"`{empty[0]}` has no value; put text that has a comma in quotes"
        raise YamlError(reason, entry.lines[empty[0]])
    target = entry.get("target")
    return Assertion(
        type=_text(entry, "type", is_required=True).lower(),
        target=target if isinstance(target, dict | list) else entry.spelling.get("target", ""),
        options={key: entry[key] for key in entry if key not in ("type", "target", "weight")},
    )


def _text(entry: YamlMap, key: str, *, is_required: bool = False) -> str:
    line = entry.lines.get(key, entry.line)
    if isinstance(entry.get(key), dict | list):
        raise YamlError(f"`{key}` must be text; put it in quotes", line)
    text = "" if entry.get(key) is None else entry.spelling[key].strip()
    if is_required and not text:
        raise YamlError(f"`{key}` is missing or empty", line)
    return text


def _require_known(entry: YamlMap, keys: Sequence[str]) -> None:
    for key in (each for each in entry if each not in keys):
        close = get_close_matches(key, keys, 1)
        hint = f"is it `{close[0]}`?" if close else f"use {', '.join(keys)}"
        raise YamlError(f"`{key}` is no known key ({hint})", entry.lines[key])
