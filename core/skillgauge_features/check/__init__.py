"""`check`: from no cases to a verdict, in one command."""

from collections.abc import Iterable

from skillgauge.kernel import Command, ReportSink, hookimpl, lazy_commands
from skillgauge_features.check.notice import NoticeSink


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands(f"{__name__}.commands", "check")


@hookimpl
def skillgauge_report_sinks() -> Iterable[ReportSink]:
    return [NoticeSink()]
