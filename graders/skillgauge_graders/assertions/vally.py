"""`vally`: that tool's static graders, each with the meaning that it has there."""

import stat
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from skillgauge.files import globs, javascript_patterns
from skillgauge.files.javascript_values import stringify
from skillgauge.kernel import Assertion, Check, Message, ToolCall, Trace, usual_tool_name
from skillgauge.suites.copilot_tools import copilot_arguments, tool_spellings
from skillgauge_graders.assertions.keys import Keys, require_text, text
from skillgauge_graders.assertions.sources import NO_WAY_TO_WRITE

Options = Mapping[str, Any]
_OPTIONS = "value case_sensitive pattern file anywhere deleted max tools needs turn scope"
_NO_CALLS = Check(None, "no tool calls were recorded")


class _Undecided(Exception):
    """The trace cannot show the result, or Vally would report an error."""


class _Call(NamedTuple):
    names: set[str]
    arguments: Mapping[str, Any]
    result: str | None


def _search(pattern: str, text: str) -> bool:
    pattern, flags = javascript_patterns.split_flags(pattern)
    return javascript_patterns.search(pattern, text, flags)


def _holds(texts: Iterable[str], options: Options) -> bool:
    if "pattern" in options:
        return any(_search(options["pattern"], each) for each in texts)
    fold = str if options.get("case_sensitive") or "file" in options else str.lower
    return any(fold(options["value"]) in fold(each) for each in texts)


def _messages(trace: Trace, options: Options) -> Sequence[Message]:
    """The messages of the turn and the agents that a grader is limited to."""
    if trace.messages is None:
        raise _Undecided("the conversation was not recorded")
    turn, scope, kept = -1, options.get("scope"), []
    for message in trace.messages:
        turn += message.role == "user" and not message.subagent
        is_in_scope = scope is None or message.subagent == (scope == "subagent")
        if is_in_scope and options.get("turn", turn) == turn:
            kept.append(message)
    if not kept:
        raise _Undecided("the trial has no such turn or subagent")
    return kept


def _is_limited(options: Options) -> bool:
    return "turn" in options or "scope" in options


def _output(trace: Trace, options: Options) -> str:
    if not _is_limited(options):
        return trace.last_turn()[-1]
    said = (each.text for each in reversed(_messages(trace, options)) if each.role == "assistant")
    return next(filter(None, said), "")


def _in_output(trace: Trace, options: Options) -> bool:
    return _holds([_output(trace, options)], options)


def _in_transcript(trace: Trace, options: Options) -> bool:
    return _holds((m.text for m in _messages(trace, options) if m.role == "assistant"), options)


def _in_files(trace: Trace, options: Options) -> bool:
    if trace.files is None:
        raise _Undecided(NO_WAY_TO_WRITE.detail)
    left = trace.files if trace.workspace is None else trace.workspace
    files = {file.path: file for file in left if not stat.S_IFMT(file.mode)}
    glob = options["file"].removeprefix("./")
    found = [files[path] for path in {*globs.matching(glob, files, "shell"), *{glob} & {*files}}]
    if "anywhere" in options:
        return bool(found)
    texts = (file.content.decode(errors="replace") for file in found)
    return _holds((t.replace("\r\n", "\n") if "pattern" in options else t for t in texts), options)


_SEARCHES: Mapping[str, Callable[[Trace, Options], bool]] = {
    "output-contains": _in_output,
    "output-matches": _in_output,
    "transcript-contains": _in_transcript,
    "transcript-matches": _in_transcript,
    "file-contains": _in_files,
    "file-matches": _in_files,
    "file-exists": _in_files,
}


def _completed(trace: Trace, options: Options) -> Check:
    """A trial that ends in an error is never graded, so only the answer is left to check."""
    return Check(True) if _output(trace, options) else Check(False, "it gave no answer")


def _diff_empty(trace: Trace, options: Options) -> Check:
    if trace.files is None or trace.workspace is None:
        return NO_WAY_TO_WRITE
    if not trace.files:
        return Check(True)
    if any(file.path.rpartition("/")[2] == ".gitignore" for file in trace.workspace):
        return Check(None, "git may ignore the files that it changed")
    return Check(False, f"it changed {', '.join(file.path for file in trace.files[:5])}")


