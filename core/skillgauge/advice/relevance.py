"""Ranking short texts against a need, by SQLite's BM25."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from typing import NamedTuple

import regex

from skillgauge.advice.skill_kinds import KINDS
from skillgauge.kernel import InputError
from skillgauge.store.text_index import Search, text_index

MAX_NEED_CHARACTERS = 1_000
_ENOUGH_WORDS = 4
"""This many matches are enough, however long the need."""
_NAME_WEIGHT = 3

# Hiragana is left out: it mostly spells grammar.
_UNSPACED = r"[\p{Han}\p{Hangul}]+|[\p{Katakana}ー]+"
_RUN = regex.compile(rf"({_UNSPACED})|(?:(?!{_UNSPACED}|\p{{Hiragana}})[\p{{L}}\p{{N}}\p{{M}}])+")
_SLASHED = regex.compile(r"(?<=\b[a-z])/(?=[a-z]\b)")
"""The slash in a word like A/B, which a name spells `ab`."""
_FILLER = regex.compile(
    """a|about|an|and|any|are|as|at|be|by|can|could|do|for|from|get|have|help|how|i|in|into|is|it
    |its|like|make|me|my|need|of|on|or|our|please|plugins?|skills?|set|so|some|something|that|the|their
    |them|these|this|to|tools?|up|us|use|want|we|what|when|which|with|would|you|your|s|t
    |ao|com|da|das|de|dos|e|em|eu|meu|minha|na|no|o|os|para|por|preciso|que|quero|um|uma""",
    regex.VERBOSE,
)
_ANY_ACTION = regex.compile(
    """build|create|draft|generate|prepare|produce|turn|write|put|together|give|show|new|good|quick
    |criar|crie|escrever|fazer|faça|gerar|montar|作成|生成|制作""",
    regex.VERBOSE,
)
"""Words that fit any task, so they neither find a skill nor rule one out."""
_PLURALS = regex.compile(r"(?:(ões)|(éis)|(ais))\b")
"""Portuguese plural endings. SQLite's stemmer handles the English ones."""
_KIND_WEIGHT = 3.0
_CHINESE_FILLER = regex.compile(
    "帮我|帮忙|我想|我要|需要|想要|一个|一份|一下|这个|可以|[我的请把了吗和]"
)


class Match(NamedTuple):
    position: int
    matched: tuple[str, ...]
    """The words of the need that the text has."""
    missed: tuple[str, ...]
    covers: bool


class _Word(NamedTuple):
    text: str
    terms: list[str]
    is_unspaced: bool


def rank(need: str, texts: Sequence[tuple[str, str]]) -> list[Match]:
    """Each (name, description) that shares a word with the need. Those that cover it come first."""
    if len(need) > MAX_NEED_CHARACTERS:
        raise InputError(f"--need is longer than {MAX_NEED_CHARACTERS:,} characters. Shorten it.")
    words = list({word.text: word for word in _words(need)}.values())
    if not words:
        raise InputError("--need has no word to search for. Say what the task is.")
    words = [word for word in words if not _ANY_ACTION.fullmatch(word.text)] or words
    kinds = _kinds_of(words)
    queries = _queries(words, kinds)
    with _index(texts) as holding:
        holders = {term: set(holding(queries[term])) for term in queries}
        matches = [
            _match(number, words, kinds, {term for term in queries if number in holders[term]})
            for number in holding(dict.fromkeys(chain(*queries.values())))
        ]
    return sorted(matches, key=lambda match: not match.covers)


def kinds_for(need: str) -> list[str]:
    return list(dict.fromkeys(_kinds_of(list(_words(need))).values()))


def _kinds_of(words: Sequence[_Word]) -> dict[str, str]:
    """The kind of skill that each word names, by the word's text."""
    names = list(KINDS)
    with _index([("", about) for about in KINDS.values()]) as holding:
        return {
            word.text: names[number]
            for word in words
            for number in sorted(holding([_phrase(word)]))
        }


def _index(texts: Sequence[tuple[str, str]]) -> AbstractContextManager[Search]:
    rows = ([*map(_indexed, text)] for text in texts)
    return text_index(rows, "porter unicode61", {"name": _NAME_WEIGHT, "about": 1})


def _phrase(word: _Word) -> str:
    return f'"{" ".join(word.terms)}"'


def _words(text: str) -> Iterator[_Word]:
    """The words of a text.

    Text without spaces is searched by each pair of neighbouring characters.
    """
    plain = _CHINESE_FILLER.sub(" ", unicodedata.normalize("NFKC", text).lower())
    plain = _SLASHED.sub("", plain)
    for run in _RUN.finditer(plain):
        word = run[0]
        if run[1] and len(word) > 1:
            yield _Word(word, [word[at : at + 2] for at in range(len(word) - 1)], True)
        elif not run[1] and not _FILLER.fullmatch(word):
            singular = _PLURALS.sub(lambda end: ("ão", "el", "al")[(end.lastindex or 1) - 1], word)
            yield _Word(word, [singular], False)


def _queries(words: Sequence[_Word], kinds: Mapping[str, str]) -> dict[str, list[str]]:
    """How each term may be found: as it is, by a synonym, or as initials such as in `pr-review`."""
    queries = {term: [f'"{term}"'] for word in words for term in word.terms}
    for word in (word for word in words if word.text in kinds):
        for term in word.terms:
            queries[term] += map(_phrase, _words(KINDS[kinds[word.text]]))
    for length in (2, 3):
        for start in range(len(words) - length + 1):
            phrase = [word.terms[0] for word in words[start : start + length]]
            if "".join(phrase).isascii():
                for term in phrase:
                    queries[term].append(f'name:"{"".join(word[0] for word in phrase)}"')
    return queries


def _indexed(text: str) -> str:
    return " ".join(term for word in _words(text) for term in word.terms)


def _match(number: int, words: Sequence[_Word], kinds: Mapping[str, str], found: set[str]) -> Match:
    pieces: dict[bool, list[str]] = {True: [], False: []}
    size = {True: 0.0, False: 0.0}
    for place, word in enumerate(words):
        if not word.is_unspaced:
            pieces[is_found := word.terms[0] in found].append(word.text)
            # The first word is mostly a verb, which says less than its object.
            size[is_found] += _KIND_WEIGHT if word.text in kinds else 1 if place else 0.9
            continue
        hits = {at + step for at, term in enumerate(word.terms) if term in found for step in (0, 1)}
        for is_hit in (True, False):
            kept = (c if (at in hits) == is_hit else " " for at, c in enumerate(word.text))
            parts = "".join(kept).split()
            pieces[is_hit] += parts
            size[is_hit] += sum(map(len, parts)) / 2  # Most such words have two characters.
    covers = size[True] > size[False] or size[True] >= _ENOUGH_WORDS
    return Match(number, tuple(pieces[True]), tuple(pieces[False]), covers)
