"""`sweep`, over a corpus and over skills."""

from collections import Counter

import pytest
import yaml

from skillgauge import Gauge, InputError, Kernel, ReplayOptions
from skillgauge.kernel import ModelInfo, Trace, TrialError
from skillgauge.testing import Reply, ScriptedRunner
from support.cli import skillgauge
from support.phase1 import ANSWER, IRRELEVANT, MISLEADING, PHASES, RAIL, Corpus, Models
from support.skills import say_ok_cases, write_skill


def configs(folder, baseline, *candidates, **settings):
    path = folder / "sweep.yaml"
    candidates = [{"name": f"candidate-{n}", **each} for n, each in enumerate(candidates, 1)]
    document = {"baseline": {"name": "baseline", **baseline}, "candidates": candidates}
    path.write_text(yaml.safe_dump(settings | document, sort_keys=False))
    return path


def phases(**models):
    return {f"{phase}_model": f"scripted:{models.get(phase, 'good')}" for phase in PHASES}


def sweep_skill(tmp_path, script, options=None, seeds=1, **settings):
    settings |= {"seeds": seeds} if seeds else {}
    skill = write_skill(tmp_path, cases=say_ok_cases(20))
    file = configs(tmp_path, {"model": "scripted:old"}, {"model": "scripted:new"}, **settings)
    runner = ScriptedRunner(lambda model, request: script(model, int(request.prompt.split()[1])))
    return Gauge(Kernel([runner])).sweep(skill, configs=file, options=options)


@pytest.mark.parametrize(
    ("old", "new", "alerts"), [(20, 19, 0), (10, 9, 0), (20, 18, 1), (10, 8, 1), (10, 20, 0)]
)
def test_only_a_drop_that_exceeds_the_threshold_exactly_is_an_alert(tmp_path, old, new, alerts):
    passing = {"old": old, "new": new}
    report = sweep_skill(tmp_path, lambda model, n: "ok" if n < passing[model] else "no")
    assert [each.avg_scores for each in report.rollup] == [
        {"assertions": old / 20},
        {"assertions": new / 20},
    ]
    assert (len(report.regressions), report.outcome) == (alerts, ["ok", "finding"][alerts])


@pytest.mark.parametrize(("passing", "warned"), [(3, True), (4, False)])
def test_a_baseline_that_already_fails_is_not_passed_over_in_silence(tmp_path, passing, warned):
    report = sweep_skill(tmp_path, lambda model, n: "ok" if n < passing else "no")
    assert not report.regressions
    assert any("already failing" in warning for warning in report.warnings) == warned


def test_an_alert_has_an_interval_that_more_seeds_narrow(tmp_path):
    def script(model, n):
        return "no" if model == "new" and n < 2 else "ok"

    [once] = sweep_skill(tmp_path, script).regressions
    report = sweep_skill(tmp_path, script, seeds=10)
    [often] = report.regressions
    assert once.interval[0] < often.interval[0] < often.delta == -0.1 < often.interval[1] < 0
    assert (often.worse, often.failure.output, report.calls) == (("case-0", "case-1"), "no", 360)


@pytest.mark.parametrize(("failures", "outcome"), [(1, "ok"), (1000, "finding")])
def test_by_default_failures_are_followed_up_before_they_raise_an_alert(
    tmp_path, failures, outcome
):
    trials = Counter()

    def script(model, n):
        trials[model, n] += 1
        return "no" if model == "new" and n < 3 and trials[model, n] <= failures else "ok"

    report = sweep_skill(tmp_path, script, seeds=None)
    assert (report.outcome, bool(report.regressions)) == (outcome, outcome == "finding")


