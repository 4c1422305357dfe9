"""promptfoo's Nunjucks templates, rendered by Jinja in its sandbox.

The two languages share their syntax. Values print and compare as in JavaScript, and what might
come out otherwise than in Nunjucks is refused.
"""

import functools
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any

from jinja2 import ChainableUndefined, Template, TemplateError, Undefined, nodes
from jinja2.runtime import LoopContext
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from skillgauge.files import javascript_values as js

_MOST_CHARACTERS = 4_000_000
_MOST_STEPS = 20_000
_RETURN = "\U0010fffd"
"""Stands in for a carriage return, which Jinja would drop."""
_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_UNLIKE_IN_A_TAG = re.compile(r"\\[^\\nt'\"]|\b(True|False|None|_conversation|__\w+)\b")
_LOOP_FACTS = {"index", "index0", "revindex", "revindex0", "first", "last", "length"}
_PLAIN_NODES = "Template Output TemplateData Name Const List Getattr Getitem Filter Operand"
_steps: ContextVar[Iterator[int]] = ContextVar("steps")


class TemplateRefused(ValueError):
    """The template cannot be rendered as promptfoo would render it."""


class Environment(dict[str, Any]):
    """What `env` means in a template: the suite's own variables, and never the user's."""


class _Unset(ChainableUndefined):
    """A variable that only the user's environment could give. It may have a default."""


def rendered(template: str, variables: Mapping[str, Any]) -> str:
    if not re.search(r"\{[{%#]|#\}", template):
        return template
    _steps.set(iter(range(_MOST_STEPS, 0, -1)))
    text = ""
    try:
        for part in _compiled(template).generate({"null": None, **variables}):
            text = _bounded(text + part)
    except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        opening = " ".join(template.split())[:60]
        raise TemplateRefused(f"the template {opening!r} cannot be rendered: {error}") from None
    return text.replace(_RETURN, "\r")


@functools.lru_cache(maxsize=256)
def _compiled(template: str) -> Template:
    code = re.sub(r"(?s)\{% *raw *%\}.*?\{% *endraw *%\}|\{#.*?#\}", "", template)
    if found := _UNLIKE_IN_A_TAG.search(" ".join(_TAG.findall(code))) or re.search(r"#\}", code):
        raise ValueError(f"{found[0]} is not supported")
    tree = _AsJavascript().visit(_JINJA.parse(template.replace("\r", _RETURN)))
    return _JINJA.from_string(tree.set_lineno(1).set_environment(_JINJA))


