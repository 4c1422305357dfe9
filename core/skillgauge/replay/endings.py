"""A trial's trace or error, made ready to leave the process that ran it."""

from skillgauge.files.masking import Masker
from skillgauge.kernel.errors import TrialError
from skillgauge.kernel.trials import Message, Request, Trace


def masked_ending(
    ending: Trace | TrialError, request: Request, masker: Masker
) -> Trace | TrialError:
    """An error also gets the messages and the tokens that the trial had by then."""
    if isinstance(ending, Trace):
        return masker.record(ending, request)
    messages = ending.messages or request.progress.messages
    error = TrialError(
        str(ending),
        ending.kind,
        ending.retry_after,
        messages=masker.record(tuple(m for m in messages if isinstance(m, Message)), request),
        usage=ending.usage or request.progress.usage,
    )
    return masker.record(error, request)
