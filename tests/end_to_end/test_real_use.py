"""From what a real Claude Code wrote down on two models, to a lead and then to a finding."""

from pathlib import Path

import pytest

from skillgauge import ReplayOptions
from skillgauge.kernel import ToolCall, Trace
from support.cli import skillgauge
from support.instructed import write_instructions
from support.real_hosts import RealHost
from support.scripted import Scripted
from support.skills import write_skill

pytestmark = pytest.mark.real_host

OLD, NEW = "claude-sonnet-4-6", "claude-sonnet-5-6"
STEP, PROMPT = "Look at the state of git first.", "Draft the release notes for version two"


def test_a_step_that_the_new_model_skips_is_a_lead_and_its_prompt_proves_it(home):
    folder = write_skill(home / ".claude/skills", "notes", body=STEP, cases=[])
    runs_git = {"type": "calls_tool", "target": "Bash", "runs": "git"}
    write_instructions(folder, [{"id": "git", "quote": STEP, "assertions": [runs_git]}])
    (folder / "evals/cases.yaml").write_text("cases: [{id: any, prompt: Write notes.}]")
    with RealHost("claude-code", home) as host:
        host.say(PROMPT, host.load("notes"), host.shell("git --version"), "Notes.", model=OLD)
        host.say(PROMPT, host.load("notes"), "Notes.", model=NEW)
        host.multiply(11)

    [asset] = skillgauge("check", "--from-history", "--format", "json").json["assets"]
    change = {"kind": "model", "from": OLD, "to": NEW}
    assert asset["verdict"] == "watch"
    assert [(e["signal"], e["change"]) for e in asset["real_use"]] == [("instruction", change)]

    def script(model, request):
        is_skipped = (model, request.prompt) == (NEW, PROMPT)
        calls = () if is_skipped else (ToolCall("Bash", {"command": "git status"}),)
        return Trace(output="Notes.", model=model, tool_calls=calls, tools_offered=("Bash",))

    report = Scripted(script, modes=["loaded"]).gauge.check(
        model=f"scripted:{NEW}", sandbox_if_any=False, options=ReplayOptions(yes=True)
    )
    assert [(f.instruction, f.cause) for f in report.assets[0].findings] == [("git", "model")]
    status = skillgauge("status", "--format", "json")
    assert (status.code, status.json["assets"][0]["real_use"]) == (1, [])

    assert skillgauge("view", "--export", "site").code == 0
    site = "".join(each.read_text() for each in Path("site").rglob("*") if each.is_file())
    assert STEP in site
    assert [
        each for each in (PROMPT, "git --version", "real-use-", str(home)) if each in site
    ] == []
