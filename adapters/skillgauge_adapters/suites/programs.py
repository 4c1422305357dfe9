"""Checks that are programs. Each becomes a `command`, which runs only in the sandbox."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from skillgauge.kernel import COMMAND
from skillgauge_adapters.suites.builder import CHECKS_FOLDER, CaseBuilder
from skillgauge_adapters.suites.fields import Fields

_WORKSPACE = 'export WAZA_WORKSPACE_DIR="$PWD" EVALUATE_WORKSPACE="$PWD"'
_THEIR_RECORDS = re.compile(rb"WAZA_GRADING_CONTEXT|EVALUATE_(GRADER_INPUT|ASSETS|ARTIFACT_DIR)")
_SCRIPT_NAME = re.compile(r"[\w./-]+\.(py|sh|[cm]?js|ts|rb|ps1)")
_SEARCH = (
    "import re,sys; sys.exit(bool(re.search(sys.argv[1], sys.stdin.read())) == (len(sys.argv) > 2))"
)
_STREAMS = {
    f"{prefix}{name}_{how}": (stream, how)
    for stream, names in (("out", ("stdout", "std_output")), ("err", ("stderr", "std_error")))
    for prefix, name in zip(("", "expected_"), names, strict=True)
    for how in ("contains", "matches", "not_matches")
}
_PRINTS_NO_FAILURE = """! grep -Eq '"passed": *false' <<<"$said\""""
_AS_JSON = (
    "import json,sys; print(json.dumps({'output': sys.stdin.read(), 'outcome': {}, 'errors': []}))"
)


def add_command(builder: CaseBuilder, fields: Fields, weight: float) -> None:
    """A shell command, with the exit code and the output that it must have."""
    words = [fields.text("command", "command_to_run"), fields.optional("command_arguments") or ""]
    command = " ".join([*filter(None, words), *map(shlex.quote, fields.texts("args"))])
    if folder := fields.optional("cwd", "sub_path"):
        command = f"cd {shlex.quote(folder)} && {command}"
    tests = []
    for key, (stream, how) in _STREAMS.items():
        for text in fields.texts(key):
            pattern = re.escape(text) if how == "contains" else text
            pattern = f"(?i){pattern}" if key.startswith("expected_") else pattern
            words = ["python3", "-c", _SEARCH, pattern, *(["not"] if how == "not_matches" else [])]
            tests.append(f'{shlex.join(words)} <"$TMPDIR/{stream}"')
    code = fields.whole("expected_exit_code")
    # Of the two tools that have this check, one takes any code unless it is told.
    if code is not None or "command" in fields.keys:
        tests.insert(0, f"[ $code = {code or 0} ]")
    if tests == ["[ $code = 0 ]"]:
        builder.check(COMMAND, command, weight)
        return
    caught = '>"$TMPDIR/out" 2>"$TMPDIR/err"; code=$?; cat "$TMPDIR/out" "$TMPDIR/err"'
    script = f"({command}\n) </dev/null {caught}\n[ $code != 127 ] || exit 127\n"
    builder.check_by_script(command, script + " && ".join(tests), weight)


def add_program(
    builder: CaseBuilder,
    label: str,
    words: Sequence[str],
    folder: Path,
    weight: float,
    *,
    takes_json: bool = False,
    prints_verdict: bool = True,
) -> None:
    """A grader that reads the answer on its standard input. `folder` holds its scripts.

    With `prints_verdict`, it may exit 0 and still say that the answer failed.
    """
    sources = [" ".join(words).encode()]
    placed = []
    for word in words:
        if _SCRIPT_NAME.fullmatch(word) and (script := builder.find(word, folder)):
            # With its helpers, unless it lies among the suite's own files.
            has_own_folder = not builder.path.resolve().is_relative_to(script.parent.resolve())
            whole = script.parent if has_own_folder else script
            to = f"{CHECKS_FOLDER}/{whole.name}"
            sources += (file.content for file in builder.hide(whole.name, whole.parent, to=to))
            word = f"{to}/{script.name}" if has_own_folder else to
        elif _SCRIPT_NAME.fullmatch(word) and "/" in word and word not in builder.files:
            builder.block(f"the script {word} of its {label} is missing")
        placed.append(word)
    if found := next(filter(None, map(_THEIR_RECORDS.search, sources)), None):
        builder.cannot_decide(label, f"it reads {found[0].decode()}, another tool's record")
        return
    given = f"python3 -c {shlex.quote(_AS_JSON)}" if takes_json else "cat"
    text = (
        f'{_WORKSPACE}; said=$({given} | {shlex.join(placed)}); code=$?; echo "$said"\n'
        f"[ $code = 0 ] || exit $code; {_PRINTS_NO_FAILURE if prints_verdict else 'true'}"
    )
    builder.check_by_script(" ".join(words), text, weight)
