"""The viewer's server, and what keeps everyone else out of it."""

import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import Flask, Response, request
from werkzeug.exceptions import Forbidden, HTTPException
from werkzeug.serving import WSGIRequestHandler, make_server

from skillgauge.history.transcripts import catch_up
from skillgauge.kernel import InputError, SkillgaugeError
from skillgauge.study import Stored
from skillgauge.study.workbench import Workbench
from skillgauge.view.library import Library
from skillgauge.view.routes import ROUTES
from skillgauge.view.site import STATIC, Route, Visit, render, templates

_LOOPBACK, _USUAL_PORT = "127.0.0.1", 8642
_MOST_BYTES = 4 * 1024 * 1024
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors "
    "'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _SilentHandler(WSGIRequestHandler):
    def log(self, *_: object) -> None:
        """Log nothing, since every URL holds the token."""


@contextmanager
def serving(bench: Workbench, port: int | None) -> Iterator[str]:
    token, library = _token(bench.home), Library()
    with bench.stored() as stored:
        _catch_up(stored)
        library.skills(stored)
    with _listening(port) as listener:
        port = listener.getsockname()[1]
        app = _guarded(token, {f"{_LOOPBACK}:{port}", f"localhost:{port}"})
        _add_routes(app, bench, library, token)
        server = make_server(
            _LOOPBACK,
            port,
            app,
            threaded=True,
            request_handler=_SilentHandler,
            fd=listener.fileno(),
        )
        thread = threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True)
        thread.start()
        try:
            yield f"http://{_LOOPBACK}:{port}/?token={token}"
        finally:
            server.shutdown()
            thread.join()  # It closes the server.


def _add_routes(app: Flask, bench: Workbench, library: Library, token: str) -> None:
    def link(path: str, /, **query: object) -> str:
        given = {key: value for key, value in query.items() if value not in (None, "")}
        return f"{path}?{urlencode({**given, 'token': token}, errors='replace')}"

    def serve(route: Route, /, **variables: object) -> Any:
        asked = {key: value for key, value in request.args.items() if key != "token"}
        try:
            with bench.stored() as stored:
                if request.path.endswith("/"):
                    _catch_up(stored)
                visit = Visit(
                    stored=stored, library=library, path=request.path, link=link, asked=asked
                )
                return route.page(visit, **variables)
        except HTTPException as error:
            return render("error", link, message=error.description), error.code
        except SkillgaugeError as error:
            return render("error", link, message=str(error)), 409

    lost = "The viewer has no page at this address."
    app.register_error_handler(404, lambda _: (render("error", link, message=lost), 404))
    for route in ROUTES:
        name = f"{route.method} {route.rule}"
        app.add_url_rule(route.rule, name, partial(serve, route), methods=[route.method])
    for name, kind in STATIC.items():
        text = templates().get_template(name).render()
        app.add_url_rule(f"/{name}", name, partial(Response, text, mimetype=kind))


def _catch_up(stored: Stored) -> None:
    """Read new transcripts, as `status` does: they may show that a host's model has changed."""
    with suppress(SkillgaugeError):  # The store may be read-only.
        catch_up(stored.context, None, None)


def _guarded(token: str, hosts: set[str]) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config |= {"MAX_CONTENT_LENGTH": _MOST_BYTES, "MAX_FORM_MEMORY_SIZE": _MOST_BYTES}

    @app.before_request
    def admit() -> None:
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        is_ours = origin == f"http://{host}" or (origin is None and request.method != "POST")
        given = request.args.get("token", "").encode(errors="replace")
        if not (host in hosts and is_ours and secrets.compare_digest(given, token.encode())):
            raise Forbidden("Open the address that `skillgauge view` printed, with its token.")

    @app.after_request
    def restrict(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return app


def _listening(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((_LOOPBACK, _USUAL_PORT))
    try:
        return socket.create_server((_LOOPBACK, port or 0))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Port {port} cannot be used: {reason}. Name another, or none.") from None


def _token(home: Path) -> str:
    """The viewer's token, kept with the store so that a bookmark opens again."""
    path, token = home / "viewer-token", secrets.token_hex(16)
    with suppress(OSError, ValueError):
        if path.exists() and len(kept := path.read_text("ascii").strip()) >= len(token):
            return kept
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(token, "ascii")
    return token
