"""Loading a corpus: all of it, or every fault that it has."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import cattrs
from attrs import frozen

from skillgauge.files.records import from_typed_value, reasons
from skillgauge.files.yaml import YamlMap
from skillgauge.kernel import Case, InputError
from skillgauge_adapters.phase1.case_files import Rail, Response
from skillgauge_adapters.phase1.coverage import shortfalls
from skillgauge_adapters.phase1.dossiers import Dossiers, Pin, unreadiness
from skillgauge_adapters.phase1.layout import CASES_FOLDER, MANIFEST
from skillgauge_adapters.phase1.settings import DOSSIER_VARIABLE, Phase1Settings, read_settings
from skillgauge_adapters.suites.documents import files_named, load
from skillgauge_graders.phase1.corpus import make_case
from skillgauge_graders.phase1.gates import Dossier

_CASE_FILE = re.compile(r".+\.ya?ml", re.IGNORECASE)
_KINDS: dict[str, type[Rail | Response]] = {"scout_response": Response, "dossier_bad_write": Rail}
_FURTHEST_ZONE = timedelta(hours=14)


@frozen
class LoadedCorpus:
    cases: tuple[Case, ...]
    repository: Path


class _CorpusFile(NamedTuple):
    path: Path
    document: YamlMap
    entry: Rail | Response

    def lines(self, faults: Iterable[tuple[str, str]]) -> Iterator[str]:
        for key, message in faults:
            line = self.document.lines.get(key, self.document.line)
            yield f"{self.path}:{line}: case {self.entry.id!r}: `{key}` {message}."


def load_corpus(folder: Path, repository: Path | None = None) -> LoadedCorpus:
    """Raises `InputError`, with one line for each fault."""
    settings = read_settings(folder)
    faults: list[str] = []
    files: list[_CorpusFile] = []
    paths = files_named(folder / CASES_FOLDER, _CASE_FILE)
    if not paths:
        raise InputError(f"{folder / CASES_FOLDER} holds no case. Add a .yaml file for each.")
    for path in paths:
        try:
            files.append(_read(path))
        except InputError as error:
            faults.append(str(error))
    first_use: dict[str, _CorpusFile] = {}
    for file in files:
        faults += file.lines(file.entry.faults(settings))
        if (first := first_use.setdefault(file.entry.id, file)) is not file:
            faults += file.lines([("id", f"is also that of {first.path.name}; rename one")])
    repository = settings.repository(folder, repository)
    dossiers = _resolve(files, repository, folder, faults)
    # A file that could not be read may well give the coverage.
    if len(files) == len(paths):
        faults += _distribution_faults(files, settings, folder / MANIFEST)
    if faults:
        raise InputError("\n".join(faults))
    cases = (
        make_case(
            entry.id,
            entry.task(settings),
            dossiers[entry.pin],
            entry.expected,
            origin=f"{path}:{document.line}",
        )
        for path, document, entry in files
    )
    return LoadedCorpus(tuple(cases), repository)


def _read(path: Path) -> _CorpusFile:
    document = load(path)
    if not isinstance(document, YamlMap):
        raise InputError(f"{path}:1: a case must be a mapping of keys to values.")
    if (kind := _KINDS.get(str(document.get("case_kind")))) is None:
        line = document.lines.get("case_kind", document.line)
        raise InputError(f"{path}:{line}: `case_kind` must be {' or '.join(_KINDS)}.")
    # YAML reads a commit's id as a number if it happens to be all digits.
    spelt = {
        key: document.spelling[key] for key in {"id", "dossier_revision"} & {*document.spelling}
    }
    try:
        return _CorpusFile(path, document, from_typed_value(document | spelt, kind))
    except cattrs.BaseValidationError as error:
        lines = []
        for reason in reasons(error, "case"):
            key = re.search(r"@ case\.(\w+)\S*$", reason)
            line = document.lines.get(key[1] if key else "", document.line)
            lines.append(f"{path}:{line}: {reason}.")
        raise InputError("\n".join(lines)) from None


def _resolve(
    files: list[_CorpusFile], repository: Path, folder: Path, faults: list[str]
) -> dict[Pin, Dossier]:
    if not repository.is_dir():
        faults.append(
            f"{folder / MANIFEST}:1: the dossiers' repository {repository} does not exist. Name it "
            f"with --dossier-root, {DOSSIER_VARIABLE}, or `dossier_root` in the manifest."
        )
        return {}
    source = Dossiers(repository)
    # A review that is dated today anywhere on Earth is not in the future.
    today = (datetime.now(UTC) + _FURTHEST_ZONE).date()
    resolved: dict[Pin, Dossier] = {}
    # Each pin's fault is told once, at its first case.
    for pin, file in {file.entry.pin: file for file in reversed(files)}.items():
        try:
            resolved[pin] = source.resolve(pin)
            problems = unreadiness(resolved[pin], today)
        except InputError as error:
            problems = [" ".join(str(error).split())]
        faults += file.lines(("dossier_revision", f"cannot be used: {each}") for each in problems)
    for file in files:
        if isinstance(file.entry, Response) and file.entry.pin in resolved:
            faults += file.lines(file.entry.unknown_ids(resolved[file.entry.pin]))
    return resolved


def _distribution_faults(
    files: list[_CorpusFile], settings: Phase1Settings, manifest: Path
) -> Iterator[str]:
    for key, message in shortfalls([file.entry for file in files], settings):
        yield f"{manifest}:{load(manifest)['constraints'].lines[key]}: `{key}` {message}."
