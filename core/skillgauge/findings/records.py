"""A skill's standing, and the findings in it."""

from collections.abc import Sequence
from typing import Literal

from attrs import field, frozen

from skillgauge.kernel.cases import Instruction
from skillgauge.kernel.reports import count
from skillgauge.stats.verdicts import FINDINGS, Verdict
from skillgauge.store.fact_records import Cause, Kind
from skillgauge.store.lead_records import RealUse

Closing = Literal["fixed", "accepted", "deleted"]
InstructionState = Literal["followed", "broken", "not_followed", "untested", "stale"]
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
    """None if it is about the whole skill, an instruction, or several cases."""
    check: str | None = None
    """None if it is about a whole case. For an instruction, its quote."""
    instruction: str | None = None
    """The id of the instruction that it is about."""
    cases: tuple[str, ...] = ()
    """The cases in which its check or instruction fails."""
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

    @property
    def label(self) -> str:
        """The place and the words of the instruction that an open finding is about."""
        return self.summary[: self.summary.rfind('"') + 1]


@frozen(kw_only=True)
class InstructionStanding:
    id: str
    quote: str
    file: str | None
    line: int | None
    state: InstructionState
    is_suspect: bool = False
    """Whether the baseline followed it and it now looks lost, without proof."""
    now: Counts | None = None
    before: Counts | None = None
    """With `now`, the trials in which it applied, and how many of them followed it."""
    cases: tuple[str, ...] = ()
    """The cases to which it applied."""
    followed_in: int | None = None
    """A trial that followed it. If none does now, one of the baseline's."""
    not_followed_in: int | None = None
    reason: str = ""
    """What the judge or an assertion said of a trial that did not follow it."""
    finding: str | None = None
    """The id of its open finding."""

    @property
    def label(self) -> str:
        return Instruction(id=self.id, quote=self.quote, file=self.file, line=self.line).label


@frozen
class Coverage:
    tested: int
    total: int

    @classmethod
    def of(cls, instructions: Sequence[InstructionStanding]) -> "Coverage | None":
        """None if the skill has no instruction."""
        states = [each.state for each in instructions if each.state != "stale"]
        return cls(len(states) - states.count("untested"), len(states)) if states else None

    @property
    def is_thin(self) -> bool:
        return 2 * self.tested < self.total

    def __str__(self) -> str:
        return f"{self.tested} of {count(self.total, 'instruction')} tested"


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
    is_of_tasks: bool = False
    """Whether they check only instructions. A trial then fails if it misses one of many."""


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
    instructions: tuple[InstructionStanding, ...] = ()
    mocked: tuple[str, ...] = ()
    """The services that were mocked in the studies of the present version."""
    without_grades: Verdict | None = None
    """The verdict that the judges alone give, if people's grades have changed it."""
    real_use: RealUse = field(factory=RealUse)
    rests_on_lead: bool = False
    """Whether real use is all that makes the verdict `watch`."""

    @property
    def coverage(self) -> Coverage | None:
        return Coverage.of(self.instructions)

    @property
    def is_finding(self) -> bool:
        return self.verdict in FINDINGS or bool(self.model_findings)

    def gives_way_to(self, recorded: Verdict) -> bool:
        """Whether a verdict that someone wrote down is shown in its place."""
        return self.verdict == "unverified" and (recorded not in UNDECIDED or not self.measured)
