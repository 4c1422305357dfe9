import pytest

from skillgauge.kernel import Instruction
from skillgauge.suites.quotes import find_quote, skill_texts
from support.skills import write_skill

TEXT = """\
# Steps

1. **Ask first** \u2014 one question
   at a time.
> Don\u2019t write `main.py` before [the review](review.md).
- Propose 2-3 approaches
**\u5fc5\u305a**\u30c6\u30b9\u30c8\u3092\u66f8\u304f\u3002
"""


@pytest.mark.parametrize(
    ("quote", "line"),
    [
        ("ask first - one question at a time", 3),
        ("1. **Ask first** \u2014 one question\n   at a time.", 3),
        ("At a time!", 4),
        ("Don't write main.py before the review.", 5),
        ("Propose 2-3 approaches.", 6),
        ("\u5fc5\u305a\u30c6\u30b9\u30c8\u3092\u66f8\u304f", 7),
        ("Propose 23 approaches", None),
        ("Ask last", None),
        ("**.", None),
    ],
)
def test_a_quote_is_found_by_its_words_whatever_their_layout(quote, line):
    place = find_quote(quote, {"a.md": "Nothing.", "b.md": TEXT})
    assert place == (line and ("b.md", line))


def test_the_texts_are_the_documents_that_the_skill_leads_to(tmp_path):
    names = "forms/a.md b.md deep/c.txt unnamed.md LICENSE.txt run.py evals/notes.md .env.txt"
    files = dict.fromkeys(names.split(), "Text.") | {"b.md": "See c.txt."}
    body = "Use `forms/`, b.md, run.py, LICENSE.txt, evals/notes.md, .env.txt and ../outside.md."
    skill = write_skill(tmp_path, body=body, files=files)
    (tmp_path / "outside.md").write_text("Private.")

    assert list(skill_texts(skill)) == ["SKILL.md", "b.md", "forms/a.md", "deep/c.txt"]


def test_a_short_item_is_placed_on_its_own_line():
    texts = {"a.md": "**Test passes?** Fix the test.\n\nConfirm:\n- Test passes.\n- Test passes"}
    assert [find_quote(quote, texts).line for quote in ("Test passes", "Fix the test")] == [4, 1]


def test_a_report_shows_a_quote_without_its_bullet_and_bold_marks():
    instruction = Instruction(id="a", quote="- **Read** src/**/a and **/b - all")
    assert instruction.label == '"Read src/**/a and **/b - all"'
