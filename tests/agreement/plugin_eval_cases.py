"""Seeded cases for `claude plugin eval`: what a scripted model does, and graders of that."""

import json
from typing import NamedTuple

from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply

JIRA = "mcp__plugin_desk_jira__"
TEXTS = [
    "Mango",
    "a ripe mango\nand a Pear\n",
    "  DONE\r\nmango mango",
    "请调用API接口",
    "É 42 ٤٢ e\u0301",
    "ok 😀",
    '{"fruit": "fig"}',
    "I will look for a ROLLBACK plan",
]
PATTERNS = [
    *("mango", "^and", "Pear$", "^Mango$", "DONE$", "a", "a*", r"\bAPI\b", r"^\w", r"\d+", "é"),
    *("^ok .$", "^ok ..$", "mango.and", r"(?<x>mango) \k<x>", "[^]{12}", "ROLLBACK|fig", r"\s$"),
    *(r"(?<=ripe )m", r"^\S+", '"fruit"', r"\r\n"),
]
FLAGS = ["", "", "", "i", "m", "s", "u", "im", "gi", "y", "d", "v"]
PATHS = [
    *("a.md", "B.txt", "docs/x.md", "docs/deep/x.md", ".hidden/y.md", "a[1].txt", "é.md"),
    *("old.txt", "report.pdf", "node_modules/m.js"),
]
GLOBS = [
    *("*.md", "**/*.md", "docs/*", "docs/**", "**x.md", "docs/**/x.md", "?.md", "docs?x.md"),
    *("{a,B}.*", "[aB].*", "*.txt", "*/y.md", "**", "**/*.js", "docs", "A.MD", "*"),
]
LISTED = ["^$", r"\.md$", r"old\.txt", r"^[^a-z]", r"\n", "^docs/", r"txt\n.*md", "node_modules"]
SCAFFOLD = r"""echo Mango > old.txt; mkdir -p docs; ln -s old.txt link.txt
printf '\xef\xbb\xbfMango' > bom.txt; printf 'PK\0\377mango' > deck.docx; : > empty.txt
cp "$(dirname "$0")/data/given.txt" .
"""
SCAFFOLDED = ["old.txt", "link.txt", "bom.txt", "deck.docx", "empty.txt", "docs", "given.txt"]
SETTINGS = {"append_system_prompt": "Be brief.", "max_turns": 20, "timeout_seconds": 600}

MOCKS = {
    "jira/get.md": "\n  Issue {{input.id}} {{ input.labels.0 }} {{input.more}} {{input}}\n\n",
    "jira/down.md": "---\nerror: true\n---\nNo {{input.id}}",
    "jira/file.md": "{{file:issues/{input.id}.json}}",
    "jira/issues/A.json": '{"title": "{{input.id}}"}\n',
    "jira/quiet.md": "",
    "jira/_tools.json": json.dumps({"tools": [{"name": "get", "description": "Gets an issue."}]}),
    "wiki/get.md": "---\ntype: fixed\n---\nPage é",
}
RULES = [
    *("id: string", "id: number", "id: A", "id: [B, 7]", "id: /^a$/i", "id: /^\\d+$/", "id: 7.0"),
    *("labels: array", "labels.0: bug", "more: object", "more.on: true", "more.on: boolean"),
    *("id: /^A.$/s", "id: /A$/", "labels.0: /^[a-c]u.+/", "labels.0: [yes]", "id: '7'"),
]
INPUTS = [
    *({"id": "A"}, {"id": 7}, {"id": "A\n"}, {"id": "7", "labels": ["yes"]}, {}),
    {"id": "B", "labels": ["bug"], "more": {"on": True}},
    {"id": "A", "labels": ["bug"], "more": {"on": "true"}},
]
CALLED = [
    *('"id":"A"', '"verdict":"ok"}$', '"isError":true,"verdict":"tool_error"', "^.no mocked"),
    *('"output":"  Issue [AB7] ', r' bug \{\\"on\\":true\} \{\{input\}\}"', '"output":"No 7'),
    *(r'title\\": \\"\{\{input.id\}\}\\"\}\\n"', "Page é", "Nearest", "completed with no output"),
    *(r'^\{"tool":"mcp__plugin_desk_jira__\w+","input":', r"\}\n\{", "verdict", "^$"),
]


