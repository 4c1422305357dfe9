"""What real use suggests about a skill, and what became of each suggestion."""

from typing import Literal

from attrs import frozen

Signal = Literal["instruction", "tokens", "stopped_early", "tool_errors", "choice", "corrections"]
ChangeKind = Literal["model", "host", "edit"]
Outcome = Literal["confirmed", "cleared", "accepted", "undecided"]


@frozen
class SetupChange:
    """A change of model, of the host's version or of the skill's text."""

    kind: ChangeKind
    old: str
    new: str


@frozen
class Period:
    """The conversations on one side of a change."""

    conversations: int
    affected: int
    """How many show the fault. For a size, how many are on the bad side of the middle."""
    typical: float
    """The share that is affected, or the usual size."""


@frozen(kw_only=True)
class Lead:
    """A signal that got worse at a change. Real tasks differ, so it is no proof."""

    host: str
    signal: Signal
    aspect: str = ""
    """An instruction's id, or which of the signal's measures it is."""
    changes: tuple[SetupChange, ...]
    """The changes that the data cannot tell apart, the likeliest first."""
    before: Period
    now: Period
    summary: str = ""
    since: float
    """When the first conversation after the change began."""
    through: float
    """When the newest conversation began."""
    model: str | None = None
    """The model of the newest conversation after the change."""
    later_values: tuple[str, ...]
    """The models or versions that came after the likeliest change."""
    episodes: tuple[str, ...]
    """Episodes that show it, newest first."""
    earlier_episodes: tuple[str, ...]
    """Episodes from before the change that went well, newest first."""
    note: str = ""
    """Why trials have not settled it. Empty if it has had none."""

    @property
    def key(self) -> tuple[str, str, str]:
        """What it is about. That stays the same as conversations come in."""
        return self.host, self.signal, self.aspect


@frozen
class Comparison:
    """How many conversations used a skill on each side of a change."""

    host: str
    change: SetupChange
    before: int
    after: int


@frozen(kw_only=True)
class Settlement:
    """A fact: trials or the user have dealt with a lead."""

    lead: Lead
    outcome: Outcome
    at: float
    note: str = ""


@frozen(kw_only=True)
class RealUse:
    """What the history says of one skill. It is derived, and can always be worked out again."""

    leads: tuple[Lead, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    conversations: int = 0
    settled: tuple[Settlement, ...] = ()
    """The leads that were settled, oldest first."""
