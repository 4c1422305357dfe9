"""A repair that was written from a conversation is forgotten with it, and is in no export."""

import gzip

import pytest

from skillgauge import ReplayOptions
from skillgauge.kernel import Assertion, Case, Trace
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.settings import default_home
from support import workshop
from support.scripted import Scripted
from support.skills import write_skill
from support.transcripts import Session, stored_episodes

PRIVATE = "DIAGNOSIS"
VERDICT = Assertion(type="contains", target="verdict: fine")


class World(Scripted):
    """The generator copies what the user wrote into the skill, and the agent repeats the skill."""

    def __init__(self, home, assertions=(VERDICT,)):
        super().__init__(self._reply)
        Session().exchange(f"task on my {PRIVATE}").save(home)
        [episode] = stored_episodes()
        extra = {PROVENANCE: [episode.id]}
        mined = Case(id="mined", prompt=episode.prompt, assertions=assertions, extra=extra)
        with self.gauge.stored() as stored:
            stored.context.store.cases.merge("review", [mined])

    def evolve(self, skill, apply=False, **flags):
        roles = {role: f"scripted:{role}" for role in ("generator", "verifier")}
        options = ReplayOptions(yes=True, **flags)
        return self.gauge.evolve(
            skill, model="scripted:agent", **roles, apply=apply, options=options
        )

    def _reply(self, model, request):
        if model == "generator":
            return workshop.revision(f"{workshop.RULE} Mind the {PRIVATE}.", f"For a {PRIVATE}.")
        if model == "verifier":
            return workshop.verify(request.prompt)
        skill = request.skill
        output = f"{workshop.follow(skill.body, request.prompt)} {skill.description} {skill.body}"
        used = (skill.name,) * (PRIVATE in skill.description)
        return Trace(
            output=output, model=model, assets_used=used if request.mode == "offered" else None
        )


def private_files():
    files = filter(lambda each: each.is_file(), default_home().rglob("*"))
    return [each.name for each in files if PRIVATE.encode() in each.read_bytes()]


def test_a_revision_goes_with_its_trials_and_the_users_own_version_stays(home, tmp_path):
    world, skill = World(home), workshop.broken_skill(tmp_path, 6)
    world.run(skill, "agent", yes=True, repeats=1)
    assert world.evolve(skill).status == "proven"
    world.gauge.export_store(tmp_path / "out.gz")
    assert PRIVATE.encode() not in gzip.decompress((tmp_path / "out.gz").read_bytes())
    world.gauge.forget(everything=True, dry_run=True)
    assert "SKILL.md" in private_files()

    assert world.gauge.forget(everything=True).warnings == ()

    assert private_files() == []
    world.calls.clear()
    assert (world.run(skill, "agent", repeats=1).assets[0].failed, world.calls) == (6, [])


def test_a_revision_that_the_budget_left_untried_goes_too(home, tmp_path):
    world, skill = World(home), workshop.broken_skill(tmp_path, 6)
    while not world.calls_to("generator"):
        assert world.evolve(skill, max_calls=1, repeats=1).status == "inconclusive"
    assert "SKILL.md" in private_files()

    world.gauge.forget(everything=True)

    assert private_files() == []


def test_a_description_that_was_written_from_a_case_with_no_checks_goes_too(home, tmp_path):
    world = World(home, assertions=())
    skill = write_skill(tmp_path, "review", cases=[{"id": "a", "prompt": "task 1"}])
    assert world.evolve(skill).part == "description"
    assert "SKILL.md" in private_files()

    world.gauge.forget(everything=True)

    assert private_files() == []


@pytest.mark.parametrize("is_studied", [False, True])
def test_an_applied_revision_stays_only_as_a_version_that_was_studied(home, tmp_path, is_studied):
    world, skill = World(home), workshop.broken_skill(tmp_path, 6)
    assert world.evolve(skill, apply=True).applied
    if is_studied:
        world.run(skill, "agent", yes=True, repeats=1)

    report = world.gauge.forget(everything=True)

    assert ("SKILL.md" in private_files(), len(report.warnings)) == (is_studied, is_studied)
    assert PRIVATE in (skill / "SKILL.md").read_text()
    # The trials that chose the repair would flatter it.
    world.script = lambda model, request: "The repair no longer works."
    assert world.run(skill, "agent", repeats=2).assets[0].passed == 6 * is_studied


def test_forgetting_all_takes_cases_whose_episodes_this_store_never_had(tmp_path):
    gauge = Scripted(None).gauge
    with gauge.stored() as stored:
        imported = Case(id="mined", prompt=PRIVATE, extra={PROVENANCE: ["elsewhere"]})
        stored.context.store.cases.merge("review", [imported])

    assert (gauge.forget(everything=True).cases, private_files()) == (1, [])
