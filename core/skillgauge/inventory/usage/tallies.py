"""Counting what each asset's episodes show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from attrs import astuple, define, field

from skillgauge.discovery.installed import Found
from skillgauge.history.reactions import reaction
from skillgauge.kernel import SUBAGENT, Episode, Use
from skillgauge.kernel.episodes import LOCAL
from skillgauge.store import Store
from skillgauge.store.episodes import Selection
from skillgauge.store.summaries import Reaction


class Names:
    """Which installed asset a name in a transcript means."""

    def __init__(self, installed: Sequence[Found]) -> None:
        self._plugins = {each.asset.name for each in installed if each.asset.kind == "plugin"}
        skills = [each for each in installed if each.asset.kind == "skill"]
        self._plugin_of = {each.asset.name: each.asset.plugin for each in skills}
        self._aliases = {each.filed_as: each.asset.name for each in reversed(skills)}
        self._aliases |= {name: name for name in self._plugin_of}

    def keys(self, name: str) -> list[tuple[str, str]]:
        """The kind and name of the skill, and of the plugin that brings it."""
        name = self._aliases.get(name, name)
        plugin = self._plugin_of.get(name) or name.rpartition(":")[0]
        return [("skill", name), *([("plugin", plugin)] if plugin in self._plugins else [])]


@define
class Offers:
    conversations: int = 0
    tokens: int = 0
    entry_tokens: int | None = None
    """The tokens of the asset's entry in the latest listing."""
    first: float = float("inf")
    last: float = 0


@define
class Uses:
    calls: int = 0
    typed: int = 0
    failed: int = 0
    times: list[float] = field(factory=list)
    """The start time of each episode in which the asset loaded."""
    ended: int = 0
    succeeded: int = 0
    tokens: int = 0
    with_tokens: int = 0
    reactions: defaultdict[str | None, Counter[Reaction]] = field(
        factory=lambda: defaultdict(Counter)
    )
    """Reaction counts by model, the latest model last."""

    def add(
        self, episode: Episode, calls: Sequence[Use], tokens: int | None, met: Reaction
    ) -> None:
        loaded = [call for call in calls if not call.failed]
        self.calls += len(loaded)
        self.typed += sum(call.typed for call in loaded)
        self.failed += len(calls) - len(loaded)
        # An episode that is still going on has neither succeeded nor failed.
        self.ended += not loaded or episode.ending != "unfinished"
        if not loaded:
            return
        self.times.append(episode.started_at)
        self.succeeded += episode.ending == "answered"
        self.tokens += tokens or 0
        self.with_tokens += tokens is not None
        if met != "unknown":
            self.reactions[episode.model] = self.reactions.pop(episode.model, Counter())
            self.reactions[episode.model][met] += 1


def count_uses(store: Store, host: str, names: Names) -> dict[tuple[str, str], Uses]:
    tallies: defaultdict[tuple[str, str], Uses] = defaultdict(Uses)
    chosen = Selection(host=host, environment=LOCAL, subagents=True, with_uses=True)
    for episode in store.episodes.select(chosen):
        tokens = sum(astuple(episode.usage)) if episode.usage else None
        met: Reaction = "unknown"
        if episode.run_kind != SUBAGENT:
            met = reaction(episode, store.grades.latest(episode.id))
            tokens = None if tokens is None else tokens + store.sums.delegated_tokens(episode)
        for key, calls in _by_asset(episode.uses, names).items():
            tallies[key].add(episode, calls, tokens, met)
    return tallies


def count_offers(
    store: Store, host: str, names: Names, since: float = 0
) -> dict[tuple[str, str], Offers]:
    tallies: defaultdict[tuple[str, str], Offers] = defaultdict(Offers)
    for listing in store.sums.listings(host, since):
        entries: Counter[tuple[str, str]] = Counter()
        for name, tokens in listing.offered.items():
            for key in names.keys(name):
                entries[key] += tokens
        for key, tokens in entries.items():
            offers = tallies[key]
            offers.conversations += listing.conversations
            offers.tokens += tokens * listing.conversations
            offers.entry_tokens = tokens
            offers.first = min(offers.first, listing.first)
            offers.last = max(offers.last, listing.last)
    return tallies


def _by_asset(uses: Iterable[Use], names: Names) -> dict[tuple[str, str], list[Use]]:
    grouped = defaultdict(list)
    for use in uses:
        for key in names.keys(use.asset):
            grouped[key].append(use)
    return grouped
