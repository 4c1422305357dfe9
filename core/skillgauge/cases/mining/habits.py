"""Checks that need no judge: the form that a skill's adopted answers nearly all have.

One answer cannot tell a skill's convention from chance, so a single one gives no check.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from skillgauge.kernel import Assertion, Kernel, Trace

MIN_ANSWERS = 3
_SHARE = 0.8
_MAX_LANDMARKS = 3
_FORMATS = ("json", "yaml", "markdown_table", "numbered_list", "code_block")
_HEADING = re.compile(r"^#{1,6} +(\w[^\n#*]{1,40}?) *$", re.MULTILINE)
_LABEL = re.compile(r"^\**(\w[\w ]{1,30})\**[:\uff1a](?!//)", re.MULTILINE)


def habits(kernel: Kernel, answers: Sequence[str]) -> list[Assertion]:
    answers = list(dict.fromkeys(answers))
    if len(answers) < MIN_ANSWERS:
        return []
    landmarks = Counter(mark for answer in answers for mark in dict.fromkeys(_landmarks(answer)))
    # Prose with a colon in it parses as YAML, so only a block that says it is YAML counts.
    formats = (f for f in _FORMATS if f != "yaml" or all("```yaml" in a for a in answers))
    candidates = [
        *(Assertion("output_format", name) for name in formats),
        *(Assertion("matches_regex", mark) for mark, _ in landmarks.most_common(_MAX_LANDMARKS)),
    ]
    enough = _SHARE * len(answers)
    return [c for c in candidates if sum(holds(kernel, c, answer) for answer in answers) >= enough]


def _landmarks(answer: str) -> Iterator[str]:
    """A pattern for each heading, and for each label at the start of a line."""
    for heading in _HEADING.findall(answer):
        yield "^#+ +" + re.escape(heading).replace("\\ ", " ")
    for label in _LABEL.findall(answer):
        yield f"^\\W*{label}\\W*[:\uff1a]"


def holds(kernel: Kernel, assertion: Assertion, answer: str) -> bool:
    kind = kernel.assertion_types.get(assertion.type)
    return bool(kind and kind.check(assertion, Trace(output=answer, model="")).passed)
