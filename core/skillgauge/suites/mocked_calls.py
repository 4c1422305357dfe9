"""What a trial's calls to mocks mean for its grade and its report."""

import re
from collections.abc import Sequence

from attrs import evolve

from skillgauge.kernel.cases import Case
from skillgauge.kernel.mocks import ServiceCall
from skillgauge.kernel.tools import usual_tool_name
from skillgauge.kernel.trials import Trace, Ungraded
from skillgauge.suites.mock_format import mock_to_add

UNMATCHED = "unmatched call"
AFTER_A_MISS = "it failed after a call that no mock matched"
FORBIDDEN = "forbidden call"
"""The dimension on which a trial fails if a mock says so."""

_WENT_ROUND = re.compile(
    "EAI_AGAIN|ENOTFOUND|fetch failed|Could not resolve host|failure in name resolution"
    "|UnknownHostException|certificate verify failed|unable to get local issuer certificate"
)
_TIMED_OUT = re.compile(r"timed out|Timeout(Error|Expired)|ETIMEDOUT|Stopped after \d", re.I)
_MOST_NAMED = 5
_LONGEST_MOCK = 400


def mocked_note(services: Sequence[str]) -> str:
    *others, last = services
    named = f"{', '.join(others)} and {last} were" if others else f"{last} was"
    return f"{named} mocked, so the real service was not tested"


def forbidden_call(trace: Trace) -> str | None:
    """Why a mock failed the trial, if one did."""
    calls = (each for each in trace.mocked or () if each.fails_trial)
    return next((f"{each.call}: {each.fails_trial}" for each in calls), None)


def unmatched_calls(case: Case, trace: Trace) -> Ungraded | None:
    """What a failure of this trial becomes, if a gap in the mocks may have caused it."""
    calls = [each.call for each in trace.mocked or () if each.answered_by == "nothing"]
    mocks = dict.fromkeys(_short_mock(call) for call in calls if _is_gap(case, call))
    if not mocks:
        return _went_round(case, trace) or _gave_up_waiting(trace)
    listed = "".join(f"\n  {mock}" for mock in list(mocks)[:_MOST_NAMED])
    reason = f"{AFTER_A_MISS}. Add under `mocks`:{listed}"
    # The next trial may make no such call.
    return Ungraded(UNMATCHED, reason, crashed=True)


def _went_round(case: Case, trace: Trace) -> Ungraded | None:
    """A web client that heeds neither the proxy nor its authority never reaches the mocks."""
    if not any(service.kind == "http" for service in case.mocks):
        return None
    answers = [each.output for each in trace.mocked or ()]
    for message in trace.messages or ():
        found = usual_tool_name(message.tool or "") == "Bash" and _WENT_ROUND.search(message.text)
        if found and not any(found[0] in answer for answer in answers):
            reason = f"a web client did not reach the mocks ({found[0]}): it must heed HTTPS_PROXY"
            return Ungraded("mocks", f"{reason} and SSL_CERT_FILE", crashed=True)
    return None


def _gave_up_waiting(trace: Trace) -> Ungraded | None:
    """A model can be slower than the service that it plays. Its stored answer comes at once."""
    slowest = max(trace.mocked or (), key=lambda each: each.waited_seconds, default=None)
    errors = (each.text for each in trace.messages or () if each.role == "tool" and each.failed)
    if slowest and slowest.waited_seconds and any(map(_TIMED_OUT.search, errors)):
        reason = f"a call timed out, and the model that plays {slowest.call.service} was slow"
        return Ungraded("mocks", f"{reason}: --user-model can name a faster one", crashed=True)
    return None


def mocks_in(gap: Ungraded) -> list[str]:
    """The mocks that `unmatched_calls` says to add."""
    return gap.reason.split("\n  ")[1:]


def _is_gap(case: Case, call: ServiceCall) -> bool:
    own = (s for s in case.mocks if s.kind == call.kind and s.name == call.service)
    service = next(own, None) or next((s for s in case.mocks if s.kind == call.kind), None)
    return not (service and service.misses_are_errors)


def _short_mock(call: ServiceCall) -> str:
    """A mock for a long call matches only its start, or any input."""
    if len(mock := mock_to_add(call)) <= _LONGEST_MOCK:
        return mock
    if call.kind == "command":
        return mock_to_add(evolve(call, input={"args": [" ".join(call.input["args"])[:80] + "*"]}))
    if call.kind == "http":
        return mock_to_add(evolve(call, input={**call.input, "url": call.input["url"][:200] + "*"}))
    return mock_to_add(evolve(call, input={}))
