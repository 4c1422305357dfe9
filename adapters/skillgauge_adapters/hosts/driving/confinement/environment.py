"""Keeping the user's variables, and the files above a workspace, from changing a trial."""

import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from skillgauge.kernel import TargetError

_ANY_PROGRAM = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|DO_NOT_TRACK"
    r"|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_\w+|\w+_CA_(BUNDLE|CERTS)|LD_LIBRARY_PATH"
    r"|DISABLE_(TELEMETRY|ERROR_REPORTING|AUTOUPDATER)"
    # Windows.
    r"|SYSTEM\w+|WINDIR|COMSPEC|PATHEXT|USER\w+|HOME\w+|(LOCAL)?APPDATA|PROGRAM\S+|TE?MP",
    re.IGNORECASE,
)
_STEERS_A_HOST = re.compile(
    r"(CLAUDE|ANTHROPIC|CODEX|DSH|CODEBUDDY|MAX|DISABLE|ENABLE|FORCE|BASH|MCP|OTEL|USE_BUILTIN)\w*"
    r"|(NODE|BUN)_OPTIONS|SLASH_COMMAND\w+|GIT_(DIR|WORK_TREE|INDEX_FILE)"
)
_READ_FROM_ABOVE = (
    *("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "CODEBUDDY.md"),
    *("GEMINI.md", ".env"),
    *(".claude/CLAUDE.md", ".claude/rules", ".codebuddy/CODEBUDDY.md", ".codebuddy/rules"),
    ".git",  # Hosts tell the model of the repository's state.
)


def inherited(environ: Mapping[str, str], connection: str, *, runs_own: bool) -> dict[str, str]:
    """What any program needs, and the variables that match `connection`.

    With `runs_own`, the host will run the user's own commands, which may need any other variable.
    """
    return {
        name: value
        for name, value in environ.items()
        if _ANY_PROGRAM.fullmatch(name)
        or re.fullmatch(connection, name)
        or (runs_own and not _STEERS_A_HOST.fullmatch(name))
    }


def neutral_folder() -> Path:
    """A temporary folder with nothing above it that a host would put in its prompt."""
    system = Path(os.environ.get("SYSTEMROOT", ""), "Temp")
    usable = [
        folder.resolve()
        for folder in (Path(tempfile.gettempdir()), Path("/tmp"), Path("/var/tmp"), system)
        if folder.is_absolute() and os.access(folder, os.W_OK)
    ]
    for folder in usable:
        if _instructions_above(folder) is None:
            return folder
    raise TargetError(
        f"A host would read {_instructions_above(usable[0])} in every trial. "
        "Set TMPDIR to a folder that is not below it."
    )


def _instructions_above(folder: Path) -> Path | None:
    paths = (each / name for each in (folder, *folder.parents) for name in _READ_FROM_ABOVE)
    return next(filter(os.path.exists, paths), None)
