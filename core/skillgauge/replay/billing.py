"""What a call has cost, worked out request by request."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from attrs import astuple

from skillgauge.kernel.trials import Charge, Usage

PriceOf = Callable[[str | None, Usage, bool], float | None]
"""A function from a model, its tokens and whether one request used them all, to their cost.

The model None is the one that answers for the target.
"""

_NO_TOKENS = Usage()


class Bill(NamedTuple):
    known_usd: float = 0.0
    lacks_price: bool = False
    lacks_counts: bool = False


def bill(charges: Iterable[Charge], reported: Usage | None, price_of: PriceOf) -> Bill:
    """The cost of these requests, and of any more tokens that the runner reported."""
    charges = tuple(charges)
    if reported and not all(
        isinstance(each, int | float) for each in astuple(reported, recurse=False)
    ):
        reported = None  # Only a whole trace is validated, and a failed trial is billed too.
    costs = [price_of(*part) for part in _parts(charges, reported) if part[1] != _NO_TOKENS]
    has_counts = all(each.is_whole and each.usage for each in charges)
    return Bill(
        known_usd=sum(filter(None, costs), 0.0),
        lacks_price=None in costs,
        lacks_counts=not (has_counts and (charges or reported)),
    )


def _parts(
    charges: Iterable[Charge], reported: Usage | None
) -> Iterator[tuple[str | None, Usage, bool]]:
    charged = _NO_TOKENS
    for charge in charges:
        if charge.usage:
            charged += charge.usage
            yield charge.model, charge.usage, True
    if reported and reported != charged:
        yield None, _beyond(reported, charged), False


def _beyond(whole: Usage, part: Usage) -> Usage:
    """The tokens that only `whole` counts. The two may split the input differently."""
    more = max(0, whole.prompt_tokens - part.prompt_tokens)
    read = min(more, max(0, whole.cache_read_tokens - part.cache_read_tokens))
    written = min(more - read, max(0, whole.cache_write_tokens - part.cache_write_tokens))
    output = max(0, whole.output_tokens - part.output_tokens)
    return Usage(more - read - written, output, read, written)
