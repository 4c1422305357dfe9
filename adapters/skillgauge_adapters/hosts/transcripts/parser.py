"""Parsing lines of JSON into episodes. Each host's subclass says what its rows mean."""

import json
import re
import sys
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Generic, TypeVar

import msgspec

from skillgauge.kernel import Episode, InputError, TranscriptReading, count
from skillgauge_adapters.hosts.transcripts.gathering import Gatherer, State

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Row = TypeVar("Row")

MAX_ROW_BYTES = 32 << 20
_LINE_ENDS = (b"\n", b"\r")
_BUFFER_BYTES = 256 << 10
_COMPRESSED = (".zst", ".zstd")
_DAMAGED_FRAME = b"\0\n"


class Shape(msgspec.Struct, gc=False):
    """The keys of a row that matter. The others are skipped without being built."""


class Part(Shape):
    text: str = ""


class _Typed(Shape):
    type: Any = None


class Parser(Gatherer, ABC, Generic[Row]):
    decoder: msgspec.json.Decoder[Row]
    types: ClassVar[tuple[str, ...]]
    """The types of row that matter. One of another type may have any shape."""
    noise: ClassVar[re.Pattern[bytes]]
    """How rows that do not matter begin, as the host writes them. This only saves time."""

    def __init__(self, path: Path, reading: TranscriptReading) -> None:
        super().__init__(path, reading)
        self._line = b""
        self._offset = 0

    @abstractmethod
    def take(self, row: Row) -> None: ...

    def skim(self, row: re.Match[bytes]) -> bool:
        """Take in a row that matches a group of `noise` without decoding it, if it can."""
        return False

    def episodes(self) -> Iterator[Episode]:
        # Opening a FIFO would wait for ever.
        if not self.path.is_file():
            raise InputError("it is not a regular file")
        with self.path.open("rb", _BUFFER_BYTES) as file:
            self._resume(file)
            yield from self._read(self.lines(file))
            if not (self.turn or self.state.position or self.state.unreadable):
                file.seek(0)
                rows = [row for row in islice(self.lines(file), 50) if row.endswith(_LINE_ENDS)]
                if len(rows) > 2 and not any(self._known_type.search(row) for row in rows):
                    self.reading.problem = "its format is not one that this version reads"
        self.end_turn()
        yield from self.ended
        if self.state.unreadable:
            self.reading.problem = f"{count(self.state.unreadable, 'row')} cannot be read"

    def lines(self, file: BinaryIO) -> Iterator[bytes]:
        return lines_of(file, self.path)

    @property
    def _known_type(self) -> re.Pattern[bytes]:
        return re.compile(f'"type": ?"(?:{"|".join(self.types)})"'.encode())

    def note_place(self) -> None:
        checksum = zlib.crc32(self._line.rstrip())
        state = msgspec.structs.asdict(self.state)
        self.reading.bookmark = {"offset": self._offset, "checksum": checksum, "state": state}

    def _resume(self, file: BinaryIO) -> None:
        """Go back to the last prompt, whose episode may have grown, if it is still there."""
        if bookmark := self.reading.bookmark:
            file.seek(bookmark["offset"])
            if zlib.crc32(file.readline(MAX_ROW_BYTES).rstrip()) == bookmark["checksum"]:
                self.state, self._offset = State(**bookmark["state"]), bookmark["offset"]
            file.seek(self._offset)

    def _read(self, lines: Iterable[bytes]) -> Iterator[Episode]:
        is_noise, decode, take = self.noise.match, self.decoder.decode, self.take
        offset = self._offset
        for line in lines:
            if not (noise := is_noise(line)) or (noise.lastindex and not self.skim(noise)):
                self._line, self._offset = line, offset
                try:
                    take(decode(line))
                except (ValueError, RecursionError):
                    self._take_awkward(line)
                while self.ended:
                    yield self.ended.pop()
            offset += len(line)

    def _take_awkward(self, line: bytes) -> None:
        try:
            whole = mended(line)
            if msgspec.json.decode(whole, type=_Typed).type in self.types:
                self.take(self.decoder.decode(whole))
        except (ValueError, RecursionError):
            # A row with no end is still being written, and is read when the file next grows.
            is_growing = line.startswith(b"{") and not line.endswith(_LINE_ENDS)
            self.state.unreadable += not (is_growing or line.isspace())


def lines_of(file: BinaryIO, path: Path) -> Iterator[bytes]:
    if path.suffix in _COMPRESSED:
        return _decompressed_lines(file)
    if not (first := file.readline(MAX_ROW_BYTES)):
        return iter(())
    if not first.endswith(b"\n") and b"\r" in first:  # No JSON text can hold a bare CR.
        return iter((first + file.read()).splitlines(keepends=True))
    return chain([first], iter(partial(file.readline, MAX_ROW_BYTES), b""))


def _decompressed_lines(file: BinaryIO) -> Iterator[bytes]:
    with zstd.ZstdFile(file) as frames:
        try:
            yield from iter(partial(frames.readline, MAX_ROW_BYTES), b"")
        except EOFError:
            return  # The last frame is still being written.
        except zstd.ZstdError:
            yield _DAMAGED_FRAME


def mended(row: bytes) -> bytes:
    """Hosts cut long text in the middle of an emoji, which only `json` reads."""
    return json.dumps(json.loads(row), ensure_ascii=False).encode(errors="replace")


def text_of(content: str | Iterable[Part] | None) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "\n".join(part.text for part in content if part.text)


def result_text(content: msgspec.Raw) -> str:
    """The text of a tool's result, which may be a string, a part or a list of parts."""
    try:
        parts = msgspec.json.decode(content, type=str | Part | list[Part] | None)
    except ValueError:
        return ""
    return text_of([parts] if isinstance(parts, Part) else parts)


def parsed_arguments(text: str) -> Any:
    """A call's arguments. A model does not always write valid JSON."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return text
