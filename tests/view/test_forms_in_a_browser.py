"""Keys, focus, typed text and the live banner."""

import threading
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from skillgauge import Gauge
from support.browsing import DESKTOP, PHONE, expect
from support.hostile import HOSTILE
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill
from support.viewed import Viewed
from support.visiting import browsed, in_a_terminal

pytestmark = pytest.mark.real_browser

TEXT = " " + HOSTILE.encode(errors="replace").decode().replace("\uffff", "")
WAIT = {"timeout": 60_000}


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def go(page, label):
    with page.expect_navigation():
        page.click(f"nav >> text={label}")


def drafts():
    with Gauge().stored() as stored:
        return [(c.prompt, c.draft) for c in stored.context.store.cases.of_asset("adr-writer")]


def test_no_key_reload_or_back_loses_a_typed_edit(tmp_path):
    with Viewed(tmp_path).fill().gauge.view(port=0) as url, browsed(url, viewport=DESKTOP) as page:
        posts = []
        page.on("request", lambda each: each.method == "POST" and posts.append(each))
        go(page, "Drafts")
        page.keyboard.press("e")
        page.keyboard.press("Control+End")
        page.keyboard.type("  checks: [a]")
        press(page, "Control+Enter")
        assert "`checks` is no known key" in page.inner_text("main [role=alert]")
        page.keyboard.type("n")
        assert "\nn  checks: [a]" in page.input_value("textarea")
        page.click("h1")
        page.keyboard.type("nys")

        typed = page.input_value("textarea").partition("n  checks")[0].replace("Record", "Note")
        page.fill("textarea", typed)
        page.reload()
        go(page, "Grades")
        page.go_back()
        page.go_back()
        assert (page.input_value("textarea"), len(posts)) == (typed, 1)
        for _ in range(3):
            with page.expect_navigation():
                page.click("button[value=skip]")
        assert page.input_value("textarea") == typed

        page.keyboard.press("Escape")
        press(page, "n")
        assert "Dropped draft-1" in page.inner_text("#last")
        press(page, "u")
        with page.expect_navigation():
            page.click("button[value=yes]")
        press(page, "y")

    assert drafts() == [
        ("Note draft-1.", False),
        ("Record draft-2.", False),
        ("Record draft-3.", True),
    ]


def test_on_a_phone_hostile_text_is_graded_and_approved_as_text(tmp_path):
    def check_the_fit():
        assert page.title().endswith("· skillgauge")
        assert page.locator("main script, img[onerror]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        for each in page.locator(".choices button, .notice button:visible").all():
            assert each.bounding_box()["height"] >= 44
        expect(page.locator(".choices .main")).to_be_in_viewport()

    world = Viewed(tmp_path, TEXT).fill()
    before = drafts()
    with world.gauge.view(port=0) as url, browsed(url, viewport=PHONE, bypass_csp=True) as page:
        go(page, "Drafts")
        check_the_fit()
        press(page, "y")
        assert page.inner_text("#last").startswith("Approved")
        assert drafts()[0] == (before[0][0], False)

        go(page, "Grades")
        check_the_fit()
        page.keyboard.type("atnot <b>so</b>\n")
        press(page, "n")
        check_the_fit()
        assert "You overruled the judge on" in page.inner_text("#last")
        press(page, "u")
        assert page.input_value("[name=note]") == "not <b>so</b>"

        with page.expect_navigation():
            page.click("#subject a")
        address, button = urlsplit(page.url).path, page.locator("text=I say it passes").last
        page.locator("[name=note]").last.fill("<i>fine</i>")
        button.scroll_into_view_if_needed()
        top = page.evaluate("scrollY")
        with page.expect_navigation():
            button.click()
        assert urlsplit(page.url).path == address
        assert page.inner_text(".ruling q") == "<i>fine</i>"
        assert "overruled" in page.inner_text(".ruling")
        assert page.evaluate("scrollY") == pytest.approx(top, abs=100) != 0


def test_a_study_runs_and_ends_in_an_open_page_and_a_lost_connection_looks_different(tmp_path):
    may_go_on = threading.Event()

    def answer(model, request):
        if len(world.calls) == 4:
            may_go_on.wait(60)
        return "ok"

    world, skill = Scripted(answer), write_skill(tmp_path, cases=say_ok_cases(5))
    audit = threading.Thread(target=world.audit, args=(skill,))
    with ExitStack() as viewer, browsed(url := viewer.enter_context(Gauge().view(port=0))) as page:
        audit.start()
        expect(page.locator(".running")).to_contain_text("Now at greet", **WAIT)
        may_go_on.set()
        audit.join()
        expect(page.locator(".finished")).to_contain_text("greet stable", **WAIT)
        expect(page.locator("main")).to_contain_text("stable", **WAIT)

        viewer.close()
        expect(page.locator("#lost")).to_be_visible(**WAIT)
        in_a_terminal(viewer.enter_context, Gauge().view(port=urlsplit(url).port))
        expect(page.locator("#lost")).to_be_hidden(**WAIT)


def test_an_exported_site_is_read_from_files_in_a_sub_folder(tmp_path):
    Viewed(tmp_path / "skills", TEXT).fill().gauge.export_view(site := tmp_path / "a b/site")
    steps = [".finding h3 a", "a.dot", "nav >> text=Models", "text=adr-writer"]

    with browsed((site / "index.html").as_uri(), viewport=DESKTOP) as page:
        for step in steps:
            with page.expect_navigation():
                page.click(step)
            assert page.url.startswith(site.as_uri()), step
            assert page.title().endswith("· skillgauge"), step
            assert page.locator("main script, img[onerror], form").count() == 0, step
        assert page.evaluate("getComputedStyle(document.querySelector('nav')).display") == "flex"
        assert page.locator("img.status").evaluate("each => each.naturalHeight") == 20
