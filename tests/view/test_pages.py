"""What the viewer's pages say, while commands run and files change between their loads."""

import re
import shutil
import time
from datetime import datetime, timedelta

import pytest

from skillgauge import ReplayOptions
from skillgauge.kernel import TrialError
from skillgauge.view.library import Library
from skillgauge.view.list_pages import findings
from skillgauge.view.site import Visit
from support.cli import skillgauge
from support.instructed import Followers, edit, write_instructed
from support.judges import is_comparing, judge_by, prefer_by
from support.reading import Page, Reader
from support.real_use import with_a_loss
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill

GREET = "/skill/greet/"


class World(Followers):
    def trial(self, model, request, number):
        if model == "down":
            raise TrialError("The host ended with status 3.")
        followed, tokens = super().trial(model, request, number)
        is_hasty = "Be quick" in request.skill.body
        return {k: met and not (is_hasty and "Sign" in k) for k, met in followed.items()}, tokens


@pytest.fixture
def world():
    world = World()
    world.skips = {"new": {"sign"}, "shy": {"choice"}, "wordy": {"brevity"}}
    return world


@pytest.fixture
def skill(home):
    return write_instructed(home / ".claude/skills", tasks=4)


@pytest.fixture
def reader(world):
    with world.gauge.view(port=0) as url:
        yield Reader(url)


def evidence(reader):
    [path] = reader.page("/").links("/finding/")
    return reader.page(path)


def test_the_first_page_says_to_check_and_never_calls_no_evidence_health(world, reader, home):
    assert "No skill was found" in reader.page("/").text
    skill = write_instructed(home / ".claude/skills", tasks=4)
    assert re.search("Nothing is checked yet .* skillgauge check", reader.page("/").text)
    world.check("old", skill)
    assert re.search("No open finding .* 1 skill is unverified", reader.page("/").text)


def test_a_finding_keeps_its_date_and_its_trials_whatever_is_run_later(world, skill, reader):
    world.check("old", skill)
    [row] = world.check("new", skill).assets
    first, line = evidence(reader), reader.page(GREET).links("/line/")[0]
    pair, moments = reader.page(line).trials, reader.page(GREET).all("span", "time")
    assert row.findings[0].summary in reader.page("/").text
    assert first.heads == ["✓ followed old scripted", "✗ not followed new scripted"]

    options = {"model": "scripted:new", "options": world.options()}
    world.check("new", skill)
    assert reader.page(GREET).all("span", "time") == moments
    assert reader.page(line).trials == pair
    world.gauge.run(skill, **options)
    world.gauge.ablate(skill, model="scripted:new", options=world.options(repeats=1))
    world.check("new", skill, fresh=True)

    assert evidence(reader).trials == first.trials
    assert evidence(reader).all("dd", "since") == first.all("dd", "since")
    found = ["Found" in each for each in reader.page(GREET).all("li", "moment")]
    assert (found.count(True), found[-1]) == (1, False)
    assert "broken" not in reader.page(reader.page(GREET).links("/result/")[-1]).text


@pytest.mark.parametrize(
    ("model", "heads", "said"),
    [
        ("shy", ["✓ chose rightly old", "✗ chose wrongly shy"], "It chose no skill."),
        ("wordy", ["100 tokens old", "400 tokens wordy"], "4.0 times the tokens"),
    ],
)
def test_a_lost_choice_and_a_rise_in_tokens_have_their_pair(
    world, skill, reader, model, heads, said
):
    world.check("old", skill)
    world.check(model, skill)

    page = evidence(reader)
    assert [each.removesuffix(" scripted") for each in page.heads] == heads
    assert said in page.text
    assert ("wrong choice of skill" in reader.page(GREET).text) == (model == "shy")


def test_a_break_by_an_edit_has_its_pair_and_the_edit_and_closes_when_undone(world, skill, reader):
    world.check("old", skill)
    edit(skill / "SKILL.md", "each letter", "each letter\nBe quick.")
    world.check("old", skill)

    [path] = reader.page("/").links("/finding/")
    page = reader.page(path)
    assert page.heads == ["✓ followed old scripted", "✗ not followed old scripted"]
    assert page.all("ins", "text") == ["Be quick."]
    assert re.search("Cause an edit .* before the edit .* after the edit", page.text)
    assert reader.page(*reader.page(GREET).links("/edit/")).all("ins", "text") == ["Be quick."]
    for each in reader.crawl().values():
        assert "instruction:" not in each.text
    shown = skillgauge("show", skill, "task-2").stdout
    assert ('SKILL.md:7 "Sign each letter"' in shown, "instruction:" in shown) == (True, False)

    edit(skill / "SKILL.md", "\nBe quick.", "")
    assert "No open finding" in reader.page("/").text
    assert reader.page(path).trials == page.trials
    assert "the edit was undone" in reader.page(path).text


def test_trials_that_all_ended_in_errors_are_shown_as_errors(world, skill, reader):
    world.check("down", skill)

    errors = reader.page(*reader.page("/").links("/errors/"))
    trial = reader.page(errors.links("/trial/")[0])
    assert "status 3" in errors.text
    assert (trial.heads, "status 3" in trial.text) == (["error down scripted"], True)
    assert "%" not in reader.page("/skills/").text


