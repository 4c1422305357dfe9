"""Which sections a case exercises: those that ask for something that its checks look for."""

from collections.abc import Sequence

from skillgauge.files.answers import json_in_answer
from skillgauge.kernel import Case
from skillgauge.measure.causes import wording_of
from skillgauge.repair.diagnostics import telling_words
from skillgauge.repair.skill_text import MAX_QUOTE, Definition, Section, clip
from skillgauge.study import Question
from skillgauge.study.model_questions import Channel
from skillgauge.study.prompts import compose

_TASK = "Say which sections of an AI agent's instructions are exercised by its test cases."
_REPLY = """\
A case exercises a section only if an agent that did the opposite of that section would fail one of
the case's checks. A shared topic is not enough. Sections that you leave out are kept, and those
that you list may be deleted, so leave out any that you doubt.

Reply with one JSON object and nothing else: {"exercised": [{"section": N, "case": N}]}"""


def by_wording(
    definition: Definition, sections: Sequence[Section], cases: Sequence[Case]
) -> set[Section]:
    """Each check points to one line, the one that shares the most words with it."""
    checks = (c for case in cases for c in (*map(wording_of, case.assertions), *case.rubric))
    promises = filter(None, (definition.promise_of(telling_words(check)) for check in checks))
    lines = {promise.text for promise in promises}
    return {
        section
        for section in sections
        if lines & {line.strip()[:MAX_QUOTE] for line in definition.text_of(section).split("\n")}
    }


def question(
    channel: Channel, definition: Definition, sections: Sequence[Section], cases: Sequence[Case]
) -> Question:
    share = channel.room(_TASK + _REPLY, channel.answer_tokens) // (len(sections) + len(cases) + 4)
    told = (
        "\n- ".join(
            (f"{clip(case.prompt, share // 2)}\nChecks:", *map(str, case.assertions), *case.rubric)
        )
        for case in cases
    )
    materials = {
        name: "\n\n".join(f"[{n}] {clip(text, share)}" for n, text in enumerate(texts, 1))
        for name, texts in (("sections", map(definition.text_of, sections)), ("cases", told))
    }
    return channel.question(compose(_TASK, materials, _REPLY), channel.answer_tokens)


def by_answer(answer: str, sections: Sequence[Section], cases: int) -> set[Section]:
    if not isinstance(entries := json_in_answer(answer).get("exercised"), list):
        raise ValueError("it has no list of exercised sections")
    named = [
        e.get("section")
        for e in entries
        if isinstance(e, dict) and e.get("case") in range(1, cases + 1)
    ]
    return {section for number, section in enumerate(sections, 1) if number in named}
