"""A mocked MCP server, as a host reaches it: by the official SDK, over HTTP."""

from collections.abc import MutableMapping, Sequence
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from skillgauge.kernel import Service, ServiceCall
from skillgauge_adapters.mocks.services import Answer, MockedServices


async def answer_request(
    services: MockedServices, mocked: Service, headers: Sequence[tuple[bytes, bytes]], body: bytes
) -> Answer:
    """Answer one POST. The server keeps no session, so each request has one of its own."""
    sent: list[MutableMapping[str, Any]] = []

    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    async def send(message: MutableMapping[str, Any]) -> None:
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": "/", "query_string": b"", "headers": headers}
    server = _server(services, mocked)
    manager = StreamableHTTPSessionManager(server, stateless=True, json_response=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)
    start, *parts = sent
    told = {name.decode(): value.decode() for name, value in start["headers"]}
    return Answer(b"".join(part.get("body", b"") for part in parts), b"", start["status"], told)


def _server(services: MockedServices, mocked: Service) -> Server[Any]:
    async def list_tools(*_: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=t.name, description=t.description, input_schema=dict(t.input_schema))
            for t in mocked.tools
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        given = asked.arguments or {}
        call = ServiceCall(kind="mcp", service=mocked.name, tool=asked.name, input=given)
        answer = await services.answer(call)
        content = types.TextContent(type="text", text=answer.text)
        return types.CallToolResult(content=[content], is_error=bool(answer.code))

    return Server(mocked.name, version="1", on_list_tools=list_tools, on_call_tool=call_tool)
