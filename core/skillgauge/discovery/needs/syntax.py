"""Parsing with tree-sitter, which gives a tree even for code with errors in it."""

from tree_sitter import Language, Node, Parser


def parse(grammar: object, content: bytes) -> Node:
    return Parser(Language(grammar)).parse(content).root_node


def text_of(node: Node | None, field: str | None = None) -> str:
    node = node.child_by_field_name(field) if node and field else node
    return (node.text or b"").decode(errors="replace") if node else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1
