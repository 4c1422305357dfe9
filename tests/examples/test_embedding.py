"""examples/embedding.py, and the manual's code for plugins."""

import ast
import asyncio
import inspect
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import skillgauge as library
from skillgauge import Gauge, Kernel, Plan, ReplayOptions, SkillgaugeError, TrialEnded
from skillgauge.kernel import Assertion, Trace
from skillgauge.testing import (
    ASSERTION_TYPE_CHECKS,
    HOST_ADAPTER_CHECKS,
    RUNNER_CHECKS,
    AssertionTypeRig,
    HostAdapterRig,
    Reply,
    RunnerRig,
    ScriptedRunner,
)
from support.cli import skillgauge
from support.conformance import point_sdk_at, run_all
from support.plugins import install
from support.skills import REPOSITORY, say_ok_cases, write_skill

SCRIPT = REPOSITORY / "examples/embedding.py"
[HOST], [RECIPE] = (
    re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)
    for page in ("extending/plugins.md", "recipes/extend.md")
)


def test_the_script_audits_through_a_runner_of_its_own(tmp_path, serve):
    skill = write_skill(tmp_path, cases=say_ok_cases(4))
    server = serve(
        lambda asked: "ok" if asked.model == "old" and asked.mentions("help desk") else "no"
    )
    command = [sys.executable, SCRIPT, skill, "old", "new", "own-store"]

    done = subprocess.run(command, capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (1, "greet: degraded\n")
    progress = [line.partition(" case-")[0] for line in done.stderr.splitlines()]
    assert progress == ["greet: ran"] * len(server.requests)
    assert Path("own-store/skillgauge.db").is_file()
    assert not Path(os.environ["SKILLGAUGE_HOME"]).exists()


def test_the_script_survives_a_bad_key(tmp_path, serve, capsys):
    serve(lambda asked: Reply(status=401))
    skill = write_skill(tmp_path, cases=say_ok_cases(4))

    code = asyncio.run(runpy.run_path(SCRIPT)["main"]([skill, "old", "new", "store"]))

    assert code == 3
    assert "Could not audit: app:" in capsys.readouterr().err


def test_the_script_s_runner_conforms_with_only_the_loaded_mode():
    runner = runpy.run_path(SCRIPT)["AppRunner"]()

    passed = run_all(RUNNER_CHECKS, RunnerRig(runner=runner, model="m", environment=point_sdk_at))

    assert passed == ["loaded", "api_error", "timeout", "ten_at_once"]


@pytest.mark.parametrize(
    ("method", "report_type"),
    [
        ("audit", "AuditReport"),
        ("run", "RunReport"),
        ("triggers", "TriggersReport"),
        ("ablate", "AblationReport"),
    ],
)
def test_in_a_running_loop_a_study_gives_events_and_a_typed_report_and_prints_nothing(
    tmp_path, capfd, method, report_type
):
    def answer(model, request):
        return 1 / 0 if request.prompt == "task 0" else "ok"

    events = []
    gauge = Gauge(Kernel([ScriptedRunner(answer)]), on_event=events.append)
    skill = write_skill(tmp_path, cases=say_ok_cases(3))
    more = {"baseline": "scripted:old"} if method == "audit" else {}
    study = getattr(gauge, f"{method}_async")

    report = asyncio.run(
        study(skill, model="scripted:new", options=ReplayOptions(repeats=1), **more)
    )

    assert type(report) is getattr(library, report_type)
    assert any(isinstance(event, Plan) for event in events)
    assert sum(isinstance(event, TrialEnded) for event in events) == report.calls > 0
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("path", ["missing", "greet"])
def test_bad_input_and_a_large_spend_raise_and_neither_print_ask_nor_exit(tmp_path, capfd, path):
    write_skill(tmp_path, cases=say_ok_cases(3))

    with pytest.raises(SkillgaugeError, match=r"missing|--yes"):
        Gauge().run(tmp_path / path, model="anthropic:m", options=ReplayOptions(repeats=100))

    assert capfd.readouterr() == ("", "")


def test_only_the_command_line_has_code_that_prints_or_exits():
    speaks = re.compile(
        r"^\s*(print|exit|sys\.exit|os\._exit|click\.echo)\(|raise SystemExit", re.M
    )
    sources = [
        path for top in ("core", "adapters", "graders") for path in (REPOSITORY / top).rglob("*.py")
    ]

    # Unparsed, a script that is kept in a string is on one line, and does not match.
    speaking = [path for path in sources if speaks.search(ast.unparse(ast.parse(path.read_text())))]

    # `view` has to print its address long before it has a report, and `review` asks questions.
    others = [path.parts[-2:] for path in speaking if path.parent.name != "cli"]
    in_the_user_s_process = [("files", "terminal.py"), ("view", "commands.py")]
    programs_for_a_sandbox = [
        ("mocks", "stand_in.py"),
        ("promptfoo", "run_script.py"),
        ("workspace", "port_bridge.py"),
    ]
    assert sorted(others) == sorted(in_the_user_s_process + programs_for_a_sandbox)


def test_the_manual_s_assertion_type_conforms():
    exec(RECIPE, names := {})
    rig = AssertionTypeRig(
        assertion_type=names["MaxLines"](),
        assertion=Assertion("max_lines", "1"),
        passing=Trace(output="One.", model="any"),
        failing=Trace(output="One.\nTwo.", model="any"),
    )

    assert len(run_all(ASSERTION_TYPE_CHECKS, rig)) == 3


def test_the_manual_s_host_adapter_conforms_and_is_scanned(tmp_path, monkeypatch, home):
    exec(HOST, names := {})
    rig = HostAdapterRig(adapter=names["MyAgent"](), installed_skills=".my-agent/skills")
    assert run_all(HOST_ADAPTER_CHECKS, rig)

    install(monkeypatch, tmp_path, "my-agent", HOST)
    write_skill(home / ".my-agent/skills")
    [asset] = skillgauge("scan", "--format=json").json["assets"]
    assert (asset["host"], asset["name"], asset["source"]) == ("my-agent", "greet", "user")


def test_a_report_is_rendered_as_the_command_line_prints_it(home):
    write_skill(home / ".claude/skills")
    gauge = Gauge()
    report = gauge.hosts()
    for name in ("terminal", "json", "markdown", "junit", "html"):
        assert gauge.render(report, name) == skillgauge("hosts", "--format", name).stdout
    with pytest.raises(SkillgaugeError, match="markdown"):
        gauge.render(report, "markdwn")


def test_every_method_s_report_is_exported_to_programs_and_to_type_checkers():
    methods = [each for name, each in vars(Gauge).items() if inspect.isfunction(each)]
    returned = " ".join(str(inspect.signature(each).return_annotation) for each in methods)
    reports = set(re.findall(r"\w+Report\b", returned))
    assert reports == {name for name in library.__all__ if re.fullmatch(r"\w+Report", name)}
    for_checkers = re.findall(r"(\w+) as \1\b", Path(library.__file__).read_text())
    assert sorted(for_checkers) == library.__all__
