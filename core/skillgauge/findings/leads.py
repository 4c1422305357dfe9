"""Finding the change at which a signal of real use got worse. docs/history.md has the rules."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import log
from typing import NamedTuple

from attrs import evolve

from skillgauge.history.series import Order, Sample, Series, orders
from skillgauge.stats import shifts
from skillgauge.stats.shifts import FEWEST, Shift
from skillgauge.store.lead_records import (
    ChangeKind,
    Comparison,
    Lead,
    Period,
    Settlement,
    SetupChange,
    Signal,
)

_ALPHA = 0.035
"""The level of all tests together. It is set so that daily looks stay under 5% in simulations."""
_SHARES: dict[Signal, float] = {
    "instruction": 0.5,
    "tokens": 0.2,
    "stopped_early": 0.075,
    "tool_errors": 0.075,
    "choice": 0.075,
    "corrections": 0.075,
}
"""How the chance of a false lead is shared among the signals."""
_FEWEST_SKILLS = 10
"""A lone skill is tested as one of ten, since a loose test suffers most from daily looks."""
_WEIGHTS: dict[ChangeKind, int] = {"model": 4, "edit": 4, "host": 1}
"""Each kind of change has its own share, so that the host's many updates hide no new model."""
_USUAL = 60
"""A history of more conversations has had more looks, and so gets a stricter level."""
_NEWEST = 300
"""How many of a skill's conversations are looked at."""
_STILL_IN_USE = 3
"""A lead ends when this many conversations in a row are back on what came before its change."""
_AS_LIKELY = log(40)
"""A change is ruled out if another explains the data this much better. That keeps the true one
about 19 times in 20."""
_SHOWN, _SHOWN_EARLIER = 20, 5


class _Split(NamedTuple):
    fit: float
    order: Order
    number: int
    """The change is the one from `order.values[number]` to the next."""
    before: list[Sample]
    after: list[Sample]


def find_leads(
    host: str, every: Sequence[Series], skills: int, settlements: Sequence[Settlement] = ()
) -> list[Lead]:
    """One skill's leads on one host. `skills` is how many skills the user's history has."""
    measures = Counter(each.signal for each in every)
    found = []
    for series in every:
        level = _ALPHA / max(skills, _FEWEST_SKILLS) * _SHARES[series.signal]
        key = host, series.signal, series.aspect
        own = [s for s in settlements if s.lead.key == key]
        samples = _unsettled(series.samples, own)[-_NEWEST:]
        if lead := _lead(host, series._replace(samples=samples), level / measures[series.signal]):
            # The likeliest change may move a little as conversations come in.
            is_tried = own and own[-1].outcome == "undecided" and own[-1].lead.through >= lead.since
            found.append(evolve(lead, note=own[-1].note) if is_tried else lead)
    return found


def comparisons(host: str, samples: Sequence[Sample]) -> Iterator[Comparison]:
    for order, number in newest_changes(samples):
        change, place = (
            SetupChange(order.kind, *order.values[number : number + 2]),
            order.places[number],
        )
        yield Comparison(host, change, place, len(order.samples) - place)


def newest_changes(samples: Sequence[Sample]) -> Iterator[tuple[Order, int]]:
    """The newest change of model and the newest edit, and the host's update with most around it."""
    for order in orders(samples[-_NEWEST:]):
        number, total = len(order.places) - 1, len(order.samples)
        if order.kind == "host":
            number = min(range(number + 1), key=lambda n: abs(2 * order.places[n] - total))
        yield order, number


def _unsettled(samples: Sequence[Sample], settlements: Sequence[Settlement]) -> Sequence[Sample]:
    """The samples that no settled lead has used up.

    What the user accepted is the new normal, so what came before it goes. Otherwise the
    conversations that raised the lead go, and only new ones can raise it again.
    """
    for each in (each for each in settlements if each.outcome != "undecided"):
        lead, keeps_later = each.lead, each.outcome == "accepted"
        samples = [s for s in samples if s.at > lead.through or _is_later(s, lead) == keeps_later]
    return samples


def _is_later(sample: Sample, lead: Lead) -> bool:
    value = sample.setup.of(lead.changes[0].kind)
    return sample.at >= lead.since if value is None else value in lead.later_values


def _lead(host: str, series: Series, level: float) -> Lead | None:
    if len(series.samples) < 2 * FEWEST:
        return None
    found: list[tuple[Shift, Order]] = []
    every = orders(series.samples)
    level *= min(1, _USUAL / len(series.samples)) ** 2
    for order in every:
        places = [each for each in order.places if FEWEST <= each <= len(order.samples) - FEWEST]
        share = _WEIGHTS[order.kind] / sum(_WEIGHTS[each.kind] for each in every)
        own = level * share / max(1, len(places))
        values = [each.value for each in order.samples]
        found += ((each, order) for each in shifts.shifts(values, places, series.scale, own))
    for shift, order in sorted(found, key=lambda each: each[0].p_value):
        if lead := _explained(host, series, every, order.samples[shift.start : shift.end], shift):
            return lead
    return None


def _explained(
    host: str, series: Series, every: Sequence[Order], window: Sequence[Sample], shift: Shift
) -> Lead | None:
    """The lead, with the changes that could have caused it. None if it has passed."""
    scale = series.scale

    def is_bad(sample: Sample) -> bool:
        return shifts.badness(sample.value, scale) >= shift.limit

    def period(samples: Sequence[Sample]) -> Period:
        values = [each.value for each in samples]
        return Period(len(samples), sum(map(is_bad, samples)), shifts.typical(values, scale))

    compared, splits = set(window), []
    for order in every:
        for number, place in enumerate(order.places):
            sides = (order.samples[:place], order.samples[place:])
            before, after = ([s for s in side if s in compared] for side in sides)
            fit = shifts.log_likelihood([*map(is_bad, before)], [*map(is_bad, after)])
            splits.append(_Split(fit, order, number, before, after))
    splits.sort(key=lambda each: -each.fit)
    _, order, number, before, after = best = splits[0]
    later = sorted(order.samples[order.places[number] :], key=lambda each: each.at)
    if set(series.samples[-_STILL_IN_USE:]).isdisjoint(later):
        return None
    if shifts.has_recovered([*map(is_bad, before)], [*map(is_bad, later)]):
        return None
    good = sorted((each for each in before if not is_bad(each)), key=lambda each: -each.at)
    return Lead(
        host=host,
        signal=series.signal,
        aspect=series.aspect,
        changes=_changes([each for each in splits if each.fit >= best.fit - _AS_LIKELY]),
        before=period(before),
        now=period(after),
        since=later[0].at,
        through=series.samples[-1].at,
        model=later[-1].setup.model,
        later_values=tuple(order.values[number + 1 :]),
        episodes=tuple(each.episode for each in reversed(later) if is_bad(each))[:_SHOWN],
        earlier_episodes=tuple(each.episode for each in good[:_SHOWN_EARLIER]),
    )


def _changes(splits: Sequence[_Split]) -> tuple[SetupChange, ...]:
    """One change of each kind, which spans all of that kind that are likely."""
    by_kind: dict[str, list[_Split]] = {}
    for split in splits:
        by_kind.setdefault(split.order.kind, []).append(split)
    return tuple(
        SetupChange(order.kind, order.values[min(numbers)], order.values[max(numbers) + 1])
        for own in by_kind.values()
        for order, numbers in [(own[0].order, [each.number for each in own])]
    )
