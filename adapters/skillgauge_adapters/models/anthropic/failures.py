"""What each failure means: for this trial, or for every trial. No message holds the key."""

import os

import anthropic

from skillgauge.files.masking import Masker
from skillgauge.kernel import Target, TargetError, TrialError
from skillgauge_adapters.models.statuses import error_for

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
    return error_for(
        status,
        f"HTTP {status}: {_quote(text, client)}",
        target=Target("anthropic", model),
        refusal="refused the key",
        address=host,
        login_help="Check ANTHROPIC_API_KEY.",
        name_help="Check its name, and ANTHROPIC_BASE_URL.",
        body=str(body),
        retry_after=error.response.headers.get("retry-after", ""),
        may_retry=error.response.headers.get("x-should-retry") != "false",
    )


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
