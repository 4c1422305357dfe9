"""A team's own agent, under test: `python own_agent.py CORPUS RUNNER:MODEL`."""

import sys

from skillgauge import Gauge, Kernel, hookimpl
from skillgauge_graders.phase1 import gates

SYSTEM = """Reply to the post with one JSON draft: {"posture", "segments", "claims"}. Use only
the dossier's safe phrasings. If the post is not about the project, reply IRRELEVANT."""


class OwnAgent:
    name, modes, phases = "own", ("loaded",), ("draft",)

    @hookimpl
    def skillgauge_runners(self):
        return [self]

    def open(self, model, options):
        raise TypeError("A pipeline calls its models through `ask`.")

    def foresee(self, request, options):
        task, dossier = gates.given(request.files)
        return {"draft": f"{task.post}\n\n{dossier}"} if task.post else {}

    async def conduct(self, request, options, ask):
        task, dossier = gates.given(request.files)
        if task.write:
            return gates.evaluate_rail(task.write, dossier).as_json()
        answer = await ask("draft", self.foresee(request, options)["draft"], system=SYSTEM)
        if answer.strip() == "IRRELEVANT":
            return gates.Outcome(terminal_status="not_relevant").as_json()
        return gates.through_gates(gates.read_draft(answer), task, dossier).as_json()


if __name__ == "__main__":
    [corpus] = Gauge(Kernel([OwnAgent()])).run(sys.argv[1], model=f"own:{sys.argv[2]}").assets
    print(f"{corpus.passed} passed, {corpus.failed} failed, {corpus.errors} errors")
