"""A scripted world in which a skill can be checked, explained and repaired.

The skill should answer "task N" with a summary and a verdict. The model that follows it writes a
verdict only when the instructions say `RULE`, or hold that very task as a worked example.
"""

import json
import re

from support.drafter import is_reading, reading
from support.skills import contains, write_skill

BODY = "## Output\nWrite a summary of the task."
RULE = "End with a verdict."
REASONING = "CANARY-REASONING"


def check(target, kind="contains", dimension="completeness", **more):
    return {"dimension": dimension, "type": kind, "target": target, **more}


WEAK = [check(word) for word in ("summary", "of", "task", "done", ":")]
STRONG = [*WEAK, check("verdict")]


def cases(number, start=0):
    return [
        {"id": f"secret-id-{n}", "prompt": f"task {n}.", "assertions": [contains("verdict: fine")]}
        for n in range(start, start + number)
    ]


def broken_skill(root, number=8, **more):
    return write_skill(root, "review", body=BODY, cases=cases(number), **more)


def follow(instructions, prompt):
    knows = RULE in instructions or f"Example: {prompt}" in instructions
    return f"Summary of {prompt} Done: yes." + " Verdict: fine." * knows


def material(prompt, name):
    return re.search(rf"<{name}-\w+>\n(.*?)\n</{name}-", prompt, re.DOTALL)[1]


def drafts(prompt, checks):
    """As many tasks as the drafter is asked for, each with these checks of its own."""
    wanted = re.search(r"# tasks\nWrite (\d+)", prompt)
    start = len(material(prompt, "existing_tasks").split("\n")) if "<existing_" in prompt else 0
    numbers = range(start, start + int(wanted[1])) if wanted else ()
    given = material(prompt, "given_tasks").split("\n") if "<given_" in prompt else ()
    summary = {"id": "summary", "quote": "Write a summary", "criterion": "It gives a summary."}
    return reading(
        [summary] * ("Write a summary" in prompt),
        [{"prompt": f"task {n}.", **checks} for n in numbers],
        ["review a film", "book a table"],
        given=[checks for _ in given],
    )


def verify(prompt, first=STRONG):
    if is_reading(prompt):
        return drafts(prompt, {"assertions": first})
    if prompt.startswith("Explain"):
        return json.dumps({"root_causes": ["Output asks for no verdict."], "remediation": [RULE]})
    return json.dumps({"assertions": STRONG if prompt.startswith("Strengthen") else first})


def revision(body, description="Use for review tasks."):
    return (
        f"{REASONING}\n<description>{description}</description>\n"
        f"<instructions>\n{body}\n</instructions>\n{REASONING}"
    )


def repair(prompt):
    """Mends the cause, once the diagnostics name it."""
    named = "verdict" in material(prompt, "diagnostics")
    return revision(material(prompt, "instructions") + f"\n{RULE}" * named)


def memorise(prompt):
    """Mends only the tasks that it is shown."""
    tasks = re.findall(r"TASK:\n(.*)", prompt)
    return revision(material(prompt, "instructions") + "".join(f"\nExample: {t}" for t in tasks))
