"""What changed on a host between two scans."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from attrs import frozen

from skillgauge.discovery.installed import Seen


@frozen(kw_only=True)
class SurfaceChange:
    surface: str
    change: Literal["added", "removed", "changed"]
    added: tuple[str, ...]
    removed: tuple[str, ...]

    def __str__(self) -> str:
        """'+bin (run)', '~deps (+zod, -joi)'."""
        if self.change == "changed":
            items = [f"+{item}" for item in self.added] + [f"-{item}" for item in self.removed]
            return f"~{self.surface} ({', '.join(items)})"
        sign = "+" if self.change == "added" else "-"
        return f"{sign}{self.surface} ({', '.join(self.added + self.removed)})"


@frozen(kw_only=True)
class Change:
    name: str
    host: str
    path: str
    change: Literal["added", "removed", "edited"]
    capabilities: tuple[SurfaceChange, ...] = ()


def out_of_view(earlier: Sequence[Seen], now: Sequence[Seen]) -> list[Seen]:
    """Another project's assets: not seen from this working folder, but not removed either."""
    paths = {seen.path for seen in now}
    return [
        seen
        for seen in earlier
        if seen.source == "project" and seen.path not in paths and os.path.exists(seen.manifest)
    ]


def changes(host: str, earlier: Sequence[Seen], now: Sequence[Seen]) -> Iterator[Change]:
    by_path = {(seen.path, seen.name, seen.kind): seen for seen in earlier}
    pairs = [(by_path.pop((seen.path, seen.name, seen.kind), None), seen) for seen in now]
    # A plugin's upgrade moves it to another folder.
    left: dict[tuple[str, str, str], list[Seen]] = {}
    for seen in by_path.values():
        left.setdefault((seen.source, seen.name, seen.kind), []).append(seen)
    for old, new in pairs:
        if old is None and (moved := left.get((new.source, new.name, new.kind))):
            old = moved.pop(0)
        if old is None:
            yield Change(name=new.name, host=host, path=new.path, change="added")
        elif old.reading is not new.reading:
            surfaces = _surface_changes(old, new)
            if surfaces or old.reading.fingerprint != new.reading.fingerprint:
                yield Change(
                    name=new.name, host=host, path=new.path, change="edited", capabilities=surfaces
                )
    for gone in (seen for group in left.values() for seen in group):
        yield Change(name=gone.name, host=host, path=gone.path, change="removed")


def _surface_changes(old: Seen, new: Seen) -> tuple[SurfaceChange, ...]:
    # What an unreadable manifest declares is unknown, not empty.
    if not (old.reading.manifest and new.reading.manifest):
        return ()
    before: Mapping[str, Sequence[str]] = old.reading.manifest.capabilities
    after: Mapping[str, Sequence[str]] = new.reading.manifest.capabilities
    found = []
    for surface in sorted({*before, *after}):
        had, has = set(before.get(surface, ())), set(after.get(surface, ()))
        if had != has:
            found.append(
                SurfaceChange(
                    surface=surface,
                    change="added" if not had else "removed" if not has else "changed",
                    added=tuple(sorted(has - had)),
                    removed=tuple(sorted(had - has)),
                )
            )
    return tuple(found)
