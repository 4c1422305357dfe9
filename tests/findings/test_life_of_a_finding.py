"""A finding opens with a proof, and closes only when it is fixed, accepted or deleted."""

import itertools
import shutil

import pytest

from support.skills import contains, say_ok_cases, write_files, write_skill
from support.standing import Models, lines_of
from support.stores import dump

CASES = say_ok_cases(4)


@pytest.fixture
def skill(home):
    return write_skill(home / ".claude/skills", cases=CASES)


@pytest.fixture
def models():
    return Models()


@pytest.fixture
def finding(models, skill):
    """The model `new` fails one case, unless the skill insists."""
    models.fails = lambda model, request: (
        model.startswith("new")
        and request.prompt.startswith("task 0")
        and "Really" not in request.skill.body
    )
    models.check("old")
    [found] = models.check("new").assets[0].findings
    return found


def edit(skill, body="Say ok.", cases=CASES):
    return write_skill(skill.parent, body=body, cases=cases)


def ids(findings):
    return [each.id for each in findings]


def closings(findings):
    return [(each.id, each.closed) for each in findings]


def test_a_report_leads_with_the_check_the_counts_the_reason_the_cause_and_the_date(
    finding, models
):
    report = models.check("new")
    first, second = lines_of(report)[:2]
    assert first == (
        f'Broken: greet: "contains ok" fails in case case-0 (passes 0/{finding.now.trials}, '
        f"was {finding.before}). Cause: the model. Since {finding.since[:10]}."
    )
    assert second.strip() == finding.reason != ""
    assert (finding.kind, report.outcome, report.calls) == ("check", "finding", 0)


def test_a_useless_edit_leaves_it_open_and_a_real_one_fixes_it(finding, models, skill):
    edit(skill, "Say ok..")
    assert ids(models.standing(skill).findings) == [finding.id]
    [again] = models.check("new").assets[0].findings
    assert (again.id, again.since, again.cause) == (finding.id, finding.since, "model")

    edit(skill, "Really say ok.")
    report = models.check("new")
    assert (report.outcome, report.assets[0].verdict) == ("ok", "stable")
    assert closings(report.assets[0].closed_findings) == [(finding.id, "fixed")]
    assert lines_of(report)[0].startswith("Fixed on ")
    assert models.standing(skill).verdict == "stable"

    edit(skill, "Say ok..")
    assert ids(models.standing(skill).findings) == [finding.id]


def test_a_finding_of_a_first_check_with_a_named_baseline_outlasts_an_edit(models, skill):
    models.fails = lambda model, request: (model, request.prompt) == ("new", "task 0")
    found = models.check("new", baseline="old").assets[0].findings
    edit(skill, "Say ok..")
    assert ids(models.check("new").assets[0].findings) == ids(found) != []


def test_an_edited_case_is_asked_in_its_earlier_wording(finding, models, skill):
    models.retired.add("old")
    cases = [CASES[0] | {"prompt": "task zero, which is easy"}, *CASES[1:]]
    edit(skill, cases=cases)
    [still] = models.check("new").assets[0].findings
    assert still.id == finding.id
    assert "earlier wording" in still.note

    edit(skill, "Really say ok.", cases)
    assert closings(models.check("new").assets[0].closed_findings) == [(finding.id, "fixed")]


def test_a_reworded_check_keeps_its_finding_and_a_relaxed_one_is_deleted(finding, models, skill):
    def reword(text):
        edit(skill, cases=[CASES[0] | {"assertions": [contains(text)]}, *CASES[1:]])
        assert ids(models.standing(skill).findings) == [finding.id]
        return models.check("new").assets[0]

    [same] = reword("k").findings
    assert (same.id, same.since, same.check) == (finding.id, finding.since, "contains k")
    relaxed = reword("o")
    assert (relaxed.verdict, closings(relaxed.closed_findings)) == (
        "stable",
        [(finding.id, "deleted")],
    )


def test_deleting_its_case_closes_it_until_the_case_is_back(finding, models, skill):
    edit(skill, cases=CASES[1:])
    assert closings(models.standing(skill).closed) == [(finding.id, "deleted")]
    assert models.check("new").outcome == "ok"
    edit(skill)
    assert ids(models.standing(skill).findings) == [finding.id]


