"""The real Chromium."""

import shutil
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP, PHONE = {"width": 1200, "height": 800}, {"width": 360, "height": 740}


def expect(subject):
    """Playwright's, imported late, since only the `browser` group installs it."""
    from playwright import sync_api

    return sync_api.expect(subject)


@contextmanager
def chromium():
    """While it is open, this thread has an event loop, so no study can run on it."""
    from playwright.sync_api import sync_playwright

    assert CHROMIUM, "These tests need chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)
