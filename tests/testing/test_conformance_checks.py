"""The conformance suites must fail an object that is wrong."""

import json
import subprocess
import sys
import uuid
from types import SimpleNamespace

import click
import pytest
from attrs import evolve, fields

from skillgauge.kernel import (
    Case,
    Check,
    Location,
    Manifest,
    ModelInfo,
    Review,
    Score,
    ToolCall,
    Trace,
)
from skillgauge.testing import RUNNER_CHECKS, RunnerRig, ScriptedRunner
from support.conformance import SUITES, provided, rig_of


@pytest.mark.parametrize("check", RUNNER_CHECKS)
def test_a_runner_that_makes_up_its_traces_fails_every_check(check):
    made_up = Trace(output="It rains.", model="m", assets_used=("haiku",))
    info = None if check.__name__ == "described_without_a_call" else ModelInfo()
    rig = RunnerRig(
        runner=ScriptedRunner(lambda model, request: made_up, info=info),
        model="m",
        environment=lambda url, home: {},
        load_skill=lambda name: ToolCall("load", {"name": name}),
        read_file=lambda path: ToolCall("read", {"path": path}),
        installed_skills="skills",
    )
    with pytest.raises(AssertionError, match=r"expected .* found"):
        check(rig)


def scribble(folder, result):
    (folder / "cache").write_text("x")
    return result


def read_every_skill(machine):
    for path in machine.home.rglob("SKILL.md"):
        path.read_text()
        yield Location(manifest=path, folder=path.parent, source="user")


def strictly(path, folder):
    return Manifest(name=json.loads(path.read_text())["name"], kind="plugin")


def strict_cases(path, root):
    return [Case(id="a", prompt=each["prompt"]) for each in json.loads(path.read_text())["cases"]]


def scoring(score):
    async def grade(case, trace, context):
        return [Score("x", score(trace))]

    return grade


def conducting(finish):
    async def conduct(request, options, ask):
        [(phase, prompt), *_] = provided("pipelines")["phase1"].foresee(request, options).items()
        return finish(await ask(phase, prompt))

    return conduct


def command(callback, *flags, help="Helps."):
    options = [click.Option([flag]) for flag in flags]
    return lambda: click.Command("x", callback=callback, params=options, help=help)


FLAWS = {
    "host_adapters": {
        "absent_from_an_empty_machine": ("codex", {"roots": lambda machine: [machine.home]}),
        "locates_installed_skills": ("codex", {"locate": lambda machine: []}),
        "a_broken_skill_hides_no_other": ("codex", {"locate": read_every_skill}),
        "reviews_each_asset_in_order": ("codex", {"review": lambda *_: Review(treatments=[])}),
        "only_reads": ("codex", {"current_model": lambda machine: scribble(machine.home, None)}),
    },
    "manifest_readers": {
        "reads_a_sound_manifest": ("plugin", {"read": lambda *_: Manifest(name="", kind="plugin")}),
        "reads_a_bom_and_crlf": ("plugin", {"read": strictly}),
        "reports_damage": ("plugin", {"read": lambda *_: Manifest(name="haiku", kind="plugin")}),
        "only_reads": ("plugin", {"read": lambda path, folder: scribble(folder, None)}),
    },
    "suite_readers": {
        "reads_a_sound_suite": ("cases.yaml", {"read": lambda *_: None}),
        "finds_only_its_suites": ("cases.yaml", {"find": lambda evals: evals.iterdir()}),
        "leaves_other_formats_alone": ("cases.yaml", {"read": lambda *_: []}),
        "reads_a_bom_and_crlf": ("cases.yaml", {"read": strict_cases}),
        "refuses_damage_as_bad_input": ("cases.yaml", {"read": strict_cases}),
        "only_reads": ("cases.yaml", {"read": lambda path, root: scribble(root, None)}),
    },
    "pipelines": {
        "asks_each_foreseen_phase_at_most_once": ("phase1", {"foresee": lambda *_: {}}),
        "repeats_itself": ("phase1", {"conduct": conducting(lambda _: uuid.uuid4().hex)}),
        "takes_any_answer": ("phase1", {"conduct": conducting(json.loads)}),
    },
    "assertion_types": {
        "passes_and_fails": ("contains", {"check": lambda *_: Check(True)}),
        "takes_any_output": ("contains", {"check": lambda _, t: Check(t.output[0] == "R")}),
        "unobserved_is_ungraded": ("calls_tool", {"check": lambda _, t: Check(bool(t.tool_calls))}),
        "refuses_what_it_cannot_check": ("max_words", {"validate": lambda assertion: None}),
    },
    "graders": {
        "passes_and_fails": ("no_filler", {"grade": scoring(lambda trace: 100)}),
        "takes_any_output": ("no_filler", {"grade": scoring(lambda trace: 1 / len(trace.output))}),
        "unobserved_is_ungraded": ("trigger", {"grade": scoring(lambda t: not t.assets_used)}),
        "takes_any_case": ("no_filler", {"applies": lambda case: case.extra["no_filler"]}),
        "asks_no_more_than_it_planned": ("judge", {"questions": lambda case: 0}),
        "a_silent_judge_is_no_score": ("judge", {"grade": scoring(lambda trace: 0)}),
    },
    "report_sinks": {
        "extensions_can_be_chosen": ("json", {"extensions": ["json"]}),
        "writes_only_to_the_stream": ("json", {"write": lambda report, stream: print(report)}),
        "takes_an_empty_report": ("csv", {"write": lambda report, _: next(iter(report.blocks()))}),
        "text_stays_text": ("json", {"write": lambda r, stream: stream.write(f'"{r.text}"')}),
    },
    "commands": {
        "has_help": ("long-prompts", {"build": command(None, help=None)}),
        "leaves_the_shared_flags_free": ("long-prompts", {"build": command(None, "--format")}),
        "returns_a_report": ("long-prompts", {"build": command(lambda: sys.exit(0))}),
        "prints_nothing": ("long-prompts", {"build": command(lambda: print("done"))}),
    },
}
"""For each check: a sound object, and the change that spoils it."""


@pytest.mark.parametrize(
    ("kind", "check"), [(kind, check) for kind in FLAWS for check in SUITES[kind]]
)
def test_each_check_fails_a_sound_object_once_it_has_that_flaw(kind, check):
    name, flaw = FLAWS[kind][check.__name__]
    rig, sound = rig_of(kind, name), provided(kind)[name]
    members = {each: getattr(sound, each) for each in dir(sound) if not each.startswith("_")}
    spoilt = evolve(rig, **{fields(type(rig))[0].name: SimpleNamespace(**members | flaw)})

    check(rig)
    with pytest.raises(AssertionError, match=r"expected .* found"):
        check(spoilt)


def test_the_helpers_need_no_test_framework():
    code = "import sys; sys.modules['pytest'] = None; import skillgauge.testing"
    subprocess.run([sys.executable, "-c", code], check=True)
