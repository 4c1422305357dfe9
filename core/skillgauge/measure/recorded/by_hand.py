"""`baseline record` and `baseline import`: verdicts and cases that were made elsewhere."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import frozen

from skillgauge.files.json import read_json
from skillgauge.kernel import Block, Case, InputError, Outcome, Report, Table, Text, count
from skillgauge.measure.recorded.entries import RecordedEntry, read_entries
from skillgauge.measure.regress.matrix import recorded_matrix
from skillgauge.replay.options import Context
from skillgauge.store.recorded import RecordedCase
from skillgauge.study.cells import rate_with_count
from skillgauge.suites.loading import require_sound

_RESULTS_FILE = "baseline-results.json"
_GOLDEN_FOLDER = "golden"


@frozen(kw_only=True)
class RecordedArm:
    name: str
    fingerprint: str
    target: str
    cases: int
    passed: int
    failed: int


@frozen(kw_only=True)
class ImportedSuite:
    name: str
    cases: int
    drafts: int


@frozen(kw_only=True)
class BaselineReport(Report):
    command = "baseline"
    recorded: tuple[RecordedArm, ...]
    suites: tuple[ImportedSuite, ...]

    @property
    def outcome(self) -> Outcome:
        return "ok" if self.recorded or self.suites else "unmeasured"

    def blocks(self) -> Iterator[Block]:
        yield Table(
            ("golden set", "cases", "drafts among them"),
            [(suite.name, str(suite.cases), str(suite.drafts)) for suite in self.suites],
        )
        yield Table(
            ("asset", "fingerprint", "model", "cases", "passed"),
            [
                (
                    a.name,
                    a.fingerprint[:8],
                    a.target,
                    str(a.cases),
                    rate_with_count(a.passed, a.failed),
                )
                for a in self.recorded
            ],
        )
        yield Text("Next: skillgauge regress" if self.recorded else "No verdict was recorded.")


def record(
    context: Context, files: Sequence[Path], *, replace: bool, allow_draft: bool
) -> BaselineReport:
    entries = [entry for file in files for entry in read_entries(read_json(file), file)]
    return _merge(context, entries, {}, replace=replace, allow_draft=allow_draft)


def import_baseline(
    context: Context, paths: Sequence[Path], *, replace: bool, allow_draft: bool
) -> BaselineReport:
    """Import recorded cases and results.

    Everything is read before anything is stored, so a bad file changes nothing.
    """
    entries: list[RecordedEntry] = []
    suites: dict[str, list[Case]] = {}
    for file in (file for path in paths for file in _files_at(path)):
        document = read_json(file)
        if isinstance(document, dict) and "results" in document:
            entries += read_entries(document, file)
            continue
        for case in context.suites.cases_at(file):
            suites.setdefault(case.skill or file.stem, []).append(case)
    for cases in suites.values():
        require_sound(context.kernel, cases)
    return _merge(context, entries, suites, replace=replace, allow_draft=allow_draft)


def _files_at(path: Path) -> list[Path]:
    if not os.path.isdir(path):
        return [] if path.name == "_template.json" else [path]
    golden = path / _GOLDEN_FOLDER if (path / _GOLDEN_FOLDER).is_dir() else path
    files = sorted(golden.glob("[!_.]*.json")) if golden.resolve().name == _GOLDEN_FOLDER else []
    files += [path / _RESULTS_FILE] if (path / _RESULTS_FILE).exists() else []
    if not files:
        raise InputError(
            f"{path} holds neither {_GOLDEN_FOLDER}/*.json nor {_RESULTS_FILE}. "
            "Name the folder that holds them."
        )
    return files


def _merge(
    context: Context,
    entries: Sequence[RecordedEntry],
    suites: dict[str, list[Case]],
    *,
    replace: bool,
    allow_draft: bool,
) -> BaselineReport:
    store = context.store
    for name, cases in suites.items():
        store.cases.merge(name, cases, replace=replace)
    names = {entry.case.asset for entry in entries}
    known = {(name, case.id): case for name in names for case in store.cases.of_asset(name)}
    kept: dict[str, list[RecordedCase]] = {}
    skipped: Counter[str] = Counter()
    for row, draft in entries:
        case = known.get((row.asset, row.case))
        if not row.runs:
            skipped["no replay is entered"] += 1
        elif not allow_draft and (draft or (case and case.draft)):
            skipped["a draft needs --allow-draft"] += 1
        elif case and not case.should_trigger:
            skipped["a negative case is in no pass rate"] += 1
        else:
            kept.setdefault(row.asset, []).append(row)
    store.recorded.merge([row for rows in kept.values() for row in rows], replace=replace)
    return BaselineReport(
        recorded=tuple(arm for name, rows in kept.items() for arm in _arms(name, rows)),
        suites=tuple(
            ImportedSuite(name=name, cases=len(cases), drafts=sum(case.draft for case in cases))
            for name, cases in suites.items()
        ),
        warnings=tuple(f"{count(n, 'case')} skipped: {why}." for why, n in skipped.items()),
    )


def _arms(name: str, rows: Sequence[RecordedCase]) -> Iterator[RecordedArm]:
    for place, counts in recorded_matrix(rows).items():
        yield RecordedArm(
            name=name,
            fingerprint=place.fingerprint,
            target=place.target,
            cases=len(counts.cases),
            passed=counts.passed,
            failed=counts.failed,
        )
