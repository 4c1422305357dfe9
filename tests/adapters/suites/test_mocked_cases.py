"""A case that expects mocks is skipped, since its trial would call the real service."""

import pytest

from support.cli import skillgauge
from support.suites import read, skill_with

GRADER = "---\ntype: regex\npattern: ok\n---\n"


def nested(mocks):
    case = {"group/inner/a/prompt.md": "Hi", "group/inner/a/graders/g.md": GRADER}
    return case | {f"{mocks}/desk/lookup.md": "The owner."}


@pytest.mark.parametrize("place", ["", "group/", "group/inner/", "group/inner/a/"])
def test_mocks_apply_from_every_folder_down_to_the_case(tmp_path, place):
    skill = skill_with(tmp_path, nested(f"{place}mocks"))

    [case] = read(skill)

    assert "mocks/" in case.blocker
    for named in ("evals", "evals/group", "evals/group/inner/a"):
        assert "mocks/" in skillgauge("cases", "list", skill / named, "--format=json").stdout


@pytest.mark.parametrize("place", ["other/mocks", "../mocks"])
def test_mocks_of_another_group_or_outside_the_suite_do_not_apply(tmp_path, place):
    [case] = read(skill_with(tmp_path, nested(place)))
    assert case.blocker is None


MOCKS = {"mocks": {"desk": "The owner."}}
CASE = {"id": "a", "prompt": "Hi"}


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("cases.yaml", {"cases": [CASE], "tool_mocks": [1]}),
        ("evals.json", {"evals": [CASE | MOCKS]}),
        ("evals.json", {"evals": [CASE], "tool_mocks": [1]}),
        ("eval.yaml", {"stimuli": [CASE | MOCKS]}),
        ("eval.yaml", {"stimuli": [CASE], "environment": MOCKS}),
        ("eval.yaml", {"tasks": [CASE], "mcp_mocks": [1]}),
        ("eval.yaml", {"tasks": [CASE | {"command_mocks": [1]}]}),
    ],
)
def test_mocks_in_the_other_formats_skip_the_case(tmp_path, name, document):
    [case] = read(skill_with(tmp_path, {name: document}))
    assert "mocks`" in case.blocker
