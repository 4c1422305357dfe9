"""Our verdicts on `claude-code:` against those of `claude plugin eval`, on the same script."""

import json
import re
import subprocess
from random import Random

from attrs import evolve

from agreement.comparison import Comparison, our_verdicts
from agreement.plugin_eval_cases import MOCKS, mocked_case, ordinary_case
from skillgauge.testing import ScriptedServer
from support.host_setup import point_at
from support.judges import is_comparing, is_judging, judge_by, prefer_by
from support.skills import write_files, write_skill

MODEL = "claude-sonnet-4-6"
FLAGS = (f"--model=claude-code:{MODEL}", f"--judge=anthropic:{MODEL}", "--sandbox")
FLAGS += ("--mode=offered", "--max-calls=9999", "--jobs=2")
_SERVERS = {"mcpServers": {"jira": {"command": "false"}, "unmocked": {"command": "false"}}}


def compare(folder, seed, cases):
    """A fifth of the cases have mocks. The others lie in a folder that the manifest names."""
    random, with_mocks = Random(seed), cases // 5
    ordinary = [ordinary_case(random, f"c{n}") for n in range(cases - with_mocks)]
    mocked = [mocked_case(random, f"m{n}") for n in range(with_mocks)]
    kit = {".claude-plugin/plugin.json": '{"name": "kit", "experimental": {"evals": "qa/cases"}}'}
    desk = {".claude-plugin/plugin.json": '{"name": "desk"}', ".mcp.json": json.dumps(_SERVERS)}
    desk |= {f"evals/mocks/{name}": text for name, text in MOCKS.items()}
    return _compare_one(folder / "kit", kit, "qa/cases", ordinary) + _compare_one(
        folder / "desk", desk, "evals/group", mocked
    )


def _compare_one(plugin, files, place, cases):
    own = {f"{place}/{c.name}/{name}": text for c in cases for name, text in c.files.items()}
    skill = write_skill(write_files(plugin, files | own) / "skills", "verse")
    steps = {case.name: case.steps for case in cases}
    with ScriptedServer(lambda asked: _answer(asked, steps)) as server:
        environ = point_at("claude-code", server.url, plugin.with_name(f"{plugin.name}-home"))
        output = plugin.with_suffix(".json")
        command = ["claude", "plugin", "eval", plugin, "--ablation=none", "--runs=1", "-j2"]
        command += [f"--model={MODEL}", "--trust-plugin", "--no-publish", "--scaffold"]
        command += ["--json", output, "--allow-tools", "Write"]
        ran = subprocess.run(command, cwd=plugin, env=environ, capture_output=True, text=True)
        ours = our_verdicts(skill, environ, *FLAGS)
    runs = {
        case["name"]: case["arms"]["with"][0] for case in json.loads(output.read_text())["cases"]
    }
    assert runs.keys() == steps.keys(), ran.stderr
    return Comparison(
        {name: None if run["error"] else run["passed"] for name, run in runs.items()},
        ours,
        kinds={case.name: case.kinds for case in cases},
        about={
            name: run.get("aborted") or [each["explanation"] for each in run["graders"]]
            for name, run in runs.items()
        },
    )


def _answer(asked, steps):
    """Each judge rules as its criterion says."""
    is_met = "The judge rules PASS" in asked.prompt
    if is_comparing(asked.prompt):
        return prefer_by(asked.prompt, lambda work: ("The gold answer" in work.text) != is_met)
    if is_judging(asked.prompt):
        return judge_by(asked.prompt, lambda text, _: "rules PASS" in text)
    if not asked.tools:
        return "PASS" if is_met else "FAIL"
    own = steps[re.search(r"Do <(\w+)>", asked.prompt)[1]]
    step = own[sum(message["role"] == "assistant" for message in asked.body["messages"])]
    named = {"skill": "kit:verse" if asked.mentions("kit:verse") else "verse"}
    calls = [
        evolve(call, input=named) if call.name == "Skill" else call for call in step.tool_calls
    ]
    return evolve(step, tool_calls=calls)
