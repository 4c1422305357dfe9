"""The reading pages in Chromium, on a store that the real Codex made."""

import re

import pytest

from skillgauge import Gauge
from support.browsing import DESKTOP
from support.cli import skillgauge
from support.host_setup import point_at
from support.hostile import HOSTILE
from support.instructed import edit
from support.reading import Reader
from support.real_hosts import RealHost
from support.showcase import JUDGE, NAME, NEW, OLD, check, script, write_release_notes
from support.viewed import Viewed
from support.visiting import browsed, in_a_terminal

pytestmark = pytest.mark.real_browser

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
TEXT = " " + HOSTILE.encode(errors="replace").decode().replace("\uffff", "")

SMALL_TARGETS = """() => [...document.querySelectorAll(
    'nav a, a.dot, button, select, summary, .line:has(.notes), .finding, .moment a, td a')]
  .filter((each) => each.checkVisibility() && each.getBoundingClientRect().height < 43.5)
  .map((each) => each.outerHTML)"""
SPLIT_WORDS = """() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), split = [];
  const words = /\\b[a-z]{2,20}\\b/gi;
  while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(words)) {
    const range = new Range();
    range.setStart(texts.currentNode, word.index);
    range.setEnd(texts.currentNode, word.index + word[0].length);
    if (new Set([...range.getClientRects()].map((each) => each.top)).size > 1) split.push(word[0]);
  }
  return split;
}"""


def is_on_screen(page, selector):
    boxes = [each.bounding_box() for each in page.locator(selector).all()]
    bottom = page.viewport_size["height"]
    return bool(boxes) and all(0 <= box["y"] <= bottom - box["height"] for box in boxes)


def follow(page, selector):
    with page.expect_navigation():
        page.locator(selector).first.click()


def marks(page):
    return [" ".join(each.split()[:2]) for each in page.locator("a.note").all_inner_texts()]


@pytest.mark.real_host
def test_a_broken_line_leads_to_its_trials_through_every_later_command(home, serve, monkeypatch):
    with RealHost("codex", home) as host:
        skill = write_release_notes(home / host.skills_folder)
        for model in (OLD, NEW):
            host.say("Write the notes.", host.load(NAME), "Done.", model=model.partition(":")[2])
    for name, value in point_at("codex", serve(script).url, home).items():
        monkeypatch.setenv(name, value)

    with Gauge().view(port=0) as url, browsed(url, viewport=DESKTOP) as page:
        assert page.inner_text(".command") == "skillgauge check"
        for model in (OLD, NEW):
            in_a_terminal(check, skill, model)
        page.reload()
        assert re.search(r"Cause\s+the model\s+Model\s+gpt-5.5", page.inner_text(".finding"))
        follow(page, ".finding a.name")
        overview = page.url
        states = [each.split()[0] for each in marks(page)]
        assert states == ["broken", "followed", "followed", "not", "untested", "followed"]
        assert page.locator(".marked .mark").all_inner_texts() == list("✗✓✓!○✓")
        assert page.locator(".marked .number").all_inner_texts()[1:3] == ["12", "13"]
        newest, oldest = page.locator(".moment").all_inner_texts()
        assert re.search(r"(?s)gpt-5.5 codex \d.*model changed.*60% followed.*Found", newest)
        assert re.search(r"(?s)gpt-5.4 codex \d.*80% followed.*1 real use", oldest)

        follow(page, ".line.broken .text")
        bookmark, trials = page.url, page.locator(".head .when").all_inner_texts()
        assert page.evaluate("scrollY") > 0
        assert is_on_screen(page, ".parting .step, .head .tool-error")
        assert "docs/style.md" in page.locator(".parting .step").last.inner_text()
        assert "No such file" in page.inner_text(".head.bad .tool-error")

        on_a_phone(page.context.browser.new_page(**PHONE), url, bookmark)

        flags = (f"--model={NEW}", f"--judge={JUDGE}", "--repeats=3", "--yes")
        assert in_a_terminal(skillgauge, "run", skill, *flags).code in (0, 1)
        page.reload()
        assert page.locator(".head .when").all_inner_texts() == trials
        edit(skill / "SKILL.md", "Keep the notes", "The guide is beside this file. Keep the notes")
        page.goto(overview)
        assert "edited since" in page.inner_text(".finding")
        in_a_terminal(check, skill, NEW)
        page.reload()
        assert marks(page)[0].startswith("followed")
        page.goto(bookmark)
        assert page.inner_text("h1 .badge") == "fixed"
        shown = page.locator(".head .when").all_inner_texts()
        assert [each.split()[1] for each in shown] == [each.split()[1] for each in trials]


def on_a_phone(page, url, bookmark):
    page.goto(bookmark)
    assert is_on_screen(page, ".head, .parting .step")
    dot = page.locator("a.dot:not([aria-current])").last
    dot.evaluate("each => each.scrollIntoView({block: 'center'})")
    before, label = dot.bounding_box()["y"], dot.get_attribute("aria-label")
    with page.expect_navigation():
        dot.tap()
    tapped = page.locator(f"a.dot[aria-current][aria-label='{label}']")
    assert tapped.bounding_box()["y"] == pytest.approx(before, abs=2)
    for path in Reader(url).crawl():
        page.goto(url.replace("/?", f"{path}?"))
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
        assert (page.evaluate(SMALL_TARGETS), page.evaluate(SPLIT_WORDS)) == ([], []), path


def test_every_page_shows_hostile_text_as_text_and_fits_in_light_and_dark(tmp_path):
    world = Viewed(tmp_path, TEXT).fill()
    # With its policy off, so that only the escaping stands between the text and a script.
    with world.gauge.view(port=0) as url, browsed(url, bypass_csp=True, **PHONE) as page:
        paths = [each for each in Reader(url).crawl() if not re.search("commit|release", each)]
        for path in paths:
            page.goto(url.replace("/?", f"{path}?"))
            for size in (PHONE["viewport"], DESKTOP):
                page.set_viewport_size(size)
                assert page.evaluate("document.documentElement.scrollWidth") == size["width"], path
            assert page.title().endswith("· skillgauge"), path
            assert page.locator("main script, img[onerror]").count() == 0, path

        page.goto(url)
        follow(page, ".finding h3 a")
        assert "<script>document.title='run'</script>" in page.inner_text("main")
        assert page.locator("img").first.evaluate("each => each.naturalWidth") == 1
        with page.expect_download() as download:
            page.click("text=Download")
        assert download.value.path().read_text().startswith("# The ")

        follow(page, "nav >> text=Skills")
        page.keyboard.type("/QUEUE")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert page.locator("td .name").all_inner_texts() == ["adr-writer", "release-notes"]
        colour = "getComputedStyle(document.body).backgroundColor"
        light = page.evaluate(colour)
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(colour) != light
