"""The way from a sandboxed host to its model. The key stays out here, and is added on the way."""

import re
import secrets
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

import httpx2
from attrs import field, frozen

from skillgauge_adapters.workspace.process import MAX_LINE_BYTES

_MODEL_CALL = re.compile(
    r"(/v\d+(beta)?)?/(messages(/count_tokens)?|chat/completions|responses(/compact)?"
    r"|models/[\w.-]+:((streamG|g)enerateContent|countTokens))(\?[\w=&.%-]*)?"
)
"""A key opens more than the model, such as the account's files."""
_HOP_BY_HOP = {"host", "connection", "keep-alive", "transfer-encoding", "content-length", "upgrade"}


@frozen
class Endpoint:
    url: str
    keys: Mapping[str, str] = field(repr=False)
    """By the variable that holds each. The host gets a placeholder there."""
    headers: Mapping[str, str] = field(factory=dict, repr=False)
    """Added to each request."""

    @property
    def placeholders(self) -> dict[str, str]:
        return {name: f"placeholder-for-{name}-only" for name in self.keys}


class Gateway(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, endpoint: Endpoint, client: httpx2.Client) -> None:
        super().__init__(("127.0.0.1", 0), _GatewayHandler)
        self.endpoint = endpoint
        self.client = client
        self.prefix = f"/{secrets.token_hex(16)}"
        """Unknown to this machine's other users, who can reach the port too."""

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}{self.prefix}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Either side may hang up. The host sees that, and reports it.
        if not isinstance(sys.exception(), OSError | httpx2.HTTPError | RuntimeError):
            super().handle_error(request, client_address)


@contextmanager
def gateway_to(endpoint: Endpoint) -> Iterator[Gateway]:
    limits, timeout = httpx2.Limits(max_connections=None), httpx2.Timeout(None, connect=10)
    with httpx2.Client(limits=limits, timeout=timeout) as client, Gateway(endpoint, client) as way:
        threading.Thread(target=way.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield way
        finally:
            way.shutdown()


class _GatewayHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Gateway

    def do_POST(self) -> None:
        # Through a proxy, the path comes as a whole URL.
        target = urlsplit(self.path)._replace(scheme="", netloc="").geturl()
        path, length = target.removeprefix(self.server.prefix), self.headers["content-length"]
        if path == target or not _MODEL_CALL.fullmatch(path):
            return self.do_GET()
        if not (length or "").isdecimal() or int(length) > MAX_LINE_BYTES:
            return self.send_error(413)
        endpoint = self.server.endpoint
        with self.server.client.stream(
            "POST",
            endpoint.url.rstrip("/") + path,
            headers=self._headers(endpoint),
            content=self.rfile.read(int(length)),
        ) as response:
            return self._relay(response, endpoint)

    def do_GET(self) -> None:
        self.send_error(404)

    def log_message(self, format: str, *args: Any) -> None:
        """Silent."""

    def _headers(self, endpoint: Endpoint) -> httpx2.Headers:
        headers = httpx2.Headers()
        for name, value in self.headers.items():
            if name.lower() in ("authorization", "x-api-key", "api-key", "x-goog-api-key"):
                for variable, placeholder in endpoint.placeholders.items():
                    value = value.replace(placeholder, endpoint.keys[variable])
            if name.lower() not in _HOP_BY_HOP:
                headers[name] = value
        headers.update({"accept-encoding": "identity", **endpoint.headers})
        return headers

    def _relay(self, response: httpx2.Response, endpoint: Endpoint) -> None:
        self.send_response_only(response.status_code)
        for name, value in response.headers.multi_items():
            if name not in {*_HOP_BY_HOP, "content-encoding", "set-cookie"}:
                self.send_header(name, value)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        chunks = response.iter_bytes()
        if response.is_error:  # Some servers quote the key that they refuse.
            content = response.read()
            for key in (*endpoint.keys.values(), *endpoint.headers.values()):
                content = content.replace(key.encode(), b"[key]") if len(key) >= 8 else content
            chunks = iter([content])
        for chunk in filter(None, chunks):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")
