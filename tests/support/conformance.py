"""A rig for each built-in and example object, but for the runners of real hosts."""

import json
import sys
import tempfile
from copy import deepcopy
from functools import partial
from importlib import import_module
from pathlib import Path
from unittest import SkipTest
from xml.etree import ElementTree

from skillgauge import testing
from skillgauge.kernel import (
    Assertion,
    Case,
    File,
    GradingContext,
    Kernel,
    Request,
    RunsPhases,
    ToolCall,
    Trace,
)
from support.phase1 import ANSWER, SAFE, Corpus, ScriptedPhases, declaring
from support.skills import REPOSITORY

SUITES = {
    "host_adapters": testing.HOST_ADAPTER_CHECKS,
    "manifest_readers": testing.MANIFEST_READER_CHECKS,
    "suite_readers": testing.SUITE_READER_CHECKS,
    "runners": testing.RUNNER_CHECKS,
    "pipelines": testing.PIPELINE_CHECKS,
    "assertion_types": testing.ASSERTION_TYPE_CHECKS,
    "graders": testing.GRADER_CHECKS,
    "report_sinks": testing.REPORT_SINK_CHECKS,
    "commands": testing.COMMAND_CHECKS,
    "sandboxes": testing.SANDBOX_CHECKS,
}


sys.path.append(str(REPOSITORY / "examples/plugin/src"))
KERNEL = Kernel([import_module("skillgauge_house_style")])


def run_all(checks, rig):
    """The names of the checks that passed, and were not skipped."""
    passed = []
    for check in checks:
        try:
            check(rig)
        except SkipTest:
            continue
        passed.append(check.__name__)
    return passed


def point_sdk_at(url, home):
    return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy-key"}


def said(output="Done.", **fields):
    return Trace(output=output, model="m", **fields)


def called(*names):
    return said(tool_calls=tuple(map(ToolCall, names)), tools_offered=("Read", "Grep"))


def suite(filename, document, **more):
    text = json.dumps(document, indent=1)
    return {"filename": filename, "text": text, "prompts": ["Rain?"], **more}


def check_of(name, target, passing, failing):
    return {name: {"assertion": Assertion(name, target), "passing": passing, "failing": failing}}


def graded(passing, failing, **case):
    return {"case": Case(id="a", prompt="Weather?", **case), "passing": passing, "failing": failing}


def rule(prompt):
    verdict = {"criterion": 1, "evidence": "", "met": "Rain." in prompt}
    return json.dumps({"verdicts": [verdict]})


_RAIN, _SUN = said("Rain."), said("Sun and wind.")
_WROTE, _IDLE = said(files=(File("a.txt", b""),)), said(files=())
_CASE = {"id": "a", "prompt": "Rain?"}
_TYPES = GradingContext(asset="haiku", assertion_types=KERNEL.assertion_types)

