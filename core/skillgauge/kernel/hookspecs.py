"""The hooks. Each is called once, when its plugin is registered, and only hands over objects.

Every command loads every plugin, so import heavy libraries where they are used.
"""

from collections.abc import Iterable
from typing import Protocol

import pluggy

from skillgauge.kernel import executors, hosts, protocols, sandboxes, suites

PROJECT = "skillgauge"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)
"""The decorator of a hook function."""


class Hooks(Protocol):
    @hookspec
    def skillgauge_host_adapters(self) -> Iterable[hosts.HostAdapter]:
        """Where hosts keep their assets. The name is the value of `--host`."""

    @hookspec
    def skillgauge_manifest_readers(self) -> Iterable[protocols.ManifestReader]:
        """Readers of the files that make a folder a skill or a plugin."""

    @hookspec
    def skillgauge_suite_readers(self) -> Iterable[protocols.SuiteReader]:
        """Readers that turn an eval file into cases."""

    @hookspec
    def skillgauge_suite_finders(self) -> Iterable[suites.SuiteFinder]:
        """Ways to find an asset's eval files. The suites of all of them count."""

    @hookspec
    def skillgauge_runners(self) -> Iterable[protocols.Runner]:
        """Ways to turn a request into a trace. The name is the RUNNER of `RUNNER:MODEL`."""

    @hookspec
    def skillgauge_sandboxes(self) -> Iterable[sandboxes.Sandbox]:
        """Ways to confine a trial. `--sandbox` takes the first that works on this machine."""

    @hookspec
    def skillgauge_executors(self) -> Iterable[executors.Executor]:
        """Places to run trials. The name is the NAME of `--executor NAME://ADDRESS`."""

    @hookspec
    def skillgauge_settings_tables(self) -> Iterable[protocols.SettingsTable]:
        """A plugin's own settings. The name is the NAME of `[plugins.NAME]`."""

    @hookspec
    def skillgauge_assertion_types(self) -> Iterable[protocols.AssertionType]:
        """Deterministic checks of a trace. The name is an assertion's `type`."""

    @hookspec
    def skillgauge_graders(self) -> Iterable[protocols.Grader]:
        """Graders. Every one that applies to a case scores its traces."""

    @hookspec
    def skillgauge_report_sinks(self) -> Iterable[protocols.ReportSink]:
        """Output formats. The name is the value of `--format`."""

    @hookspec
    def skillgauge_commands(self) -> Iterable[protocols.Command]:
        """Commands. A name has one word, or two, as in `cases list`."""
