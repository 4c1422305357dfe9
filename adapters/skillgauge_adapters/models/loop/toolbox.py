"""What the model is told, and what its tools do."""

import posixpath
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from skillgauge.kernel import NO_ANSWER, Message, Request, ServiceCall, Snapshot, TargetError
from skillgauge_adapters.models.loop import tools
from skillgauge_adapters.models.loop.files import MAX_READ_BYTES, Files, ToolRefusal
from skillgauge_adapters.workspace.placeholders import instructions_for

if TYPE_CHECKING:
    from skillgauge_adapters.mocks.services import MockedServices


class TrialTools:
    """One trial's view of its skills and files. `messages` is its conversation so far."""

    def __init__(
        self,
        request: Request,
        files: Files,
        messages: list[Message],
        services: "MockedServices | None" = None,
    ) -> None:
        self._services = services
        self._mocked = services.tools if services else {}
        self._request = request
        self._files = files
        self._messages = messages
        self._offering = request.mode == "offered"
        own = [request.skill] if request.skill else []
        self._siblings = request.skill.sibling_snapshots() if request.skill else ()
        rivals = request.rivals if self._offering else ()
        self._skills = {skill.name: skill for skill in (*rivals, *self._siblings, *own)}
        self._can_load = self._offering or bool(self._siblings)
        self.skills_used: list[str] = []
        self.tools = [tools.SKILL] if self._can_load else []
        # A plain question, such as a judge's, has nothing to read.
        if self._skills or request.files or request.isolation:
            self.tools.append(tools.READ)
        if request.isolation:
            self.tools += tools.IN_SANDBOX
        if request.user:
            self.tools.append(tools.ASK)
        self.tools += (
            {"name": name, "description": tool.description, "input_schema": tool.input_schema}
            for name, (_, tool) in self._mocked.items()
        )
        known = {"Read", "Skill", *(tool["name"] for tool in self.tools)}
        if extra := sorted(set(request.allowed_tools) - known):
            raise TargetError(
                f"This runner cannot grant {', '.join(extra)}. --sandbox gives it Bash, Write and "
                "Edit. For other tools, use a host's runner."
            )

    @property
    def has_failed_trial(self) -> bool:
        return self._services is not None and self._services.has_failed_trial

    def system_prompt(self) -> str:
        """The system prompt. It is the same for all of a skill's cases, so it can be cached."""
        if not self._offering:
            own = self._instructions(self._request.skill) if self._request.skill else ""
            others = "".join(f"\n- {s.name}: {s.description}" for s in self._siblings)
            return own + (others and f"\n\nThe Skill tool loads these other skills:{others}")
        listed = sorted(name for name, skill in self._skills.items() if not skill.manual)
        listing = (f"- {name}: {self._skills[name].description}" for name in listed)
        return (
            "When a request fits one of these skills, load it with the Skill tool before you "
            "answer. Otherwise answer directly.\n\n" + ("\n".join(listing) or "(none)")
        )

    def workspace_note(self) -> str:
        note = f"The working directory is {self._files.workdir}."
        if self._request.isolation:
            return note
        paths = "".join(f"\n- {file.path}" for file in self._request.files)
        return paths and f"{note} It holds:{paths}"

    async def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        if name == "Skill" and self._can_load:
            return self._load(str(arguments.get("skill", "")).removeprefix("/"))
        if name == "Read":
            return await self._read(str(arguments.get("file_path") or arguments.get("path") or ""))
        if name == "AskUserQuestion" and self._request.user:
            if (answer := await self._request.user(self._messages)) is None:
                raise ToolRefusal(NO_ANSWER)
            self._messages.append(Message("user", answer))
            return answer
        if self._request.isolation and any(tool["name"] == name for tool in tools.IN_SANDBOX):
            for skill in self._skills.values():
                if f"{self._files.folder_of(skill)}/SKILL.md" in str(arguments.get("command")):
                    self._use(skill.name)
            return await self._files.call(name, arguments)
        if self._services and name in self._mocked:
            server, tool = self._mocked[name]
            call = ServiceCall(kind="mcp", service=server.name, tool=tool.name, input=arguments)
            if (mocked := await self._services.answer(call)).code:
                raise ToolRefusal(mocked.text or "(no output)")
            return mocked.text or "(no output)"
        raise ToolRefusal(f"There is no tool called {name}.")

    def _load(self, name: str) -> str:
        name = name if name in self._skills else name.rpartition(":")[2]
        if name not in self._skills:
            raise ToolRefusal(f"There is no skill called {name}.")
        self._use(name)  # The attempt counts, even if it is refused.
        if self._skills[name].manual:
            raise ToolRefusal(f"Only the user can invoke {name}.")
        return self._instructions(self._skills[name])

    def _use(self, name: str) -> None:
        if name not in self.skills_used:
            self.skills_used.append(name)

    async def _read(self, written: str) -> str:
        folders = {name: self._files.folder_of(skill) for name, skill in self._skills.items()}
        own = [self._request.skill.name] if self._request.skill and not self._offering else []
        loaded = (*own, *self.skills_used)
        for base in (self._files.workdir, *(folders[name] for name in loaded)):
            path = posixpath.normpath(posixpath.join(base, written))
            if (content := await self._files.read(path)) is not None:
                # Reading a skill's definition is another way of choosing it.
                for name in (name for name in folders if path == f"{folders[name]}/SKILL.md"):
                    self._use(name)
                return _as_text(content)
        raise ToolRefusal(f"{written} is not among the skill's or the task's files.")

    def _instructions(self, skill: Snapshot) -> str:
        folder = self._files.folder_of(skill)
        body = instructions_for(skill, self._request.prompt, folder, self._files.tree)
        if skill.kind == "instructions":
            return body
        return f"{body}\n\nThe files of the {skill.name} {skill.kind} are in {folder}."


def _as_text(content: bytes) -> str:
    if b"\0" in content:
        raise ToolRefusal("This is not a text file.")
    text = content[:MAX_READ_BYTES].decode("utf-8-sig", errors="replace") or "(empty)"
    return text if len(content) <= MAX_READ_BYTES else f"{text}\n(cut at {MAX_READ_BYTES} bytes)"
