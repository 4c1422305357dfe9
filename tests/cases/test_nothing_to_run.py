"""Cases that exist and cannot run, and copies of a skill."""

from pathlib import Path

import pytest

from support.cli import skillgauge
from support.skills import write_files, write_skill

MODEL = "--model=anthropic:m"
CASE = {"id": "a", "prompt": "Hi", "assertions": [{"type": "contains", "target": "x"}]}


@pytest.fixture(autouse=True)
def model(serve):
    serve(lambda asked: "x")


@pytest.mark.parametrize(
    "command", [("run",), ("ablate",), ("triggers",), ("audit", "--baseline=anthropic:old")]
)
def test_a_dry_run_says_that_no_skill_has_the_suite_and_does_not_exit_0(command):
    write_skill(Path("skills"))
    write_files(Path(), {"evals/other/cases.yaml": f"cases: [{CASE}]"})

    outcome = skillgauge(*command, ".", MODEL, "--dry-run", "--format=json")

    [warning] = outcome.json["warnings"]
    assert (outcome.code, "1 case in" in warning, "other/cases.yaml" in warning) == (3, True, True)


def test_many_reasons_take_a_few_lines():
    for number in range(20):
        write_skill(Path("skills"), f"s{number}", cases=[CASE | {"fixtures": ["gone"]}])

    outcome = skillgauge("run", ".", MODEL, "--dry-run", "--format=json")

    *reasons, rest = outcome.json["warnings"]
    assert (outcome.code, len(reasons), "15 more reasons" in rest) == (3, 5, True)
    assert all("gone is missing" in each for each in reasons)


def planned():
    report = skillgauge("run", ".", MODEL, "--dry-run", "--format=json").json
    return report["plan"]["likely_calls"], len(report["warnings"])


def test_a_copy_that_lacks_the_suite_is_no_second_skill():
    write_skill(Path(".claude/skills"))
    write_skill(Path("skills"), cases=[CASE])

    assert planned() == (1, 0)


@pytest.mark.parametrize(("body", "expected"), [("Greet.", (1, 0)), ("Wave.", (2, 1))])
def test_what_rulesync_wrote_is_a_copy_until_it_is_edited(body, expected):
    top = "---\nname: greet\ndescription: Greets.\n"
    files = {
        ".rulesync/skills/greet/SKILL.md": f"{top}targets: ['*']\n---\nGreet.",
        ".claude/skills/greet/SKILL.md": f"{top}---\n{body}",
        "evals/greet/cases.yaml": f"cases: [{CASE}]",
    }
    write_files(Path(), files)

    assert planned() == expected
