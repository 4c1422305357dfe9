"""The generator, which revises a copy of a skill, and the versions that it makes."""

import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve, frozen

from skillgauge.discovery.assets import read_asset
from skillgauge.discovery.snapshots import take_snapshot
from skillgauge.kernel import SKILL_FILE, InputError, Location, Snapshot
from skillgauge.study import PlannedArm, Question, Subject
from skillgauge_features.repair.channel import BYTES_PER_TOKEN, CONTEXT_PERCENT, Channel
from skillgauge_features.repair.definition import Definition, clip, size_of
from skillgauge_features.repair.diagnostics import Diagnostic
from skillgauge_features.repair.prompts import compose, writable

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
_LEAST_ROOM = 500


class Version(NamedTuple):
    definition: Definition
    snapshot: Snapshot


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
            revised = self.version(_rewritten(version, writable(description), writable(body)))
            if self._room(revised) < _LEAST_ROOM:
                raise ValueError("the skill has grown too large to revise")
            return revised

        question = self._question(version, _within(diagnostics, self._room(version)))
        return await self._channel.ask(evolve(question, sample=attempt), parse)

    def version(self, text: str) -> Version:
        """The skill with another SKILL.md, as a snapshot in the store."""
        context = self._channel.session.context
        with tempfile.TemporaryDirectory() as scratch:
            original = self._subject.snapshot
            root = Path(scratch, self._subject.path.name)
            shutil.copytree(original.root or original.folder, root)
            folder = root / original.folder.relative_to(original.root or original.folder)
            (folder / SKILL_FILE).write_bytes(text.encode())
            location = Location(manifest=folder / SKILL_FILE, folder=folder, source=scratch)
            asset = read_asset(location, context.kernel.manifest_readers, project=root)
            return Version(Definition(text), take_snapshot(asset, context.store))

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


def _within(diagnostics: Sequence[Diagnostic], room: int) -> str:
    """The outputs go first, then the explanations. The lists of failures stay longest."""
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
    """The rest of the frontmatter stays as it is: a generator cannot grant tools or add hooks."""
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
