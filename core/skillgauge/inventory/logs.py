"""Hints of failure in the logs that a host already writes."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import define, evolve, field, frozen

from skillgauge.discovery.hosts import Host, failure, resolve
from skillgauge.discovery.installed import Found, Survey
from skillgauge.files.text import MIB
from skillgauge.kernel import KeepsLogs, LogLine

TAIL_BYTES = 4 * MIB
TOTAL_BYTES = 16 * MIB
MAX_LINE_CHARACTERS = 2000

_STANDARD = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.,]+\S*\s+\[(\w+)\]\s+\[([^\]]+)\]\s*(.*)")
_FAILURE = re.compile(
    r"""fail|error|enoent|eacces|exception|unavailable|missing|refus|denied|time[d ]*out
      | not[ ]found|threw|crash|invalid|cannot|unable|失败|错误|异常|超时""",
    re.IGNORECASE | re.VERBOSE,
)
_ALL_IS_WELL = re.compile(
    r"\b(0|no|without) (errors?|fail\w*)|\b(errors?|failed|failures)[:=] ?(0|none|null)\b"
    r"|timeout( of|[:=]) ?\d",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"\[([^\[\]]+)\]")


@frozen(kw_only=True)
class Hint:
    message: str
    line: str
    """The latest line with this message."""
    file: str
    count: int = 1


@define
class LogEvidence:
    files: list[str] = field(factory=list)
    """The log files that were read and understood."""
    hints: dict[str, list[Hint]] = field(factory=dict)
    """Hints by the asset's path, latest first."""
    warnings: list[str] = field(factory=list)


def read_logs(survey: Survey) -> LogEvidence:
    evidence = LogEvidence()
    try:
        _gather(survey, evidence)
    except Exception as error:
        evidence.warnings.append(f"The logs of {survey.host.name} were not read: {failure(error)}.")
    return evidence


def _gather(survey: Survey, evidence: LogEvidence) -> None:
    host = survey.host
    adapter = host.adapter if isinstance(host.adapter, KeepsLogs) else None
    owners = _Owners(survey.found)
    hints: dict[tuple[str, str], Hint] = {}
    # Some hosts write each error to two files.
    counted: set[str] = set()
    for path, lines in _tails(host, evidence.warnings):
        understood = False
        for line in reversed(lines):
            parsed = (adapter and adapter.parse_log_line(line, path)) or _parse_standard(line)
            understood = understood or parsed is not None
            if not parsed or parsed.routine or not _tells_of_failure(parsed) or line in counted:
                continue
            counted.add(line)
            for found in owners.of(parsed):
                # A skill called `error-handler` is not failing whenever it is named.
                rest = parsed.message.replace(found.asset.path, "").replace(found.asset.name, "")
                if _tells_of_failure(evolve(parsed, message=rest)):
                    key = (found.asset.path, parsed.message)
                    hint = Hint(message=parsed.message, line=line, file=str(path), count=0)
                    hint = hints.get(key, hint)
                    hints[key] = evolve(hint, count=hint.count + 1)
        if understood:
            evidence.files.append(str(path))
        elif any(lines):
            evidence.warnings.append(f"{path} is in no known log format, so it was skipped.")
    for (asset, _), hint in hints.items():
        evidence.hints.setdefault(asset, []).append(hint)


def _tails(host: Host, warnings: list[str]) -> Iterator[tuple[Path, list[str]]]:
    """The last lines of each log, the newest file first."""
    patterns = [str(resolve(pattern, host.machine)) for pattern in host.settings.logs]
    if isinstance(host.adapter, KeepsLogs):
        patterns += host.adapter.log_globs(host.machine)
    matches = (path for pattern in patterns for path in glob.iglob(pattern, recursive=True))
    paths = sorted({Path(os.path.realpath(path)) for path in matches if os.path.isfile(path)})
    budget = TOTAL_BYTES
    for done, path in enumerate(sorted(paths, key=os.path.getmtime, reverse=True)):
        if budget <= 0:
            warnings.append(f"The {len(paths) - done} oldest logs of {host.name} were not read.")
            return
        try:
            with path.open("rb") as file:
                start = file.seek(max(0, path.stat().st_size - TAIL_BYTES))
                content = file.read(TAIL_BYTES)
        except OSError as error:
            warnings.append(f"{path} cannot be read: {error.strerror}.")
            continue
        budget -= len(content)
        lines = content.decode("utf-8-sig", "replace").splitlines()[bool(start) :]
        yield path, [line[:MAX_LINE_CHARACTERS] for line in lines]


def _parse_standard(line: str) -> LogLine | None:
    match = _STANDARD.match(line)
    if match is None:
        return None
    level, source, message = match.groups()
    is_error = level.lower() in ("error", "fatal")
    return LogLine(level="error" if is_error else "info", message=message, source=source)


def _tells_of_failure(line: LogLine) -> bool:
    if line.level == "error":
        return True
    return bool(
        _FAILURE.search(line.message) and _FAILURE.search(_ALL_IS_WELL.sub("", line.message))
    )


class _Owners:
    """Which assets a line is about. A name in running text is not enough: `review` is a word."""

    def __init__(self, found: Sequence[Found]) -> None:
        self._by_name: dict[str, list[Found]] = {}
        for each in found:
            self._by_name.setdefault(each.asset.name, []).append(each)
        # Longest first, so that a skill is found before the plugin around it.
        self._by_path = sorted(found, key=lambda each: len(each.asset.path), reverse=True)

    def of(self, line: LogLine) -> list[Found]:
        if line.source and (named := self._named(line.source)):
            return named
        for each in self._by_path if os.sep in line.message else ():
            _, path, after = line.message.partition(each.asset.path)
            if path and not re.match(r"[\w-]|\.\w", after):
                return [each]
        return next(filter(None, map(self._named, _BRACKETED.findall(line.message))), [])

    def _named(self, name: str) -> list[Found]:
        named = self._by_name.get(name, [])
        return [each for each in named if each.asset.loaded] or named
