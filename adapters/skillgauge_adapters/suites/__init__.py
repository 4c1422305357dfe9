"""Readers of eval files. docs/cases.md and docs/case-formats.md describe each format."""

import functools
import pkgutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from skillgauge.kernel import Case, SuiteReader, hookimpl

# Several formats may start with `cases:` or be an eval.yaml. The easiest to tell goes first.
_READERS = {
    "golden": "golden:GoldenReader",
    "claude plugin eval": "plugin_eval:PluginEvalReader",
    "harbor": "harbor:HarborReader",
    "weighted checklist": "scenarios:ChecklistReader",
    "markdown scenario": "scenarios:MarkdownScenarioReader",
    "skill-up": "skill_up:SkillUpReader",
    "vally": "vally:VallyReader",
    "dotnet scenarios": "dotnet:DotnetReader",
    "expects": "expects:ExpectsReader",
    "promptfoo": "promptfoo:PromptfooReader",
    "trigger set": "trigger_sets:TriggerSetReader",
    "evals.json": "evals_json:EvalsJsonReader",
    "waza": "waza:WazaReader",
    "cases.yaml": "cases_yaml:CasesYamlReader",
}


class _LazyReader:
    """Imports a suite reader on first use.

    Most commands read no suite, and should not wait for every format to be imported.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    @functools.cached_property
    def _reader(self) -> SuiteReader:
        reader: SuiteReader = pkgutil.resolve_name(f"{__name__}.{_READERS[self.name]}")()
        return reader

    def find(self, evals: Path) -> Iterable[Path]:
        return self._reader.find(evals)

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        return self._reader.read(path, root)

    def answer_folders(self, path: Path, cases: Sequence[Case]) -> Iterable[Path]:
        # Not `isinstance`, which is slow for a protocol.
        own = getattr(self._reader, "answer_folders", None)
        return own(path, cases) if own else ()


@hookimpl
def skillgauge_suite_readers() -> Iterable[SuiteReader]:
    return map(_LazyReader, _READERS)
