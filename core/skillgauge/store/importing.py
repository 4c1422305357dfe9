"""`store import`: a file's records join the store in one transaction, or none does."""

import gzip
import json
import shutil
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from skillgauge.files.canonical import sha256
from skillgauge.kernel import Case, InputError, Message, SkillgaugeError, Trace
from skillgauge.store import Store, archive, import_checks
from skillgauge.store.archive import ArchiveRecord, StudyLine, TrialLine
from skillgauge.store.fact_records import Fact
from skillgauge.store.facts import Place, Sighting
from skillgauge.store.instructions import DraftedInstruction
from skillgauge.store.lead_records import Settlement
from skillgauge.store.leads import UseResult
from skillgauge.store.migrations.private_files import screen_suites
from skillgauge.store.migrations.stored_secrets import Regrading, SecretRemoval
from skillgauge.store.places import hidden
from skillgauge.store.reports import StoreImportReport
from skillgauge.store.routes import USUAL_ROUTE

MAX_LINE_BYTES = 384 * 2**20
"""Room for the largest workspace or version, in base64."""
MAX_UNPACKED_BYTES = 8 * 2**30

_FORMATS = (archive.POORLY_MASKED, archive.FORMAT)
_SAME_CASE = "asset = ? AND fingerprint = ? AND runner = ? AND setup = ? AND input = ?"
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)


def import_file(
    store: Store,
    file: Path,
    environ: Mapping[str, str],
    grading: Regrading,
    installed: Iterable[str],
) -> StoreImportReport:
    """`environ` and `grading` serve to mask the secrets in an earlier release's file.

    `installed` holds the paths of this machine's skills, which the file does not spell out.
    """
    if not file.is_file():
        raise InputError(f"{file} is not a file. Name one that `skillgauge store export` wrote.")
    number = 1
    with tempfile.TemporaryDirectory(prefix="skillgauge-") as scratch:
        batch = _Arrivals(store, Path(scratch), installed)
        with store.database.transaction():
            try:
                for line in _lines(file):
                    batch.add(line)
                    number += 1
                batch.finish()
                had_secrets = batch.remove_secrets(environ, grading)
                for fingerprint in batch.old_versions:
                    store.old_versions.screen_imported(fingerprint, Path(scratch, fingerprint))
                if batch.old_versions:
                    screen_suites(store)
            except (*_MALFORMED, OSError, EOFError, zlib.error, SkillgaugeError) as error:
                reason = str(error)[:200]
                if isinstance(error, SkillgaugeError):
                    if not isinstance(error.__cause__, (*_MALFORMED, ExceptionGroup)):
                        raise  # The store's own trouble, such as a full disk.
                    reason = "it holds a record that cannot be read"
                raise InputError(
                    f"{file}, line {number}: {reason}. Nothing was imported. "
                    "Write the file again with `skillgauge store export`."
                ) from error
        for version in Path(scratch).iterdir():
            if not store.snapshots.find(version.name):
                fill = partial(shutil.copytree, version, dirs_exist_ok=True)
                store.snapshots.keep(f"{version.name}.imported", fill)
    if had_secrets:
        store.forgetting.scrub()
    return StoreImportReport(
        file=str(file),
        assets=tuple(sorted(batch.assets)),
        trials=len(batch.new_trials),
        known_trials=len(batch.trials) - len(batch.new_trials),
        studies=sum(map(len, batch.new_studies.values())),
    )


def _lines(file: Path) -> Iterator[ArchiveRecord]:
    decoder = msgspec.json.Decoder(ArchiveRecord)
    with gzip.open(file, "rb") as stream:
        for number, text in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES), b"")):
            if len(text) == MAX_LINE_BYTES or stream.tell() > MAX_UNPACKED_BYTES:
                raise ValueError("it unpacks to more than 384 MiB a line, or 8 GiB in all")
            line: ArchiveRecord = decoder.decode(text)
            if isinstance(line, archive.StartLine) != (number == 0):
                raise ValueError("it is no export")
            if isinstance(line, archive.StartLine) and line.format not in _FORMATS:
                raise ValueError(f"its format is {line.format}: upgrade skillgauge")
            # Reading on to the end also tests gzip's checksum.
            if line == archive.EndLine(number) and not stream.read(1):
                return
            if isinstance(line, archive.EndLine):
                raise ValueError("lines were added or removed")
            yield line
    raise ValueError("it ends early")


