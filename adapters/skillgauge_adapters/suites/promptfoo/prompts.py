"""promptfoo's prompts: their templates, from the configuration or from files, and their text."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skillgauge.files import javascript_values as js
from skillgauge.files.yaml import YamlError, YamlMap, parse_yaml
from skillgauge_adapters.suites.documents import read_suite_text, under_key
from skillgauge_adapters.suites.fields import FieldError
from skillgauge_adapters.suites.promptfoo.references import (
    DATA_ENDINGS,
    FILE,
    References,
    is_code,
)
from skillgauge_adapters.suites.promptfoo.templates import rendered

_LOOKS_LIKE_A_PATH = re.compile(r"^(file://|exec:)|[*/\\]|\..{2,3}$|\.(jsonl?|yaml)$|\.\w+:[\w.]+$")
_HALF_A_TAG = re.compile(r"\{%[^%]*$|\{\{[^}]*$|\{#[^#]*$", re.MULTILINE)
_NAME_IN_A_TAG = re.compile(
    r"\{\{\s*([A-Za-z_]\w*)[^{}\s|]*\s*(?:\|[^}]+)?\}\}|\{%\s*if\s+([A-Za-z_]\w*)"
    r"|\{%\s*for\s+\w+\s+in\s+(\w+)\s*%\}"
)


class Prompt(NamedTuple):
    template: str
    label: str
    id: str = ""
    config: Any = None
    fault: str = ""
    """Why it cannot be sent."""

    def is_among(self, references: Sequence[str] | None) -> bool:
        return references is None or any(refers_to(r, self.label, self.id) for r in references)


def refers_to(reference: str, *names: str) -> bool:
    start = reference[:-1] if reference.endswith("*") else f"{reference}:"
    return any(name == reference or name.startswith(start) for name in names if name)


def read_prompts(written: Any, references: References) -> Iterator[Prompt]:
    if isinstance(written, dict):
        given = [Prompt(template, str(label)) for template, label in written.items()]
    else:
        given = [*map(_entry, written if isinstance(written, list) else [written])]
    for prompt in given:
        try:
            yield from [*_expanded(prompt, references)]
        except FieldError as error:
            yield prompt._replace(fault=str(error))


def _entry(written: Any) -> Prompt:
    if not isinstance(written, YamlMap):
        return Prompt(js.to_string(written), "")
    raw, label, name = (str(under_key(written, key) or "") for key in ("raw", "label", "id"))
    return Prompt(raw or name, label, name, under_key(written, "config"))


def _expanded(prompt: Prompt, references: References) -> Iterator[Prompt]:
    text = prompt.template
    if re.match(r"(portkey|langfuse|helicone)://", text):
        raise FieldError(1, f"its prompt {text} is kept by a service")
    if "\n" in text or not _LOOKS_LIKE_A_PATH.search(text):
        yield prompt._replace(label=prompt.label or text)
        return
    is_sentence = not text.startswith((FILE, "exec:")) and bool(re.search(r"\s|\{\{", text))
    if is_sentence and not (references.base / text[:200].replace("\0", "")).is_file():
        yield prompt._replace(label=prompt.label or text)
        return
    if is_code(text):
        raise FieldError(1, f"code builds its prompt ({text}): write the prompt as a template")
    for path in references.paths(text) or [references.path(text)]:
        name = path.name if "*" in text else text.removeprefix(FILE)
        for template in _templates_in(path, references):
            label = prompt.label or name
            label += f": {name}: {template}" if path.suffix == ".txt" else ""
            yield prompt._replace(template=template, label=label)


def _templates_in(path: Path, references: References) -> list[str]:
    if path.suffix in DATA_ENDINGS and not re.search(r"\{%|[:\[,-]\s*\{\{", references.text(path)):
        return [js.stringify(references.with_files(references.data(path)))]
    match path.suffix:
        case ".txt":
            parts = re.split(
                r"(?m)^[^\S\n]*---[^\S\n]*$", references.text(path).replace("\r\n", "\n")
            )
            return list(filter(None, (part.strip(js.SPACE) for part in parts)))
        case ".md" | ".j2" | ".json":
            return [references.text(path)]
        case ".jsonl":
            return list(filter(None, read_suite_text(path).split("\n")))
        case ".csv" if "," in (text := read_suite_text(path)):
            rows = csv.DictReader(io.StringIO(text), skipinitialspace=True)
            if templates := [row["prompt"].strip() for row in rows if row.get("prompt")]:
                return templates
    raise FieldError(1, f"the prompts in {path.name} cannot be read: use .txt, .md, .j2 or .json")


def prompt_text(template: str, variables: Mapping[str, Any]) -> str:
    """What promptfoo gives its provider."""
    try:
        return js.stringify(_each_rendered(json.loads(template), variables), 2)
    except (json.JSONDecodeError, RecursionError):
        filled = {
            name: rendered_leniently(value, variables)
            if isinstance(value, str) and _names_in(value) <= variables.keys()
            else value
            for name, value in variables.items()
        }
        return rendered_leniently(template, filled)


def rendered_leniently(template: str, variables: Mapping[str, Any]) -> str:
    """A text with a tag that is not closed on its line is no template to promptfoo."""
    is_plain = _HALF_A_TAG.search(template) and not re.search(r"\{%\s*endraw\s*%\}", template)
    return template if is_plain else rendered(template, variables)


def _names_in(template: str) -> set[str]:
    names = {"".join(found) for found in _NAME_IN_A_TAG.findall(template)}
    return names - set(re.findall(r"\{%\s*for\s+(\w+)\s+in", template))


def _each_rendered(value: Any, variables: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _each_rendered(each, variables) for key, each in value.items()}
    if isinstance(value, list):
        return [_each_rendered(each, variables) for each in value]
    return rendered(value, variables) if isinstance(value, str) else value


def as_one_message(text: str) -> str:
    """A list of chat messages as one text, with the system's words before the user's."""
    try:
        messages = parse_yaml(text) if text.lstrip().startswith("- role:") else json.loads(text)
    except (json.JSONDecodeError, YamlError, RecursionError):
        return text
    if not (isinstance(messages, list) and messages and all(map(_is_message, messages))):
        return text
    for each in messages:
        if each["role"] not in ("system", "developer", "user"):
            raise FieldError(
                1, f"its prompt has a message of the {each['role']}, which a trial lacks"
            )
        if not isinstance(each.get("content"), str):
            raise FieldError(1, "its prompt has a message that is more than text")
    return "\n\n".join(each["content"] for each in messages if each["content"].strip())


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value
