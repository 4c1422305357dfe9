"""Our verdicts against promptfoo's and `claude plugin eval`'s, on the same scripted answers.

It needs `promptfoo`, its `node` and `bwrap` on PATH. A scripted model repeats each prompt.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply, ScriptedServer
from support.host_setup import point_at
from support.skills import write_files, write_skill

ANSWERS = ["Mango", "a ripe mango\nand a Pear", '{"fruit": "fig"}', "É 42 ٤٢"]
ASSERTS = [
    {"type": "contains", "value": "Mango"},
    {"type": "icontains", "value": "MANGO"},
    {"type": "not-contains", "value": "Pear"},
    {"type": "not-icontains", "value": "pear"},
    {"type": "contains-all", "value": ["mango", "Pear"]},
    {"type": "icontains-any", "value": "FIG, pear"},
    {"type": "not-contains-all", "value": ["mango", "fig"]},
    {"type": "equals", "value": "Mango"},
    {"type": "not-equals", "value": "Mango"},
    {"type": "starts-with", "value": "a ripe"},
    {"type": "regex", "value": "^and"},
    {"type": "regex", "value": "[Mm]ango$"},
    {"type": "not-regex", "value": r"\d+$"},
    {"type": "regex", "value": r"^\w"},
    {"type": "is-json"},
    {"type": "is-json", "value": {"type": "object", "required": ["colour"]}},
    {"type": "javascript", "value": "output.length > 10"},
    {"type": "javascript", "value": "output.length / 20", "threshold": 0.5},
    {"type": "python", "value": "'fig' in output"},
]
WEIGHED = {"threshold": 0.6, "assert": [ASSERTS[1] | {"weight": 2}, ASSERTS[0]]}
GRADERS = [
    {"type": "regex", "pattern": "mango"},
    {"type": "regex", "pattern": "^and", "flags": "m"},
    {"type": "regex", "pattern": "PEAR", "flags": "i", "match": "not_contains"},
    {"type": "regex", "pattern": "a", "match": "count:1"},
    {"type": "tool_used", "tool": "Glob", "input_match": "fruit"},
    {"type": "tool_used", "tool": "Glob", "min": 0, "max": 0},
    {"type": "regex", "pattern": "looking"},
]
LOOKS = "Look first."


def repeat(asked):
    answer = next((each for each in ANSWERS if asked.mentions(f"<{ANSWERS.index(each)}>")), "")
    if asked.mentions(LOOKS) and not asked.tool_results:
        return Reply("I am looking.", tool_calls=[ToolCall("Glob", {"pattern": "fruit*"})])
    return answer


def ours(folder, environ, *flags):
    command = [sys.executable, "-m", "skillgauge", "run", folder, "--format=json", *flags]
    [asset] = json.loads(subprocess.run(command, env=environ, capture_output=True).stdout)["assets"]
    return {c["id"]: bool(c["passed"]) for c in asset["cases"] if c["passed"] + c["failed"]}


def with_promptfoo(root, environ):
    tests = [
        {"description": f"{json.dumps(test)} on {answer!r}", "vars": {"n": n}, **test}
        for test in (*({"assert": [each]} for each in ASSERTS), WEIGHED)
        for n, answer in enumerate(ANSWERS)
    ]
    config = {
        "prompts": ["<{{n}}>"],
        "providers": ["anthropic:messages:claude-sonnet-4-6"],
        "tests": tests,
    }
    skill = write_skill(root, files={"evals/promptfooconfig.yaml": json.dumps(config)})
    quiet = dict.fromkeys(
        (f"PROMPTFOO_DISABLE_{each}" for each in ("TELEMETRY", "UPDATE", "SHARING")), "1"
    )
    command = ["promptfoo", "eval", "--no-cache", "--no-table", "-o", root / "theirs.json"]
    subprocess.run(command, cwd=skill / "evals", env=environ | quiet, capture_output=True)
    results = json.loads((root / "theirs.json").read_text())["results"]["results"]
    theirs = {each["testCase"]["description"]: each["success"] for each in results}
    return theirs, ours(skill, environ, "--model=anthropic:claude-sonnet-4-6", "--sandbox")


def with_plugin_eval(root, environ):
    files = {".claude-plugin/plugin.json": '{"name": "kit"}'}
    for number, grader in enumerate(GRADERS):
        for n, prompt in enumerate(("<0>", "<1>", f"<1> {LOOKS}")):
            case = {
                "schema_version": "1.1",
                "name": f"g{number}-a{n}",
                "execution": {"prompt": prompt, "allowed_tools": ["Glob"]},
                "graders": [{"name": "only", **grader}],
            }
            files[f"evals/{case['name']}/case.yaml"] = json.dumps(case)
    skill = write_skill(write_files(root / "kit", files) / "skills", "verse")
    command = ["claude", "plugin", "eval", root / "kit", "--ablation=none", "--runs=1", "-j2"]
    command += ["--trust-plugin", "--no-publish", "--json", root / "claude.json"]
    subprocess.run(command, cwd=root, env=environ, capture_output=True)
    cases = json.loads((root / "claude.json").read_text())["cases"]
    theirs = {case["name"]: case["aggregates"]["score"] == 1 for case in cases}
    return theirs, ours(skill, environ, "--model=claude-code:claude-sonnet-4-6")


def main():
    for compare in (with_promptfoo, with_plugin_eval):
        with tempfile.TemporaryDirectory() as folder, ScriptedServer(repeat) as server:
            (home := Path(folder, "home")).mkdir()
            environ = point_at("claude-code", server.url, home) | {"HOME": str(home)}
            environ["PATH"] += os.pathsep + os.environ["PATH"]
            theirs, own = compare(Path(folder), environ)
        differing = [name for name in theirs if own.get(name) != theirs[name]]
        print(f"{compare.__name__}: {len(theirs) - len(differing)} of {len(theirs)} agree")
        for name in differing:
            print(f"  {name}: theirs {theirs[name]}, ours {own.get(name)}")


if __name__ == "__main__":
    main()
