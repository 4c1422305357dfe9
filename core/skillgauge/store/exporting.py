"""`store export`: all that another machine needs to reuse some skills' trials."""

import gzip
import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import msgspec
from attrs import evolve

from skillgauge.kernel import InputError
from skillgauge.store import Store, archive
from skillgauge.store.archive import ArchiveRecord, TrialLine
from skillgauge.store.facts import FiledFact
from skillgauge.store.hidden_paths import PathHiding
from skillgauge.store.places import hidden
from skillgauge.store.reports import StoreExportReport
from skillgauge.store.routes import USUAL_ROUTE
from skillgauge.store.selection import Rows, mined_suites, select_facts, select_rows

_GIVEN = "(SELECT value FROM json_each(?1))"
_BLOB = re.compile(r'"blob":"([0-9a-f]{64})"')


def export(
    store: Store, file: Path, wanted: Sequence[Path], *, home: Path, with_history: bool
) -> StoreExportReport:
    assets = _chosen(store, wanted)
    real, database = file.resolve(), store.database
    if real.exists() and not (real.is_file() and _is_gzip_or_empty(real)):
        raise InputError(f"{file} exists, and is no export. Name a new file first, then skills.")
    written: Counter[type] = Counter()
    database.write("BEGIN")  # One view of the store, whatever other commands add meanwhile.
    try:
        chosen, left_out = select_rows(database, assets, with_history=with_history)
        facts = select_facts(store.facts, assets, with_history=with_history)
        real_use = list(_real_use(store, assets))
        if not with_history:
            leads = sum(isinstance(each, archive.SettlementLine) for each in real_use)
            left_out = evolve(left_out, episode_grades=len(real_use) - leads, leads=leads)
        hiding = PathHiding([home, store.home, *(each.path for each in store.facts.sightings())])
        suites = [*mined_suites(database, chosen.trials)] if with_history else []
        lines = _lines(store, assets, chosen, facts, suites, hiding)
        with tempfile.TemporaryDirectory(dir=real.parent) as folder:
            with gzip.open(draft := Path(folder, "export"), "wb", compresslevel=6) as stream:
                for line in chain(lines, real_use if with_history else ()):
                    stream.write(msgspec.json.encode(line) + b"\n")
                    written[type(line)] += 1
                stream.write(msgspec.json.encode(archive.EndLine(written.total())) + b"\n")
            draft.chmod(0o600)
            draft.replace(real)
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}. Name another.") from error
    finally:
        database.write("ROLLBACK")
    return StoreExportReport(
        file=str(file),
        assets=tuple(assets),
        trials=written[TrialLine],
        studies=written[archive.StudyLine],
        with_history=with_history,
        left_out=left_out,
    )


