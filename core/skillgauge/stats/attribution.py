"""Splitting a drop between a new model and an edit. docs/statistics.md explains the rule."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from attrs import frozen

from skillgauge.stats.permutation import p_value_of_drop
from skillgauge.stats.rates import Estimate, PassCount, difference

Cause = Literal["model", "edit", "both"]

ALPHA = 0.005
"""The significance level for each effect. It is strict, because the effects are tested again after
every round."""
MINOR_SHARE = Fraction(1, 4)
"""An effect under this share of the drop is no cause of it, however sure."""
RULED_OUT_SHARE = 0.35
"""Trials go on until the other effect is unlikely to be this share of the drop."""


class Cells(NamedTuple):
    """The same cases under each combination of {old, new version} and {old, new model}."""

    before: Sequence[PassCount]
    edit_only: Sequence[PassCount] | None
    """None when the old model has retired, and so cannot meet the new version."""
    model_only: Sequence[PassCount]
    after: Sequence[PassCount]


@frozen
class Effects:
    """Drops, so positive is worse. `model` and `edit` add up to the whole drop."""

    model: Estimate
    edit: Estimate
    interaction: Estimate | None
    """How much more the model costs the new version than the old one."""
    cause: Cause | None
    settled: bool
    """Whether more trials would be wasted."""


def attribute(cells: Cells) -> Effects:
    before, edit_only, model_only, after = cells
    interaction = None
    if edit_only is None:
        model_arms, edit_arms = (before, model_only), (model_only, after)
    else:
        # Each case is one stratum on either side of the other factor, so these are mean effects.
        model_arms = [*before, *edit_only], [*model_only, *after]
        edit_arms = [*before, *model_only], [*edit_only, *after]
        half = difference([*edit_only, *model_only], [*after, *before])
        interaction = Estimate(2 * half.value, 2 * half.low, 2 * half.high)
    model, edit = difference(*model_arms), difference(*edit_arms)
    drop = model.value + edit.value

    def counts(effect: Estimate, arms: tuple[Sequence[PassCount], Sequence[PassCount]]) -> bool:
        return drop > 0 and effect.value >= MINOR_SHARE * drop and p_value_of_drop(*arms) <= ALPHA

    by_model, by_edit = counts(model, model_arms), counts(edit, edit_arms)
    cause: Cause | None = None
    settled = False
    if by_model and by_edit:
        cause, settled = "both", min(model.low, edit.low) > MINOR_SHARE / 2 * drop
    elif by_model or by_edit:
        major, minor = (model, edit) if by_model else (edit, model)
        # That the other is unproven is not enough: it must be shown to be the smaller.
        if minor.high < major.low:
            cause = "model" if by_model else "edit"
            settled = minor.high < RULED_OUT_SHARE * drop
    return Effects(model, edit, interaction, cause, settled)
