"""The commonest expressions of waza's `code` grader, read as checks and never run."""

import ast
import re

from skillgauge_adapters.suites.builder import CaseBuilder

_LONGEST = 2000


def add_expression(builder: CaseBuilder, source: str, weight: float) -> None:
    try:
        tree = ast.parse(source.strip()[:_LONGEST], mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    is_all = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
    found = [_as_pattern(part) for part in (tree.values if is_all else [tree])]  # type: ignore[union-attr]
    if None in found:
        builder.cannot_run(
            f"the code `{source.strip()[:80]}`",
            "only tests of `output` for text or length are read",
        )
        return
    for pattern, wanted in filter(None, found):
        builder.check(
            "matches_regex" if wanted else "not_matches_regex", pattern, weight, flags="s"
        )


def _as_pattern(node: ast.expr | None) -> tuple[str, bool] | None:
    """The expression as a pattern, and whether that pattern must match."""
    match node:
        case ast.BoolOp(ast.Or(), choices):
            found = [each for each in map(_as_pattern, choices) if each and each[1]]
            return (
                ("|".join(each for each, _ in found), True) if len(found) == len(choices) else None
            )
        case ast.Compare(ast.Constant(str(text)), [ast.In() | ast.NotIn() as test], [place]) if (
            text
        ):
            minds_case = {"output": True, "output.lower()": False}.get(ast.unparse(place))
            if minds_case is not None:
                pattern = re.escape(text) if minds_case else f"(?i:{re.escape(text)})"
                return pattern, isinstance(test, ast.In)
        case ast.Compare(length, [ast.Gt() | ast.GtE() as test], [ast.Constant(int(size))]):
            if ast.unparse(length) == "len(output)" and size < 10_000:
                return f".{{{size + isinstance(test, ast.Gt)}}}", True
    return None
