"""Drafting whole cases: what the verifier is told that a trial can do, and what is kept of it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from attrs import evolve, frozen

from skillgauge.files.answers import json_in_answer
from skillgauge.kernel import COMMAND, Assertion, Case, File, usual_tool_name
from skillgauge.repair import checks
from skillgauge.repair.skill_text import FORMAT_NAMES, Definition
from skillgauge.repair.verifier import Form, Verifier
from skillgauge.study import PlannedArm
from skillgauge.study.prompts import PLACEHOLDER, texts, writable

NEAR_MISSES = 3
_MOST_CRITERIA, _MOST_TURNS, _ID_WORDS = 3, 5, 5
_TEXT_TYPES = ("contains", "matches_regex")
_WORD = re.compile(r"(?<!\\)[^\W\d_]{3,}")
_LOOKS_LIKE_A_HEADING = re.compile(r"[\^\s\\]*(#|\*\*).*|.*\w:\s*")

_PROPOSE = """\
Give {count} varied requests that a real user would make and that this skill is for, the most
typical first. Each must be unlike any task prompts shown, and small: a few minutes of work. Write
them as a user would, without naming the skill or repeating its rules, so that following the skill
makes a visible difference. Then give {near} near misses: requests that share the skill's words or
subject, but that it is not for.

The agent starts in an empty folder. It has no network, no accounts, no browser and no earlier
conversation, so a request must bring all that it needs.
{abilities}

If the skill is too vague to tell what it is for, or cannot do its work under these limits, give
empty lists. Reply with one JSON object and nothing else. Leave out the keys that you do not need:
{{"prompts": [{{"prompt": "...", "files": {{}}{keys}}}], "near_misses": ["..."]}}"""

_HAS_SHELL = """\
- It has a shell with bash, git and python3, and can write files and run the skill's scripts. It
  can install nothing. "setup" lists commands that prepare the folder, such as making a git
  repository or a binary file. In the request, name each file that it must write."""
_HAS_TURNS = """\
- If the skill asks questions first, "turns" lists the user's later messages. They are sent
  whatever it asks, so let them say all that it could need, and then tell it to finish."""

_CHECK = """\
Write the few checks that every good result of this task passes, however it is worded, and that a
result made without the skill would likely fail. An empty or evasive answer must fail. Check the
outcome, and not the way to it.

"assertions", up to {most}, are checked by a program:
| dimension | type | target |
{rows}
Text and patterns ignore case. Use a text check only for what the skill or the task literally
requires, such as a given name, a computed number or an exact marker. Never check a heading, a
phrase or an order of your own choosing. output_format takes {formats}, and only if the skill
demands it; json means that the whole answer is JSON.

"rubric", up to {criteria} short sentences, is checked by a model that sees the task, the
conversation, the tool calls and the files written, but not the skill. Each states one thing that
can be seen in the result. Leave it empty where assertions say it all.

What to check, by the kind of skill:
- It writes or fixes code: {code}.
- It makes a document or data: {document}.
- It fixes a format or a style: output_format or a pattern for the fixed part; the rubric for tone.
- It reviews or analyses: the flaw or the figure that the task's files hold; nothing invented.
- It guides a process or asks questions: in the rubric, the step that it must not skip.
- It forbids something: not_contains, beside a check that the work was done.

