"""A classifier's answers to its catalogue of questions, as a decision and as features."""

from collections.abc import Mapping
from typing import Annotated

import msgspec
from attrs import evolve
from msgspec import Meta, Struct

from skillgauge.kernel import InputError
from skillgauge.kernel.episodes import ShadowVerdict

ANSWERS = "answers"
"""The key in `ShadowVerdict.extra`."""

_RELEVANCE = "relevance"
_Share = Annotated[float, Meta(ge=0, le=1)]


class _Answer(Struct, tag_field="kind", kw_only=True, forbid_unknown_fields=True):
    confidence: _Share = 1.0


class _Probability(_Answer, tag="probability"):
    probability: _Share


class _Choice(_Answer, tag="choice"):
    probabilities: dict[str, _Share]


class _Level(Struct):
    level: str | int
    probability: _Share


class _ScoredAnswer(_Answer, tag="score"):
    levels: list[_Level]


_AnyAnswer = _Probability | _Choice | _ScoredAnswer


def decided(verdict: ShadowVerdict) -> ShadowVerdict:
    """Check a verdict's answers. If it has no decision of its own, the gate makes one from them."""
    if verdict.error is not None or ANSWERS not in verdict.extra:
        return verdict
    answers = _answers(verdict)
    if verdict.eligible is not None:
        return verdict
    relevance = answers.get(_RELEVANCE)
    if not isinstance(relevance, _Probability):
        raise InputError(
            f"the answers have no probability named {_RELEVANCE!r}. Add it, or give `eligible`."
        )
    probability = relevance.probability
    eligible = probability >= 0.5
    return evolve(
        verdict,
        eligible=eligible,
        probability=probability,
        uncertain=relevance.confidence < 0.5 or 0.4 < probability < 0.6,
        reason=verdict.reason or f"relevance is {'at least' if eligible else 'under'} 0.5",
        extra={"details": {"bands": _bands(answers)}, **verdict.extra},
    )


def features(verdict: ShadowVerdict) -> dict[str, float]:
    """A verdict's features, by name.

    A verdict with no answers, such as a skill's, has only its own decision.
    """
    if ANSWERS not in verdict.extra:
        return {"eligible": float(bool(verdict.eligible))}
    found: dict[str, float] = {}
    for question, answer in _answers(verdict).items():
        match answer:
            case _Probability():
                found[question] = answer.probability
            case _ScoredAnswer():
                found |= {f"{question}/{each.level}": each.probability for each in answer.levels}
            case _Choice() if "none" in answer.probabilities:
                found[question] = 1 - answer.probabilities["none"]
    return dict(sorted(found.items()))


def _answers(verdict: ShadowVerdict) -> dict[str, _AnyAnswer]:
    given = verdict.extra[ANSWERS]
    if not isinstance(given, dict):
        raise InputError("`extra.answers` must be an object, with an answer for each question.")
    answers: dict[str, _AnyAnswer] = {}
    for question, answer in given.items():
        if "/" in question:
            raise InputError(f"the question {question!r} needs a name with no slash in it.")
        try:
            answers[question] = msgspec.convert(answer, _AnyAnswer)
        except msgspec.ValidationError as error:
            raise InputError(f"the answer to {question!r} is not valid: {error}.") from error
    return answers


def _bands(answers: Mapping[str, _Answer]) -> dict[str, float]:
    """The share of the answers at each level of confidence."""
    bands = [
        "high" if answer.confidence >= 0.8 else "medium" if answer.confidence >= 0.5 else "low"
        for answer in answers.values()
    ]
    return {band: round(bands.count(band) / len(bands), 2) for band in ("high", "medium", "low")}
