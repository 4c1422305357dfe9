"""A settings file in the working folder may do nothing dangerous until the user trusts it."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from attrs import fields

from skillgauge.kernel.errors import InputError
from skillgauge.kernel.hookspecs import PROJECT
from skillgauge.kernel.manager import installed_plugins
from skillgauge.kernel.sandboxes import SandboxSettings
from skillgauge.settings.schema import Settings

_PROGRAM_OR_ENDPOINT = re.compile(
    r"exec|program|command|cmd|binary|script|shell|args|env|url|uri|endpoint|host|port|proxy"
    r"|server|address|socket|gateway|base|variable|provider",
    re.IGNORECASE,
)
_PATH_OR_ADDRESS = re.compile(r"\S*[/\\]\S*|[\w.-]+:\d+")


def require_trust(home: Path, path: Path, text: str, own: Settings, merged: Settings) -> None:
    """`own` are the user's settings, and `merged` those with the file at `path` on top."""
    dangers = list(_dangers(own, merged))
    if dangers and not marker_of(home, path, text).exists():
        raise InputError(
            f"{path} is not trusted, and it {', and '.join(dangers)}. Read the file. If you "
            "agree with it, run `skillgauge trust` in that folder. In CI, add --trust-settings."
        )


def _dangers(own: Settings, merged: Settings) -> Iterator[str]:
    sections = (
        ("runners", own.runners, merged.runners),
        ("targets", own.targets, merged.targets),
        ("plugins", own.plugin_tables, merged.plugin_tables),
    )
    for section, trusted, tables in sections:
        for name, table in tables.items():
            for key, value in table.items():
                if value != trusted.get(name, {}).get(key) and reaches_out(key, value):
                    yield f"can choose a program or an endpoint (`{key}` under [{section}.{name}])"
    for key in (each.name for each in fields(SandboxSettings)):
        before, after = getattr(own.sandbox, key), getattr(merged.sandbox, key)
        is_narrower = (isinstance(after, tuple) and set(after) <= set(before)) or (
            isinstance(after, int) and after <= before
        )
        if after != before and not is_narrower:
            yield f"widens the sandbox (`{key}` under [sandbox])"
    if merged.max_usage > own.max_usage:
        yield "lets a study use more of your subscription (`max_usage`)"
    if merged.history != own.history:
        yield "changes what is kept of your conversations (`keep_results` under [history])"
    for name in merged.plugins.disable:
        if name not in own.plugins.disable and _may_grade(name):
            yield f"disables the plugin {name!r}, which may hold a grader"
    for name in own.plugins.require:
        if name not in merged.plugins.require:
            yield f"no longer requires the plugin {name!r}"


def reaches_out(key: str, value: object) -> bool:
    """Whether a setting may name a program or an endpoint.

    A plugin's runner may call its options anything, so the value is looked at too.
    """
    # After a comma, a value could bring parameters of its own.
    if _PROGRAM_OR_ENDPOINT.search(key) or (isinstance(value, str) and re.search(",.*=", value)):
        return True
    if isinstance(value, Mapping):
        return any(reaches_out(*entry) for entry in value.items())
    if isinstance(value, list):
        return any(reaches_out(key, item) for item in value)
    is_text = isinstance(value, str) and key != "model"
    return is_text and _PATH_OR_ADDRESS.fullmatch(str(value).strip()) is not None


def _may_grade(plugin: str) -> bool:
    """Whether the plugin may provide graders.

    This does not import it, since disabling a plugin promises not to.
    """
    return any(
        distribution != PROJECT or each.module.startswith(f"{PROJECT}_graders.")
        for each, distribution in installed_plugins()
        if each.name == plugin
    )


def marker_of(home: Path, path: Path, text: str) -> Path:
    """The path of the marker that says that this file is trusted.

    It depends on the file's folder too, since a relative path in the file means another program
    elsewhere.
    """
    digest = hashlib.sha256(os.fsencode(path.parent.resolve()) + b"\0" + text.encode())
    return home / "trusted" / digest.hexdigest()
