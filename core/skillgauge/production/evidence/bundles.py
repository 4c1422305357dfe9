"""`evidence bundle`: an audit and one of its episodes, in a folder that shows any change."""

import io
import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from skillgauge.files.canonical import canonical, sha256
from skillgauge.files.records import to_json_value
from skillgauge.files.times import utc
from skillgauge.kernel import (
    LIVE,
    Block,
    Episode,
    Heading,
    InputError,
    Outcome,
    Report,
    Text,
    count,
    pick,
)
from skillgauge.kernel.evidence import Exhibit
from skillgauge.production.evidence.audit import (
    AUDIT_VERSION,
    PRODUCTION,
    AuditRequest,
    EvidenceReport,
    as_recorded,
    audit,
    grades_by,
)
from skillgauge.production.evidence.redaction import REDACTIONS, Redactor, listing
from skillgauge.replay.options import Context

BUNDLE_VERSION, REDACTED_VERSION = 1, 2
MANIFEST = "manifest.json"
SIDECAR = "manifest.sha256"
AUDIT = "audit.json"
AUDIT_PAGE = "audit.md"
SOURCE = "source.txt"
EVALUATION = "after-evaluation.json"
GRADE = "grade.json"

UNSIGNED = (
    "A bundle is not signed. It does not prove who made it or when, that its records are true or "
    "complete, or that the approval was given."
)


@frozen(kw_only=True)
class BundleReport(Report):
    command = "evidence bundle"
    folder: str
    digest: str
    """The SHA-256 of the manifest, which holds that of every other file."""
    episode: str
    files: tuple[str, ...]
    failed_criteria: tuple[str, ...]
    redacted: bool = False

    @property
    def outcome(self) -> Outcome:
        return "finding" if self.failed_criteria else "ok"

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"Bundled episode {self.episode} in {self.folder}")
        yield Text(f"{count(len(self.files), 'file')}, with the digest\n{self.digest}")
        if self.failed_criteria:
            yield Text(f"Its audit fails: {', '.join(self.failed_criteria)}.", "bad")
        yield Text("Keep the digest somewhere else, and give it to `evidence verify --digest`.")
        whole = " It holds the episode's text and its author's id: --redact leaves them out."
        yield Text(UNSIGNED + ("" if self.redacted else whole), "muted")


def sidecar(manifest: bytes) -> bytes:
    """The manifest's checksum line, as `sha256sum` writes it."""
    return f"{sha256(manifest)}  {MANIFEST}\n".encode()


def bundle(
    context: Context,
    request: AuditRequest,
    folder: Path,
    *,
    episode_id: str | None,
    stated: Mapping[str, str | None],
    force: bool,
    redact: bool,
) -> BundleReport:
    """`stated` has the code, model and prompt identities, as far as the user gave them."""
    store = context.store
    with store.ledger.reading():
        report, suggested = audit(store, request)
        episode = _chosen(context, request, episode_id or suggested)
        grades = grades_by(store, episode, request.window.end)
    identities = _identities(episode, stated)
    exhibit = _exhibit(request, episode, identities["code"])
    revisions = [to_json_value(each) | {"graded_at": utc(each.graded_at)} for each in grades]
    files = {
        **exhibit.files,
        AUDIT: _line(report.to_dict()),
        AUDIT_PAGE: _page(context, report),
        SOURCE: episode.prompt.encode(),
        EVALUATION: _line(as_recorded(episode)),
        GRADE: _line({"episode": episode.id, "revisions": revisions}),
    }
    about = {**exhibit.identities, "evaluation": episode.id, "scan": episode.conversation}
    if redact:
        redactor = Redactor(as_recorded(episode))
        files = _redacted(context, redactor, report, files)
        about = {
            k: v if k in ("block", "dossier") else redactor.marker(v) for k, v in about.items()
        }
    manifest = {
        "schema_version": REDACTED_VERSION if redact else BUNDLE_VERSION,
        "audit_schema_version": AUDIT_VERSION,
        "force_replacement": os.path.lexists(folder),
        "artifacts": {name: sha256(content) for name, content in files.items()},
        "identities": {
            **about,
            **identities,
            "subject": exhibit.subject,
            "revision": exhibit.revision,
            "approval": _approval(request, exhibit),
        },
    }
    files |= {MANIFEST: _line(manifest), SIDECAR: sidecar(_line(manifest))}
    _write(folder, files, force=force)
    return BundleReport(
        folder=str(folder),
        digest=sha256(files[MANIFEST]),
        episode=episode.id,
        files=tuple(sorted(files)),
        failed_criteria=tuple(name for name, each in report.criteria.items() if not each.passed),
        redacted=redact,
    )