class _AsJavascript(NodeTransformer):
    """Turns each operator into a filter that has JavaScript's meaning."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        kind, inner = type(node).__name__, list(node.iter_child_nodes())
        node = super().generic_visit(node)
        match node:
            case nodes.If() | nodes.CondExpr():
                node.test = _call("is true", node.test)
            case nodes.For() if not (node.test or node.recursive):
                node.iter = _call(
                    "pairs" if isinstance(node.target, nodes.Tuple) else "items", node.iter
                )
            case nodes.And() | nodes.Or():
                return _call(node.operator, node.left, node.right)
            # The two languages bind the other operators in different orders.
            case nodes.Not() if not any(map(_is_operation, inner)):
                return nodes.Not(_call("is true", node.node))
            case nodes.Compare(ops=[only]) if not isinstance(inner[0], nodes.Compare):
                return _call(only.op, node.expr, only.expr)
            case nodes.Concat() if not any(map(_is_operation, inner)):
                return _call("~", *node.nodes)
            case nodes.BinExpr() if not any(map(_is_operation, inner)):
                return _call(node.operator, node.left, node.right)
            case nodes.Tuple(ctx="store") | nodes.Neg(node=nodes.Const()) | nodes.Assign():
                pass
            case nodes.Filter() if node.name not in _FILTERS:
                raise ValueError(f"the filter `{node.name}` is not supported")
            case _ if kind not in _PLAIN_NODES.split():
                raise ValueError("only variables, filters, `if`, `for` and `set` are supported")
        return node

    def visit_For(self, node: nodes.For) -> nodes.Node:
        if node.find(nodes.Assign):
            raise ValueError("`set` inside `for` is not supported")
        return self.generic_visit(node)


def _is_operation(node: nodes.Node) -> bool:
    return isinstance(node, nodes.BinExpr | nodes.Compare | nodes.Concat)


def _call(name: str, first: nodes.Node, *others: nodes.Node) -> nodes.Filter:
    if name not in _OPERATORS:
        raise ValueError(f"the operator `{name}` is not supported")
    arguments = [first, *others]
    return nodes.Filter(nodes.Const(name), "operator", arguments, [], None, None)


class _Jinja(SandboxedEnvironment):
    def getitem(self, obj: Any, argument: Any) -> Any:
        key = _text(argument)
        if isinstance(obj, dict):
            missing = _Unset(name=key) if isinstance(obj, Environment) else self.undefined()
            return obj.get(key, missing)
        if isinstance(obj, LoopContext) and key in _LOOP_FACTS:
            return getattr(obj, key)
        if isinstance(obj, str | list) and key == "length":
            return _length(obj)
        if isinstance(obj, str | list) and key.isdecimal() and int(key) < len(obj):
            return _items(obj)[int(key)]
        return self.undefined()

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)


def _is_missing(value: Any) -> bool:
    return value is None or isinstance(value, Undefined)


def _text(value: Any) -> str:
    if isinstance(value, _Unset):
        raise ValueError("it reads the environment, which a suite is not shown")
    return "" if _is_missing(value) else _bounded(js.to_string(value))


def _bounded(text: str) -> str:
    if len(text) > _MOST_CHARACTERS:
        raise ValueError(f"it makes over {_MOST_CHARACTERS:,} characters")
    return text


def _string(value: Any) -> str:
    if not (isinstance(value, str) or _is_missing(value)):
        raise TypeError("a filter for text is given something else")
    return _text(value)


def _items(value: Any) -> list[Any]:
    if isinstance(value, list) or (isinstance(value, str) and len(value) == _length(value)):
        return list(value)
    raise TypeError("a list is needed")


def _length(value: Any) -> int:
    return len(value) if isinstance(value, list | dict) else len(js.code_units(_string(value)))


def _repeated(value: Any) -> Iterator[Any]:
    for item in () if _is_missing(value) else _items(value):
        if not next(_steps.get(), 0):
            raise ValueError(f"its loops take over {_MOST_STEPS:,} steps")
        yield item


def _pairs(value: Any) -> Iterator[Any]:
    return _repeated([[k, value[k]] for k in js.keys(value)] if isinstance(value, dict) else value)


def _is_equal(one: Any, other: Any) -> bool:
    if _is_missing(one) or _is_missing(other):
        return _is_missing(one) and _is_missing(other)
    if not (isinstance(one, str) and isinstance(other, str)):
        one, other = _number(one), _number(other)
    return bool(one == other)


def _number(value: Any) -> float:
    if not isinstance(value, int | float):
        raise TypeError("an operator for numbers is given something else")
    return float(value)


def _is_in(part: Any, whole: Any) -> bool:
    if isinstance(whole, list):
        return any(type(each) is type(part) and _is_equal(each, part) for each in whole)
    return _string(part) in (whole if isinstance(whole, dict) else _string(whole))


def _joined(*parts: Any) -> str:
    if any(map(_is_missing, parts)):
        raise TypeError("it joins a value that is not set")
    return _bounded("".join(map(_text, parts)))


def _added(one: Any, other: Any) -> str | float:
    is_text = isinstance(one, str) or isinstance(other, str)
    return _joined(one, other) if is_text else _number(one) + _number(other)


def _default(value: Any, otherwise: Any = None, if_false: Any = False) -> Any:
    is_given = js.is_truthy(value) if if_false else not isinstance(value, Undefined)
    return value if is_given else otherwise


def _replace(value: Any, old: Any, new: Any, most: int = -1) -> Any:
    if not isinstance(value, str):
        return _text(value).replace(_text(old), _text(new), most) if type(value) is int else value
    if value.count(_text(old)) * len(_text(new)) > _MOST_CHARACTERS:
        raise ValueError(f"it makes over {_MOST_CHARACTERS:,} characters")
    return value.replace(_text(old), _text(new), most)


def _join(items: Any, between: Any = "") -> str:
    text = ""
    for number, item in enumerate(_repeated(items)):
        text = _bounded(text + (_text(between) if number else "") + _text(item))
    return text


def _capitalize(value: Any) -> str:
    text = _string(value).lower()
    return text[:1].upper() + text[1:]


def _dump(value: Any, indent: int = 0) -> Any:
    return value if isinstance(value, Undefined) else _bounded(js.stringify(value, min(indent, 10)))


def _reverse(value: Any) -> Any:
    return "".join(_items(value)[::-1]) if isinstance(value, str) else _items(value)[::-1]


_FILTERS: Mapping[str, Callable[..., Any]] = {
    "upper": lambda value: _string(value).upper(),
    "lower": lambda value: _string(value).lower(),
    "trim": lambda value: _string(value).strip(js.SPACE),
    "capitalize": _capitalize,
    "title": lambda value: " ".join(map(_capitalize, _string(value).split(" "))),
    "replace": _replace,
    "safe": _text,
    "string": _text,
    "default": _default,
    "d": _default,
    "length": _length,
    "join": _join,
    "first": lambda value: next(iter(_items(value)), None),
    "last": lambda value: next(reversed(_items(value)), None),
    "reverse": _reverse,
    "dump": _dump,
    "load": lambda value: json.loads(_string(value)),
}
_OPERATORS: Mapping[str, Callable[..., Any]] = {
    "is true": js.is_truthy,
    "items": _repeated,
    "pairs": _pairs,
    "and": lambda one, other: other if js.is_truthy(one) else one,
    "or": lambda one, other: one if js.is_truthy(one) else other,
    "eq": _is_equal,
    "ne": lambda one, other: not _is_equal(one, other),
    "lt": lambda one, other: _number(one) < _number(other),
    "lteq": lambda one, other: _number(one) <= _number(other),
    "gt": lambda one, other: _number(one) > _number(other),
    "gteq": lambda one, other: _number(one) >= _number(other),
    "in": _is_in,
    "notin": lambda part, whole: not _is_in(part, whole),
    "~": _joined,
    "+": _added,
    "-": lambda one, other: _number(one) - _number(other),
    "*": lambda one, other: _number(one) * _number(other),
    "/": lambda one, other: _number(one) / _number(other),
}

_JINJA = _Jinja(undefined=ChainableUndefined, finalize=_text, keep_trailing_newline=True)
_JINJA.globals.clear()
_JINJA.filters = {**_FILTERS, "operator": lambda name, *values: _OPERATORS[name](*values)}
