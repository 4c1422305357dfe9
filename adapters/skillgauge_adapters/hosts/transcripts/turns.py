"""One prompt and what it caused, gathered row by row."""

import re
from collections.abc import Collection, Mapping

from attrs import define, field

from skillgauge.kernel import Ending, Usage, Use

TYPED_COMMAND = re.compile(
    r"<command-message>[^<]*</command-message>\s*<command-name>/?([^<]+)</command-name>"
    r"(?:\s*<command-args>(.*?)</command-args>)?",
    re.DOTALL,
)
"""How Claude Code and WorkBuddy record `/name arguments`."""

Tokens = tuple[int, int, int, int]
"""Token counts, in the order of the fields of `Usage`."""


@define
class Call:
    asset: str
    message: str | None
    """The model's message that made the call. None if the human typed it."""
    failed: bool = False


@define
class Turn:
    id: str
    started_at: float
    prompt: str | None
    """The prompt, or None for work that no prompt in this file asked for, such as a subagent's."""
    offered: Mapping[str, int] | None
    messages: dict[str, Tokens | None] = field(factory=dict)
    marks: dict[str, str] = field(factory=dict)
    """The messages again, by id and time: a copy keeps both, and some gateways repeat ids."""
    calls: dict[str, Call] = field(factory=dict)
    tools: dict[str, None] = field(factory=dict)
    output: str = ""
    model: str | None = None
    ending: Ending = "unfinished"
    correction: str | None = None
    """What the human said on rejecting a tool call, after which the model goes on."""

    def typed(self, asset: str) -> None:
        """The command comes out of the prompt, which then asks in the user's own words."""
        self.calls[f"typed {asset}"] = Call(asset, None)
        if self.prompt:
            self.prompt = re.sub(rf"^[/$]{re.escape(asset)}(\s+|$)", "", self.prompt)

    def fail(self, call: str) -> None:
        if call in self.calls:
            self.calls[call].failed = True

    def uses(self, copied: Collection[str]) -> tuple[Use, ...]:
        return tuple(
            Use(self._listed_as(call.asset), typed=call.message is None, failed=call.failed)
            for call in self.calls.values()
            if call.message not in copied
        )

    def usage(self, copied: Collection[str]) -> Usage | None:
        own = [tokens for name, tokens in self.messages.items() if tokens and name not in copied]
        return Usage(*map(sum, zip(*own, strict=True))) if own else None

    def _listed_as(self, asset: str) -> str:
        """The name under which the asset was listed.

        A host also accepts `/name`, and a plugin's skill by its short name.
        """
        asset = asset.strip().removeprefix("/")
        if self.offered is None or asset in self.offered:
            return asset
        full = [name for name in self.offered if name.endswith(f":{asset}")]
        return full[0] if len(full) == 1 else asset
