"""What every report sink must do."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout

from attrs import frozen

from skillgauge.kernel import (
    Block,
    Excerpt,
    Heading,
    Interval,
    Item,
    Outcome,
    Rate,
    Report,
    ReportSink,
    Scatter,
    Table,
    Text,
)
from skillgauge.testing.conformance.expecting import expect, raising_only

_MARKUP = "\"a', ]]></td><script>& | \\ {{ x }} [/red]\n雨"
_CONTROLS = "\x1b[2J\x07\x00"


@frozen(kw_only=True)
class ReportSinkRig:
    sink: ReportSink
    parse: Callable[[str], object] = str
    """A strict parser of the format, such as `json.loads`: it raises if the text is malformed."""


@frozen(kw_only=True)
class _Sample(Report):
    command = "sample"
    text: str

    @property
    def outcome(self) -> Outcome:
        return "finding"

    def blocks(self) -> Iterator[Block]:
        text = self.text
        drop = Interval(text, "bad", value=40, low=10, high=70)
        row = (text, Text(text, "bad"), Rate(text, value=0.4), drop)
        yield Heading(text)
        yield Text(text)
        yield Table([text] * len(row), [row], Scatter(text, text, [(1200, drop)]))
        yield Excerpt(text, text)
        yield Excerpt(text, text, beside_previous=True)

    def items(self) -> Iterator[Item]:
        yield Item(self.text, "finding", self.text, self.text)


@frozen(kw_only=True)
class _Empty(Report):
    command = "empty"


def extensions_can_be_chosen(rig: ReportSinkRig) -> None:
    # `--format` and the last ending of `--output` are looked up in lower case.
    expect(rig.sink.name, rig.sink.name.lower(), "its name")
    odd = [end for end in rig.sink.extensions if not re.fullmatch(r"\.[a-z0-9_-]+", end)]
    expect(odd, [], "the extensions that are not like '.json'")


def writes_only_to_the_stream(rig: ReportSinkRig) -> None:
    with redirect_stdout(io.StringIO()) as printed:
        written = _write(rig, _Sample(text="haiku"))
    expect(printed.getvalue(), "", "what it printed")
    expect("haiku" in written, True, "whether the report's text was written")


def takes_an_empty_report(rig: ReportSinkRig) -> None:
    with raising_only(given="a report with no blocks"):
        rig.parse(_write(rig, _Empty()))


def text_stays_text(rig: ReportSinkRig) -> None:
    with raising_only(given="markup and control characters in every field"):
        written = _write(rig, _Sample(text=_MARKUP + _CONTROLS, warnings=(_MARKUP,)))
        rig.parse(written)
    raw = [control for control in ("\x1b[2J", "\x07", "\x00") if control in written]
    expect(raw, [], "the control characters that could drive a terminal")


REPORT_SINK_CHECKS: Sequence[Callable[[ReportSinkRig], None]] = (
    extensions_can_be_chosen,
    writes_only_to_the_stream,
    takes_an_empty_report,
    text_stays_text,
)


def _write(rig: ReportSinkRig, report: Report) -> str:
    rig.sink.write(report, stream := io.StringIO())
    expect(stream.closed, False, "whether it closed the stream")
    return stream.getvalue()
