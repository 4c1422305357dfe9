"""`audit`: which skills got worse, from one model to another or from one version to the next."""

from collections.abc import Sequence
from functools import partial
from math import inf
from typing import TYPE_CHECKING

from attrs import evolve

from skillgauge.findings.preferences import is_same_arm
from skillgauge.findings.records import UNDECIDED, WORST_FIRST
from skillgauge.kernel import InputError, Target
from skillgauge.kernel.cases import TRIED
from skillgauge.measure.audit.contrast import (
    Contrast,
    Design,
    Lanes,
    Reference,
    is_relisted,
)
from skillgauge.measure.audit.gate.subjects import Edit, edits_since, with_quick_pass
from skillgauge.measure.audit.pairwise import (
    PairwiseComparison,
    declared_cases,
    pairwise_comparison,
)
from skillgauge.measure.audit.report import NEW, AuditedAsset, AuditReport
from skillgauge.measure.audit.rows import factors, shared_rises, with_doubt, with_standing
from skillgauge.measure.audit.versions import is_edited, snapshot_of, stored_version
from skillgauge.measure.baselines.pinning import shallowness
from skillgauge.measure.follow_up import FollowUp, open_tracks, trials_behind
from skillgauge.measure.targets import audit_targets, target_as_then
from skillgauge.stats.verdicts import REPEAT_DIVISOR, Growth
from skillgauge.store.conclusions import AuditRecord, recast
from skillgauge.study import (
    ArmSummary,
    Pair,
    PlannedArm,
    Recording,
    Rule,
    Session,
    conduct,
    load_skills_or_suites,
)
from skillgauge.study.examination import Examination
from skillgauge.study.inheriting import inherit, is_available
from skillgauge.study.modes import mode_for
from skillgauge.study.verdicts import baseline_reuse
from skillgauge.study.workbench import as_path, as_paths

if TYPE_CHECKING:
    from skillgauge.measure.commands import AuditRequest


