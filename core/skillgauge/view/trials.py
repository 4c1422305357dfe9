"""A trial, ready to be shown whole."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillgauge.files import documents
from skillgauge.kernel import Case, File
from skillgauge.measure.show import ShownTrial, shown_trial, steps_of
from skillgauge.study import Stored, TrialRecord

IMAGES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "svg": "image/svg+xml",
}
_MOST_CHARACTERS, _MOST_FILES = 100_000, 50


class ShownFile(NamedTuple):
    path: str
    is_image: bool
    text: str


class OpenTrial(NamedTuple):
    shown: ShownTrial
    answer: str
    steps: Sequence[tuple[str, str]]
    """Each step: who acted, and what they said or did."""
    files: Sequence[ShownFile]
    people: Mapping[str, bool]


def image_type(path: str) -> str | None:
    return IMAGES.get(path.rpartition(".")[2].lower())


async def open_trial(stored: Stored, record: TrialRecord, case: Case) -> OpenTrial:
    shown = await shown_trial(stored, record, case)
    trace = None if record.error else stored.trace(record.id)
    files = (trace.files or ()) if trace else ()
    return OpenTrial(
        shown=shown,
        answer=_clipped(trace.output) if trace else "",
        steps=[(who, _clipped(text)) for who, text in steps_of(shown.messages)],
        files=[_file(each, is_read=place < _MOST_FILES) for place, each in enumerate(files)],
        people=stored.context.store.rulings.of_trial(record.id),
    )


def _file(file: File, *, is_read: bool) -> ShownFile:
    if not is_read or image_type(file.path):
        return ShownFile(file.path, is_read, "")
    try:
        return ShownFile(file.path, False, _clipped(documents.text_of(file)))
    except (documents.FakeDocument, documents.Unreadable) as error:
        return ShownFile(file.path, False, f"(not shown: {error})")


def _clipped(text: str) -> str:
    left = len(text) - _MOST_CHARACTERS
    return text if left <= 0 else f"{text[:_MOST_CHARACTERS]}\n({left:,} more characters)"
