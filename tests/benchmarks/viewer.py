"""Each page of the viewer with 500 installed skills of 100 trials each, against 50 such skills.

Every tenth skill has findings. Each has ten grades of a judge and five drafted cases that wait, and
each of the others a drafted instruction. A figure is the median CPU time of 15 requests, taken in
turn. An argument gives another number of skills.
"""

import os
import re
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from measuring import judge

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge import Gauge
from skillgauge.kernel import Assertion, Case, Instruction, Machine
from skillgauge.store.instructions import DraftedInstruction
from support.judges import judging
from support.large_store import multiply
from support.reading import Reader
from support.scripted import Scripted
from support.skills import contains, say_ok_cases, write_files, write_skill

SKILL = "/skill/broken-0/"
INSTRUCTIONS = {"instructions": [{"id": "ok", "quote": "Say ok.", "assertions": [contains("ok")]}]}
SAYS_OK = (Assertion("contains", "ok"),)
DRAFTED = DraftedInstruction(Instruction(id="ok", quote="Say ok.", assertions=SAYS_OK))
DRAFTS = [Case(id=f"new-{n}", prompt=f"new {n}", assertions=SAYS_OK, draft=True) for n in range(5)]


def fill(home, skills):
    def answer(model, request):
        if model == "judge":
            return judging(request.prompt, "ok")
        is_lost = model == "new" and request.skill.name == "broken" and request.prompt == "task 0"
        return "no" if is_lost else "ok"

    os.environ |= {"HOME": str(home), "SKILLGAUGE_HOME": str(home / "store")}
    world, root = Scripted(answer), home / ".claude/skills"
    for name, copies in (("broken", skills // 10 - 1), ("sound", skills - skills // 10 - 1)):
        *plain, last = say_ok_cases(10)
        skill = write_skill(root, name, cases=[*plain, last | {"rubric": ["Is brief."]}])
        if name == "broken":
            write_files(skill, {"evals/instructions.yaml": str(INSTRUCTIONS)})
        world.audit(skill, repeats=5, judges=["scripted:judge"], yes=True)
        multiply(world.gauge, skill, [f"{name}-{n}" for n in range(copies)], root)
    with world.gauge.stored() as stored:
        store = stored.context.store
        for each in store.facts.sightings():
            store.cases.merge(each.name, DRAFTS)
            if each.name.startswith("sound"):
                store.instructions.save(each.name, each.version, [DRAFTED])
        print(f"{skills} skills, {store.trials.latest_id():,} trials")
    machine = Machine(home=home, cwd=home, environ=dict(os.environ))
    return Gauge(home=home / "store", machine=machine)


def seconds(reader, path):
    started = time.process_time()
    assert reader.get(path).status_code == 200, path
    return time.process_time() - started


def paths(reader):
    for queue in ("/drafts", "/grades"):
        print(queue, re.search(r"[1-9][^<>]* wait\b", reader.get(queue).text)[0])
    own = reader.page(SKILL)
    below = [own.links(part)[0] for part in ("/finding/", "/trial/", "/result/")]
    return ["/", "/skills/", "/skills/?q=sound", "/models/", "/drafts", "/grades", SKILL, *below]


if __name__ == "__main__":
    most, met = int(sys.argv[1]) if sys.argv[1:] else 500, []
    os.environ.clear()
    with ExitStack() as stack:
        readers = []
        for skills in (max(20, most // 10), most):
            os.chdir(home := Path(stack.enter_context(tempfile.TemporaryDirectory())))
            gauge, started = fill(home, skills), time.process_time()
            readers.append(Reader(stack.enter_context(gauge.view(port=0))))
            print(f"  The first start takes {time.process_time() - started:.1f} s.")
        for pair in zip(*map(paths, readers), strict=True):
            rounds = [[*map(seconds, readers, pair)] for _ in range(15)]
            small, large = map(median, zip(*rounds, strict=True))
            met.append(judge(f"{pair[1]} in {1000 * large:.0f} ms", large / small, 2))
    sys.exit(0 if all(met) else 1)
