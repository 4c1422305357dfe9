"""`install`: put our own skill, which teaches an agent this command line, into each host."""

import hashlib
import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from attrs import frozen

from skillgauge.discovery.hosts import Host, Surroundings, choose_hosts, failure
from skillgauge.files.text import read_text
from skillgauge.inventory.hook import settle_hook
from skillgauge.kernel import (
    SKILL_FILE,
    Block,
    Heading,
    InputError,
    Machine,
    Outcome,
    Report,
    SkillgaugeError,
    Table,
    TakesHooks,
    TakesSkills,
    Text,
)
from skillgauge.kernel.hosts import OWN_SKILL

_SOURCE = Path(__file__).with_name("own_skill.md")
_SEAL = "\n<!-- Written by `skillgauge install`, which leaves an edited copy alone: "

Action = Literal["installed", "updated", "unchanged", "removed", "absent", "refused", "failed"]


@frozen(kw_only=True)
class Copy:
    path: str
    hosts: tuple[str, ...]
    action: Action
    """What was done or, in a dry run, what would be done."""
    reason: str | None = None


@frozen(kw_only=True)
class InstallReport(Report):
    command = "install"
    dry_run: bool
    copies: tuple[Copy, ...]

    @property
    def outcome(self) -> Outcome:
        if any(copy.reason for copy in self.copies):
            return "finding"
        return "ok" if self.copies else "unmeasured"

    def blocks(self) -> Iterator[Block]:
        if not self.copies:
            yield Text("No host that takes skills is present. See `skillgauge hosts`.")
        elif self.dry_run:
            yield Heading("Dry run: nothing was written")
        yield Table(
            ("folder", "host", "would be" if self.dry_run else "result"),
            [
                (
                    copy.path,
                    ", ".join(copy.hosts),
                    Text(f"{copy.action}: {copy.reason}", "bad") if copy.reason else copy.action,
                )
                for copy in self.copies
            ],
        )


def install(
    context: Surroundings, host: str | None, *, remove: bool, dry_run: bool, hook: bool
) -> InstallReport:
    chosen = list(choose_hosts(context, host))
    # By real path, since one host's folder is often a link to another's.
    roots: dict[str, tuple[Path, list[str]]] = {}
    for each in chosen:
        for root in _roots_of(each):
            if os.path.isdir(root.parent):
                roots.setdefault(os.path.realpath(root), (root, []))[1].append(each.name)
    wanted = None if remove else _sealed(read_text(_SOURCE))
    copies = []
    for root, names in roots.values():
        action, reason = _settle(root / OWN_SKILL, wanted, dry_run)
        hosts = tuple(dict.fromkeys(names))
        copies.append(Copy(path=str(root / OWN_SKILL), hosts=hosts, action=action, reason=reason))
    for each in chosen:
        copies += _spare_copies(each, roots.keys(), dry_run)
    for each in chosen if hook or remove else ():
        copies += _hooks(each, remove=remove, dry_run=dry_run)
    return InstallReport(dry_run=dry_run, copies=tuple(copies))


@runtime_checkable
class _HasSpareRoots(Protocol):
    def spare_roots(self, machine: Machine) -> Sequence[Path]:
        """Other folders that the host reads, where a copy would be listed a second time."""


def _spare_copies(host: Host, needed: Collection[str], dry_run: bool) -> Iterator[Copy]:
    if not isinstance(host.adapter, _HasSpareRoots):
        return
    for root in host.adapter.spare_roots(host.machine):
        is_spare = os.path.realpath(root) not in needed
        if is_spare and _settle(root / OWN_SKILL, None, dry_run)[0] == "removed":
            yield Copy(path=str(root / OWN_SKILL), hosts=(host.name,), action="removed")


def _hooks(host: Host, *, remove: bool, dry_run: bool) -> Iterator[Copy]:
    if not isinstance(host.adapter, TakesHooks):
        return
    for path in (each for each in host.adapter.hooks_files(host.machine) if each.parent.is_dir()):
        try:
            action = settle_hook(path, remove=remove, dry_run=dry_run)
        except InputError as error:
            yield Copy(path=str(path), hosts=(host.name,), action="refused", reason=str(error))
        else:
            if action != "absent":
                yield Copy(path=str(path), hosts=(host.name,), action=action)


def _roots_of(host: Host) -> list[Path]:
    if not isinstance(host.adapter, TakesSkills):
        return []
    try:
        return list(host.adapter.install_roots(host.machine))
    except Exception as error:
        raise SkillgaugeError(
            f"The host {host.name!r} failed: {failure(error)}. Name another with --host."
        ) from error


def _sealed(text: str) -> str:
    return f"{text}{_SEAL}{hashlib.sha256(text.encode()).hexdigest()[:16]} -->\n"


def _settle(folder: Path, wanted: str | None, dry_run: bool) -> tuple[Action, str | None]:
    """Make the folder hold `wanted`, or with None no skill of ours."""
    try:
        present = _our_copy(folder)
    except (InputError, OSError):
        return "refused", "what is there is not ours, or was edited; move it away first"
    if present == wanted:
        return "unchanged" if wanted else "absent", None
    if not dry_run:
        try:
            if wanted:
                _write(folder, wanted)
            else:
                (folder / SKILL_FILE).unlink()
        except OSError as error:
            return "failed", error.strerror or str(error)
        finally:
            # Only an empty folder can be removed.
            with suppress(OSError):
                folder.rmdir()
            with suppress(OSError):
                folder.parent.rmdir()
    return "removed" if not wanted else "updated" if present else "installed", None


def _our_copy(folder: Path) -> str | None:
    """The text of the copy that we installed, or None if the place is free.

    Raises if anything else is there.
    """
    path = folder / SKILL_FILE
    if folder.is_symlink() or path.is_symlink():
        raise FileExistsError
    if not folder.exists() or not any(folder.iterdir()):
        return None
    text = read_text(path)
    if text != _sealed(text.rpartition(_SEAL)[0]):
        raise FileExistsError
    return text


def _write(folder: Path, text: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # A host may read the folder at any moment, so the file appears whole or not at all.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, "draft")
        draft.write_bytes(text.encode())
        if draft.read_bytes() != text.encode():
            raise OSError("the copy differs from what was written")
        draft.replace(folder / SKILL_FILE)
