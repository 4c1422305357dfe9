"""`cases export`: the one way for mined cases to leave the store."""

from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from skillgauge.cases.drafts import write_drafts
from skillgauge.cases.suites import suites_under
from skillgauge.kernel import SUITE_FOLDER, Block, InputError, Report, Table, Text, count
from skillgauge.replay.options import Context


@frozen
class ExportedSuite:
    name: str
    file: str
    cases: tuple[str, ...]


@frozen(kw_only=True)
class ExportReport(Report):
    command = "cases export"
    assets: tuple[ExportedSuite, ...]
    drafts_left: int

    def blocks(self) -> Iterator[Block]:
        yield Text(f"{count(sum(len(asset.cases) for asset in self.assets), 'case')} exported.")
        rows = [(asset.name, str(len(asset.cases)), asset.file) for asset in self.assets]
        yield Table(("skill", "cases", "file"), rows)
        if self.drafts_left:
            left = count(self.drafts_left, "draft")
            yield Text(f"Only approved cases are exported: `skillgauge review` has {left}.")
        if self.assets:
            yield Text(
                "They hold your own prompts and answers, so read them before you share them. "
                "`skillgauge history forget` does not reach these files.",
                "warning",
            )


def export(context: Context, path: Path) -> ExportReport:
    """Write the stored cases to the skills' folders.

    The store keeps its copies, by which `history forget` finds their trials.
    """
    suites = suites_under(context.kernel, context.store, path)
    if errors := [error for suite in suites for error in suite.errors]:
        raise InputError("\n".join(errors))
    if not any(suite.is_skill for suite in suites):
        raise InputError(f"{path} is not a skill. Name the folder that holds its SKILL.md.")
    exported = []
    for suite in suites:
        if cases := [case for case in suite.stored if not case.draft]:
            file = write_drafts(suite.path / SUITE_FOLDER, "mined", cases)
            exported.append(ExportedSuite(suite.name, str(file), tuple(c.id for c in cases)))
    drafts = sum(case.draft for suite in suites for case in suite.stored)
    return ExportReport(assets=tuple(exported), drafts_left=drafts)
