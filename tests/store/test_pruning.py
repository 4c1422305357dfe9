import random

import pytest
from attrs import evolve

from skillgauge import ReplayOptions
from skillgauge.kernel import File, Trace
from skillgauge.settings import default_home
from support.cli import skillgauge
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill
from support.stores import age, connect, dump, query


def answer(model, request):
    return "no" if model == "bad" else "ok " + random.randbytes(4000).hex()


@pytest.fixture
def skill(tmp_path):
    return write_skill(tmp_path, cases=say_ok_cases(4))


def audit(scripted, skill, model, **flags):
    options = ReplayOptions(**flags)
    report = scripted.gauge.audit(
        skill, baseline="scripted:old", model=f"scripted:{model}", options=options
    )
    return report.assets[0]


def models():
    return set(query("SELECT served FROM trials"))


def test_old_trials_go_but_baselines_findings_and_verdicts_stay(skill):
    scripted = Scripted(answer)
    for model in ("fine", "bad"):
        audit(scripted, skill, model)
    age(days=100)
    scripted.run(skill, "recent")
    before = dump()

    rehearsed = skillgauge("store", "prune", "--dry-run", "--format=json").json
    assert dump() == before
    done = skillgauge("store", "prune", "--format=json").json

    assert done["deleted_trials"] == rehearsed["deleted_trials"] > 0
    assert done["bytes_after"] < done["bytes_before"]
    assert models() == {"old", "bad", "recent"}
    assert len(query("SELECT id FROM studies")) == 3
    assert scripted.gauge.regress().assets[0].verdict == "degraded"
    with scripted.gauge.stored() as stored:
        arms = [list(study.how.trials) for study in stored.studies("greet")]
    assert arms == [["candidate"], ["baseline", "candidate"], ["baseline"]]
    scripted.calls.clear()
    assert audit(scripted, skill, "fine").verdict == "stable"
    assert scripted.calls_to("old") == []


def test_a_size_is_met_by_the_oldest_whole_studies(skill):
    scripted = Scripted(answer)
    for number in range(8):
        scripted.run(skill, f"m{number}", repeats=5)
    size = scripted.gauge.prune_store(older_than_days=1).bytes_after

    report = skillgauge("store", "prune", f"--max-size={size * 0.6 / 1000:.0f}kB", "--format=json")

    assert 0.4 * size < (default_home() / "skillgauge.db").stat().st_size <= 0.6 * size
    assert models() == {f"m{number}" for number in range(8 - len(models()), 8)}
    assert report.json["deleted_trials"] % 20 == 0


def test_a_size_that_protected_trials_exceed_is_said(skill):
    audit(Scripted(answer), skill, "bad")

    outcome = skillgauge("store", "prune", "--max-size=1kB")

    assert "Deleted 0 trials" in outcome.stdout
    assert "baseline accept" in " ".join(outcome.stdout.split())


def test_a_persons_grade_keeps_its_trial_and_the_judges_answer(skill):
    Scripted(answer).run(skill)
    with connect() as database, database:
        database.execute("INSERT INTO rulings VALUES (1, 'Polite.', 1, '{}', '')")
        for trial, subject in ((3, 1), (4, 2)):
            sql = """UPDATE trials SET setup = '{"asks": "judge"}', input = ? WHERE id = ?"""
            database.execute(sql, (f"{subject}:question", trial))

    skillgauge("store", "prune", "--older-than=0")

    assert sorted(query("SELECT id FROM trials")) == [1, 3]


def test_files_and_old_versions_go_with_their_trials(tmp_path):
    scripted = Scripted(
        lambda model, request: Trace(
            output="ok", model=model, files=(File("a", request.skill.body.encode()),)
        )
    )
    for body in ("One.", "Two."):
        scripted.run(write_skill(tmp_path, body=body, cases=say_ok_cases(1)))
        age(days=20)

    skillgauge("store", "prune", "--older-than=4w")

    assert [blob.strip() for blob in query("SELECT content FROM blobs")] == [b"Two."]
    assert len(list(default_home().glob("snapshots/*"))) == 1


def test_trials_from_before_a_restart_are_not_pooled_after_pruning(skill):
    scripted = Scripted(answer)
    audit(scripted, skill, "fine")
    scripted.script = lambda model, request: "no"
    scripted.run(skill, "old", fresh=True)
    scripted.run(skill, "old", repeats=2)
    with connect() as database, database:
        database.execute("DELETE FROM studies WHERE kind = 'run'")
        database.execute("UPDATE trials SET ended_at = ended_at - 864000 WHERE restarts OR pinned")

    scripted.gauge.prune_store(older_than_days=5)

    assert scripted.run(skill, "old", repeats=2).assets[0].passed == 0


@pytest.mark.parametrize("flag", ["--older-than=soon", "--older-than=-1", "--max-size=500"])
def test_a_bad_amount_is_refused_with_an_example(flag):
    outcome = skillgauge("store", "prune", flag)

    assert (outcome.code, "Write it as in" in outcome.stderr) == (2, True)


def test_a_rerun_that_calls_no_model_changes_no_row(skill):
    scripted = Scripted(answer)
    for command in (
        lambda: audit(scripted, skill, "bad"),
        lambda: audit(scripted, skill, "fine"),
        lambda: scripted.run(skill),
        lambda: scripted.gauge.ablate(skill, model="scripted:fine"),
        lambda: scripted.gauge.triggers(skill, model="scripted:fine"),
        lambda: scripted.gauge.regress(),
    ):
        command()
        before, calls = dump(), len(scripted.calls)
        command()
        assert (dump(), len(scripted.calls)) == (before, calls)


def test_an_earlier_comparison_that_is_run_again_is_the_latest(skill):
    scripted = Scripted(answer)
    for model in ("one", "two", "one"):
        audit(scripted, skill, model)

    with scripted.gauge.stored() as stored:
        assert [study.how.served for study in stored.studies("greet")] == ["one", "two"]


def test_regress_counts_past_audits_as_if_it_had_graded_them_again(skill):
    chance = random.Random(0)
    scripted = Scripted(lambda model, request: "ok" if chance.random() < 0.8 else "no")
    for body in ("One.", "Two."):
        write_skill(skill.parent, body=body)
        for model in "abc":
            audit(scripted, skill, model)

    # Naming the baseline makes it read every trial.
    counted, graded = (
        [evolve(cell, verdict=None) for cell in scripted.gauge.regress(**asked).assets[0].cells]
        for asked in ({}, {"baseline": "scripted:old"})
    )
    assert len(counted) == 8
    assert counted == graded
