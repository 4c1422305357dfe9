"""Whether the human took an answer. Where nobody has graded it, this is a heuristic."""

import re
from functools import lru_cache

from skillgauge.kernel import Episode, Grade
from skillgauge.store.summaries import Reaction, reaction_to

_OPENING = 240
"""How much of a prompt's start is searched for pushback, which comes first. Further on there is
pasted material, full of "wrong" and "failed"."""

_ENGLISH = (
    r"^(?:no+|nope|nah|wrong|incorrect|stop|wait|ugh)\s*(?:[,.!:;-]|$)",
    r"^no (?:i|that|this|it|you|not|don'?t|use|make)\b",
    r"^(?:please |now )?(?:redo|undo|revert|rewrite) (?:it|that|this|those)\b|^(?:redo|undo)\W*$",
    r"(?:that|this|it)(?:'?s| is| was| looks| seems)(?: still| all| just| completely)? "
    r"(?:wrong|incorrect|broken|not (?:right|correct|it|good|working)|too \w+)\b",
    r"(?:that|this|it) (?:isn'?t|wasn'?t) (?:right|correct|it|what|working)\b",
    r"not what i (?:asked|wanted|meant|need|said)|^not (?:like that|quite|good|right)\b",
    r"(?:try|do it|do that) again\b|start over\b|^(?:way |much )?too (?:long|short|verbose)\b",
    r"(?:^|(?:that|this|it|still) )(?:doesn'?t|does not|didn'?t|did not) work\b",
    r"still (?:wrong|broken|fail|not working)",
    r"you (?:forgot|missed|ignored|broke|misunderstood|didn'?t|did not|were supposed)\b",
    r"i (?:told you|didn'?t ask|did not ask|asked (?:you )?for|don'?t like (?:it|that|this))\b",
    r"^i (?:said|meant)\b|why did you\b",
    # Asking for a part that is missing.
    r"you(?:'ve| have)? (?:left out|skipped|omitted|never|haven'?t|have not|should have)\b",
    r"(?:it|that|this)(?:'?s| is) (?:still )?missing\b|(?:is|are) (?:still )?missing\W*$",
    r"^(?:(?:and|but|ok|thanks)\W+)*(?:where(?:'?s| is| are)|what about) (?:the|my)(?: \w+){1,2}\?",
    r"^(?:please )?(?:use|follow) (?:the|my) \S+ skill(?: for (?:it|this|that))?(?:, please)?\W*$",
)
_PORTUGUESE = (
    r"^(?:n[ãa]o|errado|pare|espera)\s*(?:[,.!:;-]|$)",
    r"(?:est[áa]|t[áa]|ficou|continua) (?:tudo )?(?:errad[oa]|incorret[oa]|ruim|muito long[oa])",
    r"n[ãa]o (?:[ée]|era|foi) (?:isso|assim|bem isso|o que)\b",
    r"n[ãa]o (?:funcionou|funciona|gostei|deu certo|pedi|est[áa] (?:cert|corret)[oa])\b",
    r"(?:refa[çc]a|refaz|refazer|desfa[çc]a|reescreva isso)\b",
    r"(?:tente|tenta|fa[çc]a|faz) (?:de novo|novamente|outra vez)\b",
    r"voc[êe] (?:esqueceu|errou|ignorou|n[ãa]o entendeu)\b|^eu (?:pedi|disse|falei)\b",
    r"^(?:faltou|faltaram|cad[êe])\b",
)
_CHINESE = (
    r"(?<![对對])不[对對](?![外称稱齐齊])|(?<!不)[错錯]了|不正[确確]|^不(?:是|行|好)?(?:[,，。!！]|$)",  # noqa: RUF001
    r"不是(?:这样|這樣|这个|這個|我(?:想)?要的)|重(?:做|来|來)|^(?:请|請)?重[写寫]",
    r"重新(?:做|[写寫来來]|生成)|再[试試]一次|撤[销銷]|[还還]是(?:不行|有[问問][题題]|[报報][错錯])",
    r"漏掉了|^(?:[还還])?(?:缺少|少了)|你(?:忘了|漏了|理解[错錯]|没有?按)|我[说說]的是|不[满滿]意|太(?:[长長短]|啰嗦)了",
)
_JAPANESE = (
    r"^(?:いいえ|いや[、,]|ちがう|だめ|ダメ)|違います|(?<![と間])違う(?:[よね、。!！\s]|$)|間違って",  # noqa: RUF001
    r"やり直|書き直して|作り直して|元に戻して|そう(?:じゃ|では)な[いく]|正しく(?:ない|ありません)",
    r"もう一度(?:やって|試して)|動(?:かない|きません)|[長短]すぎ|頼んで(?:い)?ない|抜けて(?:い|ま|る)",
)
_IN_WORDS = re.compile(rf"\b(?=\w)(?:{'|'.join((*_ENGLISH, *_PORTUGUESE))})")
_UNSPACED = "|".join((*_CHINESE, *_JAPANESE))


def is_pushback(prompt: str) -> bool:
    opening = prompt.lstrip()[:_OPENING].partition("```")[0]
    return _pushes_back(opening.lower().replace("\u2019", "'").rstrip())


@lru_cache(maxsize=1)  # Those who ask whether a prompt stands alone have often just asked this.
def _pushes_back(opening: str) -> bool:
    return bool(
        _IN_WORDS.search(opening) or (not opening.isascii() and re.search(_UNSPACED, opening))
    )


def has_objection(episode: Episode) -> bool:
    """Whether the human objected while the model was at work."""
    return any(map(is_pushback, episode.interjections))


def reaction(episode: Episode, grade: Grade | None = None) -> Reaction:
    corrects = None if episode.next_prompt is None else is_pushback(episode.next_prompt)
    objected = has_objection(episode)
    return reaction_to(episode.ending, grade, objected=objected, next_corrects=corrects)
