import hashlib
import json
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgauge import Gauge, InputError, ReplayOptions
from skillgauge.kernel import Trace
from support.cli import skillgauge
from support.mined import haiku_skill
from support.records import episode, grade, write_records
from support.scripted import Scripted
from support.shadowed import answers, judged, labelled, load, population, shadow
from support.transcripts import Session

TASK = "split/task.json"
LATER = "2026-04-01T00:00:00Z"


def read(*path):
    return json.loads(Path(*path).read_text())


def members(folder="split"):
    return {member["episode"]: member for member in read(folder, "partition.json")["members"]}


def side(name, folder="split"):
    return [episode for episode, member in members(folder).items() if member["partition"] == name]


def rewrite(path, **changes):
    Path(path).write_text(json.dumps(read(path) | changes))


@pytest.fixture
def frozen():
    load(*population())
    return Gauge().shadow_partition("split")


def test_a_fifth_is_held_out_and_the_seed_alone_decides_which(frozen):
    assert (frozen.train.groups, frozen.heldout.groups) == (24, 6)
    assert skillgauge("shadow", "partition", "--out", "again").code == 0
    assert Path("again/partition.json").read_bytes() == Path("split/partition.json").read_bytes()
    other = Gauge().shadow_partition("other", seed=1)
    assert side("heldout", "other") != side("heldout")
    assert other.snapshot_digest == frozen.snapshot_digest
    with pytest.raises(InputError, match="exists already"):
        Gauge().shadow_partition("split", seed=1)


def test_threads_replies_and_duplicates_stay_together_even_through_an_unlabelled_episode():
    load(
        *population(10),
        *labelled("a", True, {"thread": 7}),
        *labelled("b", False, {"thread": "7"}, prompt="Is the  KETTLE loud?"),
        *labelled("c", True, prompt="is the kettle\nloud?"),
        episode("between", previous="c"),
        *labelled("d", True, previous="between"),
        *labelled("blank", True, prompt=""),
        *labelled("empty", True, prompt=""),
    )
    assert Gauge().shadow_partition("split").left_out == 0
    assert [name for name, member in members().items() if member["group"] == "a"] == [*"abcd"]
    assert members()["blank"]["group"] != members()["empty"]["group"]


def test_random_samples_are_held_out_first_but_never_from_an_exposed_thread():
    random = {"sampling": "random"}
    load(
        *population(7),
        *labelled("a", True, random),
        *labelled("b", False, random),
        *labelled("c", True, random | {"thread": "t"}),
        episode("seen", extra={"thread": "t", "exposed": True}),
    )
    for seed in range(5):
        Gauge().shadow_partition(f"split{seed}", seed=seed)
        assert side("heldout", f"split{seed}") == ["a", "b"]


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 9), st.booleans()), max_size=20), st.integers()
)
def test_no_thread_is_split_and_both_sides_have_both_labels(extras, seed):
    threads = [
        line
        for n, (relevant, thread, exposed) in enumerate(extras)
        for line in labelled(f"t{n}", relevant, {"thread": thread, "exposed": exposed})
    ]
    with tempfile.TemporaryDirectory() as folder:
        gauge = Gauge(home=folder)
        gauge.import_history(write_records(*population(6), *threads))
        report = gauge.shadow_partition(Path(folder, "split"), seed=seed)
        held_out = side("heldout", Path(folder, "split"))
    sides = {(thread, f"t{n}" in held_out) for n, (_, thread, _) in enumerate(extras)}
    assert len(sides) == len(dict(sides))
    assert not any(exposed and (thread, True) in sides for _, thread, exposed in extras)
    assert all(size.relevant and size.irrelevant for size in (report.train, report.heldout))


def test_a_split_that_cannot_be_made_is_refused_with_the_counts():
    with pytest.raises(InputError, match="no shadow data"):
        Gauge().shadow_partition("split")
    load(*population(3), episode("x"), shadow("x", eligible=True, subject="other"))
    with pytest.raises(InputError, match="--subject, as one of: gate, other"):
        Gauge().shadow_partition("split")
    with pytest.raises(InputError, match="2 have a relevant episode, 1 have one that is not"):
        Gauge().shadow_partition("split", subject="gate")
    assert not Path("split").exists()


