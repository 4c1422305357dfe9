"""What the `anthropic:` runner sends and records, through the real SDK."""

import pytest

from skillgauge.kernel import File, Kernel, Request, TargetError, ToolCall, Usage
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.skills import say_ok_cases, write_files, write_skill
from support.trials import snapshot, trials

LISTED = "claude-haiku-4-5"  # $1 in, $5 out, $0.10 to read the cache and $1.25 to write it.


def trial(request):
    return trials("anthropic:m", request)[0]


def in_turns(*replies):
    return lambda asked: replies[len(asked.tool_results)]


def call(tool, **arguments):
    return Reply(tool_calls=[ToolCall(tool, arguments)])


@pytest.fixture
def skill(tmp_path):
    files = {"references/tone.md": "Be warm.", "logo.png": b"\x89PNG\0", "big.txt": "x" * 300_000}
    return snapshot(tmp_path, body="BODY-CANARY", files=files)


@pytest.fixture
def rival(tmp_path):
    return snapshot(tmp_path, "rival", body="RIVAL-CANARY", files={"references/tone.md": "Cold."})


@pytest.fixture
def read(serve, skill, rival):
    def result_of(path):
        server = serve(in_turns(call("Read", file_path=str(path)), "done"))
        files = (File("data/in.csv", "\ufeffnaïve,1".encode()),)
        trial(Request(prompt="go", skill=skill, rivals=(rival,), files=files))
        (result,) = server.requests[-1].body["messages"][-1]["content"]
        return result

    return result_of


def test_a_loaded_skill_is_the_system_prompt_and_cannot_be_chosen(serve, skill):
    server = serve(lambda asked: Reply("Hello.", model="m-2026"))

    trace = trial(Request(prompt="Greet Ada.", skill=skill))

    (sent,) = server.requests
    assert "BODY-CANARY" in sent.body["system"][0]["text"]
    assert (sent.prompt, sent.tools) == ("Greet Ada.", ["Read"])
    assert (trace.output, trace.model, trace.tool_calls) == ("Hello.", "m-2026", ())
    assert trace.assets_used is None
    assert not trace.truncated


def test_a_plain_question_is_sent_with_no_system_prompt_and_no_tools(serve):
    server = serve(lambda asked: "4")

    assert trial(Request(prompt="2 + 2?", max_tokens=64_000)).output == "4"
    assert server.requests[0].body == {
        "model": "m",
        "max_tokens": 64_000,
        "stream": True,
        "messages": [{"role": "user", "content": "2 + 2?"}],
    }


def test_the_cached_prefix_is_the_same_for_every_case_of_a_skill(serve, skill):
    server = serve(lambda asked: "ok")
    with_files = Request(prompt="two", skill=skill, files=(File("a.txt", b"a"),))

    trials("anthropic:m", Request(prompt="one", skill=skill), with_files)

    first, second = (request.body for request in server.requests)
    assert first["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert (first["tools"], first["system"][0]) == (second["tools"], second["system"][0])
    assert "a.txt" in second["system"][1]["text"]


def test_an_offered_skill_s_body_is_sent_only_once_it_is_chosen(serve, skill, rival):
    server = serve(in_turns(call("Skill", skill="greet"), "Hello."))

    trace = trial(Request(prompt="go", skill=skill, rivals=(rival,), mode="offered"))

    before, after = server.requests
    assert before.mentions(skill.description)
    assert before.mentions(rival.description)
    assert not before.mentions("CANARY")
    assert after.mentions("BODY-CANARY")
    assert not after.mentions("RIVAL-CANARY")
    assert (trace.output, trace.assets_used) == ("Hello.", ("greet",))


def test_a_choice_counts_after_unrelated_calls_and_ends_a_trigger_trial(serve, skill, rival):
    turns = (call("Bash", command="ls"), call("Skill", skill="rival"), call("Skill", skill="greet"))
    server = serve(in_turns(*turns))

    trace = trial(
        Request(prompt="go", skill=skill, rivals=(rival,), mode="offered", stop_on_trigger=True)
    )

    assert trace.assets_used == ("rival", "greet")
    assert [each.name for each in trace.tool_calls] == ["Bash", "Skill", "Skill"]
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("first", "used"),
    [
        (Reply("I would call Skill(greet) here."), ()),
        (call("Skill", skill="greeting"), ()),
        (call("Skill", skill="/greet"), ("greet",)),
        (call("Read", file_path="/skills/greet/SKILL.md"), ("greet",)),
    ],
)
def test_a_skill_is_used_only_when_its_instructions_reach_the_model(serve, skill, first, used):
    serve(in_turns(first, "done"))

    assert trial(Request(prompt="go", skill=skill, mode="offered")).assets_used == used


@pytest.mark.parametrize(("chooses", "passed", "failed"), [(False, 1, 0), (True, 0, 1)])
def test_a_negative_case_passes_when_the_skill_is_not_chosen(
    tmp_path, serve, chooses, passed, failed
):
    write_skill(tmp_path, cases=[{"id": "no", "prompt": "Weather?", "trigger_expected": False}])
    serve(lambda asked: call("Skill", skill="greet") if chooses else "Sunny.")

    (asset,) = skillgauge("run", tmp_path, "--model=anthropic:m", "--format=json").json["assets"]

    assert (asset["passed"], asset["failed"]) == (passed, failed)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("references/tone.md", "Be warm."),
        ("/skills/greet/references/tone.md", "Be warm."),
        ("./data/in.csv", "naïve,1"),
        ("/workspace", "/workspace/data/in.csv"),
        ("references/", "/skills/greet/references/tone.md"),
    ],
)
def test_the_model_can_read_the_skill_s_and_the_case_s_files(read, path, text):
    result = read(path)

    assert (result["content"], result["is_error"]) == (text, False)


