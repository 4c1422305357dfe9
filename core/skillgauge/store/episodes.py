"""Episodes, from transcripts and from production logs alike."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from attrs import evolve, frozen

from skillgauge.kernel.codec import from_json_value, json_writer
from skillgauge.kernel.episodes import LOCAL, SUBAGENT, Episode
from skillgauge.kernel.errors import StoreError
from skillgauge.store.database import Database
from skillgauge.store.listings import Listing, read_listing
from skillgauge.store.quick_json import encode

_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

_SELECT = """SELECT document, (SELECT assets FROM listings WHERE id = e.listing),
    (SELECT document FROM episodes WHERE previous = e.id ORDER BY started_at LIMIT 1)
    FROM episodes e"""
_LABELLED = "host_version, ending, tool_calls, tool_errors, used, relation, asks, objected"

Relation = Literal["new", "reply", "correction", "nudge"]
"""What a prompt is to the episode before it. A nudge only tells the model to go on."""


class Labels(NamedTuple):
    """What the heuristics make of an episode's text. They are stored, to spare reading it."""

    relation: Relation
    asks: bool
    objected: bool


@frozen(kw_only=True)
class Selection:
    """Which episodes are meant. A field that is left out selects all."""

    since: float | None = None
    """The start time, inclusive."""
    until: float | None = None
    """The end time, exclusive."""
    host: str | None = None
    conversation: str | None = None
    environment: str | None = None
    run_kind: str | None = None
    asset: str | None = None
    """Only episodes that used this asset. A plugin's skill also matches by its short name."""
    with_uses: bool = False
    """Whether to select only episodes that called some asset."""
    subagents: bool = False
    """Whether to include work that models delegated, which has no prompt and no output."""

    def sql(self) -> tuple[str, list[object]]:
        """A condition on `episodes e`, and its parameters."""
        tests = {
            "e.started_at >= ?": self.since,
            "e.started_at < ?": self.until,
            "e.host = ?": self.host,
            "e.conversation = ?": self.conversation,
            "e.environment = ?": self.environment,
            "e.run_kind = ?": self.run_kind,
            "e.run_kind != ?": None if self.subagents else SUBAGENT,
            """e.id IN (SELECT episode FROM uses
                WHERE ? IN (asset, substr(asset, instr(asset, ':') + 1)))""": self.asset,
        }
        given: dict[str, object] = {test: v for test, v in tests.items() if v is not None}
        always = "e.id IN (SELECT episode FROM uses)" if self.with_uses else "1"
        return " AND ".join([always, *given]), list(given.values())


