"""`--sandbox` during one study: what its trials get, and where their checks run."""

from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

from attrs import define, evolve

from skillgauge.kernel.cases import Case
from skillgauge.kernel.sandboxes import Isolation
from skillgauge.kernel.trials import Trace
from skillgauge.replay.arms import digest
from skillgauge.replay.options import Context
from skillgauge.workspace.checking import CheckJob, run_check
from skillgauge.workspace.files import overlaid
from skillgauge.workspace.isolation import find_isolation, policy_of
from skillgauge.workspace.shell import Ran


@define
class Sandboxing:
    isolation: Isolation
    policy: dict[str, object]
    run: Callable[[Isolation, CheckJob], Awaitable[Ran]] = run_check

    @property
    def key(self) -> str:
        return digest(self.policy)[:8] if self.policy else "default"

    def hide(self, paths: Iterable[Path]) -> None:
        """Even where the system's folders or the settings would show them."""
        hidden = {*self.isolation.hidden, *(path.resolve() for path in paths)}
        self.isolation = evolve(self.isolation, hidden=tuple(sorted(hidden)))

    async def check(self, case: Case, trace: Trace, command: str, seconds: float) -> Ran:
        stored = overlaid(trace.workspace or (), case.check_files)
        files = tuple(map(evolve, stored))  # Read now, since the store belongs to this thread.
        return await self.run(self.isolation, CheckJob(command, files, case.workdir, seconds))


def local_sandboxing(context: Context) -> Sandboxing:
    settings, machine = context.settings.sandbox, context.machine
    isolation = find_isolation(context.kernel, settings, machine, context.store.home)
    return Sandboxing(isolation, policy_of(settings, machine))
