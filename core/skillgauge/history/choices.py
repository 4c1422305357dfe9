"""Whether a skill is still chosen for prompts like those that it was chosen for."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from math import log
from statistics import median

from skillgauge.history.prompts import Terms, terms
from skillgauge.history.series import Sample, Series, Setup
from skillgauge.store.summaries import Summary

_OPENING = 400
"""A request comes first. What is pasted after it matches any skill by chance."""
_FEWEST_PROMPTS, _LEAST_SHARE = 3, 0.15
"""How many of the skill's prompts must have a term. A rarer one is that day's subject."""
_ALIKE = 0.75
"""The share of the usual prompt's weight from which another prompt is like it."""


class Requests:
    """The prompts with which the user began new work on one host."""

    def __init__(self, turns: Sequence[Summary], prompts: Mapping[str, str]) -> None:
        self._turns = turns
        self._terms = {name: terms(prompt[:_OPENING]) for name, prompt in prompts.items()}
        self._typed = Counter(term for own in self._terms.values() for term in own)

    def series(self, names: Collection[str]) -> Series:
        """In each conversation, whether the first such prompt missed the skill of these names."""
        asked = self._free_choices(names)
        is_alike = self._likeness([self._terms[turn.id] for turn, is_chosen in asked if is_chosen])
        samples: dict[str, Sample] = {}
        first_wordings: dict[int, str] = {}
        for turn, is_chosen in asked:
            if turn.conversation not in samples and is_alike(self._terms[turn.id]):
                description = _description(turn, names, first_wordings)
                setup = Setup(turn.model, description, turn.host_version)
                samples[turn.conversation] = Sample(turn.started_at, setup, 1 - is_chosen, turn.id)
        return Series("choice", "", "fault", list(samples.values()))

    def _free_choices(self, names: Collection[str]) -> list[tuple[Summary, bool]]:
        """The requests for which the model could have chosen the skill, and whether it did."""
        asked: list[tuple[Summary, bool]] = []
        loaded_in: set[str] = set()  # There it is at work unseen.
        for turn in self._turns:
            if turn.conversation in loaded_in:
                continue
            if is_used := bool(turn.uses) and any(use.asset in names for use in turn.uses):
                loaded_in.add(turn.conversation)
            # With no listing, only a use shows that the skill was installed by then.
            is_offered = bool(loaded_in) if turn.offered is None else _listed_as(turn, names)
            is_free = turn.id in self._terms and not any(use.typed for use in turn.uses)
            if is_free and (is_used or (is_offered and turn.ending == "answered")):
                asked.append((turn, is_used))
        return asked

    def _likeness(self, chosen: Sequence[Terms]) -> Callable[[Terms], bool]:
        """It is learnt from all times alike, or the earlier prompts would seem the better match."""
        counts = Counter(term for prompt in chosen for term in prompt)
        weights = {
            term: number * (1 + log(len(self._terms) / self._typed[term]))
            for term, number in counts.items()
            if number >= max(_FEWEST_PROMPTS, _LEAST_SHARE * len(chosen))
        }
        usual = frozenset(weights)

        def weight(prompt: Terms) -> float:
            return sum(map(weights.__getitem__, prompt & usual))

        least = _ALIKE * median(map(weight, chosen)) if weights else 0
        return lambda prompt: 0 < least <= weight(prompt)


def _listed_as(turn: Summary, names: Collection[str]) -> str | None:
    for name in names:
        if turn.offered and name in turn.offered:
            return name
    return None


def _description(
    turn: Summary, names: Collection[str], first_wordings: dict[int, str]
) -> str | None:
    """A label for the version of the skill's entry in the listing.

    Some episodes record only its length. They count as the first wording of that length, which is
    kept in `first_wordings`, so that recording more is not taken for an edit.
    """
    if not (turn.offered and (name := _listed_as(turn, names))):
        return None
    tokens, version = turn.offered[name], (turn.description_versions or {}).get(name)
    if version is None or first_wordings.setdefault(tokens, version) == version:
        return f"a description of {tokens} tokens"
    return f"a reworded description ({version[:6]})"
