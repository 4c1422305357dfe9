"""Vally's `eval.yaml`, with its `stimuli`."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from skillgauge.kernel import Case
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.checks import (
    Dialect,
    add_check,
    add_tool,
    add_tool_lists,
)
from skillgauge_adapters.suites.documents import (
    each_readable_case,
    keys_of,
    load,
    located,
    shaped,
    under_key,
)
from skillgauge_adapters.suites.fields import Fields
from skillgauge_adapters.suites.fixtures import Fixtures
from skillgauge_adapters.suites.programs import add_program

_DIALECT = Dialect(absent_file_passes=True)
_NEEDS = ("git", "mcp_servers", "env", "agents")
_HOW_IT_RUNS = ("max_turns", "max_tokens", "max_duration", "max_agent_duration")
_JUDGING = ("threshold", "scoring", "model", "models", "evidence", "reasoning_effort")
_PROJECT_FILE = ".vally.yaml"


class VallyReader:
    name = "vally"

    def find(self, evals: Path) -> Iterable[Path]:
        return shaped(evals, lambda document: "stimuli" in keys_of(document))

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        if "stimuli" not in keys_of(document := load(path)):
            return None
        suite, fixtures = Fields(document, "", 1), Fixtures(path, root)
        with located(path):
            stimuli = suite.items("stimuli")

        def read_case(stimulus: Fields, number: int) -> Iterator[Case]:
            builder = CaseBuilder(path, stimulus.line, fixtures)
            loaded = [
                name for each in (suite, stimulus) for name in _add_environment(builder, each, root)
            ]
            for attachment in stimulus.texts("attachments"):
                builder.stage(attachment, path.parent)
            builder.block_for(["simulation"], stimulus)
            builder.block_if_mocked(suite.keys)
            prompt, *builder.turns = stimulus.texts("turns") or [stimulus.text("prompt")]
            builder.rubric += stimulus.texts("rubric")
            for grader in suite.sections("graders") + stimulus.sections("graders"):
                _add_grader(builder, grader)
            _add_constraints(builder, stimulus.section("constraints"))
            tagged = stimulus.section("tags").texts("skill") or suite.section("tags").texts("skill")
            named = set(tagged or loaded)
            yield builder.build(
                stimulus.name("name") or str(number),
                prompt,
                should_trigger=stimulus.flag("expect_activation", True),
                skill=named.pop() if len(named) == 1 else None,
                extra=stimulus.rest(),
            )

        return each_readable_case(path, stimuli, read_case)


def _add_environment(builder: CaseBuilder, holder: Fields, root: Path) -> list[str]:
    """Returns the skills that it loads."""
    folder = builder.path.parent
    for file in holder.section("grading_environment").sections("files"):
        builder.hide(file.text("src"), folder, to=file.text("dest"))
    key = "agent_environment" if "agent_environment" in holder.keys else "environment"
    if isinstance(name := holder.value(key), str):
        above = (
            each for each in builder.path.absolute().parents if each.is_relative_to(root.absolute())
        )
        folder = next((each for each in above if (each / _PROJECT_FILE).is_file()), folder)
        project = load(folder / _PROJECT_FILE) if (folder / _PROJECT_FILE).is_file() else None
        if (found := (under_key(project, "environments") or {}).get(name)) is None:
            builder.block(f"its environment {name!r} is in no {_PROJECT_FILE}")
            return []
        environment = Fields(found, "an environment", 1)
    else:
        environment = holder.section(key)
    for file in environment.sections("files"):
        builder.stage(file.text("src"), folder, to=file.text("dest"))
    builder.setup += environment.texts("commands")
    builder.block_for(_NEEDS, environment)
    builder.block_if_mocked(environment.keys)
    for written in environment.texts("skills"):
        builder.add_skills(written, folder)
    paths = (
        PurePosixPath(each.strip().removesuffix("SKILL.md")) for each in environment.texts("skills")
    )
    return [path.name for path in paths if path.name not in ("", "..", "skills")]


def _add_constraints(builder: CaseBuilder, constraints: Fields) -> None:
    builder.expects += constraints.texts("expect_skills")
    builder.forbids += constraints.texts("reject_skills")
    add_tool_lists(builder, constraints)
    constraints.ignore(*_HOW_IT_RUNS)
    builder.name_the_rest(constraints, "the constraint")


def _add_grader(builder: CaseBuilder, grader: Fields) -> None:
    kind, config = grader.text("type").strip().lower(), grader.section("config")
    label = f"{kind} grader"
    if limited := grader.keys & {"turn", "scope"}:
        builder.cannot_run(label, f"checks see the whole trial, and not one `{min(limited)}`")
        return
    match kind:
        case "skill-invocation":
            builder.expects += config.texts("required")
            builder.forbids += config.texts("disallowed")
        case "tool-calls":
            for key, wanted in (("required", True), ("disallowed", False)):
                for call in config.entries(key, "name"):
                    _add_call(builder, call, wanted)
        case "tool-call-count" if "tools" not in config.keys:
            builder.check("calls_tool", "*", max=config.whole("max"))
        case "prompt" | "panel":
            # Without a prompt of its own, it judges the stimulus's rubric.
            if own := config.optional("prompt"):
                builder.criterion(own)
            elif not builder.rubric:
                builder.criterion("The agent does what the task asks, correctly and completely.")
            config.ignore(*_JUDGING)
        case "program":
            words = [config.text("program"), *config.texts("args")]
            words = (
                ["bash", "-c", words[0] + " " + shlex.join(words[1:])]
                if config.flag("shell", False)
                else words
            )
            add_program(builder, label, words, builder.path.parent, 1.0)
            config.ignore("timeout")
        case _:
            if not add_check(builder, kind, config, _DIALECT):
                builder.cannot_run(label)
            return
    builder.name_the_rest(config, f"{label}:")


def _add_call(builder: CaseBuilder, call: str | Fields, wanted: bool) -> None:
    if isinstance(call, str):
        add_tool(builder, call, wanted=wanted)
        return
    name, least = call.text("name"), call.whole("min_count")
    command, path = call.optional("command"), call.optional("path")
    if rest := call.rest():
        # Without it, a prohibition would be wider than the one that was written.
        builder.cannot_run(f"a call to {name} with `{min(rest)}`")
    else:
        add_tool(builder, name, wanted=wanted, command=command, path=path, min=least)
