"""The content of files, stored once under its hash and read only when someone looks at it."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from typing import Any, Protocol, TypeVar

from cattrs.preconf.json import JsonConverter

from skillgauge.kernel.cases import File
from skillgauge.kernel.codec import strict_converter

T = TypeVar("T")

_USUAL_MODE = File("", b"").mode
_DOCUMENTS = {"trials": "trace", "suites": "cases", "cases": "document"}
"""By table, the column whose records may hold files."""


class StoredFile(File):
    """A `File` that reads its content when asked. It equals, and is copied as, a plain one."""

    __slots__ = ("_read", "digest")
    _read: Callable[[str], bytes]
    digest: str

    def __new__(cls, *given: Any, **named: Any) -> Any:
        return File(*given, **named)  # `attrs.evolve` calls the class of what it copies.

    @classmethod
    def at(cls, path: str, mode: int, digest: str, read: Callable[[str], bytes]) -> File:
        file = object.__new__(cls)
        for name, value in {"path": path, "mode": mode, "digest": digest, "_read": read}.items():
            object.__setattr__(file, name, value)
        return file

    @property
    def content(self) -> bytes:
        return self._read(self.digest)

    def __reduce__(self) -> tuple[Any, ...]:
        return File, (self.path, self.content, self.mode)

    def __eq__(self, other: object) -> bool:
        return File(self.path, self.content, self.mode) == other

    def __hash__(self) -> int:
        return hash(File(self.path, self.content, self.mode))


def digest_of(file: File) -> str:
    if isinstance(file, StoredFile):
        return file.digest
    return hashlib.sha256(file.content).hexdigest()


class _Database(Protocol):
    """What the blobs need of the database that holds them."""

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any: ...

    def write(self, sql: str, parameters: Sequence[object] = ()) -> object: ...

    def decoding(self) -> AbstractContextManager[None]: ...


class Blobs:
    def __init__(self, database: _Database) -> None:
        self._database = database

    def structure(self, value: object, record_type: type[T]) -> T:
        return self._converting(lambda: _converter().structure(value, record_type))

    def unstructure(self, record: object) -> Any:
        """Spells a file as its hash. Spelling one stores it, so do that inside a transaction."""
        return self._converting(lambda: _converter().unstructure(record))

    def _converting(self, convert: Callable[[], T]) -> T:
        token = _IN_USE.set(self)
        try:
            return convert()
        finally:
            _IN_USE.reset(token)

    def drop_unused(self) -> None:
        used = " UNION ".join(
            f"""SELECT atom FROM {table}, json_tree({column})
                WHERE instr({column}, '"blob":') AND key = 'blob' AND atom IS NOT NULL"""
            for table, column in _DOCUMENTS.items()
        )
        self._database.write(f"DELETE FROM blobs WHERE digest NOT IN ({used})")

    def keep(self, file: File) -> dict[str, Any]:
        digest = digest_of(file)
        if not self._database.value("SELECT 1 FROM blobs WHERE digest = ?", (digest,)):
            self._database.write("INSERT INTO blobs VALUES (?, ?)", (digest, file.content))
        mode = {} if file.mode == _USUAL_MODE else {"mode": file.mode}
        return {"path": file.path, "blob": digest, **mode}

    def find(self, value: dict[str, Any]) -> File:
        path, mode, digest = value["path"], value.get("mode", _USUAL_MODE), value["blob"]
        if (type(path), type(mode), type(digest)) != (str, int, str):
            raise TypeError(f"expected a file, not {value!r}")
        return StoredFile.at(path, mode, digest, self._read)

    def _read(self, digest: str) -> bytes:
        with self._database.decoding():
            return bytes(
                self._database.value("SELECT content FROM blobs WHERE digest = ?", (digest,))
            )


_IN_USE: ContextVar[Blobs] = ContextVar("blobs")


@cache
def _converter() -> JsonConverter:
    """The converter of every store. Generating its code takes longer than most reads."""
    converter = strict_converter(forbid_extra_keys=False)
    converter.register_unstructure_hook_func(_is_file, lambda file: _IN_USE.get().keep(file))
    converter.register_structure_hook_func(_is_file, lambda value, _: _IN_USE.get().find(value))
    return converter


def _is_file(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, File)
