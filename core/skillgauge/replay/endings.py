"""A trial's trace or error, made ready to leave the process that ran it."""

import json
from collections.abc import Sequence

from skillgauge.files.masking import Masker
from skillgauge.kernel.codec import from_json_value, to_json_value
from skillgauge.kernel.errors import TrialError
from skillgauge.kernel.trials import Message, Request, Trace


def masked_ending(
    ending: Trace | TrialError, request: Request, masker: Masker
) -> Trace | TrialError:
    """An error also gets the messages and the tokens that the trial had by then.

    A trace loses only this machine's keys, since it has not been graded yet.
    """
    if isinstance(ending, Trace):
        return masker.keys_only(ending)
    error = TrialError(
        str(ending),
        ending.kind,
        ending.retry_after,
        messages=masker.record(_storable(ending.messages or request.progress.messages), request),
        usage=ending.usage or request.progress.usage,
        resets_at=ending.resets_at,
    )
    return masker.record(error, request)


def _storable(messages: Sequence[Message]) -> tuple[Message, ...]:
    """The messages in storable form, or none if the runner gave something else.

    The trial's error must be stored even then.
    """
    try:
        return from_json_value(json.loads(json.dumps(to_json_value(messages))), tuple[Message, ...])
    except Exception:
        return ()


class TraceMasking:
    """Masks one call's trace for the store, and keeps the original for whoever must read it."""

    def __init__(self, masker: Masker, *test_data: object) -> None:
        self._masker = masker
        self._test_data = test_data
        self.original: Trace | None = None
        """The trace before masking, if masking changed it."""

    def __call__(self, trace: Trace) -> Trace:
        masked = self._masker.record(trace, *self._test_data)
        self.original = None if masked is trace else trace
        return masked
