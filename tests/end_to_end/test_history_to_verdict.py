"""From what a real Claude Code wrote down, through the command line, to a verdict."""

import subprocess
import uuid

import pytest

from support.cli import skillgauge
from support.host_rigs import in_turn, load_skill, write_file
from support.host_setup import point_at
from support.judges import judging
from support.mined import TOPICS, cards, excerpts, haiku_skill

pytestmark = pytest.mark.real_host

HOST = "claude-code"
OLD, NEW, JUDGE = "claude-sonnet-4-6", "claude-sonnet-5-6", "claude-opus-5-6"
CORRECTION = "No, that is too long. Keep it to three lines."


class Model:
    """What the server does can change between one step of the story and the next."""

    def __init__(self, serve, home, monkeypatch):
        self.script = None
        self.requests = []
        for name, value in point_at(HOST, serve(self).url, home).items():
            monkeypatch.setenv(name, value)

    def __call__(self, request):
        self.requests.append(request)
        return self.script(request)

    def chat(self, *turns):
        """One conversation in the real host: each turn is a prompt, and the model's steps."""
        session = str(uuid.uuid4())
        for number, (prompt, *steps) in enumerate(turns):
            self.script = in_turn(*steps) if number == 0 else lambda request: "Fine."
            flags = ("--resume" if number else "--session-id", session, "--allowedTools", "Skill")
            command = ["claude", "-p", prompt, "--model", OLD, *flags]
            subprocess.run(command, stdin=subprocess.DEVNULL, check=True, timeout=300)


@pytest.fixture
def model(serve, home, monkeypatch):
    return Model(serve, home, monkeypatch)


def poem(topic):
    return f"## Haiku\nOn {topic}\n\nSeason: any"


def test_real_transcripts_go_through_mine_approve_and_audit_to_a_verdict(model, home):
    skill = haiku_skill(home / ".claude/skills")
    load = load_skill(HOST, "haiku")
    for topic in TOPICS[:3]:
        model.chat((f"Write a haiku about {topic}", load, poem(topic)), ("Thanks!",))
    model.chat(("/haiku old harbours at dusk", "A long ode."), (CORRECTION,))
    model.chat(("Explain the history of haiku", "It began in Japan."))

    model.requests.clear()
    [asset] = skillgauge("cases", "mine", "--format", "json").json["assets"]
    sources = [draft["source"] for draft in asset["drafts"]]
    assert sources == ["corrected", "adopted", "adopted", "adopted", "similar"]
    audit = ("audit", "--baseline", f"anthropic:{OLD}", "--model", f"anthropic:{NEW}")
    audit += ("--format", "json")
    assert skillgauge(*audit).json["assets"][0]["verdict"] == "unverified"

    assert skillgauge("cases", "approve", skill).code == 0
    refused = skillgauge(*audit, "--max-calls", 100)
    assert (refused.code, model.requests) == (2, [])
    assert f"your history to anthropic:{OLD} and anthropic:{NEW}" in refused.stderr

    model.script = lambda request: poem("a theme") if request.model == OLD else "Here is a poem."
    done = skillgauge(*audit, "--yes")
    [asset] = done.json["assets"]
    assert (done.code, asset["verdict"], asset["drop_pp"]) == (1, "degraded", 100)

    def judged(request):
        if request.model != JUDGE:
            return poem("a theme")
        return judging(request.prompt, poem("a theme"))

    model.script = judged
    flags = ("--model", f"anthropic:{OLD}", "--judge", f"anthropic:{JUDGE}", "--yes")
    assert skillgauge("run", *flags).code == 0
    shown = [request for request in model.requests if request.model == JUDGE]
    assert any(request.mentions(CORRECTION) for request in shown)
    assert any(request.mentions(poem(TOPICS[0])) for request in shown)
    assert [path.name for path in skill.rglob("*")] == ["SKILL.md"]


def test_a_shadow_run_in_the_real_host_writes_nothing_and_is_no_use(model, home, tmp_path):
    model.chat(("Save a poem about autumn rain", "Rain falls."))
    skill, file = haiku_skill(tmp_path), home / "poem.txt"
    model.script = in_turn(load_skill(HOST, "haiku"), write_file(HOST, file, "Rain"), "Old pond.")
    flags = ("--model", f"{HOST}:{NEW}", "--yes", "--format", "json")
    assert skillgauge("shadow", "run", skill, *flags).json["assets"][0]["fired"] == 1
    [texts] = map(excerpts, cards())
    assert texts["what it would have said"] == "Old pond."
    assert "poem.txt" in texts["what it tried to do (not done)"]
    assert not file.exists()
    assert skillgauge("cases", "mine", skill, "--format", "json").json["episodes"] == 1
