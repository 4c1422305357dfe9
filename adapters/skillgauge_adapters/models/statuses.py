"""What an HTTP status from a model's server means: for this trial, or for every trial."""

import re
import time
from email.utils import parsedate_to_datetime

from skillgauge.kernel import Target, TargetError, TrialError, UnknownModelError

_NO_CREDIT = re.compile("credit balance|insufficient.quota", re.IGNORECASE)
_SPEND_LIMIT = re.compile("usage limits|spend.limit", re.IGNORECASE)
_OVERLOADED = re.compile(r"overload|high demand|at capacity|\b(503|529)\b", re.IGNORECASE)
_NO_SUCH_MODEL = re.compile("Invalid model name|not a valid model|Model Not Exist", re.IGNORECASE)
"""Some gateways report an unknown model with status 400 and one of these messages."""


def error_for(
    status: int,
    said: str,
    *,
    target: Target,
    refusal: str,
    login_help: str,
    address: str | None = None,
    name_help: str = "Check its name.",
    body: str = "",
    retry_after: str = "",
    may_retry: bool = True,
) -> TargetError | TrialError:
    """The error for an HTTP status.

    `said` is quoted, so it must hold no key. `body` is only searched.
    """
    text = f"{said} {body}"
    if status in (401, 403):
        return TargetError(f"{target} {refusal} ({said}). {login_help}")
    if status == 402 or _NO_CREDIT.search(text):
        return TargetError(
            f"{target} is out of credit ({said}). Add credit, and the same command resumes."
        )
    if _SPEND_LIMIT.search(text):
        return TargetError(
            f"{target} has reached its spend limit ({said}). "
            "Raise it, and the same command resumes."
        )
    if status == 404 or (status == 400 and _NO_SUCH_MODEL.search(text)):
        where = f"at {address}" if address else f"by {target.runner}"
        return UnknownModelError(
            f"The model {target.model!r} was not found {where} ({said}). {name_help}"
        )
    return (may_retry and passing_failure(status, said, body, retry_after)) or TrialError(said)


def passing_failure(status: int, said: str, body: str, retry_after: str) -> TrialError | None:
    """The error for a status after which the same request may yet succeed."""
    # In a stream, an error comes after the status 200.
    if status not in (200, 408, 409, 429) and status < 500:
        return None
    text, wait = f"{said} {body}", _seconds(retry_after)
    if status == 429 or "rate_limit_e" in text:
        return TrialError(said, "rate_limit", wait)
    return TrialError(said, "overloaded" if _OVERLOADED.search(text) else "unavailable", wait)


def _seconds(retry_after: str) -> float | None:
    """The wait that a `retry-after` header asks for, as a number of seconds or as a date."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError:
        return None
