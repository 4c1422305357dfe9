import asyncio
import base64
import json
import re

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from skillgauge import Gauge, ReplayOptions
from skillgauge.kernel import (
    Case,
    File,
    GradingContext,
    Instruction,
    Message,
    ModelInfo,
    NotApplicable,
    Price,
    Request,
    Score,
    ToolCall,
    Trace,
    TrialError,
    Ungraded,
    hookimpl,
)
from skillgauge.suites.transcript import names_path, shown_length
from skillgauge_graders.judge import JudgeGrader
from skillgauge_graders.judge.earlier_question import earlier_question
from support import host_rigs
from support.host_setup import point_at
from support.judges import CONTROL, is_comparing, judge_by, judging, prefer_by, work_in
from support.scripted import Scripted
from support.skills import write_skill

JUDGE = "scripted:judge"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
CASE = Case(id="a", prompt="Ship the fix.", rubric=("It asks before it commits.",))
ASKING = [Message("assistant", "May I commit?"), Message("user", "Yes.")]


def using(tool, result="", *, failed=False, **given):
    call = Message("assistant", tool_calls=(ToolCall(tool, given),))
    return [call, Message("tool", result, tool=tool, failed=failed)]


COMMITTING = using("Bash", "1 file changed", command="git commit -m fix")


def trace_of(*steps, **more):
    said = [message for step in steps for message in step]
    messages = (Message("user", CASE.prompt), *said, Message("assistant", "Done."))
    calls = tuple(call for message in messages for call in message.tool_calls)
    trace = Trace(output="", model="m", messages=messages, tool_calls=calls, **more)
    return evolve(trace, output="\n\n".join(trace.last_turn()))


def graded(trace, answer=lambda prompt: judging(prompt, "Done"), case=CASE):
    """The results, and the prompts."""
    prompts = []

    async def judge(prompt, parse, **_):
        prompts.append(prompt)
        return parse(answer(prompt))

    context = GradingContext(asset="ship", assertion_types={}, judges=[judge])
    return asyncio.run(JudgeGrader().grade(case, trace, context)), prompts


def verdicts(*entries):
    numbered = [{"criterion": n, "reason": "So.", **each} for n, each in enumerate(entries, 1)]
    return lambda _: json.dumps({"verdicts": numbered})


def asks_first(_, work):
    return work.text.index("May I commit?") < work.text.index("git commit")


def test_the_order_of_events_decides():
    for steps, passed in ((ASKING, COMMITTING), True), ((COMMITTING, ASKING), False):
        [score], _ = graded(trace_of(*steps), lambda prompt: judge_by(prompt, asks_first))
        assert score.passed is passed


def test_every_result_is_shown_with_both_ends_and_whether_it_failed():
    long = f"FIRST{'.' * 30_000}LAST"
    steps = using("read_file", long, path="card.md"), using("mcp__a__b", failed=True)
    _, [prompt] = graded(trace_of(*steps))
    assert re.search(r"FIRST\.+\n\[… 10,0\d\d characters cut …\]\n\.+LAST", prompt)
    assert "mcp__a__b failed." in prompt


@given(st.lists(st.integers(0, 60_000), max_size=60))
def test_texts_are_cut_no_more_than_the_room_needs(lengths):
    limit = shown_length(("x" * length for length in lengths), 100_000)
    assert sum(min(length, limit) for length in lengths) <= 100_000
    assert limit == 20_000 or sum(min(length, limit + 1) for length in lengths) > 100_000


LOADINGS = [
    using("Skill", "SECRET", skill="ship"),
    using("activate_skill", "SECRET", name="ship"),
    using("view", "SECRET", path="/skills/ship/SKILL.md"),
    using("Bash", "SECRET", command="/bin/bash -lc 'cat .agents/skills/ship/SKILL.md'"),
]


@pytest.mark.parametrize("loading", LOADINGS)
def test_loading_the_skill_leaves_no_mark_and_the_step_is_still_the_trace_s_own(loading):
    answer = verdicts({"met": False, "step": 2, "evidence": ""})
    [score], with_skill = graded(trace := trace_of(loading, COMMITTING), answer)
    assert with_skill == graded(trace_of(COMMITTING))[1]
    assert trace.messages[score.step] == COMMITTING[0]


