"""Reading the `mocks` and `env` keys of cases.yaml."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, get_args, get_type_hints
from urllib.parse import urlsplit

import yaml
from attrs import evolve

from skillgauge.files import go_patterns
from skillgauge.files.patterns import validate_pattern
from skillgauge.files.schemas import validate_schema
from skillgauge.kernel.mocks import (
    Condition,
    Mock,
    MockReply,
    MockTool,
    Service,
    ServiceCall,
    ServiceKind,
)

T = TypeVar("T")

FindFiles = Callable[[str], Mapping[str, bytes]]
"""The files that a relative path names, in which `*` is any part of one name. It may raise
`ValueError`."""

FILE_MARK = re.compile(r"\{\{\s*file:\s*((?:[^{}]|\{[^{}]*\})+?)\s*\}\}")
INPUT_IN_PATH = re.compile(r"\{\s*input\.([^{}]+?)\s*\}")
MAX_DELAY_SECONDS = 300

_PROGRAM = re.compile(r"[A-Za-z0-9][\w.+-]{0,63}", re.ASCII)
_OUR_OWN_PROGRAM = re.compile(r"(ba|da|z)?sh|env|python[\d.]*|node|rg|bwrap|socat")
_MCP_NAME = re.compile(r"(?!.*__)[\w-]{1,64}", re.ASCII)
_LONGEST_TOOL_NAME = 64
_HOST = re.compile(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?")
_HEADER = re.compile(r"[\w-]+", re.ASCII)
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_OUR_OWN_VARIABLE = re.compile(r"HOME|PATH|PWD|TMPDIR|(?i:(HTTPS?|ALL|NO)_PROXY)")
_TESTS = get_args(get_type_hints(Condition)["test"])

OUTPUT_KEYS: Mapping[ServiceKind, str] = {"command": "stdout", "mcp": "result", "http": "body"}
SHORT_CONDITIONS: Mapping[ServiceKind, Mapping[str, tuple[tuple[str, ...], Any]]] = {
    "command": {"args": (("line",), "glob"), "stdin": (("stdin",), "glob")},
    "mcp": {"input": ((), "subset")},
    "http": {
        "method": (("method",), "equals"),
        "url": (("url",), "glob"),
        "input": (("json",), "subset"),
    },
}
_REPLY_KEYS: Mapping[ServiceKind, tuple[str, ...]] = {
    kind: (OUTPUT_KEYS[kind], *own, "file", "delay", "verbatim", "fail")
    for kind, own in zip(
        OUTPUT_KEYS, (("stderr", "exit"), ("error",), ("status", "headers")), strict=True
    )
}


class MockError(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class _Entry:
    """A mapping, which knows its lines if it was read from a file."""

    def __init__(self, value: object, what: str, line: int, keys: Sequence[str] = ()) -> None:
        if not isinstance(value, dict):
            raise MockError(line, f"{what} must be a mapping of keys to values")
        self.values: dict[str, Any] = value
        self.line: int = getattr(value, "line", line)
        if keys and (unknown := [key for key in value if key not in keys]):
            raise self.error(unknown[0], f"is no key of {what}, which has {', '.join(keys)}")

    def line_of(self, key: str) -> int:
        return int(getattr(self.values, "lines", {}).get(key, self.line))

    def error(self, key: str, message: str) -> MockError:
        return MockError(self.line_of(key), f"`{key}` {message}")

    def section(self, key: str, keys: Sequence[str] = ()) -> "_Entry":
        value = self.values.get(key)
        return _Entry({} if value is None else value, f"`{key}`", self.line_of(key), keys)

    def rows(self, key: str, what: str, keys: Sequence[str]) -> list["_Entry"]:
        if not isinstance(rows := self.values.get(key) or [], list):
            raise self.error(key, "must be a list")
        return [_Entry(row, what, self.line_of(key), keys) for row in rows]

    def text(self, key: str) -> str:
        """A scalar as it was typed, or else compact JSON."""
        if (value := self.values.get(key)) is None or isinstance(value, str):
            return value or ""
        return str(getattr(self.values, "spelling", {}).get(key) or compact(self.json(key)))

    def json(self, key: str) -> Any:
        return self.checked(key, lambda value: json.loads(json.dumps(value, allow_nan=False)))

    def number(self, key: str, least: int, most: int, *kinds: type) -> Any:
        value = self.values.get(key)
        if value is not None and not (type(value) in kinds and least <= value <= most):
            raise self.error(key, f"must be an unquoted number from {least} to {most}")
        return value or 0

    def checked(self, key: str, read: Callable[[Any], T]) -> T:
        try:
            return read(self.values.get(key))
        except ValueError as error:
            raise self.error(key, f"cannot be used: {error}") from None

    def at_most_one(self, *keys: str) -> None:
        if len(given := [key for key in keys if key in self.values]) > 1:
            raise self.error(given[1], f"takes the place of `{given[0]}`; keep one of them")


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def read_env(value: object, line: int = 1) -> dict[str, str]:
    """Raises `MockError`."""
    entry = _Entry({} if value is None else value, "`env`", line)
    for name in entry.values:
        if not _VARIABLE.fullmatch(name) or "\0" in entry.text(name):
            raise entry.error(name, "is no variable: use letters, digits and _ in its name")
        if _OUR_OWN_VARIABLE.fullmatch(name):
            raise entry.error(name, "is set by the sandbox; leave it out of `env`")
    return {name: entry.text(name) for name in entry.values}


def read_mocks(
    value: object, find_files: FindFiles = lambda path: {}, line: int = 1
) -> tuple[Service, ...]:
    """The value of `mocks`, as YAML or plain JSON gives it. Raises `MockError`."""
    keys = ("commands", "mcp", "http", "unmatched")
    top = _Entry({} if value is None else value, "`mocks`", line, keys)
    if top.values.get("unmatched") not in (None, "error"):
        raise top.error("unmatched", "can only be `error`")
    reader = _Reader(find_files)
    services = [
        *reader.commands(top.section("commands")),
        *reader.servers(top.section("mcp")),
        *reader.hosts(top),
    ]
    is_strict = bool(top.values.get("unmatched"))
    return merged([evolve(each, misses_are_errors=is_strict) for each in services])


def merged(services: Sequence[Service]) -> tuple[Service, ...]:
    """One service for each name. Earlier mocks answer first, and earlier descriptions win."""
    whole: dict[tuple[str, str], Service] = {}
    for later in services:
        first = whole.setdefault((later.kind, later.name), later)
        if first is not later:
            tools = {tool.name: tool for tool in later.tools}
            for tool in first.tools:
                if tool != MockTool(tool.name) or tool.name not in tools:
                    tools[tool.name] = tool
            whole[later.kind, later.name] = evolve(
                first, mocks=first.mocks + later.mocks, tools=tuple(tools.values())
            )
    return tuple(whole.values())


def answer_files(services: Sequence[Service]) -> set[bytes]:
    """The contents of the files that mocks answer from, which no trial may be able to read."""
    mocks = [mock for service in services for mock in service.mocks]
    replies = [reply for mock in mocks for reply in mock.replies]
    named = [content for each in mocks for content in each.files.values()]
    named += (content for each in replies for content in (*each.files.values(), each.data or b""))
    return {content for content in named if content.strip()}


def require_name(kind: ServiceKind, name: str, tool: str = "") -> None:
    """Raise `ValueError` unless a service, or its tool, can be mocked under this name."""
    if kind == "command" and not _PROGRAM.fullmatch(name):
        raise ValueError("a program is named without a path or arguments, such as gh")
    if kind == "command" and _OUR_OWN_PROGRAM.fullmatch(name):
        raise ValueError("the trial itself runs on that program. Mock the service that it calls")
    if kind == "mcp" and not all(map(_MCP_NAME.fullmatch, filter(None, (name or " ", tool)))):
        raise ValueError("a name has only letters, digits, - and single _")
    if kind == "mcp" and len(f"mcp__{name}__{tool}") > _LONGEST_TOOL_NAME:
        raise ValueError(f"mcp__{name}__{tool} is over {_LONGEST_TOOL_NAME} characters")
    if kind == "http" and not _HOST.fullmatch(name):
        raise ValueError("it must start with http:// or https:// and a host, with no * in the host")
    if kind == "http" and (name == "localhost" or name.startswith("127.")):
        raise ValueError("that address is the trial's own. Start a server there in `setup`")


def require_condition(condition: Condition) -> None:
    """Raise `ValueError` if the condition could never be tested."""
    test, value = condition.test, condition.value
    wanted = {"schema": dict, "one_of": list, "equals": object, "subset": object}.get(test, str)
    if not isinstance(value, wanted):
        raise ValueError(f"`{test}` takes a {wanted.__name__}")
    if test == "schema":
        validate_schema(condition.value)
    elif test == "regex":
        validate_pattern(condition.value)
    elif test == "go_regex":
        go_patterns.validate(condition.value)


def files_named_in(text: str, find_files: FindFiles) -> dict[str, bytes]:
    """The files that a text's `{{file:PATH}}` can name. Raises `ValueError` if one names none."""
    files: dict[str, bytes] = {}
    for path in FILE_MARK.findall(text):
        if not (found := find_files(INPUT_IN_PATH.sub("*", path))):
            raise ValueError(f"there is no file {path!r} in the suite's folder")
        files |= found
    return files


