"""The check of one skill: get cases, then record a baseline or audit against one."""

import os
import shlex
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import asdict, evolve

from skillgauge.check.drafting import Drafting, save_drafts
from skillgauge.check.first_check import FirstCheck
from skillgauge.check.leads.trials import LeadTrials
from skillgauge.check.planning import plan_ahead
from skillgauge.check.report import PARTLY_CHECKED, CheckedAsset, DroppedDraft, SettledLead
from skillgauge.check.scope import Scope
from skillgauge.discovery.git import Commit
from skillgauge.files.times import timestamp
from skillgauge.findings.steps import RECORDED
from skillgauge.kernel import NoAnswerError, Target
from skillgauge.measure.audit.contrast import Design, Reference, choice_cases
from skillgauge.measure.audit.rows import with_doubt, with_standing
from skillgauge.measure.audit.study import Audit
from skillgauge.stats.verdicts import Growth
from skillgauge.study import (
    ArmSummary,
    PlannedArm,
    Rule,
    Session,
    Subject,
)
from skillgauge.study.examination import Examination


class Terms(NamedTuple):
    """What is the same for every skill."""

    session: Session
    model: Target
    generator: Target
    rule: Rule
    save_cases: bool
    began_at: float
    pairwise: bool
    paths: Sequence[Path]
    """The paths as the user gave them."""
    against: str | None


