"""All that one asset needs, each thing once."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from attrs import evolve

from skillgauge.advice.blocking_needs import unreached, used_throughout, weighed
from skillgauge.discovery.assets import Asset
from skillgauge.discovery.listing import manifest_name
from skillgauge.discovery.needs.commands import needs_of_command
from skillgauge.discovery.needs.javascript import needs_of_javascript
from skillgauge.discovery.needs.markdown import (
    needs_by_code_block,
    needs_of_imports,
    needs_of_markdown,
)
from skillgauge.discovery.needs.python import (
    INTERPRETER,
    needs_of_pyproject,
    needs_of_python,
    needs_of_requirements,
)
from skillgauge.discovery.needs.shell import functions_in, needs_of_shell
from skillgauge.files.text import read_text
from skillgauge.kernel import SKILL_FILE, DeclaresNeeds, InputError, ManifestReader, Need, Problem

_NEVER_RUN = re.compile(
    r"(^|/)(examples?|samples?|templates?|fixtures|references?|resources|assets|vendor|\.[^/]+"
    r"|tests?|__tests__|evals)/|(^|/)(test_|conftest\.)|[._](test|spec|config|d)\.\w+$"
)
_EXAMPLE_SCRIPT = re.compile(r"(^|/)(examples?|samples?)/.*\.(py|js)$")
_READERS = {
    "python": needs_of_python,
    "shell": needs_of_shell,
    "javascript": needs_of_javascript,
    "pyproject.toml": needs_of_pyproject,
    "requirements.txt": needs_of_requirements,
}
_LANGUAGES = {
    "python": re.compile(r"\.py|python[\d.]*|uv"),
    "shell": re.compile(r"\.?(ba|z)?sh"),
    "javascript": re.compile(r"\.[mc]?[jt]s|node|bun|deno"),
}


def gather(asset: Asset, readers: Mapping[str, ManifestReader]) -> tuple[list[Need], list[Problem]]:
    """The asset's needs, and a problem for each file that could not be searched."""
    needs: list[Need] = []
    problems: list[Problem] = []
    programs = {posixpath.basename(entry.name) for entry in asset.entries}
    programs.update(asset.manifest.capabilities.get("bin", ()))
    sources: dict[str, str] = {}
    for name, path in _files(asset):
        try:
            source = sources[name] = _source(name, path)
            needs += [evolve(need, file=name) for need in _of_file(asset, name, source)]
            programs |= functions_in(source) if name.endswith("sh") else set()
        except InputError as error:
            problems.append(Problem("not-searched", str(error).removesuffix(".")))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            problems.append(Problem("not-searched", f"{name} cannot be parsed: {error}"))
    # In a plugin, it is the host that starts the code.
    if SKILL_FILE in sources:
        purpose = f"{asset.name} {asset.manifest.description}"
        helpers = unreached(sources, purpose)
        needs = [evolve(need, optional=need.optional or need.file in helpers) for need in needs]
        needs += used_throughout(_code_shown(asset, sources[SKILL_FILE]), purpose)
    code = (entry.name for entry in asset.entries if entry.name.endswith(".py"))
    modules = {part for name in code for part in name.removesuffix(".py").split("/")}
    # Skills that come together may import from one another.
    modules.update(path.stem for path in asset.location.folder.glob("../*/scripts/*.py"))
    own = {"program": programs, "python-package": modules}
    needs = [need for need in needs if need.declared or need.name not in own.get(need.kind, ())]
    filename = manifest_name(asset.location.folder, asset.location.manifest)
    reader = next((each for each in readers.values() if filename in each.filenames), None)
    if isinstance(reader, DeclaresNeeds):
        try:
            needs += reader.needs(asset.location.manifest, asset.location.folder)
        except InputError as error:
            problems.append(Problem("not-searched", str(error).removesuffix(".")))
    return weighed(needs, asset.name, sources), problems


def _files(asset: Asset) -> Iterator[tuple[str, Path]]:
    """The asset's files to search for needs.

    A plugin's skills are separate assets, and its build scripts concern only its author.
    """
    names = [entry.name for entry in asset.entries]
    skipped = [name.removesuffix(SKILL_FILE) for name in names if name.endswith("/" + SKILL_FILE)]
    if asset.manifest.kind == "skill":
        skipped = []
    elif asset.location.manifest.name == "package.json":
        is_built = any(name.startswith(("lib/", "dist/")) for name in names)
        skipped += ["scripts/", *(["src/"] if is_built else [])]
    for entry in asset.entries:
        is_aside = entry.name.startswith(tuple(skipped)) or _NEVER_RUN.search(entry.name)
        if entry.role == "behaviour" and (not is_aside or entry.name in asset.manifest.links):
            yield entry.name, Path(entry.path)


def _code_shown(asset: Asset, source: str) -> Iterator[list[Need]]:
    """What each block of code in SKILL.md needs, and then each example script."""
    for needs in needs_by_code_block(_body_in_place(asset, source)):
        yield [evolve(need, file=SKILL_FILE) for need in needs]
    for entry in asset.entries:
        if entry.role == "behaviour" and _EXAMPLE_SCRIPT.search(entry.name):
            with suppress(InputError):
                code = read_text(Path(entry.path))
                imports = needs_of_imports(code, posixpath.splitext(entry.name)[1][1:], 0)
                yield [evolve(need, file=entry.name) for need in imports]


def _body_in_place(asset: Asset, source: str) -> str:
    """The skill's body, on the lines that it has in its file."""
    body = asset.manifest.body
    return "\n" * source.count("\n", 0, source.rfind(body)) + body


def _source(name: str, path: Path) -> str:
    """The file's text. Empty if it is neither code nor instructions."""
    base, ending = posixpath.basename(name), posixpath.splitext(name)[1]
    if name == SKILL_FILE or base in _READERS or _language(ending):
        return read_text(path)
    try:
        with path.open("rb") as file:
            return read_text(path) if file.read(2) == b"#!" else ""
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}. Check its permissions."
        ) from error


def _of_file(asset: Asset, name: str, source: str) -> Iterator[Need]:
    if name == SKILL_FILE:
        yield from needs_of_markdown(_body_in_place(asset, source))
        return
    language = _language(posixpath.splitext(name)[1])
    if source.startswith("#!"):
        words = [word for word in source[2:].partition("\n")[0].split() if word[0] != "-"]
        words = words[1:] if words and words[0].endswith("/env") else words
        program = posixpath.basename(words[0]) if words else ""
        language = language or _language(program)
        # Instructions mostly name the interpreter themselves, so either Python will do.
        is_python = program in ("python", "python3")
        yield from [INTERPRETER] if is_python else needs_of_command([program], 1, optional=False)
    elif language == "python":
        yield INTERPRETER
    elif language == "javascript" and asset.manifest.kind == "skill":
        yield Need("program", "node", alternatives=("bun", "deno"), optional=True)
    if read := _READERS.get(language or posixpath.basename(name)):
        yield from read(source)


def _language(ending_or_interpreter: str) -> str | None:
    return next(
        (n for n, sign in _LANGUAGES.items() if sign.fullmatch(ending_or_interpreter)), None
    )
