"""A trial gets the skill as it is now, with its links and siblings, and without what is private."""

import json
import random

import pytest

from skillgauge import Gauge, InputError, ReplayOptions
from skillgauge.settings import default_home
from support.cli import skillgauge
from support.repositories import commit, git
from support.scripted import Scripted
from support.skills import say_ok_cases, write_files, write_skill

CASES = say_ok_cases(1)
KEY = "-----BEGIN " + "PRIVATE KEY-----\n" + "A" * 64 + "\n"


def run(folder, answer="ok"):
    """The report, and the requests that it made."""
    scripted = Scripted(lambda *_: answer)
    return scripted.run(folder, repeats=1), [request for _, request in scripted.calls]


def staged(folder):
    _, [request] = run(folder)
    top = request.skill.root or request.skill.folder
    return {path.relative_to(top).as_posix() for path in top.rglob("*") if path.is_file()}


def counted(folder):
    return set(Gauge().fingerprint(folder).assets[0].files)


@pytest.mark.parametrize(
    "name",
    [".env", ".env.local", "a/prod.env", ".envrc", "id_ed25519", ".aws/config", "credentials.json"],
)
def test_a_file_of_keys_is_private_even_if_git_tracks_it(tmp_path, name):
    folder = write_skill(tmp_path, body=f"[See]({name})", cases=CASES, files={name: "CANARY"})
    (folder / "alias.txt").symlink_to(name)
    commit(tmp_path)

    assert staged(folder) == {"SKILL.md"}
    assert not [p for p in default_home().rglob("*") if p.is_file() and b"CANARY" in p.read_bytes()]


def test_a_definition_that_links_to_a_key_is_refused(tmp_path):
    write_files(tmp_path, {".ssh/work": "CANARY", "greet/a.md": ""})
    (tmp_path / "greet/SKILL.md").symlink_to("../.ssh/work")

    with pytest.raises(InputError, match="a link to a private file"):
        run(tmp_path / "greet")


def test_a_key_is_known_by_its_content_and_a_template_is_not_private(tmp_path):
    keys = {"deploy": KEY, "a.pem": KEY, "sa.json": json.dumps({"private_key": KEY})}
    public = {"ca.pem": "A certificate", ".env.example": "A=", "id_rsa.pub": "", "secrets.py": ""}

    assert counted(write_skill(tmp_path, files=keys | public)) == {"SKILL.md", *public}


@pytest.mark.parametrize("whole", [".claude/", ".claude/*", "**/skills/**", "*", "greet", "*.md"])
def test_a_rule_that_ignores_the_whole_skill_does_not_count(tmp_path, home, whole):
    files = dict.fromkeys(["a.md", "a.log", "b.tmp", "c.bak", "sub/mine.txt", "sub/a.txt"], "x")
    folder = write_skill(tmp_path / ".claude/skills", files=files | {"sub/.gitignore": "/mine.txt"})
    git(tmp_path, "init")
    write_files(tmp_path, {".gitignore": f"*.log\n{whole}\n", ".git/info/exclude": "*.tmp"})
    write_files(home, {".config/git/ignore": "*.bak"})

    assert counted(folder) == {"SKILL.md", "a.md", "sub/a.txt", "sub/.gitignore"}


@pytest.mark.parametrize("seed", range(25))
def test_it_ignores_what_git_ignores(tmp_path, seed):
    choose = random.Random(seed)
    names = [f"{a}{b}{c}" for a in ("", "a/", "b/") for b in ("", "a/", "c/") for c in ("x.p", "y")]
    patterns = ["a", "a/", "/a", "*.p", "a/*", "a/**", "**/c", "*/", "c/y", "a/**/y", "[xy]*", "y "]

    def rules():
        return "\n".join(choose.choice(("", "", "!")) + p for p in choose.sample(patterns, 4))

    files = dict.fromkeys(names, "") | {".gitignore": rules(), "b/.gitignore": rules()}
    folder = write_skill(tmp_path, files=files)
    git(folder, "init")
    git(folder, "add", "--force", choose.choice(names))

    listed = git(folder, "ls-files", "--cached", "--others", "--exclude-standard")
    assert counted(folder) == set(listed.split("\n"))


