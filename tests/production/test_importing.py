import json
import os
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillgauge import Gauge
from skillgauge.kernel import InputError
from skillgauge.store import Store
from support.records import episode, grade, write_records

SHADOW = {"type": "shadow", "episode": 1, "subject": "gate", "decided_at": "2026-03-02T10:00Z"}


def stored(episode_id):
    with closing(Store(Path(os.environ["SKILLGAUGE_HOME"]))) as store:
        return store.episodes.get(episode_id)


def test_importing_again_changes_nothing():
    file = write_records(episode(1), episode(2, previous=1), grade(1), SHADOW)
    first, second = Gauge().import_history(file), Gauge().import_history(file)
    assert (first.episodes.added, first.grades.added, first.shadow_verdicts.added) == (2, 1, 1)
    again = (second.episodes, second.grades, second.shadow_verdicts)
    assert [(each.added, each.unchanged) for each in again] == [(0, 2), (0, 1), (0, 1)]


def test_a_grade_may_come_before_its_episode_or_in_a_later_file():
    assert Gauge().import_history(write_records(grade(1), episode(1))).grades.added == 1
    assert Gauge().import_history(write_records(grade(1, revision=2))).grades.added == 1


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(st.text())
def test_text_is_kept_exactly(text):
    name = uuid.uuid4()
    text += " \r\n\u2028e\u0301 DB_PASSWORD=hunter2hunter2 "
    Gauge().import_history(write_records(episode(str(name), prompt=text, output=text)))
    assert (stored(str(name)).prompt, stored(str(name)).output) == (text, text)


def test_a_file_as_editors_save_it_gives_the_same_records():
    Gauge().import_history(write_records(episode(1, started_at="2026-03-02T09:00:00Z")))
    line = json.dumps(episode("1", started_at="2026-03-02 18:00+09:00", environment="Production"))
    Path("saved.jsonl").write_bytes(f"\ufeff{line}\r\n\r\n".encode())
    assert Gauge().import_history("saved.jsonl").episodes.unchanged == 1


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (episode(2, started_at="2026-03-02T09:00"), "has no time zone"),
        (episode(2, started_at="03/02/2026"), "not an ISO 8601 time"),
        (episode(2, enviroment="production"), "unknown field `enviroment`"),
        (episode(2, extra={"relevant": "false"}), r"\$.extra.relevant"),
        (episode(2, usage={"input_tokens": 5}), "output_tokens"),
        (episode(2, extra={"a": json.loads("[" * 40 + "]" * 40)}), "nested deeper"),
        (episode(2, prompt="x" * 2**22), "limit of 4 MiB"),
        (episode(1, prompt="rewritten"), "another episode has the id '1'"),
        (episode(2, prompt="cut \ud83d"), "half of a"),
        (episode(2, started_at="9999-12-31T23:59:59.999999Z"), "years 1 to 9999"),
        (grade(7), "there is no episode '7'"),
        (SHADOW | {"eligible": False, "error": "timeout"}, "an error is no verdict"),
        ({"id": 2}, "`type`"),
    ],
)
def test_one_bad_line_is_named_and_nothing_is_imported(bad, message):
    with pytest.raises(InputError, match=f"records.jsonl:2: .*{message}"):
        Gauge().import_history(write_records(episode(1), bad))
    assert stored("1") is None


def test_every_bad_line_is_reported_at_once():
    Path("torn.jsonl").write_bytes(b'{"type": "epi\n{"type": "caf\xe9"}\n')
    with pytest.raises(InputError, match=r"(?s)torn.jsonl:1: .*torn.jsonl:2: this is not UTF-8"):
        Gauge().import_history("torn.jsonl")


def test_a_grade_changes_only_by_a_new_revision():
    Gauge().import_history(write_records(episode(1), grade(1)))
    with pytest.raises(InputError, match="add it as revision 2"):
        Gauge().import_history(write_records(grade(1, needs_regrade=True)))


def test_a_forgotten_episode_does_not_come_back():
    file = write_records(episode(1), grade(1), SHADOW)
    Gauge().import_history(file)
    Gauge().forget("1")
    report = Gauge().import_history(file)
    assert (report.episodes.forgotten, report.grades.forgotten, stored("1")) == (1, 1, None)
