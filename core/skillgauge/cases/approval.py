"""`cases approve`: promoting drafts, with every other byte of their files kept."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml
from attrs import evolve, frozen

from skillgauge.cases.suites import Suite, suites_under
from skillgauge.files.text import read_bytes, write_text
from skillgauge.kernel import Block, Case, InputError, Kernel, Report, Table, Text, count
from skillgauge.store import Store
from skillgauge.suites.loading import require_sound


@frozen
class ApprovedCase:
    asset: str
    id: str
    file: str | None
    """None if the case is in the store."""


@frozen(kw_only=True)
class ApproveReport(Report):
    command = "cases approve"
    approved: tuple[ApprovedCase, ...]
    drafts_left: int

    def blocks(self) -> Iterator[Block]:
        approved, left = count(len(self.approved), "case"), count(self.drafts_left, "draft")
        yield Text(f"{approved} approved, {left} left.", "good" if self.approved else "plain")
        rows = [(case.asset, case.id, case.file or "the store") for case in self.approved]
        yield Table(("suite", "case", "where"), rows)


class _DraftPlace(NamedTuple):
    asset: str
    case: Case
    file: Path | None
    """None if the draft is in the store."""


def approve(kernel: Kernel, store: Store | None, path: Path, ids: Sequence[str]) -> ApproveReport:
    """Promote the drafts with these ids, or all. If one of them is unsound, nothing changes."""
    drafts = [d for suite in suites_under(kernel, store, path) for d in _drafts(kernel, suite, ids)]
    known = dict.fromkeys(draft.case.id for draft in drafts)
    if unknown := [case_id for case_id in ids if case_id not in known]:
        those = ", ".join(known) or "none"
        raise InputError(f"{path} has no draft {unknown[0]!r}. Its drafts are: {those}.")

    chosen = [draft for draft in drafts if not ids or draft.case.id in ids]
    edited = {
        file: _without_draft_marks(file, {d.case.id for d in chosen if d.file == file})
        for file in {draft.file for draft in chosen if draft.file}
    }
    for file, text in edited.items():
        write_text(file, text)
    for draft in chosen:
        if store and not draft.file:
            store.cases.merge(draft.asset, [evolve(draft.case, draft=False)])
    return ApproveReport(
        approved=tuple(
            ApprovedCase(d.asset, d.case.id, str(d.file) if d.file else None) for d in chosen
        ),
        drafts_left=len(drafts) - len(chosen),
    )


def _drafts(kernel: Kernel, suite: Suite, ids: Sequence[str]) -> Iterator[_DraftPlace]:
    if suite.errors:
        raise InputError("\n".join(suite.errors))
    require_sound(kernel, (c for c in suite.cases if not (c.draft and ids) or c.id in ids))
    for case in suite.in_files:
        if case.draft:
            yield _DraftPlace(suite.name, case, Path(case.origin.rpartition(":")[0]))
    yield from (_DraftPlace(suite.name, case, None) for case in suite.stored if case.draft)


def _without_draft_marks(file: Path, ids: set[str]) -> str:
    """Edits the text, since a parser's round trip would lose comments and layout."""
    text = read_bytes(file).decode()
    try:
        cases = _pair(yaml.compose(text, yaml.SafeLoader), "cases")
    except yaml.YAMLError:
        cases = None  # A plugin's format, which only its author knows how to edit.
    marks = {
        identifier[1].value.strip(): _pair(entry, "draft")
        for entry in (cases[1].value if cases else ())
        # Through an anchor, one mark may be that of other cases too.
        if (identifier := _pair(entry, "id")) and text[entry.start_mark.index] != "&"
    }
    edits = []
    for case_id in ids:
        mark = marks.get(case_id)
        start, end = (mark[0].start_mark.index, mark[1].end_mark.index) if mark else (0, 0)
        if not mark or not re.fullmatch(r"\S+\s*:\s*\w+", text[start:end]):
            raise InputError(f"{file}: case {case_id!r} has no `draft: true` of its own. Edit it.")
        line_start = text.rfind("\n", 0, start) + 1
        line_end = text.find("\n", end) + 1 or len(text)
        if (text[line_start:start] + text[end:line_end]).strip():
            edits.append((mark[1].start_mark.index, end, "false"))
        else:
            edits.append((line_start, line_end, ""))
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _pair(node: yaml.Node | None, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((pair for pair in pairs if str(pair[0].value).lower() == key), None)