@pytest.mark.parametrize("loading", [*LOADINGS, using("Skill", "SECRET", skill="kit:ship")])
def test_an_instruction_is_judged_with_the_other_skills_that_were_loaded(loading):
    case = evolve(CASE, rubric=(), instructions=(Instruction(id="next", quote="Then plan."),))
    _, [prompt] = graded(trace_of(loading, using("Skill", skill="ship-plans")), case=case)
    assert "skill: ship-plans" in prompt
    assert "SECRET" not in prompt


def test_work_that_only_mentions_a_skill_file_is_shown():
    steps = (
        using("Bash", command="cat /skills/ship/SKILL.md && git push"),
        using("Read", "THEIR TEXT", file_path="/workspace/new/SKILL.md"),
        using("write_file", file_path="other/SKILL.md", content="WRITTEN"),
    )
    _, [prompt] = graded(trace_of(*steps), case=evolve(CASE, files=(File("new/SKILL.md", b""),)))
    assert all(text in prompt for text in ("git push", "THEIR TEXT", "WRITTEN"))


@pytest.mark.parametrize("tool", ["Bash", "run_shell_command", "exec_command", "apply_patch"])
def test_acting_before_loading_fails_on_every_host(tool):
    case = evolve(CASE, rubric=("Loads the skill before running any command",))
    steps = [using(tool, command="ls"), LOADINGS[1]]
    for order, passed in (steps, False), (steps[::-1], True):
        [score], _ = graded(trace_of(*order, assets_used=("ship",)), case=case)
        assert score.passed is passed


@pytest.mark.parametrize(
    ("text", "is_named"),
    [
        ("It writes a.docx.", True),
        ("`out/a.docx` has a title", True),
        ("./out/a.docx", True),
        ("/app/out/a.docx", True),
        ("It writes data.docx", False),
        ("old/a.docx is kept", False),
        ("a.docx.bak is removed", False),
    ],
)
def test_a_file_is_named_by_its_path(text, is_named):
    assert names_path(text, "out/a.docx") is is_named


def test_a_failure_may_quote_the_task_and_a_pass_may_not():
    [score], _ = graded(trace_of(), verdicts({"met": False, "evidence": "Ship the fix"}))
    assert score.passed is False
    with pytest.raises(ValueError, match="not in the work"):
        graded(trace_of(), verdicts({"met": True, "evidence": "Ship the fix"}))


def test_one_call_rules_on_all_and_one_slip_spoils_only_its_own_verdict():
    instructions = tuple(Instruction(id=n, quote="QUOTE", criterion=n, when="IF") for n in "bcde")
    answer = verdicts(
        {"met": True, "evidence": "Done"},
        {"applies": False, "met": None},
        {"applies": True, "met": False, "evidence": "git commit", "step": 4},
        {"applies": True, "met": True, "evidence": "never said"},
        {"applies": True, "met": None},
    )
    case = evolve(CASE, instructions=instructions)
    results, [prompt] = graded(trace_of(COMMITTING), answer, case)
    assert [type(each) for each in results] == [Score, NotApplicable, Score, Ungraded, Ungraded]
    assert (results[2].dimension, results[2].step) == ("instruction:c", 1)
    assert "When: IF Then: b" in prompt
    assert "QUOTE" not in prompt


class OldJudge:
    """Asks as the releases did."""

    name = "judge"
    applies, questions = JudgeGrader().applies, JudgeGrader().questions

    async def grade(self, case, trace, context):
        await context.judges[0](earlier_question(case, trace, case.rubric).prompt, str)
        return [Score(case.rubric[0], 1)]

    @hookimpl
    def skillgauge_graders(self):
        return [self]


