"""Records of one trial: what is asked, what came back, and how it was scored."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from math import inf
from typing import Any, Literal

from attrs import astuple, define, field, frozen

from skillgauge.kernel.assets import Snapshot
from skillgauge.kernel.cases import ONLY_WHEN_SET, File
from skillgauge.kernel.mocks import MockedCall, PlayService, Service
from skillgauge.kernel.sandboxes import Isolation, SandboxRequest

Mode = Literal["loaded", "offered"]
"""Whether the model is given the skill (`loaded`), or must choose it (`offered`)."""

Feature = Literal[
    "system",
    "pictures",
    "turns",
    "sandbox",
    "workdir",
    "mocks",
    "hooks",
    "servers",
    "subagents",
    "commands",
]
"""The parts of a request that a runner may not know. The last four are those of a plugin."""

REFUSED = "refused"
"""The dimension on which a refused trial fails."""

TRIGGER = "trigger"
"""The one dimension that counts on a negative case."""


@frozen
class ToolCall:
    """One call of a tool."""

    name: str
    input: Mapping[str, Any] = field(factory=dict)


@frozen
class Message:
    """One step of a conversation: what the user or the model said, or a tool's result."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool: str | None = None
    """For a tool result, the name of the tool."""
    failed: bool = False
    """For a tool result, whether the call was refused or ended in an error."""
    subagent: bool = False


_NO_REPLY = Message("assistant")

NextMessage = Callable[[Sequence[Message]], Awaitable[str | None]]
"""A function from the conversation so far to the user's next message. None if they have no more to
say."""

NO_ANSWER = "The user gave no answer. Go on with your best guess."
"""What a question tool returns when the user has no more to say."""


@define
class Charge:
    """One request to a model. Note it before it is sent, and fill it in from the answer."""

    model: str | None = None
    """The model, if it may be another than the trial's own."""
    usage: "Usage | None" = None
    """The tokens reported so far. `Usage()` for a request that the server turned away."""
    is_whole: bool = False
    """Whether the server's answer came to its end."""
    max_output_tokens: int = 0
    """The request's limit. If the answer is lost, it counts for that much against `--max-cost`."""


@define
class Progress:
    """How far a trial has got. A runner keeps it up to date, since a timeout returns nothing."""

    messages: Sequence[Message] = ()
    """The conversation so far. Assign the list that the runner appends to."""
    usage: "Usage | None" = None
    """The tokens billed so far."""
    charges: list[Charge] = field(factory=list)
    """The requests so far, if the runner sees them. Each is then priced on its own."""


class Gate:
    """Says when a trial may send a request, and when to send a failed one again.

    A runner that asks it keeps to `--max-cost` within a trial, and loses no finished step to a
    retry. Time spent waiting in it does not count against `--timeout`. Use it on the event loop.
    Outside a study, it admits every request and repeats none.
    """

    async def admit(self) -> None:
        """Call it before each request. It waits while the server is busy, and raises `TrialError`
        once the money is spent."""

    def require_money(self) -> None:
        """Like `admit`, for a request that the runner cannot hold back: it never waits."""

    async def wait_to_retry(self, error: Exception) -> bool:
        """Whether to `admit` and send again a request that ended in this `TrialError`.

        If not, raise the error.
        """
        return False

    def note_answer(self) -> None:
        """Call it when a request has been answered."""


