"""What all commands share: a `Gauge` going in; a rendered report and an exit code coming out."""

import copy
import errno
import io
import json
import shlex
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

import click
from attrs import frozen

from skillgauge.cli.plugins import completing, kernel_of
from skillgauge.cli.progress import Progress
from skillgauge.files.terminal import discard, say
from skillgauge.files.text import write_text
from skillgauge.gauge import Gauge
from skillgauge.kernel.errors import InputError, SkillgaugeError
from skillgauge.kernel.manager import Kernel, explain, pick
from skillgauge.kernel.protocols import ReportSink
from skillgauge.kernel.rendering import rendered, write_report
from skillgauge.kernel.reports import Outcome, Report
from skillgauge.settings import default_home, load_settings

_TRUST_FLAG = "--trust-settings"
_WORDS = "skillgauge.words"
_EXIT_CODES = {"ok": 0, "finding": 1, "unmeasured": 3}
_BAD_INPUT = 2
_BAD_PATH = (errno.EACCES, errno.ENAMETOOLONG)

_Produce = Callable[[], Report]


@frozen(kw_only=True)
class ErrorReport(Report):
    """Keeps the promise that `--format json` always prints one object."""

    command = "error"
    error: str

    @property
    def outcome(self) -> Outcome:
        return "unmeasured"


def reporting(command: click.Command, call: Callable[[_Produce], Report] = call) -> click.Command:
    """A copy of a command, or of a group of them, that renders the report that it returns."""
    command = copy.copy(command)
    if isinstance(command, click.Group):
        command.commands = {name: reporting(each, call) for name, each in command.commands.items()}
        if not command.invoke_without_command:
            return command
    callback = command.callback
    assert callback is not None

    def invoke(format_: str, output: Sequence[Path], exit_zero: bool, **arguments: Any) -> None:
        context = click.get_current_context()
        if context.invoked_subcommand is None:
            code = _execute(context, lambda: call(partial(callback, **arguments)), format_, output)
            context.exit(0 if exit_zero and code == 1 else code)

    command.callback = invoke
    command.parse_args = partial(_parse, command.parse_args)  # type: ignore[method-assign]
    command.params = [
        *command.params,
        click.Option(
            ["--format", "format_"],
            default="terminal",
            metavar="NAME",
            shell_complete=completing(lambda context: kernel_of(context).report_sinks),
            help="terminal (the default), json, markdown, junit, html, or a plugin's.",
        ),
        click.Option(
            ["--output"],
            type=click.Path(dir_okay=False, writable=True, path_type=Path),
            multiple=True,
            help="Also write the report here, in the format that the extension names. Repeatable.",
        ),
        click.Option(
            [_TRUST_FLAG],
            is_flag=True,
            callback=_note_trust,
            expose_value=False,
            help="Accept this folder's skillgauge.toml, whatever it holds. For CI.",
        ),
        click.Option(["--exit-zero"], is_flag=True, help="Exit 0, not 1, on a finding."),
    ]
    return command


def _note_trust(context: click.Context, parameter: click.Parameter, is_given: bool) -> None:
    if is_given:
        context.meta[_TRUST_FLAG] = True  # A group shares `meta` with its commands.


def _parse(
    parse: Callable[[click.Context, list[str]], list[str]], context: click.Context, args: list[str]
) -> list[str]:
    """A refused command line is parsed again, leniently, for its `--format`."""
    words = list(args)  # The parser empties its list.
    context.meta[_WORDS] = [*_command_names(context), *words]
    try:
        return parse(context, args)
    except click.UsageError as error:
        lenient = click.Context(
            context.command, resilient_parsing=True, ignore_unknown_options=True
        )
        given, *_ = context.command.make_parser(lenient).parse_args(words)
        if str(given.get("format_")).lower() == "json":
            _print_as_json(error.format_message())
        raise


def _command_names(context: click.Context) -> list[str]:
    return [*_command_names(context.parent), str(context.info_name)] if context.parent else []


