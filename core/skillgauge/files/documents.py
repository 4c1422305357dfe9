"""The text of a file, as a person who opened it would read it."""

import codecs
import functools
import io
import logging
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from skillgauge.kernel import File

MAX_UNPACKED_BYTES = 128 * 1024 * 1024
MAX_CELLS = 2_000_000

INSTALL = "it needs skillgauge's `documents` extra (in a checkout: pip install '.[documents]')"
_OFFICE_LOCKED = b"\xd0\xcf\x11\xe0"
"""How an Office file starts when it has a password."""


class FakeDocument(Exception):
    """The file is not what its name says. That is a failure of the trial."""


class Unreadable(Exception):
    """We cannot read the file, which says nothing of the trial."""


def is_document(path: str) -> bool:
    return _suffix(path) in _FORMATS


def can_read(path: str) -> bool:
    """Whether the library for such a file is installed."""
    return not is_document(path) or find_spec(_FORMATS[_suffix(path)].library) is not None


def text_of(file: File) -> str:
    if is_document(file.path):
        return _document_text(_suffix(file.path), file.content)
    content = file.content
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    if content.find(b"\0", 0, 8000) >= 0:
        raise Unreadable("it is not text")
    return content.decode("utf-8-sig", errors="replace")


@functools.lru_cache(maxsize=4)  # A case often has several checks on one file.
def _document_text(suffix: str, content: bytes) -> str:
    kind = _FORMATS[suffix]
    if content.startswith(_OFFICE_LOCKED):
        raise Unreadable("it has a password, or is in an older format")
    if kind.start not in content[:1024]:
        raise FakeDocument(f"it is not a real {kind.name}")
    if find_spec(kind.library) is None:
        raise Unreadable(INSTALL)
    try:
        if kind.start == b"PK":
            members = zipfile.ZipFile(io.BytesIO(content)).infolist()
            if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                raise Unreadable(f"it unpacks to over {MAX_UNPACKED_BYTES >> 20} MiB")
        with warnings.catch_warnings(action="ignore"):
            return "\n".join(filter(None, kind.lines(content)))
    except Unreadable:
        raise
    except (ImportError, MemoryError, RecursionError, NotImplementedError) as error:
        raise Unreadable(f"{kind.library} cannot read it ({type(error).__name__})") from error
    except Exception as error:  # Each library has its own ways of saying that it is damaged.
        raise FakeDocument(f"it is not a real {kind.name}") from error


def _word(content: bytes) -> Iterator[str]:
    import docx

    document = docx.Document(io.BytesIO(content))
    margins = (
        relation.target_part.element
        for relation in document.part.rels.values()
        if relation.reltype.endswith(("/header", "/footer"))
    )
    for part in (document.element.body, *margins):
        yield from _word_blocks(part)


def _word_blocks(parent: Any) -> Iterator[str]:
    """The text blocks of a Word document, read from its XML.

    The library's own lists leave out content controls and text boxes.
    """
    for child in parent.iterchildren("{*}*"):
        match child.tag.rpartition("}")[2]:
            case "p":
                yield "".join(run.text for run in child.iter(f"{child.tag[:-1]}r"))
            case "tr":
                yield _row(" ".join(_word_blocks(cell)) for cell in child.iterchildren("{*}tc"))
            case _:
                yield from _word_blocks(child)


def _excel(content: bytes) -> Iterator[str]:
    import openpyxl

    # A program that writes a formula stores no result for it. Then the formula is shown.
    results, formulas = (
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
        for data_only in (True, False)
    )
    cells = 0
    for pair in zip(results.worksheets, formulas.worksheets, strict=True):
        yield f"Sheet: {pair[0].title}"
        for sheet in pair:
            sheet.reset_dimensions()  # Some programs state them wrongly.
        for rows in zip(*(sheet.iter_rows(values_only=True) for sheet in pair), strict=True):
            if (cells := cells + 1 + len(rows[0])) > MAX_CELLS:
                raise Unreadable(f"it has over {MAX_CELLS:,} cells")
            values = (typed if shown is None else shown for shown, typed in zip(*rows, strict=True))
            yield _row("" if each is None else str(getattr(each, "text", each)) for each in values)


def _slides(content: bytes) -> Iterator[str]:
    import pptx

    for number, slide in enumerate(pptx.Presentation(io.BytesIO(content)).slides, 1):
        yield f"Slide {number}"
        yield from _shapes(slide.shapes)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            yield notes.text and f"Notes: {notes.text}"


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text
        if getattr(shape, "has_table", False):
            yield from (_row(cell.text for cell in row.cells) for row in shape.table.rows)
        yield from _shapes(getattr(shape, "shapes", ()))


def _pdf(content: bytes) -> list[str]:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = pypdf.PdfReader(io.BytesIO(content))
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable("it has a password")
    lines = [page.extract_text() for page in reader.pages]
    lines += (f"{name}: {value}" for name, value in reader.get_form_text_fields().items() if value)
    if not "".join(lines).strip() and any(page.images for page in reader.pages):
        raise Unreadable("it holds only pictures")
    return lines


def _row(cells: Iterable[str]) -> str:
    return " | ".join(cells).rstrip(" |")


def _suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


class _Format(NamedTuple):
    name: str
    library: str
    start: bytes
    lines: Callable[[bytes], Iterable[str]]


_FORMATS = {
    ".docx": _Format("Word document", "docx", b"PK", _word),
    ".xlsx": _Format("Excel workbook", "openpyxl", b"PK", _excel),
    ".pptx": _Format("PowerPoint presentation", "pptx", b"PK", _slides),
    ".pdf": _Format("PDF", "pypdf", b"%PDF-", _pdf),
}
