import itertools
import subprocess
import sys
from types import SimpleNamespace

import pytest

from skillgauge import Kernel, hookimpl
from skillgauge.testing import ScriptedRunner
from support.cli import skillgauge
from support.plugins import install
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill

HEADER = "from skillgauge import hookimpl\nfrom skillgauge.testing import ScriptedRunner\n"


def hook(signature, body):
    return f"{HEADER}@hookimpl\ndef skillgauge_{signature}:\n    {body}\n"


def with_runners(*names):
    return hook("runners()", f"return [ScriptedRunner(lambda *_: 'ok', name=n) for n in {names}]")


def scripted(name="scripted"):
    return ScriptedRunner(lambda model, request: "ok", name=name)


def listed():
    outcome = skillgauge("plugins", "--format=json")
    assert outcome.code == 0
    return {plugin["name"]: plugin for plugin in outcome.json["plugins"]}


def test_the_built_ins_load_without_error_and_only_through_entry_points():
    assert [plugin for plugin in Kernel().plugins if plugin.error] == []
    assert {"anthropic", "local"} <= set(Kernel().runners)

    bare = Kernel(load_entry_points=False)

    assert not any((bare.plugins, bare.runners, bare.graders, bare.report_sinks))


def test_loading_the_plugins_imports_no_heavy_library():
    script = "import sys, skillgauge; skillgauge.Gauge(); print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    heavy = {"anthropic", "genai_prices", "huggingface_hub", "jsonschema", "mistralrs", "rich"}
    heavy |= {"asyncio", "re2", "sqlite3"}
    assert "skillgauge_adapters.models.anthropic" in loaded
    assert not heavy & set(loaded)


def test_two_kernels_share_nothing():
    first, second = Kernel([scripted("one")]), Kernel()

    second.register(scripted("two"))

    assert set(first.runners) ^ set(second.runners) == {"one", "two"}
    assert first.runners["anthropic"] is not second.runners["anthropic"]


def test_two_objects_of_one_class_are_two_plugins():
    kernel = Kernel([scripted("one"), scripted("two")], load_entry_points=False)

    assert set(kernel.runners) == {"one", "two"}


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("import not_installed", "import failed: ModuleNotFoundError"),
        ("def (", "import failed: SyntaxError"),
        ("raise SystemExit(1)", "import failed: SystemExit"),
        (hook("runner()", "return []"), "unknown hook 'skillgauge_runner'"),
        (hook("runners(config)", "return []"), "config"),
        (hook("runners()", "raise OSError('no disk')"), "runners failed: OSError: no disk"),
        (hook("runners()", "return 5"), "runners failed: TypeError"),
        (hook("runners()", "return ['text']"), "no Runner: it lacks `modes`, `name`, `open`"),
        (
            hook("runners()", "return [ScriptedRunner]"),
            "no Runner instance",
        ),
        (with_runners(["a", "list"]), "name"),
        (with_runners(None), "name"),
    ],
    ids=itertools.count(),
)
def test_a_broken_plugin_is_shown_and_stops_nothing_else(tmp_path, monkeypatch, source, error):
    install(monkeypatch, tmp_path, "broken", source)
    install(monkeypatch, tmp_path, "sound", with_runners("sound"))
    skill = write_skill(tmp_path, cases=say_ok_cases(1))

    plugins = listed()
    run = skillgauge("run", skill, "--model=sound:m")

    assert error in plugins["broken"]["error"]
    assert [name for name in plugins if plugins[name]["error"]] == ["broken"]
    assert run.code == 0
    assert "'broken' is broken" in run.stderr


def test_an_installed_plugin_cannot_replace_a_built_in_and_keeps_its_other_objects(
    tmp_path, monkeypatch
):
    install(monkeypatch, tmp_path, "aaa", with_runners("anthropic", "mine"))

    plugin = listed()["aaa"]

    assert "name clash: plugin 'anthropic' already has 'anthropic'" in plugin["error"]
    assert plugin["provides"] == {"runners": ["mine"]}
    assert not isinstance(Kernel().runners["anthropic"], ScriptedRunner)


def test_a_command_that_has_the_name_of_one_of_ours_is_shown_as_a_clash(tmp_path, monkeypatch):
    source = """
from skillgauge import hookimpl
class Command:
    name = "plugins"
    def build(self): raise SystemExit("it was run")
skillgauge_commands = hookimpl(lambda: [Command()])
"""
    install(monkeypatch, tmp_path, "usurper", source)

    assert "'inventory' already has 'plugins'" in listed()["usurper"]["error"]


def test_a_second_plugin_of_one_name_is_shown_and_not_loaded(tmp_path, monkeypatch):
    install(monkeypatch, tmp_path, "local", with_runners("mine"))

    kernel = Kernel()

    assert [(p.distribution, bool(p.error)) for p in kernel.plugins if p.name == "local"] == [
        ("skillgauge", False),
        ("local-package", True),
    ]
    assert "mine" not in kernel.runners


def test_a_plugin_that_the_caller_passes_wins_a_clash():
    mine = scripted("anthropic")

    assert Kernel([mine]).runners["anthropic"] is mine


def test_a_hook_is_called_once_and_may_give_nothing():
    calls = []
    plugin = SimpleNamespace(skillgauge_graders=hookimpl(lambda: calls.append("called")))

    kernel = Kernel([plugin])

    assert calls == ["called"]
    assert kernel.plugins[0].error is None


def test_what_a_plugin_prints_stays_out_of_the_report(tmp_path, monkeypatch):
    install(monkeypatch, tmp_path, "chatty", "print('hello')")

    assert listed()["chatty"]["error"] is None


@pytest.mark.parametrize(("without", "error"), [("", None), ("conduct", "it lacks `conduct`")])
def test_a_pipeline_needs_no_open_and_a_misfit_is_told_what_it_lacks(tmp_path, without, error):
    async def conduct(request, options, ask):
        return await ask("only", request.prompt)

    members = {"name": "chain", "modes": ["loaded"], "phases": ["only"], "conduct": conduct}
    members["foresee"] = lambda request, options: {"only": request.prompt}
    runner = SimpleNamespace(**{key: members[key] for key in members if key != without})
    plugin = SimpleNamespace(skillgauge_runners=hookimpl(lambda: [runner]))
    scripted = Scripted(lambda model, request: "ok", plugins=[plugin])

    if error:
        assert error in scripted.gauge.kernel.plugins[1].error
    else:
        skill = write_skill(tmp_path, cases=say_ok_cases(2))
        assert scripted.gauge.run(skill, model="chain:scripted:m").assets[0].passed == 2
