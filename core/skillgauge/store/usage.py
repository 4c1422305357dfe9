"""Sums over the episodes of one host, done by SQLite so that few of them need to be read."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from skillgauge.kernel.episodes import LOCAL, SUBAGENT, Episode
from skillgauge.kernel.trials import Usage
from skillgauge.store.database import Database
from skillgauge.store.listings import read_listing

_TOKENS = "input_tokens + output_tokens + cache_read_tokens + cache_write_tokens"
_OF_HOST = f"host = ? AND environment = '{LOCAL}'"
_ASKED = f"run_kind != '{SUBAGENT}'"


class Total(NamedTuple):
    episodes: int
    conversations: int
    usage: Usage | None


class OfferedListing(NamedTuple):
    offered: Mapping[str, int]
    conversations: int
    first: float
    last: float


class Served(NamedTuple):
    model: str
    first: float
    last: float


class Sums:
    def __init__(self, database: Database) -> None:
        self._database = database

    def total(self, host: str) -> Total:
        [(episodes, conversations, *tokens)] = self._database.rows(
            f"""SELECT count(*) FILTER (WHERE {_ASKED}), count(DISTINCT conversation),
                    sum(input_tokens), sum(output_tokens),
                    sum(cache_read_tokens), sum(cache_write_tokens)
                FROM episodes WHERE {_OF_HOST}""",
            (host,),
        )
        return Total(episodes, conversations, None if None in tokens else Usage(*tokens))

    def listings(self, host: str, since: float) -> Iterator[OfferedListing]:
        """The listings that were offered, oldest first.

        A conversation counts once, with its last listing.
        """
        rows = self._database.rows(
            f"""SELECT assets, count(*), min(began), max(began) FROM (
                    SELECT listing, max(started_at) AS began FROM episodes
                    WHERE {_OF_HOST} AND {_ASKED} AND listing IS NOT NULL AND started_at >= ?
                    GROUP BY conversation
                ) JOIN listings ON id = listing GROUP BY listing ORDER BY max(began)""",
            (host, since),
        )
        for assets, *rest in rows:
            with self._database.decoding():
                offered = read_listing(assets).offered
            yield OfferedListing(offered, *rest)

    def delegated_tokens(self, episode: Episode) -> int:
        """What the subagents spent that began after this prompt and before the next."""
        tokens: int | None = self._database.value(
            f"""SELECT sum({_TOKENS}) FROM episodes
                WHERE conversation = ?1 AND NOT {_ASKED} AND started_at >= ?2
                    AND started_at < ifnull(
                        (SELECT min(started_at) FROM episodes
                         WHERE previous = ?3 AND conversation = ?1 AND {_ASKED}), 1e999)""",
            (episode.conversation, episode.started_at, episode.id),
        )
        return tokens or 0

    def served(self, host: str) -> list[Served]:
        """The models that answered the human, the last to do so first."""
        rows = self._database.rows(
            f"""SELECT model, min(started_at), max(started_at) FROM episodes
                WHERE {_OF_HOST} AND {_ASKED} AND model IS NOT NULL
                GROUP BY model ORDER BY 3 DESC""",
            (host,),
        )
        return [Served(*row) for row in rows]

    def episodes_by_skill(self, since: float = 0) -> Counter[str]:
        """Episode counts on all hosts, by skill name without the plugin's prefix."""
        rows = self._database.rows(
            "SELECT asset FROM uses JOIN episodes ON id = episode WHERE started_at >= ?", (since,)
        )
        return Counter(asset.rpartition(":")[2] for (asset,) in rows)

    def conversations_by_folder(self, since: float) -> dict[str, int]:
        rows = self._database.rows(
            """SELECT json_extract(document, '$.folder') AS folder, count(DISTINCT conversation)
               FROM episodes WHERE started_at >= ? AND folder IS NOT NULL GROUP BY folder""",
            (since,),
        )
        return dict(rows)
