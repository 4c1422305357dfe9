"""Harbor tasks, as SkillsBench writes them. The sandbox stands in for the container."""

import glob
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from attrs import evolve

from skillgauge.files.records import read_toml
from skillgauge.files.text import read_text
from skillgauge.kernel import SKILL_FILE, Case, InputError
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.documents import unreadable_case
from skillgauge_adapters.suites.fields import FieldError
from skillgauge_adapters.suites.fixtures import Fixtures
from skillgauge_adapters.suites.harbor.image import Installs, instructions

TASK_FILE = "task.toml"
_TESTS = ".task-tests"
_LOGS = "/tmp/logs"
_SCRIPTS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts")
# Harbor takes reward.json before reward.txt, and never goes by the exit code of test.sh.
_READ_REWARD = """
import json, os, sys
os.chdir(sys.argv[1])
try:
    if os.path.exists("reward.json"):
        given = json.load(open("reward.json"))
        rewards = [given["reward"]] if "reward" in given else list(given.values())
    else:
        rewards = [float(open("reward.txt").read())]
    is_full = bool(rewards) and all(1 <= each < float("inf") for each in rewards)
except Exception as error:
    print("tests/test.sh left no reward that can be read:", error)
    sys.exit(int(sys.argv[2]) or 1)
print("reward:", *rewards)
sys.exit(not is_full)
"""
_FOLDER = re.compile(
    r"(?<![\w./:~}-])/(root|app|workspace|data|outputs?|inputs?|home/\w+)(?![\w-])"
)
_HARMLESS = re.compile(
    r"DEBIAN_\w+|PIP_\w+|UV_\w+|PYTHON(UNBUFFERED|DONTWRITEBYTECODE)|LANG|LC_\w+|TZ|PATH"
)
_DOWNLOADS = re.compile(r"\b(curl|wget|git clone|playwright install)\b|https?://")


class HarborReader:
    name = "harbor"

    def find(self, evals: Path) -> Iterable[Path]:
        is_task = (evals / TASK_FILE).exists() and (evals / "instruction.md").exists()
        return [evals / TASK_FILE] if is_task else []

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        """One case for each skill that the task comes with."""
        if path.name != TASK_FILE or not path.with_name("instruction.md").exists():
            return None
        skills = sorted(
            each.parent for each in path.parent.glob(f"environment/skills/*/{SKILL_FILE}")
        )
        cases = []
        for skill in skills or (None,):
            try:
                case = _HarborTask(path, skill, [each for each in skills if each != skill]).case()
            except (FieldError, InputError) as error:
                case = unreadable_case(path, path.absolute().parent.name, error)
            cases.append(evolve(case, skill=skill.name if skill else None))
        return cases


