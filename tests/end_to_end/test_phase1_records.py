"""The example's production records, from import to cases, replays and a verified bundle."""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.kernel import InputError
from skillgauge.testing import ScriptedRunner
from support.cli import skillgauge
from support.phase1 import EXAMPLE, Corpus, declaring, edit_yaml
from support.records import write_records

RECORDS = EXAMPLE / "records"
START, END = "2026-02-01T00:00:00Z", "2026-02-15T00:00:00Z"
FLAGS = ("--from", START, "--to", END, "--corpus", "corpus", "--approvals", "approvals.json")
SURFACED, WITH_PARENT, BLOCKED, MISSED = "101", "111", "113", "116"


class Production:
    """The example's records, to change before they are imported."""

    def __init__(self):
        self.corpus = Corpus(Path.cwd())
        shutil.copy(RECORDS / "approvals.json", ".")
        lines = (RECORDS / "records.jsonl").read_text(encoding="utf-8").splitlines()
        self.lines = [json.loads(line) for line in lines]

    def episode(self, name):
        return next(line for line in self.lines if line.get("id") == name)

    def record(self, name):
        return self.episode(name)["extra"]["phase1"]

    def grade(self, name):
        return next(line for line in self.lines if line.get("episode") == name)

    def set(self, **settings):
        edit_yaml(self.corpus.manifest, lambda manifest: manifest["audit"].update(settings))

    def load(self):
        Gauge().import_history(write_records(*self.lines))

    def audit(self):
        self.load()
        return Gauge().audit_evidence(START, END, corpus="corpus", approvals="approvals.json")


@pytest.fixture
def production():
    return Production()


def test_the_sample_records_go_from_import_to_a_verified_bundle(production):
    assert skillgauge("history", "import", RECORDS / "records.jsonl").code == 0
    audit = skillgauge("evidence", "audit", *FLAGS, "--format", "json")
    assert (audit.code, len(audit.json["criteria"])) == (0, 11)
    made = skillgauge("evidence", "bundle", "out", *FLAGS, "--code", "v1", "--format", "json")
    assert (made.code, made.json["episode"]) == (0, BLOCKED)
    assert Path("out/audit.json").read_text(encoding="utf-8") == audit.stdout
    assert Path("out/before.bin").read_bytes() == b"LanternQ runs each job exactly once."
    verify = ("evidence", "verify", "out", "--digest", made.json["digest"], "--in-store")
    assert skillgauge(*verify).code == 0
    Path("out/gate-block.json").write_text("{}")
    assert skillgauge(*verify).code == 1


def invent(production):
    """The claims stay approved, and the published text is not."""
    production.record(SURFACED)["draft"]["segments"][1]["text"] = "It is the fastest."
    first = production.record(SURFACED)["draft"]["claims"][0]
    production.episode(SURFACED)["output"] = f"{first} It is the fastest."


def reply_again(production, name="103", **when):
    for part in (production.record(name)["source"], production.record(name)["events"][0]):
        part["author_id"] = "author-1"
    production.episode(name).update(when)
    if when:
        production.record(name)["events"][0]["surfaced_at"] = when["started_at"]


