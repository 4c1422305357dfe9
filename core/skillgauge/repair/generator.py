"""The generator, which revises a copy of a skill, and the versions that it makes."""

import json
import re
from collections.abc import Sequence

from attrs import evolve, frozen

from skillgauge.kernel import SKILL_FILE, InputError
from skillgauge.repair.diagnostics import Diagnostic
from skillgauge.repair.skill_text import clip, definition_of
from skillgauge.repair.versions import Version, version_of
from skillgauge.study import PlannedArm, Question, Subject
from skillgauge.study.model_questions import BYTES_PER_TOKEN, CONTEXT_PERCENT, Channel
from skillgauge.study.prompts import PLACEHOLDER, compose, size_of, writable
from skillgauge.suites.instructions import located
from skillgauge.suites.quotes import wording

_TASK = """\
Revise an AI agent's skill. It failed a hidden test, of which nothing more can be told. The
diagnostics, if there are any, come from an independent verifier."""
_REPLY = """\
Mend the cause, so that the skill works for every task of its kind: it will be tested on tasks that
you have not seen. Do not write answers to these tasks into it. Change no more than is needed. The
description decides when the skill is chosen, and the instructions what the agent then does.

Think first if you wish. End with both parts in full:
<description>...</description>
<instructions>
...
</instructions>"""
_ANSWER = re.compile(
    r".*<description[-\w]*>(?P<description>.*?)</description[-\w]*>\s*"
    r"<instructions[-\w]*>(?P<body>.*)</instructions[-\w]*>",
    re.DOTALL,
)
_DESCRIPTION = re.compile(r"^description[ \t]*:.*\n(?:\n*[ \t].*\n)*", re.MULTILINE)
_MEND = """\
Revise an AI agent's skill. The agent no longer does a part of what the skill asks. The diagnostics
say which part, and show a trial in which it failed."""
_MEND_REPLY = """\
Work out from the trial why the agent went wrong, and mend that, so that the skill works for every
task of its kind: it will be tested on tasks that you have not seen. Do not write answers to these
tasks into it. Change no more than is needed.

What the skill asks must stay as it is. Keep every rule's sentence word for word, and add no
exception. You may move a rule to where it is due, repeat it, give its reason or an example, or add
a step that checks it. Keep naming every file that the skill names.

Think first if you wish. End with the instructions in full:
<instructions>
...
</instructions>"""
_NEW_BODY = re.compile(r".*<instructions[-\w]*>(.*)</instructions[-\w]*>", re.DOTALL)
_DESCRIBE = """\
Revise the description of an AI agent's skill. The agent sees only each skill's name and
description when it chooses one, and it often fails to choose this skill."""
_DESCRIBE_REPLY = """\
Say what the skill does and for which kinds of request, in the words that users use. It will be
tested on requests that you have not seen, so do not copy these. It must not attract requests that
belong to the other skills, or to none. Claim nothing that the instructions do not cover.

Think first if you wish. End with at most 100 words, as:
<description>...</description>"""
_NEW_DESCRIPTION = re.compile(r"<description[-\w]*>((?:(?!<description).)*?)</description", re.S)
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])[*_]*\s+")
_LONGEST_DESCRIPTION = 1024
_LEAST_ROOM = 500


