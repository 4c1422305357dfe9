"""A trial's tool calls as GitHub Copilot spells them, since Vally's suites are written for it."""

import shlex
from typing import Any

from skillgauge.kernel.tools import usual_tool_name
from skillgauge.kernel.trials import ToolCall

_NAMES = {
    "Bash": "bash",
    "Read": "view",
    "Write": "create",
    "Edit": "edit",
    "Glob": "glob",
    "Grep": "grep",
    "Skill": "skill",
    "WebFetch": "web_fetch",
    "WebSearch": "web_search",
    "Agent": "task",
    "AskUserQuestion": "ask_user",
}
_ARGUMENTS = {
    "file_path": "path",
    "content": "file_text",
    "old_string": "old_str",
    "new_string": "new_str",
}


def tool_spellings(name: str) -> set[str]:
    """The tool's own name, its usual one, and Copilot's."""
    usual = usual_tool_name(name)
    return {name, usual, _NAMES.get(usual) or name.removeprefix("mcp__").replace("__", "-")}


def copilot_arguments(call: ToolCall) -> dict[str, Any]:
    if usual_tool_name(call.name) not in _NAMES:
        return dict(call.input)
    arguments = {_ARGUMENTS.get(key, key): value for key, value in call.input.items()}
    if isinstance(words := arguments.get("command"), list):
        arguments["command"] = shlex.join(map(str, words))
    return arguments
