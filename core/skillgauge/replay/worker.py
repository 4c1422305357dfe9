"""What an executor's worker takes from its own machine: plugins, settings and keys."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from skillgauge.files.masking import Masker
from skillgauge.kernel.errors import SkillgaugeError, TargetError, TrialError
from skillgauge.kernel.machine import Machine
from skillgauge.kernel.manager import Kernel
from skillgauge.kernel.protocols import DescribesModels, Runner
from skillgauge.kernel.sandboxes import SandboxRequest
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import ModelInfo, Request, Trace
from skillgauge.replay.endings import masked_ending
from skillgauge.replay.routes import setup_of
from skillgauge.replay.simulated_users import ScriptedUser
from skillgauge.settings import default_home, load_settings


class Installation:
    """The skillgauge of this machine, with the settings that it has now."""

    def __init__(self) -> None:
        self._settings = load_settings(default_home(), Path.cwd())
        self._kernel = Kernel(disable=self._settings.plugins.disable)

    def runner(self, target: Target) -> tuple[Runner, Mapping[str, Any]]:
        """The target's runner and its options. Raises `TargetError` if the runner is not here."""
        name = target.runner
        if (runner := self._kernel.runners.get(name)) is None:
            raise TargetError(f"it has no runner {name!r}. Install or enable that plugin there.")
        return runner, {**self._settings.runners.get(name, {}), **target.options}

    def describe(self, target: Target, model: str) -> ModelInfo:
        """What the target's runner says of a model. `setup` also counts this machine's options."""
        runner, options = self.runner(target)
        info = (
            runner.describe(model, options) if isinstance(runner, DescribesModels) else ModelInfo()
        )
        return evolve(info, setup=setup_of(info, self._settings.runners.get(runner.name, {})))

    def sandbox_request(self) -> SandboxRequest:
        return SandboxRequest(
            sandboxes=self._kernel.sandboxes,
            settings=self._settings.sandbox,
            machine=Machine(home=Path.home(), cwd=Path.cwd(), environ=os.environ),
            store=default_home(),
        )


def masked(ending: Trace | SkillgaugeError, request: Request) -> Trace | SkillgaugeError:
    """A trial's trace or error without this machine's keys, so that it may be sent back."""
    if isinstance(ending, Trace | TrialError):
        return masked_ending(ending, request, Masker(os.environ))
    return Masker(os.environ).record(ending)


def has_live_user(request: Request) -> bool:
    """Whether `request.user` must be called where the study runs, and so cannot be sent along."""
    return request.user is not None and not isinstance(request.user, ScriptedUser)
