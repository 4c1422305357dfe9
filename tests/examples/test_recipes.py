"""docs/recipes: each page is followed as written, and must print what it shows."""

import shutil
from pathlib import Path

import pytest

from support import planner
from support.host_rigs import in_turn, shell
from support.pages import follow
from support.repositories import commit, git
from support.sandboxing import connect, needs
from support.skills import REPOSITORY

SCREEN = 55


def test_a_new_model_came_out(serve, home, monkeypatch):
    monkeypatch.setenv("PATH", "")  # Its hundred trials run no command, so they need no sandbox.
    serve(planner.script)
    planner.write_plan(home / ".claude/skills")

    assert follow("recipes/new-model.md") == [0, 1, 0, 0]


def test_i_edited_a_skill(serve):
    serve(planner.script)
    planner.write_plan(Path("skills"))

    assert follow("recipes/edited-skill.md") == [0, 0, 1, 1, 0, 0, 0]


def test_i_maintain_a_repository(serve):
    serve(planner.script)
    planner.write_plan(Path("skills"))
    commit(Path())
    git(Path(), "config", "user.name", "test")
    git(Path(), "config", "user.email", "test@example.invalid")

    assert follow("recipes/repository.md") == [0, 0, 0, 0, 0, 1]
    assert "is no longer followed" in Path("report.md").read_text()


@needs()
def test_my_skill_uses_a_service(serve, home, monkeypatch):
    def script(asked):
        joint = "&&" if asked.model == planner.OLD else ";"
        return in_turn(shell("anthropic", f"gh pr checks 8 {joint} gh pr merge 8"))(asked)

    connect("anthropic", serve(script).url, home, monkeypatch)
    example = REPOSITORY / "examples/mocks/land-pr"
    shutil.copytree(example, "skills/land-pr", ignore=shutil.ignore_patterns("evals"))

    assert follow("recipes/service.md") == [0, 1]


def test_i_extend_or_embed_it():
    planner.write_plan(Path("skills"))

    assert follow("recipes/extend.md") == [0]


@pytest.mark.parametrize("page", sorted(REPOSITORY.glob("docs/recipes/*")), ids=lambda p: p.stem)
def test_a_recipe_fits_on_a_screen(page):
    assert len(page.read_text().splitlines()) <= SCREEN
