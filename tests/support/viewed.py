"""A store worth looking at: skills on three models, with an edit, a judge, files and drafts."""

import base64
import random
from pathlib import Path

from skillgauge import ReplayOptions
from skillgauge.kernel import (
    Assertion,
    Case,
    File,
    Message,
    ModelInfo,
    Price,
    ToolCall,
    Trace,
    Usage,
)
from support.judges import judging
from support.scripted import Scripted
from support.skills import contains, write_skill

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
SCRIPT = "<script>document.title='run'</script>"
CRITERION = "It names the decision and one consequence."
TOPICS = ("queue", "database", "cache", "login", "logging")


class Viewed(Scripted):
    """On `new`, adr-writer loses a heading, and a judge fails one case of release-notes."""

    def __init__(self, root, text=""):
        """`text` goes wherever a skill or a model can write."""
        super().__init__(self._reply, info=ModelInfo(price=Price(3, 15)))
        self._text, self._chance = text, random.Random(1)
        self.skills = {
            "adr-writer": self._write(root, "adr-writer", {"assertions": [contains("## Status")]}),
            "release-notes": self._write(root, "release-notes", {"rubric": [CRITERION + text]}),
            "commit-subject": self._write(root, "commit-subject", {"assertions": [contains("We")]}),
        }

    def fill(self):
        self.compare("first", "old")
        file = self.skills["adr-writer"] / "SKILL.md"
        file.write_text(file.read_text("utf-8").replace("Be brief.", f"Be exact.{self._text}"))
        self.compare("first", "old")
        self.compare("old", "new")
        drafts = [
            Case(id=name, prompt=f"Record {name}.{self._text}", draft=True, assertions=checks)
            for name in ("draft-1", "draft-2", "draft-3")
            for checks in [(Assertion("contains", "## Status"),)]
        ]
        with self.gauge.stored() as stored:
            stored.context.store.cases.merge("adr-writer", drafts)
        return self

    def compare(self, baseline, model, *names):
        return self.gauge.audit(
            [self.skills[name] for name in names or self.skills],
            baseline=f"scripted:{baseline}",
            model=f"scripted:{model}",
            options=ReplayOptions(judges="scripted:judge", yes=True),
        )

    def _write(self, root, name, checks):
        cases = [
            {"id": topic + self._text, "prompt": f"Write up our {topic} choice.{self._text}"}
            | checks
            for topic in TOPICS
        ]
        return write_skill(Path(root), name, body="Use the template.\nBe brief.", cases=cases)

    def _reply(self, model, request):
        if model == "judge":
            return judging(request.prompt, "We chose", met="simply" not in request.prompt)
        topic = request.prompt.split()[3]
        is_worse = model == "new" and topic in TOPICS[: 1 + (request.skill.name == "adr-writer")]
        output = (
            f"# The {topic}\n\n{'**Status:**' if is_worse else '## Status'}\nAccepted\n\n"
            f"We chose a managed {topic}, {'simply' if is_worse else 'which costs more'}."
        ) + (self._text)
        read = ToolCall("Read", {"file_path": f"template.md{self._text}"})
        return Trace(
            output=output,
            model=model,
            usage=Usage(900 + 400 * (model == "new") + self._chance.randrange(50), 120),
            messages=(
                Message("user", request.prompt),
                Message("assistant", "I will read the template.", (read,)),
                Message("tool", f"# Title\n## Status{self._text}", tool="Read"),
                Message("assistant", output),
            ),
            files=(
                File("decision.md", output.encode()),
                File("chart.png", PIXEL),
                File("page.html", SCRIPT.encode()),
                File(
                    "logo.svg", f"<svg xmlns='http://www.w3.org/2000/svg'>{SCRIPT}</svg>".encode()
                ),
            ),
        )
