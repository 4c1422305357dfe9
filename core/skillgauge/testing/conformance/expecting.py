"""How a check fails or is skipped, and the files that checks share."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from unittest import SkipTest

BINARY = b"\x00\xff\xfe\x80 {[: \x1b"


def expect(found: object, expected: object, what: str) -> None:
    if found != expected:
        raise AssertionError(f"{what}: expected {expected!r}, found {found!r}")


def only_if(condition: object, otherwise: str) -> None:
    if not condition:
        raise SkipTest(otherwise)


@contextmanager
def raising_only(*allowed: type[Exception], given: str) -> Iterator[None]:
    try:
        yield
    except AssertionError:
        raise
    except allowed:
        pass
    except (Exception, SystemExit) as error:
        expected = " or ".join(["an answer", *(kind.__name__ for kind in allowed)])
        raise AssertionError(f"given {given}: expected {expected}, found {error!r}") from error


@contextmanager
def folder_with(files: Mapping[str, str | bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "sample").resolve()
        folder.mkdir()
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        yield folder


@contextmanager
def unchanged(folder: Path) -> Iterator[None]:
    def contents() -> set[tuple[str, bytes | None]]:
        paths = folder.rglob("*")
        return {(str(path), path.read_bytes() if path.is_file() else None) for path in paths}

    before = contents()
    yield
    expect(sorted({path for path, _ in before ^ contents()}), [], "the files that it changed")


def as_windows_saves(text: str) -> str:
    return "\ufeff" + text.replace("\n", "\r\n")


def damaged(text: str) -> Iterator[bytes]:
    """The text cut short at several places, and things that are no such text at all."""
    content = text.encode()
    yield from (content[: len(content) * eighths // 8] for eighths in range(8))
    yield from (BINARY, b"null", b"[1]", b"{}")
