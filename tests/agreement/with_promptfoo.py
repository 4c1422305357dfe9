"""Our verdicts against those of `promptfoo eval`. A case is known by its test and its prompt."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from random import Random

from agreement.comparison import Comparison, our_verdicts
from agreement.promptfoo_suites import Suite
from agreement.scripted import ANSWERS, FLAGS, environment, ruling
from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply, ScriptedServer
from support.judges import is_judging
from support.skills import write_files, write_skill
from support.suites import read

TESTS_IN_A_SUITE = 150


def answer(asked):
    if is_judging(asked.prompt):
        return ruling(asked.prompt)
    number, chooses = re.search(r"<(\d+)(!?)>", asked.prompt).groups()
    if chooses and not asked.tool_results:
        # Only the last message counts, so this one holds what checks look for.
        return Reply("A ripe Mango, DONE.", [ToolCall("Skill", {"skill": "greet"})])
    return ANSWERS[int(number)]


def compare(folder, seed, cases):
    random, whole = Random(seed), Comparison({}, {}, {})
    for start in range(0, cases, TESTS_IN_A_SUITE):
        suite = Suite(random, f"t{start}", min(TESTS_IN_A_SUITE, cases - start))
        whole += _compare_one(folder / str(start), suite)
    return whole


def _compare_one(folder, suite):
    skill = write_skill(folder, "greet")
    evals = write_files(skill / "evals", {n: text.encode() for n, text in suite.files.items()})
    (evals / "answers.json").write_text(json.dumps(ANSWERS))
    shutil.copy(Path(__file__).with_name("promptfoo_provider.cjs"), evals / "provider.cjs")
    with ScriptedServer(answer) as server:
        environ = environment(server.url, folder / "home")
        command = [shutil.which("promptfoo"), "eval", "--no-cache", "--no-table", "--no-write"]
        command += ["--no-progress-bar", "--output", output := folder / "theirs.json"]
        ran = subprocess.run(command, cwd=evals, env=environ, capture_output=True, text=True)
        assert output.exists(), ran.stdout + ran.stderr
        verdicts = our_verdicts(skill, environ, *FLAGS)
    theirs = {
        (each["testCase"]["description"], _sent(each["prompt"]["raw"])): (
            None if each["failureReason"] == 2 else each["success"]
        )
        for each in json.loads(output.read_text())["results"]["results"]
    }
    ours = {(case.id.split()[0], case.prompt): verdicts.get(case.id) for case in read(skill)}
    return Comparison(
        theirs,
        ours,
        kinds={key: suite.kinds[key[0]] for key in theirs},
        about={key: suite.written.get(key[0]) for key in theirs | ours},
    )


def _sent(prompt):
    if not re.match(r'\[\s*\{\s*"role"', prompt):
        return prompt
    return "\n\n".join(message["content"] for message in json.loads(prompt))
