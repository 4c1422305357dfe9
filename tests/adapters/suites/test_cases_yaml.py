import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge import InputError
from skillgauge.kernel import Assertion, File
from support.skills import write_files
from support.suites import read, skill_with

SUITE = """\
max_tokens: 50
cases:
  - id: 007
    prompt: |
      Olá, 世界
    trigger_expected: true
    rubric:
      - Tone: friendly
    assertions:
      - {type: contains, target: 1.10, weight: 0.5}
      - {type: not_contains, target: no}
    owner: docs
  - id: other
    prompt: Something else
    trigger_expected: false
"""


def one_case(tmp_path, lines, files=None):
    suite = f"cases:\n  - id: a\n    prompt: p\n    {lines}\n"
    return skill_with(tmp_path, {"cases.yaml": suite} | (files or {}))


def test_values_are_read_as_they_were_typed(tmp_path):
    first, second = read(skill_with(tmp_path, {"cases.yaml": SUITE}))
    assert (first.id, first.prompt, first.max_tokens) == ("007", "Olá, 世界\n", 50)
    assert first.assertions == (Assertion("contains", "1.10", 0.5), Assertion("not_contains", "no"))
    assert (first.rubric, first.extra) == (("Tone: friendly",), {"owner": "docs"})
    assert not second.should_trigger
    assert second.origin.endswith("cases.yaml:13")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cases.yaml", b"\xef\xbb\xbf" + SUITE.replace("\n", "\r\n").encode()),
        ("Cases.YML", SUITE),
        ("cases.yaml", SUITE.replace("trigger_expected", "Should-Trigger")),
        ("cases.yaml", SUITE.replace("trigger_expected", "triggerExpected") + "  -\n"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_cases(tmp_path, name, content):
    clean = read(skill_with(tmp_path, {"cases.yaml": SUITE}, "clean"))
    assert read(skill_with(tmp_path, {name: content, "._cases.yaml": b"\0\xff"})) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cases: []", r"cases.yaml:1: `cases` is missing or empty"),
        ("", r"cases.yaml:1: the file is empty"),
        ("cases:\n\t- id: a", r":2: the YAML is refused: .*'\\t- id: a'"),
        ("- a", r"cases.yaml:1: a suite"),
        ("cases:\n- id: a\n  prompt: null", r":3: case 'a': `prompt` is missing"),
        ("cases:\n- id: a\n  prompt: p\n  trigger_expected: 'no'", r":4: .*true or false"),
        ("cases:\n- id: a\n  prompt: p\n  prompt: q", r":4: .*given twice"),
        ("cases:\n- id: a\n  prompt: p\n  assertions: [ok]", r":4: .*must be a mapping"),
        ("cases:\n- {id: a, prompt: p}\n- {id: a, prompt: q}", r":3: .*cases.yaml:2 has this id"),
        ("cases:\n- {id: a}\n- {prompt: p}", r"(?s):2: .*`prompt`.*:3: case 2: `id`"),
        ("cases: " + "[" * 500, r"limit"),
        ("cases: é".encode("latin-1"), r"not UTF-8"),
    ],
)
def test_a_fault_is_refused_with_its_file_and_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(skill_with(tmp_path, {"cases.yaml": content}))


def test_a_yaml_tag_runs_nothing(tmp_path):
    marker = tmp_path / "ran"
    [case] = read(one_case(tmp_path, f"x: !!python/object/apply:os.mkdir ['{marker}']"))
    assert case.extra == {"x": [str(marker)]}
    assert not marker.exists()


def test_fixtures_are_staged_at_the_path_that_was_written(tmp_path):
    lines = "fixtures: [data, 'in\\x.txt']\n    files: {notes/n.md: 1.10}"
    [case] = read(one_case(tmp_path, lines, {"data/a/b.csv": "b", "in/x.txt": "x"}))
    assert case.files == (
        File("data/a/b.csv", b"b"),
        File("in/x.txt", b"x"),
        File("notes/n.md", b"1.10"),
    )


def test_a_missing_fixture_blocks_only_its_case(tmp_path):
    [case] = read(one_case(tmp_path, "fixtures: [gone.txt]"))
    assert case.blocker == "its fixture gone.txt is missing"


@pytest.mark.parametrize(
    "lines",
    [
        "fixtures: [../../outside/private.txt]",
        "fixtures: [../../not-there.txt]",
        "fixtures: ['{outside}/private.txt']",
        "fixtures: [link.txt]",
        "fixtures: [holds-a-link]",
        "fixtures: [.]",
        "files: {{../up.txt: text}}",
        "files: {{'C:\\up.txt': text}}",
    ],
)
def test_a_fixture_can_neither_leave_its_asset_nor_show_the_suite(tmp_path, lines):
    outside = write_files(tmp_path / "outside", {"private.txt": "private"})
    folder = one_case(tmp_path, lines.format(outside=outside), {"holds-a-link/a.txt": "a"})
    (folder / "evals/link.txt").symlink_to(outside / "private.txt")
    (folder / "evals/holds-a-link/out").symlink_to(outside)
    with pytest.raises(InputError, match=r"leads outside|must be relative|must not see"):
        read(folder)


@given(st.lists(st.sampled_from(["..", ".", "", "evals", "greet", "outside", "x"]), min_size=1))
def test_no_path_reaches_a_file_outside_the_asset(tmp_path_factory, parts):
    root = write_files(tmp_path_factory.mktemp("paths"), {"outside/x": "private", "x": "private"})
    try:
        [case] = read(one_case(root, f"fixtures: ['./{'/'.join(parts)}']", {"x": "mine"}))
    except InputError:
        return
    assert case.blocker or [file.content for file in case.files] == [b"mine"]
    assert not any(".." in file.path or file.path.startswith("/") for file in case.files)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("asertions: [{type: contains, target: a}]", "`asertions` .* write `assertions`"),
        ("Rubrik: [Kind.]", "write `rubric`"),
        ("assertions: [{type: contains, target: A, then B}]", "`then B` has no value"),
        ("assertions: [{type: contains, target: a, wieght: 2}]", "write `weight`"),
        ("reference: It fixes #12 too", "drops '#12 too'"),
    ],
)
def test_a_slip_that_would_lose_or_cut_a_check_is_refused(tmp_path, line, message):
    with pytest.raises(InputError, match=f"cases.yaml:4: .*{message}"):
        read(skill_with(tmp_path, {"cases.yaml": f"cases:\n- id: a\n  prompt: Hi\n  {line}"}))


def test_comments_and_a_plugin_s_own_keys_are_no_slips(tmp_path):
    text = "cases:\n- id: a # first\n  prompt: 'Fix #1'\n  prompt_id: 7 #mine\n  tone: dry"

    [case] = read(skill_with(tmp_path, {"cases.yaml": text}))

    assert (case.prompt, case.extra) == ("Fix #1", {"prompt_id": 7, "tone": "dry"})


def test_a_misspelt_option_of_an_assertion_is_refused(tmp_path):
    text = "cases: [{id: a, prompt: b, assertions: [{type: contains, target: c, fille: d}]}]"

    with pytest.raises(InputError, match="write `file`"):
        read(skill_with(tmp_path, {"cases.yaml": text}))
