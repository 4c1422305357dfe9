"""One set of rules finds the secrets in transcripts, traces and errors."""

import json
import random

import pytest

from skillgauge.files.masking import Masker
from skillgauge.kernel import File, Request, ToolCall, Trace
from support.pasted import FORMS, ORDINARY, PASSWORD, RANDOM

MASKER = Masker({})
WAYS = (MASKER.history, MASKER.text, MASKER.message)


@pytest.mark.parametrize("mask", WAYS)
def test_a_pasted_secret_is_masked_and_the_text_around_it_stays(mask):
    for text, secret in FORMS:
        masked = mask(f"Before.\n{text}\nAfter.")

        assert secret not in masked
        assert masked.startswith("Before.\n")
        assert masked.endswith("\nAfter.")
        assert mask(masked) == masked


@pytest.mark.parametrize("mask", WAYS)
def test_ordinary_text_and_code_stay_whole(mask):
    assert list(map(mask, ORDINARY)) == ORDINARY


@pytest.mark.parametrize("seed", range(20))
def test_any_mixture_loses_its_secrets_and_is_masked_only_once(seed):
    chance = random.Random(seed)
    forms = chance.sample(FORMS, 8)
    lines = [text for text, _ in forms] + chance.sample(ORDINARY, 8)
    chance.shuffle(lines)

    for mask in WAYS:
        masked = mask("\n\n".join(lines))

        assert not any(secret in masked for _, secret in forms)
        assert mask(masked) == masked


def test_json_that_holds_a_secret_stays_json():
    for text, _ in FORMS:
        document = json.dumps({"note": text, "password": 'a\\"\u00e9\nb1', "n": 1})

        assert json.loads(MASKER.text(document))["n"] == 1


def test_a_secret_is_also_masked_where_a_trace_repeats_it_without_a_label():
    trace = Trace(
        output=f"I used {PASSWORD}.",
        model="m",
        tool_calls=(ToolCall("login", {"password": PASSWORD}),),
        files=(File("note.txt", b"\xff" + PASSWORD.encode()),),
    )

    assert PASSWORD not in repr(MASKER.record(trace))


def test_a_secret_that_the_request_supplies_is_test_data():
    trace = Trace(output=f"password: {PASSWORD}\ntoken: {RANDOM}", model="m")

    output = MASKER.record(trace, Request(prompt=f"Log in with {PASSWORD}")).output

    assert PASSWORD in output
    assert RANDOM not in output


@pytest.mark.parametrize(
    "piece", ["password=$", "mysql ", "curl -u ", "://a:", "token: ", "sk-", "eyJ", "echo '", " "]
)
def test_hostile_text_is_read_to_its_end(piece):
    masked = MASKER.history(piece * (30_000 // len(piece)) + f"\n\npassword: {PASSWORD}")

    assert masked.endswith("password: [REDACTED]")
