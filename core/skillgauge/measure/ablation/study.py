"""`ablate`: the same cases with and without the skill."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.history.reactions import reaction
from skillgauge.kernel import Mode, Target
from skillgauge.measure.ablation.benefit import Stakes, all_tokens, extra, net_benefit
from skillgauge.measure.ablation.lift import SMALL_LIFT, rule_for_lift, worth
from skillgauge.measure.ablation.report import AblatedAsset, AblationReport
from skillgauge.store.conclusions import ABLATION, AblationRecord, Worth, recast
from skillgauge.study import (
    ArmSummary,
    Comparison,
    PlannedArm,
    Recording,
    Results,
    Rule,
    Session,
    Subject,
    conduct,
    load_subjects,
    outcome_checks_only,
    recent_uses,
    summarise_lane,
    warn_of_losses,
)
from skillgauge.study.cells import points
from skillgauge.study.pair import TwoWayPair
from skillgauge.study.verdicts import why_none_graded


async def ablate(
    session: Session, paths: Sequence[Path], *, model: Target, suite: Path | None, stakes: Stakes
) -> AblationReport:
    mode = session.mode(model)
    subjects = load_subjects(session, paths, suite, targets=[model])
    recent_uses(session, 0)  # It reads what is new in the transcripts.
    rule = Rule(family=sum(bool(subject.positives) for subject in subjects))
    assets, fields = await conduct(
        session, [Ablation(session, subject, model, mode, rule, stakes) for subject in subjects]
    )
    return AblationReport(model=str(model), mode=mode, assets=assets, **fields)


@frozen
class _WithAndWithout(TwoWayPair):
    """The baseline has the skill, so the drop to the candidate is the lift."""

    def worth(self, comparison: Comparison) -> Worth:
        assert comparison.decision is not None
        return worth(comparison.decision, self.mirrored(comparison), comparison.lead)

    def unreachable(self, rounds: int) -> Sequence[str]:
        names = {"degraded": "harmful", "stable": "unneeded"}
        return [names[verdict] for verdict in super().unreachable(rounds)]


class Ablation:
    def __init__(
        self,
        session: Session,
        subject: Subject,
        model: Target,
        mode: Mode,
        rule: Rule,
        stakes: Stakes,
    ) -> None:
        self._store = session.context.store
        self._subject = subject = _by_outcome_alone(session, subject)
        self._model = model
        self._stakes = stakes
        self._pair = None
        if cases := subject.positives:
            arm = subject.arm(model, mode)
            having, lacking = (
                session.lane(arm, cases),
                session.lane(evolve(arm, snapshot=None), cases),
            )
            self._pair = _WithAndWithout(session, having, lacking, rule_for_lift(rule))

    async def plan(self) -> list[PlannedArm]:
        return await self._pair.plan() if self._pair else []

    async def measure(self) -> AblatedAsset:
        subject, pair, nothing = self._subject, self._pair, ArmSummary(target=str(self._model))
        asset = AblatedAsset(
            name=subject.name,
            path=str(subject.path),
            fingerprint=subject.snapshot.fingerprint,
            verdict="unverified",
            reason=subject.why_no_cases,
            with_skill=nothing,
            without_skill=nothing,
            ungraded_cases=subject.ungraded_cases,
            ungraded_criteria=subject.ungraded_criteria,
        )
        grades, uses = self._store.grades, self._store.episodes.using(subject.name)
        met = Counter(reaction(episode, grades.latest(episode.id)) for episode in uses)
        if known := met["adopted"] + met["corrected"]:
            asset = evolve(asset, corrections=met["corrected"], reactions=known)
        if pair is None:
            return asset
        recording = Recording(pair.session, ABLATION, subject, subject.suite)
        comparison = await pair.measure()
        asset = self._conclude(asset, pair, comparison)
        trials = dict(zip(("with", "without"), comparison.trials, strict=True))
        recording.finish(recast(asset, AblationRecord), pair.baseline, trials, comparison.rule)
        return asset

    def _conclude(
        self, asset: AblatedAsset, pair: _WithAndWithout, comparison: Comparison
    ) -> AblatedAsset:
        having, lacking = comparison.rounds
        asset = evolve(
            asset,
            with_skill=summarise_lane(pair.baseline, comparison.baseline),
            without_skill=summarise_lane(pair.candidate, comparison.candidate),
            chosen=_times_chosen(asset.name, comparison.baseline)
            if pair.baseline.arm.mode == "offered"
            else None,
            contaminated=pair.baseline.contaminated + pair.candidate.contaminated,
        )
        if comparison.inconclusive_reason:
            tainted = f" ({asset.contaminated} contaminated)" if asset.contaminated else ""
            return evolve(
                asset, verdict="inconclusive", reason=comparison.inconclusive_reason + tainted
            )
        warn_of_losses(pair, comparison)
        if comparison.decision is None:
            return evolve(asset, reason=why_none_graded(comparison))
        if (doubt := self._subject.doubt) and pair.worth(comparison) in ("harmful", "unneeded"):
            return evolve(asset, reason=f"it adds nothing as it was run, but {doubt}")
        lift, interval = points(comparison.drop)
        cost = extra(having, lacking, lambda result: result.cost_usd)
        asset = evolve(
            asset,
            verdict=pair.worth(comparison),
            lift_pp=lift,
            interval_pp=interval,
            tokens=extra(having, lacking, all_tokens),
            cost_usd=cost,
            seconds=extra(having, lacking, lambda result: result.seconds),
            net_benefit=net_benefit(comparison.drop, cost, self._stakes),
        )
        return self._explained(asset, pair.rule)

    def _explained(self, asset: AblatedAsset, rule: Rule) -> AblatedAsset:
        model, trials = self._model, asset.with_skill.passed + asset.with_skill.failed
        reason = {
            "helps": f"{model} does better with this skill than without it.",
            "harmful": f"{model} is harmed by this skill: it does better without it.",
            "failing": f"{model} passes under 20% with the skill or without it.",
            "unneeded": f"{model} no longer needs this skill for these cases: a lift of "
            f"{100 * SMALL_LIFT} points or more is unlikely.",
            "unclear": _why_unclear(asset, rule),
        }[asset.verdict]
        if asset.chosen is not None and 2 * asset.chosen < trials:
            # Both arms then went mostly without it, which says nothing of its instructions.
            if asset.verdict == "unneeded" and 1 - (asset.without_skill.rate or 0) >= SMALL_LIFT:
                asset, reason = (
                    evolve(asset, verdict="unclear"),
                    "It adds nothing as it is offered.",
                )
            reason += (
                f" It was chosen in only {asset.chosen} of {trials} trials: see `skillgauge "
                "triggers`, or try --mode loaded."
            )
        if asset.verdict in ("unneeded", "harmful"):
            reason += self._earlier_lift(asset)
        return evolve(asset, reason=reason)

    def _earlier_lift(self, asset: AblatedAsset) -> str:
        for study in self._store.studies.of_asset(asset.name):
            if study.is_finished and (study.kind, study.fingerprint) == (
                ABLATION,
                asset.fingerprint,
            ):
                then = study.conclusion(AblationRecord)
                if then.verdict == "helps" and study.how.model != asset.with_skill.model:
                    return f" On {study.how.served} it gave a lift of {then.lift_pp:.0f} points."
        return ""


def _by_outcome_alone(session: Session, subject: Subject) -> Subject:
    """The subject with only its checks on the outcome.

    A check that the skill was used fails without it, and would give any skill a full lift.
    """
    cases = map(outcome_checks_only, subject.gradable)
    return evolve(subject, gradable=tuple(filter(session.grading(subject.name).can_grade, cases)))


def _why_unclear(asset: AblatedAsset, rule: Rule) -> str:
    low, high = asset.interval_pp or (0, 0)
    if low <= 0 <= high:
        return "A lift is neither proven nor ruled out: add cases or repeats."
    return (
        f"It seems to {'help' if low > 0 else 'harm'}, but a verdict takes at least "
        f"{rule.min_repeats} repeats and a stricter test than the interval: add cases or repeats."
    )


def _times_chosen(name: str, results: Results) -> int | None:
    used = [r.assets_used for case in results.values() for r in case if r.passed is not None]
    return None if None in used else sum(name in (each or ()) for each in used)
