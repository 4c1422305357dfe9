"""Which of two results a judge prefers, asked blind and in both orders."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from skillgauge.files.quoting import quoted
from skillgauge.kernel import Case, File, Judge, NoPicturesError, Preference
from skillgauge_graders.judge.materials import MAX_PICTURES, Showing, Work, pictures_among
from skillgauge_graders.judge.prompt import HOW_TO_READ, letters, own_object

_PROMPT = """\
Two assistants, A and B, were given the same task. Say whose work is better.

{materials}

{standard}

{how_to_read}

Neither the order of the two nor their length is a reason to prefer one. Reply with one JSON object
and nothing else:

{{"reason": "...", "better": "A"}}

"better" is "A", "B", or "neither" if the user would not care which they got. "reason" is one short
sentence that says what the worse one lacks, and calls them "the better one" and "the worse one"."""

_BY_TASTE = "The better work is the one that the user would rather have got."


class _Choice(NamedTuple):
    better: str
    reason: str


async def preference_of(
    judge: Judge, case: Case, works: tuple[Work, Work], criteria: Sequence[str]
) -> Preference:
    """One is better only if it wins in both places, so a liking for a place prefers neither.

    Raises `NoAnswerError`.
    """
    one_way = await _ask(judge, case, works, criteria)
    other_way = await _ask(judge, case, works[::-1], criteria)
    match one_way.better, other_way.better:
        case "a", "b":
            return Preference("first", one_way.reason)
        case "b", "a":
            return Preference("second", one_way.reason)
    return Preference("neither")


async def _ask(judge: Judge, case: Case, works: Sequence[Work], criteria: Sequence[str]) -> _Choice:
    own = (file for work in works for file in pictures_among(work.files, MAX_PICTURES // 2))
    if pictures := pictures_among([*own, *case.files]):
        try:
            return await _ask_with(judge, case, works, criteria, pictures)
        except NoPicturesError:
            if any(pictures_among(work.files) for work in works):
                raise  # The pictures may be all that differs.
    return await _ask_with(judge, case, works, criteria, ())


async def _ask_with(
    judge: Judge,
    case: Case,
    works: Sequence[Work],
    criteria: Sequence[str],
    pictures: Sequence[File],
) -> _Choice:
    showing = Showing(case, works, pictures)
    materials = list(showing.given())
    for name, work in zip("AB", works, strict=True):
        materials += showing.done(work, f"Assistant {name}. ")
    listed = "".join(f"\n- {criterion}" for criterion in criteria)
    prompt = _PROMPT.format(
        materials=quoted(materials),
        standard=f"The better work is the one that does better by this:{listed}"
        if criteria
        else _BY_TASTE,
        how_to_read=HOW_TO_READ,
    )
    parse = partial(_choice, shown=letters("".join(each.text for each in materials)))
    return await judge(prompt, parse, pictures=pictures)


def _choice(answer: str, shown: str) -> _Choice:
    found = own_object(answer, "better", r'"better": "(\w+)', shown)
    better = str(found.get("better")).strip().lower()
    if better not in ("a", "b", "neither"):
        raise ValueError("it does not say which is better: A, B or neither")
    return _Choice(better, " ".join(str(found.get("reason") or "").split()))
