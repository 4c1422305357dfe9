"""From transcripts to episodes, with each way in which a transcript misleads."""

import json
import os
import tempfile
import uuid
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge import Gauge
from skillgauge.kernel import Machine, Use
from skillgauge_adapters.hosts.transcripts.parser import zstd
from support.skills import write_files
from support.transcripts import Session, stored_episodes


def counts(report):
    calls = {card.name: card.invocations for card in report.assets}
    return calls, report.totals.episodes, report.totals.input_tokens, report.totals.output_tokens


def jsonl(*rows):
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows).encode()


def test_an_episode_holds_the_prompt_the_use_the_answer_and_what_came_next(home):
    session = Session(["haiku", "idle"]).exchange("A haiku on rain", output="Rain falls.")
    session.typed("haiku", "on snow").tool("Bash", {}).answer("Snow falls.").save(home)

    first, second = stored_episodes()

    assert (first.prompt, first.output, first.next_prompt) == (
        "A haiku on rain", "Rain falls.", "on snow"
    )  # fmt: skip
    assert (first.uses, second.uses) == ((Use("haiku"),), (Use("haiku", typed=True),))
    assert list(first.offered) == list(second.offered) == ["haiku", "idle"]
    assert (first.model, first.ending, first.folder) == ("claude-opus-5-6", "answered", "/work")
    assert (second.position, second.previous, second.tools) == (1, first.id, ("Bash",))


def test_usage_that_each_block_repeats_counts_once_with_its_final_figure(home):
    Session().exchange("A haiku").save(home)

    assert counts(Gauge().usage()) == ({"haiku": 1}, 1, 200, 100)


@pytest.mark.parametrize("new_row_ids", [False, True])
def test_a_fork_adds_only_what_is_its_own(home, new_row_ids):
    session = Session().exchange("A haiku")
    session.save(home)
    session.id = "fork"
    for row in session.rows:
        row |= {"sessionId": "fork", "uuid": str(uuid.uuid4()) if new_row_ids else row["uuid"]}
    session.exchange("Another").save(home)

    assert counts(Gauge().usage()) == ({"haiku": 2}, 2, 400, 200)


def test_an_older_copy_takes_nothing_from_the_whole_transcript(home):
    session = Session().user("A haiku").skill("haiku")
    backup = session.content()
    path = session.answer().save(home)
    Gauge().usage()
    path.with_name("backup.jsonl").write_bytes(backup)

    assert counts(Gauge().usage()) == ({"haiku": 1}, 1, 200, 100)


def test_conversations_whose_gateway_repeats_message_ids_are_not_copies(home):
    for days_ago in (1, 2):
        session = Session(days_ago=days_ago).typed("haiku", "rain").answer()
        session.rows[-1]["message"]["id"] = "msg_1"
        session.save(home)

    assert counts(Gauge().usage()) == ({"haiku": 2}, 2, 200, 100)


def test_rows_that_no_human_wrote_are_not_prompts(home):
    marker = "<command-message>haiku</command-message>\n<command-name>/haiku</command-name>"
    session = Session().user("Look at the log").tool("Read", {}, marker)
    session.user("<task-notification>done</task-notification>", promptSource="system")
    session.user("This session is being continued", isCompactSummary=True)
    session.user("<command-name>/usage</command-name>").user("<local-command-stdout>$1")
    session.user("<system-reminder>Be brief.</system-reminder>").user("task", isSidechain=True)
    session.answer().user(f"What does {marker} mean?").answer().save(home)

    episodes = stored_episodes()

    assert [episode.prompt[:9] for episode in episodes] == ["Look at t", "What does"]
    assert not any(episode.uses for episode in episodes)


def test_interruptions_rejections_and_outages_are_told_apart(home):
    session = (
        Session().user("one").user([{"type": "text", "text": "[Request interrupted by user]"}])
    )
    session.user("two").tool(
        "Write",
        {},
        is_error=True,
        toolDenialKind="user-rejected",
        toolUseResult="Error: To tell you how to proceed, the user said:\nUse tabs",
    )
    session.user("[Request interrupted by user for tool use]").user("three")
    outage = {"id": "x", "model": "<synthetic>", "content": [], "usage": {"input_tokens": 9}}
    session.row("assistant", outage, isApiErrorMessage=True).save(home)

    one, two, three = stored_episodes()

    assert (one.ending, two.ending, three.ending) == ("interrupted", "rejected", "error")
    assert (two.next_prompt, three.usage, three.model) == ("Use tabs", None, None)


def test_a_rejection_stands_when_the_model_goes_on_and_a_picture_is_a_prompt(home):
    refusal = {"toolDenialKind": "user-rejected", "toolUseResult": "the user said:\nUse tabs"}
    session = Session().user("one").tool("Write", {}, is_error=True, **refusal).answer("Tabs.")
    session.user([{"type": "image"}]).answer("A cat.").save(home)

    assert [(e.ending, e.output) for e in stored_episodes()] == [
        ("rejected", "Tabs."),
        ("answered", "A cat."),
    ]


