"""The names that different agents give to the same tool."""

TOOL_NAMES = {
    "Bash": "bash shell powershell pwsh terminal exec_command shell_command execute_command "
    "run_command run_in_terminal run_shell_command",
    "Read": "read view read_file read_image",
    "Write": "write create write_file create_file",
    "Edit": "edit multiedit edit_file apply_patch str_replace str_replace_editor replace",
    "Glob": "glob file_search",
    "Grep": "grep rg grep_search",
    "Skill": "skill activate_skill load_skill",
    "WebFetch": "webfetch web_fetch fetch",
    "WebSearch": "websearch web_search",
    "Agent": "agent task",
    "AskUserQuestion": "askuserquestion ask_user",
}
"""The names that hosts give to each tool."""
_USUAL = {name: usual for usual, names in TOOL_NAMES.items() for name in names.split()}


def usual_tool_name(name: str) -> str:
    """The usual name of a tool, such as `Bash` for `shell`."""
    return _USUAL.get(name.lower(), name)