def test_training_writes_five_files_that_check_each_other(frozen):
    done = skillgauge("shadow", "train", "--task", TASK, "--out", "fit", "--format", "json")
    assert (done.code, done.json["training"]["fitted"]["agree"]) == (0, 24)
    files = {p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in Path("fit").iterdir()}
    del files["checksums.json"]
    assert sorted(files) == ["PLAN.md", "RESULTS.md", "inventory.json", "weight-set.json"]
    assert read("fit/checksums.json") == files
    weights, inventory = read("fit/weight-set.json"), read("fit/inventory.json")
    assert weights["weights"]["on_topic"] > 1
    assert (weights["threshold"], weights["uncertain_band"]) == (0.5, {"lower": 0.5, "upper": 0.5})
    assert inventory["fitted_episodes"] == side("train")
    assert inventory["weight_set_version"] == weights["weight_set_version"]
    assert "100% (24/24; " in Path("fit/RESULTS.md").read_text()


def test_the_plan_is_on_disk_before_the_fit_and_the_probabilities_are_the_models(
    frozen, monkeypatch
):
    from sklearn.linear_model import LogisticRegression

    fit, seen = LogisticRegression.fit, {}

    def watched(model, matrix, labels):
        seen["files"] = {path.name: path.read_text() for path in Path("fit").iterdir()}
        seen["probabilities"] = list(fit(model, matrix, labels).predict_proba(matrix)[:, 1])
        return model

    monkeypatch.setattr(LogisticRegression, "fit", watched)
    Gauge().shadow_train(TASK, "fit")
    assert seen["files"] == {"PLAN.md": Path("fit/PLAN.md").read_text()}
    assert frozen.partition_digest in seen["files"]["PLAN.md"]
    decisions = read("fit/inventory.json")["training_decisions"]
    assert [each["probability"] for each in decisions] == pytest.approx(seen["probabilities"])


def test_nothing_held_out_reaches_the_fit_but_a_train_verdict_does(frozen):
    def version_after(name, out):
        load(shadow(name, decided_at=LATER, extra=answers(relevance=0.01, novel=1)))
        return Gauge().shadow_train(TASK, out).weight_set.weight_set_version

    first = Gauge().shadow_train(TASK, "first").weight_set.weight_set_version
    load(shadow(side("train")[1], decided_at=LATER, error="timed out"))
    assert version_after(side("heldout")[0], "second") == first
    assert version_after(side("train")[0], "third") != first


def test_costs_move_the_threshold_and_open_the_uncertain_band(frozen):
    weights = Gauge().shadow_train(TASK, "fit", c_fp=9, c_fn=1).weight_set
    band = weights.uncertain_band
    assert (weights.threshold, band.lower, band.upper) == (0.9, 0.1, 0.9)
    decisions = read("fit/inventory.json")["training_decisions"]
    assert {(each["eligible"], each["uncertain"]) for each in decisions} == {(False, True)}


@pytest.mark.parametrize("cost", ["0", "-1", "nan", "inf"])
def test_a_cost_must_be_positive_and_finite(frozen, cost):
    done = skillgauge("shadow", "train", "--task", TASK, "--out", "fit", f"--c-fn={cost}")
    assert (done.code, "--c-fn must be" in done.stderr, Path("fit").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"partition": "all", "partition_digest": None}, "is 'all', but only 'train'"),
        ({"partition": "heldout"}, "is 'heldout', but only 'train'"),
        ({"partition_digest": None}, "no partition_digest"),
        ({"snapshot_digest": ""}, "no snapshot_digest"),
        ({"partition_digest": "0" * 64}, "does not have the digests"),
        ({"snapshot_digest": "0" * 64}, "does not have the digests"),
        ({"partition_file": "lost.json"}, "lost.json cannot be read"),
        ({"partition": 3}, "not a valid Task file"),
    ],
)
def test_a_task_that_pins_no_train_side_is_refused_before_the_store_opens(frozen, changes, message):
    rewrite(TASK, **changes)
    with pytest.raises(InputError, match=message):
        Gauge(home="unopened").shadow_train(TASK, "fit")
    assert (Path("fit").exists(), Path("unopened").exists()) == (False, False)


def test_a_partition_may_be_saved_again_but_not_edited(frozen):
    for path in Path("split").iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert Gauge().shadow_train(TASK, "fit").training.fitted.agree == 24
    with pytest.raises(InputError, match="exists already"):
        Gauge().shadow_train(TASK, "fit")
    path = Path("split/partition.json")
    path.write_bytes(path.read_bytes().replace(b'"heldout"', b'"train"', 1))
    with pytest.raises(InputError, match="does not have the digests"):
        Gauge().shadow_train(TASK, "edited")


