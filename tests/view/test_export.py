"""`view --export`: what a published site holds, and what it does to its folder."""

import json
import re
import tempfile
from pathlib import Path, PurePath
from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from attrs import evolve

from skillgauge import Gauge, InputError
from skillgauge.files.local_paths import LocalPaths
from skillgauge.kernel import Case, File, Message, ToolCall, Trace, TrialError
from support.cli import skillgauge
from support.hostile import HOSTILE
from support.judges import judge_by
from support.mined import adopted
from support.scripted import Scripted
from support.skills import contains, say_ok_cases, write_files, write_skill

CANARY = "canary"


def files_of(folder):
    every = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in every}


def dangling(folder):
    pages = Path(folder).rglob("*.html")
    links = ((p, to) for p in pages for to in re.findall('(?:href|src)="([^"#]+)', p.read_text()))
    return [(page, to) for page, to in links if to[0] == "/" or not (page.parent / to).is_file()]


def test_no_byte_comes_from_the_user_s_history_or_names_a_local_path(home, tmp_path):
    def answer(model, request):
        is_worse = model == "new" and ("task 0" in request.prompt or CANARY in request.prompt)
        if model == "judge":
            return judge_by(request.prompt, lambda text, work: "sorry" not in work.answer)
        work = Path(tempfile.gettempdir(), f"skillgauge-trial-{CANARY}{model}", "src/main.py")
        paths = [work, home / f"{CANARY}-{model}" / "notes.md", request.skill.folder, skill]
        paths += [home, f"file://{quote(str(skill))}/SKILL.md", json.dumps(f"a\n{home}")]
        said = f"{'sorry' if is_worse else 'ok'} {request.prompt} " + " ".join(map(str, paths))
        if (request.prompt, model) == ("task 2", "new") and next(errors, False):
            raise TrialError(said)
        call = ToolCall("Read", {"file_path": str(work)})
        steps = (Message("assistant", said, (call,)), Message("tool", said, failed=True))
        return Trace(output=said, model=model, messages=steps, files=(File("a.md", said.encode()),))

    errors = iter([True])
    from_history = {"episodes": ["e-1"], "assertions": [contains("ok")]}
    saved = {"id": f"{CANARY}-saved", "prompt": f"{CANARY} saved"} | from_history
    mocks = {"commands": {f"{CANARY}-tool": [{"args": "*", "stdout": f"{CANARY} mock"}]}}
    mocked = {"id": f"{CANARY}-mocked", "prompt": f"{CANARY} mocked", "mocks": mocks} | from_history
    cases = [each | {"rubric": ["Is polite."]} for each in say_ok_cases(3)]
    skill = write_skill(
        tmp_path / f"{CANARY}'s skills",
        "haiku",
        description="Write a haiku poem on any theme.",
        body=f"Say ok. Read {home}/{CANARY}/style.md.",
        cases=[*cases, saved, mocked],
        files={".env": f"KEY={CANARY}"},
    )
    write_skill(home / ".claude/skills", f"{CANARY}-unchecked")
    adopted(home, f"Write a haiku about {CANARY} rain", f"ok {CANARY} pond")
    (world := Scripted(answer)).gauge.mine_cases(skill)
    with world.gauge.stored() as stored:
        [mined] = (own := stored.context.store.cases).of_asset("haiku")
        own.merge("haiku", [evolve(mined, draft=False, rubric=(f"Names the {CANARY}.",))])
    [audited] = world.audit(skill, judges="scripted:judge", yes=True).assets
    skillgauge("review", "--only=grades", stdin=f"y {CANARY} note\n" * 99)
    broken = {each.case for each in audited.findings}
    assert {f"{CANARY}-saved", "case-0"} <= broken, audited.reason
    assert mined.prompt in {request.prompt for request in world.calls_to("new")}

    done = skillgauge("view", "--export", "site", "--format=json")

    assert [(each["name"], each["verdict"]) for each in done.json["assets"]] == [
        ("haiku", "degraded")
    ]
    site = files_of("site")
    everything = b"\n".join([*map(str.encode, site), *site.values()]).decode()
    words = re.sub("<.*?>", "", everything)
    for secret in (CANARY, mined.id, home.parent.name, tmp_path.name, "pytest-", "/tmp/", "token="):
        assert secret not in everything + words
    for kept in ("sorry task 0", "…/src/main.py", "…/haiku/SKILL.md", "Say ok. Read …/style.md."):
        assert kept in words
    assert "A person passed it" in words
    assert ("<form" in everything, dangling("site")) == (False, [])


