"""Every kind of call is told how to confine its host."""

import asyncio

import pytest

from skillgauge import ReplayOptions
from skillgauge.kernel import ModelInfo, Target
from skillgauge.study import Question, load_subjects
from support.phase1 import ANSWER, Corpus, Models
from support.sandboxing import needs
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill

MODEL = Target("scripted", "m")


@pytest.mark.parametrize("unconfined", [False, True])
def test_trials_judges_generators_and_phases_are_confined_alike(tmp_path, unconfined):
    case = {"id": "a", "prompt": "Hi", "rubric": ["It is polite."]}
    skill = write_skill(tmp_path / "skills", cases=[case])
    scripted, phases = Scripted(lambda model, request: "ok"), Models()

    async def generate():
        async with scripted.gauge.session(ReplayOptions(unconfined=unconfined)) as session:
            load_subjects(session, [skill], None)
            question = Question(asset="", purpose="draft", target=MODEL, prompt="Write a case.")
            await session.drive([session.questions.ask(question, str)])

    scripted.run(skill, judges="scripted:judge", unconfined=unconfined)
    asyncio.run(generate())
    phases.run(Corpus(tmp_path, ANSWER), unconfined=unconfined)

    assert ({model for model, _ in scripted.calls}, len(phases.asked)) == ({"new", "judge", "m"}, 3)
    for *_, request in (*scripted.calls, *phases.asked):
        assert (request.confinement is not None, request.unconfined) == (True, unconfined)
    assert all(skill.resolve() in request.confinement.hidden for _, request in scripted.calls)


@needs()
def test_a_sandboxed_trial_is_kept_from_a_skill_that_was_loaded_after_its_own(tmp_path):
    first, later = (write_skill(tmp_path / name, cases=say_ok_cases(1)) for name in "ab")
    scripted = Scripted(lambda model, request: "ok", info=ModelInfo(supports=("sandbox",)))

    async def study():
        async with scripted.gauge.session(ReplayOptions(sandbox=True)) as session:
            [subject] = load_subjects(session, [first], None, targets=[MODEL])
            lane = session.lane(subject.arm(MODEL, "loaded"), subject.positives)
            load_subjects(session, [later], None)
            await session.drive([session.fill([lane], 1)])

    asyncio.run(study())

    [(_, request)] = scripted.calls
    assert {first.resolve(), later.resolve()} <= set(request.isolation.hidden)