def test_an_unreadable_or_another_suite_deletes_nothing(finding, models, skill, tmp_path):
    other = write_skill(tmp_path, cases=CASES[1:]) / "evals/cases.yaml"
    assert ids(models.audit("old", "new", skill, cases=other).assets[0].findings) == [finding.id]
    assert ids(models.audit("old", "new", case_ids=["case-1"]).assets[0].findings) == [finding.id]
    write_files(skill, {"evals/cases.yaml": "cases: ["})
    assert ids(models.check("new").assets[0].findings) == [finding.id]


def test_an_accepted_finding_stays_closed_and_its_model_is_the_reference(finding, models, skill):
    assert closings(models.accept("new").assets[0].closed_findings) == [(finding.id, "accepted")]
    assert models.check("new").outcome == "ok"
    assert models.audit("old", "new").assets[0].verdict == "stable"
    later = models.check("newer")
    assert (later.baseline, later.assets[0].verdict) == ("scripted:new", "stable")


def test_a_model_that_was_left_sets_no_verdict(finding, models, skill):
    report = models.check("old")
    assert (report.outcome, ids(report.assets[0].other_findings)) == ("ok", [finding.id])
    assert models.standing(skill).verdict == report.assets[0].verdict
    assert ids(models.check("new").assets[0].findings) == [finding.id]


def test_one_pass_refutes_nothing_and_three_do(finding, models):
    models.fails = lambda model, request: False
    assert ids(models.run("new", fresh=True).assets[0].findings) == [finding.id]
    assert closings(models.run("new", repeats=3).assets[0].closed_findings) == [
        (finding.id, "fixed")
    ]


def test_an_edit_that_mends_it_half_the_time_is_no_fix(finding, models, skill):
    turn = itertools.cycle([False, True])
    models.fails = lambda model, r: (model, r.prompt) == ("new", "task 0") and next(turn)
    edit(skill, "Perhaps say ok.")
    assert finding.id in ids(models.check("new").assets[0].findings)


def test_an_audit_that_does_not_test_choice_leaves_that_finding_until_it_is_mended(models, skill):
    models.chooses = lambda model, request: model == "old"
    models.check("old")
    found = models.check("new").assets[0].findings
    assert {each.kind for each in found} == {"choice"}
    report = models.audit("old", "new")
    assert (ids(report.assets[0].findings), report.calls) == (ids(found), 0)

    models.chooses = lambda model, request: True
    mended = models.audit("old", "new", fresh=True).assets[0]
    assert (mended.verdict, ids(mended.closed_findings)) == ("stable", ids(found))


def test_triggers_finds_near_misses_and_check_asks_again(models, skill):
    edit(
        skill,
        cases=[*CASES, {"id": "other", "prompt": "Something else", "trigger_expected": False}],
    )
    models.chooses = lambda model, request: model == "new" or request.prompt.startswith("task")
    report = models.gauge.triggers(skill, baseline="scripted:old", model="scripted:new")
    found = report.assets[0].findings
    assert found[0].summary.startswith("It is chosen for the near miss other")
    assert ids(models.check("new").assets[0].findings) == ids(found)


def test_a_slow_slide_is_measured_from_the_reference(models, skill):
    draws = {}

    def fails(model, request):
        draw = next(draws.setdefault(model, itertools.count()))
        return draw * 7 % 20 < 3 * int(model[1])

    edit(skill, cases=say_ok_cases(7))
    models.fails = fails
    verdicts = [models.check(f"m{number}", jobs=1).assets[0].verdict for number in range(4)]
    assert "degraded" not in verdicts[:2]
    assert verdicts[3] == "degraded"
    assert models.standing(skill).reference.target == "scripted:m0"


def test_a_gain_since_the_reference_is_guarded_by_the_check_before(models, skill):
    models.fails = lambda model, request: model != "better" and request.prompt == "task 0"
    assert [models.check(model).outcome for model in ("first", "better")] == ["ok", "ok"]
    [found] = models.check("third").assets[0].findings
    assert (found.case, found.baseline) == ("case-0", "scripted:better")


def test_an_edit_is_still_named_after_the_model_changes_and_undoing_it_fixes_it(models, skill):
    models.fails = lambda model, request: "Guess" in request.skill.body
    models.check("old")
    edit(skill, "Guess.")
    assert models.check("old").assets[0].cause == "edit"
    edit(skill)
    assert {each.closed for each in models.standing(skill).closed} == {"fixed"}

    edit(skill, "Guess.")
    models.retired.add("old")
    [asset] = models.check("new").assets
    assert (asset.verdict, {each.cause for each in asset.findings}) == ("degraded", {"edit"})


