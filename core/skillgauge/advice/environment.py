"""Whether this machine, its hosts, its user and a model meet an asset's needs."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import regex
from attrs import asdict, frozen
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from skillgauge.advice.blocking_needs import PROGRAM_OF_PACKAGE
from skillgauge.advice.needs import gather
from skillgauge.advice.read_needs import with_read_needs
from skillgauge.discovery.assets import Asset
from skillgauge.discovery.hosts import Surroundings, failure
from skillgauge.discovery.installed import Survey
from skillgauge.discovery.needs.prose import UNNAMED_KEY
from skillgauge.discovery.programs import Programs
from skillgauge.history.transcripts import catch_up
from skillgauge.kernel import (
    DeclaresServers,
    InputError,
    ModelInfo,
    Need,
    Problem,
    TellsToolbox,
    Toolbox,
    listing_tokens,
)
from skillgauge.kernel.episodes import LOCAL
from skillgauge.store.episodes import Selection

Status = Literal["missing", "unknown", "met"]
Readiness = Literal["ready", "unclear", "blocked"]

_RECENT_PROMPTS = 200
_ENOUGH_PROMPTS = 10
_SCRIPTS = {
    "ja": r"\p{Hiragana}|\p{Katakana}",
    "zh": r"\A(?!.*\p{Hiragana}).*\p{Han}",
    "ko": r"\p{Hangul}",
    "ru": r"\p{Cyrillic}",
}


@frozen
class CheckedNeed(Need):
    status: Status = "unknown"
    detail: str = ""
    waived: bool = False
    """Whether the user has said that this need does not matter."""

    @property
    def is_open(self) -> bool:
        return self.status != "met" and not (self.optional or self.waived)

    @property
    def is_red_flag(self) -> bool:
        return self.is_open and self.status == "missing"

    def __str__(self) -> str:
        return f"{self.kind} {self.label}: {self.detail} ({self.file}:{self.line})"

    @property
    def label(self) -> str:
        return " or ".join((self.name, *self.alternatives)) + f" {self.version}".rstrip()


@frozen(kw_only=True)
class Reconciled:
    verdict: Readiness
    red_flags: tuple[str, ...]
    needs: tuple[CheckedNeed, ...]
    problems: tuple[Problem, ...]
    """Faults of its own files, and files that could not be searched."""


class _NeedStatus(NamedTuple):
    status: Status
    detail: str


class _Tools(NamedTuple):
    host: str
    toolbox: Toolbox | None
    servers: Sequence[str] = ()
    why_unknown: str = "its settings for this are not read"


class Environment:
    def __init__(
        self, context: Surroundings, surveys: Sequence[Survey], model: ModelInfo | None = None
    ) -> None:
        self._context = context
        self._model = model
        self._programs = Programs(context.machine.environ)
        self._tools = list(map(_tools_of, surveys))

    def reconcile(self, asset: Asset, host: str | None = None) -> Reconciled:
        """Compare the asset's needs with what is here.

        Without a `host`, it is enough that one of the hosts meets a need.
        """
        needs, unsearched = gather(asset, self._context.kernel.manifest_readers)
        needs = with_read_needs(needs, asset, self._context.store)
        window = self._model.context_tokens if self._model else None
        if window and (size := listing_tokens(asset.manifest.body)) > window:
            needs.append(Need("context", str(size), asset.location.manifest.name))
        tools = [each for each in self._tools if host in (None, each.host)]
        waived = self._context.store.waivers.of_asset(asset.name)
        checked = []
        for need in needs:
            status, detail = self._check(need, asset, needs, tools)
            if status == "missing" and need.self_installed:
                status, detail = "unknown", f"{detail}, but it installs this itself"
            is_waived = need.name.casefold() in waived
            checked.append(
                CheckedNeed(**asdict(need), status=status, detail=detail, waived=is_waived)
            )
        checked.sort(key=lambda n: (n.status == "met", not n.is_red_flag, n.kind, n.file, n.line))
        faults = [p for p in asset.problems if p.severity == "error" or p.code == "missing-file"]
        flags = [str(need) for need in checked if need.is_red_flag]
        flags += [str(problem) for problem in faults if problem.severity == "error"]
        doubts = faults or unsearched or any(need.is_open for need in checked)
        return Reconciled(
            verdict="blocked" if flags else "unclear" if doubts else "ready",
            red_flags=tuple(flags),
            needs=tuple(checked),
            problems=(*faults, *unsearched),
        )

    def _check(
        self, need: Need, asset: Asset, others: Sequence[Need], tools: Sequence[_Tools]
    ) -> _NeedStatus:
        match need.kind:
            case "program":
                return self._program(need, others)
            case "system-package":
                found = self._programs.find(need.name, PROGRAM_OF_PACKAGE.get(need.name, need.name))
                unsure = "no program of this name is on PATH, but it may install others"
                return _NeedStatus("met", found) if found else _NeedStatus("unknown", unsure)
            case "python-package":
                return self._python_package(need, others)
            case "node-package":
                return self._node_package(need, asset)
            case "variable":
                given = (each.toolbox.variables for each in tools if each.toolbox)
                names = {name for name, value in self._context.machine.environ.items() if value}
                is_set = not names.union(*given).isdisjoint((need.name, *need.alternatives))
                unnamed = _NeedStatus("unknown", "it does not say which")
                return unnamed if need.name == UNNAMED_KEY else _either(is_set, "set", "not set")
            case "mcp-server":
                brought = self._plugin_server(need, asset)
                return brought or _best(_server(need, asset, each) for each in tools)
            case "tool":
                return _best(_tool(need, each) for each in tools)
            case "os":
                here = f"this is {sys.platform}"
                return _either(sys.platform in (need.name, *need.alternatives), here, here)
            case "path":
                return _either(os.path.exists(need.name), "exists", "does not exist")
            case "language":
                return self._language(need.name)
            case "context" | "images":
                return self._ability(need)

    def _plugin_server(self, need: Need, asset: Asset) -> _NeedStatus | None:
        """Why a server that the skill's plugin brings cannot start. Otherwise None."""
        plugin = asset.location.folder.absolute().parent.parent
        readers = self._context.kernel.manifest_readers.values()
        declaring = (reader for reader in readers if isinstance(reader, DeclaresServers))
        with suppress(InputError):
            for each in (n for reader in declaring for n in reader.server_needs(plugin, need.name)):
                found = self._check(each, asset, (), ())
                if each.kind != "variable" and found.status == "missing":
                    return _NeedStatus("missing", f"its command needs {each.name}: {found.detail}")
        return None

    def _program(self, need: Need, others: Sequence[Need]) -> _NeedStatus:
        found = self._programs.find(need.name, *need.alternatives)
        version = self._programs.version(need.name) if found and need.version else None
        finding = (
            _in_range(need, version, found) if found else _NeedStatus("missing", "not on PATH")
        )
        if finding.status != "met" and need.name == "python3" and self._runs_by_uv(need, others):
            return _NeedStatus("met", "uv fetches it")
        return finding

    def _python_package(self, need: Need, others: Sequence[Need]) -> _NeedStatus:
        if self._runs_by_uv(need, others):
            return _NeedStatus("met", "uv fetches it")
        if not (python := self._programs.python):
            return _NeedStatus("unknown", "no Python on PATH could be asked")
        if version := python.version_of(need.name):
            return _in_range(need, version, python.program)
        if found := python.has_module(need.name) and python.program:
            return _in_range(need, None, found)
        # pip is also how a program is installed, and that may have its own environment.
        if need.file.endswith(".md") and (found := self._programs.find(need.name) or ""):
            return _in_range(need, None, found)
        return _NeedStatus("missing", f"not installed for {python.program}")

    def _runs_by_uv(self, need: Need, others: Sequence[Need]) -> bool:
        """Whether uv will meet this need.

        uv installs what a script's own block or a project's file lists.
        """
        is_listed = need.declared and need.file.endswith(".py")
        is_listed |= any(other.file.endswith("pyproject.toml") for other in others)
        return is_listed and self._programs.find("uv") is not None

    def _node_package(self, need: Need, asset: Asset) -> _NeedStatus:
        folder = Path(os.path.realpath(asset.location.folder))
        near = [each / "node_modules" for each in (folder / need.file).parents]
        for modules in near if need.declared else [*near, *self._programs.node_folders]:
            if os.path.isdir(modules / need.name):
                return _NeedStatus("met", f"in {modules}")
        if not need.declared and (found := self._programs.find(need.name)):
            return _NeedStatus("met", found)
        is_installed = "node_modules" in folder.parts or os.path.isdir(near[0])
        if asset.manifest.kind == "plugin" and not is_installed:
            return _NeedStatus("unknown", "installing the plugin should bring it")
        return _NeedStatus("missing", "not installed")

    def _language(self, code: str) -> _NeedStatus:
        environ = self._context.machine.environ
        if any(environ.get(name, "")[:2] == code for name in ("LC_ALL", "LANG", "LANGUAGE")):
            return _NeedStatus("met", "your locale's language")
        if code in _SCRIPTS:
            written = sum(bool(regex.search(_SCRIPTS[code], text)) for text in self._prompts)
            if written or len(self._prompts) >= _ENOUGH_PROMPTS:
                told = f"{written} of your last {len(self._prompts)} prompts are in it"
                return _either(written > 0, told, told)
        return _NeedStatus("unknown", "it answers in this language, which is not your locale's")

    @cached_property
    def _prompts(self) -> list[str]:
        catch_up(self._context)
        recent = self._context.store.episodes.select(
            Selection(environment=LOCAL), newest_first=True
        )
        return [" ".join(each.prompt[:500].split()) for each in islice(recent, _RECENT_PROMPTS)]

    def _ability(self, need: Need) -> _NeedStatus:
        if self._model is None:
            return _NeedStatus("unknown", "name a model with --model")
        if need.kind == "images" and self._model.images is not None:
            return _either(self._model.images, "the model sees images", "it is given text alone")
        if need.kind == "context" and (window := self._model.context_tokens):
            told = f"the model takes {window:,} tokens"
            return _either(window >= int(need.name), told, told)
        return _NeedStatus("unknown", "its runner does not tell this of the model")


