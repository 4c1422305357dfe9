"""Audits and bundles of plain episodes, with no product's plugin."""

import hashlib
import json
import os
from pathlib import Path

import pytest

from skillgauge import Gauge
from skillgauge.kernel import InputError
from support.cli import skillgauge, skillgauge_process
from support.records import episode, failed, grade, write_records

START, END = "2026-03-01T00:00:00Z", "2026-03-15T00:00:00Z"
AUDIT = ("evidence", "audit", "--from", START, "--to", END, "--format", "json")
BUNDLE = Path("bundle")


def load(*records):
    Gauge().import_history(write_records(*records))


def test_an_empty_window_is_no_pass():
    done = skillgauge(*AUDIT)
    assert (done.code, done.json["schema_version"]) == (1, 3)
    assert (done.json["window"]["from"], done.json["window"]["to"]) == (START, END)
    assert {name: each["passed"] for name, each in done.json["criteria"].items()} == {
        "window_at_least_14_days": True,
        "production_live_scans_present": False,
        "complete_current_grades": False,
    }


def test_only_production_live_episodes_of_the_half_open_window_count():
    load(
        episode("first", started_at=START),
        episode("early", started_at="2026-03-01T00:59:59+01:00"),
        episode("late", started_at=END),
        episode("staged", environment="staging"),
        episode("again", run_kind="replay"),
        grade("first"),
    )
    report = Gauge().audit_evidence(START, END)
    assert (report.outcome, report.counts.episodes) == ("ok", 1)
    assert report.counts.excluded == {"production:replay": 1, "staging:live": 1}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--from", "2026-03-01", "--to", END), "has no time zone"),
        (("--from", END, "--to", END), "--from must be before --to"),
        (("--from", START, "--to", "2026-03-14T23:59:59Z", "--strict"), "shorter than 14 days"),
        (("--from", START, "--to", END, "--corpus", "."), "no corpus in a known format"),
    ],
)
def test_a_bad_request_exits_2(flags, message):
    done = skillgauge("evidence", "audit", *flags)
    assert done.code == 2
    assert message in done.stderr


def test_a_short_window_fails_unless_the_minimum_is_lowered():
    load(episode(1), grade(1))
    assert Gauge().audit_evidence(START, "2026-03-08T00:00:00Z").outcome == "finding"
    assert Gauge().audit_evidence(START, "2026-03-08T00:00:00Z", min_days=7).outcome == "ok"


def test_nothing_after_the_window_changes_a_byte():
    load(episode(1), grade(1))
    before = skillgauge(*AUDIT).stdout
    load(
        grade(1, revision=2, graded_at=END, needs_regrade=True),
        episode(2, started_at="2026-04-01T00:00:00Z", previous=1),
    )
    offsets = ("--from", "2026-03-01T09:00+09:00", "--to", "2026-03-14T19:00-05:00")
    assert skillgauge(*AUDIT[:2], *offsets, "--format", "json").stdout == before