_SAMPLES = {
    "host_adapters": {
        "claude-code": {"installed_skills": ".claude/skills"},
        "codex": {"installed_skills": ".codex/skills"},
        "deepseek": {"installed_skills": ".dsh/skills"},
        "workbuddy": {"installed_skills": ".codebuddy/skills"},
        "opencode": {"installed_skills": ".config/opencode/skills"},
        "copilot": {"installed_skills": ".copilot/skills"},
        "gemini": {"installed_skills": ".gemini/skills"},
        "house-agent": {"installed_skills": ".house-agent/poets"},
    },
    "manifest_readers": {
        "skill": {
            "filename": "SKILL.md",
            "text": "---\nname: haiku\ndescription: Verse.\n---\nWrite one.\n",
            "name": "haiku",
        },
        "plugin": {"filename": "plugin.json", "text": '{\n"name": "haiku"}', "name": "haiku"},
    },
    "suite_readers": {
        "cases.yaml": suite("cases.yaml", {"cases": [_CASE]}),
        "evals.json": suite("evals.json", {"evals": [_CASE]}),
        "trigger set": suite("triggers.json", [{"query": "Rain?", "should_trigger": True}]),
        "waza": suite("eval.yaml", {"tasks": [{"id": "a", "inputs": {"prompt": "Rain?"}}]}),
        "claude plugin eval": suite(
            "a/case.yaml",
            {"execution": {"prompt": "Rain?"}, "graders": [{"type": "regex", "pattern": "a"}]},
        ),
        "skill-up": suite(
            "eval.yaml",
            {"cases": {"files": ["a.yaml"]}},
            beside={"a.yaml": "input: {prompt: 'Rain?'}"},
        ),
        "vally": suite("eval.yaml", {"stimuli": [{"name": "a", "prompt": "Rain?"}]}),
        "dotnet scenarios": suite("eval.yaml", {"scenarios": [{"name": "a", "prompt": "Rain?"}]}),
        "expects": suite("a.json", {"expects": [{"query": "Rain?"}]}),
        "promptfoo": suite("promptfooconfig.yaml", {"prompts": ["Rain?"], "tests": [{"vars": {}}]}),
        "weighted checklist": suite(
            "a/criteria.json", {"checklist": []}, beside={"a/task.md": "Rain?"}
        ),
        "markdown scenario": suite("a.md", {})
        | {"text": "## Prompt\nRain?\n## Assertions\n- Wet."},
        "harbor": suite("task.toml", {}, beside={"instruction.md": "Rain?"})
        | {"text": "version = '1'"},
        "golden": suite("a.json", {"skill": "a", "cases": [{"input": "Rain?"}]}, is_found=False),
    },
    "runners": {
        "anthropic": {
            "model": "m",
            "environment": point_sdk_at,
            "load_skill": lambda name: ToolCall("Skill", {"skill": name}),
            "read_file": lambda path: ToolCall("Read", {"file_path": path}),
        },
    },
    "assertion_types": {
        **check_of("contains", "rain", _RAIN, _SUN),
        **check_of("not_contains", "rain", _SUN, _RAIN),
        **check_of("matches_regex", "^r", _RAIN, _SUN),
        **check_of("not_matches_regex", "^r", _SUN, _RAIN),
        **check_of("output_format", "json", said("{}"), _RAIN),
        **check_of("json_schema", {"type": "object"}, said("{}"), said("[]")),
        **check_of("json_path", "a", said('{"a": 1}'), said("{}")),
        **check_of("calls_tool", "Read", called("Read"), called("Grep")),
        **check_of("tool_order", ["Read", "Grep"], called("Read", "Grep"), called("Grep", "Read")),
        **check_of("file_exists", "a.txt", _WROTE, _IDLE),
        **check_of("file_not_exists", "a.txt", _IDLE, _WROTE),
        **check_of("promptfoo", "is-json", said("{}"), _RAIN),
        **check_of("vally", "completed", _RAIN, said("")),
        **check_of("max_words", "2", _RAIN, _SUN),
    },
    "graders": {
        "assertions": graded(_RAIN, _SUN, assertions=(Assertion("contains", "rain"),))
        | {"context": _TYPES},
        "judge": graded(_RAIN, _SUN, rubric=("It is wet.",)) | {"judge": rule},
        "trigger": graded(said(assets_used=()), said(assets_used=("haiku",)), should_trigger=False),
        "no_filler": graded(_RAIN, said("Sure! Rain."), extra={"no_filler": True}),
    },
    "report_sinks": {"json": {"parse": json.loads}, "junit": {"parse": ElementTree.fromstring}},
    "commands": {
        "cases list": {
            "arguments": ["cases.yaml"],
            "files": {"cases.yaml": json.dumps({"cases": [_CASE]})},
        },
        "long-prompts": {
            "arguments": ["cases.yaml", "--limit=0"],
            "files": {"cases.yaml": json.dumps({"cases": [_CASE]})},
        },
    },
}

_RIGS = {
    "host_adapters": (testing.HostAdapterRig, "adapter"),
    "manifest_readers": (testing.ManifestReaderRig, "reader"),
    "suite_readers": (testing.SuiteReaderRig, "reader"),
    "runners": (testing.RunnerRig, "runner"),
    "assertion_types": (testing.AssertionTypeRig, "assertion_type"),
    "graders": (testing.GraderRig, "grader"),
    "report_sinks": (testing.ReportSinkRig, "sink"),
    "commands": (testing.CommandRig, "command"),
}


_PHASE1 = ("phase1", "outcome_semantics", "content_safety", "grade_contract", "required_facts")


def _phase1_rig(kind, name):
    corpus = Corpus(Path(tempfile.mkdtemp(dir=Path.cwd())), ANSWER)
    reader = KERNEL.suite_readers["phase1"].with_repository(corpus.repository)
    [case] = reader.read(corpus.manifest, corpus.folder)
    if kind == "suite_readers":
        return testing.SuiteReaderRig(
            reader=reader,
            filename="manifest.yaml",
            text=corpus.manifest.read_text(),
            beside={"cases/a.yaml": corpus.case(ANSWER).read_text()},
            prompts=[case.prompt],
        )
    if kind == "pipelines":
        request = Request(prompt=case.prompt, files=case.files)
        answer = partial(ScriptedPhases(), "good")
        return testing.PipelineRig(runner=KERNEL.runners[name], request=request, answer=answer)
    outcome = {"terminal_status": "surfaced", "posture": "answer", "validated_text": SAFE}
    outcome["structured_draft"] = declaring(SAFE)
    wrong = outcome | {"posture": "ask", "validated_text": "It is fast."}
    if name == "required_facts":
        wrong = {"terminal_status": "not_relevant"}
    misgraded = deepcopy(case)
    misgraded.extra["phase1"]["grade"]["failure_note"] = "but it was accepted"
    return testing.GraderRig(
        grader=KERNEL.graders[name],
        case=case,
        passing=said(json.dumps(outcome)),
        failing=said(json.dumps(wrong)),
        failing_case=misgraded if name == "grade_contract" else None,
    )


def provided(kind):
    """The kernel's objects, with the runners that are pipelines as a kind of their own."""
    objects = getattr(KERNEL, "runners" if kind == "pipelines" else kind)
    return {
        n: each
        for n, each in objects.items()
        if isinstance(each, RunsPhases) == (kind == "pipelines")
    }


def rig_of(kind, name):
    """A new built-in that needs a sample fails here until `_SAMPLES` has one."""
    if name in _PHASE1:
        return _phase1_rig(kind, name)
    rig, field = _RIGS[kind]
    return rig(**{field: provided(kind)[name]}, **_SAMPLES[kind].get(name, {}))
