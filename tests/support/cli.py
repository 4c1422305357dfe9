"""The command line, in process for speed or as a real process."""

import json
import signal
import subprocess
import sys
from typing import NamedTuple

from click.testing import CliRunner

from skillgauge.cli import cli

PROGRAM = (sys.executable, "-m", "skillgauge")


class Outcome(NamedTuple):
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def skillgauge(*arguments, stdin=None):
    """An exception that would reach the user as a traceback fails the test."""
    result = CliRunner().invoke(cli, [*map(str, arguments)], stdin, catch_exceptions=False)
    return Outcome(result.exit_code, result.stdout, result.stderr)


def heed_signals():
    """For `preexec_fn`. A background job, as CI may be, passes on the signals that it ignores."""
    for each in (signal.SIGINT, signal.SIGHUP):
        signal.signal(each, signal.SIG_DFL)


def skillgauge_process(*arguments):
    done = subprocess.run([*PROGRAM, *map(str, arguments)], capture_output=True, text=True)
    return Outcome(done.returncode, done.stdout, done.stderr)
