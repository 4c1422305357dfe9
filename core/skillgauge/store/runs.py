"""How far each command that calls models has got, and how it ended, for the viewer to show."""

import json
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from attrs import asdict, evolve, frozen

from skillgauge.store import Store

_TELL_SECONDS = 0.25
_KEPT = 20

State = Literal["running", "finished", "interrupted", "failed"]


class Progress(NamedTuple):
    calls: int
    likely_calls: int
    cost_usd: float | None
    cost_at_least_usd: float | None


@frozen(kw_only=True)
class Run:
    id: str
    state: State = "running"
    at: float
    """When it last said how far it had got."""
    asset: str
    """The asset of its last call."""
    assets: tuple[str, ...]
    calls: int
    likely_calls: int
    cost_usd: float | None
    cost_at_least_usd: float | None


class Runs:
    """One small file for each command. It stays when the command ends, or is killed."""

    def __init__(self, store: Store) -> None:
        self._claims, self._folder = store.claims, store.claims.folder
        self._is_read_only = store.is_read_only
        self._assets: dict[str, None] = {}
        self._asset = ""
        self._told_at = 0.0

    def tell(self, asset: str, progress: Progress) -> None:
        """Publish this command's progress: for a new asset at once, else a few times a second."""
        is_new = bool(asset) and asset not in self._assets
        if asset:  # A judge's control question has none.
            self._assets[asset], self._asset = None, asset
        if is_new or time.monotonic() - self._told_at > _TELL_SECONDS:
            self._told_at = time.monotonic()
            self._write("running", progress)

    def end(self, progress: Progress, error: BaseException | None) -> None:
        """A command that made no call leaves nothing."""
        if not self._told_at:
            return
        is_fault = isinstance(error, Exception)
        self._write("failed" if is_fault else "interrupted" if error else "finished", progress)
        self._told_at = 0.0
        ended = [each for each in self.all() if each.state != "running"]
        done: set[str] = set()
        for place, each in enumerate(ended):
            # One whose work a later command has done needs no more mention.
            if place >= _KEPT or (place and done.issuperset(each.assets)):
                self.dismiss(each.id)
            if each.state == "finished":
                done.update(each.assets)

    def all(self) -> list[Run]:
        """The running commands and those that ended lately, the newest first."""
        found = []
        for path in self._folder.glob("*.json"):
            is_alive = self._claims.is_alive(path.stem)  # First, since it may end meanwhile.
            with suppress(OSError, ValueError, msgspec.MsgspecError):
                run = evolve(msgspec.convert(json.loads(path.read_bytes()), Run), id=path.stem)
                was_killed = run.state == "running" and not is_alive
                found.append(evolve(run, state="interrupted") if was_killed else run)
        return sorted(found, key=lambda each: -each.at)

    def running(self) -> list[Run]:
        return [each for each in self.all() if each.state == "running"]

    def dismiss(self, run: str) -> None:
        with suppress(OSError):
            (self._folder / f"{Path(run).name}.json").unlink()

    def _write(self, state: State, progress: Progress) -> None:
        if self._is_read_only:
            return
        with suppress(OSError, sqlite3.Error):  # No study fails for want of a progress bar.
            run = Run(
                id=self._claims.hold(),
                state=state,
                at=time.time(),
                asset=self._asset,
                assets=tuple(self._assets),
                **progress._asdict(),
            )
            (draft := self._folder / f"{run.id}.new").write_text(json.dumps(asdict(run)), "ascii")
            draft.replace(draft.with_suffix(".json"))
