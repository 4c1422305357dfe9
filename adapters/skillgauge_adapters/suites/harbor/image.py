"""What a Dockerfile or a test script installs, and which of it this machine lacks."""

import functools
import json
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from skillgauge.files.text import read_text
from skillgauge_adapters.suites.builder import CaseBuilder

_BASES = {"ubuntu": None, "debian": None, "alpine": None, "python": "python3", "node": "node"}
_ONLY_TO_INSTALL = re.compile(
    r"(python3?[\d.]*-)(pip|venv|dev|setuptools)|python-is-python3|ca-certificates|gnupg|curl|wget"
    r"|apt-\S+|software-properties-common|pip|setuptools|wheel|uv|pytest-json-(ctrf|report)"
)
_PROGRAMS = {
    "build-essential": "gcc",
    "nodejs": "node",
    "poppler-utils": "pdftotext",
    "ripgrep": "rg",
}
_TAKES_A_VALUE = {
    "-i",
    "--index-url",
    "--extra-index-url",
    "-f",
    "--find-links",
    "--python",
    "-p",
    "-t",
}
_HOUSEKEEPING = re.compile(
    r"apt(-get)? .*(update|clean|autoremove|upgrade)|rm -rf? /(var|root/\.cache|tmp)|ln -s\w* "
    r"\S*python|set -\w+"
    r"|update-alternatives|pip3? (cache|config)|(curl|wget) .*astral\.sh/uv|sh$|true$"
)
_LIST_PACKAGES = "import importlib.metadata as m; print(*(d.name for d in m.distributions()))"


class Installs:
    """Collects the software that an image installs and this machine lacks.

    Versions are not compared.
    """

    def __init__(self, folder: Path) -> None:
        self.missing: dict[str, None] = {}
        self._folder = folder

    def base(self, image: str) -> None:
        name = image.rpartition("/")[2].partition(":")[0].partition("@")[0]
        if name not in _BASES:
            self.missing[f"what the image {image} holds"] = None
        elif (program := _BASES[name]) and not shutil.which(program):
            self.missing[program] = None

    def read(self, script: str) -> list[str]:
        """Returns the commands that do something else."""
        others = []
        for command in map(str.strip, re.split(r"&&|;|\n", script.replace("\\\n", " "))):
            try:
                words = shlex.split(re.split(r"\s[12&]?>|\|\|", command)[0], comments=True)
            except ValueError:
                words = command.split()
            if words and not self._read_command(words) and not _HOUSEKEEPING.match(command):
                others.append(command)
        return others

    def python(self, *requirements: str) -> None:
        # Slow to import, and this module is loaded for every suite, most of which install nothing.
        from packaging.requirements import InvalidRequirement, Requirement
        from packaging.utils import canonicalize_name

        for text in requirements:
            try:
                name: str = canonicalize_name(Requirement(text).name)
            except InvalidRequirement:
                name = text
            if name not in _python_packages(
                shutil.which("python3")
            ) and not _ONLY_TO_INSTALL.fullmatch(name):
                self.missing[f"the Python package {name}"] = None

    def _read_command(self, words: Sequence[str]) -> bool:
        self.python(*(after for flag, after in pairwise(words) if flag == "--with"))
        verb = next((place for place, word in enumerate(words) if word in ("install", "add")), 0)
        tools, names = (
            {Path(word).name for word in words[:verb]},
            list(_operands(words[verb + 1 :])),
        )
        if tools & {"apt", "apt-get", "apk"}:
            for name in (each.partition("=")[0] for each in names):
                if not (_ONLY_TO_INSTALL.fullmatch(name) or _has_system_package(name)):
                    self.missing[f"the system package {name}"] = None
        elif any(re.fullmatch(r"pip[\d.]*|uv", tool) for tool in tools):
            self.python(*(line for name in names for line in self._requirements(name)))
        elif tools & {"npm", "cargo", "gem", "go", "conda"}:
            self.missing[f"what `{' '.join(words)[:60]}` installs"] = None
        else:
            return False
        return True

    def _requirements(self, name: str) -> list[str]:
        if not name.endswith(".txt") or not (file := self._folder / Path(name).name).is_file():
            return [name]
        lines = (line.partition("#")[0].strip() for line in read_text(file).split("\n"))
        return [line for line in lines if line and not line.startswith("-")]

    @property
    def blocker(self) -> str | None:
        return f"this machine lacks {', '.join(self.missing)}" if self.missing else None


def instructions(dockerfile: Path) -> Iterator[tuple[str, str]]:
    lines = (
        line for line in read_text(dockerfile).split("\n") if not line.lstrip().startswith("#")
    )
    for line in re.sub(r"\\[ \t]*\n", " ", "\n".join(lines)).split("\n"):
        word, _, rest = line.strip().partition(" ")
        if word:
            rest = re.sub(r"^(--\S+\s+)+", "", rest.strip()) if "--from" not in rest else rest
            yield word.upper(), _as_shell(rest)


def require_environment(builder: CaseBuilder, folder: Path) -> None:
    """Block the case if it needs a container setup that a trial lacks.

    This is for a suite whose cases run in a container, where nothing is copied in.
    """
    if not folder.is_dir():
        return
    if (folder / "Dockerfile").is_file():
        installs = Installs(folder)
        for word, rest in instructions(folder / "Dockerfile"):
            if word == "RUN":
                installs.read(rest)
        if installs.blocker:
            builder.block(installs.blocker)
    for script in sorted((*folder.glob("*compose.y*ml"), *folder.glob("*.sh"))):
        builder.block(f"it needs what environment/{script.name} sets up, outside its workspace")


def _as_shell(text: str) -> str:
    try:
        return shlex.join(json.loads(text)) if text.startswith('["') else text
    except (ValueError, TypeError):
        return text


def _operands(words: Sequence[str]) -> Iterator[str]:
    for before, word in pairwise(["", *words]):
        if not word.startswith("-") and before not in _TAKES_A_VALUE:
            yield word


@functools.cache
def _python_packages(python: str | None) -> frozenset[str]:
    """The installed packages.

    Python runs isolated, so nothing in the working folder is imported.
    """
    from packaging.utils import canonicalize_name

    return frozenset(map(canonicalize_name, _ask(python, "-I", "-c", _LIST_PACKAGES).split()))


def _has_system_package(name: str) -> bool:
    if shutil.which(_PROGRAMS.get(name, name)):
        return True
    return "ok installed" in _ask(shutil.which("dpkg-query"), "-W", "-f=${Status}", "--", name)


def _ask(program: str | None, *arguments: str) -> str:
    if program is None:
        return ""
    return subprocess.run([program, *arguments], capture_output=True, text=True, cwd="/").stdout
