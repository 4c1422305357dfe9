"""A study of one's own, from public names: several stages in one session, and reading the store."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from attrs import evolve, frozen

from skillgauge import Gauge, InputError, Kernel, ReplayOptions
from skillgauge.kernel import ModelInfo, Price, Target, Trace, TrialError
from skillgauge.study import Recording, conduct, load_subjects, tally
from skillgauge.testing import ScriptedRunner
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill

MODEL = Target("scripted", "m")
PAID = ModelInfo(price=Price(1, 1))


@frozen
class Passed:
    passed: int


class Stage:
    def __init__(self, session, subject, repeats):
        self.session, self.subject, self.repeats = session, subject, repeats
        self.lane = session.lane(subject.arm(MODEL, "loaded"), subject.positives)

    async def plan(self):
        return await self.session.plan(self.lane, self.repeats, self.repeats)

    async def measure(self):
        recording = Recording(self.session, "stage", self.subject)
        await self.session.fill([self.lane], self.repeats)
        found = Passed(sum(tally(each).passed for each in self.lane.results.values()))
        recording.finish(found, self.lane)
        return found


def stages(gauge, skill, *depths, ahead=None, **options):
    async def work():
        async with gauge.session(ReplayOptions(**options)) as session:
            [subject] = load_subjects(session, [skill], None, targets=[MODEL])
            if ahead:
                session.approve(await Stage(session, subject, ahead).plan(), ahead=True)
            return [await conduct(session, [Stage(session, subject, each)]) for each in depths]

    return asyncio.run(work())


@pytest.fixture
def skill(tmp_path):
    return write_skill(tmp_path, cases=say_ok_cases(10))


def test_stages_share_one_open_runner_and_each_other_s_trials(skill):
    events = []

    class Closing(ScriptedRunner):
        @asynccontextmanager
        async def open(self, model, options):
            async def run(request):
                events.append("call")
                return Trace(output="ok", model=model)

            events.append("open")
            yield run
            events.append("close")

    _, (found, fields) = stages(Gauge(Kernel([Closing(None)])), skill, 1, 3)

    assert events == ["open", *["call"] * 30, "close"]
    assert (found, fields["calls"], fields["plan"].likely_calls) == ((Passed(30),), 30, 30)


def test_one_budget_holds_for_all_stages(skill):
    scripted = Scripted(lambda model, request: "ok")

    stages(scripted.gauge, skill, 1, 2, 3, max_calls=15)

    assert len(scripted.calls) == 15


def test_small_stages_cannot_add_up_to_a_large_spend_unasked(skill):
    scripted = Scripted(lambda model, request: "ok", info=PAID)

    with pytest.raises(InputError, match="over 200 paid calls"):
        stages(scripted.gauge, skill, 15, 30)

    assert len(scripted.calls) == 150


@pytest.mark.parametrize(("depths", "questions"), [((10, 22, 25), 1), ((10, 26), 2)])
def test_a_plan_made_ahead_is_asked_about_once_while_the_stages_keep_to_it(
    skill, depths, questions
):
    asked = []
    scripted = Scripted(lambda m, r: "ok", info=PAID, confirm=lambda plan: not asked.append(plan))

    stages(scripted.gauge, skill, *depths, ahead=25)

    assert (len(asked), len(scripted.calls)) == (questions, 10 * depths[-1])


def test_stored_studies_and_trials_are_read_and_graded_with_no_call(skill):
    def answer(model, request):
        if request.prompt == "task 1":
            raise TrialError("refused")
        return "ok"

    scripted = Scripted(answer)
    stages(scripted.gauge, skill, 2)
    calls = len(scripted.calls)

    with scripted.gauge.stored() as stored:
        [study] = stored.studies(*stored.assets())
        suite = stored.cases(study)
        trials, errors = (stored.trials("greet", suite, f"case-{n}") for n in (0, 1))
        stricter = evolve(suite[0], assertions=[evolve(suite[0].assertions[0], target="okay")])
        grades = [
            asyncio.run(stored.grade(trials[0], case)).passed for case in (suite[0], stricter)
        ]

        assert (study.conclusion(Passed), study.how.model) == (Passed(18), "scripted:m")
    assert study.how.trials["candidate"]["case-0"] == tuple(trial.id for trial in trials)
    assert [trial.error for trial in errors] == ["refused"] * 2
    assert (grades, len(scripted.calls)) == ([True, False], calls)
