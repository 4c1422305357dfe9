"""docs/extending/tutorial.md: its files are saved, and its commands run, in the page's order."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from support.skills import REPOSITORY, write_files

PAGE = (REPOSITORY / "docs/extending/tutorial.md").read_text()
BLOCKS = re.findall(r"(?:`([\w.]+)`:\n\n```\w+|```console)\n(.*?)```", PAGE, re.DOTALL)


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
    codes = []
    for filename, text in BLOCKS:
        if filename:
            Path(filename).write_text(text)
            continue
        for command, *shown in (each.splitlines() for each in text.split("$ ")[1:]):
            if command == "pip install -e .":
                install_in_place()
                continue
            done = subprocess.run(command, shell=True, capture_output=True, text=True)
            codes.append(done.returncode)
            for line in shown:
                assert line == "..." or " ".join(line.split()) in " ".join(done.stdout.split())

    assert codes == [0, 0, 1, 0]
    assert subprocess.run(["skillgauge", "hosts"], capture_output=True).returncode == 0
