"""What Python code needs, and the files in which it lists its packages."""

import ast
import re
import sys
import tomllib
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from attrs import evolve

from skillgauge.discovery.needs.commands import (
    lines_called_optional,
    needs_of_command,
    paths_in,
    requirement,
    variable,
)
from skillgauge.kernel import Need

INTERPRETER = Need("program", "python3", alternatives=("python",))

_SCRIPT_BLOCK = re.compile(r"^# /// script$\n((?:^#(?: .*)?$\n)+?)^# ///$", re.MULTILINE)
_SPAWNS = re.compile(
    r"subprocess\.(run|call|check_call|check_output|Popen)|os\.(system|popen)"
    r"|asyncio\.create_subprocess_(exec|shell)"
)
_BRANCHES = (ast.If, ast.IfExp, ast.Try, ast.match_case, ast.BoolOp)


def needs_of_python(source: str) -> Iterator[Need]:
    """Raises `SyntaxError` or `ValueError`. An import is named as its module is."""
    if block := _SCRIPT_BLOCK.match(source, max(0, source.find("# /// script\n"))):
        fields = tomllib.loads(re.sub(r"(?m)^# ?", "", block[1]))
        yield from _of_project(fields, source, block.start())
    with warnings.catch_warnings(action="ignore"):
        nodes = list(_walk(ast.parse(source)))
    calls = [(_name(node.func), node) for node, _ in nodes if isinstance(node, ast.Call)]
    looked_up = {_text(c.args[0]) for name, c in calls if name.endswith("which") and c.args}
    assigned = {
        _name(node.targets[0]): node.value for node, _ in nodes if isinstance(node, ast.Assign)
    }
    for node, conditional in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom) and not block:
            # One that is indented is in a function or a branch, which may never run.
            optional = node.col_offset > 0
            for module in _modules(node):
                yield Need("python-package", module, line=node.lineno, optional=optional)
        elif isinstance(node, ast.Call) and node.args and _SPAWNS.fullmatch(_name(node.func)):
            words = _words(node.args[0], assigned)
            optional = conditional or not looked_up.isdisjoint(words[:1])
            yield from needs_of_command(words, node.lineno, optional=optional)
        elif isinstance(node, ast.Call) and _name(node.func) in ("os.getenv", "os.environ.get"):
            yield from variable("".join(map(_text, node.args[:1])), node.lineno, required=False)
        elif isinstance(node, ast.Subscript) and _name(node.value) == "os.environ":
            if isinstance(node.ctx, ast.Load) and (name := _text(node.slice)):
                yield from variable(name, node.lineno, required=not conditional)
        elif isinstance(node, ast.Constant) and _text(node).startswith("/"):
            yield from paths_in(_text(node), node.lineno, optional=conditional)


def needs_of_pyproject(source: str) -> Iterator[Need]:
    project = tomllib.loads(source).get("project")
    return _of_project(project if isinstance(project, dict) else {}, source, 0)


def needs_of_requirements(source: str) -> Iterator[Need]:
    optional = lines_called_optional(source)
    for line, text in enumerate(source.split("\n"), 1):
        for need in requirement(text.partition("#")[0].strip(" \\"), line, declared=True):
            yield evolve(need, optional=line in optional)


def _of_project(fields: Mapping[str, Any], source: str, start: int) -> Iterator[Need]:
    def line(text: str) -> int:
        return source.count("\n", 0, max(start, source.find(text, start))) + 1

    if isinstance(version := fields.get("requires-python"), str):
        yield evolve(INTERPRETER, line=line("requires-python"), declared=True, version=version)
    listed = fields.get("dependencies")
    for text in map(str, listed if isinstance(listed, list) else ()):
        yield from requirement(text, line(text), declared=True)


def _walk(root: ast.AST) -> Iterator[tuple[ast.AST, bool]]:
    """Each node, and whether it runs only on some condition."""
    waiting = [(root, False)]
    while waiting:
        node, conditional = waiting.pop()
        yield node, conditional
        is_main = isinstance(node, ast.If) and _name(getattr(node.test, "left", node)) == "__name__"
        inside = conditional or (isinstance(node, _BRANCHES) and not is_main)
        waiting += [(child, inside) for child in reversed(list(ast.iter_child_nodes(node)))]


def _modules(node: ast.Import | ast.ImportFrom) -> Iterator[str]:
    names = [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        names = [node.module] if node.module and not node.level else []
    tops = (name.partition(".")[0] for name in names)
    return (top for top in tops if top not in sys.stdlib_module_names)


def _words(command: ast.expr, assigned: Mapping[str, ast.expr]) -> list[str]:
    """A command's words, with `?` for each that is not known before the program runs."""

    def value(node: ast.expr) -> ast.expr:
        return assigned.get(node.id, node) if isinstance(node, ast.Name) else node

    command = value(command)
    if isinstance(command, ast.List | ast.Tuple):
        return [_text(value(item)) or "?" for item in command.elts]
    parts = command.values if isinstance(command, ast.JoinedStr) else [command]
    return "".join(_text(part) or "?" for part in parts).split()


def _name(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_name(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "?"


def _text(node: ast.AST) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
