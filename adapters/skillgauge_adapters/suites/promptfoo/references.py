"""The files and values that a promptfoo suite names with `file://` and `$ref`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from wcmatch import glob

from skillgauge.files.text import read_bytes
from skillgauge.files.yaml import MAX_DEPTH, MAX_VALUES, YamlList, YamlMap
from skillgauge.kernel import SKILL_FILE
from skillgauge_adapters.suites.documents import load
from skillgauge_adapters.suites.fields import FieldError
from skillgauge_adapters.suites.fixtures import Fixtures
from skillgauge_adapters.suites.yaml_values import as_yaml_1_2

FILE = "file://"
DATA_ENDINGS = (".json", ".yaml", ".yml")
_CODE = re.compile(
    r"\.([cm]?[jt]s|py|rb|go|sh|bash|exe|bat|cmd|ps1|pl)(:[\w.]+)?$|^(package|exec):"
)
_GLOB = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.NODIR


def is_code(reference: str) -> bool:
    return bool(_CODE.search(reference))


def is_file(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(FILE)


class References:
    """Reads them from the configuration's folder. Each method raises `FieldError`."""

    def __init__(self, base: Path, fixtures: Fixtures) -> None:
        self.base = base
        self._fixtures = fixtures

    def paths(self, reference: str, base: Path | None = None) -> list[Path]:
        """The file, or those that the reference matches as a glob."""
        name, base = reference.removeprefix(FILE), base or self.base
        if "://" in name or "{{" in name:
            raise FieldError(1, f"{reference} is not a local file")
        try:
            if glob.is_magic(name, flags=_GLOB) and not os.path.lexists(base / name):
                # With each choice made a name, so that the search cannot start outside.
                self._fixtures.require_inside(base / re.sub(r"[*?\[\]]", "x", name), name)
                if re.search(r"\{[^}]*(\.\.|[{,]/)|\{/", name):
                    raise ValueError(f"the glob {name!r} may lead outside")
                names = sorted(glob.glob(name, flags=_GLOB, root_dir=base))
            else:
                names = [name]
            return list(filter(None, (self._fixtures.locate(each, base) for each in names)))
        except ValueError as error:
            raise FieldError(1, str(error)) from None

    def path(self, reference: str) -> Path:
        if len(found := self.paths(reference)) != 1:
            raise FieldError(1, f"{reference} {'is several files' if found else 'is missing'}")
        return found[0]

    def text(self, path: Path) -> str:
        """A skill's own text is left out: a trial is given the skill, or is meant to lack it."""
        return "" if path.name == SKILL_FILE else read_bytes(path).decode(errors="replace")

    def data(self, path: Path) -> Any:
        return as_yaml_1_2(load(path))

    def with_files(self, value: Any, *, is_script: bool = False) -> Any:
        """The value with each file's content in place of its name, as in an included file."""
        if is_file(value) and not is_script:
            if is_code(value):
                raise FieldError(1, f"{value} is code, which reading a suite never runs")
            path = self.path(value)
            return self.data(path) if path.suffix in DATA_ENDINGS else self.text(path)
        if isinstance(value, YamlMap):
            is_script = str(value.get("type")).endswith(("javascript", "python"))
            for key in value.keys() - {"vars", "provider", "options", "metadata", "transform"}:
                value[key] = self.with_files(value[key], is_script=is_script and key == "value")
        elif isinstance(value, list):
            value[:] = map(self.with_files, value)
        return value

    def dereferenced(self, document: Any) -> Any:
        """A copy in which each `$ref` is replaced by what it points at."""
        budget: Iterator[int] = iter(range(MAX_VALUES, 0, -1))

        def copy(value: Any, top: Any, depth: int) -> Any:
            if depth > MAX_DEPTH or not next(budget, 0):
                raise FieldError(1, "its `$ref`s form a circle, or make it too large")
            if isinstance(value, YamlList):
                items = YamlList()
                items.spelling = value.spelling
                items += (copy(each, top, depth + 1) for each in value)
                return items
            if not isinstance(value, YamlMap):
                return value
            mapping = YamlMap(value.line)
            mapping.lines, mapping.spelling = value.lines, value.spelling
            if isinstance(reference := value.get("$ref"), str):
                target = copy(*self._pointed_at(reference, top, value.line), depth + 1)
                if not isinstance(target, YamlMap):
                    return target
                mapping.update(target)
                mapping.spelling = target.spelling | value.spelling
            own = (key for key in value if key != "$ref" or not isinstance(reference, str))
            # A provider's schemas have `$ref`s of their own.
            mapping.update(
                (key, value[key] if key == "providers" else copy(value[key], top, depth + 1))
                for key in own
            )
            return mapping

        return copy(document, document, 0)

    def _pointed_at(self, reference: str, top: Any, line: int) -> tuple[Any, Any]:
        """The value, and the document that holds it."""
        name, _, pointer = reference.partition("#")
        value = top = self.data(self.path(name)) if name else top
        for step in filter(None, unquote(pointer).split("/")):
            step = step.replace("~1", "/").replace("~0", "~")
            try:
                value = value[int(step) if isinstance(value, list) else step]
            except (LookupError, TypeError, ValueError):
                raise FieldError(line, f"the `$ref` {reference} points at nothing") from None
        return value, top
