"""One arm over a suite's cases: the trials that it has, and those that it may reuse."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from statistics import fmean

from skillgauge.files.masking import stand_ins
from skillgauge.files.times import DAY
from skillgauge.kernel.cases import Case
from skillgauge.kernel.mocks import PlayService
from skillgauge.kernel.pipelines import RunsPhases
from skillgauge.kernel.trials import NextMessage
from skillgauge.replay.arms import Arm
from skillgauge.replay.connection import Connection
from skillgauge.replay.options import Context
from skillgauge.replay.plan import ASSUMED_SECONDS, PlannedArm, estimate_usage, tokens_of
from skillgauge.replay.results import Result, Results, grade_trial
from skillgauge.replay.reuse import Reuse, as_baseline, by_case, since_restart
from skillgauge.store.inputs import case_inputs
from skillgauge.store.trials import Role, StoredTrial
from skillgauge.suites.grading import Grading
from skillgauge.suites.masked_grades import UNKNOWN

_GRADED_AT_ONCE = 256


class Lane:
    """An arm with its cases. `results` holds each case's graded trials."""

    def __init__(
        self,
        context: Context,
        connection: Connection,
        arm: Arm,
        cases: Sequence[Case],
        grading: Grading,
        *,
        reuse: Reuse,
        last_trial_id_at_start: int,
        last_visible: int,
        restarts: bool,
        simulated_user: Callable[[Case], NextMessage | None],
        played_service: Callable[[Case], PlayService | None],
    ) -> None:
        """With `restarts`, this lane's new trials supersede the earlier ones."""
        connection.note_asset(arm.asset)
        if reuse not in ("any", "only"):
            connection.require_live_model()
        self.connection = connection
        self.arm = arm
        self.cases = cases
        self.reuse = reuse
        self.grading = grading
        self.requests = {
            case.id: arm.request(case, simulated_user(case), played_service(case)) for case in cases
        }
        self.keys = {
            case.id: arm.key(case, self.requests[case.id]).via(connection.route) for case in cases
        }
        self.inputs = case_inputs(cases)
        self.has_phases = isinstance(connection.runner, RunsPhases)

        self._results: dict[str, list[Result]] = {case.id: [] for case in cases}
        self._errors: dict[str, list[str]] = {case.id: [] for case in cases}
        self._error_kinds: Counter[str] = Counter()
        self._running: Counter[str] = Counter()
        self._stopped: str | None = None
        self._was_measured_before = False
        self._restarts = restarts

        self._context = context
        self._last_trial_id_at_start = last_trial_id_at_start
        self._last_visible = last_visible
        self._unpinned: list[int] = []
        self._hosts: Collection[str] = ()
        self._found_worse: Collection[int] = ()
        self._restarted: set[str] = set()
        self._loaded = False
        self._loading = asyncio.Lock()
        self._max_cost_seen: float | None = None

    @property
    def results(self) -> dict[str, list[Result]]:
        return self._results

    @property
    def errors(self) -> Mapping[str, Sequence[str]]:
        """The messages of the trials that ended in an error, by case id."""
        return self._errors

    @property
    def error_kinds(self) -> Counter[str]:
        return self._error_kinds.copy()

    @property
    def stopped(self) -> str | None:
        """Why the lane could not take all the trials that its study asked for."""
        return self._stopped

    @property
    def was_measured_before(self) -> bool:
        """Whether the store has older trials of this arm, which the lane does not count."""
        return self._was_measured_before

    @property
    def is_closed(self) -> bool:
        """Whether the lane takes no new trials, and has only its stored ones."""
        return self.reuse == "only" or self.connection.retired

    @property
    def served(self) -> str | None:
        # An alias that was never used has no past but that of the model it means today.
        return (self.is_closed and self.connection.last_served) or self.connection.served

    @property
    def error_count(self) -> int:
        return sum(map(len, self._errors.values()))

    @property
    def contaminated(self) -> int:
        """How many of the errors are trials that saw the suite, or a withheld skill."""
        return self._error_kinds["contaminated"]

    @cached_property
    def is_judged(self) -> bool:
        return any(map(self.grading.questions, self.cases))

    @property
    def waits_to_grade(self) -> bool:
        return self.is_judged or self.arm.isolation is not None

    def needs(self, case: Case, repeats: int) -> bool:
        """Whether the case needs another trial.

        An error uses up its turn: the next run retries it.
        """
        results = self._results[case.id]
        if self.is_closed or self.stopped:
            return False
        # More trials would be as ungradable as the last.
        if results and results[-1].is_ungradable:
            return False
        return self.attempts(case.id) < repeats

    def attempts(self, case: str) -> int:
        return len(self._results[case]) + len(self._errors[case]) + self._running[case]

    def latest(self, repeats: int) -> Results:
        return {case: results[-repeats:] for case, results in self._results.items()}

    @contextmanager
    def taking(self, case: Case) -> Iterator[None]:
        """Count a trial among the case's attempts while it runs."""
        self._running[case.id] += 1
        try:
            yield
        finally:
            self._running[case.id] -= 1

    def stop(self, reason: str) -> None:
        """Take no more trials."""
        self._stopped = reason

    def add_error(self, case: Case, message: str, kind: str) -> None:
        self._errors[case.id].append(message)
        self._error_kinds[kind] += 1

    def add(self, case: Case, result: Result) -> None:
        self._results[case.id].append(result)
        if result.cost_usd is not None:
            self._max_cost_seen = max(self._max_cost_seen or 0, result.cost_usd)

    async def load_stored(self) -> None:
        """Grade the reusable trials, once it is known which model this arm is."""
        if self._loaded or (served := self.served) is None:
            return
        async with self._loading:
            if self._loaded:
                return
            stored: dict[str, list[Result]] = {case.id: [] for case in self.cases}
            async for case, result in self._graded(self._current(served)):
                stored[case.id].append(result)
                if self._needs_new_trials(result):
                    stored[case.id].clear()
            for case_id, results in stored.items():
                self._results[case_id][:0] = results
            self._loaded = True

    def _needs_new_trials(self, result: Result) -> bool:
        """Whether new trials are needed because masking hides what a new check looks for.

        The case's earlier trials go too: keeping those that the masked text settles would favour
        one outcome.
        """
        return (
            not self.is_closed and result.ungraded is not None and result.ungraded.reason == UNKNOWN
        )

    async def _graded(
        self, trials: AsyncIterator[tuple[Case, StoredTrial]]
    ) -> AsyncIterator[tuple[Case, Result]]:
        """Yield each trial's result, in order.

        Where grading waits for a judge or a command, many are graded at once.
        """
        if not self.waits_to_grade:
            async for case, trial in trials:
                yield case, await grade_trial(self.grading, case, trial)
        while batch := await _next_batch(trials):
            try:
                async with asyncio.TaskGroup() as group:
                    tasks = [group.create_task(grade_trial(self.grading, *each)) for each in batch]
            except BaseExceptionGroup as errors:
                raise errors.exceptions[0] from None
            for (case, _), task in zip(batch, tasks, strict=True):
                yield case, task.result()

    def role(self, case: Case) -> Role:
        """The role of a trial of this case that has just ended."""
        is_first = self._restarts and case.id not in self._restarted
        self._restarted.add(case.id)
        return Role(pinned=self.reuse == "any", restarts=is_first)

    def distrust(self, trials: Collection[int]) -> None:
        """Keep these trials, which show a finding, from becoming the lane's baseline."""
        self._found_worse = trials

    def confine_to_hosts(self, versions: Collection[str]) -> None:
        """Count only the stored trials that these versions of the host took."""
        self._hosts = versions

    def pin(self) -> None:
        """Pin the stored trials that a baseline began with. No others join it later."""
        if self._unpinned:
            self._context.store.trials.pin(self._unpinned)
            self._unpinned.clear()

    def become_baseline(self) -> None:
        """Pin this lane's trials in place of those that were pinned."""
        trials, inputs = self._context.store.trials, set(self.inputs.values())
        keys = dict.fromkeys(self.keys.values())
        stored = (
            h for key in keys for h in trials.headings(key, str(self.served), trials.latest_id())
        )
        own = [result.trial for results in self._results.values() for result in results]
        trials.pin(own, in_place_of=[each.id for each in stored if each.input in inputs])

    def catch_up(self) -> None:
        """Also count the trials that another process has stored meanwhile.

        Call it only before any new trial.
        """
        trials, connection = self._context.store.trials, self.connection
        connection.note_served(trials.served_since(connection.target, self._last_trial_id_at_start))
        self._last_visible = trials.latest_id()
        self.unload()

    def unload(self) -> None:
        """Grade the stored trials again at the next `load_stored`. Only before any new trial."""
        self._results = {case.id: [] for case in self.cases}
        self._loaded = False

    def keep_host_versions(self, versions: Collection[str]) -> None:
        """Set aside the trials from other versions of the host, so that they are taken again."""
        for results in self._results.values():
            results[:] = (result for result in results if result.host_version in versions)

    def estimate(self, case: Case) -> float | None:
        """What to hold against the budget for the next trial."""
        if self._max_cost_seen is not None:
            return self._max_cost_seen
        return self.connection.estimate(self.requests[case.id], self.served)

    async def plan(self, likely_rounds: float, worst_rounds: int) -> tuple[PlannedArm, int]:
        """The lane's planned trials, and how many judge questions its stored trials still need."""
        stored: Counter[str] = Counter()
        costs = []
        tokens: list[int] = []
        seconds: list[float] = []
        unjudged = 0
        host_version, host_changed = self.connection.info.host_version, False
        if served := self.served or self.connection.last_served:
            async for case, trial in self._current(served):
                stored[case.id] += 1
                costs.append(trial.trace.cost_usd)
                tokens += [tokens_of(trial.trace.usage)] if trial.trace.usage else []
                seconds += [trial.seconds] if trial.seconds else []
                host_changed |= host_version not in (None, trial.trace.host_version)
                if (questions := self.grading.questions(case)) or stand_ins(trial.trace):
                    result = await grade_trial(self.grading, case, trial)
                    unjudged += questions if result.ungraded else 0
                    if self._needs_new_trials(result):
                        stored[case.id] = 0
        costs = [cost for cost in costs if cost is not None] or [*map(self.estimate, self.cases)]
        overhead = self.connection.info.overhead_tokens
        tokens = tokens or [tokens_of(estimate_usage(r, overhead)) for r in self.requests.values()]

        def calls(rounds: float) -> int:
            missing = (max(0, rounds - stored[case.id]) for case in self.cases)
            return 0 if self.is_closed else round(sum(missing))

        # An alias may have moved, or a new host may be to blame: then nothing stored is of use.
        unsure = (self.served is None or host_changed) and not self.is_closed
        arm = PlannedArm(
            asset=self.arm.asset,
            target=str(self.arm.target),
            cases=len(self.cases),
            stored=stored.total(),
            likely_calls=calls(likely_rounds),
            worst_calls=worst_rounds * len(self.cases) if unsure else calls(worst_rounds),
            cost_per_call_usd=None if None in costs else fmean(cost or 0 for cost in costs),
            tokens_per_call=round(fmean(tokens)),
            seconds_per_call=fmean(seconds or [ASSUMED_SECONDS]),
        )
        return arm, unjudged

    def may_use(self, trial: StoredTrial, connection: Connection) -> bool:
        """Whether a stored call to this target counts. One made during this run always does."""
        return self._is_usable(trial.id, trial.ended_at, trial.trace.host_version, connection)

    def _is_usable(
        self, trial: int, ended_at: float, host_version: str | None, connection: Connection
    ) -> bool:
        if trial > self._last_trial_id_at_start or self.reuse in ("any", "only"):
            return True
        oldest = time.time() - self._context.settings.max_age_days * DAY
        same_host = connection.info.host_version in (None, host_version)
        return self.reuse != "none" and ended_at >= oldest and same_host

    async def _current(self, served: str) -> AsyncIterator[tuple[Case, StoredTrial]]:
        """The reusable trials, less the wrong ones and those that lacked what is now installed.

        Those that passed go too: taking only failures again would raise the rate.
        """
        missing = self.connection.missing_software
        for case, trial in self._reusable(served):
            request = self.requests[case.id]
            if self.connection.was_wrong(request, trial.trace):
                continue
            if self.is_closed or not await missing.outdates(trial.trace, request.isolation):
                yield case, trial

    def _reusable(self, served: str) -> Iterator[tuple[Case, StoredTrial]]:
        # A pipeline reuses its phases' answers instead, since only they tell what has changed.
        if self.has_phases:
            return
        store = self._context.store
        stored = {
            key: by_case(store.trials.headings(key, served, self._last_visible))
            for key in dict.fromkeys(self.keys.values())
        }
        # A repair was chosen because these trials passed, so they would flatter it.
        chose = () if self.arm.is_revision else store.studies.trials_of_revisions(self.arm.asset)
        self._unpinned.clear()
        for case in self.cases:
            trials = stored[self.keys[case.id]].get(self.inputs[case.id], [])
            trials = [each for each in trials if each.id not in chose]
            if self._hosts:
                trials = [each for each in trials if each.host_version in self._hosts]
            if self.reuse in ("any", "only"):
                # Another process's fresh trials are today's candidate, not its past.
                earlier = [t for t in trials if t.pinned or t.id <= self._last_trial_id_at_start]
                counted = as_baseline(earlier, self._found_worse)
                self._unpinned += (each.id for each in counted if not each.pinned)
            else:
                counted = [
                    each
                    for each in since_restart(trials)
                    if self._is_usable(each.id, each.ended_at, each.host_version, self.connection)
                    if not (each.pinned and self.reuse == "unpinned")
                ]
                self._was_measured_before |= len(counted) < len(trials)
                self._restarted.update([case.id] if counted else ())
            yield from ((case, trial) for trial in store.trials.read(counted))


async def _next_batch(
    trials: AsyncIterator[tuple[Case, StoredTrial]],
) -> list[tuple[Case, StoredTrial]]:
    batch: list[tuple[Case, StoredTrial]] = []
    while len(batch) < _GRADED_AT_ONCE and (each := await anext(trials, None)):
        batch.append(each)
    return batch
