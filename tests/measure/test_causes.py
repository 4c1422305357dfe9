import pytest

from skillgauge.kernel import ToolCall, Trace
from support.scripted import Scripted
from support.skills import contains, say_ok_cases, write_skill

READ = (ToolCall("Read", {"file_path": "notes.txt"}),)


def audit(folder, old, new, **flags):
    def script(model, request):
        return Trace(model=model, **(old if model == "old" else new))

    return Scripted(script).audit(folder, **flags)


@pytest.mark.parametrize(
    ("old", "new", "mode", "cause"),
    [
        ({"tool_calls": READ}, {"tool_calls": READ}, "loaded", None),
        ({"tool_calls": READ}, {"tool_calls": ()}, "loaded", "tool_or_format"),
        ({"tool_calls": READ}, {"tool_calls": None}, "loaded", None),
        ({"assets_used": ("greet",)}, {"assets_used": ()}, "offered", "not_triggered"),
        ({"assets_used": ()}, {"assets_used": ()}, "loaded", None),
    ],
)
def test_a_degraded_skill_gets_the_cause_that_its_traces_show(tmp_path, old, new, mode, cause):
    write_skill(tmp_path, cases=say_ok_cases(4))

    [asset] = audit(tmp_path, {"output": "ok", **old}, {"output": "no", **new}, mode=mode).assets

    assert (asset.verdict, asset.diagnosis and asset.diagnosis.cause) == ("degraded", cause)
    assert not cause or asset.diagnosis.trials == asset.diagnosis.failing_trials


def test_the_report_opens_with_the_degraded_skills_and_its_counts_add_up(tmp_path):
    as_json = [{"type": "output_format", "target": "json"}]
    write_skill(tmp_path, "wrong", cases=say_ok_cases(4))
    write_skill(tmp_path, "misshapen", cases=[c | {"assertions": as_json} for c in say_ok_cases(4)])
    sound = [case | {"assertions": [contains("o")]} for case in say_ok_cases(4)]
    write_skill(tmp_path, "sound", cases=sound)

    report = audit(tmp_path, {"output": '"ok"'}, {"output": "no"})

    assert next(report.blocks()).text == "2 degraded, 1 stable"
    causes = {a["name"]: (a["diagnosis"] or {}).get("cause") for a in report.to_dict()["assets"]}
    assert causes == {"wrong": None, "misshapen": "tool_or_format", "sound": None}


NOTES = "# Release notes\n\n## Fixes\n- The export no longer hangs."


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ({"output": "Which version is this for?"}, "asked"),
        ({"output": "Done."}, "empty"),
        ({"output": ""}, "empty"),
        ({"output": "", "refusal": "cyber"}, "refused"),
        ({"output": "# Release notes and", "truncated": True}, "token_limit"),
        ({"output": NOTES.replace("Fixes", "Bug fixes")}, None),
    ],
)
def test_no_cause_is_claimed_that_the_trace_does_not_show(tmp_path, new, cause):
    checks = {"assertions": [contains("## Fixes")]}
    write_skill(tmp_path, cases=[case | checks for case in say_ok_cases(4)])

    report = audit(tmp_path, {"output": NOTES}, new)

    [asset] = report.assets
    assert (asset.diagnosis and asset.diagnosis.cause) == cause
    assert cause or asset.failure.difference == "-## Fixes\n+## Bug fixes"


@pytest.mark.parametrize(
    "check",
    [{"type": "output_format", "target": "json"}, {"type": "matches_regex", "target": r"\A\{.*\}"}],
)
@pytest.mark.parametrize(
    ("output", "cause"), [("Here is the", "tool_or_format"), ('{"name": "A', "token_limit")]
)
def test_the_token_limit_is_blamed_only_if_room_could_help(tmp_path, check, output, cause):
    def answer(model, request):
        return "{}" if model == "old" else Trace(output=output, model=model, truncated=True)

    skill = write_skill(
        tmp_path, cases=[case | {"assertions": [check]} for case in say_ok_cases(4)]
    )

    assert Scripted(answer).audit(skill).assets[0].diagnosis.cause == cause
