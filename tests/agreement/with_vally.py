"""Our verdicts against Vally's, on seeded suites over its graders and their options."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from random import Random

import yaml

from agreement.comparison import Comparison, our_verdicts
from agreement.scripted import ANSWERS, FLAGS, PATTERNS, WORDS, criterion, environment, ruling
from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply, ScriptedServer
from support.judges import is_judging
from support.skills import write_files, write_skill

STIMULI_IN_A_SUITE = 20
SHARE_OF_OTHERS = 0.05


def step(tool, say="", **args):
    return {"say": say, "tool": tool, "args": args}


SKILL = step("skill", skill="greet")
WORK = [
    [],
    [SKILL],
    [SKILL, step("view", "I will look for a Mango.", path="given.txt")],
    [step("create", path="docs/deep/x.md", file_text="a ripe mango\r\nDONE\r\n")],
    [step("create", path="a.md", file_text=""), step("bash", "Now DONE.", command="echo hello")],
    [SKILL, step("bash", command="rm given.txt"), step("create", path=".env.md", file_text="Pear")],
    [step("bash", command=r"printf 'fig\0\377' > a.md; ln -s given.txt link.md; mkdir empty.md")],
    [
        step("view", path="given.txt"),
        step("bash", command="echo API > given.txt; mkdir -p src/b"),
        step("bash", command="echo Mango > src/b/c.ts; echo hello"),
    ],
]
BEHAVIOURS = [[*work, {"say": answer}] for work in WORK for answer in ANSWERS]
OUR_TOOLS = {"skill": "Skill", "view": "Read", "create": "Write", "bash": "Bash"}
OUR_ARGUMENTS = {"path": "file_path", "file_text": "content"}
GLOBS = [
    *("*.md", "**/*.md", "given.txt", "./a.md", "docs/**", "{src,lib}/**/*.{js,ts}", "**/*"),
    *("docs/*.md", "[ab].m?", "*.txt", "link.md", "empty.md", "missing.txt", "**/deep/**/x.md"),
]
CALLS = [
    *("bash", "^view$", "(?i)CREATE|edit", {"name": "bash", "command": r"^echo\b"}),
    *({"name": "view|create", "path": r"\.md$"}, {"name": "create", "args": {"file_text": "Pear"}}),
    *({"name": ".", "pattern": '"path":"given'}, {"name": "bash", "command": "(?i)RM "}),
]
COMMANDS = [
    {"command": "test -f a.md"},
    {"command": "cat given.txt", "stdout_contains": ["fig", "g"], "stdout_not_matches": "(?i)api"},
    {"command": "cat", "args": ["docs/deep/x.md"], "stdout_matches": ["mango\n", "DONE$"]},
    {"command": "ls a.md", "expected_exit_code": 2, "stderr_contains": "a.md"},
    {"command": "echo $FRUIT", "env": {"FRUIT": "fig"}, "stdout_matches": "(?m)^fig$"},
    {"command": "ls | wc -l", "stdout_matches": "[12]"},
    {"command": "echo 1 >> count; wc -l < count", "stdout_contains": "1"},
    {"command": "test -f c.ts || test -f x.md", "sub_path": "docs", "timeout": "2m"},
]
RESULT = '{"name": "a", "kind": "code", "passed": %s, "score": %s, "evidence": ""}'
PROGRAMS = [
    {"program": "test", "args": ["-s", "given.txt"]},
    {"program": 'grep -qs fig "$EVALUATE_WORKSPACE/given.txt"', "shell": True},
    {"program": 'test "$A" = b', "shell": True, "env": {"A": "b"}, "timeout": "90s"},
    {"program": "echo", "args": [RESULT % ("true", 0.6)]},
    {"program": "echo", "args": [RESULT % ("false", 0.9)]},
]
OTHERS = [
    *((kind, {"max": 3}) for kind in ("token-budget", "turn-count", "step-count", "max-repeat")),
    ("wall-time", {"max": "5m"}),
    ("diff-contains", {"value": "mango"}),
    ("diff-not-contains", {"pattern": "Pear"}),
    ("assistant-contains-tool-output", {"tools": ["view"], "pattern": r"(\w+)"}),
    ("loop-outcome", {"max_acceptable_retries": 1}),
    ("system-event", {"disallowed": ["compaction"]}),
    ("custom-metrics", {"assertions": [{"metric": "a", "min": 1}]}),
    ("tool-calls", {"parallel": ["bash", "view"]}),
    ("tool-calls", {"required": [{"name": "bash", "at_step": 0}]}),
    ("file-exists", {"path": "*.@(md|txt)"}),
]
"""What we do not grade."""
TYPES = """
output-contains output-not-contains output-matches output-not-matches transcript-contains
transcript-not-contains transcript-matches transcript-not-matches file-exists file-not-exists
file-contains file-not-contains file-matches file-not-matches tool-calls tool-calls tool-call-count
completed exit-success error-count skill-invocation run-command program diff-empty prompt
panel
"""
SURROUNDINGS = {
    "commands": {"agent_environment": {"commands": ["echo Pear > set-up.txt"]}},
    "env": {"environment": {"env": {"COLOUR": "red"}, "commands": ["echo $COLOUR > set-up.txt"]}},
    "files: a folder": {"agent_environment": {"files": [{"src": "data", "dest": "docs"}]}},
    "a named environment": {"agent_environment": "orchard"},
    "grading_environment": {
        "grading_environment": {"files": [{"src": "answer.txt", "dest": "expected.txt"}]}
    },
    "constraints": {"constraints": {"max_turns": 30, "max_duration": "5m"}},
}
PROBES = [
    ("run-command", {"command": "echo $COLOUR", "stdout_contains": "red"}),
    ("run-command", {"command": "ls . docs; true", "stdout_matches": "expected|note|b.md|set-up"}),
    ("file-contains", {"path": "**/*", "value": "Pear"}),
    ("file-matches", {"path": "set-up.txt", "pattern": "red|Pear"}),
    ("file-exists", {"path": "{expected.txt,note.md,b.md}"}),
]
"""Graders that can see what the surroundings change."""
PROJECT = "environments: {orchard: {files: [{src: data/note.md, dest: b.md}]}}"


def answer(asked):
    if is_judging(asked.prompt):
        return ruling(asked.prompt)
    steps, done = [], 0
    for message in asked.body["messages"]:
        if message["role"] == "assistant":
            done += 1
        elif found := re.search(r"<(\d+)>", json.dumps(message)):
            steps, done = BEHAVIOURS[int(found[1])], 0
    if "tool" not in (now := steps[done]):
        return now["say"]
    arguments = {OUR_ARGUMENTS.get(key, key): value for key, value in now["args"].items()}
    return Reply(now["say"], [ToolCall(OUR_TOOLS[now["tool"]], arguments)])


def config_of(kind, random):
    pick = random.choice
    if found := re.fullmatch(r"(output|transcript|file)(?:-not)?-(\w+)", kind):
        config = {"path": pick(GLOBS)} if found[1] == "file" else {}
        if found[2] == "matches":
            config["pattern"] = pick(["", "", "(?i)", "(?ms)"]) + pick([*PATTERNS, "FIG", "^$"])
        elif found[2] == "contains":
            key = "value" if found[1] == "file" else "substring"
            config[key] = pick([*WORDS, "${FRUIT}", "${OTHER=ripe}"])
            config |= pick([{}, {"case_sensitive": True}]) if found[1] != "file" else {}
        return config | pick([{}, {}, {}, {"negate": True}, {"negate": False}])
    match kind:
        case "tool-calls":
            more = pick([{"min_count": 2}, {"final": True}, {"result": "hello"}])
            lists = {
                "required": [pick([*CALLS, {"name": "bash", **more}, {"name": "bash", **more}])],
                "disallowed": [pick(CALLS)],
                "sequence": random.sample(CALLS, 2),
            }
            return dict(random.sample(sorted(lists.items()), pick([1, 1, 2])))
        case "tool-call-count":
            return {"max": pick([0, 1, 2])} | pick([{}, {"tools": ["bash", "^view"]}])
        case "error-count":
            return {"max": 0}
        case "skill-invocation":
            return {pick(["required", "disallowed"]): ["greet"]}
        case "run-command" | "program":
            return pick(COMMANDS if kind == "run-command" else PROGRAMS)
        case "prompt":
            scale = pick([{}, {"scoring": "binary"}, {"scoring": "scale_1_10"}])
            return scale | pick([{}, {"threshold": 0.75}, {"prompt": criterion(random)}])
        case "panel":
            more = [{}, {"weight": 3}, {"required": False}, {"required": False, "weight": 2}]
            criteria = [{"name": n, "description": criterion(random)} | pick(more) for n in "ab"]
            how = pick(["mean", "median", "min", "unanimous"])
            own = pick(
                [{}, {"criteria": criteria}, {"criteria": criteria, "overall_threshold": 0.3}]
            )
            return {"models": ["one", "two"], "aggregation": how} | own
    return {}


def stimulus_of(name, random):
    """A stimulus, and the kinds of thing that it exercises."""
    kinds = random.choices(TYPES.split(), k=random.choice([1, 1, 2, 2, 3, 4]))
    kinds = (
        list(dict.fromkeys(kinds)) if {"skill-invocation", "prompt", "panel"} & {*kinds} else kinds
    )
    graders = [{"type": kind, "config": config_of(kind, random)} for kind in kinds]
    prompt = f"<{random.randrange(len(BEHAVIOURS))}> Work on ${{FRUIT}}."
    stimulus = {"name": name, "prompt": prompt, "graders": graders}
    if random.random() < 0.15:
        del stimulus["prompt"]
        stimulus["turns"] = [prompt, f"<{random.randrange(len(ANSWERS))}> Go on."]
        kinds.append("turns")
    for grader in graders:
        if re.match("output|transcript|tool|completed", grader["type"]) and random.random() < 0.3:
            key, value = random.choice([("turn", 0), ("scope", "parent")])
            grader[key] = random.randrange(2) if key == "turn" and "turns" in stimulus else value
            kinds.append(key)
    if {"prompt", "panel"} & {*kinds} or random.random() < 0.2:
        stimulus["rubric"] = sorted({criterion(random) for _ in range(3)})
        kinds.append("rubric")
    if random.random() < 0.4:
        kinds.append(way := random.choice([*SURROUNDINGS]))
        stimulus |= SURROUNDINGS[way]
        if random.random() < 0.6:
            kind, config = random.choice(PROBES)
            graders[:] = [{"type": kind, "config": config}]
            kinds[:] = [kind, way]
    if random.random() < SHARE_OF_OTHERS:
        kind, config = random.choice(OTHERS)
        graders.append({"type": kind, "config": config})
        kinds.append(f"not graded: {kind}")
    elif random.random() < 0.005:
        stimulus["attachments"] = ["data/note.md"]
        kinds.append("not graded: attachments")
    return stimulus, kinds


def scoring_of(stimuli, random):
    scoring = random.choice([{}, {"threshold": random.choice([0.3, 0.5, 0.6, 0.75, 0.8, 1])}])
    if scoring and random.random() < 0.5:
        used = sorted({grader["type"] for each in stimuli for grader in each["graders"]})
        shares = {kind: random.randint(1, 4) for kind in random.sample(used, len(used) * 3 // 4)}
        scoring["weights"] = {kind: n / sum(shares.values()) for kind, n in shares.items()}
    return scoring


def compare(folder, seed, cases):
    random, kinds, about = Random(seed), {}, {}
    skill = write_skill(folder, "greet")
    files = {"data/given.txt": "fig\n", "data/note.md": "A Pear.", "answer.txt": "fig"}
    files[".vally.yaml"] = PROJECT
    for start in range(0, cases, STIMULI_IN_A_SUITE):
        names = (f"s{number}" for number in range(start, min(cases, start + STIMULI_IN_A_SUITE)))
        made = [stimulus_of(name, random) for name in names]
        scoring = scoring_of(stimuli := [stimulus for stimulus, _ in made], random)
        kinds |= {s["name"]: [*own, *(f"scoring: {key}" for key in scoring)] for s, own in made}
        about |= {s["name"]: json.dumps([s, scoring], ensure_ascii=False) for s in stimuli}
        suite = {
            "name": f"from-{start}",
            "agent_environment": {"files": [{"src": "data/given.txt", "dest": "given.txt"}]},
            "stimuli": stimuli,
            **({"scoring": scoring} if scoring else {}),
        }
        files[f"from-{start}.eval.yaml"] = yaml.safe_dump(json.loads(json.dumps(suite)), width=999)
        files[f"from-{start}.eval.params.yaml"] = "params: {FRUIT: Mango}"
    evals = write_files(skill / "evals", files)
    (behaviours := folder / "behaviours.json").write_text(json.dumps(BEHAVIOURS))
    # npm links each package's programs into the `.bin` beside it.
    index = Path(shutil.which("vally-docker-runner")).parents[1] / "@microsoft/vally/dist/index.js"
    command = ["node", Path(__file__).with_name("vally_driver.mjs"), index, behaviours]
    with ScriptedServer(answer) as server:
        environ = environment(server.url, folder / "home")
        command += evals.glob("*.eval.yaml")
        ran = subprocess.run(command, cwd=evals, env=environ, capture_output=True, text=True)
        assert not ran.returncode, ran.stderr
        return Comparison(
            json.loads(ran.stdout), our_verdicts(skill, environ, *FLAGS), kinds, about
        )
