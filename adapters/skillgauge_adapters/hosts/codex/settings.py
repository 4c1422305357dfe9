"""The settings with which Codex runs a trial, as `-c` takes them."""

import json
import os
import stat
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from skillgauge.files.programs import outermost, without_links
from skillgauge_adapters.driver import Site

# Set through `-c`, which unlike `--disable` accepts a name that this version does not know.
_FEATURES_OFF = (
    *("plugins", "remote_plugin", "apps", "hooks", "memories", "goals", "shell_snapshot"),
    *("browser_use", "computer_use", "image_generation", "skill_mcp_dependency_install"),
    # What a subagent reads and spends is missing from the events.
    *("multi_agent", "multi_agent_v2"),
    "unbounded_connection_retries",
)
COMMON: dict[str, Any] = {
    **{f"features.{feature}": False for feature in _FEATURES_OFF},
    "agents.enabled": False,
    "analytics.enabled": False,
    "approval_policy": "never",
    "notify": [],
    "project_root_markers": [],
    "skills.bundled.enabled": False,
    "skills.include_instructions": True,
}
READ_ONLY: Mapping[str, Any] = {"sandbox_mode": "read-only"}
WORKSPACE_WRITE: Mapping[str, Any] = {
    "sandbox_mode": "workspace-write",
    "sandbox_workspace_write.writable_roots": [],
    "sandbox_workspace_write.network_access": False,
    # Other trials' workspaces are there.
    "sandbox_workspace_write.exclude_slash_tmp": True,
}


def own_sandbox(
    site: Site, programs: list[Path], variables: Mapping[str, str], *, writes: bool
) -> dict[str, Any]:
    """Codex's sandbox, set to allow what ours does."""
    workspace, isolation = site.workspace, site.workspace.isolation
    assert isolation is not None
    own = (workspace.cwd, workspace.tmp, workspace.user_home, *workspace.added_folders)
    hidden = (p for p in isolation.hidden if any(map(p.is_relative_to, isolation.readable)))
    access = {
        **dict.fromkeys(map(str, (*hidden, *workspace.replaced, *_private_settings())), "none"),
        **dict.fromkeys(map(str, (*own, workspace.cwd / ".git") if writes else ()), "write"),
    }
    return {
        **showing([*isolation.readable, *own, workspace.tree, *programs], access),
        "shell_environment_policy": {"inherit": "none", "set": variables},
        "allow_login_shell": False,
    }


def showing(readable: list[Path], access: Mapping[str, str] = {}) -> dict[str, Any]:
    """Codex's sandbox with only these paths, and with other `access` to some."""
    # Each path costs tokens, since Codex tells the model of it. `:minimal` has /usr and /etc.
    added = (path for path in without_links(readable) if not path.startswith(("/usr/", "/etc/")))
    paths = {":minimal": "read", **dict.fromkeys(added, "read"), **access}
    return {"default_permissions": "trial", "permissions.trial.filesystem": paths}


@cache
def _private_settings() -> tuple[Path, ...]:
    """What this user can read in /etc and others cannot, such as passwords and keys for root."""
    found = []
    for parent, folders, files in os.walk("/etc"):
        for path in (Path(parent, name) for name in (*folders, *files)):
            if os.access(path, os.R_OK) and not path.lstat().st_mode & stat.S_IROTH:
                found.append(path)
    return outermost(path.resolve() for path in found)


def overrides(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        yield from ("-c", f"{key}={_toml(value)}")


def _toml(value: Any) -> str:
    """A value as TOML on one line, which a TOML library does not offer."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)
