"""What an audit sees inside a case, and beside its pass rate: checks, tokens, length and choice."""

import itertools
import random

import pytest

from skillgauge import ReplayOptions
from skillgauge.kernel import Message, Score, ToolCall, Trace, Ungraded, Usage, hookimpl
from skillgauge.stats.verdicts import Rule
from support import simulation
from support.repositories import commit
from support.scripted import Scripted
from support.skills import contains, say_ok_cases, write_skill

WORDS = ("alpha", "beta", "gamma", "never")
SOUND = "alpha beta gamma"


def cases_of_words(number, **keys):
    """Cases of four checks, of which the last always fails."""
    checks = [contains(word) for word in WORDS]
    return [
        {"id": f"case-{n}", "prompt": f"task {n}", "assertions": checks, **keys}
        for n in range(number)
    ]


def named(checks):
    return [(each.case, each.check) for each in checks]


def texts(report):
    return "\n".join(getattr(block, "text", "") for block in report.blocks())


@pytest.mark.parametrize("repeats", [None, 6])
def test_a_case_that_goes_from_three_checks_of_four_to_none_names_them(repeats, tmp_path):
    def script(model, request):
        return "lost" if (model, request.prompt) == ("new", "task 2") else SOUND

    report = Scripted(script).audit(write_skill(tmp_path, cases=cases_of_words(6)), repeats=repeats)

    [asset] = report.assets
    assert (asset.verdict, [case.id for case in asset.broken_cases]) == ("degraded", ["case-2"])
    assert named(asset.broken_checks) == [("case-2", f"contains {word}") for word in WORDS[:3]]
    assert (asset.failure.output, asset.failure.baseline_output) == ("lost", SOUND)
    assert (asset.baseline.rate, asset.baseline.check_rate) == (0, 0.75)
    assert (asset.drop_pp, asset.check_drop_pp) == (0, 12.5)
    assert 'Broken: greet: "contains beta" fails in case case-2' in texts(report)


@pytest.mark.parametrize(
    ("edit", "verdict"), [("A typo fixed.", "stable"), ("Gutted.", "degraded")]
)
@pytest.mark.parametrize("repeats", [None, 3])
def test_a_check_that_always_fails_hides_nothing(edit, verdict, repeats, tmp_path):
    skill = write_skill(tmp_path, cases=cases_of_words(5))
    commit(tmp_path)
    write_skill(tmp_path, body=edit)
    scripted = Scripted(lambda _, request: "lost" if "Gutted" in request.skill.body else SOUND)

    options = ReplayOptions(repeats=repeats)
    [asset] = scripted.gauge.audit(
        skill, model="scripted:m", against="HEAD", options=options
    ).assets

    assert asset.verdict == verdict


@pytest.mark.parametrize("culprit", ["model", "edit"])
@pytest.mark.parametrize("harmed", ["beta gamma", f"{SOUND} " * 9])
def test_a_lost_check_or_a_longer_answer_is_attributed(culprit, harmed, tmp_path):
    def script(model, request):
        is_hit = model == "new" if culprit == "model" else "edited" in request.skill.body
        return harmed if is_hit else SOUND

    skill = write_skill(tmp_path, cases=cases_of_words(4))
    commit(tmp_path)
    write_skill(tmp_path, body="edited")
    targets = {"baseline": "scripted:old", "model": "scripted:new"}

    [asset] = Scripted(script).gauge.audit(skill, **targets, against="HEAD").assets

    assert (asset.verdict, asset.cause) == ("degraded", culprit)


def test_a_skill_that_earns_one_check_of_four_helps(tmp_path):
    scripted = Scripted(lambda _, request: SOUND if request.skill else "beta gamma")
    skill = write_skill(tmp_path, cases=cases_of_words(4))
    assert scripted.gauge.ablate(skill, model="scripted:m").assets[0].verdict == "helps"


def test_a_case_that_fails_8_of_14_trials_after_none_is_not_stable(tmp_path):
    turns = itertools.count()

    def script(model, request):
        is_hit = (model, request.prompt) == ("new", "task 0") and next(turns) < 8
        return "no" if is_hit else "ok"

    skill = write_skill(tmp_path, cases=say_ok_cases(10))
    [asset] = Scripted(script).audit(skill, repeats=14, yes=True).assets
    assert asset.verdict in ("watch", "degraded")
    assert named(asset.broken_checks + asset.suspect_checks) == [("case-0", "contains ok")]


