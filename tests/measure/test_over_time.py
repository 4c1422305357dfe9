"""Many commands on one store: findings stand, baselines are pinned, and trials keep apart."""

import itertools
import random
import subprocess
from pathlib import Path

import pytest

from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.testing import Reply, ScriptedRunner
from support.cli import PROGRAM, skillgauge
from support.judges import judging
from support.scripted import Scripted
from support.skills import say_ok_cases, write_files, write_skill

FRESH = ReplayOptions(fresh=True)


@pytest.fixture
def skill(home):
    return write_skill(home / ".claude/skills", cases=say_ok_cases(10))


def breaking(*prompts):
    """The model `new` fails these cases, or all."""
    return lambda model, r: "no" if model == "new" and r.prompt in (prompts or r.prompt) else "ok"


def stored_verdicts():
    return [
        skillgauge(command, "--format=json").json["assets"][0]["verdict"]
        for command in ("regress", "status")
    ]


def watch(gauge, skill):
    return gauge.audit(skill, baseline="scripted:new", model="scripted:new", options=FRESH).assets[
        0
    ]


@pytest.mark.parametrize("broken", [(), ("task 4",)])
def test_older_trials_never_dilute_a_finding(broken, skill):
    scripted = Scripted(lambda *_: "ok")
    scripted.audit(skill, repeats=20)
    scripted.script = lambda m, r: breaking(*broken)(m, r) if broken or m == "old" else "no"

    fresh, plain = scripted.audit(skill, fresh=True), scripted.audit(skill)

    assert (fresh.assets[0].verdict, plain.assets[0].verdict, plain.calls) == (
        "degraded",
        "degraded",
        0,
    )
    assert stored_verdicts() == ["degraded"] * 2
    assert Gauge().regress(threshold=25).assets[0].verdict == "degraded"


def test_a_finding_stands_until_newer_trials_refute_it(skill):
    scripted = Scripted(breaking("task 4"))
    scripted.audit(skill)
    luck = iter(["ok"])
    scripted.script = lambda m, r: next(luck, "no") if (m, r.prompt) == ("new", "task 4") else "ok"

    [lucky] = scripted.audit(skill, fresh=True).assets
    [cut] = scripted.audit(skill, fresh=True, max_calls=3).assets
    assert [lucky.verdict, cut.verdict, *stored_verdicts()] == ["degraded"] * 4
    assert [case.id for case in cut.broken_cases] == ["case-4"]

    scripted.script = lambda *_: "ok"
    assert [scripted.audit(skill, fresh=True).assets[0].verdict, *stored_verdicts()] == [
        "stable"
    ] * 3


@pytest.mark.parametrize(("depth", "broken"), [(1, ()), (3, ()), (5, ("task 4",))])
def test_a_daily_watch_alarms_until_a_new_baseline_is_accepted(depth, broken, skill):
    scripted = Scripted(lambda *_: "ok")
    scripted.run(skill, repeats=depth)
    assert watch(scripted.gauge, skill).verdict == "stable"
    scripted.script = lambda m, r: "no" if r.prompt in (broken or say_half()) else "ok"

    days = [watch(scripted.gauge, skill) for _ in range(6)]
    assert {(day.verdict, day.baseline.passed) for day in days} == {("degraded", 10 * depth)}
    assert stored_verdicts() == ["degraded"] * 2

    scripted.gauge.accept_baseline(skill, model="scripted:new")
    assert "degraded" not in stored_verdicts()
    assert watch(scripted.gauge, skill).verdict == "stable"


def say_half():
    return [f"task {number}" for number in range(5)]


def test_comparing_a_broken_model_with_itself_clears_nothing(skill):
    scripted = Scripted(breaking(*say_half()))
    scripted.audit(skill)
    assert watch(scripted.gauge, skill).verdict == "degraded"
    assert stored_verdicts() == ["degraded"] * 2


def test_a_month_of_watching_a_flaky_skill_rarely_alarms(tmp_path):
    chance, alarmed = random.Random(1), 0
    kernel = Kernel([ScriptedRunner(lambda *_: "ok" if chance.random() < 0.7 else "no")])
    skill = write_skill(tmp_path, cases=say_ok_cases(5))
    for store in range(10):
        gauge = Gauge(kernel, home=tmp_path / f"store-{store}")
        gauge.run(skill, model="scripted:new", options=ReplayOptions(repeats=3, jobs=1))
        alarmed += any(watch(gauge, skill).verdict == "degraded" for _ in range(30))
    assert alarmed <= 1


