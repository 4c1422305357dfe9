"""What `evolve` returns."""

from collections.abc import Iterator
from typing import Literal

from attrs import frozen

from skillgauge.kernel import Block, Excerpt, Heading, Interval, Outcome, Table, Text
from skillgauge.store.conclusions import AimRecord, SearchStep, SizeRecord
from skillgauge.study import ArmSummary, StudyReport, Verdict
from skillgauge.study.cells import with_interval

Status = Literal["proven", "unproven", "rejected", "not_found", "not_needed", "inconclusive"]

Part = Literal["skill", "description"]

_SIZES = {"tokens": "tokens of a task", "length": "characters of an answer"}
_AIMS_SHOWN = 3
_STATUSES: dict[Status, tuple[str, Outcome]] = {
    "proven": ("repair proven", "ok"),
    "not_needed": ("nothing to repair", "ok"),
    "rejected": ("repair rejected", "finding"),
    "not_found": ("no repair found", "finding"),
    "unproven": ("repair unproven", "unmeasured"),
    "inconclusive": ("inconclusive", "unmeasured"),
}


@frozen
class SideEffect:
    """How often the right choice is made on prompts that are not for this skill."""

    name: str
    verdict: Verdict
    reason: str
    original: ArmSummary
    revised: ArmSummary


@frozen(kw_only=True)
class Proof:
    """The one test on the held-out cases."""

    significant: bool
    original: ArmSummary
    revised: ArmSummary
    lift_pp: float
    interval_pp: tuple[float, ...]
    p_value: float
    side_effects: tuple[SideEffect, ...] = ()
    instructions: tuple[AimRecord, ...] = ()
    """The instructions that the repair is for."""
    sizes: tuple[SizeRecord, ...] = ()
    """The tokens and the length of an answer, if the repair is for one of them."""
    harm: str = ""
    """A check that the revision may have broken."""
    shows_fault: bool = True
    """Whether the original failed on the held-out cases as it does on the others."""

    def blocks(self) -> Iterator[Block]:
        (low, high), text = self.interval_pp, with_interval(self.lift_pp, self.interval_pp)
        lift = Interval(text, value=self.lift_pp, low=low, high=high)
        yield Table(
            ("followed on held-out tasks", "original", "revised"),
            [
                (
                    each.instruction,
                    f"{each.original_followed}/{each.original_trials}",
                    f"{each.revised_followed}/{each.revised_trials}",
                )
                for each in self.instructions
            ],
        )
        yield Table(
            ("mean on held-out cases", "original", "revised", "p"),
            [
                (_SIZES[s.measure], f"{s.original:,.0f}", f"{s.revised:,.0f}", f"{s.p_value:.2g}")
                for s in self.sizes
            ],
        )
        yield Table(
            ("held-out trials passed: original", "revised", "lift (95% interval)", "p"),
            [(str(self.original), str(self.revised), lift, f"{self.p_value:.2g}")],
        )
        yield Table(
            ("right choices on", "original", "revised", "verdict"),
            [(e.name, str(e.original), str(e.revised), e.verdict) for e in self.side_effects],
        )


@frozen(kw_only=True)
class EvolveReport(StudyReport):
    command = "evolve"
    name: str
    path: str
    fingerprint: str
    model: str
    selection_cases: tuple[str, ...]
    held_out_cases: tuple[str, ...]
    aims: tuple[str, ...] = ()
    """The findings and instructions that it set out to mend."""
    drafts_held_out: bool = False
    """Whether the held-out tasks are drafted for it."""
    part: Part = "skill"
    """What it set out to revise: the whole `skill`, or its `description` alone."""
    status: Status | None = None
    """None in a dry run."""
    reason: str = ""
    proof: Proof | None = None
    diff: str = ""
    snapshot: str | None = None
    """The folder in the store that holds the best revision."""
    applied: bool = False
    log: tuple[SearchStep, ...] = ()

    @property
    def outcome(self) -> Outcome:
        return _STATUSES[self.status][1] if self.status else "ok"

    def blocks(self) -> Iterator[Block]:
        split = f"searched on  {', '.join(self.selection_cases)}"
        held_out = ", ".join(self.held_out_cases)
        if self.drafts_held_out:
            held_out = (
                f"{held_out} (model-written)" if held_out else "tasks that a model will write"
            )
        split += f"\ntested on    {held_out or 'none'}"
        aims = [Text(f"The problem: {aim}.") for aim in self.aims]
        if self.proof and len(self.proof.instructions) == len(aims) > _AIMS_SHOWN:
            aims[1:] = [Text(f"The table has the other {len(aims) - 1} instructions.")]
        if self.status is None:
            yield from (*aims, *self.plan.blocks())
            yield Text(split, "muted")
            return
        yield Heading(f"{self.name}: {_STATUSES[self.status][0]}")
        if self.part == "description" and self.status not in ("not_needed", "inconclusive"):
            yield Text("The model often does not choose it, so only its description is revised.")
        yield from aims
        yield Text(self.reason)
        yield Text(split, "muted")
        if self.proof:
            yield from self.proof.blocks()
        yield Table(
            ("round", "step", "version", "passed", "note"),
            [
                (
                    str(step.round),
                    step.action,
                    step.fingerprint[:8],
                    f"{step.passed}/{step.total}" if step.total else "-",
                    step.note,
                )
                for step in self.log
            ],
        )
        if self.diff:
            yield Heading("Best revision")
            yield Excerpt("diff", self.diff, whole=True)
        if self.applied:
            yield Text(f"Applied to {self.path}. The next `skillgauge check` measures it.", "good")
        elif self.status in ("proven", "unproven"):
            yield Text("Your skill is unchanged. To write this diff, add --apply (and no --fresh).")
        elif self.diff:
            yield Text("Your skill is unchanged, and --apply would not write this diff.")
        yield from self.spend()
