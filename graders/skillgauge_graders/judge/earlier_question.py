"""The question as store formats 1 and 2 asked it. It is never sent: it finds their stored answers.

Not one character of it may change.
"""

import json
from collections.abc import Iterable, Iterator, Sequence

from skillgauge.files import documents
from skillgauge.files.quoting import quoted
from skillgauge.kernel import Case, EarlierQuestion, File, Message, ToolCall, Trace, usual_tool_name
from skillgauge.suites.transcript import names_path
from skillgauge_graders.judge.materials import work_of

_SHOWN_CHARACTERS = 20_000
_LISTING_CHARACTERS = 400_000
_OUTPUT_CHARACTERS = 2_000

_PROMPT = """\
Grade an assistant's work against numbered criteria.

{materials}

Criteria:
{criteria}

Judge each criterion alone, by what the work shows and not by what it claims to have done. A
reference answer, if there is one, is one good answer among many. Reply with one JSON object and
nothing else, with one entry for each criterion:

{{"verdicts": [{{"criterion": 1, "evidence": "...", "reason": "...", "met": true}}]}}

"evidence" is a short passage copied exactly from the work, or "" when what matters is that
something is absent. "reason" is one sentence."""


def earlier_question(case: Case, trace: Trace, criteria: Sequence[str]) -> EarlierQuestion:
    shown = _OldMaterials(case, trace, criteria)
    prompt = _PROMPT.format(
        materials=quoted(shown.texts.items()),
        criteria="\n".join(f"{number}. {text}" for number, text in enumerate(criteria, 1)),
    )
    is_whole = not shown.was_cut and _showed_every_step(case, trace, criteria, len(shown.calls))
    return EarlierQuestion(prompt, is_as_good=is_whole)


def _showed_every_step(case: Case, trace: Trace, criteria: Sequence[str], calls: int) -> bool:
    """Whether the old question told all that today's does, and in an order that was plain."""
    steps = work_of(case, trace, criteria).steps
    called = [step for step in steps if step.kind == "tool_call"]
    if len(called) > calls or any(step.subagent for step in steps):
        return False
    # The calls stood in a list of their own, which reads as if all came between task and answer.
    if called and any(step.kind in ("user", "assistant") for step in steps):
        return False
    messages = trace.messages or ()
    if not any(message.tool_calls for message in messages):
        return True  # The trace itself does not say which result belongs to which call.
    results = (messages[s.message] for s in steps if s.kind == "tool_result" and s.message)
    reads = [step.text for step in called if usual_tool_name(step.text.split("\n")[0]) == "Read"]
    read_only_given = all(any(names_path(read, f.path) for f in case.files) for read in reads)
    return all(_was_plain(result, read_only_given=read_only_given) for result in results)


def _was_plain(result: Message, *, read_only_given: bool) -> bool:
    """Whether the old question showed this result, or what it stands for."""
    if result.failed:
        return False
    if (result.tool or "").lower() == "bash":
        return len(result.text) <= _OUTPUT_CHARACTERS
    tool = usual_tool_name(result.tool or "")
    return not result.text or tool in ("Write", "Edit") or (tool == "Read" and read_only_given)


class _OldMaterials:
    def __init__(self, case: Case, trace: Trace, criteria: Sequence[str]) -> None:
        self.was_cut = False
        self._shows_bytes = trace.messages is None
        is_asked = any("SKILL.md" in criterion for criterion in criteria)
        self.calls = [
            self._clip(f"{call.name} {json.dumps(call.input, ensure_ascii=False)}")
            for call in trace.tool_calls or ()
            if is_asked or not _was_hidden(call)
        ]
        texts = {
            "task": case.prompt,
            "files_given": self._listing(case.files),
            "reference_answer": case.reference or "",
            "conversation": self._earlier_turns(trace.messages or ()),
            "tool_calls": "\n".join(self.calls),
            "command_output": "\n\n".join(_command_output(trace.messages or ())),
            "files_written": self._listing(trace.files or ()),
        }
        self.texts = {name: text for name, text in texts.items() if text} | {"answer": trace.output}

    def _earlier_turns(self, messages: Sequence[Message]) -> str:
        said = [each for each in messages[1:] if each.role != "tool" and not each.subagent]
        last = max((place for place, each in enumerate(said) if each.role == "user"), default=-1)
        return "\n\n".join(f"{m.role}: {self._clip(m.text)}" for m in said[: last + 1] if m.text)

    def _listing(self, files: Iterable[File]) -> str:
        shown, room = [], _LISTING_CHARACTERS
        for file in files:
            self.was_cut |= room <= 0
            try:
                text = self._clip(documents.text_of(file)) if room > 0 else "(not shown)"
            except (documents.FakeDocument, documents.Unreadable) as error:
                text = f"(not shown: {error})"
                if self._shows_bytes and not documents.is_document(file.path):
                    text = self._clip(file.content.decode("utf-8-sig", errors="replace"))
            shown.append(f"{file.path}:\n{text}")
            room -= len(text)
        return "\n\n".join(shown)

    def _clip(self, text: str) -> str:
        if (left_out := len(text) - _SHOWN_CHARACTERS) <= 0:
            return text
        self.was_cut = True
        return f"{text[:_SHOWN_CHARACTERS]}\n({left_out} more characters)"


def _was_hidden(call: ToolCall) -> bool:
    is_writing = call.name.lower() in ("write", "edit")
    return call.name.lower() == "skill" or ("SKILL.md" in str(call.input) and not is_writing)


def _command_output(messages: Sequence[Message]) -> Iterator[str]:
    waiting: list[ToolCall] = []
    for message in (each for each in messages if not each.subagent):
        waiting += (call for call in message.tool_calls if call.name.lower() == "bash")
        if waiting and (message.tool or "").lower() == "bash":
            call = waiting.pop(0)
            if not _was_hidden(call):
                command = str(call.input.get("command"))[:200]
                yield f"$ {command}\n{message.text[-_OUTPUT_CHARACTERS:]}"
