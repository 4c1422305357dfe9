"""The steps of episodes. They lie apart, so that nothing else has to read past them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from skillgauge.kernel.episodes import NOT_KEPT
from skillgauge.kernel.trials import Message, ToolCall
from skillgauge.store.database import Database
from skillgauge.store.quick_json import encode

MAX_STEPS = 600
MAX_CHARACTERS = 256_000
"""The size of an episode's steps above which their texts are cut shorter."""
_TEXT_LIMITS = (8000, 2000, 500, 120)
_MAX_ARGUMENTS = 50


class StoredSteps(NamedTuple):
    messages: tuple[Message, ...]
    has_all: bool
    """Whether no step was left out. Their texts may still be cut."""


class Steps:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, episode: str, messages: Sequence[Message], *, with_results: bool) -> None:
        """Store masked steps, within the limits.

        Mask first: a cut could part a secret from the label that reveals it.
        """
        rows = [
            [
                m.role,
                m.text if with_results or m.role != "tool" else None,
                m.tool_calls and [(call.name, dict(call.input)) for call in m.tool_calls],
                m.tool,
                +m.failed,
                +m.subagent,
            ]
            for m in messages
        ]
        if (excess := len(rows) - MAX_STEPS) > 0:
            mark = f"[{excess + 1} steps are left out here.]"
            rows[MAX_STEPS // 2 : 1 - MAX_STEPS // 2] = [["assistant", mark, (), None, 0, 0]]
        self._database.write(
            "INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?)",
            (episode, with_results, excess <= 0, _bounded(rows)),
        )

    def get(self, episode: str) -> StoredSteps | None:
        sql = "SELECT document, has_all FROM steps WHERE episode = ?"
        for document, has_all in list(self._database.rows(sql, [episode])):
            with self._database.decoding():
                return StoredSteps(tuple(_messages(json.loads(document))), bool(has_all))
        return None

    def has(self, episode: str | None) -> bool:
        return bool(self._database.value("SELECT 1 FROM steps WHERE episode = ?", [episode]))

    def prunable(self) -> list[tuple[float, str]]:
        """The episodes with steps that nobody has graded, each with its time, oldest first."""
        sql = """SELECT started_at, id FROM steps JOIN episodes ON id = episode
                 WHERE id NOT IN (SELECT episode FROM grades) ORDER BY started_at"""
        return list(self._database.rows(sql))

    def delete(self, episodes: Sequence[str]) -> None:
        sql = "DELETE FROM steps WHERE episode IN (SELECT value FROM json_each(?))"
        self._database.write(sql, [json.dumps(episodes)])

    def has_results(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM steps WHERE has_results LIMIT 1"))

    def drop_results(self) -> None:
        """Delete the text of every tool's result."""
        for (episode,) in list(self._database.rows("SELECT episode FROM steps WHERE has_results")):
            sql = "SELECT document FROM steps WHERE episode = ?"
            rows = self._database.parsed(self._database.value(sql, [episode]))
            bare = [[role, None if role == "tool" else text, *rest] for role, text, *rest in rows]
            sql = "UPDATE steps SET has_results = 0, document = ? WHERE episode = ?"
            self._database.write(sql, (encode(bare), episode))


def _messages(rows: list[Any]) -> Iterator[Message]:
    for role, text, calls, tool, failed, subagent in rows:
        tool_calls = tuple(ToolCall(*call) for call in calls)
        text = NOT_KEPT if text is None else text
        yield Message(role, text, tool_calls, tool, bool(failed), bool(subagent))


def _bounded(rows: list[list[Any]]) -> str:
    document = encode(rows)
    if len(document) <= _TEXT_LIMITS[0]:
        return document
    for limit in _TEXT_LIMITS:
        cut = [
            [role, text and _cut(text, limit), calls and _cut_calls(calls, limit), *rest]
            for role, text, calls, *rest in rows
        ]
        if cut != rows:
            document = encode(cut)
        if len(document) <= MAX_CHARACTERS:
            break
    return document


def _cut_calls(calls: list[tuple[str, Mapping[str, Any]]], limit: int) -> list[Any]:
    return [
        (name, {key: _cut(value, limit) for key, value in islice(given.items(), _MAX_ARGUMENTS)})
        for name, given in calls
    ]


def _cut(value: Any, limit: int) -> Any:
    """Both ends of a long value, with a mark between them."""
    text = value if isinstance(value, str) else encode(value)
    if len(text) <= limit:
        return value
    half = limit // 2
    return (
        f"{text[:half]}\n[{len(text) - 2 * half:,} characters are left out here.]\n{text[-half:]}"
    )
