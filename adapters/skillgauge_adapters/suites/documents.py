"""A suite's files as values that know their lines, and faults that name the place."""

import functools
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve

from skillgauge.files.text import decode, read_bytes
from skillgauge.files.yaml import MAX_DEPTH, YamlError, YamlList, YamlMap, parse_yaml
from skillgauge.kernel import Case, InputError
from skillgauge_adapters.suites.fields import FieldError, Fields
from skillgauge_adapters.suites.tables import entries_of

T = TypeVar("T")

NATIVE_NAME = re.compile(r"(.+\.)?cases\.ya?ml", re.IGNORECASE)

EVAL_YAML = re.compile(r"(.+[._-])?eval\.ya?ml", re.IGNORECASE)

_DATA_NAME = re.compile(r".+\.(jsonl?|ya?ml)", re.IGNORECASE)
_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".csv")
_OUTCOMES = {"passed", "triggered", "trigger_rate", "pass_rate"}
_RESULT = re.compile(r"true|false|[\d.]+", re.IGNORECASE)
_NO_SUITE = {"results", "run_summary", "properties", "dependencies", "dev_dependencies"}
_JSON_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[{}\[\]\n]')


def files_named(folder: Path, name: re.Pattern[str]) -> list[Path]:
    """The folder's files whose names match.

    Hidden files are left out: editors and archivers leave such copies beside the real one.
    """
    names = (each for each in os.listdir(folder) if name.fullmatch(each) and each[0] != ".")
    return [folder / each for each in sorted(names)]


def load(path: Path) -> Any:
    """JSON, JSON Lines, YAML or CSV, by the file's extension. None for any other."""
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        return None
    text = read_suite_text(path)
    with located(path):
        return _parse(text, suffix)


def read_suite_text(path: Path) -> str:
    """Text with LF line ends. Spreadsheets and Windows' shell also save it as UTF-16."""
    content = read_bytes(path)
    return decode(content, path, json.detect_encoding(content))


def is_other_data(path: Path) -> bool:
    """Whether the file holds the results of a run, a JSON Schema or a package's manifest.

    These may quote prompts and checks, and are no suite.
    """
    with suppress(InputError):
        document = load(path)
        is_other = keys_of(document) & _NO_SUITE and not keys_of(document) & {"evals", "cases"}
        return bool(is_other) or _has_outcome(document)
    return False


def _has_outcome(value: Any) -> bool:
    """Whether the value, or an entry of one of its lists, says how a run went."""
    if not isinstance(value, dict):
        return isinstance(value, list) and any(map(_has_outcome, value))
    return any(
        _has_outcome(each) if isinstance(each, list) else bool(_RESULT.fullmatch(str(each)))
        for key, each in value.items()
        if isinstance(each, list) or key in _OUTCOMES
    )


@functools.lru_cache(maxsize=32)  # Each reader looks at a file before one takes it.
def _parse(text: str, suffix: str) -> Any:
    if not text.strip():
        raise FieldError(1, "the file is empty")
    if suffix == ".csv":
        return entries_of(text)
    if suffix == ".jsonl":
        rows = enumerate(text.split("\n"), 1)
        return [_parse_json(row, line) for line, row in rows if row.strip()]
    return _parse_json(text, 1) if suffix == ".json" else _parse_yaml(text)


def shaped(folder: Path, has_shape: Callable[[Any], object]) -> Iterator[Path]:
    """The files of a format that has no fixed name."""
    for path in files_named(folder, _DATA_NAME):
        if not NATIVE_NAME.fullmatch(path.name):
            with suppress(InputError, FieldError):
                if path.is_file() and has_shape(load(path)) and not is_other_data(path):
                    yield path


def under_key(document: Any, *keys: str) -> Any:
    """The value of the first of these keys that the mapping has, however it spells the key."""
    if not isinstance(document, YamlMap):
        return None
    fields = Fields(document, "", 1)
    return next((fields.value(key) for key in keys if key in fields.keys), None)


def keys_of(value: object) -> set[str]:
    """A mapping's keys, as `Fields` spells them.

    A reader uses them to tell whether a file is in its format.
    """
    return Fields(value, "", 1).keys if isinstance(value, YamlMap) else set()


@contextmanager
def located(path: Path, label: str = "", offset: int = 0) -> Iterator[None]:
    """Turns a `FieldError` raised inside into an `InputError` that starts with `file:line`."""
    try:
        yield
    except FieldError as error:
        raise InputError(f"{path}:{error.line + offset}: {label}{error}.") from None


