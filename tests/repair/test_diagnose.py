import json

import pytest

from skillgauge import InputError, ReplayOptions
from skillgauge.kernel import ModelInfo, Price, Trace
from support import workshop
from support.scripted import Scripted
from support.skills import contains, say_ok_cases, write_skill

BODY = """\
## Workflow
Open the file with Read.
Give the risks and the costs.

## Closing
Name an owner.
Never write TODO.

## Output
Reply with only a JSON object."""
SQL = r"\A\s*select email\s+from users;?\s*\Z"


def of(kind, target):
    return {"type": kind, "target": target}


def failed(tmp_path, assertions, output, **trace):
    write_skill(tmp_path, body=BODY, cases=[{"id": "a", "prompt": "Do", "assertions": assertions}])
    world = Scripted(lambda model, request: Trace(output=output, model=model, **trace))
    world.run(tmp_path)
    report = world.gauge.diagnose(tmp_path)
    assert len(world.calls) == 1
    return report.assets[0].cases[0].diagnostic


@pytest.mark.parametrize(
    ("assertions", "output", "category", "severity", "section"),
    [
        ([contains("owner")], "", "missing_capability", "HIGH", "Closing"),
        ([contains("owner"), contains("risks")], "risks", "missing_capability", "HIGH", "Closing"),
        ([contains("weather")], "", "missing_capability", "HIGH", None),
        ([contains("risks"), contains("costs")], "", "incomplete_output", "MEDIUM", "Workflow"),
        ([contains("risks"), contains("costs")], "risks", "partial_success", "LOW", "Workflow"),
        ([of("not_contains", "TODO")], "TODO", "hallucinated_content", "HIGH", "Closing"),
        ([of("output_format", "json")], "Hi", "format_mismatch", "HIGH", "Output"),
        ([of("calls_tool", "Read")], "", "wrong_tool_use", "MEDIUM", "Workflow"),
        ([of("json_schema", {"required": ["a"]})], "{}", "format_mismatch", "HIGH", "Output"),
        ([of("json_schema", {"const": {"a": 1}})], "Hi", "format_mismatch", "HIGH", "Output"),
        ([of("json_schema", {"const": 1})], "2", "hallucinated_content", "HIGH", None),
        ([of("matches_regex", r"(?i)\bowner:\s+\w+")], "", "missing_capability", "HIGH", "Closing"),
        ([of("matches_regex", r"^\d+\.\s")], "one", "format_mismatch", "HIGH", "Output"),
        ([of("matches_regex", SQL)], "You can use SQL", "format_mismatch", "HIGH", "Output"),
        (
            [of("matches_regex", SQL)],
            "select email from users; Bye",
            "format_mismatch",
            "HIGH",
            "Output",
        ),
        ([of("matches_regex", SQL)], "SELECT age FROM x", "missing_capability", "HIGH", None),
        ([of("not_matches_regex", "TODO|TBD")], "tbd", "hallucinated_content", "HIGH", "Closing"),
    ],
)
def test_a_failure_is_classified_and_traced_to_its_promise(
    tmp_path, assertions, output, category, severity, section
):
    check = failed(tmp_path, assertions, output, tool_calls=()).failed_checks[0]

    assert (check.category, check.severity) == (category, severity)
    assert (check.promise and check.promise.section) == section


def test_the_form_has_the_check_and_its_line_and_no_advice(tmp_path):
    form = str(failed(tmp_path, [contains("owner"), contains("fine")], "fine")).split("\n")

    assert form == [
        'DIAGNOSTIC: greet failed on a: "Do"',
        "",
        "FAILED CHECKS (1/2):",
        "  1. contains owner: the answer does not contain that text",
        '     The nearest line: SKILL.md:10 (Closing) "Name an owner."',
    ]
    assert (tmp_path / "greet/SKILL.md").read_text().split("\n")[9] == "Name an owner."


def test_an_answer_that_was_cut_short_is_incomplete(tmp_path):
    diagnostic = failed(tmp_path, [contains("owner")], "The", truncated=True)

    assert diagnostic.failed_checks[0].category == "incomplete_output"
    assert "token or turn limit" in diagnostic.root_causes[-1]


def test_the_last_measured_model_is_read_unless_another_is_named(tmp_path):
    write_skill(tmp_path, cases=say_ok_cases(4))
    world = Scripted(lambda model, request: "ok" if model == "old" else "no")
    world.audit(tmp_path)

    last, named = (
        world.gauge.diagnose(tmp_path),
        world.gauge.diagnose(tmp_path, model="scripted:old"),
    )

    assert (last.outcome, last.assets[0].target) == ("finding", "scripted:new")
    assert last.assets[0].categories == {"missing_capability": len(world.calls_to("new"))}
    assert (named.outcome, named.assets[0].failed) == ("ok", 0)
    with pytest.raises(InputError, match="No trial of scripted:other"):
        world.gauge.diagnose(tmp_path, model="scripted:other")


def test_no_trials_of_this_version_is_not_a_clean_bill(tmp_path):
    write_skill(tmp_path, cases=say_ok_cases(1))
    world = Scripted(lambda model, request: "no")
    assert world.gauge.diagnose(tmp_path).outcome == "unmeasured"

    world.run(tmp_path)
    write_skill(tmp_path, body="Edited.")
    report = world.gauge.diagnose(tmp_path)

    assert report.outcome == "unmeasured"
    assert "edited after its last trial" in report.assets[0].note


