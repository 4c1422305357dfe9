"""Seeded histories of one skill's real use, as the series that `find_leads` takes."""

from math import log, sqrt
from typing import NamedTuple

from skillgauge.history.series import Sample, Series, Setup

DAY = 86_400
_SIGMA = sqrt(log(1.25))  # The standard deviation is half the mean.
MEASURES = {
    "tokens": ("tokens", "", "more"),
    "calls": ("stopped_early", "tool calls", "fewer"),
    "nudged": ("stopped_early", "nudged", "fault"),
    "errors": ("tool_errors", "", "rate"),
    "missed": ("choice", "", "fault"),
    "corrected": ("corrections", "", "fault"),
}


class Behaviour(NamedTuple):
    step: float = 0.9
    """How often the first instruction is followed. The others are followed nine times in ten."""
    tokens: float = 1.0
    calls: float = 1.0
    nudged: float = 0.05
    errors: float = 0.05
    missed: float = 0.2
    corrected: float = 0.15


def conversation(random, behaviour, instructions):
    """A fifth are broken in a way that the transcript does not show as an error. Those follow no
    instruction, end anywhere or go round in circles, and are mostly corrected."""
    is_broken = random.random() < 0.2
    extent = random.uniform(0.05, 1.5) if is_broken else 1
    size = random.lognormvariate(0, _SIGMA) * extent
    calls = max(1, round(10 * size * behaviour.calls))
    failing = 0.3 if is_broken else behaviour.errors
    values = {
        "tokens": 20_000 * size * behaviour.tokens,
        "calls": calls,
        "nudged": random.random() < (0.3 if is_broken else behaviour.nudged),
        "errors": sum(random.random() < failing for _ in range(calls)) / calls,
        "missed": random.random() < behaviour.missed,
        "corrected": random.random() < (0.6 if is_broken else behaviour.corrected),
    }
    for number in range(instructions):
        rate = 0.9 if number else behaviour.step
        values[f"step{number}"] = is_broken or random.random() >= rate
    return values


def history(random, days, instructions=1):
    """`days` has a (Setup, Behaviour) for each conversation, one a day."""
    rows = [(setup, conversation(random, how, instructions)) for setup, how in days]
    steps = {f"step{n}": ("instruction", f"step{n}", "fault") for n in range(instructions)}
    return [
        Series(
            *measure,
            [
                Sample(day * DAY, setup, float(values[name]), f"e{day}")
                for day, (setup, values) in enumerate(rows)
            ],
        )
        for name, measure in (steps | MEASURES).items()
    ]


def up_to(every, conversations):
    return [each._replace(samples=each.samples[:conversations]) for each in every]


def around(kind, after, *, each=30, host_days=None):
    """Conversations on each side of a change. With `host_days`, the host is updated that often."""
    for day in range(2 * each):
        is_after = day >= each
        host = f"2.1.{(day + (kind != 'host')) // host_days}" if host_days else "2.1.0"
        setup = Setup("old", "v1", host)
        if is_after and not (kind == "host" and host_days):
            setup = setup._replace(**{kind: "new"})
        yield setup, after if is_after else Behaviour()
