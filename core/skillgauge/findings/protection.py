"""The trials that pruning never deletes."""

from collections.abc import Iterator

from skillgauge.findings.latest_verdict import standing_audits
from skillgauge.store import Store
from skillgauge.store.conclusions import ABLATION, AUDITS, AblationRecord, TriggersRecord
from skillgauge.store.studies import StudyRecord

_FINDINGS = ("degraded", "failing", "harmful")


def protected_trials(store: Store) -> set[int]:
    kept = store.trials.pinned_or_ruled_on()
    for asset in store.studies.assets():
        kept.update(_evidence(store, asset))
    return kept


def _evidence(store: Store, asset: str) -> Iterator[int]:
    studies = [study for study in store.studies.of_asset(asset) if study.is_finished]
    if any(study.kind in AUDITS and not study.fingerprint for study in studies):
        # A pipeline's baseline is put together from its phases' answers, which are not pinned.
        yield from store.trials.ids(asset)
    for fingerprint in {study.fingerprint for study in studies}:
        for study, found in standing_audits(studies, fingerprint):
            yield from store.studies.presumed_trials(study.id, "baseline")
            if found.verdict in _FINDINGS:
                yield from study.trial_ids | store.studies.presumed_trials(study.id, "candidate")
    latest = {(s.kind, s.fingerprint, s.how.model): s for s in reversed(studies)}
    for study in latest.values():
        if _is_other_finding(study):
            yield from study.trial_ids or store.trials.ids(asset, study.fingerprint)


def _is_other_finding(study: StudyRecord) -> bool:
    if study.kind == ABLATION:
        return study.conclusion(AblationRecord).verdict in _FINDINGS
    return study.kind == "triggers" and study.conclusion(TriggersRecord).verdict in _FINDINGS
