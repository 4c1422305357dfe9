"""A failed request is sent again, and the steps before it are not."""

import asyncio
import threading
import time
from email.utils import formatdate

import pytest

from skillgauge import Gauge, Notice, ReplayOptions
from skillgauge.kernel import ToolCall, TrialError
from skillgauge.testing import Reply
from support.sandboxing import connect, target
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill

READ = ToolCall("Read", {"file_path": "."})


def run(folder, cases=1, model="anthropic:m", **options):
    events = []
    skill = write_skill(folder, cases=say_ok_cases(cases))
    options = ReplayOptions(repeats=1, **options)
    report = Gauge(on_event=events.append).run(skill, model=model, options=options)
    return report, " ".join(each.message for each in events if isinstance(each, Notice))


def failing_at_step_three(*faults):
    left = list(faults)

    def script(asked):
        if len(asked.tool_results) < 2:
            return Reply(tool_calls=[READ])
        return left.pop(0) if left else "ok"

    return script


def test_only_the_failed_request_is_repeated(serve, tmp_path):
    server = serve(failing_at_step_three(Reply(status=529), Reply(disconnect=True)))
    assert run(tmp_path)[0].outcome == "ok"
    assert [len(each.tool_results) for each in server.requests] == [0, 1, 2, 2, 2]


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured_and_announced(serve, tmp_path, waits, as_date):
    after = formatdate(time.time() + 200, usegmt=True) if as_date else "180"
    serve(failing_at_step_three(Reply(status=429, headers={"retry-after": after})))
    report, said = run(tmp_path)
    assert (report.outcome, waits) == ("ok", [pytest.approx(185, abs=15)])
    assert "is at its rate limit. All jobs wait" in said


def test_all_jobs_ride_out_an_overload_of_five_minutes_together(serve, tmp_path, waits):
    def script(asked):
        return Reply(status=529) if asked.prompt != "task 0" and sum(waits) < 300 else "ok"

    serve(script)
    report, said = run(tmp_path, cases=9, jobs=8)
    assert (report.assets[0].passed, report.assets[0].errors) == (9, 0)
    assert sum(waits) < 360
    assert (said.count("is overloaded"), said.count("answers again")) == (1, 1)


def test_waiting_does_not_use_up_the_timeout(tmp_path):
    async def script(model, request):
        for _ in range(2):  # Each wait alone is longer than the timeout.
            assert await request.gate.wait_to_retry(TrialError("busy", "overloaded", 290))
            await request.gate.admit()
        await asyncio.sleep(60 if request.prompt == "task 1" else 0)
        return "ok"

    skill = write_skill(tmp_path, cases=say_ok_cases(2))
    [asset] = Scripted(script).run(skill, timeout=0.2, repeats=1).assets
    assert (asset.passed, asset.errors) == (1, 1)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(status=529), "is overloaded, even after 10 minutes"),
        (Reply(status=429, headers={"retry-after": "7200"}), "asks for a wait of 120 minutes"),
    ],
)
def test_when_waiting_is_of_no_use_the_study_stops_and_says_why(serve, tmp_path, reply, words):
    serve(lambda _: reply)
    report, _ = run(tmp_path, cases=9)
    assert (report.calls, report.outcome) == (1, "unmeasured")
    assert words in str(report.to_dict())


@pytest.mark.parametrize(("crashes", "passed"), [(1, 1), (5, 0)])
def test_a_host_that_ends_with_no_result_is_tried_once_more(tmp_path, crashes, passed):
    def script(model, request):
        if len(scripted.calls) <= crashes:
            raise TrialError("no result", "interrupted")
        return "ok"

    scripted = Scripted(script)
    [asset] = scripted.run(write_skill(tmp_path, cases=say_ok_cases(1)), repeats=1).assets
    assert (len(scripted.calls), asset.passed) == (2, passed)


@pytest.mark.real_host
@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_the_gateway_repeats_a_hosts_request(host, serve, home, tmp_path, monkeypatch):
    faults, lock = [Reply(disconnect=True), *[Reply(status=529)] * 12], threading.Lock()

    def script(asked):
        with lock:
            return faults.pop() if faults else "ok"

    server = serve(script)
    connect(host, server.url, home, monkeypatch)
    report, said = run(tmp_path, model=target(host))
    assert (report.assets[0].errors, len(server.requests)) == (0, 14)
    assert all(each.body == server.requests[0].body for each in server.requests)
    assert "is overloaded" in said
