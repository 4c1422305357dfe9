import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from attrs import frozen
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from skillgauge import Kernel
from skillgauge.kernel import Excerpt, Report, Table
from skillgauge.kernel.reports import Item, printable
from support.hostile import HOSTILE, HostileReport

SINKS = Kernel().report_sinks
MARKUP = [*"\\`*_[]()<>|~&#!-+=.:@ \n1a", "```", "<b>", "&amp;", "http://x", "    "]
awkward = st.lists(st.sampled_from(MARKUP), max_size=12).map(lambda parts: "".join(parts) + "z")


def render(name, report):
    SINKS[name].write(report, stream := io.StringIO())
    return stream.getvalue()


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def markdown_page(text):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return Page(markdown.render(render("markdown", HostileReport(text=text))))


@given(awkward)
@example(HOSTILE)
def test_markdown_shows_any_text_as_that_text(text):
    def structure(page):
        return [tag for tag in page.tags if tag not in ("br", "code")]

    page = markdown_page(text)
    assert structure(page) == structure(markdown_page("plain"))
    shown = "".join(printable(text).split())
    assert "".join(page.text.split()) == shown * 10 + f"{shown}:{shown}" * 2


def test_markdown_notifies_nobody_and_links_nowhere():
    page = render("markdown", HostileReport(text="ask @someone at https://example.org about #12"))
    assert page.startswith("### ask `@someone` at `https://example.org` about `#12`\n")


def test_markdown_shows_a_command_as_code_and_other_backticks_as_text():
    text = "Run `skillgauge review`. `a` `skillgauge x`@someone"
    heading = render("markdown", HostileReport(text=text)).splitlines()[0]
    assert heading == r"### Run `skillgauge review`. \`a\` \`skillgauge `` x`@someone ``"


def test_markdown_fits_a_comment_and_says_when_it_is_cut():
    class Long(Report):
        command = "long"

        def blocks(self):
            yield Table(["skill"], [["x" * 50]] * 5000)

    page = render("markdown", Long())
    assert 50_000 < len(page) < 65_536
    assert "Cut to fit" in page.splitlines()[-1]


@given(awkward | st.text(min_size=1))
@example(HOSTILE)
def test_html_has_the_same_elements_whatever_the_text(text):
    page, plain = (Page(render("html", HostileReport(text=each))) for each in (text, "plain"))
    assert page.tags == plain.tags


@given(st.text(st.characters()))
@example(HOSTILE)
def test_junit_and_json_stay_well_formed_whatever_the_text(text):
    report = HostileReport(text=text)
    assert len(ElementTree.fromstring(render("junit", report)).findall(".//failure")) == 1
    assert json.loads(render("json", report))["outcome"] == "finding"


def test_the_terminal_gets_no_escape_sequence_or_markup_from_a_report():
    page = render("terminal", HostileReport(text="[red]x[/red] \x1b[2J\u202e"))
    assert page.startswith("[red]x[/red] \\x1b[2J\\u202e\n")
    assert "\x1b" not in page


@pytest.mark.parametrize(
    ("outcome", "items", "totals"),
    [
        ("ok", [], (1, 0, 0, 0)),
        ("finding", ["ok", "finding", "unmeasured", "skipped"], (4, 1, 1, 1)),
        ("unmeasured", ["skipped"], (2, 0, 1, 1)),
    ],
)
def test_junit_is_never_greener_than_the_exit_code(outcome, items, totals):
    @frozen
    class Checked(Report):
        command = "checked"

        def items(self):
            return [Item(each, each) for each in items]

    Checked.outcome = outcome
    suite = ElementTree.fromstring(render("junit", Checked()))[0]
    names = ("tests", "failures", "errors", "skipped")
    assert tuple(int(suite.get(name)) for name in names) == totals
    elements = ("testcase", "*/failure", "*/error", "*/skipped")
    assert tuple(len(suite.findall(element)) for element in elements) == totals


@frozen
class Blocks(Report):
    command = "page"
    page: list

    def blocks(self):
        return self.page

    def items(self):
        return [Item("one", "ok")]


def on_a_terminal(monkeypatch, *blocks):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm")
    SINKS["terminal"].write(Blocks(blocks), stream := Terminal())
    return re.sub(r"\x1b\[[\d;]*m", "", stream.getvalue())


def test_html_marks_the_words_that_differ():
    old, new = Excerpt("old", "It is 4 km."), Excerpt("new", "It is 5 km.", beside_previous=True)

    assert re.findall("<mark>(.*?)</mark>", render("html", Blocks([old, new]))) == ["4", "5"]


@pytest.mark.parametrize("length", [20, 45, 70])
def test_at_80_columns_no_name_is_broken(monkeypatch, length):
    name, target = "s" * length, "claude-code:claude-sonnet-4-6"
    table = Table(["skill", "model", "reason"], [[name, target, "a long reason " * 9]])

    page = on_a_terminal(monkeypatch, table)

    assert {name, target} <= set(page.split())
    assert max(map(len, page.splitlines())) <= 80


def test_a_long_report_keeps_its_first_rows_and_says_how_to_see_the_rest(monkeypatch):
    table = Table(["skill"], [[f"skill-{n}"] for n in range(100)])

    page = on_a_terminal(monkeypatch, table)

    assert ("skill-39" in page, "skill-40" in page) == (True, False)
    assert "60 more. To see all, add `| less`" in page
    assert "skill-99" in render("terminal", Blocks([table]))
