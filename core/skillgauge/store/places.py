"""The stand-in for a path in an export."""

from skillgauge.files.canonical import sha256

_EXPORTED = "/exported/"


def hidden(path: str) -> str:
    """A path that names no folder, and that a machine which has the real one can recognise."""
    if not path or path.startswith(_EXPORTED):
        return path
    return _EXPORTED + sha256(path.encode(errors="backslashreplace"))[:16]
