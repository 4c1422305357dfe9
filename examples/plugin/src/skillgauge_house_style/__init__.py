"""An example plugin. It uses only the public modules."""

from collections.abc import Iterable

from skillgauge.kernel import (
    AssertionType,
    Command,
    Grader,
    HostAdapter,
    ReportSink,
    Runner,
    SettingsTable,
    hookimpl,
    lazy_commands,
)
from skillgauge_adapters.driver import HostRunner
from skillgauge_house_style.checks import MaxWords, NoFiller, StyleTable
from skillgauge_house_style.host import HouseAgent, HouseDriver
from skillgauge_house_style.sink import CsvSink


@hookimpl
def skillgauge_host_adapters() -> Iterable[HostAdapter]:
    return [HouseAgent()]


@hookimpl
def skillgauge_assertion_types() -> Iterable[AssertionType]:
    return [MaxWords()]


@hookimpl
def skillgauge_graders() -> Iterable[Grader]:
    return [NoFiller()]


@hookimpl
def skillgauge_report_sinks() -> Iterable[ReportSink]:
    return [CsvSink()]


@hookimpl
def skillgauge_commands() -> Iterable[Command]:
    return lazy_commands("skillgauge_house_style.commands", "long-prompts", "house shouting")


@hookimpl
def skillgauge_runners() -> Iterable[Runner]:
    return [HostRunner("house-agent", HouseDriver)]


@hookimpl
def skillgauge_settings_tables() -> Iterable[SettingsTable]:
    return [StyleTable()]
