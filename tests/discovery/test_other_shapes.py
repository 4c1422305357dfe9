"""Transcripts that are not in today's shape are read, or named."""

import json

import pytest

from skillgauge import Gauge
from support.documents import DOCUMENTS
from support.skills import write_files, write_skill

ROLLOUT = ".codex/sessions/2026/06/01/rollout.jsonl"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_an_older_codex_rollout_counts_its_use_and_its_tokens_once(home):
    def row(kind, **payload):
        return {"timestamp": "2026-06-01T09:00:00Z", "type": kind, "payload": payload}

    def counted(total, last):
        usage = {"total_token_usage": {"input_tokens": total}}
        return row(
            "event_msg",
            type="token_count",
            info=usage | {"last_token_usage": {"input_tokens": last}},
        )

    skill = write_skill(home / ".agents/skills")
    command = json.dumps({"command": ["bash", "-lc", f"sed -n 1,99p {skill}/SKILL.md"]})
    text = lines(
        row("session_meta", id="s", cwd="/work"),
        row("event_msg", type="user_message", message="Greet me"),
        row("response_item", type="function_call", name="shell", arguments=command),
        *(counted(100, 100), counted(100, 100), row("event_msg", type="token_count", info=None)),
        *(row("event_msg", type="agent_message", message="Hello"), counted(300, 200)),
    )
    write_files(home, {ROLLOUT: text})

    report = Gauge().usage(host="codex")

    [card] = report.assets
    assert (card.invocations, card.mean_tokens, report.warnings) == (1, 300, ())


def test_a_shape_that_is_not_known_is_named(home):
    write_files(home, {ROLLOUT: lines({"id": "s"}, *[{"kind": "said", "text": "Hi"}] * 3)})

    [warning] = Gauge().usage(host="codex").warnings

    assert "rollout.jsonl: its format is not one" in warning


@pytest.mark.parametrize("name", [name for name in DOCUMENTS if name.endswith("transcript")])
def test_carriage_returns_alone_end_lines_too(home, name):
    document = DOCUMENTS[name]
    write_files(home, {document.path: document.text(document.value).replace("\n", "\r")})

    assert document.shows in json.dumps(Gauge().usage().to_dict())
