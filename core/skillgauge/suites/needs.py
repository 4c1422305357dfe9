"""What a case needs of its trial, told before any call. Without it, a failure would be ours."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from attrs import evolve, frozen

from skillgauge.discovery.assets import Asset
from skillgauge.discovery.fingerprint import is_staged
from skillgauge.discovery.listing import SCRIPT_ENDINGS
from skillgauge.discovery.needs.mcp_tools import servers_called
from skillgauge.kernel.assets import AssetKind, PluginParts
from skillgauge.kernel.cases import COMMAND, Assertion, Case
from skillgauge.kernel.mocks import HTTP, Service
from skillgauge.kernel.tools import usual_tool_name
from skillgauge.suites import prose

SHELL, WRITE = "Bash", "Write"
SANDBOX_TOOLS = (SHELL, WRITE, "Edit")
_STEP_CHECKS = ("calls_tool", "tool_order")


class CaseNeed(NamedTuple):
    kind: str
    """A `Feature`, `tool`, `program`, `user` or `service model` (a model to play one), `judge`,
    `choice`, `link` or `private` (a file)."""
    because: str
    name: str = ""
    """The name of the tool or the program."""


@frozen
class Outline:
    """What an asset's own files say of its trials."""

    kind: AssetKind = "skill"
    body: str = ""
    scripts: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    plugin: PluginParts | None = None
    private: tuple[str, ...] = ()
    """The private files that it names."""
    links: tuple[str, ...] = ()
    """The asset's links that trials may not follow."""
    named_links: tuple[str, ...] = ()
    waived: frozenset[str] = frozenset()
    """The needs that the user has said do not matter, in lower case."""

    @classmethod
    def of(cls, asset: Asset) -> "Outline":
        names = (entry.name for entry in asset.entries if is_staged(entry))
        scripts = (
            re.sub(r"^(\.\./)+", "", name)
            for name in names
            if name.endswith(SCRIPT_ENDINGS) or re.search(r"(^|/)(scripts|bin)/[^./]+$", name)
        )
        manifest = asset.manifest
        tools = manifest.capabilities.get("tools", ())
        return cls(
            manifest.kind,
            manifest.body,
            tuple(scripts),
            tools,
            asset.plugin,
            private=asset.named_private,
            links=tuple(entry.name for entry in asset.entries if entry.role == "outside"),
            named_links=asset.named_links,
        )

    def less(self, mocks: Sequence[Service]) -> "Outline":
        """The outline without the MCP servers that these mocks stand for."""
        if not (mocked := [each for each in mocks if each.kind == "mcp"]):
            return self
        if plugin := self.plugin:
            name = plugin.name
            real = (s for s in plugin.servers if not any(m.replaces(name, s) for m in mocked))
            plugin = evolve(plugin, servers=tuple(real))
        servers = {each.name for each in mocked}.union(self.plugin.servers if self.plugin else ())
        return evolve(self, plugin=plugin, waived=self.waived.union(map(str.casefold, servers)))


def needs_of_case(case: Case, outline: Outline, *, choice_only: bool) -> Iterator[CaseNeed]:
    if case.setup:
        yield CaseNeed("sandbox", "it has `setup`")
    if case.workdir:
        yield CaseNeed("workdir", "it has `workdir`")
    if case.mocks:
        yield CaseNeed("mocks", "it has mocks")
    if choice_only or not case.should_trigger:
        if outline.kind != "skill":
            yield CaseNeed("choice", f"a model never chooses whether to use a {outline.kind} file")
        return
    if case.turns or case.user:
        yield CaseNeed("turns", f"it has `{'turns' if case.turns else 'user'}`")
    if case.user:
        yield CaseNeed("user", "it has `user`")
    yield from needs_of_mocks(case)
    for service in case.mocks:
        if any(mock.brief for mock in service.mocks):
            yield CaseNeed("service model", f"a model is to play {service.name}")
    for assertion in case.assertions:
        yield from _needs_of_assertion(assertion, case.mocks)
    yield from needs_of_asset(outline.less(case.mocks))


def needs_of_mocks(case: Case) -> Iterator[CaseNeed]:
    """What keeps the real program and the real web host out of reach."""
    for service in (each for each in case.mocks if each.kind != "mcp"):
        yield CaseNeed("sandbox", f"it mocks {service.name}")


def needs_of_criteria(case: Case) -> Iterator[CaseNeed]:
    """What the case's criteria need. These needs count only when a judge grades the criteria."""
    for criterion in case.rubric:
        quoted = f"its criterion {_opening(criterion)!r}"
        if prose.wants_file(criterion):
            yield CaseNeed("tool", f"{quoted} asks for a file", WRITE)
        elif prose.wants_command(criterion):
            yield CaseNeed("tool", f"{quoted} asks that something is run", SHELL)
    if case.rubric and prose.asks_for_file(case.prompt):
        yield CaseNeed("tool", "its prompt asks for a file", WRITE)


