"""A subscription's usage limit, whichever runner reports it."""

import random
import time
from collections import Counter
from datetime import datetime

import pytest

from skillgauge import InputError, Notice, ReplayOptions
from skillgauge.kernel import Message, ModelInfo, Price, Trace, TrialError, Usage, UsageWindow
from skillgauge.replay import usage_limit
from support.drafted import World
from support.sandboxing import own_settings
from support.scripted import Scripted
from support.skills import contains, say_ok_cases, write_skill
from support.stores import stored_errors

HOUR = 3600


class Clock:
    """Stands in for the time of day and for sleep, so that a wait of hours takes none."""

    def __init__(self):
        self.now = float(int(time.time()))

    def time(self):
        return self.now

    async def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(usage_limit, "time", clock := Clock())
    monkeypatch.setattr(usage_limit, "asyncio", clock)
    return clock


class Limited:
    """Lets each number of calls in `windows` through to a script, then refuses for an hour."""

    def __init__(self, script, clock, *windows):
        self._script, self._clock, self._left = script, clock, list(windows)
        self.resets_at, self.refused, self.served = 0, 0, 0

    def __call__(self, model, request):
        if self._left[:1] == [0]:
            del self._left[0]
            self.resets_at = self._clock.now + HOUR
        if self._clock.now < self.resets_at:
            self.refused += 1
            raise TrialError("the 5-hour limit", "usage_limit", resets_at=self.resets_at)
        self._left[:1] = [left - 1 for left in self._left[:1]]
        self.served += 1
        return self._script(model, request)


def ok(model, request):
    return "ok"


def skills(folder, number, cases=10):
    return [write_skill(folder, f"skill-{n}", cases=say_ok_cases(cases)) for n in range(number)]


