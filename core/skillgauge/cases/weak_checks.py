"""Checks that an answer passes without doing the task."""

from collections.abc import Iterator

from attrs import frozen

from skillgauge.kernel import Assertion, Case, Kernel, Trace

EMPTY, PROMPT, SKILL = "an empty answer", "the prompt itself", "the skill's own text"


@frozen
class Vacuity:
    """Which of the three idle answers pass."""

    whole_case: tuple[str, ...]
    checks: tuple[tuple[Assertion, tuple[str, ...]], ...]
    """Each assertion, with the idle answers that pass it. Prohibitions are left out: saying nothing
    is meant to pass one."""


def vacuity(kernel: Kernel, case: Case, skill_text: str | None) -> Vacuity:
    """Find which idle answers pass. `case` must be positive and sound, and have assertions."""
    answers = {EMPTY: "", PROMPT: case.prompt} | ({SKILL: skill_text} if skill_text else {})
    passing = [tuple(_passing(kernel, assertion, answers)) for assertion in case.assertions]
    return Vacuity(
        whole_case=tuple(name for name in answers if all(name in names for names in passing)),
        checks=tuple(
            (assertion, names)
            for assertion, names in zip(case.assertions, passing, strict=True)
            if names and not _is_prohibition(assertion)
        ),
    )


def _passing(kernel: Kernel, assertion: Assertion, answers: dict[str, str]) -> Iterator[str]:
    for name, output in answers.items():
        idle = Trace(output=output, model="", tool_calls=(), files=())
        try:
            passed = kernel.assertion_types[assertion.type].check(assertion, idle).passed
        except Exception:
            continue  # A check that breaks has not passed, and a run names it.
        if passed:
            yield name


def _is_prohibition(assertion: Assertion) -> bool:
    return "not" in assertion.type.split("_") or "max" in assertion.options