def test_a_verdict_that_rests_on_history_is_published_without_its_evidence(tmp_path):
    def answer(model, request):
        return "no" if model == "new" and "mine" in request.prompt else "ok"

    skill, world = write_skill(tmp_path, cases=say_ok_cases(6)), Scripted(answer)
    with world.gauge.stored() as stored:
        checks = stored.context.suites.of(skill, "greet").cases[0].assertions
        mined = Case(id="m", prompt="mine", assertions=checks, extra={"episodes": ["e-1"]})
        stored.context.store.cases.merge("greet", [mined])
    world.audit(skill, yes=True)

    report = Gauge().export_view("site")

    assert report.assets[0].verdict == "degraded"
    assert "greet: degraded" in Path("site/badges/greet.svg").read_text()
    for page in ("index.html", "skills/index.html", "models/index.html", "skill/greet/index.html"):
        text = Path("site", page).read_text()
        assert set(re.findall('class="badge [a-z]*">([a-z]+)<', text)) == {"degraded"}
        assert "from unpublished results" in text
    assert not any(re.search(rb"\bmine\b", text) for text in files_of("site").values())
    table = Path("site/models/index.html").read_text()
    assert {int(trials) % 6 for trials in re.findall(r"\b\d+/(\d+)\b", table)} == {0}
    assert "degraded, but cannot show why" in report.warnings[0]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("See /home/ann/clients/acme/plan.md.", "See …/plan.md."),
        ("cd /home/ann && ls /Users/bob", "cd … && ls …"),
        ("cd /srv/My Work/acme; cat /srv/My\\ Work/acme/a.txt", "cd …; cat …/a.txt"),
        ("/srv/My Work/skills/x/SKILL.md:3", "…/greet/SKILL.md:3"),
        (r"C:\Users\bob\acme\a.py C:\\Users\\bob", "…/a.py …"),
        (r"\/home\/ann\/a.py %2Fhome%2Fann%2Fb.py", "…/a.py …/b.py"),
        ("PATH=/usr/bin:/opt/acme/bin -I/opt/acme/x", "PATH=/usr/bin:…/bin -I…/x"),
        ("~/.claude/projects/-home-ann-acme/a", "~/.claude/projects/…/a"),
        ("<mark>a /home/</mark>ann/<mark>x/b.py</mark> c", "<mark>a …/b.py</mark><mark></mark> c"),
        *(
            (each, each)
            for each in (
                "a run of " + "\\" * 5000,
                "https://example.com/home/page and/or/var/x 3/5 /review /dev/null",
                '<a href="../../skill/tmp/trial/1/index.html">src/tmp/a.py</a></var>',
            )
        ),
    ],
    ids=lambda text: text[:20],
)
def test_a_local_path_is_shortened_however_it_is_spelt(text, shown):
    private = map(PurePath, ("/home/ann", "/srv/My Work/acme"))
    paths = LocalPaths(private, {PurePath("/srv/My Work/skills/x"): "greet"})

    assert paths.removed_from(text) == shown


@pytest.fixture
def two(tmp_path):
    skills = [write_skill(tmp_path / "skills", name, cases=say_ok_cases(1)) for name in "ab"]
    Scripted(lambda model, request: "ok").run(skills, repeats=1)
    return skills


def test_a_second_export_leaves_no_stale_page_and_every_other_file(two, tmp_path):
    mine = {"CNAME": b"example.com", "skill/b/mine.txt": b"mine"}
    site = write_files(tmp_path / "site", {name: text.decode() for name, text in mine.items()})
    write_files(tmp_path, {"outside.txt": ""})
    Gauge().export_view(site)
    (site / "badges/b.svg").write_text("edited")
    listed = json.loads((site / ".skillgauge-export.json").read_text())
    empty = ["e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"]
    listed |= {"../outside.txt": empty, str(tmp_path / "outside.txt"): empty}
    (site / ".skillgauge-export.json").write_text(json.dumps(listed))

    report = Gauge().export_view(site, two[0])

    Gauge().export_view(tmp_path / "fresh", "a")
    assert files_of(site) == files_of(tmp_path / "fresh") | mine | {"badges/b.svg": b"edited"}
    assert [each.name for each in (site / "skill/b").iterdir()] == ["mine.txt"]
    assert "b.svg is out of date" in report.warnings[0]
    assert (tmp_path / "outside.txt").exists()


def test_a_folder_with_something_in_the_way_is_left_as_it_is(two, tmp_path):
    write_files(tmp_path, {"own/index.html": "mine", "file": "", "blocked/badges": "", "far/a": ""})
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/skill").symlink_to(tmp_path / "far")
    before = files_of(tmp_path)

    for name in ("own", "file", "file/below", "blocked", "linked"):
        with pytest.raises(InputError, match="another"):
            Gauge().export_view(tmp_path / name)

    assert files_of(tmp_path) == before
    assert "No skill is known at c" in skillgauge("view", "--export=site", "c").stderr
    assert "--export" in skillgauge("view", "a").stderr


def test_an_empty_store_writes_nothing():
    done = skillgauge("view", "--export=site")

    assert (done.code, "skillgauge check" in done.stderr) == (2, True)
    assert not Path("site").exists()


def test_a_skill_s_name_is_text_in_its_badge_and_no_part_of_a_path(tmp_path):
    names = ["../<svg onload=x>&\"'", "index.html", HOSTILE.encode(errors="replace").decode()[-30:]]
    for number, name in enumerate(names):
        skill = write_skill(tmp_path, f"s{number}", cases=say_ok_cases(1))
        text = (skill / "SKILL.md").read_text().replace(f"s{number}", json.dumps(name))
        (skill / "SKILL.md").write_text(text)
        Scripted(lambda model, request: "ok").run(skill, repeats=1)

    report = Gauge().export_view("site")

    assert [each for each in files_of("site") if not re.fullmatch(r"[a-z0-9./-]+", each)] == []
    badges = [ElementTree.parse(Path("site", each.badge)).getroot() for each in report.assets]
    assert f"{names[0]}: unverified on new" in {each[0].text for each in badges}
    assert (len(badges), {len(list(each.iter())) for each in badges}) == (3, {7})
    assert dangling("site") == []
