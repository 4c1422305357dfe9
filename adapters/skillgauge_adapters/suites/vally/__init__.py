"""Vally's `eval.yaml`, with its `stimuli`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from skillgauge.kernel import Case
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.checks import add_tool_lists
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
from skillgauge_adapters.suites.vally.graders import Graders
from skillgauge_adapters.suites.vally.parameters import fill_in, read_parameters
from skillgauge_adapters.suites.yaml_values import as_yaml_1_2

_NEEDS = ("git", "mcp_servers", "agents")
_HOW_IT_RUNS = ("max_turns", "max_tokens", "max_duration", "max_agent_duration")
_SHARED = ("environment", "agent_environment", "grading_environment", "scoring", "tags")
_PROJECT_FILE = ".vally.yaml"


class VallyReader:
    name = "vally"

    def find(self, evals: Path) -> Iterable[Path]:
        return shaped(evals, lambda document: "stimuli" in keys_of(document))

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        if "stimuli" not in keys_of(document := load(path)):
            return None
        document, fixtures = as_yaml_1_2(document), Fixtures(path, root)
        suite, parameters = Fields(document, "", 1), read_parameters(path)
        with located(path):
            stimuli = suite.items("stimuli")
            for key in _SHARED:
                fill_in(suite.value(key), parameters)

        def read_case(stimulus: Fields, number: int) -> Iterator[Case]:
            stimulus = Fields(fill_in(stimuli[number - 1], parameters), "", stimulus.line)
            builder = CaseBuilder(path, stimulus.line, fixtures)
            loaded = [
                name for each in (suite, stimulus) for name in _add_environment(builder, each, root)
            ]
            if builder.env:  # They are for the agent alone.
                builder.setup = [f"unset {' '.join(builder.env)}; {each}" for each in builder.setup]
            if stimulus.value("attachments"):
                way_out = "list them under `files`, and name them in the prompt"
                builder.block(f"a trial's prompt takes no `attachments`: {way_out}")
            builder.block_for(["simulation"], stimulus)
            builder.block_if_mocked(suite.keys)
            prompt, *builder.turns = stimulus.texts("turns") or [stimulus.text("prompt")]
            graders = suite.sections("graders") + stimulus.sections("graders")
            Graders(builder, stimulus.texts("rubric")).add_all(graders, suite.section("scoring"))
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
        if file.value("dest_root") == "assets":
            builder.block("it needs `dest_root: assets`, which trials are not given")
        builder.stage(file.text("src"), folder, to=file.text("dest"))
    builder.setup += environment.texts("commands")
    builder.add_env(environment.value("env"))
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
