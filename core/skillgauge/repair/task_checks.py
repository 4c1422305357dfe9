"""The checks of a task's own that `cases generate` asks for, and which of them are kept."""

import re
from collections.abc import Callable

from attrs import evolve, frozen

from skillgauge.cases.drafting.answers import Entry, files_in
from skillgauge.kernel import COMMAND, Assertion, Case, Kernel, usual_tool_name
from skillgauge.repair import checks
from skillgauge.repair.skill_text import FORMAT_NAMES, Definition
from skillgauge.study.prompts import texts

_MOST_CRITERIA = 3
_TEXT_TYPES = ("contains", "matches_regex")
_WORD = re.compile(r"(?<!\\)[^\W\d_]{3,}")
_LOOKS_LIKE_A_HEADING = re.compile(r"[\^\s\\]*(#|\*\*).*|.*\w:\s*")

_PARAGRAPH = """\
# checks of each task
Also give each task the few checks that every good result of it passes, however it is worded, and
that an empty or evasive answer fails. They check the outcome, and not the way to it.

Its "assertions", up to {most}, are checked by a program. Each is {{"dimension": "factual", "type":
"contains", "target": "..."}}, by this table:
| dimension | type | target |
| completeness | contains, matches_regex | a part that the skill demands |
| format | output_format, matches_regex | the declared structure |
| factual | contains, not_contains, matches_regex | a fact that follows from the task |
| negative | not_contains, not_matches_regex | what the skill forbids |{shell}
Text and patterns ignore case. Use a text check only for what the skill or the task literally
requires, such as a given name, a computed number or an exact marker. Never check punctuation, or a
heading, a phrase or an order of your own choosing. output_format takes {formats}, and only if the
skill demands it; json means that the whole answer is JSON.

Its "rubric", up to {criteria} short sentences, is checked by the judge. Leave it out where the
assertions say it all."""
_SHELL_ROWS = """
| outcome | command | a shell command, run in the folder afterwards, that exits 0 on success |
| outcome | file_exists | the path of a file that the task names |
| tool | calls_tool | Bash, Read, Write or Edit, if the skill demands it |
A text check looks at the agent's last reply. With "file": PATH it looks in that file, and reads
docx, xlsx, pptx and pdf as text. The task's "check_files" maps a path to a text that only commands
see, such as a hidden test."""


@frozen
class TaskChecks:
    _kernel: Kernel
    _definition: Definition
    _has_shell: bool
    _drop: Callable[[str, str], None]
    """Hears of each check that is left out: the case's id, and why."""

    @property
    def paragraph(self) -> str:
        return _PARAGRAPH.format(
            most=checks.MOST,
            shell=_SHELL_ROWS if self._has_shell else "",
            formats=", ".join(FORMAT_NAMES),
            criteria=_MOST_CRITERIA,
        )

    def added(self, task: Case, entry: Entry) -> Case:
        rubric = texts(entry.get("rubric") or [], "rubric")[:_MOST_CRITERIA]
        given = entry.get("assertions") or []
        kept = []
        for each in checks.weightiest(
            checks.read_assertions(given, self._kernel, self._definition)
        ):
            if fault := self._fault(each, task):
                self._drop(task.id, f"the check `{str(each)[:80]}` is left out: {fault}")
            else:
                kept.append(each)
        runs = any(each.type == COMMAND for each in kept)
        hidden = files_in(entry.get("check_files")) if runs else ()
        return evolve(task, assertions=tuple(kept), rubric=tuple(rubric), check_files=hidden)

    def _fault(self, assertion: Assertion, task: Case) -> str | None:
        shell, target = self._has_shell, str(assertion.target)
        if assertion.type == "calls_tool":
            if usual_tool_name(target) not in ("Read", *("Bash", "Write", "Edit") * shell):
                return "trials have no such tool"
            return None if self._definition.mentions([target]) else "the skill names no such tool"
        if not shell and (
            assertion.type in (COMMAND, "file_exists") or "file" in assertion.options
        ):
            return "it needs a sandbox"
        if assertion.type in _TEXT_TYPES and re.fullmatch(r"[\s\\^$]*[?!.,:;][\s$]*", target):
            return "a good answer may have other punctuation"
        files = (file.content.decode(errors="replace") for file in task.files)
        source = " ".join((self._definition.text, task.prompt, *files, *task.turns))
        is_heading = assertion.type in _TEXT_TYPES and _LOOKS_LIKE_A_HEADING.fullmatch(target)
        if is_heading and not _has_words(source, assertion):
            return "the skill asks for no such heading"
        return None


def _has_words(source: str, assertion: Assertion) -> bool:
    """Whether the source has the assertion's words: in a row for a text, anywhere for a pattern."""
    have, wanted = (_WORD.findall(text.casefold()) for text in (source, assertion.target))
    if assertion.type == "contains":
        return " ".join(wanted) in " ".join(have)
    return set(wanted) <= set(have)
