"""The exceptions that cross the plugin and API boundaries."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from skillgauge.kernel.trials import Message, Usage

ErrorKind = Literal[
    "rate_limit", "overloaded", "unavailable", "interrupted", "timeout", "rejected",
    "contaminated", "crash", "setup", "usage_limit",
]  # fmt: skip


class SkillgaugeError(Exception):
    """Base of every expected failure. Its message is complete without a traceback."""


class InputError(SkillgaugeError):
    """Bad usage or a bad file. The message names the file, the place and the way out."""


class StoreError(SkillgaugeError):
    """The store cannot be read or written."""


class TargetError(SkillgaugeError):
    """No trial on this target can succeed (a bad key, a missing program), so the study stops."""


class UnknownModelError(TargetError):
    """The runner does not serve this model. For a baseline with stored trials: it has retired."""


class NoAnswerError(SkillgaugeError):
    """A question to a judge or a generator got no usable answer. A later run asks it again."""


class NotAskedError(NoAnswerError):
    """Only a stored answer was allowed, and there is none."""


class NoPicturesError(NoAnswerError):
    """A question came with pictures, and its model is not known to take them. Nothing was sent."""


class TrialError(SkillgaugeError):
    """One trial ended without a trace. It is stored as an error and never scored.

    `rate_limit`, `overloaded` and `unavailable` are retried with back-off, after at least
    `retry_after` seconds. `interrupted`, for a program that ended with no result, is tried once
    more. Other kinds are left to the next run.

    `usage_limit` is a subscription's, and is not stored. No call is made until `resets_at`, which
    is in Unix seconds, or None if unknown.

    `messages` is the conversation so far, and `usage` the tokens billed so far. Left out, they are
    taken from the request's `progress`.
    """

    def __init__(
        self,
        message: str,
        kind: ErrorKind = "rejected",
        retry_after: float | None = None,
        *,
        messages: "Sequence[Message]" = (),
        usage: "Usage | None" = None,
        resets_at: float | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.messages = tuple(messages)
        self.usage = usage
        self.resets_at = resets_at
