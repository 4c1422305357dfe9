"""The CPU time of `json` and cattrs against msgspec, wherever that reads a stream of records.

The attrs classes are made from msgspec's, without their limits on lengths and ranges.
"""

import json
import sys
import time
import types
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Union, get_args, get_origin

import attrs
import msgspec

from skillgauge.kernel.codec import strict_converter
from skillgauge.production.import_format import _EpisodeLine
from skillgauge.production.shadow.answers import _Probability
from skillgauge.store.archive import TrialLine
from skillgauge_adapters.hosts.claude_code.transcripts import _ClaudeRow
from skillgauge_adapters.phase1.records import ProductRecord

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.transcripts import Session

LINES, ROUNDS, TARGET = 3000, 5, 2
TEXT = "A line of an ordinary answer, as a model might write it.\n" * 20


@cache
def as_attrs(kind):
    """A union of several shapes becomes `Any`, which spares cattrs that work."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return as_attrs(parts[0])
    if origin in (Union, types.UnionType):
        shapes = [part for part in parts if part is not type(None)]
        return as_attrs(shapes[0]) | None if len(shapes) == 1 else Any
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        fields = {
            each.encode_name: attrs.field(type=as_attrs(each.type), default=None)
            for each in msgspec.structs.fields(kind)
        }
        return attrs.make_class(kind.__name__, fields, slots=True)
    return kind if kind in (str, int, float, bool) else Any


def samples():
    session = Session().user("Do it.").tool("Read", {"file_path": "a"}, TEXT * 3).answer(TEXT)
    names = dict.fromkeys(("id", "host", "conversation", "environment", "run_kind"), "name")
    episode = {"type": "episode", **names, "started_at": "2026-01-01T00:00Z", "prompt": TEXT}
    trial = {
        **dict.fromkeys(TrialLine.__struct_fields__),
        **dict.fromkeys(("asset", "runner", "setup", "input", "asked", "served"), "name"),
        **dict.fromkeys(("fell_back", "pinned", "restarts"), False),
        "is": "trial",
        "id": 1,
        "fingerprint": "0" * 64,
        "ended_at": 1.5,
        "seconds": 1.5,
        "trace": json.dumps({"output": TEXT}),
    }
    yield "transcripts", _ClaudeRow, session.rows
    yield "history import", _EpisodeLine, [episode]
    yield "store import", TrialLine, [trial]
    yield "a shadow's answers", _Probability, [{"kind": "probability", "probability": 0.5}]
    record = {"status": "surfaced", "source": {"platform": "name", "post_id": "1"}, "draft": {}}
    yield "Phase 1 records", ProductRecord, [record]


def seconds(decode, lines):
    start = time.process_time()
    for line in lines:
        decode(line)
    return time.process_time() - start


def compare(name, struct, rows):
    record = as_attrs(struct)
    hook = strict_converter(forbid_extra_keys=False).get_structure_hook(record)
    lines = rows * (LINES // len(rows))
    if struct in (_Probability, ProductRecord):  # These lie inside a line that is already parsed.
        sides = (lambda row: hook(row, record), lambda row: msgspec.convert(row, struct))
    else:
        lines = [json.dumps(row).encode() for row in lines]
        sides = (lambda line: hook(json.loads(line), record), msgspec.json.Decoder(struct).decode)
    rounds = [[seconds(side, lines) for side in sides] for _ in range(ROUNDS)]
    slow, fast = map(min, zip(*rounds, strict=True))
    print(f"{name}: {slow / fast:.1f}x ({1e6 * slow / LINES:.1f} microseconds a record)")
    return slow / fast


if __name__ == "__main__":
    sys.exit(min(compare(*sample) for sample in samples()) < TARGET)
