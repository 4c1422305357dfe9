"""What a proven drop is due to: the model, the host or an edit."""

from collections.abc import Iterable, Sequence
from math import log
from statistics import fmean

from attrs import evolve

from skillgauge.findings.present import Grades
from skillgauge.findings.refuting import levels
from skillgauge.findings.trials import SIZES, graded_side, values
from skillgauge.stats.attribution import MINOR_SHARE, Cells, attribute
from skillgauge.stats.rates import PassCount
from skillgauge.stats.verdicts import MIN_REPEATS
from skillgauge.store.fact_records import Aspect, Cause, Change, Observation, Proof, Side


def cause_of(
    observation: Observation, proof: Proof, others: Sequence[Proof], grades: Grades
) -> Cause:
    """`others` are all the proofs of this comparison. Together they may show what one cannot."""
    before, after = observation.baseline, observation.candidate
    assert before is not None
    if observation.host_only:
        # The host takes the place of the first of two changes, and all else that of the second.
        sides = (before, None, observation.host_only, after)
        return "host" if _split(sides, proof, others, grades) == "model" else "unknown"
    is_edited, is_moved = before.version != after.version, before.target != after.target
    is_one_host = _runner(before) == _runner(after) and before.hosts and after.hosts
    if is_one_host and set(before.hosts).isdisjoint(after.hosts):
        return "unknown" if is_edited or is_moved else "host"
    if not (is_edited and is_moved):
        return "edit" if is_edited else "model"
    if observation.model_only is None:
        return "unknown"
    corners = (before, observation.edit_only, observation.model_only, after)
    return _split(corners, proof, others, grades)


def version_before_edit(observation: Observation, proof: Proof, grades: Grades) -> set[str]:
    """The baseline's version, if the edit is to blame and that version did well on this target."""
    before, crossed = observation.baseline, observation.model_only
    if before is None or proof.cause != "edit":
        return set()
    if before.target == observation.candidate.target:
        return {before.version}
    # The cause may have been taken from other checks, so this one is looked at.
    trials = graded_side(crossed, grades) if crossed else {}
    seen = ((c, values(trials.get(c.case, ()), c.check, proof.aspect)) for c in proof.changes)
    changes = [evolve(change, now=fmean(own) if own else change.now) for change, own in seen]
    (good, bad), (_, level) = levels(proof.changes), levels(changes)
    return {before.version} if abs(good - level) < MINOR_SHARE * abs(good - bad) else set()


def _runner(side: Side) -> str:
    return side.target.partition(":")[0]


def _split(
    sides: Sequence[Side | None], proof: Proof, others: Sequence[Proof], grades: Grades
) -> Cause:
    arms = [graded_side(side, grades) if side else {} for side in sides]

    def cells(changes: Iterable[Change], aspect: Aspect) -> list[list[list[float]]]:
        """For each case, its values on the four arms. Only the new version on the old model may
        have none."""
        rows = ([values(arm.get(c.case, ()), c.check, aspect) for arm in arms] for c in changes)
        return [row for row in rows if row[0] and row[2] and row[3]]

    if proof.aspect in SIZES:
        return _of_size(cells(proof.changes, proof.aspect))
    alike = [each for each in others if each.aspect not in SIZES]
    # The broken cases have more rounds than the whole suite.
    named = [each for each in alike if each.is_of_one_check]
    causes = (_of_passes(cells(_worst_of_each_case(each), "")) for each in ([proof], alike, named))
    return next((cause for cause in causes if cause != "unknown"), "unknown")


def _worst_of_each_case(proofs: Iterable[Proof]) -> Iterable[Change]:
    """One check a case, since the checks of one trial are not independent."""
    changes = [change for proof in proofs for change in proof.changes]
    changes.sort(key=lambda change: change.weight * (change.before - change.now))
    return {change.case: change for change in changes}.values()


def _of_passes(rows: Sequence[Sequence[Sequence[float]]]) -> Cause:
    if not rows:
        return "unknown"
    before, edit_only, model_only, after = map(_whole_rounds, zip(*rows, strict=True))
    is_whole = all(each.trials for each in edit_only)
    effects = attribute(Cells(before, edit_only if is_whole else None, model_only, after))
    return effects.cause or "unknown"


def _whole_rounds(arm: Sequence[Sequence[float]]) -> list[PassCount]:
    """The counts of the rounds that every case has. Follow-ups of failures would bias them."""
    rounds = min(map(len, arm))
    return [PassCount(round(sum(each[:rounds])), rounds) for each in arm]


def _of_size(rows: Sequence[Sequence[Sequence[float]]]) -> Cause:
    if sum(len(row[2]) for row in rows) < MIN_REPEATS:
        return "unknown"
    before, between, after = (log(1 + fmean(fmean(row[at]) for row in rows)) for at in (0, 2, 3))
    if after <= before:
        return "unknown"
    by_model = (between - before) / (after - before)
    return "edit" if by_model < MINOR_SHARE else "model" if by_model > 1 - MINOR_SHARE else "both"
