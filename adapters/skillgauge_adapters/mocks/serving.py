"""Giving a trial its mocks, for as long as it runs."""

import asyncio
import importlib
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillgauge.kernel import Request
from skillgauge_adapters.mocks.commands import mocked_commands
from skillgauge_adapters.mocks.services import MockedServices
from skillgauge_adapters.workspace.box import Box
from skillgauge_adapters.workspace.limits import stoppable

if TYPE_CHECKING:
    from skillgauge_adapters.mocks.web import WebServer

_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
_TRUST_VARIABLES = (
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *("GIT_SSL_CAINFO", "AWS_CA_BUNDLE", "DENO_CERT", "PIP_CERT", "HTTPLIB2_CA_CERTS"),
)


class Mocks(NamedTuple):
    services: MockedServices
    server_urls: Mapping[str, str]
    """Where a host finds each mocked MCP server."""


@asynccontextmanager
async def serving(request: Request, box: Box | None, *, to_host: bool) -> AsyncIterator[Mocks]:
    """Programs and web hosts are mocked only for a trial that has a shell in a sandbox."""
    async with stoppable() as stop, AsyncExitStack() as stack:
        services, urls = MockedServices(request, stop), dict[str, str]()
        sandbox = box if request.isolation else None
        if sandbox and services.of_kind("command"):
            await stack.enter_async_context(mocked_commands(services, sandbox, to_host=to_host))
        has_proxy, has_servers = sandbox and services.of_kind("http"), to_host and services.tools
        if box and (has_proxy or has_servers):
            from skillgauge_adapters.mocks.web import WebServer

            server = WebServer(services, request.isolation.domains if request.isolation else ())
            await stack.enter_async_context(server.listening())
            box.ports.append(server.port)
            if has_proxy:
                _route_through(server, box)
            if has_servers:
                # It takes a second, for which no host's first request and no other trial waits.
                await asyncio.to_thread(importlib.import_module, f"{__package__}.tool_server")
                urls = server.server_urls
        yield Mocks(services, urls)
        await services.settle()


def _route_through(server: "WebServer", box: Box) -> None:
    assert box.isolation is not None
    trusted = server.authority.cert_pem.bytes()
    if box.isolation.domains and (usual := ssl.get_default_verify_paths().cafile):
        trusted += Path(usual).read_bytes()
    (bundle := box.add_folder("authority") / "certificates.pem").write_bytes(trusted)
    box.proxy = {
        **dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{server.port}"),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost"),
        **dict.fromkeys(_TRUST_VARIABLES, box.shown(bundle)),
        "NODE_USE_ENV_PROXY": "1",
    }
