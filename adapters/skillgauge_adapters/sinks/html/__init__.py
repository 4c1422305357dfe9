"""A report as one page that needs no network and runs no script."""

from collections.abc import Iterable
from typing import NamedTuple, TextIO

from skillgauge.html import environment
from skillgauge.kernel import (
    Block,
    Excerpt,
    Heading,
    Report,
    readable_blocks,
)


class _Fold(NamedTuple):
    heading: str | None
    rows: list[list[Block]]


class HtmlSink:
    name = "html"
    extensions = (".html", ".htm")

    def write(self, report: Report, stream: TextIO) -> None:
        folds = _folds(readable_blocks(report, full=True))
        # A row that names a section, as a skill's does, links to it.
        anchors = {
            fold.heading.partition(": ")[0]: f"part-{place}"
            for place, fold in reversed(list(enumerate(folds)))
            if place and fold.heading
        }
        template = environment(__name__, ".").get_template("page.html")
        page = template.render(report=report, folds=folds, anchors=anchors)
        # ASCII, so that it is right whatever the stream's encoding.
        stream.write(page.encode("ascii", "xmlcharrefreplace").decode())


def _folds(blocks: Iterable[Block]) -> list[_Fold]:
    folds: list[_Fold] = []
    for block in blocks:
        if isinstance(block, Heading):
            folds.append(_Fold(block.text, []))
            continue
        folds = folds or [_Fold(None, [])]
        rows = folds[-1].rows
        follows_excerpt = rows and isinstance(rows[-1][0], Excerpt)
        if isinstance(block, Excerpt) and block.beside_previous and follows_excerpt:
            rows[-1].append(block)
        else:
            rows.append([block])
    return folds
