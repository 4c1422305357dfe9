"""A recorded phase, what a person wanted of it, and the question that replays it."""

from collections.abc import Iterator
from typing import Literal

import msgspec
from attrs import evolve, frozen

from skillgauge.files.canonical import sha256
from skillgauge.kernel import Episode, Grade, InputError, Request, Target
from skillgauge.kernel.evidence import Product
from skillgauge.production.grade_schema import wanted_relevance
from skillgauge.production.grades.current import EDITED, invalidity, staleness
from skillgauge.production.import_format import KnownExtra, Phase
from skillgauge.production.phase_replay.config import RecordedFile, Skippable, Variant
from skillgauge.production.phase_replay.distance import edit_distance
from skillgauge.production.products import Products
from skillgauge.replay.plan import estimate_usage
from skillgauge.settings import DEFAULT_RUNNER
from skillgauge.store import Store
from skillgauge.study import Question, Session

METRIC = "normalized_edit_distance/v1"


@frozen(kw_only=True)
class RecordedPhase:
    episode: Episode
    phase: Phase
    product: Product | None
    wanted: str | bool | None = None
    """The person's text, or their relevance label. None: there is nothing to score against."""
    baseline: float | None = None
    fault: str | None = None
    """Why a recording that a person corrected cannot be read."""

    def result(self, output: str) -> str | bool | None:
        """The result in an output, or None for an abstention.

        Raises `ValueError` if the output is malformed.
        """
        if self.product:
            return self.product.result(self.episode, self.phase.name, output)
        return output or None

    def distance(self, result: str | bool) -> float:
        """The result's distance from what the person wanted, from 0 (the same) to 1."""
        if isinstance(result, str) and isinstance(self.wanted, str):
            return edit_distance(result, self.wanted) / max(len(result), len(self.wanted), 1)
        return float(result != self.wanted)


@frozen(kw_only=True)
class PhasePair:
    recorded: RecordedPhase
    variant: str
    question: Question
    status: Literal["scored"] | Skippable
    estimate_usd: float | None


def recorded_phases(
    store: Store, products: Products, file: RecordedFile
) -> Iterator[RecordedPhase]:
    for episode in _episodes(store, file):
        known = msgspec.convert(episode.extra, KnownExtra)
        # Of a phase that was tried twice, the last try is the one that was graded.
        phase = next((each for each in reversed(known.phases) if each.name == file.phase), None)
        if phase is None:
            if file.episodes:
                raise InputError(
                    f"{file.path}: {episode.id!r} records no phase {file.phase}. "
                    "Remove it from the file."
                )
            continue
        recorded = RecordedPhase(episode=episode, phase=phase, product=products.of(episode))
        recorded = _scored(recorded, store.grades.latest(episode.id))
        if recorded.baseline is not None or recorded.fault or not file.only_corrected:
            yield recorded


def pair(session: Session, recorded: RecordedPhase, variant: Variant) -> PhasePair:
    phase = recorded.phase
    named = phase.model if ":" in phase.model else f"{DEFAULT_RUNNER}:{phase.model}"
    # A record chooses a model, and never an endpoint.
    target = variant.target or evolve(Target.parse(named), parameters=())
    instructions = phase.instructions if variant.instructions is None else variant.instructions
    is_apart = bool(phase.input) and "system" in session.connection(target).info.supports
    if instructions and not is_apart:
        warning = f"{target} takes no system prompt, so the instructions go into the message."
        session.warnings.append(warning)
    question = Question(
        asset=recorded.episode.host,
        purpose=phase.name,
        target=target,
        prompt=phase.input
        if is_apart
        else "\n\n".join(filter(None, (instructions.strip(), phase.input))),
        system=instructions if is_apart else "",
        # Two episodes with one input are two observations, so each gets its own answer.
        sample=int(sha256(recorded.episode.id.encode())[:12], 16),
        reuse=not session.options.fresh,
    )
    estimate = _estimate(session, question, phase, instructions)
    status: Literal["scored"] | Skippable = "scored"
    if recorded.baseline is None:
        status = "unscored"
    elif _is(target, phase.model) and instructions.strip() == phase.instructions.strip():
        status = "no-op"
    elif estimate is None:
        status = "unpriceable"
    return PhasePair(
        recorded=recorded,
        variant=variant.name,
        question=question,
        status=status,
        estimate_usd=estimate,
    )


def _episodes(store: Store, file: RecordedFile) -> Iterator[Episode]:
    if not file.episodes:
        yield from store.episodes.select(file.selection)
    for name in sorted(set(file.episodes)):
        if (episode := store.episodes.get(name)) is None:
            raise InputError(
                f"{file.path}: there is no episode {name!r}. Import it, or remove it from the file."
            )
        yield episode


def _scored(recorded: RecordedPhase, grade: Grade | None) -> RecordedPhase:
    if not grade or staleness(grade, of_product=True) or invalidity(grade, recorded.episode):
        return recorded
    try:
        result = recorded.result(recorded.phase.output)
    except ValueError as error:
        return evolve(recorded, fault=str(error) if grade.payload.get(EDITED) else None)
    is_verdict = isinstance(result, bool)
    live = recorded.episode.extra.get("relevant", result)
    wanted = wanted_relevance(grade, live) if is_verdict else grade.payload.get(EDITED)
    if wanted is None or result is None:
        return recorded
    recorded = evolve(recorded, wanted=wanted)
    return evolve(recorded, baseline=recorded.distance(result))


def _is(target: Target, recorded_model: str) -> bool:
    return recorded_model in (target.model, str(target))


def _estimate(
    session: Session, question: Question, phase: Phase, instructions: str
) -> float | None:
    """The recorded tokens, and any by which the instructions grew, at the candidate's price."""
    connection = session.connection(question.target)
    if phase.usage is None or (price := connection.price()) is None:
        return connection.estimate(question.request)
    new, old = (estimate_usage(Request(prompt=t), 0) for t in (instructions, phase.instructions))
    usage = phase.usage.usage()
    # A replay finds nothing in the product's cache.
    read = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
    grown = max(0, new.input_tokens - old.input_tokens)
    return price.of(evolve(old, input_tokens=read + grown, output_tokens=usage.output_tokens))
