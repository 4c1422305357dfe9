"""A command's flags and its method of `Gauge` come from one declaration."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest

from skillgauge import Gauge
from support.cli import skillgauge
from support.plugins import install

PLUGIN = '''
import click
from skillgauge import hookimpl
from skillgauge.kernel import lazy_commands

@click.command()
def tally():
    """Count the cases. And say more."""

skillgauge_commands = hookimpl(lambda: lazy_commands(__name__, "tally", "missing"))
'''


def test_a_method_shows_its_real_arguments():
    signature = inspect.signature(Gauge().audit)

    assert signature.parameters["paths"].kind is inspect.Parameter.POSITIONAL_OR_KEYWORD
    assert str(signature.parameters["threshold"]) == "threshold: float = 20.0"
    assert signature.parameters["threshold"].kind is inspect.Parameter.KEYWORD_ONLY
    assert "`baseline`" in Gauge.audit.__doc__
    with pytest.raises(TypeError, match="treshold"):
        Gauge().audit(treshold=5)


def test_each_method_knows_its_name_and_whether_it_is_awaited():
    methods = {name: each for name, each in vars(Gauge).items() if inspect.isfunction(each)}

    assert {"audit", "audit_async", "scan"} <= methods.keys()
    for name, each in methods.items():
        assert (each.__name__, inspect.iscoroutinefunction(each)) == (name, name.endswith("_async"))


def test_help_has_a_row_for_each_command_of_another_package(tmp_path, monkeypatch):
    assert "From plugins" not in skillgauge("--help").stdout
    install(monkeypatch, tmp_path, "counting", PLUGIN)

    rows = " ".join(skillgauge("--help").stdout.split())

    assert "From plugins: missing Broken. Run it to see why. tally Count the cases." in rows


def test_help_imports_no_disabled_plugin(tmp_path, monkeypatch):
    install(monkeypatch, tmp_path, "counting", "open('imported', 'w').close()" + PLUGIN)
    Path("skillgauge.toml").write_text("[plugins]\ndisable = ['counting']")

    assert "tally" not in skillgauge("--help").stdout
    assert not Path("imported").exists()


def test_help_loads_no_plugin_when_there_is_no_other_package():
    script = "import sys; from skillgauge.cli import cli; cli(['-h'], standalone_mode=False);"

    shown = subprocess.check_output([sys.executable, "-c", f"{script} print(*sys.modules)"])

    assert b"Start here" in shown
    assert not {b"attrs", b"pluggy", b"importlib.metadata"} & set(shown.split())
