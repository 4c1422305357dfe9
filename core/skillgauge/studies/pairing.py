"""Comparing lanes: how many rounds to replay, and what forbids a verdict."""

from collections.abc import Sequence
from itertools import combinations

from attrs import evolve, frozen

from skillgauge.kernel.reports import count
from skillgauge.replay.engine import Replay
from skillgauge.replay.lane import Lane
from skillgauge.replay.plan import PlannedArm
from skillgauge.replay.results import Results, tally
from skillgauge.stats import verdicts
from skillgauge.stats.rates import Tally
from skillgauge.stats.verdicts import Comparison, Rule
from skillgauge.studies.excuses import excuse_in, excused
from skillgauge.studies.summaries import commonest, host_versions, lost_trials, summarise_lane

_ERRORS_BEFORE_GIVING_UP = 3


def paired_tallies(*arms: Results) -> dict[str, tuple[Tally, ...]]:
    """The cases that have a graded trial on every arm."""
    tallies = {case: tuple(tally(arm.get(case, ())) for arm in arms) for case in arms[0]}
    return {case: each for case, each in tallies.items() if all(t.trials for t in each)}


def compare_results(baseline: Results, candidate: Results, rule: Rule) -> Comparison | None:
    pairs = paired_tallies(baseline, candidate).values()
    if not pairs:
        return None
    return verdicts.compare([pair[0] for pair in pairs], [pair[1] for pair in pairs], rule)


def obstacle(lane: Lane, results: Results) -> str | None:
    """Why this lane's results cannot be trusted, if they cannot."""
    if lane.stopped:
        return lane.stopped
    lost = lost_trials(lane, results)
    graded = sum(tally(trials).trials for trials in results.values())
    if not verdicts.too_many_errors(len(lost), graded):
        return None
    share = f"{len(lost)} of {count(len(lost) + graded, 'trial')}"
    return f"{share} on {lane.arm.target} gave no grade: {commonest(lost)}"


def _errors_persist(lane: Lane, results: Results) -> bool:
    """A few early errors in a small suite are a large share, which later rounds may dilute."""
    lost = len(lost_trials(lane, results))
    graded = {case.id: tally(results.get(case.id, ())).trials for case in lane.cases}
    never_graded = any(
        len(lane.errors[case]) + len(results.get(case, ())) >= _ERRORS_BEFORE_GIVING_UP
        for case in graded
        if not graded[case]
    )
    return lost >= _ERRORS_BEFORE_GIVING_UP and (
        never_graded or verdicts.clearly_too_many_errors(lost, sum(graded.values()))
    )


@frozen
class Reading:
    """Where a comparison stands."""

    results: tuple[Results, ...]
    """The trials that count, in the order of the pair's lanes."""
    comparison: Comparison | None
    obstacle: str | None
    """Set when it is inconclusive, whatever the counts say."""

    @property
    def baseline(self) -> Results:
        return self.results[0]

    @property
    def candidate(self) -> Results:
        return self.results[-1]


