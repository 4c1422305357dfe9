from pathlib import Path

import pytest

from skillgauge import Gauge
from skillgauge.kernel import InputError
from support.cli import skillgauge
from support.records import ACCEPT, episode, failed, grade, write_records


def load(*grades, skill="haiku"):
    names = {each["episode"] for each in grades}
    used = [episode(n, uses=[skill], prompt=f"Write a haiku about river {n}") for n in names]
    Gauge().import_history(write_records(*used, *grades))


def test_a_grade_gives_seven_scores_with_its_details():
    details = {
        "factual_offending_claim": "Rivers run uphill.",
        "factual_disposition": "unsupported",
    }
    load(grade(1, failed("factual_support", "tone", **details)))
    (case,) = Gauge().export_grades().cases
    assert [score.value for score in case.scores] == [1, 0, 1, 1, 0, 1, 1]
    assert (case.scores[1].dimension, case.scores[1].details) == ("factual_support", details)


def test_a_skills_grades_become_a_suite_and_an_edit_alone_explains_a_failure():
    misfire = failed("usefulness", failure_note="No poem.", relevance_judgment="false_positive")
    load(grade(1, failed("wording", edited_text="Still water")), grade(2, misfire), grade(3))
    assert skillgauge("grades", "export", "out").code == 0
    listed = skillgauge("cases", "list", "out/haiku", "--format", "json").json["cases"]
    assert [(case["id"][-1], case["should_trigger"]) for case in listed] == [
        ("3", True),
        ("2", False),
        ("1", True),
    ]
    assert "reference: Still water" in Path("out/haiku/graded.cases.yaml").read_text()


def test_a_withdrawn_or_old_grade_is_left_out_and_a_broken_one_is_rejected():
    withdrawn = grade(1, revision=2, needs_regrade=True)
    load(grade(1), withdrawn, grade(2, schema_version=2), grade(3, ACCEPT | {"dimensions": []}))
    report = Gauge().export_grades()
    assert (report.cases, report.not_finalised, report.outcome) == ((), 2, "finding")
    assert [each.episode for each in report.rejected] == ["3"]


def test_since_is_inclusive_and_about_the_grade():
    load(grade(1, graded_at="2026-03-04T23:59:59Z"), grade(2, graded_at="2026-03-05T00:00:00Z"))
    assert [
        case.episode for case in Gauge().export_grades(since="2026-03-05T01:00+01:00").cases
    ] == ["2"]
    assert Gauge().export_grades(scan_id="another").outcome == "unmeasured"


def test_an_export_stays_in_its_folder_and_replaces_nothing():
    load(grade(1), skill="../haiku")
    assert Gauge().export_grades("out").files == (str(Path("out/___haiku/graded.cases.yaml")),)
    with pytest.raises(InputError, match="replaces nothing"):
        Gauge().export_grades("out")
