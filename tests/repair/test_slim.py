import codecs
import json
import shlex

import pytest
import yaml

from skillgauge import InputError
from skillgauge.kernel import ModelInfo, Price, TrialError
from support import workshop
from support.cli import skillgauge
from support.mined import adopted
from support.skills import write_files, write_skill
from support.slimmed import Follower, body, cases, simulated

RULES = ["alpha", "beta", "gamma", "delta"]


def verdicts(report):
    return [section.verdict for section in report.assets[0].sections]


@pytest.fixture
def skill(tmp_path):
    return write_skill(tmp_path, body=body(RULES), cases=cases(["ok"] * 3))


def test_only_what_no_case_needs_is_cut_and_only_apply_writes(skill):
    file, world = skill / "SKILL.md", Follower(["beta", "delta", None])
    file.write_bytes(saved := codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))

    report = world.slim(skill)
    [asset] = report.assets
    assert verdicts(report) == ["unneeded", "needed", "unneeded", "needed"]
    assert (asset.status, file.read_bytes()) == ("proven", saved)
    assert "-Always write alpha." in asset.diff
    assert asset.tokens_after < 0.7 * asset.tokens_before

    again = world.slim(skill, apply=True)
    assert (again.calls, again.assets[0].diff) == (0, asset.diff)
    assert file.read_bytes().startswith(codecs.BOM_UTF8 + b"---\r\n")
    assert [rule.encode() in file.read_bytes() for rule in RULES] == [False, True, False, True]
    assert world.slim(skill).assets[0].status == "nothing_to_cut"


def test_the_proof_has_trials_of_its_own_and_tried_texts_are_no_versions(skill):
    world = Follower(["beta", None, None])

    report = world.slim(skill)

    proof = report.assets[0].proof
    whole = [r for r in world.calls_to("m") if all(rule in r.skill.body for rule in RULES)]
    assert len(whole) > proof.original.passed
    [asset] = world.gauge.regress(skill).assets
    assert [(c.fingerprint, c.passed) for c in asset.cells] == [
        (asset.fingerprint, proof.original.passed)
    ]


def test_of_two_sections_that_say_the_same_one_stays(tmp_path):
    skill = write_skill(tmp_path, body=body(["alpha", "beta", "alpha"]), cases=cases(["ok"] * 2))

    assert verdicts(Follower(["alpha", None]).slim(skill)) == ["unneeded", "unneeded", "needed"]


def test_a_section_that_no_case_exercises_is_kept_and_cases_are_offered(tmp_path, serve):
    skill = write_skill(tmp_path, body=body([*RULES, "omega"]), cases=cases(["alpha", "ok"]))
    world = Follower([None, "beta"], says="alpha ok")
    world.exercised = json.dumps(
        {"exercised": [{"section": 3, "case": 2}, {"section": 4, "case": 9}]}
    )

    report = world.slim(skill, assume_covered=False)

    assert verdicts(report) == ["unneeded", "needed", "unneeded", "uncovered", "uncovered"]
    [offer] = (b.text for b in report.blocks() if "cases generate" in getattr(b, "text", ""))
    server = serve(lambda request: workshop.verify(request.prompt))
    words = shlex.split(offer.splitlines()[-1].replace("scripted:", "anthropic:"))[1:]
    assert skillgauge(*words).code == 0
    assert [server.requests[0].mentions(rule) for rule in ("delta", "beta")] == [True, False]


def test_a_case_that_fails_anyway_covers_nothing(tmp_path):
    skill = write_skill(tmp_path, body=body(RULES[:2]), cases=cases(["alpha", "beta"]))

    report = Follower([None, None], says="alpha").slim(skill, assume_covered=False)

    assert verdicts(report) == ["unneeded", "uncovered"]
    assert "fails case-1 as it is" in report.warnings[0]


def test_a_skill_that_fails_or_has_no_cases_is_not_cut(skill, tmp_path):
    reports = [Follower([None] * 3, says="no").slim(skill, apply=True)]
    reports.append(Follower([]).slim(write_skill(tmp_path, "bare", body=body(RULES))))

    assert [(r.outcome, r.assets[0].diff) for r in reports] == [("unmeasured", "")] * 2
    assert [set(verdicts(each)) for each in reports] == [{"unclear"}, {"uncovered"}]


