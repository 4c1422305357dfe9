import json
import shlex
from xml.etree import ElementTree

import pytest

from skillgauge import Gauge
from support.cli import skillgauge
from support.measured import audit, filled_checklist, scripted_gauge
from support.skills import say_ok_cases, write_files, write_skill

CASES = say_ok_cases(4)


@pytest.fixture
def skills(home):
    return home / ".claude/skills"


def advice():
    return {a.name: (a.verdict, a.recommendation) for a in Gauge().status().assets}


def only():
    (asset,) = Gauge().status().assets
    return asset


def test_each_verdict_has_its_recommendation_and_the_worst_comes_first(skills):
    broken = "FAILS-ON-old FAILS-ON-new"
    write_skill(skills, "a-sturdy", cases=CASES)
    write_skill(skills, "fragile", body="FAILS-ON-new", cases=CASES)
    write_skill(skills, "hopeless", body=broken + "\nmore" * 400, cases=CASES)
    write_skill(skills, "small", body=broken, cases=CASES)
    write_skill(skills, "untested")
    audit(skills)

    assert list(advice().items()) == [
        ("fragile", ("degraded", "rewrite")),
        ("small", ("failing", "rewrite")),
        ("hopeless", ("failing", "retire")),
        ("untested", ("unverified", "evaluate")),
        ("a-sturdy", ("stable", "keep")),
    ]
    shown = skillgauge("status")
    assert shown.code == 1
    assert shown.stdout.splitlines()[-1].startswith("Next: skillgauge diagnose")


def test_an_edited_skill_is_unverified_until_it_is_replayed(skills):
    audit(write_skill(skills, cases=CASES))
    folder = write_skill(skills, body="Edited.", cases=CASES)

    assert (only().verdict, only().reason) == ("unverified", "it was edited after its last check")
    audit(folder)
    assert only().verdict == "stable"


def test_a_result_is_shared_between_hosts_by_name_and_fingerprint(home, skills):
    audit(write_skill(skills, cases=CASES))
    write_skill(home / ".codebuddy/skills")

    assert [(a.host, a.verdict) for a in Gauge().status().assets] == [
        ("claude-code", "stable"),
        ("workbuddy", "stable"),
    ]


def test_an_outage_is_the_environments_fault_and_undoes_no_verdict(skills):
    folder = write_skill(skills, body="FAILS-ON-new", cases=CASES)
    audit(folder, "down")
    assert advice() == {"greet": ("inconclusive", "fix-environment")}

    audit(folder)
    audit(folder, "down")
    assert advice() == {"greet": ("degraded", "rewrite")}


def test_a_run_on_another_model_changes_no_verdict(skills):
    write_skill(skills, "fragile", body="FAILS-ON-new", cases=CASES)
    write_skill(skills, "sturdy", body="FAILS-ON-third", cases=CASES)
    audit(skills)
    scripted_gauge().run(skills, model="scripted:third")

    assert advice() == {"fragile": ("degraded", "rewrite"), "sturdy": ("stable", "keep")}


def test_what_a_host_drops_shadows_or_logs_is_advised_on(home, skills):
    write_files(home / ".codex/skills", {"dropped/SKILL.md": "no frontmatter"})
    write_skill(home.parent / "work/.claude/skills", "noisy")
    folder = write_skill(skills, "noisy")
    line = f"2026-01-05T10:00:00.000Z [ERROR] spawn {folder}/run ENOENT"
    write_files(home / ".claude/debug", {"a.txt": line})

    dropped, logged, shadowed = sorted(Gauge().status().assets, key=lambda a: a.path.count("work"))

    assert (dropped.recommendation, "drops it" in dropped.reason) == ("rewrite", True)
    assert (logged.recommendation, "ENOENT" in logged.reason) == ("fix-environment", True)
    assert (shadowed.recommendation, "instead" in shadowed.reason) == ("fix-environment", True)


def test_a_plugin_with_no_known_fault_is_not_called_healthy(tmp_path):
    write_files(tmp_path, {"p/package.json": json.dumps({"name": "p", "dependencies": {"a": "1"}})})

    (asset,) = Gauge().status(root=tmp_path).assets

    assert (asset.verdict, asset.recommendation, asset.risk) == ("unverified", "watch", 20)


