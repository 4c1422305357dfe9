"""`check`: from no cases to a verdict, in one command."""

from collections.abc import Iterable

from skillgauge.check.notice import NoticeSink
from skillgauge.kernel import Command, ReportSink, hookimpl, lazy_commands


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(f"{__name__}.commands", "check")


@hookimpl
def skillgauge_report_sinks() -> Iterable[ReportSink]:
    return [NoticeSink()]
