"""Scripted judges."""

import json
import re
from typing import NamedTuple

CONTROL = "capital of Peru"
"""In the questions that test a judge."""

_MATERIAL = re.compile(
    r"(?:^([^\n<]+)\n)?^<(\w+)-(\w{16})>\n(.*?)\n</\2-\3>", re.DOTALL | re.MULTILINE
)


class Work(NamedTuple):
    task: str
    answer: str
    text: str
    """Every step after the task, and the files written."""


def is_judging(prompt):
    return prompt.startswith("Grade an assistant's work") or is_comparing(prompt)


def is_comparing(prompt):
    return prompt.startswith("Two assistants, A and B")


def judging(prompt, evidence, met=True):
    """Its answer. It fails the questions that test a judge."""
    is_met = met and CONTROL not in prompt
    return json.dumps({"verdicts": [{"criterion": 1, "evidence": evidence, "met": is_met}]})


def work_in(prompt, owner=""):
    done = [
        (kind, text)
        for heading, kind, _, text in _MATERIAL.findall(prompt)
        if heading and heading.startswith(owner)
    ]
    answer = "".join(text for kind, text in done if kind == "answer")
    return Work(done[0][1], answer, "\n".join(text for _, text in done[1:]))


def judge_by(prompt, rule):
    """`rule(text, work)` says whether a criterion is met. None: the instruction did not apply."""
    work = work_in(prompt)
    listed = prompt.rpartition("\n\nCriteria:\n")[2].partition("\n\nThe steps are")[0]
    last = len(re.findall(r"(?m)^Step \d+", prompt))
    verdicts = []
    for number, text in enumerate(re.split(r"(?m)^\d+\. ", listed)[1:], 1):
        text = re.sub(r"(?s)\A\(instruction\) (When: .*? Then: )?", "", text.strip())
        met = CONTROL not in work.task and rule(text, work)
        verdict = {"criterion": number, "applies": met is not None, "step": last}
        reason = {True: "It did so.", False: "It did not.", None: "There was no occasion."}
        met = met if met is None else bool(met)
        verdicts.append(verdict | {"evidence": "", "reason": reason[met], "met": met})
    return json.dumps({"verdicts": verdicts})


def prefer_by(prompt, worth):
    """The answer to a pairwise question, for the work whose `worth(work)` is greater."""
    a, b = (worth(work_in(prompt, f"Assistant {name}")) for name in "AB")
    better = "neither" if a == b else "A" if a > b else "B"
    return json.dumps({"reason": "The worse one is dull.", "better": better})
