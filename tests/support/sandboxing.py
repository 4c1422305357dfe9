"""Studies in a real sandbox, on every runner that can have one."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from support.host_rigs import MODELS
from support.host_setup import KEY, point_at
from support.skills import REPOSITORY, write_files

# Found now, since each test's PATH is made from scratch.
_PROGRAMS = {name: shutil.which(name) for name in ("bwrap", "srt", "node", "socat", "rg")}
_NEEDS = {"bubblewrap": ("bwrap",), "srt": tuple(_PROGRAMS)}

RUNNERS = ("anthropic", *MODELS)
STORED_TOKEN = "dummy-stored-token"
NOBODY = 65534


def needs(sandbox="bubblewrap"):
    missing = [name for name in _NEEDS[sandbox] if not _PROGRAMS[name]]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)} on PATH")


def target(runner):
    return f"{runner}:{MODELS.get(runner, 'claude-sonnet-4-6')}"


def connect(runner, url, home, monkeypatch, *, login="key", sandbox="bubblewrap"):
    """Points the runner at a scripted server, with a key or with a stored login."""
    environ = point_at(runner, url, home) if runner in MODELS else {"PATH": os.defpath}
    folders = (
        str(Path(_PROGRAMS[name]).parent) for name in _NEEDS.get(sandbox, ()) if _PROGRAMS[name]
    )
    environ["PATH"] = os.pathsep.join(dict.fromkeys([*environ["PATH"].split(os.pathsep), *folders]))
    for name, value in environ.items():
        monkeypatch.setenv(name, value)
    if sandbox:
        own_settings(f'[sandbox]\nname = "{sandbox}"\n')
    if login == "stored":
        _STORE_LOGIN[runner](home, monkeypatch)


def own_settings(text):
    """Adds to the settings in the store's folder, which need no trust."""
    (store := Path(os.environ["SKILLGAUGE_HOME"])).mkdir(exist_ok=True)
    with (store / "skillgauge.toml").open("a") as settings:
        settings.write(text)


def _claude_code(home, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    login = {"accessToken": STORED_TOKEN, "expiresAt": 2**42, "scopes": ["user:inference"]}
    write_files(home, {".claude/.credentials.json": json.dumps({"claudeAiOauth": login})})


def _codex(home, monkeypatch):
    monkeypatch.delenv("SCRIPTED_KEY")
    config = home / ".codex/config.toml"
    text = config.read_text().replace('env_key = "SCRIPTED_KEY"', "requires_openai_auth = true")
    login = json.dumps({"OPENAI_API_KEY": STORED_TOKEN})
    write_files(home, {".codex/config.toml": text, ".codex/auth.json": login})


def _workbuddy(home, monkeypatch):
    monkeypatch.delenv("CODEBUDDY_API_KEY")
    token = {"accessToken": STORED_TOKEN, "expiresAt": 2**42, "tokenType": "Bearer"}
    login = json.dumps({"account": {"uid": "1"}, "auth": token})
    folder = home / ".local/share/CodeBuddyExtension/Data/Public/auth"
    write_files(folder, dict.fromkeys(("auth.info", "Tencent-Cloud.coding-copilot.info"), login))


_STORE_LOGIN = {"claude-code": _claude_code, "codex": _codex, "workbuddy": _workbuddy}
SECRETS = (KEY, STORED_TOKEN)


def as_ordinary_user(folder):
    """The words by which root runs a command as `nobody`, who owns `folder`.

    Python and this checkout may lie in root's home, so the way to them is opened.
    """
    os.chown(folder, NOBODY, NOBODY)
    programs = (Path(path).resolve().parents[1] for path in _PROGRAMS.values() if path)
    needed = sorted({Path(sys.prefix), Path(sys.base_prefix), REPOSITORY, folder, *programs})
    closed = {p for path in needed for p in path.parents if not p.stat().st_mode & 0o001}
    words = [_PROGRAMS["bwrap"], "--dev-bind", "/", "/", "--die-with-parent"]
    for outer in (path for path in closed if closed.isdisjoint(path.parents)):
        words += ("--tmpfs", outer)
        for path in (path for path in needed if path.is_relative_to(outer)):
            words += ("--dir", path, "--bind", path, path)
    return [*words, "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def path_with_sandboxes():
    folders = (str(Path(path).parent) for path in _PROGRAMS.values() if path)
    return os.pathsep.join(dict.fromkeys([*os.defpath.split(os.pathsep), *folders]))
