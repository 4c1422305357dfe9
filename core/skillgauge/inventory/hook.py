"""`install --hook`: when a host starts, it says whether a model or a skill has changed."""

import json
from pathlib import Path
from typing import Any, Literal

from skillgauge.files.text import read_text, write_text
from skillgauge.kernel import InputError

COMMAND = "skillgauge check --if-changed --dry-run --format notice 2>/dev/null || true"
"""The hook's command. It is a dry run, so that it can never spend."""
_ENTRY = {"matcher": "startup", "hooks": [{"type": "command", "command": COMMAND, "timeout": 30}]}


def settle_hook(
    path: Path, *, remove: bool, dry_run: bool
) -> Literal["installed", "unchanged", "removed", "absent"]:
    """Add or remove our hook.

    Every other setting stays as it is. Raises `InputError` for a file that is not understood.
    """
    text = read_text(path) if path.exists() else ""
    try:
        settings: Any = json.loads(text.strip() or "{}")
        entries = settings.setdefault("hooks", {}).setdefault("SessionStart", [])
        others = [each for each in list.copy(entries) if each != _ENTRY]
    except (ValueError, AttributeError, TypeError, RecursionError):
        if remove and COMMAND not in text:
            return "absent"
        raise InputError("it is not plain JSON with a table of hooks") from None
    if (others != entries) != remove:
        return "absent" if remove else "unchanged"
    settings["hooks"]["SessionStart"] = others if remove else [*others, _ENTRY]
    for table, key in ((settings["hooks"], "SessionStart"), (settings, "hooks")):
        if not table[key]:
            del table[key]
    if not dry_run:
        write_text(path, json.dumps(settings, indent=2, ensure_ascii=False) + "\n")
    return "removed" if remove else "installed"
