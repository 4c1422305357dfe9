"""A trial or an episode as numbered steps, in the order of events, for a model to read.

Judges' answers are stored by their prompts, so a change to what is shown here costs users money.
"""

import json
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from skillgauge.kernel.assets import SKILL_FILE
from skillgauge.kernel.tools import usual_tool_name
from skillgauge.kernel.trials import Message, ToolCall, Trace

MAX_SHOWN_CHARACTERS = 20_000
"""The most that is shown of one file, tool call or result."""
_LEAST_SHOWN_CHARACTERS = 200
_WRITING = ("Write", "Edit")
_ONLY_READS = re.compile(r"\s*(?:cat|sed -n|head|tail|nl|less|type|Get-Content)\s[^;&|<>`\n]*")
_IN_A_SHELL = re.compile(r"\S*sh -l?c (['\"])(.*)\1", re.DOTALL)

StepKind = Literal["task", "user", "assistant", "answer", "tool_call", "tool_result"]


class Step(NamedTuple):
    kind: StepKind
    text: str
    message: int | None = None
    """The step's index in `Trace.messages`."""
    subagent: bool = False


def steps_of(
    trace: Trace,
    prompt: str,
    *,
    own_files: Collection[str] = (),
    shows_loading: bool = False,
    skill: str = "",
) -> list[Step]:
    """The steps, uncut. The first is the task, and the last is the answer if the model gave one.

    The loading of a skill is left out, since it would tell the arm. `own_files` are the paths of
    the files that the task is about: to read a SKILL.md among them loads nothing. If `skill` names
    the one that is tested, the loading of any other is shown, as a step that it may ask for or ban.
    """
    messages: list[tuple[int | None, Message]] = list(enumerate(trace.messages or ()))
    has_prompt = bool(messages) and messages[0][1].role == "user"
    first, said = messages.pop(0) if has_prompt else (None, Message("user"))
    if not any(message.tool_calls for _, message in messages):
        messages.insert(0, (None, Message("assistant", tool_calls=trace.tool_calls or ())))
    steps = [Step("task", prompt or said.text, first)]
    waiting: dict[tuple[str | None, bool], list[bool]] = {}
    for place, message in messages:
        own = message.subagent
        if message.role == "tool":
            hidden = waiting.get((message.tool, own))
            if not (hidden and hidden.pop(0)):
                steps.append(Step("tool_result", _result(message), place, own))
        elif message.text:
            steps.append(Step(message.role, message.text, place, own))
        for call in message.tool_calls:
            is_hidden = not (shows_loading or _is_about_another(call, skill))
            is_hidden = is_hidden and loads_a_skill(call, own_files)
            waiting.setdefault((call.name, own), []).append(is_hidden)
            if not is_hidden:
                steps.append(Step("tool_call", _call(call), place, own))
    return _with_answer(steps, trace)


def all_replies(trace: Trace) -> str:
    """What the model said in every turn. The last turn's `output` may be a mere "Done"."""
    own = [message for message in trace.messages or () if not message.subagent]
    last = max((place for place, each in enumerate(own) if each.role == "user"), default=0)
    earlier = (each.text for each in own[:last] if each.role == "assistant")
    return "\n\n".join(filter(None, (*earlier, trace.output)))


def loads_a_skill(call: ToolCall, own_files: Collection[str] = ()) -> bool:
    """Whether the call does nothing but load a skill, on any host."""
    tool = usual_tool_name(call.name)
    if tool == "Skill":
        return True
    given = " ".join(map(str, call.input.values())).replace("\\", "/")
    if SKILL_FILE not in given or any(
        posixpath.basename(path) == SKILL_FILE and names_path(given, path) for path in own_files
    ):
        return False
    if tool == "Bash":
        command = str(call.input.get("command") or call.input.get("cmd"))
        inner = _IN_A_SHELL.fullmatch(command)
        return _ONLY_READS.fullmatch(inner[2] if inner else command) is not None
    return tool == "Read"


def acts(call: ToolCall) -> bool:
    """Whether the call runs a command or changes a file, on any host."""
    return usual_tool_name(call.name) in ("Bash", *_WRITING) and not loads_a_skill(call)


def names_path(text: str, path: str) -> bool:
    """Whether the text names this file, by its path or by the last parts of it.

    `a.md` does not name `data.md`, and `old/a.md` does not name `new/a.md`.
    """
    name = re.escape(posixpath.basename(path))
    written = re.finditer(rf"(?<![\w./-])((?:[\w.-]*/)*){name}(?![\w/-]|\.\w)", text, re.ASCII)
    for found in written:
        named = posixpath.normpath(found[0])
        # An absolute path starts with the workspace's own, which is not known here.
        if f"/{path}".endswith(f"/{named}") or _is_in_workspace(named, path):
            return True
    return False


def _is_about_another(call: ToolCall, skill: str) -> bool:
    """Whether the call loads another skill by name. A folder need not have its skill's name."""
    if not skill or usual_tool_name(call.name) != "Skill":
        return False
    return not re.search(rf"(?<![\w-]){re.escape(skill)}(?![\w-])", str(call.input), re.IGNORECASE)


def _is_in_workspace(named: str, path: str) -> bool:
    folder = named.removesuffix(f"/{path}")
    return named.startswith("/") and folder != named and "/skills" not in folder


def shown_length(texts: Iterable[str], room: int) -> int:
    """The length to which the longest of these texts must be cut, for all to fit in the room."""
    lengths = sorted(map(len, texts))
    for place, length in enumerate(lengths):
        if (share := room // (len(lengths) - place)) < min(length, MAX_SHOWN_CHARACTERS):
            return max(share, _LEAST_SHOWN_CHARACTERS)
        room -= min(length, MAX_SHOWN_CHARACTERS)
    return MAX_SHOWN_CHARACTERS


def is_never_cut(step: Step) -> bool:
    return step.kind in ("task", "answer")


def heading(number: int, step: Step) -> str:
    return f"Step {number}" + (", in a subagent" if step.subagent else "")


def _with_answer(steps: Sequence[Step], trace: Trace) -> list[Step]:
    said = [step.text for step in steps if step.kind == "assistant" and not step.subagent]
    # A runner's `output` may be more than its messages hold.
    if not said or (trace.output.strip() and said[-1].strip() not in trace.output):
        return [*steps, Step("answer", trace.output)]
    if steps[-1].kind == "assistant" and not steps[-1].subagent:
        return [*steps[:-1], steps[-1]._replace(kind="answer")]
    return list(steps)


def _call(call: ToolCall) -> str:
    return "\n".join((call.name, *_arguments(call)))


def _arguments(call: ToolCall) -> Iterator[str]:
    for name, value in call.input.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        yield f"{name}: {text}"


def _result(message: Message) -> str:
    outcome = "failed" if message.failed else "succeeded"
    return f"{message.tool or 'The tool'} {outcome}.\n{message.text}".rstrip()
