import codecs
import hashlib
import json
import os
import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from skillgauge import Gauge, InputError, Kernel
from skillgauge.testing import ScriptedRunner
from support.cli import skillgauge
from support.skills import say_ok_cases, write_files, write_skill

KERNEL = Kernel()
MIB = 2**20

# Every file ends in .x, so none is a folder of another, and none is of a kind that is left out.
names = st.lists(st.text("abcé名 ", min_size=1, max_size=3), min_size=1, max_size=3).map(
    lambda parts: "/".join(parts) + ".x"
)
texts = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff") | st.just("\n"))
trees = st.dictionaries(names, texts, min_size=1, max_size=5)


def described(folder):
    (asset,) = Gauge(KERNEL).fingerprint(folder).assets
    return asset


def fingerprint_of(files, **skill):
    with tempfile.TemporaryDirectory() as root:
        return described(write_skill(Path(root), files=files, **skill)).fingerprint


def codes(asset):
    return [problem.code for problem in asset.problems]


def staged(folder, **options):
    """What a trial is given of the skill."""
    seen = {}

    def script(model, request):
        files = (path for path in request.skill.folder.rglob("*") if not path.is_dir())
        seen.update(
            {str(path.relative_to(request.skill.folder)): path.read_bytes() for path in files}
        )
        return "ok"

    Gauge(Kernel([ScriptedRunner(script)])).run(folder, model="scripted:m", **options)
    return seen


def test_it_is_sha256_over_each_path_and_the_hash_of_its_content(tmp_path):
    files = {"SKILL.md": "---\nname: a\n---\n", "b/c.txt": "x"}
    parts = (n.encode() + b"\0" + hashlib.sha256(t.encode()).digest() for n, t in files.items())

    found = described(write_files(tmp_path / "a", files)).fingerprint

    assert found == hashlib.sha256(b"".join(parts)).hexdigest()


@given(trees)
def test_the_folder_and_the_order_of_writing_do_not_matter(tree):
    assert fingerprint_of(tree) == fingerprint_of(dict(reversed(tree.items())))


@given(trees)
def test_a_windows_or_macos_copy_has_the_same_fingerprint(tree):
    copy = {
        unicodedata.normalize("NFD", name): codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()
        for name, text in tree.items()
    }
    assert fingerprint_of(copy) == fingerprint_of(tree)


@given(trees, names, texts)
def test_any_edit_or_new_file_changes_it(tree, name, text):
    assume(tree.get(name) != text)
    assert fingerprint_of(tree | {name: text}) != fingerprint_of(tree)


@given(trees, names)
def test_a_rename_changes_it(tree, new_name):
    assume(new_name not in tree)
    (_, text), *rest = tree.items()
    assert fingerprint_of({new_name: text, **dict(rest)}) != fingerprint_of(tree)


def test_line_ends_in_a_binary_file_count():
    assert fingerprint_of({"a.bin": b"\0\r\n"}) != fingerprint_of({"a.bin": b"\0\n"})


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "readme",
        "README.zh-CN.md",
        "sub/CHANGELOG.md",
        "LICENSE",
        "LICENSE-MIT",
        "dist/a.js.map",
        "uv.lock",
        "pnpm-lock.yaml",
        "a/node_modules/b.js",
        ".git/HEAD",
        ".git",
        "__pycache__/a.pyc",
        "_skillhub_meta.json",
        "tests/a.py",
        "test/a.py",
        "docs/a.md",
        "evals/a.yaml",
    ],
)
def test_files_that_decide_no_behaviour_do_not_count(name):
    assert fingerprint_of({name: "x"}) == fingerprint_of({})


@pytest.mark.parametrize(
    "name",
    [
        "lib/index.mjs",
        "a.cjs",
        "page.html",
        "bin/run",
        "scripts/readme_gen.py",
        "security.py",
        "history.js",
        "test.py",
        "skills/test-driven-development/SKILL.md",
        "references/docs/a.md",
        "examples/a.md",
        ".env.example",
        "logo.PNG",
        "f.woff2",
    ],
)
def test_every_other_file_counts(name):
    assert fingerprint_of({name: "x"}) != fingerprint_of({})


@pytest.mark.parametrize("name", ["README.md", "docs/guide.md", "chart.png", "tests/data.csv"])
def test_a_file_that_the_manifest_links_to_always_counts(name):
    body = f"Read [this](./{name}#top)."
    assert fingerprint_of({name: "a"}, body=body) != fingerprint_of({name: "b"}, body=body)


def test_a_flat_skill_has_the_fingerprint_of_its_folder_form(tmp_path):
    folder = write_skill(tmp_path)
    write_files(tmp_path, {"greet.md": (folder / "SKILL.md").read_text()})

    assert described(tmp_path / "greet.md").fingerprint == described(folder).fingerprint


