"""The loop in which a generator and a verifier improve together. It never sees a held-out case."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from attrs import evolve

from skillgauge.kernel import Assertion, Case, NoAnswerError, count
from skillgauge.repair import checks
from skillgauge.repair.diagnostics import Diagnostic, classify
from skillgauge.repair.generator import Generator
from skillgauge.repair.verifier import CheckedOutput, Verifier
from skillgauge.repair.versions import Version
from skillgauge.store.conclusions import Action, SearchStep
from skillgauge.study import Arm, Lane, PlannedArm, Result, Results, Session, summarise_lane, tally
from skillgauge.study.comparison import inconclusive_reason
from skillgauge.study.concurrent_questions import together
from skillgauge.study.model_questions import NoRoomError
from skillgauge.study.summaries import lane_warnings
from skillgauge.suites.grading import Grading

MAX_ROUNDS, MAX_RETRIES = 5, 15
ORACLE_REPEATS = 3
_IDLE_RETRIES = 3
"""A generator that gives nothing new this often in a row has run out of ideas."""
_LIKELY_REVISIONS = 3


class Limits(NamedTuple):
    rounds: int
    retries: int


class _Stopped(Exception):
    """The budget is spent, or a model does not answer."""


class Search:
    """The search for a repaired version, with one lane for each version.

    The oracle grades its trials by the user's checks and the verifier by its own, so that no trial
    is paid for twice and a rerun takes the same path.
    """

    def __init__(
        self,
        session: Session,
        arm: Arm,
        cases: Sequence[Case],
        generator: Generator,
        verifier: Verifier,
        original: Version,
        limits: Limits,
    ) -> None:
        self.log: list[SearchStep] = []
        self.best = self._original = original
        self.stopped: str | None = None
        self._session, self._arm, self._cases, self._limits = session, arm, cases, limits
        self._generator, self._verifier = generator, verifier
        self._repeats = session.options.repeats or ORACLE_REPEATS
        self._lanes: dict[str, Lane] = {}
        self._depths: dict[str, int] = {}
        self._best_merit = (-1.0, -1.0)
        self._round = 0
        # Built anew from the prompt alone: even a case's id could hint at what the oracle checks.
        positives = (case for case in cases if case.should_trigger)
        self._tasks = {
            case.id: Case(id=f"task {number}", prompt=case.prompt)
            for number, case in enumerate(positives, 1)
        }

    @property
    def is_needed(self) -> bool:
        return self.log[0].passed != self.log[0].total

    async def plan(self) -> list[PlannedArm]:
        definition, tasks = self._original.definition, len(self._tasks)
        rounds, revisions = self._limits.rounds, self._limits.rounds * self._limits.retries
        likely = min(_LIKELY_REVISIONS, revisions)
        self._verifier.require_room(definition, [task.prompt for task in self._tasks.values()])
        trials = await self._session.plan(self._lane(self._original), self._repeats, self._repeats)
        # A revision has no stored trials that could be known now.
        unknown = self._session.lane(self._arm, self._cases, "none")
        extra = self._repeats - 1
        revised, *judges = await self._session.plan(
            unknown, likely + extra, revisions + rounds * extra
        )
        return [
            *trials,
            evolve(revised, purpose="revisions"),
            *judges,
            self._generator.plan(self._original, likely, revisions),
            self._verifier.plan(definition, tasks + likely, tasks * (1 + rounds) + revisions),
        ]

    async def run(self) -> None:
        try:
            version = self._original
            if await self._oracle_passes(version):
                return
            await together(self._add_checks(version, case) for case in self._tasks)
            self._require_going()
            while self._round < self._limits.rounds:
                self._round += 1
                revised = await self._satisfy_verifier(version)
                if revised != version and await self._oracle_passes(version := revised):
                    return
        except _Stopped as reason:
            self.stopped = str(reason)

    async def _oracle_passes(self, version: Version) -> bool:
        """Whether the version passes the oracle: the only bit that the generator and verifier
        get."""
        results = await self._trials(version, self._repeats)
        summary = summarise_lane(self._lane(version), results)
        if summary.rate is None:
            raise _Stopped("no trial of your cases could be graded")
        self._session.warnings += lane_warnings(self._lane(version), results)
        self._note("oracle", version, summary.passed, summary.passed + summary.failed)
        # By case, so that a version cannot gain from errors on the cases that it fails.
        tallies = [tally(each) for each in results.values()]
        rate = float(sum(each.rate for each in tallies if each.trials)) / len(tallies)
        if (merit := (rate, summary.score or 0.0)) > self._best_merit:
            self.best, self._best_merit = version, merit
        return not summary.failed

    async def _satisfy_verifier(self, version: Version) -> Version:
        """Revises a version that the oracle has failed. Returns the round's best revision."""
        diagnostics = await self._diagnose(version)
        if not diagnostics:
            diagnostics = await self._strengthen(version)
        best, fewest, idle = version, None, 0
        for retry in range(self._limits.retries):
            revised = await self._revise(version, diagnostics, retry)
            if revised is None:
                if (idle := idle + 1) == _IDLE_RETRIES:
                    break
                continue
            version, idle = revised, 0
            diagnostics = await self._diagnose(version)
            self._note_checked("revise", version, diagnostics)
            failures = sum(len(each.failed_checks) for each in diagnostics)
            if fewest is None or failures <= fewest:
                best, fewest = version, failures
            if not diagnostics:
                break
        return best

    async def _revise(
        self, version: Version, diagnostics: Sequence[Diagnostic], retry: int
    ) -> Version | None:
        explained = list(diagnostics)
        if explained:
            # Without it the diagnostic is poorer, but still of use.
            with suppress(NoAnswerError):
                explained[0] = await self._verifier.explain(version.definition, explained[0])
        attempt = self._round * MAX_RETRIES + retry
        try:
            revised = await self._generator.revise(version, explained, attempt)
        except NoAnswerError as error:
            if not is_malformed(error):
                raise _Stopped(error) from error
            self._note("revise", version, note=str(error))
            return None
        if revised.snapshot.fingerprint in self._lanes:
            self._note("revise", revised, note="this version was tried before")
            return None
        return revised

    async def _strengthen(self, version: Version) -> list[Diagnostic]:
        results, trace_of = await self._trials(version, 1), self._session.context.store.trials.trace
        await together(
            self._add_checks(version, case, trace_of(results[case][-1].trial).output)
            for case in self._tasks
            if results[case]
        )
        self._require_going()
        diagnostics = await self._diagnose(version)
        self._note_checked("strengthen", version, diagnostics)
        return diagnostics

    async def _add_checks(self, version: Version, case: str, output: str | None = None) -> None:
        task = self._tasks[case]
        results = [f"NOT FAILED {assertion}" for assertion in task.assertions]
        passed = None if output is None else CheckedOutput(output, results)
        found: list[Assertion] = []
        try:
            found = await self._verifier.write_checks(version.definition, task.prompt, passed)
        except NoAnswerError as error:
            if is_malformed(error):
                self._session.warnings.append(f"{self._arm.asset}: a task got no checks: {error}")
            else:
                self.stopped = str(error)
        every = checks.merged((*task.assertions, *checks.weightiest(found)))
        self._tasks[case] = evolve(task, assertions=every)

    async def _diagnose(self, version: Version) -> list[Diagnostic]:
        """Diagnose the first failing trial of each task, by the verifier's checks alone."""
        results = await self._trials(version, 1)
        context, name = self._session.context, self._arm.asset
        grading, offered = Grading(context.kernel, name), self._arm.mode == "offered"
        diagnostics = []
        for case, task in self._tasks.items():
            for graded in results[case]:
                trace = context.store.trials.trace(graded.trial)
                result = Result.of(await grading.grade(task, trace, graded.trial), trace)
                if result.failed_checks:
                    found = classify(name, version.definition, task, result, trace, offered=offered)
                    diagnostics.append(found)
                    break
        return diagnostics

    async def _trials(self, version: Version, repeats: int) -> Results:
        """At least `repeats` trials of each case, and only those a first run would have by now."""
        lane, fingerprint = self._lane(version), version.snapshot.fingerprint
        depth = self._depths[fingerprint] = max(repeats, self._depths.get(fingerprint, 0))
        await self._session.fill([lane], depth)
        results = {case: found[:depth] for case, found in lane.results.items()}
        if reason := inconclusive_reason(lane, results):
            raise _Stopped(reason)
        return results

    def _lane(self, version: Version) -> Lane:
        if (fingerprint := version.snapshot.fingerprint) not in self._lanes:
            arm = evolve(
                self._arm, snapshot=version.snapshot, is_revision=version != self._original
            )
            self._lanes[fingerprint] = self._session.lane(arm, self._cases)
        return self._lanes[fingerprint]

    def _require_going(self) -> None:
        if self.stopped:
            raise _Stopped(self.stopped)

    def _note_checked(
        self, action: Action, version: Version, diagnostics: Sequence[Diagnostic]
    ) -> None:
        checked = [task for task in self._tasks.values() if task.assertions]
        failed = sum(len(each.failed_checks) for each in diagnostics)
        size = count(sum(len(task.assertions) for task in checked), "check")
        note = f"{size}, of which {failed} failed" if failed else size
        self._note(action, version, len(checked) - len(diagnostics), len(checked), note)

    def _note(
        self,
        action: Action,
        version: Version,
        passed: int | None = None,
        total: int | None = None,
        note: str = "",
    ) -> None:
        fingerprint = version.snapshot.fingerprint
        self.log.append(SearchStep(self._round, action, fingerprint, passed, total, note))


def is_malformed(error: NoAnswerError) -> bool:
    """Whether only this answer failed.

    The model is there and the budget allows more, so the search can go on.
    """
    return isinstance(error.__cause__, ValueError) or isinstance(error, NoRoomError)