class Unsure:
    """A grader that cannot grade the new model's answers."""

    name = "unsure"

    def __init__(self, crashed):
        self._crashed = crashed

    def applies(self, case):
        return True

    async def grade(self, case, trace, context):
        lacking = Ungraded("tone", "it cannot be told", crashed=self._crashed)
        return [lacking if trace.model == "new" else Score("tone", 1)]

    @hookimpl
    def skillgauge_graders(self):
        return [self]


@pytest.mark.parametrize(
    ("crashed", "answer", "verdict"),
    [(False, "no", "degraded"), (False, "ok", "stable"), (True, "ok", "inconclusive")],
)
def test_an_ungraded_check_leaves_the_others_their_verdict(crashed, answer, verdict, tmp_path):
    def script(model, request):
        return answer if (model, request.prompt) == ("new", "task 1") else "ok"

    scripted = Scripted(script, plugins=[Unsure(crashed)])
    report = scripted.audit(write_skill(tmp_path, cases=say_ok_cases(8)))

    [asset] = report.assets
    assert asset.verdict == verdict
    assert named(asset.broken_checks) == [("case-1", "contains ok")] * (answer == "no")
    assert "it cannot be told" in asset.reason + " ".join(report.warnings)


def test_checks_whose_text_is_the_same_are_told_apart(tmp_path):
    checks = [{"type": "json_schema", "target": {"required": [key]}} for key in "ab"]
    skill = write_skill(tmp_path, cases=[{"id": "c", "prompt": "p", "assertions": checks}])
    scripted = Scripted(lambda model, _: '{"a": 1, "b": 2}' if model == "old" else '{"a": 1}')
    [broken] = scripted.audit(skill).assets[0].broken_checks
    assert broken.check == 'json_schema {"required": ["b"]}'
    assert "'b'" in broken.detail


@pytest.mark.parametrize("calls", [None, (), (ToolCall("Read"),)])
def test_an_empty_answer_fails_checks_that_only_forbid(calls, tmp_path):
    def script(model, request):
        return Trace(output="Plain." if model == "old" else " ", model=model, tool_calls=calls)

    check = {"type": "not_contains", "target": "leverage"}
    cases = [{"id": f"c{n}", "prompt": f"memo {n}", "assertions": [check]} for n in range(3)]

    [asset] = Scripted(script).audit(write_skill(tmp_path, cases=cases)).assets

    assert (asset.verdict, asset.candidate.rate) == ("degraded", 0)
    assert {each.detail for each in asset.broken_checks} == {"the model said nothing"}


def sized(tokens=1, length=1):
    """Answers that pass, in sizes that vary. The new model multiplies them, by skill if a dict."""
    chance = random.Random(0)

    def script(model, request):
        factor = tokens[request.skill.name] if isinstance(tokens, dict) else tokens
        more, longer = (factor, length) if model == "new" else (1, 1)
        used = round(1000 * more * chance.uniform(0.7, 1.3))
        words = round(50 * longer * chance.uniform(0.7, 1.3))
        return Trace(output="ok " * words, model=model, usage=Usage(used))

    return Scripted(script)


@pytest.mark.parametrize("repeats", [None, 3])
@pytest.mark.parametrize(
    ("sizes", "said"), [({"tokens": 9}, "times the tokens"), ({"length": 4}, "times as long")]
)
def test_many_more_tokens_or_a_much_longer_answer_is_a_finding(sizes, said, repeats, tmp_path):
    report = sized(**sizes).audit(write_skill(tmp_path, cases=say_ok_cases(5)), repeats=repeats)

    [asset] = report.assets
    assert (report.outcome, asset.verdict, asset.cause) == ("finding", "degraded", "model")
    assert [rise.measure for rise in asset.rises if rise.is_finding] == list(sizes)
    assert said in texts(report)