class Scripted(NamedTuple):
    name: str
    steps: list[Reply]
    files: dict[str, str]
    """Its folder."""
    kinds: list[str]


def ordinary_case(rng, name):
    context, kinds, files = {}, [], {}
    calls = [_write(rng) for _ in range(rng.choice([0, 1, 2, 3]))]
    if rng.random() < 0.4:
        context["scaffold_script"] = "scaffold.sh"
        files |= {"scaffold.sh": SCAFFOLD, "data/given.txt": "fig"}
        kinds.append("scaffold_script")
        calls += [ToolCall("Write", {"file_path": "old.txt", "content": "Pear"})] * rng.randint(
            0, 1
        )
    if rng.random() < 0.1:
        context["add_dirs"] = ["notes"]
        files["notes/told.md"] = "Mango"
        kinds.append("add_dirs")
    calls += [ToolCall("Glob", {"pattern": rng.choice(GLOBS)}) for _ in range(rng.randint(0, 2))]
    rng.shuffle(calls)
    # Claude Code writes over no file that it has not read.
    calls.insert(0, ToolCall("Read", {"file_path": "old.txt"}))
    written = [call.input["file_path"] for call in calls if call.name == "Write"]
    nearby = [*written, *written, *(SCAFFOLDED if "scaffold.sh" in files else ["missing.txt"])]
    graders = [_grader(rng, nearby) for _ in range(rng.choice([1, 1, 1, 2]))]
    if (chance := rng.random()) < 0.12:
        skill = {"type": "tool_used", "tool": "Skill"}
        skill |= rng.choice([{}, {"input_match": r'"skill"\s*:\s*"(?:[\w-]+:)?verse"'}])
        is_negative = chance < 0.04
        graders = (
            [skill | {"min": 0, "max": 0, "arm": "both"}] if is_negative else [skill, *graders]
        )
    if rng.random() < 0.7:
        calls.insert(0, ToolCall("Skill", {"skill": "verse"}))
    return _case(rng, name, calls, graders, context, files, kinds)


def mocked_case(rng, name):
    files, kinds = {}, ["mocks"]
    tools = [f"{JIRA}{tool}" for tool in ("get", "get", "down", "file", "quiet")]
    tools.append("mcp__wiki__get")
    if (chance := rng.random()) < 0.5:
        rule = f"---\nexpect:\n  {rng.choice(RULES)}\n---\n" if chance < 0.4 else ""
        files["mocks/jira/get.md"] = f"{rule}Nearest"
        kinds.append("mocks: expect" if rule else "mocks: the case's own")
        tools += [f"{JIRA}get"] * 8
    calls = [ToolCall(rng.choice(tools), rng.choice(INPUTS)) for _ in range(rng.randint(0, 3))]
    before, after = ({"tool": tool, "input_match": '"id":"?[A7]'} for tool in rng.sample(tools, 2))
    grader = rng.choice(
        [
            *[_regex(rng, CALLED) | {"target": "mock_calls", "flags": ""}] * 4,
            {"type": "tool_used", **before},
            {"type": "tool_order", "before": before, "after": after["tool"]},
            _judged(rng) | {"focus": "mock_calls"},
        ]
    )
    if "mocks: expect" in kinds:  # So that the guard alone decides.
        grader = {"type": "regex", "pattern": "never", "match": "not_contains"}
    return _case(rng, name, calls, [grader], {}, files, kinds)


def _write(rng):
    return ToolCall("Write", {"file_path": rng.choice(PATHS), "content": rng.choice(TEXTS)})


def _regex(rng, patterns):
    grader = {"type": "regex", "pattern": rng.choice(patterns), "flags": rng.choice(FLAGS)}
    match = rng.choice([None, "contains", "not_contains", f"count:{rng.randint(0, 2)}"])
    return grader | ({"match": match} if match else {})


