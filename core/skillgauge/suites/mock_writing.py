"""Writing services as the `mocks` key of cases.yaml."""

from collections.abc import Sequence
from typing import Any

from skillgauge.kernel.mocks import Mock, MockReply, MockTool, Service, ServiceKind
from skillgauge.suites.mock_format import OUTPUT_KEYS, SHORT_CONDITIONS


def written_mocks(services: Sequence[Service]) -> dict[str, Any]:
    """The value of `mocks` that `read_mocks` reads as these services.

    Raises `ValueError` if an answer needs a file beside the suite.
    """
    value: dict[str, Any] = {}
    for service in services:
        rows = [(mock.tool, _written_mock(mock, service.kind)) for mock in service.mocks]
        if service.kind == "command":
            value.setdefault("commands", {})[service.name] = [row for _, row in rows]
        elif service.kind == "http":
            anywhere = {"url": f"https://{service.name}/*"}
            # Only a mock can name a host.
            own = [row for _, row in rows] or [{"play": "Answer as the real service would."}]
            value.setdefault("http", []).extend({**anywhere, **row} for row in own)
        for tool in service.tools:
            answers = [row for name, row in rows if name == tool.name]
            described = {"description": tool.description, "input_schema": dict(tool.input_schema)}
            value.setdefault("mcp", {}).setdefault(service.name, {})[tool.name] = (
                answers if tool == MockTool(tool.name) else {**described, "answers": answers}
            )
        if service.misses_are_errors:
            value["unmatched"] = "error"
    return value


def _written_mock(mock: Mock, kind: ServiceKind) -> dict[str, Any]:
    short = {shape: key for key, shape in SHORT_CONDITIONS[kind].items()}
    short |= {(("args",), "equals"): "args"} if kind == "command" else {}
    row: dict[str, Any] = {}
    for each in mock.when:
        if (key := short.get((each.path, each.test))) and key not in row:
            row[key] = each.value
        else:
            row.setdefault("when", []).append({"at": list(each.path), each.test: each.value})
    if mock.files:
        raise ValueError("a mock's brief names a file")
    if mock.brief:
        return {**row, "play": mock.brief}
    steps = [_written_reply(reply, kind) for reply in mock.replies]
    row |= {"until_changed": True} if mock.until_changed else {}
    return {**row, **(steps[0] if len(steps) == 1 else {"sequence": steps})}


def _written_reply(reply: MockReply, kind: ServiceKind) -> dict[str, Any]:
    if reply.files or reply.data is not None:
        raise ValueError("a mock answers from a file")
    optional = {
        "stderr": reply.stderr,
        "exit": kind == "command" and reply.code,
        "status": kind == "http" and reply.code,
        "headers": dict(reply.headers),
        "delay": reply.delay_seconds,
        "verbatim": reply.verbatim,
        "fail": reply.fails_trial,
    }
    key = "error" if kind == "mcp" and reply.code else OUTPUT_KEYS[kind]
    return {key: reply.text, **{name: value for name, value in optional.items() if value}}
