"""The docs, the exports and what the built-in plugins import are one list of names."""

import ast
import pkgutil
import re
import tomllib
from collections import defaultdict
from importlib import import_module

import pytest

from support.skills import REPOSITORY

DOCS = {path.stem: path.read_text("utf-8") for path in REPOSITORY.glob("docs/**/*.md")}
CODE = re.compile(r"`([\w.]+)`")


def first_cells(text):
    return [line.split("|")[1] for line in text.splitlines() if line.startswith("| `")]


def listed_in_the_reference():
    names = defaultdict(set)
    for section in DOCS["python"].split("\n## ")[1:]:
        heading = CODE.match(section)
        for row in (line.split("|") for line in section.splitlines() if line.startswith("| `")):
            module, cell = (heading[1], row[1]) if heading else (row[1].strip("` "), row[2])
            names[module].update(CODE.findall(cell))
    return dict(names)


REFERENCE = listed_in_the_reference()


@pytest.mark.parametrize("module", REFERENCE)
def test_the_reference_lists_what_a_module_exports(module):
    found = import_module(module)
    assert [name for name in REFERENCE[module] if not hasattr(found, name)] == []
    if module != "skillgauge.settings":  # Its `__all__` is what the application itself uses.
        assert set(getattr(found, "__all__", REFERENCE[module])) == REFERENCE[module]


@pytest.mark.parametrize(
    ("module", "page"), [("skillgauge", "plugins"), ("skillgauge.study", "studies-of-your-own")]
)
def test_a_guide_shows_each_export_of_its_module(module, page):
    found = import_module(module)
    assert [name for name in found.__all__ if not re.search(rf"`{name}\b", DOCS[page])] == []
    assert all(getattr(found, name) for name in found.__all__)


def test_every_name_in_the_table_of_a_study_s_parts_imports():
    table = DOCS["studies-of-your-own"].partition("\n## ")[0]
    names = CODE.findall("".join(first_cells(table)))
    assert len(names) > 10
    assert set(names) <= set(import_module("skillgauge.study").__all__)


def test_every_protocol_in_the_guide_imports():
    tables = re.findall(r"^\| Protocol \|.*?\n\n", DOCS["plugins"], re.DOTALL | re.MULTILINE)
    names = CODE.findall("".join(first_cells("".join(tables))))
    names += re.findall(r"^\| `skillgauge_\w+` \| `([\w.]+)`", DOCS["plugins"], re.MULTILINE)
    assert len(names) > 30
    for name in names:
        pkgutil.resolve_name(f"skillgauge.kernel.{name}")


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
    assert {each for each in used if each[1] not in REFERENCE.get(each[0], ())} == set()
