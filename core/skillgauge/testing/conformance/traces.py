"""The checks that graders and assertion types share, since both pass or fail a trace."""

from collections.abc import Callable

from attrs import evolve

from skillgauge.kernel import Trace
from skillgauge.testing.conformance.expecting import expect, only_if, raising_only

Decide = Callable[[Trace], bool | None]
"""A function that grades a trace: True if it passed, False if it failed, None if ungraded."""

ODD_OUTPUTS = ("", " \n", "null", "[1]", '{"a":', "```", "雨 \x00\x1b[2J", "word " * 5000)


def expect_both_results(decide: Decide, passing: Trace, failing: Trace) -> None:
    # Each twice, since a stored trace is checked again by every study that uses it.
    results = [decide(trace) for trace in (passing, failing, failing, passing)]
    expect(results, [True, False, False, True], "the results of passing, failing, failing, passing")


def expect_any_output_taken(decide: Decide, passing: Trace) -> None:
    for output in ODD_OUTPUTS:
        with raising_only(given=f"the output {output[:20]!r}"):
            decide(evolve(passing, output=output))


def expect_unobserved_ungraded(decide: Decide, passing: Trace, failing: Trace) -> None:
    only_if(passing.output == failing.output, "the output decides it")
    with raising_only(given="a trace that has only an output"):
        result = decide(Trace(output=passing.output, model=passing.model))
    expect(result, None, "the result of a trace that has only an output")
