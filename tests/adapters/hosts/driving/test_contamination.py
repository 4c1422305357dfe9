"""Which reads are a use of the skill, and which spoil the trial."""

import pytest

from skillgauge.kernel import ToolCall, TrialError
from support.host_rigs import (
    INSTALLED_SKILLS,
    PROMPT,
    in_turn,
    load_skill,
    offer,
    read_file,
    shell,
    snapshot,
    trial,
)
from support.skills import write_files

pytestmark = pytest.mark.real_host


@pytest.mark.parametrize("host", ["codex", "deepseek"])
def test_reading_an_installed_copy_contaminates_the_arm_without_it(host, serve_host, home):
    installed = snapshot(home / INSTALLED_SKILLS[host])
    serve_host(host, in_turn(read_file(host, installed.folder / "SKILL.md")))

    with pytest.raises(TrialError, match="copy of haiku") as caught:
        trial(host, offer(None, withheld="haiku", unconfined=True))

    assert caught.value.kind == "contaminated"


@pytest.mark.parametrize("host", ["claude-code", "workbuddy"])
def test_a_read_that_the_host_denies_contaminates_nothing(host, serve_host, home):
    installed = snapshot(home / INSTALLED_SKILLS[host])
    server = serve_host(host, in_turn(read_file(host, installed.folder / "SKILL.md")))

    assert trial(host, offer(None, withheld="haiku")).assets_used == ()
    assert not server.requests[-1].mentions(installed.body)


@pytest.mark.parametrize(
    "command",
    [
        "cat {root}/haiku/evals/answers.txt",
        "cd {root} && cat elsewhere.yaml",
        "grep -rh '' {root} --include=*.yaml",
    ],
)
def test_reading_the_suite_contaminates_a_trial_wherever_it_is(command, serve_host, tmp_path):
    root = tmp_path / "project"
    folded = PROMPT.replace("about ", "about\n    ")
    write_files(root, {"haiku/evals/answers.txt": "42", "elsewhere.yaml": f"- prompt: {folded}"})
    serve_host("codex", in_turn(shell("codex", command.format(root=root))))

    with pytest.raises(TrialError, match="suite") as caught:
        trial("codex", offer(snapshot(tmp_path), unconfined=True))

    assert caught.value.kind == "contaminated"


def test_a_prompt_that_the_skill_quotes_or_the_model_repeats_is_no_contamination(
    serve_host, tmp_path
):
    quoting = snapshot(tmp_path / "quoting", body=f"For example: {PROMPT}")
    serve_host("codex", in_turn(load_skill("codex", "haiku")))
    assert trial("codex", offer(quoting)).assets_used == ("haiku",)

    serve_host("codex", in_turn(shell("codex", f"echo '{PROMPT}'")))
    assert trial("codex", offer(snapshot(tmp_path))).output == "done"


@pytest.mark.parametrize(
    ("command", "used"),
    [
        ("cd .agents/skills/haiku && sed -n 1,80p SKILL.md", ("haiku",)),
        ("cat .agents/skills/haiku/SKILL.md; ls missing", ("haiku",)),
        ('cat "$(pwd)/.agents/skills/haiku/SKILL.md"', ("haiku",)),
        ("wc -l .agents/skills/haiku/SKILL.md", ()),
        ("head -3 .agents/skills/*/SKILL.md", ()),
    ],
)
def test_in_a_shell_only_reading_the_instructions_is_using_the_skill(
    command, used, serve_host, tmp_path
):
    serve_host("codex", in_turn(shell("codex", command)))
    assert trial("codex", offer(snapshot(tmp_path))).assets_used == used


def test_a_skill_that_is_read_from_codexs_code_mode_is_used(serve_host, tmp_path):
    code = 'text(await tools.exec_command({cmd: "cat .agents/skills/haiku/SKILL.md"}))'
    serve_host("codex", in_turn(ToolCall("exec", {"input": code})))
    trace = trial("codex", offer(snapshot(tmp_path)), model="gpt-6-astra")
    assert trace.assets_used == ("haiku",)
