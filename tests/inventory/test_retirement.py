"""A study learns when its model retires, and `status` says which baselines to deepen."""

import shlex
from datetime import UTC, datetime, timedelta

import pytest

from support.cli import skillgauge
from support.skills import say_ok_cases, write_skill


def audit(serve, monkeypatch, folder, runner, said):
    server = serve(lambda _: "ok")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.models["old"] = said
    skill = write_skill(folder, cases=say_ok_cases(4))
    targets = (f"--baseline={runner}:old", f"--model={runner}:new")
    assert skillgauge("audit", skill, *targets, "--yes").code == 0


def warnings():
    return [
        each for each in skillgauge("status", "--format=json").json["warnings"] if "old" in each
    ]


def retiring(days):
    when = datetime.now(UTC) + timedelta(days=days)
    day = f"{when:%Y-%m-%d}"
    return {"lifecycle": "deprecated", "retires_at": when.isoformat(), "shutdown_date": day}


@pytest.mark.parametrize("runner", ["anthropic", "openai"])
def test_status_gives_the_command_until_it_has_been_run(runner, serve, monkeypatch, tmp_path):
    audit(serve, monkeypatch, tmp_path, runner, said := retiring(30))

    [warning] = warnings()

    assert f"{runner}:old is due to retire on {said['shutdown_date']}" in warning
    assert skillgauge(*shlex.split(warning.partition("run: skillgauge ")[2])).code == 0
    assert warnings() == []


@pytest.mark.parametrize(
    "said", [retiring(400), {"lifecycle": "active"}, {"retires_at": "?"}, None]
)
def test_any_other_answer_fails_no_study_and_warns_of_nothing(said, serve, monkeypatch, tmp_path):
    audit(serve, monkeypatch, tmp_path, "anthropic", said)
    assert warnings() == []
