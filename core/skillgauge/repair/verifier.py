"""The verifier, which must not be swayed by whoever wrote the skill.

It is isolated by construction. It keeps nothing between calls, each call is one fresh request,
and `_question` is the only way to make one: from a skill's definition, task prompts and a
`CheckedOutput`. A generator's reasoning, its history and earlier rounds have no way in.

A request and its answer may use 70% of the context, at three bytes a token. A skill that is too
long is cut, with a warning, to its frontmatter and its sections on steps and output, or else in the
middle. In a diagnosis the output is shortened first, and the list of failures stays. A task prompt
that is too long is refused before any call. A host runner may add its own system prompt.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from attrs import evolve, frozen

from skillgauge.files.answers import json_in_answer
from skillgauge.kernel import Assertion, Kernel
from skillgauge.repair import checks
from skillgauge.repair.diagnostics import Diagnostic
from skillgauge.repair.skill_text import Definition, clip
from skillgauge.study import PlannedArm, Question
from skillgauge.study.model_questions import CONTEXT_PERCENT, Channel, NoRoomError
from skillgauge.study.prompts import compose, size_of, texts

T = TypeVar("T")

_LEAST_ROOM = 300
_MAX_FINDINGS = 5


class CheckedOutput(NamedTuple):
    """One output of the skill, and how its assertions came out."""

    output: str
    results: Sequence[str]


class Form(NamedTuple):
    task: str
    reply: str


_CHECK = Form("Write assertions that test an AI agent's skill on one task.", checks.REPLY)
_STRENGTHEN = Form(
    "Strengthen the assertions that test an AI agent's skill on one task. The output passes those "
    "it has, yet the skill is known to be faulty. Write new ones for what they overlook.",
    checks.REPLY,
)
_EXPLAIN = Form(
    "Explain why an AI agent that followed this skill failed on this task.",
    """\
Compare what the skill says with what the output did. A root cause names the section and its flaw,
such as a missing step, an ambiguous instruction or a wrong tool. A remedy names the section and
gives the exact words to put there. It must hold for every task of this kind, not just this one.

Reply with one JSON object and nothing else: {"root_causes": ["..."], "remediation": ["..."]}""",
)


@frozen
class Verifier:
    _channel: Channel

    @property
    def kernel(self) -> Kernel:
        return self._channel.session.context.kernel

    def plan(
        self, definition: Definition, likely: int, worst: int, form: Form = _CHECK
    ) -> PlannedArm:
        example = self._question(form, definition, ())
        return self._channel.plan(example, likely, worst)

    def require_room(self, definition: Definition, prompts: Sequence[str]) -> None:
        """Refuse, before anything is spent, a prompt that leaves no room for the skill."""
        self._question(_CHECK, definition, [max(prompts, key=size_of, default="")])

    async def ask(
        self,
        form: Form,
        definition: Definition,
        tasks: str,
        parse: Callable[[str], T],
        *,
        cut: bool = False,
    ) -> T:
        """Ask the verifier. With `cut`, the tasks are shortened if they are too long."""
        shown = clip(tasks, self._channel.tokens // 2) if cut else tasks
        return await self._channel.ask(self._question(form, definition, [shown]), parse)

    async def write_checks(
        self, definition: Definition, prompt: str, passed: CheckedOutput | None = None
    ) -> list[Assertion]:
        """Write checks for a prompt.

        Given an attempt that `passed`, write stronger ones than it had.
        """
        question = self._question(_STRENGTHEN if passed else _CHECK, definition, [prompt], passed)
        parse = partial(checks.read_checks, kernel=self.kernel, definition=definition)
        return await self._channel.ask(question, parse)

    async def explain(self, definition: Definition, diagnostic: Diagnostic) -> Diagnostic:
        """The diagnostic, with root causes and wording added."""

        def parse(answer: str) -> tuple[list[str], list[str]]:
            found = json_in_answer(answer)
            causes, steps = (texts(found.get(key), key) for key in ("root_causes", "remediation"))
            if not (causes and steps):
                raise ValueError("it lacks a root cause or a remedy")
            return causes[:_MAX_FINDINGS], steps[:_MAX_FINDINGS]

        failed = CheckedOutput(
            diagnostic.output, [f"FAILED {c.check}" for c in diagnostic.failed_checks]
        )
        question = self._question(_EXPLAIN, definition, [diagnostic.prompt], failed)
        causes, steps = await self._channel.ask(question, parse)
        return evolve(
            diagnostic,
            root_causes=(*diagnostic.root_causes, *(f"Verifier: {each}" for each in causes)),
            remediation=(*diagnostic.remediation, *(f"Verifier: {each}" for each in steps)),
        )

    def _question(
        self,
        form: Form,
        definition: Definition,
        prompts: Sequence[str],
        attempt: CheckedOutput | None = None,
    ) -> Question:
        channel = self._channel
        materials = {"skill": ""}
        if any(prompts):  # A small model takes empty tags for a form to fill in.
            materials["task_prompts"] = "\n\n".join(prompts)
        if attempt:
            materials |= {"output": "", "assertion_results": "\n".join(attempt.results)}
        room = channel.room(compose(form.task, materials, form.reply), channel.answer_tokens)
        if room < _LEAST_ROOM:
            raise NoRoomError(
                f"{channel.skill}: a task's prompt and checks do not fit in {CONTEXT_PERCENT}% of "
                f"the context of {channel.target}. Shorten them, or use a model with a larger one."
            )
        if attempt:
            # The output gives way before the skill does, and the results never do.
            left = max(room // 3, room - size_of(definition.text))
            materials["output"] = clip(attempt.output, left)
            room -= size_of(materials["output"])
        materials["skill"] = definition.within(room)
        note = (
            f"{channel.skill} is too large for {CONTEXT_PERCENT}% of the context of "
            f"{channel.target}, so the verifier sees only a part: its workflow and output format, "
            "if it has them."
        )
        if materials["skill"] != definition.text and note not in channel.session.warnings:
            channel.session.warn(note)
        return channel.question(compose(form.task, materials, form.reply), channel.answer_tokens)