@frozen
class Generator:
    _channel: Channel
    _subject: Subject

    def plan(self, original: Version, likely: int, worst: int) -> PlannedArm:
        if self._room(original) < _LEAST_ROOM:
            raise InputError(
                f"{self._subject.name} and its revision do not fit in {CONTEXT_PERCENT}% of the "
                f"context of {self._channel.target}. Move reference material out of "
                f"{SKILL_FILE}, or name a --generator with a larger context."
            )
        return self._channel.plan(self._question(original, ""), likely, worst)

    async def revise(
        self, version: Version, diagnostics: Sequence[Diagnostic], attempt: int
    ) -> Version:
        def parse(answer: str) -> Version:
            # Only the two parts are kept. The reasoning around them goes no further.
            if not (parts := _ANSWER.match(answer)):
                raise ValueError("it lacks <description> and <instructions>")
            description, body = " ".join(parts["description"].split()), parts["body"].strip()
            if not (description and body):
                raise ValueError("its description or its instructions are empty")
            return self._revision(version, writable(description), body)

        question = self._question(version, _within(diagnostics, self._room(version)))
        return await self._channel.ask(evolve(question, sample=attempt), parse)

    async def mend(self, version: Version, evidence: Sequence[str], attempt: int) -> Version:
        """Write a version with new instructions, and the same description."""

        def parse(answer: str) -> Version:
            if not (found := _NEW_BODY.match(answer)) or found[1].strip() in ("", PLACEHOLDER):
                raise ValueError("it has no <instructions>")
            description = " ".join(version.snapshot.description.split())
            return self._revision(version, description, found[1].strip())

        share = (self._room(version) - len(_MEND_REPLY) + len(_REPLY)) // max(1, len(evidence))
        materials = {
            "instructions": version.snapshot.body,
            "diagnostics": "\n\n".join(clip(each, max(0, share)) for each in evidence),
        }
        prompt = compose(_MEND, materials, _MEND_REPLY)
        question = self._channel.question(prompt, self._answer_tokens(version))
        return await self._channel.ask(evolve(question, sample=attempt), parse)

    def _revision(self, version: Version, description: str, body: str) -> Version:
        """Raises `ValueError` if it is too large, or lacks the words of one of the instructions."""
        revised = self.version(_rewritten(version, description, writable(body)))
        if self._room(revised) < _LEAST_ROOM:
            raise ValueError("the skill has grown too large to revise")
        kept = [each for each in self._subject.instructions or () if each.file]
        original = definition_of(self._subject).text
        for old, new in zip(kept, located(kept, revised.snapshot.folder), strict=True):
            if new.file is None or not _keeps_sentences(
                old.quote, original, revised.definition.text
            ):
                raise ValueError(f"it drops or rewords {old.label}")
        return revised

    async def describe(self, version: Version, mistakes: str, rivals: str, attempt: int) -> Version:
        """Write a version with a new description, and nothing else changed."""

        def parse(answer: str) -> Version:
            found = _NEW_DESCRIPTION.findall(answer)
            description = writable(" ".join(found[-1].split())) if found else ""
            if description in ("", PLACEHOLDER) or len(description) > _LONGEST_DESCRIPTION:
                raise ValueError(f"it has no <description> of up to {_LONGEST_DESCRIPTION} letters")
            return self.version(_rewritten(version, description, version.snapshot.body.strip()))

        share = (
            self._channel.room(_DESCRIBE_REPLY, self._channel.answer_tokens) - _LEAST_ROOM
        ) // 4
        materials = {
            "description": version.snapshot.description,
            "instructions": version.snapshot.body,
            "diagnostics": mistakes,
            "other_skills": rivals or "None.",
        }
        shown = {name: clip(text, share) for name, text in materials.items()}
        prompt = compose(_DESCRIBE, shown, _DESCRIBE_REPLY)
        question = self._channel.question(prompt, self._channel.answer_tokens)
        return await self._channel.ask(evolve(question, sample=attempt), parse)

    def plan_descriptions(self, original: Version, likely: int, worst: int) -> PlannedArm:
        return self._channel.plan(self._question(original, ""), likely, worst)

    def version(self, text: str) -> Version:
        return version_of(self._channel.session, self._subject, text)

    def _answer_tokens(self, version: Version) -> int:
        return self._channel.answer_tokens + size_of(version.definition.text) // BYTES_PER_TOKEN

    def _room(self, version: Version) -> int:
        return self._channel.room(self._question(version, "").prompt, self._answer_tokens(version))

    def _question(self, version: Version, diagnostics: str) -> Question:
        materials = {
            "description": version.snapshot.description,
            "instructions": version.snapshot.body,
            "diagnostics": diagnostics,
        }
        prompt = compose(_TASK, materials, _REPLY)
        return self._channel.question(prompt, self._answer_tokens(version))


def _keeps_sentences(quote: str, original: str, revised: str) -> bool:
    """Whether each sentence that held a part of the quote is still there, with nothing added."""
    parts, before, after = (
        {*filter(None, map(wording, _SENTENCE_END.split(text)))}
        for text in (quote, original, revised)
    )
    holders = ({sentence for sentence in before if part in sentence} for part in parts)
    return all(each & after for each in holders if each)


def _within(diagnostics: Sequence[Diagnostic], room: int) -> str:
    """The diagnostics, cut to fit.

    Outputs are dropped first, then the explanations. The lists of failures stay longest.
    """
    bare = [evolve(each, root_causes=(), remediation=()) for each in diagnostics]
    for forms in (
        [f"{each}\n\nTASK:\n{each.prompt}\n\nOUTPUT:\n{each.output}" for each in diagnostics],
        map(str, diagnostics),
        map(str, bare),
    ):
        if size_of(text := "\n\n".join(forms)) <= room:
            break
    return clip(text, room)


def _rewritten(version: Version, description: str, body: str) -> str:
    """The skill's text with this description and body.

    The rest of the frontmatter stays as it is: a generator cannot grant tools or add hooks.
    """
    old, frontmatter = version.snapshot, version.definition.frontmatter
    rest = version.definition.text.removeprefix(frontmatter)
    if body != old.body.strip():
        rest = ("\n" if rest.startswith("\n") else "") + body + "\n"
    frontmatter = frontmatter or f"---\nname: {json.dumps(old.name, ensure_ascii=False)}\n---\n"
    if description != " ".join(old.description.split()):
        entry = f"description: {json.dumps(description, ensure_ascii=False)}\n"
        frontmatter, found = _DESCRIPTION.subn(lambda _: entry, frontmatter)
        if not found:
            frontmatter = frontmatter.replace("\n", "\n" + entry, 1)
    return frontmatter.removesuffix("\n") + "\n" + rest