@pytest.mark.parametrize(("verdict", "alerts"), [("failing", 0), ("degraded", 1)])
def test_by_default_an_alert_that_may_be_chance_needs_a_proven_drop(tmp_path, verdict, alerts):
    trials = Counter()

    def script(model, n):
        trials[model, n] += 1
        if verdict == "degraded":
            return "no" if model == "new" and n < 2 else "ok"
        return "no" if (n + trials[model, n]) % {"old": 10, "new": 20}[model] else "ok"

    report = sweep_skill(tmp_path, script, seeds=None, threshold=0)

    old, new = report.rollup
    assert new.avg_scores["assertions"] < old.avg_scores["assertions"]
    assert (new.verdict, len(report.regressions)) == (verdict, alerts)
    assert all(each.interval[1] >= 0 for each in report.regressions)


def test_an_error_is_no_score_and_cannot_pass_for_a_drop(tmp_path):
    def script(model, n):
        if model == "new" and n == 3:
            raise TrialError("refused")
        return "ok" if n < 10 else "no"

    report = sweep_skill(tmp_path, script, threshold=0)
    candidate = report.rollup[1]
    assert (report.outcome, report.regressions) == ("unmeasured", ())
    assert (candidate.n, candidate.success_rate) == (20, 0.95)
    assert candidate.error_categories == {"rejected": 1}


def test_a_regression_outranks_an_error(tmp_path):
    def script(model, n):
        if model == "new" and n == 3:
            raise TrialError("refused")
        return "ok" if model == "old" else "no"

    assert sweep_skill(tmp_path, script).outcome == "finding"


def test_a_sweep_that_a_budget_stopped_alerts_on_nothing_and_resumes(tmp_path):
    def script(model, n):
        return "no" if (model, n) == ("new", 0) else "ok"

    stopped = sweep_skill(tmp_path, script, ReplayOptions(max_calls=6))
    assert (stopped.calls, stopped.outcome, stopped.regressions) == (6, "unmeasured", ())
    resumed = sweep_skill(tmp_path, script)
    assert (resumed.calls, resumed.outcome, resumed.sweep_id) == (34, "ok", stopped.sweep_id)


def test_a_rollup_has_the_mean_cost_or_none_if_any_is_unknown(tmp_path):
    skill = write_skill(tmp_path, cases=say_ok_cases(2))
    file = configs(tmp_path, {"model": "scripted:known"}, {"model": "scripted:unknown"})

    def script(model, request):
        cost = {"task 0": 1, "task 1": 2 if model == "known" else None}[request.prompt]
        return Trace(output="ok", model=model, cost_usd=cost)

    report = Gauge(Kernel([ScriptedRunner(script, info=ModelInfo())])).sweep(skill, configs=file)
    assert [each.avg_cost_usd for each in report.rollup] == [1.5, None]


def test_a_bare_model_goes_through_the_anthropic_sdk(tmp_path, serve):
    serve(lambda request: Reply("ok" if request.model == "old" else "no"))
    skill = write_skill(tmp_path, cases=say_ok_cases(3))
    file = configs(tmp_path, {"model": "old"}, {"model": "new"})
    result = skillgauge("sweep", skill, "--configs", file, "--output", tmp_path / "out.html")
    assert result.code == 1
    assert "-1.000 (" in result.stdout
    assert "case-0" in (tmp_path / "out.html").read_text()


@pytest.mark.parametrize("fresh", [False, True])
def test_a_call_that_configurations_share_is_planned_and_paid_for_once(tmp_path, fresh):
    Corpus(tmp_path, ANSWER, 2, RAIL)
    models = Models()
    file = configs(tmp_path, phases(), phases(critic="other"), concurrency=4, seeds=2)
    report = models.gauge().sweep(configs=file, options=ReplayOptions(fresh=fresh))
    assert report.plan.worst_calls == report.calls == len(models.asked) == 2 * 2 * 4
    assert [each.n for each in report.rollup] == [6, 6]


def test_a_corpus_is_compared_dimension_by_dimension(tmp_path):
    Corpus(tmp_path, ANSWER, IRRELEVANT, MISLEADING, RAIL)
    file = configs(tmp_path, phases(), phases(relevance="scripted-hasty"))
    [alert] = Models().gauge().sweep(configs=file).regressions
    assert (alert.dimension, alert.delta) == ("outcome_semantics", -0.25)


