"""What every manifest reader must do."""

from collections.abc import Callable, Sequence

from attrs import frozen

from skillgauge.kernel import InputError, Manifest, ManifestReader
from skillgauge.testing.conformance.expecting import (
    BINARY,
    as_windows_saves,
    damaged,
    expect,
    folder_with,
    raising_only,
    unchanged,
)


@frozen(kw_only=True)
class ManifestReaderRig:
    reader: ManifestReader
    filename: str
    text: str
    """A sound manifest."""
    name: str
    """The name that it declares."""


def reads_a_sound_manifest(rig: ManifestReaderRig) -> None:
    expect(rig.filename in tuple(rig.reader.filenames), True, "whether `filenames` has the sample")
    manifest = _read(rig, rig.text)
    expect(manifest.name, rig.name, "the name")
    expect([p for p in manifest.problems if p.severity == "error"], [], "the errors")


def reads_a_bom_and_crlf(rig: ManifestReaderRig) -> None:
    with raising_only(given="a byte order mark and CRLF"):
        clean, saved = (_read(rig, text) for text in (rig.text, as_windows_saves(rig.text)))
    expect((saved.name, saved.description), (clean.name, clean.description), "what it declares")


def reports_damage(rig: ManifestReaderRig) -> None:
    for content in damaged(rig.text):
        with raising_only(InputError, given=repr(content)):
            problems = _read(rig, content).problems
            if content == BINARY:
                expect(bool(problems), True, "whether a binary file has a problem")


def only_reads(rig: ManifestReaderRig) -> None:
    with folder_with({rig.filename: rig.text}) as folder, unchanged(folder):
        rig.reader.read(folder / rig.filename, folder)


MANIFEST_READER_CHECKS: Sequence[Callable[[ManifestReaderRig], None]] = (
    reads_a_sound_manifest,
    reads_a_bom_and_crlf,
    reports_damage,
    only_reads,
)


def _read(rig: ManifestReaderRig, content: str | bytes) -> Manifest:
    with folder_with({rig.filename: content}) as folder:
        return rig.reader.read(folder / rig.filename, folder)
