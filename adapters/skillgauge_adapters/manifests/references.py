"""The files that a skill's instructions point to, and which of them are missing.

Instructions also name the user's files, and show sample output. So a path is called missing only
where it can hardly mean anything but a file of the skill's own.

Those are Markdown links, paths after `{baseDir}/` or `${CLAUDE_SKILL_DIR}/`, and paths in
`references/` and `scripts/`. A path in `assets/` or in a code block counts only if the skill has
that folder. Placeholders, examples and files to be written do not count. The first 2,000 links and
2,000 paths are checked.
"""

import os
import posixpath
import re
from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from skillgauge.kernel import Problem

MAX_NAMED = 5
MAX_CHECKED = 2_000
"""The most links, and the most mentions, that are checked. Real skills have dozens."""

# Each pattern opens with a fixed character, which is what makes `re` quick on a long text.
_LINK = re.compile(r"\]\((?:<([^<>\n]+)>|([^\s()<>]+))")
_LINK_DEFINITION = re.compile(r"\n\[[^\]\n]+\]:[ \t]+(\S+)")
_FENCE = re.compile(r"\n[ \t]*(`{3,}|~{3,})([^\n]*)")
_AFTER_FOLDER = r"/[\w./-]{1,200}\w"
_MENTION = re.compile(
    r"/(?:(?<=references/)|(?<=scripts/)|(?<=assets/)|(?<=baseDir\}/)|(?<=SKILL_DIR\}/))"
    r"[\w./-]{0,200}\w\.[A-Za-z]\w{0,9}(?![\w/*{<\[-])",
    re.ASCII,
)
_BEFORE_MENTION = re.compile(
    r"(?:(\{baseDir\}|_SKILL_DIR\})/?|(?<![\w./}>*~-])(?:\./)?)(references|scripts|assets|)\Z",
    re.ASCII,
)
# Only paths in these folders need finding for the fingerprint: all other files count anyway.
_SET_ASIDE = (re.compile("docs" + _AFTER_FOLDER), re.compile(r"test[\w-]{0,40}" + _AFTER_FOLDER))
_PLAIN_FILE = re.compile(r"[^{}<>\[\]*$|\\]+\.[A-Za-z]\w{0,9}")
_ILLUSTRATION = re.compile(r"\be\.g\.|\bexamples?\W*:|\bfor example\b|\bsuch as\b", re.IGNORECASE)
_ANY_SUCH = re.compile(r"\b[Aa]n? `\Z")
_TREE = re.compile(r"\n([\w.-]+)/((?:\n[ |│]*[|`├└][-─]{2} .*)+)")
_WRITING = re.compile(r"\b(?:creates?|(?:write|save)s? [^.;:]{0,40}\bto)\W+\Z", re.IGNORECASE)


def read_references(body: str, folder: Path) -> tuple[tuple[str, ...], list[Problem]]:
    """The relative paths that `body` points to, and a problem if some are missing."""
    links = list(_links(body))
    paths = {path for path, _ in links}
    paths.update(mention for pattern in _SET_ASIDE for mention in pattern.findall(body))
    checked: dict[str, bool] = {}

    def exists(path: str) -> bool:
        if path not in checked:
            checked[path] = os.path.exists(os.path.join(folder, path))
        return checked[path]

    missing = list(dict.fromkeys(_missing(body, links[:MAX_CHECKED], exists)))
    if missing:
        drawn = _drawn_in_other_folders(body, folder.name)
        missing = [path for path in missing if not drawn.issuperset(path.split("/"))]
    paths.update(path for path, found in checked.items() if not found or path.startswith("../"))
    if not missing:
        return tuple(sorted(paths)), []
    named = ", ".join(missing[:MAX_NAMED])
    more = f" and {len(missing) - MAX_NAMED} more" if len(missing) > MAX_NAMED else ""
    verb = "is" if len(missing) == 1 else "are"
    problem = Problem("missing-file", f"it refers to {named}{more}, which {verb} missing")
    return tuple(sorted(paths)), [problem]


def _links(body: str) -> Iterator[tuple[str, int]]:
    for pattern in (_LINK, _LINK_DEFINITION):
        for link in pattern.finditer(body):
            path = unquote(link[link.lastindex or 0].partition("#")[0])
            if path and ":" not in path and "\0" not in path and not path.startswith("/"):
                yield posixpath.normpath(path), link.start() + 1


def _missing(
    body: str, links: list[tuple[str, int]], exists: Callable[[str], bool]
) -> Iterator[str]:
    absent_links = [
        link for link in links if _PLAIN_FILE.fullmatch(link[0]) and not exists(link[0])
    ]
    absent_mentions = [mention for mention in _mentions(body) if not exists(mention[0])]
    if not absent_links and not absent_mentions:
        return
    fences = _fences(body)
    for path, position in absent_links:
        in_code = bisect(fences, position) % 2 or _lead_in(body, position).count("`") % 2
        if not in_code and not _is_illustration(body, position):
            yield path
    for path, position, anchored in absent_mentions:
        top = path.partition("/")[0]
        if anchored:
            yield path
        # A link has been judged above, where one in a block of code is a sample.
        elif _is_illustration(body, position) or body.endswith(("[", "]("), 0, position):
            continue
        # A plugin's skill may mean its plugin's file, and a project's skill its project's.
        elif not exists(f"../../{path}") and not exists(f"../../../{path}"):
            in_prose = bisect(fences, position) % 2 == 0
            if exists(top) or (in_prose and top != "assets"):
                yield path


def _mentions(body: str) -> Iterator[tuple[str, int, bool]]:
    """Paths in a skill's usual folders, and whether a variable ties each to the skill's own."""
    for mention in islice(_MENTION.finditer(body), MAX_CHECKED):
        start = mention.start()
        before = _BEFORE_MENTION.search(body, max(0, start - 24), start)
        if before and (before[1] or before[2]):
            yield (before[2] + mention[0]).lstrip("/"), before.start(), bool(before[1])


def _drawn_in_other_folders(body: str, own: str) -> set[str]:
    """The names in the tree drawings of sample folders, which the text then speaks of."""
    trees = (tree for root, tree in _TREE.findall(body) if root != own)
    return {word.rstrip("/") for tree in trees for word in tree.split()}


def _fences(body: str) -> list[int]:
    """Where each block of code starts and ends."""
    edges: list[int] = []
    opening = ""
    for fence in _FENCE.finditer("\n" + body):
        closes = opening and fence[1].startswith(opening) and not fence[2].strip()
        if closes or (not opening and "`" not in fence[2]):
            opening = "" if closes else fence[1]
            edges.append(fence.start())
    return edges


def _lead_in(body: str, position: int) -> str:
    return body[max(0, position - 200) : position].rpartition("\n")[2]


def _is_illustration(body: str, position: int) -> bool:
    before = _lead_in(body, position)
    return any(sign.search(before) for sign in (_ILLUSTRATION, _ANY_SUCH, _WRITING))
