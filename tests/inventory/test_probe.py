import json
import os
import subprocess
from pathlib import Path

import pytest

from skillgauge import Gauge, Kernel, Notice, hookimpl
from skillgauge.kernel import Location, Machine, TargetError
from skillgauge.kernel.hosts import Registration
from support.cli import skillgauge
from support.host_setup import EXECUTABLES, point_at
from support.installed import put_marketplace
from support.skills import write_files, write_skill

AT = "2026-01-05T10:00:00.000Z"
KIT = [Registration(name="kit", kind="plugin", capabilities={"mcp": ("db", "web")})]


@pytest.fixture
def probe(home):
    """Writes a custom host's log, and gives what `probe` makes of it."""
    for name in ("browser", "error-handler", "review"):
        write_skill(home / "skills", name)
    skillgauge("hosts", "add", "mine", "--root", home / "skills", "--logs", "~/logs/*.log")

    def run(*lines):
        write_files(home / "logs", {"a.log": "\r\n".join(lines)})
        return skillgauge("probe", "--format=json")

    return run


def hints(result):
    return {a["name"]: [hint["line"] for hint in a["hints"]] for a in result.json["assets"]}


@pytest.mark.parametrize(
    "line",
    [
        f"{AT} [info] [browser] probe failed (spawn bsk ENOENT)",
        f"{AT} [FATAL] [browser] gave up",
        f"{AT} [info] [stderr] [browser] 连接超时",
        f"{AT} [warn] [loader] cannot load HOME/skills/browser/SKILL.md",
    ],
)
def test_a_line_about_a_failing_asset_is_shown(probe, home, line):
    line = line.replace("HOME", str(home))

    result = probe(line)

    assert (result.code, hints(result)) == (1, {"browser": [line]})


@pytest.mark.parametrize(
    "line",
    [
        f"{AT} [error] [core] ENOENT: user-state.json",
        f"{AT} [error] [core] the review of the settings failed",
        f"{AT} [info] [browser] started with 0 errors, timeout: 30",
        f"{AT} [info] [error-handler] error-handler is ready",
        f"{AT} [error] [loader] cannot load HOME/skills/browser-two/SKILL.md",
    ],
)
def test_other_lines_are_charged_to_no_asset(probe, home, line):
    result = probe(line.replace("HOME", str(home)))

    assert (result.code, hints(result)) == (0, {})
    assert "not evidence of health" in skillgauge("probe").stdout


def test_a_repeated_message_is_one_hint_with_its_count_and_latest_line(probe, home):
    lines = [f"2026-01-0{day}T10:00:00Z [error] [browser] down" for day in (1, 2, 3)]
    write_files(home / "logs", {"copy.log": lines[-1]})

    (hint,) = probe(*lines).json["assets"][0]["hints"]

    assert (hint["count"], hint["line"]) == (3, lines[-1])


def test_only_the_end_of_a_long_log_is_read(probe):
    old, new = (f"{AT} [error] [{name}] down" for name in ("review", "browser"))

    assert hints(probe(old, "x" * 5_000_000, new)) == {"browser": [new]}


def test_logs_that_tell_nothing_are_not_a_clean_result(probe, home):
    (home / "logs").mkdir()
    os.mkfifo(home / "logs/pipe.log")

    result = probe("browser failed, in a format of its own")

    assert result.code == 3
    assert "no known log format" in result.json["warnings"][0]


def test_a_hosts_own_format_is_read_and_its_routine_errors_are_not_charged(home):
    folder = write_skill(home / ".claude/skills", "bad")
    write_skill(home / ".claude/skills", "config")
    charged = f"{AT} [WARN] Failed to parse YAML frontmatter in {folder}/SKILL.md: EOF"
    routine = f"{AT} [ERROR] Failed to save config with lock: Error: ENOENT"
    write_files(home / ".claude/debug", {"session.txt": f"{routine}\n{charged}\n"})

    assert hints(skillgauge("probe", "--format=json")) == {"bad": [charged]}


class AskedHost:
    name = "asked"

    def __init__(self, answer):
        self.answer = answer
        self.starts = 0

    def roots(self, machine):
        return [machine.home]

    def locate(self, machine):
        for name in ("greet/SKILL.md", "kit/plugin.json"):
            path = machine.home / name
            yield Location(manifest=path, folder=path.parent, source="user")

    async def probe(self, machine, options):
        self.starts += 1
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer

    @hookimpl
    def skillgauge_host_adapters(self):
        return [self]


def gauge_for(host, events=None):
    write_skill(Path.home())
    servers = '{"name": "kit", "mcpServers": {"db": {"command": "a"}, "web": {"command": "b"}}}'
    write_files(Path.home(), {"kit/plugin.json": servers})
    return Gauge(Kernel([host]), on_event=None if events is None else events.append)


def test_a_host_is_started_only_when_asked_and_that_is_announced():
    host, events = AskedHost([Registration(name="greet", kind="skill"), *KIT]), []
    gauge = gauge_for(host, events)

    gauge.probe()
    assert (host.starts, events) == (0, [])

    assert gauge.probe(active=True).outcome == "ok"
    assert isinstance(events[0], Notice)
    assert "hooks and MCP servers" in events[0].message


def test_what_is_declared_but_not_registered_is_a_finding():
    answer = [
        Registration(name="kit", kind="plugin", capabilities={"mcp": ("db", "extra")}),
        Registration(name="stranger", kind="skill"),
    ]

    report = gauge_for(AskedHost(answer)).probe(active=True)

    greet, kit, stranger = report.observed
    assert report.outcome == "finding"
    assert (greet.declared, greet.registered) == ("loaded", False)
    assert (kit.missing, kit.undeclared) == ({"mcp": ("web",)}, {"mcp": ("extra",)})
    assert (stranger.declared, stranger.registered) == ("absent", True)