def test_a_judge_s_preference_shows_the_pair_that_it_compared(tmp_path):
    def answer(model, request):
        if model == "judge" and is_comparing(request.prompt):
            return prefer_by(request.prompt, lambda work: "vivid" in work.answer)
        if model == "judge":
            return judge_by(request.prompt, lambda *_: True)
        return "ok, vivid" if model == "old" else "ok, plain"

    gauge, options = Scripted(answer).gauge, ReplayOptions(judges="scripted:judge", yes=True)
    skill = write_skill(tmp_path, cases=say_ok_cases(3))
    gauge.audit(
        skill, baseline="scripted:old", model="scripted:new", pairwise=True, options=options
    )

    with gauge.view(port=0) as url:
        page = evidence(Reader(url))
    assert page.heads == ["✓ not beaten old scripted", "✗ beaten new scripted"]
    assert (page.all("mark"), "is dull" in page.text) == (["vivid", "plain"], True)


def test_every_page_follows_grades_checks_and_edits_at_once(world, skill, reader):
    def verdicts():
        time.sleep(0.03)  # So that the files' times are trusted, and the caches take part.
        pages = [reader.page(path) for path in ("/skills/", "/skills/", "/models/", GREET)]
        return {page.verdict for page in pages} | {world.gauge.status().assets[0].verdict}

    world.check("old", skill)
    world.check("new", skill)
    assert verdicts() == {"degraded"}
    [finding] = reader.page("/").links("/finding/")

    def decide(card, left):
        return "no" if "judge failed it" in str(card.page) else "skip"

    world.gauge.review(only="grades", decide=decide)
    assert verdicts() == {"stable"}
    page = reader.page(GREET)
    assert "The judges alone give degraded" in page.text
    assert "rests on your grades" in reader.page("/skills/").text
    assert "overturned by grades" in reader.page(finding).text
    line = reader.page(f"{GREET}line/sign/")
    overruled = re.findall(r'dot passed overruled" href="([^?]*)', line.markup)
    assert "overruled" in " ".join(reader.page(overruled[0]).heads)

    world.check("wordy", skill)
    assert verdicts() == {"degraded"}
    world.check("other", skill)
    assert verdicts() == {"stable"}
    assert re.search("No open finding .* not in use .* Model wordy", reader.page("/").text)
    assert "100% followed in 4 trials other" in reader.page("/skills/").text
    edit(skill / "evals/cases.yaml", "task 0", "task 0 again")
    assert verdicts() == {"unverified"}
    assert "%" not in reader.page("/skills/").text


def test_two_skills_of_one_name_are_two_and_the_first_keeps_its_address(world, skill, reader, home):
    world.check("old", skill)
    world.check("new", skill)
    [path] = reader.page("/").links("/finding/")
    other = write_instructed(home / "another", rules={"greet": "Greet the user by name"}, tasks=2)
    world.check("old", other)

    first, second = reader.page("/skills/").links("/skill/")
    assert (first, reader.page(first).verdict) == (GREET, "degraded")
    assert reader.page(second).verdict == "unverified"
    assert "Sign each letter" not in reader.page(second).text
    assert reader.get(f"{second}trial/{reader.page(path).trials[1]}/").status_code == 404

    shutil.rmtree(other)
    edit(skill / "SKILL.md", "name: greet", "name: hail")
    skill.rename(skill.with_name("hail"))
    assert len(reader.page(path).trials) == 2


def test_a_lead_from_real_use_has_its_conversations_and_its_place_in_time(reader, home):
    with_a_loss(home, "greet")

    page = reader.page(GREET)
    assert (page.verdict, "In real use" in reader.page("/").text) == ("watch", True)
    newer, older = page.all("li", "moment")
    assert re.search("new claude-code .*model changed No trial 12 real uses", newer)
    assert re.search("old claude-code .* 12 real uses", older)
    lead = reader.page(*page.links("/lead/"))
    assert [each.split()[:2] for each in lead.heads] == [["before", "old"], ["after", "new"]]
    assert "Skipped" in lead.all("mark")


def test_every_time_is_on_the_local_clock(world, skill, reader, monkeypatch):
    world.check("old", skill)
    [row] = world.check("new", skill).assets
    since = datetime.fromisoformat(row.findings[0].since).replace(tzinfo=None)
    try:
        monkeypatch.setenv("TZ", "LINT-14")
        time.tzset()
        pages = [reader.page(path) for path in ("/", "/skills/", GREET)] + [evidence(reader)]
    finally:
        monkeypatch.delenv("TZ")
        time.tzset()

    for page in pages:
        times = [*map(datetime.fromisoformat, re.findall(r"\d{4}-\d\d-\d\d \d\d:\d\d", page.text))]
        assert {round((each - since) / timedelta(hours=1)) for each in times} == {14}


def test_a_finding_whose_trials_are_gone_says_so(world, skill, reader):
    world.check("old", skill)
    world.check("new", skill)
    with world.gauge.stored() as stored:
        stored.context.store.database.write("DELETE FROM trials")

    assert "Its trials are not in this store" in evidence(reader).text


def test_a_long_list_has_pages_that_need_no_query(tmp_path):
    world = Scripted(lambda model, request: "ok" if model == "old" else "no")
    world.audit(write_skill(tmp_path, cases=say_ok_cases(22)))

    def page(number):
        with world.gauge.stored() as stored:
            own = {"library": Library(), "path": "/", "link": lambda path, **_: path}
            return Page(findings(Visit(stored=stored, is_public=True, **own), number).decode())

    total = len(world.gauge.regress().assets[0].findings)
    assert page(1).links("/findings/") == ["/findings/2/"]
    assert len({*page(1).links("/finding/"), *page(2).links("/finding/")}) == total > 20
