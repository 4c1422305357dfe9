"""What a judge is shown of a trial. Stored verdicts are found by it, so a change costs money."""

import json
import posixpath
from collections.abc import Iterable, Iterator, Sequence

from skillgauge.files import documents
from skillgauge.kernel import Case, File, Message, ToolCall, Trace

MAX_SHOWN_CHARACTERS = 20_000
"""The most that a judge is shown of one file or tool call. The answer itself is never cut."""
MAX_LISTING_CHARACTERS = 400_000
_OUTPUT_CHARACTERS = 2_000

WORK = ("answer", "tool_calls", "command_output", "conversation", "files_written")


def materials_of(case: Case, trace: Trace, criteria: Sequence[str]) -> dict[str, str]:
    """What a judge is shown.

    Nothing in it names the model, or shows whether a skill was loaded unless a criterion asks.
    """
    is_asked = any("SKILL.md" in criterion for criterion in criteria)
    calls = (
        _clip(f"{call.name} {json.dumps(call.input, ensure_ascii=False)}")
        for call in trace.tool_calls or ()
        if is_asked or not loads_a_skill(call)
    )
    # A trace of store format 1 has no messages. Its verdicts were given on the bytes as they came.
    shows_bytes = trace.messages is None
    materials = {
        "task": case.prompt,
        "files_given": _listing(case.files, shows_bytes),
        "reference_answer": case.reference or "",
        "conversation": _earlier_turns(trace.messages or ()),
        "tool_calls": "\n".join(calls),
        "command_output": "\n\n".join(_command_output(trace.messages or ())),
        "files_written": _listing(trace.files or (), shows_bytes),
    }
    return {name: text for name, text in materials.items() if text} | {"answer": trace.output}


def unseen(trace: Trace, criterion: str) -> str | None:
    """Why a judge could not see the file that this criterion may be about."""
    for file in trace.files or ():
        if documents.is_document(file.path) or posixpath.basename(file.path) in criterion:
            try:
                documents.text_of(file)
            except documents.Unreadable as error:
                return f"{file.path} cannot be read: {error}"
            except documents.FakeDocument:
                continue
    return None


def faked(trace: Trace, criterion: str) -> str | None:
    """What is wrong with a document that this criterion names."""
    for file in trace.files or ():
        if documents.is_document(file.path) and posixpath.basename(file.path) in criterion:
            try:
                documents.text_of(file)
            except documents.FakeDocument as error:
                return f"{file.path}: {error}"
            except documents.Unreadable:
                continue
    return None


def loads_a_skill(call: ToolCall) -> bool:
    is_writing = call.name.lower() in ("write", "edit")
    return call.name.lower() == "skill" or ("SKILL.md" in str(call.input) and not is_writing)


def _earlier_turns(messages: Sequence[Message]) -> str:
    """The conversation from the first reply to the user's last message."""
    said = [each for each in messages[1:] if each.role != "tool" and not each.subagent]
    last = max((place for place, each in enumerate(said) if each.role == "user"), default=-1)
    return "\n\n".join(f"{each.role}: {_clip(each.text)}" for each in said[: last + 1] if each.text)


def _command_output(messages: Sequence[Message]) -> Iterator[str]:
    waiting: list[ToolCall] = []
    for message in (each for each in messages if not each.subagent):
        waiting += (call for call in message.tool_calls if call.name.lower() == "bash")
        if waiting and (message.tool or "").lower() == "bash":
            call = waiting.pop(0)
            if not loads_a_skill(call):
                command = str(call.input.get("command"))[:200]
                yield f"$ {command}\n{message.text[-_OUTPUT_CHARACTERS:]}"


def _listing(files: Iterable[File], shows_bytes: bool) -> str:
    shown, room = [], MAX_LISTING_CHARACTERS
    for file in files:
        try:
            text = _clip(documents.text_of(file)) if room > 0 else "(not shown)"
        except (documents.FakeDocument, documents.Unreadable) as error:
            text = f"(not shown: {error})"
            if shows_bytes and not documents.is_document(file.path):
                text = _clip(file.content.decode("utf-8-sig", errors="replace"))
        shown.append(f"{file.path}:\n{text}")
        room -= len(text)
    return "\n\n".join(shown)


def _clip(text: str) -> str:
    left_out = len(text) - MAX_SHOWN_CHARACTERS
    return text if left_out <= 0 else f"{text[:MAX_SHOWN_CHARACTERS]}\n({left_out} more characters)"
