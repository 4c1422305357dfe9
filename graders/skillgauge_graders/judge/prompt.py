"""What a judge is asked about one trial, and how its answer is read."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from skillgauge.files.answers import objects_in_answer
from skillgauge.files.quoting import quoted
from skillgauge.kernel import Case, File
from skillgauge_graders.judge.materials import Showing, Work

_ELLIPSIS = re.compile(r"\[?(?:\.{3}|…)\]?")
_MAY_BE_AN_ABSENCE = re.compile(
    r"(?i)\b(no|not|none|nothing|never|neither|without|only|free|under|less|fewer|most|short|brief"
    r"|concise)\b|n't|avoid|omit|exclud|refrain|unchanged|absent|leaves?\b|[^\x00-\x7f]"
)
"""Words of a criterion that may ask for an absence, for which nothing can be quoted. In a language
other than English, any criterion may do so."""

HOW_TO_READ = """\
The steps are in the order in which they happened. The answer is what the assistant said after the
user's last message. Go by what the steps and files show, and not by what the assistant claims to
have done. "[… N characters cut …]" marks text that was cut to save room: the assistant had all of
it. A reference answer, if there is one, is one good answer among many."""

_PROMPT = """\
Grade an assistant's work against numbered criteria.

{materials}

Criteria:
{criteria}

{how_to_read}

Judge each criterion alone, by its meaning: other words or another way to the same end meet it,
unless it fixes the very words. Where it asks for one thing before another, compare the steps'
numbers.
{on_instructions}
Reply with one JSON object and nothing else, with one entry for each criterion:

{{"verdicts": [{{"criterion": 1, {applies}"step": 2, "evidence": "...", "reason": "...", \
"met": true}}]}}

"step" is the number of the step that shows it best. If something was left out, that is the step
at which it was due. It is null if only a file shows it. "evidence" is a few words copied exactly
from the work, or "" when what matters is that something is absent. "reason" is one short sentence
that says what the assistant did. "met" is true or false. It is null only if what would settle it
was cut, not kept or not shown."""

_ON_INSTRUCTIONS = """
A criterion marked (instruction) is a standing order, and not every task calls for it. For each,
first say whether it "applies". Decide that from the user's messages and from what the assistant
found, and not from how far the assistant got:
- It applies if an assistant that did this task in full would have had occasion to follow it. If
  this one skipped that part, stopped early or called the work done, it applies and is not met.
- It does not apply if its "When" did not hold, or if the task gave no occasion for it. An order not
  to do something applies only if the task gave occasion to do it.
- The user's later messages may be scripted: they can run out, or come when nothing was asked. If
  the assistant's last message rightly waits for the user, because an instruction tells it to ask or
  to get approval, then what comes after that wait does not apply.
