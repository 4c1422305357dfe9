"""Users' files as bytes and text, or a message that says why not."""

import re
import stat
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skillgauge.kernel.errors import InputError

MIB = 1024 * 1024
MAX_DOCUMENT_BYTES = 4 * MIB


def read_bytes(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    try:
        status = path.stat()
        # Opening a FIFO would wait for ever.
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not a regular file. Name a file.")
        if status.st_size > limit:
            raise InputError(f"{path} is larger than the limit of {limit // MIB} MiB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def decode(content: bytes, path: Path, encoding: str = "utf-8-sig") -> str:
    """Text with no BOM and LF line ends."""
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8. Save the file as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def write_text(path: Path, text: str) -> None:
    """Write a file atomically, so that a full disk leaves it as it was.

    A link to the file stays a link.
    """
    real = path.resolve()
    try:
        if real.exists() and not real.is_file():
            raise InputError(f"{path} is not a regular file. Name a file.")
        with tempfile.TemporaryDirectory(dir=real.parent) as folder:
            (copy := Path(folder, real.name)).write_bytes(text.encode(errors="backslashreplace"))
            if real.exists():
                copy.chmod(real.stat().st_mode)
            copy.replace(real)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Check it.") from error


def both_ends(text: str, limit: int) -> str:
    """At most `limit` characters of a text, from its start and its end, with the cut marked."""
    if (cut := len(text) - limit) <= 0:
        return text
    head = limit // 2
    return f"{text[:head]}\n[… {cut:,} characters cut …]\n{text[head + cut :]}"


def with_templates(options: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A pipeline's options, with the text of each file that `templates` names."""

    def read(entry: object) -> object:
        if isinstance(entry, Mapping):
            return {key: read(value) for key, value in entry.items()}
        if not isinstance(entry, str):
            raise InputError(f"`templates` must name files, and not {entry!r}.")
        is_prose = "\n" in entry or (" " in entry and not re.search(r"\.\w{1,5}$", entry))
        return entry if is_prose else read_text(folder / entry)

    if not isinstance(options.get("templates", {}), Mapping):
        raise InputError("`templates` must map each phase to a file.")
    return {key: read(value) if key == "templates" else value for key, value in options.items()}
