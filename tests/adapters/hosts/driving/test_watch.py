"""Contamination and the use of skills, with a script in the host's place."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgauge.kernel import Request, TrialError
from support.host_rigs import offer, program, snapshot, trial

WORDS = st.text("abnrtxuéçß雨秋あЖ'\":#-{}🌧", min_size=1, max_size=9)
PROMPTS = st.lists(WORDS, max_size=30).map(
    lambda w: " ".join([*w, "describe the autumn rain to me"])
)
FORMATS = st.sampled_from(
    [
        json.dumps,
        partial(json.dumps, ensure_ascii=False),
        partial(yaml.safe_dump, width=30),
        partial(yaml.safe_dump, width=30, allow_unicode=True),
    ]
)


@settings(max_examples=25)
@given(PROMPTS, FORMATS)
def test_a_suite_is_recognised_however_it_spells_the_prompt(prompt, dump):
    call = {"type": "tool_use", "id": "1", "name": "Read", "input": {"file_path": "/a/b"}}
    result = {"tool_use_id": "1", "content": dump({"cases": [{"prompt": prompt}]})}
    events = [
        {"type": "assistant", "message": {"model": "m", "content": [call]}},
        {"type": "user", "message": {"content": [result]}},
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "events").write_text("".join(json.dumps(event) + "\n" for event in events))
        options = program(Path(folder), f"cat {folder}/events")

        with pytest.raises(TrialError, match="holds the case's prompt"):
            trial(
                "claude-code",
                Request(prompt=prompt, withheld="haiku", unconfined=True),
                options=options,
            )


READS_THE_SKILL = """\
import json, pathlib
path = ".claude/skills/haiku/SKILL.md"
call = {"type": "tool_use", "id": "1", "name": "Read", "input": {"file_path": path}}
result = {"tool_use_id": "1", "content": pathlib.Path(path).read_text()}
print(json.dumps({"type": "assistant", "message": {"model": "m", "content": [call]}}))
print(json.dumps({"type": "user", "message": {"content": [result]}}))
print(json.dumps({"type": "result", "is_error": False}))
"""


@pytest.mark.parametrize(
    "body",
    ["Count them.", "Run ${CLAUDE_SKILL_DIR}/count.py first.", "${CLAUDE_SKILL_DIR}\nLook there."],
)
def test_reading_a_skill_is_using_it_even_if_staging_rewrote_its_first_line(body, tmp_path):
    (tmp_path / "host.py").write_text(READS_THE_SKILL)
    options = program(tmp_path, f"{sys.executable} {tmp_path}/host.py")
    trace = trial(
        "claude-code", offer(snapshot(tmp_path, body=body), unconfined=True), options=options
    )
    assert trace.assets_used == ("haiku",)
