"""`mark`: the user's own word on an asset. It is kept by name, so it outlives scans and edits."""

import difflib
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from skillgauge.discovery.hosts import Surroundings
from skillgauge.discovery.installed import survey_hosts
from skillgauge.kernel import Block, InputError, Report, Text
from skillgauge.store.stamps import Mark


@frozen(kw_only=True)
class MarkReport(Report):
    command = "mark"
    name: str
    note: str | None
    retired: bool

    def blocks(self) -> Iterator[Block]:
        state = "marked to retire; its files are untouched" if self.retired else "not retired"
        yield Text(f"{self.name}: {state}." + (f" Note: {self.note}" if self.note else ""))


def mark(
    context: Surroundings, name: str, root: Path | None, *, note: str | None, retired: bool | None
) -> MarkReport:
    marks = context.store.marks.all()
    names = {f.asset.name for survey in survey_hosts(context, None, root) for f in survey.found}
    if name not in names and name not in marks:
        close = difflib.get_close_matches(name, names, n=1)
        way_out = f"Did you mean {close[0]!r}?" if close else "`skillgauge scan` lists the names."
        raise InputError(f"No installed asset is called {name!r}. {way_out}")
    old = marks.get(name, Mark())
    new = Mark(
        old.note if note is None else note.strip() or None,
        old.retired if retired is None else retired,
    )
    context.store.marks.put(name, new)
    return MarkReport(name=name, note=new.note, retired=new.retired)
