"""The steps of examples/ci, run from the files. GitHub's own actions are played by this module."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
import yaml

from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply
from support.drafter import is_reading, reading
from support.judges import is_judging, judge_by
from support.repositories import commit, git
from support.skills import REPOSITORY, say_ok_cases, write_files, write_skill

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bwrap on PATH")

WORKFLOWS = REPOSITORY / "examples/ci"
ACTIONLINT = shutil.which("actionlint")
FAKE_GH = '#!/bin/sh\nwhile [ "$1" != --body-file ]; do shift; done\ncp "$2" posted.md\n'


class Job(NamedTuple):
    failed: list[str]
    workspace: Path
    summary: str


@pytest.fixture
def origin(tmp_path):
    for name in ("greet", "untouched"):
        write_skill(tmp_path / "origin/skills", name, cases=say_ok_cases(4))
    commit(tmp_path / "origin")
    return tmp_path / "origin"


@pytest.fixture
def run_job(tmp_path_factory, origin):
    tools = tmp_path_factory.mktemp("tools")
    (write_files(tools, {"gh": FAKE_GH}) / "gh").chmod(0o700)

    def act(action, given, workspace):
        path = workspace / given.get("path", ".")
        if action == "actions/checkout":
            git(workspace, "clone", f"--depth={given.get('fetch-depth', 1)}", origin.as_uri(), path)

    def run(name, **variables):
        workflow = yaml.safe_load((WORKFLOWS / name).read_text())
        [job] = workflow["jobs"].values()
        workspace, machine = (tmp_path_factory.mktemp(each) for each in ("workspace", "runner"))
        summary = write_files(machine, {"summary": ""}) / "summary"
        variables = workflow["env"] | variables
        known = {f"env.{key}": value for key, value in variables.items()}
        known["secrets.ANTHROPIC_API_KEY"] = "dummy-key"
        environment = variables | {
            "HOME": str(machine),
            "PATH": os.pathsep.join([str(tools), str(Path(sys.executable).parent), os.defpath]),
            "GITHUB_STEP_SUMMARY": str(summary),
            "ANTHROPIC_BASE_URL": os.environ["ANTHROPIC_BASE_URL"],
        }
        failed = []
        for step in job["steps"]:
            if (failed and "if" not in step) or "pip install" in step.get("run", ""):
                continue
            if "uses" in step:
                act(step["uses"].partition("@")[0], step["with"], workspace)
                continue
            own = {
                key: re.sub(r"\$\{\{ (.*?) \}\}", lambda found: known.get(found[1], "1"), value)
                for key, value in step.get("env", {}).items()
            }
            script = ["bash", "-e", "-c", step["run"]]
            if code := subprocess.run(script, cwd=workspace, env=environment | own).returncode:
                failed.append(f"{step['name']}: {code}")
        return Job(failed, workspace, summary.read_text())

    return run


def merge_edit(origin, body, files=()):
    """As GitHub checks a pull request out: merged into a base that has moved on."""
    git(origin, "switch", "--create", "edit")
    write_skill(origin / "skills", body=body)
    commit(write_files(origin, dict(files)))
    commit(origin)
    git(origin, "switch", "main")
    commit(write_files(origin, {"README.md": "Moved on."}))
    git(origin, "merge", "--no-ff", "edit", "--message=merge")


@pytest.mark.parametrize(
    ("body", "verdict", "failed"),
    [("Say ok, please.", "stable", []), ("Refuse.", "degraded", ["Check the edited skills: 1"])],
)
def test_the_gate_judges_the_edit_and_ignores_the_pull_request_s_settings(
    origin, run_job, serve, body, verdict, failed
):
    server = serve(lambda asked: "no" if asked.mentions("Refuse.") else "ok")
    merge_edit(origin, body, {"skillgauge.toml": "[plugins]\ndisable = ['assertions']\n"})

    job = run_job("skill-gate.yml")

    assert job.failed == failed
    assert verdict in job.summary
    assert (job.workspace / "posted.md").read_text() == job.summary
    assert len(ElementTree.parse(job.workspace / "junit.xml").findall(".//failure")) == len(failed)
    assert not any(request.mentions("untouched") for request in server.requests)


def drafter_judge_and_agent(asked):
    if is_reading(asked.prompt):
        line = {"id": "ok", "quote": "Say ok.", "criterion": "It says ok."}
        return reading([line], [f"Task {number}" for number in range(5)])
    if is_judging(asked.prompt):
        return judge_by(asked.prompt, lambda _, work: work.answer == "ok")
    if "Skill" in asked.tools and not asked.tool_results:
        name = "prose" if asked.mentions("prose") else "greet"
        return Reply(tool_calls=[ToolCall("Skill", {"skill": name})])
    return "no" if asked.mentions("Refuse.") else "ok"


def test_both_work_on_suites_of_prose_and_on_skills_with_no_suite(origin, run_job, serve):
    shutil.rmtree(origin / "skills")
    prose = [{"id": n, "prompt": f"Task {n}", "expectations": ["It says ok."]} for n in range(4)]
    write_skill(
        origin / "skills", "prose", files={"evals/evals.json": json.dumps({"evals": prose})}
    )
    write_skill(origin / "skills")
    commit(origin)
    serve(drafter_judge_and_agent)

    watch = run_job("skill-watch.yml")
    shutil.rmtree(origin / "skills/prose/evals")
    merge_edit(origin, "Refuse.", {"skills/prose/SKILL.md": refusing(origin / "skills/prose")})
    gate = run_job("skill-gate.yml")

    assert (watch.failed, gate.failed) == ([], ["Check the edited skills: 1"])
    headline, first, *_ = filter(None, gate.summary.splitlines())
    assert "2 degraded" in headline
    assert first.startswith('Broken: greet: SKILL.md:5 "Say ok."')
    assert "cases removed" in gate.summary


def refusing(skill):
    return (skill / "SKILL.md").read_text().replace("Say ok.", "Refuse.")


def test_a_gate_that_cannot_measure_fails_and_its_comment_says_so(origin, run_job, serve):
    serve(lambda asked: Reply(status=401))
    merge_edit(origin, "Say ok, please.")

    job = run_job("skill-gate.yml")

    assert job.failed == ["Check the edited skills: 3"]
    assert "no report" in (job.workspace / "posted.md").read_text()


def test_the_watch_compares_a_new_model_with_the_committed_baseline(origin, run_job, serve):
    server = serve(lambda asked: "no" if asked.model == "claude-opus-4-6" else "ok")

    first = run_job("skill-watch.yml")
    shutil.copy(first.workspace / "skills-baseline.gz", origin)
    commit(origin)
    same = run_job("skill-watch.yml")
    server.requests.clear()
    changed = run_job("skill-watch.yml", MODEL="claude-opus-4-6")

    assert (first.failed, same.failed, changed.failed) == ([], [], ["Check: 1"])
    assert ("2 stable" in same.summary, "2 degraded" in changed.summary) == (True, True)
    assert (changed.workspace / "report.html").is_file()
    calls = Counter(request.model for request in server.requests)
    # The imported trials, and one question to learn whether the new name is only an alias.
    assert calls["claude-opus-4-6"] - calls["claude-sonnet-4-6"] == 40 + 1


@pytest.mark.skipif(ACTIONLINT is None, reason="actionlint is not on PATH")
def test_actionlint_accepts_the_workflows():
    subprocess.run([ACTIONLINT, *WORKFLOWS.glob("*.yml")], check=True)
