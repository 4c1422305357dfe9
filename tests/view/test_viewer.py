"""The viewer over HTTP: who gets in, what it reads, and what a person's grade changes."""

import html
import os
import re
import signal
import socket
import subprocess
from urllib.parse import urlsplit

import httpx2
import pytest

from skillgauge import Gauge, InputError
from skillgauge.settings import default_home
from skillgauge.store.conclusions import AuditRecord
from skillgauge.store.trials import Trials
from support.cli import PROGRAM, heed_signals, skillgauge
from support.judges import judging
from support.scripted import Scripted
from support.skills import write_skill
from support.viewed import SCRIPT, Viewed

SKILL = "/skill/adr-writer/"
PAGES = ("/", "/skills/", "/models/", "/drafts", SKILL, "/grades", f"{SKILL}trial/1/")


class Visitor:
    def __init__(self, url):
        self.origin, _, self.token = url.partition("/?token=")

    def get(self, path, **headers):
        joint = "&" if "?" in path else "?"
        return httpx2.get(f"{self.origin}{path}{joint}token={self.token}", headers=headers)

    def post(self, path, origin=None, **form):
        headers = {"Origin": origin or self.origin}
        return httpx2.post(f"{self.origin}{path}?token={self.token}", data=form, headers=headers)

    def links(self, path):
        return [html.unescape(each) for each in re.findall('href="(.*?)"', self.get(path).text)]


@pytest.fixture
def world(tmp_path):
    return Viewed(tmp_path / "skills").fill()


@pytest.fixture
def visitor(world):
    with world.gauge.view(port=0) as url:
        yield Visitor(url)


def test_the_command_prints_its_address_first_and_ends_on_ctrl_c():
    command = [*PROGRAM, "view", "--no-open", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=heed_signals) as p:
        page = httpx2.get(url := p.stdout.readline().strip())
        p.send_signal(signal.SIGINT)

    assert (urlsplit(url).hostname, page.status_code, p.returncode) == ("127.0.0.1", 200, 0)
    assert "skillgauge check" in page.text


def test_an_address_opens_again_after_a_restart_and_a_busy_port_is_named():
    with Gauge().view(port=0) as first, pytest.raises(InputError, match="in use"):
        Gauge().view(port=urlsplit(first).port).__enter__()
    with Gauge().view(port=0) as second:
        assert urlsplit(first).query == urlsplit(second).query
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(second).port))


def test_only_our_own_pages_with_the_token_get_in(visitor):
    draft = {"name": "adr-writer", "id": "draft-1", "action": "no"}
    refused = [
        httpx2.get(visitor.origin),
        httpx2.get(f"{visitor.origin}/?token=é"),
        httpx2.get(f"{visitor.origin}/viewer.css"),
        visitor.get("/", Host="rebound.example"),
        visitor.get("/", Origin="http://other.example"),
        visitor.post("/draft", "http://other.example", **draft),
        visitor.post("/draft", "null", **draft),
        httpx2.post(f"{visitor.origin}/draft?token={visitor.token}", data=draft),
    ]

    assert {each.status_code for each in refused} == {403}
    assert "draft-1" in visitor.get("/drafts").text
    assert "default-src 'none'" in visitor.get("/").headers["Content-Security-Policy"]


def test_a_written_page_or_picture_is_only_a_download(visitor):
    finding = next(each for each in visitor.links(SKILL) if "/finding/" in each).partition("?")[0]
    files = [each for each in visitor.links(finding) if re.search("/file/[23]", each)]
    answers = [httpx2.get(visitor.origin + each) for each in files]

    assert len(answers) == 4
    for each in answers:
        assert SCRIPT in each.text
        assert each.headers["Content-Disposition"].startswith("attachment")
        assert each.headers["Content-Security-Policy"].startswith("sandbox")
        assert "html" not in each.headers["Content-Type"]


