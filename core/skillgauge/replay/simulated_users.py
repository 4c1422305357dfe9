"""Who writes the user's later messages: the case's `turns`, or a model with a brief."""

import json
import os
from collections.abc import Awaitable, Callable, Sequence

from attrs import frozen

from skillgauge.files.masking import Masker
from skillgauge.files.quoting import quoted
from skillgauge.kernel.cases import SimulatedUser
from skillgauge.kernel.errors import NoAnswerError, TrialError
from skillgauge.kernel.trials import Message

PLAYING = "user"
"""The purpose of a question to the model that plays the user."""

_DONE = "<done>"
_TASK = f"""\
You play a person who has asked an assistant for help. Write that person's next message.

Who you are, what you want and what you know:
{{brief}}

{{conversation}}

Answer what the assistant asked, briefly, and tell it nothing that it has not asked for. Do not do
its work. Reply with the message alone. If the person has nothing more to say, reply {_DONE}."""


@frozen
class ScriptedUser:
    turns: tuple[str, ...]

    async def __call__(self, messages: Sequence[Message]) -> str | None:
        sent = _later_messages(messages)
        return self.turns[sent] if sent < len(self.turns) else None


@frozen
class ModelAsUser:
    user: SimulatedUser
    ask: Callable[[str, Callable[[str], str | None]], Awaitable[str | None]]

    async def __call__(self, messages: Sequence[Message]) -> str | None:
        if _later_messages(messages) >= self.user.max_turns:
            return None
        prompt = Masker(os.environ).keys_only(prompt_for(self.user, messages))
        try:
            return await self.ask(prompt, _parse)
        except NoAnswerError as error:
            raise TrialError(f"the model that plays the user gave no message: {error}") from error


def prompt_for(user: SimulatedUser, messages: Sequence[Message]) -> str:
    """The prompt for the model that plays the user.

    A person sees what the assistant says and asks, and not the work of its tools.
    """
    lines = []
    for message in (each for each in messages if each.role != "tool" and not each.subagent):
        asked = (c.input["questions"] for c in message.tool_calls if "questions" in c.input)
        texts = [message.text, *(json.dumps(each, ensure_ascii=False) for each in asked)]
        if text := "\n".join(filter(None, texts)):
            lines.append(f"{'You' if message.role == 'user' else 'Assistant'}: {text}")
    conversation = quoted([("conversation", "\n\n".join(lines))])
    return _TASK.format(brief=user.brief, conversation=conversation)


def _later_messages(messages: Sequence[Message]) -> int:
    return max(0, sum(each.role == "user" and not each.subagent for each in messages) - 1)


def _parse(answer: str) -> str | None:
    if not answer.strip():
        raise ValueError("it is empty")
    return answer.replace(_DONE, "").strip() or None
