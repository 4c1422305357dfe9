"""What a skill's instructions need."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import evolve
from markdown_it import MarkdownIt
from markdown_it.token import Token

from skillgauge.discovery.needs.commands import (
    BASIC_PROGRAMS,
    lines_called_optional,
    paths_in,
)
from skillgauge.discovery.needs.mcp_tools import servers_by_prefix
from skillgauge.discovery.needs.prose import (
    OPTIONAL,
    WELL_KNOWN,
    needs_of_entry,
    needs_of_sentence,
)
from skillgauge.discovery.needs.python import INTERPRETER
from skillgauge.discovery.needs.shell import needs_of_shell
from skillgauge.kernel import Need, NeedKind

_NEEDS = (
    r"(?:system |optional )?(?:prerequisites?|requirements|dependencies)|pré-requisitos|requisitos"
    r"|前提条件|前置条件|环境要求|依赖|依存関係"
)
_LISTS_NEEDS = re.compile(rf"[\W\d]*(?:{_NEEDS})\W*(?:optional\W*)?", re.IGNORECASE)
_SETS_UP = re.compile(
    rf"[\W\d]*(?:{_NEEDS}|install(?:ation)?|set ?up|instalação|安装|インストール)\W*", re.IGNORECASE
)
_EXAMPLE = re.compile(r"example|exemplo|例", re.IGNORECASE)
_SIDE_ROAD = re.compile(
    r"optional|fallback|alternativ|troubleshoot|advanced|opciona|オプション|任意|可选",
    re.IGNORECASE,
)
_SOMETIMES = re.compile(r"\b(?:optional|opciona|only (?:if|when)|if you (?:want|need))|任意", re.I)
_PYTHON: tuple[NeedKind, re.Pattern[str]] = (
    "python-package",
    re.compile(r"(?:from(?=.* import )|import) ([A-Za-z]\w*)"),
)
_NODE: tuple[NeedKind, re.Pattern[str]] = (
    "node-package",
    re.compile(r"""\S.*\brequire\(["'](?!node:)((?:@[\w.-]+/)?\w[\w.-]*)["'/]"""),
)
_IMPORTS = {"python": _PYTHON, "py": _PYTHON, "javascript": _NODE, "js": _NODE}
_OF_A_PROJECT = re.compile(
    r"(?:my|your)\w*|app|src|lib|core|utils?|models?|config|scripts|tests?|django|flask|fastapi|pytest"
    r"|sqlalchemy|pydantic|celery|express|react|fs|path|child_process|crypto|https?|util"
)
"""Code that imports these is mostly for the user's project, or imports what Node has."""
_OF_THE_USER = ("npm", "pnpm", "yarn", "pip", "uv", "cargo", "make", "pytest")
_INLINE = re.compile(rf"`({WELL_KNOWN}) [^`]+`")
_SHELLS = ("bash", "sh", "shell", "zsh", "console")
_PROMPT = re.compile(r"^[ \t]*[$>] ", re.MULTILINE)
_PLACEHOLDER = re.compile(r"<[A-Za-z][\w ./|-]{0,60}>")
_CODE = re.compile(r"(?<!`)((?<!\S)!)?`([^`]+)`")
_LONGEST_LINE = 2_000


class _Passage(NamedTuple):
    token: Token
    first: int
    titles: list[str]
    lead_in: str

    @property
    def is_aside(self) -> bool:
        return any(_EXAMPLE.search(title) or _SIDE_ROAD.search(title) for title in self.titles)

    @property
    def is_side_road(self) -> bool:
        return any(map(_SIDE_ROAD.search, self.titles)) or bool(_SOMETIMES.search(self.lead_in))

    @property
    def is_main(self) -> bool:
        return not (self.is_aside or _SOMETIMES.search(self.lead_in))

    @property
    def language(self) -> str | None:
        is_code = self.token.type == "fence"
        return self.token.info.strip().lower().partition(" ")[0] if is_code else None


def _passages(body: str) -> Iterator[_Passage]:
    tokens = MarkdownIt().enable("table").parse(body)
    headings: dict[str, str] = {}
    lead_in = ""
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "inline":
            lead_in = token.content[:_LONGEST_LINE]
        if before and before.type == "heading_open":
            headings = {tag: title for tag, title in headings.items() if tag < before.tag}
            headings[before.tag] = lead_in
        elif token.type in ("fence", "inline"):
            yield _Passage(
                token, token.map[0] + 1 if token.map else 1, [*headings.values()], lead_in
            )


def main_sections(body: str) -> dict[tuple[str, ...], str]:
    """A skill's text by its headings, without examples and steps that are done only at times."""
    sections: dict[tuple[str, ...], list[str]] = {}
    for passage in (each for each in _passages(body) if each.is_main):
        sections.setdefault(tuple(passage.titles), []).append(passage.token.content)
    return {titles: "\n".join(texts) for titles, texts in sections.items()}


def needs_by_code_block(body: str) -> Iterator[list[Need]]:
    """The packages and the telling programs that each block of code uses, in examples too."""
    for passage in _passages(body):
        if passage.language and not passage.is_side_road:
            needs = (need for need in _of_passage(passage) if not need.self_installed)
            yield [need for need in needs if passage.language in _IMPORTS or _is_telling(need)]


def needs_of_markdown(body: str) -> Iterator[Need]:
    passages = list(_passages(body))
    found = [(passage, list(_of_passage(passage))) for passage in passages]
    for passage, needs in found:
        for need in needs:
            yield evolve(need, optional=need.optional or passage.is_aside)
    for passage in (each for each in passages if each.language is None):
        for name in servers_by_prefix(passage.token.content, body):
            is_optional = not passage.is_main or bool(OPTIONAL.search(passage.lead_in))
            yield Need("mcp-server", name, line=passage.first, optional=is_optional)
    yield from _relied_on([(passage, needs) for passage, needs in found if passage.is_main])


def _of_passage(passage: _Passage) -> Iterator[Need]:
    token, first, titles, lead_in = passage
    is_setup, lists_needs = (any(map(each.fullmatch, titles)) for each in (_SETS_UP, _LISTS_NEEDS))
    if passage.language is None:
        needs = _of_text(lead_in, first, lists_needs, is_setup)
    elif passage.language in _IMPORTS:
        needs = needs_of_imports(token.content, passage.language, first)
    else:
        needs = _of_fence(
            token.content, passage.language, first, is_setup and not OPTIONAL.search(lead_in)
        )
    # Among the prerequisites, an install command is for the user.
    return (evolve(need, self_installed=need.self_installed and not lists_needs) for need in needs)


def needs_of_imports(code: str, language: str, first: int) -> Iterator[Need]:
    kind, statement = _IMPORTS[language]
    for number, line in enumerate(code.split("\n"), first + 1):
        found = statement.match(line[:_LONGEST_LINE])
        if found and not (_OF_A_PROJECT.fullmatch(found[1]) or found[1] in sys.stdlib_module_names):
            yield Need(kind, found[1], line=number, optional=True)


def _relied_on(main: Sequence[tuple[_Passage, list[Need]]]) -> Iterator[Need]:
    """The needs that much of the skill's code shares.

    One mention may be an example. What most of the code uses, the skill cannot do without.
    """
    code = [needs for passage, needs in main if passage.language in _IMPORTS and needs]
    for need, blocks in _counted(code):
        if 3 * blocks >= len(code):
            runtime = INTERPRETER if need.kind == "python-package" else Need("program", "node")
            yield from (evolve(each, line=need.line, optional=False) for each in (need, runtime))
    shells = [needs for passage, needs in main if passage.language in _SHELLS]
    commands = [[need for need in needs if _is_telling(need)] for needs in shells]
    for need, blocks in _counted(commands):
        if blocks >= 2 and 2 * blocks >= len(list(filter(None, commands))):
            yield evolve(need, optional=False)
    steps = [
        [Need("program", name, line=passage.first) for name in _INLINE.findall(passage.lead_in)]
        for passage, _ in main
        if passage.language is None and not OPTIONAL.search(passage.lead_in)
    ]
    yield from (need for need, blocks in _counted(steps) if blocks >= 2 and _is_telling(need))


def _counted(blocks: Sequence[Sequence[Need]]) -> Iterator[tuple[Need, int]]:
    """The first mention of each need, and the number of blocks that mention it."""
    counts = Counter(name for needs in blocks for name in {need.name for need in needs})
    firsts = {need.name: need for needs in reversed(blocks) for need in needs}
    return ((firsts[name], number) for name, number in counts.items())


def _is_telling(need: Need) -> bool:
    is_common = BASIC_PROGRAMS.fullmatch(need.name) or need.name in _OF_THE_USER
    return need.kind == "program" and not is_common


def _of_fence(code: str, language: str, first: int, is_setup: bool) -> Iterator[Need]:
    lines = code.split("\n")
    if language in _SHELLS and _PROMPT.search(code):
        # In a session, the other lines are output.
        lines = [_PROMPT.sub("", line) if _PROMPT.match(line) else "" for line in lines]
    elif language not in _SHELLS:
        lines = [line if not language and " install " in line else "" for line in lines]
    optional = lines_called_optional(code)
    for need in _of_commands("\n".join(lines), is_setup):
        is_aside = need.line in optional or OPTIONAL.search(
            " ".join(lines[max(0, need.line - 2) : need.line])
        )
        if language or _is_package(need):
            yield evolve(need, line=first + need.line, optional=need.optional or bool(is_aside))


def _of_text(text: str, first: int, lists_needs: bool, is_setup: bool) -> Iterator[Need]:
    if lists_needs:
        yield from needs_of_entry(text.replace("\n", " "), first)
    for number, line in enumerate(text.split("\n"), first):
        yield from needs_of_sentence(line, number)
        yield from paths_in(line, number, optional=True)
        for runs_on_load, code in _CODE.findall(line):
            if runs_on_load:
                yield from (evolve(need, line=number) for need in needs_of_shell(code))
            elif " install " in code:
                needs = _of_commands(code, is_setup and not OPTIONAL.search(text))
                yield from (evolve(need, line=number) for need in needs if _is_package(need))


def _of_commands(code: str, is_setup: bool) -> Iterator[Need]:
    """The needs of the commands in instructions.

    Such a command may be an example, or one choice of many. A set-up command is neither.
    """
    for need in needs_of_shell(_PLACEHOLDER.sub("$1", code)):
        if need.kind != "program" or (need.name.islower() and "." not in need.name):
            yield evolve(need, optional=need.optional or not (is_setup and _is_package(need)))


def _is_package(need: Need) -> bool:
    return need.kind.endswith("-package")
