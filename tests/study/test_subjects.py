"""What can be given as PATH, and which files count as part of it."""

import json

import pytest

from skillgauge import ReplayOptions
from skillgauge.kernel import ToolCall
from support.cli import skillgauge
from support.host_rigs import in_turn
from support.repositories import commit
from support.sandboxing import RUNNERS, connect, needs, target
from support.scripted import Scripted
from support.skills import say_ok_cases, write_files, write_skill

SUITE = json.dumps({"cases": say_ok_cases(6)})
FILES = {
    "command": ("commands/go.md", "---\ndescription: Go.\nmodel: haiku\n---\n{} $ARGUMENTS\n"),
    "subagent": ("agents/go.md", "---\nname: go\ndescription: Goes.\n---\n{}\n"),
    "claude": ("CLAUDE.md", "{}\n"),
    "agents": ("AGENTS.md", "{}\n"),
}


def single_file(folder, kind, text, suite=SUITE):
    name, form = FILES[kind]
    write_files(folder, {name: form.format(text), name.replace(".md", ".cases.yaml"): suite})
    return folder / name


@pytest.mark.parametrize("kind", FILES)
def test_a_single_file_is_audited_gated_and_ablated(kind, tmp_path):
    def model(name, request):
        return "ok" if request.skill and "RULE" in request.skill.body and name == "old" else "no"

    scripted, path = Scripted(model), single_file(tmp_path, kind, "RULE")
    commit(tmp_path)

    [audited] = scripted.audit(path).assets
    [ablated] = scripted.gauge.ablate(path, model="scripted:old").assets
    single_file(tmp_path, kind, "Something else.")
    [gated] = scripted.gauge.audit(path, model="scripted:old", against="HEAD").assets

    assert (audited.verdict, audited.cause) == ("degraded", "model")
    assert (gated.verdict, gated.cause) == ("degraded", "edit")
    assert ablated.lift_pp == 100


@needs()
@pytest.mark.real_host
@pytest.mark.parametrize("kind", ["command", "subagent", "claude"])
@pytest.mark.parametrize("runner", RUNNERS)
def test_every_runner_gives_it_to_the_model(runner, kind, serve, home, tmp_path, monkeypatch):
    server = serve(lambda request: "ok")
    connect(runner, server.url, home, monkeypatch)
    path = single_file(tmp_path, kind, "THE-RULE", json.dumps({"cases": say_ok_cases(1)}))

    outcome = skillgauge("run", path, "--model", target(runner), "--repeats=1")

    assert outcome.code == 0, outcome
    [asked] = server.requests
    assert asked.mentions("THE-RULE task 0" if kind == "command" else "THE-RULE")
    assert asked.model == target(runner).partition(":")[2]


@pytest.mark.parametrize(
    ("mention", "path"),
    [
        ("[rules](../../shared/rules.md)", "shared/rules.md"),
        ("`${CLAUDE_PLUGIN_ROOT}/shared/rules.md`", "shared/rules.md"),
        ("README.md", "skills/greet/README.md"),
        ("docs/rules.md", "skills/greet/docs/rules.md"),
        ("tests/rules.txt", "skills/greet/tests/rules.txt"),
    ],
)
def test_a_file_that_the_skill_names_is_staged_and_gated(mention, path, serve, tmp_path):
    write_files(tmp_path, {".claude-plugin/plugin.json": '{"name": "kit"}', path: "ok"})
    skill = write_skill(tmp_path / "skills", body=f"Read {mention}.", cases=say_ok_cases(6))
    commit(tmp_path)
    write_files(tmp_path, {path: "no"})
    read = in_turn(
        ToolCall("Read", {"file_path": f"../../{path}".removeprefix("../../skills/greet/")})
    )
    serve(lambda request: request.tool_results[0] if request.tool_results else read(request))

    outcome = skillgauge(
        "audit", skill, "--model=anthropic:m", "--against=HEAD", "--format=json", "--yes"
    )

    [asset] = outcome.json["assets"]
    assert (asset["verdict"], asset["baseline"]["rate"]) == ("degraded", 1)


def test_a_link_leads_to_no_suite_hidden_file_or_other_folder(tmp_path):
    names = ("kit/evals/greet/answers.md", "kit/.env", "kit/.secret/a.md", "outside.md")
    write_files(tmp_path, dict.fromkeys(names, "NOT-STAGED") | {"kit/shared/a.md": "STAGED"})
    write_files(tmp_path, {"kit/.claude-plugin/plugin.json": '{"name": "kit"}'})
    (tmp_path / "kit/shared/link.md").symlink_to(tmp_path / "outside.md")
    body = " ".join(
        f"../../../{name}" for name in (*names, "kit/shared/a.md", "kit/shared/link.md")
    )
    skill = write_skill(
        tmp_path / "kit/skills", body=f"{body} ../../shared/", cases=say_ok_cases(1)
    )
    scripted = Scripted(lambda *_: "ok")

    scripted.run(skill, repeats=1)

    staged = [path for path in scripted.calls[0][1].skill.root.rglob("*") if path.is_file()]
    assert "STAGED" in [path.read_text() for path in staged]
    assert not [path for path in staged if "NOT-STAGED" in path.read_text()]


def test_a_suite_inside_the_skill_is_not_staged_whatever_its_name(tmp_path):
    skill = write_skill(tmp_path, files={"references/notes.yaml": SUITE})
    scripted = Scripted(lambda *_: "ok")
    suite, options = skill / "references/notes.yaml", ReplayOptions(repeats=1)

    scripted.gauge.run(skill, model="scripted:m", cases=suite, options=options)

    assert [path.name for path in scripted.calls[0][1].skill.folder.rglob("*.*")] == ["SKILL.md"]


def test_an_installed_skill_can_be_named(home):
    write_skill(home / ".claude/skills", cases=say_ok_cases(1))
    assert Scripted(lambda *_: "ok").run("greet", repeats=1).assets[0].passed == 1
