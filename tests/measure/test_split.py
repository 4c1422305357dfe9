from hypothesis import given
from hypothesis import strategies as st

from skillgauge.stats.attribution import Cells, attribute
from skillgauge.stats.rates import PassCount, mean_rate

tallies = st.integers(1, 12).flatmap(lambda n: st.builds(PassCount, st.integers(0, n), st.just(n)))
cells = st.lists(st.tuples(*[tallies] * 4), min_size=1, max_size=8).map(
    lambda cases: Cells(*zip(*cases, strict=True))
)


@given(cells, st.booleans())
def test_the_two_effects_add_up_to_the_drop_and_lie_in_their_intervals(cells, retired):
    effects = attribute(cells._replace(edit_only=None) if retired else cells)
    drop = mean_rate(cells.before) - mean_rate(cells.after)
    assert effects.model.value + effects.edit.value == drop
    for effect in filter(None, (effects.model, effects.edit, effects.interaction)):
        assert effect.low <= float(effect.value) <= effect.high


@given(cells)
def test_the_rule_favours_neither_the_model_nor_the_edit(cells):
    effects = attribute(cells)
    swapped = attribute(cells._replace(edit_only=cells.model_only, model_only=cells.edit_only))
    assert (swapped.model.value, swapped.edit.value) == (effects.edit.value, effects.model.value)
    assert swapped.cause == {"model": "edit", "edit": "model"}.get(effects.cause, effects.cause)


def test_one_cause_is_not_named_just_because_the_other_missed_significance():
    effects = attribute(Cells(*([PassCount(passed, 50)] for passed in (45, 40, 34, 29))))
    assert effects.model.low > 0 > effects.edit.low
    assert effects.cause is None
