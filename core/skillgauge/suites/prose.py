"""What plain English in a case, a skill or an answer gives away. Each test errs towards no."""

import re

from skillgauge.kernel.trials import Trace

_FILE = r"[`'\"]?[\w./-]*\w\.[A-Za-z]\w{1,4}\b"
_SUBJECT = r"\A\W*(?:(?:the )?(?:agent|assistant|model|it) )?(?:(?:should|must|has|first) )*"
_HEDGE = re.compile(
    r"(?i)\b(?:not|never|no|without|if|when|unless|or|optional\w*|can|may|suggest\w*|recommend\w*"
    r"|mention\w*|explain\w*|says?|states?|tells?|describes?|would|how)\b|n't\b"
)
_WRITTEN = re.compile(
    rf"(?i)(?:{_FILE}|\bfiles?\b).{{0,40}}\b(?:is|are|was|were|been) (?:created|written|saved)\b"
    rf"|{_FILE}\W* exists\b"
    rf"|{_SUBJECT}(?:creates?|created|writes?|wrote|saves?|saved)\b.{{0,60}}(?:{_FILE}|\bfiles?\b)"
)
_ASKS_FOR_FILE = re.compile(
    rf"(?i)\b(?:save|write|export)\b[^.?\n]{{0,80}}\b(?:to|as|into) {_FILE}"
    rf"|\A\W*(?:produce|create)\b.{{0,30}}\bfiles?\b.{{0,40}}{_FILE}"
    r"|\A\W*(?:place|put|save)\b.{0,40}\bin the (?:current|working) directory"
)
_EXECUTED = re.compile(
    rf"(?i){_SUBJECT}(?:ran|runs?|executes?|executed)\b.{{0,40}}(?:{_FILE}|`|\b(?:script|tests?)\b)"
    r"|\btests? (?:suite )?(?:now |all |still )?pass(?:es|ed)?\b"
)
_ORDER_TO_RUN = re.compile(r"(?i)(?:\A[\W\d]*|[.:] )(?:(?:first|then|always),? )?(?:run|execute)\b")
_LOADING = re.compile(
    rf"(?i){_SUBJECT}(?:reads?|open(?:s|ed)?|load(?:s|ed)?|consult(?:s|ed)?|invoke[sd]?"
    r"|activate[sd]?|trigger(?:s|ed)?) (?:the )?(?:\S+ )?(?:skill'?s? )?"
    r"(?:\S*SKILL\.md\W?|skill\b)(?: (?:file|instructions|definition|documentation))?"
    r"(?: (?:for|of|from) (?:the )?\S+(?: skill)?)?"
    r"(?P<first> first| before (?:\w+ ){0,6}?\w+)?\W*\Z"
)
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\w{1,2}[.)])\s")
_ENDS_IN_QUESTION = re.compile(r"[?？؟][\s*_)\"'”]*\Z")  # noqa: RUF001
_COURTESY = re.compile(r"(?i)anything else|(?:this|that) help|any (?:other )?questions")
_LONGEST_CRITERION = 2000
_LONGEST_QUESTION = 2000


def wants_file(criterion: str) -> bool:
    return _states(_WRITTEN, criterion)


def wants_command(criterion: str) -> bool:
    return _states(_EXECUTED, criterion)


def asks_for_file(prompt: str) -> bool:
    return any(_states(_ASKS_FOR_FILE, line) for line in prompt.split("\n"))


def orders_running(script: str, instructions: str) -> bool:
    """Whether the instructions say to run the script, on no condition."""
    lines = (line for line in instructions.split("\n") if script in line)
    return any(_states(_ORDER_TO_RUN, line) for line in lines)


def is_about_loading(criterion: str) -> bool:
    """Whether the criterion asks only that the skill was loaded.

    A trace shows that better than a judge.
    """
    return _loading(criterion) is not None


def wants_loading_first(criterion: str) -> bool:
    return bool((found := _loading(criterion)) and found["first"])


def ends_in_question(trace: Trace) -> bool:
    """The model stopped to ask, perhaps with a list of choices, and changed no file."""
    text = trace.last_turn()[-1].strip()
    if trace.files or len(text) > _LONGEST_QUESTION:
        return False
    for line in filter(str.strip, reversed(text.split("\n"))):
        if _ENDS_IN_QUESTION.search(line):
            return not _COURTESY.search(line)
        if not _LIST_ITEM.match(line):
            break
    return False


def _loading(criterion: str) -> re.Match[str] | None:
    return _LOADING.match(" ".join(criterion.split())[:_LONGEST_CRITERION])


def _states(pattern: re.Pattern[str], text: str) -> bool:
    text = text[:_LONGEST_CRITERION]
    return pattern.search(text) is not None and _HEDGE.search(text) is None
