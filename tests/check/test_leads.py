"""`check` confirms or clears a lead from real use, and `--from-history` has a judge find one."""

import gzip
import shutil

import pytest

from skillgauge.kernel import InputError, ModelInfo, Price
from skillgauge.settings import default_home
from skillgauge.testing import ScriptedRunner
from support.drafter import is_reading, reading
from support.instructed import RULES, edit, text_of
from support.real_use import AFTER, BEFORE, BODY, User, converse, install, with_a_loss
from support.skills import say_ok_cases, write_skill
from support.stores import dump, query
from support.transcripts import stored_episodes

LEAD = ("instruction", "model", "old", "new")


def outcomes(report):
    return [(each.signal, each.outcome) for each in report.assets[0].settled_leads]


@pytest.mark.parametrize(("lost", "signal"), [("greet", "instruction"), ("choice", "choice")])
def test_a_lead_is_taken_first_and_confirmed_on_its_own_prompts(home, lost, signal):
    with_a_loss(home, lost)
    install(home, "busy")
    converse(home, "new", [n / 4 for n in range(1, 31)], skill="busy")
    user = User()
    user.skips["new"] = [lost]
    report = user.check("new")
    assert [each.name for each in report.assets] == ["greet", "busy"]
    assert outcomes(report) == [(signal, "confirmed")]
    assert [(f.kind, f.cause) for f in report.assets[0].findings] == [(signal, "model")]
    assert {model for model, _ in user.own_prompts()} >= {"old", "new"}
    assert (user.row().verdict, user.leads()) == ("degraded", [])

    user.gauge.accept_baseline("greet", options=user.options())
    converse(home, "new", [n / 20 for n in range(1, 13)], skips=[lost])
    assert (user.row().findings, user.leads()) == ((), [])


def test_a_cleared_lead_leaves_no_task_and_only_new_conversations_raise_it_again(home, tmp_path):
    with_a_loss(home, "greet")
    user = User()
    report = user.check("new")
    assert (outcomes(report), report.assets[0].verdict) == ([("instruction", "cleared")], "stable")
    assert "followed in 4/4 trials (baseline 4/4)" in text_of(report)
    assert (user.row().verdict, user.leads()) == ("stable", [])
    user.calls.clear()
    assert (user.check("new", yes=False).outcome, user.own_prompts()) == ("ok", [])

    user.gauge.export_store(tmp_path / "out.gz")
    assert b"customer" not in gzip.decompress((tmp_path / "out.gz").read_bytes())
    converse(home, "new", [n / 2 for n in range(1, 13)], skips=["greet"])
    assert user.leads() == [LEAD]
    assert user.gauge.forget(everything=True).trials >= 8
    assert b"customer" not in (default_home() / "skillgauge.db").read_bytes()


def test_trials_that_miss_on_both_arms_clear_nothing_and_are_not_repeated(home):
    class WithoutTheFiles(User):
        def trial(self, model, request, number):
            followed, tokens = super().trial(model, request, number)
            return followed | {RULES["greet"]: "customer" not in request.prompt}, tokens

    with_a_loss(home, "greet")
    user = WithoutTheFiles()
    report = user.check("new")
    [asset] = report.assets
    assert (report.outcome, asset.verdict, asset.findings) == ("ok", "watch", ())
    assert "followed in 0/4 trials (baseline 0/4)" in asset.real_use[0].note
    assert {each.state for each in asset.instructions} == {"followed"}
    user.calls.clear()
    assert (user.check("new").assets[0].verdict, user.own_prompts()) == ("watch", [])

    [accepted] = user.gauge.accept_baseline("greet", options=user.options()).assets
    assert (len(accepted.accepted_leads), user.leads()) == (1, [])


@pytest.mark.parametrize(
    ("wordy", "outcome"), [([], "undecided"), (["old", "new"], "cleared"), (["new"], "confirmed")]
)
def test_only_trials_as_large_as_the_real_tasks_clear_a_rise_in_tokens(home, wordy, outcome):
    install(home)
    converse(home, "old", BEFORE)
    converse(home, "new", AFTER, calls=6)
    user = User()
    user.skips = {model: ["brevity"] for model in wordy}
    assert outcomes(user.check("new")) == [("tokens", outcome)]


def test_no_prompt_is_sent_without_consent_and_a_budget_settles_nothing(home):
    with_a_loss(home, "greet")
    user = User()
    report = user.check("new", yes=False)
    assert (report.assets[0].verdict, user.own_prompts()) == ("watch", [])
    assert any("not tried without --yes" in each for each in report.warnings)
    asked = User(confirm=lambda plan: not plan.history_to)
    with pytest.raises(InputError, match="Cancelled"):
        asked.check("new", yes=False)
    assert asked.own_prompts() == []
    assert outcomes(user.check("new", max_calls=6)) == []
    assert outcomes(user.check("new")) == [("instruction", "cleared")]


