"""waza's `eval.yaml`, with its task files or its CSV of prompts."""

import glob
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from skillgauge.files.yaml import YamlMap
from skillgauge.kernel import MAX_TURNS, SKILL_FILE, Case, SimulatedUser
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.documents import (
    EVAL_YAML,
    files_named,
    gather,
    keys_of,
    load,
    located,
    read_suite_text,
    under_key,
)
from skillgauge_adapters.suites.fields import FieldError, Fields
from skillgauge_adapters.suites.fixtures import Fixtures
from skillgauge_adapters.suites.tables import rows_of
from skillgauge_adapters.suites.waza.graders import add_expected, add_grader
from skillgauge_adapters.suites.waza.mocks import add_commands, add_servers

_VARIABLE = re.compile(r"\{\{\s*\.Vars\.(\w+)\s*\}\}")
_NEEDS = ("repos", "workdir", "instruction_files", "disabled_skills")
"""Keys that give a task what no trial is given: other programs, other instructions."""


class _WazaTask(NamedTuple):
    path: Path
    fields: Fields


class WazaReader:
    name = "waza"

    def find(self, evals: Path) -> Iterable[Path]:
        return files_named(evals, EVAL_YAML)

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        document = load(path)
        keys = keys_of(document)
        # caliper's files have `tasks` too, beside `skills`. skillgrade's tasks have `instruction`.
        if not keys & {"tasks", "tasks_from"} or "skills" in keys:
            return None
        tasks = under_key(document, "tasks")
        if isinstance(tasks, list) and any("instruction" in keys_of(each) for each in tasks):
            return None
        suite = _WazaSuite(path, Fields(document, "", 1), Fixtures(path, root))
        with located(path):
            if suite.spec.value("tasks_from"):
                return list(suite.cases_from_csv())
            tasks = list(suite.tasks())
        return [case for case in gather(tasks, suite.case) if case]