def test_a_lucky_pass_in_the_search_is_caught_by_the_proof(skill):
    world = Follower(["beta", None, None])
    lucky, script = iter([True]), world.script
    world.script = lambda m, r: "ok" if script(m, r) == "no" and next(lucky, 0) else script(m, r)

    report = world.slim(skill)

    assert verdicts(report) == ["unneeded", "needed", "unneeded", "unneeded"]


@pytest.mark.parametrize("budget", [2, 8, 15, 30])
def test_a_budget_stop_cuts_nothing_and_resumes_without_paying_twice(skill, budget, tmp_path):
    whole = Follower(["beta", None, None]).slim(skill, fresh=False).calls
    skill = write_skill(tmp_path, "twin", body=body(RULES), cases=cases(["ok"] * 3))
    world = Follower(["beta", None, None])

    stopped = world.slim(skill, apply=True, max_calls=budget).assets[0]

    assert (stopped.status, stopped.applied, stopped.diff) == ("inconclusive", False, "")
    assert (world.slim(skill).assets[0].status, len(world.calls)) == ("proven", whole)


def test_errors_are_no_reason_to_keep_or_to_cut(skill):
    def answer(model, request):
        if "beta" not in request.skill.body:
            raise TrialError("overloaded")
        return "ok"

    world = Follower([])
    world.script = answer
    report = world.slim(skill)

    assert (report.outcome, set(verdicts(report))) == ("unmeasured", {"unclear"})
    assert "overloaded" in report.assets[0].reason


def test_a_heading_stays_above_what_is_kept_and_code_is_no_heading(tmp_path):
    text = "# Title\n\nIntro.\n\n## A\n\nAbout.\n\n"
    text += "### B\n\nAlways write beta.\n```\n# no\n```\n\n## C\n### D\nMore."
    skill = write_skill(tmp_path, body=text, cases=cases(["ok"]))

    report = Follower(["beta"]).slim(skill, apply=True)

    assert [each.heading for each in report.assets[0].sections] == ["Title", "A", "B", "D"]
    kept = "---\n# Title\n## A\n### B\n\nAlways write beta.\n```\n# no\n```\n"
    assert (skill / "SKILL.md").read_text().endswith(kept)


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"])
def test_an_instruction_file_is_slimmed_too(tmp_path, name):
    suite = yaml.safe_dump({"cases": cases(["ok"])})
    write_files(tmp_path, {name: body(RULES), "cases.yaml": suite})
    world = Follower(["gamma"], info=ModelInfo(price=Price(3, 15)))

    [asset] = world.slim(
        tmp_path / name, suite=tmp_path / "cases.yaml", apply=True, frequency=100
    ).assets

    assert (tmp_path / name).read_text().startswith("## Part 2\n\nAlways write gamma.")
    saved = asset.tokens_before - asset.tokens_after
    assert asset.monthly_saving_usd == pytest.approx(100 * saved * 3e-6)


def test_the_monthly_saving_is_at_real_use_or_unknown(home):
    skill = write_skill(home / ".claude/skills", "haiku", body=body(RULES), cases=cases(["ok"]))
    assert Follower([None]).slim(skill).assets[0].monthly_tokens_saved is None
    for topic in ("rain", "snow"):
        adopted(home, f"Write a haiku about {topic}")

    [asset] = Follower([None]).slim(skill).assets

    assert asset.monthly_tokens_saved == 2 * (asset.tokens_before - asset.tokens_after)


@pytest.mark.parametrize("seed", range(4))
def test_on_a_noisy_model_no_needed_section_is_cut(tmp_path, seed):
    skill, world, matter = simulated(tmp_path, seed, 0.1)

    report = world.slim(skill, apply=True)

    assert all(f"write {rule}." in (skill / "SKILL.md").read_text() for rule in matter)
    assert report.calls <= report.plan.worst_calls


def test_a_command_is_refused(tmp_path):
    write_files(tmp_path, {"commands/go.md": "Do $ARGUMENTS"})
    with pytest.raises(InputError, match="takes a skill"):
        Follower([]).slim(tmp_path / "commands/go.md")
