"""Ranking texts by BM25, with a full-text index that SQLite keeps in memory."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Literal

Search = Callable[[Iterable[str]], list[int]]
"""From FTS5 queries to the places of the rows that match any of them, the best first."""


@contextmanager
def text_index(
    rows: Iterable[Sequence[str]],
    tokenizer: Literal["porter unicode61", "trigram"],
    weights: Mapping[str, int],
) -> Iterator[Search]:
    """`weights` names the columns, and each row has one text for each."""
    columns = ", ".join(weights)
    marks = ", ".join("?" * len(weights))
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute(f"CREATE VIRTUAL TABLE t USING fts5({columns}, tokenize='{tokenizer}')")
        index.executemany(
            f"INSERT INTO t (rowid, {columns}) VALUES (?, {marks})",
            ((place, *row) for place, row in enumerate(rows)),
        )

        def search(any_of: Iterable[str]) -> list[int]:
            query = f"SELECT rowid FROM t(?) ORDER BY bm25(t, {marks}), rowid"
            found = index.execute(query, [" OR ".join(any_of) or '""', *weights.values()])
            return [place for (place,) in found]

        yield search