@frozen(kw_only=True)
class Request:
    """Everything that a runner may show the model. It never holds a case's checks."""

    prompt: str
    skill: Snapshot | None = None
    withheld: str | None = None
    """The name of the skill that this arm goes without. Reaching it contaminates the trial."""
    mode: Mode = "loaded"
    """`loaded`: give the model the skill's body. `offered`: only list it, beside `rivals`."""
    rivals: tuple[Snapshot, ...] = ()
    files: tuple[File, ...] = ()
    allowed_tools: tuple[str, ...] = ()
    """Tools granted beyond the runner's read-only ones."""
    max_tokens: int | None = None
    stop_on_trigger: bool = False
    """Whether the runner may stop once `skill` is chosen, because only the choice matters."""
    by_name: bool = False
    """Whether the user invokes `skill` by name. A runner with no way to do so treats it as
    `loaded`."""
    user: NextMessage | None = None
    """Gives the user's next message. Call it when the model ends a turn or asks a question. Needs
    the feature `turns`."""
    isolation: Isolation | None = None
    """Give it shell and write tools, in this sandbox. Needs the feature `sandbox`."""
    confinement: SandboxRequest | None = field(default=None, eq=False, repr=False)
    """How to confine a program that the runner starts, when there is no `isolation`."""
    unconfined: bool = False
    """The user accepts that such a program runs with their own rights."""
    extra_usage: bool = False
    """The user accepts paying for use beyond their subscription. Otherwise such use is a
    `usage_limit` error."""
    setup: tuple[str, ...] = ()
    env: Mapping[str, str] = field(factory=dict, hash=False)
    """Variables for the setup and the trial's commands."""
    mocks: tuple[Service, ...] = ()
    """Needs the feature `mocks`. The trial may call them, and must not be able to read them."""
    play_service: PlayService | None = None
    """Answers the calls that no mock has an answer for."""
    workdir: str | None = None
    skill_folders: tuple[str, ...] = ()
    system: str = ""
    """The whole system prompt, where there is no skill. Needs the feature `system`."""
    pictures: tuple[File, ...] = ()
    """Pictures to send with the prompt, each of a `picture_type`. Needs the feature `pictures`."""
    progress: Progress = field(factory=Progress, eq=False, repr=False)
    """The trial's progress, which the runner fills in. It is kept if the trial ends in an error."""
    gate: Gate = field(factory=Gate, eq=False, repr=False)


@frozen
class Usage:
    """Token counts. `input_tokens` leaves out cache reads and writes."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def prompt_tokens(self) -> int:
        """All the input, cached or not."""
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
        )


@frozen
class UsageWindow:
    """One of a subscription's limits, and how much of it is used."""

    name: str
    """Such as `5-hour` or `weekly`."""
    percent_used: float
    resets_at: float | None = None
    """In Unix seconds."""


@frozen
class Price:
    """US dollars per million tokens. A cache price that is left out is the input price."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def __attrs_post_init__(self) -> None:
        if not all(0 <= price < inf for price in astuple(self) if price is not None):
            raise ValueError("a price must be a number from 0 up")

    def of(self, usage: Usage) -> float:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        return (
            usage.input_tokens * self.input
            + usage.output_tokens * self.output
            + usage.cache_read_tokens * read
            + usage.cache_write_tokens * write
        ) / 1e6


@frozen(kw_only=True)
class ModelInfo:
    """What a runner knows about a model without calling it. None means unknown."""

    price: Price | None = None
    long_prices: Mapping[int, Price] = field(factory=dict, hash=False)
    """Prices for the whole of a request whose prompt has more than this many tokens."""
    host_version: str | None = None
    max_jobs: int | None = None
    """The most trials that can usefully run at once."""
    context_tokens: int | None = None
    images: bool | None = None
    """Whether the model can look at pictures."""
    overhead_tokens: int = 500
    """The input that the runner adds to a trial, such as tool definitions. Used in estimates."""
    supports: tuple[Feature, ...] = ()
    """A case that needs any other feature is skipped before any call."""
    tools: tuple[str, ...] | None = None
    """The tools that a trial has without `--allow-tool` or `--sandbox`."""
    setup: Mapping[str, str] = field(factory=dict, hash=False)
    """What else can change an answer, such as the endpoint. If it differs, no trial is reused."""
    family: str | None = None
    """A model of another family is never taken for this one."""
    modes: tuple[Mode, ...] | None = None
    """The model's modes, if it has fewer than its runner."""
    priced_like: str | None = None
    """For a model with no price, the model whose price `--max-cost` may assume."""


@frozen
class Lifecycle:
    """What a provider says of a model's future. A `deprecated` model is going to retire."""

    stage: Literal["active", "deprecated", "retired"]
    retires_at: float | None = None
    """In seconds since 1970, if a date is set."""