def _calls(trace: Trace, options: Options) -> list[_Call]:
    if trace.tool_calls is None:
        raise _Undecided(_NO_CALLS.detail)
    made: list[ToolCall] = []
    results: dict[int, str] = {}
    for message in _messages(trace, options) if trace.messages or _is_limited(options) else ():
        made += message.tool_calls
        waiting = (n for n, call in enumerate(made) if call.name == message.tool)
        if (number := next((n for n in waiting if n not in results), None)) is not None:
            results[number] = message.text
    return [
        _Call(tool_spellings(call.name), copilot_arguments(call), results.get(number))
        for number, call in enumerate(made if trace.messages else trace.tool_calls)
    ]


def _is_named(call: _Call, pattern: str) -> bool:
    return any(_search(pattern, name) for name in call.names)


def _fits(call: _Call, entry: Options) -> bool:
    if not _is_named(call, entry["name"]):
        return False
    own = {key: entry[key] for key in ("command", "path") if key in entry}
    for key, pattern in (*own.items(), *entry.get("args", {}).items()):
        if not isinstance(value := call.arguments.get(key), str) and key in own:
            raise _Undecided(f"a call that matches {entry['name']} has no `{key}`")
        if not (isinstance(value, str) and _search(pattern, value)):
            return False
    if "pattern" in entry and not _search(entry["pattern"], stringify(dict(call.arguments))):
        return False
    if "result" in entry and call.result is None:
        raise _Undecided("the result of a call was not recorded")
    return "result" not in entry or _search(entry["result"], call.result or "")


def _tool_calls(trace: Trace, options: Options) -> Check:
    calls, faults = _calls(trace, options), []
    for entry in options.get("required", ()):
        fitting = [_fits(call, entry) for call in calls]
        if sum(fitting) < entry.get("min_count", 1):
            faults.append(f"such calls to {entry['name']}: {sum(fitting)}")
        elif entry.get("final") and not fitting[-1]:
            faults.append(f"the last call was not to {entry['name']}")
    remaining = iter(calls)
    if not all(any(_fits(c, entry) for c in remaining) for entry in options.get("sequence", ())):
        faults.append("the calls were not made in that order")
    offered = set(map(usual_tool_name, trace.tools_offered or options.get("needs", ())))
    if faults and (lacked := set(options.get("needs", ())) - offered):
        return Check(None, f"the model was not given the tool {min(lacked)}")
    for entry in options.get("disallowed", ()):
        if any(_fits(call, entry) for call in calls):
            faults.append(f"it called {entry['name']}")
    return Check(not faults, "; ".join(faults))


def _tool_call_count(trace: Trace, options: Options) -> Check:
    watched, most = options.get("tools"), options["max"]
    calls = _calls(trace, options)
    count = sum(not watched or any(_is_named(call, each) for each in watched) for call in calls)
    if count <= most:
        return Check(True)
    return Check(False, f"calls: {count}", points=max(0, 1 - (count - most) / max(most, 1)))


_OTHERS: Mapping[str, Callable[[Trace, Options], Check]] = {
    "completed": _completed,
    "exit-success": _completed,
    "error-count": lambda trace, options: Check(True),  # A trial with an error is never graded.
    "diff-empty": _diff_empty,
    "tool-calls": _tool_calls,
    "tool-call-count": _tool_call_count,
}


class Vally:
    name = "vally"
    keys: ClassVar[Keys] = {
        "target": text("The type of a grader. The reader of Vally's suites writes it."),
        **{key: {} for key in (*_OPTIONS.split(), "required", "disallowed", "sequence")},
    }

    def validate(self, assertion: Assertion) -> None:
        if require_text(assertion).replace("-not-", "-") not in (known := [*_SEARCHES, *_OTHERS]):
            raise ValueError(f"unknown type {assertion.target!r}; use {', '.join(known)}")

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        kind = assertion.target.replace("-not-", "-")
        try:
            if kind in _OTHERS:
                return _OTHERS[kind](trace, assertion.options)
            is_found = _SEARCHES[kind](trace, assertion.options)
        except _Undecided as reason:
            return Check(None, str(reason))
        if is_found == (kind == assertion.target):
            return Check(True)
        return Check(False, "found" if is_found else "not found")