def test_an_odd_address_gets_a_page_and_no_crash(visitor):
    odd = ["/skill", "/skill/x/", "/skills/99/?verdict=x&q=%00", "/findings/0/", "/models/7/"]
    odd += [SKILL + each for each in ("result/0/", "edit/x/y/", "line/x/", "finding/x/1/")]
    odd += [f"{SKILL}trial/{each}" for each in ("0/", "9" * 30 + "/", "1/file/99", "0/file/0")]

    assert {visitor.get(path).status_code for path in odd} <= {200, 400, 404}


def test_it_calls_no_model_and_lists_and_skills_read_no_trace(world, visitor, monkeypatch):
    world.calls.clear()
    read, trace = [], Trials.trace
    monkeypatch.setattr(
        Trials, "trace", lambda self, trial: read.append(trial) or trace(self, trial)
    )

    assert [visitor.get(path).status_code for path in PAGES[:5]] == [200] * 5
    assert read == []
    assert [visitor.get(path).status_code for path in PAGES[5:]] == [200] * 2
    assert world.calls == []


def test_a_read_only_store_can_be_viewed_and_not_changed(world, monkeypatch):
    access = os.access  # Root may write anywhere.
    monkeypatch.setattr(
        os, "access", lambda path, mode, **_: mode != os.W_OK and access(path, mode)
    )
    before = (default_home() / "skillgauge.db").read_bytes()

    with world.gauge.view(port=0) as url:
        visitor = Visitor(url)
        assert {visitor.get(path).status_code for path in PAGES} == {200}
        assert "read-only" in visitor.get("/drafts").text

    assert (default_home() / "skillgauge.db").read_bytes() == before


def review(world, only, decide):
    world.gauge.review(only=only, decide=lambda card, left: decide(str(card.page)))


def verdicts(world):
    world.calls.clear()
    [standing] = world.gauge.regress(world.skills["release-notes"]).assets
    [audited] = (report := world.compare("old", "new", "release-notes")).assets
    return standing.verdict, audited.verdict, report


def test_a_person_s_grades_win_everywhere_warn_of_the_judge_and_can_be_taken_back(world):
    review(world, "grades", lambda page: "no" if "judge failed it" in page else "skip")

    standing, audited, report = verdicts(world)
    assert (standing, audited, world.calls) == ("stable", "stable", [])
    assert any("agreed with people on only 0 of" in each for each in report.warnings)
    shown = skillgauge("show", world.skills["release-notes"], "queue").stdout
    assert "a person graded it" in shown

    review(world, "graded", lambda page: "no")

    standing, audited, report = verdicts(world)
    assert (standing, audited, report.warnings) == ("degraded", "degraded", ())


def test_the_grades_that_matter_come_first(world):
    pages = []

    review(world, "grades", lambda page: pages.append(page) or "skip")

    stakes = [bool(re.search("change the verdict|broken or suspect", page)) for page in pages]
    assert stakes == sorted(stakes, reverse=True)
    assert (stakes[0], stakes[-1], "queue" in pages[0]) == (True, False, True)


def test_stored_verdicts_are_read_when_the_judge_s_plugin_is_gone(world):
    done = skillgauge("regress", world.skills["release-notes"], "--format=json")

    assert (done.code, done.json["assets"][0]["verdict"]) == (1, "degraded")


@pytest.mark.parametrize(("asking", "verdict"), [(6, "unverified"), (5, "stable")])
def test_a_person_s_grade_does_not_blame_a_skill_for_cases_that_were_set_aside(
    tmp_path, asking, verdict
):
    def answer(model, request):
        if model == "judge":
            return judging(request.prompt, "", met="Which one" not in request.prompt)
        return "Which one do you mean?" if int(request.prompt[-1]) < asking else "Done."

    cases = [{"id": f"c{n}", "prompt": f"Task {n}", "rubric": ["Is brief."]} for n in range(6)]
    world, skill = Scripted(answer), write_skill(tmp_path, cases=cases)
    [audited] = world.audit(skill, judges="scripted:judge", yes=True).assets
    answers = iter(["yes"])

    review(world, "grades", lambda page: next(answers, "skip"))

    with world.gauge.stored() as stored:
        revised = stored.studies("greet")[0].conclusion(AuditRecord)
    assert (audited.verdict, revised.verdict) == (verdict, verdict)