@frozen(kw_only=True)
class Trace:
    """What one trial did. None means not observed, which is never the same as empty."""

    output: str
    """All that the model said in its last turn."""
    model: str
    """The model that was really served."""
    tool_calls: tuple[ToolCall, ...] | None = None
    tools_offered: tuple[str, ...] | None = None
    assets_used: tuple[str, ...] | None = None
    """The skills that the model chose, in order."""
    files: tuple[File, ...] | None = None
    """The files that it created or changed; None if it had no way to write."""
    usage: Usage | None = None
    cost_usd: float | None = None
    """The cost. If it is left out, it is worked out from `usage` and the model's price."""
    truncated: bool = False
    """Whether a token or turn limit ended the answer."""
    fell_back: bool = False
    """The host put another model in place of the one asked for."""
    host_version: str | None = None
    extra: Mapping[str, Any] = field(factory=dict)
    """JSON values that a runner passes to its own graders."""
    messages: tuple[Message, ...] | None = field(default=None, metadata=ONLY_WHEN_SET)
    """The whole conversation, starting with the prompt."""
    workspace: tuple[File, ...] | None = field(default=None, metadata=ONLY_WHEN_SET)
    """Everything in the workspace as the trial left it, if it had a way to write."""
    prepared: tuple[str, ...] | None = field(default=None, metadata=ONLY_WHEN_SET)
    """The paths in the workspace when the trial began, if its case has a setup."""
    refusal: str | None = field(default=None, metadata=ONLY_WHEN_SET)
    """The reason that the provider gave, if its safety filter stopped the answer."""
    mocked: tuple[MockedCall, ...] | None = field(default=None, metadata=ONLY_WHEN_SET)
    """The calls to mocked services, in order, if it had any such service. They are also among
    `tool_calls` and `messages`."""
    windows: tuple[UsageWindow, ...] = field(default=(), metadata=ONLY_WHEN_SET)
    """The subscription's limits as the trial left them. They are not stored."""

    @property
    def was_cut_before_any_text(self) -> bool:
        """Whether the last reply was cut before any output, as when thinking took all the tokens.

        That says nothing of the skill.
        """
        is_empty = not (self.output.strip() or self.tool_calls)
        return self.truncated and (is_empty or (self.messages or ())[-1:] == (_NO_REPLY,))

    def last_turn(self) -> list[str]:
        """The texts that `output` is made of, one for each message of the model."""
        texts: list[str] = []
        for message in self.messages or ():
            if message.role == "user" and not message.subagent:
                texts.clear()
            elif message.role == "assistant" and message.text and not message.subagent:
                texts.append(message.text)
        return texts or [self.output]


@frozen
class Check:
    """An assertion's result. `passed` is None when this trace cannot show it either way."""

    passed: bool | None
    detail: str = ""
    points: float | None = None
    """What it adds to a `Scoring`, if not 1 for a pass and 0 for a failure."""


@frozen
class Score:
    """One grader's value, from 0 to 1, for one dimension of a trace."""

    dimension: str
    value: float
    weight: float = 1.0
    detail: str = ""
    votes: tuple[bool, ...] = ()
    """What each judge that answered said, where judges decided it."""
    pass_mark: float = field(default=1.0, metadata=ONLY_WHEN_SET)
    """The lowest value that passes."""
    step: int | None = field(default=None, metadata=ONLY_WHEN_SET)
    """The index in the trace's messages of the step that shows it, if a judge named one."""
    points: float | None = field(default=None, metadata=ONLY_WHEN_SET)
    """What it adds to a `Scoring`, if not `value`."""

    @property
    def passed(self) -> bool:
        return self.value >= self.pass_mark


@frozen
class NotApplicable:
    """An instruction that the task did not call for. It is neither followed nor broken."""

    dimension: str
    reason: str = ""


@frozen
class Ungraded:
    """A dimension that has no score. The trial then counts in no rate.

    `crashed` marks a mishap, such as a judge's outage, that another trial may be spared.
    Without it, this kind of trace can never be scored, and the case gets no more trials.
    """

    dimension: str
    reason: str
    crashed: bool = False
    votes: tuple[bool, ...] = ()


@frozen
class Preference:
    """Which of two results is the better."""

    better: Literal["first", "second", "neither"]
    reason: str = ""
