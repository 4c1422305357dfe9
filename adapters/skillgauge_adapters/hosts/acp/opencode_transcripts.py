"""OpenCode's database, which holds every session: its messages, and each message's parts."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from skillgauge.kernel import Episode, InputError, TranscriptReading, count
from skillgauge_adapters.hosts.transcripts.gathering import Gatherer
from skillgauge_adapters.hosts.transcripts.parser import Shape, mended
from skillgauge_adapters.hosts.transcripts.skill_loads import BASE_FOLDER, version_of
from skillgauge_adapters.hosts.transcripts.turns import Load, Turn

T = TypeVar("T")

_TYPED = re.compile(rf"\n{BASE_FOLDER}(.+)\nRelative paths in this skill .*\s*")
"""What stands between a typed skill's text and the user's own words."""
_REJECTED = "The user rejected permission"
_CHANGED_SESSIONS = """
    SELECT id, parent_id, directory, version, time_created, changed_at FROM session JOIN (
        SELECT session_id, max(time_updated) AS changed_at FROM message GROUP BY session_id
    ) ON session_id = id WHERE changed_at >= ? ORDER BY time_created"""
_PARTS = """
    SELECT m.id, m.time_created, CAST(m.data AS BLOB), CAST(p.data AS BLOB)
    FROM message AS m LEFT JOIN part AS p ON p.message_id = m.id
    WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id"""


class _Cache(Shape):
    read: int = 0
    write: int = 0


class _OpenCodeTokens(Shape):
    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: _Cache = msgspec.field(default_factory=_Cache)


class _Failure(Shape):
    name: str = ""


class _OpenCodeMessage(Shape):
    role: str
    model_id: str | None = msgspec.field(default=None, name="modelID")
    mode: str | None = None
    tokens: _OpenCodeTokens | None = None
    finish: str | None = None
    error: _Failure | None = None


class _Metadata(Shape):
    exit: Any = None


class _ToolState(Shape):
    status: str = ""
    input: Any = None
    output: str = ""
    error: str = ""
    metadata: _Metadata | None = None


class _OpenCodePart(Shape):
    type: str = ""
    text: str = ""
    synthetic: bool = False
    tool: str = ""
    call_id: str = msgspec.field(default="", name="callID")
    state: _ToolState | None = None


def opencode_episodes(path: Path, reading: TranscriptReading) -> Iterator[Episode]:
    """The episodes of the sessions that have changed since the last reading."""
    if not path.is_file():
        raise InputError("it is not a regular file")
    # Even a reader creates the log's side files, unless it is told that nobody writes.
    access = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    since = reading.bookmark.get("since", 0)
    unreadable = dict(reading.bookmark.get("unreadable", {}))
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{access}", uri=True)) as database:
            parents = dict(database.execute("SELECT id, parent_id FROM session"))
            sessions = database.execute(_CHANGED_SESSIONS, [since]).fetchall()
            for name, parent, folder, version, created_at, changed_at in sessions:
                session = _OpenCodeSession(path, reading)
                state = session.state
                state.conversation, state.folder = _first_ancestor(name, parents), folder
                state.host_version = version
                rows = database.execute(_PARTS, [name])
                yield from session.episodes(rows, created_at, is_delegated=parent is not None)
                since, unreadable[name] = max(since, changed_at), state.unreadable
    except sqlite3.Error as error:
        raise InputError(f"it is not a database that this version reads ({error})") from error
    unreadable = {name: rows for name, rows in unreadable.items() if rows}
    reading.bookmark = {"since": since, "unreadable": unreadable}
    if unreadable:
        reading.problem = f"{count(sum(unreadable.values()), 'message')} cannot be read"


def _first_ancestor(session: str, parents: dict[str, str | None]) -> str:
    seen = {session}
    while (parent := parents.get(session)) and parent not in seen:
        seen.add(session := parent)
    return session


class _OpenCodeSession(Gatherer):
    host = "opencode"

    def episodes(
        self, rows: Iterator[Any], created_at: int, *, is_delegated: bool
    ) -> Iterator[Episode]:
        for (name, time, document), own in groupby(rows, key=lambda row: row[:3]):
            try:
                message = _decoded(document, _OpenCodeMessage)
                parts = [_decoded(row[3], _OpenCodePart) for row in own if row[3]]
            except (ValueError, RecursionError):
                self.state.unreadable += 1
                continue
            if time < created_at:  # A fork begins with a copy of its parent's messages.
                self.state.position += message.role == "user"
            elif message.role == "assistant":
                self._answer(name, time, message, parts)
            elif not is_delegated:
                self._user(name, time, parts)
            while self.ended:
                yield self.ended.pop()
        self.end_turn()
        yield from self.ended

    def _user(self, name: str, time: int, parts: list[_OpenCodePart]) -> None:
        own = [part for part in parts if part.type in ("text", "file") and not part.synthetic]
        if not own:
            return
        text = "\n".join(part.text for part in own if part.text)
        if typed := _TYPED.search(text):
            asset = typed[1].replace("\\", "/").rstrip("/").rpartition("/")[2]
            version = version_of(text[: typed.start()], typed[1])
            turn = self.prompt(name, time, _unquoted(text[typed.end() :]))
            turn.add_load(Load(asset, typed=True, version=version))
        else:
            self.prompt(name, time, _unquoted(text))

    def _answer(
        self, name: str, time: int, message: _OpenCodeMessage, parts: list[_OpenCodePart]
    ) -> None:
        tokens = None
        if (own := message.tokens) and (message.finish or own.input or own.output):
            tokens = (own.input, own.output + own.reasoning, own.cache.read, own.cache.write)
        if message.mode == "compaction":
            self.message(name, time, None, tokens)
            return
        turn = self.message(name, time, message.model_id if tokens else None, tokens)
        is_done = message.finish not in (None, "tool-calls", "length")
        turn.ending = "answered" if is_done else "unfinished"
        for part in parts:
            if part.type == "text" and part.text and not part.synthetic:
                turn.say(part.text)
                turn.output = part.text
            elif part.type == "tool" and part.state:
                turn.call(part.call_id, part.tool, part.state.input, name)
                _end_call(turn, part.call_id, part.state)
        if message.error:
            turn.ending = "interrupted" if message.error.name == "MessageAbortedError" else "error"


def _end_call(turn: Turn, call_id: str, state: _ToolState) -> None:
    if state.status in ("completed", "error"):
        failed = state.status == "error" or bool(state.metadata and state.metadata.exit)
        rejected = _REJECTED in state.error
        turn.result(call_id, state.output or state.error, failed, rejected=rejected)
        if rejected:
            turn.reject(state.error.partition("feedback:")[2])


def _decoded(document: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(document, type=shape)
    except ValueError:
        return msgspec.json.decode(mended(document), type=shape)


def _unquoted(prompt: str) -> str:
    """`opencode run` puts quotes round an argument that has spaces."""
    is_quoted = re.fullmatch(r'"(?:[^"]|(?<=\\)")*"', prompt)
    return prompt[1:-1].replace('\\"', '"') if is_quoted else prompt
