"""A large store, made by copying one skill's real rows under other names."""

import json
import sqlite3
from contextlib import closing


def multiply(home, name, copies):
    with closing(sqlite3.connect(home / "skillgauge.db")) as database, database:
        database.row_factory = sqlite3.Row
        select = "SELECT * FROM {} WHERE asset = ? ORDER BY id"
        trials, studies = (
            [dict(row) for row in database.execute(select.format(table), [name])]
            for table in ("trials", "studies")
        )

        def insert(table, row):
            row = {key: value for key, value in row.items() if key != "id"}
            marks = ", ".join("?" * len(row))
            sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})"
            return database.execute(sql, [*row.values()]).lastrowid

        for number in range(copies):
            named = {"asset": f"{name}-{number}"}
            ids = {}
            for row in trials:
                judged, colon, rest = row["input"].partition(":")
                asked = {"input": f"{ids[int(judged)]}:{rest}"} if colon else {}
                ids[row["id"]] = insert("trials", row | named | asked)
            for row in studies:
                how = json.loads(row["how"])
                for arm in how["trials"].values():
                    arm |= {case: [ids[each] for each in own] for case, own in arm.items()}
                insert("studies", row | named | {"how": json.dumps(how)})
        return database.execute("SELECT count(*) FROM trials").fetchone()[0]
