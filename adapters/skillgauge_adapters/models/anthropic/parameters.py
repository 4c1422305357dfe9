"""What may follow `anthropic:MODEL,`."""

import os
from typing import Any, Literal

from attrs import field, frozen, validators

from skillgauge_adapters.models.access import ApiParameters
from skillgauge_adapters.models.catalogue import endpoint_name

URL_VARIABLES = {
    "anthropic": "ANTHROPIC_BASE_URL",
    "bedrock": "ANTHROPIC_BEDROCK_BASE_URL",
    "vertex": "ANTHROPIC_VERTEX_BASE_URL",
}
_THINKING = {"on": "adaptive", "off": "disabled"}


@frozen(kw_only=True)
class AnthropicParameters(ApiParameters):
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    thinking: Literal["on", "off", "adaptive", "disabled", "between_tools"] | None = None
    thinking_budget: int | None = field(
        default=None, validator=validators.optional(validators.ge(1024))
    )
    provider: Literal["anthropic", "bedrock", "vertex"] = "anthropic"
    region: str | None = field(
        default=None, validator=validators.optional(validators.matches_re(r"[a-z0-9-]+"))
    )
    project: str | None = None

    def __attrs_post_init__(self) -> None:
        if self.thinking_budget and self.thinking not in (None, "on"):
            raise ValueError("give `thinking` or `thinking_budget`, not both")
        if self.thinking_budget and self.max_tokens and self.max_tokens <= self.thinking_budget:
            raise ValueError("`max_tokens` must be above `thinking_budget`, which is part of it")
        if self.provider == "anthropic" and (self.region or self.project):
            raise ValueError("`region` and `project` go with provider=bedrock or provider=vertex")

    def setup(self) -> dict[str, str]:
        url = endpoint_name(self.base_url or os.environ.get(URL_VARIABLES[self.provider], ""))
        return {} if url in ("", "https://api.anthropic.com") else {"endpoint": url}

    def request_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if self.effort:
            fields["output_config"] = {"effort": self.effort}
        if self.thinking_budget:
            fields["thinking"] = {"type": "enabled", "budget_tokens": self.thinking_budget}
        elif self.thinking:
            fields["thinking"] = {"type": _THINKING.get(self.thinking, self.thinking)}
        return fields