SPOILERS = [
    (
        "active_project_set_exact",
        "nothing for mossvault",
        lambda p: p.episode(SURFACED).update(conversation="7"),
    ),
    (
        "historical_dossier_readiness",
        "30 days old on 2026-02-14",
        lambda p: p.set(max_dossier_age_days=29),
    ),
    ("historical_dossier_readiness", "needs 20", lambda p: p.set(min_dossier_entries=20)),
    (
        "external_approval_exact_revision",
        "has none",
        lambda p: Path("approvals.json").write_text("{}"),
    ),
    ("complete_current_grades", "version 2", lambda p: p.grade(SURFACED).update(schema_version=2)),
    (
        "attributable_deterministic_gate_block",
        "lacks an id",
        lambda p: p.record(BLOCKED)["source"].pop("post_id"),
    ),
    (
        "graded_parent_context_change",
        "changed nothing",
        lambda p: p.record(WITH_PARENT)["without_parent"].update(relevant=True),
    ),
    (
        "graded_parent_context_change",
        "no reply",
        lambda p: p.set(parent_context_platform="discord"),
    ),
    ("surfaced_pairing_and_rate", "0 events", lambda p: p.record(SURFACED).pop("events")),
    ("surfaced_pairing_and_rate", "one author in 0.0 days", reply_again),
    (
        "surfaced_pairing_and_rate",
        "one author in 3.0 days",
        lambda p: reply_again(p, started_at="2026-01-30T09:00:00Z"),
    ),
    ("historical_content_replay", "safe_phrasing blocks it", invent),
    (
        "historical_content_replay",
        "does not assemble",
        lambda p: p.episode(SURFACED).update(output="Edited."),
    ),
    ("historical_content_replay", "posture", lambda p: p.record(SURFACED)["draft"].pop("posture")),
    ("evaluation_corpus", "cases/phase1-0001.yaml", lambda p: p.corpus.edit_case(1, tags=[])),
]


@pytest.mark.parametrize(("name", "reason", "spoil"), SPOILERS)
def test_each_criterion_fails_alone_and_says_why(production, name, reason, spoil):
    spoil(production)
    report = production.audit()
    assert [key for key, each in report.criteria.items() if not each.passed] == [name]
    assert reason in report.criteria[name].findings[0].reason
    assert os.getcwd() not in json.dumps(report.to_dict())


def test_a_later_dossier_project_or_reply_leaves_the_window_as_it_was(production):
    before = production.audit().to_dict()
    production.corpus.edit_dossier(
        lambda dossier: dossier["prohibitions"][0]["forbidden_phrasings"].append("cron schedule")
    )
    periods = [{"project": key, "since": START, "until": END} for key in ("lanternq", "mossvault")]
    production.set(active_projects=[*periods, {"project": "newer", "since": END}])
    production.lines.append(production.episode(SURFACED) | {"id": "200", "started_at": END})
    assert production.audit().to_dict() == before


def test_a_products_records_are_never_audited_without_its_criteria(production):
    production.load()
    with pytest.raises(InputError, match="--corpus"):
        Gauge().audit_evidence(START, END)


def test_a_record_of_the_wrong_shape_is_refused_on_import(production):
    production.record(SURFACED)["status"] = "posted"
    with pytest.raises(InputError, match=r"records.jsonl:1: .*\$.extra.phase1.status"):
        production.load()


def one_fact(model, request):
    if request.prompt.startswith("Phase: relevance"):
        return '{"relevant": false, "score": 0.1}'
    fact, text = re.search(r"^(fact-\S+): (.+)", request.prompt, re.MULTILINE).groups()
    segment = {"type": "declarative", "fact_id": fact, "text": text}
    return json.dumps({"posture": "answer", "segments": [segment], "claims": [text]})


def test_exported_grades_run_on_the_pipeline(production):
    production.load()
    report = Gauge().export_grades("out", corpus="corpus")
    unready = [(c.episode, c.replay_unready_reason) for c in report.cases if not c.replay_ready]
    assert unready == [(MISSED, "missing_counterfactual_identity")]
    gauge = Gauge(Kernel([ScriptedRunner(one_fact)]))
    with pytest.raises(InputError, match="history"):
        gauge.run("out/phase1", model="phase1:scripted:m")
    (suite,) = gauge.run(
        "out/phase1", model="phase1:scripted:m", options=ReplayOptions(yes=True, repeats=1)
    ).assets
    # It calls every post irrelevant, which people said of just one.
    assert (suite.passed, suite.failed, suite.errors) == (1, 14, 0)


