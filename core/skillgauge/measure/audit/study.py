"""`audit`: which skills got worse, from one model to another or from one version to the next."""

from collections.abc import Sequence
from math import inf
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from skillgauge.findings.latest_verdict import StoredAudit, same_cases, standing_audits
from skillgauge.kernel import Case, InputError, Mode, Snapshot, Target
from skillgauge.kernel.cases import TRIED
from skillgauge.measure.audit.attribution import Square
from skillgauge.measure.audit.conclusion import conclude, with_shared_rises, with_standing_finding
from skillgauge.measure.audit.report import AuditedAsset, AuditReport, TriggeringComparison
from skillgauge.measure.audit.versions import committed_version, stored_version
from skillgauge.measure.baselines.pinning import shallowness
from skillgauge.measure.targets import audit_targets
from skillgauge.replay.reuse import Reuse
from skillgauge.stats.verdicts import FINDINGS, Growth
from skillgauge.store.conclusions import AuditRecord, recast
from skillgauge.study import (
    ArmSummary,
    Lane,
    Pair,
    PlannedArm,
    Recording,
    Rule,
    Session,
    Subject,
    conduct,
    load_skills_or_suites,
    summarise_lane,
)
from skillgauge.study.cells import TONES
from skillgauge.study.verdicts import baseline_reuse
from skillgauge.study.workbench import as_path, as_paths

if TYPE_CHECKING:
    from skillgauge.measure.commands import AuditRequest


@frozen(kw_only=True)
class Design:
    """What is the same for every skill of an audit."""

    baseline: Target | None
    """None in a gate, which compares two versions on one model."""
    model: Target
    mode: Mode
    rule: Rule
    against: str | None = None
    max_cost_rise: float | None = None
    with_triggering: bool = False


async def audit(session: Session, request: "AuditRequest") -> AuditReport:
    attribute = request.attribute or request.against is not None
    baseline, model = audit_targets(session, request.baseline, request.model, is_gate=attribute)
    paths, suite = as_paths(request.paths), as_path(request.cases)
    require_threshold(request.threshold)
    if attribute and baseline == model and not session.options.fresh:
        baseline = None
    if baseline:
        baseline_reuse(session, baseline, model)
    elif not attribute:
        raise InputError(
            "There is nothing to compare with. Name the model that worked with --baseline, or "
            "the version that worked with --against GIT_REF."
        )
    if request.max_cost_rise is not None:
        _require_prices(session, request.max_cost_rise, (model, baseline or model))
    mode = session.mode(model, baseline or model)
    # The most used first, so that a budget is spent where a drop would hurt most.
    used = session.context.store.sums.episodes_by_skill()
    subjects = load_skills_or_suites(
        session, paths, suite, as_path(request.dossier_root), [model, baseline or model]
    )
    subjects.sort(key=lambda each: -used[each.name])

    def old_version(subject: Subject) -> Snapshot | None:
        if attribute and not subject.snapshot.fingerprint:
            raise InputError(
                f"{subject.name} is no skill, and has no versions. Use --baseline alone."
            )
        if request.against is not None:
            return committed_version(session.context, subject, request.against)
        return stored_version(session.context, subject, baseline or model) if attribute else None

    olds = [old_version(subject) for subject in subjects]
    family = sum(
        bool(subject.positives and (baseline or _is_edited(subject, old)))
        + (baseline is None and _is_relisted(subject, old))
        for subject, old in zip(subjects, olds, strict=True)
    )
    design = Design(
        baseline=baseline,
        model=model,
        mode=mode,
        rule=Rule(request.threshold, family=max(family, request.among)),
        against=request.against,
        max_cost_rise=request.max_cost_rise,
    )
    audits = []
    for subject, old in zip(subjects, olds, strict=True):
        if attribute and baseline and subject.positives and old is None:
            session.warn(f"{subject.name}: no older version was found, so only the model changes.")
        audits.append(Audit(session, design, subject, old))
    assets, fields = await conduct(session, audits)
    assets, model_rises = with_shared_rises(assets, [each.growth for each in audits])
    return AuditReport(
        baseline=str(baseline or model),
        model=str(model),
        against=request.against,
        threshold_pp=request.threshold,
        max_cost_rise=request.max_cost_rise,
        baseline_note=shallowness([each.pair for each in audits if each.pair]) if assets else None,
        assets=assets,
        model_rises=model_rises,
        **fields,
    )


