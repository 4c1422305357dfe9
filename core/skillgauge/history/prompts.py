"""Heuristics on what people type: whether it stands alone, and what it resembles."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import log

from skillgauge.history.reactions import is_pushback
from skillgauge.kernel import Episode

Terms = frozenset[str]
Theme = Mapping[str, float]
"""How typical each term is, from 0 to 1."""

_MAX_CHARACTERS = 20_000
_SAME = 0.85
"""The share of their terms that two wordings of one prompt have in common."""

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TERM = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]+)")
_FILLER = frozenset(
    """a about again ahead all an and are at be but by can continue could d do does for from go
    good great hello hey hi how i if in incorrect is it just let ll m me my nah nice no nope not
    now of ok okay on or over please proceed redo right s so start still stop sure t thank thanks
    that the then this to try ugh up us use ve wait was we what when will with would wrong yes you
    your
    ao as com como da de do e em errado está eu favor isso na novamente novo não o obrigada
    obrigado oi olá os para por pode que refaça se sim tente um uma é""".split()  # noqa: SIM905
)
_UNSPACED_FILLER = re.compile(
    "你好|[谢謝]{2}|好的|[继繼][续續]|不[对對]|[错錯]了|重[做来來]|再[试試]一次|[请請]|[帮幫]我|一[个個下]"
    "|こんにちは|ありがとう(?:ございます)?|お願いします|続けて|違います|違う|やり直して|(?:して)?ください"
)

_ATTACHED = re.compile(r"\[(?:image|pasted text) #\d|where we left off")
_FOLLOWS_ON = re.compile(
    r"^(?:and|also|but|so|then|now|ok(?:ay)?|yes|yeah|same|another|again|instead|actually"
    r"|what about|how about|e|agora|ent[ãa]o|tamb[ée]m|sim|mas|outr[oa])\b"
    r"|\b(?:above|previous|earlier|the same|as well|as before|instead|another|again|one more"
    r"|you (?:just )?(?:said|wrote|made|gave|suggested|mentioned)"
    r"|(?:first|second|third|last|other) one|acima|anterior|[oa] mesm[oa]|de novo|mais uma?)\b"
    r"|^(?:那|再|[还還]有|然[后後]|另外|同[样樣]|次[はに]|では|じゃあ|あと|今度)"
    r"|上面|上述|[刚剛]才|之前|[继繼][续續]|さっき|先ほど|上記|同じ|もう一[つ度回]|続き"
)
_POINTS = re.compile(
    r"^(?:please |can you |could you )?\w+ (?:it|that|this|them|those|these)\b"
    r"|\b(?:of|to|for|from|with|in|on|about) (?:it|that|this|them|those|these)\b"
    r"|\b(?:[dn]?i(?:ss|st)o|[dn]?ess[ea]s?)\b|它|[这這那][个個些段]|[こそあ][れの]"
)
_BRINGS_MATERIAL = re.compile(r"[:\n]\s*\S.{11}", re.DOTALL)


def terms(text: str) -> Terms:
    """The words that carry meaning. Chinese and Japanese give each pair of characters."""
    found = _TERM.findall(_without_unspaced_filler(_folded(text[:_MAX_CHARACTERS])))
    return frozenset(pair or word for pair, word in found) - _FILLER


def _has_two_terms(folded: str) -> bool:
    """Every prompt of a history is asked this, so it stops at the second."""
    found = (each[1] or each[2] for each in _TERM.finditer(_without_unspaced_filler(folded)))
    first = next(telling := (term for term in found if term not in _FILLER), None)
    return any(term != first for term in telling)


def stands_alone(episode: Episode) -> bool:
    """Whether a model that is shown nothing else could tell what the prompt asks."""
    prompt = _folded(episode.prompt).strip()
    if len(prompt) > _MAX_CHARACTERS or not _has_two_terms(prompt) or _ATTACHED.search(prompt):
        return False
    if episode.position == 0:
        return True
    # What comes after a colon or a line break is material, and may say anything.
    request = re.split(r"[:\n]", prompt, maxsplit=1)[0]
    if is_pushback(prompt) or _FOLLOWS_ON.search(request):
        return False
    return not _POINTS.search(request) or bool(_BRINGS_MATERIAL.search(prompt))


class SeenPrompts:
    """Prompts so far, whatever their letter case, punctuation and politeness."""

    def __init__(self, prompts: Iterable[str] = ()) -> None:
        self._prompts = set(map(terms, prompts))

    def __contains__(self, prompt: str) -> bool:
        new = terms(prompt)
        return any(len(new & old) >= _SAME * len(new | old) for old in self._prompts)

    def add(self, prompt: str) -> None:
        self._prompts.add(terms(prompt))


class Resemblance:
    """How much of a prompt is about a theme. A term that the user types often weighs little."""

    def __init__(self, prompts: Sequence[Terms]) -> None:
        self._total = len(prompts)
        self._counts = Counter(term for prompt in prompts for term in prompt)

    def __call__(self, prompt: Terms, theme: Theme) -> float:
        """How much the prompt resembles the theme, from 0 to 1."""
        shared = sum(theme[term] * self._weight(term) for term in prompt if term in theme)
        return shared and shared / sum(map(self._weight, prompt))

    def _weight(self, term: str) -> float:
        return 1 + log((1 + self._total) / (1 + self._counts[term]))


def theme_of(description: str, examples: Sequence[str] = ()) -> Theme:
    """A skill's theme, from its description and examples.

    A term of one example in many is that day's subject, and not the skill's.
    """
    counts = Counter(term for example in examples for term in terms(example))
    shares = {term: number / len(examples) for term, number in counts.items()}
    return shares | dict.fromkeys(terms(description), 1.0)


def _without_unspaced_filler(text: str) -> str:
    return text if text.isascii() else _UNSPACED_FILLER.sub(" ", text)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
