"""The runners that drive a real host program."""

import os
import pkgutil
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillgauge.kernel import Machine, Mode, ModelInfo, Runner, RunTrial, hookimpl

if TYPE_CHECKING:
    from skillgauge_adapters.hosts.driving.driver import Driver

_DRIVERS = {
    "claude-code": "claude_code.runner:ClaudeCodeDriver",
    "codex": "codex.runner:CodexDriver",
    "deepseek": "deepseek.runner:DeepSeekDriver",
    "workbuddy": "workbuddy.runner:WorkBuddyDriver",
}


class HostRunner:
    modes: Sequence[Mode] = ("offered", "loaded")

    def __init__(self, name: str) -> None:
        self.name = name

    def describe(self, model: str, options: Mapping[str, Any]) -> ModelInfo:
        return self._driver(model, options).describe()

    @asynccontextmanager
    async def open(self, model: str, options: Mapping[str, Any]) -> AsyncIterator[RunTrial]:
        from skillgauge_adapters.hosts.driving.trial import Trials

        driver = self._driver(model, options)
        await driver.prepare()
        with ExitStack() as stack:
            yield Trials(driver, stack).run

    def _driver(self, model: str, options: Mapping[str, Any]) -> "Driver":
        kind: type[Driver] = pkgutil.resolve_name(f"{__package__}.{_DRIVERS[self.name]}")
        machine = Machine(home=Path.home(), cwd=Path.cwd(), environ=dict(os.environ))
        return kind(self.name, model, options, machine)


@hookimpl
def skillgauge_runners() -> Iterable[Runner]:
    return map(HostRunner, _DRIVERS)