class Episodes:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._last_listing: tuple[Listing, int] | None = None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Episodes, grades and shadow verdicts written inside are kept together or not at all."""
        # With the default 2 MB, a large write spills each index page to disk many times over.
        self._database.write("PRAGMA cache_size = -24000")
        try:
            with self._database.transaction():
                yield
        finally:
            self._last_listing = None

    def put(self, episode: Episode, labels: Labels | None = None) -> bool:
        """Add an episode, or replace the one with its id.

        Call it inside `transaction`. Returns False if the episode was forgotten.
        """
        write = self._database.write
        if self._database.value("SELECT 1 FROM forgotten WHERE episode = ?", (episode.id,)):
            if episode.environment == LOCAL and episode.run_kind != SUBAGENT:
                # Formats 1 and 2 did not note these, by which its subagents' work is found.
                sql = "UPDATE forgotten SET conversation = ?, started_at = ? WHERE episode = ?"
                write(sql, (episode.conversation, episode.started_at, episode.id))
            return False
        document = json_writer(Episode, "steps", "offered", "description_versions")(episode)
        usage = document["usage"]
        write(
            f"INSERT OR REPLACE INTO episodes VALUES ({'?, ' * 21}?)",
            (
                *(episode.id, episode.host, episode.conversation, episode.previous),
                *(episode.started_at, episode.environment, episode.run_kind, episode.model),
                self._listing(episode),
                *(usage.values() if usage else [None] * 4),
                encode(document),
                *_labelled(episode, labels),
            ),
        )
        write("DELETE FROM uses WHERE episode = ?", (episode.id,))
        for use in episode.uses:
            write("INSERT OR IGNORE INTO uses VALUES (?, ?)", (episode.id, use.asset))
        return True

    def withdraw(self, episode_id: str) -> None:
        """Delete an episode that is a copy, unless a grade, a verdict or a case rests on it."""
        rests = " UNION ALL ".join(
            [
                *(f"SELECT 1 FROM {t} WHERE episode = ?1" for t in ("grades", "shadows", "quotes")),
                "SELECT 1 FROM cases WHERE instr(document, json_quote(?1))",
            ]
        )
        value = self._database.value
        if value("SELECT 1 FROM episodes WHERE id = ?", [episode_id]) and not value(
            rests, [episode_id]
        ):
            for table, column in (("episodes", "id"), ("uses", "episode"), ("steps", "episode")):
                self._database.write(f"DELETE FROM {table} WHERE {column} = ?", [episode_id])

    def label(self, episode: Episode, labels: Labels) -> None:
        sql = f"UPDATE episodes SET ({_LABELLED}) = ({'?, ' * 7}?) WHERE id = ?"
        self._database.write(sql, (*_labelled(episode, labels), episode.id))

    def unlabelled(self) -> list[str]:
        """The ids of the episodes from transcripts that an earlier release stored."""
        sql = f"SELECT id FROM episodes WHERE relation IS NULL AND environment = '{LOCAL}'"
        return [name for (name,) in self._database.rows(sql)]

    def readable(self, episode_id: str | None) -> Episode | None:
        """Like `get`, but a damaged row is left for the command that needs it to report."""
        with suppress(StoreError):
            return self.get(episode_id) if episode_id else None
        return None

    def delegated_by(self, episode: Episode) -> list[Episode]:
        """The work of the subagents that began after this prompt and before the next."""
        rows = self._database.rows(
            f"""{_SELECT} WHERE conversation = ?1 AND run_kind = '{SUBAGENT}' AND id != ?3
                    AND started_at >= ?2 AND started_at < ifnull(
                        (SELECT min(started_at) FROM episodes WHERE conversation = ?1
                            AND started_at > ?2 AND run_kind != '{SUBAGENT}'), 1e999)
                ORDER BY started_at, id""",
            (episode.conversation, episode.started_at, episode.id),
        )
        return [self._episode(*row) for row in rows]

    def get(self, episode_id: str) -> Episode | None:
        rows = list(self._database.rows(f"{_SELECT} WHERE id = ?", (episode_id,)))
        return self._episode(*rows[0]) if rows else None

    def beginning_with(self, prefix: str) -> list[str]:
        """Up to two ids that begin with this text, with or without their host's name."""
        sql = "SELECT id FROM episodes WHERE instr(id, ?1) = 1 OR instr(id, ':' || ?1) LIMIT 2"
        return [name for (name,) in self._database.rows(sql, [prefix])]

    def using(self, asset: str) -> Iterator[Episode]:
        return self.select(Selection(asset=asset))

    def around(self, time: float) -> Iterator[Episode]:
        return self.select(Selection(since=time - 1, until=time + 1))

    def select(self, selection: Selection, *, newest_first: bool = False) -> Iterator[Episode]:
        """The selected episodes by time and then id, one in memory at a time.

        Make a list before you write or await.
        """
        condition, parameters = selection.sql()
        order = "DESC" if newest_first else "ASC"
        query = f"{_SELECT} WHERE {condition} ORDER BY started_at {order}, id {order}"
        return (self._episode(*row) for row in self._database.rows(query, parameters))

    def count(self, selection: Selection) -> int:
        condition, parameters = selection.sql()
        query = f"SELECT count(*) FROM episodes e WHERE {condition}"
        return int(self._database.value(query, parameters))

    def quoted_in(self, trial_input: str, episode_ids: Iterable[str]) -> None:
        """Link a question to the episodes it quotes, so that its answer is deleted with any of
        them. Call it before the question is asked."""
        for episode_id in episode_ids:
            self._database.write(
                "INSERT OR IGNORE INTO quotes VALUES (?, ?)", (episode_id, trial_input)
            )

    def _listing(self, episode: Episode) -> int | None:
        """The id of the episode's listing.

        Thousands of episodes share a few listings, so each is kept once.
        """
        if episode.offered is None:
            return None
        listing = Listing(episode.offered, episode.description_versions)
        if self._last_listing is None or self._last_listing[0] != listing:
            assets = [listing.text()]
            number = self._database.value("SELECT id FROM listings WHERE assets = ?", assets)
            number = number or self._database.write("INSERT INTO listings VALUES (NULL, ?)", assets)
            self._last_listing = (read_listing(assets[0]), number)
        return self._last_listing[1]

    def _episode(self, document: str, listing: str | None, following: str | None) -> Episode:
        with self._database.decoding():
            fields = json.loads(document)
            if fields["next_prompt"] is None and following:
                fields["next_prompt"] = json.loads(following)["prompt"]
            episode = from_json_value(fields, Episode)
            if not listing:
                return episode
            offered, versions = read_listing(listing)
            return evolve(
                episode, offered=dict(offered), description_versions=versions and dict(versions)
            )


def _labelled(episode: Episode, labels: Labels | None) -> tuple[object, ...]:
    used = [(use.asset, use.typed, use.failed, use.version) for use in episode.uses]
    return (
        *(episode.host_version, episode.ending, episode.tool_calls, episode.tool_errors),
        encode(used) if used else None,
        *(labels or (None, None, None)),
    )
