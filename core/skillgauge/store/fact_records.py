"""What a command asked of a skill, and what it observed. `findings` works out what follows.

These records may only gain keys that have a default: stored JSON must open in every later release.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Literal

from attrs import evolve, field, frozen

from skillgauge.kernel.cases import Instruction
from skillgauge.kernel.trials import Mode
from skillgauge.stats.verdicts import Rule, Verdict

Command = Literal["check", "audit", "triggers", "run", "accept", "deepen"]
Kind = Literal["check", "instruction", "rate", "choice", "tokens", "preference", "fails_now"]
Cause = Literal["model", "host", "edit", "both", "unknown"]
Aspect = Literal["", "too seldom", "too often", "tokens", "length"]

PASSED, FAILED, UNGRADED = "+", "-", "?"
NOT_BEATEN = "the judge does not prefer the other arm's result"
"""The one check of a trial in a pairwise comparison."""


@frozen(kw_only=True)
class CaseShape:
    """Enough of a case to tell later whether it was edited."""

    input: str
    """A digest of what the model is shown."""
    checks: tuple[str, ...] = ()
    """The texts of the checks that are written in it."""
    grading: str = ""
    """A digest of all else that decides its grade."""
    is_positive: bool = True
    is_draft: bool = False
    is_mined: bool = False
    """Whether it was made from the user's history."""
    mocked: tuple[str, ...] = ()
    """The names of the services that it has mocks of."""


@frozen(kw_only=True)
class Setting:
    """How the skill was put before the model. Trials in another setting answer another question."""

    mode: Mode | None
    """None if it is not known, and so matches any."""
    choice_only: bool = False
    among_rivals: bool = False
    pairwise: bool = False
    """Whether a judge compared each trial with the one in the same place on the other side."""

    def covers(self, other: "Setting") -> bool:
        return self == other or self == evolve(other, mode=None)


@frozen
class TrialFact:
    id: int
    """0 if the trial is not in this store."""
    at: float
    passed: bool | None
    results: str
    """`PASSED`, `FAILED` or `UNGRADED` for each of its case's checks, before people's grades."""
    tokens: int | None = None
    length: int | None = None
    fails_all: bool = False


@frozen(kw_only=True)
class CaseTrials:
    input: str
    is_positive: bool = True
    is_task: bool = False
    """Whether the skill's instructions are all that it checks."""
    checks: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    pass_mark: float | None = None
    reasons: Mapping[str, str] = field(factory=dict)
    """What was said of each check when it last failed."""
    trials: tuple[TrialFact, ...] = ()
    """The graded trials, oldest first."""


@frozen(kw_only=True)
class Side:
    """One version of the skill on one model."""

    name: str
    version: str
    asked: str
    """The target as it was named."""
    target: str
    """The runner and the model that was served."""
    hosts: tuple[str, ...] = ()
    passed: int = 0
    failed: int = 0
    """With `passed`, the counts that the report showed. They leave out follow-up trials."""
    errors: int = 0
    cases: Mapping[str, CaseTrials] = field(factory=dict)


@frozen(kw_only=True)
class Change:
    """One check of one case on two arms: its pass rates, or else the means of a size."""

    case: str
    check: str
    weight: float = 1.0
    before: float
    before_trials: int
    now: float
    now_trials: int


@frozen(kw_only=True)
class Proof:
    """Something that a comparison has shown to be worse."""

    kind: Kind
    aspect: Aspect = ""
    changes: tuple[Change, ...]
    is_of_one_check: bool = False
    is_pooled: bool = False
    """Whether that check is one for all its cases: an instruction, or the choice for the tasks."""
    cause: Cause = "unknown"
    reason: str = ""
    trials: tuple[int, ...] = ()
    first_at: float
    last_at: float
    """With `first_at`, when the candidate's trials were taken."""


@frozen(kw_only=True)
class Reading:
    """What the rule makes of a comparison."""

    verdict: Verdict
    """The verdict if tokens and length are left out, or else `watch` if those are in doubt."""
    proofs: tuple[Proof, ...] = ()
    refutes: tuple[float, ...] = ()
    """The times of the facts whose proofs it refuted, if it has no trials to show that."""
    suspects: tuple[Change, ...] = ()
    """The instructions that look lost, without proof."""


