"""Conversations with any of the seven real hosts, which write their own transcripts."""

import json
import re
import subprocess
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

from skillgauge.kernel import Machine, ToolCall, Usage
from skillgauge.testing import Reply, ScriptedServer
from support import agents, host_rigs
from support.host_setup import point_at
from support.skills import write_files

EVERY_HOST = [
    *(pytest.param(name, marks=pytest.mark.real_host) for name in host_rigs.HOSTS),
    *agents.AGENTS,
]

_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "maxAttempts": 1},
}
_SWITCHES = {
    "opencode": {
        **dict.fromkeys(("OPENCODE_DISABLE_AUTOUPDATE", "OPENCODE_PURE"), "1"),
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "npm_config_offline": "true",
    },
    "gemini": dict.fromkeys(("GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH"), "true"),
}


class RealHost:
    """A host in `home`, with a scripted model. `billed` adds up what the model has billed."""

    def __init__(self, name, home):
        self.name = name
        self.home = home
        self.billed = Usage()
        self._rigs = agents if name in agents.MODELS else host_rigs
        self.model = self._rigs.MODELS[name]
        self.skills_folder = host_rigs.INSTALLED_SKILLS.get(name, ".agents/skills")
        self._plan = []
        self._calls = 0
        self._exits = ExitStack()

    def __enter__(self):
        url = self._exits.enter_context(ScriptedServer(self._reply)).url
        if self._rigs is agents:
            self.environ = agents.environment(self.name, url, self.home)
            self.environ |= _SWITCHES.get(self.name, {})
        else:
            self.environ = point_at(self.name, url, self.home)
        if self.name == "gemini":
            write_files(self.home, {".gemini/settings.json": json.dumps(_GEMINI_SETTINGS)})
        self.machine = Machine(home=self.home, cwd=Path.cwd(), environ=self.environ)
        return self

    def __exit__(self, *error):
        self._exits.close()

    def load(self, skill):
        return self.read(skill) if self.name == "codex" else self._rigs.load_skill(self.name, skill)

    def read(self, skill):
        return self._rigs.read_file(self.name, self.home / self.skills_folder / skill / "SKILL.md")

    def shell(self, command):
        return self._rigs.shell(self.name, command)

    def say(self, prompt, *steps, model=None, resume=False, fork=False):
        """One turn. Each step is a `ToolCall`, or the text with which the model ends a task."""
        self._plan = list(steps)
        command = self._command(prompt, model or self.model, resume or fork, fork)
        done = subprocess.run(
            command, env=self.environ, input=b"", capture_output=True, timeout=300, check=False
        )
        assert (done.returncode, self._plan) == (0, []), done.stderr

    def multiply(self, times):
        """Add copies of Claude Code's transcripts so far, each as a conversation of its own."""
        for path in list(self.home.glob(".claude/projects/*/*.jsonl")):
            for _ in range(times):
                salt = uuid.uuid4()

                def renamed(found, salt=salt):
                    return str(uuid.uuid5(salt, found[0]))

                text = _UUID.sub(renamed, path.read_text("utf-8"))
                text = text.replace('"msg_', f'"msg_{salt.hex}')
                path.with_name(_UUID.sub(renamed, path.name)).write_text(text, "utf-8")

    def _reply(self, request):
        if not request.tools:
            return Reply("A title, which no transcript bills")
        self._calls += 1
        usage = Usage(100 + self._calls, 20 + self._calls, cache_read_tokens=30)
        self.billed += usage
        step = self._plan.pop(0) if self._plan else "Done."
        headers = {"request-id": f"req_{uuid.uuid4().hex}"}
        if isinstance(step, ToolCall):
            return Reply("One moment.", [step], usage=usage, headers=headers)
        return Reply(step, usage=usage, headers=headers)

    def _command(self, prompt, model, resume, fork):
        match self.name:
            case "codex":
                which = ["resume", "--last"] * resume
                if fork:
                    which = ["fork", max(self.home.rglob("rollout-*.jsonl")).stem[-36:]]
                return ["codex", "exec", "--skip-git-repo-check", "-m", model, *which, prompt]
            case "deepseek":
                sessions = sorted(self.home.glob(".dsh/sessions/*/session-*"), key=_changed_at)
                which = ["--session-id", sessions[-1].name] if resume else []
                return ["dsh", "--profile", "headless", *which, prompt]
            case "opencode":
                which = ["--continue"] * resume + ["--fork"] * fork
                return ["opencode", "run", "-m", model, *which, prompt]
            case "copilot":
                quiet = ["--no-auto-update", "--disable-builtin-mcps", "--disable-client-telemetry"]
                allowed = ["--allow-all-tools", f"--add-dir={self.home}"]
                which = ["--continue"] * resume
                return ["copilot", f"--model={model}", *quiet, *allowed, *which, "-p", prompt]
            case "gemini":
                allowed = ["--yolo", f"--include-directories={self.home}"]
                which = ["--resume=latest"] * resume
                return ["gemini", f"--model={model}", *allowed, *which, "-p", prompt]
        program = "claude" if self.name == "claude-code" else "codebuddy"
        which = ["-c"] * resume + ["--fork-session"] * fork
        allowed = ["--allowedTools", "Skill", "Read", "Bash"]
        return [program, *allowed, "--model", model, "-p", *which, prompt]


def _changed_at(path):
    return path.stat().st_mtime_ns