@pytest.mark.parametrize(
    "path",
    [
        "{root}/private.txt",
        "../private.txt",
        "/skills/greet/../../..{root}/private.txt",
        "/skills/rival/SKILL.md",
        "logo.png",
        "a\0b",
    ],
)
def test_the_model_can_read_nothing_else(tmp_path, read, path):
    write_files(tmp_path, {"private.txt": "PRIVATE-CANARY"})

    result = read(path.format(root=tmp_path))

    assert result["is_error"]
    assert "CANARY" not in result["content"]


def test_a_long_file_is_cut_and_the_model_is_told(read):
    assert read("big.txt")["content"] == "x" * 200_000 + "\n(cut at 200000 bytes)"


def test_the_model_cannot_reach_the_answers_or_follow_a_link_out_of_the_skill(tmp_path, serve):
    folder = write_skill(tmp_path, cases=say_ok_cases(1))
    write_files(tmp_path, {"private.txt": "PRIVATE-CANARY"})
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")
    reads = [call("Read", file_path=path) for path in ("evals/cases.yaml", "link.txt", "/")]
    server = serve(in_turns(*reads, "ok"))

    assert skillgauge("run", folder, "--model=anthropic:m").code == 0
    assert server.requests[-1].tool_results[-1] == "/skills/greet/SKILL.md"
    assert not server.requests[-1].mentions("assertions")
    assert not server.requests[-1].mentions("PRIVATE-CANARY")


def test_a_tool_that_it_cannot_grant_is_refused_before_any_call(serve, skill):
    server = serve(lambda asked: "ok")

    with pytest.raises(TargetError, match="cannot grant Bash"):
        trial(Request(prompt="go", skill=skill, allowed_tools=("Bash", "Read")))
    assert not server.requests


@pytest.mark.parametrize("max_tokens", [100, 100_000], ids=["whole", "streamed"])
def test_a_reply_is_sent_back_with_only_the_keys_that_it_came_with(serve, skill, max_tokens):
    reading = ToolCall("Read", {"file_path": "x"})
    server = serve(in_turns(Reply("Wait.", tool_calls=[reading]), Reply("ok")))
    trial(Request(prompt="hi", skill=skill, max_tokens=max_tokens))
    text, use = server.requests[1].body["messages"][1]["content"]
    assert text == {"type": "text", "text": "Wait."}
    assert use == {"type": "tool_use", "id": use["id"], "name": "Read", "input": reading.input}


def test_tokens_are_summed_over_the_turns(serve, skill):
    reading = Reply(tool_calls=[ToolCall("Read", {"file_path": "."})], usage=Usage(1, 2, 0, 400))
    serve(in_turns(reading, Reply("done", usage=Usage(10, 20, 400, 0))))

    assert trial(Request(prompt="go", skill=skill)).usage == Usage(11, 22, 400, 400)


def test_an_endpoint_that_counts_no_tokens_leaves_them_unknown(serve):
    serve(lambda asked: Reply("ok", usage=Usage(None, None)))

    assert trial(Request(prompt="go")).usage is None


@pytest.mark.parametrize(
    "reply", [Reply("cut", stop_reason="max_tokens"), call("Read", file_path=".")]
)
def test_an_answer_that_a_token_or_turn_limit_ends_is_marked(serve, skill, reply):
    server = serve(lambda asked: reply)

    assert trial(Request(prompt="go", skill=skill, max_tokens=9)).truncated
    assert len(server.requests) <= 12


def test_a_change_of_model_within_a_trial_is_marked(serve, skill):
    serve(in_turns(call("Read", file_path="."), Reply("done", model="other")))

    assert trial(Request(prompt="go", skill=skill)).fell_back


@pytest.mark.parametrize(
    ("model", "settings", "cost"),
    [
        (LISTED, "", pytest.approx((1000 * 1 + 200 * 5 + 3000 * 0.1 + 400 * 1.25) / 1e6)),
        ("in-house", "", None),
        ("in-house", "[prices.in-house]\ninput = 2\noutput = 10", pytest.approx(0.0108)),
        (LISTED, f"[prices.{LISTED}]\ninput = 0\noutput = 0", 0),
    ],
)
def test_cost_comes_from_the_settings_or_the_list_and_is_otherwise_null(
    tmp_path, monkeypatch, serve, model, settings, cost
):
    monkeypatch.chdir(write_files(tmp_path, {"skillgauge.toml": settings}))
    write_skill(tmp_path, cases=say_ok_cases(1))
    serve(lambda asked: Reply("ok", usage=Usage(1000, 200, 3000, 400)))

    report = skillgauge("run", "greet", f"--model=anthropic:{model}", "--format=json").json

    assert report["cost_usd"] == cost


def test_the_context_size_is_known_for_a_listed_model_only():
    runner = Kernel().runners["anthropic"]

    assert runner.describe(LISTED, {}).context_tokens == 200_000
    assert runner.describe("in-house", {}).context_tokens is None
