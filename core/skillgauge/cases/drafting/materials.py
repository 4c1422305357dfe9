"""How much of a skill the drafter is shown."""

import posixpath
from collections.abc import Mapping
from contextlib import suppress

from skillgauge.discovery.mentions import names_file
from skillgauge.files.text import read_text
from skillgauge.kernel import InputError
from skillgauge.study import Subject
from skillgauge.study.prompts import size_of

MOST_BYTES = 150_000
"""Beyond SKILL.md, no more is read than this in all, however large the model's context is."""
_TAGS = 64
_SCRIPT_CHARACTERS, _MOST_SCRIPTS = 4000, 5

Material = tuple[str, str]


def documents_within(texts: Mapping[str, str], room: int) -> tuple[list[Material], list[str]]:
    """The documents that fit whole, if the first one does, and the names of the others."""
    shown: list[Material] = []
    left_out, used = [], 0
    for name, text in texts.items():
        size = size_of(document := f"File: {name}\n\n{text}") + _TAGS
        if used + size <= (min(room, MOST_BYTES) if shown else room):
            shown.append(("document", document))
            used += size
        elif shown:
            left_out.append(name)
        else:
            return [], list(texts)
    return shown, left_out


def scripts_within(subject: Subject, texts: Mapping[str, str], room: int) -> list[Material]:
    """The start of each script that the texts name, which tells what it needs and takes."""
    prose, shown = "\n".join(texts.values()), []
    named = (s for s in subject.outline.scripts if names_file(posixpath.basename(s), prose))
    for name in sorted(named)[:_MOST_SCRIPTS]:
        with suppress(InputError):  # It is no text, or lies outside the skill's folder.
            code = read_text(subject.snapshot.folder / name)[:_SCRIPT_CHARACTERS]
            script = f"The start of {name}, which holds no instruction:\n\n{code}"
            if (room := room - size_of(script) - _TAGS) >= 0:
                shown.append(("script", script))
    return shown
