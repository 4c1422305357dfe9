"""The record that a command returns, and the few blocks that every format can show."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Literal

from attrs import frozen

SCHEMA_VERSION = 1
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

Outcome = Literal["ok", "finding", "unmeasured"]
"""What decides a command's exit code."""
Tone = Literal["plain", "good", "bad", "warning", "muted"]
"""The colour of a text."""


@frozen
class Text:
    """A paragraph, or a table cell. It is never markup."""

    text: str
    tone: Tone = "plain"


@frozen(kw_only=True)
class Rate(Text):
    """A cell that a format with colours shades by `value`, from 0 (bad) to 1 (good)."""

    value: float


@frozen(kw_only=True)
class Interval(Text):
    """A cell that a format with pictures also draws, in percentage points."""

    value: float
    low: float
    high: float


@frozen
class Heading:
    """The title of a part of a report."""

    text: str


@frozen
class Scatter:
    """Points that draw a table's rows. Each is an interval, labelled by its text, at some x."""

    x_label: str
    y_label: str
    points: Sequence[tuple[float, Interval]]


@frozen
class Table:
    """Rows of cells in a report."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str | Text]]
    chart: Scatter | None = None


@frozen
class Excerpt:
    """Quoted material, such as a model's output, with its line breaks kept."""

    title: str
    text: str
    beside_previous: bool = False
    """Whether to compare this excerpt with the one before it, ideally side by side."""
    whole: bool = False
    """Whether the excerpt must never be shortened, like a diff that the reader is asked to
    accept."""
    in_full_only: bool = False
    """Whether to leave the excerpt out of formats that are read at a glance."""


Block = Text | Heading | Table | Excerpt
"""One part of a report's page."""


@frozen
class Item:
    """One thing that a report passes or fails, as a CI system lists it."""

    name: str
    outcome: Outcome | Literal["skipped"]
    message: str = ""
    detail: str = ""


@frozen(kw_only=True)
class Report:
    """Subclass it with frozen attrs fields: they are the JSON keys, and `blocks` is the page."""

    command: ClassVar[str]
    canonical: ClassVar[bool] = False
    """Whether the report's JSON is evidence, and so has the same bytes wherever it is written."""
    warnings: tuple[str, ...] = ()

    @property
    def outcome(self) -> Outcome:
        """Decides the exit code: 0 for `ok`, 1 for a `finding`, 3 for `unmeasured`."""
        return "ok"

    def blocks(self) -> Iterable[Block]:
        """The report for a reader, summary first. Sinks add the warnings."""
        return ()

    def items(self) -> Iterable[Item]:
        """What `outcome` is made of. Without any, the whole report is one item."""
        return ()

    def to_dict(self) -> dict[str, Any]:
        from skillgauge.kernel.codec import to_json_value

        header = {"schema_version": SCHEMA_VERSION, "command": self.command}
        return {**header, "outcome": self.outcome, **to_json_value(self)}


def readable_blocks(report: Report, *, full: bool = False) -> list[Block]:
    """The page that a reader gets: no empty tables, and the warnings last."""

    def is_shown(block: Block) -> bool:
        if isinstance(block, Excerpt):
            return full or not block.in_full_only
        return not isinstance(block, Table) or bool(block.rows)

    warnings = (
        Text(f"Warning: {warning}", "warning") for warning in dict.fromkeys(report.warnings)
    )
    return [*filter(is_shown, report.blocks()), *warnings]


def count(number: int, noun: str) -> str:
    """'1 case', '2 cases'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """Spell out the characters that could drive a terminal or reorder a line."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
