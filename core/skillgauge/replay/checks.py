"""The `command` checks of a study. Each runs once for each trial, and its result is stored."""

import asyncio
import os
import re

from skillgauge.files.masking import Masker, stand_ins
from skillgauge.kernel.cases import ANSWER_FILE, LAST_MESSAGE_FILE, Case
from skillgauge.kernel.errors import TrialError
from skillgauge.kernel.trials import Check, Trace
from skillgauge.replay.missing_software import MissingSoftware, reported_missing
from skillgauge.replay.sandboxing import Sandboxing
from skillgauge.replay.under_way import UnderWay
from skillgauge.store import Store
from skillgauge.store.blobs import digest_of
from skillgauge.store.checks import CommandResult
from skillgauge.store.inputs import digest
from skillgauge.suites.masked_grades import UNKNOWN, has_masked_files

_REASON_CHARACTERS = 2000
_NOT_INSTALLED = re.compile(
    r"^\S*sh: (?:line )?\d+: ([\w.+-]+): (?:command )?not found$|: No module named (pytest)$", re.M
)


class CommandChecks:
    """Runs checks that are commands.

    Until it has a sandbox and `begin` is called, it gives only stored results.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._seconds = 0.0
        self._sandboxing: Sandboxing | None = None
        self._missing: MissingSoftware | None = None
        self._slots = asyncio.Semaphore(1)
        self._under_way = UnderWay()

    def begin(self, sandboxing: Sandboxing, jobs: int, seconds: float, under_way: UnderWay) -> None:
        self._seconds, self._under_way = seconds, under_way
        self._sandboxing, self._slots = sandboxing, asyncio.Semaphore(jobs)
        self._missing = MissingSoftware(lambda: sandboxing, {})

    async def check(self, case: Case, trace: Trace, trial: int, command: str) -> Check:
        """Raises `TrialError` for a mishap that another try may be spared."""
        added = sorted((file.path, digest_of(file), file.mode) for file in case.check_files)
        key = digest([command, added])
        result = self._store.checks.get(trial, key)
        if result is None or await self._is_outdated(result):
            if self._sandboxing is None or trace.workspace is None:
                return Check(None, "it runs only with --sandbox")
            reads_answer = (ANSWER_FILE in command or LAST_MESSAGE_FILE in command) and any(
                m in trace.output for m in stand_ins(trace)
            )
            if reads_answer or has_masked_files(trace):
                raise TrialError(UNKNOWN)
            async with self._slots:
                with self._under_way.one_more():
                    ran = await self._sandboxing.check(case, trace, command, self._seconds)
            if ran.exit_code is None:
                raise TrialError(f"it did not end within {self._seconds:g} s (raise --timeout?)")
            missing = _NOT_INSTALLED.search(ran.output)
            if missing and (ran.exit_code == 127 or (ran.exit_code and missing[2])):
                return Check(None, f"{missing[1] or missing[2]} is not installed in the sandbox")
            # It may print a secret that only the rest of the trace shows to be one.
            output, _ = Masker(os.environ).record((ran.output, ran.output and trace), case)
            result = CommandResult(ran.exit_code, output)
            self._store.checks.add(trial, key, result)
        said = result.output.strip()[-_REASON_CHARACTERS:]
        if result.exit_code == 0:
            return Check(True, said)
        return Check(False, f"exit code {result.exit_code}\n{said}".strip())

    async def _is_outdated(self, result: CommandResult) -> bool:
        """Whether the command failed for want of something that is now installed."""
        if result.exit_code == 0 or self._missing is None or self._sandboxing is None:
            return False
        lacked = reported_missing([result.output])
        return await self._missing.any_installed(lacked, self._sandboxing.isolation)
