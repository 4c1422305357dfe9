"""The Python expressions of waza's `code` grader. The commonest need no sandbox."""

import ast
import re
import shlex

from skillgauge_adapters.suites.builder import CaseBuilder

_LONGEST = 2000
_BUILT_IN = ("len", "any", "all", "str", "int", "float", "bool", "list", "dict")
_EVALUATE = (
    "import re, sys; output = sys.stdin.buffer.read().decode(errors='replace'); "
    "sys.exit(not eval(sys.argv[1]))"
)


def add_expression(builder: CaseBuilder, source: str, weight: float) -> None:
    try:
        tree = ast.parse(source.strip(), mode="eval").body if len(source) <= _LONGEST else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    is_all = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
    found = [_as_pattern(part) for part in (tree.values if is_all else [tree])]  # type: ignore[union-attr]
    if None in found:
        if tree and _reads_only_the_output(tree):
            script = shlex.join(["python3", "-I", "-c", _EVALUATE, source.strip()])
            builder.check_by_script(source, script, weight)
        else:
            label = f"the code `{source.strip()[:80]}`"
            builder.cannot_run(label, "of waza's values, only `output` can be given to it")
        return
    for pattern, wanted in filter(None, found):
        builder.check(
            "matches_regex" if wanted else "not_matches_regex", pattern, weight, flags="s"
        )


def _reads_only_the_output(tree: ast.expr) -> bool:
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names} <= {"output", "re", *_BUILT_IN, *own}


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
            if minds_case or (minds_case is not None and text == text.lower()):
                pattern = re.escape(text) if minds_case else f"(?i:{re.escape(text)})"
                return pattern, isinstance(test, ast.In)
        case ast.Compare(length, [ast.Gt() | ast.GtE() as test], [ast.Constant(int(size))]):
            if ast.unparse(length) == "len(output)" and size < 10_000:
                return f".{{{size + isinstance(test, ast.Gt)}}}", True
    return None