async def audit(session: Session, request: "AuditRequest") -> AuditReport:
    attribute = request.attribute or request.against is not None
    paths, suite = as_paths(request.paths), as_path(request.cases)
    baseline, model = audit_targets(
        session,
        request.baseline,
        request.model,
        is_gate=attribute,
        last_checked=lambda: (
            inherit(session, paths, ["model"] if request.inherit else []).named_model
        ),
    )
    require_threshold(request.threshold)
    if request.pairwise and not session.judges:
        raise InputError("--pairwise needs a model that compares. Name one with --judge.")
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
    targets = [model, baseline or model]
    subjects = load_skills_or_suites(
        session, paths, suite, as_path(request.dossier_root), targets, request.against
    )
    subjects.sort(key=lambda each: -used[each.name])

    if attribute and (bare := [each for each in subjects if not each.snapshot.fingerprint]):
        raise InputError(f"{bare[0].name} is no skill, and has no versions. Use --baseline alone.")
    if request.against is not None:
        edits, changes = edits_since(session, subjects, request.against, targets, paths)
        if not (baseline or request.all_cases):
            edits = [with_quick_pass(session, each) for each in edits]
    else:
        version = partial(stored_version, session.context, target=baseline or model)
        edits = [Edit(each, version(each) if attribute else None) for each in subjects]
        changes = ()
    subjects, olds = [each.subject for each in edits], [each.old for each in edits]
    family = sum(
        bool(subject.positives and (baseline or is_edited(subject, old)))
        * (1 + bool(request.pairwise or declared_cases(subject)))
        + (baseline is None and is_relisted(subject, old))
        for subject, old in zip(subjects, olds, strict=True)
    )
    design = Design(
        model=model,
        mode=mode,
        rule=Rule(request.threshold, family=max(family, request.among)),
        against=request.against,
        max_cost_rise=request.max_cost_rise,
        pairwise=request.pairwise,
    )
    audits = []
    for subject, old in zip(subjects, olds, strict=True):
        if attribute and baseline and subject.positives and old is None:
            session.warn(f"{subject.name}: no older version was found, so only the model changes.")
        examination = Examination(session, subject, "audit", model)
        audits.append(Audit(session, design, examination, [Reference(baseline, old)]))
    assets, fields = await conduct(session, audits)
    model_rises, rows = shared_rises([each.growth for each in audits]), []
    for each, edit, asset in zip(audits, edits, assets, strict=False):  # A dry run has no rows.
        each.examination.note_shared_rises(factors(model_rises))
        standing = each.examination.standing()
        row = with_standing(asset, standing, is_partial=edit.subject.is_partial)
        rows.append(evolve(with_doubt(row, edit.doubt), left_out=edit.left_out))
    return AuditReport(
        baseline=str(baseline or model),
        model=str(model),
        against=request.against,
        threshold_pp=request.threshold,
        max_cost_rise=request.max_cost_rise,
        baseline_note=shallowness([each.pair for each in audits if each.pair]) if assets else None,
        assets=tuple(rows),
        suite_changes=changes,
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


class Audit:
    """One skill on two models, or beside an older version, or both."""

    def __init__(
        self,
        session: Session,
        design: Design,
        examination: Examination,
        references: Sequence[Reference],
    ) -> None:
        """Once something is broken, a later reference is measured only if it may show more."""
        self._session, self._design, self.examination = session, design, examination
        self._subject, self._has_old = examination.subject, references[0].old is not None
        tracks = open_tracks(session, examination)
        own = (t for t, _ in tracks if t.fact.version == self._subject.snapshot.fingerprint)
        if any(not t.rule.names_every_case and t.target == examination.target for t in own):
            # A finding is tested again only as deeply as it was proven: that needs no new trial.
            design = evolve(design, rule=evolve(design.rule, names_every_case=False))
        if self._subject.has_only_tasks:
            targets = [design.model, *(each.baseline or design.model for each in references)]
            mode = mode_for(session, self._subject, targets, design.mode)
            design = evolve(design, mode=mode, rule=evolve(design.rule, screens=True))
        if design.only_findings and self._subject.is_partial:
            # Some cases cannot make the skill `stable`, so no trial is spent to show that.
            design = evolve(design, rule=evolve(design.rule, screens=True))
        lanes = Lanes(session, self._subject, design.mode, trials_behind(tracks))
        self._contrasts = [
            Contrast(session, design, examination, r, lanes, tracks) for r in references
        ]
        candidates = [lane for each in self._contrasts for lane in each.candidates]
        self._follow_up = FollowUp(session, examination, design.mode, tracks, candidates)
        self._lanes, self._tracks = lanes, tracks
        self.pair = self._contrasts[0].pair
        self.growth: Sequence[Growth] = ()
        """How tokens and length grew with the model, once that is measured."""

    async def plan(self) -> list[PlannedArm]:
        rows: list[PlannedArm] = []
        owed_rounds = await self._follow_up.first_rounds()
        for contrast in self._contrasts:
            # Two comparisons share the candidate's trials.
            rows += [row for row in await contrast.plan(owed_rounds) if row not in rows]
        is_asked = any((own := each.pairwise()) and own.finding for each in self._contrasts)
        if not is_asked and (owed := self._preference_follow_up()):
            rows += (evolve(row, purpose="open findings") for row in await owed.plan())
        return [*rows, *await self._follow_up.plan()]

    def _preference_follow_up(self) -> PairwiseComparison | None:
        """An open preference is asked again with its own baseline, whatever else is compared."""
        session, examination, model = self._session, self.examination, self._design.model
        own = (t for t, proof in self._tracks if proof.kind == "preference")
        track = next((each for each in own if each.target == examination.target), None)
        if track is None or not self._subject.positives:
            return None
        then, new = track.baseline, self._subject.snapshot
        if any(is_same_arm(then, each) for each in examination.compared_pairwise):
            return None
        old = snapshot_of(session.context, self._subject, then.version, then.name)
        target = model if then.target == track.target else target_as_then(session, then, model)
        if old is None or not is_available(session, target):
            return None
        if (target, old.fingerprint) == (model, new.fingerprint):
            return None  # Its own past is compared by `check`.
        before = self._lanes.get(old, target, None if target == model else "any")
        pair = Pair(session, before, self._lanes.get(new, model), self._design.rule)
        found = [each for each in self._tracks if each[0] is track]
        return pairwise_comparison(examination, pair, found, is_asked=False)

    async def measure(self) -> AuditedAsset:
        """Today's result. The skill's standing is known once every skill is measured."""
        shown, *later = self._contrasts
        recording = None
        if shown.candidates:
            kind = "attribution" if shown.old else "audit"
            recording = Recording(self._session, kind, self._subject)
        await self._follow_up.take()
        asset = await shown.measure(self._unmeasured(shown))
        for contrast in later:
            if any(lane.stopped for lane in contrast.candidates):
                break
            proven = {each for earlier in self._contrasts for each in earlier.proven}
            if asset.verdict == "degraded" and not await contrast.may_show_more_than(proven):
                continue
            if asset.verdict not in UNDECIDED:
                # A second look must not take the full risk of a false alarm again.
                contrast.tighten(REPEAT_DIVISOR)
            row = await contrast.measure(self._unmeasured(contrast))
            if _badness(row) < _badness(asset):
                shown, asset = contrast, row
        if owed := self._preference_follow_up():
            self.examination.add(await owed.observe())
        self._follow_up.record()
        self.examination.file()
        comparison = shown.comparison
        if shown.baseline and comparison and comparison.decision and asset.verdict_on_checks:
            self.growth = comparison.decision.growth
        if recording:
            ends = (("baseline", 0), ("candidate", -1)) if comparison else ()
            trials = {arm: comparison.trials[end] for arm, end in ends if comparison}
            rule = comparison.rule if comparison else None
            recording.finish(recast(asset, AuditRecord), shown.candidates[0], trials, rule)
        return asset

    def _unmeasured(self, contrast: Contrast) -> AuditedAsset:
        subject, design = self._subject, self._design
        reason, unedited = subject.why_no_cases, False
        if contrast.baseline is None and contrast.old is None:
            if design.against is None:
                reason = "no older version is stored: name one with --against GIT_REF"
            else:
                state = "unchanged" if self._has_old else NEW
                reason, unedited = f"{state} since {design.against}", True
        return AuditedAsset(
            name=subject.name,
            path=str(subject.path),
            fingerprint=subject.snapshot.fingerprint,
            verdict="inconclusive" if subject.instructions is None else "unverified",
            reason=reason,
            baseline=ArmSummary(target=str(contrast.baseline or design.model)),
            candidate=ArmSummary(target=str(design.model)),
            old_fingerprint=contrast.old.fingerprint if contrast.old else None,
            unedited=unedited,
            model_written_cases=sum(TRIED in c.extra for c in subject.positives or subject.suite),
            negative_cases=len(subject.gradable) - len(subject.positives),
            ungraded_cases=subject.ungraded_cases,
            ungraded_criteria=subject.ungraded_criteria,
        )


def _badness(asset: AuditedAsset) -> tuple[bool, int]:
    """Lowest for the row to show: one that is decided, and of those the worst."""
    return asset.verdict in UNDECIDED, WORST_FIRST.index(asset.verdict)
