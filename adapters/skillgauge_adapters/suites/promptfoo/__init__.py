"""promptfoo's configuration, and the files of tests that it includes."""

import glob
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from skillgauge.files.text import read_text
from skillgauge.files.yaml import YamlMap
from skillgauge.kernel import SKILL_FILE, Case, InputError
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.documents import (
    each_readable_case,
    files_named,
    keys_of,
    load,
    located,
    shaped,
    under_key,
    unread_file,
    with_unique_ids,
)
from skillgauge_adapters.suites.fields import FieldError, Fields
from skillgauge_adapters.suites.fixtures import Fixtures
from skillgauge_adapters.suites.promptfoo.asserts import FILE, Asserts, filled

CONFIG = re.compile(r"promptfoo.*\.(ya?ml|json)", re.IGNORECASE)
_PROMPT_VARIABLES = (
    "prompt",
    "request",
    "query",
    "question",
    "task",
    "input",
    "message",
    "user_prompt",
)
_ROUTING = re.compile(r"trigger|routing", re.IGNORECASE)
_MOST_VARIANTS = 100


class PromptfooReader:
    name = "promptfoo"

    def find(self, evals: Path) -> Iterable[Path]:
        return [*files_named(evals, CONFIG), *shaped(evals, _are_tests)]

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        document = load(path)
        if _are_tests(document):
            return _PromptfooConfig(_including(path, root), root).cases(path, document)
        if not (
            keys_of(document) >= {"tests", "prompts"}
            or (CONFIG.fullmatch(path.name) and keys_of(document))
        ):
            return None
        with located(path):
            return with_unique_ids(_PromptfooConfig(path, root).all_cases())


def _are_tests(document: Any) -> bool:
    return isinstance(document, list) and any(
        keys_of(each) >= {"vars", "assert"} for each in document
    )


def _including(tests: Path, root: Path) -> Path | None:
    """The configuration that names this file."""
    tests = tests.absolute()
    for folder in tests.parents[:4]:
        for config in files_named(folder, CONFIG):
            if tests in map(Path.absolute, _PromptfooConfig(config, root).included()):
                return config
    return None


class _PromptfooConfig:
    def __init__(self, path: Path | None, root: Path) -> None:
        self._path = path
        self._fields = Fields((load(path) if path else None) or YamlMap(1), "a configuration", 1)
        self._root = (
            path.parent if path and not path.absolute().is_relative_to(root.absolute()) else root
        )

    def included(self) -> Iterator[Path]:
        for entry in self._entries():
            if self._path and isinstance(entry, str):
                folder, name = self._path.parent, entry.removeprefix(FILE)
                yield from (
                    folder / each for each in sorted(glob.glob(name, root_dir=folder)) or [name]
                )

    def all_cases(self) -> Iterator[Case]:
        assert self._path is not None
        yield from self.cases(
            self._path, [each for each in self._entries() if not isinstance(each, str)]
        )
        for file in self.included():
            try:
                Fixtures(file, self._root).require_inside(file, file.name)
                tests = load(file) if file.exists() else None
            except (ValueError, InputError) as error:
                yield unread_file(file, str(error).removesuffix("."))
                continue
            if tests is None:
                reason = "only YAML and JSON tests are" if file.exists() else "it is missing"
                yield unread_file(file, f"{self._path.name} includes it, and {reason}")
            else:
                yield from self.cases(file, tests if isinstance(tests, list) else [tests])
        if self._fields.value("scenarios"):
            yield unread_file(self._path, "its `scenarios` are not expanded")

    def cases(self, path: Path, tests: Sequence[Any]) -> list[Case]:
        fixtures, base = Fixtures(path, self._root), (self._path or path).parent

        def read_test(test: Fields, number: int) -> Iterator[Case]:
            usual = self._fields.section("default_test")
            given = usual.section("vars").rest() | test.section("vars").rest()
            variants = list(itertools.islice(_variants(given), _MOST_VARIANTS + 1))
            if len(variants) > _MOST_VARIANTS:
                raise test.error("vars", f"make over {_MOST_VARIANTS} cases: split the test")
            for variables, template in itertools.product(variants, self._templates()):
                builder = CaseBuilder(path, test.line, fixtures)
                values, skill = _read_variables(builder, variables, base)
                about = test.section("metadata")
                is_routing = _ROUTING.search(f"{path.stem} {about.optional('type')}")
                asserts = Asserts(builder, base, values, is_routing=bool(is_routing))
                asserts.add_all(test, usual)
                self._add_workspace(builder, base)
                case_id = test.name("description") or f"{path.stem}-{number}"
                yield builder.build(
                    case_id,
                    _prompt(builder, template, values, base),
                    skill=about.name("skill") or skill,
                )

        return each_readable_case(path, filter(None, tests), read_test)

    def _entries(self) -> list[Any]:
        tests = self._fields.value("tests")
        return tests if isinstance(tests, list) else [tests] if tests else []

    def _templates(self) -> list[str | None]:
        prompts = self._fields.entries("prompts", "raw", "id")
        return [
            each if isinstance(each, str) else each.optional("raw", "id") for each in prompts
        ] or [None]

    def _add_workspace(self, builder: CaseBuilder, base: Path) -> None:
        """Stage the first provider's working folder.

        A later provider is usually the arm without the skill.
        """
        providers = self._fields.value("providers")
        config = (
            under_key(providers[0], "config") if isinstance(providers, list) and providers else None
        )
        if (
            isinstance(folder := under_key(config, "working_dir"), str)
            and folder.strip("./")
            and "{{" not in folder
        ):
            builder.stage(folder, base, to=".")


def _variants(variables: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Each combination of the variables. A list of texts makes one test for each text."""

    def choices(value: Any) -> list[Any]:
        is_several = isinstance(value, list) and value and all(isinstance(v, str) for v in value)
        return list(value) if is_several else [value]

    for values in itertools.product(*map(choices, variables.values())):
        yield dict(zip(variables, values, strict=True))


def _read_variables(
    builder: CaseBuilder, variables: Mapping[str, Any], base: Path
) -> tuple[dict[str, str], str | None]:
    """The text of each variable, and the skill that one of them names.

    A trial is given that skill anyway.
    """
    values, skill = {}, None
    for name, value in variables.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if text.endswith(f"/{SKILL_FILE}") and " " not in text:
            skill, text = text.split("/")[-2].strip(".") or None, ""
        elif text.startswith(FILE):
            text = _text_file(builder, text, base)
        elif name.lower() in ("skill", "skill_name"):
            skill = text
        values[name.lower()] = text
    return values, skill


def _prompt(
    builder: CaseBuilder, template: str | None, values: Mapping[str, str], base: Path
) -> str:
    if template and not (template.startswith(FILE) and not template.endswith((".txt", ".md"))):
        text = _text_file(builder, template, base) if template.startswith(FILE) else template
        if (prompt := filled(text, values)).strip():
            return prompt
    # Code builds the prompt, mostly by putting the skill before one variable.
    if prompt := next(filter(None, map(values.get, _PROMPT_VARIABLES)), ""):
        return prompt
    raise FieldError(
        1,
        f"no template gives its prompt, and it has no variable "
        f"{', '.join(_PROMPT_VARIABLES[:3])} or the like",
    )


def _text_file(builder: CaseBuilder, reference: str, base: Path) -> str:
    if re.search(r"\.([cm]?js|ts|py)(:\w+)?$", reference):
        raise FieldError(1, f"{reference} is code, which reading a suite never runs")
    return read_text(builder.locate(reference.removeprefix(FILE), base))
