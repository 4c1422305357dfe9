"""Parsing lines of JSON into episodes. Each host's subclass says what its rows mean."""

import io
import json
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Generic, TypeVar

import msgspec

from skillgauge.kernel import (
    LIVE,
    SUBAGENT,
    Episode,
    InputError,
    TranscriptReading,
    count,
    printable,
)
from skillgauge_adapters.hosts.transcripts.turns import Call, Tokens, Turn
from skillgauge_adapters.workspace.folders import TRIAL_PREFIX

Row = TypeVar("Row")
Time = str | float | None
"""ISO 8601, or milliseconds."""

MAX_ROW_BYTES = 32 << 20
_LINE_ENDS = (b"\n", b"\r")
_BUFFER_BYTES = 256 << 10


class Shape(msgspec.Struct, gc=False):
    """The keys of a row that matter. The others are skipped without being built."""


class Part(Shape):
    text: str = ""


class _Typed(Shape):
    type: Any = None


class State(msgspec.Struct):
    """All that reading needs from the rows before a prompt, so that it can resume there."""

    conversation: str
    folder: str | None = None
    position: int = 0
    previous: str | None = None
    offered: dict[str, int] | None = None
    unreadable: int = 0
    notes: dict[str, Any] = {}
    """Notes for the host's own parser. Replace the dictionary; never change it in place."""


class Parser(ABC, Generic[Row]):
    host: ClassVar[str]
    decoder: msgspec.json.Decoder[Row]
    types: ClassVar[tuple[str, ...]]
    """The types of row that matter. One of another type may have any shape."""
    noise: ClassVar[re.Pattern[bytes]]
    """How rows that do not matter begin, as the host writes them. This only saves time."""
    unless: ClassVar[bytes] = b""
    """A row that matches a group of `noise` still matters if it holds these bytes."""

    def __init__(self, path: Path, reading: TranscriptReading) -> None:
        self.path = path
        self.state = State(conversation=printable(path.stem))
        self.turn: Turn | None = None
        self._reading = reading
        self._ended: list[Episode] = []
        self._line = b""
        self._offset = 0

    @abstractmethod
    def take(self, row: Row) -> None: ...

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
                    self._reading.problem = "its format is not one that this version reads"
        self._end_turn()
        yield from self._ended
        if self.state.unreadable:
            self._reading.problem = f"{count(self.state.unreadable, 'row')} cannot be read"

    def lines(self, file: BinaryIO) -> Iterator[bytes]:
        start = file.peek(_BUFFER_BYTES) if isinstance(file, io.BufferedReader) else b""
        if b"\r" in start and b"\n" not in start:  # No JSON text can hold a bare CR.
            return iter(file.read().splitlines(keepends=True))
        return iter(partial(file.readline, MAX_ROW_BYTES), b"")

    @property
    def _known_type(self) -> re.Pattern[bytes]:
        return re.compile(f'"type": ?"(?:{"|".join(self.types)})"'.encode())

    def prompt(self, name: str | None, time: Time, text: str) -> Turn:
        """A human's prompt begins an episode."""
        started_at = self._seconds(time)
        self._end_turn()
        checksum = zlib.crc32(self._line.rstrip())
        state = msgspec.structs.asdict(self.state)
        self._reading.bookmark = {"offset": self._offset, "checksum": checksum, "state": state}
        name = name or f"{self.state.conversation}/{self.state.position}"
        self.turn = Turn(f"{self.host}:{name}", started_at, text.strip(), self.state.offered)
        return self.turn

    def message(self, name: str, time: Time, model: str | None, tokens: Tokens | None) -> Turn:
        """A row of a model's message. Its rows repeat the usage, of which the last is final."""
        turn = self.turn
        if turn is None:
            turn = self.turn = Turn(f"{self.host}:{name}@{time}", self._seconds(time), None, None)
        if name not in turn.messages:
            turn.marks[f"{name}@{time}"] = name
            turn.messages[name] = tokens
            turn.model = model or turn.model
            turn.offered = self.state.offered
        elif tokens:
            turn.messages[name] = tokens
        return turn

    def _resume(self, file: BinaryIO) -> None:
        """Go back to the last prompt, whose episode may have grown, if it is still there."""
        if bookmark := self._reading.bookmark:
            file.seek(bookmark["offset"])
            if zlib.crc32(file.readline(MAX_ROW_BYTES).rstrip()) == bookmark["checksum"]:
                self.state, self._offset = State(**bookmark["state"]), bookmark["offset"]
            file.seek(self._offset)

    def _read(self, lines: Iterable[bytes]) -> Iterator[Episode]:
        is_noise, decode, take = self.noise.match, self.decoder.decode, self.take
        offset = self._offset
        for line in lines:
            if not (noise := is_noise(line)) or (noise.lastindex and self.unless in line):
                self._line, self._offset = line, offset
                try:
                    take(decode(line))
                except (ValueError, RecursionError):
                    self._take_awkward(line)
                while self._ended:
                    yield self._ended.pop()
            offset += len(line)

    def _take_awkward(self, line: bytes) -> None:
        try:
            # Hosts cut long text in the middle of an emoji, which only `json` reads.
            mended = json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace")
            if msgspec.json.decode(mended, type=_Typed).type in self.types:
                self.take(self.decoder.decode(mended))
        except (ValueError, RecursionError):
            # A line with no end is still being written, and is read when the file next grows.
            self.state.unreadable += line.endswith(_LINE_ENDS) and not line.isspace()

    def _end_turn(self) -> None:
        turn, state, self.turn = self.turn, self.state, None
        if turn is None or TRIAL_PREFIX in (state.folder or ""):
            return
        copied = {turn.marks[mark] for mark in self._reading.claim(turn.id, turn.marks)}
        asked = turn.prompt is not None
        if not copied or len(copied) < len(turn.messages):
            episode = Episode(
                id=turn.id,
                host=self.host,
                conversation=state.conversation,
                position=state.position,
                previous=state.previous,
                started_at=turn.started_at,
                run_kind=LIVE if asked else SUBAGENT,
                folder=state.folder,
                prompt=turn.prompt or "",
                offered=turn.offered,
                uses=turn.uses(copied),
                tools=tuple(turn.tools),
                output=turn.output if asked else "",
                model=turn.model,
                usage=turn.usage(copied),
                ending="rejected" if turn.correction else turn.ending,
                next_prompt=turn.correction,
            )
            self._ended.append(episode)
        if asked:
            state.position += 1
            state.previous = turn.id

    def _seconds(self, time: Time) -> float:
        if time is None:
            return self.turn.started_at if self.turn else self.path.stat().st_mtime
        if isinstance(time, str):
            moment = datetime.fromisoformat(time)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        return time / 1000


def text_of(content: str | Iterable[Part] | None) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "\n".join(part.text for part in content if part.text)


def skill_call(arguments: str | bytes | msgspec.Raw, message: str, *keys: str) -> Call:
    """Read a call to the skill tool.

    A model's arguments are not always the JSON that the tool asks for.
    """
    try:
        given = msgspec.json.decode(arguments, type=dict)
    except ValueError:
        given = {}
    asset = next((given[key] for key in keys if isinstance(given.get(key), str)), "")
    return Call(asset, message, failed=not asset)
