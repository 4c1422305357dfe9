"""Checks on the workspace that a trial left."""

import json
from typing import ClassVar

from attrs import frozen

from skillgauge.files import documents
from skillgauge.kernel import COMMAND, Assertion, Check, File, Trace
from skillgauge_graders.assertions.keys import (
    Keys,
    option,
    require_options,
    require_text,
    text,
)
from skillgauge_graders.assertions.sources import (
    GLOB_KEYS,
    NO_WAY_TO_WRITE,
    leads_nowhere,
    matching,
    require_path,
)


@frozen
class FileExists:
    name: str
    wanted: bool

    keys: ClassVar[Keys] = {
        "target": text("A path or glob, among the files that the trial wrote."),
        "anywhere": option("boolean", "Also among the files that it was given, and left there."),
        "created": option(
            "boolean", "Only among new files, not those that it was given and changed."
        ),
        **GLOB_KEYS,
    }

    def validate(self, assertion: Assertion) -> None:
        require_options(assertion, self.keys)
        require_path(assertion, require_text(assertion), "target")

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        if trace.files is None:
            return NO_WAY_TO_WRITE
        is_whole = assertion.options.get("anywhere") and trace.workspace is not None
        there = (trace.workspace if is_whole else trace.files) or ()
        written = [file.path for file in there if not leads_nowhere(file, there)]
        found = matching(assertion, assertion.target, written)
        made = [file for file in trace.files if file.path in found]
        if self.wanted and made and not assertion.options.get("raw") and all(map(_is_fake, made)):
            return Check(False, f"{found[0]} is not a real document")
        if bool(found) == self.wanted:
            return Check(True)
        return Check(False, f"it wrote {', '.join((found or written)[:5]) or 'no file'}")


def _is_fake(file: File) -> bool:
    try:
        if documents.is_document(file.path):
            documents.text_of(file)
    except (documents.FakeDocument, documents.Unreadable) as error:
        return isinstance(error, documents.FakeDocument)
    return False


class RunsCommand:
    """An assertion that runs a command. The grader runs it, since a check itself may not wait."""

    name = COMMAND
    keys: ClassVar[Keys] = {
        "target": text("A shell command that exits 0 in a good workspace."),
        "verdict": option("boolean", "Its last line is JSON with passed, points and reason."),
    }

    def validate(self, assertion: Assertion) -> None:
        require_text(assertion)

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        return Check(None, "it runs only with --sandbox")

    def concluded(self, assertion: Assertion, ran: Check) -> Check:
        if ran.passed is None or not assertion.options.get("verdict"):
            return ran
        try:
            said = json.loads(ran.detail.rpartition("\n")[2])
            passed = said["passed"] if isinstance(said["passed"], bool) else None
            points = None if said.get("points") is None else float(said["points"])
        except (ValueError, LookupError, TypeError):
            return Check(None, f"it printed no verdict: {ran.detail[-300:]}")
        return Check(passed, str(said.get("reason", "")), points)
