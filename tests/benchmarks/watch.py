"""How often a daily watch of an unchanged model raises a false alarm within 30 days."""

import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.stats.rates import wilson
from skillgauge.testing import ScriptedRunner
from support.skills import say_ok_cases, write_skill

STORES, DAYS, TARGET = 100, 30, 0.1


def alarms(seed):
    """Ten cases, each with a chance from Beta(4, 1), and a baseline of three trials of each."""
    chance = random.Random(seed)
    rates = {f"task {number}": chance.betavariate(4, 1) for number in range(10)}
    runner = ScriptedRunner(
        lambda _, asked: "ok" if chance.random() < rates[asked.prompt] else "no"
    )
    with tempfile.TemporaryDirectory() as folder:
        skill = write_skill(Path(folder), cases=say_ok_cases(10))
        gauge, model = Gauge(Kernel([runner]), home=Path(folder, "store")), "scripted:m"
        gauge.run(skill, model=model, options=ReplayOptions(repeats=3))
        fresh = ReplayOptions(fresh=True)
        days = (gauge.audit(skill, baseline=model, model=model, options=fresh) for _ in range(DAYS))
        return any(day.assets[0].verdict == "degraded" for day in days)


if __name__ == "__main__":
    alarmed = sum(map(alarms, range(5000, 5000 + STORES)))
    print(f"{alarmed} of {STORES} stores alarmed: {wilson(alarmed, STORES)}")
    sys.exit(int(alarmed > TARGET * STORES))