def require_threshold(threshold: float) -> None:
    if not 1 <= threshold <= 100:
        raise InputError(f"--threshold is in percentage points, from 1 to 100: {threshold:g}.")


def _require_prices(session: Session, percent: float, targets: Sequence[Target]) -> None:
    if not 0 <= percent < inf:
        raise InputError(f"--max-cost-rise is a percentage, from 0 up: {percent:g}.")
    for target in targets:
        connection = session.connection(target)
        # A host may report costs by itself.
        if not (connection.price(connection.last_served) or connection.info.host_version):
            raise InputError(
                f'--max-cost-rise needs the price of {target}. Add [prices."{target.model}"] '
                "with input and output (dollars per million tokens) to skillgauge.toml."
            )


def _is_edited(subject: Subject, old: Snapshot | None) -> bool:
    return old is not None and old.fingerprint != subject.snapshot.fingerprint


def _is_relisted(subject: Subject, old: Snapshot | None) -> bool:
    """Whether the name or description, which a model sees when it chooses a skill, was edited."""
    new = subject.snapshot
    if old is None or not subject.suite or new.kind != "skill" or old.manual or new.manual:
        return False
    return (old.name, old.description) != (new.name, new.description)


def choice_cases(session: Session, subject: Subject, targets: Sequence[Target]) -> list[Case]:
    """The cases that can show whether the model chooses the skill."""
    can_offer = all("offered" in session.connection(target).modes for target in targets)
    is_chosen = subject.snapshot.kind == "skill" and not subject.snapshot.manual
    return [case for case in subject.suite if not case.blocker] if can_offer and is_chosen else []