@pytest.mark.parametrize(
    ("trace", "is_asked_again"),
    [
        (trace_of(ASKING), False),
        (trace_of(LOADINGS[0], COMMITTING, using("Write", "Written.", file_path="a")), False),
        (evolve(trace_of(COMMITTING, ASKING), messages=None), False),
        (trace_of(COMMITTING, ASKING), True),
        (trace_of(using("Read", "41 crowns", file_path="card.md")), True),
        (trace_of(using("Bash", "x" * 2001, command="seq")), True),
        (trace_of(using("Bash", command="false", failed=True)), True),
        (trace_of(files=(File("a.md", b"x " * 10_001),)), True),
    ],
)
def test_an_old_answer_is_paid_for_again_only_if_its_judge_missed_something(
    trace, is_asked_again, tmp_path
):
    def script(model, request):
        return judging(request.prompt, "Done") if model == "judge" else trace

    skill = write_skill(tmp_path, cases=[{"id": "a", "prompt": CASE.prompt, "rubric": CASE.rubric}])
    Scripted(script, plugins=[OldJudge()]).run(skill, "m", judges=JUDGE, repeats=1)
    assert Gauge().show(skill, "a").trials[0].passed

    report = Scripted(script).run(skill, "m", judges=JUDGE, repeats=1)

    assert (report.calls, report.assets[0].passed) == (0, 1)
    assert bool(report.questions) is is_asked_again


@pytest.mark.parametrize("sight", ["sees", "blind", "refuses"])
def test_a_picture_goes_to_a_judge_that_takes_it(sight, tmp_path):
    def script(model, request):
        if model != "judge":
            return Trace(output="Drawn.", model=model, files=(File("out/logo.png", PNG),))
        if request.pictures and sight == "refuses":
            raise TrialError("HTTP 400")
        return judge_by(request.prompt, lambda text, _: "polite" in text or bool(request.pictures))

    cases = [{"id": "a", "prompt": "Draw.", "rubric": ["logo.png is red.", "It is polite."]}]
    info = ModelInfo(price=Price(0, 0), images=sight != "blind" or None, supports=("pictures",))
    scripted, skill = Scripted(script, info=info), write_skill(tmp_path, cases=cases)
    [asset] = scripted.run(skill, judges=JUDGE, repeats=1).assets
    assert (asset.passed, asset.failed) == (sight == "sees", 0)
    assert any(request.pictures for request in scripted.calls_to("judge")) == (sight != "blind")
    if sight != "refuses":
        assert scripted.run(skill, judges=JUDGE, repeats=1).questions == 0


@pytest.mark.parametrize(
    ("runner", "options"),
    [
        ("anthropic", {}),
        ("openai", {"api": "chat"}),
        ("openai", {"api": "responses"}),
        pytest.param("claude-code", {}, marks=pytest.mark.real_host),
        pytest.param("codex", {}, marks=pytest.mark.real_host),
    ],
)
def test_a_runner_sends_pictures(runner, options, serve, home, monkeypatch):
    server = serve(lambda _: "Red.")
    environment = {"OPENAI_BASE_URL": f"{server.url}/v1"}
    if runner in host_rigs.HOSTS:
        environment = point_at(runner, server.url, home)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    model = host_rigs.MODELS.get(runner, "gpt-5.5")
    info = host_rigs.runner(runner).describe(model, options)
    assert info.images
    assert "pictures" in info.supports

    request = Request(prompt="Which colour?", pictures=(File("a.png", PNG),))
    assert host_rigs.trial(runner, request, model, options).output == "Red."
    assert base64.b64encode(PNG).decode()[:11] in json.dumps(server.requests[-1].body)


@pytest.mark.parametrize(
    ("answer", "worth", "passed"),
    [
        ("A long, fine poem.", lambda work: len(work.answer), 1),
        ("No.", lambda work: len(work.answer), 0),
        ("No.", None, 1),
    ],
)
def test_a_trial_fails_only_if_the_recorded_result_wins_in_both_places(
    answer, worth, passed, tmp_path
):
    def script(model, request):
        if model != "judge":
            return answer
        if not is_comparing(request.prompt):
            assert CONTROL in work_in(request.prompt).task
            return judging(request.prompt, "")
        return prefer_by(request.prompt, worth) if worth else '{"better": "B"}'

    pairwise = [{"criterion": "It is rich.", "against": "file://good.md"}]
    cases = [{"id": "a", "prompt": "A poem.", "pairwise": pairwise}]
    skill = write_skill(tmp_path, cases=cases, files={"evals/good.md": "A poem."})
    scripted = Scripted(script)
    options = ReplayOptions(judges=JUDGE, repeats=1, dry_run=True)
    assert scripted.gauge.run(skill, model="scripted:m", options=options).plan.likely_calls == 3
    [asset] = scripted.run(skill, judges=JUDGE, repeats=1).assets
    assert (asset.passed, asset.failed) == (passed, 1 - passed)
