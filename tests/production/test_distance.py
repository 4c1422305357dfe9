from hypothesis import given
from hypothesis import strategies as st

from skillgauge.production.phase_replay.distance import edit_distance

texts = st.text("abcé", max_size=80)


@given(texts, texts)
def test_it_agrees_with_the_whole_table(one, other):
    row = list(range(len(other) + 1))
    for number, mine in enumerate(one, 1):
        above, row = row, [number]
        for place, theirs in enumerate(other):
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + (mine != theirs)))

    assert edit_distance(one, other) == row[-1]
