from contextlib import closing

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from skillgauge import Gauge, InputError
from skillgauge.cases.drafts import new_drafts, write_drafts
from skillgauge.kernel import Assertion, Case, File
from skillgauge.store import Store
from support.cli import skillgauge
from support.skills import say_ok_cases, write_skill
from support.suites import read, skill_with

TEXTS = (
    st.text() | st.text(" \n\r\t#:-'\"\\|a\x85\ufeff") | st.sampled_from(["no", "1.10", "null"])
).filter(str.strip)
CASES = st.builds(
    Case,
    id=st.sampled_from(["a", "b", "1.0", "true"]),
    prompt=TEXTS,
    should_trigger=st.booleans(),
    assertions=st.lists(
        st.builds(Assertion, st.just("contains"), TEXTS, st.sampled_from([0.0, 0.3]))
        | st.just(Assertion("json_schema", {"required": ["no"]}))
        | st.just(Assertion("calls_tool", "*", 1.0, {"max": 0})),
        max_size=2,
    ).map(tuple),
    rubric=st.lists(TEXTS, max_size=2).map(tuple),
    reference=st.none() | TEXTS,
    files=st.just(()) | TEXTS.map(lambda text: (File("in/a.txt", text.encode()),)),
    extra=st.just({}) | st.just({"provenance": {"model": "m"}}),
)


@given(st.lists(CASES, min_size=1, max_size=3))
def test_written_drafts_are_read_back_exactly_and_approval_changes_only_that(
    tmp_path_factory, cases
):
    folder = write_skill(tmp_path_factory.mktemp("drafts"))
    drafts = new_drafts(cases, [])
    write_drafts(folder / "evals", "generated", drafts)
    assert read(folder) == drafts
    Gauge().approve_cases(folder)
    assert read(folder) == [evolve(case, draft=False) for case in drafts]


def test_drafts_overwrite_no_file_take_no_id_and_repeat_no_case(tmp_path):
    folder = write_skill(tmp_path, cases=say_ok_cases(1))
    before = (folder / "evals/cases.yaml").read_bytes()
    for prompt in ("first", "second"):
        existing = read(folder)
        drafts = new_drafts([Case(id="case-0", prompt=prompt), *existing], existing)
        write_drafts(folder / "evals", "generated", drafts)
    assert (folder / "evals/cases.yaml").read_bytes() == before
    assert {case.id: (case.prompt, case.draft) for case in read(folder)} == {
        "case-0": ("task 0", False),
        "case-0-2": ("first", True),
        "case-0-3": ("second", True),
    }


def test_drafts_in_the_store_are_listed_and_approved_there(tmp_path):
    folder = write_skill(tmp_path, cases=say_ok_cases(1))
    with closing(Store(tmp_path / "store")) as store:
        store.cases.merge("greet", [Case(id="kept", prompt="p", draft=True)])
    gauge = Gauge(home=tmp_path / "store")
    assert [case.draft for case in gauge.list_cases(folder).cases] == [False, True]
    assert [(case.id, case.file) for case in gauge.approve_cases(folder).approved] == [
        ("kept", None)
    ]
    assert [case.draft for case in gauge.list_cases(folder).cases] == [False, False]


SUITE = """\ufeff# Ünïcode 😀 stays.
cases:
  - id: a
    draft: true
    prompt:   'draft: true'
  - draft: yes  # look again
    id: b
    prompt: p
  - {id: c, prompt: p, Draft: true}
""".replace("\n", "\r\n")


def test_approval_keeps_every_other_byte(tmp_path):
    suite = skill_with(tmp_path, {"cases.yaml": SUITE.encode()}) / "evals/cases.yaml"
    first = skillgauge("cases", "approve", suite, "--case", "a", "--format", "json").json
    assert ([case["id"] for case in first["approved"]], first["drafts_left"]) == (["a"], 2)
    expected = SUITE.replace("    draft: true\r\n", "")
    assert suite.read_bytes() == expected.encode()
    assert "2 cases approved, 0 drafts left" in skillgauge("cases", "approve", suite).stdout
    expected = expected.replace("draft: yes", "draft: false").replace("Draft: true", "Draft: false")
    assert suite.read_bytes() == expected.encode()


@pytest.mark.parametrize(
    ("second", "ids", "message"),
    [
        ("{id: b, prompt: p, draft: true}", ["a", "z"], "no draft 'z'. Its drafts are: a, b"),
        ("{id: b, prompt: p, draft: true, assertions: [{type: x}]}", [], "unknown assertion"),
        ("{id: b, prompt: p, <<: {draft: true}}", [], "no `draft: true` of its own"),
        ("{<<: *a, id: b}", ["a"], "no `draft: true` of its own"),
    ],
)
def test_a_refused_approval_changes_nothing(tmp_path, second, ids, message):
    text = f"cases:\n- &a {{id: a, prompt: p, draft: true}}\n- {second}\n"
    folder = skill_with(tmp_path, {"cases.yaml": text})
    with pytest.raises(InputError, match=message):
        Gauge().approve_cases(folder, cases=ids)
    assert (folder / "evals/cases.yaml").read_text() == text