def test_a_skill_is_named_as_listed_and_a_call_that_fails_is_no_use(home):
    session = Session(["poems:haiku"]).user("Go").skill("/haiku").skill("poems:haiku")
    session.tool("Skill", {"skill": "nope"}, is_error=True).tool("Skill", {}).answer().save(home)

    assert counts(Gauge().usage())[0] == {"poems:haiku": 2}


def test_a_replay_is_never_use(home):
    Session(cwd="/tmp/skillgauge-trial-x1/workspace").exchange("A haiku").save(home)

    assert counts(Gauge().usage()) == ({}, 0, None, None)


@given(st.lists(st.floats(0, 1), max_size=4))
def test_reading_a_file_as_it_grows_gives_what_one_reading_gives(cuts):
    session = Session().exchange("One").typed("haiku", "two").answer().exchange("Three", None)
    content = session.content()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        machine = Machine(home=home, cwd=home, environ={})
        path = session.save(home)
        for cut in [*sorted(cuts), 1]:
            path.write_bytes(content[: int(cut * len(content))])
            assert not Gauge(home=home / "often", machine=machine).usage().warnings

        often, once = (stored_episodes(home / store, machine) for store in ("often", "once"))

    assert often == once
    assert len(once) == 3


def test_rows_before_the_last_prompt_are_not_read_again(home):
    session = Session().exchange("One").exchange("Two")
    path = session.save(home)
    Gauge().usage()
    path.write_bytes(session.exchange("Three").content().replace(b'"One"', b'"Uno"'))

    assert [episode.prompt for episode in stored_episodes()] == ["One", "Two", "Three"]


def test_a_file_that_was_written_anew_is_read_from_its_start(home):
    Session().exchange("One").exchange("Two").save(home, "same")
    Gauge().usage()
    Session().exchange("A").exchange("B").exchange("C").save(home, "same")

    assert counts(Gauge().usage())[:2] == ({"haiku": 5}, 5)


def test_episodes_outlive_their_transcript_and_their_host(home):
    Session().exchange("A haiku").save(home)
    before = Gauge().usage()
    (home / ".claude").rename(home / "elsewhere")

    assert counts(Gauge().usage()) == counts(before)


@pytest.mark.parametrize(
    "saved",
    [
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: content.replace(b"\n", b"\r\n\r\n"),
        lambda content: content.rstrip(),
        lambda content: content.replace(b'":', b'": '),
        lambda content: content.replace(b"Hm.", rb"Half an emoji \ud83d"),
        lambda content: content + b'{"message":"hello","type":"new-kind","uuid":7}\n',
        lambda content: content + b'{"parentUuid":"x","type":"assistant","message":{"id":"ms',
    ],
    ids=["bom", "crlf", "no-end", "spaces", "surrogate", "unknown-type", "torn"],
)
def test_a_harmless_oddity_changes_nothing(home, saved):
    path = Session().exchange("A haiku").save(home)
    path.write_bytes(saved(path.read_bytes()))

    report = Gauge().usage()

    assert (counts(report), report.warnings) == (({"haiku": 1}, 1, 200, 100), ())


def test_damage_is_named_every_time_and_the_rest_still_counts(home):
    path = Session().exchange("A haiku").save(home)
    damage = b'not json\n{"type":"assistant","message":7}\n' + b"[" * 100_000 + b"\n"
    path.write_bytes(damage + path.read_bytes())
    os.mkfifo(path.with_name("pipe.jsonl"))

    for report in (Gauge().usage(), Gauge().usage()):
        assert counts(report)[0] == {"haiku": 1}
        assert any(f"{path}: 3 rows cannot be read" in each for each in report.warnings)
        assert any("pipe.jsonl: it is not a regular file" in each for each in report.warnings)


def test_deepseek_is_read_across_frames_up_to_a_torn_one_and_in_its_newest_generation(home):
    def turn(number):
        prompt = {"id": f"u{number}", "source": {"kind": "user"}, "content": [{"text": "Hi"}]}
        answer = {"message": {"id": f"a{number}"}, "usage": {"inputTokens": 40, "outputTokens": 7}}
        return jsonl(
            {"type": "user/message", "time": number, "data": prompt},
            {"type": "assistant/message", "time": number, "data": answer},
        )

    header = jsonl({"type": "session", "id": "s", "cwd": "/work"})
    frames = b"".join(map(zstd.compress, (header, turn(1), turn(2), turn(3))))
    files = {"session.v10.jsonl.zstd": frames[:-9], "session.v4.jsonl": header + turn(9)}
    write_files(home / ".dsh/sessions/--work--/s", files)

    report = Gauge().usage()

    assert (counts(report), report.warnings) == (({}, 2, 80, 14), ())


