"""What a judge is shown of a trial. Stored verdicts are found by it, so a change costs money."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillgauge.files import documents
from skillgauge.files.quoting import Material
from skillgauge.files.text import both_ends
from skillgauge.kernel import SKILL_FILE, Case, File, Trace, picture_type
from skillgauge.suites.transcript import (
    Step,
    heading,
    is_never_cut,
    names_path,
    shown_length,
    steps_of,
)

ROOM_CHARACTERS = 400_000
"""The room for one question's steps and files. Past it, the longest are cut further."""
MAX_PICTURES = 8
MAX_PICTURE_BYTES = 3_750_000
"""Providers take 5 MB, in base64."""


class Work(NamedTuple):
    """What an assistant did."""

    steps: Sequence[Step]
    files: Sequence[File] = ()


def work_of(case: Case, trace: Trace, criteria: Sequence[str] = (), skill: str = "") -> Work:
    """Nothing in it names the model, or shows that the skill was loaded unless a criterion asks."""
    files = trace.files or ()
    steps = steps_of(
        trace,
        case.prompt,
        own_files=[file.path for file in (*case.files, *files)],
        shows_loading=any(SKILL_FILE in criterion for criterion in criteria),
        skill=skill,
    )
    return Work(steps, files)


def pictures_among(files: Sequence[File], most: int = MAX_PICTURES) -> list[File]:
    fitting = (file for file in files if len(file.content) <= MAX_PICTURE_BYTES)
    return list(dict.fromkeys(file for file in fitting if picture_type(file.content)))[:most]


class Showing:
    """Makes the materials of one question, so that together they fit in the room."""

    def __init__(self, case: Case, works: Sequence[Work], pictures: Sequence[File]) -> None:
        self._case = case
        self._pictures = pictures
        files = (*case.files, *(file for work in works for file in work.files))
        self._texts = {file: self._text(file) for file in files}
        steps = (step.text for work in works for step in work.steps if not is_never_cut(step))
        self._length = shown_length([*steps, *map(self._texts.__getitem__, files)], ROOM_CHARACTERS)

    def given(self) -> Iterator[Material]:
        yield from (self._file("file_given", file, "") for file in self._case.files)
        if self._case.reference:
            yield Material("reference_answer", self._case.reference)

    def done(self, work: Work, owner: str = "") -> Iterator[Material]:
        for number, step in enumerate(work.steps, 1):
            text = step.text if is_never_cut(step) else both_ends(step.text, self._length)
            yield Material(step.kind, text, owner + heading(number, step))
        for file in work.files:
            yield self._file("file_written", file, f"{owner}A file, as it was at the end")

    def _file(self, name: str, file: File, title: str) -> Material:
        return Material(name, f"{file.path}\n{both_ends(self._texts[file], self._length)}", title)

    def _text(self, file: File) -> str:
        if file in self._pictures:
            # With its digest, another picture makes another question.
            digest = hashlib.sha256(file.content).hexdigest()[:12]
            return f"(attached as picture {self._pictures.index(file) + 1}; digest {digest})"
        try:
            return documents.text_of(file)
        except (documents.FakeDocument, documents.Unreadable) as error:
            return f"(not shown: {error})"


def unseen(
    trace: Trace, criterion: str, pictures: Sequence[File], *, is_of_case: bool
) -> str | None:
    """Why a judge could not see the file that this criterion may be about.

    A case's own criterion is taken to be about any document that the trial wrote.
    """
    for file in trace.files or ():
        is_about = names_path(criterion, file.path) or (
            is_of_case and documents.is_document(file.path)
        )
        if is_about and file not in pictures:
            try:
                documents.text_of(file)
            except documents.Unreadable as error:
                if picture_type(file.content):
                    return f"{file.path} is a picture that the judge was not shown"
                return f"{file.path} cannot be read: {error}"
            except documents.FakeDocument:
                continue
    return None


def faked(trace: Trace, criterion: str) -> str | None:
    """What is wrong with a document that this criterion names."""
    for file in trace.files or ():
        if documents.is_document(file.path) and names_path(criterion, file.path):
            try:
                documents.text_of(file)
            except documents.FakeDocument as error:
                return f"{file.path}: {error}"
            except documents.Unreadable:
                continue
    return None
