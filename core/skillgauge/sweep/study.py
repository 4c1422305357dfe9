"""`sweep`: one suite under a baseline's and several candidates' models, dimension by dimension."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, cast

from attrs import evolve, frozen

from skillgauge.files.records import to_json_value
from skillgauge.kernel import TRIGGER, Case, InputError, Mode, RunsPhases, count
from skillgauge.replay.plan import total
from skillgauge.stats.rates import PassCount, difference, mean_rate, wilson
from skillgauge.stats.verdicts import FAILING_BELOW
from skillgauge.store.inputs import case_inputs, digest
from skillgauge.study import (
    Comparison,
    Lane,
    Pair,
    PlannedArm,
    Recording,
    Result,
    Results,
    Rule,
    Session,
    Subject,
    conduct,
    load_skills_or_suites,
    recent_uses,
    tally,
    verdict_of,
)
from skillgauge.study.cells import points
from skillgauge.study.comparison import inconclusive_reason, whole_rounds
from skillgauge.study.harness_gaps import excused
from skillgauge.study.summaries import first_failure, lane_warnings, lost_trials
from skillgauge.sweep.choice import DAYS, Contender, choose
from skillgauge.sweep.config import Config, SweepFile
from skillgauge.sweep.report import Alert, Rollup, SweepReport

DEFAULT_SUITE = "corpus"
"""The folder, beside the configuration, that is swept when no other is named."""

_Scores = Mapping[str, Mapping[str, PassCount]]
"""Pass counts by dimension, then by case."""


async def sweep(
    session: Session,
    file: SweepFile,
    paths: Sequence[Path],
    *,
    suite: Path | None,
    repository: Path | None,
) -> SweepReport:
    targets = [config.target for config in file.configs]
    mode = session.mode(*targets)
    if not (paths or suite):
        paths = _default_paths(session, file)
    subjects = load_skills_or_suites(session, paths, suite, repository, targets)
    threshold_pp = max(Rule().threshold_pp, float(100 * file.threshold))
    rule = Rule(threshold_pp, family=len(subjects) * (len(targets) - 1))
    uses = recent_uses(session, DAYS) if any(s.snapshot.fingerprint for s in subjects) else None
    found, fields = await conduct(session, [_Sweep(session, file, s, mode, rule) for s in subjects])
    swept = [(s.name, s.snapshot.fingerprint, case_inputs(s.gradable)) for s in subjects]
    return SweepReport(
        sweep_id=digest([to_json_value(file.configs), session.options.repeats or 1, swept]),
        threshold=float(file.threshold),
        rollup=tuple(rollup for each in found for rollup in each.rollups),
        regressions=tuple(alert for each in found for alert in each.alerts),
        choices=tuple(
            choose(s.name, each.contenders, None if uses is None else uses.get(s.name, 0))
            for s, each in zip(subjects, found, strict=False)
            if each.contenders
        ),
        **fields,
    )


def _default_paths(session: Session, file: SweepFile) -> list[Path]:
    """The corpus beside the file. No path at all means the installed skills."""
    corpus = file.path.parent / DEFAULT_SUITE
    if corpus.exists():
        return [corpus]
    if any(isinstance(session.connection(c.target).runner, RunsPhases) for c in file.configs):
        raise InputError(f"There is no corpus to sweep. Name one as PATH, or put it in {corpus}.")
    return []


@frozen
class _SweepConclusion:
    rollup: tuple[Rollup, ...]
    alerts: int


class _Swept(NamedTuple):
    rollups: Sequence[Rollup] = ()
    alerts: Sequence[Alert] = ()
    contenders: Sequence[Contender] = ()


class _Side(NamedTuple):
    config: Config
    lane: Lane
    results: Results
    scores: _Scores


class _Sweep:
    def __init__(
        self, session: Session, file: SweepFile, subject: Subject, mode: Mode, rule: Rule
    ) -> None:
        self._session = session
        self._file = file
        self._subject = subject
        self._repeats = session.options.repeats or 1
        can_offer = all("offered" in session.connection(c.target).modes for c in file.configs)
        self._cases = subject.gradable if can_offer else subject.positives
        if skipped := len(subject.gradable) - len(self._cases):
            session.warn(
                f"{subject.name}: {count(skipped, 'negative case')} skipped, since a runner has "
                "no offered mode."
            )
        if not self._cases:
            session.warn(f"{subject.name} is left out: {subject.why_no_cases}.")
        elif ungraded := subject.ungraded_cases + subject.ungraded_criteria:
            session.warn(
                f"{subject.name}: {ungraded:,} cases and criteria are ungraded, and in no mean. "
                "--judge TARGET grades those in prose."
            )
        arms = (evolve(subject.arm(c.target, mode), options=c.options) for c in file.configs)
        self._lanes = [session.lane(arm, self._cases) for arm in arms if self._cases]
        # A suite that needs no skill has its own dimensions, and no pass or fail to test.
        candidates = self._lanes[1:] if subject.snapshot.fingerprint else ()
        self._pairs = [Pair(session, self._lanes[0], lane, rule) for lane in candidates]
        self._is_adaptive = bool(self._pairs) and not session.options.repeats

    async def plan(self) -> list[PlannedArm]:
        rows = []
        rounds = await self._rounds()
        for config, lane in zip(self._file.configs, self._lanes, strict=False):
            for row in await self._session.plan(lane, *rounds):
                # Phases share targets, so only the name tells one configuration's from another's.
                label = f"{config.name}: {row.purpose}"
                rows.append(evolve(row, purpose=label) if lane.has_phases else row)
        return rows

    async def _rounds(self) -> tuple[float, int]:
        """The likely and the worst number of rounds."""
        if not self._is_adaptive:
            return self._repeats, self._repeats
        return max([await pair.rounds() for pair in self._pairs])

    async def measure(self) -> _Swept:
        if not self._lanes:
            return _Swept()
        subject = self._subject
        recording = Recording(self._session, "sweep", subject, self._cases)
        await self._session.fill(self._lanes, self._repeats)
        sides = []
        comparisons = [await pair.measure() for pair in self._pairs]
        arms = excused([self._counted(lane) for lane in self._lanes], subject.doubt)
        for config, lane, results in zip(self._file.configs, self._lanes, arms, strict=True):
            sides.append(_Side(config, lane, results, _scores(self._cases, results)))
            if not inconclusive_reason(lane, results):  # The rollup would say the same.
                self._session.warnings += lane_warnings(lane, results)
        rollups = [self._rollup(side) for side in sides]
        for place, (pair, comparison) in enumerate(zip(self._pairs, comparisons, strict=True), 1):
            rollup = rollups[place] = _with_verdict(rollups[place], pair, comparison)
            if (reason := comparison.inconclusive_reason) and not (
                rollup.trouble or rollups[0].trouble
            ):
                self._session.warnings.append(f"{subject.name}, {rollup.config_name}: {reason}.")
        if not rollups[0].inconclusive:
            self._session.warnings += self._already_failing(sides[0])
        alerts = [
            alert
            for side, rollup in zip(sides[1:], rollups[1:], strict=True)
            # What is left of a broken run is no fair sample of the suite.
            if not (rollup.inconclusive or rollups[0].inconclusive)
            for alert in self._alerts(sides[0], side)
            if not (self._is_adaptive and _is_cleared(rollup, alert))
        ]
        trials = {side.config.name: side.results for side in sides}
        recording.finish(_SweepConclusion(tuple(rollups), len(alerts)), None, trials)
        if not self._pairs or rollups[0].inconclusive:
            return _Swept(rollups, alerts)
        alerted = {alert.config_name for alert in alerts}
        compared = zip(sides, rollups, (None, *comparisons), strict=True)
        return _Swept(rollups, alerts, [_contender(*each, alerted) for each in compared])

    def _counted(self, lane: Lane) -> Results:
        return whole_rounds(lane.results, ()) if self._is_adaptive else lane.latest(self._repeats)

    def _rollup(self, side: _Side) -> Rollup:
        lane = side.lane
        ended = [result for results in side.results.values() for result in results]
        graded = [result for result in ended if result.passed is not None]
        lost = len(lost_trials(lane, side.results))
        runs = len(ended) + lane.error_count
        categories = lane.error_kinds + Counter(grader=lost - lane.error_count)
        cost = total(result.cost_usd for result in graded) if graded else None
        known = fmean(result.cost_usd or 0 for result in graded) if graded else None
        return Rollup(
            asset=self._subject.name,
            config_name=side.config.name,
            target=str(side.config.target),
            n=runs,
            graded=len(graded),
            errors=lost,
            avg_scores={
                dimension: float(mean_rate(list(cases.values())))
                for dimension, cases in side.scores.items()
            },
            scored={name: sum(t.trials for t in ts.values()) for name, ts in side.scores.items()},
            avg_cost_usd=None if cost is None else cost / len(graded),
            avg_cost_at_least_usd=known if cost is None else None,
            avg_latency_ms=round(1000 * fmean(r.seconds for r in graded), 1) if graded else None,
            success_rate=(runs - lost) / runs if runs else None,
            error_categories=dict(categories),
            inconclusive=inconclusive_reason(lane, side.results)
            or (None if graded else "nothing was graded"),
        )

    def _already_failing(self, baseline: _Side) -> Iterator[str]:
        """Warn of dimensions that the baseline already fails.

        They cannot drop far, so the lack of an alert does not mean that they are healthy.
        """
        for dimension, tallies in baseline.scores.items():
            if (rate := mean_rate(list(tallies.values()))) < FAILING_BELOW:
                yield (
                    f"{self._subject.name}: {baseline.config.name} scores {float(rate):.3f} on "
                    f"{dimension}. It is already failing, so a lack of alerts says little: "
                    f"`skillgauge run --model {baseline.config.target}` shows why."
                )

    def _alerts(self, baseline: _Side, candidate: _Side) -> Iterator[Alert]:
        for dimension, before in baseline.scores.items():
            after = candidate.scores.get(dimension, {})
            # Only the cases that both have, so that an error cannot pass for a change.
            shared = [case for case in self._cases if case.id in before and case.id in after]
            if not shared:
                continue
            old, new = ([tallies[case.id] for case in shared] for tallies in (before, after))
            delta = difference(new, old)
            if delta.value >= -self._file.threshold:
                continue
            worse = [case for case in shared if after[case.id].rate < before[case.id].rate]
            failing = [
                result
                for result in candidate.results[worse[0].id]
                if _dimensions(worse[0], result).get(dimension, 1) < 1
            ]
            store, passing = self._session.context.store, baseline.results[worse[0].id]
            yield Alert(
                asset=self._subject.name,
                config_name=candidate.config.name,
                dimension=dimension,
                baseline_avg=float(mean_rate(old)),
                candidate_avg=float(mean_rate(new)),
                delta=float(delta.value),
                interval=(round(delta.low, 4), round(delta.high, 4)),
                threshold=float(self._file.threshold),
                cases=len(shared),
                worse=tuple(case.id for case in worse),
                failure=first_failure(store, worse[0], failing, passing),
            )


def _with_verdict(rollup: Rollup, pair: Pair, comparison: Comparison) -> Rollup:
    broken = () if comparison.inconclusive_reason else comparison.counts(comparison.broken)
    return evolve(rollup, verdict=verdict_of(pair, comparison)[0], broken_cases=broken)


def _contender(
    side: _Side, rollup: Rollup, comparison: Comparison | None, alerted: Collection[str]
) -> Contender:
    tasks = [side.results[case.id] for case in side.lane.cases if case.should_trigger]
    graded = [result for results in tasks for result in results if result.passed is not None]
    cost = total(result.cost_usd for result in graded) if graded else None
    # The rate is that of the comparison, which early stopping does not bias.
    fair = comparison.candidate if comparison else side.results
    passed, trials = tally([r for c in side.lane.cases if c.should_trigger for r in fair[c.id]])
    drop = comparison.drop if comparison and comparison.cases else None
    drop_pp, interval_pp = points(drop) if drop else (None, None)
    is_cleared = rollup.verdict in ("stable", "improved") and not rollup.inconclusive
    return Contender(
        config_name=rollup.config_name,
        target=rollup.target,
        verdict=rollup.verdict,
        is_enough=is_cleared and rollup.config_name not in alerted,
        cost_usd=None if cost is None else cost / len(graded),
        pass_rate=passed / trials if trials else None,
        pass_interval=wilson(passed, trials) if trials else None,
        drop_pp=drop_pp,
        interval_pp=interval_pp,
    )


def _is_cleared(rollup: Rollup, alert: Alert) -> bool:
    """Whether the rule followed up the failures behind this alert, and they may be chance."""
    is_of_passes = alert.dimension in ("assertions", "rubric", TRIGGER)
    is_unproven = rollup.verdict != "degraded" and alert.interval[1] >= 0
    return is_of_passes and (rollup.verdict in ("stable", "improved") or is_unproven)


def _scores(cases: Sequence[Case], results: Results) -> _Scores:
    values: defaultdict[str, defaultdict[str, list[Fraction]]]
    values = defaultdict(lambda: defaultdict(list))
    for case in cases:
        for result in results[case.id]:
            for dimension, value in _dimensions(case, result).items():
                values[dimension][case.id].append(value)
    # A score between 0 and 1 counts as part of a pass, which can only widen an interval.
    return {
        dimension: {
            case: PassCount(cast(int, sum(each)), len(each)) for case, each in by_case.items()
        }
        for dimension, by_case in values.items()
    }


def _dimensions(case: Case, result: Result) -> dict[str, Fraction]:
    """A trial's value in each dimension.

    A case's own checks are not separate dimensions of the suite: they pass or fail together.
    """
    pooled = dict.fromkeys(map(str, case.assertions), "assertions")
    pooled |= dict.fromkeys(case.rubric, "rubric")
    values: dict[str, Fraction] = {}
    for score in result.scores if result.passed is not None else ():
        name, value = (
            pooled.get(score.dimension, score.dimension),
            Fraction(str(float(score.value))),
        )
        values[name] = min(value, values.get(name, value))
    return values
