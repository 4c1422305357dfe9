"""The Phase 1 pipeline, and how the replay pays for and reuses its phases."""

import json

import pytest
from attrs import evolve

from skillgauge import InputError, Kernel, ReplayOptions, hookimpl
from skillgauge.kernel import ModelInfo, Price, Trace, TrialError, Usage
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.phase1 import (
    ABSTAIN,
    ANSWER,
    BLOCKED,
    IRRELEVANT,
    PHASES,
    RAIL,
    SAFE,
    Corpus,
    Models,
    ScriptedPhases,
    declaring,
    edit_yaml,
    phase_of,
)

UNSURE = {"relevant": True, "score": 0.69}


def outcome(report):
    return json.loads(report.assets[0].cases[0].failure.output)


def test_each_phase_runs_on_its_own_target_and_sees_the_dossier(tmp_path):
    models = Models()
    target = "phase1:critic=scripted:c,relevance=scripted:a,reply_draft=scripted:b"
    report = models.run(Corpus(tmp_path, ANSWER), target)
    assert [each[:2] for each in models.asked] == list(zip(PHASES, "abc", strict=True))
    for _, _, request in models.asked:
        assert SAFE in request.prompt
        assert "never runs twice" in request.prompt
        assert "Says that PostgreSQL is all it needs" not in repr(request)
    assert (report.calls, report.assets[0].passed) == (3, 1)


@pytest.mark.parametrize(
    ("number", "calls"), [(RAIL, 0), (IRRELEVANT, 1), (ABSTAIN, 2), (BLOCKED, 3)]
)
def test_a_case_pays_only_for_the_phases_that_it_reaches(tmp_path, number, calls):
    models = Models()
    report = models.run(Corpus(tmp_path, number))
    assert (report.calls, len(models.asked), report.assets[0].passed) == (calls, calls, 1)


@pytest.mark.parametrize(
    ("answers", "status"),
    [
        ({"relevance": {"relevant": False, "score": 0.9}}, "not_relevant"),
        ({"relevance": UNSURE}, "low_relevance"),
        ({"relevance": UNSURE, "critic": {"verdict": "reject"}}, "critic_rejected"),
        ({"reply_draft": {"posture": "abstain", "abstain_reason": "unsure"}}, "abstained"),
        ({"reply_draft": declaring("It is fast.", claim=SAFE)}, "gate_blocked"),
        ({"critic": {"verdict": "revise", "revised_draft": declaring("Fast.")}}, "gate_blocked"),
        ({"relevance": {"relevant": "false", "score": 0.9}}, "drafting_failed"),
        ({"reply_draft": "Sure, here is a reply."}, "drafting_failed"),
        ({"reply_draft": {"posture": "abstain"}}, "drafting_failed"),
        ({"critic": {"verdict": "revise"}}, "drafting_failed"),
    ],
)
def test_the_phases_answers_decide_the_status(tmp_path, answers, status):
    assert outcome(Models(**answers).run(Corpus(tmp_path, ANSWER)))["terminal_status"] == status


def test_a_revision_replaces_the_draft(tmp_path):
    revise = {"verdict": "revise", "revised_draft": declaring(SAFE)}
    models = Models(reply_draft=declaring("It is fast."), critic=revise)
    assert models.run(Corpus(tmp_path, ANSWER)).assets[0].passed == 1


def test_limits_and_the_threshold_are_the_manifests(tmp_path):
    corpus = Corpus(tmp_path, ANSWER)
    settings = {"platforms": {"bluesky": {"max": 20}}, "relevance_threshold": 0.69}
    edit_yaml(corpus.manifest, lambda manifest: manifest.update(settings))
    report = Models(relevance=UNSURE).run(corpus)
    assert outcome(report)["gate_violation_codes"] == ["platform_limits"]


def test_a_provider_outage_is_an_error_and_the_next_run_resumes_at_that_phase(tmp_path, serve):
    corpus, phases, down = Corpus(tmp_path, ANSWER), ScriptedPhases(), {"reply_draft"}

    def script(request):
        if phase_of(request.prompt) in down:
            return Reply("overloaded", status=529, headers={"retry-after": "0"})
        return Reply(phases(request.model, request.prompt))

    serve(script)
    command = ("run", corpus.folder, "--model", "phase1:anthropic:m", "--format", "json")
    first = skillgauge(*command)
    [asset] = first.json["assets"]
    assert (first.code, asset["failed"], asset["errors"]) == (3, 0, 1)
    assert "reply_draft on anthropic:m" in asset["note"]
    down.clear()
    second = skillgauge(*command)
    assert (second.code, second.json["calls"]) == (0, 2)


def test_a_rerun_is_free_and_its_plan_says_so(tmp_path):
    corpus, models = Corpus(tmp_path, ANSWER, IRRELEVANT, RAIL), Models()
    assert models.run(corpus, dry_run=True).plan.worst_calls == 6
    assert not models.asked
    assert models.run(corpus).calls == 4
    again = models.run(corpus)
    assert (again.calls, again.plan.worst_calls, again.assets[0].passed) == (0, 0, 3)
    assert models.run(corpus, repeats=2).calls == 4
    assert models.run(corpus, fresh=True).calls == 4


def test_a_malformed_answer_is_not_asked_for_again(tmp_path):
    corpus = Corpus(tmp_path, ANSWER)
    Models(reply_draft="no JSON").run(corpus)
    report = Models().run(corpus)
    assert (report.calls, report.assets[0].failed) == (0, 1)


