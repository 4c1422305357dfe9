"""Records of what really happened: an interaction, and what people and shadows made of it."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Protocol, runtime_checkable

from attrs import field, frozen

from skillgauge.kernel.cases import ONLY_WHEN_SET
from skillgauge.kernel.machine import Machine
from skillgauge.kernel.trials import Message, Usage

Ending = Literal["answered", "interrupted", "rejected", "error", "unfinished"]
"""How an episode ended."""

LOCAL = "local"
"""The environment of every episode that comes from a host's transcript."""
LIVE = "live"
"""The run kind of work that a person asked for."""
SUBAGENT = "subagent"
"""The run kind of work that a model delegated. It counts as use, but no human asked or read it."""
PROVENANCE = "episodes"
"""The key in `Case.extra` for the ids of the episodes that a case was made from."""
NOT_KEPT = "[The text of this result was not kept.]"
"""What a tool's result says in an episode's trace, unless the user has agreed to keep results."""

_FILLED_IN = re.compile(r"\$(?:ARGUMENTS|\{\w*(?:SKILL_DIR|PLUGIN_ROOT)\})")


@frozen
class Use:
    """One call of an asset, named as the host lists it (`skill`, or `plugin:skill`)."""

    asset: str
    typed: bool = False
    """Whether the human invoked the asset with a command. Otherwise the model chose it."""
    failed: bool = False
    """Whether the host failed to load the asset."""
    version: str | None = field(default=None, metadata=ONLY_WHEN_SET)
    """The `skill_version` of the instructions that were loaded, if the transcript has them all."""


@frozen(kw_only=True)
class Episode:
    """One prompt and all that it caused. None means not recorded. Times are POSIX seconds."""

    id: str
    """Unique in the store, and the same in every copy of a transcript."""
    host: str
    """The host, or the product whose log it comes from."""
    conversation: str
    """The conversation, or a product's scan."""
    position: int = 0
    """How many episodes of the conversation came before it."""
    previous: str | None = None
    """The id of the episode that its prompt responds to."""
    started_at: float
    environment: str = LOCAL
    run_kind: str = LIVE
    folder: str | None = None
    """Where the host was working."""
    prompt: str
    """What the human wrote. Of a typed command, only the text beside it."""
    offered: Mapping[str, int] | None = None
    """The assets listed to the model, each with the estimated tokens of its entry."""
    description_versions: Mapping[str, str] | None = field(default=None, metadata=ONLY_WHEN_SET)
    """For assets in `offered`, the `skill_version` of the description that was listed."""
    uses: tuple[Use, ...] = ()
    tools: tuple[str, ...] = ()
    """The other tools that the model called, each named once."""
    output: str = ""
    """The model's last message."""
    model: str | None = None
    usage: Usage | None = None
    ending: Ending = "answered"
    next_prompt: str | None = None
    """What the human wrote next. Left out, the store takes it from the episode that follows."""
    extra: Mapping[str, Any] = field(factory=dict)
    """A product's own fields, as JSON values."""
    host_version: str | None = field(default=None, metadata=ONLY_WHEN_SET)
    tool_calls: int | None = field(default=None, metadata=ONLY_WHEN_SET)
    tool_errors: int | None = field(default=None, metadata=ONLY_WHEN_SET)
    """The calls that failed. One that the human rejected is no error."""
    interjections: tuple[str, ...] = field(default=(), metadata=ONLY_WHEN_SET)
    """What the human wrote while the model was still at work."""
    steps: tuple[Message, ...] | None = field(default=None, metadata=ONLY_WHEN_SET)
    """The messages, tool calls and results in order, from the prompt on. The store keeps them
    apart, so an episode that is read from it has none."""


@frozen(kw_only=True)
class Grade:
    """One revision of a person's judgment. The highest stands, even if it is not usable."""

    episode: str
    shadow: int | None = None
    """The id of the shadow verdict that it judges. None: it judges the episode's own output."""
    revision: int = 1
    graded_at: float
    accepted: bool | None = None
    """The judgment in a word, whatever the payload's schema."""
    schema_version: int = 1
    needs_regrade: bool = False
    payload: Mapping[str, Any] = field(factory=dict)


@frozen(kw_only=True)
class ShadowVerdict:
    """What something that is not live would have done with an episode. It gates nothing."""

    id: int = field(default=0, eq=False)
    """The id that the store gives, in order of arrival."""
    episode: str
    subject: str
    """The asset or the classifier on trial."""
    version: str = ""
    """The subject's fingerprint, or whatever else tells its versions apart."""
    decided_at: float
    eligible: bool | None = None
    """Whether the subject would have fired. None after an error."""
    probability: float | None = None
    uncertain: bool | None = None
    reason: str | None = None
    output: str | None = None
    """What the subject would have said."""
    model: str | None = None
    error: str | None = None
    extra: Mapping[str, Any] = field(factory=dict)


class TranscriptReading(Protocol):
    """What is remembered for an adapter while it reads one transcript."""

    bookmark: dict[str, Any]
    """The adapter's own JSON values, as it left them last time. Empty for a new file."""
    problem: str | None
    """What could not be read, for the reader to set. It is shown until the file is read again."""
    keeps_results: bool
    """Whether the text of tools' results is stored. If not, the reader may leave it out."""

    def claim(self, episode: str, messages: Collection[str]) -> Collection[str]:
        """Count these messages of the model for an episode. Returns those that another has."""

    def withdraw(self, episode: str) -> None:
        """Take back an episode that an earlier reading gave, and that proves to be a copy."""


@runtime_checkable
class KeepsTranscripts(Protocol):
    """An optional ability of a host adapter. Without it, use on that host is unknown."""

    def transcripts(self, machine: Machine) -> Iterable[Path]: ...

    def read_transcript(self, path: Path, reading: TranscriptReading) -> Iterable[Episode]:
        """Called whenever the file has changed. Its text is redacted afterwards.

        An episode that comes again under its id replaces a less complete one.
        """


def skill_version(body: str) -> str | None:
    """A short digest of a skill's instructions, without frontmatter.

    White space does not count, and neither do the places that a host fills in.
    """
    words = b" ".join(_FILLED_IN.sub("", body).encode(errors="replace").split())
    return hashlib.sha256(words).hexdigest()[:12] if words else None


def listing_tokens(entry: str) -> int:
    """An estimate that needs no tokenizer: four bytes a token, and one for a CJK character."""
    narrow = len(entry.encode("ascii", "ignore"))
    return (narrow + 3) // 4 + len(entry) - narrow
