"""The hosts' rules that the real programs cannot show, and what a scan says of broken homes."""

import importlib
from pathlib import Path

import pytest

from skillgauge import Gauge
from skillgauge.kernel import InputError, Kernel
from support.cli import skillgauge
from support.installed import (
    Scan,
    adapter,
    put_awkward_skills,
    put_json,
    put_marketplace,
    put_skills,
    skill_text,
    this_machine,
)
from support.skills import REPOSITORY, write_files

HOMES = {
    "claude-code": (".claude", "CLAUDE_CONFIG_DIR"),
    "codex": (".codex", "CODEX_HOME"),
    "deepseek": (".dsh", "DSH_HOME"),
    "workbuddy": (".codebuddy", "CODEBUDDY_CONFIG_DIR"),
}
every_host = pytest.mark.parametrize("host", HOMES)


@every_host
def test_a_hosts_variable_moves_its_home(host, home, monkeypatch):
    default, variable = HOMES[host]
    put_skills(home / default / "skills", "usual")
    put_skills(home / "moved [1]/skills", "moved")
    assert Scan(host).loaded() == ["usual"]
    monkeypatch.setenv(variable, "~/moved [1]")
    assert Scan(host).loaded() == ["moved"]
    assert home / "moved [1]/skills" in adapter(host).install_roots(this_machine())


@every_host
def test_the_users_skills_are_no_projects_when_the_scan_runs_at_home(host, home, monkeypatch):
    put_skills(home / HOMES[host][0] / "skills", "mine")
    monkeypatch.chdir(home)
    (skill,) = Scan(host).assets
    assert skill.source != "project"


@every_host
@pytest.mark.parametrize("root", ["given", "given/skills", "given/skills/one"])
def test_a_root_may_be_a_home_a_skills_folder_or_a_skill(host, root, home):
    put_skills(home / HOMES[host][0] / "skills", "installed")
    put_skills(Path("given/skills"), "one")
    assert Scan(host, root).loaded() == ["one"]


@every_host
def test_a_scan_writes_nothing_to_the_host(host, home):
    put_awkward_skills(home / HOMES[host][0] / "skills")
    before = {path: path.lstat().st_mtime_ns for path in home.rglob("*")}
    assert "plain" in [asset.name for asset in Scan(host).assets]
    assert {path: path.lstat().st_mtime_ns for path in home.rglob("*")} == before


def test_what_claude_code_passes_over_is_named_with_the_reason(home):
    put_awkward_skills(home / ".claude/skills")
    scan = Scan("claude-code")
    messages = "\n".join(problem.message for problem in scan.problems)
    assert "dangling is a link that leads nowhere" in messages
    assert "lower/skill.md: it must be called SKILL.md" in messages
    assert "flat.md: a skill is a folder" in messages
    assert "group/nested/SKILL.md: it is nested too deep" in messages
    assert "inner" not in messages
    assert "by its first line" in scan["open-quote"].problems[0].message


def test_one_file_is_judged_by_each_hosts_own_rules(home):
    for folder, _ in HOMES.values():
        write_files(home / folder, {"skills/x/SKILL.md": "\ufeff" + skill_text("x", "w" * 600)})
    assert {host: (Scan(host).loaded(), Scan(host).codes("x")) for host in HOMES} == {
        "claude-code": (["x"], []),
        "codex": ([], ["bom"]),
        "deepseek": (["x"], ["description-too-long"]),
        "workbuddy": (["x"], ["no-frontmatter", "description-too-long"]),
    }


@pytest.mark.parametrize(
    ("host", "project", "losers", "code"),
    [
        ("claude-code", ".claude", ["project"], "shadowed"),
        ("deepseek", ".dsh", ["user"], "shadowed"),
        ("workbuddy", ".codebuddy", ["codebuddy"], "shadowed"),
        ("codex", ".agents", [], "duplicate-name"),
    ],
)
def test_a_name_in_two_scopes_is_settled_as_the_host_settles_it(host, project, losers, code, home):
    put_skills(home / HOMES[host][0] / "skills", "same")
    put_skills(Path(project, "skills"), "same")
    first, second = Scan(host).assets
    assert [skill.source for skill in (first, second) if not skill.loaded] == losers
    (problem,) = second.problems
    assert problem.code == code
    assert first.path in problem.message


@pytest.mark.parametrize(
    ("host", "file"),
    [
        ("claude-code", "settings.json"),
        ("codex", "config.toml"),
        ("deepseek", "cordis.patch.yml"),
        ("workbuddy", "settings.json"),
    ],
)
def test_broken_settings_hide_no_skill_and_give_no_model(host, file, home):
    folder = write_files(home / HOMES[host][0], {file: "[{"})
    put_skills(folder / "skills", "mine")
    scan = Scan(host)
    assert (scan.loaded(), scan.codes()) == (["mine"], ["broken-settings"])
    with pytest.raises(InputError, match=file):
        adapter(host).current_model(this_machine())


