"""NVIDIA's `expects`: queries that follow one another, each with checks in prose."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from skillgauge.kernel import Case
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.documents import (
    each_readable_case,
    keys_of,
    load,
    shaped,
    under_key,
)
from skillgauge_adapters.suites.fields import Fields
from skillgauge_adapters.suites.fixtures import Fixtures
from skillgauge_adapters.suites.harbor.image import require_environment


class ExpectsReader:
    name = "expects"

    def find(self, evals: Path) -> Iterable[Path]:
        return shaped(evals, _steps)

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        if not (steps := _steps(document := load(path))):
            return None
        suite, fixtures = Fields(document, "", 1), Fixtures(path, root)
        asked: list[str] = []

        def read_case(step: Fields, number: int) -> Iterator[Case]:
            builder = CaseBuilder(path, step.line, fixtures)
            asked.append(step.text("query"))
            # A step starts from what the earlier ones did.
            prompt, *builder.turns = asked
            builder.rubric += step.texts("checks")
            step.ignore("name", "id", "description")
            builder.name_the_rest(step, "the key")
            _add_needs(builder, suite, asked)
            skill = next(iter(suite.texts("skills")), None)
            yield builder.build(f"{path.stem}-{number}", prompt, skill=skill)

        return each_readable_case(path, steps, read_case)


def _steps(document: Any) -> list[Any] | None:
    listed = under_key(document, "expects")
    is_ours = isinstance(listed, list) and any("query" in keys_of(each) for each in listed)
    return [each for each in listed if each is not None] if is_ours else None


def _add_needs(builder: CaseBuilder, suite: Fields, asked: Sequence[str]) -> None:
    resources = suite.section("resources")
    if platforms := resources.value("platforms"):
        names = platforms if isinstance(platforms, dict | list) else [platforms]
        builder.block(f"it is written for {' or '.join(map(str, names))}, and a trial has no GPU")
    elif suite.value("resources"):
        needed = ", ".join(sorted(resources.keys))
        builder.block(f"it needs the `resources` {needed}, which trials lack")
    elif any(map(suite.value, ("env", "profile", "prerequisites"))):
        builder.block("it assumes a deployment that is already running")
    elif any("{{" in query for query in asked):
        builder.block("its query has a {{placeholder}} that only its own harness fills in")
    require_environment(builder, builder.path.parent / "environment")