class _Reader:
    def __init__(self, find_files: FindFiles) -> None:
        self._find_files = find_files

    def commands(self, programs: _Entry) -> Iterator[Service]:
        for name in programs.values:
            _check_name(programs, name, "command", name)
            yield Service("command", name, self._mocks(programs, name, "command"))

    def servers(self, servers: _Entry) -> Iterator[Service]:
        for name in servers.values:
            _check_name(servers, name, "mcp", name)
            if not (server := servers.section(name)).values:
                raise servers.error(name, "needs one tool at least")
            read = [self._tool(server, name, tool) for tool in server.values]
            mocks = tuple(evolve(mock, tool=tool.name) for tool, own in read for mock in own)
            yield Service("mcp", name, mocks, tuple(tool for tool, _ in read))

    def hosts(self, top: _Entry) -> Iterator[Service]:
        for row in top.rows("http", "a mock", _mock_keys("http")):
            url = row.checked("url", lambda url: urlsplit(str(url).removesuffix("*")))
            host = (url.hostname or "") if url.scheme in ("http", "https") else ""
            _check_name(row, "url", "http", host)
            yield Service("http", host, (self._mock(row, "http"),))

    def _tool(self, server: _Entry, name: str, tool: str) -> tuple[MockTool, tuple[Mock, ...]]:
        _check_name(server, tool, "mcp", name, tool)
        if not isinstance(server.values[tool], dict):
            return MockTool(tool), self._mocks(server, tool, "mcp")
        entry = server.section(tool, ("description", "input_schema", "answers"))
        schema = {"type": "object", **entry.section("input_schema").values}
        entry.checked("input_schema", lambda _: validate_schema(schema))
        if schema["type"] != "object":
            raise entry.error("input_schema", "must have `type: object`")
        schema = _with_items(schema | (entry.json("input_schema") or {}))
        return MockTool(tool, entry.text("description"), schema), self._mocks(
            entry, "answers", "mcp"
        )

    def _mocks(self, entry: _Entry, key: str, kind: ServiceKind) -> tuple[Mock, ...]:
        return tuple(self._mock(row, kind) for row in entry.rows(key, "a mock", _mock_keys(kind)))

    def _mock(self, row: _Entry, kind: ServiceKind) -> Mock:
        when = tuple(_conditions(row, kind))
        for key in _REPLY_KEYS[kind]:
            row.at_most_one(key, "sequence", "play")
        if "play" in row.values:
            if not (brief := row.text("play").strip()):
                raise row.error("play", "must say how a model is to play the service")
            return Mock(when=when, brief=brief, files=self._files(row, "play", brief))
        steps = row.rows("sequence", "a step of `sequence`", _REPLY_KEYS[kind])
        if "sequence" in row.values and not steps:
            raise row.error("sequence", "is empty")
        if not isinstance(until_changed := row.values.get("until_changed", False), bool):
            raise row.error("until_changed", "must be true or false")
        replies = tuple(self._reply(step, kind) for step in steps or [row])
        return Mock(when=when, replies=replies, until_changed=until_changed)

    def _reply(self, row: _Entry, kind: ServiceKind) -> MockReply:
        row.at_most_one(OUTPUT_KEYS[kind], "error", "file")
        key = next((key for key in ("error", "file") if key in row.values), OUTPUT_KEYS[kind])
        text, verbatim = row.text(key), row.values.get("verbatim") is True
        if key == "file":
            text, verbatim = f"{{{{file:{text}}}}}", False
            if not FILE_MARK.fullmatch(text):
                raise row.error(key, "must be a path, such as issues/{input.id}.json")
        files = {} if verbatim else self._files(row, key, text)
        files |= {} if verbatim else self._files(row, "stderr", row.text("stderr"))
        headers = row.section("headers")
        for name in headers.values:
            if not _HEADER.fullmatch(name) or re.search(r"[^ -~]", headers.text(name)):
                raise headers.error(name, "is no header: it needs a plain name and one ASCII line")
        if "fail" in row.values and not isinstance(row.values["fail"], str):
            raise row.error("fail", "must say why such a call fails the trial")
        code = row.number("exit", 0, 255, int) or row.number("status", 200, 599, int)
        return MockReply(
            text=text,
            verbatim=verbatim,
            files=files,
            stderr=row.text("stderr"),
            code=code or int(key == "error"),
            headers={name: headers.text(name) for name in headers.values},
            delay_seconds=float(row.number("delay", 0, MAX_DELAY_SECONDS, int, float)),
            fails_trial=row.text("fail") or None,
        )

    def _files(self, row: _Entry, key: str, text: str) -> dict[str, bytes]:
        return row.checked(key, lambda _: files_named_in(text, self._find_files))


