"""List prices and context sizes, from the table that genai-prices ships. Nothing is fetched."""

import re
from decimal import Decimal

from skillgauge.kernel import ModelInfo, Price

_SAMPLE_TOKENS = 1000  # Fewer than lie between any two tiers.
_FAMILY = re.compile(
    r"(?<![a-z])(opus|sonnet|haiku|fable|gpt|gemini|gemma|deepseek|glm|qwen|llama|mistral|kimi|grok)"
)
_SEES_IMAGES = re.compile(r"opus|sonnet|haiku|fable|gemini|gpt-(4o|4\.1|[5-9])")
"""The table does not tell which models take pictures."""


def family_of(model: str) -> str | None:
    """The model's family, or None if the name does not show it, as with a deployment's name."""
    names = set(_FAMILY.findall(model.lower()))
    return names.pop() if len(names) == 1 and model != "opusplan" else None


def endpoint_name(url: str) -> str:
    """The URL without its login or query, either of which may hold a key."""
    return re.sub(r"(?<=//)[^/@]*@|/*([?#].*)?$", "", url.strip(), count=2)


def provider_at(url: str) -> str | None:
    from genai_prices.data_snapshot import get_snapshot

    return next((p.id for p in get_snapshot().providers if re.match(p.api_pattern, url)), None)


def look_up(provider: str, model: str) -> ModelInfo:
    """A model's list price and context size."""
    from genai_prices import Usage, calc_price
    from genai_prices.types import TieredPrices

    images = True if _SEES_IMAGES.search(model.lower()) else None
    try:
        found = calc_price(Usage(), model, provider_id=provider)
    except LookupError:
        return ModelInfo(
            images=images, family=family_of(model), priced_like=newest_like(provider, model)
        )
    rates = (rate for rate in vars(found.model_price).values() if isinstance(rate, TieredPrices))
    starts = {tier.start for rate in rates for tier in rate.tiers}
    return ModelInfo(
        price=_price(provider, model),
        long_prices={start: _price(provider, model, start) for start in starts},
        context_tokens=found.model.context_window,
        images=images,
        family=family_of(model),
    )


def _price(provider: str, model: str, above_tokens: int = 0) -> Price:
    """The price of a request whose prompt is a little longer than `above_tokens`."""
    from genai_prices import Usage, calc_price

    size = above_tokens + _SAMPLE_TOKENS

    def per_million(**tokens: int) -> Decimal:
        # Its input count includes the cached tokens.
        usage = Usage(input_tokens=size, **tokens)
        return calc_price(usage, model, provider_id=provider).total_price * 1_000_000 / size

    fresh = per_million()
    return Price(
        float(fresh),
        float(per_million(output_tokens=size) - fresh),
        float(per_million(cache_read_tokens=size)),
        float(per_million(cache_write_tokens=size)),
    )


def newest_like(provider: str, model: str) -> str | None:
    """The newest listed model whose name has the same words, such as `claude` and `sonnet`."""
    from genai_prices.data_snapshot import get_snapshot

    def words(name: str) -> set[str]:
        return set(re.findall(r"[a-z]{2,}", name.lower())) - {"latest", "preview"}

    def version(name: str) -> list[int]:
        return [int(number) for number in re.findall(r"(?<!\d)\d{1,2}(?!\d)", name)]

    listed = (m.id for p in get_snapshot().providers if p.id == provider for m in p.models)
    alike = [name for name in listed if words(name) and words(name) == words(model)]
    return max(alike, key=version, default=None)
