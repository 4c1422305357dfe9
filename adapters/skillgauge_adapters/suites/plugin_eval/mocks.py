"""The `mocks/` folders of `claude plugin eval`: one Markdown file for each MCP tool."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve

from skillgauge.files.javascript_values import to_string
from skillgauge.files.yaml import YamlList, YamlMap
from skillgauge.kernel import Condition, InputError, Mock, MockReply, MockTool, Service
from skillgauge.suites.mock_format import files_named_in, require_condition, require_name
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.documents import files_named, load, located
from skillgauge_adapters.suites.fields import FieldError, Fields
from skillgauge_adapters.suites.fixtures import Fixtures
from skillgauge_adapters.suites.plugin_eval.markdown import read_markdown

_SERVER, _TOOLS = "_server.md", "_tools.json"
_TYPES = ("string", "number", "boolean", "array", "object")
_PATTERN = re.compile(r"/(.*)/([is]*)", re.DOTALL)
_PARTS = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\$", re.DOTALL)


class _Responder(NamedTuple):
    mocks: tuple[Mock, ...]
    abort_when: str | None


def add_mocks(
    builder: CaseBuilder, folders: Sequence[Path], declared: Mapping[str, str], fixtures: Fixtures
) -> None:
    """`folders` go from the suite's to the case's. For each tool, the last one wins."""
    responders: dict[str, dict[str, _Responder]] = {}
    described: dict[tuple[str, str], MockTool] = {}
    for server in (each for folder in folders for each in sorted(folder.glob("[!.]*/"))):
        name = declared.get(server.name, server.name)
        described |= {(name, tool.name): tool for tool in _descriptions(server, fixtures)}
        # `_server.md` first, so that a tool's own file takes the tool from it.
        paths = files_named(server, re.compile(r".+\.md"))
        for path in sorted(paths, key=lambda path: path.name != _SERVER):
            responders.setdefault(name, {}).update(_responders(path, fixtures))
    for name, tools in responders.items():
        try:
            for tool in tools:
                require_name("mcp", name, tool)
        except ValueError as error:
            builder.block(f"the server {name} cannot be mocked: {error}")
            continue
        mocks = (evolve(mock, tool=tool) for tool, own in tools.items() for mock in own.mocks)
        offered = (described.get((name, tool), MockTool(tool)) for tool in tools)
        builder.mocks.append(Service("mcp", name, (*mocks,), (*offered,), misses_are_errors=True))
        for reasons in dict.fromkeys(filter(None, (own.abort_when for own in tools.values()))):
            builder.criterion(f"No call to {name} gives one of these reasons to abort: {reasons}")
    # Beside mocks, a server that has none is not started either.
    unmocked = sorted(set(declared.values()) - responders.keys()) if responders else ()
    builder.mocks += (Service("mcp", name, misses_are_errors=True) for name in unmocked)


def _descriptions(server: Path, fixtures: Fixtures) -> Iterator[MockTool]:
    try:
        path = fixtures.locate(_TOOLS, server)
    except ValueError as error:
        raise InputError(f"{server / _TOOLS}:1: {error}.") from None
    if path is None:
        return
    with located(path):
        for tool in Fields(load(path), "a list of tools", 1).sections("tools"):
            schema = tool.value("input_schema")
            own = MockTool(tool.text("name"), tool.optional("description") or "")
            yield evolve(own, input_schema=schema) if isinstance(schema, dict) else own


def _responders(path: Path, fixtures: Fixtures) -> dict[str, _Responder]:
    fields, body, _ = read_markdown(path, fixtures)
    body = re.sub(r"\A\s*\n", "", body).rstrip()
    with located(path, offset=1):
        if (kind := fields.name("type") or "fixed") not in ("fixed", "agent"):
            raise fields.error("type", "must be agent, or left out")
        try:
            files = files_named_in(body, partial(fixtures.matching, base=path.parent))
        except ValueError as error:
            raise FieldError(0, str(error)) from None
        guard = tuple(_conditions(fields.value("expect"), fields))
        if kind == "agent" and not body:
            raise fields.error("type", "is agent, so the body must say how to play the server")
        if kind == "agent":
            answer = Mock(when=guard, brief=body, files=files)
        else:
            reply = MockReply(text=body, files=files, code=int(fields.flag("error", False)))
            answer = Mock(when=guard, replies=(reply,))
        breach = MockReply(code=1, fails_trial=f"a call to {path.stem} broke its `expect`")
        mocks = (answer, Mock(replies=(breach,))) if guard else (answer,)
        responder = _Responder(mocks, fields.name("abort_when") if kind == "agent" else None)
        tools = fields.texts("tools") if path.name == _SERVER else [path.stem]
        if not tools:
            raise fields.error("tools", "must list the tools that this file answers")
        if unknown := fields.rest():
            raise fields.error(min(unknown), "is not a key of this kind of mock")
    return dict.fromkeys(tools, responder)


def _conditions(rules: Any, fields: Fields) -> Iterator[Condition]:
    if rules is None:
        return
    if not isinstance(rules, YamlMap):
        raise fields.error("expect", "must map paths in the call's input to rules")
    for key, rule in rules.items():
        if rule in _TYPES:
            condition = Condition((), "schema", {"type": rule})
        elif isinstance(rule, str) and (pattern := _PATTERN.fullmatch(rule)):
            # In JavaScript, `$` does not match before a last newline.
            source = _PARTS.sub(lambda part: r"\Z" if part[0] == "$" else part[0], pattern[1])
            condition = Condition((), "regex", f"(?a{pattern[2]}){source}")
        elif isinstance(rule, YamlList):
            texts = [_as_text(each, rule.spelling.get(n)) for n, each in enumerate(rule)]
            condition = Condition((), "one_of", texts)
        elif rule is None or isinstance(rule, dict):
            raise fields.error("expect", f"has no rule for `{key}`; write a nested key as a.b")
        else:
            condition = Condition((), "one_of", [_as_text(rule, rules.spelling.get(key))])
        try:
            require_condition(condition)
        except ValueError as error:
            raise fields.error("expect", f"is refused: {error}") from None
        yield evolve(condition, path=tuple(key.split(".")))


def _as_text(value: Any, spelling: str | None) -> str:
    """Its YAML reader takes `yes` and `off` for text, and ours for truth values."""
    if isinstance(value, bool) and spelling and spelling.lower() not in ("true", "false"):
        return spelling
    return to_string(value)