class _WazaSuite(NamedTuple):
    path: Path
    spec: Fields
    fixtures: Fixtures

    def tasks(self) -> Iterator[_WazaTask | Path]:
        seen: set[Path] = set()
        if not (entries := self.spec.entries("tasks", "include")):
            raise self.spec.error("tasks", "is empty")
        for entry in entries:
            if isinstance(entry, Fields) and "include" not in entry.keys:
                yield _WazaTask(self.path, entry)
                continue
            for file in self._matching(entry if isinstance(entry, str) else entry.text("include")):
                if file not in seen:
                    seen.add(file)
                    yield file

    def case(self, source: _WazaTask | Path) -> Case | None:
        """The task's case, or None if the task is switched off."""
        path = source if isinstance(source, Path) else source.path
        with located(path):
            task = Fields(load(path), "a task", 1) if isinstance(source, Path) else source.fields
            if not task.flag("enabled", True):
                return None
            builder = CaseBuilder(path, task.line, self.fixtures)
            inputs, expected = task.section("inputs"), task.section("expected")
            if prompt_file := inputs.optional("prompt_file"):
                prompt = read_suite_text(builder.locate(prompt_file, path.parent))
            else:
                prompt = inputs.optional("prompt") or task.text("prompt")
            self._add_files(task, inputs, builder)
            builder.block_for(_NEEDS, task, inputs)
            _add_turns(builder, task, inputs)
            builder.add_env(inputs.value("environment"))
            inputs.ignore("prompt")
            task.ignore("name")
            builder.block_for(inputs.unread, inputs)
            self._add_hooks(builder)
            self._add_mocks(builder, task)
            should_trigger = expected.flag("should_trigger", True)
            add_expected(expected, builder)
            for grader in task.sections("graders"):
                add_grader(grader, builder, self.path.parent)
            for checkpoint in task.sections("checkpoints"):
                turn = checkpoint.optional("after_turn")
                builder.cannot_run(f"the checkpoint after turn {turn}", "checks see only the end")
            return self._finish(builder, task.text("id", "name"), prompt, should_trigger, task)

    def cases_from_csv(self) -> Iterator[Case]:
        finder = CaseBuilder(self.path, self.spec.line, self.fixtures)
        table = finder.locate(self.spec.text("tasks_from"), self.path.parent)
        rows = _rows(table)
        bounds = self.spec.items("range") or [1, len(rows)]
        if [*map(type, bounds)] != [int, int] or not 1 <= bounds[0] <= min(bounds[1], len(rows)):
            raise self.spec.error("range", f"must be [FIRST, LAST], within the {len(rows)} rows")
        inputs = self.spec.section("inputs")
        defaults = {key: inputs.spelling(key) or "" for key in inputs.keys}
        for number, (line, row) in list(enumerate(rows, 1))[bounds[0] - 1 : bounds[1]]:
            builder = CaseBuilder(table, line, self.fixtures)
            task = Fields(YamlMap(line), "", line)
            self._add_hooks(builder)
            self._add_mocks(builder, task)
            with located(table):
                prompt = _fill(row.get("prompt", ""), defaults | row, line)
            case_id = row.get("id") or row.get("name") or f"row-{number}"
            yield self._finish(builder, case_id, prompt, True, task)

    def _matching(self, pattern: str) -> list[Path]:
        folder = self.path.parent
        try:
            self.fixtures.require_inside(folder / pattern, pattern)
            files = [folder / name for name in sorted(glob.glob(pattern, root_dir=folder))]
            for file in files:
                self.fixtures.require_inside(file, pattern)
        except ValueError as error:
            raise self.spec.error("tasks", f"is refused: {error}") from None
        if not files:
            raise self.spec.error("tasks", f"has {pattern!r}, which matches no file")
        return files

    def _add_files(self, task: Fields, inputs: Fields, builder: CaseBuilder) -> None:
        # Of `context`, waza uses this key alone. The model is shown none of it.
        if fixture := inputs.section("context").optional("fixture"):
            builder.stage(fixture, self.path.parent, to=".")
        base = self.path.parent / (task.optional("context_dir") or "fixtures")
        for entry in inputs.entries("files", "path"):
            if isinstance(entry, Fields) and (content := entry.spelling("content")):
                builder.stage_text(entry.text("path"), content)
            else:
                builder.stage(entry if isinstance(entry, str) else entry.text("path"), base)

    def _add_mocks(self, builder: CaseBuilder, task: Fields) -> None:
        """A task's own server wins, and its list of commands takes the place of the suite's."""
        folder = self.path.parent
        add_servers(builder, task, folder)
        add_commands(builder, task, folder)
        with located(self.path):
            add_servers(builder, self.spec, folder)
            if task.value("command_mocks") is None:
                add_commands(builder, self.spec, folder)
            live = self.spec.section("config").section("mcp_servers").rest().keys()
        for name in sorted(live - {each.name for each in builder.mocks}):
            builder.block(f"it needs {name} of `mcp_servers`, which trials are not given")

    def _add_required_skills(self, builder: CaseBuilder, task: Fields) -> None:
        config = self.spec.section("config")
        folders = task.texts("skill_directories") or config.texts("skill_directories")
        bases = [self.path.parent / each for each in folders]
        for name in sorted(set(config.texts("required_skills")) - {self.spec.name("skill")}):
            places = (each for base in bases for each in (base / name, base) if each.name == name)
            if skill := next((each for each in places if (each / SKILL_FILE).is_file()), None):
                builder.add_skills(skill.name, skill.parent)
            else:
                builder.block(f"{name}, of `required_skills`, is not in `skill_directories`")

    def _add_hooks(self, builder: CaseBuilder) -> None:
        """Add the hooks that run before a task.

        Later hooks only clean up, and a workspace is thrown away anyway.
        """
        with located(self.path):
            hooks = self.spec.section("hooks")
            for hook in hooks.sections("before_run") + hooks.sections("before_task"):
                command = hook.text("command")
                script = re.fullmatch(r"(?:(?:ba)?sh |python3? )?(\S+\.(?:sh|py))", command.strip())
                if script:
                    builder.set_up_by(script[1], self.path.parent)
                else:
                    builder.setup.append(
                        command if hook.flag("error_on_fail", False) else f"({command}\n) || true"
                    )

    def _finish(
        self, builder: CaseBuilder, case_id: str, prompt: str, should_trigger: bool, task: Fields
    ) -> Case:
        """Adds what eval.yaml says of every task."""
        with located(self.path):
            skill = self.spec.name("skill")
            for grader in self.spec.sections("graders"):
                add_grader(grader, builder, self.path.parent)
            builder.block_for(_NEEDS, self.spec, self.spec.section("config"))
            self._add_required_skills(builder, task)
        return builder.build(
            case_id, prompt, should_trigger=should_trigger, skill=skill, extra=task.rest()
        )


def _add_turns(builder: CaseBuilder, task: Fields, inputs: Fields) -> None:
    builder.turns += inputs.texts("follow_up_prompts") + task.texts("follow_up_prompts")
    if responder := inputs.section_or_none("responder"):
        most = responder.whole("max_followups", 1, MAX_TURNS)
        user = SimulatedUser(responder.text("instructions"))
        builder.user = evolve(user, max_turns=most) if most else user
    elif inputs.value("responder"):
        builder.user = SimulatedUser(inputs.text("responder"))


def _rows(table: Path) -> list[tuple[int, dict[str, str]]]:
    with located(table):
        rows = rows_of(read_suite_text(table))
        if not any("prompt" in row for _, row in rows):
            needed = "a header of names, with `prompt`, and then a row for each task"
            raise FieldError(1, f"it must start with {needed}")
        return rows


def _fill(template: str, values: dict[str, str], line: int) -> str:
    if not template.strip():
        raise FieldError(line, "`prompt` is empty")
    unknown = [name for name in _VARIABLE.findall(template) if name.lower() not in values]
    if unknown or "{{" in _VARIABLE.sub("", template):
        raise FieldError(line, "only {{.Vars.NAME}}, for a column or an input, is filled in")
    return _VARIABLE.sub(lambda found: values[found[1].lower()], template)
