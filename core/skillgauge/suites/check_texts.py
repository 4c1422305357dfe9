"""The text by which a check is known, in reports and in findings."""

import json
from collections.abc import Mapping
from hashlib import sha256

from skillgauge.kernel.cases import Assertion, Case


def text_of(assertion: Assertion) -> str:
    """An assertion's own text does not show a target that is a mapping, so a digest is added."""
    if not isinstance(assertion.target, Mapping):
        return str(assertion)
    target = json.dumps(assertion.target, default=str)
    return f"{assertion} [{sha256(target.encode()).hexdigest()[:6]}]"


def written_checks(case: Case) -> tuple[str, ...]:
    compared = (each.check for each in case.pairwise if each.against)
    return (*map(text_of, case.assertions), *case.rubric, *compared)
