"""The part of an upgrade that looks at the user's disk: an old store loses its private files."""

import os
import posixpath
from collections.abc import Callable
from functools import cache
from pathlib import Path

from attrs import evolve

from skillgauge.files.ignoring import Git
from skillgauge.files.private import Privacy, is_private_fixture, is_secret
from skillgauge.kernel.cases import Case, File
from skillgauge.store import Store
from skillgauge.store.inputs import case_inputs


def remove_private_files(store: Store) -> None:
    if not store.old_versions.is_unscreened:
        return
    with store.transaction(), store.explained():
        # Ask again under the lock: another process may have done it meanwhile.
        if store.old_versions.is_unscreened:
            store.old_versions.screen_all()
            screen_suites(store)


def screen_suites(store: Store) -> None:
    """Stored cases lose their private fixtures, and keep the trials that never touched those."""
    git, listed = Git(), cache(_files_under)

    def screened(case: Case) -> tuple[Case, bool]:
        suite = Path(os.path.realpath(case.origin.rpartition(":")[0] or os.devnull))
        if not suite.is_file():  # Nothing tells whether git tracks them, so the trials stay put.
            return _without(case, lambda file: is_secret(file.path, "")), False
        privacy = Privacy(str(suite), git)

        def is_private(file: File) -> bool:
            name = posixpath.basename(file.path)
            found = [path for path in listed(suite.parent) if path.name == name]
            found += [path for path in [suite.parent.parent / file.path] if path.is_file()]
            found = [path for path in found if path.read_bytes() == file.content] or found
            if not found:  # It is written in the suite, or has been deleted.
                return is_secret(file.path, "") and name.encode() not in suite.read_bytes()
            return all(is_private_fixture(privacy, suite, path) for path in found)

        return _without(case, is_private), True

    for digest, before in store.old_versions.suites_with_files():
        results = [screened(case) for case in before]
        after = [case for case, _ in results]
        then, now = case_inputs(before), case_inputs(after)
        for old, (new, is_sure) in zip(before, results, strict=True):
            kept = {file.path for file in (*new.files, *new.check_files)}
            if lost := [file for file in (*old.files, *old.check_files) if file.path not in kept]:
                store.old_versions.drop_fixtures(
                    lost, then[old.id], now[old.id] if is_sure else None
                )
        if after != list(before):
            store.old_versions.replace_suite(digest, after)


def _without(case: Case, is_private: Callable[[File], bool]) -> Case:
    files, check_files = (
        tuple(file for file in each if not is_private(file))
        for each in (case.files, case.check_files)
    )
    return evolve(case, files=files, check_files=check_files)


def _files_under(folder: Path) -> list[Path]:
    return [Path(inner, name) for inner, _, names in os.walk(folder) for name in names]