def test_a_new_version_of_the_host_is_named_as_the_cause(models, skill):
    models.host = "1.0"
    models.check("old")
    models.host, models.fails = "2.0", lambda model, request: request.prompt == "task 0"
    assert [each.cause for each in models.check("old").assets[0].findings] == ["host"]


def test_old_passes_show_their_date_and_never_outrank_newer_failures(models, skill):
    models.check("same")
    models.fails = lambda model, request: True
    report = models.check("same")
    table = next(block for block in report.blocks() if hasattr(block, "rows"))
    assert (report.calls, "now" in table.columns) == (0, False)
    assert report.assets[0].measured_at[:10] in table.rows[0][3].text

    models.run("same", fresh=True)
    assert models.standing(skill).verdict == "watch"
    for _ in range(2):
        [asset] = models.check("same").assets
        assert (asset.verdict, asset.candidate.rate) == ("degraded", 0)


def test_a_first_check_has_one_word(models, skill):
    report = models.check("old")
    assert report.assets[0].verdict == models.standing(skill).verdict == "unverified"
    assert next(report.blocks()).text == "1 unverified on scripted:old"


def test_a_first_check_that_fails_is_failing_and_no_reference(models, skill):
    models.fails = lambda model, request: "Really" not in request.skill.body
    assert models.check("old").assets[0].verdict == models.standing(skill).verdict == "failing"
    assert models.standing(skill).reference is None
    edit(skill, "Really say ok.")
    assert models.check("old").assets[0].verdict in ("stable", "improved")


def test_an_edited_check_makes_the_result_stale(models, skill):
    models.check("old"), models.check("new")
    edit(skill, cases=[case | {"assertions": [contains("k")]} for case in CASES])
    standing = models.standing(skill)
    assert (standing.verdict, standing.stale) == ("unverified", "cases")
    assert not standing.last_check.is_current


def test_a_rise_in_tokens_is_the_skills_or_else_the_models(models, skill):
    others = [write_skill(skill.parent, f"other-{n}", cases=CASES) for n in range(4)]
    models.tokens = lambda m, r: 100 if m == "old" else 900 if r.skill.name == "greet" else 300
    report = models.audit("old", "new")
    assert {a.name: a.verdict for a in report.assets if a.findings} == {"greet": "degraded"}
    assert len({each.id for asset in report.assets for each in asset.model_findings}) == 1

    alone = models.audit("old", "new", others[0])
    assert (alone.outcome, alone.assets[0].findings) == ("finding", ())
    models.tokens = lambda model, request: 100
    assert models.audit("old", "new", fresh=True).outcome == "ok"


@pytest.mark.parametrize("name", ["greet", "welcome"])
def test_a_skill_keeps_its_finding_through_a_move_or_a_rename(name, finding, models, skill, home):
    models.retired.add("old")
    shutil.rmtree(skill)
    moved = write_skill(home / ".codex/skills", name, cases=CASES)
    assert ids(models.standing(moved).findings) == [finding.id]
    [found] = models.check("new").assets[0].findings
    assert (found.id, found.since, found.cause) == (finding.id, finding.since, "model")


def test_a_copy_keeps_the_finding_when_it_is_edited(finding, models, skill, home):
    copy = write_skill(home / ".codex/skills", cases=CASES)
    models.check("new")
    assert ids(models.standing(edit(copy, "Say ok..")).findings) == [finding.id]


def test_a_namesake_shares_nothing_even_once_the_other_is_gone(finding, models, skill, home):
    twin = write_skill(home / ".codex/skills", body="Bow.", description="For bowing.", cases=CASES)
    assert models.standing(twin).stale == "never"
    shutil.rmtree(skill)
    [asset] = models.check("new").assets
    assert (asset.recorded, asset.findings) == (True, ())


def test_a_finding_outlasts_prune_and_travels_with_an_export(
    finding, models, skill, home, monkeypatch
):
    before = models.standing(skill)
    models.gauge.prune_store(older_than_days=0)
    assert models.standing(skill) == before
    assert models.audit("old", "new").calls == 0
    models.gauge.export_store(home / "all.gz")

    monkeypatch.setenv("SKILLGAUGE_HOME", str(home / "another"))
    models.gauge.import_store(home / "all.gz")
    [found] = models.standing(skill).findings
    assert (found.id, found.since, len(found.trials)) == (
        finding.id,
        finding.since,
        len(finding.trials),
    )
    once = dump()
    models.gauge.import_store(home / "all.gz")
    assert dump() == once
