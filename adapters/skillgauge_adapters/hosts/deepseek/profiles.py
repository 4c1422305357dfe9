"""DeepSeek Harness's profiles: each a package.json of plugins, with the user's patches on top."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skillgauge.kernel import Location, Problem
from skillgauge_adapters.hosts.loading.folders import Found
from skillgauge_adapters.hosts.loading.plugins import first_existing, not_installed
from skillgauge_adapters.hosts.loading.settings import read_optional
from skillgauge_adapters.manifests import cordis
from skillgauge_adapters.manifests.plugin import PluginReader
from skillgauge_adapters.manifests.untyped_json import inside, read_object, table, text, texts

PATCH = "cordis.patch.yml"


def profile_folders(home: Path) -> list[Path]:
    folders = (manifest.parent for manifest in home.glob("profiles/*/package.json"))
    return sorted(folders, key=lambda folder: (folder.name != "desktop", folder.name))


def read_rows(path: Path) -> dict[str, Any]:
    """What a patch sets, by the id of each row that it adds or overrides."""
    patch = cordis.read_patch(path)
    rows: dict[str, Any] = {}
    for row in (*cordis.inserted(patch), *patch):
        if id_ := text(row, "id") or text(row, "name"):
            rows[id_] = rows.get(id_, {}) | row
    return rows


def plugins(profile: Path, home: Path | None) -> Found:
    problems: list[Problem] = []
    package = read_optional(profile / "package.json", read_object, problems)
    rows: dict[str, Any] = {}
    for folder in filter(None, (profile, home)):
        for id_, row in (read_optional(folder / PATCH, read_rows, problems) or {}).items():
            rows[id_] = rows.get(id_, {}) | row
    yield from problems

    dependencies = texts(list(table(package, "dependencies")))
    bundles = texts(package, "dsh", "profile", "bundles")
    for name in filter(inside, dict.fromkeys([*dependencies, *bundles])):
        folder = profile / "node_modules" / name
        if os.path.isdir(folder):
            manifest = first_existing(folder, ("package.json", "plugin.json"))
            bundled = _bundled_rows(manifest, rows) if name in bundles else []
            own = [*bundled, *_rows_naming(name, rows)]
            # A bundle that adds no row only changes those of others.
            enabled = (name in bundles and not bundled) or not all(map(_is_off, own))
            yield Location(
                manifest=manifest,
                folder=folder,
                source=f"profile:{profile.name}",
                name=name,
                enabled=enabled,
                undecided=_undecided(manifest, own) if enabled else None,
            )
        # A bundle that is no dependency ships inside the host.
        elif name in dependencies:
            yield not_installed(name, profile / "node_modules")


def profile_or_bundle(folder: Path) -> Found:
    """The assets of a profile or a bundle: each has a package.json, and the user may name
    either."""
    manifest = folder / "package.json"
    if table(read_optional(manifest, read_object, []), "dsh", "bundle"):
        yield Location(manifest=manifest, folder=folder, source="user")
    else:
        yield from plugins(folder, None)


def _is_off(row: Mapping[str, Any]) -> bool:
    disabled = row.get("disabled")
    return disabled is True or (isinstance(disabled, str) and disabled.strip() == "true")


def _is_code(row: Mapping[str, Any]) -> bool:
    disabled = row.get("disabled")
    return isinstance(disabled, str) and disabled.strip() not in ("true", "false")


def _bundled_rows(manifest: Path, patched: dict[str, Any]) -> list[cordis.Row]:
    """The rows that a bundle adds, with the user's patches on top."""
    folder = manifest.parent
    own: dict[str, Any] = {}
    for path in texts(read_optional(manifest, read_object, []), "dsh", "bundle", "patch"):
        if inside(path):
            own |= read_optional(folder / path, read_rows, []) or {}
    added = PluginReader().read(manifest, folder).capabilities.get("insert", ())
    return [{**table(own, id_), **table(patched, id_)} for id_ in added]


def _rows_naming(package: str, rows: dict[str, Any]) -> list[cordis.Row]:
    """The user's own rows that load this package, which they can even if that is no bundle."""
    return [row for row in rows.values() if f"{text(row, 'name')}/".startswith(f"{package}/")]


def _undecided(manifest: Path, rows: list[cordis.Row]) -> str | None:
    if any(map(_is_code, rows)):
        return "JavaScript in a patch decides whether it is on, and a scan runs no code"
    peers = table(read_optional(manifest, read_object, []), "peerDependencies")
    for name in peers:
        if name.startswith("@deepseek-ai/dsh") and (wanted := text(peers, name)) not in ("", "*"):
            return f"it is on only if your dsh has {text(name)} {wanted}"
    return None
