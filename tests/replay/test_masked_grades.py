"""Masking a trial's secrets never changes its grade."""

import gzip
import json
import random
import re

import pytest

from skillgauge import Gauge
from skillgauge.kernel import File, ModelInfo, ToolCall, Trace
from skillgauge.settings import default_home
from support.judges import judging
from support.pasted import FORMS, PASSWORD
from support.scripted import Scripted
from support.skills import write_skill


def stored():
    return b"".join(path.read_bytes() for path in default_home().glob("skillgauge.db*"))


def random_check(chance, answer):
    """A check of some part of this answer, and whether the answer passes it."""
    start = chance.randrange(len(answer) - 4)
    part = answer[start : start + chance.randint(3, 7)].strip() or "x"
    part = chance.choice([part, part, part[::-1], "qzv", "zebra crossing, by night"])
    kind = chance.choice(["contains", "not_contains", "matches_regex", "not_matches_regex"])
    is_found = part.casefold() in answer.casefold()
    target = re.escape(part) if "regex" in kind else part
    return {"type": kind, "target": target}, is_found != kind.startswith("not")


def suite(chance, answers):
    checks = [random_check(chance, answer) for answer in answers]
    cases = [
        {"id": f"c{n}", "prompt": str(n), "assertions": [check]}
        for n, (check, _) in enumerate(checks)
    ]
    return cases, [passes for _, passes in checks]


def grades(report):
    cases = sorted(report.assets[0].cases, key=lambda case: int(case.id[1:]))
    return [{(1, 0): True, (0, 1): False}.get((c.passed > 0, c.failed > 0)) for c in cases]


@pytest.mark.parametrize("seed", range(2))
def test_a_grade_is_that_of_the_real_text_at_first_later_and_elsewhere(seed, tmp_path, monkeypatch):
    chance = random.Random(seed)
    forms = chance.sample(FORMS, 25)
    answers = [text for text, _ in forms]
    scripted = Scripted(lambda model, request: answers[int(request.prompt)])
    cases, expected = suite(chance, answers)
    skill = write_skill(tmp_path, cases=cases)

    assert grades(scripted.run(skill)) == expected
    paid = len(scripted.calls)
    assert grades(scripted.run(skill)) == expected
    Gauge().export_store("all.gz")
    with gzip.open("all.gz") as export:
        kept = stored() + export.read()
    assert not any(secret.encode() in kept for _, secret in forms)

    monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "elsewhere"))
    Gauge().import_store("all.gz")
    elsewhere = Scripted(scripted.script)
    assert grades(elsewhere.run(skill)) == expected
    assert (len(scripted.calls), elsewhere.calls) == (paid, [])

    # New checks meet the masked text. It settles some, and the others get a new trial.
    cases, expected = suite(chance, answers)
    assert grades(elsewhere.run(write_skill(tmp_path, cases=cases))) == expected
    assert 0 < len(elsewhere.calls) < paid


def test_a_password_that_the_case_supplies_is_stored_as_it_is(tmp_path):
    check = {"type": "contains", "target": "mysql"}
    case = {"id": "c0", "prompt": f"Connect with {PASSWORD}", "assertions": [check]}
    scripted = Scripted(lambda model, request: f"mysql -p{PASSWORD}")
    scripted.run(write_skill(tmp_path, cases=[case]))
    scripted.calls.clear()

    check |= {"type": "not_contains", "target": PASSWORD}

    assert grades(scripted.run(write_skill(tmp_path, cases=[case]))) == [False]
    assert scripted.calls == []


def test_a_check_on_a_key_of_this_machine_sees_the_key(tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", PASSWORD)
    check = {"type": "not_contains", "target": PASSWORD[:6]}
    skill = write_skill(tmp_path, cases=[{"id": "c0", "prompt": "Go", "assertions": [check]}])
    scripted = Scripted(lambda model, request: f"It is {PASSWORD}")

    assert [grades(scripted.run(skill)) for _ in range(2)] == [[False], [False]]
    assert PASSWORD.encode() not in stored()


def test_json_tool_calls_files_and_commands_are_checked_as_the_model_left_them(tmp_path):
    files = (File(".env", f"DB_PASSWORD={PASSWORD}\n".encode()),)
    trace = Trace(
        output=json.dumps({"password": PASSWORD}),
        model="new",
        tool_calls=(ToolCall("Bash", {"command": f"mysql -p{PASSWORD}"}),),
        files=files,
        workspace=files,
    )
    checks = [
        {"type": "output_format", "target": "json"},
        {"type": "json_schema", "target": {"properties": {"password": {"pattern": "^Tr0"}}}},
        {"type": "contains", "target": "=Tr0", "file": ".env"},
        {"type": "calls_tool", "target": "Bash", "input_match": "-pTr0"},
        {"type": "command", "target": "grep Tr0 .env | cut -d= -f2 | grep ub4"},
    ]
    case = {"id": "c0", "prompt": "Set it up", "assertions": checks}
    scripted = Scripted(lambda model, request: trace, info=ModelInfo(supports=("sandbox",)))

    def run():
        scripted.calls.clear()
        report = scripted.run(write_skill(tmp_path, cases=[case]), sandbox=True)
        return grades(report), bool(scripted.calls)

    assert [run(), run()] == [([True], True), ([True], False)]
    checks.append({"type": "command", "target": "grep -q dor9 .env"})
    assert run() == ([True], True)
    assert PASSWORD.encode() not in stored()


def test_a_judge_sees_a_password_but_not_the_real_one_and_is_asked_once(tmp_path):
    def script(model, request):
        return judging(request.prompt, "mysql") if model == "judge" else f"mysql -p{PASSWORD}"

    skill = write_skill(tmp_path, cases=[{"id": "c0", "prompt": "Go", "rubric": ["It connects."]}])
    scripted = Scripted(script)
    scripted.run(skill, judges="scripted:judge", yes=True)
    asked = " ".join(request.prompt for request in scripted.calls_to("judge"))
    scripted.calls.clear()

    assert grades(scripted.run(skill, judges="scripted:judge", yes=True)) == [True]
    assert scripted.calls == []
    assert PASSWORD not in asked
    assert re.search(r"mysql -p[A-Z][a-z]\d[a-z]{2}\d[a-z]{3}\d[a-z]", asked)
