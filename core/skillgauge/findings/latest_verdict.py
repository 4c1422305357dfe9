"""The verdict that stands in the store. `audit`, `regress` and `status` all ask here."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attrs import evolve

from skillgauge.kernel import Case
from skillgauge.store.conclusions import ACCEPTANCE, AUDITS, AuditRecord
from skillgauge.store.studies import StudyRecord

REVIEWED = "reviewed"
"""The key in `Case.extra` of a model-written case that a person has approved."""
UNDECIDED = ("inconclusive", "unverified", "drift")


class StoredAudit(NamedTuple):
    study: StudyRecord
    asset: AuditRecord


def standing_audits(studies: Iterable[StudyRecord], fingerprint: str) -> list[StoredAudit]:
    """The latest audit of each comparison of this version, newest first.

    An audit that was cut short undoes no verdict. Accepting a model as the baseline ends them all.
    """
    accepted: set[str | None] = set()
    last: dict[tuple[object, ...], StoredAudit] = {}
    for study in studies:
        if study.fingerprint != fingerprint or not study.is_finished:
            continue
        if study.kind == ACCEPTANCE:
            accepted.add(study.how.model)
        elif study.kind in AUDITS and study.how.model not in accepted:
            asset = study.conclusion(AuditRecord)
            comparison = asset.candidate.model, asset.baseline.model, asset.old_fingerprint
            newer = last.get(comparison)
            if not newer or (newer.asset.verdict in UNDECIDED and asset.verdict not in UNDECIDED):
                last[comparison] = StoredAudit(study, asset)
    return sorted(last.values(), key=lambda each: each.study.started_at, reverse=True)


def standing_on(audits: Sequence[StoredAudit], model: str | None) -> StoredAudit | None:
    """The audit that stands for this model.

    Comparing a model with another baseline refutes nothing, so a finding comes first.
    """
    return min(
        (each for each in audits if each.asset.candidate.model == model),
        key=lambda each: (each.asset.verdict != "degraded", each.asset.verdict in UNDECIDED),
        default=None,
    )


def same_cases(then: Iterable[Case], now: Iterable[Case]) -> bool:
    """Whether each positive case of a stored suite is still there, with the same checks.

    Where a stored case has no keys of its suite's top level, those are not compared.
    """
    today = {case.id: _unmarked(case) for case in now}
    return all(
        case.id in today and case in (today[case.id], evolve(today[case.id], suite_extra={}))
        for case in map(_unmarked, then)
        if case.should_trigger
    )


def _unmarked(case: Case) -> Case:
    return evolve(case, extra={key: case.extra[key] for key in case.extra if key != REVIEWED})


def of_one_skill(studies: Sequence[StudyRecord], path: str, fingerprint: str) -> list[StudyRecord]:
    """The studies, except those of another skill of this name that still lies in another folder."""
    places = {study.how.path for study in studies if study.how.path}
    ours = {place for place in places if not os.path.exists(place) or os.path.samefile(place, path)}
    versions = {fingerprint, *(s.fingerprint for s in studies if s.how.path in ours)}
    others = {s.fingerprint for s in studies if s.how.path in places - ours}
    return [s for s in studies if s.fingerprint in versions or s.fingerprint not in others]
