from contextlib import contextmanager

import pytest

from skillgauge import Gauge
from support.browsing import DESKTOP, PHONE, chromium
from support.hostile import HOSTILE
from support.viewed import Viewed

pytestmark = pytest.mark.real_browser

TEXT = " " + HOSTILE.encode(errors="replace").decode().replace("\uffff", "")


@contextmanager
def opened(gauge, **device):
    with gauge.view(port=0) as url, chromium() as browser:
        page, faults = browser.new_page(**device), []
        origin = url.partition("/?")[0]
        page.on("request", lambda request: request.url.startswith(origin) or faults.append(request))
        page.on("response", lambda response: response.status > 400 and faults.append(response))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(url)
        yield page
        assert faults == []


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_every_screen_shows_hostile_text_as_text_and_fits(tmp_path, viewport):
    steps = ["nav >> text=Models", "nav >> text=Drafts", "nav >> text=Grades", "main p a"]
    steps += ["nav >> text=Skills", "text=adr-writer", "text=see the edit", "h1 a"]
    steps += ["a.dot.failed", "a.dot.passed"]

    # With its policy off, so that only the escaping stands between the text and a script.
    with opened(Viewed(tmp_path, TEXT).fill().gauge, viewport=viewport, bypass_csp=True) as page:
        for step in steps:
            page.click(step)
            page.wait_for_load_state()
            assert page.title().endswith("· skillgauge"), step
            assert page.locator("main script, img[onerror]").count() == 0, step
            assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"], step
        assert "<script>document.title='run'</script>" in page.inner_text("main")


def test_a_case_shows_both_trials_their_differences_and_their_files(tmp_path):
    with opened(Viewed(tmp_path).fill().gauge, viewport=DESKTOP) as page:
        page.click("text=database")
        page.wait_for_load_state()

        assert page.locator(".sides h2").all_inner_texts() == [
            "passed scripted:old",
            "failed scripted:new",
        ]
        assert "simply" in page.locator("mark").all_inner_texts()
        assert {"assistant calls Read", "result of Read"} < {
            *page.locator("figcaption").all_inner_texts()
        }
        assert page.locator("img").first.evaluate("each => each.naturalWidth") == 1
        with page.expect_download() as download:
            page.click("text=Download")
        assert download.value.path().read_text().startswith("# The database")


def test_search_filters_and_order(tmp_path):
    def names():
        page.wait_for_load_state()
        return page.locator("td:first-child").all_inner_texts()

    with opened(Viewed(tmp_path).fill().gauge) as page:
        assert names() == ["adr-writer", "release-notes", "commit-subject"]
        page.select_option("[name=sort]", "name")
        page.click("text=Show")
        assert names() == ["adr-writer", "commit-subject", "release-notes"]
        page.keyboard.type("/QUEUE")
        press(page, "Enter")
        assert names() == ["adr-writer", "release-notes"]
        page.select_option("[name=verdict]", "stable")
        page.click("button")
        assert (names(), "No skill matches" in page.inner_text("main")) == ([], True)


def test_each_empty_screen_says_what_to_do_in_light_and_dark():
    with opened(Gauge()) as page:
        for label in ("Skills", "Models", "Drafts", "Grades"):
            page.click(f"nav >> text={label}")
            assert page.inner_text(".command") == "skillgauge check"
        colour = "getComputedStyle(document.body).backgroundColor"
        light = page.evaluate(colour)
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(colour) != light
