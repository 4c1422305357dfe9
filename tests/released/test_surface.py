"""A program written against a release keeps working: the surface may only grow."""

import copy
import json
from pathlib import Path

import pytest

from support.surface import REQUIRED, surface

RELEASES = sorted(Path(__file__).parent.glob("*.json"))


def breaks(old, new, path=()):
    place, key = " > ".join(path), path[-1] if path else ""
    if key == "parameters" and isinstance(old, list) and path[0] == "names":
        yield from (f"{place}: {fault}" for fault in _signature_breaks(old, new))
    elif key == "arguments" and path[0] == "commands":
        if new[: len(old)] != old or REQUIRED in str(new[len(old) :]):
            yield f"{place}: {old} became {new}"
    elif isinstance(old, dict):
        for name in old:
            if name in new:
                yield from breaks(old[name], new[name], (*path, name))
            else:
                yield f"{place}: {name} is gone"
        for name in new.keys() - old.keys():
            # The loader would reject every plugin that lacks the new member.
            if key == "protocol" or (key == "flags" and new[name]["required"]):
                yield f"{place}: {name} is now required"
    elif isinstance(old, list):
        yield from (f"{place}: {each} is gone" for each in old if each not in new)
    elif old != new and not (key == "required" and old):
        yield f"{place}: {old} became {new}"


def _signature_breaks(old, new):
    positional = [each for each in old if "POSITIONAL" in each]
    if new[: len(positional)] != positional:
        yield "its positional parameters changed"
    yield from (f"{each} is gone" for each in old if each not in new)
    added = (each for each in new if each not in old and " VAR_" not in each)
    yield from (f"{each} was added" for each in added if each.endswith(REQUIRED))


@pytest.fixture(scope="module")
def current():
    return json.loads(json.dumps(surface()))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_nothing_that_was_released_is_gone_or_changed(release, current):
    assert list(breaks(json.loads(release.read_text()), current)) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda s: s["names"].pop("skillgauge.kernel.Case"),
        lambda s: s["names"]["skillgauge.kernel.Runner"]["protocol"].update(close={}),
        lambda s: s["names"]["skillgauge.kernel.File"]["parameters"].reverse(),
        lambda s: s["names"]["skillgauge.Gauge"]["members"]["audit"]["parameters"].pop(3),
        lambda s: s["names"]["skillgauge.Plan"]["parameters"].append(f"x KEYWORD_ONLY {REQUIRED}"),
        lambda s: s["commands"]["skillgauge audit"]["flags"].pop("--against"),
        lambda s: s["commands"]["skillgauge audit"]["flags"]["--model"].update(required=True),
        lambda s: s["json"]["audit"].pop("assets[].baseline.passed"),
        lambda s: s["json"]["audit"]["assets[].verdict"].remove("'stable'"),
        lambda s: s["settings"].pop("max_age_days"),
    ],
)
def test_each_kind_of_break_is_noticed(change, current):
    changed = copy.deepcopy(current)
    change(changed)
    assert list(breaks(current, changed))
