import pytest

from support import workshop
from support.cli import skillgauge
from support.skills import write_skill

MODELS = ("--model=anthropic:agent", "--verifier=anthropic:verifier", "--yes", "--format=json")


def world(asked):
    if asked.model == "agent":
        return workshop.follow(str(asked.body.get("system")), asked.prompt)
    roles = {"verifier": workshop.verify, "honest": workshop.repair, "rote": workshop.memorise}
    return roles[asked.model](asked.prompt)


@pytest.fixture
def server(serve):
    return serve(world)


@pytest.fixture
def skill(tmp_path, server):
    """A broken skill that had no cases, and now has generated ones."""
    folder = write_skill(tmp_path, "review", body=workshop.BODY)
    generated = skillgauge("cases", "generate", folder, "--model=anthropic:verifier")
    assert (generated.code, skillgauge("cases", "approve", folder).code) == (0, 0)
    return folder


def test_a_broken_skill_goes_through_generate_run_and_diagnose_to_a_proven_repair(skill):
    run = skillgauge("run", skill, "--model=anthropic:agent", "--format=json")
    assert (run.code, run.json["assets"][0]["failed"]) == (1, 6)

    diagnosed = skillgauge("diagnose", skill, "--verifier=anthropic:verifier")
    assert diagnosed.code == 1
    assert "1. contains verdict: the answer does not contain that text" in diagnosed.stdout
    assert workshop.RULE in diagnosed.stdout

    before = (skill / "SKILL.md").read_text()
    evolved = skillgauge("evolve", skill, "--generator=anthropic:honest", *MODELS)
    assert (evolved.code, evolved.json["status"]) == (0, "proven")
    assert f"+{workshop.RULE}\n" in evolved.json["diff"]
    assert (skill / "SKILL.md").read_text() == before

    applied = skillgauge("evolve", skill, "--generator=anthropic:honest", "--apply", *MODELS)
    assert (applied.json["calls"], applied.json["questions"]) == (0, 0)
    assert (skill / "SKILL.md").read_text() == f"{before}{workshop.RULE}\n"
    assert skillgauge("run", skill, "--model=anthropic:agent").code == 0


def test_a_repair_that_only_fits_the_cases_it_saw_is_refused(skill):
    before = (skill / "SKILL.md").read_text()

    evolved = skillgauge("evolve", skill, "--generator=anthropic:rote", "--apply", *MODELS)

    last = evolved.json["log"][-1]
    assert (last["action"], last["passed"]) == ("oracle", last["total"])
    assert (evolved.code, evolved.json["status"], evolved.json["applied"]) == (1, "rejected", False)
    assert evolved.json["proof"]["revised"]["passed"] == 0
    assert (skill / "SKILL.md").read_text() == before


def test_every_verifier_call_is_one_bare_message(skill, server):
    skillgauge("evolve", skill, "--generator=anthropic:honest", *MODELS)

    bodies = [asked.body for asked in server.requests if asked.model == "verifier"]
    assert len(bodies) == 5  # The drafts, checks for three tasks, and one explanation.
    for body in bodies:
        assert [message["role"] for message in body["messages"]] == ["user"]
        assert not body.get("system")
        assert not body.get("tools")
