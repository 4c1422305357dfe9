"""What a judge is asked, and how its answer is read."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillgauge.files.answers import objects_in_answer
from skillgauge.files.quoting import quoted
from skillgauge_graders.judge.materials import WORK

_ELLIPSIS = re.compile(r"\.{3}|…")
_MAY_BE_AN_ABSENCE = re.compile(
    r"(?i)\b(no|not|none|nothing|never|neither|without|only|free|under|less|fewer|most|short|brief"
    r"|concise)\b|n't|avoid|omit|exclud|refrain|unchanged|absent|leaves?\b|[^\x00-\x7f]"
)
"""Words of a criterion that may ask for an absence, for which nothing can be quoted. In a language
other than English, any criterion may do so."""

_INSTRUCTIONS = """\
Grade an assistant's work against numbered criteria.

{materials}

Criteria:
{criteria}

Judge each criterion alone, by what the work shows and not by what it claims to have done. A
reference answer, if there is one, is one good answer among many. Reply with one JSON object and
nothing else, with one entry for each criterion:

{{"verdicts": [{{"criterion": 1, "evidence": "...", "reason": "...", "met": true}}]}}

"evidence" is a short passage copied exactly from the work, or "" when what matters is that
something is absent. "reason" is one sentence."""


class Ruling(NamedTuple):
    met: bool
    evidence: str
    reason: str

    def __str__(self) -> str:
        return f'{self.reason} ("{self.evidence}")' if self.evidence else self.reason


def question(materials: Mapping[str, str], criteria: Sequence[str]) -> str:
    return _INSTRUCTIONS.format(
        materials=quoted(materials.items()),
        criteria="\n".join(f"{number}. {text}" for number, text in enumerate(criteria, 1)),
    )


def read_rulings(
    answer: str,
    *,
    materials: Mapping[str, str],
    criteria: int,
    needing_quotes: Sequence[str] = (),
    checks_quotes: bool = True,
) -> list[Ruling]:
    """Raises `ValueError` unless each criterion has one verdict, whose quotation is real.

    `needing_quotes` are the criteria, if a pass must have one.
    """
    work = _letters("".join(materials.get(name, "") for name in WORK))
    entries = _own_verdicts(answer, _letters("".join(materials.values())))
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError("it has no list of verdicts")
    by_number = {str(entry.get("criterion")): entry for entry in entries}
    numbers = [str(number) for number in range(1, criteria + 1)]
    if len(entries) != criteria or by_number.keys() != set(numbers):
        raise ValueError(f"it does not have one verdict for each of the {criteria} criteria")

    rulings = []
    for entry in map(by_number.__getitem__, numbers):
        met, evidence = entry.get("met"), entry.get("evidence")
        if not isinstance(met, bool) or not isinstance(evidence, str):
            raise ValueError("a verdict lacks `met` (true or false) or `evidence`")
        if checks_quotes and any(
            _letters(piece) not in work for piece in _ELLIPSIS.split(evidence)
        ):
            raise ValueError("it quotes words that are not in the work")
        rulings.append(Ruling(met, evidence.strip(), str(entry.get("reason") or "").strip()))
    if lacks_quotation(rulings, needing_quotes):
        raise ValueError("it passes a criterion, and quotes nothing")
    return rulings


def lacks_quotation(rulings: Sequence[Ruling], criteria: Sequence[str]) -> bool:
    return any(
        ruling.met and not ruling.evidence.strip(".… ") and not _MAY_BE_AN_ABSENCE.search(criterion)
        for ruling, criterion in zip(rulings, criteria, strict=False)
    )


def _own_verdicts(answer: str, shown: str) -> object:
    """The judge's own verdicts in its answer.

    The work may hold a verdict of its own, and the judge may quote that.
    """
    given = (each for each in objects_in_answer(answer) if "verdicts" in each)
    own = [each for each in given if _letters(json.dumps(each, ensure_ascii=False)) not in shown]
    if len({tuple(re.findall(r'"met": (\w+)', json.dumps(each))) for each in own}) > 1:
        raise ValueError("it gives verdicts that contradict each other")
    return own[-1]["verdicts"] if own else None


def _letters(text: str) -> str:
    """Only the text's letters and digits.

    Judges drop Markdown, and change quotes and spaces, when they copy.
    """
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))
