"""promptfoo's suites. tests/agreement compares many more with the real tool."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.suites.loading import outcome_checks_only
from skillgauge_adapters.suites.promptfoo.templates import TemplateRefused, rendered
from support.suites import grade, read, skill_with


def cases_of(root, tests, files=None, prompts=("Go.",), **config):
    config = {"prompts": list(prompts), "tests": tests, **config}
    return read(skill_with(root, {"promptfooconfig.yaml": config, **(files or {})}))


def contains(value, **more):
    return {"type": "contains", "value": value, **more}


def either(*values, threshold=0.5):
    return {"type": "assert-set", "threshold": threshold, "assert": [*map(contains, values)]}


@pytest.mark.parametrize(
    ("test", "passing", "failing"),
    [
        ({"assert": [{"type": "regex", "value": "DONE$"}]}, "DONE", "DONE\n"),
        ({"assert": [{"type": "not-contains", "value": "{{p.city | upper}}"}]}, "Oslo", "OSLO"),
        ({"assert": [{"type": "contains-all", "value": '"a, b",c'}]}, "c a, b", "a b c"),
        ({"assert": [{"type": "is-json", "value": "file://schema.json"}]}, '{"a": 1}', "{}"),
        ({"assert": [{"type": "equals", "value": [1, True]}]}, "[1.0, true]", "[1, 1]"),
        (
            {"assert": [{"type": "levenshtein", "value": "kitten", "threshold": 2}]},
            "mittens",
            "sitting",
        ),
        ({"assert": [either("red", "orange")]}, "orange", "blue"),
        (
            {"assert": [either("a", "b", "c", threshold=None), contains("z")], "threshold": 0.7},
            "a b z",
            "a b c",
        ),
        ({"assert": [contains("a", weight=3), contains("b")], "threshold": 0.7}, "a", "b"),
        ({"assert": [contains("a"), {"type": "latency", "weight": 0}]}, "a", "b"),
    ],
)
def test_an_assertion_means_what_it_means_there(tmp_path, test, passing, failing):
    test = {"vars": {"p": {"city": "Oslo"}}, **test}
    [case] = cases_of(tmp_path, [test], {"schema.json": {"required": ["a"]}})

    assert (grade(case, passing).passed, grade(case, failing).passed) == (True, False)


@pytest.mark.parametrize(
    "assertion",
    [
        {"type": "moderation"},
        {"type": "not-g-eval", "value": "It is kind.", "threshold": 0},
        {"type": "llm-rubric", "value": "It is kind."},
        {"type": "regex", "value": "(?i)a"},
        {"type": "is-json", "value": {"format": "email"}},
        {"type": "javascript", "value": "process.env.CI === '1'"},
        {"type": "python", "value": "import requests\nreturn True"},
        {"type": "skill-used", "value": {"name": "greet", "min": 2}},
        contains("a", transform="output.trim()"),
        contains("{{ env.HOME }}"),
        contains("file://missing.txt"),
    ],
)
def test_a_case_never_passes_while_a_check_did_not_run(tmp_path, assertion):
    strict, lenient = cases_of(
        tmp_path,
        [
            {"assert": [contains("a"), assertion]},
            {"assert": [contains("a"), assertion], "threshold": 0.5},
        ],
    )

    assert [grade(strict, answer).passed for answer in "ab"] == [None, False]
    assert [grade(lenient, answer).passed for answer in "ab"] == [None, None]


def test_an_empty_answer_that_promptfoo_would_pass_is_ungraded_and_still_compared(tmp_path):
    [case] = cases_of(tmp_path, [{"assert": [{"type": "not-contains", "value": "a"}]}])

    assert (grade(case, "").passed, grade(case, "").fails_all) == (None, True)


def test_a_negative_case_is_held_to_its_assertions(tmp_path):
    unused = {"type": "not-skill-used", "value": {"name": "greet", "max": 0}}
    [case] = cases_of(tmp_path, [{"assert": [unused, contains("a")]}])

    def passes(answer, *used):
        return grade(case, answer, assets_used=used).passed

    assert (passes("a"), passes("b"), passes("a", "greet")) == (True, False, False)


def test_ablate_leaves_the_choice_out_of_the_score(tmp_path):
    used = {"type": "skill-used", "value": "greet", "weight": 9}
    [case] = cases_of(tmp_path, [{"assert": [used, contains("a")], "threshold": 0.8}])

    assert grade(case, "b").passed is True
    assert [grade(outcome_checks_only(case), answer).passed for answer in "ab"] == [True, False]


def test_select_best_compares_the_arms(tmp_path):
    [case] = cases_of(
        tmp_path, [{"assert": [contains("a"), {"type": "select-best", "value": "Wit."}]}]
    )

    assert [each.criterion for each in case.pairwise] == ["Wit."]


def test_tests_come_from_files_scenarios_and_the_default(tmp_path):
    files = {
        "ask.txt": "Spell {{word}}.\n---\nDefine {{word}} in {{tongue}}.",
        "usual.yaml": {"vars": {"tongue": "Latin"}, "assert": [contains("{{word}}")]},
        "tests/a.yaml": [{"vars": {"word": ["fig"]}, "assert": [], "options": {"prefix": "Now: "}}],
        "rows.csv": "word,__expected\nyam,not-icontains: SORRY\n",
        "work/lib/x.txt": "x",
    }
    cases = cases_of(
        tmp_path,
        ["file://tests/*.yaml"],
        files,
        ["ask.txt"],
        defaultTest="file://usual.yaml",
        scenarios=[{"config": [{"vars": {"tongue": "Dutch"}}], "tests": "file://rows.csv"}],
        providers=[{"id": "agent", "config": {"working_dir": "./work"}}],
    )

    assert [case.prompt for case in cases] == [
        *("Now: Spell fig.", "Now: Define fig in Latin."),
        *("Spell yam.", "Define yam in Dutch."),
    ]
    assert [grade(cases[-1], a).passed for a in ("yam", "fig", "yam, sorry")] == [
        True,
        False,
        False,
    ]
    assert {file.path for case in cases for file in case.files} == {"lib/x.txt"}


@pytest.mark.parametrize(("answer", "is_positive"), [("greet", True), ("none", False)])
def test_a_routing_test_is_about_the_choice_and_not_the_answer(tmp_path, answer, is_positive):
    tests = [{"vars": {"prompt": "Hi."}, "assert": [{"type": "equals", "value": answer}]}]

    [case] = read(skill_with(tmp_path, {"trigger-tests.yaml": tests}))

    assert (case.prompt, case.should_trigger, case.assertions) == ("Hi.", is_positive, ())


@pytest.mark.parametrize(
    ("prompt", "test", "reason"),
    [
        ("{{ range.constructor('x')() }}", {}, "only variables, filters"),
        ("{{ a.__class__ }}", {}, "not supported"),
        ("{% include '/etc/passwd' %}", {}, "only variables, filters"),
        ("{{ env.HOME }}", {}, "environment"),
        ("{{ 'a' * 10000000000 }}", {}, "for numbers"),
        ("{{ a" + " | replace('', a)" * 9 + " }}", {"vars": {"a": "x" * 99}}, "characters"),
        ("{% for i in a %}" * 5 + "{% endfor %}" * 5, {"vars": {"a": [*range(99)]}}, "steps"),
        ("{{a}} {{b}}", {"vars": {"a": [*"abcdefghijk"], "b": [*"abcdefghijk"]}}, "over 100 cases"),
        ("{{a}}", {"vars": {"a": "file://../../outside.txt"}}, "leads outside"),
        ("{{a}}", {"vars": {"a": "file:///**/*.txt"}}, "leads outside"),
        ("{{a}}", {"vars": {"a": "file://make.js"}}, "is code"),
        ("file://make.py:prompt", {}, "code builds its prompt"),
        ("missing.txt", {}, "is missing"),
        ('[{"role": "assistant", "content": "Hi."}]', {}, "message of the assistant"),
        ("Go.", {"options": {"transform": "output.trim()"}}, "`transform` is code"),
        ("Go.", {"options": {"response_format": {"type": "json_object"}}}, "response_format"),
        ("Go.", {"providerOutput": "a"}, "provider_output"),
    ],
)
def test_a_case_that_cannot_be_asked_as_there_is_skipped(tmp_path, prompt, test, reason):
    [case] = cases_of(tmp_path, [{"assert": [contains("a")], **test}], prompts=[prompt])

    assert reason in case.blocker


def test_a_template_sees_the_suite_s_environment_and_not_the_user_s(tmp_path, monkeypatch):
    monkeypatch.setenv("TONE", "secret")
    prompt = "{{ env.TONE | default('plain') }} {{ env.OWN }}"

    [case] = cases_of(tmp_path, [{"vars": {}}], prompts=[prompt], env={"OWN": "words"})

    assert case.prompt == "plain words"


TOKENS = "{{ }} {% %} a . | [ ] 0 ( ) if for in endif not + ~ 'x' join , set ="


@given(st.lists(st.sampled_from(TOKENS.split())))
def test_any_template_is_rendered_or_refused(tokens):
    try:
        assert isinstance(rendered("{{ " + " ".join(tokens) + " }}", {"a": [1, {"a": None}]}), str)
    except TemplateRefused as error:
        assert "cannot be rendered" in str(error)  # noqa: PT017
