import json
import os
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from skillgauge import Gauge, InputError, ReplayOptions
from skillgauge.kernel import Episode, ModelInfo, Price, Trace
from skillgauge.store import Store
from support.cli import skillgauge
from support.host_setup import EXECUTABLES, point_at
from support.installed import put_json, put_marketplace, skill_text
from support.scripted import Scripted
from support.skills import write_files, write_skill

CASES = [
    {"id": "yes", "prompt": "want it"},
    {"id": "no", "prompt": "other", "should_trigger": False},
]


@pytest.fixture
def install(home, monkeypatch):
    """`install(name, code)` puts a program on a PATH that has only these and our own Python."""
    monkeypatch.setenv("PATH", str(home / "bin"))

    def put(name, code=""):
        write_files(home / "bin", {name: f"#!/bin/sh\n{code}\n"})
        (home / "bin" / name).chmod(0o755)

    put("python3", f'exec {shlex.quote(sys.executable)} "$@"')
    return put


def statuses(folder=(), gauge=None, **arguments):
    (asset,) = (gauge or Gauge()).fit(folder, **arguments).assets
    return {need.name: need.status for need in asset.environment.needs}


def allowing(root, tools):
    return write_files(root, {"SKILL.md": skill_text("greet", more=f"allowed-tools: {tools}\n")})


def remember(*episodes):
    with closing(Store(Path(os.environ["SKILLGAUGE_HOME"]))) as store, store.episodes.transaction():
        for number, fields in enumerate(episodes):
            place = {"id": f"e{number}", "host": "codex", "conversation": "c", "started_at": number}
            store.episodes.put(Episode(**place, **fields))


def test_a_red_flag_goes_when_the_program_is_installed(tmp_path, install):
    skill = write_skill(tmp_path, body="## Prerequisites\n- jq\n- gh (optional)")
    before = skillgauge("fit", skill)
    install("jq")
    after = skillgauge("fit", skill, "--format=json")
    assert (before.code, after.code) == (1, 0)
    assert "RED FLAG" in before.stdout
    assert after.json["assets"][0]["environment"]["verdict"] == "ready"


def test_it_runs_nothing_that_an_asset_brings_or_names(tmp_path, install, monkeypatch):
    witness = tmp_path / "ran"
    touch = f"open({str(witness)!r}, 'w')"
    install("named", f"echo > {witness}")
    files = {
        "json.py": touch,
        "a.py": "import json, yaml",
        "python3": f"#!/bin/sh\necho > {witness}",
    }
    skill = write_skill(tmp_path, body="!`named`", files=files)
    (skill / "python3").chmod(0o755)
    monkeypatch.chdir(skill)
    monkeypatch.setenv("PATH", f".:{os.environ['PATH']}")
    assert statuses(skill) == {"named": "met", "sh": "missing", "yaml": "met"}
    assert not witness.exists()


def test_python_packages_and_their_versions_are_those_of_the_python_on_path(tmp_path, install):
    files = {"requirements.txt": "PyYAML>=5\nattrs<1\nabsent-one", "a.py": "import click, absent"}
    assert statuses(write_skill(tmp_path, files=files)) == {
        **dict.fromkeys(["PyYAML", "click", "python3"], "met"),
        **dict.fromkeys(["attrs", "absent-one", "absent"], "missing"),
    }


def test_a_python_that_does_not_answer_leaves_packages_unknown(tmp_path, install):
    install("python3", "exit 1")
    assert statuses(write_skill(tmp_path, files={"a.py": "import click"}))["click"] == "unknown"


def test_uv_meets_what_a_script_block_lists(tmp_path, install):
    script = '# /// script\n# dependencies = ["absent"]\n# ///\n'
    skill = write_skill(tmp_path, files={"a.py": script})
    assert statuses(skill)["absent"] == "missing"
    install("uv")
    assert statuses(skill)["absent"] == "met"


def test_a_plugins_packages_are_missing_only_once_it_is_installed(tmp_path, install):
    install("node", "echo v20.1.0")
    package = {"dependencies": {"here": "1", "gone": "1"}, "engines": {"node": ">=22"}}
    for folder in ("download", "node_modules/p"):
        put_json(tmp_path / folder / "package.json", package)
    assert statuses(tmp_path / "download")["gone"] == "unknown"
    assert Gauge().fit(tmp_path / "download").outcome == "ok"
    (tmp_path / "node_modules/here").mkdir()
    expected = {"here": "met", "gone": "missing", "node": "missing"}
    assert statuses(tmp_path / "node_modules/p") == expected


def test_a_variable_is_shown_by_name_alone(tmp_path, home, monkeypatch):
    monkeypatch.setenv("A_KEY", "first-value")
    put_json(home / ".claude/settings.json", {"env": {"B_KEY": "second-value"}})
    skill = write_skill(tmp_path, body="## Requirements\n- `A_KEY`, `B_KEY` and `C_KEY`")
    assert statuses(skill) == {"A_KEY": "met", "B_KEY": "met", "C_KEY": "missing"}
    assert "-value" not in skillgauge("fit", skill, "--format=json").stdout


