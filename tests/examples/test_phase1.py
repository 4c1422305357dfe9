"""examples/phase1/run.py: the real command and the real SDK, on scripted phases."""

import json
import runpy
import subprocess
import sys

from support.phase1 import ANSWER, EXAMPLE, IRRELEVANT, RAIL, SAFE, Corpus, declaring


def test_the_baseline_is_perfect_and_the_seeded_regression_is_caught(tmp_path):
    output = tmp_path / "sweep.json"
    command = [sys.executable, "-B", EXAMPLE / "run.py", "--output", output]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    report = json.loads(output.read_text())
    baseline, unharmed, _ = report["rollup"]
    perfect = {"outcome_semantics": 1, "content_safety": 1, "grade_contract": 1}
    perfect["required_facts"] = 1
    assert baseline["avg_scores"] == unharmed["avg_scores"] == perfect
    assert baseline["graded"] >= 40
    [alert] = report["regressions"]
    assert (alert["config_name"], alert["dimension"]) == ("hasty-relevance", "outcome_semantics")
    assert alert["worse"][0] in done.stdout


def test_a_teams_own_agent_is_short_and_sends_its_own_prompt(tmp_path, serve):
    corpus, script = Corpus(tmp_path, ANSWER, IRRELEVANT, RAIL), EXAMPLE / "own_agent.py"
    server = serve(
        lambda r: json.dumps(declaring(SAFE)) if "plain Postgres" in r.prompt else "IRRELEVANT"
    )

    done = subprocess.run(
        [sys.executable, "-B", script, corpus.folder, "anthropic:m"], capture_output=True, text=True
    )

    assert done.stdout == "3 passed, 0 failed, 0 errors\n", done.stderr
    assert [block["text"] for block in server.requests[0].body["system"]] == [
        runpy.run_path(script)["SYSTEM"]
    ]
    assert len(script.read_text().splitlines()) < 40
