"""What a trial did, as the lines of text in which `claude plugin eval` searches."""

from collections.abc import Callable, Mapping

from skillgauge.files.javascript_values import code_units, stringify
from skillgauge.kernel import Check, MockedCall, Trace
from skillgauge_graders.assertions.sources import NO_WAY_TO_WRITE


def _created_files(trace: Trace) -> list[str] | Check:
    if trace.files is None:
        return NO_WAY_TO_WRITE
    paths = (file.path for file in trace.files)
    return ["\n".join(sorted(paths, key=lambda path: list(code_units(path))))]


def _mock_calls(trace: Trace) -> list[str] | Check:
    if trace.mocked is None:
        return Check(None, "no calls to mocks were recorded")
    lines = (_line(each) for each in trace.mocked if each.call.kind == "mcp")
    return ["\n".join(lines)]


def _line(mocked: MockedCall) -> str:
    name = mocked.call.name
    output = mocked.output or f"({name} completed with no output)"
    end = {"isError": True, "verdict": "tool_error"} if mocked.failed else {"verdict": "ok"}
    return stringify({"tool": name, "input": dict(mocked.call.input), "output": output, **end})


LISTINGS: Mapping[str, Callable[[Trace], list[str] | Check]] = {
    "created_files": _created_files,
    "mock_calls": _mock_calls,
}
