import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillgauge import Gauge, InputError
from support.cli import skillgauge
from support.host_setup import EXECUTABLES, point_at
from support.installed import put_json, put_marketplace
from support.scripted import Scripted
from support.skills import say_ok_cases, write_files, write_skill

SKILLS = {
    "changelog": "Composes release notes from git history.",
    "pr-review": "Reviews a diff for bugs.",
    "ab-testing": "Plans experiments.",
    "sql": "Optimizes slow SQL queries.",
    "caibao": "分析公司的季度财务报告。",
    "gijiroku": "会議の議事録をマークダウンで作成する。",
    "viz": "Builds charts and dashboards.",
    "contratos": "Revisão de contratos jurídicos.",
}
ENTRIES = [
    {"name": "slides", "description": "Builds slide decks.", "source": "./slides"},
    {
        "name": "pitch",
        "description": "For founders.",
        "description_zh": "制作融资演示文稿",
        "keywords": ["slide", "deck"],
        "source": {"source": "url", "url": "https://me:secret@example.com/pitch.git"},
    },
    {"name": "sql-two", "description": "Optimizes slow SQL queries too."},
    {"description": "It has no name."},
    7,
]


@pytest.fixture
def skills(home):
    for name, description in SKILLS.items():
        write_skill(home / ".claude/skills", name, description=description)
    return home / ".claude/skills"


@pytest.fixture
def shop(tmp_path):
    put_json(tmp_path / ".claude-plugin/marketplace.json", {"name": "shop", "plugins": ENTRIES})
    return tmp_path


@pytest.mark.parametrize(
    ("need", "name"),
    [
        ("I need to write the release notes", "changelog"),
        ("review my pull request", "pr-review"),
        ("set up an A/B test", "ab-testing"),
        ("OPTIMIZING a query", "sql"),
        ("帮我做一份季度财务报告", "caibao"),
        ("議事録を作成したい", "gijiroku"),
        ("revisao de contratos", "contratos"),
        ("ＳＱＬ", "sql"),
        ("create a dashboard", "viz"),
        ("plot our sales figures", "viz"),
        ("criar painéis", "viz"),
        ("ダッシュボードを作りたい", "viz"),
        ("run an experiment", "ab-testing"),
    ],
)
def test_an_installed_asset_comes_first_in_any_script(skills, shop, need, name):
    report = Gauge().suggest(need, catalogs=shop)
    assert (report.answer, report.gap, report.candidates) == ("installed", None, ())
    assert [each.name for each in report.installed] == [name]


@pytest.mark.parametrize("need", ["review a mortgage", "book a flight", "翻译合同报告书"])
def test_nothing_fits_is_an_answer_and_one_shared_word_is_no_cover(skills, shop, need):
    outcome = skillgauge("suggest", "--need", need, "--catalog", shop)
    assert outcome.code == 0
    assert "Nothing fits in 1 catalogue" in outcome.stdout


@pytest.mark.parametrize("check_files", [[], ["key.txt"]], ids=["plain", "with-a-check-file"])
def test_an_installed_asset_comes_with_its_evidence(skills, check_files):
    cases = [case | {"check_files": check_files} for case in say_ok_cases(4)]
    write_skill(skills, "sql", description=SKILLS["sql"], cases=cases, files={"key.txt": "42"})
    scripted = Scripted(lambda model, request: "ok" if request.skill else "no")
    before = scripted.gauge.suggest("slow queries").installed[0].evidence
    assert before == ("its use is unknown", "no pass rate on today's model")
    scripted.run(skills / "sql")
    scripted.gauge.ablate(skills / "sql", model="scripted:new")
    _, rate, lift = scripted.gauge.suggest("slow queries").installed[0].evidence
    assert "100% (4/4) on scripted:new" in rate
    assert lift.startswith("helps on scripted:new")


def test_one_that_fails_its_cases_does_not_close_the_gap(skills, shop):
    write_skill(skills, "sql", description=SKILLS["sql"], cases=say_ok_cases(4))
    Scripted(lambda model, request: "no").run(skills / "sql")
    report = Gauge().suggest("slow queries", catalogs=shop)
    assert "passes only 0% (0/4)" in report.installed[0].obstacles[0]
    assert report.answer == "candidates"


