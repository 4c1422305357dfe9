"""The SDK's client for each provider, and what its errors mean."""

import importlib
import os
from typing import Any

import anthropic

from skillgauge.kernel import Lifecycle, Target, TargetError, TrialError
from skillgauge_adapters.models.access import Access, keys_in
from skillgauge_adapters.models.anthropic.parameters import URL_VARIABLES, AnthropicParameters

Client = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex

_LOGIN_LIBRARIES = ("botocore", "google")


def connect(target: Target, chosen: AnthropicParameters) -> tuple[Client, Access]:
    client: Client
    # The engine owns retries and the trial's timeout, for every runner alike.
    common: dict[str, Any] = {
        "max_retries": 0,
        "timeout": anthropic.Timeout(None, connect=10),
        "base_url": chosen.base_url,
    }
    if chosen.provider == "anthropic":
        client = anthropic.AsyncAnthropic(api_key=chosen.key(target), **common)
        # From the headers, since ANTHROPIC_CUSTOM_HEADERS can carry a key too.
        keys, key_help = keys_in(client.default_headers), "ANTHROPIC_API_KEY"
        if not (keys or client.credentials):
            raise TargetError(f"{target} needs a key. Set ANTHROPIC_API_KEY.")
    else:
        token = chosen.key(target) if chosen.api_key_env else None
        if chosen.provider == "bedrock":
            token = token or os.environ.get("AWS_BEARER_TOKEN_BEDROCK")
            client = anthropic.AsyncAnthropicBedrock(
                api_key=token, aws_region=chosen.region, **common
            )
        else:
            place: dict[str, Any] = {"region": chosen.region, "project_id": chosen.project}
            named = {name: value for name, value in place.items() if value}
            client = anthropic.AsyncAnthropicVertex(access_token=token, **named, **common)
        keys, key_help = [token] if token else [], f"your login to {chosen.provider}"
        if not token:
            _require_login_library(target, chosen.provider)
    access = Access(
        target=target,
        url=client.base_url,
        keys=keys,
        key_help=chosen.api_key_env or key_help,
        url_variable="base_url" if chosen.base_url else URL_VARIABLES[chosen.provider],
        parameters=[
            *chosen.request_fields(),
            *(["effort"] if chosen.effort else []),
            *(["max_tokens"] if chosen.max_tokens else []),
        ],
    )
    return client, access


async def lifecycle(client: Client, model: str) -> Lifecycle:
    if not isinstance(client, anthropic.AsyncAnthropic):
        raise LookupError("Bedrock and Vertex have no Models API.")
    info = await client.models.retrieve(model)
    return Lifecycle(info.lifecycle, info.retires_at.timestamp() if info.retires_at else None)


def _require_login_library(target: Target, provider: str) -> None:
    try:
        importlib.import_module("boto3" if provider == "bedrock" else "google.auth")
    except ImportError:
        raise TargetError(
            f"{target} needs skillgauge's `{provider}` extra to sign in. "
            f"In a checkout: pip install '.[{provider}]'"
        ) from None


def is_login_fault(error: Exception) -> bool:
    """The cloud clients pass on their login libraries' errors as they are."""
    library = type(error).__module__.partition(".")[0]
    said = str(error).startswith(("could not resolve credentials", "Could not resolve"))
    return isinstance(error, anthropic.CredentialsError) or library in _LOGIN_LIBRARIES or said


def translate(error: Exception, access: Access) -> TargetError | TrialError:
    if is_login_fault(error):
        return TargetError(
            f"{access.target} cannot sign in: {access.quote(str(error))}\nCheck your cloud's login."
        )
    if isinstance(error, anthropic.APIConnectionError):
        return access.no_answer(error)
    if not isinstance(error, anthropic.APIStatusError):
        return TrialError(access.quote(str(error)))
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    text = str(detail.get("message", detail) if isinstance(detail, dict) else error.message)
    return access.failure(error.status_code, text, error.body, error.response.headers)
