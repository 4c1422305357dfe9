import os
from pathlib import Path

import pytest

from skillgauge import Gauge, InputError, Kernel
from skillgauge.kernel import Trace, Usage
from skillgauge.testing import ScriptedRunner
from support.skills import say_ok_cases, write_files, write_skill


class OptionsRunner(ScriptedRunner):
    """Each trial uses a million input tokens, so its cost is the input price."""

    def __init__(self):
        super().__init__(lambda model, _: Trace(output="ok", model=model, usage=Usage(10**6)))

    def open(self, model, options):
        self.options = options
        return super().open(model, options)


@pytest.fixture
def run(tmp_path):
    skill = write_skill(tmp_path, cases=say_ok_cases(1))

    def study(here, in_store="", model="a", runner=None):
        write_files(Path.cwd(), {"skillgauge.toml": here})
        write_files(Path(os.environ["SKILLGAUGE_HOME"]), {"skillgauge.toml": in_store})
        return Gauge(Kernel([runner or OptionsRunner()])).run(skill, model=f"scripted:{model}")

    return study


def test_the_working_folder_s_file_wins_over_the_store_s_entry_by_entry(run):
    in_store = "[prices]\na = {input = 1, output = 0}\nb = {input = 2, output = 0}"
    here = "[prices]\na = {input = 3, output = 0}"

    assert [run(here, in_store, model).cost_usd for model in "ab"] == [3, 2]


def test_a_runner_gets_its_own_table_from_a_file_saved_on_windows(run):
    runner = OptionsRunner()

    run("\ufeff[runners.scripted]\r\nregion = 'zürich'\r\n[runners.other]\r\nx = 1", runner=runner)

    assert runner.options == {"region": "zürich"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("jobs = ", "not valid TOML"),
        ("job = 2", r"extra fields found \(job\)"),
        ("jobs = '2'", r"expected int.*settings\.jobs"),
        ("jobs = 0", "'jobs' must be >= 1"),
        ("timeout = nan", "'timeout' must be > 0"),
        ("prices = 3", r"settings\.prices"),
        ("[prices.a]\ninput = 1", r"required field missing.*output"),
        ("[prices.a]\ninput = -1\noutput = 1", r"prices\['a'\]"),
        ("[prices.a]\ninput = nan\noutput = 1", r"prices\['a'\]"),
        ("runners = {scripted = 1}", r"runners\['scripted'\]"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_place(run, text, message):
    with pytest.raises(InputError, match=rf"work/skillgauge\.toml.*{message}"):
        run(text)
