"""Running a check's command on a copy of a trial's workspace."""

import asyncio
from typing import NamedTuple

from skillgauge.kernel.cases import File
from skillgauge.kernel.errors import TrialError
from skillgauge.kernel.sandboxes import Isolation
from skillgauge.workspace import files
from skillgauge.workspace.box import Box
from skillgauge.workspace.folders import trial_folder
from skillgauge.workspace.shell import Ran, ShellError, shell_in


class CheckJob(NamedTuple):
    command: str
    files: tuple[File, ...]
    workdir: str | None
    seconds: float


async def run_check(isolation: Isolation, job: CheckJob) -> Ran:
    """Each command gets a copy of its own, so that none depends on another."""
    with trial_folder() as root:
        box = Box(root, isolation, job.workdir)
        await asyncio.to_thread(files.put, job.files, box.cwd)
        try:
            async with box.disk_limited(), shell_in(box) as shell:
                return await shell.run(job.command, job.seconds)
        except ShellError as error:
            raise TrialError(str(error), "crash") from error
