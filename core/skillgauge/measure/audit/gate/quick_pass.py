"""The cases of a large suite that are nearest to an edit."""

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice

from skillgauge.kernel import Case, Snapshot, Text, count
from skillgauge.measure.audit.versions import files_of
from skillgauge.store.text_index import text_index
from skillgauge.study.verdicts import listed
from skillgauge.suites.quotes import skill_texts

QUICK_CASES = 12
"""The most cases of each kind, positive and negative, in a quick pass."""
_MOST_TERMS = 2000
_HEADING = re.compile(r"#+ ")


def left_out(
    cases: Sequence[Case], old: Snapshot, new: Snapshot, kept: Collection[str]
) -> set[str]:
    """The ids of the cases that a quick pass does without. Those in `kept` are never among them."""
    change = "\n".join(_changed_text(old, new))
    kinds = ([case for case in cases if case.should_trigger == kind] for kind in (True, False))
    far = (_nearest_first(own, change)[QUICK_CASES:] for own in kinds if len(own) > QUICK_CASES)
    return {case.id for own in far for case in own}.difference(kept)


def _changed_text(old: Snapshot, new: Snapshot) -> Iterator[str]:
    """The changed lines of both versions with their headings, and the names of changed files."""
    before, after = files_of(old), files_of(new)
    yield from (name for name in sorted({*before, *after}) if before.get(name) != after.get(name))
    prose = skill_texts(old.folder), skill_texts(new.folder)
    for name in sorted({*prose[0], *prose[1]}):
        was, now = (texts.get(name, "").splitlines() for texts in prose)
        for tag, old_start, old_end, start, end in SequenceMatcher(None, was, now).get_opcodes():
            if tag != "equal":
                yield from (
                    *_under_heading(was, old_start, old_end),
                    *_under_heading(now, start, end),
                )


def _under_heading(lines: Sequence[str], start: int, end: int) -> list[str]:
    return [next(filter(_HEADING.match, reversed(lines[:start])), ""), *lines[start:end]]


def _nearest_first(cases: Sequence[Case], change: str) -> list[Case]:
    """Ranked by BM25 on runs of three characters, which also suits text without spaces."""
    words = re.findall(r"\w{3,}", change.lower())
    terms = dict.fromkeys(word[at : at + 3] for word in words for at in range(len(word) - 2))
    with text_index(([_text(case)] for case in cases), "trigram", {"text": 1}) as search:
        found = search(f'"{term}"' for term in islice(terms, _MOST_TERMS))
    order = dict.fromkeys([*found, *range(len(cases))])
    return [cases[number] for number in order]


def _text(case: Case) -> str:
    parts = (case.id, case.prompt, *case.turns, *case.rubric, *map(str, case.assertions))
    return "\n".join(parts).encode(errors="replace").decode()


def left_out_note(skill: str, ids: Sequence[str]) -> Iterator[Text]:
    if ids:
        yield Text(
            f"{skill} had a quick pass, on the cases nearest to the edit. "
            f"{count(len(ids), 'case')} left out: {listed(ids)}. --all-cases runs them too.",
            "warning",
        )