def test_reuse_does_not_hide_an_edited_template(tmp_path):
    Corpus(tmp_path, ANSWER)
    file = configs(tmp_path, phases(), phases() | {"templates": {"critic": "critic.md"}})
    models = Models(critic=lambda _, r: {"verdict": "reject"} if "harsh" in r.prompt else None)
    for text, calls, outcome in [("Be {kind}.", 4, "ok"), ("Be harsh.", 1, "finding")]:
        (tmp_path / "critic.md").write_text(text)
        report = models.gauge().sweep(configs=file)
        assert (report.calls, report.outcome) == (calls, outcome)


@pytest.mark.parametrize(
    ("candidate", "settings", "said"),
    [
        (phases(), {"threshold": -0.1}, "threshold"),
        (phases(), {"threshold": 5}, "threshold"),
        (phases(), {"seeds": 0}, "seeds"),
        (phases(), {"seed": 2}, "seed"),
        (phases() | {"name": "baseline"}, {}, "is taken"),
        ({"relevance_model": "m"}, {}, "phase1 needs relevance_model, reply_draft_model"),
        ({}, {}, r"sweep.yaml:7: `model` is missing"),
        ({"model": "nobody:m"}, {}, "no runner 'nobody'"),
        ({"model": "m", "mode": "lead_gen"}, {}, "'mode' is not a setting"),
        (phases() | {"mode": "loud"}, {}, "loud"),
        (phases() | {"temperature": 1}, {}, "temperature"),
        (phases() | {"templates": {"critic": "absent.md"}}, {}, "absent.md"),
        (phases() | {"templates": {"critik": "sweep.yaml"}}, {}, "critik"),
    ],
)
def test_a_faulty_configuration_is_refused_before_any_call(tmp_path, candidate, settings, said):
    Corpus(tmp_path, ANSWER)
    models = Models()
    with pytest.raises(InputError, match=said):
        models.gauge().sweep(configs=configs(tmp_path, phases(), candidate, **settings))
    assert not models.asked


def test_a_pipeline_refuses_a_skills_cases(tmp_path):
    skill = write_skill(tmp_path, cases=say_ok_cases(1))
    with pytest.raises(InputError, match="not of a Phase 1 corpus"):
        Models().gauge().sweep(skill, configs=configs(tmp_path, phases(), phases()))


def test_a_skill_without_cases_is_not_called_healthy(tmp_path):
    file = configs(tmp_path, {"model": "a"}, {"model": "b"})
    result = skillgauge("sweep", write_skill(tmp_path), "--configs", file)
    assert (result.code, "no cases" in result.stderr) == (3, True)


def test_a_pipeline_without_a_corpus_is_told_where_one_goes(tmp_path):
    with pytest.raises(InputError, match="Name one as PATH"):
        Models().gauge().sweep(configs=configs(tmp_path, phases(), phases()))


def test_negative_cases_are_a_dimension_of_their_own(tmp_path):
    negative = {"id": "other", "prompt": "other work", "should_trigger": False}
    skill = write_skill(tmp_path, cases=[*say_ok_cases(2), negative])
    file = configs(tmp_path, {"model": "scripted:old"}, {"model": "scripted:eager"})

    def script(model, request):
        return Trace(output="ok", model=model, assets_used=("greet",) * (model == "eager"))

    report = Gauge(Kernel([ScriptedRunner(script)])).sweep(skill, configs=file)
    assert report.rollup[1].avg_scores == {"assertions": 1, "trigger": 0}
    assert [alert.dimension for alert in report.regressions] == ["trigger"]


def test_two_names_for_one_model_are_not_passed_over_in_silence(tmp_path):
    report = sweep_skill(tmp_path, lambda model, n: Trace(output="ok", model="same"))
    assert report.rollup[1].verdict == "inconclusive"
    assert any("both targets are served by same" in warning for warning in report.warnings)
    assert [item.outcome for item in report.items()] == ["ok", "skipped"]
