"""A promptfoo configuration's tests, with its scenarios and its `defaultTest`, as cases."""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from skillgauge.files.yaml import YamlMap
from skillgauge.kernel import Case, InputError
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.documents import (
    each_readable_case,
    under_key,
    unread_file,
    with_unique_ids,
)
from skillgauge_adapters.suites.fields import FieldError, Fields
from skillgauge_adapters.suites.fixtures import Fixtures
from skillgauge_adapters.suites.promptfoo.asserts import Asserts
from skillgauge_adapters.suites.promptfoo.csv_tests import read_csv_tests
from skillgauge_adapters.suites.promptfoo.prompts import (
    Prompt,
    as_one_message,
    prompt_text,
    read_prompts,
    refers_to,
)
from skillgauge_adapters.suites.promptfoo.references import FILE, References, is_file
from skillgauge_adapters.suites.promptfoo.templates import Environment, TemplateRefused
from skillgauge_adapters.suites.promptfoo.variables import combinations, skill_named_in

_PROMPT_VARIABLES = "prompt request query question task input message user_prompt"
_ROUTING = re.compile(r"trigger|routing", re.IGNORECASE)
_CODE_OPTIONS = ("transform", "postprocess", "transform_vars")
_ANSWER_FORMS = ("response_format", "output_format", "output_schema")