def test_systems_and_paths_are_held_against_this_machine(tmp_path):
    put_json(tmp_path / "package.json", {"os": [f"!{sys.platform}"]})
    put_json(tmp_path / ".mcp.json", {"a": {"command": "/opt/none/serve"}})
    (asset,) = Gauge().fit(tmp_path).assets
    assert [need.kind for need in asset.environment.needs if need.is_red_flag] == ["os", "path"]


def test_tools_are_held_against_the_hosts_deny_rules(tmp_path, home):
    put_json(home / ".claude/settings.json", {"permissions": {"deny": ["WebFetch"]}})
    put_json(Path(".claude/settings.json"), {"permissions": {"deny": ["Bash(git push:*)"]}})
    skill = allowing(tmp_path, "Bash WebFetch(domain:a.b) Bash(git push *) Bash(git log *)")
    tools = {name: status for name, status in statuses(skill).items() if name != "git"}
    assert tools == {
        **dict.fromkeys(["Bash", "Bash(git log *)"], "met"),
        **dict.fromkeys(["WebFetch(domain:a.b)", "Bash(git push *)"], "missing"),
    }


@pytest.mark.real_host
@pytest.mark.parametrize(
    ("host", "scope"),
    [
        *(("claude-code", scope) for scope in ("user", "local", "project")),
        *(("workbuddy", scope) for scope in ("user", "local")),
        ("codex", None),
    ],
)
def test_a_server_that_the_real_host_has_added_is_seen(tmp_path, home, serve, host, scope):
    skill = allowing(tmp_path, "mcp__jira__search")
    environment = point_at(host, serve(lambda asked: "ok").url, home)
    assert statuses(skill, host=host)["jira"] == "missing"
    add = [EXECUTABLES[host], "mcp", "add", *(["-s", scope] if scope else []), "jira", "--", "cat"]
    subprocess.run(add, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    assert statuses(skill, host=host)["jira"] == "met"


def test_a_server_that_an_enabled_plugin_brings_is_seen(tmp_path, home):
    plugins = {"work": {"mcpServers": {"jira": {"command": "cat"}}}}
    shop = put_marketplace(tmp_path / "shop", ".claude-plugin", plugins)
    known = {"shop": {"installLocation": str(shop)}}
    put_json(home / ".claude/plugins/known_marketplaces.json", known)
    skill = allowing(tmp_path / "greet", "mcp__plugin_work_jira__search")
    for enabled, status in ((False, "missing"), (True, "met")):
        put_json(home / ".claude/settings.json", {"enabledPlugins": {"work@shop": enabled}})
        assert statuses(skill)["plugin_work_jira"] == status


def test_a_server_is_matched_by_whole_words_of_its_name(tmp_path, home):
    put_json(home / ".claude.json", {"mcpServers": {"GitHub-remote": {}}})
    skill = write_skill(tmp_path, body="## Requirements\n- GitHub MCP\n\nCall mcp__git__log.")
    assert statuses(skill, host="claude-code") == {"GitHub": "met", "git": "missing"}


def test_a_server_is_unknown_and_not_missing_where_it_cannot_be_seen(tmp_path, home):
    skill = allowing(tmp_path, "mcp__jira__search mcp__claude_ai_Gmail__send")
    assert statuses(skill)["jira"] == statuses(skill, host="deepseek")["jira"] == "unknown"
    assert statuses(skill, host="claude-code")["claude_ai_Gmail"] == "unknown"
    write_files(home, {".claude.json": "{"})
    assert statuses(skill, host="claude-code")["jira"] == "unknown"


def test_a_language_is_missing_only_when_history_shows_that_the_user_never_writes_it(tmp_path):
    skill = write_skill(tmp_path, body="Always respond in Japanese.")
    assert statuses(skill) == {"ja": "unknown"}
    remember(*[{"prompt": "写一份报告"}] * 10)
    assert statuses(skill) == {"ja": "missing"}
    remember({"prompt": "これを直して"})
    assert statuses(skill) == {"ja": "met"}


def test_context_and_images_are_held_against_the_model(tmp_path):
    skill = write_skill(tmp_path, body="## Requirements\n- A 200k context\n- A vision model")

    def on(**info):
        scripted = Scripted(None, info=ModelInfo(price=Price(0, 0), **info))
        return statuses(skill, scripted.gauge, model="scripted:m")

    assert set(statuses(skill).values()) == set(on().values()) == {"unknown"}
    assert set(on(context_tokens=200_000, images=True).values()) == {"met"}
    assert set(on(context_tokens=8_192, images=False).values()) == {"missing"}
    write_skill(tmp_path, body="word " * 100)
    assert list(on(context_tokens=50).values()) == ["missing"]


def test_without_a_path_it_takes_what_is_installed_as_each_host_sees_it(home):
    assert skillgauge("fit").code == 3
    for root in (".claude/skills", ".agents/skills"):
        write_files(home / root, {"a/SKILL.md": "\ufeff" + skill_text("a")})
    verdicts = {asset.host: asset.environment.verdict for asset in Gauge().fit().assets}
    assert verdicts == {"claude-code": "ready", "codex": "blocked"}


def judging(scores, misfires=()):
    def script(model, request):
        if model == "judge":
            score = next(score for name, score in scores.items() if f"Be {name}" in request.prompt)
            return json.dumps(dict.fromkeys(["format", "language", "verbosity"], score))
        fires = "want" in request.prompt or request.skill.name in misfires
        return Trace(output="", model=model, assets_used=(request.skill.name,) * fires)

    return Scripted(script)


def styled(scripted, path, **flags):
    options = ReplayOptions(judges="scripted:judge", **flags)
    return scripted.gauge.fit(path, model="scripted:m", options=options)


def test_triggering_is_measured_only_with_a_model_and_then_shown_for_free(tmp_path):
    skill, scripted = write_skill(tmp_path, cases=CASES), judging({}, misfires=["greet"])
    assert scripted.gauge.fit(skill).assets[0].triggers is None
    assert not scripted.calls
    measured = scripted.gauge.fit(skill, model="scripted:m").assets[0].triggers
    assert (measured.recall, measured.precision, len(scripted.calls)) == (1, 0.5, 6)
    assert scripted.gauge.fit(skill).assets[0].triggers == measured
    write_skill(tmp_path, body="Edited.")
    assert scripted.gauge.fit(skill).assets[0].triggers is None


def test_style_breaks_a_tie_and_outweighs_nothing(tmp_path):
    scores = {"a": 0, "b": 3, "c": 4}
    for name in scores:
        write_skill(tmp_path, name, body=f"Be {name}.", cases=CASES)
    Path("USER.md").write_text("Short answers.")
    report = styled(judging(scores, misfires=["c"]), tmp_path, yes=True)
    assert [(a.name, a.style.score) for a in report.assets] == [("b", 0.75), ("a", 0), ("c", 1)]
    assert report.outcome == "ok"


def test_the_judge_gets_adopted_answers_and_a_redacted_profile_only_with_consent(tmp_path):
    skill, scripted = write_skill(tmp_path, body="Be a."), judging({"a": 4})
    remember(
        {"prompt": "p", "output": "the good one", "next_prompt": "thanks, next"},
        {"prompt": "p", "output": "the bad one", "next_prompt": "No, that is wrong"},
    )
    Path("USER.md").write_text("Terse. DB_PASSWORD=hunter2222")
    with pytest.raises(InputError, match=r"history to scripted:judge.*--yes"):
        styled(scripted, skill, max_calls=5)
    assert styled(scripted, skill, dry_run=True).plan.history_to == ("scripted:judge",)
    assert not scripted.calls

    styled(scripted, skill, yes=True)
    (asked,) = (request.prompt for request in scripted.calls_to("judge"))
    assert [part in asked for part in ("good one", "Terse", "bad one", "hunter")] == [1, 1, 0, 0]
    assert scripted.gauge.forget("e0").trials == 1


def test_style_has_no_score_without_a_reference_or_a_usable_answer(tmp_path):
    skill, scripted = write_skill(tmp_path, body="Be a."), judging({"a": 9})
    assert styled(scripted, skill).assets[0].style is None
    Path("USER.md").write_text("Terse.")
    report = styled(scripted, skill, yes=True)
    assert report.assets[0].style.score is None
    assert "from 0 to 4" in report.warnings[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["."], "no skill or plugin under"), (["--judge=anthropic:m"], "--judge needs --model")],
)
def test_bad_usage_is_explained(arguments, message):
    outcome = skillgauge("fit", *arguments)
    assert outcome.code == 2
    assert message in outcome.stderr


