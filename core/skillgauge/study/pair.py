"""Comparing two lanes: taking the trials that the rule asks for, until it asks for no more."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import ceil

from attrs import evolve, frozen

from skillgauge.kernel.reports import count
from skillgauge.replay.lane import Lane
from skillgauge.replay.plan import PlannedArm
from skillgauge.replay.results import Results, depth, tally
from skillgauge.replay.session import Session
from skillgauge.stats import verdicts
from skillgauge.stats.rule import decide, likely_rounds, most_trials, unreachable_verdicts
from skillgauge.stats.verdicts import MIN_REPEATS, Decision, Depths, Design, Rule
from skillgauge.study.comparison import (
    Comparison,
    errors_persist,
    inconclusive_reason,
    is_given_up,
    outcomes,
)
from skillgauge.study.harness_gaps import excused, is_excused
from skillgauge.study.summaries import commonest, host_versions, summarise_lane

Wanted = Mapping[Lane, Mapping[str, int]]
"""By case id, how many graded trials each lane should have."""


@frozen
class Pair:
    """Two lanes over the same cases.

    A subclass may replay more `lanes` between the two, and have more `wanted`.
    """

    session: Session
    baseline: Lane
    candidate: Lane
    shared_rule: Rule

    @property
    def rule(self) -> Rule:
        design: Design = "closed" if self.baseline.is_closed else "adaptive"
        is_repeat = self.candidate.was_measured_before and self.baseline.reuse in ("any", "only")
        return evolve(
            self.shared_rule,
            names_every_case=self.shared_rule.names_every_case or is_repeat,
            design="fixed" if self.session.options.repeats else design,
            is_repeat=is_repeat,
            min_repeats=verdicts.MIN_JUDGED_REPEATS if self.candidate.is_judged else MIN_REPEATS,
        )

    @property
    def lanes(self) -> Sequence[Lane]:
        return (self.baseline, self.candidate)

    def wanted(self, comparison: Comparison) -> Wanted:
        depths = comparison.decision.wanted if comparison.decision else None
        return _by_lane(depths, comparison.cases, self.baseline, self.candidate)

    def unreachable(self, rounds: int) -> Sequence[str]:
        """The verdicts that no results could earn in so few rounds."""
        return unreachable_verdicts(len(self.candidate.cases), rounds, self.rule)

    async def rounds(self) -> tuple[float, int]:
        """The likely and the worst number of rounds: no rounds if stored trials give a verdict."""
        if repeats := self.session.options.repeats:
            return repeats, repeats
        for lane in self.lanes:
            await lane.load_stored()
        if self._has_stored_trials():
            comparison = self.read()
            if not (self._next(comparison) or self._may_be_the_host(comparison)):
                return 0, 0
        cases, rule = len(self.candidate.cases), self.rule
        stored = self.baseline.results.values()
        worst = most_trials(cases, rule, max(map(len, stored)))
        return min(worst, likely_rounds(cases, rule, [*map(tally, stored)])), worst

    async def plan(self, least: Mapping[Lane, float] | None = None) -> list[PlannedArm]:
        """`least` holds the rounds that some lanes get whatever this comparison needs."""
        likely, worst = await self.rounds()
        arms: list[PlannedArm] = []
        suspects = self._stored_suspects() if worst and not self.session.options.repeats else ()
        for lane in self.lanes:
            rounds = likely
            if suspects:  # Each is followed to a verdict, however few rounds are usual.
                enough = next((n for n in range(1, worst) if not self.unreachable(n)), worst)
                due = [
                    min(worst, max(enough, len(own) + 1)) if case in suspects else rounds
                    for case, own in lane.results.items()
                ]
                rounds = max(rounds, sum(due) / len(due))
            owed = least.get(lane, 0) if least else 0
            own, *judges = await self.session.plan(lane, max(rounds, owed), max(worst, ceil(owed)))
            arms += [evolve(own, purpose=self._label(lane) or own.purpose), *judges]
        if worst:
            self._warn_if_too_few(worst, stored=sum(arm.stored for arm in arms))
        return arms

    def _stored_suspects(self) -> set[str]:
        """The cases that have failed, and of which the stored trials already call for more."""
        owed = self._next(self.read()) if self._has_stored_trials() else {}
        tallies = {
            case: tally(self.candidate.results[case]) for own in owed.values() for case in own
        }
        return {case for case, (passed, graded) in tallies.items() if passed < graded}

    def _has_stored_trials(self) -> bool:
        return all(lane.served and all(lane.results.values()) for lane in self.lanes)

    async def measure(self) -> Comparison:
        comparison = await self._take_trials()
        if self._may_be_the_host(comparison) and not self.baseline.is_closed:
            comparison = await self._take_again_on_this_host(comparison)
        if change := self._host_change(comparison):
            if self._may_be_the_host(comparison):
                reason = f"it passes less often, but {change}: the host may be the cause"
                return evolve(comparison, inconclusive_reason=reason)
            self._note(f"{change}.")
        return comparison

    def read(self) -> Comparison:
        repeats, rule = self.session.options.repeats, self.rule
        arms = [lane.latest(repeats) if repeats else lane.results for lane in self.lanes]
        trials = tuple(excused(arms, self.baseline.arm.doubt))
        if self._share_trials():
            reason = f"both targets are served by {self.candidate.served}: nothing to compare"
            return Comparison(trials, rule, inconclusive_reason=reason)
        ends = ((self.baseline, trials[0]), (self.candidate, trials[-1]))
        lost = {
            case: [lane for lane, arm in ends if not _has_grade(lane, arm, case)]
            for case in self.candidate.results
        }
        cases = tuple(case for case, lanes in lost.items() if not lanes)
        erring = {c: ls[0] for c, ls in lost.items() if len(ls) == 1 and ls[0].errors[c]}
        decision = None
        if cases:
            decision = decide(outcomes(trials[0], cases), outcomes(trials[-1], cases), rule)
        labels = {i.check: i.label for case in self.candidate.cases for i in case.instructions}
        comparison = Comparison(trials, rule, cases, decision, erring=tuple(erring), labels=labels)
        return evolve(comparison, inconclusive_reason=self._inconclusive_reason(comparison, erring))

    def _inconclusive_reason(
        self, comparison: Comparison, erring: Mapping[str, Lane]
    ) -> str | None:
        cases = len(self.candidate.cases)
        # A few cases that never get a grade are named, and take nothing from the others' verdict.
        are_few = not verdicts.too_many_errors(cases - len(comparison.cases), len(comparison.cases))
        left_out = set(self.candidate.results).difference(comparison.cases) if are_few else set()
        left_out.update(erring if comparison.cases else ())
        for lane, arm in zip(reversed(self.lanes), reversed(comparison.trials), strict=True):
            kept = {case: arm[case] for case in arm if case not in left_out}
            if reason := inconclusive_reason(lane, kept, has_proof=bool(comparison.broken)):
                return reason
        if not erring or (comparison.decision and comparison.decision.verdict == "degraded"):
            return None
        lane = next(iter(erring.values()))
        named = [case for case in erring if erring[case] is lane]
        reason = commonest(error for case in named for error in lane.errors[case])
        where = f"{lane.arm.target} ({label})" if (label := self._label(lane)) else lane.arm.target
        return f"{', '.join(named)} gave only errors on {where}, and not on the other arm: {reason}"

    async def _take_trials(self) -> Comparison:
        # One round first: it tells which models these are, and so what the store already holds.
        await self.session.fill(self.lanes, 1)
        if repeats := self.session.options.repeats:
            if not self._share_trials():
                await self.session.fill(self.lanes, repeats)
            return self.read()
        while attempts := self._next(comparison := self.read()):
            await self.session.fill_cases({lane: attempts.get(lane, {}) for lane in self.lanes})
        return comparison

    def _next(self, comparison: Comparison) -> Wanted:
        """How many attempts each case should have had, errors included. Empty once it is over."""
        if self._share_trials() or any(lane.stopped for lane in self.lanes):
            return {}
        if any(map(errors_persist, self.lanes, comparison.trials)):
            return {}
        if retries := self._missing(self._first_grades(comparison)):
            return retries
        if comparison.inconclusive_reason and (wanted := self._diluting(comparison)) is not None:
            return self._missing(wanted)
        return self._missing(self.wanted(comparison))

    def _first_grades(self, comparison: Comparison) -> Wanted:
        wanted = {lane: dict.fromkeys(lane.results, 1) for lane in self.lanes}
        for lane, arm in zip(self.lanes, comparison.trials, strict=True):
            for case, results in arm.items():
                # A mishap of one grader must not leave its check without any result.
                if results and (last := results[-1]).graded and not tally(results).trials:
                    is_retried = last.ungraded is not None and last.ungraded.crashed
                    wanted[lane][case] = min(depth(results) + is_retried, MIN_REPEATS)
        # One unlucky trial must not set a case aside.
        set_aside = (case for case, results in comparison.trials[0].items() if is_excused(results))
        wanted[self.baseline] |= dict.fromkeys(set_aside, MIN_REPEATS)
        return wanted

    def _diluting(self, comparison: Comparison) -> Wanted | None:
        """Another round for a lane with too many errors, if that may help. None if it has few."""
        for lane, arm in zip(self.lanes, comparison.trials, strict=True):
            compared = {case: arm[case] for case in comparison.cases}
            if inconclusive_reason(lane, compared):
                rounds = min(map(depth, compared.values()))
                is_last = rounds >= comparison.rule.max_rounds(len(compared))
                return {} if is_last else {lane: dict.fromkeys(compared, rounds + 1)}
        return None if comparison.erring else {}

    def _missing(self, wanted: Wanted) -> Wanted:
        missing: dict[Lane, dict[str, int]] = {}
        for lane in (lane for lane in wanted if not lane.is_closed):
            for case, trials in wanted[lane].items():
                lacking = trials and trials - depth(lane.results[case])
                if lacking > 0 and not is_given_up(lane, case):
                    missing.setdefault(lane, {})[case] = lane.attempts(case) + lacking
        return missing

    async def _take_again_on_this_host(self, before: Comparison) -> Comparison:
        """Take the trials again on this version of the host.

        A baseline from an older host is good enough to clear a skill, but not to blame it.
        """
        kept = ({case: [*results] for case, results in arm.items()} for arm in before.trials)
        before = evolve(before, trials=tuple(kept))
        change, then = self._host_change(before), summarise_lane(self.baseline, before.baseline)
        for lane in self.lanes:
            lane.keep_host_versions(host_versions(before.trials[-1]))
        comparison = await self._take_trials()
        if self.baseline.is_closed:
            return before  # Only now has it turned out to be retired.
        now = summarise_lane(self.baseline, comparison.baseline)
        self._note(f"{change}, so the baseline was replayed. It passed {then} then and {now} now.")
        return evolve(comparison, on_older_host=before)

    def _label(self, lane: Lane) -> str | None:
        """Tells apart a plan's rows for one skill on one target."""
        version, newest = lane.arm.snapshot, self.candidate.arm.snapshot
        if version is None:
            return "without the skill"
        return "old version" if newest and version != newest else None

    def _warn_if_too_few(self, worst: int, stored: int) -> None:
        options, cases = self.session.options, len(self.candidate.cases)
        calls_a_round = len(self.lanes) * cases
        rounds, limit = worst, f"--repeats {options.repeats}"
        if options.max_calls is not None:
            affordable = (options.max_calls + stored) // calls_a_round
            if affordable < rounds:
                rounds, limit = affordable, f"--max-calls {options.max_calls}"
        if (options.repeats or rounds < worst) and (unreachable := self.unreachable(rounds)):
            enough = next((n for n in range(1, 1000) if not self.unreachable(n)), 1000)
            self.session.warn(
                f"{self.candidate.arm.asset}: too few cases or repeats. With "
                f"{count(cases, 'case')} and {limit} it can never be called "
                f"{' or '.join(unreachable)}: that takes at least {count(enough, 'repeat')} "
                f"({count(calls_a_round * enough, 'call')})."
            )

    def _share_trials(self) -> bool:
        """Whether two lanes would read the same trials.

        Two names for one model would be compared with themselves, and always look stable.
        """
        return any(
            later.reuse not in ("none", "unpinned")
            and later.served is not None
            and later.served == earlier.served
            and (later.keys, later.inputs) == (earlier.keys, earlier.inputs)
            and not (earlier.connection.wrong_family or later.connection.wrong_family)
            for earlier, later in combinations(self.lanes, 2)
        )

    def _host_change(self, comparison: Comparison) -> str | None:
        runner, now = self.candidate.arm.target.runner, host_versions(comparison.trials[-1])
        for lane, results in zip(self.lanes, comparison.trials, strict=True):
            then = host_versions(results)
            if lane.arm.target.runner == runner and then and now and then != now:
                return f"{runner} went from {', '.join(then)} to {', '.join(now)} between the arms"
        return None

    def _may_be_the_host(self, comparison: Comparison) -> bool:
        """Whether a drop may be due to the host, and not to what else differs between the arms."""
        if (self.baseline.served, self.baseline.keys) == (
            self.candidate.served,
            self.candidate.keys,
        ):
            return False
        dropped = comparison.decision is not None and comparison.decision.verdict == "degraded"
        return (
            dropped
            and not comparison.inconclusive_reason
            and self._host_change(comparison) is not None
        )

    def _note(self, message: str) -> None:
        self.session.warnings.append(f"{self.candidate.arm.asset}: {message}")


@frozen
class TwoWayPair(Pair):
    """A pair that also tests whether the baseline is the worse arm."""

    def mirrored(self, comparison: Comparison) -> Decision:
        old, new = (outcomes(arm, comparison.cases) for arm in comparison.trials)
        return decide(new, old, evolve(comparison.rule, ruled_out_pp=30))

    def wanted(self, comparison: Comparison) -> Wanted:
        if comparison.decision is None:
            return {}
        mirrored = self.mirrored(comparison)
        backwards = _by_lane(mirrored.wanted, comparison.cases, self.candidate, self.baseline)
        return super().wanted(comparison) or backwards


def _has_grade(lane: Lane, arm: Results, case: str) -> bool:
    return any(each.graded for each in arm[case]) and not is_given_up(lane, case)


def _by_lane(depths: Depths | None, cases: Sequence[str], old: Lane, new: Lane) -> Wanted:
    if depths is None:
        return {}
    return {
        lane: dict(zip(cases, each, strict=True))
        for lane, each in zip((old, new), depths, strict=True)
    }
