"""Which of a case's stored trials an arm counts."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from skillgauge.store.trials import TrialHeader

Reuse = Literal["any", "recent", "unpinned", "none", "only"]
"""`any` for a baseline, `recent` for a candidate, `none` under `--fresh`, and `only` for a
baseline that must take no new trials. `unpinned` is `recent` without the trials of a baseline, to
compare a model with its own past."""


def by_case(trials: Iterable[TrialHeader]) -> dict[str, list[TrialHeader]]:
    """Group the trials by their case's input."""
    cases: dict[str, list[TrialHeader]] = {}
    for trial in trials:
        cases.setdefault(trial.input, []).append(trial)
    return cases


def since_restart(trials: Sequence[TrialHeader]) -> Sequence[TrialHeader]:
    """The trials since the last restart, so those from before a model change never dilute them."""
    return trials[max((place for place, each in enumerate(trials) if each.restarts), default=0) :]


def as_baseline(
    trials: Sequence[TrialHeader], found_worse: Collection[int]
) -> Sequence[TrialHeader]:
    """The trials that count as a baseline: the pinned ones.

    Before any is pinned, those that no open finding rests on.
    """
    if not trials or (pinned := [each for each in trials if each.pinned]):
        return trials and pinned
    return [each for each in trials if each.id not in found_worse] or trials
