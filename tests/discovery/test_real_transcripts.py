"""Each real host writes its own transcripts, talking to the scripted server."""

import subprocess
from pathlib import Path

import pytest

from skillgauge import Gauge
from skillgauge.kernel import Machine, ToolCall, Usage
from skillgauge.testing import Reply, ScriptedServer
from support.host_rigs import HOSTS, INSTALLED_SKILLS, MODELS, load_skill, read_file
from support.host_setup import point_at
from support.skills import write_skill
from support.transcripts import stored_episodes

pytestmark = pytest.mark.real_host

PUSHBACK = "No, that is wrong. Ask a subagent."


class Model:
    """Makes the calls in `plan`, and answers when there are none. It adds up what it bills."""

    def __init__(self):
        self.plan = []
        self.billed = Usage()
        self.calls = 0

    def __call__(self, request):
        if not request.tools:
            return Reply("A title, which no transcript bills")
        self.calls += 1
        usage = Usage(100 + self.calls, 20 + self.calls, cache_read_tokens=30)
        self.billed += usage
        if self.plan:
            return Reply("One moment.", [self.plan.pop(0)], usage=usage)
        return Reply("Rain falls.", usage=usage)


def commands(host, home):
    """A first prompt, a typed command in the same session, and a fork where there is one."""
    model = MODELS[host]
    if host == "codex":
        codex = ["codex", "exec", "--skip-git-repo-check", "-m", model]
        yield [*codex, "A haiku on rain"]
        yield [*codex, "resume", "--last", "$haiku on snow"]
        yield [*codex, "fork", next(home.rglob("rollout-*.jsonl")).stem[-36:], PUSHBACK]
    elif host == "deepseek":
        dsh = ["dsh", "--profile", "headless"]
        yield [*dsh, "A haiku on rain"]
        dsh += ["--session-id", next(home.glob(".dsh/sessions/*/session-*")).name]
        yield [*dsh, "/haiku on snow"]
        yield [*dsh, PUSHBACK]
    else:
        program = ["claude", "--allowedTools", "Skill"] if host == "claude-code" else ["codebuddy"]
        program += ["--model", model, "-p"]
        yield [*program, "A haiku on rain"]
        yield [*program, "-c", "/haiku on snow"]
        yield [*program, "-c", "--fork-session", PUSHBACK]


def delegation(host):
    task = {"description": "Help", "prompt": "Write it", "run_in_background": False}
    if host == "deepseek":
        return [ToolCall("subagent_fork", task)]
    subagent = ToolCall("Agent", {**task, "subagent_type": "general-purpose"})
    return [] if host == "codex" else [subagent, load_skill(host, "haiku")]


@pytest.mark.parametrize("host", HOSTS)
def test_counts_and_tokens_are_exactly_what_the_server_saw(host, home):
    haiku = write_skill(home / INSTALLED_SKILLS[host], "haiku")
    write_skill(home / INSTALLED_SKILLS[host], "idle")
    load = read_file(host, haiku / "SKILL.md") if host == "codex" else load_skill(host, "haiku")
    model = Model()
    with ScriptedServer(model) as server:
        environment = point_at(host, server.url, home)
        machine = Machine(home=home, cwd=Path.cwd(), environ=environment)
        for command, plan in zip(commands(host, home), ([load], [], delegation(host)), strict=True):
            model.plan = plan
            subprocess.run(
                command, env=environment, input=b"", capture_output=True, timeout=300, check=True
            )
            # After each, so that reading has to resume.
            report = Gauge(machine=machine).usage(host=host)

    totals, cards = report.totals, {card.name: card for card in report.assets}
    assert not report.warnings
    assert (
        Usage(totals.input_tokens, totals.output_tokens, totals.cache_read_tokens) == model.billed
    )
    in_subagent = host in ("claude-code", "workbuddy")
    assert (cards["haiku"].invocations, cards["haiku"].typed) == (2 + in_subagent, 1)
    assert cards["idle"].invocations == 0
    assert bool(cards["idle"].offered_in) == (host != "workbuddy")
    # A Codex fork only points to its parent's file, so its prompt is not seen as the next.
    assert cards["haiku"].corrections == (host != "codex")
    episodes = stored_episodes(machine=machine)
    assert [each.prompt for each in episodes] == ["A haiku on rain", "on snow", PUSHBACK]
    assert {(each.output, each.model) for each in episodes} == {("Rain falls.", MODELS[host])}