def test_a_rescan_notices_a_new_rule_and_a_newly_tracked_file(home):
    skills = write_skill(home / ".claude/skills", files={"a.log": "x"}).parent
    git(skills, "init")

    def scanned():
        return Gauge().scan().assets[0].fingerprint

    before = scanned(), scanned()
    write_files(skills, {".gitignore": "*.log"})
    ignored = scanned(), scanned()
    git(skills, "add", "--force", "greet/a.log")

    assert before[1] == scanned() != ignored[0]


def test_a_skill_is_not_blamed_for_a_private_file_that_it_names(tmp_path):
    files = {".gitignore": "mine.json\nother.json", "mine.json": "1", "other.json": "2"}
    folder = write_skill(tmp_path, body="Read mine.json.", cases=say_ok_cases(6), files=files)
    scripted = Scripted(lambda *_: "no")

    report = scripted.audit(folder)

    assert "it names mine.json, which trials lack" in " ".join(report.warnings)
    assert report.assets[0].verdict not in ("failing", "degraded")


def test_an_ignored_build_product_is_staged_only_if_it_is_needed(tmp_path):
    built = dict.fromkeys(["dist/cli.js", "dist/chunks/1.js", "dist/log.txt", "dist/.env"], "1")
    files = built | {".gitignore": "dist/\nconfig.js", "config.js": "1"}
    needs = write_skill(tmp_path, "a", body="See dist/cli.js, config.js", cases=CASES, files=files)
    plain = write_skill(tmp_path, "b", cases=CASES, files=files)

    assert staged(needs) == {"SKILL.md", ".gitignore", "dist/cli.js", "dist/chunks/1.js"}
    assert staged(plain) == {"SKILL.md", ".gitignore"}


