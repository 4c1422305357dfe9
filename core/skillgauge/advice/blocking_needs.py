"""Which of the needs that were found could really stop an asset.

These rules avoid false red flags:

- What every example uses is required. What only a side script needs is optional: one section names
  such a script, and that section is neither a step nor about the skill's purpose.
- A command in the instructions is optional, unless the skill is named after it or says that it
  needs it.
- An install command is a required need only under a heading such as Setup. `npm install` without
  `-g` is for the user's project, and is no need.
- What the skill installs itself never blocks it. Nor does a script that it does not require.
- In a script, a need is optional inside a branch or a shell function other than `main`, or if the
  script tests for it and carries on without it.
- A variable that may be unset is listed only if its name ends in `_KEY`, `_TOKEN`, `_SECRET` or
  `_PASSWORD`.
- Tests, examples, templates, references and an npm plugin's `scripts/` are skipped.
- Once a model has read the skill, it decides whether an undeclared need is optional.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import evolve

from skillgauge.discovery.needs.commands import CREDENTIAL
from skillgauge.discovery.needs.markdown import main_sections
from skillgauge.history.prompts import terms
from skillgauge.kernel import SKILL_FILE, Need

PROGRAM_OF_PACKAGE = {
    "ripgrep": "rg",
    "poppler": "pdftotext",
    "poppler-utils": "pdftotext",
    "imagemagick": "convert",
    "libreoffice": "soffice",
    "graphviz": "dot",
    "tesseract-ocr": "tesseract",
    "awscli": "aws",
    "nodejs": "node",
}
_PACKAGE_OF_MODULE = {
    "pil": "pillow",
    "yaml": "pyyaml",
    "docx": "python-docx",
    "pptx": "python-pptx",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "fitz": "pymupdf",
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "dotenv": "python-dotenv",
    "dateutil": "python-dateutil",
    "jwt": "pyjwt",
}
_ONLY_ON = {"osascript": "darwin", "xcodebuild": "darwin", "xcrun": "darwin", "cmd.exe": "win32"}
_HOST_PLACES = re.compile(r".*_(PLUGIN_ROOT|PLUGIN_DATA|PROJECT_DIR|SKILL_DIR|ENV_FILE)")
_SETS = re.compile(r"""\b([A-Z][A-Z0-9_]+)(?:["']\] = |=)["']?([^\s"'=]+)""")
_STAND_IN = re.compile(r"(?i)your|xxx|\.\.\.|…|^<|path/to")
_FETCHES = re.compile(r"(?:curl|wget) .{0,300}\| *(?:ba)?sh\b|\bgo install \S+")
_FETCHERS = {"curl", "wget", "go", "sh", "bash"}
_INSTALLS_LISTED = {
    "requirements.txt": re.compile(r"pip3? install .{0,40}-r\b"),
    "package.json": re.compile(r"(?:npm|pnpm|bun) (?:ci|install)(?! +[\w@]| -g)"),
}
_STEPS = re.compile(
    r"(?i)\b(?:workflow|steps?|phase|process|procedure|instructions|start|set ?up|run\w*|scripts?"
    r"|how to|fluxo|passos?|etapas?)\b|^\W*(?:\d|usage|uso)|手順|使い方|步骤|流程|用法"
)
_INSISTS = re.compile(r"(?i)\b(?:must|always|required|mandatory|sempre)\b|必ず|必须|(?m:^\d+[.)])")
_FEWEST_SECTIONS = 3
_STEM = 5


def unreached(sources: Mapping[str, str], purpose: str) -> set[str]:
    """The scripts to which the main path of a skill's instructions never leads.

    `purpose` is the skill's name and description.
    """
    sections = main_sections(sources.get(SKILL_FILE, ""))
    texts = ["\n".join(sections.values())]
    left = {name for name in sources if name != SKILL_FILE}
    aside = {name for name in left if _is_side_script(name, sections, purpose)}
    for place, text in enumerate(texts):
        for name in [n for n in left if _is_named(n, text) and (place or n not in aside)]:
            left.remove(name)
            texts.append(sources[name])
    # A list of packages is for its scripts, and is seldom named.
    lists = {n for n in left if n.endswith(("requirements.txt", "pyproject.toml"))}
    has_only_helpers = any(name.endswith(".py") for name in left) and len(texts) == 1
    return left if has_only_helpers else left - lists


def _is_side_script(name: str, sections: Mapping[tuple[str, ...], str], purpose: str) -> bool:
    """Whether one section alone names the script, and is neither a step nor on the purpose."""
    naming = [titles for titles, text in sections.items() if _is_named(name, text)]
    # A title over the whole document marks no part of it.
    has_title = len({titles[0] for titles in sections if titles}) == 1
    if len(naming) != 1 or sum(len(titles) > has_title for titles in sections) < _FEWEST_SECTIONS:
        return False
    titles = naming[0][has_title:]
    lines = (line for line in sections[naming[0]].split("\n") if _is_named(name, line))
    if not titles or any(map(_STEPS.search, titles)) or any(map(_INSISTS.search, lines)):
        return False
    subject = " ".join((*titles, posixpath.splitext(posixpath.basename(name))[0]))
    return _stems(subject).isdisjoint(_stems(purpose))


def _stems(text: str) -> set[str]:
    return {term[:_STEM] for term in terms(text)}


def used_throughout(pieces: Iterable[Sequence[Need]], purpose: str) -> Iterator[Need]:
    """The needs that every piece of a skill's code shares.

    One example is enough only for a package that the skill's `purpose` names.
    """
    pieces = list(pieces)
    for kind in dict.fromkeys(need.kind for piece in pieces for need in piece):
        first, *others = filter(None, ([n for n in piece if n.kind == kind] for piece in pieces))
        for need in first:
            is_shared = all(spelling(need) in map(spelling, other) for other in others)
            is_its_subject = kind != "program" and need.name.casefold() in terms(purpose)
            if is_shared and (others or is_its_subject):
                yield evolve(need, optional=False)


def _is_named(name: str, text: str) -> bool:
    base = posixpath.basename(name)
    stem = re.escape(posixpath.splitext(base)[0])
    as_module = rf"(?:\b(?:import|from|-m) [\w., ]{{0,80}}|\./)\b{stem}\b"
    return bool(re.search(rf"(?<![\w-]){re.escape(base)}(?![\w-])|{as_module}", text))


def weighed(needs: Sequence[Need], asset: str, sources: Mapping[str, str]) -> list[Need]:
    """The needs without repeats, and without those that the asset meets itself."""
    text = "\n".join(sources.values())
    own = {
        name
        for name, value in _SETS.findall(text)
        if not (CREDENTIAL.fullmatch(name) or _STAND_IN.search(value) or name in value)
    }
    needs = [
        need
        for need in needs
        if need.kind != "variable"
        or not (_HOST_PLACES.fullmatch(need.name) or (need.name in own and not need.declared))
    ]
    return _merged(_corroborated(list(_with_installs(needs, text)), asset))


def _with_installs(needs: Sequence[Need], text: str) -> Iterator[Need]:
    installed = {spelling(need) for need in needs if need.self_installed}
    installed |= {PROGRAM_OF_PACKAGE.get(name, name.rpartition("/")[2]) for name in installed}
    installed |= {name.removesuffix("-cli") for name in installed}
    fetched = set(re.findall(r"\w[\w-]*", " ".join(_FETCHES.findall(text)))) - _FETCHERS
    lists = tuple(name for name, command in _INSTALLS_LISTED.items() if command.search(text))
    for need in needs:
        is_package = need.kind.endswith("package")
        is_own = need.kind == "program" and need.name in installed | fetched
        is_own |= is_package and (spelling(need) in installed or need.file.endswith(lists))
        is_own |= need.kind == "python-package" and "requirements.txt" in lists
        yield evolve(need, self_installed=is_own)


def _corroborated(needs: Sequence[Need], asset: str) -> Iterator[Need]:
    """The needs, weighed against each other.

    A program is more than an example if the asset is named after it, or its set-up installs it.
    """
    programs = {need.name for need in needs if need.kind == "program"}
    installed = {need.name for need in needs if need.kind.endswith("package") and not need.optional}
    waived = {(n.kind, spelling(n)) for n in needs if n.declared and n.optional}
    waived -= {(n.kind, spelling(n)) for n in needs if n.declared and not n.optional}
    for need in needs:
        if need.kind.endswith("package") and need.name in programs and not need.declared:
            continue
        is_namesake = need.file == SKILL_FILE and need.name in (asset, *asset.split("-")[:1])
        if need.kind == "program" and (need.name in installed or is_namesake):
            need = evolve(need, optional=False)
        elif need.file == SKILL_FILE and (need.kind, spelling(need)) in waived:
            need = evolve(need, optional=True)
        if need.kind == "program" and need.name in _ONLY_ON:
            yield evolve(need, kind="os", name=_ONLY_ON[need.name])
        yield need


def _merged(needs: Iterable[Need]) -> list[Need]:
    """Merge repeated mentions of a need, keeping the one that demands the most."""
    ranked = sorted(needs, key=lambda n: (n.optional, not n.version, not n.declared))
    kept: dict[tuple[str, str], Need] = {}
    for need in ranked:
        kept.setdefault((need.kind, spelling(need)), need)
    return list(kept.values())


def spelling(need: Need) -> str:
    name = need.name.lower().replace("_", "-") if need.kind.endswith("package") else need.name
    if need.kind == "python-package":
        return _PACKAGE_OF_MODULE.get(name, name)
    return "python3" if (need.kind, name) == ("program", "python") else name
