"""Every check that reads a file, on one that is missing, deleted, empty or unreadable."""

import stat

import pytest

from skillgauge.kernel import Assertion, Case, File
from support.suites import grade

GIVEN = File("a.json", b'{"key": 1}')
STATES = {
    "missing": ((), ()),
    "deleted": ((GIVEN,), ()),
    "empty": ((GIVEN,), (File("a.json", b""),)),
    "binary": ((), (File("a.json", b"\0\xffkey"),)),
    "a link to nothing": ((), (File("a.json", b"gone", stat.S_IFLNK | 0o777),)),
    "a folder": ((), (File("a.json", b"", stat.S_IFDIR | 0o755),)),
    "UTF-16": ((), (File("a.json", '{"key": 1}'.encode("utf-16")),)),
}
RESULTS = {"P": True, "F": False, "U": None}


@pytest.mark.parametrize(
    ("kind", "target", "options", "results"),
    [
        ("contains", "key", {}, "FFFUFFP"),
        ("not_contains", "key", {}, "FFPUFFF"),
        ("not_contains", "key", {"if_exists": True}, "PPPUPPF"),
        ("matches_regex", "key", {}, "FFFUFFP"),
        ("matches_regex", "key", {"count": 0}, "FFPUFFF"),
        ("not_matches_regex", "key", {"syntax": "javascript"}, "FFPUFFF"),
        ("contains", "key", {"raw": True}, "FFFPFFF"),
        ("not_matches_regex", "key", {"syntax": "go", "raw": True}, "FFPFFFP"),
        ("json_path", "key", {}, "FFFUFFP"),
        ("json_path", "key", {"exists": False}, "FFFUFFF"),
        ("file_exists", "a.json", {"anywhere": True}, "FFPPFPP"),
        ("file_not_exists", "a.json", {"anywhere": True}, "PPFFPFF"),
        ("vally", "file-exists", {"anywhere": True}, "FFPPFFP"),
        ("vally", "file-contains", {"value": "key"}, "FFFPFFF"),
        ("vally", "file-not-matches", {"pattern": "key"}, "PPPFPPP"),
        ("vally", "diff-empty", {"deleted": True}, "PFFFFPF"),
    ],
)
def test_each_state_of_the_file_has_its_result(kind, target, options, results):
    where = {} if "exists" in kind or target == "diff-empty" else {"file": "a.json"}
    assertion = Assertion(kind, target, 1, options | where)
    got = {}
    for state, (given, left) in STATES.items():
        case = Case(id="c", prompt="p", assertions=(assertion,), files=given)
        written = tuple(file for file in left if not stat.S_IFMT(file.mode))
        got[state] = grade(case, files=written, workspace=left).passed

    assert got == dict(zip(STATES, map(RESULTS.get, results), strict=True))
    assert grade(case).passed is None, "the model had no way to write"
