"""Gathering one conversation's turns into episodes, whatever kind of file holds them."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from skillgauge.kernel import (
    LIVE,
    SKILL_FILE,
    SUBAGENT,
    Episode,
    Message,
    TranscriptReading,
    printable,
    skill_version,
)
from skillgauge_adapters.hosts.transcripts.turns import Load, Tokens, Turn, listed_name
from skillgauge_adapters.workspace.folders import TRIAL_PREFIX

Time = str | float | None
"""ISO 8601, or milliseconds."""

_INSTALLED = re.compile(
    r"(?:^|/)(?:\.(?:claude|agents|codex|dsh|codebuddy|workbuddy[\w-]*|copilot|github|gemini)"
    r"|\.?opencode)/(?:(?:plugins|extensions)/.*/)?skills?/(?:.*/)?[^/]+/SKILL\.md$"
)
_version_of = lru_cache(maxsize=1024)(skill_version)
"""Each conversation lists much the same descriptions."""


class State(msgspec.Struct):
    """All that reading needs from the rows before a prompt, so that it can resume there."""

    conversation: str
    folder: str | None = None
    host_version: str | None = None
    position: int = 0
    previous: str | None = None
    offered: dict[str, int] | None = None
    description_versions: dict[str, str] | None = None
    preloaded: dict[str, tuple[bool, str | None]] = {}
    """The skills that were loaded for the next turn: whether each was typed, and its version."""
    unreadable: int = 0
    notes: dict[str, Any] = {}
    """Notes for the host's own parser. Replace a dictionary here; never change it in place."""


class Gatherer:
    host: ClassVar[str]

    def __init__(self, path: Path, reading: TranscriptReading) -> None:
        self.path = path
        self.reading = reading
        self.state = State(conversation=printable(path.stem))
        self.turn: Turn | None = None
        self.ended: list[Episode] = []

    def prompt(self, name: str | None, time: Time, text: str) -> Turn:
        """A human's prompt begins an episode."""
        started_at = self._seconds(time)
        self.end_turn()
        self.note_place()
        name = name or f"{self.state.conversation}/{self.state.position}"
        return self._begin(name, started_at, text.strip())

    def note_place(self) -> None:
        """Called between two turns, where a later reading may resume."""

    def message(self, name: str, time: Time, model: str | None, tokens: Tokens | None) -> Turn:
        """A row of a model's message. Its rows repeat the usage, of which the last is final."""
        turn = self.turn or self._begin(f"{name}@{time}", self._seconds(time), None)
        if name not in turn.messages:
            turn.marks[f"{name}@{time}"] = name
            turn.messages[name] = tokens
            turn.model = model or turn.model
            turn.offered = self.state.offered
            turn.description_versions = self.state.description_versions
        elif tokens:
            turn.messages[name] = tokens
        return turn

    def offer(
        self, tokens: dict[str, int], descriptions: Mapping[str, str], *, adds: bool = False
    ) -> None:
        """The host lists these skills to the model. If it `adds` them, the earlier ones stay."""
        state = self.state
        versions = {
            name: version for name, text in descriptions.items() if (version := _version_of(text))
        }
        if adds:
            tokens = (state.offered or {}) | tokens
            versions = (state.description_versions or {}) | versions
        state.offered, state.description_versions = tokens, versions or None

    def preload(self, asset: str, version: str | None, *, typed: bool) -> None:
        """A skill that the host records before the turn that it is for."""
        self.state.preloaded = self.state.preloaded | {asset: (typed, version)}

    def skill_at(self, path: str) -> str | None:
        """The skill that reading this file loads. One that is not installed is only read."""
        *folders, filename = path.split("/")
        if filename != SKILL_FILE or not folders or "*" in folders[-1]:
            return None
        offered = self.state.offered or ()
        is_listed = listed_name(folders[-1], offered) in offered
        return folders[-1] if is_listed or _INSTALLED.search(path) else None

    def end_turn(self) -> None:
        turn, state, self.turn = self.turn, self.state, None
        if turn is None or TRIAL_PREFIX in (state.folder or ""):
            return
        copied = {turn.marks[mark] for mark in self.reading.claim(turn.id, turn.marks)}
        asked = turn.prompt is not None
        if not copied or len(copied) < len(turn.messages):
            opening = [Message("user", turn.prompt or "")] if asked else []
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
                description_versions=turn.description_versions,
                uses=turn.uses(copied) if turn.loads else (),
                tools=tuple(turn.tools),
                output=turn.output if asked else "",
                model=turn.model,
                usage=turn.usage(copied),
                ending="rejected" if turn.correction else turn.ending,
                next_prompt=turn.correction,
                host_version=state.host_version,
                tool_calls=turn.tool_calls,
                tool_errors=turn.tool_errors,
                interjections=tuple(turn.interjections),
                steps=(*opening, *turn.steps),
            )
            self.ended.append(episode)
        if asked:
            state.position += 1
            state.previous = turn.id

    def _begin(self, name: str, started_at: float, prompt: str | None) -> Turn:
        state, keeps_results = self.state, self.reading.keeps_results
        offered = None if prompt is None else state.offered
        turn = Turn(
            f"{self.host}:{name}", started_at, prompt, offered, self.skill_at, keeps_results
        )
        turn.description_versions = None if prompt is None else state.description_versions
        for asset, (typed, version) in state.preloaded.items():
            turn.add_load(Load(asset, typed=typed, version=version))
        self.turn, state.preloaded = turn, {}
        return turn

    def _seconds(self, time: Time) -> float:
        if time is None:
            return self.turn.started_at if self.turn else self.path.stat().st_mtime
        if isinstance(time, str):
            moment = datetime.fromisoformat(time)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        return time / 1000
