"""How a replay is run, and what it tells its caller on the way."""

from collections.abc import Callable, Iterable, Mapping
from math import inf
from typing import Any

from attrs import field, frozen

from skillgauge.kernel.errors import InputError
from skillgauge.kernel.hosts import Machine
from skillgauge.kernel.manager import Kernel
from skillgauge.kernel.trials import Mode
from skillgauge.replay.plan import Plan
from skillgauge.settings import MAX_JOBS, Settings
from skillgauge.store import Store
from skillgauge.suites.search import Suites

MAX_REPEATS = 10_000


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(given))


@frozen(kw_only=True)
class ReplayOptions:
    """The flags of every command that calls a model. None leaves the choice to the default."""

    repeats: int | None = None
    jobs: int | None = None
    executor: str | None = None
    """`NAME://ADDRESS`, to make the calls on that cluster's workers."""
    timeout: float | None = None
    max_calls: int | None = None
    max_cost: float | None = None
    mode: Mode | None = None
    judges: tuple[str, ...] = field(default=(), converter=_names)
    """Targets that score prose criteria."""
    allowed_tools: tuple[str, ...] = field(default=(), converter=_names)
    sandbox: bool = False
    unconfined: bool = False
    """Run hosts with the user's own rights, in no sandbox."""
    user_model: str | None = None
    """The target that plays a case's `user`. By default, the first judge."""
    case_ids: tuple[str, ...] = field(default=(), converter=_names)
    """Only the cases with these ids."""
    allow_draft: bool = False
    fresh: bool = False
    dry_run: bool = False
    yes: bool = False

    def __attrs_post_init__(self) -> None:
        if self.sandbox and self.unconfined:
            raise InputError("Give --sandbox or --unconfined, not both.")
        least = {"repeats": 1, "jobs": 1, "timeout": 0.001, "max_calls": 0, "max_cost": 0}
        for name, bound in least.items():
            value = getattr(self, name)
            if value is not None and not bound <= value < inf:
                raise InputError(f"--{name.replace('_', '-')} must be at least {bound}: {value}.")
        for name, most in {"repeats": MAX_REPEATS, "jobs": MAX_JOBS}.items():
            if (value := getattr(self, name) or 0) > most:
                raise InputError(f"--{name} can be at most {most:,}: {value}.")


@frozen
class Notice:
    """Something to know before money is spent. The report repeats it among its warnings."""

    message: str
    is_warning: bool = True
    """If false, the notice only tells what was chosen."""


@frozen(kw_only=True)
class TrialEnded:
    """A new trial is in the store. `passed` is None for an error or an ungraded trace."""

    asset: str
    case: str | None
    """None when the call was a question to a judge or a generator."""
    target: str
    passed: bool | None
    error: str | None
    calls: int


Event = Plan | Notice | TrialEnded


@frozen(kw_only=True)
class Context:
    """What one command works with."""

    kernel: Kernel
    store: Store
    settings: Settings
    plugin_settings: Mapping[type, Any]
    suites: Suites
    machine: Machine
    emit: Callable[[Event], object]
    confirm: Callable[[Plan], bool] | None
