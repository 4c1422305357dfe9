"""Older Codex versions begin a fork with a replay of its parent, under new times and no ids."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from skillgauge_adapters.hosts.transcripts.parser import Shape, lines_of

_Outline = list[tuple[str, list[Any]]]
"""Each turn's prompt, and the running totals of tokens in that turn."""


class _Totals(Shape):
    total_token_usage: Any = None


class _Event(Shape):
    type: str = ""
    message: Any = None
    info: _Totals | None = None


class _Row(Shape):
    payload: _Event


def replayed_turns(fork: Path, parent_id: str) -> int:
    """How many of the fork's first turns are its parent's. With the parent gone, none is."""
    parent = _rollout_of(parent_id, fork)
    if parent is None:
        return 0
    replayed = 0
    for (prompt, totals), (original, own) in zip(_outline(fork), _outline(parent), strict=False):
        # A subagent is forked in the middle of a turn.
        if prompt != original or totals != (own[: len(totals)] if totals else own):
            break
        replayed += 1
    return replayed


def _rollout_of(session: str, near: Path) -> Path | None:
    homes = [each.parent for each in near.parents if each.name in ("sessions", "archived_sessions")]
    searches: list[Iterable[Path]] = [near.parent.glob("*.jsonl*")]
    searches += (home.glob("*sessions/**/*.jsonl*") for home in homes[:1])
    found = (path for paths in searches for path in paths if f"{session}.jsonl" in path.name)
    return next(filter(Path.is_file, found), None)


def _outline(path: Path) -> _Outline:
    turns: _Outline = []
    with path.open("rb") as file, suppress(ValueError):
        for line in lines_of(file, path):
            if b'"user_message"' in line or b'"token_count"' in line:
                event = _event(line)
                if event.type == "user_message":
                    turns.append((str(event.message), []))
                elif event.info and turns:
                    turns[-1][1].append(event.info.total_token_usage)
    return turns


def _event(line: bytes) -> _Event:
    try:
        return msgspec.json.decode(line, type=_Row).payload
    except (ValueError, RecursionError):
        return _Event()