class _HarborTask:
    def __init__(self, path: Path, skill: Path | None, others: Sequence[Path]) -> None:
        self._folder, self._skill, self._others = path.parent, skill, others
        self._environment = self._folder / "environment"
        self._builder = CaseBuilder(path, 1, Fixtures(path, self._folder))
        self._installs = Installs(self._environment)
        dockerfile = self._builder.find("Dockerfile", self._environment)
        self._steps = list(instructions(dockerfile)) if dockerfile else []
        self._prompt = read_text(self._builder.locate("instruction.md", self._folder))
        self._skill_folders: list[str] = []
        self._exports = ""
        stated = [rest.rstrip("/") for word, rest in self._steps if word == "WORKDIR"][-1:]
        used = Counter(found[0] for found in _FOLDER.finditer(self._prompt))
        self._workdir = used.most_common(1)[0][0] if used else "".join(stated) or "/root"
        if elsewhere := sorted(used.keys() - {self._workdir}):
            self._only_one_folder(elsewhere[0])

    def case(self) -> Case:
        from skillgauge_adapters.workspace.skills import TASK_SKILLS

        builder, prompt = self._builder, self._prompt
        self._check_settings()
        self._build_image()
        self._add_tests()
        if self._installs.blocker:
            builder.block(self._installs.blocker)
        for other in self._others:
            builder.stage(other.name, other.parent, to=f"{TASK_SKILLS}/{other.name}")
        if self._others:
            names = ", ".join(other.name for other in self._others)
            prompt += (
                f"\n\nMore skills for this task are in {self._workdir}/{TASK_SKILLS}: {names}."
            )
        case = builder.build(self._folder.absolute().name, prompt)
        return evolve(case, workdir=self._workdir, skill_folders=tuple(self._skill_folders))

    def _check_settings(self) -> None:
        settings = read_toml(self._builder.path)
        environment = settings.get("environment", {})
        for key in ("gpus", "mcp_servers", "docker_image"):
            if environment.get(key) and not (key == "docker_image" and self._steps):
                self._builder.block(f"its {TASK_FILE} asks for `{key}`, which trials are not given")
        if settings.get("steps"):
            self._builder.block("it has several `steps`, each with tests of its own")
        for section in ("environment", "verifier"):
            for name, value in settings.get(section, {}).get("env", {}).items():
                if "$" in str(value) or not re.fullmatch(r"[A-Za-z_]\w*", name):
                    self._builder.block(f"its {TASK_FILE} takes `{name}` from your environment")
                elif section == "environment":
                    self._builder.add_env({name: str(value)})
                self._exports += f"export {name}={shlex.quote(str(value))}\n"
        for compose in self._environment.glob("*compose.y*ml"):
            self._builder.block(f"it needs the services in environment/{compose.name}")

    def _build_image(self) -> None:
        here = "/"
        for word, rest in self._steps:
            if word == "FROM":
                self._installs.base(rest.split()[0])
            elif word == "WORKDIR":
                here = posixpath.join(here, rest)
            elif word in ("COPY", "ADD"):
                self._copy(rest, here)
            elif word == "RUN":
                self._run(rest, here)
            elif word == "ENV":
                for name in re.findall(r"(?:^|\s)(\w+)=", rest) or rest.split()[:1]:
                    if not _HARMLESS.fullmatch(name):
                        self._builder.block(
                            f"it needs the variable {name}, which its Dockerfile sets"
                        )

    def _copy(self, text: str, here: str) -> None:
        *sources, to = text.split() if "'" not in text else shlex.split(text)
        if "--from" in text or "<<" in text or "://" in text:
            if "astral-sh/uv" not in text:
                self._builder.block(f"its Dockerfile copies from elsewhere: {text[:60]}")
            return
        whole = posixpath.normpath(posixpath.join(here, to))
        inside = posixpath.relpath(whole, self._workdir)
        for source in (
            name
            for each in sources
            for name in sorted(glob.glob(each, root_dir=self._environment)) or [each]
        ):
            parts = posixpath.normpath(source).split("/")
            if parts[0] == "skills":
                self._place_skill(parts[1:], inside)
            elif parts == ["."]:
                self._builder.block("its Dockerfile copies all of environment/, skills and all")
            elif not inside.startswith(".."):
                is_folder = to.endswith(("/", ".")) or len(sources) > 1
                self._builder.stage(
                    source, self._environment, to=inside + ("/" if is_folder else "")
                )
            elif not source.endswith("requirements.txt"):
                self._only_one_folder(whole)

    def _place_skill(self, within: Sequence[str], inside: str) -> None:
        if self._skill and not inside.startswith("..") and list(within) in ([], [self._skill.name]):
            self._skill_folders.append(inside if within else f"{inside}/{self._skill.name}")

    def _run(self, script: str, here: str) -> None:
        if "<<" in script:
            self._builder.block("its Dockerfile has a here-document, which is not read")
        for command in self._installs.read(script):
            if moved := re.fullmatch(r"cd\s+(\S+)", command):
                here = posixpath.join(here, moved[1].strip("\"'"))
            elif self._is_subfolder(here) and not re.search(r"(?<![\w.:/])/\w", command):
                # Each setup command starts in the workspace, so it would change the wrong files.
                self._builder.block(
                    f"its Dockerfile runs a command in {here}, and a setup runs in {self._workdir}"
                )
            places = {found[0] for found in re.finditer(r"(?<![\w.:/])/(?!tmp|dev)\w+", command)}
            if _DOWNLOADS.search(command):
                self._builder.block(f"its Dockerfile downloads something: {command[:60]}")
            elif all(self._workdir.startswith(place) for place in places):
                self._builder.setup.append(command)
            elif not command.startswith(("mkdir", "chmod", "chown")):
                self._builder.block(f"its Dockerfile works outside {self._workdir}: {command[:60]}")

    def _is_subfolder(self, folder: str) -> bool:
        return posixpath.normpath(folder).startswith(f"{self._workdir}/")

    def _add_tests(self) -> None:
        """Add the task's tests, and rewrite their paths: a check cannot write to / either."""
        builder, tests = self._builder, f"{self._workdir}/{_TESTS}"
        files = builder.hide("tests", self._folder, to=_TESTS)
        script = ""
        for file in (file for file in files if file.path.endswith(_SCRIPTS)):
            text = file.content.decode(errors="replace").replace("\r\n", "\n")
            text = re.sub(r"(?<![\w./})-])/tests\b", tests, text)
            builder.hide_text(file.path, text := re.sub(r"(?<![\w./})-])/logs\b", _LOGS, text))
            if file.path == f"{_TESTS}/test.sh":
                self._installs.read(script := text)
        if not script:
            builder.block("it has no tests/test.sh")
        if "pytest" in script:
            self._installs.python("pytest")
        prelude = Path(__file__).with_name("prelude.sh").read_text("utf-8")
        builder.hide_text(f"{_TESTS}/test.sh", prelude + script)
        builder.check_by_script(
            "the task's own tests",
            f"{self._exports}rm -rf {_LOGS}; mkdir -p {_LOGS}/verifier\n"
            f"bash {_TESTS}/test.sh; code=$?\n"
            f'python3 -I -c {shlex.quote(_READ_REWARD)} {_LOGS}/verifier "$code"',
        )

    def _only_one_folder(self, other: str) -> None:
        self._builder.block(
            f"it uses {other} as well as {self._workdir}, and a trial has one folder"
        )
