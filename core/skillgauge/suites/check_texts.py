"""The text by which a check is known, in reports and in findings."""

import json
from collections.abc import Iterable, Mapping
from hashlib import sha256

from skillgauge.kernel.cases import Assertion, Case, Instruction
from skillgauge.kernel.trials import TRIGGER

_LONGEST_TARGET = 100


def text_of(assertion: Assertion) -> str:
    """An assertion's own text does not show a target that is a mapping, so that is added."""
    if not isinstance(assertion.target, Mapping):
        return str(assertion)
    target = json.dumps(assertion.target, default=str, ensure_ascii=False)
    if len(target) > _LONGEST_TARGET:  # An edit past the cut must still change the text.
        version = sha256(target.encode(errors="replace")).hexdigest()[:6]
        target = f"{target[:_LONGEST_TARGET]}… (version {version})"
    return f"{assertion} {target}"


def written_checks(case: Case) -> tuple[str, ...]:
    compared = (each.check for each in case.pairwise if each.against)
    return (*map(text_of, case.assertions), *case.rubric, *compared)


def check_label(check: str, instructions: Iterable[Instruction]) -> str:
    """A check in a reader's words: an instruction by its line, and not by its id."""
    if check == TRIGGER:
        return "The right skill is chosen"
    return next((each.label for each in instructions if each.check == check), check)
