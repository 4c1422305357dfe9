"""The manual stays true: its commands exist, its first page runs, and its links lead somewhere."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.repositories import commit, git
from support.skills import REPOSITORY, say_ok_cases, write_skill

PAGES = [
    REPOSITORY / "README.md",
    *sorted(REPOSITORY.glob("docs/**/*.md")),
    *sorted(REPOSITORY.glob("examples/*/README.md")),
]
SOURCE = {".py", ".html", ".js", ".md", ".toml", ".yaml", ".yml"}


def shell_blocks(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    for line in "".join(shell_blocks(page)).replace("\\\n", " ").splitlines():
        if found := re.search(r"(?:^|--extra \w+ )skillgauge (.*?)(?: [|>&<].*)?$", line):
            yield shlex.split(found[1], comments=True)


def test_every_documented_command_line_is_accepted():
    lines = [(page.name, words) for page in PAGES for words in commands(page)]
    assert len(lines) > 30
    known = dict(runpy.run_path(REPOSITORY / "docs/generate.py")["leaves"]())
    for page, words in lines:
        path = max((p for p in known if tuple(words[: len(p)]) == p), key=len, default=None)
        assert path, (page, words)
        known[path].make_context(f"{page}: {' '.join(path)}", words[len(path) :])


def links():
    """Each (file, the path that it names, anchor): in pages, and in the source's own text."""
    for page in (*PAGES, REPOSITORY / "CHANGELOG.md"):
        prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S | re.M)
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
            yield page, page.parent / name if name else page, anchor
    folders = [REPOSITORY / name for name in ("core", "adapters", "graders", "examples")]
    sources = [path for folder in folders for path in folder.rglob("*") if path.suffix in SOURCE]
    for source in (*sources, REPOSITORY / "pyproject.toml", REPOSITORY / ".ci/run"):
        text = source.read_text("utf-8")
        for name, anchor in re.findall(r"\b(docs/[\w/-]+\.md)#?([\w-]*)", text):
            yield source, REPOSITORY / name, anchor


@cache
def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_lead_to_files_and_headings_that_exist():
    found = list(links())
    assert {source.suffix for source, _, _ in found} >= {".md", ".py", ".yml", ".toml"}
    broken = [
        f"{source.relative_to(REPOSITORY)}: {target.name}#{anchor}"
        for source, target, anchor in found
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken, "\n".join(broken)


def test_the_readme_leads_to_every_page():
    linked = {target.resolve() for source, target, _ in links() if source == PAGES[0]}
    assert set(REPOSITORY.glob("docs/**/*.md")) - linked == set()


def test_getting_started_runs_as_written(serve):
    def model(asked):
        kinds = {"crash": "fix", "CSV": "feat", "README": "docs"}
        kind = next((kinds[word] for word in kinds if word in asked.prompt), None)
        if kind and "Skill" in asked.tools:
            return Reply(tool_calls=[ToolCall("Skill", {"skill": "commit-subject"})])
        follows = asked.model.endswith("4-6") and asked.mentions("type: summary")
        return f"{kind}: do it" if follows else f"Sure! How about\n{kind}: do it"

    serve(model)
    done = subprocess.run(
        ["bash", "-ec", "".join(shell_blocks(REPOSITORY / "docs/getting-started.md"))],
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "1 degraded" in Path("audit.html").read_text()
    assert "The nearest line: SKILL.md:" in done.stdout


@pytest.mark.parametrize("name", ["check", "studies", "repair", "store", "ci"])
def test_a_guides_commands_run(name, home, serve):
    """On a model that passes every case. A host's runner is replaced by the API's."""
    serve(lambda asked: "ok")
    for root in ("skills", "checkout/skills", ".", home / ".claude/skills"):
        skill_names = {".": ["my-skill"], home / ".claude/skills": ["pdf", "commit-subject"]}
        for skill in skill_names.get(root, ["greet"]):
            write_skill(Path(root), skill, cases=say_ok_cases(2))
    for repository in (Path("checkout"), Path("checkout"), Path()):
        commit(repository)
    git(Path(), "update-ref", "refs/remotes/origin/main", "HEAD")
    assert skillgauge("run", "pdf", "skills", "--model=anthropic:claude-sonnet-4-6").code == 0
    assert skillgauge("store", "export", "skills-baseline.gz").code == 0
    os.environ["ANTHROPIC_MODEL"] = "claude-sonnet-5-6"

    for line in commands(REPOSITORY / f"docs/{name}.md"):
        words = [word.replace("claude-code:", "anthropic:") for word in line if word != "--sandbox"]
        outcome = skillgauge(*words, stdin="")
        if "--yes" in outcome.stderr:
            outcome = skillgauge(*words, "--yes")
        assert "Error:" not in outcome.stderr, line
