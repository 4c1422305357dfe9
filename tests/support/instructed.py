"""A skill with instructions, and scripted models that follow them or do not."""

from collections import Counter

import yaml

from skillgauge import ReplayOptions
from skillgauge.kernel import Text, Trace, UnknownModelError, Usage
from support.judges import CONTROL, is_judging, judge_by
from support.scripted import Scripted
from support.skills import write_files, write_skill

RULES = {
    "greet": "Greet the user by name",
    "wait": "Wait for the user to review the spec",
    "sign": "Sign each letter",
}
"""Each stands on its own line of SKILL.md, from line 5."""
APPLY = {"greet": range(5), "wait": [1], "sign": [2, 3]}
"""The tasks to which each applies."""


def write_instructed(root, name="greet", rules=RULES, *, tasks=5, **checks):
    """A skill whose cases are tasks, unless `checks` gives them some of their own."""
    cases = [{"id": f"task-{n}", "prompt": f"task {n}", **checks} for n in range(tasks)]
    cases += [{"id": f"miss-{n}", "prompt": f"miss {n}", "should_trigger": False} for n in range(2)]
    folder = write_skill(root, name, body="\n".join(rules.values()), cases=cases)
    write_instructions(folder, [{"id": id, "quote": quote} for id, quote in rules.items()])
    return folder


def write_instructions(folder, entries):
    write_files(folder, {"evals/instructions.yaml": yaml.safe_dump({"instructions": entries})})


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


class Followers(Scripted):
    """An answer has a line for each instruction that applies, and the judge reads those lines.

    `skips[model]` holds the ids that a model does not follow, or `choice`.
    """

    def __init__(self, **more):
        super().__init__(self._reply, **more)
        self.skips, self.retired, self.taken = {}, set(), Counter()

    def check(self, model, *paths, baseline=None, **flags):
        return self.gauge.check(
            list(paths),
            model=f"scripted:{model}",
            baseline=baseline and f"scripted:{baseline}",
            sandbox_if_any=False,
            options=self.options(**flags),
        )

    def skill_calls(self):
        """The calls so far, less those that test a judge or ask which model a name means."""
        asked = [request for model, request in self.calls if model not in self.retired]
        return sum(bool(r.skill or is_judging(r.prompt)) and CONTROL not in r.prompt for r in asked)

    def options(self, **flags):
        return ReplayOptions(**{"yes": True, "judges": ("scripted:judge",)} | flags)

    def trial(self, model, request, number):
        """Whether each instruction that applies is followed, by its words; and the tokens."""
        task, skipped = int(request.prompt.split()[1]), self.skips.get(model, ())
        followed = {RULES[id]: id not in skipped for id, tasks in APPLY.items() if task in tasks}
        return followed, 400 if "brevity" in skipped else 100

    def _reply(self, model, request):
        if model in self.retired:
            raise UnknownModelError(f"{model} is gone")
        if is_judging(request.prompt):
            return judge_by(request.prompt, _ruling)
        is_chosen = request.prompt.startswith("task") and "choice" not in self.skips.get(model, ())
        used = (request.skill.name,) * is_chosen if request.mode == "offered" else None
        if used == ():
            return Trace(output="Hm.", model=model, assets_used=used)
        key = model, request.skill and request.skill.name, request.prompt
        followed, tokens = self.trial(model, request, self.taken[key])
        self.taken[key] += 1
        lines = [f"{'Did' if met else 'Skipped'}: {words}" for words, met in followed.items()]
        output = "\n".join(["ok", *lines, ""])
        return Trace(output=output, model=model, assets_used=used, usage=Usage(tokens, 0))


def _ruling(text, work):
    lines = work.answer.splitlines()
    return True if f"Did: {text}" in lines else False if f"Skipped: {text}" in lines else None


def states(asset):
    return {each.id: each.state for each in asset.instructions}


def text_of(report):
    return "\n".join(getattr(block, "text", None) or _table(block) for block in report.blocks())


def _table(block):
    rows = getattr(block, "rows", ())
    return "\n".join(" | ".join(c.text if isinstance(c, Text) else c for c in row) for row in rows)
