"""The search for a repair of what is known to be broken. It never sees a held-out case."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from skillgauge.files.text import both_ends
from skillgauge.kernel import Case, NoAnswerError
from skillgauge.repair.aims import Aim, check_name
from skillgauge.repair.generator import Generator
from skillgauge.repair.search import ORACLE_REPEATS, is_malformed
from skillgauge.repair.versions import Version
from skillgauge.store.conclusions import SearchStep
from skillgauge.study import Arm, Lane, PlannedArm, Result, Results, Session
from skillgauge.study.comparison import inconclusive_reason
from skillgauge.suites.transcript import steps_of

_LIKELY_REVISIONS = 2
_STEP_CHARACTERS = 1500


class _Fault(NamedTuple):
    summary: str
    case: Case
    result: Result
    checks: Sequence[str]


class _Outcome(NamedTuple):
    met: int
    trials: int
    faults: Sequence[_Fault]
    """One failing trial for each aim that is missed, and for each check that the version broke."""
    harms: int = 0

    @property
    def merit(self) -> tuple[bool, float]:
        return not self.harms, self.met / max(1, self.trials)


class AimedSearch:
    """The generator is shown what broke and a trial that shows it, so it needs no verifier."""

    def __init__(
        self,
        session: Session,
        arm: Arm,
        cases: Sequence[Case],
        generator: Generator,
        original: Version,
        rounds: int,
        aims: Sequence[Aim],
    ) -> None:
        self.log: list[SearchStep] = []
        self.best = self._original = original
        self.stopped: str | None = None
        self.is_needed = False
        self._session, self._arm, self._cases = session, arm, cases
        self._generator, self._rounds, self._aims = generator, rounds, aims
        self._repeats = session.options.repeats or ORACLE_REPEATS
        self._aimed = [c.id for c in cases if any(c.id in aim.checks for aim in aims)]
        self._lanes: dict[str, Lane] = {}
        self._before: Results = {}

    async def plan(self) -> list[PlannedArm]:
        session, repeats, rounds = self._session, self._repeats, self._rounds
        usual = 1 + (repeats - 1) * len(self._aimed) / len(self._cases)
        likely = min(_LIKELY_REVISIONS, rounds)
        own = await session.plan(self._lane(self._original), usual, repeats)
        unknown = session.lane(self._arm, self._cases, "none")
        revised, *judges = await session.plan(unknown, usual + likely - 1, repeats * rounds)
        return [
            *own,
            evolve(revised, purpose="revisions"),
            *judges,
            self._generator.plan(self._original, likely, rounds),
        ]

    async def run(self) -> None:
        best = latest = await self._try(version := self._original, 0)
        self.is_needed = bool(best.faults)
        refusal = ""
        for number in range(1, self._rounds + 1):
            if self.stopped or not best.faults:
                return
            evidence = [*filter(None, [refusal]), *map(self._evidence, latest.faults)]
            try:
                revised = await self._generator.mend(version, evidence, number)
            except NoAnswerError as error:
                self.stopped = None if is_malformed(error) else str(error)
                refusal = f"Your last revision was refused: {error.__cause__}."
                self._note(number, version, note=str(error))
                continue
            if revised.snapshot.fingerprint in self._lanes:
                self._note(number, revised, note="this version was tried before")
                continue
            latest, version, refusal = await self._try(revised, number), revised, ""
            if not self.stopped and latest.merit > best.merit:
                self.best, best = revised, latest

    async def _try(self, version: Version, number: int) -> _Outcome:
        """A revision gets more trials only while those so far give hope."""
        is_original = version == self._original
        depths = dict.fromkeys(self._aimed, 1)
        outcome = self._outcome(await self._trials(version, depths))
        if is_original or 2 * outcome.met >= outcome.trials:
            depths = {c.id: 1 for c in self._cases} | dict.fromkeys(self._aimed, self._repeats)
            results = await self._trials(version, depths)
            if is_original:
                self._before = results
            elif suspects := {fault.case.id for fault in self._harms(results)}:
                # One slip is no harm: of the original's, or of this version's.
                deeper = dict.fromkeys(suspects, self._repeats)
                self._before = {**self._before, **await self._trials(self._original, deeper)}
                results = await self._trials(version, depths | deeper)
            outcome = self._outcome(results)
            harms = list(self._harms(results))
            outcome = outcome._replace(faults=[*outcome.faults, *harms], harms=len(harms))
        if not (self.stopped or outcome.trials):
            self.stopped = "no trial of the broken cases could be graded"
        harm = next((fault.summary for fault in outcome.faults[::-1][: outcome.harms]), "")
        self._note(number, version, outcome, harm)
        return outcome

    def _outcome(self, results: Results) -> _Outcome:
        met = trials = 0
        faults = []
        for aim in self._aims:
            shown = [
                (case, result, is_met)
                for case in self._cases
                for result in results.get(case.id, ())
                if self._is_at_work(result) and (is_met := aim.is_met(case.id, result)) is not None
            ]
            misses = [(case, result) for case, result, is_met in shown if not is_met]
            met, trials = met + len(shown) - len(misses), trials + len(shown)
            # A rare slip is not worth another revision.
            if 5 * len(misses) > len(shown):
                case, result = misses[0]
                faults.append(_Fault(aim.summary, case, result, aim.checks[case.id]))
        return _Outcome(met, trials, faults)

    def _is_at_work(self, result: Result) -> bool:
        name = self._original.snapshot.name
        return self._arm.mode == "loaded" or name in (result.assets_used or (name,))

    def _harms(self, results: Results) -> Iterator[_Fault]:
        """The checks that the original always passes, and this version never."""
        for case in (each for each in self._cases if results.get(each.id)):
            arms = (self._before.get(case.id, ()), results[case.id])
            before, now = ([r.graded.checks for r in arm if r.graded] for arm in arms)
            for check in before[0] if before and now else ():
                if all(e.get(check) for e in before) and all(e.get(check) is False for e in now):
                    summary = f"It broke {check_name(check, case.instructions)}"
                    yield _Fault(summary, case, results[case.id][-1], [check])

    def _evidence(self, fault: _Fault) -> str:
        case, result = fault.case, fault.result
        said = (
            f"FAILED {check_name(each.check, case.instructions)}: {each.detail}"
            for each in result.checks
            if each.check in fault.checks and not each.passed
        )
        steps = steps_of(self._session.context.store.trials.trace(result.trial), case.prompt)
        told = (f"{s.kind.upper()}:\n{both_ends(s.text, _STEP_CHARACTERS)}" for s in steps)
        return "\n".join((f"{fault.summary}.", *said, "A trial that shows it:", *told))

    async def _trials(self, version: Version, depths: Mapping[str, int]) -> Results:
        """Only the trials that a first run would have by now, so that a rerun takes its path."""
        lane = self._lane(version)
        if not self.stopped:
            await self._session.fill_cases({lane: depths})
        results = {case: lane.results[case][:depth] for case, depth in depths.items()}
        self.stopped = self.stopped or inconclusive_reason(lane, results)
        return results

    def _lane(self, version: Version) -> Lane:
        if (fingerprint := version.snapshot.fingerprint) not in self._lanes:
            is_revision = version != self._original
            arm = evolve(self._arm, snapshot=version.snapshot, is_revision=is_revision)
            self._lanes[fingerprint] = self._session.lane(arm, self._cases)
        return self._lanes[fingerprint]

    def _note(
        self, number: int, version: Version, outcome: _Outcome | None = None, note: str = ""
    ) -> None:
        met, trials = (outcome.met, outcome.trials) if outcome else (None, None)
        fingerprint = version.snapshot.fingerprint
        self.log.append(
            SearchStep(number, "revise" if number else "oracle", fingerprint, met, trials, note)
        )
