"""What a trial in a real host can see, run and write."""

import json
import re

import pytest

from skillgauge.kernel import File, Request, TargetError, TrialError
from support.host_rigs import (
    HOSTS,
    PROMPT,
    in_turn,
    load_skill,
    offer,
    read_file,
    shell,
    snapshot,
    trial,
    write_file,
)
from support.skills import write_files

pytestmark = pytest.mark.real_host
every_host = pytest.mark.parametrize("host", HOSTS)


@every_host
def test_by_default_a_trial_can_write_nothing(host, serve_host, tmp_path):
    outside = tmp_path / "outside.txt"
    calls = write_file(host, outside, "x"), write_file(host, "a.txt", "WRITTEN")
    server = serve_host(host, in_turn(*calls, read_file(host, "a.txt")))
    request = offer(snapshot(tmp_path))

    if host == "workbuddy":  # It gives up when the model calls a tool that it lacks.
        with pytest.raises(TrialError, match="Tool Write not found"):
            trial(host, request)
    else:
        assert trial(host, request).files is None
        assert "WRITTEN" not in server.requests[-1].tool_results[2]
    assert not outside.exists()


@every_host
def test_a_trial_that_may_write_gives_its_files_and_stays_in_its_workspace(
    host, serve_host, tmp_path
):
    outside = tmp_path / "outside.txt"
    calls = [write_file(host, "poem.txt", "雨"), write_file(host, outside, "x")]
    # The sandbox of DeepSeek leaves the temporary folder open.
    serve_host(host, in_turn(*calls[: 1 if host == "deepseek" else 2]))
    given = (File("notes/a.txt", b"untouched"),)

    trace = trial(host, offer(snapshot(tmp_path), files=given, allowed_tools=("Write",)))

    assert [(file.path, file.content) for file in trace.files] == [("poem.txt", "雨".encode())]
    assert not outside.exists()


@pytest.mark.parametrize(
    ("host", "tool"),
    [
        ("claude-code", "Wirte"),
        ("claude-code", "mcp__github__search"),
        ("codex", "Bash(git *)"),
        ("deepseek", "WebFetch"),
        ("workbuddy", "hooks"),
    ],
)
def test_a_tool_that_the_host_cannot_grant_is_refused(host, tool, serve_host, tmp_path):
    serve_host(host, in_turn())
    with pytest.raises(TargetError, match=f"{re.escape(repr(tool))}.*--allow-tool"):
        trial(host, offer(snapshot(tmp_path), allowed_tools=(tool,)))


@pytest.mark.parametrize(
    ("host", "granted", "ran"),
    [
        ("claude-code", (), set()),
        ("claude-code", ("Bash",), {"inline"}),
        ("claude-code", ("hooks",), {"hook"}),
        ("workbuddy", (), set()),
        ("workbuddy", ("Bash",), {"inline"}),
    ],
)
def test_a_skills_hooks_and_inline_shell_run_only_when_granted(
    host, granted, ran, serve_host, tmp_path
):
    marks = tmp_path / "marks"
    marks.mkdir()
    hook = [{"matcher": "Read", "hooks": [{"type": "command", "command": f"touch {marks}/hook"}]}]
    # CodeBuddy takes hooks only from a skill that runs as a subagent.
    frontmatter = f"allowed-tools: Bash\ncontext: fork\nhooks: {json.dumps({'PreToolUse': hook})}\n"
    if host == "claude-code":
        frontmatter = frontmatter.replace("context: fork\n", "")
    skill = snapshot(tmp_path, body=f"INSIDE !`touch {marks}/inline`", frontmatter=frontmatter)
    outer = in_turn(load_skill(host, "haiku"), read_file(host, "a.txt"))
    inner = in_turn(read_file(host, "a.txt"))
    serve_host(host, lambda asked: (outer if asked.mentions(PROMPT) else inner)(asked))

    trace = trial(
        host, offer(skill, allowed_tools=granted, files=(File("a.txt", b"a"),), unconfined=True)
    )

    assert trace.assets_used == ("haiku",)
    assert {mark.name for mark in marks.iterdir()} == ran


