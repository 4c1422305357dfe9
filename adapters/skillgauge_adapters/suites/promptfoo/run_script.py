"""Runs one of promptfoo's Python assertions on standard input, and prints the verdict.

It runs in the sandbox, on whichever Python is installed there.
"""

from __future__ import annotations

import json
import math
import os
import re
import sys
from typing import Any, NoReturn

_NOT_GIVEN = ("test", "provider", "providerResponse", "logProbs", "metadata", "trace")


def _end(passed: bool | None, points: float | None, reason: object = "") -> NoReturn:
    verdict = {"passed": passed, "points": points, "reason": str(reason)[:300]}
    sys.stdout.write(f"\n{json.dumps(verdict)}\n")
    sys.stdout.flush()
    os._exit(0)  # The script may catch any exception.


class _Context(dict):  # type: ignore[type-arg]
    def __missing__(self, key: str) -> NoReturn:
        self.get(key)
        raise KeyError(key)

    def get(self, key: str, default: Any = None) -> Any:
        if key in _NOT_GIVEN:
            _end(None, None, f"it reads context[{key!r}]")
        return super().get(key, default)


def _result(task: dict[str, Any]) -> Any:
    inline = f"import json\ndef main(output, context):\n{task.get('body')}\n"
    module = sys.modules["script"] = type(sys)("script")
    exec(compile(task.get("module", inline), "script", "exec", dont_inherit=True), vars(module))
    function: Any = module
    for name in (task.get("function", "main") or "get_assert").split("."):
        function = getattr(function, name)
    result = function(sys.stdin.buffer.read().decode(), _Context(task["context"]))
    if hasattr(result, "__await__"):
        import asyncio

        result = asyncio.run(result)
    return json.loads(json.dumps(result, allow_nan=False))


def _conclude(result: Any, threshold: float | None, is_negated: bool) -> NoReturn:
    if str(result).lower() in ("true", "false"):
        passed = (str(result).lower() == "true") != is_negated
        _end(passed, int(passed))
    if isinstance(result, str) and result.startswith("{"):
        result = json.loads(result)
    if isinstance(result, dict):
        said, score = result.get("pass", result.get("pass_")), result["score"]
        is_number = type(score) in (int, float) and math.isfinite(score)
        if isinstance(said, bool) and is_number and isinstance(result["reason"], str):
            passed = said and (threshold is None or score >= threshold)
            _end(passed != is_negated, score, result["reason"])
    elif number := re.match(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", str(result)):
        score = float(number[0])
        passed = score > 0 if threshold is None else score >= threshold
        _end(passed != is_negated, score, f"it gave {score:g}")
    _end(False, 0, "it gave no boolean, no number, and no {pass, score, reason}")


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as file:
        given = json.load(file)
    try:
        _conclude(_result(given), given["threshold"], given["negated"])
    except (Exception, SystemExit) as error:
        _end(False, 0, repr(error))
