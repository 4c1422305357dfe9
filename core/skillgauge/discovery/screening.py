"""Which of an asset's files its trials may have: none that is private, and only some links."""

import os
import posixpath
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from skillgauge.discovery.listing import TOOLING_FOLDERS, Entry, Listing, is_suite
from skillgauge.discovery.mentions import names_file, names_folder
from skillgauge.discovery.skill_roots import SKILLS_FOLDER, repository_of
from skillgauge.files.ignoring import Git
from skillgauge.files.private import Privacy, is_built, is_built_program, is_secret
from skillgauge.kernel.assets import SKILL_FILE
from skillgauge.kernel.hosts import Location


class Screen:
    """`project` is the top of a copy, which has no git and holds only what was tracked."""

    def __init__(self, location: Location, git: Git, project: Path | None = None) -> None:
        is_one_file = location.manifest == location.folder
        self._given = str(location.folder.parent if is_one_file else location.folder)
        self.folder = git.real(self._given)
        self._definition = str(location.manifest)
        self._project = project
        anchor = self.folder + self._definition[len(self._given) :]
        self.privacy = Privacy(anchor, None if project else git)
        self.lacked: set[str] = set()
        """The private files and folders that the asset names."""
        self.watched: set[str] = set()
        self._unnamed: dict[str, str] = {}
        """The other private ones: how a text would spell each, and its name."""
        self._built: dict[str, Entry] = {}

    def entries(self, listing: Listing) -> Iterator[Entry]:
        entries = listing.entries
        may_be_ignored = (
            self.privacy.has_rules
            or any(entry.name.endswith(".gitignore") for entry in entries)
            or any(name.endswith(".git/") for name in listing.skipped_folders)
        )
        for entry in entries:
            if entry.name in listing.indirect:
                yield self.screened(entry)
            elif not (may_be_ignored or is_secret(entry.name, entry.path)):
                yield entry
            else:
                yield self.screened(entry, self.folder + entry.path[len(self._given) :])

    def screened(self, entry: Entry, real: str | None = None) -> Entry:
        """With the role `private`, if it is. `real` may give its real path."""
        if entry.path == self._definition:
            return entry
        name = entry.name
        paths = [real or os.path.normpath(os.path.join(self.folder, name))]
        if not (real or stat.S_ISLNK(entry.status.st_mode)):
            paths.append(os.path.realpath(entry.path))
        names = [name, *map(self._name_of, paths[1:])]
        if any(is_secret(each, paths[-1]) for each in set(names)):
            self._unnamed[posixpath.basename(name)] = name
        elif ignored := next(filter(None, map(self.privacy.ignored, paths)), None):
            if all(map(is_built, names)) and not stat.S_ISLNK(entry.status.st_mode):
                self._built[name] = entry
            elif ignored in paths:
                self._unnamed[posixpath.basename(name)] = name
            else:
                self._unnamed[os.path.basename(ignored) + "/"] = self._name_of(ignored) + "/"
        else:
            return entry
        return entry._replace(role="private")

    def needed(self, name: str, *, is_named: bool) -> Entry | None:
        """A private file that the asset reaches, if it is a build product. Else it is lacked."""
        if name in self._built and (is_named or is_built_program(name)):
            return self._built.pop(name)._replace(role="behaviour")
        if is_named:
            self.lacked.add(name)
        return None

    def named_in(self, source: str, text: str) -> list[Entry]:
        """The build products that this text needs. Notes the private files that it names."""
        if not (self._built or self._unnamed) or source.endswith("ignore"):
            return []
        for spelling in [each for each in self._unnamed if _names(each, text)]:
            self.lacked.add(self._unnamed.pop(spelling))
        named = {name for name in self._built if names_file(posixpath.basename(name), text)}
        # A program loads others beside it, by names that it need not spell.
        tops = {_top(name) for name in self._built} - {""}
        tops = {top for top in tops if names_folder(posixpath.basename(top), text)} | {
            _top(name) for name in named if is_built_program(name)
        }
        named.update(n for n in self._built if _top(n) in tops and is_built_program(n))
        return [self._built.pop(name)._replace(role="behaviour") for name in named]

    def watch_dangling(self, listing: Listing) -> None:
        """What such a link leads to may yet appear."""
        self.watched.update(os.path.dirname(os.path.realpath(path)) for path in listing.dangling)

    def with_build_products(self, entries: Iterable[Entry]) -> list[Entry]:
        """The entries with their build products, for an asset whose references are not followed."""
        return [self._built.get(entry.name, entry) for entry in entries]

    def behind(self, link: Entry, plugin_root: str | None) -> list[Entry] | None:
        """The files behind a link that leaves the asset. None if trials may not have them."""
        real = os.path.realpath(link.path)
        self.watched.add(os.path.dirname(real))
        if is_under(self.folder, real) or not self._holder_of(real, plugin_root):
            return None
        found = [Entry(link.name, real, link.role, link.status)]
        if os.path.isdir(real):
            listing = Listing(Path(real), Path(real, SKILL_FILE))
            self.watched.update(listing.folders)
            found = [e._replace(name=f"{link.name}/{e.name}") for e in listing.entries]
        elif os.path.isfile(real):
            role = "behaviour" if link.role == "outside" else link.role
            found = [Entry(link.name, real, role, os.stat(real))]
        self.watched.update(entry.path for entry in found)
        entries = [self.screened(e) for e in found if self._may_show(e, plugin_root)]
        is_usable = any(e.role != "private" or e.name in self._built for e in entries)
        return entries if is_usable else None

    def _may_show(self, entry: Entry, plugin_root: str | None) -> bool:
        real = os.path.realpath(entry.path)
        holder = self._holder_of(real, plugin_root)
        if holder is None or not stat.S_ISREG(entry.status.st_mode):
            return False
        parts = Path(real).relative_to(holder).parts
        if is_suite("/".join(parts)) or not TOOLING_FOLDERS.isdisjoint(parts):
            return False
        is_near = holder in self._near(plugin_root) and not any(p.startswith(".") for p in parts)
        return is_near or self.privacy.is_tracked(real)

    def _holder_of(self, real: str, plugin_root: str | None) -> str | None:
        far = os.path.realpath(self._project) if self._project else repository_of(self.folder)
        return next(
            (each for each in (*self._near(plugin_root), far) if is_under(real, each)), None
        )

    def _near(self, plugin_root: str | None) -> list[str]:
        """The skills' folder, both where the skill is installed and where it really lies."""
        outer = (os.path.dirname(self.folder), os.path.realpath(os.path.dirname(self._given)))
        near = [each for each in outer if os.path.basename(each).endswith(SKILLS_FOLDER)]
        return [*near, plugin_root] if plugin_root else near

    def _name_of(self, path: str) -> str:
        return os.path.relpath(path, self.folder).replace(os.sep, "/")


def is_under(path: str, folder: str | None) -> bool:
    return folder is not None and (path + os.sep).startswith(os.path.join(folder, ""))


def _names(spelling: str, text: str) -> bool:
    if spelling.endswith("/"):
        return names_file(spelling[:-1], text) and spelling in text
    return names_file(spelling, text)


def _top(name: str) -> str:
    """The outermost folder on the way to a file, such as `dist` or `../../dist`."""
    rest = name.replace("../", "")
    return name[: len(name) - len(rest) + max(rest.find("/"), 0)]
