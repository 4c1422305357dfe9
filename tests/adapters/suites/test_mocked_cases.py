"""Which mocks a case gets. With mocks that are not read, it is skipped."""

import pytest

from skillgauge.suites.search import Suites
from support.suites import KERNEL, read, skill_with

GRADER = "---\ntype: regex\npattern: ok\n---\n"


def nested(mocks):
    case = {"group/inner/a/prompt.md": "Hi", "group/inner/a/graders/g.md": GRADER}
    return case | {f"{mocks}/desk/lookup.md": "The owner."}


@pytest.mark.parametrize("place", ["", "group/", "group/inner/", "group/inner/a/"])
def test_mocks_apply_from_every_folder_down_to_the_case(tmp_path, place):
    skill = skill_with(tmp_path, nested(f"{place}mocks"))

    [case] = read(skill)

    assert [server.name for server in case.mocks] == ["desk"]
    for named in ("evals", "evals/group", "evals/group/inner/a"):
        assert [each.mocks for each in Suites(KERNEL).cases_at(skill / named)] == [case.mocks]


@pytest.mark.parametrize("place", ["other/mocks", "../mocks"])
def test_mocks_of_another_group_or_outside_the_suite_do_not_apply(tmp_path, place):
    [case] = read(skill_with(tmp_path, nested(place)))
    assert case.mocks == ()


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
    ],
)
def test_mocks_in_the_other_formats_skip_the_case(tmp_path, name, document):
    [case] = read(skill_with(tmp_path, {name: document}))
    assert "mocks`" in case.blocker