def test_a_lead_whose_model_has_retired_stays_and_says_why(home):
    with_a_loss(home, "greet")
    user = User()
    user.retired.add("old")
    [asset] = user.check("new").assets
    assert (asset.verdict, user.own_prompts()) == ("watch", [])
    assert "old does not answer" in user.row().real_use[0].note
    user.retired.clear()
    assert outcomes(user.check("new")) == [("instruction", "cleared")]


def test_a_reference_that_has_retired_is_still_compared_with_after_a_lead_asked_for_it(home):
    install(home)
    user = User()
    user.check("old")
    converse(home, "old", BEFORE)
    converse(home, "new", AFTER, skips=["greet"])
    user.retired.add("old")
    user.skips["new"] = ["greet"]
    assert outcomes(user.check("new")) == [("instruction", "confirmed")]


def test_an_edit_is_confirmed_against_the_stored_text(home):
    class Reader(User):
        def trial(self, model, request, number):
            followed, tokens = super().trial(model, request, number)
            is_lost = "Be brief" in request.skill.body and "customer" in request.prompt
            return followed | {RULES["greet"]: not is_lost}, tokens

    folder, user = install(home), Reader()
    user.check("new")
    edit(folder / "SKILL.md", BODY, f"{BODY}\nBe brief.")
    converse(home, "new", BEFORE)
    converse(home, "new", AFTER, skips=["greet"], body=f"{BODY}\nBe brief.")
    report = user.check("new")
    assert outcomes(report) == [("instruction", "confirmed")]
    assert [(f.instruction, f.cause) for f in report.assets[0].findings] == [("greet", "edit")]


def test_the_judge_grades_a_sample_with_consent_once_and_its_answers_can_be_forgotten(home):
    with_a_loss(home, "wait")
    install(home, "sound")
    for model, days in (("old", BEFORE), ("new", AFTER)):
        converse(home, model, days, skill="sound")
    user = User(confirm=lambda plan: False)
    for flags in ({"yes": False}, {"dry_run": True}):
        assert (user.from_history(**flags).assets[0].real_use, user.calls) == ((), [])
    assert user.from_history(max_calls=5).questions == len(user.calls) == 5

    report = user.from_history()
    assert [[each.instruction for each in a.real_use] for a in report.assets] == [["wait"], []]
    # Only the skill that looks worse has all its conversations graded.
    assert (report.calls, len(user.own_prompts())) == (0, 24 + 16)
    assert {model for model, _ in user.calls} == {"judge"}
    assert (user.leads(), user.from_history().questions) == ([LEAD], 0)
    assert user.gauge.forget(everything=True).trials == 40


@pytest.mark.parametrize("cases", [None, say_ok_cases(2)], ids=["bare", "with a suite"])
def test_a_skill_with_no_instructions_is_read_first(home, cases):
    write_skill(home / ".claude/skills", "greet", body=BODY, cases=cases)
    converse(home, "old", BEFORE)
    converse(home, "new", AFTER, skips=["wait"], calls=6)
    user, drafted = User(), [{"id": id, "quote": quote} for id, quote in RULES.items()]
    user.skips["new"], usual = ["wait", "brevity"], user.script

    def script(model, request):
        if is_reading(request.prompt):
            return reading(drafted, ["task 2 a", "task 3 b"])
        return usual(model, request) if "task" in request.prompt else "ok"

    user.script = script
    if cases is None:
        assert {e.signal for e in user.from_history().assets[0].real_use} == {
            "instruction",
            "tokens",
        }
    report = user.check("new")
    assert "wait" in {each.instruction for each in report.assets[0].findings}
    assert user.own_prompts()


class HostUser(User):
    """It also has a runner that is named as the host of the transcripts."""

    def __init__(self, version):
        info = ModelInfo(price=Price(0, 0), host_version=version)
        super().__init__(plugins=[ScriptedRunner(self._answer, name="claude-code", info=info)])

    def check_on_host(self):
        return self.gauge.check(
            [], model="claude-code:new", sandbox_if_any=False, options=self.options()
        )


def with_a_loss_at_an_update(home, *skips, model="new", calls=0):
    install(home)
    converse(home, model, BEFORE, version="2.9.0")
    converse(home, "new", AFTER, skips=skips, calls=calls, version="2.10.0")