def _is_gzip_or_empty(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(2) in (b"", b"\x1f\x8b")


def _chosen(store: Store, wanted: Sequence[Path]) -> list[str]:
    filed = [place for place, _ in store.facts.latest_places()]
    known = sorted(
        {*store.studies.assets(), *(place.name for place in filed), *store.leads.skills()}
    )
    if not known:
        raise InputError("The store has no results to export. Run `skillgauge check` first.")
    places = {name: {s.how.path for s in store.studies.of_asset(name)} for name in known if wanted}
    for each in filed if wanted else ():
        places[each.name].add(each.path)
    chosen = set() if wanted else set(known)
    for path in wanted:
        folder = path.resolve()
        named = [name for name in known if name == os.fspath(path)] or [
            name
            for name, own in places.items()
            if any(place and Path(place).resolve().is_relative_to(folder) for place in own)
        ]
        if not named:
            raise InputError(
                f"No result of {path} is stored. `skillgauge regress` lists the names."
            )
        chosen.update(named)
    # A skill's trials stay under the name that it had when they were taken.
    return sorted(chosen | {each.fact.name for each in store.facts.named(chosen)})


def _lines(
    store: Store,
    assets: Sequence[str],
    chosen: Rows,
    facts: Sequence[FiledFact],
    suites: Sequence[str],
    hiding: PathHiding,
) -> Iterator[ArchiveRecord]:
    case_rows, trials, studies = ([json.dumps(sorted(each))] for each in chosen)
    rows, sent = store.database.rows, set[str]()

    def files_of(document: str | None) -> Iterator[ArchiveRecord]:
        for digest in sorted(set(_BLOB.findall(document or "")) - sent):
            sent.add(digest)
            sql = "SELECT content FROM blobs WHERE digest = ?"
            yield from (archive.BlobLine(content) for (content,) in rows(sql, [digest]))

    yield archive.StartLine(archive.FORMAT)
    sql = f"SELECT DISTINCT fingerprint FROM studies WHERE id IN {_GIVEN}"
    studied = [fingerprint for (fingerprint,) in rows(sql, studies)]
    for fingerprint in dict.fromkeys([*studied, *(each.fact.version for each in facts)]):
        if fingerprint and (folder := store.snapshots.find(fingerprint)):
            yield _version(store, fingerprint, folder)
    for asset, case in rows(
        f"SELECT asset, document FROM cases WHERE rowid IN {_GIVEN} ORDER BY rowid", case_rows
    ):
        yield from files_of(case)
        yield archive.CaseLine(asset, hiding.cases(case))
    for asset in assets:
        yield from (archive.InstructionsLine(asset, *s) for s in store.instructions.saved(asset))

    columns = TrialLine.__struct_fields__
    sql = f"SELECT {', '.join(columns)} FROM trials WHERE id IN {_GIVEN} ORDER BY id"
    for row in rows(sql, trials):
        trial = msgspec.convert(dict(zip(columns, row, strict=True)), TrialLine, strict=False)
        unnamed = store.routes.unnamed(trial.runner) or USUAL_ROUTE
        trial.setup = archive.rerouted(trial.setup, unnamed, USUAL_ROUTE)
        trial.error = trial.error and hiding.error(trial.error)
        yield from files_of(trial.trace)
        yield trial
    of_trials = f"WHERE trial IN {_GIVEN}"
    for row in rows(f"SELECT trial, key, exit_code, output FROM checks {of_trials}", trials):
        yield archive.CheckLine(*row)
    sql = f"SELECT trial, criterion, met, votes, note FROM rulings {of_trials}"
    for number, criterion, met, votes, note in rows(sql, trials):
        yield archive.RulingLine(number, criterion, bool(met), store.database.parsed(votes), note)

    sql = f"""SELECT digest, cases FROM suites
              WHERE digest IN (SELECT suite FROM studies WHERE id IN {_GIVEN})
                  OR digest IN (SELECT value FROM json_each(?2))"""
    digests = {}
    named = json.dumps([*suites, *(each.fact.suite for each in facts)])
    for digest, stored in rows(sql, [*studies, named]):
        digests[digest] = archive.suite_digest(cases := hiding.cases(stored))
        yield from files_of(cases)
        yield archive.SuiteLine(cases)
    columns = archive.StudyLine.__struct_fields__
    sql = f"SELECT {', '.join(columns)} FROM studies WHERE id IN {_GIVEN} ORDER BY id"
    for row in rows(sql, studies):
        study = archive.StudyLine(*row)
        study.suite = digests[study.suite]
        study.how, study.result = (
            hiding.study(study.how),
            study.result and hiding.study(study.result),
        )
        yield study
    places = {each.place for each in facts}
    for seen in (each for each in store.facts.sightings() if each.place in places):
        yield archive.SightingLine(*seen._replace(path=hidden(seen.path)))
    for _, place, fact in facts:
        respelled = evolve(hiding.fact(fact), suite=digests.get(fact.suite, ""))
        yield archive.FactLine(place.name, hidden(place.path), store.database.document(respelled))


def _real_use(store: Store, assets: Sequence[str]) -> Iterator[ArchiveRecord]:
    """They name episodes by their ids, which are the same wherever the transcripts are read."""
    for asset in assets:
        for result in store.leads.results(asset).values():
            yield archive.UseResultLine(asset, *result)
        for settlement in store.leads.settlements([asset]):
            yield archive.SettlementLine(asset, store.database.document(settlement))


def _version(store: Store, fingerprint: str, folder: Path) -> ArchiveRecord:
    files = {f.relative_to(folder).as_posix(): f for f in sorted(folder.rglob("*")) if f.is_file()}
    is_old = store.old_versions.format_of(fingerprint) is not None
    if is_old and store.database.is_read_only:  # The upgrade could not remove them.
        for name in store.old_versions.private_files(fingerprint, folder):
            del files[name]
    return archive.VersionLine(
        fingerprint,
        {name: file.read_bytes() for name, file in files.items()},
        [name for name, file in files.items() if file.stat().st_mode & 0o100],
        is_old,
    )
