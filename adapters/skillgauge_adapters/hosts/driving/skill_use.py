"""Which skills a trial used, and whether it reached what its arm must not see.

A trial is contaminated when:

- a tool's output holds the case's prompt, and neither the workspace nor the model put it there. A
  prompt with under 20 bytes of letters is too short to recognise;
- a tool reads `NAME/evals`, `NAME/SKILL.md` or `skills/NAME` outside the workspace; or
- in an arm without the skill, the host loads it or a tool's output shows its frontmatter.
"""

import json
import os
import re
from functools import cached_property

from skillgauge.kernel import Request, Snapshot, TrialError
from skillgauge_adapters.hosts.driving.activity import ToolStep
from skillgauge_adapters.workspace.placeholders import unexpanded_part
from skillgauge_adapters.workspace.staging import Workspace

_MIN_QUOTE_BYTES = 20  # A shorter prompt turns up in other files by chance.
_MAX_QUOTE_LETTERS = 80
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|(u|U000[0-9A-F])[0-9a-fA-F]{4})")
_PLACE_KEYS = ("command", "file_path", "path")


class Watch:
    def __init__(self, request: Request, workspace: Workspace, typed_skill: str) -> None:
        self._request = request
        self._workspace = workspace
        self._subject = request.skill.name if request.skill else request.withheld
        self._quote = _letters(max(request.prompt.split("\n"), key=len))[:_MAX_QUOTE_LETTERS]
        self._model_wrote_quote = False
        self._typed_skill = typed_skill
        self.used: list[str] = []
        self.hear(workspace.prompt)

    def hear(self, text: str) -> None:
        """Take in a message of the user's, which may invoke a skill."""
        for name in (name for name in self._workspace.offered if name not in self.used):
            if re.search(self._typed_skill.format(name=re.escape(name)), text):
                self.used.append(name)

    def see(self, step: ToolStep) -> None:
        """Raises `TrialError` if this step contaminated the trial."""
        asked = json.dumps(step.call.input, ensure_ascii=False).replace("\\\\", "/")
        # In the sandbox there is nothing to find, and a `setup` may write anything.
        subject = None if self._request.isolation else self._subject
        if subject and (reason := self._contamination(subject, step, asked)):
            raise TrialError(f"contaminated: {reason}", "contaminated")
        offered = self._workspace.offered
        if step.skill:
            names = [step.skill] if step.succeeded or step.skill in offered else []
        else:
            read = {name: _position(skill, asked, step.output) for name, skill in offered.items()}
            names = sorted((name for name in read if read[name] >= 0), key=read.__getitem__)
        self.used += (name for name in names if name not in self.used)

    def _contamination(self, name: str, step: ToolStep, asked: str) -> str | None:
        if step.succeeded and step.skill == name and name not in self._workspace.offered:
            return f"it loaded an installed copy of {name}"
        # A suite may be anywhere and in any format, but it always holds the case's prompt.
        self._model_wrote_quote |= self._quote in _letters(asked)
        quoted = len(self._quote.encode()) >= _MIN_QUOTE_BYTES and self._quote in _letters(
            step.output
        )
        if quoted and not self._model_wrote_quote and self._quote not in _letters(self._staged):
            return "it read a file that holds the case's prompt, such as the suite"
        if step.succeeded and step.output.strip() and (path := self._outside_copy(name, step)):
            return f"it read {path}, which is the suite or another copy of {name}"
        withheld = name not in self._workspace.folders
        if withheld and _declares(name, step.output) and not _declares(name, self._staged):
            return f"it read a copy of {name}"
        return None

    def _outside_copy(self, name: str, step: ToolStep) -> str | None:
        name = re.escape(name)
        of_skill = re.compile(rf"/skills/{name}(?![\w.-])|/{name}/(SKILL\.md|evals\b)")
        for text in (str(step.call.input.get(key, "")).replace("\\", "/") for key in _PLACE_KEYS):
            # Split at quotes alone as well, for a path that has spaces.
            for word in (*re.split(r"""[\s"'=;|&<>()]""", text), *re.split("[\"']", text)):
                if found := of_skill.search(word):
                    path = os.path.expanduser(word[: found.end()].replace("$HOME", "~"))
                    if self._workspace.is_outside(path):
                        return path
        return None

    @cached_property
    def _staged(self) -> str:
        """All the text that the trial was meant to be able to read."""
        skills = (*self._workspace.offered.values(), self._request.skill)
        paths = (
            path for skill in skills if skill for path in (skill.root or skill.folder).rglob("*")
        )
        contents = [path.read_bytes() for path in paths if path.is_file()]
        contents += (file.content for file in self._request.files)
        return b"\n".join(contents).decode(errors="replace")


def _position(skill: Snapshot, asked: str, output: str) -> int:
    """Where the output shows the skill's instructions, or -1. Listing its file is not using it."""
    opening = unexpanded_part(skill.body.strip().partition("\n")[0]) or skill.description
    position = output.find(opening)
    named = f"{skill.name}/SKILL.md" in asked
    return position if position >= 0 and (named or _declares(skill.name, output)) else -1


def _declares(name: str, text: str) -> bool:
    """Whether the text holds this skill's frontmatter. Tools may put a number before each line."""
    line = rf"""^[ \t]*(?:\d+\W{{1,2}})?name:[ \t]*["']?{re.escape(name)}["']?[ \t\r]*$"""
    return "description:" in text and re.search(line, text, re.MULTILINE) is not None


def _letters(text: str) -> str:
    """What stays the same however a file quotes, escapes or folds the text."""
    text = _ESCAPE.sub(lambda escape: chr(int(escape[0][2:], 16)), text)
    return re.sub(r"\\[nrt]|[\W\d_]", "", text)
