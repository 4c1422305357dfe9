"""Turning an asset's stored arms into the counts in its matrix."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import starmap

from skillgauge.kernel import Case
from skillgauge.measure.regress.matrix import ArmCounts, Cell, Matrix, Place
from skillgauge.replay.grading import stored_grading
from skillgauge.replay.options import Context
from skillgauge.replay.results import grade_trial
from skillgauge.replay.reuse import by_case, since_restart
from skillgauge.store.conclusions import AUDITS, ArmRecord, AuditRecord
from skillgauge.store.inputs import case_inputs
from skillgauge.store.trials import ArmKey, TrialHeader
from skillgauge.study import Results, StudyRecord
from skillgauge.study.harness_gaps import excused

StoredArm = tuple[ArmKey, str]
"""An arm's key, and the model that was served."""


def as_counted(
    arms: Mapping[StoredArm, tuple[int, int]], audits: Sequence[StudyRecord], baseline: str | None
) -> dict[StoredArm, Cell]:
    """The arms whose trials are just those of one of these audits, so that none need be read."""
    sizes = {(_place(*arm).target, *size) for arm, size in arms.items()}
    summaries: dict[tuple[str, int, int], tuple[ArmRecord, AuditRecord | None]] = {}
    for study in reversed(audits):
        asset, whole = study.conclusion(AuditRecord), {}
        for side, summary in (("baseline", asset.baseline), ("candidate", asset.candidate)):
            trials = [trial for own in study.how.trials.get(side, {}).values() for trial in own]
            # A summary may count only the first rounds.
            if trials and len(trials) == summary.passed + summary.failed:
                size = (str(summary.model), len(trials), max(trials))
                whole[size] = (summary, asset if side == "candidate" else None)
        if (
            asset.baseline.model == baseline
            and not asset.triggering
            and len(whole.keys() & sizes) == 2
        ):
            summaries |= whole
    cells = {}
    for arm, extent in arms.items():
        place = _place(*arm)
        if (place.target, *extent) in summaries:
            known, compared = summaries[place.target, *extent]
            cells[arm] = Cell(
                **place._asdict(),
                recorded=False,
                passed=known.passed,
                failed=known.failed,
                rate=known.rate or 0,
                oldest_trial=str(known.oldest_trial),
                verdict="unverified" if compared else None,
                drop_pp=compared.drop_pp if compared else None,
                interval_pp=compared.interval_pp if compared else None,
            )
    # An arm that is graded again is compared trial by trial, so its reference must be graded too.
    open_rows = {key.fingerprint for key, served in arms if (key, served) not in cells}
    with_baseline = {
        (place.fingerprint, place.setup)
        for place in starmap(_place, arms)
        if place.target == baseline
    }
    return {
        arm: cell
        for arm, cell in cells.items()
        if cell.fingerprint not in open_rows
        or (cell.target != baseline and (cell.fingerprint, cell.setup) in with_baseline)
    }


async def graded_matrix(
    context: Context,
    asset: str,
    suite: Sequence[Case],
    judges: Sequence[str],
    studies: Sequence[StudyRecord],
    arms: Iterable[StoredArm],
    counted: Mapping[StoredArm, Cell],
) -> Matrix:
    """Arms that are not yet `counted` are graded again: rates from different checks never meet."""
    grading = stored_grading(context, asset, judges=judges)
    positives = [case for case in suite if case.should_trigger and grading.can_grade(case)]
    inputs = case_inputs(positives)
    trials = context.store.trials
    audits = (study for study in studies if study.kind in AUDITS and study.is_finished)
    doubt = next((study.how.doubt for study in audits), None)
    adaptive = {
        trial
        for study in studies
        if study.how.rule and study.how.rule.design != "fixed"
        for trial in study.trial_ids
    }

    async def graded(headings: Mapping[str, Sequence[TrialHeader]]) -> Results:
        return {
            case.id: [
                await grade_trial(grading, case, trial)
                for trial in trials.read(headings.get(inputs[case.id], ()))
            ]
            for case in positives
        }

    matrix: dict[Place, ArmCounts | Cell] = {}
    first_arms: dict[tuple[str, str], Results] = {}
    for key, served in arms:
        setup, place = json.loads(key.setup), _place(key, served)
        if cell := counted.get((key, served)):
            matrix[place] = cell
            continue
        stored = by_case(trials.headings(key, served, trials.latest_id()))
        current = {case: since_restart(each) for case, each in stored.items()}
        pinned = {case: [t for t in each if t.pinned] for case, each in stored.items()}
        sides = [await graded(current)]
        if pinned != current and any(pinned.values()):
            sides.append(await graded(pinned))
        # As in an audit, the first model decides whether a case needs turns.
        first = first_arms.setdefault((place.fingerprint, place.setup), sides[-1])
        is_equipped = "sandbox" in setup or "tools" in setup
        _, own, *before = excused([first, *sides], None if is_equipped else doubt)
        if counts := _counts(own, adaptive):
            baseline = _counts(before[0], adaptive) if before else None
            is_later = not any(trial.pinned for each in current.values() for trial in each)
            # Of several endpoints for one model, the one that was added last is shown.
            matrix[place] = counts._replace(
                pinned=baseline, has_restarted=bool(baseline) and is_later
            )
    return matrix


def _counts(results: Results, adaptive: Collection[int]) -> ArmCounts | None:
    kept = {case: [r for r in each if r.passed is not None] for case, each in results.items()}
    if not (every := [result for each in kept.values() for result in each]):
        return None
    return ArmCounts(
        {case: [bool(result.passed) for result in each] for case, each in kept.items() if each},
        min(result.ended_at for result in every),
        "adaptive" if any(result.trial in adaptive for result in every) else "fixed",
    )


def _place(key: ArmKey, served: str) -> Place:
    setup = json.loads(key.setup)
    parts = [setup["mode"], *setup.get("tools", ())]
    if "sandbox" in setup:
        parts.append(f"sandbox {setup['sandbox']}".removesuffix(" default"))
    if "rivals" in setup:
        parts.append(f"rivals {setup['rivals'][:6]}")
    return Place(key.fingerprint, f"{key.runner}:{served}", ", ".join(parts))
