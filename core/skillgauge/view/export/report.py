"""What `view --export` wrote."""

from collections.abc import Iterator

from attrs import frozen

from skillgauge.kernel import Block, Heading, Report, Table, Text, count
from skillgauge.stats.verdicts import Verdict
from skillgauge.study.cells import verdict_cell


@frozen(kw_only=True)
class PublishedSkill:
    name: str
    verdict: Verdict
    page: str
    badge: str
    """With `page`, a path inside the folder."""


@frozen(kw_only=True)
class ViewExportReport(Report):
    command = "view"
    folder: str
    pages: int
    assets: tuple[PublishedSkill, ...]

    def blocks(self) -> Iterator[Block]:
        skills = count(len(self.assets), "skill")
        yield Heading(f"Wrote {count(self.pages, 'page')} about {skills} to {self.folder}")
        rows = [(each.name, verdict_cell(each.verdict), each.badge) for each in self.assets]
        yield Table(("skill", "verdict", "badge"), rows)
        yield Text(
            "Open its index.html, and read it before you publish it. It holds these skills' text, "
            "cases and trials, and nothing from your conversations."
        )