def test_a_host_that_cannot_start_is_not_taken_to_have_registered_nothing():
    report = gauge_for(AskedHost(TargetError("it is not on PATH"))).probe(active=True)

    assert (report.outcome, report.observed) == ("unmeasured", ())
    assert report.hosts[0].error == "it is not on PATH"


@pytest.mark.real_host
@pytest.mark.parametrize(
    ("host", "folder"),
    [
        ("claude-code", ".claude"),
        ("codex", ".agents"),
        ("deepseek", ".dsh"),
        ("workbuddy", ".codebuddy"),
    ],
)
def test_a_real_host_confirms_the_scan_with_no_model_call(host, folder, home, serve, monkeypatch):
    asked = []
    server = serve(lambda request: asked.append(request) or "ok")
    write_skill(home / folder / "skills")
    write_files(home / folder / "skills/bare", {"SKILL.md": "No frontmatter."})
    for name, value in point_at(host, server.url, home).items():
        monkeypatch.setenv(name, value)

    report = Gauge().probe(host=host, active=True)

    assert report.hosts[0].error is None
    assert {each.name: (each.declared, each.registered) for each in report.observed} == {
        "greet": ("loaded", True),
        "bare": ("loaded", True) if host in ("claude-code", "workbuddy") else ("not loaded", False),
    }
    assert asked == []


def test_the_host_is_looked_for_on_the_given_machines_path(home):
    write_skill(home / ".claude/skills")
    program = write_files(home, {"bin/claude": "#!/bin/sh\nread x; echo it ran >&2"}) / "bin/claude"
    program.chmod(0o755)
    machine = Machine(home=home, cwd=home, environ={"PATH": str(program.parent)})

    (host,) = Gauge(machine=machine).probe(active=True).hosts

    assert "it ran" in host.error


@pytest.mark.real_host
def test_deepseek_tells_which_plugin_throws_and_its_home_is_left_alone(home, serve, monkeypatch):
    server, profile = serve(lambda request: "ok"), home / ".dsh/profiles/web"
    codes = {"sound": "export function apply() {}", "broken": "throw new Error('boom')"}
    codes["broken"] = f"export function apply() {{ {codes['broken']} }}"
    codes |= dict.fromkeys(("too-new", "code-on", "code-off"), codes["sound"])
    switches = {"code-on": "!!js 1 > 2", "code-off": "!!js 1 < 2"}
    for name, code in codes.items():
        package = {"name": name, "type": "module", "dsh": {"bundle": {"patch": "p.yml"}}}
        if name == "too-new":
            package |= {"version": "1.0.0", "peerDependencies": {"@deepseek-ai/dsh-tools": "^99"}}
        files = {"package.json": json.dumps(package | {"main": "index.js"}), "index.js": code}
        files["p.yml"] = (
            f"- insert:\n  - id: {name}\n    name: {name}\n"
            f"    disabled: {switches.get(name, 'false')}\n"
        )
        write_files(profile / "node_modules" / name, files)
    layers = {"profile": {"bundles": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app", *codes]}}
    package = {"dependencies": dict.fromkeys(codes, "1"), "dsh": layers}
    manual = "---\nname: typed\ndescription: d\ndisable-model-invocation: true\n---\n"
    write_files(profile, {"package.json": json.dumps(package), "../../skills/typed.md": manual})
    for name, value in point_at("deepseek", server.url, home).items():
        monkeypatch.setenv(name, value)
    before = sorted((home / ".dsh").rglob("*"))

    report = Gauge().probe(host="deepseek", active=True)

    observed = {each.name: each for each in report.observed}
    assert [
        (observed[name].declared, observed[name].registered) for name in ("too-new", *switches)
    ] == [("unknown", False), ("unknown", True), ("unknown", False)]
    assert "is incompatible with dsh" in observed.pop("too-new").errors[0]
    assert {name: (each.is_faulty, each.errors) for name, each in observed.items()} == {
        "code-on": (False, ()),
        "code-off": (False, ()),
        "sound": (False, ()),
        "broken": (True, ("Error: boom",)),
        "typed": (False, ()),
    }
    assert (server.requests, sorted((home / ".dsh").rglob("*"))) == ([], before)


@pytest.mark.real_host
@pytest.mark.parametrize(
    ("host", "folder"), [("claude-code", ".claude"), ("workbuddy", ".codebuddy")]
)
def test_a_plugin_whose_marketplace_is_gone_is_as_the_host_has_it(
    host, folder, home, serve, monkeypatch
):
    environment = point_at(host, serve(lambda request: "ok").url, home)
    shop = put_marketplace(home / "shop", ".claude-plugin", {"kit": {}})
    for words in (("marketplace", "add", shop), ("install", "kit@shop")):
        command = [EXECUTABLES[host], "plugin", *words]
        subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True
        )
    settings = json.loads((home / folder / "settings.json").read_text())
    settings.pop("extraKnownMarketplaces", None)
    files = {"settings.json": json.dumps(settings), "plugins/known_marketplaces.json": "{}"}
    write_files(home / folder, files)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)

    observed = Gauge().probe(host=host, active=True).observed

    state = ("loaded", True) if host == "workbuddy" else ("not loaded", False)
    assert [(each.declared, each.registered) for each in observed if "kit" in each.name] == [
        state
    ] * 2
