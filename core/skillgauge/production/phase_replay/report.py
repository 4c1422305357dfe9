"""What `sweep --recorded` plans, and what it finds."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal

from attrs import frozen

from skillgauge.kernel import Block, Heading, Outcome, Table, Text, count
from skillgauge.production.phase_replay.changes import FieldChange
from skillgauge.stats.bootstrap import MIN_VALUES
from skillgauge.study import StudyReport
from skillgauge.study.cells import dollars


@frozen(kw_only=True)
class PlannedVariant:
    name: str
    pairs: Mapping[str, int]
    """How many are `scored`, `unscored`, `no-op` and `unpriceable`."""
    estimate_usd: float
    """The estimated cost of the scored pairs, whether or not their answers are stored."""


@frozen(kw_only=True)
class PhaseAttempt:
    """One attempt at a phase. Only a `scored` attempt has a distance."""

    episode: str
    variant: str
    status: Literal["scored", "abstained", "malformed", "error"]
    baseline_distance: float
    distance: float | None = None
    detail: str = ""
    """What the candidate made, or what went wrong."""
    changes: tuple[FieldChange, ...] | None = None
    """The changes from the recorded answer to the candidate's, if both are JSON."""


@frozen(kw_only=True)
class Difference:
    variant: str
    mean_delta: float | None
    """The candidate's distance minus the baseline's, so below 0 is better."""
    interval: tuple[float, ...] | None
    rank: int | None
    """The rank, given only to differences whose interval excludes 0."""
    left_out: Mapping[str, int]


@frozen(kw_only=True)
class EpisodeGroup:
    """The episodes that one model and one prompt made. Two groups are never pooled."""

    baseline_model: str
    baseline_prompt_sha256: str
    pairs: int
    """The episodes on which every variant has a distance."""
    baseline_distance: float | None
    variants: tuple[Difference, ...]


@frozen(kw_only=True)
class RecordedReport(StudyReport):
    command = "sweep --recorded"
    phase: str
    metric: str
    plan_sha256: str
    variants: tuple[PlannedVariant, ...]
    blocked_by: tuple[str, ...]
    """The kinds of pair that the file must `skip` before the plan can run."""
    status: Literal["preview", "complete", "partial", "failed"]
    segments: tuple[EpisodeGroup, ...] = ()
    attempts: tuple[PhaseAttempt, ...] = ()

    @property
    def outcome(self) -> Outcome:
        if self.status == "preview":
            return "ok" if any(each.pairs["scored"] for each in self.variants) else "unmeasured"
        compared = any(segment.pairs for segment in self.segments)
        return "ok" if self.status == "complete" and compared else "unmeasured"

    def blocks(self) -> Iterator[Block]:
        if self.status == "preview":
            yield from self._preview()
            return
        yield Heading(f"Recorded {self.phase}: {self.status}")
        for segment in self.segments:
            base = f"{segment.baseline_model} with the prompt {segment.baseline_prompt_sha256[:12]}"
            mean = segment.baseline_distance
            distance = "" if mean is None else f", at a mean distance of {mean:.3f}"
            yield Text(f"Against {base}: {count(segment.pairs, 'pair')}{distance}.")
            yield Table(
                ("variant", "difference", "95% interval", "rank", "left out"),
                [_row(each) for each in segment.variants],
            )
        yield Text("Below 0 is closer to what people wanted than the recording was.", "muted")
        yield Table(("variant", "field", "changed in"), list(self._commonest_changes()))
        if self.status != "complete":
            yield Text("The same command asks again only where no answer came.", "warning")
        yield from self.spend()

    def _commonest_changes(self) -> Iterator[tuple[str, str, str]]:
        for variant in self.variants:
            own = [
                a.changes
                for a in self.attempts
                if a.variant == variant.name and a.changes is not None
            ]
            pointers = Counter(change.pointer for changes in own for change in changes)
            yield from ((variant.name, at, f"{n}/{len(own)}") for at, n in pointers.most_common(5))

    def _preview(self) -> Iterator[Block]:
        yield Heading(f"Plan for the recorded phase {self.phase}")
        rows = [
            (
                each.name,
                *map(str, each.pairs.values()),
                dollars(each.estimate_usd) if each.pairs["scored"] else "-",
            )
            for each in self.variants
        ]
        yield Table(("variant", *self.variants[0].pairs, "estimate"), rows)
        if self.outcome != "ok":
            yield Text(
                "No pair can be scored. Each needs a recorded phase, a finalised grade that "
                "corrects it, and a candidate that differs and has a price.",
                "warning",
            )
            return
        yield Text(f"No model was called. {self.plan}")
        if self.blocked_by:
            skip = ", ".join(self.blocked_by)
            yield Text(f"It cannot run until the file has `skip: [{skip}]`.", "warning")
        else:
            yield Text(f"To run it, add:\n--authorize-plan-sha256 {self.plan_sha256}")


def _row(each: Difference) -> tuple[str | Text, ...]:
    delta: str | Text = "-" if each.mean_delta is None else f"{each.mean_delta:+.3f}"
    if each.rank and each.mean_delta:
        delta = Text(str(delta), "good" if each.mean_delta < 0 else "bad")
    bounds = " to ".join(f"{bound:+.3f}" for bound in each.interval or ())
    left_out = ", ".join(f"{number} {why}" for why, number in each.left_out.items())
    too_few = f"needs {MIN_VALUES} pairs"
    return (each.variant, delta, bounds or too_few, str(each.rank or "-"), left_out or "-")
