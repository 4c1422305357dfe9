"""The parts that study reports share: an arm's counts, a failing output, the spend."""

import difflib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import TypedDict

from attrs import evolve, field, frozen

from skillgauge.files.times import timestamp
from skillgauge.kernel.cases import Case
from skillgauge.kernel.reports import (
    Block,
    Excerpt,
    Rate,
    Report,
    Text,
    count,
)
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import TRIGGER
from skillgauge.replay.lane import Lane
from skillgauge.replay.plan import Plan, cost_text
from skillgauge.replay.results import Result, Results, check_rate, tally
from skillgauge.replay.session import Session
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.store import Store
from skillgauge.study.cells import rate_cell, rate_with_count
from skillgauge.study.harness_gaps import GAP
from skillgauge.suites.mocked_calls import AFTER_A_MISS, UNMATCHED, mocked_note, mocks_in
from skillgauge.suites.transcript import all_replies

MAX_QUOTED_CHARACTERS = 4000
_MOST_MOCKS_TO_ADD = 5


@frozen(kw_only=True)
class ArmSummary:
    """An arm's counts. `skillgauge.study.cells` formats them."""

    target: str
    served: str | None = None
    passed: int = 0
    failed: int = 0
    errors: int = 0
    ungraded: int = 0
    rate: float | None = None
    """The share of trials that pass."""
    check_rate: float | None = None
    """The weighted share of checks that pass."""
    score: float | None = None
    """The mean weighted score."""
    oldest_trial: str | None = None
    host_versions: tuple[str, ...] = ()
    refused: int = 0
    """How many of the failed trials the provider refused to answer."""

    def __str__(self) -> str:
        errors = f", {count(self.errors, 'error')}" if self.errors else ""
        refused = f", {self.refused} refused" if self.refused else ""
        return rate_with_count(self.passed, self.failed) + self._checks + errors + refused

    @property
    def _checks(self) -> str:
        if self.check_rate is None or f"{self.check_rate:.0%}" == f"{self.rate or 0:.0%}":
            return ""
        return f", {self.check_rate:.0%} of checks"

    @property
    def model(self) -> str | None:
        """The runner, and the model that was served."""
        return (
            self.served and f"{self.target.partition(':')[0]}:{self.served}{_variant(self.target)}"
        )

    def cell(self, suffix: str = "") -> str | Rate:
        return rate_cell(f"{self}{suffix}", self.rate)


def _variant(target: str) -> str:
    return Target.parse(target).variant if "," in target else ""


def summarise(target: str, served: str | None, results: Results, errors: int = 0) -> ArmSummary:
    flat = [result for case in results.values() for result in case]
    passed, graded = tally(flat)
    scores = [result.score for result in flat if result.score is not None]
    oldest = min((result.ended_at for result in flat), default=None)
    return ArmSummary(
        target=target,
        served=served and served.removesuffix(_variant(target)),
        passed=passed,
        failed=graded - passed,
        errors=errors,
        ungraded=len(flat) - graded,
        rate=passed / graded if graded else None,
        check_rate=check_rate(flat),
        score=fmean(scores) if scores else None,
        oldest_trial=None if oldest is None else timestamp(oldest),
        host_versions=host_versions(results),
        refused=sum(result.refused and result.passed is False for result in flat),
    )


def summarise_lane(lane: Lane, results: Results) -> ArmSummary:
    """The counts of a lane."""
    return summarise(str(lane.arm.target), lane.served, results, lane.error_count)


def summarise_choice(lane: Lane, results: Results) -> ArmSummary:
    """How often the skill was chosen in these trials of its tasks."""
    choices = [r.graded.checks.get(TRIGGER) for own in results.values() for r in own if r.graded]
    passed, failed = choices.count(True), choices.count(False)
    rate = passed / (passed + failed) if passed or failed else None
    whole = summarise_lane(lane, results)
    return evolve(whole, passed=passed, failed=failed, rate=rate, check_rate=rate, score=rate)


def host_versions(results: Results) -> tuple[str, ...]:
    found = {result.host_version for case in results.values() for result in case}
    return tuple(sorted(filter(None, found)))


def lost_trials(lane: Lane, results: Results) -> list[str]:
    """Why trials gave no grade, one entry each: errors, and graders that crashed."""
    reasons = [error for case in results for error in lane.errors[case]]
    ungraded = (r.ungraded for case in results.values() for r in case if r.passed is None)
    crashed = (each for each in ungraded if each and each.crashed)
    return reasons + [AFTER_A_MISS if u.dimension == UNMATCHED else u.reason for u in crashed]


