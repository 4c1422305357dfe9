"""A trial's one port: a proxy that answers for web hosts, and the address of its MCP servers."""

import asyncio
import secrets
import ssl
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing, suppress
from functools import cached_property
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, parse_qsl, urlsplit

import h11

from skillgauge.files.canonical import parse_strictly
from skillgauge.files.text import MIB
from skillgauge.kernel import ServiceCall
from skillgauge_adapters.mocks.services import Answer, MockedServices
from skillgauge_adapters.sandboxes.relay import Stream, is_allowed, pass_on

if TYPE_CHECKING:
    import trustme

MAX_BODY_BYTES = 16 * MIB
_LOGGED_BODY_CHARACTERS = 100_000
_END_OF_HEAD = b"\r\n\r\n"
_USUAL_PORTS = {"http": 80, "https": 443}
_FRAMING = ("connection", "content-length", "transfer-encoding")
_BROKEN = (OSError, EOFError, ValueError, asyncio.LimitOverrunError, h11.ProtocolError)
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class WebServer:
    def __init__(self, services: MockedServices, domains: Sequence[str]) -> None:
        """Requests to `domains` go to the real host, unless it is mocked."""
        self.port = 0
        self._services = services
        self._domains = domains
        self._hosts = {service.name for service in services.of_kind("http")}
        secret = secrets.token_hex(8)
        self._servers = {f"/{secret}/{each.name}": each for each, _ in services.tools.values()}
        self._contexts: dict[str, ssl.SSLContext] = {}

    @property
    def server_urls(self) -> dict[str, str]:
        urls = ((server.name, path) for path, server in self._servers.items())
        return {name: f"http://127.0.0.1:{self.port}{path}" for name, path in urls}

    @cached_property
    def authority(self) -> "trustme.CA":
        """An authority that lasts for this trial. Its key stays in this process."""
        import trustme

        return trustme.CA()

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        tasks: set[asyncio.Task[None]] = set()

        def start(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            tasks.add(task := asyncio.create_task(self._serve((reader, writer))))
            task.add_done_callback(tasks.discard)

        with closing(await asyncio.start_server(start, "127.0.0.1", 0)) as server:
            self.port = server.sockets[0].getsockname()[1]
            try:
                yield
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def _serve(self, stream: Stream) -> None:
        """Answer one request, and close the connection."""
        reader, writer = stream
        with closing(writer), suppress(*_BROKEN):
            head = await reader.readuntil(_END_OF_HEAD)
            method, target, _ = head.decode("latin-1").split(" ", 2)
            url = urlsplit(f"https://{target}" if method == "CONNECT" else target)
            host, port = url.hostname, url.port or _USUAL_PORTS.get(url.scheme, 0)
            if host and not self._hosts:
                return
            if host and host not in self._hosts and is_allowed(host, port, self._domains):
                await pass_on(stream, head, self._domains)
            elif method == "CONNECT":
                await self._exchange(stream, *await self._open_tunnel(stream, url))
            else:
                await self._exchange(stream, head, url)

    async def _open_tunnel(self, stream: Stream, url: SplitResult) -> tuple[bytes, SplitResult]:
        """The head of the request inside it, and its origin. Node tunnels plain HTTP too."""
        reader, writer = stream
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        if url.port == _USUAL_PORTS["http"]:
            url = url._replace(scheme="http")
        else:
            if (host := url.hostname or "") not in self._contexts:
                self._contexts[host] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                self.authority.issue_cert(host).configure_cert(self._contexts[host])
            await writer.start_tls(self._contexts[host])
        return await reader.readuntil(_END_OF_HEAD), url

    async def _exchange(self, stream: Stream, head: bytes, origin: SplitResult) -> None:
        reader, writer = stream
        connection, body = h11.Connection(h11.SERVER, MAX_BODY_BYTES), bytearray()
        connection.receive_data(head)
        if not isinstance(request := connection.next_event(), h11.Request):
            return
        if connection.they_are_waiting_for_100_continue:
            writer.write(connection.send(h11.InformationalResponse(status_code=100, headers=[])))
        while not isinstance(event := connection.next_event(), h11.EndOfMessage):
            if isinstance(event, h11.Data):
                body += event.data
            else:
                connection.receive_data(await reader.read(MIB))
            if len(body) > MAX_BODY_BYTES:
                answer = Answer(f"The limit is {MAX_BODY_BYTES // MIB} MiB.".encode(), code=413)
                break
        else:
            answer = await self._answer(request, bytes(body), origin)
        writer.write(_response(answer, is_head=request.method == b"HEAD"))
        await writer.drain()

    async def _answer(self, request: h11.Request, body: bytes, origin: SplitResult) -> Answer:
        target = request.target.decode()
        if origin.hostname:
            return await self._services.answer(*_web_call(request, body, origin))
        if target not in self._servers or request.method != b"POST":
            return Answer(b"", code=405 if target in self._servers else 404)
        from skillgauge_adapters.mocks.tool_server import answer_request

        return await answer_request(self._services, self._servers[target], [*request.headers], body)


def _web_call(
    request: h11.Request, body: bytes, origin: SplitResult
) -> tuple[ServiceCall, dict[str, Any]]:
    """The call, and the rest of its input."""
    target, host = request.target.decode(), origin.hostname or ""
    asked = urlsplit(f"//{host}{target}" if target.startswith("/") else target)
    port = "" if origin.port in (None, _USUAL_PORTS.get(origin.scheme)) else f":{origin.port}"
    url = SplitResult(origin.scheme, host + port, asked.path or "/", asked.query, "")
    text = body.decode(errors="replace")
    given = {"method": request.method.decode(), "url": url.geturl()}
    given |= {"body": text[:_LOGGED_BODY_CHARACTERS]} if body else {}
    more: dict[str, Any] = {
        "path": url.path,
        "query": dict(parse_qsl(url.query, keep_blank_values=True)),
        "headers": {name.decode(): value.decode("latin-1") for name, value in request.headers},
        "body": text,
    }
    with suppress(ValueError, RecursionError):
        more["json"] = parse_strictly(text)
    return ServiceCall(kind="http", service=host, input=given), more


def _response(answer: Answer, *, is_head: bool) -> bytes:
    is_json = answer.output.lstrip()[:1] in (b"{", b"[")
    headers = {"content-type": "application/json" if is_json else "text/plain; charset=utf-8"}
    headers |= {k.lower(): v for k, v in answer.headers.items() if k.lower() not in _FRAMING}
    body = b"" if answer.code in (204, 304) else answer.output
    headers |= {"content-length": str(len(body)), "connection": "close"}
    lines = [f"HTTP/1.1 {answer.code} {_PHRASES.get(answer.code, '')}"]
    lines += (f"{name}: {' '.join(value.split())}" for name, value in headers.items())
    return "\r\n".join(lines).encode() + _END_OF_HEAD + (b"" if is_head else body)