def test_every_train_episode_needs_a_verdict_of_one_catalogue_with_answers(frozen):
    name = side("train")[0]
    load(shadow(name, version="v2", extra=answers(relevance=0.5)))
    with pytest.raises(InputError, match="--catalogue-version, as one of: 'v1', 'v2'"):
        Gauge().shadow_train(TASK, "fit")
    with pytest.raises(InputError, match="no verdict of version 'v2' for 23 episodes"):
        Gauge().shadow_train(TASK, "fit", catalogue_version="v2")
    load(shadow(name, decided_at=LATER, eligible=True))
    with pytest.raises(InputError, match=f"except for 1 episode .{name}"):
        Gauge().shadow_train(TASK, "fit", catalogue_version="v1")
    assert not Path("fit").exists()


def test_labels_stay_frozen_and_a_later_revision_is_reported(frozen):
    first = Gauge().shadow_train(TASK, "first")
    load(grade(side("train")[0], revision=2, needs_regrade=True))
    second = Gauge().shadow_train(TASK, "second")
    assert second.weight_set.row_digest == first.weight_set.row_digest
    assert (first.warnings, side("train")[0] in second.warnings[0]) == ((), True)
    assert Gauge().shadow_partition("new").left_out == 1


def test_a_store_with_other_episodes_or_labels_is_refused(frozen):
    other = Gauge(home="other")
    with pytest.raises(InputError, match="is not stored"):
        other.shadow_train(TASK, "fit")
    lines = [
        judged(line["episode"], "false_negative") if line["type"] == "grade" else line
        for line in population()
    ]
    other.import_history(write_records(*lines))
    with pytest.raises(InputError, match="the label that the partition pins"):
        other.shadow_train(TASK, "fit")


def test_without_the_extra_it_says_what_to_install(frozen, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    done = skillgauge("shadow", "train", "--task", TASK, "--out", "fit")
    assert (done.code, "skillgauge[train]" in done.stderr, Path("fit").exists()) == (2, True, False)


def test_evaluation_takes_only_unchanged_weights_and_their_own_held_out_side(frozen):
    Gauge().shadow_train(TASK, "fit")
    weights = "fit/weight-set.json"
    report = skillgauge("shadow", "evaluate", "--task", TASK, "--weights", weights, "--format=json")
    assert [each["episode"] for each in report.json["decisions"]] == side("heldout")
    fitted, stored = report.json["heldout"].values()
    assert (fitted["agree"], stored["false_positives"]) == (6, frozen.heldout.irrelevant)
    Gauge().shadow_partition("other", seed=1)
    with pytest.raises(InputError, match="another partition"):
        Gauge().shadow_evaluate("other/task.json", weights)
    for bias, message in ((0.25, "has changed"), (float("nan"), "not a valid")):
        rewrite(weights, bias=bias)
        with pytest.raises(InputError, match=message):
            Gauge().shadow_evaluate(TASK, weights)


@pytest.fixture
def reviewed(home, tmp_path):
    for topic in ("rain", "cats", "trains", "harbours", "tea"):
        used = "haiku" if topic == "rain" else None
        Session(offered=()).exchange(f"A poem on {topic}", used).save(home)
        Session(offered=()).exchange(f"Sort the table of {topic}", None).save(home)

    def poet(model, request):
        return Trace(model=model, output="", assets_used=("haiku",) * ("poem" in request.prompt))

    skill = haiku_skill(tmp_path)
    Scripted(poet).gauge.shadow_run(skill, model="scripted:new", options=ReplayOptions(yes=True))
    Gauge().review(only="shadows", decide=lambda card, left: "yes")
    return skill


def test_a_skills_reviewed_verdicts_are_split_and_fitted_too(reviewed):
    assert Gauge().shadow_partition("split").subject == "haiku"
    report = Gauge().shadow_train(TASK, "fit")
    assert (list(report.weight_set.weights), report.training.fitted.agree) == (["eligible"], 8)


def test_an_episode_that_became_an_approved_case_is_exposed(reviewed):
    def exposed(out):
        Gauge().shadow_partition(out)
        return [member["partition"] for member in members(out).values() if member["exposed"]]

    Gauge().mine_cases(reviewed)
    assert exposed("drafted") == []
    Gauge().review(only="drafts", decide=lambda card, left: "yes")
    assert exposed("approved") == ["train"]