@pytest.mark.parametrize(("lost", "signal"), [("greet", "instruction"), ("choice", "choice")])
def test_a_host_s_update_is_cleared_only_by_trials_that_meet_it(home, lost, signal):
    with_a_loss_at_an_update(home, lost)
    user = HostUser("2.9.0")
    for check in (lambda: user.check("new"), user.check_on_host):
        assert (check().assets[0].verdict, user.own_prompts()) == ("watch", [])
        assert "must run on claude-code 2.10.0 or later" in user.row().real_use[0].note

    user = HostUser("2.11.0")
    report = user.check_on_host()

    assert (outcomes(report), user.leads()) == ([(signal, "cleared")], [])
    assert "in 4/4 trials on today's host" in text_of(report)
    assert sum(model == "new" for model, _ in user.own_prompts()) == 4


def test_prompts_that_fail_on_the_updated_host_keep_the_lead_and_prove_nothing(home):
    class Failing(HostUser):
        def trial(self, model, request, number):
            followed, tokens = super().trial(model, request, number)
            return followed | {RULES["greet"]: "customer" not in request.prompt}, tokens

    with_a_loss_at_an_update(home, "greet")
    user = Failing("2.10.0")
    [asset] = user.check_on_host().assets
    assert (asset.verdict, asset.findings) == ("watch", ())
    assert "followed in 0/4 trials on today's host" in asset.real_use[0].note
    user.calls.clear()
    assert (user.check_on_host().assets[0].verdict, user.own_prompts()) == ("watch", [])


def test_a_host_s_update_is_confirmed_against_the_trials_from_before_it(home):
    install(home)
    HostUser("2.9.0").check_on_host()
    converse(home, "new", BEFORE, version="2.9.0")
    converse(home, "new", AFTER, skips=["greet"], version="2.10.0")
    user = HostUser("2.10.0")
    user.skips["new"] = ["greet"]
    report = user.check_on_host()
    assert outcomes(report) == [("instruction", "confirmed")]
    assert [(f.instruction, f.cause) for f in report.assets[0].findings] == [("greet", "host")]


def test_small_trials_on_one_arm_do_not_clear_a_rise_in_tokens(home):
    with_a_loss_at_an_update(home, calls=6)
    user = HostUser("2.10.0")
    assert (outcomes(user.check_on_host()), user.own_prompts()) == ([("tokens", "undecided")], [])


def test_a_lead_that_may_be_the_host_s_is_not_cleared_by_a_bare_model(home):
    with_a_loss_at_an_update(home, "greet", model="old")
    [asset] = User().check("new").assets
    assert asset.verdict == "watch"
    assert asset.real_use[0].note.endswith("but not on the updated claude-code")


def test_a_lead_of_a_later_check_gets_the_mocks_that_the_tasks_share(home):
    (install(home) / "evals/cases.yaml").unlink()
    user = User(info=ModelInfo(price=Price(0, 0), supports=("mocks",)))

    def mocks(answer):
        return {"mcp": {"crm": {"find": [{"input": {"name": answer}, "result": answer}]}}}

    tasks = [{"prompt": f"task {n}", "mocks": mocks(f"own {n}")} for n in (1, 2, 3)]
    draft, usual = reading([], tasks, mocks=mocks("shared")), user.script
    user.script = lambda model, asked: draft if is_reading(asked.prompt) else usual(model, asked)
    user.check("old")
    converse(home, "old", BEFORE)
    converse(home, "new", AFTER, skips=["greet"])

    assert outcomes(user.check("new")) == [("instruction", "cleared")]

    tried = [asked for _, asked in user.calls if asked.skill and "customer" in asked.prompt]
    answers = [[m.replies[0].text for each in t.mocks for m in each.mocks] for t in tried]
    assert answers == [["shared"]] * 8


def test_settled_leads_and_the_judge_s_grades_move_only_with_history(home, tmp_path):
    with_a_loss(home, "wait")
    user, file = User(), tmp_path / "out.gz"
    user.from_history()
    assert outcomes(user.check("new")) == [("instruction", "cleared")]
    left = user.gauge.export_store(file).left_out
    assert (left.leads, left.episode_grades >= 24) == (1, True)
    assert stored_episodes()[0].id.encode() not in gzip.decompress(file.read_bytes())

    user.gauge.export_store(file, with_history=True)
    shutil.rmtree(default_home())
    user.gauge.import_store(file)
    before = dump()
    user.gauge.import_store(file)

    assert dump() == before
    assert (user.from_history().questions, user.leads()) == (0, [])
    user.gauge.export_store(tmp_path / "again.gz")
    assert b"customer" not in gzip.decompress((tmp_path / "again.gz").read_bytes())
    user.gauge.forget(asset="greet")
    assert b"customer" not in (default_home() / "skillgauge.db").read_bytes()
    user.gauge.import_store(file)
    assert query("SELECT episode FROM use_results UNION SELECT skill FROM settlements") == []
