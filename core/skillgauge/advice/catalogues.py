"""Marketplace catalogues on disk. Nothing is fetched."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from skillgauge.discovery.assets import read_asset
from skillgauge.discovery.hosts import Host, failure, manifest_names
from skillgauge.discovery.search import location_in
from skillgauge.files.json import read_json
from skillgauge.kernel import InputError, KeepsCatalogues, Kernel, Problem

_FILE = "marketplace.json"
_LISTS = ("plugins", "skills")
_LOGIN = re.compile(r"(?<=//)[^/?#]*@")


@frozen(kw_only=True)
class Listed:
    name: str
    description: str
    keywords: str
    source: str
    marketplace: str
    catalogue: Path


class Catalogues:
    """The catalogues to search.

    One that the user names must be readable. If a host's cannot be read, that is only a warning.
    """

    def __init__(self, kernel: Kernel, hosts: Sequence[Host], named: Sequence[Path]) -> None:
        self._kernel = kernel
        self.files: dict[Path, list[Listed]] = {}
        self.warnings: list[str] = []
        for path in named:
            self._add(path)
        for host in hosts:
            try:
                self._add_those_of(host)
            except Exception as error:
                self.warnings.append(f"{host.name}: {failure(error)}.")

    def _add_those_of(self, host: Host) -> None:
        if not isinstance(host.adapter, KeepsCatalogues):
            return
        for found in host.adapter.catalogues(host.machine):
            try:
                if isinstance(found, Problem):
                    raise InputError(found.message)
                self._add(found)
            except InputError as error:
                self.warnings.append(f"{host.name}: {error}")

    def _add(self, path: Path) -> None:
        file = Path(os.path.realpath(_file_at(path)))
        if file in self.files:
            return
        document = read_json(file)
        lists = [document.get(key) for key in _LISTS] if isinstance(document, dict) else [document]
        if not any(isinstance(each, list) for each in lists):
            raise InputError(f"{file} is no catalogue: it has no list of `plugins` or `skills`.")
        entries = (entry for each in lists if isinstance(each, list) for entry in each)
        marketplace = _text(document, "name") or file.stem
        named = (entry for entry in entries if _text(entry, "name"))
        self.files[file] = [self._listed(entry, marketplace, file) for entry in named]

    def _listed(self, entry: dict[str, Any], marketplace: str, file: Path) -> Listed:
        source, folder = _source(entry, file)
        # Also `description_zh` and its like.
        descriptions = (_text(entry, key) for key in sorted(entry) if key.startswith("description"))
        description, *translations = [*filter(None, descriptions)] or [self._described(folder)]
        return Listed(
            name=_text(entry, "name"),
            description=description,
            keywords=" ".join([*translations, *_keywords(entry)]),
            source=source,
            marketplace=marketplace,
            catalogue=file,
        )

    def _described(self, folder: Path | None) -> str:
        """The description in a plugin's own manifest, since some catalogues give none."""
        location = location_in(folder, manifest_names(self._kernel)) if folder else None
        try:
            readers = self._kernel.manifest_readers
            return read_asset(location, readers).manifest.description if location else ""
        except InputError as error:
            self.warnings.append(str(error))
            return ""


def _file_at(path: Path) -> Path:
    if str(path).startswith(("http:/", "https:/")):
        raise InputError("--catalog takes a file or a folder: download the catalogue first.")
    if not os.path.isdir(path):
        return path
    for pattern in (_FILE, f".*/{_FILE}", f".*/plugins/{_FILE}"):
        if found := sorted(path.glob(pattern)):
            return found[0]
    raise InputError(f"{path} holds no {_FILE}. Name a marketplace's folder.")


def _source(entry: dict[str, Any], file: Path) -> tuple[str, Path | None]:
    """Where it comes from, and its folder if that is inside the marketplace."""
    source = entry.get("source")
    remote = (_text(source, key) for key in ("url", "repo", "package"))
    place = _text(entry, "source") or _text(source, "path")
    if address := next(filter(None, remote), "") or (place if "://" in place else ""):
        return f"{_LOGIN.sub('', address)} {place if place != address else ''}".strip(), None
    if not place:
        return _text(entry, "homepage") or "not given", None
    hidden = (each for each in file.parents[:2] if each.name.startswith("."))
    root = next(hidden, file).parent
    folder = Path(os.path.normpath(root / place))
    return str(folder), folder if folder.is_relative_to(root) else None


def _keywords(entry: dict[str, Any]) -> Iterator[str]:
    for key in ("keywords", "tags", "category"):
        words = entry.get(key)
        yield from (
            w for w in (words if isinstance(words, list) else [words]) if isinstance(w, str)
        )


def _text(fields: Any, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return (
        value.replace("\0", "").encode(errors="replace").decode() if isinstance(value, str) else ""
    )
