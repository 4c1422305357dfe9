"""Optional abilities for testing a pipeline: several model calls, grounded in pinned sources."""

from collections.abc import Awaitable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from skillgauge.kernel.protocols import SuiteReader
from skillgauge.kernel.trials import Request


class Ask(Protocol):
    """The function with which a pipeline calls a model."""

    def __call__(self, phase: str, prompt: str, /, *, system: str = "") -> Awaitable[str]:
        """The answer of that phase's target. Both texts are sent exactly as they are."""


@runtime_checkable
class RunsPhases(Protocol):
    """An optional ability of a runner that calls no model itself, and so needs no `open`.

    Its targets are `NAME:TARGET`, or `NAME:PHASE=TARGET,PHASE=TARGET`. Each phase's call is
    planned, budgeted, retried and stored on its own. The runner's own steps run again in every
    study, over the stored answers, so that a change in them is never hidden by reuse.

    `options` is `[runners.NAME]` of the settings, with a sweep configuration's own on top.
    """

    @property
    def phases(self) -> Sequence[str]: ...

    def foresee(self, request: Request, options: Mapping[str, Any]) -> Mapping[str, str]:
        """The phases that this request may reach, in order, each with its prompt.

        A typical text stands in for an earlier phase's answer. Called before anything is spent:
        raise `InputError` for a request or an option that it cannot take.
        """

    async def conduct(self, request: Request, options: Mapping[str, Any], ask: Ask) -> str:
        """The trial's output. It may ask each foreseen phase once, and must have no side effect,
        since planning calls it too. If `ask` raises, the trial is an error whatever is returned.
        """


@runtime_checkable
class ReadsPinned(Protocol):
    """An optional ability of a suite reader whose cases pin their sources in a git repository.

    Without it, the reader is not told which folder the user has named.
    """

    def with_repository(self, repository: Path) -> SuiteReader:
        """A reader that looks in the repository that the user named."""
