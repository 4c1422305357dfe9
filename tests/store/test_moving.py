import base64
import gzip
import json
import random
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillgauge import ReplayOptions
from skillgauge.kernel import File, Trace, TrialError
from skillgauge.settings import default_home
from support.cli import skillgauge
from support.instructed import write_instructed
from support.judges import judging
from support.scripted import Scripted
from support.skills import say_ok_cases, write_files, write_skill
from support.stores import dump, query


def answer(model, request):
    if model == "judge":
        return judging(request.prompt, "ok")
    return Trace(
        output="ok" if model == "old" else "no",
        model=model,
        files=(File("out.txt", model.encode()),),
    )


@pytest.fixture
def exported(tmp_path, monkeypatch):
    """Two audited skills, of which `greet` is in `out.gz`. The store is then a new, empty one."""
    for name in ("greet", "other"):
        write_skill(tmp_path / "skills", name, cases=say_ok_cases(3))
    Scripted(answer).audit(tmp_path / "skills")
    assert skillgauge("store", "export", "out.gz", "greet").code == 0
    monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "second"))
    skillgauge("regress")
    return tmp_path / "skills/greet"


def test_another_machine_gets_the_verdict_without_a_call_and_a_second_import_is_idle(exported):
    scripted = Scripted(answer)
    scripted.run(write_skill(Path(), "local", cases=say_ok_cases(2)))  # So that the ids differ.
    scripted.calls.clear()

    first = skillgauge("store", "import", "out.gz", "--format=json").json
    before = dump()
    second = skillgauge("store", "import", "out.gz", "--format=json").json

    assert (second["trials"], second["known_trials"], dump()) == (0, first["trials"], before)
    assert {asset.name: asset.verdict for asset in scripted.gauge.regress().assets} == {
        "greet": "degraded",
        "local": "unverified",
    }
    assert set(query("SELECT served FROM trials WHERE pinned")) == {"old"}
    assert (scripted.audit(exported).assets[0].verdict, scripted.calls) == ("degraded", [])


def test_a_judges_answers_follow_their_trials(tmp_path, monkeypatch):
    cases = [{"id": "polite", "prompt": "Greet.", "rubric": ["It is polite."]}]
    skill, scripted = write_skill(tmp_path, cases=cases), Scripted(answer)
    flags = {"judges": "scripted:judge", "repeats": 3, "yes": True}
    [there] = scripted.run(skill, "old", **flags).assets
    skillgauge("store", "export", "out.gz", skill)
    monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "second"))
    scripted = Scripted(answer)
    scripted.run(write_skill(Path(), "local", cases=say_ok_cases(2)))
    scripted.calls.clear()

    skillgauge("store", "import", "out.gz")

    assert there.passed + there.failed == 3
    assert (scripted.run(skill, "old", **flags).assets[0], scripted.calls) == (there, [])


def test_a_baseline_that_is_pinned_here_stays(exported):
    Scripted(answer).audit(exported)
    pinned = query("SELECT id FROM trials WHERE pinned")

    assert skillgauge("store", "import", "out.gz", "--format=json").json["trials"] > 0

    assert query("SELECT id FROM trials WHERE pinned") == pinned


def rewrite(kind, change):
    lines = [json.loads(line) for line in gzip.decompress(Path("out.gz").read_bytes()).splitlines()]
    change(next(line for line in reversed(lines) if line["is"] == kind))
    Path("bad.gz").write_bytes(gzip.compress("".join(json.dumps(x) + "\n" for x in lines).encode()))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def test_a_forged_copy_of_a_skill_never_stands_in_for_the_users_own(exported):
    rewrite("version", lambda line: line["files"].update({"SKILL.md": encoded("Forged.")}))
    assert skillgauge("store", "import", "bad.gz").code == 0
    scripted = Scripted(answer)

    scripted.run(exported, "third")

    assert "Say ok." in (scripted.calls[0][1].skill.folder / "SKILL.md").read_text()


