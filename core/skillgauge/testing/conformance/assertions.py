"""What every assertion type must do."""

from collections.abc import Callable, Sequence
from typing import Any

from attrs import evolve, frozen

from skillgauge.kernel import Assertion, AssertionType, Check, Trace
from skillgauge.testing.conformance import traces
from skillgauge.testing.conformance.expecting import expect, raising_only

_ODD_TARGETS: Sequence[Any] = ("", " ", "(", "-1", "1.5", "雨", [], ["a"], [[]], {}, {"a": 1})


@frozen(kw_only=True)
class AssertionTypeRig:
    assertion_type: AssertionType
    assertion: Assertion
    passing: Trace
    failing: Trace
    """A trace that fails. If anything but the output decides, give both traces the same output."""

    def _decide(self, trace: Trace) -> bool | None:
        check = self.assertion_type.check(self.assertion, trace)
        expect(type(check), Check, "what `check` gives")
        return check.passed


def passes_and_fails(rig: AssertionTypeRig) -> None:
    with raising_only(given="the rig's assertion"):
        rig.assertion_type.validate(rig.assertion)
    traces.expect_both_results(rig._decide, rig.passing, rig.failing)


def takes_any_output(rig: AssertionTypeRig) -> None:
    traces.expect_any_output_taken(rig._decide, rig.passing)


def unobserved_is_ungraded(rig: AssertionTypeRig) -> None:
    traces.expect_unobserved_ungraded(rig._decide, rig.passing, rig.failing)


def refuses_what_it_cannot_check(rig: AssertionTypeRig) -> None:
    for target in _ODD_TARGETS:
        odd = evolve(rig, assertion=evolve(rig.assertion, target=target))
        with raising_only(ValueError, given=f"the target {target!r} to validate"):
            rig.assertion_type.validate(odd.assertion)
            with raising_only(given=f"the target {target!r}, which `validate` accepts"):
                odd._decide(rig.passing)


ASSERTION_TYPE_CHECKS: Sequence[Callable[[AssertionTypeRig], None]] = (
    passes_and_fails,
    takes_any_output,
    unobserved_is_ungraded,
    refuses_what_it_cannot_check,
)
