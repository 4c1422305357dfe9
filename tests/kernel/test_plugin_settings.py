"""`[plugins]` in skillgauge.toml."""

from pathlib import Path

import pytest

from skillgauge import Gauge, InputError, Kernel
from skillgauge.settings import default_home
from support.cli import skillgauge
from support.plugins import install
from support.skills import say_ok_cases, write_files, write_skill

LEAVES_A_MARK = "open('imported', 'w').close()"


def settings(text, folder=Path()):
    write_files(folder, {"skillgauge.toml": f"[plugins]\n{text}\n"})
    skillgauge("trust")


def test_a_disabled_plugin_is_listed_and_never_imported(tmp_path, monkeypatch):
    install(monkeypatch, tmp_path, "mine", LEAVES_A_MARK)
    settings("disable = ['mine', 'anthropic']")

    listed = skillgauge("plugins", "--format=json").json["plugins"]

    assert {plugin["name"] for plugin in listed if plugin["disabled"]} == {"mine", "anthropic"}
    assert "disabled" in skillgauge("plugins").stdout
    assert "anthropic" not in Gauge().kernel.runners
    assert not Path("imported").exists()
    Kernel()
    assert Path("imported").exists()


def test_an_embedder_s_store_folder_has_its_own_settings(tmp_path):
    settings("disable = ['anthropic']", tmp_path)

    assert "anthropic" not in Gauge(home=tmp_path).kernel.runners
    assert "anthropic" in Gauge().kernel.runners


@pytest.mark.parametrize("command", ["run --model=anthropic:m", "grade --case=case-0 --response=-"])
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("require = ['absent']", "'absent', which is not installed"),
        ("require = ['broken']", "'broken', which is broken: import failed"),
        ("require = ['judge']\ndisable = ['judge']", "'judge', which is disabled"),
    ],
)
def test_nothing_is_graded_without_a_required_plugin(
    tmp_path, monkeypatch, serve, command, text, reason
):
    install(monkeypatch, tmp_path, "broken", "import not_installed")
    server, skill = serve(lambda asked: "ok"), write_skill(tmp_path, cases=say_ok_cases(1))
    settings(text)

    outcome = skillgauge(*command.split(), skill, stdin="ok")

    assert (outcome.code, server.requests) == (2, [])
    assert reason in outcome.stderr
    assert skillgauge("plugins").code == 0


def test_a_requirement_holds_for_an_embedder_s_own_kernel():
    settings("require = ['judge']")

    assert Gauge(Kernel()).hosts().outcome == "ok"
    with pytest.raises(InputError, match="requires 'judge'"):
        Gauge(Kernel(load_entry_points=False)).hosts()


def test_settings_that_cannot_be_read_import_no_plugin(tmp_path, monkeypatch):
    install(monkeypatch, tmp_path, "mine", LEAVES_A_MARK)
    settings("disable = 'mine'")

    outcome = skillgauge("plugins", "--format=json")

    assert outcome.code == skillgauge("a-plugin-s-command").code == 2
    assert "plugins.disable" in outcome.json["error"]
    assert not Path("imported").exists()


@pytest.mark.parametrize("built_in", ["executors", "suite-finder"])
def test_disabling_a_built_in_imports_no_disabled_plugin(tmp_path, monkeypatch, serve, built_in):
    install(monkeypatch, tmp_path, "mine", LEAVES_A_MARK)
    settings(f"disable = ['mine', '{built_in}']")
    serve(lambda asked: "ok")

    skill = write_skill(tmp_path, cases=say_ok_cases(1))
    outcome = skillgauge("run", skill, "--model=anthropic:m", "--sandbox")

    assert outcome.code != 0
    assert not Path("imported").exists()


def test_a_folder_cannot_bring_back_a_plugin_that_the_user_disabled(tmp_path, monkeypatch):
    install(monkeypatch, tmp_path, "mine", LEAVES_A_MARK)
    write_files(default_home(), {"skillgauge.toml": "[plugins]\ndisable = ['mine']"})
    write_files(Path(), {"skillgauge.toml": "[plugins]\ndisable = []"})

    assert skillgauge("plugins").code == 0
    assert not Path("imported").exists()
