"""`evidence verify`: is this folder, to the byte, the bundle that was made?"""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import cattrs
from attrs import frozen

from skillgauge.files.canonical import canonical, parse_strictly, sha256
from skillgauge.files.text import MIB, read_bytes
from skillgauge.files.times import instant
from skillgauge.kernel import Block, Heading, InputError, Outcome, Report, Text
from skillgauge.kernel.codec import from_json_value, reasons
from skillgauge.production.evidence.audit import as_recorded
from skillgauge.production.evidence.bundles import (
    AUDIT,
    AUDIT_PAGE,
    EVALUATION,
    GRADE,
    MANIFEST,
    REDACTED_VERSION,
    SIDECAR,
    SOURCE,
    UNSIGNED,
    sidecar,
)
from skillgauge.production.evidence.redaction import REDACTIONS, Redactor, listing
from skillgauge.store import Store

_MAX_FILE_BYTES = 32 * MIB


@frozen
class _BundledApproval:
    revision: str
    reference: str


@frozen
class _Identities:
    evaluation: Any
    """The episode's id, or what stands for it in a redacted bundle."""
    revision: str
    approval: _BundledApproval


@frozen
class _BundleManifest:
    schema_version: Literal[1, 2]
    audit_schema_version: Literal[3]
    artifacts: dict[str, str]
    identities: _Identities


def _object(content: bytes) -> dict[str, Any]:
    if not isinstance(value := parse_strictly(content.decode()), dict):
        raise ValueError("it is not a JSON object")
    return value


@frozen(kw_only=True)
class VerifyReport(Report):
    command = "evidence verify"
    folder: str
    problems: tuple[str, ...]
    digest: str | None
    """The digest of the manifest that was found."""
    digest_checked: bool
    audit_passed: bool | None
    """None unless the bundle is intact."""

    @property
    def outcome(self) -> Outcome:
        return "finding" if self.problems else "ok"

    def blocks(self) -> Iterator[Block]:
        if self.problems:
            yield Heading(f"{self.folder} fails verification")
            yield from (Text(problem, "bad") for problem in self.problems)
            return
        if self.digest_checked:
            yield Heading(f"{self.folder} is the bundle with that digest, unchanged")
        else:
            yield Heading(f"{self.folder} agrees with its own manifest")
            yield Text(
                "Whoever changes a file can rewrite the manifest too. Only --digest, with the "
                "value from when the bundle was made, rules that out.",
                "warning",
            )
        yield Text(f"Digest: {self.digest}")
        yield Text("Its audit passed.") if self.audit_passed else Text("Its audit failed.", "bad")
        yield Text(UNSIGNED, "muted")


def verify(folder: Path, expected: str | None, store: Store | None) -> VerifyReport:
    """Verify a bundle. If a store is given, it must hold the same episode as the bundle."""
    if expected is not None:
        expected = expected.strip().lower().removeprefix("sha256:")
        if not re.fullmatch("[0-9a-f]{64}", expected):
            raise InputError("--digest must be the 64 hex digits that `evidence bundle` printed.")
    check = _BundleCheck(folder)
    problems = list(check.problems(expected, store))
    return VerifyReport(
        folder=str(folder),
        problems=tuple(problems),
        digest=check.digest,
        digest_checked=expected is not None,
        audit_passed=None if problems else check.documents[AUDIT].get("outcome") == "ok",
    )


