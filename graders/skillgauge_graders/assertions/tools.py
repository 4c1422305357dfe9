"""Checks on tool calls. They read the trace's events, and never guess from its prose."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import ClassVar

from skillgauge.files import patterns
from skillgauge.kernel import HTTP, Assertion, Check, ToolCall, Trace, usual_tool_name
from skillgauge_graders.assertions.keys import (
    Keys,
    option,
    require_options,
    require_text,
    text,
)
from skillgauge_graders.assertions.text import SYNTAX_KEYS, engine_of

_NOT_RECORDED = Check(None, "no tool calls were recorded, and prose is no evidence of one")

_PATTERNS = ("input_match", "command", "path")
_INPUTS = ("first_input", "last_input")
_PATH_KEYS = ("file_path", "path", "notebook_path", "changes")
_WRAPPED = re.compile(r"\S*sh -l?c (['\"].*)", re.DOTALL)
_QUOTED = r"'[^']*'|\"[^\"]*\""
_SEPARATOR = re.compile(r"&&|\|\||[;|\n]")
_ONLY_SHOWS = re.compile(
    r"\s*(#|(cat|echo|printf|ls|head|tail|less|more|sed|grep|rg|wc|stat|file|find|which|test|chmod)\s)"
)
_NOT_STARTED = re.compile(
    r"(?i)permission to use|(was|been) (denied|blocked|rejected)|no such tool|unknown tool"
    r"|there is no tool|tool \S+ (is )?not (found|available)|command not found|can't open file"
    r"|sh: .*(no such file or directory|permission denied)"
)


class CallsTool:
    name = "calls_tool"
    keys: ClassVar[Keys] = {
        "target": text("A tool's name, in which * stands for any text, and | for or."),
        "runs": option("string", "Text in a shell command that was run, and not only shown."),
        "command": option("string", "A regular expression for the call's shell command."),
        "path": option("string", "A regular expression for the file that the call names."),
        "input_match": option("string", "A regular expression for the call's input, as JSON."),
        "min": option("integer", "The fewest calls: 1 unless given, or 0 beside `max`."),
        "max": option("integer", "The most calls. 0 forbids the tool."),
        "attempts": option("boolean", "A call that was refused counts toward `min` too."),
        **SYNTAX_KEYS,
    }

    def validate(self, assertion: Assertion) -> None:
        require_text(assertion)
        require_options(assertion, self.keys)
        _validate_patterns(assertion, _PATTERNS)
        least, most = _bounds(assertion)
        if least > most:
            raise ValueError("`min` is above `max`")

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        if trace.tool_calls is None:
            return _NOT_RECORDED
        least, most = _bounds(assertion)
        named = [call for call in trace.tool_calls if _names(assertion.target, call, trace)]
        if assertion.target == "*":  # A mocked command or web request is part of another call.
            inner = {each.call.name for each in trace.mocked or () if each.call.kind != "mcp"}
            named = [call for call in named if call.name not in inner]
        tried = [call for call in named if _fits(call, assertion)]
        # An attempt breaks a prohibition, but only a call that ran meets a requirement.
        must_run = least and not assertion.options.get("attempts")
        refused = [call for call in _refused(trace) if call in tried] if must_run else []
        calls = len(tried)
        if least <= calls - len(refused) and calls <= most:
            return Check(True)
        if least <= calls <= most:
            missed = _missed([assertion.target], trace)
            return missed if missed.passed is None else Check(False, "the call did not run")
        if calls:
            return Check(False, f"the number of such calls is {calls}")
        if named:
            return Check(False, "no call had such an input")
        return _missed([assertion.target], trace)


def _validate_patterns(assertion: Assertion, keys: Iterable[str]) -> None:
    engine = engine_of(assertion)
    for pattern in filter(None, map(assertion.options.get, keys)):
        (engine.validate if engine else patterns.validate_pattern)(pattern)


def _bounds(assertion: Assertion) -> tuple[int, float]:
    options = assertion.options
    return options.get("min", int("max" not in options)), options.get("max", float("inf"))


def _fits(call: ToolCall, assertion: Assertion) -> bool:
    options = assertion.options
    search = (engine_of(assertion) or patterns).search
    command = call.input.get("command", "")
    command = shlex.join(map(str, command)) if isinstance(command, list) else str(command)
    paths = [str(call.input[key]) for key in _PATH_KEYS if key in call.input]
    texts = {"input_match": [_input_of(call)], "command": [command], "path": paths}
    if (wanted := options.get("runs")) and not _runs(command, wanted):
        return False
    return all(
        any(search(options[key], text) for text in texts[key])
        for key in _PATTERNS
        if options.get(key)
    )


def _runs(command: str, wanted: str) -> bool:
    """Whether the command runs `wanted`. `cat check.py` does not run check.py."""
    if wrapped := _WRAPPED.fullmatch(command):
        with suppress(ValueError):
            command = shlex.split(wrapped[1])[0]
    if _SEPARATOR.search(wanted) or _ONLY_SHOWS.match(wanted):
        return wanted in command
    parts = _SEPARATOR.split(re.sub(_QUOTED, lambda m: _SEPARATOR.sub(" ", m[0]), command))
    return any(wanted in part and not _ONLY_SHOWS.match(part) for part in parts)


def _refused(trace: Trace) -> Iterator[ToolCall]:
    """The calls that came back without having started."""
    waiting: list[ToolCall] = []
    for message in trace.messages or ():
        waiting += message.tool_calls
        if call := next((each for each in waiting if each.name == message.tool), None):
            waiting.remove(call)
            if message.failed and _NOT_STARTED.search(message.text[:300]):
                yield call


def _input_of(call: ToolCall) -> str:
    return json.dumps(call.input, ensure_ascii=False, separators=(",", ":"))


class ToolOrder:
    name = "tool_order"
    keys: ClassVar[Keys] = {
        "target": {"type": "array", "items": {"type": "string"}, "minItems": 1},
        "match": option("string", "in_order unless given, which allows other calls between.")
        | {"enum": ["in_order", "exact", "first_use"]},
        "first_input": option("string", "With first_use: a pattern for the first tool's input."),
        "last_input": option("string", "With first_use: a pattern for the last tool's input."),
        **SYNTAX_KEYS,
    }

    def validate(self, assertion: Assertion) -> None:
        tools = assertion.target
        if not isinstance(tools, list) or not tools or not all(isinstance(t, str) for t in tools):
            raise ValueError("`target` must be a list of tools' names")
        require_options(assertion, self.keys)
        _validate_patterns(assertion, _INPUTS)
        if assertion.options.keys() & _INPUTS and assertion.options.get("match") != "first_use":
            raise ValueError("a pattern for an input needs `match: first_use`")

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        if trace.tool_calls is None:
            return _NOT_RECORDED
        if (match := assertion.options.get("match")) == "first_use":
            return _check_first_uses(assertion, trace)
        remaining = iter(trace.tool_calls)
        has_all = all(any(_is_step(tool, call) for call in remaining) for tool in assertion.target)
        if has_all and (match != "exact" or len(trace.tool_calls) == len(assertion.target)):
            return Check(True)
        return _missed(assertion.target, trace)


def _check_first_uses(assertion: Assertion, trace: Trace) -> Check:
    search, last = (engine_of(assertion) or patterns).search, len(assertion.target) - 1
    inputs = dict(zip((0, last), map(assertion.options.get, _INPUTS), strict=True))
    previous = -1
    for step, tool in enumerate(assertion.target):
        uses = (
            place
            for place, call in enumerate(trace.tool_calls or ())
            if _names(tool, call, trace) and search(inputs.get(step) or "", _input_of(call))
        )
        if (first := next(uses, -1)) <= previous:
            return _missed(assertion.target, trace)
        previous = first
    return Check(True)


def _is_step(tool: str, call: ToolCall) -> bool:
    is_same = usual_tool_name(call.name).casefold() == usual_tool_name(tool).casefold()
    return is_same or _has_words(tool, call)


def _names(choices: str, call: ToolCall, trace: Trace) -> bool:
    with_words = (_has_words(each, call) for each in choices.split("|"))
    return _is(call.name, choices, trace) or any(with_words)


def _has_words(target: str, call: ToolCall) -> bool:
    """Whether a target such as `gh pr merge` or `HTTP POST */items` names this mocked call."""
    name, _, words = target.strip().partition(" ")
    if not words or name.casefold() != call.name.casefold():
        return False
    pattern = " ".join(words.split()).replace("[", "[[]").replace("?", "[?]")
    return fnmatchcase(f" {_words_of(call)} ", f"* {pattern} *")


def _words_of(call: ToolCall) -> str:
    if call.name == HTTP:
        return f"{call.input.get('method')} {call.input.get('url')}"
    return str(call.input.get("command", "")).partition(" ")[2]


def _is(name: str, choices: str, trace: Trace) -> bool:
    names = {name, usual_tool_name(name)}
    # Some hosts create and change files with one tool.
    offered = set(map(usual_tool_name, trace.tools_offered or ()))
    if "Edit" in names and "Edit" in offered and "Write" not in offered:
        names.add("Write")
    wanted = [usual_tool_name(each).casefold() for each in choices.split("|")]
    return any(fnmatchcase(each.casefold(), pattern) for each in names for pattern in wanted)


def _missed(tools: Iterable[str], trace: Trace) -> Check:
    """A failure, unless the model could not have called one of these tools."""
    mocked = {each.call.name for each in trace.mocked or () if each.call.kind != "mcp"}
    called = [
        f"{call.name} {_words_of(call)[:60]}".strip() if call.name in mocked else call.name
        for call in trace.tool_calls or ()
    ]
    refused = list(_refused(trace))
    answered = [call.name for call in trace.tool_calls or () if call not in refused]
    for tool in tools if trace.tools_offered is not None else ():
        bare = "|".join((tool, *(each.strip().partition(" ")[0] for each in tool.split("|"))))
        if not any(_is(name, bare, trace) for name in (*(trace.tools_offered or ()), *answered)):
            return Check(None, f"the model was not given the tool {tool}")
    return Check(False, f"it called {', '.join(called[:12]) or 'no tool'}")