def test_one_that_cannot_work_here_does_not_close_the_gap(skills, shop):
    files = {"go.sh": "no-such-program"}
    write_skill(skills, "sql", description=SKILLS["sql"], body="Run go.sh", files=files)
    report = Gauge().suggest("slow queries", catalogs=shop)
    assert "no-such-program" in report.installed[0].obstacles[0]
    assert (report.answer, report.candidates[0].name) == ("candidates", "sql-two")


def test_a_gap_is_named_with_candidates_and_nothing_is_installed(skills, shop, home):
    files = sorted(home.rglob("*"))
    report = Gauge().suggest("make slide decks", catalogs=shop)
    assert "make slide decks" in report.gap
    assert [(c.name, c.description, c.matched, c.source) for c in report.candidates] == [
        ("slides", "Builds slide decks.", ("slide", "decks"), str(shop / "slides")),
        ("pitch", "For founders.", ("slide", "decks"), "https://example.com/pitch.git"),
    ]
    assert Gauge().suggest("演示文稿", catalogs=shop).candidates[0].name == "pitch"
    assert sorted(home.rglob("*")) == files


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:secret@[::1]/a.git", "https://[::1]/a.git"),
        ("https://me:se[c@ret@example.com/a@1.git", "https://example.com/a@1.git"),
        ("https://example.com/a@1.git", "https://example.com/a@1.git"),
    ],
)
def test_any_address_is_shown_without_its_login(tmp_path, url, shown):
    put_json(tmp_path / "c.json", [{"name": "slides", "source": {"url": url}}])
    assert Gauge().suggest("slides", catalogs=tmp_path / "c.json").candidates[0].source == shown


@pytest.mark.real_host
@pytest.mark.parametrize("host", ["claude-code", "codex", "workbuddy"])
def test_a_marketplace_that_the_real_host_has_added_is_searched(tmp_path, home, serve, host):
    shop = put_marketplace(tmp_path, ".claude-plugin", {"a": {"description": "Slide decks."}})
    environment = point_at(host, serve(lambda asked: "ok").url, home)
    add = [EXECUTABLES[host], "plugin", "marketplace", "add", shop]
    subprocess.run(add, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    (candidate,) = Gauge().suggest("slide deck").candidates
    assert (candidate.name, candidate.marketplace) == ("a", "shop")


def test_a_hosts_broken_catalogue_is_a_warning_and_hides_no_other(shop, home):
    known = {
        "gone": {"installLocation": str(home / "gone")},
        "shop": {"installLocation": str(shop)},
    }
    put_json(home / ".claude/plugins/known_marketplaces.json", known)
    report = Gauge().suggest("slide decks")
    assert report.answer == "candidates"
    assert "gone cannot be read" in report.warnings[0]


@pytest.mark.parametrize(
    ("need", "catalogue", "message"),
    [
        ("slides", "{", "c.json:1: this is not valid JSON"),
        ("slides", '{"plugins": 1}', "is no catalogue"),
        (" the ", "[]", "no word to search for"),
        ("a" * 1001, "[]", "longer than 1,000"),
    ],
    ids=["broken", "no-list", "no-words", "long"],
)
def test_bad_input_is_explained(tmp_path, need, catalogue, message):
    write_files(tmp_path, {"c.json": catalogue})
    with pytest.raises(InputError, match=message):
        Gauge().suggest(need, catalogs=tmp_path / "c.json")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    st.text(max_size=20) | st.sampled_from(['" OR "', "NEAR(a b)", "name:*", "\udc80", "\u0301"])
)
def test_a_need_is_text_and_never_query_syntax(shop, more):
    report = Gauge().suggest(f"slide decks {more}", catalogs=shop)
    assert "slides" in [each.name for each in (*report.candidates, *report.near_misses)]


def test_with_nothing_installed_it_names_the_kind_of_skill_and_where_to_look():
    page = skillgauge("suggest", "--need", "criar um painel").stdout

    assert "Look for a skill for charts and dashboards in: your host's" in page
