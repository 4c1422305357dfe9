"""`evals/cases.yaml`: armory's format, and our own."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import yaml
from attrs import evolve

from skillgauge.files.text import read_text
from skillgauge.files.yaml import YamlMap
from skillgauge.kernel import (
    MAX_TOKENS,
    MAX_TURNS,
    MAX_WEIGHT,
    Assertion,
    Case,
    Service,
    SimulatedUser,
)
from skillgauge.suites.mock_format import MockError, answer_files, read_env, read_mocks
from skillgauge_adapters.suites.builder import CaseBuilder
from skillgauge_adapters.suites.documents import (
    NATIVE_NAME,
    each_case,
    files_named,
    keys_of,
    load,
    located,
    read_suite_text,
)
from skillgauge_adapters.suites.fields import FieldError, Fields
from skillgauge_adapters.suites.fixtures import Fixtures

_HASH = re.compile(r" #[^\s#].*")
_NEEDED_BY_SANDBOX = re.compile(
    r"/+|//.*|/(var|tmp|var/tmp)|/(usr|s?bin|lib\w*|etc|proc|dev|sys|run|trial|skills|plugin)(/.*)?"
)


class CasesYamlReader:
    name = "cases.yaml"

    def find(self, evals: Path) -> Iterable[Path]:
        return files_named(evals, NATIVE_NAME)

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        document = load(path)
        if "cases" not in keys_of(document) and not NATIVE_NAME.fullmatch(path.name):
            return None
        fixtures = Fixtures(path, root)
        with located(path):
            suite = Fields(document, "a suite, with its `cases:` list,", 1)
            if not (entries := suite.items("cases")):
                raise suite.error("cases", "is missing or empty")
            max_tokens = suite.whole("max_tokens", 1, MAX_TOKENS)
            suite_env, suite_mocks = _surroundings(suite, fixtures)
            suite.refuse_slips()
            _refuse_cut_text(read_suite_text(path))
            shared = suite.rest()

        def read_case(fields: Fields, _: int) -> tuple[Case, set[str]]:
            builder = CaseBuilder(path, fields.line, fixtures)
            env, mocks = _surroundings(fields, fixtures)
            builder.env = suite_env | env
            builder.mocks += (*mocks, *suite_mocks)
            builder.block_if_mocked([*shared, *fields.unread])
            return _case(fields, builder, max_tokens)

        read = each_case(path, entries, read_case)
        hidden = {file for case, _ in read for file in case.check_files}
        answers = {content for case, _ in read for content in answer_files(case.mocks)}
        hidden |= {file for case, _ in read for file in case.files if file.content in answers}
        # A folder of fixtures may hold check files, or mocks' answers. Only one that a case names
        # itself stays.
        return [
            evolve(
                case,
                files=tuple(f for f in case.files if f not in hidden or f.path in named),
                suite_extra=shared,
            )
            for case, named in read
        ]


def _case(
    fields: Fields, builder: CaseBuilder, suite_max_tokens: int | None
) -> tuple[Case, set[str]]:
    """The case, and the paths of the files that it names one by one."""
    builder.assertions += map(_assertion, fields.sections("assertions"))
    for written in fields.texts("fixtures"):
        builder.stage(written)
    inline = fields.value("files")
    if inline and not (isinstance(inline, YamlMap) and len(inline) == len(inline.spelling)):
        raise fields.error("files", "maps each path to its text; list files on disk in `fixtures`")
    for name in inline or ():
        builder.stage_text(name, inline.spelling[name])
    _add_check_files(fields, builder)
    _add_pairwise(fields, builder)
    named = {*fields.texts("fixtures"), *(inline or ())}
    if fields.value("turns") and fields.value("user"):
        raise fields.error("user", "takes the place of `turns`; keep one of them")
    case = builder.build(
        fields.text("id"),
        fields.text("prompt"),
        should_trigger=fields.flag("trigger_expected", fields.flag("should_trigger", True)),
        skill=fields.name("skill"),
    )
    case = evolve(
        case,
        # Also on a negative case, where armory requires one that says what the flag says.
        rubric=tuple(fields.texts("rubric")) or case.rubric,
        needs_every_check=False,
        reference=fields.optional("reference"),
        max_tokens=fields.whole("max_tokens", 1, MAX_TOKENS) or suite_max_tokens,
        draft=fields.flag("draft", False),
        standalone=fields.flag("standalone", False),
        setup=tuple(fields.texts("setup")),
        turns=tuple(fields.texts("turns")),
        user=_user(fields),
        workdir=_workdir(fields),
        extra=fields.rest(),
    )
    fields.refuse_slips()
    return case, {posixpath.normpath(name.strip().replace("\\", "/")) for name in named}


def _refuse_cut_text(text: str) -> None:
    """YAML reads `target: fixes #12` as `fixes`, and a comment."""
    if not re.search(rf"\S{_HASH.pattern}", text):
        return
    lines = text.split("\n")
    for token in yaml.scan(text, yaml.SafeLoader):
        if isinstance(token, yaml.ScalarToken) and token.plain:
            end = token.end_mark
            is_text = not re.fullmatch(r"[\d.]+|true|false", token.value)
            if is_text and (cut := _HASH.match(lines[end.line], end.column)):
                way_out = "put the text in quotes, or a space after the # of a comment"
                raise FieldError(end.line + 1, f"YAML drops {cut[0].strip()!r}; {way_out}")


def _surroundings(fields: Fields, fixtures: Fixtures) -> tuple[dict[str, str], tuple[Service, ...]]:
    """The `env` and the `mocks` of a case, or of the whole file."""
    try:
        env = read_env(fields.value("env"), fields.error("env", "").line)
        line = fields.error("mocks", "").line
        return env, read_mocks(fields.value("mocks"), fixtures.matching, line)
    except MockError as error:
        raise FieldError(error.line, str(error)) from None


def _add_check_files(fields: Fields, builder: CaseBuilder) -> None:
    inline = fields.value("check_files")
    if not isinstance(inline, YamlMap):
        for written in fields.texts("check_files"):
            builder.hide(written)
    elif len(inline) != len(inline.spelling):
        raise fields.error("check_files", "lists files on disk, or maps each path to its text")
    else:
        for name, text in inline.spelling.items():
            builder.hide_text(name, text)


def _add_pairwise(fields: Fields, builder: CaseBuilder) -> None:
    written = fields.value("pairwise") or []
    for entry in written if isinstance(written, list) else [written]:
        if isinstance(entry, str) and entry.strip():
            builder.pairwise(entry)
            continue
        section = Fields(entry, "each of `pairwise`, if it is not a sentence,", fields.line)
        criterion, against = section.text("criterion"), section.text("against")
        if unknown := section.rest():
            raise fields.error(
                "pairwise", f"has `criterion` and `against`, and no `{min(unknown)}`"
            )
        if against.startswith("file://"):
            against = read_text(builder.locate(against.removeprefix("file://")))
        if not against.strip():
            raise fields.error("pairwise", "has an empty `against`; give the recorded result")
        builder.pairwise(criterion, against)


def _user(fields: Fields) -> SimulatedUser | None:
    if not isinstance(fields.value("user"), YamlMap):
        return SimulatedUser(brief) if (brief := fields.optional("user")) else None
    section = fields.section("user")
    user, most = SimulatedUser(section.text("brief")), section.whole("max_turns", 1, MAX_TURNS)
    if unknown := section.rest():
        raise fields.error("user", f"has `brief` and `max_turns`, and no `{min(unknown)}`")
    return evolve(user, max_turns=most) if most else user


def _workdir(fields: Fields) -> str | None:
    if (written := fields.name("workdir")) is None:
        return None
    path = posixpath.normpath(written)
    if not written.startswith("/") or "\0" in path or _NEEDED_BY_SANDBOX.fullmatch(path):
        raise fields.error(
            "workdir", "must be an absolute path that is no system folder, such as /app"
        )
    return path


def _assertion(fields: Fields) -> Assertion:
    target = fields.value("target")
    assertion = Assertion(
        type=fields.text("type").strip().lower(),
        target=target if isinstance(target, dict | list) else fields.spelling("target") or "",
        weight=fields.number("weight", MAX_WEIGHT, 1.0),
        options=fields.rest(),
    )
    fields.ignore("equals")  # Its value may be null.
    fields.refuse_slips()
    return assertion
