"""What one command line needs: its program, and the packages that it installs."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from attrs import evolve
from packaging.requirements import InvalidRequirement, Requirement

from skillgauge.kernel import Need, NeedKind

_PROGRAM = re.compile(r"[A-Za-z0-9][\w.+-]{0,60}", re.ASCII)
_PACKAGE = re.compile(r"(@[\w.-]+/)?\w[\w.+-]*(?=@|$)", re.ASCII)
BASIC_PROGRAMS = re.compile(
    """awk|basename|bash|cat|chmod|cp|cut|date|diff|dirname|find|grep|head|ln|ls|mkdir|mktemp|mv|open
    |realpath|rm|sed|sh|sleep|sort|tail|tar|tee|touch|tr|uname|uniq|wc""",
    re.VERBOSE,
)
_WRAPPERS = frozenset({"sudo", "env", "exec", "nohup", "time", "xargs"})
_BUILT_IN = re.compile(
    """alias|bg|break|builtin|cd|command|compgen|complete|continue|declare|disown|do|done|echo|elif
    |else|esac|eval|exit|export|false|fg|fi|for|getopts|hash|if|jobs|kill|let|local|mapfile|popd
    |printf|pushd|pwd|read|readarray|readonly|return|set|shift|shopt|source|test|then|trap|true|type
    |ulimit|umask|unset|wait|which|while""",
    re.VERBOSE,
)
_INSTALLERS: dict[NeedKind, re.Pattern[str]] = {
    "python-package": re.compile(r"(?:pip3?|python[\d.]* -m pip|uv pip) install (.*)"),
    # Without -g, a package goes into the user's project, and this machine need not have it.
    "node-package": re.compile(r"(?:npm|pnpm|bun) (?:install|i|add) (?=.*(?:-g|--global)\b)(.*)"),
    "system-package": re.compile(
        r"(?:brew|apt|apt-get|dnf|yum|choco|winget|scoop|cargo|gem|pipx|uv tool) install (.*)"
    ),
}
_TAKES_A_VALUE = re.compile(
    r"-[recift]|--(requirement|editable|target|python|(extra-)?index-url|git|path|version|id)"
)
_SYSTEM_FOLDERS = re.compile(r"\A/(usr/)?s?bin/")
_OWN_FOLDER = re.compile(r"(?<![\w/.:])/(?:Users|home)/([\w.-]+)/[\w./-]*")
_ANYBODY = re.compile(
    r"(your|my|some|the)?[_-]?(user)?[_-]?(name)?|you|me|\.+|x+|foo|example|shared|linuxbrew|runner"
    r"|node|claude|alice|bob|john|jane",
    re.IGNORECASE,
)
_CALLS_OPTIONAL = re.compile(r"optional|opciona|オプション|任意|可选|\b(?:dev|tests?)\b", re.I)
CREDENTIAL = re.compile(r"[A-Z][A-Z0-9_]*_(KEY|TOKEN|SECRET|PASSWORD)")


def needs_of_command(words: Sequence[str], line: int, *, optional: bool) -> Iterator[Need]:
    words = list(dropwhile(lambda word: word in _WRAPPERS or "=" in word, words))
    if not words:
        return
    for kind, installer in _INSTALLERS.items():
        # The installer is not itself needed: instructions list one for each system.
        if found := installer.match(" ".join(words)):
            needs = _installed(kind, found[1].split(), line, optional)
            yield from (evolve(need, self_installed=True) for need in needs)
            return
    program = _SYSTEM_FOLDERS.sub("", words[0])
    if re.fullmatch(r"/[\w./+-]+", program):
        yield Need("path", program, line=line, optional=optional)
    elif _PROGRAM.fullmatch(program) and not _BUILT_IN.fullmatch(program):
        yield Need("program", program, line=line, optional=optional)


def _installed(kind: NeedKind, words: Sequence[str], line: int, optional: bool) -> Iterator[Need]:
    for before, word in zip(["", *words], words, strict=False):
        if word.startswith("-") or _TAKES_A_VALUE.fullmatch(before):
            continue
        if kind == "python-package":
            yield from (evolve(need, optional=optional) for need in requirement(word, line))
        elif name := _PACKAGE.match(word.rpartition("/")[2] if kind != "node-package" else word):
            yield Need(kind, name[0], line=line, optional=optional)


def requirement(text: str, line: int, *, declared: bool = False) -> Iterator[Need]:
    """The need in a Python requirement. Nothing if it is invalid, or for another system."""
    try:
        wanted = Requirement(text)
        applies = wanted.marker is None or wanted.marker.evaluate()
    except (InvalidRequirement, ValueError, KeyError, RecursionError):
        return
    if applies and not wanted.name.endswith((".whl", ".gz", ".txt")):
        version = str(wanted.specifier)
        yield Need("python-package", wanted.name, line=line, declared=declared, version=version)


def variable(name: str, line: int, *, required: bool) -> Iterator[Need]:
    """The need for a variable, if it is required or a credential.

    Code reads many other variables that have defaults.
    """
    if required or CREDENTIAL.fullmatch(name):
        yield Need("variable", name, line=line, optional=not required)


def paths_in(text: str, line: int, *, optional: bool) -> Iterator[Need]:
    """Paths into someone's home folder, which are seldom right on another machine."""
    for found in _OWN_FOLDER.finditer(text):
        if not _ANYBODY.fullmatch(found[1]):
            yield Need("path", found[0].rstrip("."), line=line, optional=optional)


def lines_called_optional(text: str) -> set[int]:
    """A comment speaks for its own line, or alone for those up to the next comment or gap."""
    found, is_under = set(), False
    for number, line in enumerate(text.split("\n"), 1):
        code, _, comment = line.partition("#")
        if not code.strip():
            is_under = bool(_CALLS_OPTIONAL.search(comment))
        elif is_under or _CALLS_OPTIONAL.search(comment):
            found.add(number)
    return found
