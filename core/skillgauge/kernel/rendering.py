"""Writing a report through a sink, which may be a stranger's and may fail."""

import io
from typing import TextIO

from skillgauge.kernel.errors import SkillgaugeError
from skillgauge.kernel.manager import explain
from skillgauge.kernel.protocols import ReportSink
from skillgauge.kernel.reports import Report


def write_report(sink: ReportSink, report: Report, stream: TextIO) -> None:
    try:
        sink.write(report, stream)
    except BrokenPipeError:
        raise
    except (Exception, SystemExit) as error:
        raise SkillgaugeError(f"The {sink.name!r} format failed: {explain(error)}") from error


def rendered(sink: ReportSink, report: Report) -> str:
    write_report(sink, report, text := io.StringIO())
    return text.getvalue()
