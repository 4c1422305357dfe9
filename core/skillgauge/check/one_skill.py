"""The check of one skill: get cases, then record a baseline or audit against one."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attrs import asdict, evolve

from skillgauge.cases.drafts import write_drafts
from skillgauge.check.drafting import (
    KEPT,
    NEGATIVES,
    Drafting,
)
from skillgauge.check.first_check import FirstCheck
from skillgauge.check.planning import plan_ahead
from skillgauge.check.report import CheckedAsset, DroppedDraft
from skillgauge.check.tryouts import Tryout
from skillgauge.files.times import timestamp
from skillgauge.findings.records import LastCheck
from skillgauge.findings.steps import RECORDED
from skillgauge.kernel import SUITE_FOLDER, Case, NoAnswerError, Target
from skillgauge.kernel.cases import TRIED
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.measure.audit.contrast import Design, Reference
from skillgauge.measure.audit.rows import with_standing
from skillgauge.measure.audit.study import Audit
from skillgauge.stats.verdicts import Growth
from skillgauge.study import (
    ArmSummary,
    PlannedArm,
    Rule,
    Session,
    Subject,
    with_cases,
)
from skillgauge.study.examination import Examination

_ANY_TASK = Case(id="any", prompt="Any task.")


class Terms(NamedTuple):
    """What is the same for every skill."""

    session: Session
    model: Target
    generator: Target
    rule: Rule
    save_cases: bool
    began_at: float


class SkillCheck:
    def __init__(
        self,
        terms: Terms,
        examination: Examination,
        references: Sequence[Reference],
        last: LastCheck | None,
        *,
        from_history: bool,
    ) -> None:
        """Without `references`, today's result is recorded."""
        self._terms, self._session, self._examination = terms, terms.session, examination
        self.references = references
        subject, reference = examination.subject, next(iter(references[-1:]), Reference())
        self._targets = [terms.model, reference.baseline or terms.model]
        self._study: Audit | FirstCheck | None = None
        self._drafting: Drafting | None = None
        self._no_cases = subject.why_no_cases
        is_as_before = last and last.version == subject.snapshot.fingerprint
        if subject.positives:
            self._study = self._make_study()
        elif subject.fault or any(case.blocker and case.should_trigger for case in subject.suite):
            pass  # It has cases, and the report says what they lack.
        elif (
            blocker := with_cases(terms.session, subject, [_ANY_TASK], self._targets)
            .suite[0]
            .blocker
        ):
            self._no_cases = blocker
        elif last and is_as_before and last.in_vain and not terms.session.options.fresh:
            self._no_cases = last.reason
        else:
            tryout = Tryout(
                terms.session, subject, reference.old or subject.snapshot, self._targets[1]
            )
            self._drafting = Drafting(
                tryout, terms.generator, self._targets, from_history=from_history
            )
        self._was_in_vain = bool(last and last.in_vain and self._no_cases == last.reason)

    @property
    def subject(self) -> Subject:
        return self._examination.subject

    @property
    def growth(self) -> Sequence[Growth]:
        return self._study.growth if isinstance(self._study, Audit) else ()

    async def plan(self) -> list[PlannedArm]:
        if self._study:
            return await self._study.plan()
        return [*self._drafting.plan(), *self._plan_ahead()] if self._drafting else []

    async def measure(self) -> CheckedAsset:
        dropped: list[DroppedDraft] = []
        if self._drafting:
            try:
                dropped = await self._draft(self._drafting)
            except NoAnswerError as error:
                return self.unmeasured(f"its drafts could not be tried: {error}", is_fault=True)
        asset = self.unmeasured(self._no_cases)
        if self._study:
            found = asdict(await self._study.measure(), recurse=False)
            asset = evolve(asset, **found)
        else:
            self._examination.file(asset.reason, in_vain=self._was_in_vain or bool(self._drafting))
        return evolve(asset, dropped_drafts=tuple(dropped))

    def row(self, asset: CheckedAsset, shared_rises: Mapping[str, float]) -> CheckedAsset:
        """Today's result with the skill's standing, once every skill is measured."""
        self._examination.note_shared_rises(shared_rises)
        standing = self._examination.standing()
        if self._session.options.dry_run:
            return asset
        asset = with_standing(asset, standing, is_partial=False)
        taken = standing.measured and standing.measured.at
        return evolve(
            asset,
            has_only_tasks=self.subject.has_only_tasks,
            recorded=asset.reason == RECORDED,
            measured_at=timestamp(taken) if taken else None,
            is_reused=bool(taken and taken < self._terms.began_at),
            next_command=self._next_command(asset),
        )

    def unmeasured(self, reason: str, *, is_fault: bool = False) -> CheckedAsset:
        subject, (model, baseline) = self.subject, self._targets
        marks = {case.id: case.extra[TRIED] for case in subject.positives if TRIED in case.extra}
        unaided = tuple(name for name, mark in marks.items() if mark.get("passes_without_skill"))
        return CheckedAsset(
            name=subject.name,
            path=str(subject.path),
            fingerprint=subject.snapshot.fingerprint,
            verdict="inconclusive" if is_fault or subject.instructions is None else "unverified",
            reason=reason,
            baseline=ArmSummary(target=str(baseline)),
            candidate=ArmSummary(target=str(model)),
            pass_without_skill=unaided,
            perhaps_unneeded=bool(unaided) and len(unaided) == len(subject.positives),
        )

    async def _draft(self, drafting: Drafting) -> list[DroppedDraft]:
        kept, dropped = await drafting.draft()
        last = dropped[-1].reason if dropped else "no task that a trial can do was proposed"
        self._no_cases = f"no draft was kept: {self.subject.doubt or last}. --fresh tries again"
        suite = [*self.subject.suite, *kept]
        self._examination.subject = with_cases(self._session, self.subject, suite, self._targets)
        if kept:
            self._study = self._make_study()
        own = [case for case in kept if PROVENANCE not in case.extra]
        if own and self._terms.save_cases and self.subject.path.is_dir():
            write_drafts(self.subject.path / SUITE_FOLDER, "checked", own)
        return dropped

    def _make_study(self) -> Audit | FirstCheck:
        session, model, rule = self._session, self._terms.model, self._terms.rule
        if not self.references:
            return FirstCheck(session, self._examination, rule)
        design = Design(
            model=model,
            mode=session.mode(model, *(each.baseline or model for each in self.references)),
            rule=rule,
            with_triggering=True,
        )
        return Audit(session, design, self._examination, self.references)

    def _plan_ahead(self) -> list[PlannedArm]:
        return plan_ahead(
            self._session,
            self.subject,
            self._targets,
            tasks=KEPT,
            near_misses=NEGATIVES,
            is_first=not self.references,
        )

    def _next_command(self, asset: CheckedAsset) -> str | None:
        path, model = str(self.subject.path), str(self._terms.model)
        sandbox = ["--sandbox"] if self._session.options.sandbox else []
        judges = [word for judge in self._session.judges for word in ("--judge", str(judge))]
        judges = (
            judges
            if any(case.rubric or case.instructions for case in self.subject.positives)
            else []
        )
        if asset.verdict in ("degraded", "failing"):
            words = ["diagnose", path, "--model", model, *sandbox]
        elif asset.perhaps_unneeded:
            words = ["ablate", path, "--model", model, *sandbox, *judges]
        else:
            return None
        return shlex.join(["skillgauge", *words])