def lacks_deciding_check(case: Case, *, has_judge: bool) -> str | None:
    """Why the case has no usable check on its outcome, if so.

    A check on the steps alone passes work that was tried and came to nothing.
    """
    if not (case.should_trigger and case.assertions):
        return None
    if any(each.type not in _STEP_CHECKS for each in case.assertions):
        return None
    if case.rubric:
        return None if has_judge else "only its criteria check the outcome. Add --judge TARGET"
    if case.unrunnable:
        return f"the check of its outcome cannot run ({case.unrunnable[0]})"
    return None


def needs_of_asset(outline: Outline) -> Iterator[CaseNeed]:
    """What every positive case of it needs."""
    for link in outline.named_links:
        yield CaseNeed("link", f"the skill uses {link}, a link that trials may not follow")
    for script in outline.scripts:
        if prose.orders_running(script, outline.body):
            yield CaseNeed("tool", f"the skill says to run {script}", SHELL)
    if (plugin := outline.plugin) is None:
        return
    is_whole = outline.kind == "plugin"
    if is_whole:
        yield CaseNeed("commands", "it tests a whole plugin")
    if plugin.hooks and (is_whole or re.search(r"(?i)\bhooks?\b", outline.body)):
        yield CaseNeed("hooks", "it relies on its plugin's hooks")
    if plugin.servers_are_needed(outline.kind, outline.body):
        yield CaseNeed("servers", "it relies on its plugin's MCP server")
    for name in plugin.subagents if outline.kind != "subagent" else ():
        named = r"(?i)\b{0}\W{{1,3}}(sub-?)?agent|(agent\W{{1,3}}|:){0}\b".format(re.escape(name))
        if re.search(named, outline.body):
            yield CaseNeed("subagents", f"it relies on its plugin's subagent {name}")


def possible_needs(outline: Outline) -> Iterator[CaseNeed]:
    """What some of its cases may need. Nothing tells which."""
    if outline.private:
        yield CaseNeed("private", f"it names {', '.join(outline.private[:5])}, which trials lack")
    for link in outline.links:
        yield CaseNeed("link", f"it has {link}, a link that trials may not follow")
    for script in outline.scripts:
        if posixpath.basename(script) in outline.body and (script in outline.body or "." in script):
            yield CaseNeed("tool", f"it has the script {script}", SHELL)
    for tool in (rule.partition("(")[0] for rule in outline.tools):
        if tool in SANDBOX_TOOLS:
            yield CaseNeed("tool", f"it asks for the tool {tool}", tool)
    if outline.plugin and outline.plugin.hooks:
        yield CaseNeed("hooks", "its plugin has hooks")
    if outline.plugin and outline.plugin.servers:
        yield CaseNeed("servers", "its plugin has an MCP server")
    else:
        for name in servers_called(outline.body):
            if name.casefold() not in outline.waived:
                yield CaseNeed("outside server", f"it calls the MCP server {name}")


def _needs_of_assertion(assertion: Assertion, mocks: Sequence[Service]) -> Iterator[CaseNeed]:
    because, options = f"it has the check `{_opening(str(assertion))}`", assertion.options
    lists_files = options.get("listing") == "created_files"
    if assertion.type == COMMAND:
        yield CaseNeed("sandbox", because)
        if program := re.match(r"\s*([A-Za-z][\w.+-]*)(\s|\Z)", str(assertion.target)):
            yield CaseNeed("program", because, program[1])
    elif assertion.type in ("file_exists", "file_not_exists") or "file" in options or lists_files:
        yield CaseNeed("tool", because, WRITE)
    elif assertion.type == "vally":
        tools = [WRITE] if "deleted" in options else options.get("needs", ())
        yield from (CaseNeed("tool", because, tool) for tool in tools)
    elif assertion.type in _STEP_CHECKS and options.get("min", "max" not in options):
        wanted = assertion.target if isinstance(assertion.target, list) else [assertion.target]
        for tool in (usual_tool_name(str(each).partition("|")[0]) for each in wanted):
            if any(_is_call_to(service, tool) for service in mocks):
                continue
            if fnmatchcase(tool.lower(), "mcp_*"):
                yield CaseNeed("servers", because)
            elif "*" not in tool:
                yield CaseNeed("tool", because, tool)


def _is_call_to(service: Service, tool: str) -> bool:
    pattern = tool.partition(" ")[0].lower()
    if service.kind != "mcp":
        return fnmatchcase((service.name if service.kind == "command" else HTTP).lower(), pattern)
    start = f"mcp__{service.name}__".lower()
    names = (start + each.name.lower() for each in service.tools)
    return pattern.startswith(start) or any(fnmatchcase(name, pattern) for name in names)


def _opening(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= 60 else f"{words[:59]}…"
