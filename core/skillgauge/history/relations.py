"""Whether a prompt goes on with the work before it, or starts new work. These are heuristics."""

import re
from functools import lru_cache

from skillgauge.history.prompts import stands_alone
from skillgauge.history.reactions import has_objection, is_pushback
from skillgauge.kernel import Episode
from skillgauge.store.episodes import Labels, Relation

_OPENING = 240
_CLOSING = 500
_LONG_PAUSE_SECONDS = 12 * 3600

_NUDGE = re.compile(
    r"(?:(?:ok(?:ay)?|please|and|just)\W+)*(?:continue|go on|carry on|keep going|don'?t stop"
    r"|finish(?: it| up| the \w+)?|(?:do )?the rest|why did you stop|you stopped|continua"
    r"|prossiga|termine|[请請]?[继繼][续續]|接着|続けて(?:ください)?|続きを?)(?:\W+please)?\W*"
)
_MOVES_ON = re.compile(
    r"\b(?:unrelated|separately|moving on|something (?:else|different)|outr[oa] (?:assunto|coisa)"
    r"|(?:new|different|separate|another|next) (?:topic|task|question|subject|matter))\b"
    r"|换个|另一件事|別件|話は変わ"
)
_AGREES = re.compile(
    r"(?:no|yep|sure|approved?|i approve|agreed|lgtm|looks (?:good|right|fine)|sounds good"
    r"|go (?:ahead|with|for)|option \w)\b"
)
_DEFINITE = re.compile(r"\b(?:the|your|that|this) (\w{4,})")
_QUESTION_MARK = re.compile(r"\?(?![\w.=])")
_REQUESTS = (
    *("\uff1f", "pick one", "choose one", "reply with", "please review", "please confirm"),
    *("please approve", "please choose", "your approval", "your go-ahead"),
)
_COURTESY = re.compile(r"(?:anything else|does that help|(?:want|like) me to)[^?\n]*\?")


def labels_of(episode: Episode, previous: Episode | None) -> Labels:
    return Labels(_relation(episode, previous), _asks(episode), has_objection(episode))


def _relation(episode: Episode, previous: Episode | None) -> Relation:
    if episode.previous is None:
        return "new"
    opening = episode.prompt[:_OPENING].lower()
    if _NUDGE.fullmatch(opening):
        return "nudge"
    if is_pushback(episode.prompt):
        return "correction"
    if _MOVES_ON.search(opening.partition("\n")[0][:60]):
        return "new"
    if _AGREES.match(opening) or not stands_alone(episode):
        return "reply"
    if previous is None or episode.started_at - previous.started_at > _LONG_PAUSE_SECONDS:
        return "new"
    if previous.ending in ("interrupted", "rejected", "unfinished") or _asks(previous):
        return "reply"
    if named := _DEFINITE.findall(opening):
        said = f"{previous.prompt}\n{previous.output}".lower()
        if any(word in said for word in named):
            return "reply"
    return "new"


def _asks(episode: Episode) -> bool:
    """Whether the answer ends by waiting for the user. A polite offer of more help does not."""
    return episode.ending == "answered" and _ends_by_asking(episode.output[-_CLOSING:])


@lru_cache(maxsize=1)  # The next prompt's relation asks it again.
def _ends_by_asking(end: str) -> bool:
    closing = end.rpartition("```")[2].lower()
    is_question = "?" in closing and _QUESTION_MARK.search(_COURTESY.sub("", closing))
    return bool(is_question or any(map(closing.__contains__, _REQUESTS)))
