"""`sweep --recorded`: a product's recorded phases against other prompts or models."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import fmean
from typing import get_args

from attrs import evolve

from skillgauge.files.canonical import canonical, sha256
from skillgauge.kernel import InputError, NoAnswerError, count
from skillgauge.production.phase_replay.changes import field_changes
from skillgauge.production.phase_replay.config import RecordedFile, Skippable
from skillgauge.production.phase_replay.pairs import METRIC, PhasePair, pair, recorded_phases
from skillgauge.production.phase_replay.report import (
    Difference,
    EpisodeGroup,
    PhaseAttempt,
    PlannedVariant,
    RecordedReport,
)
from skillgauge.production.products import Products
from skillgauge.stats.bootstrap import mean_interval
from skillgauge.study import PlannedArm, Session, study_fields
from skillgauge.study.summaries import MAX_QUOTED_CHARACTERS, commonest


async def replay_phases(
    session: Session, file: RecordedFile, products: Products, authorized: str | None
) -> RecordedReport:
    """Replay recorded phases. Without `authorized`, the session's options must be a dry run's."""
    store = session.context.store
    with store.ledger.reading():
        phases = list(recorded_phases(store, products, file))
    if faults := [each.fault for each in phases if each.fault]:
        session.warn(f"{count(len(faults), 'recording')} cannot be scored: {commonest(faults)}.")
    pairs = [pair(session, recorded, variant) for recorded in phases for variant in file.variants]
    scored = [each for each in pairs if each.status == "scored"]
    unscorable = {each.status for each in pairs} - {"scored"}
    blocked_by = tuple(sorted(unscorable - {*file.skip}))
    plan_sha256 = _digest(pairs)
    if authorized is not None:
        _require_authority(file, authorized, plan_sha256, blocked_by)
    with store.episodes.transaction():
        for each in scored:
            session.quote(each.question, [each.recorded.episode.id])
    plan = session.approve(await _arms(session, scored))
    runs = bool(scored) and not session.options.dry_run
    attempts = await session.drive(_attempt(session, each) for each in scored) if runs else []
    if errors := [attempt.detail for attempt in attempts if attempt.status == "error"]:
        problem = f"{count(len(errors), 'pair')} got no answer, mostly: {commonest(errors)}"
        session.warnings.append(problem)
    report = RecordedReport(
        phase=file.phase,
        metric=METRIC,
        plan_sha256=plan_sha256,
        variants=tuple(_planned(variant.name, pairs) for variant in file.variants),
        blocked_by=blocked_by,
        status="preview",
        **study_fields(session, plan),
    )
    if not runs:
        return report
    return evolve(
        report,
        status="failed" if len(errors) == len(attempts) else "partial" if errors else "complete",
        segments=tuple(_segments(scored, attempts)),
        attempts=tuple(attempts),
    )


def _digest(pairs: Sequence[PhasePair]) -> str:
    """A digest of all that is sent, scored against and paid for.

    It leaves out what is stored, so a retry keeps its hash.
    """
    rows = [
        (
            *(each.recorded.episode.id, each.recorded.wanted, each.recorded.baseline),
            *(each.variant, str(each.question.target), each.question.input, each.question.reuse),
            *(each.status, each.estimate_usd),
        )
        for each in pairs
    ]
    return sha256(canonical([METRIC, rows]))


def _require_authority(
    file: RecordedFile, authorized: str, plan_sha256: str, blocked_by: Sequence[str]
) -> None:
    if authorized.strip().lower() != plan_sha256:
        raise InputError(
            "That is not this plan's hash: its records, prompts, models or prices have changed. "
            "No model was called. Preview it again, without --authorize-plan-sha256."
        )
    if blocked_by:
        raise InputError(
            f"Some pairs cannot be scored. To go on without them, add "
            f"`skip: [{', '.join(blocked_by)}]` to {file.path}."
        )


def _planned(name: str, pairs: Sequence[PhasePair]) -> PlannedVariant:
    own = [each for each in pairs if each.variant == name]
    kinds = Counter[str](each.status for each in own)
    return PlannedVariant(
        name=name,
        pairs={kind: kinds[kind] for kind in ("scored", *get_args(Skippable))},
        estimate_usd=sum(each.estimate_usd or 0.0 for each in own if each.status == "scored"),
    )


async def _arms(session: Session, scored: Sequence[PhasePair]) -> list[PlannedArm]:
    groups = defaultdict(list)
    for each in scored:
        groups[each.variant, each.question.target].append(each)
    arms = []
    for (variant, target), pairs in groups.items():
        stored = 0
        for each in pairs:
            with suppress(NoAnswerError):
                await session.questions.ask(each.question, str)
                stored += 1
        # If an alias has moved, nothing that is stored will do.
        worst = len(pairs) - (stored if session.connection(target).served else 0)
        arms.append(
            evolve(
                session.questions.plan(pairs[0].question, len(pairs) - stored, worst),
                asset=variant,
                cases=len(pairs),
                stored=stored,
                cost_per_call_usd=fmean(each.estimate_usd or 0.0 for each in pairs),
            )
        )
    return arms


async def _attempt(session: Session, asked: PhasePair) -> PhaseAttempt:
    recorded = asked.recorded
    assert recorded.baseline is not None
    attempt = PhaseAttempt(
        episode=recorded.episode.id,
        variant=asked.variant,
        status="abstained",
        baseline_distance=recorded.baseline,
    )
    try:
        # Any answer stands. Asking again until one parses would hide a candidate's bad ones.
        answer = await session.questions.ask(asked.question, str)
        attempt = evolve(attempt, changes=field_changes(recorded.phase.output, answer))
        result = recorded.result(answer)
    except NoAnswerError as error:
        return evolve(attempt, status="error", detail=str(error))
    except ValueError as error:
        return evolve(attempt, status="malformed", detail=str(error))
    if result is None:
        return attempt
    detail = str(result)[:MAX_QUOTED_CHARACTERS]
    return evolve(attempt, status="scored", distance=recorded.distance(result), detail=detail)


def _segments(
    scored: Sequence[PhasePair], attempts: Sequence[PhaseAttempt]
) -> Iterator[EpisodeGroup]:
    groups: defaultdict[tuple[str, str], defaultdict[str, list[PhaseAttempt]]]
    groups = defaultdict(lambda: defaultdict(list))
    for each, attempt in zip(scored, attempts, strict=True):
        phase = each.recorded.phase
        groups[phase.model, sha256(phase.instructions.encode())][each.variant].append(attempt)
    for (model, prompt), variants in sorted(groups.items()):
        common = set.intersection(
            *({a.episode for a in own if a.status == "scored"} for own in variants.values())
        )
        baselines = [
            a.baseline_distance for a in next(iter(variants.values())) if a.episode in common
        ]
        yield EpisodeGroup(
            baseline_model=model,
            baseline_prompt_sha256=prompt,
            pairs=len(common),
            baseline_distance=fmean(baselines) if baselines else None,
            variants=_ranked([_difference(name, own, common) for name, own in variants.items()]),
        )


def _difference(name: str, attempts: Sequence[PhaseAttempt], common: set[str]) -> Difference:
    deltas = [
        each.distance - each.baseline_distance
        for each in attempts
        if each.distance is not None and each.episode in common
    ]
    return Difference(
        variant=name,
        mean_delta=fmean(deltas) if deltas else None,
        interval=mean_interval(deltas),
        rank=None,
        left_out=dict(Counter(each.status for each in attempts if each.status != "scored")),
    )


def _ranked(differences: Sequence[Difference]) -> tuple[Difference, ...]:
    clear = {
        each.variant: each.mean_delta or 0.0
        for each in differences
        if each.interval and not each.interval[0] <= 0 <= each.interval[1]
    }
    ranks = {name: 1 + sum(other < own for other in clear.values()) for name, own in clear.items()}
    return tuple(evolve(each, rank=ranks.get(each.variant)) for each in differences)
