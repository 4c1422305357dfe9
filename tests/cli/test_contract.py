"""What scripts depend on: exit codes, `--format`, `--output`, and which stream gets what."""

import json
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from skillgauge import Kernel
from skillgauge.cli import cli
from skillgauge.cli.jobs import SUMMARIES
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.plugins import install
from support.skills import contains, say_ok_cases, write_skill

RUN = ("run", "greet", "--model")
AUDIT = ("audit", "greet", "--yes", "--baseline=anthropic:old", "--model")
ANSWERS = {"bad": "no", "locked": Reply(status=401), "picky": Reply(status=400)}


@pytest.fixture(autouse=True)
def server(home, serve):
    write_skill(Path.cwd(), cases=say_ok_cases(4))
    Path("answer.txt").write_text("ok")
    return serve(lambda asked: ANSWERS.get(asked.model, "ok"))


def leaves(group, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from leaves(command, (*path, name))
        else:
            yield (*path, name)


@pytest.mark.parametrize("command", [*leaves(cli)], ids=" ".join)
def test_every_command_has_help_and_the_shared_flags(command):
    outcome = skillgauge(*command, "--help")

    assert outcome.code == 0
    assert {"--format", "--output", "--exit-zero"} <= set(outcome.stdout.split())
    assert command[0] in skillgauge("--help").stdout.replace(",", "").split()


def test_every_command_that_can_spend_calls_can_be_unconfined():
    flags = {words: set(skillgauge(*words, "--help").stdout.split()) for words in leaves(cli)}
    calling = [words for words in flags if flags[words] & {"--max-calls", "--timeout", "--jobs"}]

    assert ("grade",) in calling
    assert [words for words in calling if "--unconfined" not in flags[words]] == []


def test_help_imports_none_of_the_engine():
    command = [sys.executable, "-X", "importtime", "-m", "skillgauge", "--help"]

    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr

    assert set(re.findall(r"\bskillgauge\S*", imports)) == {
        "skillgauge",
        "skillgauge.cli",
        "skillgauge.cli.jobs",
    }


@pytest.mark.parametrize("command", [RUN, AUDIT], ids=["run", "audit"])
@pytest.mark.parametrize(
    ("target", "code", "with_exit_zero"),
    [
        ("anthropic:good", 0, 0),
        ("anthropic:bad", 1, 0),
        ("no-colon", 2, 2),
        ("unknown:model", 2, 2),
        ("anthropic:locked", 3, 3),
        ("anthropic:picky", 3, 3),
    ],
)
def test_exit_codes_and_that_json_is_always_one_object(command, target, code, with_exit_zero):
    outcome = skillgauge(*command, target, "--format=json")

    assert outcome.code == code
    assert outcome.json["schema_version"] == 1
    assert skillgauge(*command, target, "--exit-zero").code == with_exit_zero


def test_a_finding_comes_before_what_could_not_be_measured(server):
    write_skill(Path.cwd(), "other", body="UNLUCKY", cases=say_ok_cases(1))
    server.script = lambda asked: Reply(status=400) if asked.mentions("UNLUCKY") else "no"

    assert skillgauge("run", ".", "--model=anthropic:m").code == 1


@pytest.mark.parametrize(
    ("command", "keys", "listing", "item_keys"),
    [
        (
            (*AUDIT, "anthropic:bad"),
            "calls",
            "assets",
            "name fingerprint verdict drop_pp baseline candidate",
        ),
        ((*RUN, "anthropic:bad"), "calls", "assets", "name passed failed errors"),
        (("grade", "greet", "--case=case-0", "--response=answer.txt"), "passed score", None, ""),
        (("cases", "list", "greet"), "", "cases", "id prompt should_trigger"),
        (("plugins",), "", "plugins", "name error"),
    ],
)
def test_the_promised_json_keys_are_there(command, keys, listing, item_keys):
    report = skillgauge(*command, "--format=json").json

    assert set(keys.split()) <= set(report)
    assert not listing or set(item_keys.split()) <= set(report[listing][0])


def test_output_also_writes_the_format_that_its_extension_names():
    terminal = skillgauge(*RUN, "anthropic:bad", "--output=report.JSON")
    as_json = skillgauge(*RUN, "anthropic:bad", "--output=report.txt", "--format=JSON")

    assert json.loads(Path("report.JSON").read_text())["assets"] == as_json.json["assets"]
    assert Path("report.txt").read_text().splitlines()[0] == terminal.stdout.splitlines()[0]


@pytest.mark.parametrize(
    "flag",
    [
        "--format=xml",
        "--output=report.docx",
        "--output=missing/report.json",
        "--output=greet",
        "--jobs=0",
        "--jobs=10001",
        "--repeats=-1",
        "--repeats=10001",
        pytest.param("--cases=" + "x" * 300, id="a name too long"),
        "--max-cost=nan",
        "--cases=missing.yaml",
        "--no-such-flag",
    ],
)
def test_bad_usage_is_refused_before_any_call(server, flag):
    outcome = skillgauge(*RUN, "anthropic:good", flag)

    assert (outcome.code, outcome.stdout, server.requests) == (2, "", [])
    assert "Error: " in outcome.stderr


def test_a_format_that_fails_leaves_an_earlier_report_as_it_was(tmp_path, monkeypatch):
    source = """
from skillgauge import hookimpl
class Sink:
    name, extensions = "half", (".half",)
    def write(self, report, stream):
        stream.write("begun")
        raise RuntimeError("out of ink")
skillgauge_report_sinks = hookimpl(lambda: [Sink()])
"""
    install(monkeypatch, tmp_path, "half", source)
    Path("report.half").write_text("earlier")

    outcome = skillgauge("plugins", "--output=report.half")

    assert (outcome.code, Path("report.half").read_text()) == (3, "earlier")
    assert "out of ink" in outcome.stderr


def test_a_plugin_s_command_gets_the_gauge_and_the_shared_flags(tmp_path, monkeypatch):
    source = """
import attrs, click
from skillgauge import Report, hookimpl
@attrs.frozen(kw_only=True)
class Tally(Report):
    command, outcome = "tally", "finding"
    cases: int
class Command:
    name = "tally"
    def build(self):
        tally = lambda gauge: Tally(cases=len(gauge.list_cases("greet").cases))
        return click.command(self.name)(click.pass_obj(tally))
skillgauge_commands = hookimpl(lambda: [Command()])
"""
    install(monkeypatch, tmp_path, "tally", source)

    outcome = skillgauge("tally", "--format=json")

    assert (outcome.code, outcome.json["cases"]) == (1, 4)
    assert skillgauge("tally", "--exit-zero").code == 0


HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b\r\u202e[red]x[/]"


@pytest.mark.parametrize("status", [200, 400, 401])
@pytest.mark.parametrize("command", [RUN, AUDIT], ids=["run", "audit"])
def test_terminal_escapes_and_markup_in_any_text_stay_text(server, command, status):
    cases = [
        {"id": f"{n}{HOSTILE}", "prompt": f"{n}{HOSTILE}", "assertions": [contains("ok")]}
        for n in range(4)
    ]
    write_skill(Path.cwd(), cases=cases)
    server.script = lambda asked: "ok" if asked.model == "old" else Reply(HOSTILE, status=status)

    outcome = skillgauge(*command, "anthropic:bad")

    shown = outcome.stdout + outcome.stderr
    assert not set(shown) & set("\x1b\x07\x9b\r\u202e")
    assert r"\x1b[2J" in shown
    assert "[red]x[/]" in shown


@pytest.mark.parametrize("flags", [["--format", "json"], ["--jobs=x", "--format=JSON"]])
def test_a_refused_command_line_is_one_json_object_too(flags):
    outcome = skillgauge("run", *flags)

    assert outcome.code == 2
    assert outcome.json["error"] in outcome.stderr


def test_the_flags_of_a_bare_call_are_those_of_status():
    assert skillgauge("--format", "json").json["command"] == "status"
    assert "Start here:" in skillgauge("--help").stdout


def test_the_help_table_holds_just_the_commands_that_the_built_in_plugins_give():
    assert {name.split()[0] for name in Kernel().commands} == set(SUMMARIES)


def test_a_disabled_feature_takes_its_commands_with_it_and_no_others():
    Path("skillgauge.toml").write_text("[plugins]\ndisable = ['repair']")

    gone = skillgauge("evolve", "greet")

    assert (gone.code, "disabled or broken" in gone.stderr) == (2, True)
    assert "generate" not in skillgauge("cases", "--help").stdout.split("Commands:")[1]
    assert skillgauge("cases", "list", "greet").code == 0


@pytest.mark.parametrize(
    ("name", "error"), [("cases mine-too", None), ("cases", "name clash"), ("a b c", "two words")]
)
def test_a_plugin_may_add_to_a_group_but_not_take_its_name(tmp_path, monkeypatch, name, error):
    source = f"""
import click
from skillgauge import hookimpl
from skillgauge.kernel import lazy_commands
cases_mine_too = click.command()(click.pass_obj(lambda gauge: gauge.list_cases("greet")))
skillgauge_commands = hookimpl(lambda: lazy_commands(__name__, {name!r}))
"""
    install(monkeypatch, tmp_path, "more", source)

    found = Kernel().plugins[-1].error

    assert error in found if error else skillgauge(*name.split()).code == 0
    assert skillgauge("cases", "list", "greet").code == 0


def test_a_misspelt_command_is_answered_with_the_nearest_one():
    outcome = skillgauge("chek")

    assert outcome.code == 2
    assert "No such command 'chek'. Did you mean 'check'?" in outcome.stderr
