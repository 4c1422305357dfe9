"""An episode's steps: what is kept, how a skill's use runs on, and what deletes them."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from skillgauge import Gauge
from skillgauge.history.skill_uses import skill_uses
from skillgauge.history.traces import trace_of
from skillgauge.kernel import skill_version
from skillgauge.kernel.episodes import NOT_KEPT
from skillgauge.settings import default_home
from skillgauge.store import Store
from skillgauge.store.episodes import Selection
from support.cli import skillgauge
from support.skills import write_files
from support.stored_format import FORMATS
from support.transcripts import Session

BODY = "Write about $ARGUMENTS, and be brief."


@contextmanager
def read_store():
    Gauge().usage(host="claude-code")
    with closing(Store(default_home())) as store:
        yield store


def uses():
    with read_store() as store:
        found = skill_uses(store.summaries.select(Selection()))
        return [(use, trace_of(store, [turn.id for turn in use.turns])) for use in found]


def is_stored(text):
    return any(text.encode() in f.read_bytes() for f in default_home().glob("skillgauge.db*"))


def delegate(session, home, command):
    """Write the file of a subagent that works for the session's last prompt."""
    subagent = Session(())
    subagent.id, subagent.clock = session.id, session.clock - 3
    subagent.user("task", isSidechain=True).tool("Bash", {"command": command}).answer()
    subagent.save(home, f"{session.id}/subagents/agent-1")


def test_a_use_runs_on_until_the_work_moves_on(home):
    session = Session().user("Write a haiku on rain").skill("haiku", BODY).answer("Which season?")
    session.user("Autumn suits my garden best").tool("Bash", {"command": "wc"}, is_error=True)
    session.queued("No, that's wrong.").answer("Leaves fall.").user("go on").answer("Rain too.")
    session.user("Where is the title?").answer("Rain.")
    session.user("Explain how tides work").answer("The moon.")
    session.typed("haiku", "a very cold morning", BODY.replace("$ARGUMENTS", "a very cold morning"))
    session.answer().save(home)

    (first, trace), (second, _) = uses()

    assert [turn.relation for turn in first.turns] == ["new", "reply", "nudge", "correction"]
    assert (first.corrections, first.tool_calls, first.tool_errors) == (2, 2, 1)
    assert first.version == second.version == skill_version(BODY)
    assert (trace.output, trace.assets_used, trace.host_version) == ("Rain.", ("haiku",), "2.1.358")
    results = [(m.tool, m.failed, m.text) for m in trace.messages if m.role == "tool"]
    assert results == [("Skill", False, NOT_KEPT), ("Bash", True, NOT_KEPT)]
    shown = skillgauge("show", first.turns[1].id[:22], "--format=json").json
    assert [m["text"] for m in shown["messages"]] == [m.text for m in trace.messages]


def test_a_skill_that_is_read_is_used_unless_it_is_read_to_be_edited(home):
    path = "/home/me/.claude/skills/haiku/SKILL.md"
    Session().user("One").tool("Bash", {"command": f"cd x && head -3 {path}"}).answer().save(home)
    edit = Session().user("Two").tool("Read", {"file_path": path}).tool("Edit", {"file_path": path})
    edit.tool("Read", {"file_path": "/work/drafts/other/SKILL.md"}).answer().save(home)

    assert [(use.asset, use.version) for use, _ in uses()] == [("haiku", None)]


def test_steps_are_masked_before_they_are_cut_and_results_need_consent(home):
    script = "x " * 1990 + "mysql -u root -pTr0ub4dor7" + " y" * 9000
    session = Session().user("Go").skill("haiku").tool("Bash", {"command": script}, "ledger row")
    session.tool("Login", {"password": "hunter2hunter"}, "token: ghp_" + "Qx7" * 12).save(home)

    [(_, trace)] = uses()
    assert "characters are left out" in trace.tool_calls[1].input["command"]
    assert not any(map(is_stored, ("Tr0ub", "hunter2hunter", "ledger row")))

    write_files(default_home(), {"skillgauge.toml": "history.keep_results = true"})
    assert "ledger row" in [message.text for message in uses()[0][1].messages]
    assert not is_stored("Qx7Qx7")

    (default_home() / "skillgauge.toml").unlink()
    assert uses()[0][1] == trace
    assert not is_stored("ledger row")

    write_files(Path(), {"skillgauge.toml": "history.keep_results = true"})
    assert "not trusted" in skillgauge("usage").stderr


def test_a_turn_with_steps_left_out_proves_no_absence(home):
    session = Session().user("Go").skill("haiku")
    for _ in range(250):
        session.tool("Write", {"content": "word " * 400})
    session.answer().save(home)

    [(use, trace)] = uses()

    assert (use.tool_calls, trace.tool_calls, len(trace.messages)) == (251, None, 600)
    assert len(str(trace.messages)) < 300_000