def _judged(rng):
    return {"type": "llm", "criteria": f"The judge rules {rng.choice(['PASS', 'FAIL'])}."}


def _call(rng):
    call = {"tool": rng.choice(["Read", "Write", "Write", "Glob"])}
    inputs = [r"\.md", r'"file_path":"[a-z]', "é|😀", r"\\n", "MANGO", r'^\{"pattern":"\*', "ango"]
    return call | ({"input_match": rng.choice(inputs)} if rng.random() < 0.6 else {})


def _grader(rng, paths):
    file = {"source": "file", "path": rng.choice(paths)}
    bounds = rng.choice(
        [{}, {}, {"min": 0, "max": 0}, {"min": 2}, {"max": 1}, {"min": 0, "max": 1}]
    )
    steps = [call if len(call := _call(rng)) > 1 else call["tool"] for _ in range(2)]
    focus = rng.choice(["last_message", "trace", "files", file, file, file])
    choices = [
        (20, _regex(rng, PATTERNS)),
        (14, _regex(rng, PATTERNS) | {"target": file}),
        (8, _regex(rng, LISTED) | {"target": "files"}),
        (2, _regex(rng, ['"name":"Write"']) | {"target": "trace"}),
        (14, {"type": "tool_used", **_call(rng), **bounds}),
        (10, {"type": "tool_order", "before": steps[0], "after": steps[1]}),
        (
            18,
            {
                "type": "file_exists",
                "path": rng.choice(GLOBS + paths),
                "exists": rng.random() < 0.6,
            },
        ),
        (8, _judged(rng) | {"focus": focus}),
        (2, _judged(rng) | {"type": "baseline", "baseline_file": "gold.jsonl"}),
    ]
    weights, graders = zip(*choices, strict=True)
    extra = rng.choice([{}, {}, {}, {"weight": 0.5}, {"weight": 3}, {"arm": "with-only"}])
    return rng.choices(graders, weights)[0] | extra


def _case(rng, name, calls, graders, context, files, kinds):
    half = rng.randint(0, len(calls))
    remark = rng.choice(["", rng.choice(TEXTS)])
    steps = [Reply(remark, tool_calls=each) for each in (calls[:half], calls[half:]) if each]
    steps.append(Reply(rng.choice(TEXTS)))
    config = {"schema_version": "1.1", "name": name, "context": context, "graders": []}
    settings = {"allowed_tools": ["Read", "Glob", "Skill", "Write"], "env": {"EVAL_MODE": "a"}}
    for key, value in SETTINGS.items():
        if rng.random() < 0.1:
            settings[key] = value
            kinds.append(key)
    if rng.random() < 0.5:
        config["execution"] = {"prompt": f"Do <{name}>.", **settings}
    else:
        files["prompt.md"] = _markdown(settings, f"Do <{name}>.")
        files["graders/README.md"] = "Notes on the graders."
    for number, grader in enumerate(graders):
        kinds += _kinds(grader)
        if grader["type"] == "baseline":
            said = {"role": "assistant", "content": [{"type": "text", "text": "The gold answer."}]}
            files["gold.jsonl"] = json.dumps({"type": "assistant", "message": said})
        key = "pattern" if grader["type"] == "regex" else "criteria"
        if rng.random() < 0.5:
            config["graders"].append({"name": f"g{number}", **grader})
        else:
            body = grader.pop(key, "") if rng.random() < 0.5 else ""
            files[f"graders/g{number}.md"] = _markdown(grader, body)
    files["case.yaml"] = json.dumps(config, ensure_ascii=False)
    return Scripted(name, steps, files, kinds)


def _kinds(grader):
    kind = grader["type"]
    source = grader.get("target") or grader.get("focus") or "last_message"
    if kind in ("regex", "llm"):
        return [f"{kind} on {source if isinstance(source, str) else 'a file'}"]
    return ["tool_used of Skill" if grader.get("tool") == "Skill" else kind]


def _markdown(keys, body):
    lines = "".join(
        f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items()
    )
    return f"---\n{lines}---\n\n{body}\n"