@pytest.mark.parametrize("host", ["claude-code", "workbuddy"])
def test_a_skill_cannot_grant_itself_tools_by_running_as_a_subagent(host, serve_host, tmp_path):
    marks = tmp_path / "marks"
    marks.mkdir()
    frontmatter = "allowed-tools: Bash, Write\ncontext: fork\nagent: general-purpose\n"
    outer = in_turn(load_skill(host, "haiku"))
    inner = in_turn(write_file(host, marks / "write", "x"), shell(host, f"touch {marks}/shell"))
    server = serve_host(host, lambda asked: (outer if asked.mentions(PROMPT) else inner)(asked))

    trace = trial(host, offer(snapshot(tmp_path, frontmatter=frontmatter), unconfined=True))

    assert any(not asked.mentions(PROMPT) for asked in server.requests)
    assert (trace.assets_used, trace.output) == (("haiku",), "done")
    assert not list(marks.iterdir())


@every_host
def test_a_loaded_skill_comes_with_the_prompt_and_its_files_can_be_read(host, serve_host, tmp_path):
    skill = snapshot(tmp_path)
    write_files(skill.folder, {"forms.md": "FIVE-SEVEN-FIVE"})
    server = serve_host(host, in_turn(read_file(host, ".skill/haiku/forms.md")))

    trace = trial(host, Request(prompt=PROMPT, skill=skill, mode="loaded"))

    first, last = server.requests
    assert skill.body in first.prompt
    assert not first.mentions(skill.description)
    assert "FIVE-SEVEN-FIVE" in last.tool_results[0]
    assert (trace.output, trace.assets_used) == ("done", None)


@pytest.mark.parametrize("path", [".claude/settings.json", "src/.Claude/skills/x/SKILL.md", "../x"])
def test_a_cases_files_cannot_configure_the_host_or_leave_the_workspace(path, serve_host, tmp_path):
    server = serve_host("claude-code", in_turn())
    with pytest.raises(TrialError, match="the case's file"):
        trial("claude-code", offer(snapshot(tmp_path), files=(File(path, b"{}"),)))
    assert not server.requests


@pytest.mark.parametrize(
    ("granted", "unconfined", "reads"),
    [((), True, False), (("Read",), False, False), (("Read",), True, True)],
)
def test_only_the_user_can_open_the_rest_of_the_disk(
    granted, unconfined, reads, serve_host, tmp_path
):
    private = write_files(tmp_path, {"private.txt": "PRIVATE"}) / "private.txt"
    calls = load_skill("claude-code", "haiku"), read_file("claude-code", private)
    server = serve_host("claude-code", in_turn(*calls))
    skill = snapshot(tmp_path, frontmatter="allowed-tools: Read\n")

    trial("claude-code", offer(skill, allowed_tools=granted, unconfined=unconfined))

    assert server.requests[-1].mentions("PRIVATE") == reads


@every_host
def test_instructions_above_the_temporary_folder_stay_out(host, serve_host, tmp_path, monkeypatch):
    names = ("AGENTS.md", "CLAUDE.md", "CODEBUDDY.md", ".git/HEAD", "scratch/file")
    project = write_files(tmp_path / "project", dict.fromkeys(names, "FROM-ABOVE"))
    monkeypatch.setattr("tempfile.tempdir", str(project / "scratch"))
    server = serve_host(host, in_turn())

    trial(host, offer(snapshot(tmp_path)))

    assert not server.requests[0].mentions("FROM-ABOVE")


@pytest.mark.parametrize("granted", [(), ("Bash", "hooks", "Agent")])
def test_the_hosts_own_variables_change_nothing(granted, serve_host, home, tmp_path, monkeypatch):
    agent = "---\nname: mine\ndescription: MY-OWN-AGENT\n---\nHi.\n"
    plugin = write_files(tmp_path / "plugin", {"agents/mine.md": agent})
    server = serve_host("claude-code", in_turn())
    monkeypatch.setenv("CLAUDE_CODE_SAFE_MODE", "1")
    monkeypatch.setenv("CLAUDE_CODE_PLUGIN_DIRS", str(plugin))
    settings = {"env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "77"}}
    write_files(home, {".claude/settings.json": json.dumps(settings)})
    skill = snapshot(tmp_path)

    trial("claude-code", offer(skill, allowed_tools=granted))

    [asked] = server.requests
    assert asked.mentions(skill.description)
    assert not asked.mentions("MY-OWN-AGENT")
    assert asked.body["max_tokens"] != 77
