"""What a judge's comparisons of two arms prove, and when later ones refute that."""

from collections.abc import Sequence
from itertools import zip_longest
from statistics import fmean

from attrs import evolve

from skillgauge.findings.causes import cause_of
from skillgauge.findings.refuting import EVIDENCE, Answer, levels
from skillgauge.findings.tracks import Track
from skillgauge.stats.preference import CLEAR_LEAD, evidence_against, state_of
from skillgauge.stats.verdicts import Rule
from skillgauge.store.fact_records import (
    FAILED,
    NOT_BEATEN,
    Change,
    Observation,
    Proof,
    Reading,
    Side,
    TrialFact,
)


def read_preferences(observation: Observation) -> Reading:
    state = state_of(pairs_in(observation), observation.rule or Rule())
    if state != "proven":
        return Reading(
            verdict=observation.obstacle or ("watch" if state == "suspect" else "stable")
        )
    assert observation.baseline is not None
    old, new = observation.baseline.cases, observation.candidate.cases
    trials = [trial for case in new.values() for trial in case.trials]
    proof = Proof(
        kind="preference",
        changes=tuple(_change(name, old[name].trials, new[name].trials) for name in new),
        reason=next((case.reasons[NOT_BEATEN] for case in new.values() if case.reasons), ""),
        trials=tuple(trial.id for trial in trials if trial.id),
        first_at=min(trial.at for trial in trials),
        last_at=max(trial.at for trial in trials),
    )
    return Reading(
        verdict="degraded", proofs=(evolve(proof, cause=cause_of(observation, proof, (), {})),)
    )


def pairs_in(observation: Observation, since: float = 0) -> list[int]:
    """Each pair's count, round by round: those whose candidate trial is not older than `since`."""
    old = observation.baseline.cases if observation.baseline else {}
    by_case = (
        zip(old[name].trials, case.trials, strict=False)
        for name, case in observation.candidate.cases.items()
        if name in old
    )
    pairs = (pair for one_round in zip_longest(*by_case) for pair in one_round if pair)
    return [_is_beaten(new) - _is_beaten(before) for before, new in pairs if new.at >= since]


def preference_answer(track: Track, proof: Proof, observations: Sequence[Observation]) -> Answer:
    """Only a comparison with the same baseline asks the finding's question."""
    for each in observations:
        is_alike = track.observation.setting.covers(each.setting)
        if is_alike and each.baseline and is_same_arm(each.baseline, track.baseline):
            is_same = each.candidate.version == track.fact.version
            if each.candidate.target == track.target and (
                pairs := pairs_in(each, proof.first_at if is_same else 0)
            ):
                before, now = levels(proof.changes)
                evidence = evidence_against(min(before - now, CLEAR_LEAD), pairs)
                if evidence >= EVIDENCE and fmean(pairs) < track.rule.threshold:
                    return Answer("refuted", f"it loses {pairs.count(1)} of {len(pairs)} pairs")
    return Answer("unsettled")


def is_same_arm(one: Side, other: Side) -> bool:
    return (one.version, one.target) == (other.version, other.target)


def _is_beaten(trial: TrialFact) -> bool:
    return trial.results == FAILED


def _change(case: str, old: Sequence[TrialFact], new: Sequence[TrialFact]) -> Change:
    return Change(
        case=case,
        check=NOT_BEATEN,
        weight=len(new),
        before=1 - fmean(map(_is_beaten, old)),
        before_trials=len(old),
        now=1 - fmean(map(_is_beaten, new)),
        now_trials=len(new),
    )
