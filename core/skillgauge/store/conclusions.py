"""What each kind of built-in study stores: only what a later command reads back.

A report may change freely. These records may only gain keys that have a default, because stored
JSON must open in every later release. Keys that a record lacks are skipped.
"""

from collections.abc import Mapping
from typing import Literal, TypeVar

from attrs import frozen

from skillgauge.kernel.codec import from_json_value, to_json_value
from skillgauge.kernel.targets import Target
from skillgauge.stats.verdicts import Verdict

T = TypeVar("T")

AUDITS = ("audit", "attribution")
ACCEPTANCE = "baseline accept"
CHECK, FIRST_BASELINE = "check", "first baseline"
ABLATION = "ablation"

Cause = Literal["model", "edit", "both"]
Action = Literal["oracle", "strengthen", "revise", "describe"]
Worth = Literal["harmful", "failing", "inconclusive", "unneeded", "unclear", "unverified", "helps"]


@frozen(kw_only=True)
class ArmRecord:
    """The counts of one arm. An acceptance and a first baseline store just this."""

    target: str
    served: str | None = None
    passed: int = 0
    failed: int = 0
    errors: int = 0
    rate: float | None = None
    oldest_trial: str | None = None

    @property
    def model(self) -> str | None:
        """The runner, and the model that was served."""
        variant = Target.parse(self.target).variant if "," in self.target else ""
        return self.served and f"{self.target.partition(':')[0]}:{self.served}{variant}"


@frozen(kw_only=True)
class CaseRecord:
    id: str
    baseline_passed: int
    baseline_trials: int
    candidate_passed: int
    candidate_trials: int


@frozen(kw_only=True)
class ChoiceRecord:
    """An audit's comparison of how often the skill is chosen."""

    verdict: Verdict


@frozen(kw_only=True)
class AuditRecord:
    verdict: Verdict
    reason: str
    cause: Cause | None = None
    baseline: ArmRecord
    candidate: ArmRecord
    drop_pp: float | None = None
    interval_pp: tuple[float, ...] | None = None
    cases: int = 0
    broken_cases: tuple[CaseRecord, ...] = ()
    found_at: str | None = None
    triggering: ChoiceRecord | None = None
    model_written_cases: int = 0
    old_fingerprint: str | None = None


@frozen(kw_only=True)
class CheckRecord:
    target: str
    served: str | None
    """The served model, as the store names it. None if the skill got no case, and so no trial."""
    judges: tuple[str, ...]
    verdict: Verdict
    reason: str
    in_vain: bool = False
    """Whether cases were drafted and none was kept. That is not paid for again."""


@frozen(kw_only=True)
class RunRecord:
    passed: int = 0
    failed: int = 0
    errors: int = 0
    inconclusive: bool = False
    note: str | None = None


@frozen(kw_only=True)
class MeanRecord:
    with_skill: float


@frozen(kw_only=True)
class StakesRecord:
    value_usd: float
    marginal_cost_usd: float | None


@frozen(kw_only=True)
class AblationRecord:
    verdict: Worth
    reason: str
    with_skill: ArmRecord
    lift_pp: float | None = None
    interval_pp: tuple[float, ...] | None = None
    tokens: MeanRecord | None = None
    cost_usd: MeanRecord | None = None
    net_benefit: StakesRecord | None = None


@frozen(kw_only=True)
class ShareRecord:
    hits: int
    trials: int
    interval: tuple[float, ...]


@frozen(kw_only=True)
class TriggersRecord:
    precision: float | None = None
    recall: float | None = None
    precision_basis: ShareRecord | None = None
    recall_basis: ShareRecord | None = None
    inconclusive: bool = False
    note: str | None = None
    verdict: Verdict | None = None


@frozen
class VetRecord:
    decision: str
    reason: str


@frozen
class TriedVersion:
    fingerprint: str


@frozen
class SearchRecord:
    """The versions that `slim` or `evolve` tried. `slim` stores just this."""

    log: tuple[TriedVersion, ...]


@frozen
class SearchStep:
    """One line of the log of `evolve`."""

    round: int
    """The round's number: 0 for the original."""
    action: Action
    fingerprint: str
    passed: int | None = None
    """How many passed: for the oracle, trials of the user's cases; otherwise tasks, by the
    verifier's checks."""
    total: int | None = None
    note: str = ""


@frozen(kw_only=True)
class ProofArmRecord(ArmRecord):
    ungraded: int = 0
    score: float | None = None
    host_versions: tuple[str, ...] = ()
    refused: int = 0


@frozen(kw_only=True)
class SideEffectRecord:
    name: str
    verdict: Verdict
    reason: str
    original: ProofArmRecord
    revised: ProofArmRecord


@frozen(kw_only=True)
class AimRecord:
    """How often one instruction was followed on the held-out tasks."""

    instruction: str
    original_followed: int
    original_trials: int
    revised_followed: int
    revised_trials: int
    is_proven: bool


@frozen(kw_only=True)
class SizeRecord:
    """The mean size of a trial on the held-out cases."""

    measure: str
    original: float
    revised: float
    p_value: float


@frozen(kw_only=True)
class ProofRecord:
    """The test of a repair. It is never run twice, so all that its report shows is read back."""

    significant: bool
    original: ProofArmRecord
    revised: ProofArmRecord
    lift_pp: float
    interval_pp: tuple[float, ...]
    p_value: float
    side_effects: tuple[SideEffectRecord, ...] = ()
    instructions: tuple[AimRecord, ...] = ()
    sizes: tuple[SizeRecord, ...] = ()
    harm: str = ""
    shows_fault: bool = True


@frozen(kw_only=True)
class EvolutionRecord:
    """One evolution. It is written before each step that uses up a case."""

    setup: str
    """A digest of the skill, its cases, the models and the limits."""
    selection: tuple[str, ...]
    held_out: tuple[str, ...]
    revision: str | None = None
    """The SKILL.md that was chosen. From then on, the held-out tasks are spent."""
    log: tuple[SearchStep, ...] = ()
    proof: ProofRecord | None = None
    drafted: tuple[tuple[str, str], ...] = ()
    """The id and the prompt of each held-out task that was drafted for it."""


_RECORDS: Mapping[str, type] = {
    **dict.fromkeys(AUDITS, AuditRecord),
    **dict.fromkeys((ACCEPTANCE, FIRST_BASELINE), ArmRecord),
    CHECK: CheckRecord,
    "run": RunRecord,
    ABLATION: AblationRecord,
    "triggers": TriggersRecord,
    "vet": VetRecord,
    "evolve": EvolutionRecord,
    "slim": SearchRecord,
}


def record_of(kind: str) -> type | None:
    """None for a kind of study that no built-in command reads back."""
    return _RECORDS.get(kind.removeprefix("partial "))


def recast(value: object, wanted: type[T]) -> T:
    """A report's row as a stored record, or the reverse. Keys are matched by name."""
    return from_json_value(to_json_value(value), wanted)
