"""The case folders of `claude plugin eval`: prompt.md or case.yaml, with graders/*.md."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from attrs import evolve

from skillgauge.discovery.search import TOOLING_FOLDERS
from skillgauge.files.yaml import YamlMap
from skillgauge.kernel import SUITE_FOLDER, Case
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.documents import files_named, gather, keys_of, load, located
from skillgauge_adapters.suites.fields import FieldError, Fields
from skillgauge_adapters.suites.finding.skills import skills_in
from skillgauge_adapters.suites.fixtures import Fixtures
from skillgauge_adapters.suites.plugin_eval.graders import Graders
from skillgauge_adapters.suites.plugin_eval.markdown import read_markdown
from skillgauge_adapters.suites.plugin_eval.mocks import add_mocks
from skillgauge_adapters.suites.plugin_manifest import declared_servers, suite_folders

_CONFIG, _PROMPT, _GRADERS, _MOCKS = "case.yaml", "prompt.md", "graders", "mocks"
_MARKDOWN = re.compile(r".+\.md")


class PluginEvalReader:
    name = "claude plugin eval"

    def find(self, evals: Path) -> Iterable[Path]:
        for folder, subfolders, names in os.walk(evals):
            subfolders[:] = sorted(set(subfolders) - {"results", _MOCKS, *TOOLING_FOLDERS})
            if _CONFIG in names or (_PROMPT in names and _GRADERS in subfolders):
                yield Path(folder, _CONFIG if _CONFIG in names else _PROMPT)
                subfolders.clear()  # What lies inside a case is its own material.

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        if path.name not in (_CONFIG, _PROMPT):
            return None
        folder = path.parent
        config = load(folder / _CONFIG) if (folder / _CONFIG).exists() else YamlMap(1)
        is_ours = keys_of(config) & {"schema_version", "execution", _GRADERS}
        if not is_ours and not (folder / _PROMPT).exists():
            return None
        return list(_cases(path, root, config))

    def answer_folders(self, path: Path, cases: Sequence[Case]) -> Iterator[Path]:
        """A case is its whole folder, and its mocks lie in the folders above."""
        if path.name in (_CONFIG, _PROMPT):
            yield path.parent
            if any(case.mocks for case in cases):
                yield from (outer / _MOCKS for outer in path.parent.parents)


def _cases(path: Path, root: Path, config: object) -> Iterator[Case]:
    folder = path.parent
    fixtures = Fixtures(path, root)
    builder = CaseBuilder(path, 1, fixtures)
    graders = Graders(builder, root)
    has_prompt = (folder / _PROMPT).exists()
    front = read_markdown(folder / _PROMPT, fixtures) if has_prompt else None

    with located(path):
        top = Fields(config, "a case", 1)
        execution = top.section("execution")
        layers = [front.fields, execution, top] if front else [execution, top]
        prompt = (front and front.body.strip()) or execution.optional("prompt")
        if not prompt:
            raise FieldError(1, f"it has no prompt, in {_PROMPT} or as `execution.prompt`")
        if preamble := _first(layers, "append_system_prompt"):
            prompt = f"{preamble.strip()}\n\n{prompt}"
        name = _first(layers, "name") or _name_by_place(folder)
        _add_context(top.section("context"), layers, builder)
        if mock_folders := _mock_folders(folder, root):
            add_mocks(builder, mock_folders, declared_servers(root), fixtures)
        for grader in top.sections(_GRADERS):
            graders.add("grader", grader, "")

    def add_file(file: Path) -> None:
        grader = read_markdown(file, fixtures)
        if grader.has_frontmatter:  # Otherwise it is a note.
            with located(file, offset=1):
                graders.add(file.stem, grader.fields, grader.body.strip())

    if (folder / _GRADERS).is_dir():
        gather(files_named(folder / _GRADERS, _MARKDOWN), add_file)

    extra = {key: value for layer in reversed(layers) for key, value in layer.rest().items()}
    expected = graders.triggers or {None: True}
    for skill, wanted in expected.items():
        case_id = name if len(expected) == 1 or not skill else f"{name}@{skill}"
        case = builder.build(case_id, prompt, should_trigger=wanted, skill=skill, extra=extra)
        if not wanted and any(expected.values()):
            # The checks are run on the skill that should be chosen, so none is lost here.
            case = evolve(case, assertions=(), unrunnable=())
        elif wanted and graders.triggers:
            chosen = [skill] if skill else [each.name for each in skills_in(root)]
            case = evolve(case, expects=tuple(chosen) if len(chosen) == 1 else ())
        yield evolve(case, with_skill_only=tuple(graders.with_skill_only))


def _first(layers: Sequence[Fields], key: str) -> str | None:
    return next(filter(None, [layer.optional(key) for layer in layers]), None)


def _name_by_place(folder: Path) -> str:
    """Name a case by its path below `evals`, since groups of cases may repeat a folder's name."""
    parts = Path(os.path.abspath(folder)).parts
    below = parts[::-1].index(SUITE_FOLDER) if SUITE_FOLDER in parts else 0
    return "/".join(parts[-max(1, below) :])


def _add_context(context: Fields, layers: Sequence[Fields], builder: CaseBuilder) -> None:
    folder = builder.path.parent
    for written in context.texts("add_dirs"):
        builder.stage(written, folder)
    if script := context.optional("scaffold_script"):
        builder.set_up_by(script, folder)
    if context.value("history_file"):
        builder.block("it continues the conversation in `history_file`, which cannot be loaded")
    builder.add_env(next(filter(None, [layer.value("env") for layer in layers]), None))
    if any([layer.value("disallowed_tools") for layer in layers]):  # noqa: C419
        builder.block("its `disallowed_tools` cannot be taken from a trial")
    if any(len(layer.texts("plugins")) > 1 for layer in layers):
        builder.block("it needs several `plugins`, and a trial gets one")


def _mock_folders(folder: Path, root: Path) -> list[Path]:
    """The mocks of the suite's folder, of each group's on the way down, and of the case's."""
    case, top = Path(os.path.abspath(folder)), Path(os.path.abspath(root))
    above = [each for each in case.parents if each == case.parent or top in each.parents]
    # A group may be called `evals` too, so the suite's folder is the outermost of that name.
    named = suite_folders(top)
    suites = [n for n, each in enumerate(above) if each.name == SUITE_FOLDER or each in named]
    if top.name == SUITE_FOLDER:
        above.append(top)
    elif suites:
        del above[suites[-1] + 1 :]
    bases = dict.fromkeys((*reversed(above), case))
    return [base / _MOCKS for base in bases if (base / _MOCKS).is_dir()]