def test_recorded_drafts_are_compared_by_the_text_that_they_would_publish(production, serve):
    production.load()
    server = serve(lambda asked: one_fact(asked.model, asked))
    sweep = ("sweep", "--recorded", "--configs", RECORDS / "recorded.yaml", "--corpus", "corpus")
    digest = skillgauge(*sweep, "--format", "json").json["plan_sha256"]
    assert not server.requests
    done = skillgauge(*sweep, "--authorize-plan-sha256", digest, "--yes", "--format", "json")
    (segment,) = done.json["segments"]
    assert (done.code, segment["pairs"], segment["variants"][0]["rank"]) == (0, 10, 1)
    assert segment["variants"][0]["mean_delta"] == pytest.approx(-segment["baseline_distance"])


def test_a_redacted_bundle_holds_no_id_or_text_of_an_author_and_verifies(production):
    episode, record = production.episode(BLOCKED), production.record(BLOCKED)
    record["source"]["parent"] = {"id": "P-ID", "text": "P-TEXT", "author_id": "P-AUTHOR"}
    record["source"] |= {"url": "https://example.org/U-NAME", "channel": "DM-NAME"}
    episode["extra"] |= {"OWN-KEY": {"name": "OWN-VALUE"}, "thread": "T-ID"}
    production.episode(SURFACED)["conversation"] = "SCAN-OF-SOMEONE"
    for line in production.lines:
        if line.get("episode") == episode["id"]:
            line["episode"] = "at://E-ID"
    episode["id"] = "at://E-ID"
    production.load()
    secrets = ["P-ID", "P-TEXT", "P-AUTHOR", "U-NAME", "DM-NAME", "OWN-", "T-ID", "E-ID", "SCAN-OF"]
    secrets += ["author-1", "post-1", episode["prompt"], episode["output"]]
    secrets.append(hashlib.sha256(record["source"]["author_id"].encode()).hexdigest())

    skillgauge("evidence", "bundle", "out", *FLAGS, "--code=v1", "--redact")

    written = "".join(path.read_text("utf-8") for path in Path("out").iterdir())
    assert [secret for secret in secrets if secret in written] == []
    assert "safe_phrasing" in written
    assert skillgauge("evidence", "verify", "out", "--in-store").code == 0
    Path("out/redactions.json").write_text("{}")
    assert skillgauge("evidence", "verify", "out").code == 1


def test_a_recorded_critic_is_scored_by_what_it_lets_through_with_its_changes(production, serve):
    approves = {"verdict": "approve", "a/b": 1}
    critic = {"name": "critic", "model": "old", "instructions": " Judge.\n", "input": "draft"}
    production.episode(SURFACED)["extra"]["phases"].append(
        critic | {"output": json.dumps(approves)}
    )
    production.load()
    edited = production.grade(SURFACED)["payload"]["edited_text"]
    answers = {"wise": {"verdict": "revise", "revised_draft": declaring(edited)}}
    server = serve(lambda request: json.dumps(answers.get(request.model, {"verdict": "reject"})))
    variants = [{"name": name, "model": name} for name in ("wise", "harsh")]
    Path("r.yaml").write_text(json.dumps({"phase": "critic", "variants": variants}))
    Path("skillgauge.toml").write_text(
        "[prices]\nwise = {input=1, output=1}\nharsh = {input=1, output=1}"
    )
    sweep = ("sweep", "--recorded", "--configs=r.yaml", "--corpus=corpus", "--format=json", "--yes")

    digest = skillgauge(*sweep).json["plan_sha256"]
    wise, harsh = skillgauge(*sweep, "--authorize-plan-sha256", digest).json["attempts"]

    assert (wise["distance"], harsh["distance"], 0 < wise["baseline_distance"] < 1) == (0, 1, True)
    assert [(each["pointer"], each["change"]) for each in wise["changes"]] == [
        *(("/verdict", "changed"), ("/a~1b", "removed"), ("/revised_draft", "added"))
    ]
    assert {(r.body["system"][0]["text"], r.prompt) for r in server.requests} == {
        (" Judge.\n", "draft")
    }
