"""YAML as JSON values, with line numbers, and with no way to run code or exhaust memory."""

from typing import Any

import yaml

MAX_DEPTH = 64
MAX_VALUES = 200_000
"""The most values in a document, counted with aliases expanded to stop an alias bomb."""

_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TYPED_SCALARS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}
_LONGEST_NUMBER = 100
"""A longer number stays text: converting it can take minutes, or overflow."""
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH}"
_MERGE = "tag:yaml.org,2002:merge"


class YamlError(ValueError):
    def __init__(self, reason: str, line: int) -> None:
        super().__init__(f"line {line}: {reason}")
        self.reason = reason
        self.line = line


class YamlLimitError(YamlError):
    """The document may be valid, but it is past a limit."""


class YamlMap(dict[str, Any]):
    """A mapping that remembers how it was written."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line
        self.lines: dict[str, int] = {}
        """The line of each key."""
        self.spelling: dict[str, str] = {}
        """Each scalar value as it was typed: YAML reads `1.10` as 1.1 and `no` as false."""


class YamlList(list[Any]):
    """A list that remembers how its scalars were typed, by index."""

    def __init__(self) -> None:
        super().__init__()
        self.spelling: dict[int, str] = {}


def parse_yaml(text: str, *, duplicates: list[str] | None = None) -> Any:
    """Parse one document. Dates stay text, and a tag such as `!!js` is ignored.

    A repeated key is an error, unless `duplicates` is given to collect them; then the last wins.
    """
    try:
        _check_limits(text)
        loader = _Loader(text)
        return _build(loader.get_single_node(), loader, duplicates)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        reason = ", ".join(filter(None, (error.context, error.problem)))
        line = mark.line + 1 if mark else 1
        # libyaml reads brackets ahead of our check, and may meet its own limit first.
        if "maximum nesting depth" in reason:
            raise YamlLimitError(_TOO_DEEP, line) from error
        raise YamlError(reason, line) from error
    except yaml.reader.ReaderError as error:
        line = text.partition(chr(error.character))[0].count("\n") + 1
        raise YamlError(f"{error.reason} (is the file saved as UTF-8?)", line) from error


def _check_limits(text: str) -> None:
    """Walk the flat event stream first, since composing the tree recurses in C."""
    values = 0
    anchors: dict[str, tuple[int, int]] = {}  # The size and height of each finished anchor.
    open_nodes: list[list[Any]] = []  # Anchor, values before it, and the deepest level reached.
    for event in yaml.parse(text, Loader=_Loader):
        level = len(open_nodes)
        if isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 100
            values += size
            if event.anchor:
                anchors[event.anchor] = (size, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            level += 1
            open_nodes.append([event.anchor, values, level])
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, level = open_nodes.pop()
            if anchor:
                anchors[anchor] = (values - before, level - len(open_nodes))
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                reason = f"*{event.anchor} is no finished anchor (quote text that starts with *)"
                raise YamlError(reason, _line(event))
            size, height = anchors[event.anchor]
            values += size
            level += height
        if open_nodes:
            open_nodes[-1][2] = max(open_nodes[-1][2], level)
        if level > MAX_DEPTH:
            raise YamlLimitError(_TOO_DEEP, _line(event))
        if values > MAX_VALUES:
            reason = f"more than the limit of {MAX_VALUES:,} values, with aliases expanded"
            raise YamlLimitError(reason, _line(event))


def _build(node: yaml.Node | None, loader: Any, duplicates: list[str] | None) -> Any:
    if node is None:
        return None
    if isinstance(node, yaml.ScalarNode):
        if node.tag not in _TYPED_SCALARS or len(node.value) > _LONGEST_NUMBER:
            return node.value
        try:
            return loader.construct_object(node)
        except (ValueError, KeyError, IndexError):
            raise YamlError(f"{node.value[:40]!r} does not fit its type", _line(node)) from None
    if isinstance(node, yaml.SequenceNode):
        items = YamlList()
        for index, item in enumerate(node.value):
            items.append(_build(item, loader, duplicates))
            if isinstance(item, yaml.ScalarNode):
                items.spelling[index] = item.value
        return items

    mapping = YamlMap(_line(node))
    merged: list[Any] = []
    for key_node, value_node in node.value:
        value = _build(value_node, loader, duplicates)
        if key_node.tag == _MERGE:
            merged += value if isinstance(value, list) else [value]
            continue
        if not isinstance(key_node, yaml.ScalarNode):
            raise YamlError("a key must be text (quote text that starts with {)", _line(key_node))
        key = key_node.value
        if key in mapping:
            if duplicates is None:
                raise YamlError(f"the key {key!r} is given twice", _line(key_node))
            duplicates.append(key)
            mapping.spelling.pop(key, None)
        mapping[key] = value
        mapping.lines[key] = _line(key_node)
        if isinstance(value_node, yaml.ScalarNode):
            mapping.spelling[key] = value_node.value
    for defaults in merged:
        if not isinstance(defaults, YamlMap):
            raise YamlError("<< needs a mapping", mapping.line)
        for key in [key for key in defaults if key not in mapping]:
            mapping[key] = defaults[key]
            mapping.lines[key] = defaults.lines[key]
            if key in defaults.spelling:
                mapping.spelling[key] = defaults.spelling[key]
    return mapping


def _line(item: Any) -> int:
    return int(item.start_mark.line) + 1
