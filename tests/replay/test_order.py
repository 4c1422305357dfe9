"""Skills are finished one after another, with every job busy."""

import asyncio
import random

from skillgauge import ReplayOptions
from support.drafted import World
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill
from support.transcripts import Session, stored_episodes


def most_begun_at_once(names):
    """The most skills that had had their first call, and not yet their last."""
    spans = [(names.index(n), len(names) - names[::-1].index(n)) for n in set(names)]
    return max(sum(start <= at < end for start, end in spans) for at in range(len(names)))


class Slow:
    """Makes a script's calls overlap, and notes how many were under way as each began."""

    def __init__(self, script):
        self._script, self._chance, self._running = script, random.Random(0), 0
        self.running = []

    async def __call__(self, model, request):
        self._running += 1
        self.running.append(self._running)
        await asyncio.sleep(self._chance.uniform(0.001, 0.004))
        self._running -= 1
        return self._script(model, request)


def test_an_audit_with_no_budget_finishes_one_skill_before_the_next(tmp_path):
    for number in range(5):
        write_skill(tmp_path, f"skill-{number}", cases=say_ok_cases(3))
    scripted = Scripted(lambda model, request: "no" if model == "new" else "ok")
    scripted.audit(tmp_path, jobs=1)
    names = [request.skill.name for _, request in scripted.calls]
    assert names == sorted(names)


def test_a_check_that_drafts_keeps_its_jobs_busy_with_few_skills_begun(tmp_path):
    skills = [write_skill(tmp_path, f"skill-{number:02}") for number in range(12)]
    world = World()
    world.script = slow = Slow(world.script)
    report = world.check(skills, jobs=3)
    assert all(asset.recorded for asset in report.assets)
    names = [event.asset for event in world.events if getattr(event, "asset", "")]
    assert most_begun_at_once(names) <= 6
    assert max(slow.running) == 3
    assert slow.running.count(3) > len(slow.running) / 4


def test_the_most_used_skill_goes_first_and_the_report_keeps_its_order(tmp_path, home):
    Session().exchange("Go", "b").exchange("Again", "b").exchange("Go", "c").save(home)
    stored_episodes()
    for name in "abc":
        write_skill(tmp_path / "skills", name, cases=say_ok_cases(2))
    scripted = Scripted(lambda model, request: "ok")
    report = scripted.gauge.run(
        tmp_path / "skills", model="scripted:new", options=ReplayOptions(jobs=1)
    )
    assert [request.skill.name for _, request in scripted.calls] == list("bbccaa")
    assert [asset.name for asset in report.assets] == list("abc")
