"""The way from a sandboxed host to its model. The key stays out here, and is added on the way."""

import json
import re
import secrets
import selectors
import socket
import ssl
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

import httpx2
from attrs import field, frozen

from skillgauge.kernel import TrialError
from skillgauge_adapters.hosts.driving.gateway.account import Account, Call
from skillgauge_adapters.hosts.driving.gateway.billing import Receipt
from skillgauge_adapters.hosts.driving.gateway.usage_limits import usage_limit_in
from skillgauge_adapters.models.catalogue import endpoint_name
from skillgauge_adapters.models.sending import waive, was_never_sent
from skillgauge_adapters.models.statuses import passing_failure
from skillgauge_adapters.workspace.process import MAX_LINE_BYTES

_MODEL_CALL = re.compile(
    r"(/v\d+(beta)?)?/(messages(/count_tokens)?|chat/completions|responses(/compact)?"
    r"|models/[\w.-]+:((streamG|g)enerateContent|countTokens))(\?[\w=&.%-]*)?"
)
"""The paths that call a model. A key also opens other things, such as the account's files."""
_HOP_BY_HOP = {"host", "connection", "keep-alive", "transfer-encoding", "content-length", "upgrade"}
_ACCOUNT_LIMIT = re.compile(
    r"(?i)usage.(limit|not.included)|quota|credit|balance|spend.(cap|limit)"
)
"""A limit of the user's plan or account. Only the host knows what it means, and when it ends."""
_QUOTED_CHARACTERS = 300
_MOST_CONNECTIONS = 256
"""Each connection takes one of our threads, which the trial's own limits do not count."""


@frozen
class Endpoint:
    """Where the host's key is sent."""

    url: str
    keys: Mapping[str, str] = field(repr=False)
    """The keys, by the variable that holds each. The host gets a placeholder there."""
    headers: Mapping[str, str] = field(factory=dict, repr=False)
    """Headers to add to each request."""

    @property
    def placeholders(self) -> dict[str, str]:
        return {name: f"placeholder-for-{name}-only" for name in self.keys}


class Gateway(ThreadingHTTPServer):
    """The gateway for one trial."""

    request_queue_size = _MOST_CONNECTIONS

    def __init__(self, endpoint: Endpoint, account: Account, client: httpx2.Client) -> None:
        super().__init__(("127.0.0.1", 0), _GatewayHandler)
        self.endpoint = endpoint
        self.account = account
        self.client = client
        self.prefix = f"/{secrets.token_hex(16)}"
        """A path prefix kept secret from other trials and other users, who can reach the port."""
        self.is_open = True
        self._callers: set[socket.socket] = set()
        self._providers: list[socket.socket] = []
        self._carrying = 0
        self._changed = threading.Condition()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}{self.prefix}"

    @property
    def is_busy(self) -> bool:
        return self._carrying > 0

    def wait(self, seconds: float) -> None:
        """Wait for the answers that are still on their way."""
        with self._changed:
            self._changed.wait_for(lambda: not self.is_busy, seconds)

    def serve(self) -> None:
        while self.is_open:
            self.handle_request()

    def hang_up(self) -> None:
        """Close both sides, so that no model keeps working for a trial that has ended."""
        with self._changed:
            self.is_open = False
            for each in (*self._callers, *self._providers):
                with suppress(OSError):
                    # The plain method, since a TLS socket's own would drop its encryption first.
                    socket.socket.shutdown(each, socket.SHUT_RDWR)
        with suppress(OSError):  # Wakes `serve`.
            socket.create_connection(("127.0.0.1", self.server_port), timeout=1).close()

    @contextmanager
    def sending(
        self, path: str, headers: httpx2.Headers, content: bytes
    ) -> Iterator[httpx2.Response]:
        url, watching = self.endpoint.url.rstrip("/") + path, {"trace": self._on_step}
        self._count(1)
        try:
            with self.client.stream(
                "POST", url, headers=headers, content=content, extensions=watching
            ) as response:
                yield response
        finally:
            self.account.report_progress()
            self._count(-1)

    def server_bind(self) -> None:
        # Without the look-up of this machine's name, which can take seconds.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def verify_request(self, request: Any, client_address: Any) -> bool:
        with self._changed:
            self._callers.add(request)
            if is_too_many := len(self._callers) > _MOST_CONNECTIONS:
                reason = f"the trial opened over {_MOST_CONNECTIONS} connections to its model"
                self.account.stop(TrialError(reason))
            return self.is_open and not is_too_many

    def close_request(self, request: Any) -> None:
        with self._changed:
            self._callers.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Either side may hang up. The host sees that, and reports it.
        if not isinstance(sys.exception(), OSError | httpx2.HTTPError | RuntimeError):
            super().handle_error(request, client_address)

    def _count(self, change: int) -> None:
        with self._changed:
            self._carrying += change
            self._changed.notify_all()

    def _on_step(self, step: str, details: Mapping[str, Any]) -> None:
        """Keeps each connection to the provider. Closing the client wakes no thread that waits."""
        if step.endswith((".connect_tcp.complete", ".start_tls.complete")):
            with self._changed:
                connection = details["return_value"].get_extra_info("socket")
                if not self.is_open:
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)
                self._providers.append(connection)