def _with_items(schema: Any) -> Any:
    """The same schema, in which every array has `items`. OpenAI refuses a tool that lacks them."""
    if isinstance(schema, list):
        return [*map(_with_items, schema)]
    if not isinstance(schema, dict):
        return schema
    whole = {key: _with_items(value) for key, value in schema.items()}
    kind = schema.get("type")
    is_array = "array" in kind if isinstance(kind, list) else kind == "array"
    return {**whole, "items": whole.get("items", {})} if is_array else whole


def _check_name(entry: _Entry, key: str, kind: ServiceKind, name: str, tool: str = "") -> None:
    entry.checked(key, lambda _: require_name(kind, name, tool))


def _mock_keys(kind: ServiceKind) -> tuple[str, ...]:
    return (
        *SHORT_CONDITIONS[kind],
        "when",
        *_REPLY_KEYS[kind],
        "sequence",
        "play",
        "until_changed",
    )


def _conditions(row: _Entry, kind: ServiceKind) -> Iterator[Condition]:
    for key, (path, test) in SHORT_CONDITIONS[kind].items():
        if (value := row.values.get(key)) is None:
            continue
        if key == "args" and isinstance(value, list):
            typed = getattr(value, "spelling", {})
            words = [typed.get(index, str(word)) for index, word in enumerate(value)]
            yield Condition(("args",), "equals", words)
        elif key == "input":
            row.section(key)
            yield Condition(path, test, row.json(key))
        elif isinstance(value, dict | list):
            raise row.error(key, "must be text; put it in quotes")
        else:
            yield Condition(path, test, row.text(key).upper() if key == "method" else row.text(key))
    for entry in row.rows("when", "a condition", ("at", *_TESTS)):
        entry.at_most_one(*_TESTS)
        if (test := next((each for each in _TESTS if each in entry.values), None)) is None:
            raise entry.error("when", f"needs one of {', '.join(_TESTS)}")
        at = entry.values.get("at")
        parts = map(str, at) if isinstance(at, list) else filter(None, entry.text("at").split("."))
        yield _testable(entry, Condition(tuple(parts), test, entry.json(test)))


