import json
from pathlib import Path

import pytest

from skillgauge import Gauge, ReplayOptions
from skillgauge.kernel import InputError, Kernel, ModelInfo, Price, TrialError
from skillgauge.testing import ScriptedRunner
from support.cli import skillgauge
from support.records import episode, failed, grade, write_records

YES = ReplayOptions(yes=True)
WANTED = "abcdefghij"


def load(names, *, model="scripted:old", corrected=True, output="abcdefghXX"):
    """Each recording is 2 edits of 10 from its correction."""
    phase = {"name": "reply_draft", "model": model, "instructions": "Be brief."}
    phase |= {"output": output, "usage": {"input_tokens": 1000, "output_tokens": 100}}
    records = [episode(n, extra={"phases": [phase | {"input": f"post {n}"}]}) for n in names]
    records += [grade(n, failed("wording", edited_text=WANTED)) for n in names if corrected]
    Gauge().import_history(write_records(*records))


class Sweep:
    def __init__(self, *models, price=Price(1, 10), **settings):  # noqa: B008
        self.asked, self.down = [], set()
        self.gauge = Gauge(Kernel([ScriptedRunner(self.answer, info=ModelInfo(price=price))]))
        variants = [{"name": model, "model": f"scripted:{model}"} for model in models]
        Path("sweep.yaml").write_text(json.dumps({"variants": variants} | settings))

    def answer(self, model, request):
        self.asked.append(request.prompt)
        number = int(request.prompt.split()[-1])
        if number in self.down:
            raise TrialError("refused")
        mixed = WANTED if number % 2 else "abcdefXXXX"
        return {"good": WANTED, "bad": "abcdeXXXXX", "shy": WANTED * (number > 0)}.get(model, mixed)

    def preview(self):
        return self.gauge.sweep_recorded(configs="sweep.yaml", options=YES)

    def run(self, digest=None, options=YES):
        digest = digest or self.preview().plan_sha256
        return self.gauge.sweep_recorded(
            configs="sweep.yaml", authorize_plan_sha256=digest, options=options
        )


def test_it_only_previews_until_it_has_both_the_plans_hash_and_consent():
    load(range(3))
    sweep = Sweep("good")
    preview = sweep.preview()
    assert (preview.status, preview.plan.likely_calls) == ("preview", 3)
    assert preview.plan.likely_cost_usd == pytest.approx(3 * 0.002)
    with pytest.raises(InputError, match="history to scripted:good"):
        sweep.run(options=ReplayOptions())
    load([3])
    with pytest.raises(InputError, match="not this plan's hash"):
        sweep.run(preview.plan_sha256)
    assert sweep.asked == []


def test_only_variants_whose_interval_leaves_out_zero_are_ranked():
    load(range(12))
    (segment,) = Sweep("bad", "mixed", "good").run().segments
    assert (segment.pairs, segment.baseline_distance) == (12, pytest.approx(0.2))
    assert [each.mean_delta for each in segment.variants] == pytest.approx([0.3, 0, -0.2])
    assert [each.rank for each in segment.variants] == [2, None, 1]


def test_segments_are_not_pooled_and_few_pairs_get_no_interval():
    load(range(6))
    load(range(6, 12), model="scripted:older")
    found = [(s.pairs, s.variants[0].interval) for s in Sweep("good").run().segments]
    assert found == [(6, None), (6, None)]


def test_an_abstention_leaves_its_episode_out_for_every_variant():
    load(range(3))
    (segment,) = Sweep("good", "shy").run().segments
    assert (segment.pairs, segment.variants[1].left_out) == (2, {"abstained": 1})


def test_an_error_is_no_score_and_a_retry_pays_only_for_it():
    load(range(4))
    sweep = Sweep("good")
    sweep.down = {2}
    first = sweep.run()
    assert (first.status, first.outcome, first.segments[0].pairs) == ("partial", "unmeasured", 3)
    sweep.down, sweep.asked = set(), []
    assert sweep.run(first.plan_sha256).status == "complete"
    assert sweep.asked == ["Be brief.\n\npost 2"]


def test_a_candidate_prompt_replaces_only_the_instructions():
    load([1])
    Path("new.txt").write_text("Be kind.\n")
    sweep = Sweep(variants=[{"name": "kind", "prompt_file": "new.txt"}])
    sweep.run()
    assert sweep.asked == ["Be kind.\n\npost 1"]


def test_pairs_that_cannot_be_scored_block_the_run_until_they_are_skipped():
    load([1])
    load([2], corrected=False)
    with pytest.raises(InputError, match=r"skip: \[no-op, unscored\]"):
        Sweep("good", "old", scan_id="scan-1").run()
    assert Sweep("good", "old", scan_id="scan-1", skip=["no-op", "unscored"]).run().questions == 1
    unpriced = Sweep("good", price=None).preview()
    assert (unpriced.blocked_by, unpriced.outcome) == (("unpriceable",), "unmeasured")


def test_forgetting_an_episode_deletes_the_answers_about_it():
    load([1, 2])
    Sweep("good").run()
    assert Gauge().forget("1").trials == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"episodes": [1], "scan_id": 4}, "just one"),
        ({"episodes": [9]}, "no episode '9'"),
        ({"from": "2026-03-01", "to": "2026-03-09"}, "has no time zone"),
        ({"axis": "prompt"}, "may change nothing else"),
        ({"variants": [{"name": "same"}]}, "changes nothing"),
        ({"variants": [{"name": n, "model": "m"} for n in "ab"]}, "b repeats a"),
    ],
)
def test_a_bad_file_is_refused(settings, message):
    with pytest.raises(InputError, match=f"sweep.yaml: .*{message}"):
        Sweep("good", **settings).preview()


def test_an_answer_that_json_cannot_hold_does_not_cost_the_report():
    load([1], output='{"score": NaN}')
    sweep = Sweep("good")
    runner = ScriptedRunner(lambda *_: '{"score": 1}', info=ModelInfo(price=Price(1, 10)))
    sweep.gauge = Gauge(Kernel([runner]))
    report = sweep.run()
    assert json.dumps(report.to_dict(), allow_nan=False)
    assert [(each.status, each.changes) for each in report.attempts] == [("scored", None)]


@pytest.mark.parametrize("flag", ["--case=1", "--sandbox", "--user-model=a:b", "--repeats=2"])
def test_a_flag_for_suites_is_refused_and_not_ignored(flag):
    Sweep(variants=[{"name": "new", "model": "claude-haiku-4-5"}])
    result = skillgauge("sweep", "--recorded", "--configs", "sweep.yaml", flag)
    assert (result.code, flag.partition("=")[0] in result.stderr) == (2, True)
