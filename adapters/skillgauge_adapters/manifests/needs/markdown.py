"""What a skill's instructions need."""

import re
from collections.abc import Iterator

from attrs import evolve
from markdown_it import MarkdownIt
from markdown_it.token import Token

from skillgauge.kernel import Need
from skillgauge_adapters.manifests.needs.commands import paths_in
from skillgauge_adapters.manifests.needs.prose import OPTIONAL, needs_of_entry, needs_of_sentence
from skillgauge_adapters.manifests.needs.shell import needs_of_shell

_NEEDS = (
    r"(?:system |optional )?(?:prerequisites?|requirements|dependencies)|pré-requisitos|requisitos"
    r"|前提条件|前置条件|环境要求|依赖|依存関係"
)
_LISTS_NEEDS = re.compile(rf"[\W\d]*(?:{_NEEDS})\W*(?:optional\W*)?", re.IGNORECASE)
_SETS_UP = re.compile(
    rf"[\W\d]*(?:{_NEEDS}|install(?:ation)?|set ?up|instalação|安装|インストール)\W*", re.IGNORECASE
)
_ASIDE = re.compile(r"optional|fallback|alternative|example|troubleshoot", re.IGNORECASE)
_SHELLS = ("bash", "sh", "shell", "zsh", "console")
_PROMPT = re.compile(r"^[ \t]*[$>] ", re.MULTILINE)
_PLACEHOLDER = re.compile(r"<[A-Za-z][\w ./|-]{0,60}>")
_CODE = re.compile(r"(?<!`)((?<!\S)!)?`([^`]+)`")
_LONGEST_LINE = 2_000


def needs_of_markdown(body: str) -> Iterator[Need]:
    tokens = MarkdownIt().enable("table").parse(body)
    headings: dict[str, str] = {}
    lead_in = ""
    for before, token in zip([None, *tokens], tokens, strict=False):
        first = token.map[0] + 1 if token.map else 1
        if before and before.type == "heading_open":
            headings = {tag: title for tag, title in headings.items() if tag < before.tag}
            headings[before.tag] = lead_in = token.content[:_LONGEST_LINE]
            continue
        if token.type not in ("fence", "inline"):
            continue
        titles = headings.values()
        is_setup = any(map(_SETS_UP.fullmatch, titles))
        if token.type == "fence":
            needs = _of_fence(token, first, is_setup=is_setup and not OPTIONAL.search(lead_in))
        else:
            lead_in = token.content[:_LONGEST_LINE]
            needs = _of_text(lead_in, first, any(map(_LISTS_NEEDS.fullmatch, titles)), is_setup)
        is_aside = any(map(_ASIDE.search, titles))
        yield from (evolve(need, optional=need.optional or is_aside) for need in needs)


def _of_fence(fence: Token, first: int, *, is_setup: bool) -> Iterator[Need]:
    language = fence.info.strip().lower().partition(" ")[0]
    lines = fence.content.split("\n")
    if language in _SHELLS and _PROMPT.search(fence.content):
        # In a session, the other lines are output.
        lines = [_PROMPT.sub("", line) if _PROMPT.match(line) else "" for line in lines]
    elif language not in _SHELLS:
        lines = [line if not language and " install " in line else "" for line in lines]
    for need in _of_commands("\n".join(lines), is_setup):
        is_aside = OPTIONAL.search(" ".join(lines[max(0, need.line - 2) : need.line]))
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
    """A command in instructions may be an example, or one choice of many. Set-up is neither."""
    for need in needs_of_shell(_PLACEHOLDER.sub("$1", code)):
        if need.kind != "program" or (need.name.islower() and "." not in need.name):
            yield evolve(need, optional=need.optional or not (is_setup and _is_package(need)))


def _is_package(need: Need) -> bool:
    return need.kind.endswith("-package")