class SkillCheck:
    def __init__(
        self,
        terms: Terms,
        examination: Examination,
        references: Sequence[Reference],
        scope: Scope,
        leads: LeadTrials,
        *,
        from_history: bool,
        more_for: Collection[str],
    ) -> None:
        """Without `references`, today's result is recorded. `more_for` is as in `Drafting`."""
        self._terms, self._session, self._examination = terms, terms.session, examination
        self.references, self._scope, self._leads = references, scope, leads
        subject, reference = examination.subject, next(iter(references[-1:]), Reference())
        self._targets = [terms.model, reference.baseline or terms.model]
        self._drafting = Drafting(
            terms.session,
            scope.to_read(subject),
            terms.generator,
            self._targets,
            from_history=from_history,
            more_for=more_for,
            needs_instructions=bool(leads.reference),
        )
        examination.subject = scope.narrowed(subject)
        # A study made before drafting would judge stored trials by the old instructions.
        self._study = None if self._drafting.is_needed else self._make_study()

    @property
    def subject(self) -> Subject:
        return self._examination.subject

    @property
    def growth(self) -> Sequence[Growth]:
        return self._study.growth if isinstance(self._study, Audit) else ()

    async def plan(self) -> list[PlannedArm]:
        rows = self._plan_leads() if self._leads.reference else []
        if self._study:
            return [*rows, *await self._study.plan()]
        return [*rows, *own, *self._plan_ahead()] if (own := self._drafting.plan()) else rows

    def _plan_leads(self) -> list[PlannedArm]:
        """The first trials are likely, and the proof of a lead is the worst case."""
        leads, tasks = self._leads, len(self.subject.positives) + self._drafting.new_tasks
        proof = plan_ahead(
            self._session,
            self.subject,
            leads.targets,
            tasks=tasks + len(leads.tasks),
            near_misses=0,
            is_first=False,
            pairwise=False,
        )
        return [*leads.plan(), *(evolve(row, likely_calls=0) for row in proof)]

    async def _try_leads(self, reference: Reference) -> None:
        """A lead whose prompts do worse is then put to the proof, by the usual audit."""
        lanes = self._session.lanes
        if subject := await self._leads.take(self.subject, self._drafting.as_task):
            self._examination.subject = subject
            others = (each for each in self.references if each[:2] != reference[:2] or each.hosts)
            self.references = [reference, *others]
        known = len(lanes)
        self._study = self._make_study()
        for lane in lanes[known:]:
            lane.catch_up()  # So that it counts the trials that were just taken.

    async def measure(self) -> CheckedAsset:
        dropped: list[DroppedDraft] = []
        if self._drafting.is_needed:
            try:
                drafted, dropped = await self._drafting.draft()
            except NoAnswerError as error:
                return self.unmeasured(f"it could not be read: {error}", is_fault=True)
            self._examination.subject = self._scope.after_drafting(
                self._session, self.subject, drafted, self._targets
            )
            self._study = self._make_study()
        if self._leads.reference:
            await self._try_leads(self._leads.reference)
        if self._terms.save_cases:
            save_drafts(self._session, self.subject)
        asset = self.unmeasured(self._drafting.why_no_tasks or self.subject.why_no_cases)
        if self._study:
            found = asdict(await self._study.measure(), recurse=False)
            asset = evolve(asset, **found)
        else:
            self._examination.file(asset.reason)
        return evolve(asset, dropped_drafts=tuple(dropped))

    def row(self, asset: CheckedAsset, shared_rises: Mapping[str, float]) -> CheckedAsset:
        """Today's result with the skill's standing, once every skill is measured."""
        self._examination.note_shared_rises(shared_rises)
        standing = self._examination.standing()
        if self._session.options.dry_run:
            return asset
        settled = self._leads.settle(standing, is_cut_short=asset.verdict == "inconclusive")
        standing = self._examination.standing() if settled else standing
        is_recorded = asset.reason == RECORDED
        asset = with_standing(asset, standing, is_partial=self.subject.is_partial)
        is_fixed = is_recorded and not asset.findings and asset.is_fixed
        if (asset.verdict in ("stable", "improved") or is_fixed) and self.subject.is_partial:
            reason = PARTLY_CHECKED if standing.verdict == "unverified" else standing.reason
            asset = evolve(asset, verdict=standing.verdict, reason=reason)
        asset = with_doubt(asset, self._scope.doubt)
        taken = standing.measured and standing.measured.at
        # That date is of the whole skill, and a check of some cases may be newer.
        may_be_newer = self.subject.is_partial and self._session.budget.calls
        return evolve(
            asset,
            left_out=tuple(sorted(self._scope.without)) if self._scope.old else (),
            has_only_tasks=self.subject.has_only_tasks,
            recorded=asset.reason == RECORDED or (is_recorded and standing.rests_on_lead),
            settled_leads=tuple(map(SettledLead.of, settled)),
            measured_at=timestamp(taken) if taken else None,
            is_reused=bool(taken and taken < self._terms.began_at and not may_be_newer),
            next_command=self._next_command(asset),
        )

    def unmeasured(self, reason: str, *, is_fault: bool = False) -> CheckedAsset:
        subject, (model, baseline) = self.subject, self._targets
        return CheckedAsset(
            name=subject.name,
            path=str(subject.path),
            fingerprint=subject.snapshot.fingerprint,
            verdict="inconclusive" if is_fault or subject.instructions is None else "unverified",
            reason=reason,
            baseline=ArmSummary(target=str(baseline)),
            candidate=ArmSummary(target=str(model)),
            old_fingerprint=self._scope.old.fingerprint if self._scope.old else None,
        )

    def _make_study(self) -> Audit | FirstCheck | None:
        session, model, rule = self._session, self._terms.model, self._terms.rule
        # `--failed` or `--case` may leave only near misses.
        only_misses = self.subject.is_partial and choice_cases(
            session, self.subject, self._targets, session.mode(*self._targets)
        )
        if not (self.subject.positives or only_misses):
            return None
        if not self.references:
            return FirstCheck(
                session, self._examination, rule, only_findings=self._scope.only_findings
            )
        design = Design(
            model=model,
            mode=session.mode(model, *(each.baseline or model for each in self.references)),
            rule=rule,
            with_triggering=True,
            pairwise=self._terms.pairwise,
            only_findings=self._scope.only_findings,
        )
        return Audit(session, design, self._examination, self.references)

    def _plan_ahead(self) -> list[PlannedArm]:
        positives = len(self.subject.positives)
        # Only a reference that comes from an earlier check has a name.
        was_checked = all(each.name for each in self.references) and not self._terms.pairwise
        return plan_ahead(
            self._session,
            self.subject,
            self._targets,
            tasks=positives + self._drafting.new_tasks,
            near_misses=len(self.subject.gradable) - positives + self._drafting.new_near_misses,
            is_first=not self.references,
            is_baseline_stored=was_checked and not self._drafting.new_tasks,
            pairwise=self._terms.pairwise,
        )

    def _next_command(self, asset: CheckedAsset) -> str | None:
        if asset.verdict not in ("degraded", "failing"):
            return None
        terms, environ = self._terms, self._session.context.machine.environ
        if terms.against is None or not environ.get("CI"):
            return shlex.join(["skillgauge", "diagnose", _as_given(self.subject, terms.paths)])
        # The author has neither this store nor this checkout, and HEAD is another commit there.
        base = Commit(self.subject.path, terms.against, environ)
        path = self.subject.path.resolve().relative_to(base.top).as_posix()
        words = ["skillgauge", "check", _not_a_flag(path), "--against", base.commit_id()[:12]]
        words += ["--model", str(terms.model)]
        for judge in self._session.judges if [*self._session.judges] != [terms.model] else ():
            words += ["--judge", str(judge)]
        return shlex.join(words)


def _not_a_flag(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _as_given(subject: Subject, paths: Sequence[Path]) -> str:
    """A report from CI is read on another machine, where only a relative path is of use."""
    folder = subject.path.resolve()
    for given in paths:
        if folder.is_relative_to(top := os.path.realpath(given)):
            return _not_a_flag(str(given / folder.relative_to(top)))
    return str(subject.path)
