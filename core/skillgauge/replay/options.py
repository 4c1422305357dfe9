"""How a replay is run, and what it tells its caller on the way."""

from collections.abc import Callable, Iterable, Mapping
from math import inf
from typing import TYPE_CHECKING, Annotated, Any

from attrs import field, frozen

from skillgauge.kernel.errors import InputError
from skillgauge.kernel.machine import Machine
from skillgauge.kernel.manager import Kernel
from skillgauge.kernel.trials import Mode
from skillgauge.replay.plan import Plan
from skillgauge.settings import MAX_JOBS, Settings
from skillgauge.settings.flags import Flag

if TYPE_CHECKING:
    from skillgauge.store import Store
    from skillgauge.suites.search import Suites

MAX_REPEATS = 10_000


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(given))


@frozen(kw_only=True)
class ReplayOptions:
    """The flags of every command that calls a model. None leaves the choice to the default."""

    repeats: Annotated[
        int | None,
        Flag(metavar="K", help="Take exactly K trials of each case, with no early stop."),
    ] = None
    jobs: Annotated[int | None, Flag(metavar="N", help="Calls at once.  [default: 4]")] = None
    executor: Annotated[
        str | None, Flag(metavar="dask://ADDRESS", help="Make the calls on a Dask cluster.")
    ] = None
    timeout: Annotated[
        float | None, Flag(metavar="SECONDS", help="The time limit for one call.  [default: 300]")
    ] = None
    max_calls: Annotated[int | None, Flag(metavar="N", help="Stop after this many calls.")] = None
    max_cost: Annotated[float | None, Flag(metavar="USD", help="Spend no more than this.")] = None
    wait: Annotated[bool, Flag(help="Sleep through a subscription's usage limit.")] = False
    max_usage: Annotated[
        float | None,
        Flag(
            metavar="PERCENT", help="Stop at this share of a subscription's limit.  [default: 80]"
        ),
    ] = None
    extra_usage: Annotated[bool, Flag(help="Go past a subscription's limit, into paid use.")] = (
        False
    )
    mode: Annotated[
        Mode | None,
        Flag(help="Give the model the skill, or let it choose.  [default: the runner's]"),
    ] = None
    judges: Annotated[
        tuple[str, ...],
        Flag(
            "--judge",
            metavar="TARGET",
            help="A model that grades checks written in prose. Name several, and they vote.",
        ),
    ] = field(default=(), converter=_names)
    allowed_tools: Annotated[
        tuple[str, ...],
        Flag(
            "--allow-tool",
            metavar="TOOL",
            help="Let trials use this host tool too, beside the read-only ones.",
        ),
    ] = field(default=(), converter=_names)
    sandbox: Annotated[
        bool,
        Flag(help="Give each trial shell and write tools, and run its setup and command checks."),
    ] = False
    unconfined: Annotated[
        bool, Flag(help="Run hosts in no sandbox. A skill can then read and send your files.")
    ] = False
    user_model: Annotated[
        str | None,
        Flag(
            metavar="TARGET",
            help="The model that plays users and mocked services.  [default: the first --judge]",
        ),
    ] = None
    case_ids: Annotated[
        tuple[str, ...], Flag("--case", metavar="ID", help="Run only this case. Repeatable.")
    ] = field(default=(), converter=_names)
    allow_draft: Annotated[bool, Flag(help="Run draft cases too.")] = False
    fresh: Annotated[
        bool, Flag(help="Take new trials on --model, and ignore its older ones from now on.")
    ] = False
    dry_run: Annotated[bool, Flag(help="Show the plan and its cost; call no model.")] = False
    full_plan: Annotated[bool, Flag(help="With --dry-run, show every skill's rows.")] = False
    yes: Annotated[bool, Flag(help="Agree to the plan: its limit, and any history it sends.")] = (
        False
    )

    def __attrs_post_init__(self) -> None:
        if self.sandbox and self.unconfined:
            raise InputError("Give --sandbox or --unconfined, not both.")
        least = {"repeats": 1, "jobs": 1, "timeout": 0.001, "max_calls": 0, "max_cost": 0}
        for name, bound in least.items():
            value = getattr(self, name)
            if value is not None and not bound <= value < inf:
                raise InputError(f"--{name.replace('_', '-')} must be at least {bound}: {value}.")
        if self.max_usage is not None and not 0 < self.max_usage <= 100:
            raise InputError(f"--max-usage must be above 0, and at most 100: {self.max_usage}.")
        if self.max_usage and self.extra_usage:
            raise InputError("Give --max-usage or --extra-usage, not both.")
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
"""What `on_event` is called with: a `Plan`, a `Notice` or a `TrialEnded`."""


@frozen(kw_only=True)
class Context:
    """What one command works with."""

    kernel: Kernel
    store: "Store"
    settings: Settings
    plugin_settings: Mapping[type, Any]
    suites: "Suites"
    machine: Machine
    emit: Callable[[Event], object]
    confirm: Callable[[Plan], bool] | None