@frozen(kw_only=True)
class Observation:
    """One arm's trials, or a comparison of two arms."""

    setting: Setting
    candidate: Side
    baseline: Side | None = None
    edit_only: Side | None = None
    model_only: Side | None = None
    """With `edit_only`, the arms on which only one of two changes was made."""
    host_only: Side | None = None
    """The baseline again, on the candidate's version of the host."""
    rule: Rule | None = None
    obstacle: Literal["inconclusive", "drift", "unverified"] | None = None
    """Set if the trials cannot be trusted or compared. `note` says why."""
    note: str = ""
    """With no obstacle, why a good result says nothing of the skill as a whole."""
    is_follow_up: bool = False
    """Whether it only asks again what a finding is about, and so gives no rate."""
    shared_rises: Mapping[str, float] = field(factory=dict)
    """By measure, the factor by which most skills of the same command grew."""
    reading: Reading | None = None
    """Stands in for the trials' results, where those were not kept."""

    @property
    def sides(self) -> Iterator[Side]:
        sides = (self.candidate, self.baseline, self.edit_only, self.model_only, self.host_only)
        return filter(None, sides)

    def changed(
        self, side: Callable[[Side], Side], proof: Callable[[Proof], Proof]
    ) -> "Observation":
        proofs = map(proof, self.reading.proofs if self.reading else ())
        return evolve(
            self,
            candidate=side(self.candidate),
            baseline=self.baseline and side(self.baseline),
            edit_only=self.edit_only and side(self.edit_only),
            model_only=self.model_only and side(self.model_only),
            host_only=self.host_only and side(self.host_only),
            reading=self.reading
            and evolve(self.reading, proofs=tuple(each for each in proofs if each.changes)),
        )


@frozen(kw_only=True)
class Fact:
    """One command's work on one skill."""

    at: float
    command: Command
    skill: str
    """Tells skills apart in the ids of findings. It outlasts a rename and a move."""
    name: str
    version: str
    asked: str
    target: str
    judges: tuple[str, ...] = ()
    sandbox: bool = False
    generator: str = ""
    """The model that was named to draft, if one was."""
    cases: Mapping[str, CaseShape] = field(factory=dict)
    lists_every_case: bool = True
    instructions: tuple[Instruction, ...] = ()
    """The skill's instructions, as they were graded. Unknown unless it lists every case."""
    source: str | None = None
    """Stands for the path of the suite that `--cases` named. See `hidden`."""
    suite: str = ""
    """The digest of the stored cases, so that one can be asked again after it was edited."""
    is_partial: bool = False
    """Whether `--case` narrowed it, so that it says nothing of the skill as a whole."""
    observations: tuple[Observation, ...] = ()
    note: str = ""
    """Why it has no observation."""
    in_vain: bool = False
    """Whether cases were drafted and none was kept. That is not paid for again."""

    @property
    def trial_ids(self) -> set[int]:
        sides = (side for each in self.observations for side in each.sides)
        return {trial.id for side in sides for case in side.cases.values() for trial in case.trials}

    def without(self, cases: Collection[str]) -> "Fact":
        """The fact with no trace of these cases."""

        def side(own: Side) -> Side:
            return evolve(own, cases={c: each for c, each in own.cases.items() if c not in cases})

        def proof(own: Proof) -> Proof:
            return evolve(own, changes=tuple(c for c in own.changes if c.case not in cases))

        sides = (each for observation in self.observations for each in observation.sides)
        if not any(
            case in cases for own in (self.cases, *(s.cases for s in sides)) for case in own
        ):
            return self
        # A note may quote a case.
        observations = (evolve(each.changed(side, proof), note="") for each in self.observations)
        kept = {case: shape for case, shape in self.cases.items() if case not in cases}
        return evolve(self, cases=kept, observations=tuple(observations), suite="", note="")

    def renumbered(self, ids: Mapping[int, int]) -> "Fact":
        """The fact with its trials' ids as another store has them."""

        def case(own: CaseTrials) -> CaseTrials:
            return evolve(own, trials=tuple(evolve(t, id=ids.get(t.id, 0)) for t in own.trials))

        def side(own: Side) -> Side:
            return evolve(own, cases={name: case(each) for name, each in own.cases.items()})

        def proof(own: Proof) -> Proof:
            return evolve(own, trials=tuple(ids[trial] for trial in own.trials if trial in ids))

        return evolve(self, observations=tuple(o.changed(side, proof) for o in self.observations))
