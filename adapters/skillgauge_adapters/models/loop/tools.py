"""The tools as a model sees them. Their names and arguments are those that skills already use."""

from typing import Any

_TEXT = {"type": "string"}


def _tool(name: str, description: str, optional: tuple[str, ...] = (), /, **keys: Any) -> Any:
    required = [key for key in keys if key not in optional]
    schema = {"type": "object", "properties": keys, "required": required}
    return {"name": name, "description": description, "input_schema": schema}


READ = _tool("Read", "Read a text file, or list a folder.", file_path=_TEXT)
SKILL = _tool(
    "Skill",
    "Load one of the listed skills, to get its instructions.",
    skill={**_TEXT, "description": "The skill's name."},
)
ASK = _tool(
    "AskUserQuestion",
    "Ask the user, and wait for the answer.",
    questions={
        "type": "array",
        "items": {"type": "object", "properties": {"question": _TEXT}, "required": ["question"]},
    },
)
IN_SANDBOX = (
    _tool(
        "Bash",
        "Run a shell command. Each starts in the working directory.",
        ("timeout",),
        command=_TEXT,
        timeout={"type": "number", "description": "In milliseconds. 120000 unless given."},
    ),
    _tool("Write", "Create or replace a file.", file_path=_TEXT, content=_TEXT),
    _tool(
        "Edit",
        "Replace a text in a file. It must occur once, unless replace_all is true.",
        ("replace_all",),
        file_path=_TEXT,
        old_string=_TEXT,
        new_string=_TEXT,
        replace_all={"type": "boolean"},
    ),
)
