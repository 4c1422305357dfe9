"""Prompts that hold untrusted text, and the texts in their answers."""

import re
from collections.abc import Mapping

from skillgauge.files.quoting import quoted

PLACEHOLDER = "..."
"""The placeholder in a reply's template. A weak model copies it."""


def compose(task: str, materials: Mapping[str, str], reply: str) -> str:
    return "\n\n".join((task, quoted(materials.items()), reply))


def texts(value: object, key: str) -> list[str]:
    """A list of texts in an answer. Raises `ValueError` if it is anything else."""
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise ValueError(f"`{key}` is not a list of texts")
    given = list(dict.fromkeys(filter(None, map(writable, value))))
    if given == [PLACEHOLDER]:  # An empty list would mean that the skill is too vague.
        raise ValueError(f"`{key}` is only the form's placeholder")
    return [text for text in given if text != PLACEHOLDER]


def writable(text: str) -> str:
    """The text without lone surrogates, which JSON can spell but no file can hold."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text).strip()


def size_of(text: str) -> int:
    return len(text.encode(errors="replace"))
