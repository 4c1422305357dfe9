"""The trials that pruning never deletes."""

from collections.abc import Iterator

from skillgauge.discovery.lineage import Identity, lineage_of
from skillgauge.findings.present import InUse, Present
from skillgauge.findings.standing import standing
from skillgauge.findings.tracking import Tracker
from skillgauge.store import Store
from skillgauge.store.conclusions import ABLATION, AUDITS, AblationRecord
from skillgauge.store.fact_records import Fact, Observation

_FINDINGS = ("failing", "harmful")


def protected_trials(store: Store) -> set[int]:
    kept = store.trials.pinned_or_ruled_on()
    for place, version in store.facts.latest_places():
        kept.update(_of_findings(store, Identity(*place, version)))
    for asset in store.studies.assets():
        kept.update(_of_studies(store, asset))
    return kept - {0}


def _of_findings(store: Store, skill: Identity) -> Iterator[int]:
    lineage, grades = lineage_of(store, skill), store.rulings.all()
    facts = [each.fact for each in store.facts.of(lineage.places, skill.name, lineage.versions)]
    tracker, present = Tracker(grades), Present(skill.version)
    for fact in facts:
        tracker.add(fact)
    for track in tracker.open_tracks(present):
        yield from _behind(store, track.fact, track.observation)
    if standing(facts, grades, present, InUse()).verdict == "failing":
        yield from (t for each in facts[-1].observations for t in _behind(store, facts[-1], each))


def _behind(store: Store, fact: Fact, observation: Observation) -> Iterator[int]:
    cases = (case for side in observation.sides for case in side.cases.values())
    yield from (trial.id for case in cases for trial in case.trials)
    if not observation.candidate.cases:  # Only its study knows its trials.
        for study in store.studies.of_asset(fact.name):
            if study.started_at == fact.at:
                yield from study.trial_ids | store.studies.presumed_trials(study.id, "candidate")


def _of_studies(store: Store, asset: str) -> Iterator[int]:
    studies = [study for study in store.studies.of_asset(asset) if study.is_finished]
    for study in (each for each in studies if each.kind in AUDITS):
        yield from store.studies.presumed_trials(study.id, "baseline")
    if any(study.kind in AUDITS and not study.fingerprint for study in studies):
        # A pipeline's baseline is put together from its phases' answers, which are not pinned.
        yield from store.trials.ids(asset)
    latest = {(s.fingerprint, s.how.model): s for s in reversed(studies) if s.kind == ABLATION}
    for study in latest.values():
        if study.conclusion(AblationRecord).verdict in _FINDINGS:
            yield from study.trial_ids or store.trials.ids(asset, study.fingerprint)
