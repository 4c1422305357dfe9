"""promptfoo's assertions in JavaScript and Python. Each becomes a command for the sandbox."""

import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from skillgauge.files.javascript_values import SPACE, stringify
from skillgauge.kernel import LAST_MESSAGE_FILE
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.promptfoo.references import FILE, References, is_file

LANGUAGES = {"javascript": "run_script.cjs", "python": "run_script.py"}

_PURE_MODULES = """
__future__ assert ast base64 collections csv crypto dataclasses datetime decimal difflib enum
fractions functools hashlib html io itertools json math operator path re statistics string textwrap
typing unicodedata url util xml
"""
_IMPORTS = {
    "javascript": r"""\b(?:require\s*\(|import\s*\(|import\b[^'"\n]*)\s*['"](?:node:)?([^'"/]*)""",
    "python": r"(?m)(?:^|;)\s*(?:from\s+([\w.]+)\s+import\b|import\s+([\w., ]+))",
}
_REACHES_OUT = re.compile(r"\bprocess\.\w|(?<![.\w])(fetch|open|__import__)\(|__dirname|__file__")
_NEEDS_MORE = "it needs more than the answer and the test's variables"


def add_script(
    builder: CaseBuilder,
    references: References,
    language: str,
    source: str,
    task: Mapping[str, Any],
    weight: float,
) -> str:
    """Returns the check's text. Raises `ValueError` if the script needs what the sandbox lacks."""
    label = source.removeprefix(FILE)
    if is_file(source):
        name, _, function = label.partition(":")
        if not re.search(r"\.[cm]?js$" if language == "javascript" else r"\.py$", name):
            raise ValueError(f"{name} is not a plain {language} file")
        source = references.text(references.path(name))
        task = {**task, "module": source, "function": function}
    else:
        task = {
            **task,
            "body": _python_body(source) if language == "python" else source.rstrip(SPACE),
        }
    imported = " ".join("".join(found) for found in re.findall(_IMPORTS[language], source))
    modules = {word.partition(".")[0] for word in re.sub(r"\bas\s+\w+|,", " ", imported).split()}
    if _REACHES_OUT.search(source) or modules - set(_PURE_MODULES.split()):
        raise ValueError(_NEEDS_MORE)
    return builder.check_by_runner(
        f"{'not ' * task['negated']}{label}",
        files(__package__) / LANGUAGES[language],
        stringify(dict(task)),
        weight,
        reads=LAST_MESSAGE_FILE,
    )


def _python_body(source: str) -> str:
    if "\n" not in source:
        return f"    return {source}"
    indent = re.search(r"(?m)^(?!\s*$)\s+", source)
    return "\n".join((indent[0] if indent else "    ") + line for line in source.split("\n"))
