"""The trials that pruning never deletes."""

from collections.abc import Iterator

from skillgauge.findings.latest_verdict import standing_audits, trials_of
from skillgauge.store.conclusions import ABLATION, AUDITS, AblationRecord, TriggersRecord
from skillgauge.study import Stored, StudyRecord

_FINDINGS = ("degraded", "failing", "harmful")


def protected_trials(stored: Stored) -> set[int]:
    database = stored.context.store.database
    sql = "SELECT id FROM trials WHERE pinned UNION SELECT trial FROM rulings"
    kept = {trial for (trial,) in database.rows(sql)}
    for asset in stored.assets():
        kept.update(_evidence(stored, asset))
    return kept


def _evidence(stored: Stored, asset: str) -> Iterator[int]:
    studies = [study for study in stored.studies(asset) if study.is_finished]

    def trials_where(condition: str, *values: object) -> Iterator[int]:
        sql = f"SELECT id FROM trials WHERE asset = ? AND {condition}"
        return (trial for (trial,) in stored.context.store.database.rows(sql, (asset, *values)))

    if any(study.kind in AUDITS and not study.fingerprint for study in studies):
        # A pipeline's baseline is put together from its phases' answers, which are not pinned.
        yield from trials_where("TRUE")
    for fingerprint in {study.fingerprint for study in studies}:
        for study, found in standing_audits(studies, fingerprint):
            is_finding = found.verdict in _FINDINGS
            if is_finding:
                yield from trials_of(study)
            if not study.how.trials and _is_of_format_1(stored, study):
                # It named no trials, and pinned none.
                models = (found.baseline.served, found.candidate.served if is_finding else None)
                yield from trials_where(
                    """fingerprint IN (?, ?) AND served IN (?, ?)
                       AND id <= (SELECT last_trial FROM upgrades WHERE format = 2)""",
                    *(fingerprint, found.old_fingerprint, *models),
                )
    latest = {(s.kind, s.fingerprint, s.how.model): s for s in reversed(studies)}
    for study in latest.values():
        if _is_other_finding(study):
            yield from trials_of(study) or trials_where("fingerprint IN (?, '')", study.fingerprint)


def _is_of_format_1(stored: Stored, study: StudyRecord) -> bool:
    sql = "SELECT last_study FROM upgrades WHERE format = 2"
    return bool(study.id <= stored.context.store.database.value(sql))


def _is_other_finding(study: StudyRecord) -> bool:
    if study.kind == ABLATION:
        return study.conclusion(AblationRecord).verdict in _FINDINGS
    return study.kind == "triggers" and study.conclusion(TriggersRecord).verdict in _FINDINGS
