"""Conditions and templates, on any input."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.files.yaml import parse_yaml
from skillgauge.kernel import Condition, ServiceCall
from skillgauge.suites.mock_format import mock_to_add, read_mocks
from skillgauge_adapters.mocks.conditions import holds
from skillgauge_adapters.mocks.templates import expanded

words = st.text(st.characters(codec="utf-8") | st.sampled_from("*?[]{}'\" \n#:"), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(words, max_size=4), st.dictionaries(words, values, max_size=3))
def test_the_mock_that_a_report_prints_matches_its_call(args, arguments):
    command = ServiceCall(kind="command", service="gh", input={"args": args})
    tool = ServiceCall(kind="mcp", service="tracker", tool="get", input=arguments)

    for call, given_input in ((command, {"line": " ".join(args)}), (tool, arguments)):
        [service] = read_mocks(parse_yaml(mock_to_add(call)))
        assert all(holds(each, given_input) for each in service.mocks[0].when)


@given(words)
def test_an_input_goes_into_an_answer_as_it_is(text):
    value = "{{file:a}}{{input.x}}" + text

    assert expanded("<{{ input.x }}>", {"x": value}, {"a": b"A"}) == f"<{value}>".encode()


@pytest.mark.parametrize(
    ("test", "wanted", "matches", "misses"),
    [
        ("glob", "pr view *", ["pr view", "pr view 7\n8"], ["pr viewer", "a pr view 7"]),
        ("glob", "a?[b]", ["a?[b]"], ["axb"]),
        ("subset", {"a": {"b": 1}}, [{"a": {"b": 1.0, "c": 2}}], [{"a": {"b": True}}, {}, "a"]),
        ("equals", {"a": [1]}, [{"a": [1]}], [{"a": [1], "b": 2}, {"a": [1, 2]}]),
        ("one_of", ["true", 7], [True, "7"], ["True"]),
        ("go_regex", r"^map\[k:\[a 1\]\]$", [{"k": ["a", 1.0]}], [{"k": ["a"]}]),
        ("schema", {"type": "array"}, [[]], [{}]),
    ],
)
def test_each_kind_of_condition(test, wanted, matches, misses):
    condition = Condition(("x", "0"), test, wanted)

    assert all(holds(condition, {"x": [each]}) for each in matches)
    assert not any(holds(condition, {"x": [each]}) for each in misses)
    assert not holds(condition, {"x": []})