def gather(items: Iterable[T], read: Callable[[T], Any]) -> list[Any]:
    """Reads every item before it raises, so that one run shows the faults of all."""
    results, faults = [], []
    for item in items:
        try:
            results.append(read(item))
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))
    return results


def each_case(path: Path, entries: Iterable[Any], read: Callable[[Fields, int], T]) -> list[T]:
    """`read` gets each entry of a list of cases, and its number from 1."""

    def read_one(numbered: tuple[int, Any]) -> T:
        number, entry = numbered
        label = entry.get("id", number) if isinstance(entry, dict) else number
        with located(path, f"case {label!r}: "):
            return read(Fields(entry, "a case", 1), number)

    return gather(enumerate(entries, 1), read_one)


def each_readable_case(
    path: Path, entries: Iterable[Any], read: Callable[[Fields, int], Iterable[Case]]
) -> list[Case]:
    """Read cases in another tool's format, where one bad case must not lose all the others."""
    cases: list[Case] = []
    for number, entry in enumerate(entries, 1):
        try:
            cases += list(read(Fields(entry, "a case", 1), number))
        except (FieldError, InputError) as error:
            label = under_key(entry, "name", "id", "description") or number
            cases.append(unreadable_case(path, str(label), error))
    return with_unique_ids(cases)


def unreadable_case(path: Path, case_id: str, error: FieldError | InputError) -> Case:
    line = error.line if isinstance(error, FieldError) else 1
    blocker = f"it cannot be read: {str(error).removesuffix('.')}"
    return Case(id=case_id, prompt="(unreadable)", blocker=blocker, origin=f"{path}:{line}")


def unread_file(path: Path, reason: str) -> Case:
    """A placeholder case for an included file that is not read. It becomes a warning."""
    return Case(id="", prompt="", blocker=reason, origin=f"{path}:1")


def with_unique_ids(cases: Iterable[Case]) -> list[Case]:
    seen: Counter[str] = Counter()
    unique = []
    for case in cases:
        seen[case.id] += 1
        is_first = seen[case.id] == 1 or not case.id
        unique.append(case if is_first else evolve(case, id=f"{case.id} ({seen[case.id]})"))
    return unique


def _parse_yaml(text: str) -> Any:
    try:
        return parse_yaml(text)
    except YamlError as error:
        reason = f"the YAML is refused: {error.reason}{_quoted(text, error.line)}"
        raise FieldError(error.line, reason) from None


def _quoted(text: str, line: int) -> str:
    """The line as Python spells it, which shows a tab or a no-break space."""
    shown = "".join(text.split("\n")[line - 1 : line]).strip(" ")
    return f", in {shown[:60]!r}" if shown else ""


def _parse_json(text: str, first_line: int) -> Any:
    lines = iter(_object_lines(text, first_line))

    def mapping(pairs: list[tuple[str, Any]]) -> YamlMap:
        built = YamlMap(next(lines))
        for key, value in pairs:
            if key in built:
                raise FieldError(built.line, f"the key {key!r} is given twice")
            built[key] = _spelt(value, built.spelling, key, built.line)
        return built

    try:
        return json.loads(text, object_pairs_hook=mapping)
    except FieldError:
        raise
    except json.JSONDecodeError as error:
        reason = f"this is not valid JSON: {error.msg}{_quoted(text, error.lineno)}"
        raise FieldError(first_line + error.lineno - 1, reason) from None
    except ValueError:
        raise FieldError(first_line, "a number in it has too many digits") from None


def _spelt(value: Any, spelling: dict[Any, str], key: str | int, line: int) -> Any:
    if isinstance(value, list):
        items = YamlList()
        items += (_spelt(item, items.spelling, index, line) for index, item in enumerate(value))
        return items
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        raise FieldError(line, "a text holds half of a \\u escape pair, which is no character")
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # JSON has one kind of number, and some writers give each a point.
    if value is not None and not isinstance(value, dict):
        spelling[key] = value if isinstance(value, str) else json.dumps(value)
    return value


def _object_lines(text: str, line: int) -> list[int]:
    """The line on which each object opens, in the order in which the parser finishes them."""
    opened: list[int] = []
    closed: list[int] = []
    for token in (found[0] for found in _JSON_TOKEN.finditer(text)):
        if token == "\n":
            line += 1
        elif token in ("{", "["):
            opened.append(line)
            if len(opened) > MAX_DEPTH:
                raise FieldError(line, f"it is nested deeper than the limit of {MAX_DEPTH}")
        elif token in ("}", "]") and opened:
            start = opened.pop()
            closed += [start] if token == "}" else []
    return closed