def test_the_command_shows_which_files_count_and_stores_nothing(tmp_path):
    folder = write_skill(tmp_path, files={"run.py": "", "README.md": "", "docs/a.md": ""})

    (asset,) = skillgauge("fingerprint", folder, "--format=json").json["assets"]

    assert asset["files"] == ["SKILL.md", "run.py"]
    assert asset["ignored"] == ["README.md", "docs/"]
    assert asset["fingerprint"] in skillgauge("fingerprint", folder / "SKILL.md").stdout
    assert not Path(os.environ["SKILLGAUGE_HOME"]).exists()


def test_a_folder_with_no_asset_is_refused(tmp_path):
    with pytest.raises(InputError, match="no skill or plugin"):
        described(tmp_path)


def test_a_trial_gets_behaviour_and_media_but_never_the_suite(tmp_path):
    files = {"a/run.py": "1", "logo.png": "2", "README.md": "3", "evals/key.md": "4"}
    folder = write_skill(tmp_path, body="[k](evals/key.md)", cases=say_ok_cases(1), files=files)
    (folder / "answers").symlink_to("evals")
    (folder / "answers.yaml").symlink_to("evals/cases.yaml")
    (folder / "alias.py").symlink_to("a/run.py")

    assert sorted(staged(folder)) == ["SKILL.md", "a/run.py", "alias.py", "logo.png"]


def test_a_link_out_of_the_asset_counts_by_its_target_and_is_not_staged(tmp_path):
    folder = write_skill(tmp_path, cases=say_ok_cases(1))
    write_files(tmp_path, {"private.txt": "one", "other.txt": "one"})
    (folder / "notes.txt").symlink_to("../private.txt")
    before = described(folder)

    (tmp_path / "private.txt").write_text("two")
    assert described(folder).fingerprint == before.fingerprint
    assert codes(before) == ["outside-link"]
    assert sorted(staged(folder)) == ["SKILL.md"]

    (folder / "notes.txt").unlink()
    (folder / "notes.txt").symlink_to("../other.txt")
    assert described(folder).fingerprint != before.fingerprint


def test_a_huge_file_counts_by_its_size_and_first_mebibyte(tmp_path):
    folder = write_skill(tmp_path, cases=say_ok_cases(1))

    def with_file(size, position):
        with (folder / "weights.bin").open("wb") as file:
            file.truncate(size)
            file.seek(position)
            file.write(b"1")
        return described(folder)

    first = with_file(1024 * MIB, 2 * MIB)
    assert codes(first) == ["huge-file"]
    assert with_file(1024 * MIB, 3 * MIB).fingerprint == first.fingerprint
    assert with_file(1024 * MIB, 0).fingerprint != first.fingerprint
    assert with_file(1025 * MIB, 2 * MIB).fingerprint != first.fingerprint
    assert sorted(staged(folder)) == ["SKILL.md"]


def test_loops_dangling_links_and_fifos_are_named_and_skipped(tmp_path):
    folder = write_skill(tmp_path, files={"a/b.txt": ""})
    (folder / "a/loop").symlink_to("..")
    (folder / "gone").symlink_to("nowhere")
    (folder / "itself").symlink_to("itself")
    os.mkfifo(folder / "pipe")

    asset = described(folder)

    assert asset.files == ("SKILL.md", "a/b.txt")
    assert codes(asset) == ["link-loop", "dangling-link", "dangling-link", "special-file"]


def test_links_that_multiply_paths_end_at_the_limit(tmp_path):
    folder = write_skill(tmp_path)
    for level in range(26):
        (folder / f"d{level}").mkdir()
    for level in range(25):
        for name in "ab":
            (folder / f"d{level}" / name).symlink_to(f"../d{level + 1}")

    assert codes(described(folder)) == ["too-many-files"]


def test_a_file_name_that_is_not_utf8_counts(tmp_path):
    folder = write_skill(tmp_path)
    try:
        (folder / os.fsdecode(b"caf\xe9.txt")).write_text("x")
    except OSError:
        pytest.skip("this file system refuses such names")

    write_files(tmp_path / os.fsdecode(b"th\xe9"), {"SKILL.md": "No name."})

    assert len(described(folder).files) == 2
    assert len(Gauge().status(root=tmp_path).assets) == 2


def test_an_installed_flat_skill_is_staged_as_a_skill_of_its_own(home):
    text = (write_skill(home) / "SKILL.md").read_bytes()
    write_files(home / ".dsh/skills", {"greet.md": text, "notes.txt": "a neighbour's"})
    write_files(home, {"cases.yaml": json.dumps({"cases": say_ok_cases(1)})})

    assert staged((), cases=home / "cases.yaml") == {"SKILL.md": text}
