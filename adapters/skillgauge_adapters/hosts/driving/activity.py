"""What a host's events say that it did, in terms that every host shares."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from attrs import frozen

from skillgauge.kernel import Message, ToolCall, Usage, UsageWindow


@frozen
class ToolStep:
    """A tool call that has ended."""

    call: ToolCall
    output: str
    succeeded: bool
    skill: str | None = None
    """The skill that this call asked for. The attempt counts, even if it was refused."""


@frozen
class HostFailure:
    """An error that the host reported."""

    message: str
    status: int | None = None
    """The HTTP status that the host met, or the one that means the same: 401 for no login."""
    is_usage_limit: bool = False
    """Whether a subscription's limit is reached, rather than a rate limit that soon passes."""
    resets_at: float | None = None
    """When that limit resets, in Unix seconds."""


class Activity(ABC):
    """Filled in by a host's parser, event by event."""

    def __init__(self, model: str) -> None:
        self.model = model
        """The requested model, until an event names the one that was served."""
        self.fell_back = False
        self.lacks: set[str] = set()
        """Tools that were asked for, and that this version of the host does not have."""
        self.messages: list[Message] = []
        self.steps: list[ToolStep] = []
        self.session: str | None = None
        """What the host calls this conversation, if a later turn must name it."""
        self.usage: Usage | None = None
        self.cost_usd: float | None = None
        self.truncated = False
        self.refusal: str | None = None
        self.failure: HostFailure | None = None
        self.is_abandoned = False
        """Whether the host must be stopped now, since it would go on after its `failure`."""
        self.is_stopping = False
        """Whether the trial's outcome is known, so that the host should send no more requests."""
        self.windows: tuple[UsageWindow, ...] = ()
        self.ended = False
        """Whether the host has said how its turn ended. An exit code of 0 proves nothing."""
        self.usage_due = False
        """Whether a model call's tokens are about to be reported, so stopping now would lose
        them."""

    def begin_turn(self, text: str) -> None:
        self.messages.append(Message("user", text))
        self.ended = False

    def outgoing(self, text: str) -> str:
        """What to write to the host for a user's message, as the driver has spelled it."""
        return text

    def add_step(self, step: ToolStep, *, subagent: bool = False) -> None:
        self.steps.append(step)
        failed = not step.succeeded
        self.messages.append(Message("tool", step.output, (), step.call.name, failed, subagent))

    @abstractmethod
    def read(self, event: Mapping[str, Any]) -> None:
        """Take in one event, passing over the kinds that it does not know."""

    async def answer(self, event: Mapping[str, Any]) -> str | None:
        """What to write to a host that waits for an answer to this event."""
        return None

    def finish(self) -> None:  # noqa: B027
        """Take in what the host has left in its files. Called after it has exited."""

    def rejection(self, skill: str, stderr: str) -> str | None:
        """Why the host did not offer this staged skill, if it did not. Called after it exits."""
        return None