def commonest(reasons: Iterable[str]) -> str:
    return Counter(reasons).most_common(1)[0][0]


def lane_warnings(lane: Lane, results: Results) -> Iterator[str]:
    is_withheld = not (lane.arm.snapshot or all(case.standalone for case in lane.cases))
    where = f"{lane.arm.asset}{' withheld' if is_withheld else ''} on {lane.arm.target}"
    if lost := lost_trials(lane, results):
        yield f"{where}: {count(len(lost), 'trial')} gave no grade, mostly: {commonest(lost)}"
    gaps: dict[str, list[str]] = {}
    for case, trials in results.items():
        if not trials or not (ungraded := trials[-1].ungraded) or ungraded.crashed:
            continue
        if ungraded.dimension == GAP:
            gaps.setdefault(ungraded.reason, []).append(case)
        else:
            extent = "partly ungraded" if trials[-1].graded else "ungraded"
            labels = {each.check: each.label for own in lane.cases for each in own.instructions}
            check = labels.get(ungraded.dimension, ungraded.dimension)
            yield f"{where}: case {case!r} is {extent}: {check}: {ungraded.reason}."
    for reason, cases in gaps.items():
        yield f"{lane.arm.asset}: not measured in {', '.join(cases)}: {reason}."
    if refused := [case for case, trials in results.items() if any(r.refused for r in trials)]:
        yield f"{where}: the provider refused to answer in {', '.join(refused)}."
    cut = sum(r.truncated and r.passed is False for trials in results.values() for r in trials)
    if cut:
        yield f"{where}: {count(cut, 'failing answer')} had reached the token or turn limit."


@frozen(kw_only=True)
class Failure:
    """One failing trial, to look at."""

    case: str
    prompt: str
    output: str
    failed_checks: tuple[str, ...]
    baseline_output: str | None = None
    """A baseline output that passed the same case."""
    difference: str | None = None
    """The lines of the two outputs that differ, where they also share some."""

    def __str__(self) -> str:
        return "\n\n".join(f"{each.title}:\n{each.text}" for each in self.blocks())

    def blocks(self, *, in_full_only: bool = False) -> Iterator[Excerpt]:
        quote = partial(Excerpt, in_full_only=in_full_only)
        yield quote(f"prompt of {self.case}", self.prompt)
        compared = self.baseline_output is not None
        if compared:
            yield quote("passing baseline output", self.baseline_output or "(empty)")
        yield quote("failing output", self.output or "(empty)", beside_previous=compared)
        if self.difference:
            yield quote("where they differ (- passing, + failing)", self.difference)
        yield quote("failed checks", "\n".join(self.failed_checks))


def first_failure(
    store: Store,
    case: Case,
    results: Sequence[Result],
    baseline: Sequence[Result] = (),
    check: str = WHOLE_CASE,
) -> Failure | None:
    """A trial that fails the check, beside a baseline trial that passes it."""

    def output(result: Result) -> str:
        trace = store.trials.trace(result.trial)
        return (all_replies(trace) if case.instructions else trace.output)[:MAX_QUOTED_CHARACTERS]

    def passes(result: Result) -> bool | None:
        return result.graded.result(check) if result.graded else None

    for result in results:
        if passes(result) is False:
            passing = next((output(each) for each in baseline if passes(each)), None)
            return Failure(
                case=case.id,
                prompt=case.prompt[:MAX_QUOTED_CHARACTERS],
                output=output(result),
                failed_checks=result.failed_checks or (check,),
                baseline_output=passing,
                difference=passing and _difference(passing, output(result)),
            )
    return None


def _difference(passing: str, failing: str) -> str | None:
    before, after = passing.splitlines(), failing.splitlines()
    if {*filter(str.strip, before)}.isdisjoint(after):
        return None  # It would only repeat both.
    lines = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
    return "\n".join(line for line in lines if not line.startswith("@@")) or None


@frozen(kw_only=True)
class Judging:
    judges: tuple[str, ...]
    criteria: int
    """The verdicts on a criterion that two or more judges voted on."""
    agreed: int