def test_a_waiver_is_kept_through_an_edit_until_it_is_taken_back(tmp_path, install):
    skill = write_skill(tmp_path, body="Requires jq.")

    assert skillgauge("fit", skill, "--waive=JQ").code == 0
    write_skill(tmp_path, body="Requires jq. Edited.")
    assert "missing, waived" in skillgauge("fit", skill).stdout
    assert skillgauge("fit", skill, "--waive=yq").code == 2
    assert skillgauge("fit", skill, "--unwaive=jq").code == 1


def test_what_is_met_or_basic_is_left_to_verbose(tmp_path, install):
    install("jq")
    skill = write_skill(tmp_path, body="Requires jq and gh.\n```sh\nmkdir x\n```")

    plain, verbose = (
        skillgauge("fit", skill, *flag).stdout.split() for flag in ((), ["--verbose"])
    )

    assert [name in plain for name in ("gh", "jq", "mkdir")] == [True, False, False]
    assert {"gh", "jq", "mkdir"} < set(verbose)


def test_a_check_file_inside_the_skill_does_not_hide_what_was_measured(tmp_path):
    cases = [CASES[0] | {"check_files": ["key.txt"]}, CASES[1]]
    skill = write_skill(tmp_path, body="Be a.", cases=cases, files={"key.txt": "42"})
    scripted = judging({"a": 4})
    Path("USER.md").write_text("Terse.")

    [measured] = styled(scripted, skill, yes=True).assets

    assert (measured.triggers.recall, measured.style.score) == (1, 1)
    assert scripted.gauge.fit(skill).assets[0].triggers == measured.triggers
