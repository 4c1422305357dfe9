"""One finding as it is followed through the facts, and what is left of its question."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attrs import define, evolve, field

from skillgauge.findings.present import Shapes
from skillgauge.findings.records import Closing
from skillgauge.findings.refuting import levels
from skillgauge.findings.trials import SIZES
from skillgauge.kernel.cases import Instruction, instruction_id
from skillgauge.stats.growth import DOUBLE
from skillgauge.stats.verdicts import Rule
from skillgauge.store.fact_records import Cause, Change, Fact, Observation, Proof, Side


class Closed(NamedTuple):
    how: Closing
    at: float | None
    """None if it follows from the present files."""
    note: str


@define(kw_only=True)
class Track:
    """One finding, as of its latest proof."""

    id: str
    since: float
    cause: Cause
    proof: Proof
    fact: Fact
    observation: Observation
    is_shared: bool = False
    """Whether it is the model's finding, which most skills share."""
    broken_in: set[str] = field(factory=set)
    """The versions in which it was proven, and not refuted."""
    passed_in: set[str] = field(factory=set)
    """The versions that it was proven against, where the edit alone is to blame."""
    closed: Closed | None = None
    has_trials: Mapping[str, set[str]] = field(factory=dict)
    """The checks that have been compared on its target up to now, by case."""

    @property
    def target(self) -> str:
        return self.observation.candidate.target

    @property
    def baseline(self) -> Side:
        assert self.observation.baseline is not None
        return self.observation.baseline

    @property
    def rule(self) -> Rule:
        return self.observation.rule or Rule()

    def instruction_in(self, instructions: Sequence[Instruction]) -> Instruction | None:
        """The one of these instructions that the finding is about."""
        check = self.proof.changes[0].check if self.proof.is_pooled else None
        return next((each for each in instructions if each.check == check), None)

    def is_asked_otherwise(self, instructions: Sequence[Instruction]) -> bool:
        """Whether its instruction no longer asks what was proven lost."""
        then, now = map(self.instruction_in, (self.fact.instructions, instructions))
        return bool(then and now and then.question != now.question)

    def is_drop(self, before: float, now: float) -> bool:
        return before - now >= self.rule.threshold - 1e-9

    def is_undone_in(self, version: str) -> bool:
        """Whether these are the very files that passed on this target, before an edit."""
        return version in self.passed_in and version not in self.broken_in

    def left_in(self, cases: Shapes | None, instructions: Sequence[Instruction]) -> Proof | None:
        """The proof, less what is deleted. None if no finding is left."""
        proof = self.proof
        checks = {each.check for each in instructions}
        kept = tuple(
            change
            for change in proof.changes
            if cases is None or self._is_kept(change, cases)
            if change.check in checks or not instruction_id(change.check)
        )
        if len(kept) == len(proof.changes):
            return proof
        if not kept:
            return None
        before, now = levels(kept)
        is_left = now >= DOUBLE * before if proof.aspect in SIZES else self.is_drop(before, now)
        return evolve(proof, changes=kept) if is_left else None

    def _is_kept(self, change: Change, cases: Shapes) -> bool:
        then, now = self.fact.cases.get(change.case), cases.get(change.case)
        if now is None or then is None:
            return now is not None
        if then.is_positive != now.is_positive:
            return False
        if change.check in now.checks or change.check not in then.checks:
            return True
        # It may only be reworded. That shows once the new wording has been compared.
        return bool(set(now.checks) - set(then.checks) - self.has_trials.get(change.case, set()))
