"""Looking into the store, and making it older."""

import sqlite3
from contextlib import closing

from skillgauge.settings import default_home


def connect():
    return closing(sqlite3.connect(default_home() / "skillgauge.db"))


def query(sql):
    with connect() as database:
        return [row[0] for row in database.execute(sql)]


def dump():
    with connect() as database:
        return list(database.iterdump())


def age(days):
    with connect() as database, database:
        database.execute("UPDATE trials SET ended_at = ended_at - ?", [days * 86_400])
        database.execute("UPDATE studies SET started_at = started_at - ?", [days * 86_400])


def stored_errors():
    return query("SELECT count(*) FROM trials WHERE error IS NOT NULL")[0]
