"""Helpers for testing plugins and harnesses without a real model."""

from skillgauge_adapters.testing.conformance.assertions import (
    ASSERTION_TYPE_CHECKS,
    AssertionTypeRig,
)
from skillgauge_adapters.testing.conformance.commands import COMMAND_CHECKS, CommandRig
from skillgauge_adapters.testing.conformance.graders import GRADER_CHECKS, GraderRig
from skillgauge_adapters.testing.conformance.hosts import HOST_ADAPTER_CHECKS, HostAdapterRig
from skillgauge_adapters.testing.conformance.manifests import (
    MANIFEST_READER_CHECKS,
    ManifestReaderRig,
)
from skillgauge_adapters.testing.conformance.pipelines import PIPELINE_CHECKS, PipelineRig
from skillgauge_adapters.testing.conformance.runners import RUNNER_CHECKS, RunnerRig
from skillgauge_adapters.testing.conformance.sandboxes import SANDBOX_CHECKS, SandboxRig
from skillgauge_adapters.testing.conformance.sinks import REPORT_SINK_CHECKS, ReportSinkRig
from skillgauge_adapters.testing.conformance.suites import SUITE_READER_CHECKS, SuiteReaderRig
from skillgauge_adapters.testing.runner import ScriptedRunner
from skillgauge_adapters.testing.script import ModelRequest, Reply
from skillgauge_adapters.testing.server import ScriptedServer

__all__ = [
    "ASSERTION_TYPE_CHECKS",
    "COMMAND_CHECKS",
    "GRADER_CHECKS",
    "HOST_ADAPTER_CHECKS",
    "MANIFEST_READER_CHECKS",
    "PIPELINE_CHECKS",
    "REPORT_SINK_CHECKS",
    "RUNNER_CHECKS",
    "SANDBOX_CHECKS",
    "SUITE_READER_CHECKS",
    "AssertionTypeRig",
    "CommandRig",
    "GraderRig",
    "HostAdapterRig",
    "ManifestReaderRig",
    "ModelRequest",
    "PipelineRig",
    "Reply",
    "ReportSinkRig",
    "RunnerRig",
    "SandboxRig",
    "ScriptedRunner",
    "ScriptedServer",
    "SuiteReaderRig",
]
