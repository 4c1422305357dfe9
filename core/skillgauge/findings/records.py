"""A skill's standing, and the findings in it."""

from typing import Literal

from attrs import frozen

from skillgauge.stats.verdicts import FINDINGS, Verdict
from skillgauge.store.fact_records import Cause, Kind

Closing = Literal["fixed", "accepted", "deleted"]
Staleness = Literal["never", "edited", "cases", "model"]

WORST_FIRST: tuple[Verdict, ...] = (
    "degraded", "failing", "inconclusive", "watch", "drift", "unverified", "stable", "improved"
)  # fmt: skip
UNDECIDED: tuple[Verdict, ...] = ("inconclusive", "unverified", "drift")


@frozen
class Counts:
    passed: int
    trials: int

    def __str__(self) -> str:
        return f"{self.passed}/{self.trials}"


@frozen(kw_only=True)
class Finding:
    id: str
    kind: Kind
    since: str
    """When it was first proven."""
    cause: Cause
    target: str
    baseline: str
    case: str | None = None
    """None if it is about the whole skill."""
    check: str | None = None
    """None if it is about a whole case."""
    summary: str
    reason: str = ""
    """What the judge or the assertion said of a failing trial."""
    before: Counts | None = None
    now: Counts | None = None
    last_seen: str
    """When the newest trial that shows it was taken."""
    trials: tuple[int, ...] = ()
    note: str = ""
    """Why newer trials may not settle it."""
    closed: Closing | None = None
    closed_at: str | None = None
    closed_note: str = ""


@frozen(kw_only=True)
class Measured:
    """The newest trials of the present version, on the target in use."""

    target: str
    asked: str
    passed: int
    failed: int
    errors: int
    at: float
    """When the last of them was taken."""
    note: str = ""
    """Why they cannot be trusted."""


@frozen(kw_only=True)
class Baseline:
    """A result that `check` compares with."""

    name: str
    version: str
    asked: str
    target: str
    at: float
    hosts: tuple[str, ...] = ()


@frozen(kw_only=True)
class LastCheck:
    at: float
    asked: str
    target: str
    version: str
    judges: tuple[str, ...]
    hosts: tuple[str, ...]
    baseline: str | None
    """The target that it compared with first."""
    in_vain: bool
    reason: str
    """Why it had no case to try. Empty if it had."""
    is_current: bool
    """Whether the skill and its cases are still as they were then."""


@frozen(kw_only=True)
class Standing:
    verdict: Verdict = "unverified"
    reason: str = "it was never checked"
    target: str | None = None
    findings: tuple[Finding, ...] = ()
    """The open findings on the target in use."""
    closed: tuple[Finding, ...] = ()
    newly_closed: tuple[Finding, ...] = ()
    """The closed findings that were still open at or after the check or audit before the last."""
    elsewhere: tuple[Finding, ...] = ()
    """The open findings on targets that the user has left."""
    model_findings: tuple[Finding, ...] = ()
    """Rises that most skills share. They are the model's, and set no skill's verdict."""
    measured: Measured | None = None
    stale: Staleness | None = "never"
    """Why no result is about the present files, cases and target."""
    last_check: LastCheck | None = None
    reference: Baseline | None = None
    previous: Baseline | None = None
    """The last good check of another version or target."""

    @property
    def is_finding(self) -> bool:
        return self.verdict in FINDINGS or bool(self.model_findings)

    def gives_way_to(self, recorded: Verdict) -> bool:
        """Whether a verdict that someone wrote down is shown in its place."""
        return self.verdict == "unverified" and (recorded not in UNDECIDED or not self.measured)