@frozen(kw_only=True)
class StudyReport(Report):
    """A report with the fields of a study's cost."""

    calls: int = 0
    """The trials that this invocation ran. Of a pipeline, each phase's call counts as one."""
    questions: int = 0
    """The number of calls that were not trials: those to judges and generators."""
    cost_usd: float | None = 0.0
    cost_at_least_usd: float | None = None
    """The known part of the cost, if a price or some tokens are unknown. Otherwise None."""
    uncosted_calls: int = 0
    """Paid calls that failed and reported no tokens. What they cost is not in `cost_usd`."""
    plan: Plan
    dry_run: bool = False
    judging: Judging | None = None
    served: Mapping[str, str] = field(factory=dict)
    """The model that answered for each target."""
    mocked: Mapping[str, tuple[str, ...]] = field(factory=dict)
    """For each skill, the programs, MCP servers and web hosts that its trials had mocks of."""
    usage_limit: str | None = None
    """What stopped the study, if a subscription's limit did."""
    resets_at: str | None = None
    """When that limit resets, if that is known."""

    @property
    def has_plan(self) -> bool:
        """Whether this is a dry run in which some case could run."""
        return self.dry_run and bool(self.plan.arms)

    def spend(self) -> Iterator[Block]:
        for skill, services in self.mocked.items():
            yield Text(f"{skill}: {mocked_note(services)}.", "muted")
        for target, model in self.served.items():
            if Target.parse(target).model != model:
                yield Text(f"{target} was served by {model}.", "muted")
        if (judging := self.judging) and judging.criteria:
            agreement = rate_with_count(judging.agreed, judging.criteria - judging.agreed)
            yield Text(f"The judges agreed on {agreement} of criteria.", "muted")
        if not (self.calls or self.questions):
            yield Text("No model was called.", "muted")
            return
        split = f" ({count(self.calls, 'trial')})" if self.questions and self.calls else ""
        calls = count(self.calls + self.questions, "call")
        cost = cost_text(self.cost_usd, self.cost_at_least_usd)
        yield Text(f"{calls}{split}, {cost}.", "muted")


class StudyFields(TypedDict):
    calls: int
    questions: int
    cost_usd: float | None
    cost_at_least_usd: float | None
    uncosted_calls: int
    plan: Plan
    dry_run: bool
    judging: Judging | None
    served: Mapping[str, str]
    mocked: Mapping[str, tuple[str, ...]]
    usage_limit: str | None
    resets_at: str | None
    warnings: tuple[str, ...]


def _mocked(lanes: Iterable[Lane]) -> dict[str, tuple[str, ...]]:
    names: dict[str, set[str]] = {}
    for lane in lanes:
        for service in (each for case in lane.cases for each in case.mocks):
            names.setdefault(lane.arm.asset, set()).add(service.name)
    return {skill: tuple(sorted(own)) for skill, own in names.items()}


def _mocks_to_add(lanes: Iterable[Lane]) -> Iterator[str]:
    wanted: dict[tuple[str, str], Counter[str]] = {}
    for lane in lanes:
        for case, results in lane.results.items():
            for gap in (r.ungraded for r in results if r.ungraded):
                if gap.dimension == UNMATCHED:
                    wanted.setdefault((lane.arm.asset, case), Counter()).update(mocks_in(gap))
    for (skill, case), mocks in wanted.items():
        listed = "".join(f"\n  {mock}" for mock, _ in mocks.most_common(_MOST_MOCKS_TO_ADD))
        yield f"{skill}: case {case!r} made calls that no mock matched. Add under `mocks`:{listed}"


def study_fields(session: Session, plan: Plan) -> StudyFields:
    """What every `StudyReport` is built with, once its study has ended."""
    results = (r for lane in session.lanes for case in lane.results.values() for r in case)
    votes = [each for result in results for each in result.votes if len(each) > 1]
    judging = Judging(
        judges=tuple(map(str, session.judges)),
        criteria=len(votes),
        agreed=sum(len(set(each)) == 1 for each in votes),
    )
    limit = session.limit_reached
    return StudyFields(
        calls=session.budget.calls - session.questions.asked,
        questions=session.questions.asked,
        cost_usd=session.budget.cost_usd,
        cost_at_least_usd=session.budget.cost_at_least_usd,
        uncosted_calls=session.budget.uncosted_calls,
        plan=plan,
        dry_run=session.options.dry_run,
        judging=judging if session.judges else None,
        served=session.served,
        mocked=_mocked(session.lanes),
        usage_limit=str(limit) if limit else None,
        resets_at=timestamp(limit.resets_at) if limit and limit.resets_at else None,
        warnings=tuple(
            dict.fromkeys(
                [*session.warnings, *_mocks_to_add(session.lanes), *([str(limit)] if limit else [])]
            )
        ),
    )
