"""Mocks in the trials of an API runner, through the command line."""

import asyncio
import json
import shutil
from contextlib import ExitStack

import pytest
import yaml

from skillgauge.kernel import Kernel, MockReply, Request, ToolCall, TrialError
from skillgauge.suites.mock_format import read_mocks
from skillgauge.testing import Reply, ScriptedServer
from support.cli import skillgauge
from support.host_rigs import in_turn, shell
from support.mocked import SERVER, last_trace
from support.sandboxing import connect, needs, own_settings, target
from support.skills import contains, write_skill

GH = {"commands": {"gh": [{"args": "pr view *", "stdout": "PR {{input.args.2}}\n"}]}}
TRACKER = {"mcp": {"tracker": {"get": [{"input": {"id": 7}, "result": "Slow"}]}}}
GET = "mcp__tracker__get"


@pytest.fixture
def work(serve, home, tmp_path, monkeypatch):
    """`work(*steps, **case)` has a model take these steps, and gives what each step showed it."""
    server = serve(None)

    def run(*steps, flags=("--sandbox",), sandbox="bubblewrap", skill_files=None, **case):
        if not server.requests:
            connect("anthropic", server.url, home, monkeypatch, sandbox=sandbox)
        calls = [shell("anthropic", each) if isinstance(each, str) else each for each in steps]
        server.script = in_turn(*calls)
        case = {"id": "one", "prompt": "Work.", "assertions": [contains("done")], **case}
        skill = write_skill(tmp_path, cases=[case], files=skill_files)
        run.arguments = ("run", skill, "--model", target("anthropic"), "--repeats=1", *flags)
        run.report = skillgauge(*run.arguments, "--format=json").json
        [asset] = run.report["assets"]
        run.counts = (asset["passed"], asset["failed"])
        return list(server.requests[-1].tool_results) if server.requests else run.report

    run.server = server
    return run


@needs()
def test_a_command_answers_from_its_input_from_files_and_in_sequence(work):
    answers = [
        {"args": "checks", "sequence": [{"stdout": "pending", "exit": 8}, {"stdout": "pass"}]},
        {"args": "log *", "file": "logs/{input.args.1}.txt"},
        {"stdin": "*urgent*", "stderr": "noted"},
        {"stdout": "<{{input.line}}>"},
    ]
    files = {"evals/logs/7.txt": "{{input.line}} " + "x" * 200_000, "evals/secret.txt": "SECRET"}

    shown = work(
        "for i in 1 2 3; do gh checks; echo =$?; done",
        "gh log 7 | head -c 14; gh log 7 | wc -c; gh log ../secret",
        "echo urgent | gh comment; gh '$(touch ran)' '{{input.cwd}}'; ls",
        "for i in $(seq 8); do gh $i > $i & done; wait; cat ?",
        mocks={"commands": {"gh": answers}},
        skill_files=files,
    )

    assert shown[0].split() == ["pending=8", "pass=0", "pass=0"]
    assert "{{input.line}}200015" in shown[1]
    assert "'../secret' is not a valid" in shown[1]
    assert shown[2] == "noted<$(touch ran) {{input.cwd}}>"
    assert shown[3] == "<1><2><3><4><5><6><7><8>"