def test_a_codex_subagent_counts_from_where_its_own_history_begins(home):
    def rollout(meta, *rows):
        rows = [("session_meta", {"session_id": "s", **meta}), *rows]
        time = "2026-01-01T00:00:00Z"
        return jsonl(
            *(
                {"timestamp": time, "ordinal": number, "type": kind, "payload": payload}
                for number, (kind, payload) in enumerate(rows)
            )
        )

    def item(**fields):
        return "event_msg", {"type": "item_completed", "item": fields}

    def spent(name):
        usage = {"input_tokens": 150, "cached_input_tokens": 30, "output_tokens": 42}
        return "token_usage_record", {"response_id": name, "usage": usage}

    def read(skill, exit_code=0):
        steps = [{"type": "read", "path": f"/skills/{skill}/SKILL.md"}]
        return item(type="CommandExecution", parsed_cmd=steps, exit_code=exit_code)

    asked = item(type="UserMessage", id="u", content=[{"text": "Go"}])
    history = [asked, spent("r1"), read("haiku"), read("haiku"), read("gone", 1)]
    aborted = ("event_msg", {"type": "turn_aborted", "reason": "interrupted"})
    child = {"thread_source": "subagent", "subagent_history_start_ordinal": 7}
    files = {
        "a-child.jsonl": rollout(child, *history, aborted, spent("r2"), read("limerick")),
        "parent.jsonl": rollout({}, *history, ("event_msg", {"type": "task_complete"})),
    }
    write_files(home / ".codex/sessions/2026/01/01", files)

    assert counts(Gauge().usage()) == ({"haiku": 1, "limerick": 1}, 1, 240, 84)
    assert [episode.ending for episode in stored_episodes()] == ["answered"]


def test_workbuddy_gives_the_query_without_what_the_desktop_app_wraps_it_in(home):
    wrapped = "<system-reminder>Much context.</system-reminder><user_query>写一首俳句</user_query>"
    rows = [
        {"id": str(n), "timestamp": n, "type": "message", "role": "user", "content": content}
        for n, content in enumerate([wrapped, "<task-notification>done</task-notification>"])
    ]
    write_files(home, {".workbuddy/projects/work/s.jsonl": jsonl(*rows)})

    assert [episode.prompt for episode in stored_episodes()] == ["写一首俳句"]


# Put together here, so that no scanner takes this file for a leak.
_BODY = "Qx7" * 12


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {} for this", "sk-ant-api03-" + _BODY),
        ("我的令牌{}请用它", "ghp_" + _BODY),
        ("id {}.", "AKIA" + "Q7" * 8),
        ("post with {} now", "xoxb-" + "1234-5678-" + _BODY),
        ("curl -H 'Authorization: Bearer {}'", _BODY),
        ("postgres://admin:{}@db/app", "tr0ub4dor"),
        ("export DB_PASSWORD={}", "correcthorse"),
        ("AWS_SECRET_ACCESS_KEY={}", _BODY + "ab/+"),
        ('密钥："{}"，请用它', "open sesame"),
        ('{{"api_key": "{}"}}', "open sesame"),
        ("my password is {} ok", "hunter2hunter"),
        ("-----BEGIN RSA PRIVATE KEY-----\nAAAA\n{}\n-----END RSA PRIVATE KEY-----", _BODY),
    ],
)
def test_a_secret_never_reaches_the_store(home, template, secret):
    text = template.format(secret)
    Session().exchange(f"Before. {text}\nAfter.", output=text).save(home)

    [episode] = stored_episodes()

    assert episode.prompt.startswith("Before. ")
    assert episode.prompt.endswith("\nAfter.")
    assert "[REDACTED]" in episode.output
    for file in Path(os.environ["SKILLGAUGE_HOME"]).glob("skillgauge.db*"):
        assert secret.encode() not in file.read_bytes()


def test_text_that_would_make_a_pattern_backtrack_is_still_read(home):
    Session().exchange("key" + " " * 100_000 + "= x, key " + "a" * 44).save(home)

    assert stored_episodes()[0].prompt.endswith("= x, [REDACTED]")


@pytest.mark.parametrize(
    "text",
    [
        "token = read_token(path2)",
        "token_count = 123456789",
        "Set API_KEY=$API_KEY and max_tokens: 1024",
        "The password is required. See commit 3b19791c5ff62e5a3b19791c5ff62e5a3b19791c.",
        "Try the task-list-of-2026-planning-notes skill",
    ],
)
def test_ordinary_text_is_kept_as_it_is(home, text):
    Session().exchange(text).save(home)

    assert stored_episodes()[0].prompt == text
