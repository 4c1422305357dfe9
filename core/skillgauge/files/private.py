"""Which of a skill's files are the user's own, and so enter no snapshot, trial or export."""

import os
import re
from contextlib import suppress
from pathlib import Path

from skillgauge.files.ignoring import Git, Rule, Scope

_SECRET_NAME = re.compile(
    r"""\.env([._-].*)? | .+\.env | \.envrc(\..+)? | \.dev\.vars(\..+)? | \.flaskenv
      | [._]netrc | \.pypirc | \.pgpass | \.my\.cnf | \.htpasswd | \.git-credentials | \.s3cfg
      | id_(rsa|dsa|ecdsa|ed25519)(_sk)? | .+\.(p12|pfx|jks|keystore|ppk|kdbx|tfstate)
      | \.?(credentials?|secrets?)(\.local)?(\.(json|ya?ml|toml|ini|txt))?
      | \.?token(\.(json|txt|pickle))? | client_secret.*\.json | settings\.local\.json""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_TEMPLATE = re.compile(r"(?i)(^|[._-])(examples?|sample|template|tmpl|tpl|dist|schema|md)($|[._-])")
_SECRET_FOLDERS = frozenset({".ssh", ".aws", ".gnupg", ".kube", ".secrets"})
_MAY_HOLD_KEY = (".pem", ".key", ".p8", ".asc", ".crt", ".priv", ".json", ".txt", ".bak")
_KEY = re.compile(
    rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[^.]{0,200}?[A-Za-z0-9+/]{16}"
    rb"|AGE-SECRET-KEY-1\w{50}|:_(?:authToken|auth|password) *= *[^\s$]"
)
_KEY_BYTES = 32_768

_BUILD_FOLDERS = ("dist", "build", "_build", "generated")
_PROGRAM_FOLDERS = (*_BUILD_FOLDERS, "lib", "bin", "out", "target", "vendor")
_COMPILED = (".wasm", ".so", ".dylib", ".dll", ".node", ".exe", ".jar", ".class", ".pyz")
_JAVASCRIPT = (".js", ".mjs", ".cjs")
_PROGRAMS = (*_COMPILED, *_JAVASCRIPT, ".py", ".sh", ".rb", "/package.json")
_SETTINGS = re.compile(r"(?i)conf|setting|secret|cred|token|key|auth|env|local|private|passw")


class Privacy:
    """Decides for the files around `anchor`: the real path of a skill's or a suite's own file.

    A rule that ignores the anchor ignores the whole skill, and so does not count. Without `git`,
    the files are a copy of what was tracked or already screened.
    """

    def __init__(self, anchor: str, git: Git | None) -> None:
        self.consulted: set[str] = set()
        """The files of git on which the answers depend."""
        self._git = git
        self._dropped: set[Rule] = set()
        self._folders: dict[str, str | None] = {}
        scope = git.scope(folder := os.path.dirname(anchor)) if git else Scope()
        self.has_rules = bool(scope.rules)
        """Whether any rule reaches the anchor's folder."""
        self.consulted.update(scope.sources)
        while (scope.rules or scope.repository) and (found := self._rule_on_the_way(anchor)):
            self._dropped.add(found)
        if git:
            self._folders[folder] = None

    def ignored(self, path: str) -> str | None:
        """The path, or the outermost folder on the way to it, if git ignores that."""
        found = self._ignored(path, is_folder=False)
        return None if found is None or self.is_tracked(path) else found

    def is_tracked(self, path: str) -> bool:
        if self._git is None:
            return True
        self.consulted.update(filter(None, [self._git.index_of(path)]))
        return self._git.tracks(path)

    def _ignored(self, path: str, *, is_folder: bool) -> str | None:
        folder = os.path.dirname(path)
        if self._git is None or folder == path:
            return None
        scope = self._git.scope(folder)
        if folder not in self._folders:
            self.consulted.update(scope.sources)
            self._folders[folder] = self._ignored(folder, is_folder=True)
        is_ignored = scope.rule_against(path, is_folder, self._dropped)
        return self._folders[folder] or (path if is_ignored else None)

    def _rule_on_the_way(self, anchor: str) -> Rule | None:
        path = anchor
        while self._git and (folder := os.path.dirname(path)) != path:
            if rule := self._git.scope(folder).rule_against(path, path != anchor, self._dropped):
                return rule
            path = folder
        return None


def is_secret(name: str, path: str) -> bool:
    """Whether a file is of a kind that holds keys. `name` is its POSIX path from the skill."""
    *folders, filename = name.split("/")
    if not _SECRET_FOLDERS.isdisjoint(folders):
        return True
    if _SECRET_NAME.fullmatch(filename):
        is_program = folders[-1:] in (["bin"], ["scripts"]) and filename.isalpha()
        return not (is_program or _TEMPLATE.search(filename))
    if "." not in filename[1:] or filename.lower().endswith(_MAY_HOLD_KEY):
        with suppress(OSError):
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    return _KEY.search(file.read(_KEY_BYTES)) is not None
    return False


def is_private_fixture(privacy: Privacy, suite: Path, fixture: Path) -> bool:
    """A key that git tracks among a suite's files is test material, and so is not private."""
    real = os.path.realpath(fixture)
    name = os.path.relpath(real, suite.parent).replace(os.sep, "/")
    if is_secret(name, real):
        return not privacy.is_tracked(real)
    is_needed = is_built(name) or "node_modules" in name.split("/")
    return not is_needed and privacy.ignored(real) is not None


def is_built(name: str) -> bool:
    """Whether an ignored file, by its POSIX path, is a product of a build."""
    return is_built_program(name) or any(part in _BUILD_FOLDERS for part in name.split("/")[:-1])


def is_built_program(name: str) -> bool:
    *folders, filename = name.split("/")
    if any(folder in _BUILD_FOLDERS for folder in folders):
        return name.endswith(_PROGRAMS) or "." not in filename
    if _SETTINGS.search(filename):
        return name.endswith(_COMPILED)
    if any(folder in _PROGRAM_FOLDERS for folder in folders):
        return name.endswith(_PROGRAMS) or "." not in filename
    return name.endswith(_COMPILED + _JAVASCRIPT)
