"""Fixed answers with their known decisions, replayed so that a change in the mapping shows."""

import json
from importlib.resources import files
from typing import Any

from attrs import frozen

from skillgauge.kernel import InputError, SkillgaugeError
from skillgauge.kernel.codec import from_json_value
from skillgauge.kernel.episodes import ShadowVerdict
from skillgauge.production.shadow.answers import ANSWERS, decided, features

FIXTURE = files(__package__) / "acceptance.json"


@frozen(kw_only=True)
class FixtureReplay:
    passed: bool
    checked: int
    failures: tuple[str, ...]


@frozen
class _Example:
    name: str
    answers: dict[str, Any]
    expected: dict[str, Any]


def replay_fixture() -> FixtureReplay:
    try:
        examples = from_json_value(json.loads(FIXTURE.read_bytes()), tuple[_Example, ...])
    except (OSError, ValueError, TypeError, ExceptionGroup) as error:
        raise SkillgaugeError(
            f"{FIXTURE} cannot be read: {error}. Install skillgauge again."
        ) from error
    failures = tuple(f"{each.name}: {fault}" for each in examples if (fault := _fault(each)))
    return FixtureReplay(
        passed=bool(examples) and not failures, checked=len(examples), failures=failures
    )


def _fault(example: _Example) -> str:
    extra = {ANSWERS: example.answers}
    try:
        verdict = decided(ShadowVerdict(episode="", subject="", decided_at=0, extra=extra))
    except InputError as error:
        return str(error)
    found = {
        "eligible": verdict.eligible,
        "probability": verdict.probability,
        "uncertain": verdict.uncertain,
        "bands": verdict.extra["details"]["bands"],
        "features": features(verdict),
    }
    return "; ".join(
        f"{key} is {value}, not {example.expected.get(key)}"
        for key, value in found.items()
        if value != example.expected.get(key)
    )
