"""One prompt and what it caused, gathered row by row."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any

from attrs import define, field

from skillgauge.kernel import SKILL_FILE, Ending, Message, ToolCall, Usage, Use, usual_tool_name
from skillgauge_adapters.hosts.transcripts import skill_loads

TYPED_COMMAND = re.compile(
    r"<command-message>[^<]*</command-message>\s*<command-name>/?([^<]+)</command-name>"
    r"(?:\s*<command-args>(.*?)</command-args>)?",
    re.DOTALL,
)
"""How Claude Code and WorkBuddy record `/name arguments`."""

Tokens = tuple[int, int, int, int]
"""Token counts, in the order of the fields of `Usage`."""

_MAX_RESULT = 32_000
_kind_of = lru_cache(maxsize=512)(usual_tool_name)


@define
class Load:
    """One attempt to load a skill."""

    asset: str
    message: str | None = None
    """The model's message that asked for it."""
    typed: bool = False
    failed: bool = False
    version: str | None = None
    arguments: str = ""
    path: str | None = None
    """The skill's file, if it was loaded by reading that."""
    most_lines: int | None = None


@lru_cache(maxsize=512)
def _bare_result(tool: str | None, failed: bool, subagent: bool) -> Message:
    return Message("tool", "", (), tool, failed, subagent)


