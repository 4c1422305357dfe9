"""What the store already knows about one version of an asset. Nothing is graded again."""

import re
from collections.abc import Iterator, Sequence

from attrs import astuple, evolve, frozen

from skillgauge.discovery.installed import Found
from skillgauge.findings.latest_verdict import UNDECIDED, StoredAudit, of_one_skill, standing_audits
from skillgauge.history.host_models import ModelState
from skillgauge.measure.regress.matrix import RECORDED, is_imported, judge, recorded_matrix
from skillgauge.store import Store
from skillgauge.store.conclusions import (
    ACCEPTANCE,
    FIRST_BASELINE,
    AblationRecord,
    ArmRecord,
    RunRecord,
    VetRecord,
)
from skillgauge.store.recorded import RecordedCase
from skillgauge.study import Rule, StudyRecord, Verdict
from skillgauge.study.cells import rate_with_count

_ENVIRONMENT = re.compile(r"\benv|环境", re.IGNORECASE)


@frozen(kw_only=True)
class Measurement:
    """One asset on one model, and how that compared with a baseline if it had one."""

    at: float
    target: str
    models: frozenset[str]
    """The names that its model has: the one asked for, and the one served."""
    passed: int
    failed: int
    verdict: Verdict = "unverified"
    broken_cases: tuple[str, ...] = ()
    inconclusive_reason: str | None = None
    """What the surroundings did to it: errors, or failures that were blamed on them."""

    def __str__(self) -> str:
        return f"{rate_with_count(self.passed, self.failed)} on {self.target}"

    @property
    def is_recorded(self) -> bool:
        return self.target.startswith(f"{RECORDED}:")

    @property
    def rate(self) -> float | None:
        return self.passed / (self.passed + self.failed) if self.passed or self.failed else None


@frozen
class Conclusion:
    """What an ablation or `vet` decided."""

    word: str
    target: str
    reason: str


@frozen
class StoredEvidence:
    current: Sequence[Measurement] = ()
    """Measurements of this fingerprint since the host's model last changed. Newest first."""
    outdated: Sequence[Measurement] = ()
    """Measurements of this fingerprint from before that change."""
    edited: bool = False
    """Whether another version of the asset was measured."""
    ablation: Conclusion | None = None
    vetting: Conclusion | None = None

    @property
    def is_measured(self) -> bool:
        return any(each.verdict != "inconclusive" for each in self.current)

    @property
    def deciding(self) -> Measurement | None:
        """The measurement that decides the verdict.

        An outage, or a run with no baseline, does not undo a verdict.
        """
        last = min(self.current, key=lambda each: each.verdict in UNDECIDED, default=None)
        # Nor does a comparison of the same model with another baseline.
        findings = (each for each in self.current if each.verdict == "degraded")
        return next((each for each in findings if last and each.models & last.models), last)


class Archive:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._studied = set(store.studies.assets())
        self._recorded = set(store.recorded.assets())

    def evidence(self, found: Found, model: ModelState) -> StoredEvidence:
        name, fingerprint = found.filed_as, found.asset.fingerprint
        if fingerprint and name in self._studied:
            fingerprint = self._store.fingerprints.filed_as(fingerprint)
        studies = self._store.studies.of_asset(name) if name in self._studied else []
        rows = self._store.recorded.of_asset(name) if name in self._recorded else []
        studies = of_one_skill(studies, str(found.location.folder), fingerprint or "")
        own = [study for study in studies if study.fingerprint == fingerprint]
        standing = standing_audits(own, fingerprint or "")
        measurements = [
            *map(_of_audit, standing),
            *filter(None, map(_of_single_arm, own)),
            *self._of_rows([row for row in rows if row.fingerprint == fingerprint]),
        ]
        measurements.sort(key=lambda each: each.at, reverse=True)
        outdated = [each for each in measurements if model.outdates(each.at, each.models)]
        versions = {study.fingerprint for study in studies} | {row.fingerprint for row in rows}
        return StoredEvidence(
            [each for each in measurements if each not in outdated],
            outdated,
            any(other != fingerprint and not is_imported(other) for other in versions),
            ablation=_conclusion(own, "ablation", model),
            vetting=_conclusion(own, "vet", model),
        )

    def _of_rows(self, rows: Sequence[RecordedCase]) -> Iterator[Measurement]:
        for cell in judge(recorded_matrix(rows), None, Rule(family=len(self._recorded))):
            model = cell.target.partition(":")[2]
            own = [row for row in rows if row.model == model]
            causes = [row.cause or "" for row in own if not all(row.runs)]
            blamed = bool(causes) and all(map(_ENVIRONMENT.search, causes))
            yield Measurement(
                at=max(row.recorded_at for row in own),
                target=cell.target,
                models=frozenset({model}),
                passed=cell.passed,
                failed=cell.failed,
                verdict=cell.verdict or "unverified",
                inconclusive_reason="every failure was blamed on the environment"
                if blamed
                else None,
            )


def _conclusion(studies: Sequence[StudyRecord], kind: str, model: ModelState) -> Conclusion | None:
    """The latest conclusion on the host's model.

    What one model can do without says nothing about another.
    """
    for study in (study for study in studies if study.kind == kind and study.is_finished):
        if kind == "vet":
            word, reason = astuple(study.conclusion(VetRecord))
        else:
            ablated = study.conclusion(AblationRecord)
            word, reason = ablated.verdict, ablated.reason
        is_on_it = model.current is None or _names(study) & {model.current, model.exact}
        if is_on_it and word not in ("inconclusive", "undecided"):
            return Conclusion(word, str(study.how.target), reason)
    return None


def _names(study: StudyRecord) -> frozenset[str]:
    return frozenset(filter(None, (str(study.how.target).partition(":")[2], study.how.served)))


def _of_audit(audit: StoredAudit) -> Measurement:
    found = audit.asset
    measurement = _measurement(audit.study, found.candidate, found.verdict, found.reason)
    return evolve(measurement, broken_cases=tuple(case.id for case in found.broken_cases))


def _of_single_arm(study: StudyRecord) -> Measurement | None:
    if not study.is_finished or study.kind not in ("run", ACCEPTANCE, FIRST_BASELINE):
        return None
    if study.kind != "run":
        return _measurement(study, study.conclusion(ArmRecord), "unverified", None)
    run = study.conclusion(RunRecord)
    return _measurement(study, run, "inconclusive" if run.inconclusive else "unverified", run.note)


def _measurement(
    study: StudyRecord, arm: ArmRecord | RunRecord, verdict: Verdict, reason: str | None
) -> Measurement:
    # A stop at the user's own budget is inconclusive too, but nothing is wrong with the machine.
    erred = verdict == "inconclusive" and arm.errors > 0
    return Measurement(
        at=study.started_at,
        target=str(study.how.target),
        models=_names(study),
        passed=arm.passed,
        failed=arm.failed,
        verdict=verdict,
        inconclusive_reason=reason if erred else None,
    )
