"""JSON for the rows of a history, which are so many that writing them is much of a reading."""

import json

import msgspec

_encoder = msgspec.json.Encoder(enc_hook=str)


def encode(value: object) -> str:
    try:
        return _encoder.encode(value).decode()
    except UnicodeEncodeError:  # Half of an emoji, which only `json` writes.
        return json.dumps(value, default=str)
