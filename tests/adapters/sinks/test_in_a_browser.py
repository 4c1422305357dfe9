import io
from contextlib import contextmanager

import pytest

from skillgauge import Kernel
from skillgauge.kernel import Trace
from skillgauge.kernel.reports import printable
from support.browsing import DESKTOP, PHONE, chromium
from support.hostile import HOSTILE, HostileReport
from support.scripted import Scripted
from support.skills import contains, write_skill

pytestmark = pytest.mark.real_browser


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Made before the browser starts, whose event loop would be in the way."""
    root = tmp_path_factory.mktemp("reports")
    text = HOSTILE.encode(errors="replace").decode().replace("\uffff", "")
    cases = [
        {"id": f"{n} {text}", "prompt": f"{n} {text}", "assertions": [contains("ok")]}
        for n in range(3)
    ]
    write_skill(root / "skills", "a<b>", description=text, cases=cases)

    def answer(model, request):
        if model == "old" and request.skill:
            return f"ok {text}"
        return Trace(output="<script>no()</script>", model=model, truncated=True)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(root))
        patch.setenv("SKILLGAUGE_HOME", str(root / "store"))
        scripted = Scripted(answer)
        return {
            "hostile": HostileReport(),
            "audit": scripted.audit(root / "skills"),
            "regress": scripted.gauge.regress(root / "skills"),
        }


@pytest.fixture
def show(reports, browser, tmp_path):
    @contextmanager
    def opened(name, **device):
        Kernel().report_sinks["html"].write(reports[name], html := io.StringIO())
        path = tmp_path / "report.html"
        path.write_text(html.getvalue())
        # With its own policy off, so that only the escaping stands between the text and a script.
        page = browser.new_page(bypass_csp=True, offline=True, **device)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
        assert requests == [path.as_uri()]
        page.close()

    return opened


@pytest.mark.parametrize("name", ["hostile", "audit", "regress"])
@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_a_page_runs_nothing_fetches_nothing_and_fits_the_screen(show, name, viewport):
    with show(name, viewport=viewport) as page:
        assert page.title() == f"skillgauge {name}"
        assert page.locator("script, img, a:not([href^='#']), b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]


def test_hostile_text_is_shown_as_written(show):
    with show("hostile") as page:
        for selector in ("h1", "p", "th", "td", "td.rate", "pre", "figcaption"):
            assert page.locator(selector).first.text_content() == printable(HOSTILE)


@pytest.mark.parametrize(("viewport", "beside"), [(DESKTOP, True), (PHONE, False)])
def test_each_worse_case_shows_both_outputs_and_its_diagnosis(show, viewport, beside):
    with show("audit", viewport=viewport) as page:
        old, new, diagnosis = (
            page.locator("figure", has=page.get_by_text(title, exact=True))
            for title in ("passing baseline output", "failing output", "diagnosis")
        )
        assert [old.count(), new.count(), diagnosis.count()] == [3, 3, 3]
        assert (old.first.bounding_box()["y"] == new.first.bounding_box()["y"]) == beside


def test_the_heat_map_and_the_page_follow_the_colour_scheme(show):
    colours = []
    for scheme in ("light", "dark"):
        with show("regress", color_scheme=scheme) as page:
            colours += page.locator("body, table:first-of-type td.rate").evaluate_all(
                "all => all.slice(0, 3).map(each => getComputedStyle(each).backgroundColor)"
            )
    assert len(set(colours)) == 6


def test_a_row_links_to_its_section_which_folds(show):
    with show("audit") as page:
        page.locator("td a").first.click()
        section = page.locator(":target")
        assert section.locator("h2").text_content().startswith("a<b>")
        section.locator("summary").click()
        assert not section.locator("pre").first.is_visible()
