"""Finding a host's program, and asking for its version."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from typing import Any

from skillgauge.kernel import InputError, Machine, TargetError

_VERSION = re.compile(r"\d+\.\d+[\w.+-]*")
_versions: dict[tuple[str, str, int], str] = {}
_VERSION_SECONDS = 60


def find_program(host: str, executable: str, options: Mapping[str, Any], machine: Machine) -> str:
    """An absolute path, from `[runners.HOST]` of the settings or else from PATH."""
    setting = f"`executable` under [runners.{host}] in skillgauge.toml"
    named = options.get("executable", executable)
    if not isinstance(named, str):
        raise InputError(f"{setting} must be a path, in quotes.")
    path = machine.environ.get("PATH", os.defpath)
    if found := shutil.which(os.path.expanduser(named), path=path):
        if found.lower().rstrip(". ").endswith((".cmd", ".bat")):
            raise TargetError(
                f"{found} is a batch file, and cmd.exe would run parts of its arguments as "
                f"commands. Install the native {executable}.exe, and name it in {setting}."
            )
        return os.path.abspath(found)
    if "executable" in options:
        raise TargetError(f"{named} is not a program that can be run. Correct {setting}.")
    raise TargetError(
        f"{host} needs `{executable}`, which is not on PATH. Install it, or set {setting}."
    )


def version_of(program: str, home_variable: str) -> str:
    """Asked again only once the program's file has been replaced."""
    try:
        # Links to one file share its answer, unless it could tell them apart by their names.
        file = os.path.basename(program), os.path.realpath(program), os.stat(program).st_ctime_ns
        if file not in _versions:
            _versions[file] = _ask_version(program, home_variable)
        return _versions[file]
    except (OSError, subprocess.TimeoutExpired) as error:
        raise TargetError(f"`{program} --version` failed: {error}.") from error


def _ask_version(program: str, home_variable: str) -> str:
    # A host may write to its home even for this.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        done = subprocess.run(
            [program, "--version"],
            env={**os.environ, home_variable: home},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_VERSION_SECONDS,
        )
    if done.returncode == 0 and (version := _VERSION.search(done.stdout)):
        return version[0]
    said = (done.stderr or done.stdout).strip()[-300:] or "no output"
    raise TargetError(f"`{program} --version` gave no version ({said}). Reinstall it.")