def _redacted(
    context: Context, redactor: Redactor, report: EvidenceReport, files: Mapping[str, bytes]
) -> dict[str, bytes]:
    documents = {AUDIT: redactor.audit(report.to_dict())}
    for name in (name for name in files if name not in (AUDIT, AUDIT_PAGE)):
        documents[name] = (
            redactor.document(json.loads(files[name]))
            if name.endswith(".json")
            else redactor.marker(files[name].decode(errors="replace"), "text")
        )
    counts = {name: evolve(each, findings=()) for name, each in report.criteria.items()}
    return {
        **{name: _line(document) for name, document in documents.items()},
        AUDIT_PAGE: _page(context, evolve(report, criteria=counts)),
        REDACTIONS: _line(listing(documents)),
    }


def _chosen(context: Context, request: AuditRequest, episode_id: str | None) -> Episode:
    if episode_id is None:
        raise InputError("The audit points to no episode to show. Name one with --episode.")
    episode = context.store.episodes.get(episode_id)
    if not (
        episode
        and (episode.environment, episode.run_kind) == (PRODUCTION, LIVE)
        and request.window.start <= episode.started_at < request.window.end
        and request.host in (None, episode.host)
    ):
        raise InputError(
            f"{episode_id!r} is no production, live episode in {request.window}. "
            "Widen the window, or name another."
        )
    return episode


def _identities(episode: Episode, stated: Mapping[str, str | None]) -> dict[str, str]:
    instructions = [phase["instructions"] for phase in episode.extra.get("phases", ())]
    recorded = {
        "model": episode.model,
        "prompt": f"sha256:{sha256(canonical(instructions))}" if instructions else None,
    }
    identities = {}
    for name, given in stated.items():
        known = recorded.get(name)
        if known and given and given != known:
            raise InputError(f"--{name} {given} contradicts the record, which has {known}.")
        identities[name] = (known or given or "").strip()
        if not identities[name]:
            raise InputError(f"Episode {episode.id!r} does not record its {name}: give --{name}.")
    return identities


def _exhibit(request: AuditRequest, episode: Episode, code: str) -> Exhibit:
    product = request.products.of(episode)
    if product is None:
        return Exhibit(subject=episode.host, revision=code, files={}, identities={})
    try:
        return product.exhibit(episode)
    except ValueError as error:
        raise InputError(
            f"Episode {episode.id!r} cannot be bundled: {error}. Leave it out."
        ) from error


def _approval(request: AuditRequest, exhibit: Exhibit) -> dict[str, str]:
    reference = request.approvals.get((exhibit.subject, exhibit.revision))
    if reference is None:
        raise InputError(
            f"A bundle needs an approval of {exhibit.subject} at the revision {exhibit.revision}. "
            "Add its reference to the file that --approvals names."
        )
    return {"revision": exhibit.revision, "reference": reference}


def _line(document: Any) -> bytes:
    return canonical(document) + b"\n"


def _page(context: Context, report: EvidenceReport) -> bytes:
    pick(context.kernel.report_sinks, "markdown", "format").write(report, page := io.StringIO())
    return page.getvalue().encode()


def _write(folder: Path, files: Mapping[str, bytes], *, force: bool) -> None:
    """Build the bundle beside its place and then move it, so a failure leaves no partial bundle."""
    try:
        if replaces := os.path.lexists(folder):
            _require_replaceable(folder, files, force=force)
        with tempfile.TemporaryDirectory(prefix=".bundle-", dir=folder.parent) as work:
            new, old = Path(work, "new"), Path(work, "old")
            new.mkdir(mode=0o700)
            for name, content in files.items():
                (new / name).write_bytes(content)
            if replaces:
                folder.rename(old)
            try:
                new.rename(folder)
            finally:
                if replaces and not os.path.lexists(folder):
                    old.rename(folder)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written: {error.strerror}. Name another folder."
        ) from error


def _require_replaceable(folder: Path, files: Mapping[str, bytes], *, force: bool) -> None:
    if not force:
        raise InputError(f"{folder} exists. Name a new folder, or replace a bundle with --force.")
    is_bundle = not folder.is_symlink() and (folder / SIDECAR).is_file()
    if not is_bundle or any(
        p.name not in (*files, REDACTIONS) or p.is_dir() for p in folder.iterdir()
    ):
        raise InputError(f"{folder} is not just a bundle, so --force will not delete it.")
