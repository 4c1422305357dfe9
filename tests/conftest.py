import asyncio
import gc
import os
import re
from contextlib import ExitStack

import pytest
from hypothesis import settings

from skillgauge.testing import ScriptedServer

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

# What a download of a real model needs. Nothing else is inherited.
_DOWNLOAD_VARIABLES = ("HF_HOME", "HF_HUB_", "SSL_CERT_", "REQUESTS_CA_", "CURL_CA_")
_SLOW_HOSTS = re.compile("workbuddy|codebuddy|deepseek|opencode|copilot|gemini")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        marks = {mark.name for mark in item.iter_markers()}
        is_slow = _SLOW_HOSTS.search(item.name.partition("[")[2])
        if is_slow and "real_host" in marks and "every_host" not in marks:
            item.add_marker("slow_host")


def pytest_collection_finish():
    # Otherwise every full collection walks all the modules and tests again.
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds of each wait before a retry. They pass a thousand times as fast."""
    seconds = []

    async def sleep(wait):
        seconds.append(wait)
        await asyncio.sleep(wait / 1000)

    monkeypatch.setattr("skillgauge.replay.retries._sleep", sleep)
    return seconds


@pytest.fixture(autouse=True)
def home(request, tmp_path_factory, monkeypatch):
    """Every test has an empty home, an empty working folder and an environment from scratch."""
    root = tmp_path_factory.mktemp("machine")
    for folder in ("home", "work"):
        (root / folder).mkdir()
    downloads = "real_model" in request.keywords or "real_server" in request.keywords
    kept = ("PYTEST_CURRENT_TEST", "PYTEST_XDIST_", *(_DOWNLOAD_VARIABLES if downloads else ()))
    for name in [name for name in os.environ if not name.startswith(kept)]:
        monkeypatch.delenv(name)
    environment = {
        "HOME": root / "home",
        "SKILLGAUGE_HOME": root / "store",
        "PATH": os.defpath,
        "LANG": "C.UTF-8",
        "DO_NOT_TRACK": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(root / "work")
    return root / "home"


@pytest.fixture
def serve(monkeypatch):
    """`serve(script)` starts a scripted model server, and points the Anthropic SDK at it."""
    with ExitStack() as servers:

        def start(script):
            server = servers.enter_context(ScriptedServer(script))
            monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
            monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
            return server

        yield start
