"""The docs, the exports and what the built-in plugins import are one list of names."""

import ast
import pkgutil
import re
import runpy
import tomllib
from importlib import import_module

import pytest

from support.skills import REPOSITORY

DOCS = {path.stem: path.read_text("utf-8") for path in REPOSITORY.glob("docs/**/*.md")}
GENERATOR = runpy.run_path(REPOSITORY / "docs/generate.py")
PUBLIC = GENERATOR["public_names"]()
# Programs and studies use these two. Adapters and graders may not.
REFERENCE = {m: set(PUBLIC[m]) for m in PUBLIC.keys() - {"skillgauge", "skillgauge.study"}}


def test_the_generated_pages_are_up_to_date():
    old = [page.name for page, text in GENERATOR["pages"]().items() if DOCS[page.stem] != text]
    assert not old, "Run `uv run python docs/generate.py`, and commit the pages."


@pytest.mark.parametrize("module", PUBLIC)
def test_the_reference_lists_what_a_module_exports(module):
    found, names = import_module(module), PUBLIC[module]
    assert [name for name in names if not hasattr(found, name)] == []
    assert [name for name in names if f"`{name}`" not in DOCS["python"]] == []
    if module != "skillgauge.settings":  # Its `__all__` is what the application itself uses.
        assert set(getattr(found, "__all__", names)) == set(names)


def test_every_dotted_name_in_the_docs_imports():
    names = set(re.findall(r"`(skillgauge(?:_\w+)?(?:\.\w+)+)`", "".join(DOCS.values())))
    assert len(names) > 30
    for name in names:
        if not name.endswith((".toml", ".db")):
            pkgutil.resolve_name(name)


def test_the_import_contract_allows_only_documented_modules():
    settings = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))
    contracts = settings["tool"]["importlinter"]["contracts"]
    allowed = {module for contract in contracts for module in contract.get("public", ())}
    assert allowed == REFERENCE.keys()


def imported_names(path):
    """Each (module, name). `from package import module` counts as the names used of it."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    for node in (node for node in nodes if isinstance(node, ast.ImportFrom)):
        for alias in node.names:
            if (module := f"{node.module}.{alias.name}") not in REFERENCE:
                yield node.module, alias.name
                continue
            for use in (each for each in nodes if isinstance(each, ast.Attribute)):
                if isinstance(use.value, ast.Name) and use.value.id == alias.name:
                    yield module, use.attr


@pytest.mark.parametrize("folder", ["adapters", "graders"])
def test_built_in_plugins_import_only_documented_names(folder):
    others = {"skillgauge", "skillgauge_adapters", "skillgauge_graders"} - {f"skillgauge_{folder}"}
    used = {
        (module, name)
        for path in (REPOSITORY / folder).rglob("*.py")
        for module, name in imported_names(path)
        if module.partition(".")[0] in others
    }
    assert used
    unlisted = {each for each in used if each[1] not in REFERENCE.get(each[0], ())}
    assert not unlisted, "Export these names, or add them to NAMES in docs/generate.py."
