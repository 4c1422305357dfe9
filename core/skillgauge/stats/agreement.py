"""How often one series of yes and no agrees with another."""

from collections import Counter
from collections.abc import Iterable
from typing import Self

from attrs import frozen

from skillgauge.stats.rates import wilson


@frozen(kw_only=True)
class Agreement:
    agree: int
    disagree: int
    false_positives: int
    false_negatives: int
    unavailable: int
    """The pairs in which one side or both said nothing. These are in no other figure."""
    rate: float | None
    interval: tuple[float, ...] | None

    @classmethod
    def of(cls, pairs: Iterable[tuple[bool | None, bool | None]]) -> Self:
        """Count pairs of a decision and what it is measured against."""
        seen = Counter(pairs)
        agree = seen[True, True] + seen[False, False]
        compared = agree + seen[True, False] + seen[False, True]
        return cls(
            agree=agree,
            disagree=compared - agree,
            false_positives=seen[True, False],
            false_negatives=seen[False, True],
            unavailable=seen.total() - compared,
            rate=agree / compared if compared else None,
            interval=wilson(agree, compared) if compared else None,
        )

    def __str__(self) -> str:
        return rate_and_interval(self.agree, self.agree + self.disagree)


def rate_and_interval(part: int, whole: int) -> str:
    if not whole:
        return "unknown"
    low, high = wilson(part, whole)
    return f"{part / whole:.0%} ({part}/{whole}; {low:.0%} to {high:.0%})"
