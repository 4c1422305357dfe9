"""`show EPISODE`: a piece of real work in full."""

from collections.abc import Iterator

from attrs import frozen

from skillgauge.discovery.hosts import Surroundings
from skillgauge.files.times import timestamp
from skillgauge.history.skill_uses import skill_uses
from skillgauge.history.traces import trace_of
from skillgauge.history.transcripts import catch_up
from skillgauge.kernel import (
    Block,
    Episode,
    Excerpt,
    Heading,
    InputError,
    Message,
    Report,
    Text,
    Use,
    count,
)
from skillgauge.measure.show import steps_of
from skillgauge.store import Store
from skillgauge.store.episodes import Selection


@frozen(kw_only=True)
class EpisodeReport(Report):
    command = "show"
    episodes: tuple[str, ...]
    """The episode that was asked for, and the others in which the same skills were at work."""
    host: str
    host_version: str | None
    model: str | None
    started_at: str
    uses: tuple[Use, ...]
    has_steps: bool
    messages: tuple[Message, ...]

    def blocks(self) -> Iterator[Block]:
        host = " ".join(filter(None, (self.host, self.host_version)))
        turns = count(len(self.episodes), "turn")
        yield Heading(f"{self.episodes[0]}: {turns} on {host}, {self.model or 'unknown model'}")
        loaded = [
            f"{use.asset} (version {use.version})" if use.version else use.asset
            for use in self.uses
            if not use.failed
        ]
        yield Text(f"Began {self.started_at}. Skills: {', '.join(loaded) or 'none'}.")
        yield from (Excerpt(who, text, whole=True) for who, text in steps_of(self.messages))
        if not self.has_steps:
            yield Text("Its steps are not stored: these are its prompts and last answers.", "muted")


def show_episode(context: Surroundings, name: str) -> EpisodeReport:
    warnings, store = catch_up(context).warnings, context.store
    episodes = _with_rest_of_use(store, _find(store, name))
    first, ids = episodes[0], [episode.id for episode in episodes]
    trace = trace_of(store, ids)
    outline = (
        message
        for each in episodes
        for message in (Message("user", each.prompt), Message("assistant", each.output))
    )
    return EpisodeReport(
        episodes=tuple(ids),
        host=first.host,
        host_version=first.host_version,
        model=first.model,
        started_at=timestamp(first.started_at),
        uses=tuple(use for episode in episodes for use in episode.uses),
        has_steps=trace is not None,
        messages=trace.messages or () if trace else tuple(outline),
        warnings=warnings,
    )


def _find(store: Store, name: str) -> Episode:
    ids = store.episodes.beginning_with(name)
    if episode := store.episodes.get(ids[0] if len(ids) == 1 else name):
        return episode
    if ids:
        raise InputError(f"More than one episode's id begins with {name!r}. Give more of it.")
    raise InputError(
        f"There is no episode {name!r}. If that is a skill, name one of its cases too: "
        f"`skillgauge show {name} CASE`. `skillgauge cases list {name}` lists them."
    )


def _with_rest_of_use(store: Store, episode: Episode) -> list[Episode]:
    turns = store.summaries.select(Selection(conversation=episode.conversation))
    runs = ([turn.id for turn in use.turns] for use in skill_uses(turns))
    ids = max((run for run in runs if episode.id in run), key=len, default=[episode.id])
    return list(filter(None, map(store.episodes.get, ids)))
