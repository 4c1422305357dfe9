"""What every command must do."""

import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, redirect_stdout
from typing import TYPE_CHECKING

from attrs import field, frozen

from skillgauge.kernel import Command, Kernel, Machine, Report
from skillgauge.testing.conformance.expecting import expect, folder_with, raising_only

if TYPE_CHECKING:
    import click


@frozen(kw_only=True)
class CommandRig:
    command: Command
    arguments: Sequence[str] = ()
    """What a user types after its name. It runs in a temporary folder, with an empty store."""
    files: Mapping[str, str] = field(factory=dict)
    """The files in the temporary folder that the command runs in."""
    plugins: Sequence[object] = ()
    """Plugins to register beside the installed ones, such as a `ScriptedRunner`."""


def has_help(rig: CommandRig) -> None:
    without = [command.name for command in _within(rig.command.build()) if not command.help]
    expect(without, [], "the commands that have no help")


def leaves_the_shared_flags_free(rig: CommandRig) -> None:
    commands = _within(rig.command.build())
    flags = {flag for command in commands for each in command.params for flag in each.opts}
    expect(sorted(flags & {"--format", "--output", "--exit-zero"}), [], "the shared flags it takes")


def returns_a_report(rig: CommandRig) -> None:
    report, _ = _invoke(rig)
    expect(isinstance(report, Report), True, f"whether {report!r} is a Report")
    assert isinstance(report, Report)
    with raising_only(given="its own report to render"):
        json.dumps(report.to_dict(), allow_nan=False)
        list(report.blocks())
        list(report.items())


def prints_nothing(rig: CommandRig) -> None:
    expect(_invoke(rig)[1], "", "what it printed")


COMMAND_CHECKS: Sequence[Callable[[CommandRig], None]] = (
    has_help,
    leaves_the_shared_flags_free,
    returns_a_report,
    prints_nothing,
)


def _within(command: "click.Command") -> Iterator["click.Command"]:
    yield command
    for inner in getattr(command, "commands", {}).values():
        yield from _within(inner)


def _invoke(rig: CommandRig) -> tuple[object, str]:
    from skillgauge import Gauge

    with folder_with(rig.files) as folder, chdir(folder), redirect_stdout(io.StringIO()) as printed:
        machine = Machine(home=folder.parent, cwd=folder, environ={})
        gauge = Gauge(Kernel(rig.plugins), home=folder.parent / "store", machine=machine)
        with raising_only(given=f"the arguments {list(rig.arguments)}"):
            result = rig.command.build().main([*rig.arguments], standalone_mode=False, obj=gauge)
    return result, printed.getvalue()
