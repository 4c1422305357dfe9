"""What JavaScript needs. TypeScript is read by the same grammar, which steps over its types."""

import re
from collections.abc import Iterator
from functools import cache

import tree_sitter_javascript
from tree_sitter import Node

from skillgauge.discovery.needs.commands import needs_of_command, variable
from skillgauge.discovery.needs.syntax import line_of, parse, text_of
from skillgauge.kernel import Need

_CAN_SPAWN = re.compile(r"child_process|\bexeca\b|cross-spawn|Bun\.spawn")
# A plain `.exec` is far more often a regular expression's or a database's.
_SPAWN = (
    r"\b(?:spawn\w*|execFile\w*|execSync|execAsync|execa\w*)(?:\$\d+)?(?=\()"
    r"|(?:(?<![\w.])|(?<=\bcp\.)|(?<=[pP]rocess\.))exec(?=\()"
)
_DEFAULT = re.compile(r"""(?:\A|\?\?\s*|\|\|\s*)["']([^"']+)["']\Z|\.default\(["']([^"']+)["']\)""")
# Not `try`: around a spawn it mostly turns a failure into a message, and is no way round it.
_BRANCHES = ("if_statement", "switch_case", "ternary_expression", "catch_clause")
_VALUE_OF = {
    "variable_declarator": "value",
    "pair": "value",
    "assignment_pattern": "right",
    "object_assignment_pattern": "right",
}
_NAMES_NOTHING = re.compile(r"cmd|command|file|name|path|bin|program|executable|shell|\w{1,2}")
_LONGEST_VALUE = 500
_MOST_LEVELS = 50


def needs_of_javascript(source: str) -> Iterator[Need]:
    can_spawn = _CAN_SPAWN.search(source)
    if not can_spawn and "process.env." not in source:
        return
    content = source.encode(errors="replace")
    root = parse(tree_sitter_javascript.language(), content)

    def names(pattern: str) -> Iterator[Node]:
        """The identifiers that match a pattern.

        A bundle has millions of nodes, so the text is searched and the tree only confirms.
        """
        for found in re.finditer(pattern.encode(), content):
            node = root.descendant_for_byte_range(*found.span())
            if node and "identifier" in node.type:
                yield node

    @cache
    def only_value(name: str) -> str | None:
        """Scopes are not followed, so a name counts only if the file gives it one value."""
        bound = (node.parent for node in names(rf"(?<![\w$]){re.escape(name)}(?=\s*[:=])"))
        values = {
            _default(node.child_by_field_name(_VALUE_OF[node.type]))
            for node in bound
            if node and node.type in _VALUE_OF
        } - {None}
        return values.pop() if len(values) == 1 else None

    for node in names(r"(?<=process\.env\.)\w+"):
        yield from variable(text_of(node), line_of(node), required=False)
    for node in names(_SPAWN) if can_spawn else ():
        if not (argument := _first_argument(node)):
            continue
        command, optional = _default(argument), _is_conditional(node)
        if argument.type == "template_string":
            command = text_of(argument)[1:-1]
        elif argument.type in ("identifier", "member_expression"):
            # Plugins mostly spawn a setting, such as `config.toolPath`, which has a default.
            name = text_of(argument).rpartition(".")[2]
            command = only_value(name)
            optional |= _NAMES_NOTHING.fullmatch(name) is not None
        yield from needs_of_command((command or "").split(), line_of(node), optional=optional)


def _first_argument(function: Node) -> Node | None:
    call = function.parent
    if call and call.type == "member_expression":
        call = call.parent
    arguments = call.child_by_field_name("arguments") if call else None
    return arguments.named_child(0) if arguments and arguments.named_child_count else None


def _default(value: Node | None) -> str | None:
    """The text that an expression is, or falls back on."""
    if value is None or value.end_byte - value.start_byte > _LONGEST_VALUE:
        return None
    kinds = ("string", "binary_expression", "call_expression")
    found = _DEFAULT.search(text_of(value)) if value.type in kinds else None
    return (found[1] or found[2]) if found else None


def _is_conditional(node: Node) -> bool:
    for _ in range(_MOST_LEVELS):
        if (parent := node.parent) is None:
            return False
        if parent.type in _BRANCHES:
            return True
        node = parent
    return True
