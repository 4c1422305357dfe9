"""The assertions that a verifier proposes: what it is asked for, and which of them are kept.

Invalid, repeated and contradictory assertions are dropped. So are checks for a punctuation mark,
for a tool that trials lack, or for a tool, heading or format that was never asked for.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from skillgauge.files.answers import json_in_answer
from skillgauge.kernel import Assertion, Case, Kernel
from skillgauge.repair.skill_text import FORMAT_NAMES, Definition
from skillgauge.study.prompts import PLACEHOLDER, writable
from skillgauge.suites.loading import faults

FEWEST, MOST = 5, 10

_OUTCOME_TYPES = ("command", "file_exists")
_DIMENSIONS = {
    "outcome": (1.0, (*_OUTCOME_TYPES, "contains", "matches_regex")),
    "completeness": (1.0, ("contains", "matches_regex")),
    "format": (0.8, ("output_format", "contains", "matches_regex")),
    "factual": (0.6, ("contains", "not_contains", "matches_regex")),
    "tool": (0.5, ("calls_tool",)),
    "negative": (0.3, ("not_contains", "not_matches_regex")),
}
"""Each dimension's weight, and the assertion types that can test it."""

REPLY = f"""\
Give {FEWEST} to {MOST} assertions that every good answer to this task passes, and that a poor one
fails. Avoid those that an empty answer, the task's own words or the skill's own text would pass.

| dimension | checks that | types |
| completeness | each promised part is there | contains, matches_regex |
| format | the structure is the declared one | output_format, contains |
| factual | this task's key facts are there, and signs of error are not | contains, not_contains |
| tool | a tool that the skill names is called | calls_tool |
| negative | what the skill forbids is absent | not_contains, not_matches_regex |

Text and patterns ignore case. The target of output_format is one of
{", ".join(FORMAT_NAMES)}; json means that the whole answer is JSON.
Use it only if the skill demands that one format, and add "otherwise": a text that a good answer
would contain in any format. If the format is open or ambiguous, use contains. If the skill is too
vague to say what a good answer is, give an empty list.

Reply with one JSON object and nothing else:
{{"assertions": [{{"dimension": "completeness", "type": "contains", "target": "..."}}]}}"""


def read_checks(answer: str, *, kernel: Kernel, definition: Definition) -> list[Assertion]:
    """The checks in a verifier's answer: none only if it found the skill too vague.

    Raises `ValueError` if malformed.
    """
    entries = json_in_answer(answer).get("assertions")
    sound = [
        each
        for each in read_assertions(entries, kernel, definition)
        if each.type not in _OUTCOME_TYPES and not each.options
        if each.type != "calls_tool" or definition.mentions([each.target])
    ]
    if entries and not sound:
        raise ValueError("none of its assertions is valid")
    return sound


def read_assertions(entries: object, kernel: Kernel, definition: Definition) -> list[Assertion]:
    if not isinstance(entries, list):
        raise ValueError("it has no list of assertions")
    return [
        assertion
        for entry in entries
        for assertion in _read(entry, definition)
        if not any(faults(kernel, [Case(id="", prompt="", assertions=(assertion,))]))
    ]


def merged(assertions: Iterable[Assertion]) -> tuple[Assertion, ...]:
    """The assertions without repeats or contradictions. If two clash, the earlier stays."""
    kept: dict[tuple[object, ...], Assertion] = {}
    for each in assertions:
        kept.setdefault(
            (each.type.removeprefix("not_"), each.target.casefold(), each.options.get("file")), each
        )
    return tuple(kept.values())


def weightiest(assertions: Iterable[Assertion]) -> tuple[Assertion, ...]:
    return tuple(sorted(merged(assertions), key=lambda each: -each.weight)[:MOST])


def _read(entry: Any, definition: Definition) -> Iterator[Assertion]:
    def text(key: str) -> str:
        value = entry.get(key) if isinstance(entry, dict) else None
        return writable(value) if isinstance(value, str) else ""

    weight, types = _DIMENSIONS.get(text("dimension").lower(), (0.0, ()))
    kind, target = text("type").lower(), text("target")
    if kind not in types or target in ("", PLACEHOLDER):
        return
    if kind == "output_format" and not definition.mentions(FORMAT_NAMES.get(target.lower(), ())):
        kind, target = "contains", text("otherwise")
    looks_in_file = text("file") and ("contains" in kind or "regex" in kind)
    yield Assertion(kind, target, weight, {"file": text("file")} if looks_in_file else {})