@frozen
class Pair:
    """Two lanes over the same cases.

    A subclass may replay more `lanes` between the two, and have its own `is_settled`.
    """

    replay: Replay
    baseline: Lane
    candidate: Lane
    shared_rule: Rule

    @property
    def rule(self) -> Rule:
        rule = evolve(self.shared_rule, looks=1 if self.replay.options.repeats else self._most)
        judged = evolve(rule, min_repeats=verdicts.MIN_JUDGED_REPEATS)
        return judged if self.candidate.is_judged else rule

    @property
    def lanes(self) -> Sequence[Lane]:
        return (self.baseline, self.candidate)

    def is_settled(self, reading: Reading) -> bool:
        """More trials would be wasted."""
        return reading.comparison is None or reading.comparison.settled

    def unreachable(self, rounds: int) -> Sequence[str]:
        """The verdicts that no results could earn in so few rounds."""
        return verdicts.unreachable_verdicts(len(self.candidate.cases), rounds, self.rule)

    async def plan(self) -> list[PlannedArm]:
        repeats = self.replay.options.repeats
        likely = repeats or verdicts.likely_rounds(len(self.candidate.cases))
        worst = repeats or self._most
        for lane in self.lanes:
            await lane.load_stored()
        if not repeats and (stored := self._stored_rounds):
            reading = self._read(stored)
            if self._is_over(reading) and not self._may_be_the_host(reading):
                likely = worst = stored
        arms: list[PlannedArm] = []
        for lane in self.lanes:
            own, *judges = await self.replay.plan(lane, likely, worst)
            arms += [evolve(own, purpose=self._label(lane) or own.purpose), *judges]
        self._warn_if_too_few(worst, stored=sum(arm.stored for arm in arms))
        return arms

    async def measure(self) -> Reading:
        reading = await self._take_rounds()
        if self._may_be_the_host(reading) and not self.baseline.is_closed:
            reading = await self._take_again_on_this_host(reading)
        if change := self._host_change(reading):
            if self._may_be_the_host(reading):
                reason = f"it passes less often, but {change}: the host may be the cause"
                return evolve(reading, obstacle=reason)
            self._note(f"{change}.")
        return reading

    @property
    def _most(self) -> int:
        return verdicts.max_rounds(len(self.candidate.cases))

    @property
    def _stored_rounds(self) -> int:
        return min(lane.stored_rounds for lane in self.lanes)

    def _label(self, lane: Lane) -> str | None:
        """Tells apart a plan's rows for one skill on one target."""
        version, newest = lane.arm.snapshot, self.candidate.arm.snapshot
        if version is None:
            return "without the skill"
        return "old version" if newest and version != newest else None

    def _warn_if_too_few(self, worst: int, stored: int) -> None:
        options, cases = self.replay.options, len(self.candidate.cases)
        calls_a_round = len(self.lanes) * cases
        rounds, limit = worst, f"--repeats {options.repeats}"
        if options.max_calls is not None:
            affordable = (options.max_calls + stored) // calls_a_round
            if affordable < rounds:
                rounds, limit = affordable, f"--max-calls {options.max_calls}"
        if (options.repeats or rounds < worst) and (unreachable := self.unreachable(rounds)):
            enough = next(n for n in range(1, 10_000) if not self.unreachable(n))
            self.replay.warn(
                f"{self.candidate.arm.asset}: too few cases or repeats. With "
                f"{count(cases, 'case')} and {limit} it can never be called "
                f"{' or '.join(unreachable)}: that takes at least {enough} repeats "
                f"({calls_a_round * enough} calls)."
            )

    async def _take_rounds(self) -> Reading:
        # One round first: it tells which models these are, and so what the store already holds.
        await self.replay.fill(self.lanes, 1)
        if repeats := self.replay.options.repeats:
            if not self._share_trials():
                await self.replay.fill(self.lanes, repeats)
            return self._reading([lane.latest(repeats) for lane in self.lanes])

        last = self._most
        if self.baseline.is_closed and self.baseline.stored_rounds < self.rule.min_repeats:
            last = self.rule.min_repeats  # No number of candidate trials could prove a drop.
        rounds = max(1, self._stored_rounds)
        while True:
            await self.replay.fill(self.lanes, rounds)
            reading = self._read(rounds)
            if rounds >= last or self._is_over(reading):
                return reading
            rounds += 1

    async def _take_again_on_this_host(self, before: Reading) -> Reading:
        """A baseline from an older host is good enough to clear a skill, but not to blame it."""
        change, then = self._host_change(before), summarise_lane(self.baseline, before.baseline)
        for lane in self.lanes:
            lane.keep_host_versions(host_versions(before.candidate))
        reading = await self._take_rounds()
        if self.baseline.is_closed:
            return before  # Only now has it turned out to be retired.
        now = summarise_lane(self.baseline, reading.baseline)
        self._note(f"{change}, so the baseline was replayed. It passed {then} then and {now} now.")
        return reading

    def _read(self, rounds: int) -> Reading:
        return self._reading([lane.earliest(rounds) for lane in self.lanes])

    def _reading(self, results: Sequence[Results]) -> Reading:
        results = excused(results, self.baseline.arm.doubt)
        if self._share_trials():
            reason = f"both targets are served by {self.candidate.served}: nothing to compare"
            return Reading(tuple(results), None, reason)
        obstacles = map(obstacle, reversed(self.lanes), reversed(results))
        return Reading(
            tuple(results),
            compare_results(results[0], results[-1], self.rule),
            next(filter(None, obstacles), None),
        )

    def _is_over(self, reading: Reading) -> bool:
        if reading.obstacle is None:
            # One unlucky round must not end the study with nothing compared.
            rounds = max(map(len, reading.baseline.values()))
            is_hasty = rounds < verdicts.MIN_REPEATS and excuse_in(reading.baseline)
            return self.is_settled(reading) and not (is_hasty and reading.comparison is None)
        stopped = any(lane.stopped for lane in self.lanes)
        hopeless = any(map(_errors_persist, self.lanes, reading.results))
        return stopped or self._share_trials() or hopeless

    def _share_trials(self) -> bool:
        """Two names for one model would be compared with themselves, and always look stable."""
        return any(
            later.reuse != "none"
            and later.served is not None
            and later.served == earlier.served
            and later.keys == earlier.keys
            for earlier, later in combinations(self.lanes, 2)
        )

    def _host_change(self, reading: Reading) -> str | None:
        runner, now = self.candidate.arm.target.runner, host_versions(reading.candidate)
        for lane, results in zip(self.lanes, reading.results, strict=True):
            then = host_versions(results)
            if lane.arm.target.runner == runner and then and now and then != now:
                return f"{runner} went from {', '.join(then)} to {', '.join(now)} between the arms"
        return None

    def _may_be_the_host(self, reading: Reading) -> bool:
        dropped = reading.comparison is not None and reading.comparison.verdict == "degraded"
        return dropped and not reading.obstacle and self._host_change(reading) is not None

    def _note(self, message: str) -> None:
        self.replay.warnings.append(f"{self.candidate.arm.asset}: {message}")