def test_of_a_plugins_cached_versions_only_the_installed_one_counts(home):
    cache = home / ".claude/plugins/cache/shop/kit"
    for version in ("1.0.0", "2.0.0"):
        put_json(
            cache / version / ".claude-plugin/plugin.json", {"name": "kit", "version": version}
        )
        put_skills(cache / version / "skills", "tool")
    installs = {
        "kit@shop": [{"scope": "user", "installPath": str(cache / "1.0.0")}],
        "gone@shop": [{"scope": "user", "installPath": str(cache / "gone")}],
        "theirs@shop": [{"projectPath": str(home / "other"), "installPath": str(cache / "2.0.0")}],
    }
    put_json(home / ".claude/plugins/installed_plugins.json", {"version": 2, "plugins": installs})
    put_json(home / ".claude/settings.json", {"enabledPlugins": {"kit@shop": True}})
    put_json(home / ".claude/plugins/known_marketplaces.json", {"shop": {}})

    scan = Scan("claude-code")
    assert [(asset.name, asset.plugin, asset.loaded) for asset in scan.assets] == [
        ("kit", None, True),
        ("kit:tool", "kit", True),
    ]
    assert (scan["kit"].version, scan.codes()) == ("1.0.0", ["not-installed"])

    put_json(Path(".claude/settings.local.json"), {"enabledPlugins": {"kit@shop": False}})
    assert [asset.enabled for asset in Scan("claude-code").assets] == [False, False]


def test_workbuddy_reads_all_three_homes(home):
    for folder in ("workbuddy-ai", "workbuddy", "codebuddy"):
        put_skills(home / f".{folder}/skills", f"in-{folder}")
    assert [(skill.name, skill.source) for skill in Scan("workbuddy").assets] == [
        (f"in-{folder}", folder) for folder in ("workbuddy-ai", "workbuddy", "codebuddy")
    ]


def test_an_older_workbuddy_loads_plugins_straight_from_their_marketplace(home):
    shop = put_marketplace(home / "shop", ".workbuddy-plugin", {"kit": {}, "unwanted": {}})
    known = {"shop": {"installLocation": str(shop)}}
    put_json(home / ".workbuddy/plugins/known_marketplaces.json", known)
    put_json(home / ".workbuddy/settings.json", {"enabledPlugins": {"kit@shop": True}})
    assert [asset.name for asset in Scan("workbuddy").assets] == ["kit", "kit-skill"]


@pytest.mark.parametrize(("holder", "found"), [("app", ["next", "skillgauge"]), (".claude", [])])
def test_workbuddy_reads_the_root_of_our_own_skill_when_run_from_it(
    holder, found, home, monkeypatch
):
    root = put_skills(home / holder / "skills", "skillgauge", "next")
    monkeypatch.chdir(root / "skillgauge")
    assert Scan("workbuddy").loaded() == found


def put_profile(folder, dependencies, bundles):
    package = {"dependencies": dict.fromkeys(dependencies, "1")}
    put_json(folder / "package.json", package | {"dsh": {"profile": {"bundles": bundles}}})
    for name in {*dependencies, "hoisted"} - {"absent"}:
        plugin = folder / "node_modules" / name
        put_json(plugin / "package.json", {"name": name, "dsh": {"bundle": {"patch": "p.yml"}}})
        put_json(plugin / "p.yml", [{"insert": [{"id": f"row-of-{name}", "name": name}]}])


def test_deepseek_lists_each_profiles_dependencies_and_whether_each_is_active(home):
    profiles = home / ".dsh/profiles"
    bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-extra", "patched-off", "undecided"]
    put_profile(profiles / "desktop", [*bundles[1:], "no-bundle", "patched-in", "absent"], bundles)
    put_profile(profiles / "acp", ["patched-off"], ["patched-off"])
    patch = (
        "- {id: row-of-patched-off, disabled: true}\n"
        "- {id: row-of-undecided, disabled: !!js process.env.OFF}\n"
        "- {id: row-of-@deepseek-ai/dsh-extra, disabled: !!js true}\n"
        "- insert: [{id: mine, name: patched-in/part}]\n"
    )
    write_files(profiles, {"desktop/cordis.patch.yml": patch, "node_modules/x/package.json": "{}"})

    scan = Scan("deepseek")
    assert [(asset.source, asset.name, asset.enabled) for asset in scan.assets] == [
        ("profile:desktop", "@deepseek-ai/dsh-extra", False),
        ("profile:desktop", "patched-off", False),
        ("profile:desktop", "undecided", True),
        ("profile:desktop", "no-bundle", False),
        ("profile:desktop", "patched-in", True),
        ("profile:acp", "patched-off", True),
    ]
    assert scan.codes() == ["not-installed"]
    assert [asset.name for asset in scan.assets if asset.undecided] == ["undecided"]
    assert Scan("deepseek", profiles / "acp").loaded("plugin") == ["patched-off"]
    for root in ("acp/node_modules", "acp/node_modules/hoisted"):
        assert "hoisted" in Scan("deepseek", profiles / root).loaded("plugin")