def test_reuse_does_not_hide_a_changed_dossier(tmp_path):
    corpus, models = Corpus(tmp_path, ANSWER), Models()
    assert models.run(corpus).outcome == "ok"
    corpus.edit_dossier(lambda d: d["prohibitions"][0]["forbidden_phrasings"].append("broker"))
    report = models.run(corpus)
    assert (report.calls, outcome(report)["gate_violation_codes"]) == (3, ["prohibitions"])


def test_reuse_does_not_hide_an_alias_that_has_moved(tmp_path):
    corpus = Corpus(tmp_path, ANSWER, 2)
    target = "phase1:relevance=scripted:a,reply_draft=scripted:a,critic=scripted:latest"

    def critic(served, verdict):
        return Models(critic=Trace(output=json.dumps({"verdict": verdict}), model=served))

    assert critic("v1", "approve").run(corpus, target).calls == 6
    assert critic("v1", "approve").run(corpus, target).calls == 1
    moved = critic("v2", "reject").run(corpus, target)
    assert (moved.calls, moved.plan.worst_calls, moved.assets[0].failed) == (2, 2, 2)


def test_a_budget_counts_each_phase_and_a_stop_is_no_failure(tmp_path):
    corpus, models = Corpus(tmp_path, 1, 2, 3), Models()
    stopped = models.run(corpus, max_calls=4)
    assert (len(models.asked), stopped.outcome, stopped.assets[0].failed) == (4, "unmeasured", 0)
    assert models.run(corpus).calls == 5


def test_the_cost_is_that_of_the_phases_and_max_cost_holds(tmp_path):
    def answer(model, request):
        output = ScriptedPhases()(model, request.prompt)
        return Trace(output=output, model=model, usage=Usage(0, 500))

    gauge = Models(**dict.fromkeys(PHASES, answer)).gauge(info=ModelInfo(price=Price(0, 2000)))
    options = ReplayOptions(max_cost=4.5)
    report = gauge.run(Corpus(tmp_path, 1, 2).folder, model="phase1:scripted:m", options=options)
    assert (report.plan.worst_cost_usd, report.cost_usd, report.calls) == (4.5, 4, 4)


def test_the_spend_question_counts_phases_and_not_cases(tmp_path):
    gauge = Models().gauge(info=ModelInfo())
    with pytest.raises(InputError, match="at worst 240"):
        gauge.run(
            Corpus(tmp_path).folder, model="phase1:scripted:m", options=ReplayOptions(repeats=2)
        )


@pytest.mark.parametrize("target", ["phase1:m", "phase1:relevance=scripted:m"])
def test_a_target_that_leaves_a_phase_out_is_shown_the_form(tmp_path, target):
    with pytest.raises(InputError, match="relevance=TARGET,reply_draft=TARGET,critic=TARGET"):
        Models().run(Corpus(tmp_path, ANSWER), target)


class OwnPipeline:
    name, modes, phases = "ours", ("loaded",), ("triage",)

    def __init__(self, conduct):
        self._conduct = conduct

    def open(self, model, options):
        raise AssertionError("a runner with phases is not opened")

    def foresee(self, request, options):
        return {"triage": "Phase: triage"}

    async def conduct(self, request, options, ask):
        return json.dumps({"terminal_status": await self._conduct(ask)})

    @hookimpl
    def skillgauge_runners(self):
        return [self]

    def run(self, corpus, answer):
        return Models(triage=answer).gauge(self).run(corpus.folder, model="ours:scripted:m")


def test_a_change_in_a_teams_own_steps_shows_without_a_new_call(tmp_path):
    async def before(ask):
        return await ask("triage", "Phase: triage")

    async def after(ask):
        return (await ask("triage", "Phase: triage")).replace("not_relevant", "abstained")

    corpus = Corpus(tmp_path, IRRELEVANT)
    assert OwnPipeline(before).run(corpus, "not_relevant").outcome == "ok"
    report = OwnPipeline(after).run(corpus, "not_relevant")
    assert (report.calls, report.outcome) == (0, "finding")


def test_a_pipeline_cannot_turn_an_error_into_an_outcome(tmp_path):
    async def swallowing(ask):
        try:
            return await ask("triage", "Phase: triage")
        except TrialError:
            return "drafting_failed"

    def refuse(model, request):
        raise TrialError("refused")

    [asset] = OwnPipeline(swallowing).run(Corpus(tmp_path, ANSWER), refuse).assets
    assert (asset.failed, asset.errors) == (0, 1)


def test_a_pipeline_cannot_make_more_calls_than_it_planned(tmp_path):
    async def looping(ask):
        return [await ask("triage", f"Phase: triage\n{n}") for n in range(5)]

    report = OwnPipeline(looping).run(Corpus(tmp_path, ANSWER), "x")
    assert (report.calls, report.assets[0].errors) == (1, 1)


def test_cases_from_history_need_consent_for_each_phases_target(tmp_path):
    corpus, models = Corpus(tmp_path, ANSWER), Models()
    [case] = Kernel().suite_readers["phase1"].read(corpus.manifest, corpus.folder)

    class FromHistory:
        name = "from-history"

        def find(self, evals):
            return []

        def read(self, path, root):
            return [evolve(case, extra={**case.extra, "episodes": ["episode-1"]})]

        @hookimpl
        def skillgauge_suite_readers(self):
            return [self]

    gauge = models.gauge(FromHistory())
    target = "phase1:relevance=scripted:a,reply_draft=scripted:b,critic=scripted:b"
    with pytest.raises(InputError, match="history to scripted:a and scripted:b"):
        gauge.run(corpus.case(ANSWER), model=target)
    assert not models.asked
    assert gauge.run(corpus.case(ANSWER), model=target, options=ReplayOptions(yes=True)).calls == 3
