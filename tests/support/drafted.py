"""A scripted world for `check`: a drafter, a judge, and models that follow a skill or do not.

Each task has one instruction of its own, which is named by the last letter of the task's prompt.
"""

import random
import re

from skillgauge import ReplayOptions
from skillgauge.kernel import Trace
from support.drafter import is_reading, reading
from support.judges import is_judging, judge_by
from support.scripted import Scripted


def drafts(letters="01234", quote="Say ok."):
    instructions = [
        {"id": f"ok-{each}", "quote": quote, "criterion": f"It says splendid for {each}"}
        for each in letters
    ]
    return reading(instructions, [f"task {number}" for number in range(5)], ["miss 1", "miss 2"])


def judge(prompt):
    return judge_by(
        prompt, lambda text, work: "splendid" in work.answer if text[-1] == work.task[-1] else None
    )


class World(Scripted):
    """`broken[model]` holds the last letters of the tasks that it fails, or `choice`."""

    def __init__(self, letters="01234", **more):
        super().__init__(self._reply, **more)
        self.letters, self.broken, self._chance = letters, {}, random.Random(0)

    def check(self, paths=(), model="old", **more):
        own = {key: more.pop(key) for key in ("baseline", "if_changed") if key in more}
        options = ReplayOptions(**{"yes": True} | more)
        return self.gauge.check(paths, model=f"scripted:{model}", options=options, **own)

    def _reply(self, model, request):
        prompt, broken = request.prompt, self.broken.get(model, ())
        if is_reading(prompt):
            return drafts(self.letters, re.search(r"Say \w+\.", prompt)[0])
        if is_judging(prompt):
            return judge(prompt)
        used = None
        if request.mode == "offered" and request.skill:
            used = (request.skill.name,) * (
                not prompt.startswith("miss") and "choice" not in broken
            )
        knows = used != () and request.skill and "Say ok." in request.skill.body
        passes = knows and prompt[-1] not in map(str, broken)
        output = f"{'splendid, ok' if passes else 'no'} {self._chance.random()}"
        return Trace(output=output, model=model, assets_used=used)