@contextmanager
def gateway_to(
    endpoint: Endpoint, account: Account, certificates: ssl.SSLContext
) -> Iterator[Gateway]:
    limits, timeout = httpx2.Limits(max_connections=None), httpx2.Timeout(None, connect=10)
    with (
        httpx2.Client(limits=limits, timeout=timeout, verify=certificates) as client,
        Gateway(endpoint, account, client) as gateway,
    ):
        server = threading.Thread(target=gateway.serve, daemon=True)
        server.start()
        try:
            yield gateway
        finally:
            gateway.hang_up()
            server.join(1)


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
        content = self.rfile.read(int(length))
        try:
            call = self.server.account.admit(path, content)
        except (ValueError, RecursionError) as error:
            return self._refuse(f"the gateway cannot read the request: {error}")
        except TrialError as error:
            self.server.account.stop(error)
            return self._refuse(str(error))
        try:
            return self._deliver(path, call, content)
        except TrialError as error:
            # A host may go on after a failure, and its answer would then be held against the skill.
            if not self.server.account.is_chore(call):
                self.server.account.stop(error)
            return self._refuse(str(error))

    def do_GET(self) -> None:
        self.send_error(404)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing."""

    def _refuse(self, reason: str) -> None:
        error = {"type": "invalid_request_error", "message": reason}
        content = json.dumps({"type": "error", "error": error}).encode()
        self.send_response_only(400)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def _deliver(self, path: str, call: Call, content: bytes) -> None:
        """Forward the request until it is answered. The host sees none of the failures between."""
        account = self.server.account
        account.wait_for_turn()
        while True:
            try:
                return self._forward(path, call, content)
            except TrialError as error:
                if not account.wait_to_retry(error):
                    raise
            account.wait_for_turn()
            if self._has_caller_left():
                raise ConnectionAbortedError

    def _has_caller_left(self) -> bool:
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            return bool(selector.select(0)) and not self.connection.recv(1, socket.MSG_PEEK)

    def _forward(self, path: str, call: Call, content: bytes) -> None:
        if counting := _asking_for_usage(path, call):
            receipt = Receipt(path, hides_usage=True)
            with self._sending(path, call, counting, receipt) as response:
                if response.status_code not in (400, 422):  # Not every server knows the option.
                    return self._relay(response, receipt)
        with self._sending(path, call, content, receipt := Receipt(path)) as response:
            return self._relay(response, receipt)

    @contextmanager
    def _sending(
        self, path: str, call: Call, content: bytes, receipt: Receipt
    ) -> Iterator[httpx2.Response]:
        endpoint = self.server.endpoint
        self.server.account.add(call, receipt)
        with ExitStack() as stack:
            try:
                sending = self.server.sending(path, self._headers(endpoint), content)
                response = stack.enter_context(sending)
            except httpx2.TransportError as error:
                if not self.server.is_open:
                    raise
                if is_unsent := was_never_sent(error):
                    waive(receipt.charge)
                what = "cannot connect to" if is_unsent else "no answer from"
                reason = self._without_keys(str(error).encode()).decode()
                message = f"{what} {endpoint_name(endpoint.url)}: {reason}"
                raise TrialError(message, "unavailable") from None
            if response.is_error:
                waive(receipt.charge)
            else:
                self.server.account.note_answer(response.headers)
            yield response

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

    def _without_keys(self, content: bytes) -> bytes:
        """Some servers quote the key that they refuse."""
        endpoint = self.server.endpoint
        for key in (*endpoint.keys.values(), *endpoint.headers.values()):
            content = content.replace(key.encode(), b"[key]") if len(key) >= 8 else content
        return content

    def _relay(self, response: httpx2.Response, receipt: Receipt) -> None:
        chunks = receipt.passing(response.iter_bytes())
        if response.is_error:
            content = self._without_keys(b"".join(chunks))
            if limit := usage_limit_in(response.status_code, response.headers, content):
                self.server.account.stop_at(limit)
                raise limit
            if failure := _worth_retrying(response, content.decode(errors="replace")):
                raise failure
            chunks = iter([content])
        try:
            self.send_response_only(response.status_code)
            for name, value in response.headers.multi_items():
                if name not in {*_HOP_BY_HOP, "content-encoding", "set-cookie"}:
                    self.send_header(name, value)
            self.send_header("transfer-encoding", "chunked")
            self.end_headers()
            for chunk in filter(None, chunks):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")
        finally:
            for _ in chunks:  # The caller may have hung up before the counts came.
                pass


def _worth_retrying(response: httpx2.Response, text: str) -> TrialError | None:
    headers, status = response.headers, response.status_code
    is_plan_spent = headers.get("anthropic-ratelimit-unified-status") == "rejected"
    if is_plan_spent or _ACCOUNT_LIMIT.search(text) or headers.get("x-should-retry") == "false":
        return None
    said = f"HTTP {status}: {text.strip()[:_QUOTED_CHARACTERS]}"
    return passing_failure(status, said, text, headers.get("retry-after", ""))


def _asking_for_usage(path: str, call: Call) -> bytes | None:
    """The request, changed to ask for usage, or None if it needs no change.

    A stream of Chat Completions holds no counts unless the request asks for them.
    """
    options = call.body.get("stream_options")
    options = options if isinstance(options, dict) else {}
    if "/chat/" not in path or not call.body.get("stream") or options.get("include_usage"):
        return None
    return json.dumps({**call.body, "stream_options": options | {"include_usage": True}}).encode()
