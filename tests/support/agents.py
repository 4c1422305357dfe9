"""The real OpenCode, Copilot CLI and Gemini CLI, set up to talk to a scripted server alone."""

import json
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

import pytest

from skillgauge.kernel import Kernel, ToolCall
from skillgauge.testing import RunnerRig
from support.sandboxing import STORED_TOKEN
from support.skills import write_files

MODELS = {"opencode": "scripted/m", "copilot": "gpt-5.5", "gemini": "gemini-2.5-flash"}
PROGRAMS = {name: shutil.which(name) for name in (*MODELS, "node")}
AGENTS = [
    pytest.param(
        name,
        marks=[
            pytest.mark.real_host,
            pytest.mark.skipif(not PROGRAMS[name], reason=f"`{name}`, from npm, is not on PATH"),
        ],
    )
    for name in MODELS
]
# Copilot CLI unpacks itself into its cache, which is too slow to do for each test.
_CACHE = Path(tempfile.gettempdir(), f"skillgauge-test-cache-{os.getuid()}")


def environment(agent, url, home):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "{env:SCRIPTED_KEY}"},
        "models": {"m": {}},
    }
    own = {
        "opencode": {
            "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"scripted": provider}}),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "SCRIPTED_KEY": "dummy-key",
        },
        "copilot": {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy-key",
            "COPILOT_CACHE_HOME": str(_CACHE),
        },
        "gemini": {"GEMINI_API_KEY": "dummy-key", "GOOGLE_GEMINI_BASE_URL": url},
    }
    folders = (os.path.dirname(PROGRAMS[name]) for name in (agent, "node"))
    return own[agent] | {
        "HOME": str(home),
        "PATH": os.pathsep.join((*folders, os.defpath)),
        "LANG": "C.UTF-8",
        "DO_NOT_TRACK": "1",
        # Whatever it still tries to reach ends at the scripted server, which refuses it.
        "HTTPS_PROXY": url,
        "NO_PROXY": "127.0.0.1",
    }


def connect(agent, url, home, monkeypatch, *, login="key"):
    environ = environment(agent, url, home)
    if login == "stored":
        assert agent == "opencode"
        del environ["SCRIPTED_KEY"]
        settings = json.loads(environ["OPENCODE_CONFIG_CONTENT"])
        del settings["provider"]["scripted"]["options"]["apiKey"]
        environ["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)
        stored = json.dumps({"scripted": {"type": "api", "key": STORED_TOKEN}})
        write_files(home, {".local/share/opencode/auth.json": stored})
    for name, value in environ.items():
        monkeypatch.setenv(name, value)


def load_skill(agent, name):
    tool = "activate_skill" if agent == "gemini" else "skill"
    return ToolCall(tool, {"skill" if agent == "copilot" else "name": name})


def read_file(agent, path):
    tools = {
        "opencode": ("read", "filePath"),
        "copilot": ("view", "path"),
        "gemini": ("read_file", "file_path"),
    }
    return ToolCall(tools[agent][0], {tools[agent][1]: str(path)})


def shell(agent, command):
    tool = "run_shell_command" if agent == "gemini" else "bash"
    return ToolCall(tool, {"command": command, "description": "Run a command"})


def rig(agent):
    return RunnerRig(
        runner=Kernel().runners[agent],
        model=MODELS[agent],
        environment=partial(environment, agent),
        load_skill=partial(load_skill, agent),
        read_file=partial(read_file, agent),
        installed_skills=".agents/skills",
    )
