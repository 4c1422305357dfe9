"""Each real host writes its own transcripts, talking to the scripted server."""

from contextlib import closing

import pytest

from skillgauge import Gauge
from skillgauge.history.skill_uses import skill_uses
from skillgauge.history.traces import trace_of
from skillgauge.kernel import ToolCall, Usage, skill_version, usual_tool_name
from skillgauge.settings import default_home
from skillgauge.store import Store
from skillgauge.store.episodes import Selection
from support.host_rigs import HOSTS
from support.real_hosts import EVERY_HOST, RealHost
from support.skills import write_files

PUSHBACK = "No, that is wrong. Ask a subagent."
BODY = "# Poems\n\nCount the syllables.\n"


def delegation(host):
    task = {"description": "Help", "prompt": "Write it"}
    waits = {"run_in_background": False}
    match host.name:
        case "codex":
            return []
        case "deepseek":
            return [ToolCall("subagent_fork", task | waits), "Written."]
        case "opencode":
            call = ToolCall("task", task | {"subagent_type": "general"})
        case "copilot":
            own = {"agent_type": "general-purpose", "name": "helper", "mode": "sync"}
            call = ToolCall("task", task | own)
        case "gemini":
            call = ToolCall("invoke_agent", {"agent_name": "generalist", "prompt": "Write it"})
            done = ToolCall("complete_task", {"result": {"response": "Written."}})
            return [call, host.load("haiku"), done]
        case _:
            call = ToolCall("Agent", task | waits | {"subagent_type": "general-purpose"})
    return [call, host.load("haiku"), "Written."]


@pytest.mark.parametrize("name", EVERY_HOST)
def test_steps_counts_and_tokens_are_exactly_what_the_server_saw(name, home):
    has_commands = name in HOSTS  # The others expand none in a prompt on the command line.
    with RealHost(name, home) as host:
        for skill in ("haiku", "helper", "idle"):
            text = f"---\nname: {skill}\ndescription: Use for {skill} tasks.\n---\n{BODY}"
            write_files(home / host.skills_folder / skill, {"SKILL.md": text})
        gauge = Gauge(machine=host.machine)
        work = (host.load("haiku"), host.read("helper"), host.shell("exit 3"))
        host.say("A haiku on rain", *work, "Rain falls.")
        gauge.usage(host=name)  # So that reading has to resume.
        if has_commands:
            host.say(f"{'$' if name == 'codex' else '/'}haiku on snow", "Snow.", resume=True)
        host.say(PUSHBACK, *delegation(host), "Again.", resume=True, fork=has_commands)
        report = gauge.usage(host=name)

    totals, cards = report.totals, {card.name: card for card in report.assets}
    assert not report.warnings
    assert Usage(totals.input_tokens, totals.output_tokens, totals.cache_read_tokens) == host.billed
    loads = 1 + has_commands + (name not in ("codex", "deepseek"))
    assert (cards["haiku"].invocations, cards["haiku"].typed) == (loads, has_commands)
    assert (cards["helper"].invocations, cards["idle"].invocations) == (1, 0)
    assert bool(cards["idle"].offered_in) == (name not in ("workbuddy", "opencode", "gemini"))
    # A Codex fork only points to its parent's file, so its prompt is not seen as the next.
    assert cards["haiku"].corrections == (name != "codex")
    with closing(Store(default_home())) as store:
        turns = store.summaries.select(Selection())
        assert ("idle" in (turns[0].description_versions or ())) == bool(cards["idle"].offered_in)
        prompts = store.summaries.prompts([turn.id for turn in turns])
        first, last = (trace_of(store, [turn.id]) for turn in (turns[0], turns[-1]))
    asked = ["A haiku on rain", *["on snow"] * has_commands, PUSHBACK]
    assert [prompts[turn.id] for turn in turns] == asked
    assert {use.version for use in skill_uses(turns)} == {skill_version(BODY)}
    assert first.output.endswith("Rain falls.")
    assert first.model == host.model.rpartition("/")[2]
    results = [(usual_tool_name(m.tool), m.failed) for m in first.messages if m.role == "tool"]
    assert (len(results), results[-1], turns[0].tool_errors) == (3, ("Bash", True), 1)
    assert name == "codex" or any(message.subagent for message in last.messages)
