"""Helpers for testing plugins and harnesses without a real model."""

from skillgauge.testing.conformance.assertions import (
    ASSERTION_TYPE_CHECKS,
    AssertionTypeRig,
)
from skillgauge.testing.conformance.commands import COMMAND_CHECKS, CommandRig
from skillgauge.testing.conformance.graders import GRADER_CHECKS, GraderRig
from skillgauge.testing.conformance.hosts import HOST_ADAPTER_CHECKS, HostAdapterRig
from skillgauge.testing.conformance.manifests import (
    MANIFEST_READER_CHECKS,
    ManifestReaderRig,
)
from skillgauge.testing.conformance.pipelines import PIPELINE_CHECKS, PipelineRig
from skillgauge.testing.conformance.runners import RUNNER_CHECKS, RunnerRig
from skillgauge.testing.conformance.sandboxes import SANDBOX_CHECKS, SandboxRig
from skillgauge.testing.conformance.sinks import REPORT_SINK_CHECKS, ReportSinkRig
from skillgauge.testing.conformance.suites import SUITE_READER_CHECKS, SuiteReaderRig
from skillgauge.testing.runner import ScriptedRunner
from skillgauge.testing.script import ModelRequest, Reply
from skillgauge.testing.server import ScriptedServer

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
