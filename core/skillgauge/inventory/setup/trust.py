"""`trust`."""

import os
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from skillgauge.files.text import read_text
from skillgauge.kernel import Block, Excerpt, InputError, Report, Text
from skillgauge.settings import SETTINGS_FILE
from skillgauge.settings.trust import marker_of


@frozen(kw_only=True)
class TrustReport(Report):
    command = "trust"
    path: str
    trusted: bool
    content: str

    def blocks(self) -> Iterator[Block]:
        if self.trusted:
            yield Excerpt(self.path, self.content, whole=True)
            yield Text("This content is now trusted. After any edit, you will be asked again.")
        else:
            yield Text(f"{self.path} is no longer trusted.")


def trust(home: Path, cwd: Path, *, revoke: bool) -> TrustReport:
    path = cwd / SETTINGS_FILE
    if not path.exists():
        raise InputError(f"There is no {SETTINGS_FILE} in {cwd}. Run this in the file's folder.")
    text = read_text(path)
    marker = marker_of(home, path, text)
    if revoke:
        marker.unlink(missing_ok=True)
        # What it held before an edit may come back, as with another git branch.
        for earlier in marker.parent.glob("*"):
            if earlier.read_bytes() == os.fsencode(path):
                earlier.unlink()
    else:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker.parent.mkdir(exist_ok=True)
        marker.write_bytes(os.fsencode(path))
    return TrustReport(path=str(path), trusted=not revoke, content=text)
