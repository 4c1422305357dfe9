"""Flags that mean the same in every command that has them.

The types are for the fields of a request. The decorators give a plugin's command the same flags.
"""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import click
from attrs import fields_dict

from skillgauge.files.text import decode, read_text
from skillgauge.replay.options import ReplayOptions
from skillgauge.settings.flags import Argument, Flag, FlagsOf
from skillgauge.study.parameters import ANY_PATH as ANY_PATH
from skillgauge.study.parameters import Decorator, parameter
from skillgauge.study.workbench import PathLike, Paths


def replay_flags_except(*left_out: str) -> FlagsOf:
    if "allowed_tools" in left_out:  # It takes no trials of a suite.
        left_out += ("sandbox", "user_model", "case_ids")
    names = tuple(name for name in fields_dict(ReplayOptions) if name not in left_out)
    return FlagsOf(ReplayOptions, names)


def read_response(path: Path) -> str:
    return decode(sys.stdin.buffer.read(), path) if str(path) == "-" else read_text(path)


SkillPaths = Annotated[Paths, Argument(metavar="[PATH]...")]
PathArgument = Annotated[PathLike, Argument()]
Model = Annotated[str, Flag(metavar="TARGET", help="RUNNER:MODEL to measure.")]
LastModel = Annotated[
    str | None, Flag(metavar="TARGET", help="RUNNER:MODEL to measure.  [default: the last check's]")
]
Inherit = Annotated[
    bool, Flag("--no-inherit", help="Take no model, judge or sandbox from the last check.")
]
Cases = Annotated[
    PathLike | None, Flag(help="A suite to use in place of the skill's own. For one skill only.")
]
Options = Annotated[ReplayOptions | None, replay_flags_except()]
AllCases = Annotated[bool, Flag(help="With --against, run all of a large suite.")]
Pairwise = Annotated[bool, Flag(help="Also have the judge compare the two arms' results, blind.")]
THRESHOLD = Flag(metavar="POINTS", help="The smallest drop that counts as degraded.  [default: 20]")


def replay_options_except(*left_out: str) -> Decorator:
    """Add the flags of a command that calls a model, and pass them on as `options`."""
    return parameter("options", Annotated[ReplayOptions, replay_flags_except(*left_out)])


def replay_options_only(*names: str) -> Decorator:
    return parameter("options", Annotated[ReplayOptions, FlagsOf(ReplayOptions, names)])


paths = parameter("paths", SkillPaths, ())
model = parameter("model", Model)
cases = parameter("cases", Cases, None)
threshold = partial(click.option, "--threshold", type=float, **THRESHOLD.settings)
replay_options = replay_options_except()