If the skill is too vague to say what a good result is, give empty lists. Reply with one JSON object
and nothing else:
{{"assertions": [{{"dimension": "factual", "type": "contains", "target": "..."}}],
"rubric": []{keys}}}"""

_TEXT_ROWS = """\
| completeness | contains, matches_regex | a part that the skill demands |
| format | output_format, matches_regex | the declared structure |
| factual | contains, not_contains, matches_regex | a fact that follows from the task |
| negative | not_contains, not_matches_regex | what the skill forbids |"""
_SHELL_ROWS = """
| outcome | command | a shell command, run in the folder afterwards, that exits 0 on success |
| outcome | file_exists | the path of a file that the task names |
| tool | calls_tool | Bash, Read, Write or Edit, if the skill demands it |
A text check looks at the agent's last reply. With "file": PATH it looks in that file, and reads
docx, xlsx, pptx and pdf as text. "check_files" maps a path to a text that only commands see, such
as a hidden test."""


class Abilities(NamedTuple):
    """What a trial can do."""

    shell: bool
    turns: bool = True
    tools: bool = True


@frozen
class Drafter:
    _verifier: Verifier
    _definition: Definition
    _abilities: Abilities
    _drop: Callable[[str, str], None]
    """Hears of each draft or check that is left out: the case's id, and why."""

    def plan(self, likely: int, worst: int) -> PlannedArm:
        return self._verifier.plan(self._definition, likely, worst, self._check_form)

    async def propose(self, known: Sequence[str], count: int) -> tuple[list[Case], list[Case]]:
        """Tasks with no checks yet, and near misses."""

        def parse(answer: str) -> tuple[list[Case], list[Case]]:
            found = json_in_answer(answer)
            if not isinstance(entries := found.get("prompts"), list):
                raise ValueError("it has no list of prompts")
            given = [each if isinstance(each, dict) else {"prompt": each} for each in entries]
            prompts = texts([each.get("prompt") for each in given], "prompts")
            by_prompt = {writable(each["prompt"]): each for each in reversed(given)}
            tasks = [_task(p, by_prompt[p]) for p in prompts if p not in known][:count]
            near = texts(found.get("near_misses", []), "near_misses")
            others = [each for each in near if each not in (*known, *prompts)][:NEAR_MISSES]
            return tasks, [evolve(task_of(each), should_trigger=False) for each in others]

        told, keys = zip(*self._told(), strict=True)
        reply = _PROPOSE.format(
            count=count, near=NEAR_MISSES, abilities="\n".join(told), keys="".join(keys)
        )
        form = Form("Propose tasks with which to test an AI agent's skill.", reply)
        return await self._verifier.ask(form, self._definition, "\n\n".join(known), parse, cut=True)

    async def add_checks(self, task: Case) -> Case | None:
        """The task with checks added, or None if there is nothing to check it by."""

        def parse(answer: str) -> tuple[list[Assertion], list[str], tuple[File, ...]]:
            found = json_in_answer(answer)
            rubric = texts(found.get("rubric") or [], "rubric")[:_MOST_CRITERIA]
            assertions = checks.read_assertions(
                found.get("assertions", [] if rubric else None),
                self._verifier.kernel,
                self._definition,
            )
            if found.get("assertions") and not (assertions or rubric):
                raise ValueError("none of its assertions is valid")
            return assertions, rubric, _files(found.get("check_files"))

        shown = _described(task)
        found, rubric, hidden = await self._verifier.ask(
            self._check_form, self._definition, shown, parse
        )
        kept = []
        for assertion in checks.weightiest(found):
            if fault := self._fault(assertion, shown):
                self._drop(task.id, f"the check `{str(assertion)[:80]}` is left out: {fault}")
            else:
                kept.append(assertion)
        if not (kept or rubric):
            self._drop(task.id, "the skill is too vague to check it: say what a good answer holds")
            return None
        runs = any(each.type == COMMAND for each in kept)
        return evolve(
            task, assertions=tuple(kept), rubric=tuple(rubric), check_files=hidden if runs else ()
        )

    def _fault(self, assertion: Assertion, task: str) -> str | None:
        shell, target = self._abilities.shell, str(assertion.target)
        if assertion.type == "calls_tool":
            tools = ("Read",) * self._abilities.tools + ("Bash", "Write", "Edit") * shell
            if usual_tool_name(target) not in tools:
                return "trials have no such tool"
            return None if self._definition.mentions([target]) else "the skill names no such tool"
        if not shell and (
            assertion.type in (COMMAND, "file_exists") or "file" in assertion.options
        ):
            return "it needs a sandbox"
        is_heading = assertion.type in _TEXT_TYPES and _LOOKS_LIKE_A_HEADING.fullmatch(target)
        if is_heading and not _has_words(f"{self._definition.text} {task}", assertion):
            return "the skill asks for no such heading"
        return None

    def _told(self) -> Iterator[tuple[str, str]]:
        """What a trial can do, each with its key in the reply."""
        yield '- "files" maps a relative path to the text of a file that the agent can read.', ""
        if self._abilities.shell:
            yield _HAS_SHELL, ', "setup": []'
        else:
            yield "- It cannot run anything or write a file. Its result must be in its reply.", ""
        if self._abilities.turns:
            yield _HAS_TURNS, ', "turns": []'

    @property
    def _check_form(self) -> Form:
        shell = self._abilities.shell
        reply = _CHECK.format(
            most=checks.MOST,
            rows=_TEXT_ROWS + (_SHELL_ROWS if shell else ""),
            formats=", ".join(FORMAT_NAMES),
            criteria=_MOST_CRITERIA,
            code="a command that tests it; if python3 cannot, the text of the file"
            if shell
            else "its behaviour, in the rubric",
            document=("the file exists, and holds" if shell else "it holds")
            + " the task's own values",
            keys=', "check_files": {}' if shell else "",
        )
        return Form("Write checks that test an AI agent's skill on one task.", reply)


def _has_words(source: str, assertion: Assertion) -> bool:
    """Whether the source has the assertion's words: in a row for a text, anywhere for a pattern."""
    have, wanted = (_WORD.findall(text.casefold()) for text in (source, assertion.target))
    if assertion.type == "contains":
        return " ".join(wanted) in " ".join(have)
    return set(wanted) <= set(have)


def task_of(prompt: str) -> Case:
    words = re.findall(r"[^\W_]+", prompt.casefold())[:_ID_WORDS]
    return Case(id="-".join(words)[:40].strip("-") or "task", prompt=prompt)


def _task(prompt: str, entry: Mapping[str, Any]) -> Case:
    setup, turns = (entry.get(key) or [] for key in ("setup", "turns"))
    return evolve(
        task_of(prompt),
        files=_files(entry.get("files")),
        setup=tuple(texts([setup] if isinstance(setup, str) else setup, "setup")),
        turns=tuple(texts(turns, "turns")[:_MOST_TURNS]),
    )


def _files(given: object) -> tuple[File, ...]:
    if not isinstance(given := given or {}, dict) or not all(
        isinstance(t, str) for t in given.values()
    ):
        raise ValueError("its files are not texts by their paths")
    paths = {
        PurePosixPath(writable(name)): text for name, text in given.items() if name != PLACEHOLDER
    }
    if any(path.is_absolute() or ".." in path.parts or not path.parts for path in paths):
        raise ValueError("a file's path leaves the workspace")
    return tuple(File(str(path), text.encode(errors="replace")) for path, text in paths.items())


def _described(task: Case) -> str:
    parts = [task.prompt]
    parts += (
        f"File {file.path}:\n{file.content.decode(errors='replace')[:4000]}" for file in task.files
    )
    parts += (f"Run before the agent starts: {command}" for command in task.setup)
    parts += (f"The user then says: {turn}" for turn in task.turns)
    return "\n\n".join(parts)