def _either(is_met: bool, yes: str, no: str) -> _NeedStatus:
    return _NeedStatus("met", yes) if is_met else _NeedStatus("missing", no)


def _best(findings: Iterable[_NeedStatus]) -> _NeedStatus:
    order = ("met", "unknown", "missing")
    nowhere = _NeedStatus("unknown", "no host was found")
    return min(findings, key=lambda finding: order.index(finding.status), default=nowhere)


def _in_range(need: Need, version: str | None, place: str) -> _NeedStatus:
    if not need.version:
        return _NeedStatus("met", place)
    try:
        is_in = SpecifierSet(need.version).contains(Version(version or ""), prereleases=True)
    except (InvalidSpecifier, InvalidVersion):
        return _NeedStatus("unknown", f"{place} has it, but the version could not be compared")
    return _NeedStatus("met" if is_in else "missing", f"{place} has version {version}")


def _tools_of(survey: Survey) -> _Tools:
    host = survey.host
    if not isinstance(host.adapter, TellsToolbox):
        return _Tools(host.name, None)
    try:
        toolbox = host.adapter.toolbox(host.machine)
    except Exception as error:
        return _Tools(host.name, None, why_unknown=str(failure(error)))
    servers = list(toolbox.mcp_servers)
    for asset in (found.asset for found in survey.found if found.asset.loaded):
        servers += [f"plugin_{asset.name}_{name}" for name in asset.capabilities.get("mcp", ())]
    return _Tools(host.name, toolbox, servers)


