"""Skills, models and a host whose every answer is known, behind one `Gauge`.

An answer holds each of `WORDS`, and a check looks for one. A version of a skill, a model and a
version of the host each have faults: a word that is left out, or one of `HABITS`.
"""

import json
import re
import shutil
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from skillgauge import Gauge, Kernel
from skillgauge.cases.review.criteria import judged_criteria, rule_on
from skillgauge.kernel import (
    Location,
    Machine,
    ModelInfo,
    ModelSetting,
    Price,
    Trace,
    UnknownModelError,
    Usage,
    hookimpl,
)
from skillgauge.testing import ScriptedRunner

HOST = "scripted"
ALIAS = "latest"
JUDGED = "gamma"
BALLAST = "omega"
"""Its check weighs so much that the share of checks that pass drops only when this word is lost."""
CASES = {"first": ("alpha", "beta"), "second": (JUDGED,)}
WORDS = ("alpha", "beta", JUDGED, BALLAST)
TOLD = "delta"
"""No case looks for this word. An instruction of the skill does, in every case."""
LINE = "Mind the last word"
HABITS = ("shy", "eager", "wordy")
"""Never choosing the skill, choosing it for a near miss too, and taking nine times the tokens."""
CHOICE = {"shy", "eager"}
ANSWERS = {*WORDS, TOLD, "wordy"}
HINT = " Here is a hint."
"""With this at the end of its prompt, a case passes whatever is at fault."""


class Version(NamedTuple):
    name: str
    faults: frozenset = frozenset()
    remark: int = 0
    line: str = LINE
    """The words of its instruction. Empty once they are deleted."""


class Release(NamedTuple):
    """A model, or a version of the host."""

    name: str
    faults: frozenset = frozenset()


class Arm(NamedTuple):
    version: Version
    model: Release
    host: Release

    @property
    def faults(self):
        return self.version.faults | self.model.faults | self.host.faults


class Case(NamedTuple):
    checks: frozenset
    """Pairs of a word, and whether its check is reworded."""
    ending: str = ""


@dataclass(eq=False)
class Skill:
    number: int
    version: Version
    folder: str
    shelf: int = 0
    has_instruction: bool = True
    cases: dict = field(
        default_factory=lambda: {
            case: Case(frozenset((word, False) for word in words)) for case, words in CASES.items()
        }
    )


class _Host(ScriptedRunner):
    """The runner and the host's adapter, for whichever world was made last."""

    def __init__(self):
        super().__init__(lambda model, request: self.world.answer(model, request), name=HOST)
        self.world = None

    @hookimpl
    def skillgauge_host_adapters(self):
        return [self]

    def describe(self, model, options):
        return ModelInfo(price=Price(0, 0), host_version=self.world.host.name)

    def roots(self, machine):
        return [machine.home]

    def locate(self, machine):
        for folder in map(self.world.path, self.world.skills):
            yield Location(manifest=folder / "SKILL.md", folder=folder, source=folder.parent.name)

    def current_model(self, machine):
        return ModelSetting(model=self.world.setting, origin="its settings")


@cache
def _host_and_kernel():
    host = _Host()
    return host, Kernel([host], disable=["hosts", "host-runners"])


class World:
    def __init__(self, root):
        self.root = root
        self.skills = []
        self.models = {"m0": Release("m0")}
        self.retired = set()
        self.aliased = self.setting = "m0"
        self.host = Release("1.0")
        self.trials = 0
        host, kernel = _host_and_kernel()
        host.world = self
        home = root / "home"
        home.mkdir(parents=True)
        machine = Machine(home=home, cwd=home, environ={})
        self.gauge = Gauge(kernel, home=root / "store", machine=machine)

    def served(self, name):
        return self.models[self.aliased if name == ALIAS else name]

    def path(self, skill):
        return self.root / f"home/shelf-{skill.number}-{skill.shelf}" / skill.folder

    def write(self, skill):
        name, faults, remark, line = skill.version
        folder = self.path(skill)
        (folder / "evals").mkdir(parents=True, exist_ok=True)
        listed, rest = (" ".join(sorted(each)) for each in (faults & CHOICE, faults - CHOICE))
        text = (
            f"---\nname: {name}\ndescription: Use for tasks of kind {skill.number} {listed}\n---\n"
            f"Kind {skill.number}, remark {remark}. {rest}\n{line}\n"
        )
        (folder / "SKILL.md").write_text(text, "utf-8")
        cases = [_case(name, case) for name, case in sorted(skill.cases.items())]
        cases.append({"id": "miss", "prompt": "A near miss", "trigger_expected": False})
        (folder / "evals/cases.yaml").write_text(json.dumps({"cases": cases}), "utf-8")
        told = {"id": TOLD, "quote": LINE, "assertions": [{"type": "contains", "target": TOLD}]}
        listed = json.dumps({"instructions": [told] * skill.has_instruction})
        (folder / "evals/instructions.yaml").write_text(listed, "utf-8")

    def relocate(self, skill, **changes):
        shutil.rmtree(self.path(skill))
        vars(skill).update(changes)
        self.write(skill)

    def answer(self, name, request):
        if name == "judge":
            return _judged(request.prompt)
        model = self.served(name)
        if model.name in self.retired:
            raise UnknownModelError(f"{name} has retired.")
        if request.skill is None:
            return Trace(output="ok", model=model.name)
        self.trials += 1
        faults = {*request.skill.description.split(), *request.skill.body.split()}
        faults |= model.faults | self.host.faults
        if request.stop_on_trigger or "near miss" in request.prompt:
            chosen = "eager" in faults if "near miss" in request.prompt else "shy" not in faults
            return Trace(output="", model=model.name, assets_used=(request.skill.name,) * chosen)
        is_hinted = request.prompt.endswith(HINT)
        said = [word for word in (*WORDS, TOLD) if word not in faults or is_hinted]
        usage = Usage(9000 if "wordy" in faults else 1000, 50)
        return Trace(output=f"{' '.join(said):.<40}", model=model.name, usage=usage)

    def overrule_judge(self, met):
        """Pass every criterion that the judge failed, or with None take those grades back."""
        with self.gauge.stored() as stored:
            names = {place.name for place, _ in stored.context.store.facts.latest_places()}
            judged = [each for name in names for each in judged_criteria(stored, name)]
            rule_on(stored, [each for each in judged if each.met is False], met)


def _case(name, case):
    assertions = [{"type": "contains", "target": BALLAST, "weight": 20}]
    # As in real suites, one check never passes. No trial passes as a whole, then.
    assertions.append({"type": "contains", "target": "unheard"})
    rubric = []
    for word, is_reworded in sorted(case.checks):
        if word == JUDGED:
            rubric.append(f"It {'mentions' if is_reworded else 'says'} {word}.")
        else:
            kind = "matches_regex" if is_reworded else "contains"
            assertions.append({"type": kind, "target": word})
    prompt = f"Do the {name} task{case.ending}"
    return {"id": name, "prompt": prompt, "assertions": assertions, "rubric": rubric}


def _judged(prompt):
    answer = re.search(r"<answer-\w+>\n(.*?)\n?</answer-", prompt, re.DOTALL)[1]
    met = JUDGED in answer
    verdict = {"criterion": 1, "met": met, "evidence": JUDGED * met, "reason": "So it reads."}
    return json.dumps({"verdicts": [verdict]})
