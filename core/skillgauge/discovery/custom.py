"""Custom hosts: writing one into the settings, and reading a hosts.json."""

import os
import re
import tomllib
from pathlib import Path

from attrs import fields_dict

from skillgauge.files.json import read_json
from skillgauge.files.records import checked
from skillgauge.files.text import read_bytes, read_text, write_text
from skillgauge.kernel.assets import SKILL_FILE
from skillgauge.kernel.codec import to_json_value
from skillgauge.kernel.errors import InputError
from skillgauge.settings import SETTINGS_FILE, HostSettings

HOSTS_FILE = "hosts.json"
_NAME = re.compile(r"\w[\w.-]{0,63}")


def read_hosts_json(folder: Path) -> dict[str, HostSettings]:
    path = folder / HOSTS_FILE
    document = read_json(path) if os.path.isfile(path) else None
    # Other tools have files of this name, too.
    entries = document.get("hosts") if isinstance(document, dict) else None
    hosts = {}
    for name, entry in entries.items() if isinstance(entries, dict) else ():
        if isinstance(entry, dict) and (entry.get("root") or entry.get("logs")):
            fields = {key: entry[key] for key in fields_dict(HostSettings) if entry.get(key)}
            if entry.get("kind") == "skill":
                fields.setdefault("manifests", [SKILL_FILE])
            hosts[name] = checked(fields, HostSettings, path, f"hosts.{name}")
    return hosts


def write_host(folder: Path, name: str, entry: HostSettings) -> Path:
    """Append the entry to the folder's settings file, whose comments and order stay."""
    import tomli_w

    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a host. Use letters, digits, dots and hyphens.")
    path = folder / SETTINGS_FILE
    usual = to_json_value(HostSettings())
    fields = {key: value for key, value in to_json_value(entry).items() if value != usual[key]}
    before = read_text(path) if path.exists() else ""
    addition = ("\n" if before else "") + tomli_w.dumps({"hosts": {name: fields}})
    try:
        tomllib.loads(before + addition)
        addition.encode()
    except ValueError as error:
        raise InputError(f"{name!r} cannot be added to {path}: {error}. Edit the file.") from error
    # Not `before`, which has lost the file's BOM and line ends.
    write_text(path, (read_bytes(path).decode() if path.exists() else "") + addition)
    return path
