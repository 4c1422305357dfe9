"""Model or edit: replaying two versions of a skill on two models."""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from skillgauge.kernel import Block, Interval, Table, Text, count
from skillgauge.replay.results import depth
from skillgauge.stats.attribution import Cells, Effects, attribute
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.stats.rates import Estimate, PassCount
from skillgauge.stats.verdicts import MAX_CASE_TRIALS
from skillgauge.study import ArmSummary, Comparison, Lane, Pair, Result, Results, summarise_lane
from skillgauge.study.cells import interval_cell, points
from skillgauge.study.comparison import is_given_up, whole_rounds
from skillgauge.study.pair import Wanted

_MOST_PAIRS = 120


@frozen(kw_only=True)
class Effect:
    drop_pp: float
    interval_pp: tuple[float, ...]

    def cell(self) -> str | Interval:
        return interval_cell(self.drop_pp, self.interval_pp)


@frozen(kw_only=True)
class Attribution:
    cases: tuple[str, ...] = ()
    """The cases that the effects cover: the broken ones, unless the mean dropped too."""
    model: Effect
    edit: Effect
    interaction: Effect | None
    """None when the old model has retired."""
    model_only: ArmSummary
    """The old version on the new model."""
    edit_only: ArmSummary
    """The new version on the old model."""

    def blocks(self, before: ArmSummary, after: ArmSummary) -> Iterator[Block]:
        yield Table(
            ("version", before.target, after.target),
            [
                ("old", before.cell(), self.model_only.cell()),
                ("new", self.edit_only.cell(), after.cell()),
            ],
        )
        yield Table(
            ("effect of", f"drop in {count(len(self.cases), 'case')} (95% interval)"),
            [
                ("the model", self.model.cell()),
                ("the edit", self.edit.cell()),
                ("their interaction", self.interaction.cell() if self.interaction else "unknown"),
            ],
        )
        if self.interaction is None:
            yield Text(
                "The new version has no trials on the old model. So the model's effect is that on "
                "the old version, and the edit's is that on the new model.",
                "muted",
            )
        elif self.interaction.interval_pp[0] > 0:
            yield Text("The new version suffers more from the new model than the old one does.")


@frozen(kw_only=True)
class Square(Pair):
    """Compares the old version on the old model with the new version on the new model.

    It also runs the two mixed combinations.
    """

    edit_only: Lane
    model_only: Lane

    @property
    def lanes(self) -> Sequence[Lane]:
        return (self.baseline, self.edit_only, self.model_only, self.candidate)

    def wanted(self, comparison: Comparison) -> Wanted:
        if (wanted := super().wanted(comparison)) or self._is_explained(comparison):
            return wanted
        focus = _focus(comparison)
        lanes = [lane for lane in self.lanes if not lane.is_closed]
        depths = [depth(n.results[c]) for n in lanes for c in focus if not is_given_up(n, c)]
        most = min(
            MAX_CASE_TRIALS, evolve(comparison.rule, most_pairs=_MOST_PAIRS).max_rounds(len(focus))
        )
        return {lane: dict.fromkeys(focus, min(min(depths, default=0) + 1, most)) for lane in lanes}

    def _is_explained(self, comparison: Comparison) -> bool:
        if comparison.decision is None or (effects := self.effects(comparison)) is None:
            return True
        if comparison.decision.on_checks == "degraded":
            return effects.settled
        if comparison.rule.screens:
            return True  # Or a repair would pay to explain the drop that it has ended.
        # All four arms may hint at a drop that the two ends missed by luck.
        limit = comparison.rule.threshold
        return not any(e.low < limit <= e.high for e in (effects.model, effects.edit))

    def effects(self, comparison: Comparison) -> Effects | None:
        focus = _focus(comparison)
        arms = ({case: arm[case] for case in focus} for arm in comparison.trials)
        if comparison.rule.design != "fixed":
            arms = (dict(whole_rounds(arm, ())) for arm in arms)
        before, edit_only, model_only, after = arms
        three = _tallies(comparison, before, model_only, after)
        four = _tallies(comparison, before, edit_only, model_only, after)
        # A retired model's stray trials of the new version must not narrow the cases that count.
        if four and (len(four) == len(three) or not self.edit_only.is_closed):
            return attribute(Cells(*zip(*four.values(), strict=True)))
        if not three:
            return None
        old, moved, new = zip(*three.values(), strict=True)
        return attribute(Cells(old, None, moved, new))

    def attribution(self, comparison: Comparison, effects: Effects) -> Attribution:
        _, edit_only, model_only, _ = comparison.results
        return Attribution(
            cases=tuple(_focus(comparison)),
            model=_effect(effects.model),
            edit=_effect(effects.edit),
            interaction=_effect(effects.interaction) if effects.interaction else None,
            model_only=summarise_lane(self.model_only, model_only),
            edit_only=summarise_lane(self.edit_only, edit_only),
        )


def _tallies(comparison: Comparison, *arms: Results) -> dict[str, tuple[PassCount, ...]]:
    """The cases that have a grade on every arm, where a trial passes if it lacks nothing that the
    baseline could do.

    So a check that always fails hides nothing.
    """
    tallies = {}
    for case in arms[0]:
        known = [result.graded for result in comparison.trials[0][case] if result.graded]
        lost = [each.check for each in comparison.broken_checks if each.case == case]
        checks = dict.fromkeys(check for trial in known for check in trial.checks)
        able = [check for check in checks if any(trial.result(check) for trial in known)]
        if (
            not lost
            and (len(able) in (0, len(checks)))
            and all(t.passed is not None for t in known)
        ):
            able = [WHOLE_CASE]
        counts = tuple(_tally(arm[case], lost or able) for arm in arms)
        if all(each.trials for each in counts):
            tallies[case] = counts
    return tallies


def _tally(results: Sequence[Result], checks: Sequence[str]) -> PassCount:
    trials = ([r.graded.result(check) for check in checks] for r in results if r.graded)
    passes = [all(each) for each in trials if None not in each]
    return PassCount(sum(passes), len(passes))


def _focus(comparison: Comparison) -> Sequence[str]:
    """The cases to explain.

    Among many sound cases, one that broke would take very many trials to explain.
    """
    is_general = comparison.decision is None or comparison.decision.mean_dropped
    return comparison.cases if is_general else comparison.broken or comparison.cases


def _effect(estimate: Estimate) -> Effect:
    drop, interval = points(estimate)
    return Effect(drop_pp=drop, interval_pp=interval)
