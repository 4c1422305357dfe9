"""The events of the `-p` mode, and our answers to what the host asks."""

import json
from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import Any

from attrs import evolve

from skillgauge.kernel import NO_ANSWER, Message, TargetError, ToolCall, TrialError, Usage
from skillgauge_adapters.driver import Activity, Site, ToolStep
from skillgauge_adapters.hosts.print_mode.file_guard import FILE_TOOLS, Guard
from skillgauge_adapters.hosts.print_mode.runner import QUESTION_TOOL
from skillgauge_adapters.manifests.untyped_json import tables

_SEARCHING = ("Glob", "Grep")
"""Search tools that are not among Claude Code's defaults. A version that drops them can still take
trials."""


class MessageActivity(Activity):
    runs_hooks = False
    """The host runs the hooks of the skill, or of its plugin."""

    def __init__(self, model: str, tools: Collection[str], site: Site, guard: Guard | None) -> None:
        super().__init__(model)
        self.served: list[str] = []
        self.site = site
        self._tools = tools
        self._guard = guard
        self._waiting: dict[str, ToolCall] = {}
        self._known: set[str] = set()
        self._usages: dict[str, Usage] = {}

    def read(self, event: Mapping[str, Any]) -> None:
        subagent = bool(event.get("parent_tool_use_id"))
        match event:
            case {"type": "system", "subtype": "init", "tools": list(known)} if not self.served:
                # A later one is a subagent's, which has tools of its own.
                self._check_start(known, tables(event, "mcp_servers"))
            case {"type": "assistant", "message": dict(message)}:
                self._read_assistant(message, subagent)
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    if call := self._waiting.pop(block.get("tool_use_id"), None):
                        self._resume_commands(block["tool_use_id"])
                        output = _text(block.get("content"))
                        step = ToolStep(
                            call, output, self.succeeded(output, block), self._skill(call)
                        )
                        self.add_step(step, subagent=subagent)
            case {"type": "control_response", "response": {"subtype": "error", "error": error}}:
                if self._guard:
                    raise TargetError(
                        f"The host refused the check on its file tools: {error}\n"
                        "Update the host, or use an API key."
                    )
            case {"type": "result"}:
                self.ended = True
                self.read_result(event)

    async def answer(self, event: Mapping[str, Any]) -> str | None:
        match event:
            case {"type": "control_request", "request": {"subtype": "can_use_tool"} as asked}:
                response = await self._permission(asked)
            case {"type": "control_request", "request": {"subtype": "hook_callback"} as asked}:
                response = self.hook_decision(asked["input"])
            case {"type": "control_request"}:
                response = {}
            case _:
                return None
        answer = {"subtype": "success", "request_id": event["request_id"], "response": response}
        return json.dumps({"type": "control_response", "response": answer}) + "\n"

    def count(self, message_id: str, usage: Usage) -> None:
        """Record a message's usage.

        Each of its blocks repeats the usage, so the last report replaces the others.
        """
        self._usages[message_id] = usage
        self.usage = sum(self._usages.values(), Usage())

    def succeeded(self, output: str, result: Mapping[str, Any]) -> bool:
        return not result.get("is_error")

    @abstractmethod
    def read_result(self, result: Mapping[str, Any]) -> None: ...

    def _check_start(self, known: list[str], servers: list[dict[str, Any]]) -> None:
        # It passes over a name that it does not know. `Agent` is listed as `Task`.
        self.lacks = set(self._tools) - {*known, "Agent"}
        if unknown := self.lacks.difference(_SEARCHING):
            raise TargetError(
                f"The host has no tool called {min(unknown)!r} for a trial. "
                "Give --allow-tool the name of a built-in tool, such as Bash or Write."
            )
        for server in (s for s in servers if s.get("status") not in ("connected", "pending")):
            if server["name"] in self.site.mocked_servers:
                raise TrialError(f"the host did not reach the mock of {server['name']}", "setup")
            if self.site.plugin:
                self.site.plugin.require_started(server["name"], str(server.get("status")))

    def _read_assistant(self, message: Mapping[str, Any], subagent: bool) -> None:
        if message["model"] == "<synthetic>":
            return
        if not subagent:
            self.served.append(message["model"])
            self.model = message["model"]
            self.fell_back |= len(set(self.served)) > 1
        calls = {
            block["id"]: ToolCall(block["name"], block["input"])
            for block in message["content"]
            if block["type"] == "tool_use"
        }
        self._add(_text(message["content"]), calls, subagent)

    def _add(self, text: str, calls: Mapping[str, ToolCall], subagent: bool) -> None:
        new = {name: call for name, call in calls.items() if name not in self._known}
        self._known.update(new)
        self._waiting |= new
        last, added = self.messages[-1], tuple(new.values())
        # Each block is an event, and an answer that hit the token limit is continued in more.
        if last.role == "assistant" and last.subagent == subagent:
            self.messages[-1] = evolve(
                last, text=last.text + text, tool_calls=last.tool_calls + added
            )
        elif text or added:
            self.messages.append(Message("assistant", text, added, subagent=subagent))

    def _skill(self, call: ToolCall) -> str | None:
        if call.name != "Skill":
            return None
        name = str(call.input.get("skill") or call.input.get("command")).strip().removeprefix("/")
        return name.removeprefix(f"{self.site.plugin.name}:") if self.site.plugin else name

    async def _permission(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        """Answer a request for permission, in a form that both hosts understand."""
        tool, given, request = asked["tool_name"], asked["input"], self.site.request
        is_open = request.isolation or self.site.is_mocked(tool)
        refusal = None if is_open else f"This use of {tool} is not allowed."
        # With a guard, a granted file tool may have been made to ask: see `hook_decision`.
        if self._guard and (request.isolation or tool in FILE_TOOLS):
            refusal = self._refusal(self._guard, asked["tool_use_id"], tool, given, None)
        if tool == QUESTION_TOOL:
            # CodeBuddy may ask before it has reported the call.
            self._add("", {asked["tool_use_id"]: ToolCall(tool, given)}, subagent=False)
            answer = await request.user(self.messages) if request.user else None
            refusal = NO_ANSWER if answer is None else None
            if answer is not None:
                self.messages.append(Message("user", answer))
                questions = (each.get("question") for each in tables(given, "questions"))
                given = {**given, "answers": dict.fromkeys(questions, answer)}
        if refusal:
            return {"behavior": "deny", "message": refusal, "allowed": False, "reason": refusal}
        return {"behavior": "allow", "allowed": True, "updatedInput": given}

    def hook_decision(self, hook: Mapping[str, Any]) -> dict[str, Any]:
        tool, call = hook["tool_name"], str(hook.get("tool_use_id"))
        if self._guard is None or hook.get("hook_event_name") == "PostToolUse":
            self._resume_commands(call)
            return {"continue": True}
        given = hook.get("tool_input") or {}
        if tool in FILE_TOOLS and self.runs_hooks:
            # A skill's own hook may yet change the path, or a link on it. So the check comes last.
            decision = {"permissionDecision": "ask"}
        elif reason := self._refusal(self._guard, call, tool, given, hook.get("cwd")):
            decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        else:
            return {"continue": True}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}

    def _refusal(
        self, guard: Guard, call: str, tool: str, given: Mapping[str, Any], cwd: str | None
    ) -> str | None:
        if self.site.commands and tool in FILE_TOOLS:
            self.site.commands.pause(call)
        if reason := guard.refusal(tool, given, cwd):
            self._resume_commands(call)
        return reason

    def _resume_commands(self, call: str) -> None:
        if self.site.commands:
            self.site.commands.resume(call)


def failure_text(result: Mapping[str, Any]) -> str:
    return "; ".join(result.get("errors", ())) or str(result.get("result") or result["subtype"])


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(block["text"] for block in content if block["type"] == "text")
    return str(content or "")
