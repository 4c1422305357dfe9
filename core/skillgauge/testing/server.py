"""A model server on loopback that answers from a function."""

import json
import re
import sys
import threading
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from skillgauge.testing import chat_api, gemini_api, messages_api, responses_api
from skillgauge.testing.script import ModelRequest, Reply, WireFormat

_FORMATS: Mapping[str, WireFormat] = {
    "/messages": messages_api,
    "/chat/completions": chat_api,
    "/responses": responses_api,
    "/invoke": messages_api,  # Bedrock
    ":rawPredict": messages_api,  # Vertex
    ":generateContent": gemini_api,
    ":streamGenerateContent": gemini_api,
}
_MODEL_IN_PATH = re.compile(r"/models?/(.+)[:/]\w+$")


class ScriptedServer:
    """Speaks the Messages, Chat Completions, Responses and Gemini APIs, to real SDKs and hosts.

    `script(request)` gives a `Reply` or just its text, and is called on many threads. Use the
    server as a context manager; `requests` holds what it was sent.
    """

    def __init__(self, script: Callable[[ModelRequest], Reply | str]) -> None:
        self.script = script
        self.requests: list[ModelRequest] = []
        self.models: dict[str, Mapping[str, Any]] = {}
        """By name, what the Models API says of each model. It knows no others."""
        self._http = _Http(self)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._http.closing.set()
        self._http.shutdown()
        self._http.server_close()


class _Http(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, owner: ScriptedServer) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.owner = owner
        self.closing = threading.Event()

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Clients hang up all the time here: they time out, stop early, or are killed.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Http

    def do_POST(self) -> None:
        length = int(self.headers.get("content-length", 0))
        content = self.rfile.read(length)
        if len(content) < length:
            raise ConnectionResetError
        path = urlsplit(self.path).path
        if path.endswith("/messages/count_tokens"):
            return self._send(200, json.dumps({"input_tokens": length // 4}))
        wire = next((wire for end, wire in _FORMATS.items() if path.endswith(end)), None)
        if wire is None:
            return self.do_GET()

        headers = {name.lower(): value for name, value in self.headers.items()}
        body = json.loads(content)
        if named := _MODEL_IN_PATH.search(unquote(path)):
            body |= {"model": named[1], "stream": ":stream" in path}
        request = wire.parse(body, headers)
        self.server.owner.requests.append(request)
        reply = self.server.owner.script(request)
        reply = Reply(reply) if isinstance(reply, str) else reply
        if self.server.closing.wait(reply.delay) or reply.disconnect:
            self.close_connection = True
        elif reply.status != 200:
            refusal = wire.error(reply)
            refusal["error"] |= reply.error
            self._send(reply.status, json.dumps(refusal), reply.headers)
        elif request.body.get("stream"):
            frames = [*map(_frame, wire.events(request, reply))]
            headers = {"content-type": "text/event-stream", **reply.headers}
            self._send(200, "".join(frames), headers, len(frames[0]) if reply.breaks_off else None)
        else:
            text = json.dumps(wire.answer(request, reply))
            self._send(200, text, reply.headers, len(text) // 2 if reply.breaks_off else None)
        return None

    def do_GET(self) -> None:
        _, found, name = unquote(urlsplit(self.path).path).partition("/models/")
        model = self.server.owner.models.get(name) if found else None
        self._send(404 if model is None else 200, json.dumps({"id": name, **(model or {})}))

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing."""

    def _send(
        self,
        status: int,
        text: str,
        headers: Mapping[str, str] | None = None,
        cut_at: int | None = None,
    ) -> None:
        content = text.encode()
        self.send_response(status)
        defaults = {"content-type": "application/json", "content-length": str(len(content))}
        for name, value in (defaults | dict(headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[:cut_at])
        self.close_connection |= cut_at is not None


def _frame(event: Mapping[str, Any] | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