def test_a_plugin_keeps_its_built_server_and_loses_its_private_files(tmp_path):
    server = {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/dist/server.js"]}
    public = {
        ".claude-plugin/plugin.json": '{"name": "kit"}',
        ".mcp.json": json.dumps({"mcpServers": {"s": server}}),
        "dist/server.js": "1",
        "dist/part.js": "2",
        "shared/a.md": "3",
    }
    private = {".gitignore": "dist\nmine.md", "shared/mine.md": "4", "shared/prod.env": "5"}
    write_files(tmp_path / "kit", public | private)
    folder = write_skill(tmp_path / "kit/skills", body="See ../../shared/ too.", cases=CASES)

    assert staged(folder) == {*public, "skills/greet/SKILL.md"}


def test_a_fixture_is_private_unless_git_tracks_it(tmp_path):
    cases = [
        CASES[0] | {"id": "folder", "fixtures": ["app"]},
        CASES[0] | {"id": "file", "fixtures": ["app/.env"]},
        CASES[0] | {"id": "named", "fixtures": ["app"], "prompt": "Read a.log"},
    ]
    names = ["evals/app/main.py", "evals/app/.env", "evals/app/a.log", "evals/app/fake.env"]
    folder = write_skill(tmp_path, cases=cases, files=dict.fromkeys(names, "x"))
    write_files(folder, {".gitignore": "*.log"})
    git(folder, "init")
    git(folder, "add", "evals/app/fake.env")

    report, [request] = run(folder)

    assert [file.path for file in request.files] == ["app/fake.env", "app/main.py"]
    assert sum("is private" in warning for warning in report.warnings) == 2


def test_an_edited_image_gets_new_trials_and_an_edited_key_does_not(tmp_path):
    folder = write_skill(tmp_path, cases=CASES, files={"assets/a.svg": "old", ".env": "1"})
    run(folder)

    assert run(write_files(folder, {".env": "2"}))[1] == []
    _, [request] = run(write_files(folder, {"assets/a.svg": "new"}))
    assert (request.skill.folder / "assets/a.svg").read_text() == "new"


@pytest.fixture
def repository(tmp_path):
    public = {"skills/shared/a.md": "near", "guides/a.md": "tracked", ".gitignore": "mine.md"}
    commit(write_files(tmp_path / "repository", public | {"skills/other/evals/a.md": "answers"}))
    private = ["guides/new.md", "skills/shared/mine.md", "skills/shared/.env", "../outside.md"]
    return write_files(tmp_path / "repository", dict.fromkeys(private, "CANARY"))


@pytest.mark.parametrize("target", ["skills/shared", "guides"])
def test_a_linked_file_or_folder_is_staged_and_counts(repository, target):
    folder = write_skill(repository / "skills", body="Read style.md.", cases=CASES)
    (folder / "style.md").symlink_to(f"../../{target}/a.md")
    (folder / "all").symlink_to(f"../../{target}")

    assert staged(folder) == {"SKILL.md", "style.md", "all/a.md"}
    commit(repository)
    write_files(repository, {f"{target}/a.md": "edited"})
    scripted = Scripted(lambda *_: "ok")
    scripted.gauge.audit(
        folder, model="scripted:m", against="HEAD", options=ReplayOptions(yes=True)
    )
    seen = {(request.skill.folder / "style.md").read_text() for _, request in scripted.calls}
    assert seen == {"edited", "near" if "shared" in target else "tracked"}


@pytest.mark.parametrize("name", ["style.md", "README.md"])
@pytest.mark.parametrize(
    "target",
    ["guides/new.md", "skills/shared/mine.md", "../outside.md", "skills/other/evals/a.md"],
)
def test_any_other_link_skips_the_cases_with_the_reason(repository, name, target):
    folder = write_skill(repository / "skills", body=f"Read {name}.", cases=CASES)
    (folder / name).symlink_to(repository / target)

    report, requests = run(folder, "no")

    assert requests == []
    assert f"skipped: the skill uses {name}, a link" in " ".join(report.warnings)
    assert not [p for p in default_home().rglob("*") if p.is_file() and b"CANARY" in p.read_bytes()]


@pytest.mark.parametrize(
    ("body", "is_invoked"),
    [
        ("First invoke the `style` skill.", True),
        ("Use the style skill.", True),
        ("Then invoke style.", True),
        ("Run /style now.", True),
        ('Call Skill(skill="style").', True),
        ("**REQUIRED SUB-SKILL:** Use kit:style", True),
        ("Load the skills `style` and `absent`.", True),
        ("This skill has style, in src/style and style.css.", False),
    ],
)
def test_a_skill_that_is_invoked_by_name_comes_along(tmp_path, body, is_invoked):
    write_skill(tmp_path, "style")

    _, [request] = run(write_skill(tmp_path, body=body, cases=CASES))

    assert [sibling.name for sibling in request.skill.siblings] == ["style"] * is_invoked


def test_siblings_bring_their_own_siblings_and_count_but_keep_what_is_private(tmp_path):
    folder = write_skill(tmp_path, body="Invoke the `style` skill.", cases=CASES)
    files = {".env": "1", "a.md": "2"}
    write_skill(tmp_path, "style", body="Use /tone and /greet.", cases=CASES, files=files)
    write_skill(tmp_path, "tone").rename(tmp_path / "02-tone")

    assert staged(folder) == {"greet/SKILL.md", "style/SKILL.md", "style/a.md", "02-tone/SKILL.md"}
    assert run(folder)[1] == []
    write_files(tmp_path, {"02-tone/b.md": "new"})
    assert len(run(folder)[1]) == 1


def test_the_skills_that_a_suite_lists_are_there_or_its_case_is_skipped(tmp_path):
    def stimulus(name, other):
        grader = {"type": "output-contains", "config": {"substring": "ok"}}
        listed = {"skills": ["..", other]}
        return {"name": name, "prompt": name, "graders": [grader], "environment": listed}

    write_skill(tmp_path / "repository/other", "style")
    write_skill(tmp_path, "foreign")
    stimuli = [stimulus("a", "../../../other/style"), stimulus("b", "../../../../foreign")]
    files = {"evals/eval.yaml": json.dumps({"stimuli": stimuli})}
    folder = write_skill(tmp_path / "repository/skills", files=files)
    commit(tmp_path / "repository")

    report, [request] = run(folder)

    assert [each.folder.is_dir() for each in request.skill.sibling_snapshots()] == [True]
    assert "'b' is skipped: the skill ../../../../foreign cannot" in " ".join(report.warnings)


def test_a_skill_in_the_trash_is_left_out(tmp_path):
    write_skill(tmp_path / "skills", cases=CASES)
    write_skill(tmp_path / "skills/.trash", "deleted", cases=CASES)

    for command in (("cases", "list"), ("scan", "--root")):
        shown = skillgauge(*command, tmp_path / "skills", "--format=json").stdout
        assert ("greet" in shown, "deleted" in shown) == (True, False), command
