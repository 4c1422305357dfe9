"""An arm, and the identity under which its trials are filed and reused."""

import json
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from attrs import evolve, field, frozen

from skillgauge.kernel.assets import Snapshot
from skillgauge.kernel.cases import Case
from skillgauge.kernel.mocks import PlayService
from skillgauge.kernel.sandboxes import Isolation
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Mode, NextMessage, Request
from skillgauge.replay.simulated_users import ScriptedUser
from skillgauge.store.inputs import digest
from skillgauge.store.trials import ArmKey


@frozen(kw_only=True)
class Arm:
    """One side of a comparison. `Subject.arm` makes one."""

    asset: str
    target: Target
    snapshot: Snapshot | None
    mode: Mode
    """The mode for positive cases. A negative case is always `offered`."""
    rivals: tuple[Snapshot, ...] = ()
    allowed_tools: tuple[str, ...] = ()
    choice_only: bool = False
    """Whether every case asks only if the skill is chosen, as a negative one always does."""
    options: Mapping[str, Any] = field(factory=dict, hash=False)
    """Options for a runner with phases, on top of its settings."""
    selects: bool = False
    """Whether this arm's trials decide which cases are kept. Such trials are stored separately, and
    count in no rate."""
    is_revision: bool = False
    """Whether `evolve` is trying this version. No other arm counts the trials that it took."""
    isolation: Isolation | None = None
    policy: str = ""
    """A text that identifies what the sandbox allows, if there is a sandbox."""
    granted_access: str = ""
    """Stands for what the settings let `allowed_tools` reach, without `--sandbox`."""
    user_model: Target | None = None
    doubt: str | None = None
    """Something that the asset may need and its trials lack, and how to supply it."""

    def request(
        self,
        case: Case,
        simulated: NextMessage | None = None,
        play_service: PlayService | None = None,
    ) -> Request:
        skill, choice_only = self.snapshot, self.choice_only or not case.should_trigger
        is_listed = skill is None or (skill.kind == "skill" and not skill.manual)
        mode: Mode = "offered" if choice_only else self.mode if is_listed else "loaded"
        if skill and skill.siblings and choice_only:
            skill = evolve(skill, siblings=())  # The trial ends before it could invoke them.
        user = ScriptedUser(case.turns) if case.turns else simulated
        return Request(
            prompt=case.prompt,
            skill=skill,
            withheld=None if skill else self.asset,
            mode=mode,
            rivals=self.rivals,
            files=case.files,
            allowed_tools=self.allowed_tools,
            max_tokens=case.max_tokens,
            stop_on_trigger=choice_only,
            by_name=bool(skill and skill.manual and mode != self.mode and not choice_only),
            user=None if choice_only else user,
            isolation=self.isolation,
            setup=case.setup,
            env=case.env,
            mocks=case.mocks,
            play_service=None if choice_only else play_service,
            workdir=case.workdir,
            skill_folders=case.skill_folders,
        )

    def key(self, case: Case, request: Request) -> ArmKey:
        # Readable, so that `regress` can label a stored arm. Defaults are left out, so that a
        # setting added later leaves earlier trials reusable.
        setup: dict[str, Any] = {
            "mode": request.mode,
            "stop_on_trigger": request.stop_on_trigger,
            "tools": sorted(request.allowed_tools),
            "rivals": request.rivals and digest(sorted(r.fingerprint for r in request.rivals)),
            "siblings": request.skill and [each.name for each in request.skill.siblings],
            "options": self.options and digest(self.options),
            "selects": self.selects,
            "by_name": request.by_name,
            "sandbox": self.policy,
            "access": self.granted_access,
            "user": case.user and request.user and str(self.user_model),
            # Not which model: its stored answers are replayed, and a baseline must outlive it.
            "played": request.play_service is not None,
            "programs": self.isolation and self._programs,
        }
        text = json.dumps({name: value for name, value in setup.items() if value}, sort_keys=True)
        fingerprint = self.snapshot.fingerprint if self.snapshot else ""
        return ArmKey(self.asset, fingerprint, self.target.runner, text)

    @cached_property
    def _programs(self) -> str | None:
        """Which files can be run. No fingerprint counts that, since a zip file loses it."""
        if self.snapshot is None:
            return None
        root = self.snapshot.root or self.snapshot.folder
        runnable = (path for path in root.rglob("*") if path.is_file() and os.access(path, os.X_OK))
        names = sorted(path.relative_to(root).as_posix() for path in runnable)
        return digest(names)[:8] if names else None
