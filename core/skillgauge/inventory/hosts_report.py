"""`hosts` and `hosts add`."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import tomli_w
from attrs import frozen

from skillgauge.discovery.hosts import Host, Surroundings, all_hosts, resolve
from skillgauge.files.records import to_json_value
from skillgauge.files.text import read_bytes, read_text, write_text
from skillgauge.kernel import Block, InputError, Location, Problem, Report, Table, Text
from skillgauge.settings import SETTINGS_FILE, HostSettings


@frozen(kw_only=True)
class HostInfo:
    name: str
    custom: bool
    present: bool
    roots: tuple[str, ...]
    """The host's root folders that exist, or all of them if none does."""
    assets: int | None
    """None if the host has nowhere to look without `--root`."""
    problems: tuple[Problem, ...]


@frozen(kw_only=True)
class HostsReport(Report):
    command = "hosts"
    hosts: tuple[HostInfo, ...]
    written: str | None = None
    """The settings file to which a host was added."""

    def blocks(self) -> Iterator[Block]:
        yield Table(("host", "assets", "root"), [*map(_row, self.hosts)])
        for host in self.hosts:
            for problem in host.problems:
                yield Text(f"{host.name}: {problem}", "warning")
        if self.written:
            yield Text(f"Added to {self.written}. Next: skillgauge scan")


def _row(host: HostInfo) -> Sequence[str | Text]:
    absent = " (absent)" if not host.present else ""
    roots = "\n".join(root + absent for root in host.roots) or "give --root"
    return (
        host.name + (" (custom)" if host.custom else ""),
        "-" if host.assets is None else str(host.assets),
        Text(roots, "plain" if host.present else "muted"),
    )


def list_hosts(context: Surroundings) -> HostsReport:
    return HostsReport(hosts=tuple(map(_describe, all_hosts(context).values())))


def add_host(
    context: Surroundings,
    name: str,
    root: Path,
    *,
    manifests: Sequence[str],
    discover: Literal["dirs", "deps"],
    logs: Sequence[str],
) -> Path:
    """Returns the file that was written."""
    if name.lower() in map(str.lower, all_hosts(context)):
        raise InputError(
            f"There is already a host {name!r}. Choose another name, or edit [hosts.{name}] in "
            "skillgauge.toml."
        )
    folder = resolve(str(root), context.machine)
    if not folder.is_dir():
        raise InputError(f"--root {root} is not a folder.")
    entry = HostSettings(
        root=str(folder),
        manifests=tuple(manifests),
        discover=discover,
        logs=tuple(str(resolve(pattern, context.machine)) for pattern in logs),
    )
    return write_host(context.store.home, name, entry)


def added_host(context: Surroundings, name: str, written: Path) -> HostsReport:
    return HostsReport(hosts=(_describe(all_hosts(context)[name]),), written=str(written))


def _describe(host: Host) -> HostInfo:
    located = list(host.locate())
    roots = [root for root in host.roots if os.path.exists(root)] or host.roots
    return HostInfo(
        name=host.name,
        custom=host.adapter is None and host.root is not None,
        present=host.is_present,
        roots=tuple(map(str, roots)),
        assets=sum(isinstance(item, Location) for item in located) if roots else None,
        problems=tuple(p for p in located if isinstance(p, Problem) and p.severity == "error"),
    )


_NAME = re.compile(r"\w[\w.-]{0,63}")


def write_host(folder: Path, name: str, entry: HostSettings) -> Path:
    """Append the entry to the folder's settings file, whose comments and order stay."""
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
