"""Every command that takes no trial shows the standing that `check` and `audit` left."""

import json
import shutil
import time
from html import unescape
from urllib.request import urlopen

import pytest

from skillgauge import Gauge, Kernel, ReplayOptions
from skillgauge.kernel import Trace
from skillgauge.suites.search import Suites
from skillgauge.testing import ScriptedRunner
from support.cli import skillgauge
from support.skills import contains, write_files, write_skill

YES = ReplayOptions(yes=True)


class User:
    def __init__(self, home):
        self.home, self.served, self.calls = home, {}, 0
        self.gauge = Gauge(Kernel([ScriptedRunner(self._reply, modes=["loaded"])]))
        self.model = None
        self.write()

    def write(self, body="Answer.", wanted="ok", under=".claude/skills"):
        cases = [
            {"id": f"c{n}", "prompt": f"Task {n}.", "assertions": [contains(wanted)]}
            for n in range(4)
        ]
        self.skill = write_skill(self.home / under, body=body, cases=cases)
        time.sleep(0.03)  # So that the files' times are trusted, and the caches take part.

    def check(self, model, *paths, options=YES, **more):
        model = model and f"scripted:{model}"
        return self.gauge.check(paths, model=model, options=options, sandbox_if_any=False, **more)

    def hook(self):
        return self.check(self.model, if_changed=True, options=ReplayOptions(dry_run=True))

    def standing(self):
        """The verdict, the ids of the findings and the outcome, on which all must agree."""
        gauge, seen = self.gauge, []
        for report in (gauge.status(), gauge.regress(), gauge.regress(self.skill)):
            (row,) = report.assets
            seen.append((row.verdict, [each.id for each in row.findings], report.outcome))
        models, hook = gauge.check_model(), self.hook()
        for rows, outcome in ((models.assets, models.outcome), (hook.skipped, hook.outcome)):
            is_found = "finding" if outcome == "finding" else "ok"
            seen += ((row.verdict, [each.id for each in row.findings], is_found) for row in rows)
        assert seen == [seen[0]] * len(seen)
        return seen[0]

    def _reply(self, model, request):
        self.calls += 1
        served = self.served.get(model, model)
        is_broken = served == "new" and request.skill and "Mended" not in request.skill.body
        output = "no" if is_broken or served == "bad" else "ok units" if served == "old" else "ok"
        return Trace(output=output, model=served)


@pytest.fixture
def user(home):
    return User(home)


def text(report):
    return "\n".join(getattr(block, "text", "") for block in report.blocks())


def test_each_command_leads_with_what_broke_and_then_says_that_it_is_fixed(user):
    user.check("old")
    assert user.standing() == ("unverified", [], "ok")
    ids = [each.id for each in user.check("new").assets[0].findings]

    assert ids
    assert user.standing() == ("degraded", ids, "finding")
    for report in (
        user.gauge.status(),
        user.gauge.regress(),
        user.gauge.check_model(),
        user.hook(),
    ):
        first = text(report).splitlines()[0]
        assert first.startswith("Broken: greet: ")
        assert f"Cause: the model. Since {time.strftime('%Y-%m-%d', time.gmtime())}" in first
    shown = skillgauge("status", "--format=json")
    assert shown.code == 1
    assert {"id", "kind", "since", "cause"} <= set(shown.json["assets"][0]["findings"][0])

    user.write("A useless edit.")
    assert user.standing() == ("degraded", ids, "finding")
    user.write("Mended.")
    user.check("new")
    assert user.standing()[1:] == ([], "ok")
    assert all("Fixed on " in text(each) for each in (user.gauge.status(), user.gauge.regress()))


def test_an_edited_check_leaves_no_old_verdict_standing(user):
    user.check("old")
    user.check("terse")
    assert user.standing() == ("stable", [], "ok")

    user.write(wanted="units")

    assert user.standing() == ("unverified", [], "ok")
    assert user.hook().changes == "1 skill had its cases edited"
    assert user.check("terse", if_changed=True).assets[0].verdict == "degraded"
    assert user.standing()[0] == "degraded"


def test_a_first_check_that_fails_is_failing_everywhere(user):
    assert user.check("bad").assets[0].verdict == "failing"
    assert user.standing() == ("failing", [], "finding")
    assert "greet is failing" in text(user.hook())


def test_the_findings_of_a_model_that_was_left_are_listed_under_it(user):
    *_, last = map(user.check, ("old", "new", "old"))

    assert user.standing() == (last.assets[0].verdict, [], "ok")
    for report in (user.gauge.status(), user.gauge.regress()):
        assert "On scripted:new, which is not in use: greet" in text(report)


def test_pruning_changes_no_verdict(user):
    user.gauge.audit(user.skill, baseline="scripted:old", model="scripted:terse")
    assert skillgauge("store", "prune", "--older-than", "0d").code == 0
    user.model = "terse"

    assert user.standing() == ("stable", [], "ok")


def test_if_changed_asks_once_what_an_alias_means(user):
    user.served["latest"] = "old"
    user.check("latest")
    calls = user.calls
    assert (user.check("latest", if_changed=True).assets, user.calls) == ((), calls + 1)

    user.served["latest"] = "new"

    assert user.check("latest", if_changed=True).assets[0].verdict == "degraded"
    assert user.standing()[0] == "degraded"


def test_a_retired_skill_is_not_brought_up_at_every_start(user):
    user.check("old")
    user.check("new")
    user.gauge.mark("greet", retired=True)

    assert (user.hook().outcome, text(user.hook())) == ("ok", "")


def test_with_nothing_changed_no_skill_or_suite_is_read(user, monkeypatch):
    user.check("old")
    user.gauge.status(), user.hook()
    monkeypatch.setattr(Suites, "of", None)
    monkeypatch.setattr("skillgauge.discovery.scan_cache.read_asset", None)

    assert user.gauge.status().assets[0].recommendation == "keep"
    assert text(user.hook()) == ""


def test_a_suite_that_appears_outside_the_skill_is_noticed(home):
    user = User(project := home.parent / "work")
    user.check("old")
    assert user.hook().changes is None

    case = {"id": "far", "prompt": "Far.", "assertions": [contains("ok")]}
    write_files(project, {"tests/greet/cases.yaml": json.dumps({"cases": [case]})})

    assert user.hook().changes == "1 skill had its cases edited"


@pytest.mark.parametrize("under", [".claude/skills", "elsewhere"])
def test_an_open_viewer_is_never_stale(user, under):
    shutil.rmtree(user.skill)
    user.write(under=under)

    with user.gauge.view(port=0) as url:

        def page():
            with urlopen(url.replace("/?", "/skill/greet/?")) as response:
                return unescape(response.read().decode())

        def verdict():
            return page().partition("<h1>")[2].partition("</span>")[0].rpartition(">")[2]

        user.check("old", user.skill)
        user.check("terse", user.skill)
        assert verdict() == "stable"
        user.check("new", user.skill)
        assert (verdict(), "Cause</dt><dd>the model" in page()) == ("degraded", True)
        user.check("terse", user.skill)
        assert (verdict(), "On models that are not in use" in page()) == ("stable", True)
        user.write("Edited.", under=under)
        assert verdict() == "unverified"
