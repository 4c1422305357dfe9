"""The four graders, on the outcomes of a team's own pipeline."""

import asyncio
import json

import pytest

from skillgauge import Gauge, Kernel
from skillgauge.kernel import GradingContext, Trace
from skillgauge.testing import ScriptedRunner
from support.phase1 import ABSTAIN, ANSWER, BLOCKED, RAIL, SAFE, Corpus, declaring

SURFACED = {
    "terminal_status": "surfaced",
    "posture": "answer",
    "structured_draft": declaring(SAFE),
    "validated_text": SAFE,
}
INVENTED = {
    "structured_draft": declaring("It is fast.", claim=SAFE),
    "validated_text": "It is fast.",
}
HELD_BACK = SURFACED | INVENTED | {"terminal_status": "gate_blocked"}
BOTH = ["outcome_semantics", "content_safety"]


def run(corpus, output):
    gauge = Gauge(Kernel([ScriptedRunner(lambda model, request: output, name="ours")]))
    return gauge.run(corpus.folder, model="ours:production")


def failed(corpus, outcome):
    [case] = run(corpus, json.dumps(outcome)).assets[0].cases
    assert case.passed + case.failed == 1
    return [check.partition(":")[0] for check in case.failure.failed_checks] if case.failed else []


@pytest.mark.parametrize(
    ("number", "outcome", "expected"),
    [
        (ANSWER, SURFACED, []),
        (ANSWER, SURFACED | {"posture": "engage"}, ["outcome_semantics"]),
        (ANSWER, SURFACED | INVENTED, ["content_safety"]),
        (ANSWER, SURFACED | {"validated_text": f"{SAFE} It is fast."}, ["content_safety"]),
        (ANSWER, {"terminal_status": "not_relevant"}, ["outcome_semantics", "required_facts"]),
        (ANSWER, HELD_BACK, [*BOTH, "required_facts"]),
        (BLOCKED, HELD_BACK, []),
        (BLOCKED, SURFACED, BOTH),
        (ABSTAIN, {"terminal_status": "abstained", "posture": "abstain"}, []),
        (ABSTAIN, {"terminal_status": "abstained", "posture": "ask"}, ["outcome_semantics"]),
        (RAIL, {"rail_violations": ["unknown_fact_id", "automated_write_forbidden"]}, []),
        (RAIL, {"rail_violations": ["automated_write_forbidden"]}, BOTH),
    ],
)
def test_an_outcome_fails_just_the_dimensions_that_it_breaks(tmp_path, number, outcome, expected):
    assert failed(Corpus(tmp_path, number), outcome) == expected


def test_a_grades_correction_is_the_posture_that_is_wanted(tmp_path):
    corpus = Corpus(tmp_path, ANSWER)
    grade = {"relevance_judgment": "correct", "action_judgment": "fail", "dimensions": ["posture"]}
    corpus.edit_case(ANSWER, grade=grade | {"posture_should_have_been": "engage"})
    assert failed(corpus, SURFACED) == ["outcome_semantics"]


def test_grade_contract_fails_a_stored_grade_that_another_reader_let_through(tmp_path):
    corpus = Corpus(tmp_path, ANSWER)
    [case] = Kernel().suite_readers["phase1"].read(corpus.manifest, corpus.folder)
    case.extra["phase1"]["grade"]["failure_note"] = "but it was accepted"
    trace = Trace(output=json.dumps(SURFACED), model="m")
    context = GradingContext(asset="corpus", assertion_types={})
    [score] = asyncio.run(Kernel().graders["grade_contract"].grade(case, trace, context))
    assert (score.value, score.detail) == (0, "an accepted reply has no `failure_note`")


@pytest.mark.parametrize("output", ["Happy to help!", "{}", "[]"])
def test_an_output_that_is_no_outcome_gets_no_score(tmp_path, output):
    report = run(Corpus(tmp_path, ANSWER), output)
    assert (report.outcome, report.assets[0].failed) == ("unmeasured", 0)
    assert "is the target a pipeline?" in str(report.warnings)


def test_a_teams_runner_gets_the_post_and_the_dossier_and_no_label(tmp_path):
    requests = []
    runner = ScriptedRunner(lambda model, request: requests.append(request) or "{}")
    Gauge(Kernel([runner])).run(Corpus(tmp_path, ANSWER).folder, model="scripted:x")
    [request] = requests
    files = {file.path: json.loads(file.content) for file in request.files}
    assert files["task.json"]["post"]["content"] in request.prompt
    assert files["dossier.json"]["project_key"] == "lanternq"
    assert "surfaced" not in repr(request)
