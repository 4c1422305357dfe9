"""What each failure means: for this trial, or for every trial. No message holds the key."""

import os

import anthropic

from skillgauge.files.masking import Masker
from skillgauge.kernel import TargetError, TrialError, UnknownModelError

_MAX_QUOTED_CHARACTERS = 300


def check_setup(client: anthropic.AsyncAnthropic, model: str) -> None:
    """Refuse what the SDK would report, call after call, as a lost connection."""
    keys = _keys(client)
    if not (keys or client.credentials):
        raise TargetError(f"anthropic:{model} needs a key. Set ANTHROPIC_API_KEY.")
    if not all(key.isascii() and key.isprintable() for key in keys):
        raise TargetError("The key holds a line break or a stray symbol. Check ANTHROPIC_API_KEY.")
    if client.base_url.scheme not in ("http", "https"):
        raise TargetError("ANTHROPIC_BASE_URL must start with https:// or http://, or be unset.")


def translate(
    error: anthropic.AnthropicError, client: anthropic.AsyncAnthropic, model: str
) -> TargetError | TrialError:
    host = client.base_url.netloc.decode()
    if isinstance(error, anthropic.APIConnectionError):
        reason = _quote(str(error.__cause__ or "") or str(error), client)
        return TrialError(f"no answer from {host}: {reason}", "unavailable")
    if isinstance(error, anthropic.CredentialsError):
        return TargetError(f"anthropic:{model} cannot sign in: {_quote(str(error), client)}")
    if not isinstance(error, anthropic.APIStatusError):
        return TrialError(_quote(str(error), client))

    status, body = error.status_code, error.body
    detail = body.get("error") if isinstance(body, dict) else None
    text = str(detail.get("message", detail) if isinstance(detail, dict) else error.message)
    reason = f"HTTP {status}: {_quote(text, client)}"
    if status in (401, 403):
        return TargetError(
            f"anthropic:{model} refused the key ({reason}). Check ANTHROPIC_API_KEY."
        )
    if status == 402 or "credit balance" in text:
        return TargetError(f"anthropic:{model} is out of credit ({reason}).")
    if "usage limits" in text or "spend_limit_reached" in str(body):
        return TargetError(f"anthropic:{model} has reached its spend limit ({reason}).")
    # A LiteLLM gateway says it with a 400.
    if status == 404 or (status == 400 and "Invalid model name" in text):
        return UnknownModelError(
            f"The model {model!r} was not found at {host} ({reason}). "
            "Check its name, and ANTHROPIC_BASE_URL."
        )
    # In a stream, an error comes after the status 200.
    is_passing = status in (200, 408, 409, 429) or status >= 500
    if is_passing and error.response.headers.get("x-should-retry") != "false":
        wait = error.response.headers.get("retry-after", "")
        retry_after = float(wait) if wait.replace(".", "", 1).isdecimal() else None
        return TrialError(reason, "rate_limit" if status == 429 else "unavailable", retry_after)
    return TrialError(reason)


def _keys(client: anthropic.AsyncAnthropic) -> list[str]:
    """From the headers, since ANTHROPIC_CUSTOM_HEADERS can carry a key too."""
    return [
        value.removeprefix("Bearer ")
        for name, value in client.default_headers.items()
        if name.lower() in ("authorization", "x-api-key") and isinstance(value, str)
    ]


def _quote(text: str, client: anthropic.AsyncAnthropic) -> str:
    # Masked before it is cut, which could leave half a key. Some gateways quote theirs back.
    return Masker(os.environ, _keys(client)).message(text)[:_MAX_QUOTED_CHARACTERS]
