"""Only `store/` knows the tables."""

import re

from support.skills import REPOSITORY

CORE = REPOSITORY / "core/skillgauge"
SQL = re.compile(
    r"\bSELECT .* FROM \w|\bINSERT (OR \w+ )?INTO\b|\bUPDATE .* SET\b|\bDELETE FROM\b|\bPRAGMA\b"
    r"|\.database\b|\bimport sqlite3\b"
)


def test_no_module_outside_the_store_holds_sql_or_reaches_the_database():
    found = {
        path.relative_to(CORE).as_posix()
        for path in CORE.rglob("*.py")
        if not path.is_relative_to(CORE / "store") and SQL.search(path.read_text("utf-8"))
    }

    assert found == set()