def test_risk_grows_with_lines_tools_and_code(skills):
    manifest = "---\ndescription: d\nallowed-tools: Read Bash(git log:*)\n---\none\ntwo\n"
    write_files(skills / "a", {"SKILL.md": manifest, "run.py": ""})

    assert only().risk == 2 + 2 * 20 + 60


@pytest.mark.parametrize(
    ("blamed", "recommendation"), [(None, "rewrite"), ("environment", "fix-environment")]
)
def test_recorded_verdicts_are_shown_as_such(skills, blamed, recommendation):
    folder = write_skill(skills, cases=CASES)
    Gauge().record_baseline(filled_checklist(folder, "old", [True] * 3))
    Gauge().record_baseline(filled_checklist(folder, "new", [False] * 3, attribution=blamed))

    assert only().recommendation == recommendation
    assert "degraded (recorded)" in skillgauge("status").stdout


def test_a_note_and_a_retire_mark_survive_rescans_and_edits(skills):
    audit(write_skill(skills, body="FAILS-ON-new", cases=CASES))
    skillgauge("mark", "greet", "--note", "ask the team")
    skillgauge("mark", "greet", "--retire")
    assert skillgauge("status").code == 0

    write_skill(skills, body="Edited.", cases=CASES)
    skillgauge("scan")
    assert (only().note, only().recommendation) == ("ask the team", "retire")

    skillgauge("mark", "greet", "--keep", "--note", "")
    assert (only().note, only().recommendation) == (None, "rewrite")


def test_a_mistyped_name_is_not_marked(skills):
    write_skill(skills)

    result = skillgauge("mark", "gret", "--retire")

    assert (result.code, "Did you mean 'greet'?" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("body", "cases", "command"),
    [("", None, "check"), ("", CASES, "check"), ("FAILS-ON-new", CASES, "diagnose")],
)
def test_the_next_command_is_one_that_exists(skills, body, cases, command):
    folder = write_skill(skills, "two words", body=body, cases=cases)
    if body:
        audit(folder)

    words = shlex.split(Gauge().status().next_command)

    assert (words[1], str(folder) in words) == (command, bool(body))
    assert skillgauge(*words[1:], "--help").code == 0


@pytest.mark.parametrize("command", ["status", "regress"])
def test_a_ci_report_fails_only_the_degraded_skill(skills, command):
    write_skill(skills, "fragile", body="FAILS-ON-new", cases=CASES)
    write_skill(skills, "sturdy", cases=CASES)
    audit(skills)

    cases = ElementTree.fromstring(skillgauge(command, "--format=junit").stdout).iter("testcase")

    assert [case.find("failure") is not None for case in cases] == [True, False]


def lifted(having, lacking):
    return scripted_gauge(lambda model, request: having if request.skill else lacking)


@pytest.mark.parametrize(
    ("having", "lacking", "expected"),
    [("ok", "ok", "retire"), ("no", "ok", "retire"), ("ok", "no", "evaluate")],
)
def test_a_skill_that_is_unneeded_or_harmful_is_to_be_retired(skills, having, lacking, expected):
    lifted(having, lacking).ablate(write_skill(skills, cases=CASES), model="scripted:new")

    assert only().recommendation == expected


def test_an_ablation_counts_only_on_the_model_that_the_host_runs(home, skills):
    folder = write_skill(skills, cases=CASES)
    write_files(home, {".claude/settings.json": '{"model": "old"}'})

    lifted("ok", "ok").ablate(folder, model="scripted:new")
    assert only().recommendation == "evaluate"
    lifted("ok", "ok").ablate(folder, model="scripted:old")
    assert only().recommendation == "retire"


@pytest.mark.parametrize(("answer", "expected"), [("ok", "keep"), ("no", "rewrite")])
def test_the_decision_of_vet_is_the_advice(skills, answer, expected):
    folder = write_skill(skills, cases=CASES)
    manifest = folder / "SKILL.md"
    manual = manifest.read_text().replace("---\n", "---\ndisable-model-invocation: true\n", 1)
    manifest.write_text(manual)

    lifted(answer, "no").vet(folder, model="scripted:new")

    assert (only().recommendation, only().reason[:4]) == (expected, "vet ")


def test_a_link_loop_that_hides_every_skill_is_each_ones_problem(home):
    write_skill(home / ".dsh/skills")
    (home / ".dsh/skills/loop").symlink_to("loop")

    assert only().recommendation == "fix-environment"
    assert [asset.loaded for asset in Gauge().scan().assets] == [False]
