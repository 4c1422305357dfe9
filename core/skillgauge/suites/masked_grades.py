"""Keeping a trial's grade what it was before its secrets were masked.

The checks of a new trial run on its real text, and their results are stored. A check that is
written later sees only the masked text, and is ungraded unless that settles it.
"""

import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence

from attrs import evolve

from skillgauge.files.masking import KEY, Masker, stand_ins
from skillgauge.kernel.cases import COMMAND, Assertion, Case
from skillgauge.kernel.codec import from_json_value, to_json_value
from skillgauge.kernel.trials import Score, Trace, Ungraded
from skillgauge.store.checks import Checks, CommandResult

Results = Sequence[Score | Ungraded]

UNKNOWN = "a secret in this trial was masked before this check saw it, so it takes a new trial"

_ASSERTIONS = "assertions"
"""The grader that gives one result for each assertion, in order."""
_READS_ONE_TEXT = ("contains", "not_contains", "matches_regex", "not_matches_regex")
_READS_A_DOCUMENT = ("json_path", "json_schema", "output_format")


class MaskedGrades:
    def __init__(self, checks: Checks) -> None:
        self._checks = checks

    def keep(
        self, trial: int, grader: str, case: Case, original: Trace, real: Results, seen: Results
    ) -> None:
        """`real` are a grader's results on the original trace, and `seen` on the masked one."""
        seen_by_key = {key: results for key, _, results in _parts(grader, case, seen)}
        for key, _, results in _parts(grader, case, real):
            if key not in seen_by_key or any(getattr(r, "crashed", False) for r in results):
                continue
            kept: dict[str, object] = {"seen": _values(seen_by_key[key])}
            if _values(results) != kept["seen"]:
                # A reason may quote a secret, which only the rest of the trace shows to be one.
                results, _ = Masker(os.environ).record((results, original), case)
                kept["real"] = to_json_value(list(results))
            self._checks.add(trial, key, CommandResult(0, json.dumps(kept)))

    def restored(
        self, trial: int, grader: str, case: Case, trace: Trace, seen: list[Score | Ungraded]
    ) -> list[Score | Ungraded]:
        if not stand_ins(trace):
            return seen
        restored: list[Score | Ungraded] = []
        for key, assertion, results in _parts(grader, case, seen):
            stored = self._checks.get(trial, key)
            kept = json.loads(stored.output) if stored else {}
            if assertion and _needs_no_restoring(assertion):
                restored += results
            # If the masked text now gets another grade, the grader has changed.
            elif kept.get("seen") == _values(results):
                real = [_result(each) for each in kept.get("real", ())]
                if assertion:
                    real = [
                        evolve(r, weight=assertion.weight) if isinstance(r, Score) else r
                        for r in real
                    ]
                restored += real if "real" in kept else results
            elif assertion and _is_settled(assertion, trace):
                restored += results
            else:
                restored += (
                    Ungraded(r.dimension, UNKNOWN, crashed=True) if isinstance(r, Score) else r
                    for r in results
                )
        return restored


def has_masked_files(trace: Trace, name: str = "") -> bool:
    """Whether the file with this name holds a stand-in, or else whether any does."""
    if not (masks := [each.encode(errors="replace") for each in stand_ins(trace)]):
        return False
    files = [*(trace.files or ()), *(trace.workspace or ())]
    named = [file for file in files if file.path == name and file.mode < 0o10000]  # No link.
    return any(mask in file.content for file in named or files for mask in masks)


def _parts(
    grader: str, case: Case, results: Results
) -> Iterator[tuple[str, Assertion | None, Results]]:
    """The results in the groups in which they are stored, each under all that decides it."""
    if grader == _ASSERTIONS and len(results) == len(case.assertions):
        for assertion, result in zip(case.assertions, results, strict=True):
            yield _key(grader, evolve(assertion, weight=1.0)), assertion, [result]
    elif results:
        yield _key(grader, evolve(case, origin="", draft=False, files=())), None, results


def _key(grader: str, check: Assertion | Case) -> str:
    text = json.dumps([grader, to_json_value(check)], sort_keys=True)
    return "before masking " + hashlib.sha256(text.encode()).hexdigest()[:32]


def _values(results: Results) -> list[float | None]:
    return [result.value if isinstance(result, Score) else None for result in results]


def _result(value: dict[str, object]) -> Score | Ungraded:
    return from_json_value(value, Score) if "value" in value else from_json_value(value, Ungraded)


def _needs_no_restoring(assertion: Assertion) -> bool:
    """Whether the assertion's result can stand without being restored.

    A command's result is stored already, and `not_contains: "[key]"` is about the mask.
    """
    written = str(assertion.target).replace("\\", "")
    return assertion.type == COMMAND or KEY in written or "REDACTED" in written


def _is_settled(assertion: Assertion, trace: Trace) -> bool:
    """Whether the check has the same result whatever the secrets were."""
    masks = stand_ins(trace)
    if assertion.type in ("file_exists", "file_not_exists"):
        paths = "\n".join(file.path for file in (*(trace.files or ()), *(trace.workspace or ())))
        return not any(mask in paths for mask in masks)
    if assertion.type in ("calls_tool", "tool_order"):
        steps = assertion.target if isinstance(assertion.target, list) else [assertion.target]
        if not assertion.options and all(isinstance(step, str) for step in steps):
            return True  # It reads only the tools' names.
        calls = json.dumps([call.input for call in trace.tool_calls or ()], ensure_ascii=False)
        return not any(json.dumps(mask, ensure_ascii=False)[1:-1] in calls for mask in masks)
    if assertion.type not in _READS_ONE_TEXT + _READS_A_DOCUMENT:
        return False
    if assertion.options.keys() & {"anywhere", "listing"}:
        return False
    if name := assertion.options.get("file"):
        return not has_masked_files(trace, name)
    if not (present := [mask for mask in masks if mask in trace.output]):
        return True
    keeps_shape = not any(mask.startswith("[") for mask in present)
    if not assertion.type.endswith("contains"):
        return keeps_shape and assertion.type == "output_format"
    fold = str if assertion.options.get("case_sensitive") else str.casefold
    text = trace.last_turn()[-1] if assertion.options.get("message") == "last" else trace.output
    for mask in sorted(present, key=len, reverse=True):
        text = text.replace(mask, re.sub(r"\w", "\0", mask))
    text, target = (unicodedata.normalize("NFC", fold(each)) for each in (text, assertion.target))
    if target in text:
        return True
    # Each blank was a letter or a digit, unless the mask does not keep the secret's shape.
    could_match = "".join(
        f"[{re.escape(c)}\0]" if re.match(r"\w", c) else re.escape(c) for c in target
    )
    return keeps_shape and "\r" not in text + target and not re.search(could_match, text)
