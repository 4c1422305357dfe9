"""The `-p` mode that Claude Code defined and CodeBuddy follows: its flags and settings."""

import json
import re
import shlex
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, ClassVar

from skillgauge.kernel import in_base64, picture_type
from skillgauge_adapters.driver import HOOKS, Driver, Site
from skillgauge_adapters.hosts.print_mode.file_guard import EDITING, Guard, defused
from skillgauge_adapters.manifests.untyped_json import read_object, table

QUESTION_TOOL = "AskUserQuestion"


def rule_path(folder: PurePath) -> str:
    """An absolute path in a permission rule starts with two slashes, and `C:` is `/c`."""
    return "/" + re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}", folder.as_posix())


def named_headers(text: str) -> dict[str, str]:
    """A variable holds them as `Name: value`, one a line."""
    return dict(re.findall(r"([\w-]+):[ \t]*(.*\S)", text))


class PrintModeDriver(Driver):
    typed_skill = r"\A/(?:[\w-]+:)?{name}(?!\S)"
    keeps_to_workspace = True
    wraps_commands = True
    login_settings: ClassVar[Sequence[str]]
    asking_mode: ClassVar[Sequence[str]]
    """The flags that make the host ask us before a call that no rule allows."""

    @property
    @abstractmethod
    def settings_file(self) -> Path: ...

    @cached_property
    def _own_settings(self) -> dict[str, Any]:
        """The user's settings, which the host loads only with their skills, hooks and permissions.

        So a trial leaves the file out, and hands back in memory what says how to reach a model.
        """
        return read_object(self.settings_file) if self.settings_file.exists() else {}

    @property
    def login(self) -> dict[str, Any]:
        own = self._own_settings
        return {key: own[key] for key in self.login_settings if key in own}

    @cached_property
    def environ(self) -> Mapping[str, str]:
        added = {name: str(value) for name, value in table(self._own_settings, "env").items()}
        return {**self.machine.environ, **added}

    @property
    def setup(self) -> dict[str, str]:
        named = (key for key in ("endpoint", "modelOverrides") if key in self.login)
        return super().setup | {key: str(self.login[key]) for key in named}

    def tools(self, site: Site) -> list[str]:
        if site.is_question and not site.request.user:
            return []
        tools = [*self.default_tools, *(rule.partition("(")[0] for rule in site.granted)]
        if site.request.user:
            tools.append(QUESTION_TOOL)
        if site.plugin and site.plugin.has_subagents:
            tools.append("Agent")
        return [tool for tool in dict.fromkeys(tools) if tool != HOOKS]

    def asks(self, site: Site) -> bool:
        return bool(site.request.user or site.request.isolation)

    def stays_open(self, site: Site) -> bool:
        return self.asks(site) or bool(self.callbacks(site))

    def login_for(self, site: Site) -> dict[str, Any]:
        """The part of the user's settings that this trial's host needs to reach its model."""
        return {} if site.placement == "together" else self.login

    def guard(self, site: Site) -> Guard | None:
        return Guard(site.workspace, self.layout.settings_folders) if site.is_guarded else None

    def arguments(self, site: Site, settings: Mapping[str, Any], *more: str) -> list[str]:
        if guard := self.guard(site):
            guard.prepare()
        rules = [rule for rule in site.granted if rule != HOOKS]
        # Allowed by its bare name, an editing tool could write anywhere.
        if not site.allows_everything and (edits := EDITING.intersection(rules)):
            rules = [rule for rule in rules if rule not in edits]
            within = rule_path(site.workspace.cwd) + "/**"
            rules += (f"{tool}({within})" for tool in sorted(edits | {"Edit"}))
        arguments = [
            "-p",
            *("--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            f"--model={self.model}",
            "--no-session-persistence",
            *("--setting-sources", "project"),
            *("--settings", json.dumps({**self.login_for(site), **settings})),
            *(self.asking_mode if self.asks(site) else ("--permission-mode", "dontAsk")),
            *("--tools", ",".join(self.tools(site))),
        ]
        if site.request.skill and site.request.skill.root:
            arguments += ("--add-dir", site.workspace.shown(site.workspace.tree))
        if site.plugin and site.plugin.has_subagents:
            rules.append("Agent")
        rules += (f"mcp__{name}" for name in site.mocked_servers)
        return [*arguments, *more, "--allowedTools", "Skill", *rules]

    def mocked_servers(self, site: Site) -> dict[str, dict[str, Any]]:
        """The mocked MCP servers, as `--mcp-config` takes them."""
        return {name: {"type": "http", "url": url} for name, url in site.mocked_servers.items()}

    def path_script(self, site: Site, variable: str, folder: Path) -> dict[str, str]:
        """Keep mocked programs on the PATH of commands, which the host would replace by its own.

        The host runs the script that `variable` names before each. No command may write `folder`.
        """
        if "PATH" not in site.workspace.variables:
            return {}
        line = f"export PATH={shlex.quote(site.variables['PATH'])}\n"
        (script := folder / "path.sh").write_text(line, encoding="utf-8")
        return {variable: str(script)}

    def callbacks(self, site: Site) -> Sequence[str]:
        """The hook events at which the host must wait for our answer."""
        return ("PreToolUse", "PostToolUse") if site.is_guarded else ()

    def opening(self, site: Site, **fields: Any) -> str:
        if events := self.callbacks(site):
            fields["hooks"] = {
                event: [{"matcher": ".*", "hookCallbackIds": ["guard"]}] for event in events
            }
        request = {"subtype": "initialize", **fields}
        return json.dumps({"type": "control_request", "request_id": "1", "request": request}) + "\n"

    def message(self, text: str, site: Site) -> str:
        text = text if site.allows_everything else defused(text, site.workspace)
        if text.startswith("/"):
            typed = re.split(r"\s", text[1:], maxsplit=1)[0]
            bare = typed.removeprefix(f"{site.plugin.name}:") if site.plugin else typed
            command = self.command_for(bare, site)
            # The host would take any other for one of its own commands, and never call the model.
            text = text.replace(typed, command, 1) if command else f" {text}"
        sources = (
            {"type": "base64", "media_type": picture_type(each.content), "data": in_base64(each)}
            for each in site.request.pictures
        )
        pictures = [{"type": "image", "source": source} for source in sources]
        content = [*pictures, {"type": "text", "text": text}] if pictures else text
        return json.dumps({"type": "user", "message": {"role": "user", "content": content}}) + "\n"

    @abstractmethod
    def command_for(self, name: str, site: Site) -> str | None:
        """What the host calls this skill or command of the trial. None if there is none."""
