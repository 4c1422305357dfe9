"""`--sandbox` during one study: what its trials get, and where their checks run."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from pathlib import Path

from attrs import define, evolve

from skillgauge.files.trees import overlaid
from skillgauge.kernel.cases import ANSWER_FILE, Case, File
from skillgauge.kernel.executors import CheckJob, Ran
from skillgauge.kernel.sandboxes import Isolation
from skillgauge.kernel.trials import Trace
from skillgauge.replay.arms import digest


@define
class Sandboxing:
    isolation: Isolation
    policy: Mapping[str, object]
    run: Callable[[Isolation, CheckJob], Awaitable[Ran]]

    @property
    def key(self) -> str:
        return digest(dict(self.policy))[:8] if self.policy else "default"

    def hide(self, paths: Iterable[Path]) -> None:
        """Hide these paths from trials, even where system folders or the settings would show
        them."""
        hidden = {*self.isolation.hidden, *(path.resolve() for path in paths)}
        self.isolation = evolve(self.isolation, hidden=tuple(sorted(hidden)))

    async def check(self, case: Case, trace: Trace, command: str, seconds: float) -> Ran:
        answer = [File(ANSWER_FILE, trace.output.encode(errors="replace"))]
        added = [*case.check_files, *(answer if ANSWER_FILE in command else ())]
        stored = overlaid(trace.workspace or (), added)
        files = tuple(map(evolve, stored))  # Read now, since the store belongs to this thread.
        return await self.run(self.isolation, CheckJob(command, files, case.workdir, seconds))