@pytest.mark.parametrize(
    "sandbox", [pytest.param(s, marks=needs(s)) for s in ("bubblewrap", "srt")]
)
def test_no_way_of_calling_reaches_the_real_program_or_reads_the_mocks(work, sandbox):
    real = shutil.which("factor")
    ways = [
        "factor",
        "bash -lc factor",
        real,
        "/usr/bin/factor",
        "env -i factor",
        "command -p factor",
    ]
    mocks = {"factor": [{"args": "", "stdout": "MOCK "}, {"args": "never", "file": "hidden.txt"}]}

    shown = work(
        "; ".join(f"echo 6 | {way}" for way in ways),
        "grep -rs UNSEEN $(dirname $(which factor))/.. . $HOME $TMPDIR /skills -D skip; env",
        "curl -sS https://api.shop.test/; curl -sS localhost:8123",
        mocks={"commands": mocks, "http": [{"url": "https://api.shop.test/", "body": "WEB "}]},
        setup=SERVER,
        skill_files={"evals/hidden.txt": "UNSEEN", "copy.txt": "UNSEEN"},
        sandbox=sandbox,
    )

    assert "2 3" not in shown[0]
    # srt can hide the real program, but cannot put another in its place.
    assert shown[0].count("MOCK") == (len(ways) if sandbox == "bubblewrap" else 2)
    assert "UNSEEN" not in shown[1]
    assert shown[2] == "WEB FROM-SETUP\n"


@needs()
def test_a_web_api_is_answered_and_only_an_allowed_host_is_real(work, request):
    servers = ExitStack()
    request.addfinalizer(servers.close)
    real = servers.enter_context(ScriptedServer(lambda asked: "REAL"))
    port = real.url.rpartition(":")[2]
    post = {"method": "POST", "url": "https://api.shop.test/items", "input": {"n": 1}}
    mocks = [
        post | {"status": 201, "headers": {"ETag": "7"}, "body": {"name": "{{input.json.name}}"}},
        {"url": "http://api.shop.test/find?*", "body": "{{input.query.q}}"},
    ]
    python = (
        "import urllib.request as u; print(u.urlopen('http://api.shop.test/find?q=a+b').read())"
    )
    own_settings(f'[sandbox]\ndomains = ["127.0.0.1:{port}"]\n')

    shown = work(
        """curl -si https://api.shop.test/items -d '{"n": 1, "name": "pen"}'""",
        f'python3 -c "{python}"',
        "curl -s https://other.test/x; env -u CURL_CA_BUNDLE -u SSL_CERT_FILE curl -s "
        "https://api.shop.test/items; echo =$?",
        f"curl -s --noproxy '' {real.url}/v1/messages -d '{{\"messages\": []}}'",
        mocks={"http": mocks},
        sandbox=None,
    )

    assert all(each in shown[0] for each in ("201 Created", "etag: 7", '{"name":"pen"}'))
    assert shown[1] == "b'a b'\n"
    assert shown[2] == "There is no answer here for GET https://other.test/x.=60\n"
    assert "REAL" in shown[3]
    assert [each.answered_by for each in last_trace().mocked] == ["mock", "mock", "nothing"]


def test_a_mocked_server_needs_no_sandbox_and_the_report_says_that_it_was_mocked(work):
    check = {"type": "calls_tool", "target": GET, "input_match": '"id":7'}

    shown = work(
        ToolCall(GET, {"id": 7, "full": True}), mocks=TRACKER, assertions=[check], flags=()
    )

    assert (shown, work.counts) == (["Slow"], (1, 0))
    assert work.report["mocked"] == {"greet": ["tracker"]}
    for command in (work.arguments, ["regress"]):
        assert "greet: tracker was mocked" in skillgauge(*command).stdout


@needs()
def test_checks_see_calls_of_all_kinds_in_the_order_in_which_they_were_made(work):
    script = shell("anthropic", "echo 'gh pr view 7; curl -s https://a.test/x' > s; sh s")
    together = Reply(tool_calls=[script, ToolCall(GET, {"id": 7})])
    mocks = GH | TRACKER | {"http": [{"url": "https://a.test/*"}]}

    def passes(kind, wanted, **options):
        work(
            together,
            together,
            mocks=mocks,
            assertions=[{"type": kind, "target": wanted, **options}],
        )
        return {(1, 0): True, (0, 1): False}[work.counts]

    assert passes("tool_order", ["Bash", "gh pr view", "HTTP GET */x", GET], match="exact")
    assert passes("tool_order", ["gh view", GET], match="first_use")
    assert not passes("tool_order", [GET, "gh pr view"])
    assert not passes("calls_tool", "gh pr merge")
    assert not passes("calls_tool", "gh pr view|gh pr merge", max=0)
    assert len(work.server.requests) == 2