def _server(need: Need, asset: Asset, tools: _Tools) -> _NeedStatus:
    def plain(name: str) -> str:
        return re.sub(r"[\W_]+", " ", f" {name.lower()} ")

    # Prose says "the GitHub server" of one that is set up as `github-remote`.
    if found := [name for name in tools.servers if plain(need.name) in plain(name)]:
        return _NeedStatus("met", f"{tools.host} has {found[0]}")
    if tools.toolbox is None:
        return _NeedStatus("unknown", f"{tools.host}: {tools.why_unknown}")
    if os.path.exists(asset.location.folder / "../../.mcp.json") and not asset.location.plugin:
        return _NeedStatus("unknown", "the plugin around it may bring it")
    if need.name.startswith(tools.toolbox.remote_prefixes):
        return _NeedStatus("unknown", "it is set up in your account, not on this machine")
    return _NeedStatus("missing", f"not set up in {tools.host}")


def _tool(need: Need, tools: _Tools) -> _NeedStatus:
    if tools.toolbox is None or tools.toolbox.denied_tools is None:
        return _NeedStatus("unknown", f"{tools.host}: {tools.why_unknown}")
    wanted = need.name.replace(":*", " *")
    for rule in tools.toolbox.denied_tools:
        pattern = rule.replace(":*", " *").replace("(*)", "")
        if any(fnmatchcase(wanted, pattern + rest) for rest in ("", "(*)", "__*")):
            return _NeedStatus("missing", f"{tools.host} denies {rule}")
    return _NeedStatus("met", f"{tools.host} does not deny it")