class Config:
    def __init__(self, path: Path, root: Path, *, is_only_tests: bool = False) -> None:
        """With `is_only_tests`, the file is a list of tests that no configuration includes."""
        self._path = path
        self._root = root if path.absolute().is_relative_to(root.absolute()) else path.parent
        self._references = references = References(path.parent, Fixtures(path, self._root))
        written = YamlMap(1) if is_only_tests else references.dereferenced(references.data(path))
        self._fields = Fields(written, "a configuration", 1)
        self._tests = FILE + path.name if is_only_tests else self._fields.value("tests")
        self._stored_outputs: set[str] = set()

    def cases(self, only: Path | None = None) -> list[Case]:
        """With `only`, just the cases of that included file."""
        scenarios = self._scenarios()
        has_none = not (self._tests or scenarios) and self._fields.value("default_test")
        cases = [*self._cases_of([YamlMap(1)] if has_none else self._tests, self._path, (), only)]
        for path, scenario in scenarios:
            for shared in self._listed(scenario.value("config")):
                layer = Fields(shared, "each item of a scenario's `config`", scenario.line)
                tests = scenario.value("tests") or [YamlMap(scenario.line)]
                cases += self._cases_of(tests, path, [layer], only)
        return with_unique_ids(cases)

    def _scenarios(self) -> list[tuple[Path, Fields]]:
        found = []
        for entry in _as_list(self._fields.value("scenarios")):
            paths = self._references.paths(entry) if is_file(entry) else []
            for path in paths or [self._references.path(entry) if is_file(entry) else self._path]:
                listed = _as_list(self._references.data(path) if is_file(entry) else entry)
                found += [(path, Fields(each, "a scenario", 1)) for each in listed]
        return found

    def _listed(self, written: Any) -> list[Any]:
        return [item for each in _as_list(written) for item in _as_list(self._loaded(each))]

    def _loaded(self, value: Any) -> Any:
        return self._references.data(self._references.path(value)) if is_file(value) else value

    def _cases_of(
        self, tests: Any, source: Path, shared: Sequence[Fields], only: Path | None
    ) -> Iterator[Case]:
        entries = [under_key(each, "path") or each for each in _as_list(tests)]
        if _is_wanted(source, only):
            yield from self._read(source, [e for e in entries if not isinstance(e, str)], shared)
        for entry in (each for each in entries if isinstance(each, str)):
            named = self._path.parent / entry.removeprefix(FILE)
            try:
                paths = self._references.paths(entry)
            except FieldError as error:
                yield from [] if only else [unread_file(named, str(error))]
                continue
            if not paths and not only:
                yield unread_file(named, f"{source.name} includes it, and it is missing")
            for path in (each for each in paths if _is_wanted(each, only)):
                try:
                    yield from self._read(only or path, self._tests_in(path), shared)
                except (FieldError, InputError) as error:
                    yield unread_file(path, str(error).removesuffix("."))

    def _tests_in(self, path: Path) -> list[Any]:
        if path.suffix.lower() == ".csv":
            return list(read_csv_tests(path))
        if (tests := self._references.data(path)) is None:
            reason = "only tests in YAML, JSON and CSV are read"
            raise FieldError(1, f"{self._path.name} includes it, and {reason}")
        return _as_list(self._references.dereferenced(tests))

    def _read(self, path: Path, tests: Sequence[Any], shared: Sequence[Fields]) -> list[Case]:
        fixtures, is_included = Fixtures(path, self._root), path != self._path
        is_included |= not self._fields.keys

        def read_test(own: Fields, number: int) -> Iterator[Case]:
            if is_included and path.suffix.lower() != ".csv":
                own = Fields(self._references.with_files(tests[number - 1]), "a test", own.line)
            try:
                yield from self._test_cases(path, fixtures, [self._default, *shared, own], number)
            except TemplateRefused as error:
                raise FieldError(own.line, str(error)) from None

        return each_readable_case(path, tests, read_test)

    def _test_cases(
        self, path: Path, fixtures: Fixtures, layers: Sequence[Fields], number: int
    ) -> Iterator[Case]:
        """`layers` are the default test, the scenario's part if there is one, and the test."""
        test, options = _merged(layers), _merged([each.section("options") for each in layers])
        about = _merged([each.section("metadata") for each in layers])
        given: dict[str, Any] = {}
        for layer in layers:
            given |= self._variables(layer, path.parent if layer is layers[-1] else None)
        expands = not options.flag("disable_var_expansion", False)
        asserting = layers[1:] if options.flag("disable_default_asserts", False) else layers
        is_routing = bool(_ROUTING.search(f"{path.stem} {about.value('type')}"))
        prefix, suffix = (
            options.spelling(key) or self._default.section("options").spelling(key) or ""
            for key in ("prefix", "suffix")
        )
        case_id = _merged(layers[1:]).name("description") or f"{path.stem}-{number}"
        for variables in combinations(given, self._references, expands=expands):
            variables = {"env": Environment(self._fields.value("env") or {}), **variables}
            for prompt in self._prompts_of(test, variables):
                builder = CaseBuilder(path, layers[-1].line, fixtures)
                self._block_what_differs(builder, test, options, prompt)
                text = prompt_text(prefix + prompt.template + suffix, variables)
                asserts = Asserts(builder, self._references, variables, text, options, is_routing)
                asserts.add_all([a for each in asserting for a in each.sections("assert")], test)
                if not (message := as_one_message(text)).strip():
                    raise FieldError(1, "its prompt is empty")
                yield builder.build(
                    case_id,
                    self._with_provider(builder, message),
                    skill=about.name("skill") or skill_named_in(given),
                )
        self._stored_outputs.update(options.texts("store_output_as"))

    @functools.cached_property
    def _default(self) -> Fields:
        return Fields(
            self._loaded(self._fields.value("default_test")) or YamlMap(1), "`defaultTest`", 1
        )

    @functools.cached_property
    def _provider(self) -> Fields:
        """The first provider. A later one is usually the arm without the skill."""
        listed = self._listed_providers()
        first, name = listed[0] if listed else None, None
        if isinstance(first, YamlMap) and len(first) == 1 and not under_key(first, "id"):
            [(name, first)] = first.items()
        provider = first if isinstance(first, YamlMap) else YamlMap(1)
        provider.setdefault("id", first if isinstance(first, str) else name)
        return Fields(provider, "a provider", 1)

    def _listed_providers(self) -> list[Any]:
        written = _as_list(self._fields.value("providers") or self._fields.value("targets"))[:1]
        is_data = written and str(written[0]).endswith((".yaml", ".yml", ".json"))
        return self._listed(written) if is_data else written

    @functools.cached_property
    def _prompts(self) -> list[Prompt]:
        written = self._fields.value("prompts")
        prompts = read_prompts(written, self._references) if written else ()
        return [each for each in prompts if each.is_among(_names(self._provider, "prompts"))]

    def _prompts_of(self, test: Fields, variables: dict[str, Any]) -> list[Prompt]:
        if not self._fields.value("prompts"):
            names = {name.lower(): name for name in variables}
            if not (found := [names[each] for each in _PROMPT_VARIABLES.split() if each in names]):
                raise FieldError(1, "no template gives its prompt, and it has no variable `prompt`")
            return [Prompt(f"{{{{ {found[0]} }}}}", found[0])]
        if not (prompts := [p for p in self._prompts if p.is_among(_names(test, "prompts"))]):
            raise FieldError(1, "its `prompts` name none of the configuration's")
        return prompts

    def _variables(self, layer: Fields, base: Path | None) -> dict[str, Any]:
        if not isinstance(written := layer.value("vars"), str | list):
            return layer.section("vars").rest()
        variables: dict[str, Any] = {}
        for name in map(str, _as_list(written)):
            for path in self._references.paths(name, base) or [self._references.path(name)]:
                loaded = self._references.with_files(self._references.data(path))
                variables |= Fields(loaded, f"the `vars` in {path.name}", layer.line).rest()
        return variables

    def _block_what_differs(
        self, builder: CaseBuilder, test: Fields, options: Fields, prompt: Prompt
    ) -> None:
        """Skip a case if promptfoo would ask something else, or check something else."""
        provider = self._provider
        own = test.section_or_none("provider") or provider
        code = [key for key in _CODE_OPTIONS if options.value(key) or own.value(key)]
        code += ["assertScoringFunction"] if test.value("assert_scoring_function") else []
        code += [key for key in ("extensions", "nunjucks_filters") if self._fields.value(key)]
        for key in code:
            builder.block(f"its `{key}` is code that may change the prompt or the verdict")
        if prompt.fault:
            builder.block(prompt.fault)
        builder.block_for(["provider_output"], test)
        settings = [
            options,
            own.section("config"),
            Fields(prompt.config or YamlMap(1), "`config`", 1),
        ]
        builder.block_for(_ANSWER_FORMS, *settings)
        known = [str(provider.value(key) or "") for key in ("label", "id")]
        wanted = _names(test, "providers")
        if wanted is not None and not any(refers_to(each, *known) for each in wanted):
            builder.block("its `providers` leave out the first provider, which a trial stands for")
        for name in self._stored_outputs:
            if re.search(rf"\b{re.escape(name)}\b", f"{prompt.template} {test.rest()}"):
                builder.block(f"it uses `{name}`, the answer to an earlier test")

    def _with_provider(self, builder: CaseBuilder, message: str) -> str:
        """Stage the provider's working folder, and put its system prompt before the message."""
        config = self._provider.section("config")
        folder = config.value("working_dir")
        if isinstance(folder, str) and folder.strip("./"):
            if "{{" in folder:
                builder.block("a template names its `working_dir`")
            else:
                builder.stage(folder, self._references.base, to=".")
        keys = ("custom_system_prompt", "append_system_prompt")
        return "\n\n".join([*filter(None, map(config.optional, keys)), message])


def _as_list(value: Any) -> list[Any]:
    return [each for each in (value if isinstance(value, list) else [value]) if each is not None]


def _is_wanted(path: Path, only: Path | None) -> bool:
    return only is None or os.path.abspath(path) == os.path.abspath(only)


def _names(fields: Fields, key: str) -> list[str] | None:
    return None if fields.value(key) is None else fields.texts(key)


def _merged(layers: Sequence[Fields]) -> Fields:
    """One mapping, in which a later layer's key replaces an earlier one's."""
    mapping = YamlMap(layers[-1].line)
    for layer in layers:
        for key in layer.keys:
            if (value := layer.value(key)) is not None:
                mapping[key] = value
                mapping.spelling[key] = layer.spelling(key) or ""
    return Fields(mapping, "a test", mapping.line)
