"""Reading a file, or copying a folder, out of a commit.

Only git's plumbing runs, which reads objects: no checkout, so no hook, filter or write.
"""

import hashlib
import io
import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skillgauge.discovery.listing import MAX_FILES, TOOLING_FOLDERS
from skillgauge.files.text import MAX_DOCUMENT_BYTES, MIB
from skillgauge.files.trees import link_or_copy
from skillgauge.kernel import SKILL_FILE, InputError

MAX_BYTES = 256 * MIB

_ENVIRONMENT = {
    "GIT_LITERAL_PATHSPECS": "1",
    # A replace ref would put other content behind a pinned id.
    "GIT_NO_REPLACE_OBJECTS": "1",
    # A partial clone would fetch what it lacks, and so write to the repository.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}
# Set inside a git hook, where they would override the repository that a path lies in.
_UNSET = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_LINK, _EXECUTABLE, _FOLDER = "120000", "100755", "040000"


class _Blob(NamedTuple):
    mode: str
    id: str
    size: int
    path: PurePosixPath


class Objects:
    """The git objects behind `ref`, as seen from a folder of a repository, which may be bare."""

    def __init__(self, folder: Path, ref: str, environ: Mapping[str, str]) -> None:
        self._folder = folder
        self._ref = ref
        self._environ = {k: v for k, v in environ.items() if k not in _UNSET} | _ENVIRONMENT

    def commit_id(self) -> str:
        advice = "Name a commit, branch or tag. In a shallow clone, fetch it first."
        wanted = ("--verify", "--end-of-options", f"{self._ref}^{{commit}}")
        return self._git("rev-parse", *wanted, advice=advice).decode().strip()

    def read(self, path: str) -> bytes | None:
        """A file's content, or None if the commit has nothing at this path."""
        listed = self._git("ls-tree", "-lz", "--end-of-options", self._ref, path)
        if not listed:
            return None
        mode, kind, object_id, size = os.fsdecode(listed).partition("\t")[0].split()
        if kind != "blob" or mode == _LINK:
            raise InputError(f"{path} at {self._ref} is not a regular file. Name another git ref.")
        if size.isdigit() and int(size) > MAX_DOCUMENT_BYTES:
            limit = MAX_DOCUMENT_BYTES // MIB
            raise InputError(
                f"{path} at {self._ref} is larger than the limit of {limit} MiB. "
                "Name another git ref."
            )
        return self._git("cat-file", "blob", object_id, advice="Fetch the repository in full.")

    def uncommitted(self) -> list[str]:
        """The files that differ from HEAD. `git status` could run the repository's filters."""
        if self._git("rev-parse", "--is-inside-work-tree").strip() != b"true":
            return []
        others = self._git("ls-files", "-z", "--others", "--exclude-standard")
        staged = self._git("diff-index", "-z", "--cached", "--name-only", "--relative", "HEAD")
        names = [*filter(None, (others + staged).split(b"\0"))]
        for row in self._git("ls-files", "-z", "--stage").split(b"\0")[:-1]:
            details, _, name = row.partition(b"\t")
            mode, object_id, _ = details.decode().split()
            path = self._folder / os.fsdecode(name)
            if mode.startswith("100") and object_id not in _ids_of(path):
                names.append(name)
        return sorted(set(map(os.fsdecode, names)))

    def _git(self, *arguments: str, given: bytes = b"", advice: str = "") -> bytes:
        command = ("git", "-c", "core.fsmonitor=false", "-C", str(self._folder), *arguments)
        try:
            done = subprocess.run(command, input=given, capture_output=True, env=self._environ)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Reading a commit needs git, which could not be run: {error}"
            ) from error
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            message = f"git cannot read {self._ref!r} in {self._folder} ({said}). {advice}"
            raise InputError(message.strip())
        return done.stdout


def _ids_of(path: Path) -> list[str]:
    """What git may call this file, whichever line ends it was checked out with."""
    if not path.is_file():
        return []
    forms = (content := path.read_bytes(), content.replace(b"\r\n", b"\n"))
    return [hashlib.sha1(b"blob %d\0%b" % (len(each), each)).hexdigest() for each in forms]


