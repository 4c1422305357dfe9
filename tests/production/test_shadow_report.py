import json
from pathlib import Path

import pytest

from skillgauge import Gauge, InputError, ReplayOptions
from skillgauge.kernel import Trace
from skillgauge.production.shadow import acceptance
from support.cli import skillgauge
from support.mined import haiku_skill
from support.records import episode, grade
from support.scripted import Scripted
from support.shadowed import SINCE, answers, judged, load, shadow
from support.transcripts import Session

RELEVANT = {"relevant": True, "score": 0.8}
LATER = "2026-03-05T00:00:00Z"


def verdicts(**scope):
    return Gauge().shadow_report(**scope or {"since": SINCE}).verdicts


def test_verdicts_are_counted_against_the_model_and_against_people():
    load(
        *(episode(name, extra=RELEVANT) for name in "abcd"),
        episode("e", extra={"relevant": False}),
        episode("f"),
        *(shadow(name, eligible=True) for name in "aef"),
        shadow("b", eligible=False, uncertain=True),
        shadow("c", eligible=False),
        shadow("d", error="timed out"),
        *(grade(name) for name in "abdf"),
        judged("c", "false_positive"),
        judged("e", "false_negative"),
    )
    done = skillgauge("shadow", "report", "--since", SINCE, "--json")
    [summary] = done.json["summaries"]
    assert (done.code, summary["total"], summary["errors"], summary["uncertain"]) == (0, 6, 1, 1)
    keys = ("agree", "false_positives", "false_negatives", "unavailable", "rate")
    assert [summary["model"][key] for key in keys] == [1, 1, 2, 2, 0.25]
    assert [summary["human"][key] for key in keys] == [3, 0, 1, 2, 0.75]
    first = done.json["verdicts"][0]
    assert (first["model_relevant"], first["model_score"], first["human_relevant"]) == (1, 0.8, 1)
    assert "75% (3/4; " in skillgauge("shadow", "report", "--since", SINCE).stdout


def test_the_latest_verdict_goes_by_instant_then_arrival_and_an_error_hides_an_older_one():
    load(
        *map(episode, "abc"),
        shadow("a", eligible=True, decided_at="2026-03-02T10:00:00Z"),
        shadow("a", eligible=False, decided_at="2026-03-02T11:00:00+02:00"),
        shadow("b", eligible=True),
        shadow("b", eligible=False),
        shadow("c", eligible=True),
        shadow("c", error="timed out", decided_at=LATER),
    )
    assert {v.episode: v.eligible for v in verdicts()} == {"a": True, "b": False, "c": None}


@pytest.mark.parametrize(
    "revision",
    [
        grade("a", needs_regrade=True),
        grade("a", schema_version=2),
        grade("a", {"relevance_judgment": "correct", "needs_regrade": 1}),
        grade("a", {"relevance_judgment": "correct", "schema_version": 2}),
        grade("a", {"relevance_judgment": ["correct"]}),
        grade("a", {}),
    ],
)
def test_an_invalidating_revision_never_falls_back_to_an_older_label(revision):
    load(episode("a", extra=RELEVANT), shadow("a", eligible=True), grade("a"))
    assert verdicts()[0].human_relevant is True
    load(revision | {"revision": 2})
    [summary] = Gauge().shadow_report(since=SINCE).summaries
    assert (summary.human.rate, summary.human.unavailable) == (None, 1)
    load(judged("a", "false_positive", revision=3))
    assert verdicts()[0].human_relevant is False


def test_since_is_inclusive_in_any_offset_and_a_scan_selects_its_own():
    load(episode("a", conversation=42), episode("b"), *(shadow(n, eligible=True) for n in "ab"))
    report = Gauge().shadow_report(since="2026-03-02T06:00:05-03:00")
    assert (report.since, len(report.verdicts)) == ("2026-03-02T09:00:05Z", 2)
    assert verdicts(since="2026-03-02T09:00:05.001Z") == ()
    assert [verdict.episode for verdict in verdicts(scan_id=42)] == ["a"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "exactly one"),
        (("--since", SINCE, "--scan-id", "1"), "exactly one"),
        (("--since", "2026-03-01T00:00:00"), "no time zone"),
        (("--since", "last week"), "not an ISO 8601 time"),
    ],
)
def test_the_scope_must_be_one_and_exact(flags, message):
    done = skillgauge("shadow", "report", *flags, "--json")
    assert (done.code, message in done.json["error"]) == (2, True)