def test_a_limit_leaves_the_finished_verdicts_and_the_reset_and_blames_no_skill(tmp_path, clock):
    paths = skills(tmp_path, 4)
    whole = Scripted(ok).gauge.audit(
        paths, baseline="scripted:a", model="scripted:b", options=ReplayOptions(jobs=1)
    )
    limited = Limited(ok, clock, whole.calls // 2 + 5)
    scripted = Scripted(limited)

    report = scripted.audit(paths, jobs=1)

    assert [each.verdict for each in report.assets] == ["stable"] * 2 + ["inconclusive"] * 2
    assert "usage limit" in report.assets[-1].reason
    assert (limited.refused, report.calls, stored_errors()) == (1, limited.served, 0)
    assert datetime.fromisoformat(report.resets_at).timestamp() == limited.resets_at
    assert report.usage_limit in report.warnings

    clock.now += HOUR
    resumed = scripted.audit(paths, jobs=1)
    assert {each.verdict for each in resumed.assets} == {"stable"}
    assert (limited.served, resumed.resets_at) == (whole.calls, None)


@pytest.mark.parametrize("waits", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_limits_in_drafting_and_judging_lose_and_repeat_no_call(tmp_path, clock, seed, waits):
    paths = [write_skill(tmp_path, f"skill-{n}") for n in range(2)]
    world = World()
    world.check(paths, "unlimited")
    needed, chance = len(world.calls), random.Random(seed)
    world = World()
    world.gauge = type(world.gauge)(world.gauge.kernel, home=tmp_path / "other store")
    windows = [chance.randrange(3), *(chance.randrange(1, needed // 4) for _ in range(4))]
    world.script = limited = Limited(world.script, clock, *windows)

    reports = [world.check(paths, wait=waits)]
    while reports[-1].resets_at:
        assert {each.verdict for each in reports[-1].assets} <= {"inconclusive", "unverified"}
        clock.now += HOUR
        reports.append(world.check(paths))

    assert (len(reports), limited.refused) == (1 if waits else 6, 5)
    assert [(a.recorded, a.candidate.rate, a.cases) for a in reports[-1].assets] == [
        (True, 1, 5)
    ] * 2
    assert limited.served == sum(report.calls + report.questions for report in reports)
    # After a stop, a check asks once more which model it has.
    assert needed <= limited.served <= needed + len(reports) - 1


def test_a_limit_of_the_simulated_user_is_not_the_trials_error(tmp_path, clock):
    case = {"id": "a", "prompt": "Hi", "user": {"brief": "Agree."}, "assertions": [contains("ok")]}
    user = Limited(lambda model, request: "Yes.", clock, 0, 0)

    async def script(model, request):
        if model == "user":
            return user(model, request)
        await request.user([Message("user", "Hi"), Message("assistant", "Shall I?")])
        return "ok"

    scripted = Scripted(script, info=ModelInfo(price=Price(0, 0), supports=("turns",)))
    skill = write_skill(tmp_path, cases=[case])
    stopped = scripted.run(skill, user_model="scripted:user")
    assert (stopped.calls, stopped.outcome, bool(stopped.resets_at)) == (0, "unmeasured", True)
    clock.now += HOUR
    assert scripted.run(skill, user_model="scripted:user", wait=True).assets[0].passed == 1
    assert stored_errors() == 0


def test_a_wait_is_announced_once_and_is_never_for_an_unknown_time(tmp_path, clock):
    scripted = Scripted(Limited(ok, clock, 2))
    assert scripted.run(skills(tmp_path, 1), wait=True).assets[0].passed == 10
    [notice] = [each.message for each in scripted.events if isinstance(each, Notice)]
    assert "It resets at" in notice

    def out_of_credits(model, request):
        raise TrialError("no credits", "usage_limit", usage=Usage(9000, 1000))

    scripted = Scripted(out_of_credits, info=ModelInfo(price=Price(10, 10)))
    report = scripted.run(tmp_path, "other", wait=True)
    assert (len(scripted.calls), report.resets_at, report.outcome) == (1, None, "unmeasured")
    assert report.cost_usd == pytest.approx(0.1)


def test_a_reset_that_seems_past_is_tried_ever_more_slowly(tmp_path, clock):
    true_reset = clock.now + 200

    def behind(model, request):
        if clock.now < true_reset:
            raise TrialError("limit", "usage_limit", resets_at=true_reset - 300)
        return "ok"

    scripted = Scripted(behind)
    assert scripted.run(skills(tmp_path, 1, 1), wait=True).assets[0].passed == 1
    assert len(scripted.calls) < 12


def using_up(clock):
    """A script whose every call uses a tenth of a window of one hour."""
    calls, start = Counter(), clock.now

    def script(model, request):
        calls[hour := (clock.now - start) // HOUR] += 1
        window = UsageWindow("5-hour", 10 * calls[hour], start + (hour + 1) * HOUR)
        return Trace(output="ok", model=model, windows=(window,))

    return script


@pytest.mark.parametrize(
    ("flags", "setting", "calls"),
    [({}, "", 8), ({"max_usage": 100}, "", 10), ({}, "max_usage = 30", 3)],
)
def test_a_study_leaves_the_user_part_of_the_window(tmp_path, clock, flags, setting, calls):
    own_settings(setting)
    report = Scripted(using_up(clock)).run(skills(tmp_path, 2), jobs=1, **flags)
    assert (report.calls, report.outcome) == (calls, "unmeasured")
    assert "% of the 5-hour limit" in report.usage_limit


@pytest.mark.parametrize(("flag", "hours"), [("wait", 2), ("extra_usage", 0)])
def test_it_goes_on_in_the_next_window_or_as_paid_use(tmp_path, clock, flag, hours):
    start = clock.now
    report = Scripted(using_up(clock)).run(skills(tmp_path, 2), jobs=1, **{flag: True})
    assert (report.calls, report.outcome, report.usage_limit) == (20, "ok", None)
    assert (clock.now - start) // HOUR == hours


def test_a_strangers_settings_can_lower_the_share_and_not_raise_it(tmp_path, clock, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = skills(tmp_path / "skills", 1)
    (tmp_path / "skillgauge.toml").write_text("max_usage = 20")
    assert Scripted(using_up(clock)).run(paths, jobs=1).calls == 2
    (tmp_path / "skillgauge.toml").write_text("max_usage = 90")
    with pytest.raises(InputError, match="more of your subscription"):
        Scripted(ok).run(paths)
