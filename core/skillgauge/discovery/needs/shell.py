"""What shell code needs."""

import re
from collections.abc import Iterator

import tree_sitter_bash
from attrs import evolve
from tree_sitter import Node

from skillgauge.discovery.needs.commands import needs_of_command, paths_in, variable
from skillgauge.discovery.needs.syntax import line_of, parse, text_of
from skillgauge.kernel import Need

_FUNCTION = re.compile(r"^[ \t]*(?:function[ \t]+([\w:.-]+)|([\w:.-]+)[ \t]*\(\))", re.MULTILINE)
_LOOK_UP = r"\b(?:command -v|which|type|hash) +\"?([\w.+-]+)"
_GIVES_UP = r"\b(?:exit [1-9]|die\b|fail\b)"
_INSISTS = (
    re.compile(rf"^[ \t]*{_LOOK_UP}[^|\n]*\|\|[^|}}]{{0,300}}?{_GIVES_UP}", re.MULTILINE),
    re.compile(
        rf"^[ \t]*if ! +{_LOOK_UP}[^|\n;]{{0,20}}(?<!&& )[;\n]\s*then"
        rf"(?:(?!\b(?:fi|if|else|elif)\b).){{0,400}}{_GIVES_UP}",
        re.MULTILINE | re.DOTALL,
    ),
)


def functions_in(source: str) -> set[str]:
    return {first or second for first, second in _FUNCTION.findall(source)}


def needs_of_shell(source: str) -> Iterator[Need]:
    nodes = list(_walk(source))
    own = functions_in(source)
    # A script that looks for a program first can do without it, unless it then gives up.
    looked_up = set(re.findall(_LOOK_UP, source))
    insisted = {name for pattern in _INSISTS for name in pattern.findall(source)}
    assigned = {text_of(node, "name") for node, _ in nodes if node.type == "variable_assignment"}
    for node, conditional in nodes:
        line = line_of(node)
        if node.type == "command":
            for need in needs_of_command(_words(node), line, optional=conditional):
                if need.name in looked_up:
                    yield evolve(need, optional=need.name not in insisted)
                elif need.name not in own:
                    yield need
        elif node.type == "variable_name" and text_of(node) not in assigned:
            is_checked = re.match(r"\$\{\w+:?\?", text_of(node.parent)) is not None
            if text_of(node).isupper():
                yield from variable(text_of(node), line, required=is_checked and not conditional)
        elif node.type in ("word", "string_content", "raw_string"):
            yield from paths_in(text_of(node), line, optional=True)


def _walk(source: str) -> Iterator[tuple[Node, bool]]:
    """Each node, and whether it runs only on some condition."""
    waiting = [(parse(tree_sitter_bash.language(), source.encode(errors="replace")), False)]
    while waiting:
        node, conditional = waiting.pop()
        yield node, conditional
        for child in reversed(node.named_children):
            waiting.append((child, conditional or _is_branch(node, child)))


def _words(command: Node) -> list[str]:
    arguments = map(text_of, command.children_by_field_name("argument"))
    return [word.strip("\"'") for word in (text_of(command, "name"), *arguments)]


def _is_branch(parent: Node, child: Node) -> bool:
    if parent.type == "list":
        # Either side of `||` may fail, and what follows a test runs only if that holds.
        first = parent.children[0]
        is_tested = first.type == "test_command" and child != first
        return is_tested or parent.children[1].type == "||"
    if parent.type == "function_definition":
        return text_of(parent, "name") != "main"
    return parent.type in ("if_statement", "case_item", "ERROR")