def test_a_plugin_that_needs_a_version_of_deepseek_is_shown_as_unknown(home):
    profile = home / ".dsh/profiles/web"
    put_profile(profile, ["picky", "easy"], ["picky", "easy"])
    for name, wanted in (("picky", "^0.2.0"), ("easy", "*")):
        package = {"name": name, "peerDependencies": {"@deepseek-ai/dsh-tools": wanted}}
        put_json(profile / "node_modules" / name / "package.json", package)

    shown = skillgauge("scan", "--host", "deepseek").stdout
    assert [line.split()[0] for line in shown.splitlines() if "unknown" in line] == ["picky"]
    assert "only if your dsh has @deepseek-ai/dsh-tools ^0.2.0" in shown


@pytest.mark.parametrize(
    ("release", "config", "said"),
    [
        ("0.173.0", "", "are shortened. "),
        ("0.177.3", "", None),
        ("0.177.3", "features.omit_skill_descriptions = false", "are shortened. "),
        (None, "", "unless your release lists none"),
    ],
)
def test_the_listings_limit_holds_only_for_a_codex_that_lists_descriptions(
    home, release, config, said
):
    files = {f"skills/s{n}/SKILL.md": skill_text(f"s{n}", "w" * 1000) for n in range(21)}
    write_files(home / ".codex", files | {"config.toml": config})
    for day, version in enumerate(("0.150.0", release) if release else (), 1):
        row = {"type": "session_meta", "payload": {"cli_version": version}}
        put_json(home / f".codex/sessions/2026/01/0{day}/rollout-a.jsonl", row)

    [host] = Gauge().scan(host="codex").hosts
    assert [said in problem.message for problem in host.problems] == [True] * bool(said)


def test_shared_skills_are_no_sign_of_deepseek(home):
    put_skills(home / ".agents/skills", "shared")
    assert [host.name for host in Gauge().scan().hosts] == ["codex"]


ROW = "- {id: agent-default-model, config: {model: %s}}"


@pytest.mark.parametrize(
    ("host", "sources"),
    [
        (
            "claude-code",
            {
                "~/.claude/settings.json": '{"model": "%s"}',
                ".claude/settings.json": '{"model": "%s"}',
                ".claude/settings.local.json": '{"model": "%s"}',
                "ANTHROPIC_MODEL": None,
            },
        ),
        ("codex", {"~/.codex/config.toml": 'model = "%s"'}),
        ("codex", {"~/.codex/config.toml": 'model = "x"\nprofile = "p"\nprofiles.p.model = "%s"'}),
        (
            "deepseek",
            {
                "~/.dsh/profiles/acp/cordis.patch.yml": ROW,
                "~/.dsh/profiles/desktop/cordis.patch.yml": ROW,
                "~/.dsh/cordis.patch.yml": ROW,
                "~/.dsh/settings.yaml": "agent-default-model: {model: %s}",
            },
        ),
        (
            "workbuddy",
            {
                "~/.codebuddy/settings.json": '{"model": "%s"}',
                "~/.workbuddy-ai/settings.json": '{"model": "%s"}',
                "CODEBUDDY_MODEL": None,
            },
        ),
    ],
)
def test_each_later_source_of_the_model_outranks_the_earlier(host, sources, home, monkeypatch):
    write_files(home, {f".dsh/profiles/{name}/package.json": "{}" for name in ("acp", "desktop")})
    assert adapter(host).current_model(this_machine()) is None
    for number, (origin, template) in enumerate(sources.items()):
        model = f"model-{number}"
        if template:
            path = Path(origin).expanduser().absolute()
            origin = str(write_files(path.parent, {path.name: template % model}) / path.name)
        else:
            monkeypatch.setenv(origin, model)
        setting = adapter(host).current_model(this_machine())
        assert (setting.model, setting.origin) == (model, origin)


def test_codex_takes_a_projects_model_only_if_it_trusts_the_project(home):
    write_files(Path.cwd(), {".codex/config.toml": 'model = "theirs"'})
    for trust, model in (("untrusted", "mine"), ("trusted", "theirs")):
        config = f'model = "mine"\nprojects."{Path.cwd()}".trust_level = "{trust}"'
        write_files(home, {".codex/config.toml": config})
        assert adapter("codex").current_model(this_machine()).model == model


def test_a_third_partys_host_is_scanned_like_ours(home, monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "examples/plugin/src")
    put_skills(home / ".house-agent", "sales/pitch", "drafts/idea")
    report = Gauge(Kernel([importlib.import_module("skillgauge_house_style")])).scan()
    assert [(asset.host, asset.name, asset.loaded) for asset in report.assets] == [
        ("house-agent", "idea", False),
        ("house-agent", "pitch", True),
    ]


def test_a_host_that_needs_a_key_has_no_usual_model_without_one(tmp_path, monkeypatch):
    (write_files(tmp_path, {"dsh": "#!/bin/sh\n"}) / "dsh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    runner = Kernel().runners["deepseek"]
    assert runner.usual_model([]) is None

    monkeypatch.setenv("DEEPSEEK_API_KEY", "dummy-key")
    assert runner.usual_model([]) == "deepseek-flash"