def test_forgetting_a_skill_reaches_its_later_turns_and_their_subagents(home):
    session = Session().exchange("Write a haiku on rain").user("Make it shorter")
    session.tool("Agent", {"prompt": "private task"}).answer()
    delegate(session, home, "private command")
    session.user("Explain how tides work").tool("Bash", {"command": "kept"}).answer().save(home)
    assert [m.subagent for m in uses()[0][1].messages].count(True) == 4

    assert skillgauge("history", "forget", "--asset=haiku", "--format=json").json["episodes"] == 2

    assert [is_stored(text) for text in ("private", "shorter", "tides")] == [False, False, True]


def test_pruning_deletes_old_steps_and_keeps_their_summaries(home):
    for days, command in ((200, "old command"), (1, "new command")):
        session = Session(days_ago=days).user("Go").skill("haiku")
        session.tool("Bash", {"command": command}).answer().save(home)
    uses()

    assert skillgauge("store", "prune", "--format=json").json["pruned_episodes"] == 1

    assert [(use.tool_calls, bool(trace)) for use, trace in uses()] == [(2, False), (2, True)]
    assert not is_stored("old command")


@pytest.mark.parametrize("number", ["1", "2"])
def test_an_upgrade_reads_again_and_keeps_grades_and_what_was_forgotten(home, number):
    shutil.copytree(FORMATS / number / "snapshots", default_home() / "snapshots")
    with closing(sqlite3.connect(default_home() / "skillgauge.db")) as old:
        old.executescript((FORMATS / number / "store.sql").read_text("utf-8"))
        grades = old.execute("SELECT episode, shadow, revision FROM grades").fetchall()
        sql = "SELECT id, conversation FROM episodes WHERE host = 'claude-code' ORDER BY started_at"
        graded, conversation = old.execute(sql).fetchone()
        session = Session().user("Go").skill("haiku").tool("Bash", {"command": "a step"}).answer()
        session.rows[0]["uuid"] = graded.partition(":")[2]
        for row in session.rows:
            row["sessionId"] = conversation
        gone = Session().user("private prompt").tool("Agent", {}).answer()
        delegate(gone, home, "private command")
        old.execute("INSERT INTO forgotten VALUES (?)", [f"claude-code:{gone.rows[0]['uuid']}"])
        for path in (session.save(home), gone.save(home)):
            stamp = f"{path.stat().st_size} {path.stat().st_mtime_ns}"
            row = ("claude-code", bytes(path), stamp, None, "{}")
            old.execute("INSERT INTO transcripts VALUES (?, ?, ?, ?, ?)", row)
        old.commit()

    traces = {use.id: trace for use, trace in uses()}

    assert traces.pop(graded).tool_calls[-1].input == {"command": "a step"}
    assert list(traces.values()) == [None]  # Its transcript is gone, and it still counts.
    assert not is_stored("private ")
    with closing(sqlite3.connect(default_home() / "skillgauge.db")) as new:
        assert new.execute("SELECT episode, shadow, revision FROM grades").fetchall() == grades
    assert skillgauge("store", "export", "all.gz", "--with-history").code == 0
    assert b"a step" not in gzip.decompress(Path("all.gz").read_bytes())


def test_a_legacy_codex_fork_adds_only_its_own_turns(home):
    def rollout(hour, prompts, **meta):
        rows = [("session_meta", {"id": f"s{hour}", **meta})]
        for number, prompt in enumerate(prompts, 1):
            read = json.dumps({"cmd": f"cat /skills/{prompt}/SKILL.md"})
            counted = {"total_token_usage": {"input_tokens": 10 * number}}
            counted["last_token_usage"] = {"input_tokens": 10}
            rows += [
                ("event_msg", {"type": "user_message", "message": prompt}),
                ("response_item", {"type": "function_call", "name": "shell", "arguments": read}),
                ("event_msg", {"type": "token_count", "info": counted}),
            ]
        time = f"2026-01-01T0{hour}:00:00Z"
        return "".join(
            json.dumps({"timestamp": time, "type": kind, "payload": payload}) + "\n"
            for kind, payload in rows
        ).replace("cmd", "command")

    files = {
        "a-s2.jsonl": rollout(2, ["one", "three"], forked_from_id="s1"),
        "b-s1.jsonl": rollout(1, ["one", "two"]),
    }
    write_files(home / ".codex/sessions", files)

    report = Gauge().usage(host="codex")

    assert {c.name: c.invocations for c in report.assets} == {"one": 1, "two": 1, "three": 1}
    assert report.totals.input_tokens == 30


def test_a_damaged_or_unknown_transcript_is_named_and_the_others_count(home):
    files = {
        ".local/share/opencode/opencode.db": "not a database " * 99,
        ".config/opencode/opencode.json": "{}",
        ".copilot/session-state/s/events.jsonl": '{"kind": 1}\n' * 3,
        ".gemini/tmp/w/chats/session-1.json": '{"messages": [',
        ".gemini/tmp/w/chats/session-2.json": json.dumps(
            {"sessionId": "s", "messages": [{"id": "u", "type": "user", "content": "Hi"}]}, indent=1
        ),
    }
    write_files(home, files)

    report = Gauge().usage()

    named = sorted(Path(warning.partition(": ")[0]).name for warning in report.warnings)
    assert (named, report.totals.episodes) == (["events.jsonl", "opencode.db", "session-1.json"], 1)
