"""What a runner with the ability `RunsPhases` must do, in place of the runners' checks."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import evolve, field, frozen

from skillgauge.kernel import Request, RunsPhases, TrialError
from skillgauge.testing.conformance.expecting import expect, raising_only
from skillgauge.testing.conformance.traces import ODD_OUTPUTS


@frozen(kw_only=True)
class PipelineRig:
    runner: RunsPhases
    request: Request
    answer: Callable[[str], str]
    """A model's answer to a phase's prompt."""
    options: Mapping[str, Any] = field(factory=dict)


def asks_each_foreseen_phase_at_most_once(rig: PipelineRig) -> None:
    foreseen = list(rig.runner.foresee(rig.request, rig.options))
    asked = [phase for phase, _ in _conduct(rig)[1]]
    expect(sorted({*foreseen} - {*rig.runner.phases}), [], "the phases that it does not declare")
    expect(bool(asked), True, "whether it asked a model")
    expect(asked, [phase for phase in foreseen if phase in asked], "the phases asked")


def repeats_itself(rig: PipelineRig) -> None:
    """A stored answer is found by its prompt, so a prompt that varies is paid for every time."""
    expect(_conduct(rig), _conduct(rig), "the output and prompts of a second run")


def takes_any_answer(rig: PipelineRig) -> None:
    for text in ODD_OUTPUTS:
        with raising_only(TrialError, given=f"the answer {text[:20]!r}"):
            _conduct(evolve(rig, answer=_always(text)))


PIPELINE_CHECKS: Sequence[Callable[[PipelineRig], None]] = (
    asks_each_foreseen_phase_at_most_once,
    repeats_itself,
    takes_any_answer,
)


def _always(text: str) -> Callable[[str], str]:
    return lambda prompt: text


def _conduct(rig: PipelineRig) -> tuple[str, list[tuple[str, str]]]:
    asked = []

    async def ask(phase: str, prompt: str, *, system: str = "") -> str:
        asked.append((phase, prompt))
        return rig.answer(prompt)

    return asyncio.run(rig.runner.conduct(rig.request, rig.options, ask)), asked
