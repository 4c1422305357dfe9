"""The hash of the files that decide an asset's behaviour."""

import codecs
import hashlib
import os
import re
from collections.abc import Iterable

from skillgauge.discovery.listing import Entry
from skillgauge.files.text import MIB
from skillgauge.kernel.assets import Problem

MAX_FILE_BYTES = 64 * MIB
_VERSION = re.compile(rb'"version"\s*:\s*"[^"]*"')


def counts(entry: Entry) -> bool:
    return entry.role in ("behaviour", "media", "outside")


def is_staged(entry: Entry) -> bool:
    return (
        entry.role in ("behaviour", "media")
        and entry.status.st_size <= MAX_FILE_BYTES
        and os.access(entry.path, os.R_OK)
    )


class Contents:
    """Reads each file once, for both the hash and the search for what it mentions."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self._hashes: dict[str, bytes] = {}

    def text(self, entry: Entry) -> str:
        """The file's text. Empty if it is not text, or is too long to be instructions."""
        content = self._read(entry)
        is_text = len(content) <= MIB and content.find(b"\0", 0, 8000) < 0
        return content.decode(errors="replace") if is_text else ""

    def fingerprint(self, entries: Iterable[Entry]) -> str:
        """SHA-256 over each counted file's path and content hash. `entries` are sorted by name."""
        total = hashlib.sha256()
        for entry in filter(counts, entries):
            if entry.name not in self._hashes:
                self._read(entry)
            total.update(entry.name.encode() + b"\0" + self._hashes[entry.name])
        return total.hexdigest()

    def _read(self, entry: Entry) -> bytes:
        try:
            content = _content(entry, self.problems)
        except OSError as error:
            reason = f"{entry.name} cannot be read: {error.strerror}"
            self.problems.append(Problem("unreadable", reason))
            content = b"\0unreadable"
        if entry.name.startswith("../") and entry.name.endswith("plugin.json"):
            # Otherwise every release of a plugin would cost new trials of all its skills.
            content = _VERSION.sub(b"", content)
        self._hashes[entry.name] = hashlib.sha256(content).digest()
        return content


def _content(entry: Entry, problems: list[Problem]) -> bytes:
    if entry.role == "outside":
        return b"\0link " + os.fsencode(os.readlink(entry.path))
    size = entry.status.st_size
    with open(entry.path, "rb", buffering=0) as file:
        if size > MAX_FILE_BYTES:
            problems.append(
                Problem(
                    "huge-file",
                    f"{entry.name} is over {MAX_FILE_BYTES // MIB} MiB: only its size and first "
                    "MiB are fingerprinted, and trials lack it",
                )
            )
            return b"\0%d " % size + file.read(MIB)
        content = file.readall()
    # Git's test for a binary file. Text hashes the same in a Windows checkout.
    if content.find(b"\0", 0, 8000) < 0:
        content = content.removeprefix(codecs.BOM_UTF8)
        if b"\r" in content:
            content = content.replace(b"\r\n", b"\n")
    return content
