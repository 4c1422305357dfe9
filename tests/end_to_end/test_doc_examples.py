"""The examples in the manual work: its Python runs, and its TOML and YAML load."""

import json
import re
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from unittest import SkipTest

import pytest

from skillgauge import Kernel
from skillgauge.files.yaml import parse_yaml
from skillgauge.kernel import Target
from skillgauge.production.phase_replay.config import read_recorded_file
from skillgauge.settings import default_home, load_settings
from skillgauge.sweep.config import read_sweep_file
from skillgauge_adapters.phase1.audit_settings import read_audit_settings
from support.cli import skillgauge
from support.skills import REPOSITORY, say_ok_cases, write_files, write_skill

RECIPES = set(REPOSITORY.glob("docs/recipes/*"))  # Those are followed from start to end.
PAGES = [REPOSITORY / "README.md", *sorted(set(REPOSITORY.glob("docs/**/*.md")) - RECIPES)]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def every_block(language):
    found = [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(blocks(page, language), 1)
    ]
    assert found
    return pytest.mark.parametrize("text", found)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem
)
def test_a_page_s_python_runs(page, monkeypatch, capsys):
    """The blocks run in order. The first is the module that the page's entry point names."""
    Path("examples").symlink_to(REPOSITORY / "examples")
    projects = (tomllib.loads(text).get("project", {}) for text in blocks(page, "toml"))
    names = [n for p in projects for n in p.get("entry-points", {}).get("skillgauge", {}).values()]
    for text in blocks(page, "python"):
        module = ModuleType(names.pop() if names else "example")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(compile(text, page.name, "exec"), vars(module))
        assert "print(" not in text or capsys.readouterr().out
        for test in (value for name, value in vars(module).items() if name.startswith("test_")):
            [parametrize] = test.pytestmark
            for value in parametrize.args[1]:
                with suppress(SkipTest):
                    test(value)


@every_block("toml")
def test_toml_loads(text):
    if "project" in (document := tomllib.loads(text)):
        assert document["project"]["entry-points"]["skillgauge"]
    else:
        write_files(default_home(), {"skillgauge.toml": text})
        assert load_settings(default_home(), Path.cwd()) != load_settings(Path("no"), Path("no"))


@every_block("yaml")
def test_yaml_loads(text):
    document = parse_yaml(text)
    # Every file that the example names.
    files = dict.fromkeys(re.findall(r"[\w-]+\.(?:py|txt)\b", text), "Text.")
    path = write_files(Path(), {**files, "example.yaml": text}) / "example.yaml"
    match document:
        case list() | {"cases": _}:
            cases = document if isinstance(document, list) else document["cases"]
            suite = text if "cases" in document else json.dumps({"cases": cases})
            beside = {f"evals/{name}": content for name, content in files.items()}
            skill = write_files(write_skill(Path()), {**beside, "evals/cases.yaml": suite})
            listed = skillgauge("cases", "list", skill)
            assert listed.code == 0, listed.stderr
            assert all(case["id"] in listed.stdout for case in cases)
            assert " 0 errors" in skillgauge("cases", "lint", skill).stdout
        case {"instructions": instructions}:
            body = "\n".join(each["quote"] for each in instructions)
            own = {"evals/instructions.yaml": text}
            skill = write_skill(Path(), body=body, cases=say_ok_cases(1), files=own)
            assert " 0 errors" in skillgauge("cases", "lint", skill).stdout
        case {"candidates": candidates}:
            assert len(read_sweep_file(Kernel(), target, path).configs) == 1 + len(candidates)
        case {"variants": variants}:
            assert len(read_recorded_file(target, path).variants) == len(variants)
        case {"audit": audit}:
            assert read_audit_settings(audit, path).active_projects
        case {"templates": _}:
            baseline = {"name": "usual", "model": "phase1:anthropic:m"}
            sweep = {"baseline": baseline, "candidates": [baseline | document | {"name": "mine"}]}
            path.write_text(json.dumps(sweep))
            _, mine = read_sweep_file(Kernel(), target, path).configs
            assert mine.options["templates"]["relevance"] == "Text."
        case _:
            pytest.fail("Add the reader of this kind of file.")


def target(text):
    return Target.parse(text if ":" in text else f"anthropic:{text}")
