"""Phase 1: the corpus reader and the pipeline. docs/production/phase1.md describes both.

Every command loads this module, so the work is imported where it is first needed.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

from skillgauge.kernel import (
    Ask,
    Case,
    Episode,
    Mode,
    Request,
    Runner,
    RunTrial,
    SuiteReader,
    TargetError,
    hookimpl,
)
from skillgauge.kernel.evidence import Product
from skillgauge_adapters.phase1.layout import CASES_FOLDER, MANIFEST


class CorpusReader:
    name = "phase1"

    def __init__(self, repository: Path | None = None) -> None:
        self._repository = repository

    def with_repository(self, repository: Path) -> SuiteReader:
        return CorpusReader(repository)

    def find(self, evals: Path) -> Iterable[Path]:
        is_corpus = (evals / MANIFEST).is_file() and (evals / CASES_FOLDER).is_dir()
        return [evals / MANIFEST] if is_corpus else []

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        if path not in self.find(path.parent):
            return None
        from skillgauge_adapters.phase1.corpus import load_corpus
        from skillgauge_adapters.phase1.dossiers import Dossiers
        from skillgauge_adapters.suites.documents import unread_file

        corpus = load_corpus(path.parent, self._repository)
        if dirt := Dossiers(corpus.repository).dirt():
            reason = f"{dirt}. Only the pinned commits count"
            return [*corpus.cases, unread_file(corpus.repository.resolve(), reason)]
        return corpus.cases

    def check_record(self, episode: Episode) -> None:
        from skillgauge_adapters.phase1.records import record_of

        record_of(episode)

    def product(self, corpus: Path, dossier_root: Path | None) -> Product | None:
        from skillgauge_adapters.phase1.product import Phase1Product

        return Phase1Product(corpus, dossier_root) if self.find(corpus) else None


class PipelineRunner:
    name = "phase1"
    modes: Sequence[Mode] = ("loaded",)
    phases = ("relevance", "reply_draft", "critic")

    def open(self, model: str, options: Mapping[str, Any]) -> AbstractAsyncContextManager[RunTrial]:
        raise TargetError(f"{self.name} is a pipeline, and answers no question. Name a model.")

    def foresee(self, request: Request, options: Mapping[str, Any]) -> Mapping[str, str]:
        from skillgauge_adapters.phase1.pipeline import foresee

        return foresee(request, options)

    async def conduct(self, request: Request, options: Mapping[str, Any], ask: Ask) -> str:
        from skillgauge_adapters.phase1.pipeline import conduct

        return await conduct(request, options, ask)


@hookimpl
def skillgauge_suite_readers() -> Iterable[SuiteReader]:
    return [CorpusReader()]


@hookimpl
def skillgauge_runners() -> Iterable[Runner]:
    return [PipelineRunner()]