class Audit:
    """One skill on two models, or beside its `old` version, or both."""

    def __init__(
        self, session: Session, design: Design, subject: Subject, old: Snapshot | None = None
    ) -> None:
        self._session = session
        self._design = design
        self._subject = subject
        self._has_old = old is not None
        self._old = old if _is_edited(subject, old) else None
        self._studies = session.context.store.studies
        self._earlier = standing_audits(
            self._studies.of_asset(subject.name), subject.snapshot.fingerprint
        )
        self.pair = self._make_pair() if subject.positives else None
        self.growth: Sequence[Growth] = ()
        """How tokens and length grew with the model, once that is measured."""
        self._is_relisted = design.baseline is None and _is_relisted(subject, self._old)
        # With one model and one description, the choice cannot have changed.
        may_differ = self._is_relisted or (design.with_triggering and design.baseline)
        self._choosing = self._make_choosing_pair() if may_differ else None

    async def plan(self) -> list[PlannedArm]:
        arms = await self.pair.plan() if self.pair else []
        for arm in await self._choosing.plan() if self._choosing else ():
            arms.append(evolve(arm, purpose=f"{arm.purpose}, offered".removeprefix("replay, ")))
        return arms

    async def measure(self) -> AuditedAsset:
        asset, pair, subject = self._unmeasured(), self.pair, self._subject
        if pair is None and self._choosing is None:
            return asset
        kind = "attribution" if self._old else "audit"
        recording = Recording(self._session, kind, subject)
        trials, rule = {}, None
        if pair:
            comparison = await pair.measure()
            asset = conclude(asset, pair, comparison)
            if self._design.baseline and comparison.decision and asset.verdict_on_checks:
                self.growth = comparison.decision.growth
            if finding := self._earlier_finding(pair):
                asset = with_standing_finding(asset, finding, self._design.rule)
            trials = {"baseline": comparison.trials[0], "candidate": comparison.trials[-1]}
            rule = comparison.rule
        if self._is_relisted or (self._choosing and asset.verdict != "inconclusive"):
            asset = await self._with_triggering(asset)
        measured = pair or self._choosing
        stored = recast(asset, AuditRecord)
        recording.finish(stored, measured.candidate if measured else None, trials, rule)
        return asset

    async def _with_triggering(self, asset: AuditedAsset) -> AuditedAsset:
        """Add the comparison of triggering.

        The row shows whichever of the two comparisons came out worse.
        """
        if (pair := self._choosing) is None:
            reason = f"its name or description was edited, and {self._design.model} cannot show "
            reason += "whether it is still chosen: use a runner with the offered mode"
            is_finding = asset.verdict in FINDINGS
            return asset if is_finding else evolve(asset, verdict="inconclusive", reason=reason)
        comparison = await pair.measure()
        chosen = conclude(self._unmeasured(), pair, comparison)
        own = {c.id: comparison.candidate[c.id] for c in pair.candidate.cases if c.should_trigger}
        triggering = TriggeringComparison(
            verdict=chosen.verdict, baseline=chosen.baseline, candidate=chosen.candidate
        )
        rank = list(TONES).index
        is_telling = chosen.verdict not in ("failing", "unverified")
        if self.pair is None or (is_telling and rank(chosen.verdict) < rank(asset.verdict)):
            asset = evolve(chosen, reason=f"When it is only offered: {chosen.reason}")
        return evolve(asset, triggering=triggering, chosen=summarise_lane(pair.candidate, own))

    def _earlier_finding(self, pair: Pair) -> StoredAudit | None:
        """An earlier `degraded` audit of the same comparison, on the same cases."""
        models = [
            f"{lane.arm.target.runner}:{lane.served or lane.connection.last_served}"
            for lane in (pair.baseline, pair.candidate)
        ]
        old = self._old.fingerprint if self._old else None
        for audit in () if self._session.options.case_ids else self._earlier:
            then = audit.asset
            arms = [then.baseline.model, then.candidate.model]
            if (then.verdict, arms, then.old_fingerprint) == ("degraded", models, old):
                cases = self._studies.suite(audit.study.suite)
                return audit if same_cases(cases, self._subject.positives) else None
        return None

    def _make_pair(self) -> Pair | None:
        session, design, old, new = self._session, self._design, self._old, self._subject.snapshot
        baseline, model, rule, cases = (
            design.baseline,
            design.model,
            design.rule,
            self._subject.positives,
        )
        limit = None if design.max_cost_rise is None else 1 + design.max_cost_rise / 100
        rule = evolve(rule, tests_size=True, cost_limit=limit)

        def lane(version: Snapshot, target: Target, reuse: Reuse | None = None) -> Lane:
            arm = evolve(self._subject, snapshot=version).arm(target, design.mode)
            return session.lane(arm, cases, reuse)

        if baseline is None:
            if old is None:
                return None
            # Both as candidates, so that neither version has the benefit of an older day or host.
            pair = Pair(session, lane(old, model), lane(new, model), rule)
        else:
            reuse = baseline_reuse(session, baseline, model)
            before, after = lane(old or new, baseline, reuse), lane(new, model)
            pair = Pair(session, before, after, rule)
            if old:
                corners = lane(new, baseline, reuse), lane(old, model)
                pair = Square(
                    session, before, after, rule, edit_only=corners[0], model_only=corners[1]
                )
        if not (finding := self._earlier_finding(pair)):
            return pair
        if not ((then := finding.study.how.rule) and then.names_every_case):
            # A finding is tested again only as deeply as it was proven: that needs no new trial.
            return evolve(pair, shared_rule=evolve(rule, names_every_case=False))
        broken = frozenset(case.id for case in finding.asset.broken_cases)
        return evolve(pair, watched=broken)

    def _make_choosing_pair(self) -> Pair | None:
        session, subject, design = self._session, self._subject, self._design
        model, baseline = design.model, design.baseline
        if not (cases := choice_cases(session, subject, [model, baseline or model])):
            return None
        arm = evolve(subject.arm(model, "offered"), choice_only=True, doubt=None)
        before = evolve(arm, target=baseline or model, snapshot=self._old or subject.snapshot)
        old = session.lane(
            before, cases, baseline_reuse(session, baseline, model) if baseline else None
        )
        return Pair(session, old, session.lane(arm, cases), design.rule)

    def _unmeasured(self) -> AuditedAsset:
        subject, design = self._subject, self._design
        reason, unedited = subject.why_no_cases, False
        if design.baseline is None and self._old is None:
            if design.against is None:
                reason = "no older version is stored: name one with --against GIT_REF"
            else:
                state = "unchanged" if self._has_old else "new or moved"
                reason, unedited = f"{state} since {design.against}", True
        return AuditedAsset(
            name=subject.name,
            path=str(subject.path),
            fingerprint=subject.snapshot.fingerprint,
            verdict="unverified",
            reason=reason,
            baseline=ArmSummary(target=str(design.baseline or design.model)),
            candidate=ArmSummary(target=str(design.model)),
            old_fingerprint=self._old.fingerprint if self._old else None,
            unedited=unedited,
            model_written_cases=sum(TRIED in case.extra for case in subject.positives),
            negative_cases=len(subject.gradable) - len(subject.positives),
            ungraded_cases=subject.ungraded_cases,
            ungraded_criteria=subject.ungraded_criteria,
        )
