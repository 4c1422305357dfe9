"""Custom hosts, from a hosts.json."""

import os
from pathlib import Path

from attrs import fields_dict

from skillgauge.files.json import read_json
from skillgauge.files.records import checked
from skillgauge.kernel.assets import SKILL_FILE
from skillgauge.settings import HostSettings

HOSTS_FILE = "hosts.json"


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
