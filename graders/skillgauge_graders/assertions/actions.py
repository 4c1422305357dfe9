"""Checks on what the model did. They read the trace's events, and never guess from its prose."""

import json
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import ClassVar

from attrs import frozen

from skillgauge.kernel import COMMAND, Assertion, Check, File, ToolCall, Trace
from skillgauge_graders import documents
from skillgauge_graders.assertions.keys import (
    Keys,
    option,
    require_inside,
    require_options,
    require_text,
    text,
)
from skillgauge_graders.assertions.text import NO_WAY_TO_WRITE, search, validate_pattern

_NOT_RECORDED = Check(None, "no tool calls were recorded, and prose is no evidence of one")


class CallsTool:
    name = "calls_tool"
    keys: ClassVar[Keys] = {
        "target": text("A tool's name, in which * stands for any text."),
        "input_match": option("string", "A regular expression for the call's input, as JSON."),
        "min": option("integer", "The fewest calls: 1 unless given, or 0 beside `max`."),
        "max": option("integer", "The most calls. 0 forbids the tool."),
    }

    def validate(self, assertion: Assertion) -> None:
        require_text(assertion)
        require_options(assertion, self.keys)
        if pattern := assertion.options.get("input_match"):
            validate_pattern(pattern)
        least, most = _bounds(assertion)
        if least > most:
            raise ValueError("`min` is above `max`")

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        if trace.tool_calls is None:
            return _NOT_RECORDED
        least, most = _bounds(assertion)
        named = [call for call in trace.tool_calls if _is(call.name, assertion.target)]
        pattern = assertion.options.get("input_match")
        calls = sum(not pattern or search(pattern, _input_of(call)) for call in named)
        if least <= calls <= most:
            return Check(True)
        if calls:
            return Check(False, f"such calls: {calls}")
        if named:
            return Check(False, "no call had such an input")
        return _missed([assertion.target], trace)


def _bounds(assertion: Assertion) -> tuple[int, float]:
    options = assertion.options
    return options.get("min", int("max" not in options)), options.get("max", float("inf"))


def _input_of(call: ToolCall) -> str:
    return json.dumps(call.input, ensure_ascii=False, separators=(",", ":"))


class ToolOrder:
    name = "tool_order"
    keys: ClassVar[Keys] = {
        "target": {"type": "array", "items": {"type": "string"}, "minItems": 1},
        "match": option("string", "in_order unless given, which allows other calls between.")
        | {"enum": ["in_order", "exact", "first_use"]},
    }

    def validate(self, assertion: Assertion) -> None:
        tools = assertion.target
        if not isinstance(tools, list) or not tools or not all(isinstance(t, str) for t in tools):
            raise ValueError("`target` must be a list of tools' names")
        require_options(assertion, self.keys)

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        if trace.tool_calls is None:
            return _NOT_RECORDED
        called = [call.name.casefold() for call in trace.tool_calls]
        wanted = [tool.casefold() for tool in assertion.target]
        match = assertion.options.get("match")
        remaining = iter(dict.fromkeys(called) if match == "first_use" else called)
        if called == wanted if match == "exact" else all(tool in remaining for tool in wanted):
            return Check(True)
        return _missed(assertion.target, trace)


def _is(name: str, pattern: str) -> bool:
    return fnmatchcase(name.casefold(), pattern.casefold())


def _missed(tools: Iterable[str], trace: Trace) -> Check:
    """A failure, unless the model could not have called one of these tools."""
    called = [call.name for call in trace.tool_calls or ()]
    for tool in tools if trace.tools_offered is not None else ():
        if not any(_is(name, tool) for name in (*(trace.tools_offered or ()), *called)):
            return Check(None, f"the model was not given the tool {tool}")
    return Check(False, f"it called {', '.join(called[:12]) or 'no tool'}")


@frozen
class FileExists:
    name: str
    wanted: bool

    keys: ClassVar[Keys] = {"target": text("A path or glob, among the files that the trial wrote.")}

    def validate(self, assertion: Assertion) -> None:
        require_inside(require_text(assertion), "target")

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        if trace.files is None:
            return NO_WAY_TO_WRITE
        pattern = str(PurePosixPath(assertion.target))
        patterns = (pattern, pattern.replace("**/", ""))
        written = [file.path for file in trace.files]
        found = [p for p in written if p == pattern or any(fnmatchcase(p, x) for x in patterns)]
        if self.wanted and found and all(_is_fake(f) for f in trace.files if f.path in found):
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
    """The grader runs it, since a check itself may not wait."""

    name = COMMAND
    keys: ClassVar[Keys] = {"target": text("A shell command that exits 0 in a good workspace.")}

    def validate(self, assertion: Assertion) -> None:
        require_text(assertion)

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        return Check(None, "it runs only with --sandbox")
