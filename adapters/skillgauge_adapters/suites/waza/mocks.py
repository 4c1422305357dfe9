"""waza's `mcp_mocks` and `command_mocks`."""

import json
import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from attrs import evolve

from skillgauge.files.text import read_bytes
from skillgauge.kernel import Condition, Mock, MockReply, MockTool, Service
from skillgauge.suites.mock_format import MAX_DELAY_SECONDS, require_condition, require_name
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.documents import load, located
from skillgauge_adapters.suites.fields import Fields

_USED_UP = "The mock's sequence is used up."
_GO_ESCAPES = {ord(each): f"\\u{ord(each):04x}" for each in "<>&\u2028\u2029"}


def add_servers(builder: CaseBuilder, holder: Fields, folder: Path) -> None:
    """Add the `mcp_mocks` of a task or of eval.yaml, whose folder is `folder`."""
    for server in holder.sections("mcp_mocks"):
        name = server.text("name")
        tools: dict[str, tuple[MockTool, list[Mock]]] = {}
        if written := server.optional("fixtures"):
            top = builder.locate(written, folder)
            for path in sorted(top.rglob("*.json")):
                if not any(part.startswith(".") for part in path.relative_to(top).parts[:-1]):
                    tools |= _tools_in_file(name, builder.locate(path.name, path.parent))
        tools |= _tools(name, server.value("tools"), server.line)
        if not tools:
            raise server.error("tools", "is missing, and so is `fixtures`")
        _refuse_the_rest(server)
        if all((each.kind, each.name) != ("mcp", name) for each in builder.mocks):
            offered = tuple(tools[each][0] for each in sorted(tools))
            mocks = tuple(mock for _, own in tools.values() for mock in own)
            builder.mocks.append(Service("mcp", name, mocks, offered, misses_are_errors=True))


def add_commands(builder: CaseBuilder, holder: Fields, folder: Path) -> None:
    for command in holder.sections("command_mocks"):
        name = command.text("name")
        with _refusing(command, "name"):
            require_name("command", name)
        output, used_up = partial(_output, builder, folder), MockReply(stderr=_USED_UP, code=1)
        mocks = [
            _mock(each, _command_conditions(each), output, used_up)
            for each in command.sections("responses")
        ]
        if (calls := command.whole("expect_calls")) is not None:
            builder.check("calls_tool", name, min=calls, max=calls, attempts=True)
        _refuse_the_rest(command)
        builder.mocks.append(Service("command", name, tuple(mocks), misses_are_errors=True))


def _tools_in_file(server: str, path: Path) -> dict[str, tuple[MockTool, list[Mock]]]:
    with located(path):
        fields = Fields(document := load(path), "a tool", 1)
        return _tools(server, fields.value("tools") or {path.stem: document}, 1)


def _tools(server: str, written: Any, line: int) -> dict[str, tuple[MockTool, list[Mock]]]:
    if not isinstance(written, dict):
        written = Fields(written, "`tools`", line).rest() if written else {}
    tools = {}
    for name, value in written.items():
        fields = Fields(value, f"the tool {name}", line)
        with _refusing(fields, name):
            require_name("mcp", server, name)
        tool = MockTool(name, fields.optional("description") or "")
        if schema := fields.section("input_schema").rest():
            tool = evolve(tool, input_schema=schema)
        mocks = (
            _mock(each, _tool_conditions(each), _result, MockReply(text=_USED_UP, code=1))
            for each in fields.sections("responses")
        )
        tools[name] = tool, [evolve(mock, tool=name) for mock in mocks]
        _refuse_the_rest(fields)
    return tools


def _mock(
    response: Fields,
    conditions: Iterator[Condition],
    reply: Callable[[Fields], MockReply],
    used_up: MockReply,
) -> Mock:
    when = tuple(conditions)
    with _refusing(response, "responses"):
        for condition in when:
            require_condition(condition)
    replies = []
    for step in (steps := response.sections("sequence")) or [response]:
        delay = (step.whole("delay_ms", 0, MAX_DELAY_SECONDS * 1000) or 0) / 1000
        replies.append(evolve(reply(step), verbatim=True, delay_seconds=delay))
        _refuse_the_rest(step)
    _refuse_the_rest(response)
    return Mock(when=when, replies=(*replies, used_up) if steps else tuple(replies))


def _tool_conditions(response: Fields) -> Iterator[Condition]:
    if whole := response.section("match").rest():
        yield Condition((), "equals", whole)
    for name, pattern in _texts_by_key(response, "match_regex").items():
        yield Condition((name,), "go_regex", pattern)
    if schema := response.section("match_schema").rest():
        yield Condition((), "schema", schema)


def _command_conditions(response: Fields) -> Iterator[Condition]:
    if len(response.keys & {"args", "args_regex"}) != 1:
        raise response.error("args", "or `args_regex` is needed, and not both")
    key = "args" if "args" in response.keys else "args_regex"
    spelt = getattr(response.value(key), "spelling", {})
    words = [spelt.get(place, "") for place in range(len(response.items(key)))]
    if key == "args":
        yield Condition(("args",), "equals", words)
    else:
        yield Condition(("args",), "schema", {"minItems": len(words), "maxItems": len(words)})
        for place, pattern in enumerate(words):
            yield Condition(("args", str(place)), "go_regex", f"^(?:{pattern})$")
    for name, value in _texts_by_key(response, "environment").items():
        yield Condition(("env", name), "equals", value)
    if folder := response.optional("workdir"):
        yield Condition(("cwd",), "equals", posixpath.normpath(folder))


def _result(step: Fields) -> MockReply:
    value, error = step.value("return"), step.optional("error")
    return MockReply(text=error, code=1) if error else MockReply(text=_as_go_encodes(value))


def _output(builder: CaseBuilder, folder: Path, step: Fields) -> MockReply:
    stdout = step.value("stdout")
    text = stdout or "" if isinstance(stdout, str | None) else _as_go_encodes(stdout)
    fixture = step.optional("fixture")
    return MockReply(
        text=text,
        data=read_bytes(builder.locate(fixture, folder)) if fixture else None,
        stderr=step.spelling("stderr") or "",
        code=step.whole("exit_code", 0, 255) or 0,
    )


def _as_go_encodes(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    return text.translate(_GO_ESCAPES)


def _texts_by_key(fields: Fields, key: str) -> dict[str, str]:
    if fields.section(key).keys and len(mapping := fields.value(key)) != len(mapping.spelling):
        raise fields.error(key, "must map names to texts")
    return dict(getattr(fields.value(key), "spelling", {}))


def _refuse_the_rest(fields: Fields) -> None:
    if unknown := fields.rest():
        raise fields.error(min(unknown), "is not a key of a mock that skillgauge knows")


@contextmanager
def _refusing(fields: Fields, key: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise fields.error(key, f"is refused: {error}") from None
