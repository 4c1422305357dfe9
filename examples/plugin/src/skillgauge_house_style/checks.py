"""An assertion type, and a grader with a setting of its own."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from attrs import frozen

from skillgauge.kernel import (
    Assertion,
    Case,
    Check,
    GradingContext,
    Score,
    Trace,
)

if TYPE_CHECKING:
    pass


class MaxWords:
    """`{type: max_words, target: 50}`"""

    name = "max_words"

    @property
    def keys(self) -> Mapping[str, Mapping[str, Any]]:
        return {"target": {"type": "integer", "minimum": 0}}

    def validate(self, assertion: Assertion) -> None:
        if not str(assertion.target).isdecimal():
            raise ValueError("`target` must be a whole number")

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        words = len(trace.output.split())
        return Check(words <= int(assertion.target), f"{words} words")


@frozen
class Style:
    """`[plugins.house-style]` in skillgauge.toml."""

    filler: tuple[str, ...] = ("sure", "certainly", "of course", "great question")


class StyleTable:
    name = "house-style"
    record = Style


class NoFiller:
    """Scores the cases that say `no_filler: true`, or whose suite says so at its top."""

    name = "no_filler"

    def applies(self, case: Case) -> bool:
        return {**case.suite_extra, **case.extra}.get("no_filler") is True

    async def grade(self, case: Case, trace: Trace, context: GradingContext) -> Iterable[Score]:
        if trace.output.lstrip().lower().startswith(context.settings(Style).filler):
            return [Score(self.name, 0, detail="it opens with filler")]
        return [Score(self.name, 1)]
