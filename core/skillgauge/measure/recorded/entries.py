"""Reading verdicts from a filled-in checklist, or from a Skill Auditor's baseline-results.json."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from skillgauge.kernel import InputError
from skillgauge.measure.recorded.checklist import MAX_REPEATS
from skillgauge.store.recorded import RecordedCase

_WORDS = {"pass": True, "true": True, "fail": False, "false": False}


class RecordedEntry(NamedTuple):
    case: RecordedCase
    """The recorded case, which has no runs if nobody has replayed it."""
    draft: bool


def read_entries(document: Any, path: Path) -> list[RecordedEntry]:
    """Every fault in the file is reported at once."""
    rows = document.get("results") if isinstance(document, dict) else None
    if not isinstance(rows, list):
        raise InputError(f"{path} has no `results` list. `baseline checklist` writes such a file.")
    entries: dict[tuple[object, ...], RecordedEntry] = {}
    faults = []
    for number, row in enumerate(rows, 1):
        try:
            entry = _entry(row, document.get("baseline_model"))
            if entries.setdefault(entry.case[:4], entry).case.runs != entry.case.runs:
                raise ValueError(f"{entry.case.case!r} has other verdicts above; keep one entry")
        except ValueError as error:
            faults.append(f"{path}: result {number}: {error}.")
    if faults:
        raise InputError("\n".join(faults[:20]))
    # The model that is stored first is the one that `regress` compares the others with.
    return sorted(entries.values(), key=lambda e: e.case.model != document.get("baseline_model"))


def _entry(row: Any, usual_model: object) -> RecordedEntry:
    if not isinstance(row, dict):
        raise ValueError("it must be an object with `skill`, `case_id` and `runs`")
    row = {key.lower(): value for key, value in row.items() if value not in (None, "")}
    row.setdefault("model", usual_model)
    case = RecordedCase(
        asset=_text(row, "skill"),
        fingerprint=_text(row, "fingerprint").lower(),
        model=_text(row, "model"),
        case=_text(row, "case_id"),
        checks=_text(row, "checks") if "checks" in row else "",
        runs=_runs(row),
        cause=_text(row, "attribution") if "attribution" in row else None,
        recorded_at=time.time(),
    )
    return RecordedEntry(case, _flag(row.get("draft", False), "draft"))


def _text(row: Mapping[str, Any], key: str) -> str:
    value = row.get(key)
    if type(value) not in (str, int) or not str(value).strip():
        raise ValueError(f"`{key}` is missing, or is not text")
    return str(value).strip().encode(errors="backslashreplace").decode()


def _runs(row: Mapping[str, Any]) -> list[bool]:
    runs = row.get("runs", [])
    if not isinstance(runs, list):
        raise ValueError("`runs` must be a list of true and false")
    if filled := [_flag(run, "runs") for run in runs if run is not None]:
        return filled
    if "k_passed" in row:
        total, passed = row.get("k"), row["k_passed"]
        if not (type(total) is int and type(passed) is int and 0 <= passed <= total <= MAX_REPEATS):
            raise ValueError(f"write integers with 0 <= `k_passed` <= `k` <= {MAX_REPEATS:,}")
        return [True] * passed + [False] * (total - passed)
    # A majority with no count behind it is worth one run, whatever `k` says.
    return [_flag(row["passed"], "passed")] if "passed" in row else []


def _flag(value: object, key: str) -> bool:
    flag = _WORDS.get(str(value).strip().lower())
    if flag is None:
        raise ValueError(f"`{key}` holds {str(value)[:40]!r}; write true or false")
    return flag