def test_a_judges_stored_verdicts_are_diagnosed_without_asking_again(tmp_path):
    write_skill(
        tmp_path, body=BODY, cases=[{"id": "a", "prompt": "Do", "rubric": ["Names an owner"]}]
    )
    ruling = {"criterion": 1, "evidence": "", "reason": "Nobody is named.", "met": False}
    world = Scripted(lambda model, _: json.dumps({"verdicts": [ruling]}) if model == "j" else "no")
    world.run(tmp_path, judges="scripted:j")

    [case] = world.gauge.diagnose(tmp_path).assets[0].cases

    assert case.diagnostic.failed_checks[0].promise.text == "Name an owner."
    assert len(world.calls) == 4  # A trial, its verdict, and two tests of the judge.


def test_a_long_diagnosis_is_shortened_but_keeps_every_failure(tmp_path):
    wanted = [contains(f"part-{n}") for n in range(30)]
    write_skill(
        tmp_path, body="Rule. " * 3000, cases=[{"id": "a", "prompt": "Do", "assertions": wanted}]
    )
    world = Scripted(
        lambda model, request: workshop.verify(request.prompt) if model == "v" else "blah " * 5000,
        info=ModelInfo(price=Price(0, 0), context_tokens=3000),
    )
    world.run(tmp_path)

    [case] = world.gauge.diagnose(tmp_path, verifier="scripted:v").assets[0].cases

    [request] = world.calls_to("v")
    assert len(request.prompt.encode()) / 3 + request.max_tokens <= 2100
    assert request.prompt.count("FAILED contains part-") == 30
    assert workshop.RULE in case.diagnostic.remediation[-1]


def test_a_verifiers_bad_answer_leaves_the_classification_and_a_warning(tmp_path):
    write_skill(tmp_path, cases=say_ok_cases(1))
    world = Scripted(lambda model, request: "no")
    world.run(tmp_path)

    report = world.gauge.diagnose(tmp_path, verifier="scripted:v")

    assert report.assets[0].categories == {"missing_capability": 1}
    assert "is not explained" in report.warnings[0]


def choosy(model, request):
    chosen = request.prompt == "other" or request.mode == "loaded"
    return Trace(output="ok" if chosen else "no", model=model, assets_used=("greet",) * chosen)


def test_wrong_triggering_points_at_the_description(tmp_path):
    negative = {"id": "other", "prompt": "other", "trigger_expected": False}
    write_skill(tmp_path, cases=[*say_ok_cases(1), negative])
    world = Scripted(choosy)
    world.run(tmp_path, mode="offered")

    missed, eager = (
        c.diagnostic.root_causes for c in world.gauge.diagnose(tmp_path).assets[0].cases
    )

    assert missed[0].startswith("Not triggered: see SKILL.md:2 (description)")
    assert eager[0].startswith("Over-triggered: see SKILL.md:2 (description)")


@pytest.mark.parametrize(
    ("script", "flags", "cause"),
    [
        (choosy, {}, "description"),
        (choosy, {"repeats": 1}, "unproven"),
        (choosy, {"max_calls": 2}, "inconclusive"),
        (lambda model, request: "no", {}, "instructions"),
        (lambda model, request: "ok", {}, "not_reproduced"),
        (
            lambda model, request: Trace(
                output="ok" * (request.mode == "loaded"), model=model, assets_used=("greet",)
            ),
            {},
            "unproven",
        ),
    ],
)
def test_an_experiment_names_only_the_cause_that_it_proves(tmp_path, script, flags, cause):
    write_skill(tmp_path, cases=say_ok_cases(3))
    world = Scripted(lambda model, request: "no")
    world.run(tmp_path, mode="offered")
    world.script = script

    report = world.gauge.diagnose(tmp_path, experiment=True, options=ReplayOptions(**flags))

    assert report.assets[0].experiment.cause == cause


def test_an_experiment_needs_a_runner_with_both_modes(tmp_path):
    write_skill(tmp_path, cases=say_ok_cases(1))
    world = Scripted(lambda model, request: "no", modes=["loaded"])
    world.run(tmp_path)

    with pytest.raises(InputError, match="offered mode"):
        world.gauge.diagnose(tmp_path, experiment=True)


def test_the_trials_of_triggers_and_ablate_are_diagnosed_too(tmp_path):
    write_skill(tmp_path, cases=say_ok_cases(2))
    world, once = Scripted(choosy), ReplayOptions(repeats=1)
    world.gauge.triggers(tmp_path, model="scripted:m", options=once)
    world.gauge.ablate(tmp_path, model="scripted:m", options=once)

    [asset] = world.gauge.diagnose(tmp_path).assets

    assert (asset.failed, asset.trials) == (2, 4)
    assert asset.cases[0].diagnostic.root_causes[0].startswith("Not triggered")


def test_an_experiment_replays_no_case_that_needs_more_than_it_is_given(tmp_path):
    case = {"id": "a", "prompt": "Do", "assertions": [of("calls_tool", "WebFetch")]}
    write_skill(tmp_path, cases=[case])
    world = Scripted(
        lambda model, request: Trace(output="no", model=model, tool_calls=()),
        info=ModelInfo(tools=("Read",)),
    )
    world.run(tmp_path, allowed_tools=["WebFetch"])

    report = world.gauge.diagnose(tmp_path, experiment=True)

    assert (report.calls, report.assets[0].experiment) == (0, None)
    assert any("--allow-tool WebFetch" in warning for warning in report.warnings)


def test_a_diagnosis_says_what_the_trials_may_have_lacked(tmp_path):
    files = {"scripts/greet.sh": "echo ok"}
    write_skill(tmp_path, body="Run greet.sh.", cases=say_ok_cases(1), files=files)
    world = Scripted(lambda model, request: "no", info=ModelInfo(tools=()))
    world.run(tmp_path)

    [warning] = world.gauge.diagnose(tmp_path).warnings

    assert "it has the script scripts/greet.sh" in warning
