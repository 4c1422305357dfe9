"""Running a check's command on a copy of a trial's workspace."""

import asyncio

from skillgauge.files.trees import put
from skillgauge.kernel import Isolation, TrialError
from skillgauge.kernel.executors import CheckJob, Ran
from skillgauge_adapters.workspace.box import Box
from skillgauge_adapters.workspace.folders import trial_folder
from skillgauge_adapters.workspace.limits import limited
from skillgauge_adapters.workspace.shell import ShellError, shell_in


async def run_check(isolation: Isolation, job: CheckJob) -> Ran:
    """Run a check on its own copy of the files, so that no command depends on another."""
    with trial_folder() as root:
        box = Box(root, isolation, job.workdir)
        box.variables |= job.env
        await asyncio.to_thread(put, job.files, box.cwd)
        try:
            async with limited(root, isolation), shell_in(box) as shell:
                return await shell.run(job.command, job.seconds)
        except ShellError as error:
            raise TrialError(str(error), "crash") from error
