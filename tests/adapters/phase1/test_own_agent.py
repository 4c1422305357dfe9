"""What a team needs to test its own agent: its prompts, fair grades, and the usual commands."""

import json
from pathlib import Path

import pytest

from skillgauge import InputError, ReplayOptions
from skillgauge.settings import default_home
from support.cli import skillgauge
from support.phase1 import ANSWER, IRRELEVANT, PHASES, RAIL, SAFE, Corpus, Models, declaring
from support.repositories import git
from support.scripted import Scripted
from support.skills import write_files

SYSTEM, USER = '  Be {strict}: {"a": 1} {{unknown}}\n\n', "On {{platform}}: {{ content }}"
NO = json.dumps({"relevant": False, "score": 0})


@pytest.mark.parametrize("where", ["sweep", "settings", "home"])
def test_whole_prompts_go_as_written_from_a_sweep_file_or_the_settings(tmp_path, serve, where):
    corpus, server = Corpus(tmp_path, IRRELEVANT), serve(lambda request: NO)
    folder = {"sweep": tmp_path, "settings": Path(), "home": default_home()}[where]
    write_files(folder, {"s.txt": SYSTEM, "u.txt": USER})
    if where == "sweep":
        own = {"templates": {"relevance": {"system": "s.txt", "user": "u.txt"}}}
        own |= {f"{phase}_model": "m" for phase in PHASES}
        configs = {"baseline": own | {"name": "a"}, "candidates": [own | {"name": "b"}]}
        write_files(folder, {"sweep.yaml": json.dumps(configs)})
        done = skillgauge("sweep", "--configs", folder / "sweep.yaml")
    else:
        table = "[runners.phase1.templates]\nrelevance = {system = 's.txt', user = 'u.txt'}"
        write_files(folder, {"skillgauge.toml": table})
        done = skillgauge("run", corpus.folder, "--model=phase1:anthropic:m")

    [request] = server.requests
    assert done.code == 0, done
    assert [block["text"] for block in request.body["system"]] == [SYSTEM]
    assert request.prompt.startswith("On bluesky: ")
    assert request.prompt.removeprefix("On bluesky: ")[:20] in corpus.case(IRRELEVANT).read_text()


def test_a_template_in_the_settings_is_a_file_and_a_missing_one_costs_nothing(tmp_path):
    corpus, models = Corpus(tmp_path, IRRELEVANT), Models()
    Path("skillgauge.toml").write_text("[runners.phase1.templates]\nrelevance = 'rel.txt'")
    with pytest.raises(InputError, match=r"rel\.txt"):
        models.run(corpus)
    Path("rel.txt").write_text("OUR-WORDS")

    models.run(corpus)

    [(_, _, request)] = models.asked
    assert ("OUR-WORDS" in request.prompt, "rel.txt" in request.prompt) == (True, False)


def test_a_runner_that_would_drop_the_system_prompt_is_refused(tmp_path):
    corpus, models = Corpus(tmp_path, IRRELEVANT), Models()
    table = "[runners.phase1.templates]\nrelevance = {system = 's.txt'}"
    write_files(Path(), {"skillgauge.toml": table, "s.txt": SYSTEM})

    with pytest.raises(InputError, match="has a system prompt"):
        models.run(corpus)
    assert models.asked == []


@pytest.mark.parametrize(
    "output",
    [
        SAFE,
        json.dumps({"terminal_status": "surfaced", "posture": "answer", "validated_text": SAFE}),
    ],
)
def test_an_agent_that_gives_only_text_is_ungraded(tmp_path, output):
    report = Scripted(lambda model, request: output).run(Corpus(tmp_path, ANSWER, RAIL).folder)

    assert (report.assets[0].failed, report.outcome) == (0, "unmeasured")


def test_reciting_one_fact_fails_the_cases_that_need_another(tmp_path):
    report = Models(reply_draft=declaring(SAFE)).run(Corpus(tmp_path, 1, 2, 3))

    failures = [case.failure.failed_checks for case in report.assets[0].cases if case.failed]
    assert failures
    assert all(
        any(c.startswith("required_facts: it leaves out") for c in each) for each in failures
    )


def test_a_corpus_is_audited_by_the_same_rule_and_diagnosed(tmp_path):
    corpus = Corpus(tmp_path, ANSWER, 2, 3, IRRELEVANT, RAIL)
    is_hit = lambda model, request: model == "new" and "plain Postgres" in request.prompt  # noqa: E731
    gauge = Models(relevance=lambda *asked: NO if is_hit(*asked) else None).gauge()

    def audit(model):
        targets = {"baseline": "phase1:scripted:old", "model": f"phase1:scripted:{model}"}
        return gauge.audit(corpus.folder, **targets, options=ReplayOptions(yes=True))

    assert audit("same").assets[0].verdict == "stable"
    [asset] = audit("new").assets
    assert (asset.verdict, [case.id for case in asset.broken_cases]) == (
        "degraded",
        ["phase1-0001"],
    )
    assert audit("new").calls == 0
    [case] = gauge.diagnose(corpus.folder).assets[0].cases
    assert case.diagnostic.root_causes == ("The relevance phase misjudged the post.",)


@pytest.mark.parametrize("change", ["edit", "add", "stage", "delete"])
def test_a_dirty_dossier_tree_is_reported_and_refused_as_evidence(tmp_path, change):
    corpus = Corpus(tmp_path, IRRELEVANT)
    index = corpus.repository / "index.yaml"
    index.write_bytes(index.read_bytes().replace(b"\n", b"\r\n"))
    assert Models().run(corpus).warnings == ()
    if change == "delete":
        index.unlink()
    else:
        write_files(corpus.repository, {"index.yaml" if change == "edit" else "new.yaml": "x"})
    if change == "stage":
        git(corpus.repository, "add", "new.yaml")
    window = ("--from", "2026-02-01T00:00Z", "--to", "2026-02-15T00:00Z")

    ran = Models().run(corpus)
    evidence = skillgauge("evidence", "audit", *window, "--corpus", corpus.folder)

    assert (ran.outcome, "working tree is dirty" in ran.warnings[0]) == ("ok", True)
    assert "dirty" in skillgauge("cases", "lint", corpus.folder).stdout
    assert (evidence.code, "dirty" in evidence.stderr) == (2, True)
