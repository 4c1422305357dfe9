import json
import random

import jsonschema
import pytest
import yaml

from skillgauge import Gauge, Kernel, hookimpl
from skillgauge.kernel import Check
from skillgauge.stats.rule import decide
from skillgauge.stats.verdicts import Rule
from support.cli import skillgauge
from support.skills import REPOSITORY, contains, say_ok_cases, write_skill
from support.suites import skill_with

NEGATIVES = [{"id": f"n{n}", "prompt": f"other {n}", "trigger_expected": False} for n in (1, 2)]


def lint(path, *flags):
    outcome = skillgauge("cases", "lint", path, "--format", "json", *flags)
    [suite] = outcome.json["assets"]
    return outcome.code, suite


def found(suite):
    return [(finding["code"], finding["case"]) for finding in suite["findings"]]


def skill_asserting(root, *assertions, **keys):
    case = {"id": "a", "prompt": "Add 2 and 3", "assertions": list(assertions), **keys}
    return write_skill(root, body="State the total.", cases=[case, *NEGATIVES])


def test_a_sound_suite_has_no_findings(tmp_path):
    prohibitions = (
        {"type": "not_contains", "target": "sorry"},
        {"type": "calls_tool", "target": "Bash", "max": 0},
    )
    code, suite = lint(skill_asserting(tmp_path, contains("5"), *prohibitions))
    assert (code, suite["findings"]) == (0, [])
    assert (suite["positives"], suite["negatives"], suite["gradable"]) == (1, 2, 1)


@pytest.mark.parametrize(
    ("assertion", "passed_by"),
    [
        ({"type": "matches_regex", "target": r"\A\Z"}, "an empty answer"),
        (contains("2 and 3"), "the prompt itself"),
        (contains("total"), "the skill's own text"),
    ],
)
def test_a_case_that_an_idle_answer_passes_is_vacuous(tmp_path, assertion, passed_by):
    code, suite = lint(skill_asserting(tmp_path, assertion) / "evals/cases.yaml")
    assert (code, suite["vacuous"]) == (1, 1)
    assert suite["findings"][0]["message"] == f"every assertion passes on {passed_by}"


def test_prohibitions_alone_are_vacuous(tmp_path):
    _, suite = lint(skill_asserting(tmp_path, {"type": "not_contains", "target": "sorry"}))
    assert found(suite) == [("vacuous-case", "a")]


def test_a_vacuous_check_beside_a_real_one_is_only_noted(tmp_path):
    code, suite = lint(skill_asserting(tmp_path, contains("5"), contains("total")))
    assert (code, found(suite)) == (0, [("vacuous-check", "a")])


def test_errors_of_every_file_come_at_once_with_their_lines(tmp_path):
    files = {
        "cases.yaml": """
            cases:
              - {id: a, prompt: p, fixtures: [gone.txt]}
              - {id: a, prompt: q, assertions: [{type: matches_regex, target: (}]}
            """,
        "evals.json": '{"evals": [\n\n{"id": 1}]}',
    }
    code, suite = lint(skill_with(tmp_path, files))
    errors = [f for f in suite["findings"] if f["severity"] == "error"]
    assert code == 1
    assert {(f["code"], f["file"].rpartition("/")[2], f["line"]) for f in errors} == {
        ("schema", "evals.json", 3),
        ("skipped", "cases.yaml", 2),
        ("duplicate-id", "cases.yaml", 3),
        ("bad-assertion", "cases.yaml", 3),
    }


@pytest.mark.parametrize(
    ("cases", "messages"),
    [
        (say_ok_cases(1) + NEGATIVES[:1], ["1 negative case"]),
        (NEGATIVES, ["0 positive cases"]),
        (None, ["0 positive cases", "0 negative cases"]),
    ],
)
def test_coverage_takes_one_positive_and_two_negative_cases(tmp_path, cases, messages):
    code, suite = lint(write_skill(tmp_path, body="Agree.", cases=cases))
    assert code == 1
    assert [finding["message"].partition(";")[0] for finding in suite["findings"]] == messages


def test_what_would_be_ignored_in_silence_is_pointed_out(tmp_path):
    cases = [
        {"id": "typo", "prompt": "p", "asked_by": "Ada"},
        {"id": "neg-1", "prompt": "q"},
        {"id": "twin", "prompt": "q", "trigger_expected": False, "assertions": [contains("5")]},
        NEGATIVES[0],
    ]
    folder = write_skill(tmp_path, cases=cases, files={"evals/eval.yaml": "scenarios: []"})
    assert set(found(lint(folder)[1])) == {
        ("unread", None),
        ("unknown-key", "typo"),
        ("looks-negative", "neg-1"),
        ("contradiction", "twin"),
        ("ungraded-check", "twin"),
        ("no-checks", None),
    }


def test_more_trials_detect_a_smaller_drop_and_too_few_detect_none(tmp_path):
    folder = write_skill(tmp_path, cases=say_ok_cases(3))
    designs = (("--repeats", 2), ("--repeats", 5), ())
    too_few, few, full = (lint(folder, *flags)[1]["detectable_drop_pp"] for flags in designs)
    assert too_few is None
    assert 20 < full <= 30 < few


def test_the_detectable_drop_is_found_about_four_times_in_five(tmp_path):
    _, suite = lint(write_skill(tmp_path, cases=say_ok_cases(10)), "--repeats", 3)
    chance = random.Random(0)

    def arm(rate):
        return [[chance.random() < rate for _ in range(3)] for _ in range(10)]

    after = 0.9 - suite["detectable_drop_pp"] / 100
    verdicts = [decide(arm(0.9), arm(after), Rule(design="fixed")).verdict for _ in range(400)]
    assert 0.73 < verdicts.count("degraded") / 400 < 0.9


class Rhymes:
    name = "rhymes"

    def validate(self, assertion):
        pass

    def check(self, assertion, trace):
        return Check(trace.output.endswith(assertion.target))

    @hookimpl
    def skillgauge_assertion_types(self):
        return [self]


class Words(Rhymes):
    name = "words"

    @property
    def keys(self):
        return {"target": {"type": "integer"}}


@pytest.mark.parametrize(
    ("assertion", "valid"),
    [
        ({"type": "words", "target": 5}, True),
        ({"type": "words", "target": "five"}, False),
        ({"type": "rhymes", "anything": 1}, True),
        ({"type": "unknown", "target": "x"}, False),
        ({"type": "output_format", "target": "xml"}, False),
        ({"type": "contains"}, False),
    ],
)
def test_the_schema_describes_plugins_assertion_types_too(assertion, valid):
    schema = Gauge(Kernel([Rhymes(), Words()])).cases_schema().schema
    suite = {"cases": [{"id": "a", "prompt": "p", "assertions": [assertion]}]}
    assert jsonschema.Draft202012Validator(schema).is_valid(suite) is valid


@pytest.mark.parametrize("flags", [(), ("--format", "json")])
def test_the_printed_schema_is_one_that_the_examples_fit(flags):
    schema = json.loads(skillgauge("cases", "schema", *flags).stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    suites = list(REPOSITORY.glob("examples/skills/*/evals/cases.yaml"))
    assert suites
    assert all(validator.is_valid(yaml.safe_load(path.read_text())) for path in suites)
    assert not validator.is_valid({"cases": [{"id": "a"}]})
