"""The hosts on this machine: those with an adapter, custom ones, and the generic one."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from attrs import evolve, frozen

from skillgauge.discovery.custom_hosts import read_hosts_json
from skillgauge.discovery.search import explore, location_in
from skillgauge.files.json import read_json
from skillgauge.kernel.assets import Problem
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.hosts import HostAdapter, LocatesUnderRoot, Location
from skillgauge.kernel.machine import Machine
from skillgauge.kernel.manager import Kernel, explain, pick
from skillgauge.settings import HostSettings, Settings
from skillgauge.store import Store

GENERIC = "generic"
HOST_FAILED = "host-failed"


class Surroundings(Protocol):
    """The part of a command's context that the inventory needs."""

    @property
    def kernel(self) -> Kernel: ...
    @property
    def store(self) -> Store: ...
    @property
    def settings(self) -> Settings: ...
    @property
    def machine(self) -> Machine: ...


@frozen(kw_only=True)
class Host:
    name: str
    machine: Machine
    adapter: HostAdapter | None
    settings: HostSettings
    root: Path | None
    """Where to look in place of the adapter's own folders."""

    @property
    def roots(self) -> Sequence[Path]:
        if self.root:
            return [self.root]
        try:
            return self.adapter.roots(self.machine) if self.adapter else []
        except Exception:
            return []  # `locate` names what is wrong.

    @property
    def is_present(self) -> bool:
        return any(map(os.path.exists, self.roots))

    def locate(self) -> Iterator[Location | Problem]:
        """A host that fails gives a problem, so that the others are still seen."""
        try:
            yield from self._locate()
        except Exception as error:
            yield failure(error)

    def _locate(self) -> Iterable[Location | Problem]:
        if self.root is None:
            return self.adapter.locate(self.machine) if self.adapter else ()
        if not os.path.exists(self.root):
            return ()
        if isinstance(self.adapter, LocatesUnderRoot):
            return self.adapter.locate_under(self.root)
        find = _dependencies if self.settings.discover == "deps" else explore
        return find(self.root, self.settings.manifests)


def failure(error: Exception) -> Problem:
    reason = str(error) if isinstance(error, InputError) else explain(error)
    return Problem(HOST_FAILED, reason.removesuffix("."), "error")


def all_hosts(context: Surroundings) -> dict[str, Host]:
    kernel, machine = context.kernel, context.machine
    entries = read_hosts_json(context.store.home) | read_hosts_json(machine.cwd)
    entries |= context.settings.hosts
    known = manifest_names(kernel)
    hosts = {}
    for name in dict.fromkeys([*kernel.host_adapters, *entries, GENERIC]):
        entry = entries.get(name, HostSettings())
        host = Host(
            name=name,
            machine=machine,
            adapter=kernel.host_adapters.get(name),
            settings=evolve(entry, manifests=entry.manifests or known),
            root=None,
        )
        root = resolve(entry.root, machine) if entry.root else None
        # An adapter already sees all that lies in its own folders, and more.
        if root and not any(map(root.is_relative_to, host.roots)):
            host = evolve(host, root=root)
        hosts[name] = host
    return hosts


def choose_hosts(context: Surroundings, name: str | None, root: Path | None = None) -> list[Host]:
    """What `--host` and `--root` mean. With neither: every host that has somewhere to look."""
    hosts = all_hosts(context)
    if name is None and root is None:
        return [host for host in hosts.values() if host.adapter or host.root]
    name = name or GENERIC
    host = pick(hosts, name if name in hosts else name.lower(), "host")
    if root is not None:
        host = evolve(host, root=resolve(str(root), context.machine))
        if not os.path.isdir(host.roots[0]):
            raise InputError(f"--root {root} is not a folder.")
    if not (host.adapter or host.root):
        raise InputError(f"The host {host.name!r} has no folder of its own. Add --root FOLDER.")
    return [host]


def manifest_names(kernel: Kernel) -> tuple[str, ...]:
    readers = kernel.manifest_readers.values()
    return tuple(filename for reader in readers for filename in reader.filenames)


def resolve(path: str, machine: Machine) -> Path:
    """A path as settings spell it: from the home folder after `~`, else from the working one."""
    written = Path(path)
    if written.parts[:1] == ("~",):
        written = machine.home.joinpath(*written.parts[1:])
    return Path(os.path.normpath(machine.cwd / written))


def _dependencies(root: Path, filenames: Sequence[str]) -> Iterator[Location | Problem]:
    path = root / "package.json"
    package = read_json(path)
    names = package.get("dependencies", {}) if isinstance(package, dict) else None
    if not isinstance(names, dict):
        raise InputError(f"{path}: `dependencies` must map package names to versions.")
    for name in names:
        if location := location_in(root / "node_modules" / name, filenames):
            yield evolve(location, name=name)
        else:
            yield Problem("not-installed", f"{name} is in {path} but is not installed", "error")
