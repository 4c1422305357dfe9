"""The tools that a model gets in a sandbox."""

from collections.abc import Mapping
from typing import Any

from skillgauge.kernel import Request, Snapshot
from skillgauge_adapters.models.loop.files import MAX_READ_BYTES, ToolRefusal
from skillgauge_adapters.workspace.shell import Shell, ShellError
from skillgauge_adapters.workspace.staging import Workspace

COMMAND_SECONDS = 120
MAX_EDIT_BYTES = 8 * 1024 * 1024


def plugin_variables(request: Request, workspace: Workspace) -> dict[str, str]:
    """What a plugin's scripts expect of their host."""
    if not (request.skill and request.skill.plugin):
        return {}
    path = f"{workspace.environ['PATH']}:{workspace.shown(workspace.tree / 'bin')}"
    return {"CLAUDE_PLUGIN_ROOT": workspace.shown(workspace.tree), "PATH": path}


class SandboxedFiles:
    def __init__(self, workspace: Workspace, shell: Shell) -> None:
        self.workdir = workspace.shown(workspace.cwd)
        self.tree = workspace.shown(workspace.tree)
        self._workspace = workspace
        self._shell = shell

    def folder_of(self, skill: Snapshot) -> str:
        return self._workspace.shown(self._workspace.folders.get(skill.name, self._workspace.cwd))

    async def read(self, path: str) -> bytes | None:
        try:
            return await self._shell.read(path, MAX_READ_BYTES + 1)
        except ShellError:
            return None

    async def call(self, name: str, given: Mapping[str, Any]) -> str:
        try:
            if name == "Bash":
                return await self._run(_text(given, "command"), given.get("timeout"))
            path = _text(given, "file_path")
            text = _text(given, "content") if name == "Write" else await self._edited(path, given)
            await self._shell.write(path, text.encode(errors="surrogateescape"))
        except (ShellError, UnicodeEncodeError) as error:
            raise ToolRefusal(str(error)) from error
        return f"Wrote {path}."

    async def _run(self, command: str, milliseconds: object) -> str:
        seconds: float = COMMAND_SECONDS
        if isinstance(milliseconds, int | float) and 0 < milliseconds <= 86_400_000:
            seconds = milliseconds / 1000
        code, output = await self._shell.run(command, seconds)
        if code is None:
            raise ToolRefusal(f"{output}\nStopped after {seconds:g} seconds.".lstrip())
        if code != 0:
            raise ToolRefusal(f"Exit code {code}\n{output}".strip())
        return output or "(no output)"

    async def _edited(self, path: str, given: Mapping[str, Any]) -> str:
        old, new = _text(given, "old_string"), _text(given, "new_string")
        content = await self._shell.read(path, MAX_EDIT_BYTES + 1)
        if len(content) > MAX_EDIT_BYTES:
            raise ToolRefusal("The file is too large to edit. Use Bash.")
        text = content.decode(errors="surrogateescape")
        found = text.count(old) if old else 0
        if found == 0 or (found > 1 and given.get("replace_all") is not True):
            raise ToolRefusal(f"old_string must occur once in {path}, and occurs {found} times.")
        return text.replace(old, new)


def _text(given: Mapping[str, Any], key: str) -> str:
    if not isinstance(value := given.get(key), str):
        raise ToolRefusal(f"`{key}` must be a string.")
    return value