def _testable(entry: _Entry, condition: Condition) -> Condition:
    entry.checked(condition.test, lambda _: require_condition(condition))
    return condition


def mock_to_add(call: ServiceCall) -> str:
    """One line of YAML for `mocks`, which would match this call."""
    if call.kind == "command":
        row = {"args": " ".join(call.input.get("args", ())), "stdout": "..."}
        return f"commands: {{{call.service}: [{_flow(row)}]}}"
    if call.kind == "mcp":
        answer = _flow({"input": call.input, "result": "..."})
        return f"mcp: {{{call.service}: {{{call.tool}: [{answer}]}}}}"
    asked = {key: call.input.get(key) for key in ("method", "url")}
    return f"http: [{_flow({**asked, 'body': '...'})}]"


def _flow(value: Any) -> str:
    """YAML on one line. JSON will not do: YAML reads its `1e+16` as text."""
    if isinstance(value, Mapping):
        keys = (key if _VARIABLE.fullmatch(key) else _flow(key) for key in value)
        pairs = (f"{key}: {_flow(each)}" for key, each in zip(keys, value.values(), strict=True))
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    style = '"' if isinstance(value, str) else None
    text = yaml.safe_dump(value, default_style=style, allow_unicode=True, width=sys.maxsize)
    return text.partition("\n")[0]
