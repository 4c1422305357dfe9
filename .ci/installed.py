"""Use an installed skillgauge as a user would. Run it with that installation's Python.

The arguments name the checks: `audit`, `upgrade`, and `plugin` if examples/plugin is installed.
"""

import csv
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import skillgauge
from skillgauge.testing import ScriptedServer

TESTS = Path(__file__).parents[1] / "tests"
ANSWERS = {
    "brief": "Hello there.",
    "silent": "No.",
    "wordy": "Hello, and a very good day to you.",
    "eager": "Sure! Hello.",
}
"""By model."""


def command(*arguments, exit_code):
    program = Path(sys.executable).with_name("skillgauge")
    done = subprocess.run([program, *arguments], stdout=subprocess.PIPE, text=True)
    assert done.returncode == exit_code, f"{arguments} exited {done.returncode}:\n{done.stdout}"
    return done.stdout


def write_skill(name, **checks):
    Path(name, "evals").mkdir(parents=True, exist_ok=True)
    Path(name, "SKILL.md").write_text(f"---\nname: {name}\ndescription: Greets.\n---\nGreet.\n")
    cases = [{"id": f"case-{n}", "prompt": f"Greet guest {n}.", **checks} for n in range(4)]
    Path(name, "evals", "cases.yaml").write_text(json.dumps({"cases": cases}))


def audit(skill, model, *flags, exit_code):
    targets = ("--baseline=anthropic:brief", f"--model=anthropic:{model}")
    return command("audit", skill, *targets, "--yes", *flags, exit_code=exit_code)


def check_audit():
    plugins = json.loads(command("plugins", "--format=json", exit_code=0))["plugins"]
    assert not [plugin for plugin in plugins if plugin["error"]], plugins
    write_skill("greet", assertions=[{"type": "contains", "target": "hello"}])
    for model, verdict, exit_code in (("wordy", "stable", 0), ("silent", "degraded", 1)):
        sys.stdout.write(audit("greet", model, "--output=audit.json", exit_code=exit_code))
        assert json.loads(Path("audit.json").read_text())["assets"][0]["verdict"] == verdict


def check_plugin():
    write_skill("house", assertions=[{"type": "max_words", "target": 3}], no_filler=True)
    # Only the assertion type can fail `wordy`, and only the grader can fail `eager`.
    for model, verdict in (("silent", "stable"), ("wordy", "degraded"), ("eager", "degraded")):
        table = audit("house", model, "--format=csv", exit_code=int(verdict == "degraded"))
        sys.stdout.write(table)
        assert [row["verdict"] for row in csv.DictReader(table.splitlines())] == [verdict]
    assert "case-3,3" in command("long-prompts", "house", "--limit=2", "--format=csv", exit_code=1)

    Path("skillgauge.toml").write_text('[plugins.house-style]\nfiller = ["hello"]\n')
    assert "filler" in command("run", "house", "--model=anthropic:brief", exit_code=1)
    Path("skillgauge.toml").unlink()

    # Its own study, in its own host.
    os.environ["PATH"] += f"{os.pathsep}{Path(sys.executable).parent}"
    os.environ["HOUSE_AGENT_URL"] = os.environ["ANTHROPIC_BASE_URL"]
    write_skill("greet", assertions=[{"type": "contains", "target": "hello"}])
    study = ("house", "shouting", "greet", "--model=house-agent:touchy", "--yes", "--format=json")
    assert json.loads(command(*study, exit_code=1))["assets"][0]["verdict"] == "degraded"


def check_upgrade():
    """Opens a store of each earlier format, and then runs the main job on it."""
    sys.path.append(str(TESTS))
    from support import planner

    for stored in sorted((TESTS / "reliability/formats").iterdir())[:-1]:
        home = Path(f"format-{stored.name}").absolute()
        shutil.copytree(stored / "skills", home / ".claude/skills")
        shutil.copytree(stored / "snapshots", home / "store/snapshots")
        with closing(sqlite3.connect(home / "store/skillgauge.db")) as database:
            database.executescript((stored / "store.sql").read_text("utf-8"))
        os.environ.update(HOME=str(home), SKILLGAUGE_HOME=str(home / "store"))
        assert "Broken: greet" in command("regress", home / ".claude/skills/greet", exit_code=1)

        check = ("check", planner.write_plan(home / "skills"), "--yes", "--no-sandbox")
        with ScriptedServer(planner.script) as server:
            os.environ["ANTHROPIC_BASE_URL"] = server.url
            command(*check, f"--model=anthropic:{planner.OLD}", exit_code=0)
            report = command(*check, f"--model=anthropic:{planner.NEW}", exit_code=1)
        sys.stdout.write(report)
        assert 'Broken: plan: SKILL.md:6 "Wait for the user' in report


def answer(request):
    if request.model == "touchy":
        return "No." if request.prompt.isupper() else "Hello."
    return ANSWERS[request.model]


if __name__ == "__main__":
    assert Path(skillgauge.__file__).is_relative_to(sys.prefix), "this is not an installed copy"
    with ScriptedServer(answer) as server:
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY="dummy-key")
        for name in sys.argv[1:]:
            {"audit": check_audit, "plugin": check_plugin, "upgrade": check_upgrade}[name]()