@needs()
def test_a_failure_after_an_unmatched_call_is_ungraded_until_the_printed_mock_is_added(work):
    steps = ("gh run list --limit '1 0'", ToolCall(GET, {"id": 8}))
    case = {"assertions": [contains("merged")]}
    work(*steps, mocks=GH | TRACKER)
    assert work.counts == (1, 0)

    work(*steps, mocks=GH | TRACKER, **case)
    [warning] = work.report["warnings"]
    printed = yaml.safe_load(warning.partition("Add under `mocks`:")[2])
    assert work.counts == (0, 0)

    work(*steps, mocks=printed, **case)
    assert work.counts == (0, 1)
    work(*steps, mocks=GH | TRACKER | {"unmatched": "error"}, **case)
    assert work.counts == (0, 1)


@needs()
def test_a_failure_is_ungraded_if_the_web_client_ignores_the_proxy(work):
    mocks, checks = {"http": [{"url": "https://a.test/*"}]}, [contains("merged")]

    work("curl -sS --noproxy '*' https://a.test/", mocks=mocks, assertions=checks)

    assert work.counts == (0, 0)
    assert "must heed HTTPS_PROXY" in json.dumps(work.report)


def test_a_mock_can_end_the_trial_as_a_failure(work):
    work(ToolCall(GET, {}), mocks={"mcp": {"tracker": {"get": [{"fail": "Never."}]}}}, flags=())

    assert (work.counts, len(work.server.requests)) == ((0, 1), 1)


@pytest.mark.parametrize(
    ("case", "flags", "way_out"),
    [
        ({"mocks": GH}, (), "it mocks gh. Add --sandbox"),
        ({"mocks": GH, "trigger_expected": False}, ("--allow-tool=Bash",), "Add --sandbox"),
    ],
)
def test_a_case_is_skipped_where_the_real_service_would_be_in_reach(work, case, flags, way_out):
    assert way_out in json.dumps(work(flags=flags, **case))
    assert not work.server.requests


@needs()
def test_variables_reach_the_setup_the_trial_and_the_checks(work):
    check = {"type": "command", "target": 'test "$(cat a b)" = "$WHO$WHO"  -a -n "$WHO"'}

    work("printf $WHO > b", env={"WHO": "me"}, setup="printf $WHO > a", assertions=[check])

    assert work.counts == (1, 0)


def played(serve, play, mocks, *calls):
    serve(in_turn(*(ToolCall(GET, given) for given in calls)))

    async def trial():
        async with Kernel().runners["anthropic"].open("m", {}) as run:
            return await run(Request(prompt="Work.", mocks=mocks, play_service=play))

    return asyncio.run(trial())


def test_a_function_answers_what_no_mock_does_and_knows_the_calls_so_far(serve):
    answers = [{"input": {"id": 1}, "result": "One"}, {"input": {"id": 2}, "play": "{{input.id}}!"}]

    async def play(asked):
        text = f"{asked.brief}{[each.output for each in asked.earlier][:1]}{{{{input.id}}}}"
        return None if asked.call.input["id"] == 4 else MockReply(text=text)

    mocks = read_mocks({"mcp": {"tracker": {"get": answers}}})
    trace = played(serve, play, mocks, *({"id": number} for number in (1, 2, 3, 4)))

    assert [(each.answered_by, each.output) for each in trace.mocked] == [
        ("mock", "One"),
        ("model", "2!['One']{{input.id}}"),
        ("model", "['One']{{input.id}}"),
        ("nothing", f"There is no answer here for {GET}."),
    ]


def test_a_failure_of_that_function_is_an_error_of_the_trial(serve):
    async def play(asked):
        raise TrialError("no money")

    with pytest.raises(TrialError, match="no money"):
        played(serve, play, read_mocks(TRACKER), {"id": 8})
