"""What may follow `openai:MODEL,`."""

import os
import re
from typing import Any, Literal

from attrs import field, frozen
from attrs.validators import ge, le, optional

from skillgauge_adapters.models.access import ApiParameters
from skillgauge_adapters.models.catalogue import endpoint_name, provider_at

USUAL_URL = "https://api.openai.com/v1"
_NEEDS_RESPONSES = re.compile(r"gpt-(5\.([6-9]|\d\d)|[6-9])(?!\d)")
"""The models that take tools only through the Responses API, whatever proxy is in between."""


@frozen(kw_only=True)
class OpenAIParameters(ApiParameters):
    api: Literal["responses", "chat"] | None = None
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    temperature: float | None = field(default=None, validator=optional([ge(0), le(2)]))
    top_p: float | None = field(default=None, validator=optional([ge(0), le(1)]))
    thinking: Literal["on", "off"] | None = None
    tools: bool = True
    token_limit_field: Literal["max_tokens", "max_completion_tokens"] | None = None

    @property
    def url(self) -> str:
        return endpoint_name(self.base_url or os.environ.get("OPENAI_BASE_URL") or USUAL_URL)

    def uses_responses(self, model: str) -> bool:
        if self.api:
            return self.api == "responses"
        provider = provider_at(self.url)
        return provider == "openai" or (
            provider in (None, "azure") and _NEEDS_RESPONSES.match(model) is not None
        )

    def request_fields(self, *, for_responses: bool) -> dict[str, Any]:
        effort = {"reasoning": self.effort and {"effort": self.effort}}
        fields: dict[str, Any] = {
            **(effort if for_responses else {"reasoning_effort": self.effort}),
            "temperature": self.temperature,
            "top_p": self.top_p,
        }
        if self.thinking:
            fields |= _thinking(provider_at(self.url), self.thinking == "on")
        return {name: value for name, value in fields.items() if value is not None}


def _thinking(provider: str | None, is_on: bool) -> dict[str, Any]:
    """The parameters that switch thinking on or off, which each server spells differently."""
    if provider == "openrouter":
        return {"reasoning": {"enabled": is_on}}
    usual = {"thinking": {"type": "enabled" if is_on else "disabled"}}
    # The second is for vLLM and llama.cpp, which pass over the first.
    return usual if provider else usual | {"chat_template_kwargs": {"enable_thinking": is_on}}
