"""`vet`: a new skill's environment, triggering and lift, and one decision."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from attrs import frozen

from skillgauge.advice.environment import Reconciled
from skillgauge.advice.fit import can_choose, surroundings
from skillgauge.advice.fit_report import environment_blocks
from skillgauge.discovery.assets import Asset
from skillgauge.kernel import (
    Block,
    Heading,
    InputError,
    Item,
    Outcome,
    Table,
    Target,
    Text,
    Tone,
    count,
)
from skillgauge.measure.ablation.benefit import Stakes
from skillgauge.measure.ablation.report import AblatedAsset
from skillgauge.measure.ablation.study import Ablation
from skillgauge.measure.triggers.report import TriggerAsset
from skillgauge.measure.triggers.study import Triggering
from skillgauge.store.conclusions import VetRecord
from skillgauge.study import (
    Recording,
    Rule,
    Session,
    Study,
    StudyReport,
    Subject,
    conduct,
    load_subjects,
)
from skillgauge.study.asset_paths import find_skills
from skillgauge.study.cells import with_interval

Decision = Literal["accept", "reject", "undecided"]
Result = Literal["pass", "fail", "undecided", "skipped"]

GOOD_TRIGGERING = 0.8

_TONES: dict[Result | Decision, Tone] = {
    "accept": "good",
    "reject": "bad",
    "pass": "good",
    "fail": "bad",
    "undecided": "warning",
    "skipped": "muted",
}
_OUTCOMES: dict[Result, Outcome] = {"pass": "ok", "fail": "finding", "undecided": "unmeasured"}


@frozen
class VetStep:
    name: str
    result: Result
    reason: str


@frozen(kw_only=True)
class VetReport(StudyReport):
    command = "vet"
    name: str
    path: str
    fingerprint: str
    model: str
    decision: Decision
    steps: tuple[VetStep, ...]
    environment: Reconciled
    triggers: TriggerAsset | None
    ablation: AblatedAsset | None

    @property
    def outcome(self) -> Outcome:
        if self.decision == "reject":
            return "finding"
        return "ok" if self.decision == "accept" or self.dry_run else "unmeasured"

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"{self.name} on {self.model}")
        yield from environment_blocks(self.environment)
        if self.dry_run and self.decision != "reject":
            yield from self.plan.blocks()
            return
        yield Table(
            ("step", "result", "why"),
            [
                (step.name, Text(step.result, _TONES[step.result]), step.reason)
                for step in self.steps
            ],
        )
        yield from self.spend()
        yield Text(f"Decision: {self.decision}.", _TONES[self.decision])

    def items(self) -> Iterator[Item]:
        for step in self.steps:
            yield Item(
                f"{self.name}/{step.name}", _OUTCOMES.get(step.result, "skipped"), step.reason
            )


async def vet(
    session: Session, path: Path, *, model: Target, host: str | None, suite: Path | None
) -> VetReport:
    asset, *others = find_skills(session.context, [path])
    if others:
        raise InputError(f"{path} holds {len(others) + 1} skills. Name one skill's folder.")
    environment = surroundings(session, host, model)[1].reconcile(asset)
    [subject] = load_subjects(session, [path], suite, targets=[model])
    studies: list[Study[TriggerAsset | AblatedAsset]] = []
    # Trials of a skill that cannot work here would only measure what is missing.
    if not environment.red_flags:
        if can_choose(session, model) and not asset.manifest.manual:
            studies.append(Triggering(session, subject, model, (), None, Rule()))
        if not subject.positives:
            session.warn(f"{asset.name} cannot be accepted, with {subject.why_no_cases}.")
        studies.append(Ablation(session, subject, model, session.mode(model), Rule(), Stakes()))
    found, fields = await conduct(session, studies)
    triggers = next((each for each in found if isinstance(each, TriggerAsset)), None)
    ablation = next((each for each in found if isinstance(each, AblatedAsset)), None)

    steps = [_environment(environment)]
    if ablation:
        steps += [_triggering(triggers, asset, model), _lift(ablation)]
    else:
        why = "the environment fails" if environment.red_flags else "this is a dry run"
        steps += [VetStep(name, "skipped", why) for name in ("triggers", "ablation")]
    decision = _decide(steps)
    if ablation:
        _record(session, subject, decision, steps)
    if decision == "accept":
        steps.append(_monitor(session, subject, model, keep_cases=suite is not None))
    return VetReport(
        name=asset.name,
        path=str(asset.location.folder),
        fingerprint=asset.fingerprint,
        model=str(model),
        decision=decision,
        steps=tuple(steps),
        environment=environment,
        triggers=triggers,
        ablation=ablation,
        **fields,
    )


def _environment(environment: Reconciled) -> VetStep:
    if environment.red_flags:
        return VetStep("environment", "fail", "; ".join(environment.red_flags))
    doubts = [need.label for need in environment.needs if need.is_open]
    reason = "no red flag" + (f"; not checked: {', '.join(doubts)}" if doubts else "")
    return VetStep("environment", "pass", "; ".join([reason, *map(str, environment.problems)]))


def _triggering(triggers: TriggerAsset | None, asset: Asset, model: Target) -> VetStep:
    if asset.manifest.manual:
        return VetStep("triggers", "skipped", "only the user may invoke it")
    if triggers is None:
        return VetStep("triggers", "undecided", f"{model} cannot be offered a skill")
    if triggers.inconclusive:
        return VetStep("triggers", "undecided", triggers.note or "")
    shares = {"recall": triggers.recall_basis, "precision": triggers.precision_basis}
    known = {name: share for name, share in shares.items() if share}
    told = [f"{name} {share}" for name, share in known.items()]
    bar = f"{GOOD_TRIGGERING:.0%}"
    result: Result
    if any(share.interval[1] < GOOD_TRIGGERING for share in known.values()):
        result, why = "fail", f"clearly under {bar}: rewrite its description"
    elif len(known) < len(shares):
        result, why = "undecided", triggers.note or ""
    elif any(share.rate < GOOD_TRIGGERING for share in known.values()):
        result, why = "undecided", f"under {bar}, but not clearly: add cases or repeats"
    else:
        result, why = "pass", f"both at least {bar}"
    return VetStep("triggers", result, ", ".join([*told, why]))


def _lift(ablation: AblatedAsset) -> VetStep:
    result: Result = "undecided"
    if ablation.verdict in ("helps", "harmful", "failing", "unneeded"):
        result = "pass" if ablation.verdict == "helps" else "fail"
    reason = ablation.reason
    if ablation.lift_pp is not None:
        lift = with_interval(ablation.lift_pp, ablation.interval_pp)
        reason += f" Lift: {lift}."
    if ablation.tokens:
        reason += f" Extra tokens a task: {ablation.tokens.extra:z,.0f}."
    return VetStep("ablation", result, reason)


def _decide(steps: Sequence[VetStep]) -> Decision:
    results = [step.result for step in steps]
    if "fail" in results:
        return "reject"
    return "accept" if results[-1] == "pass" and "undecided" not in results else "undecided"


def _record(
    session: Session,
    subject: Subject,
    decision: Decision,
    steps: Sequence[VetStep],
) -> None:
    reason = "; ".join(step.reason for step in steps if step.result == "fail")
    trials = {f"arm {place}": lane.results for place, lane in enumerate(session.lanes, 1)}
    measured = next(iter(session.lanes), None)
    Recording(session, "vet", subject, subject.suite).finish(
        VetRecord(decision, reason), measured, trials
    )


def _monitor(session: Session, subject: Subject, model: Target, *, keep_cases: bool) -> VetStep:
    store, fingerprint = session.context.store, subject.snapshot.fingerprint
    # Cases in the skill's own folder are found there. A copy would outlive their removal.
    if keep_cases:
        store.cases.merge(subject.name, subject.suite)
    return VetStep(
        "monitoring",
        "pass",
        f"fingerprint {fingerprint[:8]} and {count(len(subject.suite), 'case')} are recorded. "
        f"When the model changes: skillgauge audit --baseline {model} --model NEW",
    )