@define
class Turn:
    id: str
    started_at: float
    prompt: str | None
    """The prompt, or None for work that no prompt in this file asked for, such as a subagent's."""
    offered: Mapping[str, int] | None
    skill_at: Callable[[str], str | None]
    """Which skill a SKILL.md defines, if reading it loads one."""
    keeps_results: bool
    description_versions: Mapping[str, str] | None = None
    messages: dict[str, Tokens | None] = field(factory=dict)
    marks: dict[str, str] = field(factory=dict)
    """The messages again, by id and time: a copy keeps both, and some gateways repeat ids."""
    loads: dict[str, list[Load]] = field(factory=dict)
    """The skills that each call asked for, by the call's id."""
    tools: dict[str, None] = field(factory=dict)
    steps: list[Message] = field(factory=list)
    """What followed the prompt."""
    called: dict[str, str] = field(factory=dict)
    """The tool of each call, by the call's id."""
    tool_calls: int = 0
    answered: int = 0
    """How many of the calls have their result."""
    tool_errors: int = 0
    interjections: list[str] = field(factory=list)
    output: str = ""
    model: str | None = None
    ending: Ending = "unfinished"
    correction: str | None = None
    """What the human said on rejecting a tool call, after which the model goes on."""
    _edited: set[str] = field(factory=set)

    def say(self, text: str, subagent: bool = False) -> None:
        if text:
            self.steps.append(Message("assistant", text, (), None, False, subagent))

    def interject(self, text: str) -> None:
        if text:
            self.interjections.append(text)
            self.steps.append(Message("user", text))

    def call(
        self,
        call_id: str,
        tool: str,
        arguments: Any,
        message: str | None,
        subagent: bool = False,
        listed_as: str | None = None,
    ) -> None:
        """A model's arguments are not always the object that the tool asks for."""
        if type(arguments) is not dict:
            arguments = {"input": arguments} if arguments else {}
        call = ToolCall(tool, arguments)
        self.steps.append(Message("assistant", "", (call,), None, False, subagent))
        self.called[call_id] = tool
        self.tool_calls += 1
        kind = _kind_of(tool)
        if kind == "Skill":
            self.loads[call_id] = [_asked_for(arguments, message)]
        elif not self._reads_skills(call_id, kind, arguments, message):
            self.tools[listed_as or tool] = None

    def needs_text(self, call_id: str) -> bool:
        """Whether the text of this call's result is worth decoding."""
        return self.keeps_results or call_id in self.loads

    def result(
        self,
        call_id: str,
        text: str,
        failed: bool = False,
        subagent: bool = False,
        *,
        rejected: bool = False,
    ) -> None:
        tool = self.called.get(call_id)
        self.answered += 1
        if self.keeps_results:
            self.steps.append(Message("tool", _start_of(text), (), tool, failed, subagent))
        else:
            self.steps.append(_bare_result(tool, failed, subagent))
        if rejected:
            self.ending = "rejected"
        elif failed:
            self.tool_errors += 1
        for load in self.loads.get(call_id, ()):
            load.failed |= failed
            if failed:
                continue
            if load.path:
                load.version = skill_loads.version_of_file(text, load.path, load.most_lines)
            else:
                load.version = skill_loads.version_of_load(text, load.arguments)

    def reject(self, reason: str) -> None:
        """What the human said on rejecting a call."""
        if reason := reason.strip():
            self.correction = reason
            self.steps.append(Message("user", reason))

    def add_load(self, load: Load) -> None:
        """A skill that no call asked for.

        A typed command comes out of the prompt, which then asks in the user's own words.
        """
        self.loads[f"loaded {load.asset}"] = [load]
        if load.typed and self.prompt:
            self.prompt = re.sub(rf"^[/$]{re.escape(load.asset)}(\s+|$)", "", self.prompt)

    def uses(self, copied: Collection[str]) -> tuple[Use, ...]:
        """A file that is read in parts, or after its skill was loaded, is one use.

        One that is read in order to edit it is none.
        """
        uses: list[Use] = []
        for load in (load for loads in self.loads.values() for load in loads):
            asset = listed_name(load.asset, self.offered)
            if load.message in copied or (load.path and load.asset in self._edited):
                continue
            if not (load.path and any(use.asset == asset and not use.failed for use in uses)):
                uses.append(Use(asset, load.typed, load.failed, load.version))
        return tuple(uses)

    def usage(self, copied: Collection[str]) -> Usage | None:
        own = [tokens for name, tokens in self.messages.items() if tokens and name not in copied]
        return Usage(*map(sum, zip(*own, strict=True))) if own else None

    def note_edit(self, path: str) -> None:
        if path.endswith(SKILL_FILE) and (asset := self.skill_at(path.replace("\\", "/"))):
            self._edited.add(asset)

    def _reads_skills(
        self, call_id: str, kind: str, arguments: dict[str, Any], message: str | None
    ) -> bool:
        command = None
        if kind == "Bash":
            command = arguments.get("command")
            if type(command) is not str or SKILL_FILE not in command:
                return False
            paths = skill_loads.files_printed(command)
        elif kind not in ("Read", "Edit", "Write") or not (
            path := skill_loads.file_named(arguments)
        ):
            return False
        elif kind == "Read":
            paths = [path]
        else:
            self.note_edit(path)
            return False
        most_lines = skill_loads.lines_asked(arguments, command)
        found = [(asset, path) for path in paths if (asset := self.skill_at(path))]
        if found:
            self.loads[call_id] = [
                Load(asset, message, path=path, most_lines=most_lines) for asset, path in found
            ]
        return bool(found)


def listed_name(asset: str, offered: Collection[str] | None) -> str:
    """The name under which the asset was listed.

    A host also accepts `/name`, and a plugin's skill by its short name.
    """
    asset = asset.strip().removeprefix("/")
    if offered is None or asset in offered:
        return asset
    full = [name for name in offered if name.endswith(f":{asset}")]
    return full[0] if len(full) == 1 else asset


def _asked_for(arguments: dict[str, Any], message: str | None) -> Load:
    names = (arguments.get(key) for key in ("skill", "name", "command"))
    asset = next((name for name in names if isinstance(name, str)), "")
    return Load(asset, message, failed=not asset, arguments=str(arguments.get("args") or ""))


def _start_of(text: str) -> str:
    """Enough of a result to store. It ends at a space, so that no secret is cut in two."""
    if len(text) <= _MAX_RESULT:
        return text
    kept = text[: max(0, text.rfind(" ", 0, _MAX_RESULT), text.rfind("\n", 0, _MAX_RESULT))]
    return f"{kept}\n[The last {len(text) - len(kept):,} characters are left out.]"
