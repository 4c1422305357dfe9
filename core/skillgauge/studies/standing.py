"""The verdict that stands in the store. `audit`, `regress` and `status` all ask here."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attrs import evolve

from skillgauge.kernel.cases import Case
from skillgauge.kernel.trials import Target
from skillgauge.store.studies import StoredStudy

AUDITS = ("audit", "attribution")
ACCEPTANCE = "baseline accept"
_UNDECIDED = ("inconclusive", "unverified", "drift")


def model_of(arm: Mapping[str, Any] | None) -> str | None:
    """Of a stored arm's summary: its runner, and the model that was served."""
    if not arm or not arm["served"]:
        return None
    return f"{Target.parse(arm['target']).runner}:{arm['served']}"


def standing_audits(studies: Iterable[StoredStudy], fingerprint: str) -> list[StoredStudy]:
    """The last word on each comparison of this version, newest first.

    An audit that was cut short undoes no verdict. Accepting a model as the baseline ends them all.
    """
    accepted: set[str | None] = set()
    last: dict[tuple[object, ...], StoredStudy] = {}
    for study in studies:
        if study.fingerprint != fingerprint or not (result := study.result):
            continue
        if study.kind == ACCEPTANCE:
            accepted.add(model_of(result))
        elif study.kind in AUDITS and (candidate := model_of(result["candidate"])) not in accepted:
            comparison = candidate, model_of(result["baseline"]), result.get("old_fingerprint")
            newer = last.get(comparison)
            if newer is None or (_is_undecided(newer) and not _is_undecided(study)):
                last[comparison] = study
    return sorted(last.values(), key=lambda study: study.started_at, reverse=True)


def standing_on(audits: Sequence[StoredStudy], model: str | None) -> StoredStudy | None:
    """Comparing a model with another baseline refutes nothing, so a finding comes first."""
    own = [each for each in audits if each.result and model_of(each.result["candidate"]) == model]
    return min(
        own, key=lambda each: (_verdict(each) != "degraded", _is_undecided(each)), default=None
    )


def same_cases(then: Iterable[Case], now: Iterable[Case]) -> bool:
    """Whether each positive case of a stored suite is still there, with the same checks."""
    today = {case.id: evolve(case, origin="") for case in now}
    return all(today.get(c.id) == evolve(c, origin="") for c in then if c.should_trigger)


def of_one_skill(studies: Sequence[StoredStudy], path: str, fingerprint: str) -> list[StoredStudy]:
    """Without those of another skill that has the same name, and still lies in another folder."""
    places = {study.result["path"] for study in studies if study.result and "path" in study.result}
    ours = {place for place in places if not os.path.exists(place) or os.path.samefile(place, path)}
    versions = {fingerprint, *(s.fingerprint for s in studies if _path(s) in ours)}
    others = {s.fingerprint for s in studies if _path(s) in places - ours}
    return [s for s in studies if s.fingerprint in versions or s.fingerprint not in others]


def _path(study: StoredStudy) -> str | None:
    return study.result.get("path") if study.result else None


def _verdict(study: StoredStudy) -> str | None:
    return study.result["verdict"] if study.result else None


def _is_undecided(study: StoredStudy) -> bool:
    return _verdict(study) in _UNDECIDED