def test_a_conversation_is_as_long_as_all_its_replies(tmp_path):
    def script(model, request):
        said = (request.prompt, "So. " * (200 if model == "new" else 50), "Go on.", "ok")
        messages = tuple(map(Message, ("user", "assistant") * 2, said))
        return Trace(output="ok", model=model, messages=messages)

    report = Scripted(script).audit(write_skill(tmp_path, cases=say_ok_cases(5)))
    assert "(804 characters, was 204)" in report.assets[0].findings[0].summary


def test_an_answer_that_is_longer_because_it_now_does_the_task_is_no_finding(tmp_path):
    scripted = Scripted(lambda model, _: "no" if model == "old" else "ok " * 99)
    [asset] = scripted.audit(write_skill(tmp_path, cases=say_ok_cases(10))).assets
    assert asset.verdict in ("stable", "improved")


def test_a_rise_that_most_skills_share_is_one_finding_of_the_model(tmp_path):
    factors = {"a": 3, "b": 3, "c": 3, "d": 1, "e": 9}
    for name in factors:
        write_skill(tmp_path, name, cases=say_ok_cases(8))

    report = sized(factors).audit(tmp_path, yes=True, jobs=1)

    assert [asset.name for asset in report.assets if asset.verdict != "stable"] == ["e"]
    assert [(rise.measure, rise.skills) for rise in report.model_rises] == [("tokens", 5)]
    assert report.model_rises[0].percent == pytest.approx(200, abs=40)


@pytest.mark.parametrize(("is_eager", "verdict"), [(True, "degraded"), (False, "stable")])
def test_triggers_notices_new_near_misses(is_eager, verdict, tmp_path):
    def script(model, request):
        chosen = request.prompt.startswith("task") or (is_eager and model == "new")
        return Trace(output="ok", model=model, assets_used=("greet",) * chosen)

    near = [{"id": f"near-{n}", "prompt": f"other {n}", "trigger_expected": False} for n in (1, 2)]
    skill = write_skill(tmp_path, cases=say_ok_cases(10) + near)
    targets = {"baseline": "scripted:old", "model": "scripted:new"}

    report = Scripted(script).gauge.triggers(skill, **targets, options=ReplayOptions(yes=True))

    [asset] = report.assets
    assert (asset.verdict, asset.near_misses.verdict, asset.recall) == (verdict, verdict, 1)
    assert [case.id for case in asset.broken_cases] == ["near-1", "near-2"] * is_eager


def test_early_stopping_does_not_bias_the_reported_rates(tmp_path):
    """An audit that starts badly goes on, and one that starts well stops."""
    turns = itertools.count()
    scripted = Scripted(lambda model, _: "no" if model == "new" and next(turns) < 2 else "ok")

    report = scripted.audit(write_skill(tmp_path, cases=say_ok_cases(5)))

    [asset] = report.assets
    assert (asset.verdict, asset.candidate.rate, asset.drop_pp) == ("stable", 0.6, 40)
    assert asset.repeats > 1
    assert "cleared by more trials: greet" in texts(report)


@pytest.mark.parametrize("seed", range(6))
def test_the_simulation_of_the_benchmarks_takes_the_trials_of_a_real_audit(seed, tmp_path):
    def source():
        chances = {
            key: random.Random(f"{seed}/{key}") for key in itertools.product((0, 1), range(5))
        }

        def results(side, case):
            rates = (0.9, 0.9, 0.1 if side and case < seed else 0.9, 0)
            return [chances[side, case].random() < rate for rate in rates]

        return results

    real, simulated = source(), source()

    def script(model, request):
        results = real(int(model == "new"), int(request.prompt.removeprefix("task ")))
        return " ".join(["So:", *itertools.compress(WORDS, results)])

    report = Scripted(script).audit(
        write_skill(tmp_path, cases=cases_of_words(5)), jobs=1, yes=True
    )
    decision, *arms = simulation.follow(lambda *key: simulation.trial(simulated(*key)), 5, Rule())

    [asset] = report.assets
    assert (asset.verdict, report.calls) == (decision.verdict, simulation.calls(*arms))
    assert (len(asset.broken_checks), asset.p_value) == (
        len(decision.broken_checks),
        decision.p_value,
    )