def test_a_shallow_baseline_is_named_with_the_command_that_deepens_it(skill, serve):
    is_retired = False

    def script(request):
        if request.model == "old":
            return Reply(status=404) if is_retired else "ok"
        return "no" if (request.model, request.prompt) == ("newer", "task 4") else "ok"

    def audit(model):
        targets = ("--baseline=anthropic:old", f"--model=anthropic:{model}")
        return skillgauge("audit", skill, *targets, "--yes", "--format=json").json

    serve(script)
    assert "skillgauge baseline deepen --model anthropic:old" in audit("new")["baseline_note"]
    assert skillgauge("baseline", "deepen", "--model", "anthropic:old").code == 0
    assert audit("new")["baseline_note"] is None
    is_retired = True

    assert [case["id"] for case in audit("newer")["assets"][0]["broken_cases"]] == ["case-4"]


def test_skills_that_share_a_name_are_not_each_others_versions(home):
    good = write_skill(home / ".claude/skills", body="GOOD", cases=say_ok_cases(6))
    other = write_skill(home / ".codex/skills", body="OTHER", cases=say_ok_cases(6))
    scripted = Scripted(lambda m, r: "ok" if "GOOD" in r.skill.body and m == "old" else "no")
    scripted.audit(good)

    gate = scripted.gauge.audit(other, model="scripted:old", attribute=True)

    assert gate.assets[0].verdict == "unverified"
    rows = {
        row["host"]: row["verdict"] for row in skillgauge("status", "--format=json").json["assets"]
    }
    assert (rows["claude-code"], rows["codex"]) == ("degraded", "unverified")
    assert not scripted.gauge.regress(other).assets[0].cells


@pytest.mark.parametrize(("option", "calls"), [("temperature = 1", 10), ("timeout = 9", 0)])
def test_a_runners_option_is_part_of_a_trial_unless_it_is_operational(option, calls, skill):
    scripted = Scripted(lambda *_: "ok")
    scripted.run(skill)
    write_files(Path(), {"skillgauge.toml": f"[runners.scripted]\n{option}\n"})
    assert scripted.run(skill).calls == calls


def test_each_endpoint_has_its_own_trials_and_verdicts(tmp_path, serve, monkeypatch):
    skill = write_skill(tmp_path, cases=[{"id": "a", "prompt": "Hi", "rubric": ["It is kind."]}])
    servers = [
        serve(lambda r: judging(r.prompt, "Hello") if r.model == "judge" else "Hello")
        for _ in range(2)
    ]

    for server in (*servers, *servers):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        assert skillgauge("run", skill, "--model=anthropic:m", "--judge=anthropic:judge").code == 0

    assert [len(server.requests) for server in servers] == [4, 4]


@pytest.mark.parametrize(
    ("served", "verdict"),
    [("claude-haiku-4-5", "inconclusive"), ("claude-sonnet-4-6-20260101", "stable")],
)
def test_the_model_served_is_shown_and_another_family_is_refused(served, verdict, skill, serve):
    serve(lambda r: Reply("ok", model=served if r.model.endswith("4-6") else None))
    targets = ("--baseline=anthropic:claude-sonnet-4-5", "--model=anthropic:claude-sonnet-4-6")

    for _ in range(2):
        outcome = skillgauge("audit", skill, *targets, "--yes")
        assert f"1 {verdict}" in outcome.stdout
        assert f"was served by {served}" in outcome.stdout


@pytest.mark.parametrize("served", ["{}", "{}-dated"])
def test_several_processes_pay_for_each_trial_once(served, tmp_path, serve):
    for name in ("a", "b", "c"):
        write_skill(tmp_path, name, cases=say_ok_cases(10))
    numbers = itertools.count()

    def script(request):
        # The first call lasts until every process has begun.
        delay = 0 if next(numbers) else 6
        return Reply("ok", model=served.format(request.model), delay=delay)

    server = serve(script)
    audit = (
        *PROGRAM,
        "audit",
        tmp_path,
        "--baseline=anthropic:old",
        "--model=anthropic:new",
        "--yes",
    )

    processes = [subprocess.Popen(audit, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    reports = [process.communicate()[0] for process in processes]

    assert all("3 stable" in report for report in reports)
    # A process that starts late must still ask what each alias means today.
    assert 60 <= len(server.requests) <= 60 + 4 * ("dated" in served)
