"""Which model is enough."""

import time

import pytest

from skillgauge.kernel import Usage
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.skills import say_ok_cases, write_files, write_skill

SWEEP = """
seeds: auto
baseline: {name: today, model: claude-opus-4-6}
candidates:
  - {name: brief, model: claude-opus-4-6, effort: low}
  - {name: middle, model: claude-sonnet-4-6}
  - {name: small, model: claude-haiku-4-5}
"""


def sweep(folder, text=SWEEP, *flags):
    write_files(folder, {"sweep.yaml": text})
    skill = write_skill(folder, cases=say_ok_cases(10))
    return skillgauge("sweep", skill, "--configs", folder / "sweep.yaml", "--yes", *flags)


def script(asked):
    usage = Usage(1000, 900 if "output_config" in asked.body else 1000)
    return Reply("no" if "haiku" in asked.model else "ok", usage=usage)


def test_the_cheapest_that_is_no_worse_is_chosen_and_not_the_cheapest(serve, tmp_path):
    serve(script)
    [choice] = sweep(tmp_path, SWEEP, "--format=json").json["choices"]
    assert (choice["config_name"], choice["monthly_saving_usd"]) == ("middle", None)
    assert choice["saving_per_use_usd"] == pytest.approx(0.030 - 0.018)
    assert choice["contenders"][1]["target"] == "anthropic:claude-opus-4-6,effort=low"
    assert "use unknown" in sweep(tmp_path).stdout
    assert "pass rate (%) against dollars" in sweep(tmp_path, SWEEP, "--format=html").stdout


def test_the_monthly_saving_counts_the_last_30_days(serve, tmp_path, home):
    serve(script)
    rows = [
        row % {"n": n, "at": time.strftime("%FT%TZ", time.gmtime(time.time() - days * 86_400))}
        for n, days in enumerate((90, 20, 2))
        for row in (
            '{"type":"user","uuid":"u%(n)d","sessionId":"s","timestamp":"%(at)s",'
            '"message":{"role":"user","content":"Say hello"}}',
            '{"type":"assistant","uuid":"a%(n)d","sessionId":"s","timestamp":"%(at)s","message":'
            '{"id":"m%(n)d","model":"m","role":"assistant","content":[{"type":"tool_use",'
            '"id":"t%(n)d","name":"Skill","input":{"skill":"greet"}}]}}',
        )
    ]
    write_files(home, {".claude/projects/p/s.jsonl": "\n".join(rows) + "\n"})
    [choice] = sweep(tmp_path, SWEEP, "--format=json").json["choices"]
    assert (choice["uses_per_month"], choice["monthly_saving_usd"]) == (2, pytest.approx(0.024))


def test_an_unknown_price_is_never_the_lowest(serve, tmp_path):
    serve(script)
    text = SWEEP.replace("claude-sonnet-4-6", "mystery")
    [choice] = sweep(tmp_path, text, "--format=json").json["choices"]
    assert choice["config_name"] == "brief"
    assert "price of middle is unknown" in choice["reason"]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("model: m, efort: low", "sweep.yaml:2: anthropic:m,efort=low: 'efort' is not a setting"),
        ("model: m, base_url: 'http://127.0.0.1:9'", "[targets.NAME]"),
        ("model: 'codex:m,executable=evil'", "[targets.NAME]"),
        ("model: m, effort: 'low,api_key_env=SECRET'", "[targets.NAME]"),
    ],
)
def test_a_sweep_file_is_checked_and_names_no_endpoint_or_program(entry, said, tmp_path):
    outcome = sweep(
        tmp_path, f"baseline: {{name: a, model: m}}\ncandidates: [{{name: b, {entry}}}]"
    )
    assert outcome.code == 2
    assert said in outcome.stderr
