"""The report's cost, against the bill that the server keeps."""

import random
import threading

import pytest
from genai_prices import Usage as Tokens
from genai_prices import calc_price

from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.kernel import Charge, ToolCall, Trace, Usage
from skillgauge.testing import Reply, ScriptedRunner
from skillgauge_adapters.models.catalogue import look_up
from support.sandboxing import connect
from support.skills import say_ok_cases, write_skill

READ = ToolCall("Read", {"file_path": "."})
TARGETS = [
    "anthropic:claude-haiku-5-5",
    "anthropic:claude-haiku-5-5,effort=max",
    "openai:gpt-5.5,api=chat,max_tokens=9000",
    "openai:gpt-5.5,api=responses,max_tokens=9000",
]
COUNTED_FAULTS = [{"status": s} for s in (400, 429, 500, 529)] + [{"stop_reason": "cut"}]
LOSSES = [{"disconnect": True}, {"breaks_off": True}]


def list_price(model, usage):
    tokens = Tokens(
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
    )
    return float(calc_price(tokens, model).total_price)


class Billing:
    """Trials of four steps, some with long prompts. Every answer is billed, even a lost one."""

    def __init__(self, seed, faults):
        self.bills, self.lost = [], []
        self._chance, self._faults, self._lock = random.Random(seed), faults, threading.Lock()

    def __call__(self, asked):
        with self._lock:
            chance = self._chance
            fault = dict(chance.choice(self._faults)) if chance.random() < 0.3 else {}
            fresh, read = chance.choice([900, 90_000, 300_000]), chance.choice([0, 20_000])
            usage = Usage(fresh, chance.randint(1, 9000), read)
            if "stop_reason" in fault:
                cuts = {"messages": "length", "input": "max_output_tokens"}
                own = next(cut for key, cut in cuts.items() if key in asked.body)
                fault["stop_reason"] = "max_tokens" if "claude" in asked.model else own
            if "status" not in fault:
                self.bills.append(list_price(asked.model, usage))
                self.lost += self.bills[-1:] if fault in LOSSES else []
        calls = [READ] if len(asked.tool_results) < 3 and "stop_reason" not in fault else []
        return Reply("" if fault else "ok", calls, usage=usage, **fault)


@pytest.fixture
def run(serve, tmp_path, monkeypatch):
    def start(script, model, cases=6, **options):
        monkeypatch.setenv("OPENAI_BASE_URL", serve(script).url)
        skill = write_skill(tmp_path, cases=say_ok_cases(cases))
        return Gauge().run(skill, model=model, options=ReplayOptions(repeats=1, **options))

    return start


@pytest.mark.parametrize(("seed", "model"), list(enumerate(TARGETS)))
def test_the_cost_is_the_servers_bill_whatever_fails(run, seed, model):
    report = run(server := Billing(seed, COUNTED_FAULTS), model)
    assert report.cost_usd == pytest.approx(sum(server.bills))
    assert report.cost_at_least_usd is None


@pytest.mark.parametrize(("seed", "model"), list(enumerate(TARGETS)))
def test_with_lost_answers_the_rest_is_shown_as_at_least(run, seed, model):
    report = run(server := Billing(seed, COUNTED_FAULTS + 3 * LOSSES), model)
    assert server.lost
    whole, known = sum(server.bills), report.cost_at_least_usd
    assert whole - sum(server.lost) - 1e-9 <= known < whole
    assert "at least $" in list(report.blocks())[-1].text


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize(("seed", "model"), list(enumerate(TARGETS)))
def test_max_cost_is_passed_by_no_more_than_the_requests_in_flight(run, seed, model, jobs):
    limit = 0.6 if "haiku" in model else 12
    report = run(server := Billing(seed, COUNTED_FAULTS), model, 40, max_cost=limit, jobs=jobs)
    assert report.outcome == "unmeasured"
    assert sum(server.bills) <= limit + sum(sorted(server.bills)[-jobs:])


