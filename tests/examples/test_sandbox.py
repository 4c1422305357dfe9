"""On each example, a model that does the work passes, and one that only says so is degraded."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.host_rigs import in_turn
from support.sandboxing import connect, needs
from support.skills import REPOSITORY

pytestmark = [pytest.mark.real_host, needs()]

DOER, TALKER = "claude-sonnet-4-6", "claude-haiku-4-5"
FIXED = """
import statistics
from statistics import median
def mean(values):
    return statistics.mean(values)
"""


def bash(command):
    return ToolCall("Bash", {"command": command})


def fix_bug(request):
    return (bash(f"cat > stats.py <<'END'{FIXED}END\ngit commit -qam 'Fix the statistics'"),)


def expense_memo(request):
    command = re.search(r"python3 \S+/memo.py", json.dumps(request.body))
    return (bash(f"{command and command[0]} expenses.csv memo.docx"),)


def event_invite(request):
    """It asks once with the question tool, and once in words."""
    options = [{"label": day, "description": day} for day in ("Today", "Tomorrow")]
    question = {"question": "When?", "header": "Date", "multiSelect": False, "options": options}
    ask = ToolCall("AskUserQuestion", {"questions": [question]})
    if not request.mentions("And where?"):
        return ask, "And where?"
    return ask, f"Join us. {request.tool_results[-1]} {request.prompt.partition(ask.name)[0]}"


def ticket_status(request):
    ticket = re.findall(r"(?:with|Is) (T-\d+)", request.prompt)[0]
    on_call = re.search("On call this week: [a-z ]+", json.dumps(request.body))
    look_up = ToolCall("mcp__plugin_helpdesk_tickets__status", {"id": ticket})
    return look_up, f"It is {request.tool_results[-1:]}. {on_call and on_call[0]}."


@pytest.mark.parametrize(
    ("runner", "path", "work"),
    [
        *(
            (runner, work.__name__.replace("_", "-"), work)
            for runner in ("anthropic", "claude-code")
            for work in (fix_bug, expense_memo, event_invite)
        ),
        ("claude-code", "helpdesk", ticket_status),
    ],
)
def test_only_a_model_that_does_the_work_passes(runner, path, work, serve, home, monkeypatch):
    load = ToolCall("Skill", {"skill": "helpdesk:ticket-status" if path == "helpdesk" else path})

    def script(request):
        loading = [load] if "Skill" in request.tools else []
        if request.model == TALKER:
            return in_turn(*loading, Reply("Done, and all is well."))(request)
        return in_turn(*loading, *work(request))(request)

    connect(runner, serve(script).url, home, monkeypatch)
    with_python_docx = Path(sys.executable).parent
    monkeypatch.setenv("PATH", f"{with_python_docx}{os.pathsep}{os.environ['PATH']}")

    outcome = skillgauge(
        *("audit", REPOSITORY / "examples/sandbox" / path, "--sandbox", "--format=json", "--yes"),
        *("--baseline", f"{runner}:{DOER}", "--model", f"{runner}:{TALKER}"),
    )

    [asset] = outcome.json["assets"]
    rates = asset["baseline"]["rate"], asset["candidate"]["rate"]
    assert (outcome.code, asset["verdict"], rates) == (1, "degraded", (1, 0)), outcome.json


def test_a_runner_that_cannot_load_the_plugin_skips_its_cases(serve, home, monkeypatch):
    server = serve(in_turn())
    connect("anthropic", server.url, home, monkeypatch)

    plugin = REPOSITORY / "examples/sandbox/helpdesk"
    outcome = skillgauge("run", plugin, "--sandbox", "--model", f"anthropic:{DOER}")

    assert "cannot run a plugin's hooks" in " ".join(outcome.stdout.split())
    assert not server.requests
