"""A scripted world for `check`: a generator, a judge, and models that follow a skill or do not.

A task's prompt names its kind: `good`, `vacuous`, `impossible`, `coin` or `easy`.
"""

import json
import random
import re

from skillgauge import ReplayOptions
from skillgauge.kernel import Trace
from support.scripted import Scripted
from support.workshop import check, material


def judge(prompt):
    answer = re.search(r"<answer-\w+>\n(.*?)\n?</answer-", prompt, re.DOTALL)[1]
    wanted = re.search(r"^1\. It says (\w+)", prompt, re.MULTILINE)
    is_met = bool(wanted) and (wanted[1] in answer or wanted[1] == "anything")
    verdict = {"criterion": 1, "met": is_met, "evidence": answer[:20] * is_met, "reason": "."}
    return json.dumps({"verdicts": [verdict]})


class World(Scripted):
    """`broken[model]` holds the numbers of the tasks that it fails, or `choice`."""

    def __init__(self, kinds=("good",) * 6, *, judged=False, seed=0, reliability=1, **more):
        super().__init__(self._reply, **more)
        self.kinds, self.judged, self.broken = kinds, judged, {}
        self._chance, self._reliability = random.Random(seed), reliability

    def check(self, paths=(), model="old", **more):
        own = {
            key: more.pop(key) for key in ("baseline", "if_changed", "save_cases") if key in more
        }
        options = ReplayOptions(**{"yes": True} | more)
        return self.gauge.check(paths, model=f"scripted:{model}", options=options, **own)

    def _reply(self, model, request):
        prompt, broken = request.prompt, self.broken.get(model, ())
        if prompt.startswith("Propose"):
            tasks = [f"{kind} task {number}" for number, kind in enumerate(self.kinds)]
            return json.dumps({"prompts": tasks, "near_misses": ["miss 1", "miss 2"]})
        if prompt.startswith("Write checks"):
            return json.dumps(self._checks(material(prompt, "task_prompts").split()[0]))
        if prompt.startswith("Grade"):
            return judge(prompt)
        if request.stop_on_trigger:
            is_chosen = not prompt.startswith("miss") and "choice" not in broken
            return Trace(output="", model=model, assets_used=(request.skill.name,) * is_chosen)
        knows = request.skill and "Say ok." in request.skill.body
        chance = 0.5 if prompt.startswith("coin") else self._reliability
        passes = (knows or prompt.startswith("easy")) and self._chance.random() < chance
        is_broken = prompt[-1] in map(str, broken)
        return f"{'splendid, ok' if passes and not is_broken else 'no'} {self._chance.random()}"

    def _checks(self, kind):
        if self.judged:
            word = {"vacuous": "anything", "impossible": "unheard"}.get(kind, "splendid")
            return {"assertions": [], "rubric": [f"It says {word}."]}
        if kind == "vacuous":
            return {"assertions": [check("zebra", "not_contains", "negative")]}
        return {"assertions": [check("unheard" if kind == "impossible" else "splendid")]}