def test_one_long_trial_is_stopped_at_max_cost_and_is_no_failure(run):
    step = Reply(tool_calls=[READ], usage=Usage(100_000, 0))
    report = run(lambda _: step, "anthropic:claude-sonnet-4-6", max_cost=1)
    assert report.cost_usd == pytest.approx(4 * 0.3)
    assert (report.calls, report.assets[0].failed) == (1, 0)


def test_trials_that_think_up_to_their_cap_stop_before_max_cost(run):
    def think(asked):
        return Reply(stop_reason="max_tokens", usage=Usage(100, asked.body["max_tokens"]))

    report = run(think, "anthropic:claude-sonnet-4-6,effort=max", 20, max_cost=3)
    assert (report.calls, report.cost_usd) == (3, pytest.approx(3 * 0.9603))


def test_an_answer_that_never_comes_counts_for_its_whole_limit(run):
    model = "anthropic:claude-sonnet-4-6,effort=max"
    report = run(lambda _: Reply(delay=60), model, 20, max_cost=0.5, timeout=1)
    assert report.calls == 1


def test_each_request_gets_the_price_of_its_own_model_and_size(tmp_path):
    spent = [
        ("claude-haiku-5-5", Usage(300_000, 10)),
        *[("claude-haiku-5-5", Usage(60_000, 10))] * 2,
        ("claude-opus-4-6", Usage(1000, 500)),
    ]

    class Host(ScriptedRunner):
        def describe(self, model, options):
            return look_up("anthropic", model)

    def script(model, request):
        request.progress.charges += (Charge(*each, is_whole=True) for each in spent)
        return Trace(output="ok", model=model, usage=sum((each for _, each in spent), Usage()))

    skill = write_skill(tmp_path, cases=say_ok_cases(1))
    report = Gauge(Kernel([Host(script)])).run(skill, model="scripted:claude-haiku-5-5")

    assert report.cost_usd / report.calls == pytest.approx(sum(list_price(*e) for e in spent))


@pytest.mark.real_host
def test_a_long_prompt_gets_its_price_at_the_gateway(serve, home, tmp_path, monkeypatch):
    usage = Usage(300_000, 10)
    server = serve(lambda _: Reply("ok", usage=usage))
    connect("codex", server.url, home, monkeypatch)
    skill = write_skill(tmp_path, cases=say_ok_cases(1))

    report = Gauge().run(skill, model="codex:gpt-5.5", options=ReplayOptions(repeats=1))

    assert list_price("gpt-5.5", usage) > 1.5 * 300 * list_price("gpt-5.5", Usage(1000))
    assert report.cost_usd == pytest.approx(len(server.requests) * list_price("gpt-5.5", usage))


def test_the_steps_before_a_baseline_retires_are_counted(serve, tmp_path):
    skill = write_skill(tmp_path, cases=say_ok_cases(4))
    server = serve(lambda _: "ok")
    Gauge().run(skill, model="anthropic:claude-sonnet-4-6", options=ReplayOptions(repeats=1))
    step = Reply(tool_calls=[READ], usage=Usage(100_000, 0))
    server.script = lambda asked: Reply(status=404) if asked.tool_results else step

    options = ReplayOptions(repeats=2, jobs=1)
    report = Gauge().deepen_baseline(skill, model="anthropic:claude-sonnet-4-6", options=options)

    assert report.cost_usd == pytest.approx(0.3)


def test_one_missing_price_leaves_the_rest_known_in_the_plan_and_the_report(serve, tmp_path):
    server = serve(lambda _: Reply("ok", usage=Usage(100_000, 0)))
    targets = {"baseline": "anthropic:claude-sonnet-4-6", "model": "anthropic:unlisted"}
    skill = write_skill(tmp_path, cases=say_ok_cases(4))

    report = Gauge().audit(skill, **targets, options=ReplayOptions(repeats=1))

    priced = sum(each.model != "unlisted" for each in server.requests)
    assert (report.cost_usd, report.cost_at_least_usd) == (None, pytest.approx(0.3 * priced))
    assert "at least $" in str(report.plan)