def test_subjects_and_versions_are_never_pooled():
    load(
        *map(episode, "ab"),
        shadow("a", eligible=True),
        shadow("a", eligible=True, subject="other"),
        shadow("b", eligible=True, version="v2"),
    )
    found = [(s.subject, s.version, s.total) for s in Gauge().shadow_report(since=SINCE).summaries]
    assert found == [("gate", "v1", 1), ("gate", "v2", 1), ("other", "v1", 1)]


def test_a_long_page_starts_with_what_people_contradict():
    names = [f"e{n:02}" for n in range(40)]
    load(*map(episode, names), *(shadow(name, eligible=True) for name in names))
    load(judged("e00", "false_positive"))
    page = skillgauge("shadow", "report", "--since", SINCE).stdout
    assert page.index("e00") < page.index("e39")
    assert ("e01" in page, "the other 10" in page) == (False, True)


def test_with_no_shadow_data_it_says_so_and_still_replays_the_fixture():
    done = skillgauge("shadow", "report", "--scan-id", "42")
    assert (done.code, "no shadow data" in done.stdout, "8/8" in done.stdout) == (0, True, True)
    assert Gauge().shadow_report(scan_id=42).fixture_replay.passed


def test_a_drifted_mapping_is_a_warning_and_a_lost_fixture_an_error(monkeypatch):
    examples = json.loads(acceptance.FIXTURE.read_text())
    examples[0]["expected"]["eligible"] = False
    monkeypatch.setattr(acceptance, "FIXTURE", Path("fixture.json"))
    assert skillgauge("shadow", "report", "--scan-id", "1").code == 3
    Path("fixture.json").write_text(json.dumps(examples))
    done = skillgauge("shadow", "report", "--scan-id", "1", "--json")
    assert (done.code, done.json["fixture_replay"]["passed"]) == (0, False)
    assert "a clear yes: eligible is True, not False" in done.json["warnings"][0]


def test_imported_answers_are_decided_and_the_badge_shows_all_of_it():
    load(episode("a"), shadow("a", extra=answers(relevance=0.45)))
    load(shadow("a", extra=answers(relevance=0.45)))
    shown = skillgauge("review", "--environment", "production", stdin="s\n").stderr
    badge = "not eligible; p = 0.45; uncertain; relevance is under 0.5; bands: high 1.0, medium 0.0"
    assert badge in " ".join(shown.split())


def test_a_products_own_decision_is_kept():
    load(episode("a"), shadow("a", eligible=True, extra=answers(relevance=0.1)))
    assert (verdicts()[0].eligible, verdicts()[0].probability) == (True, None)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (answers(relevance=1.5), "answer to 'relevance' is not valid"),
        (answers(topic=0.5), "no probability named 'relevance'"),
        (answers(**{"a/b": 0.5}), "no slash"),
        ({"answers": [1]}, "must be an object"),
    ],
)
def test_bad_answers_are_refused_at_import_with_their_line(extra, message):
    with pytest.raises(InputError, match=f"records.jsonl:2: .*{message}"):
        load(episode("a"), shadow("a", extra=extra))


def test_a_skills_verdicts_are_compared_with_the_hosts_choice_and_your_review(home, tmp_path):
    Session(offered=("haiku",), days_ago=1).exchange("A poem on rain", "haiku").save(home)
    Session(offered=("haiku",), days_ago=2).exchange("A poem on green tea", None).save(home)
    Session(offered=(), days_ago=3).exchange("A poem on old harbours", None).save(home)
    Scripted(
        lambda model, request: Trace(model=model, output="", assets_used=("haiku",))
    ).gauge.shadow_run(haiku_skill(tmp_path), model="scripted:new", options=ReplayOptions(yes=True))
    Gauge().review(
        only="shadows", decide=lambda card, left: "no" if "tea" in str(card.page) else "yes"
    )
    found = {(v.model_relevant, v.human_relevant) for v in verdicts(since="2000-01-01T00:00Z")}
    assert found == {(True, True), (False, False), (None, True)}