def test_the_json_is_canonical_whatever_the_console(monkeypatch):
    load(episode("é日"))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = skillgauge_process(*AUDIT, "--output", "audit.json")
    compact = json.dumps(done.json, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert "é日" in compact
    assert done.stdout == Path("audit.json").read_text(encoding="utf-8") == compact + "\n"


@pytest.mark.parametrize(
    ("grades", "reason"),
    [
        ([grade(1, graded_at=END)], "it has no grade"),
        ([grade(1, schema_version=2)], "version 2, not 3"),
        ([grade(1), grade(1, revision=2, needs_regrade=True)], "revision 2 of its grade needs"),
        ([grade(1, failed("tone"))], "needs a `failure_note`"),
    ],
)
def test_a_grade_must_be_complete_and_current_at_the_windows_end(grades, reason):
    load(episode(1), *grades)
    criterion = Gauge().audit_evidence(START, END).criteria["complete_current_grades"]
    assert not criterion.passed
    assert reason in criterion.findings[0].reason


def test_every_failure_is_counted_though_only_the_first_are_listed():
    load(*map(episode, range(120)))
    criterion = Gauge().audit_evidence(START, END).criteria["complete_current_grades"]
    assert (criterion.numerator, criterion.denominator, len(criterion.findings)) == (0, 120, 100)


def bundle(**changes):
    load(episode(1, uses=["haiku"], model="small", prompt="A haiku,\r\nplease"), grade(1))
    approvals = {"replybot": {"revision": "abc123", "reference": "ticket-7"}}
    Path("approvals.json").write_text(json.dumps(approvals))
    given = {"approvals": "approvals.json", "code": "abc123", "prompt": "v2", "episode": "1"}
    return Gauge().bundle_evidence(BUNDLE, START, END, **given | changes)


def test_a_bundle_verifies_and_holds_the_audit_and_the_exact_text():
    made = bundle()
    report = Gauge().verify_evidence(BUNDLE, digest=made.digest.upper(), in_store=True)
    assert (report.problems, report.audit_passed) == ((), True)
    assert (BUNDLE / "audit.json").read_text() == skillgauge(*AUDIT).stdout
    assert (BUNDLE / "audit.md").read_text() == skillgauge(*AUDIT[:-1], "markdown").stdout
    assert (BUNDLE / "source.txt").read_bytes() == b"A haiku,\r\nplease"


def moved_out(path):
    return path.rename(Path("outside").absolute())


@pytest.mark.parametrize(
    "tamper",
    [
        lambda path: path.write_bytes(path.read_bytes() + b" "),
        Path.unlink,
        lambda path: path.symlink_to(moved_out(path)),
        lambda path: os.link(moved_out(path), path),
        lambda path: path.with_name(f".{path.name}").touch(),
        lambda path: path.with_name(f"{path.name}.d").mkdir(),
    ],
    ids=["changed", "removed", "symlinked", "hard-linked", "added", "folder"],
)
def test_any_change_to_any_file_fails(tamper):
    for name in bundle().files:
        tamper(BUNDLE / name)
        report = Gauge().verify_evidence(BUNDLE)
        assert (report.outcome, report.audit_passed) == ("finding", None)
        assert name in " ".join(report.problems)
        BUNDLE.rename(f"spoilt-{name}")
        Path("outside").unlink(missing_ok=True)
        bundle()


def forge(name, old, new):
    """A change, with the manifest and its sidecar rewritten to match."""
    before = (BUNDLE / name).read_bytes()
    (BUNDLE / name).write_bytes(after := before.replace(old, new, 1))
    hashes = (hashlib.sha256(each).hexdigest().encode() for each in (before, after))
    manifest = (BUNDLE / "manifest.json").read_bytes().replace(*hashes)
    (BUNDLE / "manifest.json").write_bytes(manifest)
    digest = hashlib.sha256(manifest).hexdigest()
    (BUNDLE / "manifest.sha256").write_text(f"{digest}  manifest.json\n")


def test_only_the_expected_digest_catches_a_thorough_forgery():
    digest = bundle().digest
    forge("grade.json", b"accept", b"fail")
    unpinned = skillgauge("evidence", "verify", BUNDLE)
    assert unpinned.code == 0
    assert "not signed" in unpinned.stdout
    assert skillgauge("evidence", "verify", BUNDLE, "--digest", digest).code == 1


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (("grade.json", b'"episode":"1"', b'"episode":"2"'), "not about the episode"),
        (("source.txt", b"haiku", b"poem"), "not the prompt"),
        (("manifest.json", b"abc123", b"def456"), "approval is not one of the revision"),
        (("manifest.json", b'"schema_version":1', b'"schema_version":9'), "not a manifest"),
        (("after-evaluation.json", b"Answer", b"Reply"), "The store does not have"),
    ],
)
def test_files_must_agree_with_each_other(change, problem):
    bundle()
    forge(*change)
    assert problem in Gauge().verify_evidence(BUNDLE, in_store=True).problems[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"code": "other"}, "needs an approval of replybot at the revision other"),
        ({"prompt": None}, "give --prompt"),
        ({"model": "large"}, "contradicts the record"),
        ({"episode": "2"}, "no production, live episode"),
        ({"episode": None}, "Name one with --episode"),
    ],
)
def test_a_refused_bundle_leaves_nothing(changes, message):
    with pytest.raises(InputError, match=message):
        bundle(**changes)
    assert sorted(os.listdir()) == ["approvals.json", "records.jsonl"]


def test_force_replaces_a_bundle_and_nothing_else():
    bundle()
    with pytest.raises(InputError, match="--force"):
        bundle()
    assert Gauge().verify_evidence(BUNDLE, digest=bundle(force=True).digest).outcome == "ok"
    (BUNDLE / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="will not delete"):
        bundle(force=True)
    assert (BUNDLE / "notes.txt").read_text() == "mine"
