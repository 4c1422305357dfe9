"""What a standing depends on besides the facts: the skill as it is now, and the target in use."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from skillgauge.kernel.cases import TRIED, Case, Instruction
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.store.blobs import digest_of
from skillgauge.store.fact_records import CaseShape, Fact
from skillgauge.store.inputs import case_inputs, digest
from skillgauge.suites.check_texts import written_checks

REVIEWED = "reviewed"
"""The key in `Case.extra` of a model-written case that a person has approved."""
_BOOKKEEPING = (REVIEWED, TRIED, PROVENANCE)

Shapes = Mapping[str, CaseShape]
Grades = Mapping[int, Mapping[str, bool]]
"""People's grades, by trial and criterion."""


@frozen
class Present:
    version: str
    cases: Shapes | None = None
    """None if the suite cannot be read. Nothing then counts as edited or deleted."""
    source: str | None = None
    """The suite that `--cases` named."""
    instructions: tuple[Instruction, ...] | None = None
    """None if they cannot be read."""

    @classmethod
    def at(cls, fact: Fact) -> "Present":
        """The skill as it was when this fact was filed."""
        if not fact.lists_every_case:
            return cls(fact.version, None, fact.source)
        return cls(fact.version, fact.cases, fact.source, fact.instructions)


@frozen
class InUse:
    target: str | None = None
    """The runner and the served model. Without it, the rest says what the skill's host runs."""
    host: str = ""
    models: frozenset[str] = frozenset()
    """The names of the host's model."""
    meant: tuple[str, ...] = ()
    """The targets that last answered to that name, in the trials of any skill."""
    changed_at: float = 0.0
    """When the host's model last changed."""
    previous: str | None = None
    """The model that the host left then. A later study of it says nothing of today's."""


def shapes_of(cases: Sequence[Case]) -> dict[str, CaseShape]:
    inputs = case_inputs(cases)
    return {
        case.id: CaseShape(
            input=shown(inputs[case.id]),
            checks=written_checks(case),
            grading=_grading(case),
            is_positive=case.should_trigger,
            is_draft=case.draft,
            is_mined=PROVENANCE in case.extra,
            mocked=tuple(service.name for service in case.mocks),
        )
        for case in cases
    }


def shown(case_input: str) -> str:
    """A case's input, less its number among the cases that share a prompt."""
    return case_input.partition(".")[0]


def _grading(case: Case) -> str:
    extra = {key: value for key, value in case.extra.items() if key not in _BOOKKEEPING}
    parts = (
        sorted(str(each.weight) + str(each) for each in case.assertions if each.weight != 1),
        sorted(case.weights.items()),
        sorted((file.path, digest_of(file)) for file in case.check_files),
        repr(sorted(extra.items())),
        case.pass_mark,
        case.reference,
        *(each.against for each in case.pairwise if each.against),
    )
    return digest(parts)[:12]
