"""What a sandbox must show for programs to run: system folders, and the interpreters on PATH."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path

_SYSTEM = (
    "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /System /Library /opt/homebrew "
    "/var/lib/texmf /var/cache/fontconfig"
)
# Not the whole of /etc, which holds passwords and keys.
_SYSTEM_SETTINGS = (
    "alternatives ld.so.* ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates pki/ca-trust "
    "pki/tls/certs passwd group nsswitch.conf hosts localtime timezone os-release mime.types "
    "protocols services fonts terminfo magic python3* perl java* libreoffice ImageMagick* texmf R"
)
_INSTALLATION = (
    *("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg", "conda-meta", "Frameworks"),
    *("shims", "versions", "version", "plugins", "pyenv.d", "installs"),
)
"""The parts of a prefix that its programs need. The rest may hold a login, as ~/.cargo does."""
_INTERPRETER = re.compile(r"(python|pypy|node|bun|deno|ruby|perl|php|java|go|dotnet|pwsh)[\d.]*")
_PACKAGE_FOLDERS = ("node_modules", "site-packages")
_WRAPPER_BYTES = 4096
_NAMED_PATH = re.compile(r"""(?:~|\$\{?HOME\}?)?/[^\s"';|&<>()\0]+""")

PYTHON = os.path.realpath(sys.executable)
"""Runs our own helpers inside a sandbox."""


def system_paths() -> list[Path]:
    settings = (path for name in _SYSTEM_SETTINGS.split() for path in glob(f"/etc/{name}"))
    return [Path(path) for path in (*_SYSTEM.split(), *settings) if os.path.exists(path)]


def path_folders(search_path: str, home: Path) -> list[Path]:
    """The folders of PATH that hold only programs."""
    folders = dict.fromkeys(Path(each) for each in search_path.split(os.pathsep))
    return [f for f in folders if f.is_absolute() and f.is_dir() and not _is_broad(f, home)]


def interpreter_paths(folders: Iterable[Path], home: Path) -> Iterator[Path]:
    yield from _installation(Path(PYTHON).parent, home)
    for folder in folders:
        yield from _installation(folder, home)
        with suppress(OSError):
            for name in filter(_INTERPRETER.fullmatch, os.listdir(folder)):
                for link in _links_from(folder / name):
                    yield link
                    yield from _installation(link.parent, home)


def program_paths(program: Path, home: Path, depth: int = 3) -> Iterator[Path]:
    """A program and its package. For a script, also its interpreter and the programs it names."""
    yield from (links := list(_links_from(program)))
    real = links[-1]
    # Helpers such as `NAME-server`. The folder itself may be the user's downloads.
    yield from real.parent.glob(f"{real.stem}-*")
    for folder in real.parents:
        if folder.parent.name in _PACKAGE_FOLDERS:
            # npm puts a package's dependencies, and its program for this platform, beside it.
            yield folder.parent if folder.parent.name == "node_modules" else folder
    with real.open("rb") as file:
        start = os.fsdecode(file.read(_WRAPPER_BYTES))
    if not (interpreter := re.match(r"#!\s*(/\S+)", start)):
        return
    yield from interpreter_paths([Path(interpreter[1]).parent], home)
    # Installers and version managers put a short script on PATH, which starts the real program.
    for word in _NAMED_PATH.findall(start.partition("\n")[2]) if depth else ():
        named = Path(re.sub(r"^(~|\$\{?HOME\}?)", lambda _: str(home), word))
        if os.path.isfile(named) and os.access(named, os.X_OK):
            yield from program_paths(named, home, depth - 1)


def outermost(paths: Iterable[Path]) -> tuple[Path, ...]:
    """The paths that do not lie inside another of them."""
    unique = set(paths)
    return tuple(sorted(path for path in unique if unique.isdisjoint(path.parents)))


def without_links(paths: Iterable[Path]) -> list[str]:
    """The outermost paths with links resolved.

    A sandbox that shows paths in place cannot mount on a link.
    """
    return list(map(str, outermost(path.resolve() for path in paths)))


def _installation(folder: Path, home: Path) -> Iterator[Path]:
    if _is_broad(folder, home):
        return
    yield folder
    prefix = folder.parent
    if folder.name in ("bin", "shims") and not _is_broad(prefix, home):
        # ~/.local/share holds the data of every program, our own store included.
        parts = _INSTALLATION if prefix.name == ".local" else (*_INSTALLATION, "share", "ssl")
        yield from (prefix / part for part in parts if (prefix / part).exists())


def _links_from(path: Path) -> Iterator[Path]:
    """The path, and each that it leads to."""
    for _ in range(40):
        if not path.exists():
            return
        yield path
        if not path.is_symlink():
            break
        path = Path(os.path.normpath(path.parent / os.readlink(path)))
    yield path.resolve()


def _is_broad(folder: Path, home: Path) -> bool:
    private = (home, Path(tempfile.gettempdir()))
    return any(each.resolve().is_relative_to(folder.resolve()) for each in private)