- An approval covers only what the assistant had shown the user by then.
If it does not apply, give "applies": false, a "reason", and "met": null.
"""


class Criterion(NamedTuple):
    check: str
    """Its dimension in scores."""
    text: str
    is_instruction: bool = False
    when: str = ""

    def __str__(self) -> str:
        when = f"When: {self.when} Then: " if self.when else ""
        return f"(instruction) {when}{self.text}" if self.is_instruction else self.text


Outcome = Literal["met", "unmet", "not applicable", "not shown", "unsure", "malformed"]


class Ruling(NamedTuple):
    outcome: Outcome
    reason: str
    evidence: str = ""
    message: int | None = None
    """The index in `Trace.messages` of the step that shows it."""
    is_shown: bool = False
    """Whether the judge pointed at something in the work."""

    def __str__(self) -> str:
        return f'{self.reason} ("{self.evidence}")' if self.evidence else self.reason


class Question:
    """One question about one trial."""

    def __init__(
        self, case: Case, work: Work, criteria: Sequence[Criterion], pictures: Sequence[File] = ()
    ) -> None:
        showing = Showing(case, [work], pictures)
        self._given, self._done = list(showing.given()), list(showing.done(work))
        self._steps = work.steps
        self._criteria = criteria
        self._has_pictures = bool(pictures)
        has_instructions = any(each.is_instruction for each in criteria)
        self.prompt = _PROMPT.format(
            materials=quoted([*self._given, *self._done]),
            criteria="\n".join(f"{number}. {each}" for number, each in enumerate(criteria, 1)),
            how_to_read=HOW_TO_READ,
            on_instructions=_ON_INSTRUCTIONS * has_instructions,
            applies='"applies": true, ' * has_instructions,
        )

    def rulings(
        self, answer: str, *, earlier: str = "", checks_quotes: bool = True, is_strict: bool = False
    ) -> list[Ruling]:
        """Raises `ValueError` unless each criterion has one verdict, and nearly all are sound.

        `earlier` is another prompt that the answer may be to. If `is_strict`, a pass must point at
        the work.
        """
        shown = letters("".join(each.text for each in (*self._given, *self._done)))
        entries = own_object(answer, "verdicts", r'"met": (\w+)', shown).get("verdicts")
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise ValueError("it has no list of verdicts")
        by_number = {str(entry.get("criterion")): entry for entry in entries}
        numbers = [str(number) for number in range(1, len(self._criteria) + 1)]
        if len(entries) != len(numbers) or by_number.keys() != set(numbers):
            raise ValueError(
                f"it does not have one verdict for each of the {len(numbers)} criteria"
            )
        quotes = _Quotes(
            steps=[letters(step.text) for step in self._steps],
            work=letters("".join(each.text for each in self._done[1:]) + _work_in(earlier)),
            anything=shown + letters("".join(map(str, self._criteria)) + earlier),
        )
        rulings = [
            self._ruling(by_number[number], criterion, quotes if checks_quotes else None)
            for number, criterion in zip(numbers, self._criteria, strict=True)
        ]
        # One slip among many verdicts is not worth another call.
        slips = [each.reason for each in rulings if each.outcome == "malformed"]
        if 4 * len(slips) > len(rulings):
            raise ValueError(slips[0])
        if is_strict and self.lacks_evidence(rulings):
            raise ValueError("it passes a criterion, and points at nothing")
        return rulings

    def lacks_evidence(self, rulings: Sequence[Ruling]) -> bool:
        return not self._has_pictures and any(
            ruling.outcome == "met"
            and not (ruling.is_shown or each.is_instruction or _MAY_BE_AN_ABSENCE.search(each.text))
            for ruling, each in zip(rulings, self._criteria, strict=True)
        )

    def _ruling(
        self, entry: Mapping[str, Any], criterion: Criterion, quotes: "_Quotes | None"
    ) -> Ruling:
        met, evidence = entry.get("met", ""), entry.get("evidence") or ""
        reason = " ".join(str(entry.get("reason") or "").split())
        if criterion.is_instruction and entry.get("applies") is False:
            return Ruling("not applicable", reason)
        if met is None:
            return Ruling("unsure", f"the judge could not tell: {reason}")
        if not isinstance(met, bool) or not isinstance(evidence, str):
            return Ruling("malformed", "a verdict lacks `met` (true or false) or `evidence`")
        pieces = [*filter(None, map(letters, _ELLIPSIS.split(evidence)))]
        if quotes and not _holds(quotes.work, pieces):
            # A failure may quote what was asked for. Only the work can show that it was done.
            may_quote_task = not met or criterion.is_instruction
            if not (self._has_pictures or (may_quote_task and _holds(quotes.anything, pieces))):
                return Ruling("malformed", "it quotes words that are not in the work")
            evidence, pieces = "", []
        place = self._place(entry.get("step"), pieces, quotes.steps if quotes else ())
        return Ruling(
            "met" if met else "unmet",
            reason,
            evidence.strip() if pieces else "",
            None if place is None else self._steps[place].message,
            is_shown=bool(evidence.strip(".… ") or place),
        )

    def _place(self, number: object, pieces: Sequence[str], steps: Sequence[str]) -> int | None:
        """The step that the judge names, unless its quotation is from another."""
        places = {str(place + 1): place for place in range(len(self._steps))}
        named = places.get(str(number))
        quoted_in = [place for place, text in enumerate(steps) if pieces and _holds(text, pieces)]
        return named if named in quoted_in or not quoted_in else quoted_in[-1]


class _Quotes(NamedTuple):
    """The letters of what a judge can quote."""

    steps: Sequence[str]
    work: str
    anything: str


def _holds(text: str, pieces: Sequence[str]) -> bool:
    return all(piece in text for piece in pieces)


def _work_in(earlier: str) -> str:
    start = re.search(r"^<(conversation|tool_calls|files_written|answer)-", earlier, re.MULTILINE)
    return earlier[start.start() : earlier.rfind("</answer-")] if start else ""


def own_object(answer: str, key: str, decisions: str, shown: str) -> Mapping[str, Any]:
    """The judge's own object with this key, in its answer. Empty if there is none.

    The work may hold a verdict of its own, and the judge may quote that. `decisions` is the pattern
    of the values on which two such objects must agree, and `shown` the letters of the materials.
    """
    given = ((each, json.dumps(each, ensure_ascii=False)) for each in objects_in_answer(answer))
    own = [(each, text) for each, text in given if key in each and letters(text) not in shown]
    if len({tuple(re.findall(decisions, text)) for _, text in own}) > 1:
        raise ValueError("it gives verdicts that contradict each other")
    return own[-1][0] if own else {}


def letters(text: str) -> str:
    """Only the text's letters and digits.

    Judges drop Markdown, and change quotes and spaces, when they copy.
    """
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())
