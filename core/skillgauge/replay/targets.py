"""A target as the user wrote it, and the options that its runner is given."""

import re
from pathlib import Path
from typing import Any

from attrs import fields

from skillgauge.files.records import checked
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.manager import Kernel, pick
from skillgauge.kernel.pipelines import RunsPhases
from skillgauge.kernel.protocols import Runner, TakesParameters
from skillgauge.kernel.targets import Target
from skillgauge.settings import Settings


def resolve(settings: Settings, text: str) -> Target:
    """Parse a target, or the name of a `[targets.NAME]` with more parameters after it."""
    name, comma, more = text.strip().partition(",")
    if (table := settings.targets.get(name)) is None:
        if settings.targets and ":" not in name:
            names = ", ".join(settings.targets)
            raise InputError(f"{name!r} is not a target. Write RUNNER:MODEL, or one of {names}.")
        return Target.parse(text)
    if missing := {"runner", "model"} - table.keys():
        raise InputError(f"[targets.{name}] in skillgauge.toml needs `{min(missing)}`.")
    own = {key: value for key, value in table.items() if key not in ("runner", "model")}
    target = Target.parse(f"{table['runner']}:{table['model']}").having(own)
    return target.having(Target.parse(f"any:any{comma}{more}").options)


def resolve_from_file(settings: Settings, kernel: Kernel, text: str, usual_runner: str) -> Target:
    """Resolve a target that a file names.

    The file may be a stranger's, so it can choose an endpoint or a program only by a name.
    """
    from skillgauge.settings.trust import reaches_out

    for key in re.findall(r",\s*([\w-]+)\s*=", text):
        if reaches_out(key, ""):
            raise InputError(f"`{key}` can be set only in a [targets.NAME] of the settings.")
    name = text.partition(",")[0].strip()
    is_whole = ":" in name or name in settings.targets
    target = resolve(settings, text if is_whole else f"{usual_runner}:{text}")
    require_valid(settings, target, pick(kernel.runners, target.runner, "runner"))
    return target


def options_of(settings: Settings, target: Target) -> dict[str, Any]:
    return {**settings.runners.get(target.runner, {}), **target.options}


def require_valid(settings: Settings, target: Target, runner: Runner) -> None:
    if not isinstance(runner, TakesParameters):
        # A pipeline hands them on to its phases.
        if target.parameters and not isinstance(runner, RunsPhases):
            raise InputError(f"{target}: {runner.name} takes no parameters. Leave them out.")
        return
    options, known = options_of(settings, target), [f.name for f in fields(runner.parameters)]
    for name in options.keys() - known:
        where = target if name in target.options else f"[runners.{runner.name}] in skillgauge.toml"
        raise InputError(
            f"{where}: {name!r} is not a setting of {runner.name}. It has {', '.join(known)}."
        )
    checked(options, runner.parameters, Path(f"{target.runner}:{target.model}"), "settings")