class _BundleCheck:
    def __init__(self, folder: Path) -> None:
        self.digest: str | None = None
        self.documents: dict[str, Mapping[str, Any]] = {}
        self._folder = folder
        try:
            # Only what is listed here is ever opened, so a manifest cannot point outside.
            self._entries = {name: (folder / name).lstat() for name in sorted(os.listdir(folder))}
        except OSError as error:
            raise InputError(
                f"{folder} cannot be read as a bundle: {error.strerror}. Name a bundle's folder."
            ) from error

    def problems(self, expected: str | None, store: Store | None) -> Iterator[str]:
        if faults := [*self._irregular(), *self._missing(MANIFEST, SIDECAR)]:
            yield from faults
            return
        content = self._read(MANIFEST)
        self.digest = sha256(content)
        if expected not in (None, self.digest):
            yield f"The digest is {self.digest}, not the expected {expected}."
        if self._read(SIDECAR) != sidecar(content):
            yield f"{MANIFEST} does not match {SIDECAR}."
        try:
            manifest = from_json_value(_object(content), _BundleManifest)
        except cattrs.BaseValidationError as error:
            yield f"{MANIFEST} is not a manifest that this version reads: {reasons(error, '$')[0]}."
            return
        except (ValueError, RecursionError) as error:
            yield f"{MANIFEST} is not a manifest that this version reads: {error}."
            return
        yield from list(self._changes(manifest)) or self._disagreements(manifest, store)

    def _irregular(self) -> Iterator[str]:
        for name, status in self._entries.items():
            if not stat.S_ISREG(status.st_mode):
                yield f"{name} is a link, a folder or a device, not a plain file."
            elif status.st_nlink > 1:
                yield f"{name} is hard-linked to another file."
            elif status.st_size > _MAX_FILE_BYTES:
                yield f"{name} is larger than the limit of {_MAX_FILE_BYTES // MIB} MiB."

    def _missing(self, *names: str) -> Iterator[str]:
        return (f"{name} is missing." for name in dict.fromkeys(names) if name not in self._entries)

    def _changes(self, manifest: _BundleManifest) -> Iterator[str]:
        yield from self._missing(AUDIT, AUDIT_PAGE, SOURCE, EVALUATION, GRADE, *manifest.artifacts)
        for name in (name for name in self._entries if name not in (MANIFEST, SIDECAR)):
            if name not in manifest.artifacts:
                yield f"{name} was added."
            elif sha256(content := self._read(name)) != manifest.artifacts[name]:
                yield f"{name} was changed."
            elif name.endswith(".json") or (
                manifest.schema_version == REDACTED_VERSION and name != AUDIT_PAGE
            ):
                try:
                    self.documents[name] = _object(content)
                except (ValueError, RecursionError):
                    yield f"{name} is not a JSON object."

    def _disagreements(self, manifest: _BundleManifest, store: Store | None) -> Iterator[str]:
        identities, evaluation = manifest.identities, self.documents[EVALUATION]
        episode = identities.evaluation
        if self.documents[AUDIT].get("schema_version") != manifest.audit_schema_version:
            yield f"{AUDIT} has another schema version than the manifest says."
        for name, document in self.documents.items():
            about = document.get("id") if name == EVALUATION else document.get("episode", episode)
            if about != episode:
                yield f"{name} is not about the episode {episode!r}."
        is_redacted, prompt = manifest.schema_version == REDACTED_VERSION, evaluation.get("prompt")
        if self._read(SOURCE) != (
            canonical(prompt) + b"\n" if is_redacted else str(prompt).encode()
        ):
            yield f"{SOURCE} is not the prompt of {EVALUATION}."
        others = {name: each for name, each in self.documents.items() if name != REDACTIONS}
        if is_redacted and self.documents.get(REDACTIONS) != listing(others):
            yield f"{REDACTIONS} does not list just the markers that the files have."
        approval = identities.approval
        if approval.revision != identities.revision or not approval.reference.strip():
            yield f"The approval is not one of the revision {identities.revision}."
        if store and evaluation not in _as_bundled(store, episode, evaluation):
            yield f"The store does not have the episode {episode!r} as the bundle has it."

    def _read(self, name: str) -> bytes:
        return read_bytes(self._folder / name, _MAX_FILE_BYTES)


def _as_bundled(store: Store, episode: object, evaluation: Mapping[str, Any]) -> Iterator[object]:
    """The stored episodes that it could be. A redacted one is known only by its time."""
    if isinstance(episode, str):
        yield from map(as_recorded, filter(None, [store.episodes.get(episode)]))
        return
    began = instant(str(evaluation.get("started_at")), "started_at")
    for recorded in map(as_recorded, store.episodes.around(began)):
        yield Redactor(recorded).document(recorded)
