"""Leads from real use, on simulated histories of 40 skills. An argument scales the sample sizes.

A skill has 30 conversations on each side of a change. Tokens vary by 50%, and a fifth of the runs
are broken for other reasons. A loss counts as found if the last look shows it and names its change.
A history counts as a false alarm if any look, after any conversation, shows any signal.
"""

import sys
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from scipy.stats import rankdata

from skillgauge.findings.leads import find_leads
from skillgauge.history.series import Setup
from skillgauge.stats.rates import wilson
from skillgauge.stats.shifts import FAR, FEWEST, LEAST_Z, NEAR, badness
from support.simulated_use import Behaviour, around, history

SKILLS = 40
LOSSES = {
    "a step falls from 90% to 10%": ("instruction", Behaviour(step=0.1)),
    "three times the tokens": ("tokens", Behaviour(tokens=3)),
}
OTHER_LOSSES = {
    "a quarter of the tool calls": ("stopped_early", Behaviour(calls=0.25)),
    "tool errors rise from 5% to 40%": ("tool_errors", Behaviour(errors=0.4)),
    "chosen 10% of the time, was 80%": ("choice", Behaviour(missed=0.9)),
    "corrections rise from 15% to 85%": ("corrections", Behaviour(corrected=0.85)),
}


def show(what, hits, total, least=0.0, most=1.0):
    low, high = wilson(hits, total)
    is_met = least <= hits / total and (most == 1 or hits / total < most)
    target = f"target {least:.0%}" if least else f"target {most:.0%}" if most < 1 else "no target"
    missed = "" if is_met else " MISSED"
    print(f"{what}: {hits / total:.1%} ({low:.1%} to {high:.1%}) of {total}, {target}{missed}")
    return is_met


def names(lead, days, kind):
    """Whether one of the lead's changes spans the true one."""
    values = [setup.of(kind) for setup, _ in days]
    return any(
        each.kind == kind and values.index(each.old) < len(days) // 2 <= values.index(each.new)
        for each in lead.changes
    )


def found(what, signal, loss, runs, *, kind="model", host_days=None, instructions=3, least=0.9):
    random, days = Random(f"{what} {kind}"), list(around(kind, loss, host_days=host_days))
    hits = 0
    for _ in range(runs):
        every = [each for each in history(random, days, instructions) if each.signal == signal]
        leads = find_leads("host", every, SKILLS)
        hits += any(
            names(lead, days, kind) and (signal != "instruction" or lead.aspect == "step0")
            for lead in leads
        )
    updates = f", host updated every {host_days} days" if host_days else ""
    steps = f", {instructions} instructions" if signal == "instruction" else ""
    return show(f"Found: {what} ({kind}{updates}{steps})", hits, runs, least=least)


def worth_a_look(rows, places):
    """For each row of badness, whether it passes the first step of the product's test anywhere.

    The product then looks only at those, which is the same and takes a tenth of the time.
    """
    n, is_fault = rows.shape[1], np.isin(rows, (0, 1)).all(axis=1)[:, None]
    scores = np.where(is_fault, rows, rankdata(rows, "max", axis=1))
    sums, squares = (np.pad(x.cumsum(axis=1), ((0, 0), (1, 0))) for x in (scores, scores**2))
    place = np.tile([each for each in places if each < n], 2).astype(int)
    start = np.maximum(0, place - np.repeat([NEAR, FAR], len(place) // 2))
    end = np.minimum(n, place + FAR)
    old, new, both = place - start, end - place, end - start
    rise = (sums[:, end] - sums[:, place]) / new - (sums[:, place] - sums[:, start]) / old
    mean = (sums[:, end] - sums[:, start]) / both
    variance = (squares[:, end] - squares[:, start]) / both - mean**2
    is_large = (rise > 0) & (rise**2 * old * new >= 0.999 * LEAST_Z**2 * variance * both)
    return (is_large & (np.minimum(old, new) >= FEWEST)).any(axis=1)


def alarms(what, days, runs, skills=SKILLS):
    random = Random(what)
    places = [n for n in range(1, len(days)) if days[n][0] != days[n - 1][0]]

    def has_alarm():
        histories = [history(random, days, instructions=3) for _ in range(skills)]
        rows = np.array(
            [[badness(s.value, each.scale) for s in each.samples] for h in histories for each in h]
        )
        for n in range(2 * FEWEST, len(days) + 1):
            marks = worth_a_look(rows[:, :n], places).reshape(skills, -1)
            for every, own in zip(histories, marks, strict=True):
                # The other series stay, empty, since their number sets the level.
                seen = (
                    [
                        s._replace(samples=s.samples[: n * m])
                        for s, m in zip(every, own, strict=True)
                    ]
                    if own.any()
                    else []
                )
                if find_leads("host", seen, skills):
                    return True
        return False

    return show(f"False alarms: {what}", sum(has_alarm() for _ in range(runs)), runs, most=0.05)


def main(scale):
    def times(number):
        return max(1, round(number * scale))

    met = []
    for what, (signal, loss) in LOSSES.items():
        met += [found(what, signal, loss, times(1000), kind=k) for k in ("model", "edit", "host")]
        met.append(found(what, signal, loss, times(1000), host_days=3))
        found(what, signal, loss, times(1000), kind="host", host_days=3, least=0)
    what, (signal, loss) = next(iter(LOSSES.items()))
    found(what, signal, loss, times(1000), host_days=3, instructions=12, least=0)
    for what, (signal, loss) in OTHER_LOSSES.items():
        found(what, signal, loss, times(1000), host_days=3, least=0)

    same = Behaviour()
    updated = list(around("model", same, host_days=3))
    year = [(Setup(f"m{n // 30}", f"v{(n + 20) // 45}", f"2.1.{n}"), same) for n in range(120)]
    met += [
        alarms("one change", list(around("model", same)), times(400)),
        alarms("and the host is updated every 3 days", updated, times(200)),
        alarms("the same, with 10 skills", updated, times(200), skills=10),
        alarms("120 conversations, 3 new models, 3 edits, 119 updates", year, times(100)),
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main(float(sys.argv[1]) if sys.argv[1:] else 1) else 1)
