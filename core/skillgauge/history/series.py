"""One signal of one skill through its conversations, and the changes between them."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from skillgauge.stats.shifts import Scale
from skillgauge.store.lead_records import ChangeKind, Signal

KINDS: tuple[ChangeKind, ...] = ("model", "edit", "host")


class Setup(NamedTuple):
    """What a conversation ran on, in the order of `KINDS`. None is unknown."""

    model: str | None = None
    edit: str | None = None
    host: str | None = None

    def of(self, kind: ChangeKind) -> str | None:
        return self[KINDS.index(kind)]


class Sample(NamedTuple):
    """One conversation. Its episodes are not independent, so it has one value."""

    at: float
    setup: Setup
    value: float
    episode: str
    """The episode that shows the value."""


class Series(NamedTuple):
    signal: Signal
    aspect: str
    scale: Scale
    samples: Sequence[Sample]
    """Oldest first."""


class Order(NamedTuple):
    """Conversations sorted by their model, or by a version. A change lies between two groups."""

    kind: ChangeKind
    values: list[str]
    samples: list[Sample]
    places: list[int]
    """Where in `samples` each value but the first begins."""


def order_by(kind: ChangeKind, samples: Sequence[Sample]) -> Order | None:
    """None if there was no change of this kind.

    People switch back and forth, so a value's place is the middle of its time in use. A
    conversation whose value is unknown goes with the one before it.
    """
    column = KINDS.index(kind)
    own = [each.setup[column] for each in samples]
    if len(known := set(own) - {None}) < 2:
        return None
    if kind == "edit" and 2 * len(known) > len(own) >= 8:
        return None  # The text holds a command's output, and is new at each use.
    groups: dict[str, list[Sample]] = {}
    last = next(filter(None, own))
    for sample, value in zip(samples, own, strict=True):
        groups.setdefault(last := value or last, []).append(sample)
    values = sorted(groups, key=lambda value: groups[value][len(groups[value]) // 2].at)
    places = list(accumulate(len(groups[value]) for value in values[:-1]))
    return Order(kind, values, [each for value in values for each in groups[value]], places)


def orders(samples: Sequence[Sample]) -> list[Order]:
    return [order for kind in KINDS if (order := order_by(kind, samples))]