class _Arrivals:
    """Adds imported records to the store.

    What the store already has wins: its cases, people's grades and pinned baselines.
    """

    def __init__(self, store: Store, scratch: Path, installed: Iterable[str]) -> None:
        self._store = store
        self._database = self._store.database
        self._scratch = scratch
        known = (*installed, *(each.path for each in store.facts.sightings()))
        self._real_paths = {hidden(path): path for path in known if path != hidden(path)}
        self._pinned: defaultdict[tuple[object, ...], set[int]] = defaultdict(set)
        self.old_versions: list[str] = []
        self._is_poorly_masked = False
        self._last_trial = self._store.trials.latest_id()
        self.assets: set[str] = set()
        self.trials: dict[int, int] = {}
        """Each trial's id in the store, by its id in the file."""
        self.new_trials: set[int] = set()
        self.new_studies: defaultdict[str, set[int]] = defaultdict(set)

    def add(self, line: ArchiveRecord) -> None:
        write, record = self._database.write, self._database.record
        match line:
            case archive.StartLine(version):
                self._is_poorly_masked = version == archive.POORLY_MASKED
            case archive.BlobLine(content):
                write("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (sha256(content), content))
            case archive.VersionLine(fingerprint, files, programs, is_old):
                self.old_versions += [fingerprint] if is_old and files else []
                import_checks.require_version(files)
                for name, content in files.items():
                    path = self._scratch / fingerprint / name
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
                    path.chmod(0o700 if name in programs else 0o600)
            case archive.SuiteLine(cases):
                for case in record(cases, tuple[Case, ...]):
                    import_checks.require_files((*case.files, *case.check_files))
                sql = "INSERT OR IGNORE INTO suites VALUES (?, ?)"
                write(sql, (archive.suite_digest(cases), cases))
            case archive.CaseLine(asset, document):
                case = record(document, Case)
                import_checks.require_files((*case.files, *case.check_files))
                write("INSERT OR IGNORE INTO cases VALUES (?, ?, ?)", (asset, case.id, document))
            case archive.InstructionsLine(_, _, saved_at, drafted):
                import_checks.require_past(saved_at)
                record(drafted, tuple[DraftedInstruction, ...])
                write("INSERT OR IGNORE INTO instructions VALUES (?, ?, ?, ?)", astuple(line))
            case archive.CheckLine(trial, key, exit_code, output):
                sql = "INSERT OR IGNORE INTO checks VALUES (?, ?, ?, ?)"
                write(sql, (self._here(trial), key, exit_code, output))
            case archive.RulingLine(trial, criterion, met, votes, note):
                sql = "INSERT OR IGNORE INTO rulings VALUES (?, ?, ?, ?, ?)"
                write(sql, (self._here(trial), criterion, met, json.dumps(votes), note))
            case TrialLine():
                self._add_trial(line)
            case StudyLine():
                self._add_study(line)
            case archive.SightingLine():
                line.path = self._real(line.path)
                self._store.facts.note(Sighting(*astuple(line)))
            case archive.FactLine(name, path, document):
                fact = record(document, Fact)
                import_checks.require_fact(fact)
                self.assets.add(name)
                if not self._store.facts.has(fact):
                    self._store.facts.add(
                        Place(name, self._real(path)), fact.renumbered(self.trials)
                    )
            case archive.UseResultLine(skill):
                self.assets.add(skill)
                self._store.leads.import_result(skill, UseResult(*astuple(line)[1:]))
            case archive.SettlementLine(skill, document):
                import_checks.require_settlement(settlement := record(document, Settlement))
                self.assets.add(skill)
                self._store.leads.import_settlement(skill, settlement)

    def finish(self) -> None:
        sql = f"SELECT id FROM trials WHERE {_SAME_CASE} AND served = ? AND pinned"
        for case, theirs in self._pinned.items():
            if {trial for (trial,) in self._database.rows(sql, case)} < theirs:
                self._store.trials.pin(theirs)
        for asset, added in self.new_studies.items():
            for study in self._store.studies.of_asset(asset):
                if study.id in added:
                    import_checks.require_conclusion(study)

    def remove_secrets(self, environ: Mapping[str, str], grading: Regrading) -> bool:
        """Mask an earlier release's file, as the upgrade does. True if it had any."""
        if not self._is_poorly_masked:
            return False

        def folder_of(fingerprint: str) -> Path | None:
            arrived = self._scratch / fingerprint
            return arrived if arrived.is_dir() else self._store.snapshots.find(fingerprint)

        removal = SecretRemoval(self._store, environ, grading, folder_of)
        removal.from_results(after_trial=self._last_trial)
        return bool(removal.found)

    @cached_property
    def _by_moment(self) -> dict[tuple[object, ...], int]:
        sql = "SELECT id, asset, runner, ended_at, seconds FROM trials WHERE id <= ?"
        return {tuple(row[1:]): row[0] for row in self._database.rows(sql, [self._last_trial])}

    def _real(self, path: str) -> str:
        return self._real_paths.get(path, path)

    def _here(self, trial: int) -> int:
        if trial not in self.trials:
            raise ValueError(f"it refers to trial {trial}, which the file lacks")
        return self.trials[trial]

    def _add_trial(self, trial: TrialLine) -> None:
        self._vet(trial)
        unnamed = self._store.routes.unnamed(trial.runner) or USUAL_ROUTE
        if "," not in trial.asked:  # A target with parameters always names its route.
            trial.setup = archive.rerouted(trial.setup, USUAL_ROUTE, unnamed)
        if subject := archive.judged_trial(trial.setup, trial.input):
            if subject not in self.trials:
                return  # Its number would mean another trial here.
            trial.input = f"{self.trials[subject]}:{trial.input.partition(':')[2]}"
        case = (
            trial.asset,
            trial.fingerprint,
            trial.runner,
            trial.setup,
            trial.input,
            trial.served,
        )
        # The upgrade may have given an old version's trials another fingerprint, setup or input.
        twins = self._database.rows(
            """SELECT id FROM trials WHERE asset = ?1 AND fingerprint IN (?2, ?7) AND runner = ?3
                   AND ((setup = ?4 AND input = ?5) OR ?7 IS NOT NULL) AND served IS ?6
                   AND ended_at = ?8""",
            (*case, self._store.old_versions.moved_to(trial.fingerprint), trial.ended_at),
        )
        here = next((each for (each,) in list(twins) if each not in self.new_trials), None)
        if here is None and self._is_poorly_masked:  # Masking may have changed its twin's input.
            here = self._by_moment.get((trial.asset, trial.runner, trial.ended_at, trial.seconds))
        if here is None:
            columns = TrialLine.__struct_fields__[1:]
            marks = ", ".join("?" * len(columns))
            sql = f"INSERT INTO trials ({', '.join(columns)}) VALUES ({marks})"
            unpinned = msgspec.structs.replace(trial, pinned=False)
            self.new_trials.add(here := self._database.write(sql, astuple(unpinned)[1:]))
        self.trials[trial.id] = here
        if trial.pinned:
            self._pinned[case].add(here)

    def _vet(self, trial: TrialLine) -> None:
        import_checks.require_past(trial.ended_at)
        setup = self._database.record(trial.setup, import_checks.TrialSetup)
        if trial.id in self.trials or not (setup.mode or (setup.asks and not trial.fingerprint)):
            raise ValueError("its trial is repeated, or has no setup")
        if trial.trace is not None and trial.served is not None and trial.error is None:
            trace = self._database.record(trial.trace, Trace)
            import_checks.require_files(trace.files or ())
            import_checks.require_files(trace.workspace or ())
        elif (trial.trace, trial.served) != (None, None) or not isinstance(
            json.loads(trial.error or "0"), str
        ):
            raise ValueError("a trial has either an answer or an error")
        if trial.messages is not None:
            self._database.record(trial.messages, tuple[Message, ...])

    def _add_study(self, study: StudyLine) -> None:
        import_checks.require_past(study.started_at)
        if not self._database.value("SELECT 1 FROM suites WHERE digest = ?", [study.suite]):
            raise ValueError("it refers to a suite that the file lacks")
        how = json.loads(study.how)
        for arm in how.get("trials", {}).values():
            arm |= {case: [*map(self._here, own)] for case, own in arm.items()}
        if path := how.get("path"):
            how["path"] = self._real(path)
        study.how = json.dumps(how, separators=(",", ":"))
        self.assets.add(study.asset)
        is_known = self._database.value(
            """SELECT 1 FROM studies WHERE kind = ?1 AND asset = ?2 AND fingerprint IN (?3, ?8)
                   AND (started_at = ?5 OR (suite = ?4 AND how = ?6
                       AND result IS replace(?7, ?3, fingerprint)))""",
            (*astuple(study), self._store.old_versions.moved_to(study.fingerprint)),
        )
        if not is_known:
            columns = ", ".join(StudyLine.__struct_fields__)
            sql = f"INSERT INTO studies ({columns}, lacks_fact) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            row = (*astuple(study), self._is_poorly_masked)  # The releases that stored no facts.
            self.new_studies[study.asset].add(self._database.write(sql, row))