def _with_way_to_resume(report: Report, words: Sequence[str]) -> Report:
    waits = getattr(report, "resets_at", None) and "--wait" not in words
    place = words.index("--") if "--" in words else len(words)
    resuming = ["skillgauge", *words[:place], *(["--wait"] if waits else []), *words[place:]]
    verb = "starts over, because of --fresh" if "--fresh" in words else "resumes"
    when = "sleeps until then, and " if waits else ""
    way = f"Finished trials are stored. This {when}{verb}: {shlex.join(resuming)}"
    report = copy.copy(report)
    object.__setattr__(report, "warnings", (*report.warnings, way))
    return report


def _print_as_json(error: str) -> None:
    # Not through a sink: settings that cannot be read leave no plugins.
    click.echo(json.dumps(ErrorReport(error=error).to_dict()))


def _execute(
    context: click.Context, produce: _Produce, format_: str, outputs: Sequence[Path]
) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    report: Report | None = None
    try:
        # `trust` is how the user answers a refusal, and it only shows the file.
        is_trusted = (
            _TRUST_FLAG in context.meta or context.find_root().invoked_subcommand == "trust"
        )
        load_settings(default_home(), Path.cwd(), trusted=is_trusted)
        kernel = kernel_of(context)
        # The sinks are found first, so that a typo is not discovered after the money is spent.
        sink = pick(kernel.report_sinks, format_.lower(), "format")
        files = {output: _sink_for(kernel, output) for output in outputs}
        # Whatever a plugin or a library prints must not land in the report.
        with Progress() as progress, redirect_stdout(sys.stderr):
            confirm = progress.confirm if sys.stdin and sys.stdin.isatty() else None
            context.obj = Gauge(
                kernel,
                on_event=progress.show,
                confirm=confirm,
                trust_settings=is_trusted,
            )
            report = produce()
        if is_cut_short := getattr(report, "usage_limit", None):  # Only a study's report has it.
            report = _with_way_to_resume(report, context.meta[_WORDS])
        shown = copy.copy(report)
        if sink.name == "terminal":  # Its reader has already seen some of the warnings.
            unseen = tuple(each for each in report.warnings if each not in progress.warned)
            object.__setattr__(shown, "warnings", unseen)
        _print(sink, shown)
        for output, file_sink in files.items():
            write_text(output, rendered(file_sink, report))
    except (KeyboardInterrupt, click.Abort):
        say("Interrupted. Finished trials are stored: the same command resumes.")
        return 128 + signal.SIGINT
    except (SkillgaugeError, OSError) as raised:
        error = raised if isinstance(raised, SkillgaugeError) else _from_the_system(raised)
        say(f"Error: {error}")
        if report is None and format_.lower() == "json":
            _print_as_json(str(error))
        return _BAD_INPUT if isinstance(error, InputError) else _EXIT_CODES["unmeasured"]
    return _EXIT_CODES["unmeasured" if is_cut_short else report.outcome]


def _from_the_system(error: OSError) -> SkillgaugeError:
    """Turn an `OSError` into one of our errors.

    Even asking whether a path exists can fail: it may be too long, or we may lack permission.
    """
    if error.filename is None:
        return SkillgaugeError(explain(error))
    kind = InputError if error.errno in _BAD_PATH else SkillgaugeError
    return kind(f"{error.filename}: {error.strerror}.")


def _sink_for(kernel: Kernel, output: Path) -> ReportSink:
    if not output.absolute().parent.is_dir():
        raise InputError(f"--output {output}: the folder {output.parent} does not exist.")
    sinks = {
        end: sink for sink in reversed([*kernel.report_sinks.values()]) for end in sink.extensions
    }
    return pick(sinks, output.suffix.lower(), "format with the extension")


def _print(sink: ReportSink, report: Report) -> None:
    """A reader that has gone, as after `| head`, changes neither the files nor the exit code."""
    try:
        write_report(sink, report, sys.stdout)
        sys.stdout.flush()
    except BrokenPipeError:
        discard(sys.stdout)
