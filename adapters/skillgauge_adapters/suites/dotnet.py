"""The `scenarios` of dotnet's skill validator."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from skillgauge.kernel import Case
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.checks import add_check, add_tool_lists, describe
from skillgauge_adapters.suites.documents import (
    each_readable_case,
    keys_of,
    load,
    shaped,
    under_key,
)
from skillgauge_adapters.suites.fields import Fields
from skillgauge_adapters.suites.fixtures import Fixtures

_KEYS = {"name", "prompt", "setup", "assertions", "rubric", "timeout", "expect_activation"}
_KEYS |= {"expect_tools", "reject_tools", "max_turns", "max_tokens"}


class DotnetReader:
    name = "dotnet scenarios"

    def find(self, evals: Path) -> Iterable[Path]:
        return (path for path in shaped(evals, _scenarios) if path.suffix.lower() != ".json")

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        if path.suffix.lower() == ".json" or not (scenarios := _scenarios(load(path))):
            return None
        fixtures = Fixtures(path, root)

        def read_case(fields: Fields, number: int) -> Iterator[Case]:
            builder = CaseBuilder(path, fields.line, fixtures)
            _add_setup(builder, fields.section("setup"))
            for each in fields.entries("assertions", "type"):
                if isinstance(each, str):
                    builder.criterion(each)
                    continue
                each.ignore("command_timeout")
                if not add_check(builder, kind := each.text("type"), each):
                    builder.cannot_run(describe(kind, each))
            builder.rubric += fields.texts("rubric")
            add_tool_lists(builder, fields)
            case_id, prompt = fields.name("name", "id") or str(number), fields.text("prompt")
            builder.is_negative |= not fields.flag("expect_activation", True)
            fields.ignore("timeout", "description", "tags")
            builder.name_the_rest(fields, "the key")
            yield builder.build(case_id, prompt)

        return each_readable_case(path, scenarios, read_case)


def _scenarios(document: Any) -> list[Any] | None:
    listed = under_key(document, "scenarios")
    entries = [each for each in listed if each is not None] if isinstance(listed, list) else []
    keys = set().union(*map(keys_of, entries))
    return entries if "prompt" in keys and len(keys & _KEYS) > len(keys - _KEYS) else None


def _add_setup(builder: CaseBuilder, setup: Fields) -> None:
    folder = builder.path.parent
    if setup.flag("copy_test_files", False):
        for each in sorted(folder.iterdir()):
            if each.name != builder.path.name:
                builder.stage(each.name, folder)
    for file in setup.sections("files"):
        if (content := file.spelling("content")) is not None:
            builder.stage_text(file.text("path"), content)
        else:
            builder.stage(file.text("source", "path"), to=file.text("path"))
    builder.setup += setup.texts("commands")
    builder.block_for(setup.unread, setup)