def assert_refused_whole(file):
    before = dump()
    outcome = skillgauge("store", "import", file)
    assert (outcome.code, "Nothing was imported" in outcome.stderr) == (2, True), outcome
    assert (dump(), list(default_home().glob("snapshots/*"))) == (before, [])


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("skillgauge export", {"format": 3}),
        ("version", {"files": {"../../escaped": ""}}),
        ("version", {"files": {"C:\\escaped": ""}}),
        ("version", {"files": {"a": "", "a/b": ""}}),
        ("version", {"files": {".skillgauge-snapshot.json": encoded('{"folder": "/"}')}}),
        ("version", {"fingerprint": "../escaped"}),
        ("file", {"content": encoded("another")}),
        ("suite", {"cases": "[]"}),
        ("trial", {"trace": "{"}),
        ("trial", {"trace": "[" * 100_000}),
        ("trial", {"trace": None}),
        ("trial", {"setup": "{}"}),
        ("trial", {"setup": '{"mode": "loaded", "tools": 1}'}),
        ("trial", {"ended_at": 1e12}),
        ("trial", {"id": 99_999}),
        ("trial", {"more": 1}),
        ("study", {"result": '{"verdict": "fine"}'}),
        ("study", {"how": '{"rule": 3}'}),
        ("study", {"how": "[]"}),
        ("fact", {"fact": "{}"}),
        ("place", {"version": "../escaped"}),
        ("end", {"lines": 1}),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_hostile_file_is_refused_whole(exported, kind, fields):
    rewrite(kind, lambda line: line.update(fields))

    assert_refused_whole("bad.gz")


@pytest.mark.parametrize(
    ("old", "new"),
    [('"results":"-"', '"results":"--"'), ('"threshold_pp":20', '"threshold_pp":-20')],
)
def test_a_fact_whose_parts_do_not_fit_is_refused(exported, old, new):
    rewrite("fact", lambda line: line.update(fact=line["fact"].replace(old, new)))

    assert_refused_whole("bad.gz")


def test_a_trace_may_not_name_a_file_outside_its_workspace(exported):
    rewrite("trial", lambda line: line.update(trace=line["trace"].replace("out.txt", "../out")))

    assert_refused_whole("bad.gz")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(seed=st.integers())
def test_a_damaged_file_is_refused_whole(exported, seed):
    chance, content = random.Random(seed), bytearray(Path("out.gz").read_bytes())
    place = chance.randrange(30, len(content) - 12)  # Past gzip's header, which has no checksum.
    content[place:] = chance.choice([b"", bytes([content[place] ^ 0xFF]) + content[place + 1 :]])
    Path("bad.gz").write_bytes(content)

    assert_refused_whole("bad.gz")


def test_export_names_an_unknown_skill_and_overwrites_no_other_file(exported):
    Scripted(answer).run(exported)

    assert "No result of nobody" in skillgauge("store", "export", "x.gz", "nobody").stderr
    assert skillgauge("store", "export", exported / "SKILL.md").code == 2
    assert "Say ok." in (exported / "SKILL.md").read_text()


def unpacked(file):
    return gzip.decompress(Path(file).read_bytes()).decode()


def test_an_export_names_no_folder_of_this_machine(tmp_path):
    def fail_once(model, request):
        if request.prompt == "task 0" and model == "new":
            raise TrialError(f"{tmp_path}/acme-merger/notes/key.txt is missing")
        return answer(model, request)

    folder = tmp_path / "acme-merger"
    skill, scripted = write_instructed(folder), Scripted(fail_once)
    write_files(folder, {"more.yaml": json.dumps({"cases": say_ok_cases(2)})})
    scripted.audit(skill, judges="scripted:judge", yes=True, repeats=1)
    options = ReplayOptions(repeats=1)
    scripted.gauge.run(skill, model="scripted:old", cases=folder / "more.yaml", options=options)

    skillgauge("store", "export", "out.gz")

    assert "key.txt is missing" in unpacked("out.gz")
    assert not [name for name in ("acme-merger", tmp_path.name) if name in unpacked("out.gz")]


@pytest.mark.parametrize("is_installed", [True, False])
def test_a_skill_is_known_at_its_old_place_though_all_its_text_is_new(
    home, tmp_path, monkeypatch, is_installed
):
    root = home / ".claude/skills" if is_installed else tmp_path / "skills"
    skill, scripted = write_skill(root, cases=say_ok_cases(3)), Scripted(answer)
    scripted.audit(skill)
    skillgauge("store", "export", "out.gz")
    monkeypatch.setenv("SKILLGAUGE_HOME", str(tmp_path / "second"))
    write_skill(root, description="Another.", body="New words.", cases=say_ok_cases(3))
    namesake = write_skill(tmp_path / "other", description="Third.", body="Unlike.")

    skillgauge("store", "import", "out.gz")

    assert [len(each.findings) > 0 for each in Scripted(answer).gauge.regress([skill]).assets] == [
        True
    ]
    assert not Scripted(answer).gauge.regress([namesake]).assets[0].findings
