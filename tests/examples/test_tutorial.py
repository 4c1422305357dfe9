"""docs/extending/tutorial.md: its files are saved, and its commands run, in the page's order."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

from support.pages import follow
from support.skills import write_files


def install_in_place():
    """What `pip install -e .` does, which would need the network for its build backend."""
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    [(name, module)] = project["entry-points"]["skillgauge"].items()
    files = {
        "METADATA": f"Name: {project['name']}\nVersion: {project['version']}\n",
        "entry_points.txt": f"[skillgauge]\n{name} = {module}\n",
    }
    write_files(Path(f"{module}-1.dist-info"), files)


def test_each_command_prints_what_the_page_shows(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))

    assert follow("extending/tutorial.md", {"pip install -e .": install_in_place}) == [0, 0, 1, 0]
    assert subprocess.run(["skillgauge", "hosts"], capture_output=True).returncode == 0
