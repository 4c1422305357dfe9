"""A new version of a skill: as a snapshot to replay, as a diff, and written to the user's file."""

import codecs
import difflib
import re
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from skillgauge.discovery.assets import read_again
from skillgauge.discovery.snapshots import take_snapshot
from skillgauge.files.text import decode, read_bytes, write_text
from skillgauge.kernel import SKILL_FILE, InputError, Location, Snapshot
from skillgauge.repair.skill_text import Definition
from skillgauge.study import Session, Subject


class Version(NamedTuple):
    definition: Definition
    snapshot: Snapshot


def file_of(subject: Subject) -> Path:
    return subject.path if subject.path.is_file() else subject.path / SKILL_FILE


def version_of(session: Session, subject: Subject, text: str) -> Version:
    original, context = subject.snapshot, session.context
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, subject.path.name)
        shutil.copytree(original.root or original.folder, root)
        folder = root / original.folder.relative_to(original.root or original.folder)
        (folder / SKILL_FILE).unlink()
        (file := folder / file_of(subject).name).write_bytes(text.encode())
        place = file if subject.path.is_file() else folder
        location = Location(manifest=file, folder=place, source=scratch)
        siblings = [folder / each.place for each in original.siblings]
        asset = read_again(original.kind, location, context.kernel.manifest_readers, root, siblings)
        return Version(Definition(text), take_snapshot(asset, context.store))


def diff(name: str, old: str, new: str) -> str:
    before, after = (re.findall(r".*\n|.+", text) for text in (old, new))
    lines = difflib.unified_diff(before, after, f"a/{name}", f"b/{name}")
    unended = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith("\n") else line + unended for line in lines)


def write_over(file: Path, old: str, new: str, command: str) -> None:
    content = read_bytes(file)
    if decode(content, file) != old:
        raise InputError(
            f"{file} was edited while {command} ran, so it is left as it is. Run the command again."
        )
    # Saved as the user saves it, so that their own diff shows only the change.
    mark = "\ufeff" if content.startswith(codecs.BOM_UTF8) else ""
    write_text(file, mark + (new.replace("\n", "\r\n") if b"\r\n" in content else new))