class Commit(Objects):
    """What `ref` names in the repository that holds `path`."""

    def __init__(self, path: Path, ref: str, environ: Mapping[str, str]) -> None:
        self._path = path.resolve()
        folder = next(each for each in (self._path, *self._path.parents) if each.is_dir())
        super().__init__(folder, ref, environ)
        advice = "--against needs a skill inside a git repository."
        top = self._git("rev-parse", "--show-toplevel", advice=advice)
        self._folder = Path(os.fsdecode(top.removesuffix(b"\n"))).resolve()
        self._id = self.commit_id()
        self.copy_root = Path()
        """Where the repository's top folder lies in the copy. Set by `export`."""
        self._listed: set[Path] = set()

    @property
    def top(self) -> Path:
        """The repository's top folder."""
        return self._folder

    def copy_of(self, path: Path) -> Path:
        return self.copy_root / path.relative_to(self._folder)

    def original_of(self, copy: Path) -> Path:
        return self._folder / copy.relative_to(self.copy_root)

    def has_skill_under(self, path: Path) -> bool:
        """Whether the commit has a skill at or under a real path."""
        inside = path.relative_to(self._folder).as_posix()
        listed = self._git("ls-tree", "-rz", "--name-only", self._id, "--", inside)
        return any(PurePosixPath(n).name == SKILL_FILE for n in os.fsdecode(listed).split("\0"))

    def export(self, scratch: Path, path: Path) -> Path:
        """Write a real path as it was into `scratch`. What is returned is absent if it was not."""
        inside = PurePosixPath(path.relative_to(self._folder).as_posix())
        self.copy_root = scratch / self._folder.name
        self._copy(self._list("-r", str(inside), within=inside), inside)
        return self.copy_root / inside

    def export_named(self, scratch: Path, names: Sequence[str]) -> None:
        """Write every file whose path ends in one of `names` into `scratch`."""
        self.copy_root, endings = scratch / self._folder.name, tuple(f"/{n}" for n in names)
        listed = os.fsdecode(self._git("ls-tree", "-rz", "--name-only", self._id)).split("\0")
        self.export_files(self.copy_root / n for n in listed if f"/{n}".endswith(endings))

    def children(self, folder: Path) -> list[Path]:
        """What the commit has directly in a folder of the copy."""
        [name] = self._names([folder])
        listed = self._git("ls-tree", "-z", "--name-only", self._id, "--", f"{name}/")
        return [self.copy_root / each for each in os.fsdecode(listed).split("\0")[:-1]]

    def export_files(self, paths: Iterable[Path]) -> None:
        """Add these files to the copy."""
        if names := self._names(paths):
            self._copy(self._list("-r", *names), None)

    def export_listings(self, folders: Iterable[Path]) -> bool:
        """Add the files of these folders of the copy, and their subfolders as empty ones.

        Says whether any folder was new.
        """
        new = {folder for folder in folders if not folder.is_file()} - self._listed
        self._listed |= new
        if names := [f"{name}/" for name in self._names(new)]:
            self._copy(self._list("-t", *names), None)
        return bool(names)

    def _names(self, paths: Iterable[Path]) -> list[str]:
        inside = (path for path in paths if path.is_relative_to(self.copy_root))
        return [path.relative_to(self.copy_root).as_posix() for path in inside]

    def _copy(self, blobs: list[_Blob], asset: PurePosixPath | None) -> None:
        blobs = [blob for blob in blobs if not os.path.lexists(self.copy_root / blob.path)]
        if len(blobs) > MAX_FILES or sum(blob.size for blob in blobs) > MAX_BYTES:
            raise InputError(
                f"{self._path} at {self._ref} has over {MAX_FILES:,} files or "
                f"{MAX_BYTES // MIB} MiB, which is too much for a skill. "
                "Name the skill's own folder."
            )
        try:
            for folder in (blob.path for blob in blobs if blob.mode == _FOLDER):
                (self.copy_root / folder).mkdir(parents=True, exist_ok=True)
            files = [blob for blob in blobs if blob.mode != _FOLDER]
            # A single file, such as an instruction file, is often a link too.
            is_file = any(blob.path == asset for blob in files)
            self._write(files, self.copy_root, asset if is_file else asset and asset / SKILL_FILE)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{self._path} at {self._ref} cannot be copied: {error}\n"
                "Fetch that commit, or name another."
            ) from error

    def _list(self, flag: str, *names: str, within: PurePosixPath | None = None) -> list[_Blob]:
        blobs = []
        for row in self._git("ls-tree", "-lz", flag, self._id, "--", *names).split(b"\0")[:-1]:
            details, _, name = os.fsdecode(row).partition("\t")
            mode, kind, object_id, size = details.split()
            path = PurePosixPath(name)
            if path.is_absolute() or ".." in path.parts:
                raise InputError(
                    f"{self._ref} holds a path that leaves its repository: {name}. "
                    "Name another git ref."
                )
            parts = (path.relative_to(within) if within else path).parts
            if kind == "commit" or TOOLING_FOLDERS.intersection(parts):
                continue
            if kind == "tree":
                size = "0"
            if not size.isdigit():
                raise InputError(f"This clone lacks {name} at {self._ref}. Fetch it in full.")
            blobs.append(_Blob(mode, object_id, int(size), path))
        return blobs

    def _write(self, blobs: list[_Blob], root: Path, manifest: PurePosixPath | None) -> None:
        # Links come last, so that no file is written through one.
        blobs = sorted(blobs, key=lambda blob: blob.mode == _LINK and blob.path != manifest)
        # A manifest that is a link stands for the file that it led to in that commit.
        names = (f"{self._id}:{b.path}" if b.path == manifest else b.id for b in blobs)
        asked = os.fsencode("".join(f"{name}\n" for name in names))
        stream = io.BytesIO(self._git("cat-file", "--batch", "--follow-symlinks", given=asked))
        for blob in blobs:
            header = stream.readline().split()
            if header[1:2] != [b"blob"]:
                raise ValueError(f"the repository does not hold {blob.path}")
            content = stream.read(int(header[2]) + 1)[:-1]
            file = root / blob.path
            if file.parent.resolve() != root.resolve() / blob.path.parent:
                raise ValueError(f"{blob.path} lies behind a link")
            file.parent.mkdir(parents=True, exist_ok=True)
            if blob.mode == _LINK and blob.path != manifest:
                link_or_copy(Path(os.fsdecode(content)), file, within=root)
            else:
                file.write_bytes(content)
                file.chmod(0o700 if blob.mode == _EXECUTABLE else 0o600)
