"""Every file that an asset can send the model to, in its own folder or beyond it.

A file counts once something that counts names it. So an edit to a README that nothing mentions
costs no new trials, and an edit to a plugin's shared script is never missed.
"""

import os
import posixpath
import re
import stat
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from skillgauge.discovery.fingerprint import Contents
from skillgauge.discovery.listing import (
    MAX_FILES,
    SCRIPT_ENDINGS,
    TOOLING_FOLDERS,
    Entry,
    Listing,
    is_suite,
    storable,
)
from skillgauge.discovery.mentions import Folders, names_file, names_folder
from skillgauge.discovery.screening import Screen, is_under
from skillgauge.discovery.siblings import invoked_names
from skillgauge.discovery.skill_roots import SKILLS_FOLDER, EnclosingPlugin, Places, repository_of
from skillgauge.kernel.assets import SKILL_FILE, Manifest, Problem
from skillgauge.kernel.hosts import Location

_PROSE_ENDINGS = (".md", ".markdown", ".txt", ".rst")
_LOOKS_UPWARDS = re.compile(r"parent|dirname|\.\.|PLUGIN_ROOT")
_OTHER_PROMPTS = (SKILLS_FOLDER, "commands")


class Reach:
    """Follows an asset's references to the files that it uses.

    `project` stands in for the git repository, for a copy that has none.
    """

    def __init__(
        self,
        location: Location,
        manifest: Manifest,
        listing: Listing,
        contents: Contents,
        places: Places,
        project: Path | None = None,
    ) -> None:
        self.screen = Screen(location, places.git, project)
        self.folder = self.screen.folder
        self.entries = {entry.name: entry for entry in self.screen.entries(listing)}
        self.invoked: set[str] = set()
        """The words with which it may be invoking other skills."""
        self.named_links: set[str] = set()
        """The links that it names, and that trials may not follow."""
        self.problems: list[Problem] = []
        self.added: set[str] = set()
        """The paths of the files that the listing lacked."""
        self.folders = Folders()
        self._manifest = manifest
        self._contents = contents
        self._project = project
        self._is_one_file = location.manifest == location.folder
        self._definition = str(location.manifest)
        skipped = (name for name in listing.skipped_folders if not self._is_barred(name, False))
        self._skipped = [name.removesuffix("/") for name in skipped]
        self.plugin: EnclosingPlugin | None = None
        if manifest.kind != "instructions":
            own = {name.partition("/")[0] for name in self.entries}
            self.plugin = places.plugin_of(self.folder, own)
        self.root = self.plugin.root if self.plugin else None
        """Where `${PLUGIN_ROOT}` leads."""
        self._uses_root = False
        self._whole_folders: set[str] = set()
        self.screen.watch_dangling(listing)
        self._follow_links()
        for name, entry in self.entries.items():
            if is_suite(name):
                self.entries[name] = entry._replace(role="suite")
        self._aside = [e for e in self.entries.values() if e.role in ("aside", "outside")]
        self._unread = [e for e in self.entries.values() if e.role == "behaviour"]
        self._follow_all()

    @property
    def uses_plugin(self) -> bool:
        """Whether the skill needs its plugin.

        A skill that needs nothing of its plugin is staged alone.
        """
        has_parts = self.plugin is not None and bool(self.plugin.manifest.parts)
        return self.root is not None and (has_parts or self._uses_root or self._has_outside())

    def _has_outside(self) -> bool:
        return any(e.name.startswith("../") and e.role != "private" for e in self.entries.values())

    def adopt(self, entries: Iterable[Entry]) -> None:
        """Add another skill's files, whose own references have been followed."""
        for entry in entries:
            known = self.entries.get(entry.name)
            if entry.name.startswith("../") and (known is None or known.role == "private"):
                self.entries[entry.name] = entry
                self.added.add(entry.path)
        self._follow_manifest()

    def _follow_links(self) -> None:
        for link in [e for e in self.entries.values() if stat.S_ISLNK(e.status.st_mode)]:
            if link.role != "private" and (found := self.screen.behind(link, self.root)):
                del self.entries[link.name]
                self.entries |= {entry.name: entry for entry in found}

    def _follow_all(self) -> None:
        plugin = self.plugin
        for part in plugin.manifest.parts if plugin else ():
            self._add(os.path.join(self.root or "", part), is_part=True)
        self._drain()
        self._follow_manifest()

    def _follow_manifest(self) -> None:
        if self.plugin and self.uses_plugin:
            self._add_file(self.plugin.manifest_path, is_part=True)
            self._drain()

    def _drain(self) -> None:
        while self._unread:
            entry = self._unread.pop()
            is_definition = entry.path == self._definition and self._manifest.kind != "plugin"
            # Not the frontmatter, which often points a person to the licence.
            text = self._manifest.body if is_definition else self._contents.text(entry)
            if text:
                self._follow_inside(entry, text)
                self._follow_outside(entry, text)
                if entry.name.endswith(".md") and not entry.name.startswith("../"):
                    self.invoked |= invoked_names(text, is_definition=is_definition)

    def _follow_inside(self, source: Entry, text: str) -> None:
        is_code = source.name.endswith(SCRIPT_ENDINGS)
        for entry in [entry for entry in self._aside if _is_named(entry, text, is_code)]:
            self._promote(entry)
        for entry in self.screen.named_in(source.name, text):
            if not is_suite(entry.name):
                self._count(entry)
        names = self.folders.children(self.folder) if self._is_one_file else self._skipped
        for name in names:
            for path in self.folders.beginning_with(name, text, self.folder, is_code=is_code):
                self._add(path)

    def _promote(self, entry: Entry) -> None:
        self._aside.remove(entry)
        if stat.S_ISLNK(entry.status.st_mode):
            self.entries[entry.name] = entry._replace(role="outside")
            self.named_links.add(entry.name)
        else:
            self._count(entry._replace(role="behaviour"))

    def _count(self, entry: Entry) -> None:
        self.entries[entry.name] = entry
        self._unread.append(entry)

    def _follow_outside(self, source: Entry, text: str) -> None:
        beside = os.path.normpath(os.path.join(self.folder, posixpath.dirname(source.name)))
        is_code = source.name.endswith(SCRIPT_ENDINGS)
        for base in {beside, self.folder}:
            for path in self.folders.above(text, base):
                self._add(path)
        is_foreign = source.name.startswith("../") or source.path in self.added
        if is_foreign and not (self.plugin and source.path == self.plugin.manifest_path):
            for name in self.folders.children(beside):
                for path in self.folders.beginning_with(name, text, beside, is_code=is_code):
                    if beside != self.root or name not in _OTHER_PROMPTS:
                        self._add(path)
        if "PLUGIN_ROOT" in text:
            self._uses_root = True
            outer = os.path.dirname(self.folder)
            if self.root is None and os.path.basename(outer) == SKILLS_FOLDER:
                # A marketplace may describe a plugin that has no manifest of its own.
                is_installed = os.path.basename(os.path.dirname(outer)).startswith(".")
                self.root = None if is_installed else os.path.dirname(outer)
            for path in self.folders.under_plugin_root(text, self.root) if self.root else ():
                self._add(path)
        if self.plugin:
            for path in self._named_in_plugin(self.plugin, text, is_code):
                self._add(path)

    def _named_in_plugin(self, plugin: EnclosingPlugin, text: str, is_code: bool) -> Iterator[str]:
        is_code = is_code and _LOOKS_UPWARDS.search(text) is not None
        for name in self.folders.children(plugin.root):
            for path in self.folders.beginning_with(name, text, plugin.root, is_code=is_code):
                # A bare `src/` or `README.md` in prose is far more likely the user's.
                is_exact = os.path.dirname(path) != plugin.root and os.path.isfile(path)
                if is_exact or (is_code and name not in _OTHER_PROMPTS):
                    yield path
        for name in re.findall(rf"(?<![\w-]){re.escape(plugin.manifest.name)}:([\w-]+)", text):
            if os.path.isdir(sibling := os.path.join(plugin.root, SKILLS_FOLDER, name)):
                yield sibling

    def _add(self, path: str, *, is_part: bool = False) -> None:
        is_near = is_under(path, self._near)
        if os.path.isdir(path):
            if is_near and not is_under(self.folder, path):
                self._add_folder(path, is_part)
        elif is_near or (
            path.endswith(_PROSE_ENDINGS + SCRIPT_ENDINGS) and is_under(path, self._far)
        ):
            is_new = self._add_file(path, is_part=is_part)
            beside = os.path.dirname(path)
            # What a script imports is not always spelt as a path.
            if is_new and path.endswith(SCRIPT_ENDINGS) and beside != self.root:
                self._add(beside)

    def _add_folder(self, path: str, is_part: bool) -> None:
        if (
            self._endings
            or path in self._whole_folders
            or self._is_barred(self._name_of(path) + "/", is_part)
            or not is_under(os.path.realpath(path), self._near)
        ):
            return
        self._whole_folders.add(path)
        listing = Listing(Path(path), Path(path, SKILL_FILE))
        for folder in listing.folders:
            self.folders.children(folder)
        for entry in listing.entries:
            is_readme = entry.role == "aside" and entry.name.endswith(_PROSE_ENDINGS)
            if is_readme or entry.role in ("behaviour", "media"):
                self._add_file(os.path.join(path, entry.name), is_named=False)

    def _add_file(self, path: str, *, is_part: bool = False, is_named: bool = True) -> bool:
        name = self._name_of(path)
        known = self.entries.get(name)
        if known and known in self._aside:
            self._promote(known)
        if known and known.role == "private":
            return self._add_if_built(name, is_named)
        real = os.path.realpath(path)
        if known or real == os.path.realpath(self._definition) or self._is_barred(name, is_part):
            return False
        if self._endings and not name.endswith(self._endings):
            return False
        is_inside = is_under(real, self._near) or is_under(real, self._far)
        if not is_inside or self._is_barred(self._name_of(real), is_part):
            return False
        if len(self.entries) >= MAX_FILES:
            too_many = Problem("too-many-files", f"it refers to over {MAX_FILES:,} files")
            self.problems += [too_many] if too_many not in self.problems else []
            return False
        try:
            status = os.stat(path)
        except OSError:
            return False
        if not stat.S_ISREG(status.st_mode):
            return False
        self.added.add(path)
        self.entries[name] = entry = self.screen.screened(Entry(name, path, "behaviour", status))
        if entry.role == "private":
            return self._add_if_built(name, is_named)
        self._unread.append(entry)
        return True

    def _add_if_built(self, name: str, is_named: bool) -> bool:
        if entry := self.screen.needed(name, is_named=is_named):
            self._count(entry)
        return entry is not None

    def _name_of(self, path: str) -> str:
        return storable(os.path.relpath(path, self.folder).replace(os.sep, "/"))

    def _is_barred(self, name: str, is_part: bool) -> bool:
        """Whether the file must not be staged.

        Hidden files hold settings and keys, and a suite holds the answers.
        """
        parts = [part for part in name.split("/") if part != ".."]
        is_hidden = any(part.startswith(".") for part in parts) and not is_part
        return is_hidden or is_suite(name) or not TOOLING_FOLDERS.isdisjoint(parts)

    @property
    def _endings(self) -> tuple[str, ...]:
        """The file endings that the asset is limited to, if any.

        A lone file shares its folder with anything, so only some kinds of file are its own.
        """
        if self._manifest.kind == "instructions":
            return _PROSE_ENDINGS  # It names the project's code, which a case supplies.
        return _PROSE_ENDINGS + SCRIPT_ENDINGS if self._is_one_file and not self.root else ()

    @property
    def _near(self) -> str:
        """The folder from which any file may be staged."""
        outer = os.path.dirname(self.folder)
        return self.root or (outer if os.path.basename(outer) == SKILLS_FOLDER else self.folder)

    @cached_property
    def _far(self) -> str | None:
        """The wider folder from which documents and scripts may be staged.

        A plugin is installed without the rest.
        """
        if self.root:
            return None
        return os.path.realpath(self._project) if self._project else repository_of(self.folder)


def _is_named(entry: Entry, text: str, is_code: bool) -> bool:
    folder, filename = posixpath.split(entry.name)
    if entry.role == "outside":
        return names_file(filename, text) or any(
            names_folder(name, text) for name in folder.split("/") if name
        )
    # A script's header points to the licence or the README, which it does not read.
    is_for_people = re.match(r"(?i)licen[cs]e|readme|changelog", filename)
    if is_code and is_for_people:
        return re.search(rf"""["'/]{re.escape(filename)}["'\s]""", text) is not None
    return names_file(filename, text)
