"""The sandbox during one session: what calls may see, and where command checks run."""

from collections.abc import Callable, Iterable
from pathlib import Path

from attrs import evolve

from skillgauge.files.trees import overlaid
from skillgauge.kernel.cases import ANSWER_FILE, LAST_MESSAGE_FILE, Case, File
from skillgauge.kernel.executors import CheckJob, Ran, SandboxRequest, Workers, WorkingSandbox
from skillgauge.kernel.sandboxes import Isolation
from skillgauge.kernel.trials import Request, Trace
from skillgauge.replay.options import Context, ReplayOptions
from skillgauge.store.inputs import digest


class Sandboxing:
    def __init__(
        self, context: Context, options: ReplayOptions, workers: Callable[[], Workers]
    ) -> None:
        self._workers = workers
        self._is_remote = options.executor is not None
        self._unconfined = options.unconfined
        self._wanted = SandboxRequest(
            sandboxes=context.kernel.sandboxes,
            settings=context.settings.sandbox,
            machine=context.machine,
            store=context.store.home,
        )
        self._found: WorkingSandbox | None = None

    def hide(self, paths: Iterable[Path]) -> None:
        """Keep every later call from these paths, even where the settings would show them."""
        if added := {path.resolve() for path in paths}.difference(self._wanted.hidden):
            self._wanted = evolve(self._wanted, hidden=(*self._wanted.hidden, *sorted(added)))

    def require(self) -> WorkingSandbox:
        """Test the sandbox once, on the machines that will run the trials.

        Raises `TargetError` if none works.
        """
        self._found = self._found or self._workers().sandbox(self._wanted)
        return self._found

    @property
    def isolation(self) -> Isolation:
        """What a trial gets under `--sandbox`."""
        found = self.require().isolation
        return evolve(found, hidden=tuple(dict.fromkeys((*found.hidden, *self._wanted.hidden))))

    @property
    def key(self) -> str:
        policy = self.require().policy
        return digest(dict(policy))[:8] if policy else "default"

    def confined(self, request: Request) -> Request:
        """The request as its runner gets it, whether it is a trial, a phase or a question."""
        return evolve(
            request,
            isolation=request.isolation and self.isolation,
            # Workers go by their own settings, and must not be sent this machine's variables.
            confinement=None if self._is_remote else self._wanted,
            unconfined=self._unconfined,
        )

    async def check(self, case: Case, trace: Trace, command: str, seconds: float) -> Ran:
        said = {ANSWER_FILE: trace.output, LAST_MESSAGE_FILE: trace.last_turn()[-1]}
        named = (File(p, text.encode(errors="replace")) for p, text in said.items() if p in command)
        added = [*case.check_files, *named]
        stored = overlaid(trace.workspace or (), added)
        files = tuple(map(evolve, stored))  # Read now, since the store belongs to this thread.
        job = CheckJob(command, files, case.workdir, seconds, case.env)
        return await self.require().run_check(self.isolation, job)
