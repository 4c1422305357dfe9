"""A report as one page that needs no network and runs no script."""

from collections.abc import Iterable
from typing import TextIO

from skillgauge.kernel import Block, Excerpt, Interval, Rate, Report, printable, readable_blocks


class HtmlSink:
    name = "html"
    extensions = (".html", ".htm")

    def write(self, report: Report, stream: TextIO) -> None:
        import jinja2

        from skillgauge_adapters.sinks.html.charts import lay_out

        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__name__, "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["printable"] = printable
        environment.tests["a"] = isinstance
        page = environment.get_template("page.html").render(
            report=report,
            rows=_side_by_side(readable_blocks(report, full=True)),
            lay_out=lay_out,
            **{kind.__name__: kind for kind in (*Block.__args__, Rate, Interval)},
        )
        # ASCII, so that it is right whatever the stream's encoding.
        stream.write(page.encode("ascii", "xmlcharrefreplace").decode())


def _side_by_side(blocks: Iterable[Block]) -> list[list[Block]]:
    rows: list[list[Block]] = []
    for block in blocks:
        follows_excerpt = rows and isinstance(rows[-1][0], Excerpt)
        if isinstance(block, Excerpt) and block.beside_previous and follows_excerpt:
            rows[-1].append(block)
        else:
            rows.append([block])
    return rows
