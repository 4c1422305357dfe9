"""The runners that drive a real host program."""

import os
import pkgutil
import shutil
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillgauge.kernel import Machine, Mode, ModelInfo, Request, Runner, RunTrial, Trace, hookimpl

if TYPE_CHECKING:
    from skillgauge_adapters.hosts.driving.driver import Driver

_DRIVERS = {
    "claude-code": "claude_code.runner:ClaudeCodeDriver",
    "codex": "codex.runner:CodexDriver",
    "deepseek": "deepseek.runner:DeepSeekDriver",
    "workbuddy": "workbuddy.runner:WorkBuddyDriver",
    "opencode": "acp.opencode:OpenCodeDriver",
    "copilot": "acp.copilot:CopilotDriver",
    "gemini": "acp.gemini:GeminiDriver",
    "acp": "acp.driver:CustomDriver",
}


class HostRunner:
    """The runner for a `Driver`. Given as `module:Class`, that is imported only when needed."""

    modes: Sequence[Mode] = ("offered", "loaded")

    def __init__(self, name: str, driver: "type[Driver] | str") -> None:
        self.name = name
        self._kind = driver

    def describe(self, model: str, options: Mapping[str, Any]) -> ModelInfo:
        return self._driver(model, options).describe()

    @asynccontextmanager
    async def open(self, model: str, options: Mapping[str, Any]) -> AsyncIterator[RunTrial]:
        from skillgauge_adapters.hosts.driving.trial import HostTrials

        driver = self._driver(model, options)
        await driver.prepare()
        yield HostTrials(driver).run

    def was_wrong(self, request: Request, trace: Trace, info: ModelInfo) -> bool:
        return self._class.was_wrong(request, trace, info)

    def usual_model(self, liked: Sequence[str]) -> str | None:
        driver = self._class
        if driver.required_key and not os.environ.get(driver.required_key):
            return None
        return (
            driver.usual_model if driver.usual_model and shutil.which(driver.executable) else None
        )

    @property
    def parameters(self) -> type:
        return self._class.parameters

    @cached_property
    def _class(self) -> "type[Driver]":
        return pkgutil.resolve_name(self._kind) if isinstance(self._kind, str) else self._kind

    def _driver(self, model: str, options: Mapping[str, Any]) -> "Driver":
        machine = Machine(home=Path.home(), cwd=Path.cwd(), environ=dict(os.environ))
        return self._class(self.name, model, options, machine)


@hookimpl
def skillgauge_runners() -> Iterable[Runner]:
    return [HostRunner(name, f"{__package__}.{driver}") for name, driver in _DRIVERS.items()]
